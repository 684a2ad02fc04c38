//! Updates of every hyperparameter.

use rand::Rng;

use super::{Report, Sampler};
use crate::error::Result;
use crate::math::relax::Gaussian;
use crate::math::{draw, parallel};
use crate::net::{Hyper, LayerPriors, NetState, Parts};

/// Updates each occupied layer's priors by slice sampling, the global values that tie them from
/// their Gaussian conditionals, and the structure prior's own hyperparameters by its own
/// [`update`](crate::prior::StructurePrior::update).
///
/// A layer's value is normal around the global one, on the log scale if it is positive: see
/// [`TiedPrior`](crate::net::TiedPrior).
///
/// **Cost.** One pass over the parameters.
///
/// **Source.** Neal (2003) for the slice step.
#[derive(Debug, Clone, Copy, Default)]
pub struct Hyperparameters;

impl Sampler for Hyperparameters {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
        let mut draws = usize::from(net.update_structure_hyperparameters(rng));
        let priors = *net.hyperpriors();
        let free = Hyper::ALL.into_iter().filter(|&hyper| priors[hyper].layer_spread > 0.0);
        if net.frozen().contains(Parts::HYPERPARAMETERS) || free.clone().next().is_none() {
            return Ok(Report::gibbs(draws));
        }

        for layer in 0..=net.depth() {
            let (sums, mut own) = (LayerSums::of(net, layer, rng), net.layer_priors()[layer]);
            let mut edit = net.edit();
            for hyper in free.clone() {
                let tie = Tie {
                    center: hyper.unconstrain(edit.global_priors()[hyper]),
                    precision: priors[hyper].layer_spread.powi(-2),
                };
                sums.update(hyper, &mut own, tie, priors.ceiling(layer, hyper), rng);
                edit.set_hyperparameter(layer, hyper, own[hyper])?;
                draws += 1;
            }
            edit.commit();
        }
        for hyper in free.filter(|&hyper| priors[hyper].global_spread > 0.0) {
            let (of_center, of_layer) =
                (priors[hyper].global_spread.powi(-2), priors[hyper].layer_spread.powi(-2));
            let total: f64 = net.layer_priors().iter().map(|layer| hyper.unconstrain(layer[hyper])).sum();
            let precision = of_center + of_layer * net.layer_priors().len() as f64;
            let linear = of_center * hyper.unconstrain(priors[hyper].center) + of_layer * total;
            if let Some(position) = (Gaussian { precision, linear }).draw(rng)
                && let Ok(value) = hyper.check(hyper.constrain(position))
            {
                net.set_global_hyperparameter(hyper, value)?;
            }
            draws += 1;
        }
        Ok(Report::gibbs(draws))
    }

    fn moves(&self) -> Parts {
        Parts::HYPERPARAMETERS | Parts::STRUCTURE_HYPERPARAMETERS
    }
}

/// The normal prior of a layer's unconstrained value, about the global one.
#[derive(Clone, Copy)]
struct Tie {
    center: f64,
    precision: f64,
}

/// Sufficient statistics of Gaussian values, each of whose precisions is its own multiple of the layer's.
#[derive(Clone, Copy, Default)]
struct GaussianSums {
    count: f64,
    multiples: f64,
    values: f64,
    squares: f64,
}

impl GaussianSums {
    fn add(&mut self, value: f64, multiple: f64) {
        self.count += 1.0;
        self.multiples += multiple;
        self.values += multiple * value;
        self.squares += multiple * value * value;
    }

    fn ln_likelihood(self, mean: f64, precision: f64) -> f64 {
        let squared_error = self.squares - mean * (2.0 * self.values - self.multiples * mean);
        0.5 * (self.count * precision.ln() - precision * squared_error)
    }
}

/// Sufficient statistics of one layer's parameters.
#[derive(Default)]
struct LayerSums {
    weights: GaussianSums,
    biases: GaussianSums,
    precisions: f64,
    ln_precisions: f64,
}

impl LayerSums {
    fn of(net: &NetState, layer: usize, rng: &mut dyn Rng) -> Self {
        let (mut sums, mut rng) = (Self::default(), parallel::stream(rng.next_u64(), 0));
        let (prior, precision) = (net.weight_prior(layer), net.layer_priors()[layer].weight_precision);
        for unit in net.layer(layer) {
            for link in &unit.parents {
                sums.weights.add(link.weight, prior.draw_precision(Some(link.weight), &mut rng) / precision);
            }
            sums.biases.add(unit.bias, 1.0);
            sums.precisions += unit.precision;
            sums.ln_precisions += unit.precision.ln();
        }
        sums
    }

    /// Of `hyper`, up to a constant.
    fn ln_likelihood(&self, hyper: Hyper, priors: &LayerPriors) -> f64 {
        match hyper {
            Hyper::WeightMean | Hyper::WeightPrecision => {
                self.weights.ln_likelihood(priors.weight_mean, priors.weight_precision)
            }
            Hyper::BiasMean | Hyper::BiasPrecision => {
                self.biases.ln_likelihood(priors.bias_mean, priors.bias_precision)
            }
            Hyper::PrecisionShape | Hyper::PrecisionMean => {
                priors.ln_precisions(self.biases.count, self.precisions, self.ln_precisions)
            }
        }
    }

    /// Roughly that of the log likelihood. It sets a slice's width, so it must not depend on `hyper` itself.
    fn curvature(&self, hyper: Hyper, priors: &LayerPriors) -> f64 {
        let units = self.biases.count;
        match hyper {
            Hyper::WeightMean => self.weights.multiples * priors.weight_precision,
            Hyper::WeightPrecision => 0.5 * self.weights.count,
            Hyper::BiasMean => units * priors.bias_precision,
            Hyper::BiasPrecision | Hyper::PrecisionShape => 0.5 * units,
            Hyper::PrecisionMean => units * priors.precision_shape,
        }
    }

    fn update(&self, hyper: Hyper, priors: &mut LayerPriors, tie: Tie, ceiling: f64, rng: &mut dyn Rng) {
        // A net that was saved in format version 1 can be above its ceiling.
        priors[hyper] = priors[hyper].min(ceiling);
        let width = 3.0 / (self.curvature(hyper, priors) + tie.precision).sqrt();
        let mut trial = *priors;
        let ln_density = |position: f64| {
            if position > hyper.unconstrain(ceiling) {
                return f64::NEG_INFINITY;
            }
            trial[hyper] = hyper.constrain(position);
            self.ln_likelihood(hyper, &trial) - 0.5 * tie.precision * (position - tie.center).powi(2)
        };
        let position = draw::slice_step(hyper.unconstrain(priors[hyper]), width, ln_density, rng);
        priors[hyper] =
            hyper.check(hyper.constrain(position)).map_or(priors[hyper], |value| value.min(ceiling));
    }
}

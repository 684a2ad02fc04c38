//! Updates of every hyperparameter.

use rand::Rng;

use super::regression::draw_natural;
use super::{Report, Sampler};
use crate::error::Result;
use crate::math::draw;
use crate::net::{Hyper, LayerPriors, NetState, Parts, UnitParameters};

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
        let mut draws = 0;
        if !net.frozen().contains(Parts::STRUCTURE_HYPERPARAMETERS) {
            net.model.prior_mut().update(&net.counts, rng);
            draws += 1;
        }
        let priors = *net.hyperpriors();
        let free = Hyper::ALL.into_iter().filter(|&hyper| priors[hyper].layer_spread > 0.0);
        if net.frozen().contains(Parts::HYPERPARAMETERS) || free.clone().next().is_none() {
            return Ok(Report::gibbs(draws));
        }

        for layer in 0..=net.depth() {
            let sums = LayerSums::of(net.layer(layer));
            for hyper in free.clone() {
                let tie = (hyper.to_line(net.hyper.global[hyper]), priors[hyper].layer_spread.powi(-2));
                sums.update(hyper, &mut net.hyper.layers[layer], tie, rng);
                draws += 1;
            }
        }
        for hyper in free.filter(|&hyper| priors[hyper].global_spread > 0.0) {
            let (of_center, of_layer) =
                (priors[hyper].global_spread.powi(-2), priors[hyper].layer_spread.powi(-2));
            let total: f64 = net.layer_priors().iter().map(|layer| hyper.to_line(layer[hyper])).sum();
            let precision = of_center + of_layer * net.layer_priors().len() as f64;
            if let Some(position) = draw_natural(
                (precision, of_center * hyper.to_line(priors[hyper].center) + of_layer * total),
                rng,
            ) && let Ok(value) = hyper.check(hyper.off_line(position))
            {
                net.hyper.global[hyper] = value;
            }
            draws += 1;
        }
        Ok(Report::gibbs(draws))
    }

    fn moves(&self) -> Parts {
        Parts::HYPERPARAMETERS | Parts::STRUCTURE_HYPERPARAMETERS
    }
}

/// The count, sum and sum of squares of some values. For precisions the last is their sum of logarithms.
#[derive(Clone, Copy, Default)]
struct Sums(f64, f64, f64);

impl Sums {
    fn of(values: impl Iterator<Item = f64>, second: impl Fn(f64) -> f64) -> Self {
        values.fold(Self::default(), |sums, value| Self(sums.0 + 1.0, sums.1 + value, sums.2 + second(value)))
    }

    fn ln_gaussian(self, mean: f64, precision: f64) -> f64 {
        let Self(count, sum, squares) = self;
        0.5 * (count * precision.ln() - precision * (squares - mean * (2.0 * sum - count * mean)))
    }
}

struct LayerSums {
    weights: Sums,
    biases: Sums,
    precisions: Sums,
}

impl LayerSums {
    fn of(units: &[UnitParameters]) -> Self {
        Self {
            weights: Sums::of(
                units.iter().flat_map(|unit| &unit.parents).map(|link| link.weight),
                |weight| weight * weight,
            ),
            biases: Sums::of(units.iter().map(|unit| unit.bias), |bias| bias * bias),
            precisions: Sums::of(units.iter().map(|unit| unit.precision), f64::ln),
        }
    }

    /// The log likelihood of `hyper`, up to a constant, and a rough measure of its curvature that does not depend on it.
    fn evidence(&self, hyper: Hyper, priors: &LayerPriors) -> (f64, f64) {
        let weights = || self.weights.ln_gaussian(priors.weight_mean, priors.weight_precision);
        let biases = || self.biases.ln_gaussian(priors.bias_mean, priors.bias_precision);
        let Sums(units, sum, ln_sum) = self.precisions;
        match hyper {
            Hyper::WeightMean => (weights(), self.weights.0 * priors.weight_precision),
            Hyper::WeightPrecision => (weights(), 0.5 * self.weights.0),
            Hyper::BiasMean => (biases(), units * priors.bias_precision),
            Hyper::BiasPrecision => (biases(), 0.5 * units),
            Hyper::PrecisionShape => (priors.ln_precisions(units, sum, ln_sum), 0.5 * units),
            Hyper::PrecisionMean => {
                (priors.ln_precisions(units, sum, ln_sum), units * priors.precision_shape)
            }
        }
    }

    fn update(&self, hyper: Hyper, priors: &mut LayerPriors, (center, tie): (f64, f64), rng: &mut dyn Rng) {
        let width = 3.0 / (self.evidence(hyper, priors).1 + tie).sqrt();
        let mut trial = *priors;
        let ln_density = |position: f64| {
            trial[hyper] = hyper.off_line(position);
            self.evidence(hyper, &trial).0 - 0.5 * tie * (position - center).powi(2)
        };
        let position = draw::slice_step(hyper.to_line(priors[hyper]), width, ln_density, rng);
        priors[hyper] = hyper.check(hyper.off_line(position)).unwrap_or(priors[hyper]);
    }
}

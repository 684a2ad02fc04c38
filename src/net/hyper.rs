//! The priors on each layer's weights, biases and precisions, and the global values that tie the layers.

use std::ops::{Index, IndexMut};

use rand::Rng;

use super::{UnitParameters, WeightPrior};
use crate::error::{Result, check};
use crate::math::{draw, gaussian};

/// A draw under the ceilings takes four tries on average.
const MOST_REDRAWS: usize = 1_000;

/// One of the six numbers that set a layer's priors.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Hyper {
    /// The center of the prior on the weights into the layer.
    WeightMean,
    /// That prior's precision, or one over its squared scale if it is Cauchy.
    WeightPrecision,
    /// The mean of the Gaussian prior on the layer's biases.
    BiasMean,
    /// That prior's precision.
    BiasPrecision,
    /// The shape of the Gamma prior on the layer's noise precisions.
    PrecisionShape,
    /// That prior's mean: its shape over its rate.
    PrecisionMean,
}

impl Hyper {
    /// All six.
    pub const ALL: [Self; 6] = [
        Self::WeightMean,
        Self::WeightPrecision,
        Self::BiasMean,
        Self::BiasPrecision,
        Self::PrecisionShape,
        Self::PrecisionMean,
    ];

    /// Its name in traces and errors.
    pub fn name(self) -> &'static str {
        [
            "weight_mean",
            "weight_precision",
            "bias_mean",
            "bias_precision",
            "precision_shape",
            "precision_mean",
        ][self as usize]
    }

    fn is_positive(self) -> bool {
        !matches!(self, Self::WeightMean | Self::BiasMean)
    }

    /// Onto the whole line, where its prior is normal.
    pub(crate) fn unconstrain(self, value: f64) -> f64 {
        if self.is_positive() { value.ln() } else { value }
    }

    pub(crate) fn constrain(self, position: f64) -> f64 {
        if self.is_positive() { position.exp() } else { position }
    }

    pub(crate) fn check(self, value: f64) -> Result<f64> {
        if self.is_positive() {
            check::positive(self.name(), value)
        } else {
            check::finite(self.name(), value)
        }
    }
}

/// The prior on one [`Hyper`], across all layers.
///
/// A global value g is N(`center`, `global_spread`²), and each layer's value is N(g, `layer_spread`²).
/// For the four positive hyperparameters this holds of their logarithms, and `center` is the median.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct TiedPrior {
    /// The typical value.
    pub center: f64,
    /// How far the global value strays from the center. 0 fixes it there.
    pub global_spread: f64,
    /// How far a layer strays from the global value. 0, with a fixed global value, fixes every layer.
    pub layer_spread: f64,
}

impl TiedPrior {
    /// The same known value in every layer.
    pub const fn fixed(value: f64) -> Self {
        Self { center: value, global_spread: 0.0, layer_spread: 0.0 }
    }
}

/// A [`TiedPrior`] for each [`Hyper`]. By default all are inferred.
///
/// ```
/// use cibp::net::{Hyper, Hyperpriors};
///
/// let centered_weights = Hyperpriors::default().fix(Hyper::WeightMean, 0.0);
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct Hyperpriors([TiedPrior; 6]);

impl Default for Hyperpriors {
    fn default() -> Self {
        let table = [
            (0.0, 0.1, 0.1),
            (1.0, 0.7, 1.0),
            (0.0, 0.3, 0.5),
            (1.0, 0.5, 1.0),
            (2.0, 0.3, 0.5),
            (2.0, 0.7, 1.0),
        ];
        Self(table.map(|(center, global_spread, layer_spread)| TiedPrior {
            center,
            global_spread,
            layer_spread,
        }))
    }
}

impl Hyperpriors {
    /// Fixes all six, in every layer.
    pub fn fixed(priors: LayerPriors) -> Self {
        Self(Hyper::ALL.map(|hyper| TiedPrior::fixed(priors[hyper])))
    }

    /// Fixes one, in every layer.
    pub fn fix(self, hyper: Hyper, value: f64) -> Self {
        self.with(hyper, TiedPrior::fixed(value))
    }

    /// Replaces one's prior.
    pub fn with(mut self, hyper: Hyper, prior: TiedPrior) -> Self {
        self.0[hyper as usize] = prior;
        self
    }

    /// The most that a layer's value may be. In the visible layer, the biases' precision and the Gamma
    /// shape never pass their centers. Scaled columns all have the bias 0 and the precision 1 until they
    /// are explained, and a layer that learnt as much would refuse every parent.
    pub fn ceiling(&self, layer: usize, hyper: Hyper) -> f64 {
        let measures_likeness = matches!(hyper, Hyper::BiasPrecision | Hyper::PrecisionShape);
        if layer == 0 && measures_likeness { self[hyper].center } else { f64::INFINITY }
    }

    pub(super) fn check(&self) -> Result<()> {
        for (hyper, prior) in Hyper::ALL.into_iter().zip(self.0) {
            hyper.check(prior.center)?;
            for spread in [prior.global_spread, prior.layer_spread] {
                check::that((0.0..=10.0).contains(&spread), "a hyperprior's spread", spread, "from 0 to 10")?;
            }
            let shared_but_free = prior.layer_spread == 0.0 && prior.global_spread > 0.0;
            check::that(!shared_but_free, "layer_spread", 0.0, "positive when global_spread is")?;
        }
        Ok(())
    }
}

impl Index<Hyper> for Hyperpriors {
    type Output = TiedPrior;
    fn index(&self, hyper: Hyper) -> &TiedPrior {
        &self.0[hyper as usize]
    }
}

/// The priors on one layer's parameters. It can be indexed by [`Hyper`], which describes the fields.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct LayerPriors {
    /// See [`Hyper::WeightMean`].
    pub weight_mean: f64,
    /// See [`Hyper::WeightPrecision`].
    pub weight_precision: f64,
    /// See [`Hyper::BiasMean`].
    pub bias_mean: f64,
    /// See [`Hyper::BiasPrecision`].
    pub bias_precision: f64,
    /// See [`Hyper::PrecisionShape`].
    pub precision_shape: f64,
    /// See [`Hyper::PrecisionMean`].
    pub precision_mean: f64,
}

macro_rules! field_of {
    ($priors:ident, $hyper:ident, $($borrow:tt)+) => {
        match $hyper {
            Hyper::WeightMean => $($borrow)+ $priors.weight_mean,
            Hyper::WeightPrecision => $($borrow)+ $priors.weight_precision,
            Hyper::BiasMean => $($borrow)+ $priors.bias_mean,
            Hyper::BiasPrecision => $($borrow)+ $priors.bias_precision,
            Hyper::PrecisionShape => $($borrow)+ $priors.precision_shape,
            Hyper::PrecisionMean => $($borrow)+ $priors.precision_mean,
        }
    };
}

impl Index<Hyper> for LayerPriors {
    type Output = f64;
    fn index(&self, hyper: Hyper) -> &f64 {
        field_of!(self, hyper, &)
    }
}

impl IndexMut<Hyper> for LayerPriors {
    fn index_mut(&mut self, hyper: Hyper) -> &mut f64 {
        field_of!(self, hyper, &mut)
    }
}

impl LayerPriors {
    fn from_fn(mut value: impl FnMut(Hyper) -> f64) -> Self {
        let mut priors = Self::default();
        for hyper in Hyper::ALL {
            priors[hyper] = value(hyper);
        }
        priors
    }

    /// The rate of the Gamma prior on precisions.
    pub fn precision_rate(&self) -> f64 {
        self.precision_shape / self.precision_mean
    }

    /// The log prior density of a Gaussian weight. [`NetState::weight_prior`](super::NetState::weight_prior) serves heavy tails too.
    pub fn ln_weight(&self, weight: f64) -> f64 {
        gaussian::ln_density(weight, self.weight_mean, self.weight_precision)
    }

    /// The log prior density of a bias.
    pub fn ln_bias(&self, bias: f64) -> f64 {
        gaussian::ln_density(bias, self.bias_mean, self.bias_precision)
    }

    /// The change in that when a bias goes from `old` to `new`.
    pub fn ln_bias_ratio(&self, old: f64, new: f64) -> f64 {
        0.5 * self.bias_precision * (old - new) * (old + new - 2.0 * self.bias_mean)
    }

    /// The log prior density of a precision, not renormalised to the net's bounds.
    pub fn ln_precision(&self, precision: f64) -> f64 {
        self.ln_precisions(1.0, precision, precision.ln())
    }

    /// The same for `count` precisions with this sum and this sum of logarithms.
    pub(crate) fn ln_precisions(&self, count: f64, sum: f64, ln_sum: f64) -> f64 {
        let (shape, rate) = (self.precision_shape, self.precision_rate());
        count * (shape * rate.ln() - libm::lgamma(shape)) + (shape - 1.0) * ln_sum - rate * sum
    }

    /// The log prior density of all a unit's parameters, with Gaussian weights.
    pub fn ln_parameters(&self, unit: &UnitParameters) -> f64 {
        let weights: f64 = unit.parents.iter().map(|link| self.ln_weight(link.weight)).sum();
        weights + self.ln_bias(unit.bias) + self.ln_precision(unit.precision)
    }

    /// A Gaussian weight from the prior.
    pub fn draw_weight(&self, rng: &mut dyn Rng) -> f64 {
        self.weight_mean + draw::normal(rng) / self.weight_precision.sqrt()
    }

    /// A bias and a precision from the prior. The precision may fall outside a net's bounds.
    pub fn draw_unit(&self, rng: &mut dyn Rng) -> UnitParameters {
        let bias = self.bias_mean + draw::normal(rng) / self.bias_precision.sqrt();
        UnitParameters::new(
            bias,
            draw::ln_gamma_variate(self.precision_shape, rng).exp() / self.precision_rate(),
        )
    }
}

/// The present values, for the occupied layers.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Hyperparameters {
    pub priors: Hyperpriors,
    pub has_heavy_tails: bool,
    pub global: LayerPriors,
    pub layers: Vec<LayerPriors>,
}

impl Hyperparameters {
    /// Global values at their centers, and no layers.
    pub fn new(priors: Hyperpriors, has_heavy_tails: bool) -> Self {
        Self {
            priors,
            has_heavy_tails,
            global: LayerPriors::from_fn(|hyper| priors[hyper].center),
            layers: Vec::new(),
        }
    }

    /// Draws the global values and those of the visible layer from their prior, and drops any others.
    pub fn redraw(&mut self, rng: &mut dyn Rng) {
        for _ in 0..MOST_REDRAWS {
            let priors = self.priors;
            self.global = LayerPriors::from_fn(|hyper| {
                draw_around(hyper, priors[hyper].center, priors[hyper].global_spread, rng)
            });
            self.layers.clear();
            self.open_layer(rng);
            if Hyper::ALL.into_iter().all(|hyper| self.layers[0][hyper] <= priors.ceiling(0, hyper)) {
                return;
            }
        }
    }

    pub fn is_within_bounds(&self, layer: usize) -> bool {
        Hyper::ALL.into_iter().all(|hyper| {
            hyper
                .check(self.layers[layer][hyper])
                .is_ok_and(|value| value <= self.priors.ceiling(layer, hyper))
        })
    }

    pub fn weight_prior(&self, layer: usize) -> WeightPrior {
        WeightPrior::new(self.layers.get(layer).unwrap_or(&self.global), self.has_heavy_tails)
    }

    pub fn open_layer(&mut self, rng: &mut dyn Rng) {
        let layer = LayerPriors::from_fn(|hyper| {
            draw_around(hyper, self.global[hyper], self.priors[hyper].layer_spread, rng)
        });
        self.layers.push(layer);
    }

    /// The log density of the free global values, and those of the first `layers` layers.
    pub fn ln_density(&self, layers: usize) -> f64 {
        let of_hyper = |hyper: Hyper| {
            let TiedPrior { center, global_spread, layer_spread } = self.priors[hyper];
            let own = self.layers[..layers]
                .iter()
                .map(|layer| ln_around(hyper, layer[hyper], self.global[hyper], layer_spread));
            ln_around(hyper, self.global[hyper], center, global_spread) + own.sum::<f64>()
        };
        Hyper::ALL.into_iter().map(of_hyper).sum()
    }
}

fn draw_around(hyper: Hyper, from: f64, spread: f64, rng: &mut dyn Rng) -> f64 {
    if spread == 0.0 { from } else { hyper.constrain(hyper.unconstrain(from) + spread * draw::normal(rng)) }
}

fn ln_around(hyper: Hyper, value: f64, from: f64, spread: f64) -> f64 {
    if spread == 0.0 {
        return 0.0;
    }
    let position = hyper.unconstrain(value);
    gaussian::ln_density(position, hyper.unconstrain(from), spread.powi(-2))
        - if hyper.is_positive() { position } else { 0.0 }
}

//! The present values of each layer's hyperparameters, and of the global ones that tie the layers.

use rand::Rng;

use super::{Hyper, Hyperpriors, LayerPriors, TiedPrior, WeightPrior};
use crate::math::{draw, gaussian};

/// A draw under the ceilings takes four tries on average.
const MOST_REDRAWS: usize = 1_000;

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
            if self.is_within_bounds(0) {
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

/// The log density of [`draw_around`], on the natural scale.
fn ln_around(hyper: Hyper, value: f64, from: f64, spread: f64) -> f64 {
    if spread == 0.0 {
        return 0.0;
    }
    let position = hyper.unconstrain(value);
    let ln_jacobian = if hyper.is_positive() { -position } else { 0.0 };
    gaussian::ln_density(position, hyper.unconstrain(from), spread.powi(-2)) + ln_jacobian
}

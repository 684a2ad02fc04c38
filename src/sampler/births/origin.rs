//! Where a newborn's parents, parameters and activation come from.

use rand::{Rng, RngExt};

use super::aim::Brood;
use crate::error::Result;
use crate::net::{Edit, LayerPriors, NetState, Unit};

/// States that reach an activation's bend, whatever scale the rest of the layer has. The weights' entries are unused.
const STANDARD: LayerPriors = LayerPriors {
    weight_mean: 0.0,
    weight_precision: 1.0,
    bias_mean: 0.0,
    bias_precision: 0.5,
    precision_shape: 1.5,
    precision_mean: 0.7,
};

/// A mixture of three proposals. In the third, the prior gives the newborn everything.
pub(super) struct Origin {
    /// The probability of no parents, and parameters from the layer's priors.
    root: f64,
    /// The probability of no parents, and parameters from `STANDARD`.
    standard: f64,
    /// A standard root's activation, unless it is uniform.
    activation: Option<usize>,
}

impl Origin {
    /// For a newborn in `layer`. What a shear leaves for a parent to explain is linear.
    pub fn of(net: &NetState, layer: usize, brood: Brood) -> Self {
        match brood {
            Brood::With(_) => Self { root: 0.05, standard: 0.9, activation: net.linear_choice(layer) },
            _ => Self { root: 0.25, standard: 0.25, activation: None },
        }
    }

    /// Gives `child` a new parent, by an edge of weight 0.
    pub fn draw(&self, edit: &mut Edit<'_>, child: Unit, rng: &mut dyn Rng) -> Result<Unit> {
        let uniform = rng.random::<f64>();
        if uniform < self.root {
            edit.add_root_from_prior(child, 0.0, rng)
        } else if uniform < self.root + self.standard {
            let choice = self.activation.unwrap_or_else(|| rng.random_range(0..edit.activation_choices()));
            edit.add_root(child, &STANDARD.draw_unit(rng).with_activation(choice), rng)
        } else {
            edit.add_parent_from_prior(child, 0.0, rng)
        }
    }

    /// The prior density of a unit's ancestry, parameters and activation, over the proposal's.
    pub fn importance_weight(&self, net: &NetState, unit: Unit) -> Result<f64> {
        let (own, prior, by_prior) =
            (net.unit(unit)?, net.structure_prior(), 1.0 - self.root - self.standard);
        if !own.parents.is_empty() {
            return Ok(by_prior.recip());
        }
        let ln_above = |width| match width {
            1.. if prior.allows_parents(unit.layer) => {
                prior.ln_layer(unit.layer, width, net.child_counts().of_parents(unit.layer))
            }
            _ => 0.0,
        };
        let of_no_parents = (ln_above(net.width(unit.layer)) - ln_above(net.width(unit.layer) - 1)).exp();

        let choices = net.activation_choices();
        let of_choice =
            self.activation.map_or(1.0 / choices as f64, |choice| f64::from(choice == own.activation));
        let odds = (0..choices)
            .map(|choice| net.ln_activation_odds(unit, choice).map(f64::exp))
            .sum::<Result<f64>>()?;
        let ln_density = |priors: &LayerPriors| priors.ln_bias(own.bias) + priors.ln_precision(own.precision);
        let as_standard = (ln_density(&STANDARD) - ln_density(&net.layer_priors()[unit.layer])
            + (of_choice * odds).ln())
        .exp();
        Ok(of_no_parents / (self.root + self.standard * as_standard + by_prior * of_no_parents))
    }
}

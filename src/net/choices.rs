//! The prior on which activation each hidden unit has.
//!
//! A layer has its own proportions of the choices, under a symmetric Dirichlet prior. They are integrated out.

use rand::{Rng, RngExt};

use super::{NetState, Unit, UnitParameters};
use crate::error::{Result, check};
use crate::math::special::ln_rising;
use crate::unit::MOST_CHOICES;

/// The Dirichlet's parameter for each choice.
const CONCENTRATION: f64 = 0.5;

fn counts(units: &[UnitParameters]) -> [f64; MOST_CHOICES] {
    let mut counts = [0.0; MOST_CHOICES];
    units.iter().for_each(|unit| counts[unit.activation] += 1.0);
    counts
}

/// The activation of one more unit beside these, by Pólya's urn.
pub(super) fn draw_choice(units: &[UnitParameters], choices: usize, rng: &mut dyn Rng) -> usize {
    if choices == 1 {
        return 0;
    }
    let ball = rng.random::<f64>() * (units.len() as f64 + CONCENTRATION * choices as f64);
    units.get(ball as usize).map_or_else(|| rng.random_range(0..choices), |unit| unit.activation)
}

impl NetState {
    /// The log prior odds that a hidden unit has this choice of activation, against the one that it has.
    ///
    /// # Errors
    /// If there is no such unit or choice.
    pub fn ln_activation_odds(&self, unit: Unit, choice: usize) -> Result<f64> {
        let (own, mut others) = (self.unit(unit)?.activation, counts(self.layer(unit.layer)));
        others[own] -= 1.0;
        let choice = check::index("activation", choice, self.activation_choices())?;
        Ok(((others[choice] + CONCENTRATION) / (others[own] + CONCENTRATION)).ln())
    }

    /// The first choice of activation that makes a unit of this hidden layer linear.
    pub fn linear_choice(&self, layer: usize) -> Option<usize> {
        (0..self.activation_choices())
            .find(|&choice| self.model.activations().of(layer, choice).is_identity())
    }

    /// The log prior probability of every hidden unit's activation.
    pub(super) fn ln_activations(&self) -> f64 {
        let choices = self.activation_choices();
        if choices == 1 {
            return 0.0;
        }
        let of_layer = |layer: usize| {
            let counts = counts(self.layer(layer));
            counts[..choices].iter().map(|&count| ln_rising(CONCENTRATION, count)).sum::<f64>()
                - ln_rising(CONCENTRATION * choices as f64, self.width(layer) as f64)
        };
        (1..=self.depth()).map(of_layer).sum()
    }
}

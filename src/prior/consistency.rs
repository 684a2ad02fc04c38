//! Whether the methods of a [`StructurePrior`] describe one distribution.

use rand::Rng;

use super::error::within;
use super::seating::checked_birth_rate;
use super::{PriorError, StructurePrior};
use crate::math::special::ln_factorial;

/// The cases that are checked: small, since the harness checks them in every test.
const LAYERS: usize = 3;
const WIDTHS: [usize; 5] = [1, 2, 3, 4, 9];
const PARENTS: usize = 4;
/// A prior that expects more parents than this is not summed.
const MOST_TERMS: usize = 100_000;
/// Relative to a log density: above the rounding of long sums, and far below any slip in a formula.
const TOLERANCE: f64 = 1e-7;

/// Checks that a prior's `edge_odds`, `birth_rate` and `ln_layer` agree, on small layers of the lowest three.
///
/// Each birth and each further edge must change `ln_layer` by the logarithm of its rate or odds, and the
/// probabilities must sum to 1. `rng` draws the layers' hyperparameters. The Geweke harness makes this check
/// too, and tests `seat`.
///
/// ```
/// use cibp::prior::{CascadingIbp, check_consistency};
/// use cibp::rand::{SeedableRng, rngs::StdRng};
///
/// check_consistency(CascadingIbp::default(), &mut StdRng::seed_from_u64(1))?;
/// # Ok::<(), cibp::prior::PriorError>(())
/// ```
///
/// # Errors
/// [`PriorError::Inconsistent`] with the first disagreement, or a rate or odds that is negative or not finite.
pub fn check_consistency<R: Rng + ?Sized>(
    mut prior: impl StructurePrior,
    mut rng: &mut R,
) -> Result<(), PriorError> {
    prior.close_layers(0);
    for layer in 0..LAYERS {
        if prior.fixed_structure().is_some()
            || !prior.open_layer(layer, &mut rng)
            || !prior.allows_parents(layer)
        {
            break;
        }
        for width in WIDTHS {
            let layer = Layer { prior: &prior, layer, width };
            layer.check_growth()?;
            layer.check_total()?;
        }
    }
    Ok(())
}

struct Layer<'a> {
    prior: &'a dyn StructurePrior,
    layer: usize,
    width: usize,
}

impl Layer<'_> {
    /// Adds parents with different numbers of children, an edge at a time.
    fn check_growth(&self) -> Result<(), PriorError> {
        let (mut children, mut implied) = (Vec::new(), self.ln_density(&[]));
        for parent in 0..PARENTS {
            children.push(0);
            for others in 0..self.width.div_ceil(parent + 1) {
                implied += if others == 0 { self.ln_rate(parent)? } else { self.ln_odds(others)? };
                children[parent] += 1;
                self.require(&children, implied)?;
            }
        }
        Ok(())
    }

    /// Sums over the number of parents, each with any set of children.
    fn check_total(&self) -> Result<(), PriorError> {
        let (mut ln_edges, mut ln_sets) = (0.0, f64::NEG_INFINITY);
        for count in 1..=self.width {
            ln_edges += if count > 1 { self.ln_odds(count - 1)? } else { 0.0 };
            let ln_ways = ln_factorial(self.width) - ln_factorial(count) - ln_factorial(self.width - count);
            ln_sets = ln_sum(ln_sets, ln_ways + ln_edges);
        }
        let (mut ln_term, mut ln_total) = (0.0, 0.0);
        for parents in 0..MOST_TERMS {
            ln_term += self.ln_rate(parents)? + ln_sets - (parents as f64).ln_1p();
            ln_total = ln_sum(ln_total, ln_term);
            if ln_term < ln_total - 40.0 {
                return self.require(&[], -ln_total);
            }
        }
        Ok(())
    }

    fn require(&self, children: &[usize], implied: f64) -> Result<(), PriorError> {
        let (layer, width, stated) = (self.layer, self.width, self.ln_density(children));
        let is_close = stated.is_finite() && (stated - implied).abs() <= TOLERANCE * (1.0 + stated.abs());
        if stated == implied || is_close {
            return Ok(());
        }
        Err(PriorError::Inconsistent { layer, width, children: children.into(), stated, implied })
    }

    fn ln_density(&self, children: &[usize]) -> f64 {
        self.prior.ln_layer(self.layer, self.width, children)
    }

    fn ln_rate(&self, parents: usize) -> Result<f64, PriorError> {
        checked_birth_rate(self.prior, self.layer, self.width, parents).map(f64::ln)
    }

    fn ln_odds(&self, others: usize) -> Result<f64, PriorError> {
        let odds = self.prior.edge_odds(self.layer, self.width, others);
        within("the prior's odds of an edge", odds, 0.0..=f64::MAX).map(f64::ln)
    }
}

/// The larger must be finite.
fn ln_sum(one: f64, other: f64) -> f64 {
    one.max(other) + (-(one - other).abs()).exp().ln_1p()
}

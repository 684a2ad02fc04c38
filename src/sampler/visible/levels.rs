//! The conditional of a factor's level, in a block of rows.

use rand::RngExt;

use crate::data::{Coding, Schema};
use crate::math::lanes::{LANES, Lanes, Wide, with_simd};
use crate::math::parallel::{Stream, refill};
use crate::math::slices::quantile_index;

/// Given every visible state with the factor's own effects included, and the other factors' levels.
#[derive(Default)]
pub(crate) struct LevelConditional {
    /// Each level's, in each lane. Until [`finish`](Self::finish) they are log likelihoods.
    pub probabilities: Vec<Lanes>,
}

impl LevelConditional {
    pub fn begin(&mut self, levels: usize) {
        refill(&mut self.probabilities, levels, Lanes::default());
    }

    /// Adds what one visible unit says: its state less all its input but the factor's `effects`, and its
    /// precision, which is 0 in the lanes where its cell is missing.
    pub fn observe(&mut self, effects: &[f64], residuals: &Lanes, precisions: &Lanes) {
        with_simd!(simd => {
            let quadratic = Wide::load(simd, precisions) * -0.5;
            let linear = Wide::load(simd, precisions) * Wide::load(simd, residuals);
            for (ln_likelihood, &effect) in self.probabilities.iter_mut().zip(effects) {
                let effect = linear.constant(effect);
                *ln_likelihood = quadratic.mul_add(effect, linear).mul_add(effect, linear.reload(ln_likelihood)).store();
            }
        });
    }

    /// Multiplies in the prior, given the level that `level_in` finds for a column and a lane, and normalises.
    pub fn finish(&mut self, schema: &Schema, column: usize, level_in: impl Fn(usize, usize) -> usize) {
        with_simd!(simd => {
            let mut top = Wide::splat(simd, f64::NEG_INFINITY);
            for ln_likelihood in &self.probabilities {
                top = top.at_least(top.reload(ln_likelihood));
            }
            for term in &mut self.probabilities {
                *term = (top.reload(term) - top).exp().store();
            }
        });
        for &other in schema.inputs() {
            let Coding::Factor(factor) = &schema.columns()[other].coding else { continue };
            if other == column {
                for lane in 0..LANES {
                    let priors = factor.probabilities(|parent| level_in(parent, lane));
                    self.probabilities.iter_mut().zip(priors).for_each(|(terms, prior)| terms[lane] *= prior);
                }
            } else if factor.parent == Some(column) {
                for lane in 0..LANES {
                    let given_each =
                        factor.probabilities[level_in(other, lane)..].iter().step_by(factor.levels.len());
                    self.probabilities
                        .iter_mut()
                        .zip(given_each)
                        .for_each(|(terms, likelihood)| terms[lane] *= likelihood);
                }
            }
        }
        let totals = self.probabilities.iter().fold(Lanes::default(), |totals, terms| totals.plus(terms));
        let scales = totals.map(f64::recip);
        self.probabilities
            .iter_mut()
            .for_each(|terms| terms.iter_mut().zip(scales).for_each(|(term, scale)| *term *= scale));
    }

    pub fn draw(&self, lane: usize, rng: &mut Stream) -> usize {
        quantile_index(self.probabilities.iter().map(|terms| terms[lane]), rng.random())
    }
}

//! The distribution of a missing cell's states in each particle, given the [residuals](crate::posterior::Residuals) of the observed cells.

use std::ops::Range;

use super::Particles;
use crate::math::lanes::{Lanes, Wide, with_simd};
use crate::math::parallel::refill;

impl Particles<'_> {
    /// Must come between the last pass and any [`predict`](Self::predict).
    pub(super) fn find_residuals(&mut self) {
        refill(&mut self.own.residuals, self.model.residuals.0.len(), Lanes::default());
        if !self.model.residuals.is_empty() {
            self.refresh_means();
            self.find_residuals_of(0..self.own.residuals.len());
        }
    }

    /// Given their fresh means.
    pub(super) fn find_residuals_of(&mut self, units: Range<usize>) {
        let own = &mut *self.own;
        with_simd!(simd => for (unit, residual) in units.clone().zip(self.model.residuals.0.get(units).unwrap_or_default()) {
            let (zero, noise) = (Wide::splat(simd, 0.0), Wide::load(simd, &own.states[unit].minus(&own.means[unit])));
            let whole = (noise + residual.own.bias).plus_weighted(&residual.own.parents, &own.block.outputs[1]);
            own.residuals[unit] = zero.if_below(zero.reload(&own.masks[unit]), whole * residual.own.precision.sqrt(), zero).store();
        });
    }

    /// Works out a column's means, and gives the factor on its standard deviation. That of a category's units is always 1.
    pub(super) fn predict(&mut self, column: usize) -> Lanes {
        let (model, units, mut narrowing) =
            (self.model, self.model.schema.units_of(column), Lanes::splat(1.0));
        self.refresh_means_of(units.clone());
        let (own, residuals) = (&mut *self.own, model.residuals.0.get(units.clone()).unwrap_or_default());
        with_simd!(simd => for (unit, residual) in units.clone().zip(residuals).filter(|(_, residual)| !residual.slopes.is_empty()) {
            let (zero, is_missing) = (Wide::splat(simd, 0.0), Wide::splat(simd, 1.0) - Wide::load(simd, &own.masks[unit]));
            let shift = zero.plus_weighted(&residual.slopes, &own.residuals) * is_missing * residual.sd();
            own.means[unit] = own.means[unit].plus(&shift.store());
            if units.len() == 1 {
                let mut explained = zero;
                for link in &residual.slopes {
                    explained = explained + zero.reload(&own.masks[link.unit]) * link.weight.powi(2);
                }
                let shares = (explained * is_missing).store();
                narrowing = Lanes(shares.map(|share| residual.narrowing(model.layers[0][unit].precision, share)));
            }
        });
        narrowing
    }
}

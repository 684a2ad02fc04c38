//! The running sums from which each hidden unit's conditional is read, in one block of rows.

use fearless_simd::Simd;

use super::site::Site;
use super::wiring::Wiring;
use crate::math::lanes::{Lanes, Wide, with_simd};
use crate::net::{RowBlock, Unit, UnitParameters};

#[derive(Default)]
pub(crate) struct Sums {
    /// Each unit's state less its input, in standard deviations. Where the visible layer is summed out, its
    /// inputs here are the biases alone.
    pub(super) residuals: Vec<Vec<Lanes>>,
    /// The linear term h of a summed-out visible layer.
    fields: Vec<Lanes>,
    /// If lanes observe different visible units: 1 or 0 for each unit, and the curvature that leaves for each parent.
    masks: Vec<Lanes>,
    curvatures: Vec<Lanes>,
}

impl Sums {
    /// Leaves each visible unit out of the lanes where its mask is 0. With no masks, every lane has them all.
    pub fn mask(&mut self, wiring: &Wiring, masks: &[Lanes]) {
        masks.clone_into(&mut self.masks);
        self.curvatures.clear();
        if !masks.is_empty() && wiring.occupied > 1 {
            let wired = &wiring.layers[1];
            with_simd!(simd => for unit in 0..wired.sqrt_precisions.len() {
                let mut curvature = Wide::splat(simd, 0.0);
                for link in wired.children(unit) {
                    curvature = curvature + curvature.reload(&masks[link.unit]) * (link.weight * link.weight);
                }
                self.curvatures.push(curvature.store());
            });
        }
    }

    /// Must follow any change to the block that a pass did not make.
    pub fn load<'a>(
        &mut self,
        wiring: &Wiring,
        units: impl Fn(usize) -> &'a [UnitParameters],
        block: &RowBlock,
    ) {
        self.residuals.resize_with(self.residuals.len().max(wiring.occupied), Vec::new);
        self.fields.clear();
        for (layer, (residuals, wired)) in
            self.residuals.iter_mut().zip(&wiring.layers[..wiring.occupied]).enumerate()
        {
            let (units, outputs) = (units(layer), &block.outputs[layer + 1]);
            let is_summed_out = layer == 0 && !wiring.coupling.is_empty();
            residuals.resize(units.len(), Lanes::default());
            with_simd!(simd => for (((residual, unit), states), &sqrt_precision) in residuals.iter_mut().zip(units).zip(&block.states[layer]).zip(&wired.sqrt_precisions) {
                if sqrt_precision > 0.0 {
                    let input = Wide::splat(simd, unit.bias).plus_weighted(if is_summed_out { &[] } else { &unit.parents }, outputs);
                    *residual = ((Wide::load(simd, states) - input) * sqrt_precision).store();
                }
            });
        }
        with_simd!(simd => for (residual, mask) in self.residuals[0].iter_mut().zip(&self.masks) {
            *residual = (Wide::load(simd, residual) * Wide::load(simd, mask)).store();
        });
        if !wiring.coupling.is_empty() {
            let wired = &wiring.layers[1];
            with_simd!(simd => for unit in 0..wired.sqrt_precisions.len() {
                self.fields.push(Wide::splat(simd, 0.0).plus_weighted(wired.children(unit), &self.residuals[0]).store());
            });
        }
    }

    /// [`gradient`](Self::gradient) for up to `COUNT` first-layer units at once, where the visible layer is summed out.
    #[inline(always)]
    pub(super) fn coupled_gradients<S: Simd, const COUNT: usize>(
        &self,
        simd: S,
        wiring: &Wiring,
        block: &RowBlock,
        units: &[usize],
    ) -> [Wide<S>; COUNT] {
        let outputs = &block.outputs[1];
        let (mut gradients, mut rows) = ([Wide::splat(simd, 0.0); COUNT], [&[][..]; COUNT]);
        for at in 0..COUNT {
            let unit = units[at.min(units.len() - 1)];
            (gradients[at], rows[at]) =
                (Wide::load(simd, &self.fields[unit]), &wiring.coupling_of(unit)[..outputs.len()]);
        }
        for (other, output) in outputs.iter().enumerate() {
            let output = Wide::load(simd, output);
            for at in 0..COUNT {
                gradients[at] = output.mul_add(output.constant(rows[at][other]), gradients[at]);
            }
        }
        gradients
    }

    /// The gradient of a unit's children's log density in its output, before tempering.
    #[inline(always)]
    pub(super) fn gradient<S: Simd>(
        &self,
        simd: S,
        wiring: &Wiring,
        block: &RowBlock,
        unit: Unit,
    ) -> Wide<S> {
        if unit.layer == 1 && !wiring.coupling.is_empty() {
            self.coupled_gradients::<S, 1>(simd, wiring, block, &[unit.index])[0]
        } else {
            let children = wiring.layers[unit.layer].children(unit.index);
            Wide::splat(simd, 0.0).plus_weighted(children, &self.residuals[unit.layer - 1])
        }
    }

    /// The unit's conditional, with its children's precisions multiplied by `power`.
    #[inline(always)]
    pub(super) fn site<S: Simd>(
        &self,
        gradient: Wide<S>,
        wiring: &Wiring,
        block: &RowBlock,
        Unit { layer, index }: Unit,
        power: &Lanes,
    ) -> Site<S> {
        let (wired, outputs) = (&wiring.layers[layer], &block.outputs[layer]);
        Site {
            state: gradient.reload(&block.states[layer][index]),
            output: gradient.reload(&outputs[index]),
            noise: gradient.reload(&self.residuals[layer][index]),
            sqrt_precision: wired.sqrt_precisions[index],
            gradient: gradient * gradient.reload(power),
            curvature: gradient.reload(power)
                * match self.curvatures.get(index) {
                    Some(masked) if layer == 1 => gradient.reload(masked),
                    _ => gradient.constant(wired.curvatures[index]),
                },
        }
    }

    /// Writes a moved site back, and brings its children's residuals up to date.
    #[inline(always)]
    pub(super) fn keep<S: Simd>(
        &mut self,
        simd: S,
        wiring: &Wiring,
        block: &mut RowBlock,
        Unit { layer, index }: Unit,
        site: &Site<S>,
    ) {
        if layer > 1 || wiring.coupling.is_empty() {
            let fall = Wide::load(simd, &block.outputs[layer][index]) - site.output;
            let (children, residuals) =
                (wiring.layers[layer].children(index), &mut self.residuals[layer - 1]);
            if layer > 1 || self.masks.is_empty() {
                fall.spread(children, residuals);
            } else {
                for link in children {
                    let (residual, mask) = (&mut residuals[link.unit], fall.reload(&self.masks[link.unit]));
                    *residual = (fall * link.weight).mul_add(mask, fall.reload(residual)).store();
                }
            }
        }
        block.states[layer][index] = site.state.store();
        block.outputs[layer][index] = site.output.store();
        self.residuals[layer][index] = site.noise.store();
    }
}

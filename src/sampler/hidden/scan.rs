//! A pass over the hidden units of one block of rows.

use fearless_simd::Simd;

use super::carry::{Carrier, stiff_units};
use super::draws::Draws;
use super::site::{Site, SiteMove};
use super::wiring::Wiring;
use crate::error::Result;
use crate::math::lanes::{Lanes, Wide, with_simd};
use crate::math::parallel::Stream;
use crate::net::{RowBlock, Unit, UnitParameters};
use crate::sampler::Report;
use crate::unit::{Activations, MOST_CHOICES};

/// A summed-out layer gives the gradients of this many units at once, so that each output is loaded a quarter as often.
const GROUP: usize = 4;

/// What the passes over one block keep up to date.
#[derive(Default)]
pub(crate) struct Scan {
    sums: Sums,
    carried: Vec<Lanes>,
}

#[derive(Default)]
pub(super) struct Sums {
    /// Each unit's state less its input, in deviations. Where the visible layer is summed out, its
    /// inputs here are the biases alone.
    pub residuals: Vec<Vec<Lanes>>,
    /// The linear term h of a summed-out visible layer.
    fields: Vec<Lanes>,
    /// If lanes observe different visible units: 1 or 0 for each unit, and the curvature that leaves for each parent.
    masks: Vec<Lanes>,
    curvatures: Vec<Lanes>,
}

impl Scan {
    /// Leaves each visible unit out of the lanes where its mask is 0. With no masks, every lane has them all.
    pub fn mask(&mut self, wiring: &Wiring, masks: &[Lanes]) {
        masks.clone_into(&mut self.sums.masks);
        self.sums.curvatures.clear();
        if !masks.is_empty() && wiring.occupied > 1 {
            let wired = &wiring.layers[1];
            with_simd!(simd => for unit in 0..wired.roots.len() {
                let mut curvature = Wide::splat(simd, 0.0);
                for link in wired.children(unit) {
                    curvature = curvature + curvature.reload(&masks[link.unit]) * (link.weight * link.weight);
                }
                self.sums.curvatures.push(curvature.store());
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
        self.sums.residuals.resize_with(self.sums.residuals.len().max(wiring.occupied), Vec::new);
        self.sums.fields.clear();
        for (layer, (residuals, wired)) in
            self.sums.residuals.iter_mut().zip(&wiring.layers[..wiring.occupied]).enumerate()
        {
            let (units, outputs) = (units(layer), &block.outputs[layer + 1]);
            let is_summed_out = layer == 0 && !wiring.coupling.is_empty();
            residuals.resize(units.len(), Lanes::default());
            with_simd!(simd => for (((residual, unit), states), &root) in residuals.iter_mut().zip(units).zip(&block.states[layer]).zip(&wired.roots) {
                if root > 0.0 {
                    let input = Wide::splat(simd, unit.bias).plus_weighted(if is_summed_out { &[] } else { &unit.parents }, outputs);
                    *residual = ((Wide::load(simd, states) - input) * root).store();
                }
            });
        }
        with_simd!(simd => for (residual, mask) in self.sums.residuals[0].iter_mut().zip(&self.sums.masks) {
            *residual = (Wide::load(simd, residual) * Wide::load(simd, mask)).store();
        });
        if !wiring.coupling.is_empty() {
            let wired = &wiring.layers[1];
            with_simd!(simd => for unit in 0..wired.roots.len() {
                self.sums.fields.push(Wide::splat(simd, 0.0).plus_weighted(wired.children(unit), &self.sums.residuals[0]).store());
            });
        }
    }

    /// Updates each free hidden unit once, from the lowest layer up, with the visible layer's
    /// precisions multiplied by each lane's `power`. `pass` numbers the passes.
    pub fn pass(
        &mut self,
        wiring: &Wiring,
        activations: &dyn Activations,
        block: &mut RowBlock,
        (site_move, pass): (SiteMove, usize),
        power: &Lanes,
        rng: &mut Stream,
    ) -> Result<Report> {
        let mut draws = Draws::new(block.rows.len(), rng);
        for layer in 1..wiring.occupied {
            let power = if layer == 1 { power } else { &Lanes::splat(1.0) };
            let mut plans = [const { None }; MOST_CHOICES];
            with_simd!(simd => {
                let is_coupled = layer == 1 && !wiring.coupling.is_empty();
                for group in wiring.layers[layer].order.chunks(GROUP) {
                    let mut gradients = [Wide::splat(simd, 0.0); GROUP];
                    if is_coupled {
                        gradients = self.sums.coupled_gradients(simd, wiring, block, group);
                    }
                    for (at, &index) in group.iter().enumerate() {
                        let unit = Unit::new(layer, index);
                        let gradient = if is_coupled { gradients[at] } else { self.sums.gradient(simd, wiring, block, unit) };
                        let mut site = self.sums.site(gradient, wiring, block, unit, power);
                        let (choice, old_output) = (wiring.layers[layer].activations[index], site.output);
                        let plan = plans[choice].get_or_insert_with(|| site_move.plan(activations.of(layer, choice), pass));
                        site.update(plan, unit, &mut draws)?;
                        self.sums.keep(simd, wiring, block, unit, &site);
                        if is_coupled {
                            for (gradient, &later) in gradients.iter_mut().zip(group).skip(at + 1) {
                                *gradient = *gradient + (site.output - old_output) * wiring.coupling_of(index)[later];
                            }
                        }
                    }
                }
                Ok::<_, crate::Error>(())
            })?;
        }
        if site_move == SiteMove::Carrying {
            let mut carrier = Carrier { wiring, activations, power, pass, old_states: &mut self.carried };
            for top in stiff_units(wiring) {
                with_simd!(simd => carrier.carry(simd, top, &mut self.sums, block, &mut draws))?;
            }
        }
        Ok(draws.report())
    }
}

impl Sums {
    /// Of these first-layer units' children's log density in their outputs, where the visible layer is summed out.
    #[inline(always)]
    fn coupled_gradients<S: Simd, const COUNT: usize>(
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

    /// Of a unit's children's log density in its output, at full power.
    #[inline(always)]
    pub fn gradient<S: Simd>(&self, simd: S, wiring: &Wiring, block: &RowBlock, unit: Unit) -> Wide<S> {
        if unit.layer == 1 && !wiring.coupling.is_empty() {
            self.coupled_gradients::<S, 1>(simd, wiring, block, &[unit.index])[0]
        } else {
            let children = wiring.layers[unit.layer].children(unit.index);
            Wide::splat(simd, 0.0).plus_weighted(children, &self.residuals[unit.layer - 1])
        }
    }

    #[inline(always)]
    pub fn site<S: Simd>(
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
            sqrt_precision: wired.roots[index],
            gradient: gradient * gradient.reload(power),
            curvature: gradient.reload(power)
                * match self.curvatures.get(index) {
                    Some(masked) if layer == 1 => gradient.reload(masked),
                    _ => gradient.constant(wired.curvatures[index]),
                },
        }
    }

    #[inline(always)]
    pub fn keep<S: Simd>(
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

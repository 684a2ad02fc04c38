//! Non-centred moves: a unit of the second hidden layer moves, and its children follow it by keeping their noise.

use fearless_simd::Simd;

use super::draws::Draws;
use super::site;
use super::sums::Sums;
use super::wiring::Wiring;
use crate::error::Result;
use crate::math::lanes::{Lanes, Wide};
use crate::net::{RowBlock, Unit};
use crate::unit::Activations;

/// The correlations of the new noise with the old, which passes take in turn. Each step preserves the unit's prior.
const CORRELATIONS: [f64; 3] = [0.0, 0.8, 0.98];

/// A unit is stiff if its children's Σ νw² is this many times its own precision.
const LEAST_STIFFNESS: f64 = 25.0;
/// A move costs all of a unit's grandchildren's edges. Where more units than this are stiff, as in images, none of them decides a row's mode.
const MOST_STIFF_UNITS: usize = 8;

/// In the order of a pass. There are none unless the whole first hidden layer is free to follow.
pub(super) fn stiff_units(wiring: &Wiring) -> impl Iterator<Item = Unit> + '_ {
    let is_free =
        wiring.occupied > 2 && wiring.layers[1].order.len() == wiring.layers[1].sqrt_precisions.len();
    let order = if is_free { &wiring.layers[2].order[..] } else { &[] };
    let is_stiff = move |&&index: &&usize| {
        wiring.layers[2].curvatures[index] > LEAST_STIFFNESS * wiring.layers[2].sqrt_precisions[index].powi(2)
    };
    let stiff = order.iter().filter(is_stiff);
    let count = if stiff.clone().count() <= MOST_STIFF_UNITS { usize::MAX } else { 0 };
    stiff.take(count).map(|&index| Unit::new(2, index))
}

/// What the moves of one pass share.
pub(super) struct Carrier<'a> {
    pub wiring: &'a Wiring,
    pub activations: &'a dyn Activations,
    pub power: &'a Lanes,
    pub pass: usize,
    /// The children's states before the move.
    pub old_states: &'a mut Vec<Lanes>,
}

impl Carrier<'_> {
    /// One Metropolis step in each lane. Only the grandchildren's likelihood is left in the ratio.
    #[inline(always)]
    pub fn carry<S: Simd>(
        &mut self,
        simd: S,
        top: Unit,
        sums: &mut Sums,
        block: &mut RowBlock,
        draws: &mut Draws<'_>,
    ) -> Result<()> {
        let (wired, correlation) = (&self.wiring.layers[2], CORRELATIONS[self.pass % CORRELATIONS.len()]);
        let [state, output, noise] =
            [&block.states[2], &block.outputs[2], &sums.residuals[2]].map(|lanes| lanes[top.index]);
        let (state, output, noise) =
            (Wide::load(simd, &state), Wide::load(simd, &output), Wide::load(simd, &noise));
        let new_noise =
            noise * correlation + noise.reload(draws.normals()) * (1.0 - correlation * correlation).sqrt();
        let new_state = state + (new_noise - noise) * wired.sqrt_precisions[top.index].recip();
        let new_output = self.outputs(top, new_state, draws.live)?;

        let mut ln_ratio = state.constant(0.0);
        self.old_states.clear();
        for link in wired.children(top.index) {
            let old = block.states[1][link.unit];
            let new = state.reload(&old)
                + (new_output - output) * (link.weight / self.wiring.layers[1].sqrt_precisions[link.unit]);
            ln_ratio = ln_ratio + self.set(new, Unit::new(1, link.unit), sums, block, simd, draws.live)?;
            self.old_states.push(old);
        }
        let (uniform, ratio) = (state.uniforms(draws.rng), ln_ratio.exp());
        for (link, old) in wired.children(top.index).iter().zip(&*self.old_states) {
            let kept = uniform.if_below(ratio, state.reload(&block.states[1][link.unit]), state.reload(old));
            self.set(kept, Unit::new(1, link.unit), sums, block, simd, draws.live)?;
        }
        block.states[2][top.index] = uniform.if_below(ratio, new_state, state).store();
        block.outputs[2][top.index] = uniform.if_below(ratio, new_output, output).store();
        sums.residuals[2][top.index] = uniform.if_below(ratio, new_noise, noise).store();
        draws.count(uniform.if_below(ratio, state.constant(1.0), state.constant(0.0)));
        Ok(())
    }

    /// Gives a child these states, but not another noise. Returns the change in the visible layer's log density.
    #[inline(always)]
    fn set<S: Simd>(
        &self,
        states: Wide<S>,
        child: Unit,
        sums: &mut Sums,
        block: &mut RowBlock,
        simd: S,
        live: usize,
    ) -> Result<Wide<S>> {
        let gradient = sums.gradient(simd, self.wiring, block, child);
        let mut site = sums.site(gradient, self.wiring, block, child, self.power);
        let output = self.outputs(child, states, live)?;
        let rise = output - site.output;
        (site.state, site.output) = (states, output);
        sums.keep(simd, self.wiring, block, child, &site);
        Ok(rise * (site.gradient - rise * site.curvature * 0.5))
    }

    #[inline(always)]
    fn outputs<S: Simd>(&self, unit: Unit, states: Wide<S>, live: usize) -> Result<Wide<S>> {
        let choice = self.wiring.layers[unit.layer].activations[unit.index];
        site::outputs(self.activations.of(unit.layer, choice), unit, states, live)
    }
}

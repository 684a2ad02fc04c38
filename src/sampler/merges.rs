//! Merges of twins, and the splits that undo them.

use std::f64::consts::LN_2;

use rand::{Rng, RngExt};

use super::births::{commit_if, try_remove};
use super::{Family, OutputMoments, Report, Sampler};
use crate::error::Result;
use crate::math::draw;
use crate::math::parallel::Scratch;
use crate::math::slices::{centered_dot, mean_and_variance};
use crate::net::{Edit, Link, NetState, Parts, Unit};

const MOVED: Parts = Parts::STRUCTURE.union(Parts::WEIGHTS).union(Parts::BIASES).union(Parts::HIDDEN_STATES);
/// Twins' inputs have a squared correlation above this.
const LEAST_LIKENESS: f64 = 0.5;

/// Hands all of one unit's children to its twin, and removes it. Twins have a parent in common, alike inputs and no child in common.
///
/// The reverse draws a new unit from the prior, and hands it each of a unit's children with probability ½. Weights and biases keep
/// the mean and variance of what the children see, and both units' states are integrated out. They may have any activations.
///
/// **Cost.** Three integrals over the rows for each attempt on twins. A step makes one attempt in each layer that has parents.
///
/// **Source.** It is not in the paper. `docs/sampler.md` derives the ratio.
#[derive(Debug, Clone, Default)]
pub struct Merges {
    buffers: Scratch<Buffers>,
}

#[derive(Default)]
struct Buffers {
    /// The unit that stays, and its twin.
    kept: Family,
    twin: Family,
    /// The children that change hands.
    handed: Vec<Link>,
}

impl Buffers {
    fn merge(&mut self, net: &mut NetState, kept: Unit, rng: &mut dyn Rng) -> Result<bool> {
        let place = rng.random_range(0..siblings(net, kept).count().max(1));
        let Some(twin) = siblings(net, kept).nth(place) else { return Ok(false) };
        let shares_a_child = net
            .children(twin)
            .any(|(child, _)| net.layer(child.layer)[child.index].weight(kept.index).is_some());
        if shares_a_child {
            return Ok(false);
        }
        let Some((sign, [own, other])) = self.compare(net, kept, twin)? else { return Ok(false) };
        let mut ln_ratio = -self.ln_choices(net)
            - ln_edges(net, kept.layer - 1)
            - self.kept.ln_present_evidence(net)?
            - self.twin.ln_present_evidence(net)?;
        self.handed.clear();
        self.handed.extend_from_slice(self.twin.children());
        ln_ratio -= self.ln_handed(net, twin)?;

        let (id, mut edit) = (net.ids(kept.layer)[kept.index], net.edit());
        ln_ratio += self.hand_to(&mut edit, kept, sign, [other, own])?;
        let Some(kept) = try_remove(&mut edit, twin)?.then(|| edit.find(id)).flatten() else {
            return Ok(false);
        };
        self.kept.load(&edit, kept)?;
        let seed = rng.next_u64();
        ln_ratio += self.ln_handed(&edit, kept)?
            + ln_edges(&edit, kept.layer - 1)
            + self.kept.ln_evidence(&edit, &self.kept.unchanged(), seed)?;
        let accepted = draw::accepts(ln_ratio, rng);
        if accepted {
            redraw(&mut edit, &self.kept, seed, rng)?;
        }
        Ok(commit_if(accepted, edit))
    }

    fn split(&mut self, net: &mut NetState, kept: Unit, rng: &mut dyn Rng) -> Result<bool> {
        let below = kept.layer - 1;
        self.handed.clear();
        self.handed.extend(
            net.children(kept)
                .filter(|_| rng.random())
                .map(|(child, weight)| Link { unit: child.index, weight }),
        );
        let is_open = |link: &Link| !net.frozen_in(Unit::new(below, link.unit)).intersects(MOVED);
        let is_possible =
            (1..net.children(kept).count()).contains(&self.handed.len()) && self.handed.iter().all(is_open);
        if !is_possible || net.unit(kept)?.parents.is_empty() || net.birth_rate(below) <= 0.0 {
            return Ok(false);
        }
        let (mut ln_ratio, mut edit) = (-ln_edges(net, below) - self.ln_handed(net, kept)?, net.edit());
        // With a weight of 0 the twin changes nothing yet.
        let twin = edit.add_parent_from_prior(Unit::new(below, self.handed[0].unit), 0.0, rng)?;
        if !siblings(&edit, kept).any(|sibling| sibling == twin) {
            return Ok(false);
        }
        let Some((sign, [own, other])) = self.compare(&edit, kept, twin)? else { return Ok(false) };
        ln_ratio -= self.kept.ln_present_evidence(&edit)?;
        ln_ratio += self.hand_to(&mut edit, twin, sign, [own, other])?;
        self.handed.iter().try_for_each(|link| edit.remove_edge(Unit::new(below, link.unit), kept.index))?;
        self.kept.load(&edit, kept)?;
        self.twin.load(&edit, twin)?;
        ln_ratio += self.ln_handed(&edit, twin)? + ln_edges(&edit, below) + self.ln_choices(&edit);
        let families = [(&self.kept, rng.next_u64()), (&self.twin, rng.next_u64())];
        for (family, seed) in families {
            ln_ratio += family.ln_evidence(&edit, &family.unchanged(), seed)?;
        }
        let accepted = draw::accepts(ln_ratio, rng);
        if accepted {
            families.into_iter().try_for_each(|(family, seed)| redraw(&mut edit, family, seed, rng))?;
        }
        Ok(commit_if(accepted, edit))
    }

    /// Loads both. If they are free and alike, gives the sign of their inputs' correlation and the moments of their outputs.
    fn compare(
        &mut self,
        net: &NetState,
        kept: Unit,
        twin: Unit,
    ) -> Result<Option<(f64, [OutputMoments; 2])>> {
        self.kept.load(net, kept)?;
        self.twin.load(net, twin)?;
        let (own, other) = (self.kept.inputs(), self.twin.inputs());
        let ((own_mean, own_variance), (other_mean, other_variance)) =
            (mean_and_variance(own), mean_and_variance(other));
        let covariance = centered_dot(own, own_mean, other, other_mean) / own.len() as f64;
        let is_free = self.kept.is_free(net, MOVED) && self.twin.is_free(net, MOVED);
        if !(is_free && covariance * covariance > LEAST_LIKENESS * own_variance * other_variance) {
            return Ok(None);
        }
        let moments = [
            self.kept.output_moments(net, &self.kept.unchanged())?,
            self.twin.output_moments(net, &self.twin.unchanged())?,
        ];
        Ok(moments.iter().all(OutputMoments::varies).then_some((covariance.signum(), moments)))
    }

    /// Gives the handed children edges from `parent` that stand for their old ones. Returns the log Jacobian.
    fn hand_to(
        &self,
        edit: &mut Edit<'_>,
        parent: Unit,
        sign: f64,
        [old, new]: [OutputMoments; 2],
    ) -> Result<f64> {
        let gain = sign * (old.variance / new.variance).sqrt();
        for link in &self.handed {
            let child = Unit::new(parent.layer - 1, link.unit);
            edit.set_weight(child, parent.index, gain * link.weight)?;
            edit.set_bias(child, edit.unit(child)?.bias + link.weight * (old.mean - gain * new.mean))?;
        }
        Ok(self.handed.len() as f64 * gain.abs().ln())
    }

    /// The log density of the handed children's states, biases and weights from `parent`.
    fn ln_handed(&self, net: &NetState, parent: Unit) -> Result<f64> {
        let layer = parent.layer - 1;
        let of_child = |link: &Link| {
            let own = &net.layer(layer)[link.unit];
            let ln_weight = net.weight_prior(layer).ln_density(own.weight(parent.index).unwrap_or(0.0));
            Ok(net.ln_unit_likelihood(Unit::new(layer, link.unit))?
                + net.layer_priors()[layer].ln_bias(own.bias)
                + ln_weight)
        };
        self.handed.iter().map(of_child).sum()
    }

    /// The log probability that a merge picks the loaded twins, over that of the split which made them.
    fn ln_choices(&self, net: &NetState) -> f64 {
        let (kept, children) = (self.kept.unit(), self.kept.children().len() + self.twin.children().len());
        let width = net.width(kept.layer) as f64;
        ((width - 1.0) / (width * siblings(net, kept).count() as f64)).ln() + children as f64 * LN_2
    }
}

/// The other units that share a parent with this one.
fn siblings(net: &NetState, unit: Unit) -> impl Iterator<Item = Unit> + '_ {
    let units = net.layer(unit.layer);
    let is_sibling = move |&other: &usize| {
        other != unit.index
            && units[unit.index].parents.iter().any(|link| units[other].weight(link.unit).is_some())
    };
    (0..units.len()).filter(is_sibling).map(move |index| Unit::new(unit.layer, index))
}

/// The log prior density of the edges into `layer`. Those above it come from the prior, and cancel.
fn ln_edges(net: &NetState, layer: usize) -> f64 {
    net.structure_prior().ln_layer(layer, net.width(layer), net.child_counts().of_parents(layer))
        + net.ln_affinity()
}

fn redraw(edit: &mut Edit<'_>, family: &Family, seed: u64, rng: &mut dyn Rng) -> Result<()> {
    edit.write_states(family.unit(), |net, states| {
        family.draw_states(net, &family.unchanged(), seed, states, rng)
    })
}

impl Sampler for Merges {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
        let (mut report, mut layer, buffers) = (Report::default(), 1, &mut self.buffers.0);
        while layer < net.depth() && !net.frozen().intersects(MOVED) {
            let (kept, is_split) = (Unit::new(layer, rng.random_range(0..net.width(layer))), rng.random());
            let outcome =
                if is_split { buffers.split(net, kept, rng) } else { buffers.merge(net, kept, rng) };
            let accepted = report.count_within_limits(outcome)?;
            *(if is_split { &mut report.births } else { &mut report.deaths }) += u64::from(accepted);
            layer += 1;
        }
        Ok(report)
    }

    fn moves(&self) -> Parts {
        MOVED
    }
}

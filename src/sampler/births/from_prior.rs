//! The paper's births and deaths: a parent of one child, with its weight and states drawn from the prior.

use rand::{Rng, RngExt};

use super::edits::{commit_if, try_remove};
use crate::error::Result;
use crate::math::draw;
use crate::net::{NetState, Unit};

pub(super) fn birth(net: &mut NetState, layer: usize, rng: &mut dyn Rng) -> Result<bool> {
    let child = Unit::new(layer, rng.random_range(0..net.width(layer)));
    if net.frozen_in(child).pin_edges() {
        return Ok(false);
    }
    let ln_odds = ln_structure_ratio(net, layer, net.width(layer + 1), net.singletons(layer).count() + 1);
    let (before, weight) =
        (net.ln_unit_likelihood(child)? + net.ln_affinity(), net.weight_prior(layer).draw(rng));
    let mut edit = net.edit();
    edit.add_parent_from_prior(child, weight, rng)?;
    let accepted =
        draw::accepts(ln_odds + edit.ln_unit_likelihood(child)? + edit.ln_affinity() - before, rng);
    Ok(commit_if(accepted, edit))
}

pub(super) fn death(net: &mut NetState, layer: usize, rng: &mut dyn Rng) -> Result<bool> {
    let singletons = net.singletons(layer).count();
    let parent = net.singletons(layer).nth(rng.random_range(0..singletons.max(1)));
    let Some((parent, (child, _))) = parent.and_then(|parent| Some((parent, net.children(parent).next()?)))
    else {
        return Ok(false);
    };
    let ln_odds = ln_structure_ratio(net, layer, net.width(layer + 1) - 1, singletons);
    let (before, mut edit) = (net.ln_unit_likelihood(child)? + net.ln_affinity(), net.edit());
    let accepted = try_remove(&mut edit, parent)?
        && draw::accepts(edit.ln_unit_likelihood(child)? + edit.ln_affinity() - before - ln_odds, rng);
    Ok(commit_if(accepted, edit))
}

/// ln λK/S, for a birth from a state with this many `parents` to one with this many `singletons`.
fn ln_structure_ratio(net: &NetState, layer: usize, parents: usize, singletons: usize) -> f64 {
    let rate = net.structure_prior().birth_rate(layer, net.width(layer), parents);
    (rate * net.width(layer) as f64 / singletons as f64).ln()
}

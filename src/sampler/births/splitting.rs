//! Births in which the newborn takes over part of its children's noise, and the deaths that hand it back.

use rand::{Rng, RngExt};

use super::aim::{Aim, Brood};
use super::edits::{commit_if, try_remove};
use super::origin::Origin;
use super::residuals::Residuals;
use crate::error::Result;
use crate::math::draw;
use crate::net::{Edit, Link, NetState, Parts, Unit};
use crate::sampler::{Family, OutputMoments};

/// The probability that an only child's weight comes from its prior. Otherwise an anchor's loading is uniform.
const PRIOR_WEIGHT_PROBABILITY: f64 = 0.5;

#[derive(Default)]
pub(in crate::sampler) struct Splitter {
    pub residuals: Residuals,
    /// See [`Births::affordable_edges`](super::Births::affordable_edges). With `None` every attempt goes ahead.
    pub affordable_edges: Option<usize>,
    family: Family,
    /// The children but for the anchor, with their loadings.
    others: Vec<Link>,
}

impl Splitter {
    /// Tries to give `anchor` a new parent, and commits the edit if it does. `ln_odds` is the rest of the ratio: that
    /// of whatever the edit has already done, over the probability of this anchor.
    pub fn birth(
        &mut self,
        mut edit: Edit<'_>,
        anchor: Unit,
        brood: Brood,
        ln_odds: f64,
        rng: &mut dyn Rng,
    ) -> Result<bool> {
        let (net, layer): (&NetState, _) = (&edit, anchor.layer);
        let (mut loading, prior_weight) = (rng.random_range(-1.0..1.0), net.weight_prior(layer).draw(rng));
        self.others.clear();
        let aim = aim(&mut self.residuals, net, anchor, brood);
        aim.draw_others(loading, &mut self.others, rng);
        let is_open = |unit: usize| !net.frozen_in(Unit::new(layer, unit)).pin_edges();
        if !brood.admits(1 + self.others.len())
            || !is_open(anchor.index)
            || !self.others.iter().all(|link| link.weight.abs() < 1.0 && is_open(link.unit))
            || !goes_ahead(
                self.affordable_edges,
                self.others
                    .iter()
                    .map(|link| link.unit)
                    .chain([anchor.index])
                    .map(|child| net.layer(layer)[child].parents.len()),
                rng,
            )
        {
            return Ok(false);
        }

        let ln_odds = ln_odds - edit.ln_affinity();
        let unit = Origin::of(&edit, layer + 1, brood).draw(&mut edit, anchor, rng)?;
        self.family.load(&edit, unit)?;
        let output = self.family.output_moments(&edit, &self.family.unchanged())?;
        let anchor_scale = loading_per_weight(&edit, anchor, output);
        if brood == Brood::Single && rng.random_bool(PRIOR_WEIGHT_PROBABILITY) {
            loading = prior_weight * anchor_scale;
        }
        if !output.varies() || loading.abs() >= 1.0 {
            return Ok(false);
        }
        let mut ln_ratio = ln_odds
            - aim.ln_others(loading, &self.others)
            - ln_anchor_loading(&edit, anchor, brood, loading, anchor_scale);
        for link in self.others.iter().chain([&Link { unit: anchor.index, weight: loading }]) {
            let child = Unit::new(layer, link.unit);
            let scale = loading_per_weight(&edit, child, output);
            let weight = link.weight / scale;
            ln_ratio += edit.weight_prior(layer).ln_density(weight) - scale.ln() - ln_child(&edit, child)?;
            edit.set_weight(child, unit.index, weight)?;
            transfer(&mut edit, child, -weight * output.mean, -weight * weight * output.variance)?;
            ln_ratio += ln_child(&edit, child)?;
        }
        self.family.load(&edit, unit)?;
        let (family, seed) = (&self.family, rng.next_u64());
        ln_ratio += ln_structure_ratio(&edit, family, brood)?
            + edit.ln_affinity()
            + family.ln_evidence(&edit, &family.unchanged(), seed)?;
        let accepted = draw::accepts(ln_ratio, rng);
        if accepted {
            edit.write_states(unit, |net, states| {
                family.draw_states(net, &family.unchanged(), seed, states, rng)
            })?;
            self.residuals.forget(family.children().iter().map(|link| link.unit));
        }
        Ok(commit_if(accepted, edit))
    }

    /// Removes a unit above `layer`, and hands its share of their noise back to its children. Gives the anchor and the log
    /// ratio of the birth that would undo that, but for the probability of the anchor. `None` is a rejection.
    pub fn remove(
        &mut self,
        edit: &mut Edit<'_>,
        layer: usize,
        brood: Brood,
        rng: &mut dyn Rng,
    ) -> Result<Option<(Unit, f64)>> {
        let net: &NetState = edit;
        let place = rng.random_range(0..mortals(net, layer, brood).count().max(1));
        let Some(unit) = mortals(net, layer, brood).nth(place) else { return Ok(None) };
        if !goes_ahead(
            self.affordable_edges,
            net.children(unit).map(|(child, _)| net.layer(layer)[child.index].parents.len() - 1),
            rng,
        ) {
            return Ok(None);
        }
        self.family.load(net, unit)?;
        let output = self.family.output_moments(net, &self.family.unchanged())?;
        if !output.varies() {
            return Ok(None);
        }
        let mut ln_ratio = ln_structure_ratio(net, &self.family, brood)?
            + net.ln_affinity()
            + self.family.ln_present_evidence(net)?;
        for link in self.family.children() {
            ln_ratio += ln_child(net, Unit::new(layer, link.unit))?;
        }
        if !try_remove(edit, unit)? {
            return Ok(None);
        }
        ln_ratio -= edit.ln_affinity();
        self.others.clear();
        for &Link { unit, weight } in self.family.children() {
            let child = Unit::new(layer, unit);
            transfer(edit, child, weight * output.mean, weight * weight * output.variance)?;
            let scale = loading_per_weight(edit, child, output);
            ln_ratio += edit.weight_prior(layer).ln_density(weight) - scale.ln() - ln_child(edit, child)?;
            self.others.push(Link { unit, weight: weight * scale });
        }
        // With a frozen precision, a weight can be larger than any birth gives.
        if self.others.iter().any(|link| link.weight.abs() >= 1.0) {
            return Ok(None);
        }
        let Link { unit: anchor, weight: loading } =
            self.others.remove(rng.random_range(0..self.others.len()));
        let anchor = Unit::new(layer, anchor);
        ln_ratio -= ln_anchor_loading(edit, anchor, brood, loading, loading_per_weight(edit, anchor, output));

        self.forget_children();
        let brood = if let Brood::With(_) = brood { Brood::With(self.partner()) } else { brood };
        ln_ratio -= aim(&mut self.residuals, edit, anchor, brood).ln_others(loading, &self.others);
        Ok(Some((anchor, ln_ratio)))
    }

    /// The first child but the anchor, of the unit that was last removed.
    pub fn partner(&self) -> usize {
        self.others[0].unit
    }

    /// Must follow a removal that is rolled back.
    pub fn forget_children(&mut self) {
        self.residuals.forget(self.family.children().iter().map(|link| link.unit));
    }
}

/// True with probability min(1, (`affordable`/E)²), where E is the children's total of other parents. A birth and the
/// death that undoes it agree on E, so that probability cancels in the ratio.
fn goes_ahead(
    affordable: Option<usize>,
    other_parents: impl Iterator<Item = usize>,
    rng: &mut dyn Rng,
) -> bool {
    affordable
        .is_none_or(|edges| rng.random::<f64>().sqrt() * other_parents.sum::<usize>() as f64 <= edges as f64)
}

fn aim<'a>(residuals: &'a mut Residuals, net: &NetState, anchor: Unit, brood: Brood) -> Aim<'a> {
    match brood {
        Brood::Single => {}
        Brood::With(partner) => residuals.refresh(net, |unit| unit == partner || unit == anchor.index),
        Brood::Pair | Brood::Group => residuals.refresh(net, |_| true),
    }
    Aim { brood, anchor: anchor.index, width: net.width(anchor.layer), residuals }
}

/// The parents of `layer` that this kind of death can pick.
fn mortals(net: &NetState, layer: usize, brood: Brood) -> impl Iterator<Item = Unit> + '_ {
    let counts = net.child_counts().of_parents(layer).iter().enumerate();
    counts
        .filter(move |&(_, &children)| brood.admits(children))
        .map(move |(index, _)| Unit::new(layer + 1, index))
}

/// The structure's share of a birth's ratio, with the death's choices of a unit and an anchor. `net` has the newborn.
fn ln_structure_ratio(net: &NetState, family: &Family, brood: Brood) -> Result<f64> {
    let (prior, own_layer) = (net.structure_prior(), family.unit().layer);
    let (layer, siblings, children) = (own_layer - 1, net.width(own_layer) - 1, family.children().len());
    let width = net.width(layer);
    let ln_edges: f64 = (1..children).map(|others| prior.edge_odds(layer, width, others).ln()).sum();
    let choices = ((mortals(net, layer, brood).count() * children) as f64).recip();
    let origin = Origin::of(net, own_layer, brood).importance_weight(net, family.unit())?;
    Ok((prior.birth_rate(layer, width, siblings) * choices * origin).ln() + ln_edges)
}

/// In the net without the parent.
fn loading_per_weight(net: &NetState, child: Unit, output: OutputMoments) -> f64 {
    (net.power_in(child.layer) * net.layer(child.layer)[child.index].precision * output.variance).sqrt()
}

fn ln_anchor_loading(net: &NetState, anchor: Unit, brood: Brood, loading: f64, per_weight: f64) -> f64 {
    let prior_share = if brood == Brood::Single { PRIOR_WEIGHT_PROBABILITY } else { 0.0 };
    let by_prior = net.weight_prior(anchor.layer).ln_density(loading / per_weight).exp() / per_weight;
    (prior_share * by_prior + 0.5 * (1.0 - prior_share)).ln()
}

/// The log density of a child's states, bias and noise variance, whose density is ν² times that of ν.
fn ln_child(net: &NetState, child: Unit) -> Result<f64> {
    let (own, priors) = (net.unit(child)?, &net.layer_priors()[child.layer]);
    let ln_variance = priors.ln_precision(own.precision) + 2.0 * own.precision.ln();
    Ok(net.ln_unit_likelihood(child)? + priors.ln_bias(own.bias) + ln_variance)
}

/// Adds to the child's bias and noise variance, where they are not frozen.
fn transfer(edit: &mut Edit<'_>, child: Unit, mean: f64, variance: f64) -> Result<()> {
    let (frozen, own) = (edit.frozen_in(child), edit.unit(child)?);
    let (bias, precision) =
        (own.bias + mean, (own.precision.recip() + edit.power_in(child.layer) * variance).recip());
    if !frozen.contains(Parts::BIASES) {
        edit.set_bias(child, bias)?;
    }
    if !frozen.contains(Parts::PRECISIONS) {
        edit.set_precision(child, precision)?;
    }
    Ok(())
}

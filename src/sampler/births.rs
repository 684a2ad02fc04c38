//! Births and deaths of hidden units.

use rand::{Rng, RngExt};

use super::splitting::Splitter;
use super::{Report, Sampler};
use crate::error::{Error, Result};
use crate::math::draw;
use crate::math::parallel::Scratch;
use crate::net::{Edit, NetState, Parts, Unit};

/// A layer gets one attempt in each step for this many of its units, within these bounds.
const UNITS_PER_ATTEMPT: usize = 32;
const FEWEST_ATTEMPTS: usize = 2;
const MOST_ATTEMPTS: usize = 16;

/// Reversible-jump births and deaths of parents with one child, with their own ancestors.
///
/// A birth picks one of a layer's K units and seats a new parent by the prior. A death picks one of
/// the layer's S single-child parents. The structure's share of a birth's ratio is λK/(S + 1).
///
/// By default the newborn takes over part of its child's noise, and its states are integrated out
/// row by row on a random grid, so births are accepted however many rows there are.
///
/// **Cost.** About 17 activations a row for each attempt. A step makes from 2 to 16 in each layer.
///
/// **Source.** Adams, Wallach and Ghahramani (2010), with their ratio corrected. `docs/sampler.md`
/// derives it, and the split of the noise.
#[derive(Debug, Clone, Default)]
pub struct Births {
    from_prior: bool,
    splitter: Scratch<Splitter>,
}

impl Births {
    /// The paper's births, whose weight and states come from the prior. They guess every row's state
    /// at once, so they fail when there are many rows.
    pub fn from_prior() -> Self {
        Self { from_prior: true, ..Self::default() }
    }

    fn birth(&mut self, net: &mut NetState, layer: usize, rng: &mut dyn Rng) -> Result<bool> {
        let child = Unit::new(layer, rng.random_range(0..net.width(layer)));
        let ln_odds = ln_structure_ratio(net, layer, net.width(layer + 1), net.singletons(layer).count() + 1);
        if net.frozen_in(child).pin_edges() || ln_odds == f64::NEG_INFINITY {
            return Ok(false);
        }
        let mut edit = net.edit();
        let accepted = if self.from_prior {
            let (before, weight) =
                (edit.ln_unit_likelihood(child)?, edit.layer_priors()[layer].draw_weight(rng));
            edit.add_parent_from_prior(child, weight, rng)?;
            draw::accepts(ln_odds + edit.ln_unit_likelihood(child)? - before, rng)
        } else {
            let parent = edit.add_parent_from_prior(child, 0.0, rng)?;
            self.split_off(&mut edit, child, parent, ln_odds, rng)?
        };
        Ok(commit_if(accepted, edit))
    }

    fn split_off(
        &mut self,
        edit: &mut Edit<'_>,
        child: Unit,
        parent: Unit,
        ln_odds: f64,
        rng: &mut dyn Rng,
    ) -> Result<bool> {
        let splitter = &mut self.splitter.0;
        let Some(split) = splitter.propose_birth(edit, child, parent, rng)? else { return Ok(false) };
        let accepted = draw::accepts(ln_odds + splitter.ln_ratio(edit, &split)?, rng);
        if accepted {
            edit.write_states(parent, |net, states| splitter.draw_states(net, &split, states, rng))?;
            edit.set_weight(child, parent.index, split.weight)?;
            set_child(edit, child, split.with_parent)?;
        }
        Ok(accepted)
    }

    fn death(&mut self, net: &mut NetState, layer: usize, rng: &mut dyn Rng) -> Result<bool> {
        let singletons = net.singletons(layer).count();
        let parent = net.singletons(layer).nth(rng.random_range(0..singletons.max(1)));
        let Some((parent, (child, _))) =
            parent.and_then(|parent| Some((parent, net.children(parent).next()?)))
        else {
            return Ok(false);
        };
        let ln_odds = ln_structure_ratio(net, layer, net.width(layer + 1) - 1, singletons);
        if self.from_prior {
            let (before, mut edit) = (net.ln_unit_likelihood(child)?, net.edit());
            let accepted = try_remove(&mut edit, parent)?
                && draw::accepts(edit.ln_unit_likelihood(child)? - before - ln_odds, rng);
            return Ok(commit_if(accepted, edit));
        }
        let Some(split) = self.splitter.0.propose_death(net, child, parent)? else { return Ok(false) };
        let ln_ratio = -ln_odds - self.splitter.0.ln_ratio(net, &split)?;
        let mut edit = net.edit();
        let accepted = draw::accepts(ln_ratio, rng) && try_remove(&mut edit, parent)?;
        if accepted {
            set_child(&mut edit, child, split.alone)?;
        }
        Ok(commit_if(accepted, edit))
    }
}

fn commit_if(accepted: bool, edit: Edit<'_>) -> bool {
    if accepted {
        edit.commit();
    }
    accepted
}

/// Says whether the unit could go: a frozen part in it, its child or a dying ancestor keeps it.
fn try_remove(edit: &mut Edit<'_>, unit: Unit) -> Result<bool> {
    match edit.remove_unit(unit) {
        Err(Error::ForbiddenEdit { .. }) => Ok(false),
        removed => removed.map(|()| true),
    }
}

/// ln λK/S, for a birth from a state with this many `parents` to one with this many `singletons`.
fn ln_structure_ratio(net: &NetState, layer: usize, parents: usize, singletons: usize) -> f64 {
    let rate = net.structure_prior().birth_rate(layer, net.width(layer), parents);
    (rate * net.width(layer) as f64 / singletons as f64).ln()
}

/// A frozen bias or precision comes back unchanged, and is left alone.
fn set_child(edit: &mut Edit<'_>, child: Unit, (bias, precision): (f64, f64)) -> Result<()> {
    if !edit.frozen_in(child).contains(Parts::BIASES) {
        edit.set_bias(child, bias)?;
    }
    if !edit.frozen_in(child).contains(Parts::PRECISIONS) {
        edit.set_precision(child, precision)?;
    }
    Ok(())
}

impl Sampler for Births {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
        let mut report = Report::default();
        // Exactness needs a fixed order of layers, and attempts that depend only on the layer's own width.
        let mut layer = 0;
        while layer <= net.depth() && net.structure_prior().allows_parents(layer) && !net.frozen().pin_edges()
        {
            for _ in 0..net.width(layer).div_ceil(UNITS_PER_ATTEMPT).clamp(FEWEST_ATTEMPTS, MOST_ATTEMPTS) {
                let is_birth = rng.random();
                let accepted =
                    match if is_birth { self.birth(net, layer, rng) } else { self.death(net, layer, rng) } {
                        Err(error) if error.is_past_limit() => {
                            report.limit_hits += u64::from(matches!(error, Error::Prior(_)));
                            false
                        }
                        outcome => outcome?,
                    };
                *(if is_birth { &mut report.births } else { &mut report.deaths }) += u64::from(accepted);
                report.count(accepted);
            }
            layer += 1;
        }
        Ok(report)
    }

    fn moves(&self) -> Parts {
        if self.from_prior { Parts::STRUCTURE } else { Parts::STRUCTURE | Parts::BIASES | Parts::PRECISIONS }
    }
}

//! Births and deaths of hidden units.

mod aim;
mod edits;
mod from_prior;
mod origin;
mod residuals;
mod splitting;

use rand::{Rng, RngExt};

use super::{Report, Sampler};
use crate::error::Result;
use crate::math::draw;
use crate::math::parallel::Scratch;
use crate::net::{NetState, Parts, Unit};
pub(super) use aim::Brood;
pub(super) use edits::commit_if;
pub(super) use splitting::Splitter;

/// Each attempt is of one of these kinds.
const BROODS: [Brood; 4] = [Brood::Single, Brood::Single, Brood::Pair, Brood::Group];
/// A layer gets one attempt in each step for this many of its units, within these bounds.
const UNITS_PER_ATTEMPT: usize = 32;
const FEWEST_ATTEMPTS: usize = 2;
const MOST_ATTEMPTS: usize = 16;
/// Without this limit, births in the dense layers of images would take half of a sweep.
const AFFORDABLE_EDGES: usize = 400;

/// Reversible-jump births and deaths of hidden units, with their own ancestors.
///
/// A birth picks a unit and gives it a new parent: alone, with a partner whose residuals depend on its
/// own, or with all whose residuals are correlated with them. The newborn takes over part of its
/// children's noise, and its states are integrated out, so births are accepted however many rows there are.
///
/// **Cost.** One integral over the rows for each attempt. A step makes from 2 to 16 in each layer. In a dense
/// layer most are [skipped](Self::affordable_edges).
///
/// **Source.** Adams, Wallach and Ghahramani (2010), with their ratio corrected. `docs/sampler.md`
/// derives it, and the split of the noise.
#[derive(Debug, Clone)]
pub struct Births {
    from_prior: bool,
    affordable_edges: usize,
    splitter: Scratch<Splitter>,
}

impl Default for Births {
    fn default() -> Self {
        Self { from_prior: false, affordable_edges: AFFORDABLE_EDGES, splitter: Scratch::default() }
    }
}

impl Births {
    /// The paper's births, whose weight and states come from the prior. They guess every row's state
    /// at once, so they fail when there are many rows.
    pub fn from_prior() -> Self {
        Self { from_prior: true, ..Self::default() }
    }

    /// Where the children have E other edges, more than these, an attempt goes ahead with probability (`edges`/E)². The
    /// default is 400.
    #[must_use]
    pub fn affordable_edges(self, edges: usize) -> Self {
        Self { affordable_edges: edges, ..self }
    }

    fn attempt(
        &mut self,
        net: &mut NetState,
        layer: usize,
        is_birth: bool,
        rng: &mut dyn Rng,
    ) -> Result<bool> {
        let brood = BROODS[rng.random_range(0..BROODS.len())];
        let (splitter, ln_anchors) = (&mut self.splitter.0, (net.width(layer) as f64).ln());
        match (is_birth, self.from_prior) {
            (true, _) if net.birth_rate(layer) <= 0.0 => Ok(false),
            (true, true) => from_prior::birth(net, layer, rng),
            (false, true) => from_prior::death(net, layer, rng),
            (true, false) => {
                let anchor = Unit::new(layer, rng.random_range(0..net.width(layer)));
                splitter.birth(net.edit(), anchor, brood, ln_anchors, rng)
            }
            (false, false) => {
                let mut edit = net.edit();
                let Some((_, ln_birth)) = splitter.remove(&mut edit, layer, brood, rng)? else {
                    return Ok(false);
                };
                let accepted = draw::accepts(-ln_birth - ln_anchors, rng);
                if !accepted {
                    splitter.forget_children();
                }
                Ok(commit_if(accepted, edit))
            }
        }
    }
}

impl Sampler for Births {
    fn describe(&self) -> String {
        if self.from_prior {
            "Births::from_prior".into()
        } else {
            format!("Births({} edges)", self.affordable_edges)
        }
    }

    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
        let mut report = Report::default();
        self.splitter.0.affordable_edges = Some(self.affordable_edges);
        // Exactness needs a fixed order of layers, and attempts that depend only on the layer's own width.
        let mut layer = 0;
        while layer <= net.depth() && net.structure_prior().allows_parents(layer) && !net.frozen().pin_edges()
        {
            self.splitter.0.residuals.reset(net, layer, rng);
            for _ in 0..net.width(layer).div_ceil(UNITS_PER_ATTEMPT).clamp(FEWEST_ATTEMPTS, MOST_ATTEMPTS) {
                let is_birth = rng.random();
                let accepted = report.count_within_limits(self.attempt(net, layer, is_birth, rng))?;
                *(if is_birth { &mut report.births } else { &mut report.deaths }) += u64::from(accepted);
            }
            layer += 1;
        }
        Ok(report)
    }

    fn moves(&self) -> Parts {
        if self.from_prior { Parts::STRUCTURE } else { Parts::STRUCTURE | Parts::BIASES | Parts::PRECISIONS }
    }
}

//! Shears and rotations between two units of a layer, and moves of what they share to the layer above.

mod factor;
mod pair;
mod picker;
mod source;

use rand::{Rng, RngExt};

use super::births::{Brood, Splitter, commit_if};
use super::{Report, Sampler};
use crate::error::Result;
use crate::math::draw;
use crate::math::parallel::Scratch;
use crate::net::{Edit, NetState, Parts, Unit};
use factor::Goal;
use pair::Pair;
use picker::{Picker, is_linear, linear_units};

const MOVED: Parts = Parts::PARAMETERS.union(Parts::HIDDEN_STATES).union(Parts::STRUCTURE);
/// A layer gets one attempt in each step for each of its linear units, up to this many.
const MOST_ATTEMPTS: usize = 12;
/// Shears pay in sparse layers. In those of images they would take over half of a sweep.
const AFFORDABLE_EDGES: usize = 200;

/// Adds a multiple of one hidden unit's output to the state of a linear sibling, in every row. Their children's weights
/// undo the change, and edges whose weights come to nothing are dropped.
///
/// That leaves the two units' noise correlated, which one of three things puts right.
/// - A **shear** leaves it to the parents that they have.
/// - A **rotation** adds a second shear, the other way round. It turns twins into one cause and an idle unit, which can then die.
/// - A **lift** gives the two a new parent, and its reverse takes one away. It turns a general factor beside
///   the group factors into one above them.
///
/// **Cost.** Rows × the edges of the target and its children, for each attempt. A layer gets one for each linear
/// unit, and at most 12. In a dense layer most are [skipped](Self::affordable_edges).
///
/// **Source.** It is not in the paper. `docs/sampler.md` derives the ratio.
#[derive(Debug, Clone)]
pub struct Shears {
    only: Option<Kind>,
    picker: Picker,
    splitter: Scratch<Splitter>,
}

impl Default for Shears {
    fn default() -> Self {
        Self {
            only: None,
            picker: Picker { affordable_edges: AFFORDABLE_EDGES },
            splitter: Scratch::default(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Shear,
    Rotation,
    /// Or, as often, its reverse.
    Lift,
}

impl Shears {
    /// Only plain shears.
    pub fn plain() -> Self {
        Self { only: Some(Kind::Shear), ..Self::default() }
    }

    /// Only rotations.
    pub fn rotations() -> Self {
        Self { only: Some(Kind::Rotation), ..Self::default() }
    }

    /// Only lifts and their reverses.
    pub fn lifts() -> Self {
        Self { only: Some(Kind::Lift), ..Self::default() }
    }

    /// Where the target's children have E edges, more than these, an attempt goes ahead with probability
    /// (`edges`/E)². The default is 200.
    #[must_use]
    pub fn affordable_edges(self, edges: usize) -> Self {
        Self { picker: Picker { affordable_edges: edges }, ..self }
    }

    fn attempt(
        &mut self,
        net: &mut NetState,
        layer: usize,
        report: &mut Report,
        rng: &mut dyn Rng,
    ) -> Result<bool> {
        let kind = self
            .only
            .unwrap_or([Kind::Shear, Kind::Rotation, Kind::Lift, Kind::Lift][rng.random_range(0..4)]);
        if kind == Kind::Lift && rng.random() {
            let accepted = self.lower(net, layer, rng)?;
            report.deaths += u64::from(accepted);
            return Ok(accepted);
        }
        let Some(pair) = self.picker.pick(net, layer, rng) else { return Ok(false) };
        let (ln_pick, mut edit) = (self.picker.ln_pick(net, pair), net.edit());
        let ln_ratio = match kind {
            Kind::Shear => shear(&mut edit, pair, self.picker, rng)?,
            Kind::Rotation => rotate(&mut edit, pair, self.picker, rng)?,
            Kind::Lift => {
                let accepted = self.lift(edit, pair, ln_pick, rng)?;
                report.births += u64::from(accepted);
                return Ok(accepted);
            }
        };
        let accepted =
            ln_ratio.is_some_and(|ratio| draw::accepts(ratio + edit.ln_density_change() - ln_pick, rng));
        Ok(commit_if(accepted, edit))
    }

    fn lift(&mut self, mut edit: Edit<'_>, pair: Pair, ln_pick: f64, rng: &mut dyn Rng) -> Result<bool> {
        if edit.birth_rate(pair.target.layer) <= 0.0 {
            return Ok(false);
        }
        let Some(ln_proposals) = pair.shear(&mut edit, [Goal::FewerEdges, Goal::Independence], rng)? else {
            return Ok(false);
        };
        let (ln_shear, splitter) = (ln_proposals + edit.ln_density_change() - ln_pick, &mut self.splitter.0);
        splitter.residuals.reset(&edit, pair.target.layer, rng);
        splitter.birth(edit, pair.source, Brood::With(pair.target.index), ln_shear, rng)
    }

    fn lower(&mut self, net: &mut NetState, layer: usize, rng: &mut dyn Rng) -> Result<bool> {
        let (splitter, mut edit) = (&mut self.splitter.0, net.edit());
        splitter.residuals.reset(&edit, layer, rng);
        let Some((source, ln_birth)) = splitter.remove(&mut edit, layer, Brood::With(0), rng)? else {
            return Ok(false);
        };
        let pair = Pair { source, target: Unit::new(layer, splitter.partner()) };
        if !is_linear(&edit, pair.target) {
            return Ok(false);
        }
        let ln_death = edit.ln_density_change();
        let ln_proposals = pair.shear(&mut edit, [Goal::Independence, Goal::FewerEdges], rng)?;
        let accepted = ln_proposals.is_some_and(|ln_proposals| {
            let ln_shear =
                ln_proposals + edit.ln_density_change() - ln_death + self.picker.ln_pick(&edit, pair);
            draw::accepts(ln_shear - ln_birth, rng)
        });
        Ok(commit_if(accepted, edit))
    }
}

/// Each gives the proposals' share of its ratio, with the pick of the way back. `None` is a rejection.
fn shear(edit: &mut Edit<'_>, pair: Pair, picker: Picker, rng: &mut dyn Rng) -> Result<Option<f64>> {
    Ok(pair.shear(edit, [Goal::FewerEdges; 2], rng)?.map(|ratio| ratio + picker.ln_pick(edit, pair)))
}

fn rotate(edit: &mut Edit<'_>, pair: Pair, picker: Picker, rng: &mut dyn Rng) -> Result<Option<f64>> {
    let swapped = Pair { source: pair.target, target: pair.source };
    if !is_linear(edit, pair.source) {
        return Ok(None);
    }
    let Some(first) = pair.shear(edit, [Goal::FewerEdges, Goal::Independence], rng)? else { return Ok(None) };
    let second = swapped.shear(edit, [Goal::Independence, Goal::FewerEdges], rng)?;
    Ok(second.map(|second| first + second + picker.ln_pick(edit, swapped)))
}

impl Sampler for Shears {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
        let (mut report, mut layer) = (Report::default(), 1);
        // Exactness needs a fixed order of layers, and attempts that depend on nothing that they change.
        while layer <= net.depth() && !net.frozen().intersects(MOVED) {
            for _ in 0..linear_units(net, layer).count().min(MOST_ATTEMPTS) {
                let outcome = self.attempt(net, layer, &mut report, rng);
                report.count_within_limits(outcome)?;
            }
            layer += 1;
        }
        Ok(report)
    }

    fn describe(&self) -> String {
        let only = self.only.map(|kind| format!(", only {kind:?}")).unwrap_or_default();
        format!("Shears({} edges{only})", self.picker.affordable_edges)
    }

    fn moves(&self) -> Parts {
        MOVED
    }
}

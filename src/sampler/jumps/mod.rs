//! Jumps of whole rows, along a unit whose children follow it too closely to let it move alone.

mod chunk;
mod lineage;

use rand::{Rng, RngExt};

use super::{Report, Sampler};
use crate::error::Result;
use crate::math::parallel;
use crate::net::{NetState, Parts, Unit};
use chunk::Moved;
use lineage::{Lineage, MOVED};

/// Rows in one parallel job.
const CHUNK_ROWS: usize = 256;
/// A unit is pinned if it has this many children, and their Σ νw² is this many times its own precision.
const FEWEST_CHILDREN: usize = 3;
const LEAST_STIFFNESS: f64 = 400.0;
/// The probability that a step visits a pinned unit. More visits move rows between modes sooner, and slow every sweep.
const VISIT_PROBABILITY: f64 = 0.25;
/// In a wide layer, as in images, no one unit decides a row's mode. A step looks at this many on average, at most.
const MOST_VISITS: f64 = 4.0;

/// Sends each row anywhere along one unit of the second hidden layer, as from one cluster of a mixture to another.
///
/// The unit's children keep their noise, and so follow it. The linear units beside them and the missing cells below are
/// integrated out, and then drawn afresh. New states come from a table of what the visible units expect along the unit's range.
///
/// It acts only where the children pin the unit to a twentieth of its noise or less, so that other kernels leave rows in their modes.
///
/// **Cost.** Rows × children × grandchildren for each such unit, in one step of four.
///
/// **Source.** It is not in the paper. `docs/sampler.md` derives the ratio.
#[derive(Debug, Clone, Copy, Default)]
pub struct RowJumps {
    is_everywhere: bool,
}

impl RowJumps {
    /// Visits every unit of the second hidden layer in every step, pinned or not.
    pub fn everywhere() -> Self {
        Self { is_everywhere: true }
    }
}

/// It reads only parameters and edges, which a jump never moves, so choosing by it is exact.
fn is_pinned(net: &NetState, unit: Unit) -> bool {
    let curvature = || {
        net.children(unit)
            .map(|(child, weight)| net.layer(1)[child.index].precision * weight * weight)
            .sum::<f64>()
    };
    net.child_counts().of_parents(1)[unit.index] >= FEWEST_CHILDREN
        && curvature() > LEAST_STIFFNESS * net.layer(2)[unit.index].precision
}

fn jump(net: &mut NetState, lineage: &Lineage, seed: u64) -> Result<Report> {
    let (rows, shared): (usize, &NetState) = (net.rows(), net);
    let chunks = parallel::try_map((0..rows).step_by(CHUNK_ROWS), 4_000 * rows, |first| {
        Moved::draw(shared, lineage, first..rows.min(first + CHUNK_ROWS), &mut parallel::stream(seed, first))
    })?;
    // Rounding can spoil a covariance in any row. That depends on no state, so staying put is exact.
    let Some(chunks) = chunks.into_iter().collect::<Option<Vec<Moved>>>() else {
        return Ok(Report::default());
    };
    let (mut edit, mut states) = (net.edit(), Vec::with_capacity(rows));
    for (at, unit) in lineage.hidden_units().enumerate() {
        states.clear();
        chunks.iter().for_each(|chunk| states.extend(chunk.hidden.column(at).iter()));
        edit.set_states(unit, &states)?;
    }
    for (axis, &unit) in lineage.visible.iter().enumerate() {
        let fills = || chunks.iter().flat_map(|chunk| &chunk.fills[axis]);
        if fills().next().is_some() {
            edit.write_states(Unit::new(0, unit), |_, states| {
                fills().for_each(|&(row, state)| states[row] = state);
                Ok(())
            })?;
        }
    }
    edit.commit();
    Ok(chunks.iter().map(|chunk| chunk.report).sum())
}

impl Sampler for RowJumps {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
        let (mut report, width) = (Report::default(), net.width(2));
        // Storage order depends on the chain's history, so units are picked at random.
        for _ in 0..width {
            let unit = Unit::new(2, rng.random_range(0..width));
            if (self.is_everywhere
                || rng.random_bool(VISIT_PROBABILITY.min(MOST_VISITS / width as f64)) && is_pinned(net, unit))
                && let Some(lineage) = Lineage::of(net, unit)?
            {
                report += jump(net, &lineage, rng.next_u64())?;
            }
        }
        Ok(report)
    }

    fn describe(&self) -> String {
        if self.is_everywhere { "RowJumps::everywhere" } else { "RowJumps" }.into()
    }

    fn moves(&self) -> Parts {
        MOVED
    }
}

//! Updates of the visible states, within what their cells allow.

mod cells;
mod inputs;
mod levels;

use rand::{Rng, RngExt};

pub(crate) use cells::Normals;
pub(crate) use levels::LevelConditional;

use super::{Report, Sampler};
use crate::data::Coding;
use crate::error::Result;
use crate::math::lanes::Lanes;
use crate::math::relax::Relaxation;
use crate::net::{Movable, NetState, Parts};

/// The correlation of a step with the present state. Nearer −1 it follows the parameters faster, and renews the noise more slowly.
const RELAXATION: f64 = -0.8;
/// A cell is narrow below this many standard deviations of its noise, and is then updated with this probability.
const NARROW_WIDTH: f64 = 0.5;
const NARROW_PROBABILITY: f64 = 1.0 / 16.0;

/// Moves the state of each cell that is missing, rounded, at a bound or an atom, ordinal or categorical under
/// N(input, 1/ν), truncated to what the cell allows. The step is over-relaxed where the input is well inside
/// that set, and otherwise a Gibbs draw.
///
/// States are held net of the effects of [input columns](crate::data::ColumnKind::CategoricalInput), so this kernel
/// moves those effects too, and the missing levels of such columns.
///
/// **Cost.** Rows × edges into those columns. Cells that are much narrower than their noise are
/// updated in one step of 16, since their states can hardly move.
///
/// **Source.** Adler (1981) for over-relaxation.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct VisibleStates {}

impl Sampler for VisibleStates {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
        let (report, narrow_too) = (inputs::update(net, rng)?, rng.random_bool(NARROW_PROBABILITY));
        let (relaxation, inflation) = (Relaxation::new(RELAXATION), Lanes::splat(1.0));
        let columns = net.update_cells(
            rng,
            |net, column| due(net, column, narrow_too),
            |block| {
                let normals = Normals { means: block.means, sds: block.sds, inflation: &inflation };
                block.cells.step(normals, block.states, relaxation, block.rng);
            },
        )?;
        Ok(report + Report::gibbs(net.rows() * columns))
    }

    fn moves(&self) -> Parts {
        Parts::VISIBLE_STATES
    }
}

/// The cells of a column that this step updates. That depends only on what this kernel never moves, so skipping is exact.
fn due(net: &NetState, column: usize, narrow_too: bool) -> Movable {
    let (own, unit) = (&net.data().columns()[column], net.data().schema().units_of(column).start);
    let width = match &own.coding {
        Coding::Measure(measure) => measure.typical_width() / net.visible_sd(unit),
        _ => f64::INFINITY,
    };
    if width > NARROW_WIDTH || (width > 0.0 && narrow_too) {
        Movable::All
    } else if !own.atoms().is_empty() || net.open_cells[unit] > 0 || !net.data().censoring.is_empty() {
        Movable::Wide
    } else {
        Movable::None
    }
}

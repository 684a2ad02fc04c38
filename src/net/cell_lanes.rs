//! One column's cells in a block of rows, as SIMD lanes.

use fearless_simd::Simd;

use crate::data::Constraint;
use crate::math::lanes::{LANES, Lanes, Wide};

/// Each lane's constraint. A missing cell has the whole line, a point has equal ends, and a category has
/// the index of its winning unit at both.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cells {
    pub lower: Lanes,
    pub upper: Lanes,
}

impl Cells {
    pub const MISSING: Self =
        Self { lower: Lanes::splat(f64::NEG_INFINITY), upper: Lanes::splat(f64::INFINITY) };

    #[inline(always)]
    pub fn set(&mut self, lane: usize, constraint: Constraint) {
        (self.lower[lane], self.upper[lane]) = Self::ends(constraint);
    }

    #[inline(always)]
    pub fn ends(constraint: Constraint) -> (f64, f64) {
        match constraint {
            Constraint::Missing => (f64::NEG_INFINITY, f64::INFINITY),
            Constraint::Point(x) => (x, x),
            Constraint::Between(lower, upper) => (lower, upper),
            Constraint::Winner(unit) => (unit as f64, unit as f64),
        }
    }

    #[inline(always)]
    pub fn is_missing(&self, lane: usize) -> bool {
        self.lower[lane] == f64::NEG_INFINITY && self.upper[lane] == f64::INFINITY
    }

    /// Whether these states of the column's units are finite, and meet every lane's constraint.
    #[inline(always)]
    pub(super) fn are_met_by<S: Simd>(&self, simd: S, states: &[Lanes]) -> bool {
        let bounds = if states.len() == 1 {
            *self
        } else {
            let winner = |lane: usize| states[self.lower[lane] as usize][lane];
            let ceiling = |lane: usize| if self.is_missing(lane) { f64::INFINITY } else { winner(lane) };
            Self { upper: Lanes(std::array::from_fn(ceiling)), ..Self::MISSING }
        };
        let (lower, upper) = (Wide::load(simd, &bounds.lower), Wide::load(simd, &bounds.upper));
        let mut met = (1 << LANES) - 1;
        for state in states {
            let state = Wide::load(simd, state);
            met &= state.abs().lanes_below(state.constant(f64::INFINITY))
                & !state.lanes_below(lower)
                & !upper.lanes_below(state);
        }
        met.count_ones() as usize == LANES
    }
}

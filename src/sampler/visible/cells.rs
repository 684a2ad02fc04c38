//! Steps on the states of one column's cells, in a block of rows.

use fearless_simd::Simd;

use crate::math::gaussian;
use crate::math::lanes::{LANES, Lanes, Wide, lanes_in, with_simd};
use crate::math::parallel::Stream;
use crate::math::relax::Relaxation;
use crate::math::truncated::Interval;
use crate::net::Cells;

/// A plain normal step is tried where the mean is this many standard deviations inside both ends. With less room, too many leave the cell.
const ROOM: f64 = 0.5;
/// Up to this many lanes are drawn faster one by one.
const FEW_LANES: u32 = 1;
/// Where more lanes than this need an inversion, it draws the rest for nothing.
const MANY_LANES: u32 = 5;

/// The distribution of one column's units in each lane, before the cell is known.
#[derive(Clone, Copy)]
pub(crate) struct Normals<'a> {
    /// For each unit.
    pub means: &'a [Lanes],
    pub sds: &'a [f64],
    /// Tempering multiplies each lane's standard deviations by this.
    pub inflation: &'a Lanes,
}

impl Normals<'_> {
    #[inline(always)]
    pub fn of<S: Simd>(&self, simd: S, unit: usize) -> (Wide<S>, Wide<S>) {
        (Wide::load(simd, &self.means[unit]), Wide::load(simd, self.inflation) * self.sds[unit])
    }
}

impl Cells {
    /// A step that leaves the states' conditional invariant, if they meet their cells. Without relaxation it draws every state afresh, but
    /// for a category's winner: that is drawn last, and the losers given its old state.
    pub fn step(&self, normals: Normals<'_>, states: &mut [Lanes], relaxation: Relaxation, rng: &mut Stream) {
        if let [state] = states {
            return self.step_unit(
                &normals.means[0],
                normals.inflation,
                normals.sds[0],
                state,
                relaxation,
                rng,
            );
        }
        let mut winner = self.winner(normals, states);
        let (mut ceiling, mut floor) = (Self::MISSING, Self::MISSING);
        ceiling.upper = winner.state;
        (0..LANES).filter(|&lane| self.is_missing(lane)).for_each(|lane| ceiling.upper[lane] = f64::INFINITY);
        for (unit, state) in states.iter_mut().enumerate() {
            let mut cells = ceiling;
            cells.lower = self.where_won(unit, &winner.state, &ceiling.lower);
            cells.step_unit(
                &normals.means[unit],
                normals.inflation,
                normals.sds[unit],
                state,
                relaxation,
                rng,
            );
            let rival = self.where_won(unit, &Self::MISSING.lower, state);
            floor.lower.iter_mut().zip(*rival).for_each(|(best, rival)| *best = best.max(rival));
        }
        floor.step_unit(&winner.mean, &winner.sd, 1.0, &mut winner.state, relaxation, rng);
        self.set_winners(&winner.state, states);
    }

    /// A reversible step on one unit, between `self`'s ends. The standard deviation is `sd` times `inflation`.
    fn step_unit(
        &self,
        mean: &Lanes,
        inflation: &Lanes,
        sd: f64,
        state: &mut Lanes,
        relaxation: Relaxation,
        rng: &mut Stream,
    ) {
        with_simd!(simd => {
            let (lower, upper) = (Wide::load(simd, &self.lower), Wide::load(simd, &self.upper));
            let (center, spread) = (Wide::load(simd, mean), Wide::load(simd, inflation) * sd);
            let mut pending = lower.lanes_below(upper);
            // This does not depend on the state, so the choice between the two kinds of step is exact.
            let roomy = (lower + spread * ROOM).lanes_below(center) & center.lanes_below(upper - spread * ROOM);
            if roomy != 0 && (pending & !roomy).count_ones() <= MANY_LANES {
                let old = center.reload(state);
                let next = center + (old - center) * relaxation.correlation + center.normals(rng)[0] * spread * relaxation.jitter;
                let inside = roomy & lower.lanes_below(next) & next.lanes_below(upper);
                *state = old.except_in(inside, next).store();
                // A relaxed step that leaves the cell is rejected. A fresh draw that does biases nothing.
                pending &= !(if relaxation == Relaxation::NONE { inside } else { roomy });
            }
            if pending.count_ones() > FEW_LANES {
                let per_sd = spread.constant(1.0) / spread;
                let z = Interval::new((lower - center) * per_sd, (upper - center) * per_sd).quantile(center.uniforms(rng));
                *state = center.reload(state).except_in(pending, z.mul_add(spread, center)).store();
            } else {
                for lane in lanes_in(pending) {
                    let ends = (self.lower[lane], self.upper[lane]);
                    state[lane] = gaussian::draw_between((mean[lane], sd * inflation[lane]), ends, rng);
                }
            }
            *state = center.reload(state).at_least(lower).at_most(upper).store();
        });
    }

    /// `won` in the lanes whose winner is `unit`, and `otherwise` elsewhere.
    #[inline(always)]
    pub fn where_won(&self, unit: usize, won: &Lanes, otherwise: &Lanes) -> Lanes {
        Lanes(std::array::from_fn(
            |lane| if self.lower[lane] == unit as f64 { won[lane] } else { otherwise[lane] },
        ))
    }

    /// That of the first unit stands in where the cell is missing.
    pub fn winner(&self, normals: Normals<'_>, states: &[Lanes]) -> Winner {
        let unit = |lane: usize| self.lower[lane] as usize;
        Winner {
            mean: Lanes(std::array::from_fn(|lane| normals.means[unit(lane)][lane])),
            sd: Lanes(std::array::from_fn(|lane| normals.sds[unit(lane)] * normals.inflation[lane])),
            state: Lanes(std::array::from_fn(|lane| states[unit(lane)][lane])),
        }
    }

    pub fn set_winners(&self, winners: &Lanes, states: &mut [Lanes]) {
        for lane in (0..LANES).filter(|&lane| !self.is_missing(lane)) {
            states[self.lower[lane] as usize][lane] = winners[lane];
        }
    }
}

/// The winning unit of a category, in each lane.
pub(crate) struct Winner {
    pub mean: Lanes,
    pub sd: Lanes,
    pub state: Lanes,
}

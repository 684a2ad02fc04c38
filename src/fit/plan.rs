//! How a budget is best spent, where the caller has not said.
//!
//! Chains settle on different units, so an average over several predicts better than one long
//! chain. But each needs a hundred sweeps or more, and a wide start is wasted on very few.

use super::Budget;
use crate::data::Dataset;
use crate::math::parallel;
use crate::sampler::WideStart;

/// The rough cost of one sweep on one core.
const SECONDS_PER_CELL: f64 = 120e-9;
const SECONDS_PER_ROW: f64 = 2.5e-6;
/// With c chains, each gets c times this many sweeps for every row per visible unit, within these bounds.
/// With few rows for its width a chain soon stops gaining, and understates the doubt about its weights.
const SWEEPS_PER_ASPECT: f64 = 20.0;
const FEWEST_SWEEPS: f64 = 16.0;
const MOST_SWEEPS: f64 = 64.0;
/// Threads speed up one chain by less than their number, so each gets its own if that can make this many sweeps.
const SWEEPS_FOR_A_THREAD: f64 = 50.0;
const MOST_CHAINS: usize = 32;
const CHAINS_FOR_SWEEPS: usize = 4;
/// All chains together hold about this many visible states at most: 512 MiB.
const MOST_CELLS: usize = 1 << 26;

/// The sweeps that a time allows, over all chains. A count of sweeps must give the same result on any machine.
fn affordable_sweeps(budget: Budget, data: &Dataset) -> Option<f64> {
    let Budget::Time(time) = budget else { return None };
    let per_sweep =
        data.rows() as f64 * (SECONDS_PER_ROW + SECONDS_PER_CELL * data.schema().visible_units() as f64);
    Some(time.as_secs_f64() * parallel::threads() as f64 / per_sweep)
}

pub(super) fn chains(budget: Budget, data: &Dataset) -> usize {
    let aspect = data.rows() as f64 / data.schema().visible_units() as f64;
    let sweeps_per_chain = (SWEEPS_PER_ASPECT * aspect).clamp(FEWEST_SWEEPS, MOST_SWEEPS);
    let for_time = |sweeps: f64| {
        let (chains, threads) =
            (((sweeps / sweeps_per_chain).sqrt().round() as usize).min(MOST_CHAINS), parallel::threads());
        if chains > threads {
            chains - chains % threads
        } else {
            chains.max(threads.min((sweeps / SWEEPS_FOR_A_THREAD) as usize))
        }
    };
    let wanted = affordable_sweeps(budget, data).map_or(CHAINS_FOR_SWEEPS, for_time);
    wanted.min(MOST_CELLS / (data.rows() * data.schema().visible_units())).max(1)
}

pub(super) fn start(budget: Budget, data: &Dataset) -> WideStart {
    affordable_sweeps(budget, data).map_or_else(WideStart::default, |sweeps| {
        WideStart::at_most(((2.0 * sweeps) as usize).clamp(8, WideStart::WIDEST))
    })
}

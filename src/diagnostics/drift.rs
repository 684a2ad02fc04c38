//! Tells a chain that is still on its way from one that only wanders.

use super::ess::{effective_size, mean, variance};
use super::ranks::ranks;

/// Standard errors by which the slope must differ from zero. Fewer would take a sticky chain's wandering for drift.
const MIN_SLOPE_Z: f64 = 4.0;

/// The means of the first and last quarters, if a chain of at least four finite draws moves one way to its end.
pub(super) fn drift(chain: &[f64]) -> Option<(f64, f64)> {
    let quarter = chain.len() / 4;
    let chain = &chain[chain.len() - 4 * quarter..];
    let levels: Vec<f64> = chain.chunks(quarter).map(mean).collect();
    let last_step = levels[3] - levels[2];
    let one_way =
        last_step != 0.0 && levels.windows(2).all(|pair| (pair[1] - pair[0]) * last_step.signum() >= 0.0);
    (one_way && has_slope(chain)).then(|| (levels[0], levels[3]))
}

/// Regresses ranks on time, so that a climb that slows still looks straight. The standard error allows
/// for autocorrelation in the residuals.
fn has_slope(chain: &[f64]) -> bool {
    let ranks = ranks(chain);
    let middle = (chain.len() - 1) as f64 / 2.0;
    let times: Vec<f64> = (0..chain.len()).map(|draw| draw as f64 - middle).collect();
    let moment = |values: &[f64]| times.iter().zip(values).map(|(time, value)| time * value).sum::<f64>();
    let slope = moment(&ranks) / moment(&times);
    let residuals: Vec<f64> = ranks.iter().zip(&times).map(|(rank, time)| rank - slope * time).collect();
    let explained = slope * slope * variance(&times);
    explained * effective_size(&residuals, chain.len()) > MIN_SLOPE_Z.powi(2) * variance(&residuals)
}

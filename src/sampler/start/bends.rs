//! A layer of bent units, each of which points at one cluster. Their sums can follow a curved surface.

use rand::Rng;

use super::clusters::Clusters;
use super::draft::Draft;
use crate::math::draw;
use crate::math::slices::mean_and_variance;
use crate::net::UnitParameters;

/// Of a unit's states, and the share of it that follows the data. Without noise, more units than columns would explain them exactly.
const STATE_SD: f64 = 2.0;
const SIGNAL: f64 = 0.8;

/// Adds a parentless unit for each cluster, with this activation. Their outgoing weights are still 0.
pub(super) fn add(clusters: &Clusters, choice: usize, draft: &mut Draft, rng: &mut dyn Rng) {
    let (mixture, points) = (&clusters.mixture, &clusters.cloud.points);
    let center = points.column_mean();
    for mean in mixture.means.column_iter() {
        let scores = points.tr_mul(&(&mixture.precision * (mean - &center)));
        let (offset, variance) = mean_and_variance(scores.as_slice());
        let (gain, noise) = (SIGNAL / (variance + 1e-12).sqrt(), (1.0 - SIGNAL * SIGNAL).sqrt());
        let states =
            scores.iter().map(|score| STATE_SD * (gain * (score - offset) + noise * draw::normal(rng)));
        let unit = draft.push(1, UnitParameters::new(0.0, STATE_SD.powi(-2)).with_activation(choice), states);
        draft.join(&clusters.units, unit);
    }
}

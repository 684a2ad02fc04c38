//! Rows that lie beyond anything a draw generates.
//!
//! Bent units that follow the edge of the data level off past it, and so would every prediction. So such a row is
//! slid back to the edge, along the direction in which the units move together there, and its targets keep the
//! offset. A linear net's answer does not change, since the slide only tilts the density of an observed state.

use super::{Model, Row};
use crate::data::Constraint;
use crate::math::slices::mean_and_variance;

/// The edge is this many standard deviations of noise past the farthest input. A nearer one would alter ordinary rows.
const MARGIN: f64 = 2.0;
/// It is at least this many from the mean, for a column that is mostly noise.
const LEAST_REACH: f64 = 4.5;
/// Fewer exemplars show neither the edge nor the direction.
const FEWEST_EXEMPLARS: usize = 64;
/// Each slide brings one cell back, and costs a pass over all exemplars and visible units.
const MOST_SLIDES: usize = 8;

/// The moments and range of one visible unit's inputs, over the exemplars.
#[derive(Debug, Clone, Copy)]
pub(super) struct Extent {
    mean: f64,
    pub variance: f64,
    least: f64,
    greatest: f64,
}

impl Extent {
    pub fn of(inputs: &[f32]) -> Self {
        let inputs: Vec<f64> = inputs.iter().map(|&input| input.into()).collect();
        let (mean, variance) = mean_and_variance(&inputs);
        let [least, greatest] = [f64::min, f64::max].map(|pick| inputs.iter().copied().fold(mean, pick));
        Self { mean, variance, least, greatest }
    }
}

/// An observed state that is past its unit's edge.
struct Excess {
    unit: usize,
    /// Negative below the lower edge.
    distance: f64,
    /// The squared distance, over the variance of the unit's states.
    size: f64,
}

pub(super) struct Extrapolation<'a> {
    pub model: Model<'a>,
    /// The exemplars' inputs, one visible unit after another.
    pub inputs: &'a [f32],
    pub extents: &'a [Extent],
}

impl Extrapolation<'_> {
    /// What the slides add to each visible unit's input. It is empty for an ordinary row.
    pub fn offsets(&self, row: &Row) -> Vec<f64> {
        let mut offsets = Vec::new();
        if self.inputs.len() < FEWEST_EXEMPLARS * self.extents.len() {
            return offsets;
        }
        let total = |offsets: &[f64]| self.excesses(row, offsets).map(|excess| excess.size).sum::<f64>();
        for _ in 0..MOST_SLIDES {
            let Some(worst) = self.excesses(row, &offsets).max_by(|a, b| a.size.total_cmp(&b.size)) else {
                break;
            };
            let mut slid = self.slide(&worst);
            slid.iter_mut().zip(&offsets).for_each(|(slid, earlier)| *slid += earlier);
            // A lone wild cell would drag the rest of its row out of range.
            if !(slid.iter().all(|offset| offset.is_finite()) && total(&slid) < total(&offsets)) {
                break;
            }
            offsets = slid;
        }
        offsets
    }

    fn excesses<'s>(&'s self, row: &'s Row, offsets: &'s [f64]) -> impl Iterator<Item = Excess> + 's {
        row.observed().filter_map(move |(column, constraint)| {
            let (lower, upper) = match constraint {
                Constraint::Point(state) => (state, state),
                Constraint::Between(lower, upper) if (upper - lower).is_finite() => (lower, upper),
                _ => return None,
            };
            let unit = self.model.schema.units_of(column).start;
            let (extent, noise_sd) = (self.extents[unit], self.noise_sd(unit));
            let offset = self.model.known_effects(row, unit) + offsets.get(unit).unwrap_or(&0.0);
            let above = lower
                - offset
                - (extent.greatest + MARGIN * noise_sd).max(extent.mean + LEAST_REACH * noise_sd);
            let below =
                upper - offset - (extent.least - MARGIN * noise_sd).min(extent.mean - LEAST_REACH * noise_sd);
            let distance = above.max(0.0) + below.min(0.0);
            let size = distance * distance / (extent.variance + noise_sd * noise_sd);
            (size > 0.0 && extent.variance > 0.0).then_some(Excess { unit, distance, size })
        })
    }

    /// The offsets that bring this state inside the edge, by as much as it was outside and at most the margin.
    fn slide(&self, &Excess { unit, distance, .. }: &Excess) -> Vec<f64> {
        let (own, noise_sd) = (self.extents[unit], self.noise_sd(unit));
        let length = distance + distance.clamp(-MARGIN * noise_sd, MARGIN * noise_sd);
        let by_unit = || self.inputs.chunks(self.inputs.len() / self.extents.len()).zip(self.extents);
        // The exemplars near this edge count most.
        let weight = |&input: &f32| ((f64::from(input) - own.mean) * distance.signum()).max(0.0).powi(2);
        let weights: Vec<f64> = by_unit().nth(unit).into_iter().flat_map(|own| own.0).map(weight).collect();
        let rise = |(inputs, extent): (&[f32], &Extent)| -> f64 {
            inputs
                .iter()
                .zip(&weights)
                .map(|(&input, weight)| weight * (f64::from(input) - extent.mean))
                .sum()
        };
        let mut offsets: Vec<f64> = by_unit().map(rise).collect();
        let reliability = own.variance / (own.variance + noise_sd * noise_sd);
        let scale = length * reliability / offsets[unit];
        offsets.iter_mut().for_each(|offset| *offset *= scale);
        offsets[unit] = length;
        offsets
    }

    fn noise_sd(&self, unit: usize) -> f64 {
        self.model.layers[0][unit].precision.sqrt().recip()
    }
}

//! What the training rows say of the residual correlations in one block of visible units.

use std::ops::Range;

use faer::{Mat, unzip, zip};

use super::explained;
use crate::data::{Coding, Constraint};
use crate::math::components::product;
use crate::math::draw;
use crate::math::lanes::{LANES, Lanes, Wide, with_simd};
use crate::math::parallel::Stream;
use crate::math::slices::mean_and_variance;
use crate::math::truncated::Interval;
use crate::net::Cells;
use crate::net::{Link, NetState, Unit, UnitParameters};
use crate::sampler::noise::write_noise;

/// Rows handled at a time, so that their residuals stay in cache.
const PANEL_ROWS: usize = 1_024;
/// A unit's χ² counts once it is this many standard deviations above its mean, as it is by chance once in 100.
const LEAST_EXCESS: f64 = 3.0;
/// The estimates are of the first order, so they explain at most this share of a residual. More is the net's job.
const MOST_EXPLAINED: f64 = 0.5;
/// Slopes on residuals that offset each other grow by at most the reciprocal of this.
const LEAST_OVERLAP: f64 = 0.8;
/// Below this, the net's sparse prior shrinks or drops a correlation in a few hundred rows.
const WEAK_CORRELATION: f64 = 0.35;

/// The score and the information of each pair's correlation, at 0. Units are numbered within the block.
pub(super) struct Evidence<'a> {
    first_unit: usize,
    own: &'a [UnitParameters],
    scores: Mat<f64>,
    information: Mat<f64>,
    /// The weak correlations that the net itself gives, through own parents.
    implied: Mat<f64>,
}

impl<'a> Evidence<'a> {
    /// `own` has the [own parents](super::own_parents) of all visible units.
    pub fn of(net: &NetState, units: Range<usize>, own: &'a [UnitParameters]) -> Self {
        let zeros = Mat::zeros(units.len(), units.len());
        let (mut scores, mut information) = (zeros.clone(), zeros);
        for first in (0..net.rows()).step_by(PANEL_ROWS) {
            let mut panel = Mat::zeros(PANEL_ROWS.min(net.rows() - first), units.len());
            for (at, unit) in units.clone().enumerate() {
                write_residuals(net, unit, &own[unit], first, panel.col_as_slice_mut(at));
            }
            scores += product(panel.transpose(), panel.as_ref());
            (0..units.len()).for_each(|at| panel.col_as_slice_mut(at).iter_mut().for_each(|z| *z *= *z));
            information += product(panel.transpose(), panel.as_ref());
        }
        // The mean of x²y² is 1 + 2ρ², of which only the 1 is information.
        zip!(&mut information, &scores)
            .for_each(|unzip!(sum, score)| *sum *= (1.0 - 2.0 * (score / *sum).powi(2)).max(0.75));
        let implied = implied_correlations(net, units.clone(), own);
        Self { first_unit: units.start, own: &own[units], scores, information, implied }
    }

    /// Each correlation has the prior N(0, τ²), with the larger τ of its two units. One within a standard error of 0 is left out.
    pub fn draw_slopes(&self, rng: &mut Stream) -> Vec<Vec<Link>> {
        let variances: Vec<f64> = (0..self.own.len()).map(|unit| self.pooled_variance(unit)).collect();
        let of_unit = |unit: usize| {
            let slope = |other: usize| {
                let (pair, variance) = ((other, unit), variances[unit].max(variances[other]));
                (variance > 0.0 && self.squared_z(pair) > 1.0).then(|| {
                    let precision = self.information[pair] + variance.recip();
                    Link {
                        unit: other,
                        weight: (self.scores[pair] + precision.sqrt() * draw::normal(rng)) / precision,
                    }
                })
            };
            let mut slopes: Vec<Link> = self.partners(unit).filter_map(slope).collect();
            let scale =
                self.overlap(&slopes).max((explained(&slopes) / MOST_EXPLAINED).sqrt()).max(LEAST_OVERLAP);
            for link in &mut slopes {
                *link = Link { unit: self.first_unit + link.unit, weight: link.weight / scale };
            }
            slopes
        };
        (0..variances.len()).map(of_unit).collect()
    }

    /// The units that were seen in some row together with this one, and whose residuals the net takes to be independent of its own.
    fn partners(&self, unit: usize) -> impl Iterator<Item = usize> {
        (0..self.own.len()).filter(move |&other| {
            let shares_a_parent =
                self.own[unit].parents.iter().any(|link| self.own[other].weight(link.unit).is_some());
            other != unit && self.information[(other, unit)].is_normal() && !shares_a_parent
        })
    }

    /// Of the pair's whole correlation. What the net has taken of a unit's weak effects is still evidence of the rest.
    fn squared_z(&self, pair: (usize, usize)) -> f64 {
        (self.scores[pair] + self.implied[pair] * self.information[pair]).powi(2) / self.information[pair]
    }

    /// The variance τ² of one unit's correlations, as James and Stein (1961) shrink, or 0 if chance explains them.
    fn pooled_variance(&self, unit: usize) -> f64 {
        let excess: f64 = self.partners(unit).map(|other| self.squared_z((other, unit)) - 1.0).sum();
        let information: f64 = self.partners(unit).map(|other| self.information[(other, unit)]).sum();
        let is_clear = excess > LEAST_EXCESS * (2.0 * self.partners(unit).count() as f64).sqrt();
        if is_clear { (excess + 2.0) / information } else { 0.0 }
    }

    /// How many times over these slopes count what their units say, if those are correlated with each other.
    fn overlap(&self, slopes: &[Link]) -> f64 {
        let correlation =
            |a: usize, b: usize| self.scores[(a, b)] / (self.scores[(a, a)] * self.scores[(b, b)]).sqrt();
        let with =
            |a: &Link| slopes.iter().map(|b| a.weight * b.weight * correlation(a.unit, b.unit)).sum::<f64>();
        slopes.iter().map(with).sum::<f64>() / explained(slopes)
    }
}

/// Between each unit and the other children of its own parents. A correlation that is not weak counts as 0.
fn implied_correlations(net: &NetState, units: Range<usize>, own: &[UnitParameters]) -> Mat<f64> {
    let mut implied = Mat::zeros(units.len(), units.len());
    for unit in units.clone() {
        for link in &own[unit].parents {
            let parent = Unit::new(1, link.unit);
            let covariance = link.weight * mean_and_variance(net.outputs_of(parent)).1;
            for (child, weight) in net.children(parent).filter(|(child, _)| units.contains(&child.index)) {
                let correlation =
                    covariance * weight * (own[unit].precision * own[child.index].precision).sqrt();
                if correlation.abs() < WEAK_CORRELATION {
                    let (a, b) = (unit - units.start, child.index - units.start);
                    implied[(a, b)] += correlation;
                    implied[(b, a)] += correlation;
                }
            }
        }
    }
    implied
}

/// A unit's standardised residuals as far as its cells show them, in the rows from `first` on. They are 0 where a cell is missing.
fn write_residuals(net: &NetState, unit: usize, own: &UnitParameters, first: usize, residuals: &mut [f64]) {
    let (column, mut own_inputs) = (net.data().schema().owner(unit), vec![0.0; residuals.len()]);
    if matches!(net.data().columns()[column].coding, Coding::Ordered { .. }) {
        write_mean_noise(net, unit, first, residuals);
    } else {
        write_noise(net, Unit::new(0, unit), first, residuals);
    }
    own.inputs(&net.layers[1].outputs, net.rows(), first, &mut own_inputs);
    let (data, per_sd) = (net.data(), own.precision.sqrt());
    for ((residual, own_input), row) in residuals.iter_mut().zip(own_inputs).zip(first..) {
        // A censored cell counts, or the rest of its column would not be centred.
        let is_missing =
            data.cells(column)[row].is_nan() && data.constraint(row, column) == Constraint::Missing;
        *residual = if is_missing { 0.0 } else { (*residual + own_input) * per_sd };
    }
}

/// The noise's mean between each level's cuts. The chain's own state there is mostly chance, and would dilute every correlation.
fn write_mean_noise(net: &NetState, unit: usize, first: usize, noise: &mut [f64]) {
    let (data, column, sd) = (net.data(), net.data().schema().owner(unit), net.visible_sd(unit));
    net.inputs_of(Unit::new(0, unit), first, noise);
    net.effects.add_offsets(data, unit, first, noise);
    with_simd!(simd => for (block, first) in noise.chunks_mut(LANES).zip((first..).step_by(LANES)) {
        let (mut cells, means) = (Cells::MISSING, Wide::load(simd, &Lanes::padded(block)));
        (0..block.len()).for_each(|lane| cells.set(lane, data.constraint(first + lane, column)));
        let (lower, upper) = (means.reload(&cells.lower) - means, means.reload(&cells.upper) - means);
        (Interval::new(lower * sd.recip(), upper * sd.recip()).mean() * sd).store().write_to(block);
    });
}

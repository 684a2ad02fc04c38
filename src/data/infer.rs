//! Settles a column from its declaration, if any, and its values.
//!
//! Every choice here is unchanged when the values are multiplied by a positive constant, except
//! the name `Count`.

use super::coding::{Coding, Measure, nearest};
use super::column::check_magnitude;
use super::outliers::fences;
use super::validity::Rules;
use super::warp::{Curve, Warp};
use super::{Column, ColumnKind, ColumnSpec, DataError};
use crate::math::gaussian;
use crate::math::slices::mean_and_variance;

const MOST_INFERRED_LEVELS: usize = 10;
/// A grid finer than this share of the range is taken as exact values.
const FINEST_STEP: f64 = 1e-4;
/// The log likelihood per cell that a warp must gain over the plain scale.
const WARP_GAIN: f64 = 0.05;
/// Warps are compared on at most this many order statistics.
const WARP_SAMPLE: usize = 4_000;

/// `labels` are the text that the `cells` index, if any.
pub(super) fn settle(
    name: String,
    cells: &[f64],
    labels: Vec<String>,
    spec: Option<&ColumnSpec>,
) -> Result<Column, DataError> {
    cells.iter().enumerate().try_for_each(|(row, &value)| check_magnitude(&name, row, value))?;
    let mut sorted: Vec<f64> =
        cells.iter().filter(|value| !value.is_nan()).map(|value| value + 0.0).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let mut sample = Sample { name: &name, sorted };
    let mut chosen = spec.cloned().map_or_else(|| sample.infer_spec(labels.len()), Ok)?;
    let fences = (spec.is_none() && !chosen.kind.has_levels()).then(|| fences(&sample.sorted)).flatten();
    if let Some((lower, upper)) = fences {
        sample.sorted.iter_mut().for_each(|value| *value = value.clamp(lower, upper));
        chosen = sample.infer_spec(0)?;
    }
    let coding = match chosen.kind {
        kind if kind.has_levels() => sample.leveled(&chosen)?,
        _ if !labels.is_empty() => {
            return Err(DataError::WrongType { column: name, expected: "numbers, to be of that kind" });
        }
        kind => {
            let measure = sample.measured(&chosen)?;
            Coding::Measure(Measure { bounds: kind.fenced(fences.unwrap_or(measure.bounds)), ..measure })
        }
    };
    let column = Column { name, kind: chosen.kind, declared: spec.is_some(), labels, coding }.validated()?;
    cells.iter().enumerate().try_for_each(|(row, &value)| column.check(row, value))?;
    Ok(column)
}

/// A column's observed values.
struct Sample<'a> {
    name: &'a str,
    sorted: Vec<f64>,
}

impl Sample<'_> {
    fn distinct(&self) -> Result<Vec<f64>, DataError> {
        let mut distinct = self.sorted.clone();
        distinct.dedup();
        if distinct.is_empty() {
            Err(DataError::AllMissing { column: self.name.into() })
        } else {
            Ok(distinct)
        }
    }

    fn infer_spec(&self, labels: usize) -> Result<ColumnSpec, DataError> {
        let distinct = self.distinct()?;
        let step = grid_step(&distinct).filter(|_| distinct.len() < self.sorted.len());
        let repeats = self.sorted.len() >= 5 * distinct.len();
        let (mean, deviation) = mean_and_deviation(&self.sorted);
        let kind = match distinct.len() {
            1 => ColumnKind::Ordinal,
            2 if labels > 0 || repeats => ColumnKind::Binary,
            _ if labels > 0 => ColumnKind::Categorical,
            ..=MOST_INFERRED_LEVELS if repeats => ColumnKind::Ordinal,
            // A bound this far from the values says nothing.
            _ if distinct[0] < 0.0 || mean > 10.0 * deviation => ColumnKind::Real,
            _ if step == Some(1.0) && distinct[0].fract() == 0.0 => ColumnKind::Count,
            _ => ColumnKind::Positive,
        };
        Ok(ColumnSpec { step, ..ColumnSpec::new(kind) })
    }

    fn leveled(&self, spec: &ColumnSpec) -> Result<Coding, DataError> {
        let mut levels = spec.levels.clone().map_or_else(|| self.distinct(), Ok)?;
        levels.sort_unstable_by(f64::total_cmp);
        let count = levels.len();
        Rules(self.name).levels(spec.kind, &levels)?;
        if spec.kind == ColumnKind::Categorical {
            return Ok(Coding::Unordered { levels });
        }
        // The cuts give a standard normal state the levels' own frequencies.
        let mut shares = vec![0.5; count];
        if spec.levels.is_none() {
            self.sorted.iter().for_each(|&value| shares[nearest(&levels, value)] += 1.0);
        }
        let (total, mut below) = (shares.iter().sum::<f64>(), 0.0);
        let mut cut_above = |share: &f64| {
            below += share;
            gaussian::quantile(below / total)
        };
        Ok(Coding::Ordered { cuts: shares[..count - 1].iter().map(&mut cut_above).collect(), levels })
    }

    fn measured(&self, spec: &ColumnSpec) -> Result<Measure, DataError> {
        let (rules, bounds) = (Rules(self.name), spec.kind.bounds());
        rules.bounds(spec.kind)?;
        let step = spec.step.or((spec.kind == ColumnKind::Count).then_some(1.0));
        step.map_or(Ok(()), |step| rules.positive("step", step))?;
        let step = step.unwrap_or(0.0);
        let width = bounds.1 - bounds.0;
        let scale = spec.scale.or(width.is_finite().then_some((bounds.0 + 0.5 * width, 0.25 * width)));
        let Some((pivot, knee)) = scale else {
            let lowest =
                *self.sorted.first().ok_or_else(|| DataError::AllMissing { column: self.name.into() })?;
            let on_grid_through_zero = step > 0.0 && (lowest / step - (lowest / step).round()).abs() < 1e-6;
            let warp = self.best_warp(bounds.0 == 0.0, step);
            let warped: Vec<f64> = self.sorted.iter().map(|&value| warp.apply(value)).collect();
            let (center, spread) = mean_and_deviation(&warped);
            let origin = if on_grid_through_zero { 0.0 } else { lowest };
            return Ok(Measure {
                warp,
                center,
                spread: if spread > 0.0 { spread } else { 1.0 },
                step,
                origin,
                bounds,
            });
        };
        let origin = if bounds.0.is_finite() { bounds.0 } else { 0.0 };
        Ok(Measure {
            warp: Warp { curve: Curve::Linear, pivot, knee },
            center: 0.0,
            spread: 1.0,
            step,
            origin,
            bounds,
        })
    }

    /// The warp under which the values look most nearly normal.
    fn best_warp(&self, positive: bool, step: f64) -> Warp {
        let quantile = |values: &[f64], share: f64| values[((values.len() - 1) as f64 * share) as usize];
        let (mean, deviation) = mean_and_deviation(&self.sorted);
        let knee = [deviation, mean.abs(), 1.0].into_iter().find(|&knee| knee > 0.0).unwrap_or(1.0);
        let plain = Warp { curve: Curve::Linear, pivot: mean, knee };

        let middle_half = quantile(&self.sorted, 0.75) - quantile(&self.sorted, 0.25);
        let mut rivals = vec![Warp {
            curve: Curve::Logarithm,
            pivot: quantile(&self.sorted, 0.5),
            knee: 3.0 * middle_half,
        }];
        let above_zero = &self.sorted[self.sorted.partition_point(|&value| value <= 0.0)..];
        if positive && !above_zero.is_empty() {
            // Zeros are a pile, not a density: a sharp knee under them would win on its slope alone.
            let zeros = 1.0 - above_zero.len() as f64 / self.sorted.len() as f64;
            let knee = (0.5 * quantile(above_zero, zeros.clamp(0.01, 0.5))).max(step);
            rivals.extend([Curve::Root, Curve::Logarithm].map(|curve| Warp { curve, pivot: 0.0, knee }));
        }

        let stride = self.sorted.len().div_ceil(WARP_SAMPLE);
        let thinned: Vec<f64> = self
            .sorted
            .iter()
            .step_by(stride)
            .chain(self.sorted.last().filter(|_| stride > 1))
            .copied()
            .collect();
        let ln_likelihood = |warp: &Warp| {
            let warped: Vec<f64> = thinned.iter().map(|&value| warp.apply(value)).collect();
            let ln_slopes: f64 = thinned.iter().map(|&value| warp.ln_slope(value)).sum();
            ln_slopes / thinned.len() as f64 - mean_and_deviation(&warped).1.ln()
        };
        let bar = ln_likelihood(&plain) + WARP_GAIN + 2.0 / thinned.len() as f64;
        let scored =
            rivals.into_iter().filter(|warp| warp.knee > 0.0).map(|warp| (ln_likelihood(&warp), warp));
        scored
            .filter(|(score, _)| score.is_finite() && *score > bar)
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(plain, |(_, warp)| warp)
    }
}

/// Safe from overflow and underflow in the squares.
fn mean_and_deviation(values: &[f64]) -> (f64, f64) {
    let size = values.iter().fold(f64::MIN_POSITIVE, |size, value| value.abs().max(size));
    let (mean, variance) = mean_and_variance(&values.iter().map(|value| value / size).collect::<Vec<_>>());
    (mean * size, variance.sqrt() * size)
}

/// The step of the grid on which these increasing values lie, if there is one.
fn grid_step(distinct: &[f64]) -> Option<f64> {
    let range = distinct[distinct.len() - 1] - distinct[0];
    let gaps = || distinct.windows(2).map(|pair| pair[1] - pair[0]);
    let least_gap = gaps().min_by(f64::total_cmp)?;
    let fits = |step: &f64| {
        *step >= FINEST_STEP * range && gaps().all(|gap| (gap / step - (gap / step).round()).abs() < 0.01)
    };
    let step = (1..=5).map(|parts| least_gap / f64::from(parts)).find(fits)?;
    // The range gives the step to full precision, and nine digits give back 0.1 for 0.1.
    let steps: f64 = gaps().map(|gap| (gap / step).round()).sum();
    format!("{:.8e}", range / steps).parse().ok()
}

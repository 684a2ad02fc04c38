//! Works out a column from its declaration, if any, and its values.
//!
//! Every choice here is unchanged when the values are multiplied by a positive constant, except
//! the name `Count` and a step that only decimal places show.

use super::grid::{Grid, infer_step, usual_step};
use super::scale::{Scale, Spline};
use super::shape::{Shape, mean_and_sd};
use super::support::check_magnitude;
use super::validity::Rules;
use super::{Coding, Column, ColumnKind, ColumnSpec, DataError, Factor, Measure, Range, nearest, outliers};
use crate::math::gaussian;

/// Numbers with at most so many distinct values are ordered levels. More would leave few cells to place each cut point.
const MOST_INFERRED_LEVELS: usize = 10;
/// A level's unit must win against all the others', which grows slow and hard to learn. With more levels than
/// this a category is a factor, whose effects are linear in the other columns' states.
const MOST_LEVELS_AS_UNITS: usize = 12;

/// What becomes of a category whose levels are not declared.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum CategoryCoding {
    /// A factor if it has more than [`MOST_LEVELS_AS_UNITS`].
    ByLevels,
    AsFactor,
    AsUnits,
}

/// `labels` are the text that the `cells` index, if any.
pub(super) fn infer_column(
    name: String,
    cells: &[f64],
    labels: Vec<String>,
    spec: Option<&ColumnSpec>,
    category_coding: CategoryCoding,
) -> Result<Column, DataError> {
    cells.iter().enumerate().try_for_each(|(row, &value)| check_magnitude(&name, row, value))?;
    let mut sorted: Vec<f64> =
        cells.iter().filter(|value| !value.is_nan()).map(|value| value + 0.0).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let fences = if spec.is_none() && labels.is_empty() { outliers::fences(&sorted) } else { Range::ALL };
    sorted.retain(|&value| fences.contains(value));
    let sample = Sample { name: &name, sorted };
    let chosen = spec.cloned().map_or_else(|| sample.infer_spec(labels.len()), Ok)?;
    let coding = match chosen.kind {
        kind if kind.has_levels() => sample.discrete(&chosen, category_coding)?,
        _ if !labels.is_empty() => {
            return Err(DataError::WrongType { column: name, expected: "numbers, to be of that kind" });
        }
        ColumnKind::NumericInput => sample.covariate(&chosen)?,
        _ => Coding::Measure(sample.measured(&chosen, spec.is_some())?),
    };
    let column =
        Column { name, kind: chosen.kind, declared: spec.is_some(), labels, fences, coding }.validated()?;
    cells.iter().enumerate().try_for_each(|(row, &value)| column.check(row, value))?;
    Ok(column)
}

/// A column's observed values.
struct Sample<'a> {
    name: &'a str,
    sorted: Vec<f64>,
}

impl Sample<'_> {
    fn observed(&self) -> Result<&[f64], DataError> {
        if self.sorted.is_empty() {
            Err(DataError::AllMissing { column: self.name.into() })
        } else {
            Ok(&self.sorted)
        }
    }

    fn distinct(&self) -> Result<Vec<f64>, DataError> {
        Ok(self.observed()?.chunk_by(|a, b| a == b).map(|run| run[0]).collect())
    }

    fn infer_spec(&self, labels: usize) -> Result<ColumnSpec, DataError> {
        let distinct = self.distinct()?;
        let step = infer_step(&distinct, distinct.len() < self.sorted.len());
        let repeats = self.sorted.len() >= 5 * distinct.len();
        let (mean, sd) = mean_and_sd(&self.sorted);
        let kind = match distinct.len() {
            1 => ColumnKind::Ordinal,
            2 if labels > 0 || repeats => ColumnKind::Binary,
            _ if labels > 0 => ColumnKind::Categorical,
            ..=MOST_INFERRED_LEVELS if repeats => ColumnKind::Ordinal,
            // A bound this far from the values says nothing.
            _ if distinct[0] < 0.0 || mean > 10.0 * sd => ColumnKind::Real,
            _ if step == Some(1.0) && distinct[0].fract() == 0.0 => ColumnKind::Count,
            _ => ColumnKind::Positive,
        };
        Ok(ColumnSpec { step: usual_step(&self.sorted, step).or(step), ..ColumnSpec::new(kind) })
    }

    fn discrete(&self, spec: &ColumnSpec, category_coding: CategoryCoding) -> Result<Coding, DataError> {
        let mut levels = spec.levels.clone().map_or_else(|| self.distinct(), Ok)?;
        levels.sort_unstable_by(f64::total_cmp);
        let count = levels.len();
        Rules(self.name).levels(spec.kind, &levels)?;
        let has_many = category_coding == CategoryCoding::ByLevels && count > MOST_LEVELS_AS_UNITS;
        let is_factor = spec.levels.is_none() && (has_many || category_coding == CategoryCoding::AsFactor);
        match spec.kind {
            ColumnKind::Categorical if !is_factor => return Ok(Coding::Unordered { levels }),
            ColumnKind::Categorical | ColumnKind::CategoricalInput => {
                let counts = smoothed_counts(&levels, &self.sorted);
                let total: f64 = counts.iter().sum();
                let probabilities = counts.iter().map(|count| count / total).collect();
                return Ok(Coding::Factor(Factor { levels, parent: None, probabilities }));
            }
            _ => {}
        }
        // The cut points give a standard normal state the levels' own frequencies.
        let counts = smoothed_counts(&levels, if spec.levels.is_none() { &self.sorted } else { &[] });
        let (total, mut below, mut cuts) = (counts.iter().sum::<f64>(), 0.0, Vec::new());
        for of_level in &counts[..count - 1] {
            below += of_level;
            cuts.push(gaussian::quantile(below / total));
        }
        Ok(Coding::Ordered { levels, cuts })
    }

    fn covariate(&self, spec: &ColumnSpec) -> Result<Coding, DataError> {
        let standard = |(mean, sd): (f64, f64)| (mean, if sd > 0.0 { sd } else { 1.0 });
        let (center, spread) =
            spec.scale.map_or_else(|| self.observed().map(mean_and_sd).map(standard), Ok)?;
        Ok(Coding::Covariate { center, spread })
    }

    fn measured(&self, spec: &ColumnSpec, is_declared: bool) -> Result<Measure, DataError> {
        let (rules, mut bounds) = (Rules(self.name), spec.kind.bounds());
        rules.bounds(spec.kind)?;
        let step = spec.step.or((spec.kind == ColumnKind::Count).then_some(1.0));
        step.map_or(Ok(()), |step| rules.positive("step", step))?;
        let (step, width) = (step.unwrap_or(0.0), bounds.upper - bounds.lower);
        // Two finite bounds lie at the states −2 and 2.
        let from_bounds = width.is_finite().then_some((bounds.lower + 0.5 * width, 0.25 * width));
        if let Some((center, spread)) = spec.scale.or(from_bounds) {
            let grid = Grid { step, origin: if bounds.lower.is_finite() { bounds.lower } else { 0.0 } };
            return Ok(Measure {
                scale: Scale::Spline(Spline::straight(center, spread)),
                grid,
                bounds,
                atoms: Vec::new(),
            });
        }

        let lowest = self.observed()?[0];
        let grid = Grid::nearest_to(if spec.kind == ColumnKind::Count { &[] } else { &self.sorted }, step);
        let rounded: Vec<f64> = self.sorted.iter().map(|&value| grid.round_stray(value)).collect();
        let shape = Shape::of(&rounded, step);
        if !is_declared {
            if bounds.lower == 0.0 && lowest > 0.0 {
                // A column without zeros must yield none.
                bounds.lower = if step > 0.0 { grid.least_positive().min(lowest) } else { 0.5 * lowest };
            }
            // A stray value beside a pile is rounded onto it, but must stay inside.
            let (Range { lower, upper }, highest) = (shape.piles(), self.sorted[self.sorted.len() - 1]);
            bounds = bounds.within(Range { lower: lower.min(lowest), upper: upper.max(highest) });
        }
        Ok(Measure { scale: Scale::Spline(shape.spline(bounds)), grid, bounds, atoms: shape.atoms() })
    }
}

/// The values at each level, and the half count that Jeffreys' prior lends it.
fn smoothed_counts(levels: &[f64], values: &[f64]) -> Vec<f64> {
    let mut counts = vec![0.5; levels.len()];
    values.iter().for_each(|&value| counts[nearest(levels, value)] += 1.0);
    counts
}

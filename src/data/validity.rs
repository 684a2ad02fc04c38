//! What makes a column valid, whether it was inferred from values or loaded from a file.

use std::collections::HashSet;

use super::measure::LARGEST_VALUE;
use super::scale::Scale;
use super::{Coding, Column, ColumnKind, DataError, Factor, Measure, Range};

const MOST_LEVELS: usize = 1_000;
/// A standard normal state never gets this far.
const FARTHEST_CUT: f64 = 40.0;

/// Checks on the settings of the column of this name.
#[derive(Clone, Copy)]
pub(super) struct Rules<'a>(pub &'a str);

impl Column {
    pub(super) fn validated(self) -> Result<Self, DataError> {
        let (rules, levels) = (Rules(&self.name), self.levels());
        match (&self.coding, self.kind) {
            (Coding::Measure(measure), kind) if !kind.has_levels() && !kind.is_input() => {
                rules.measure(kind, measure)?
            }
            (Coding::Ordered { cuts, .. }, ColumnKind::Ordinal | ColumnKind::Binary) => {
                rules.levels(self.kind, levels)?;
                rules.cuts(cuts, levels.len())?;
            }
            (Coding::Unordered { .. }, ColumnKind::Categorical) => rules.levels(self.kind, levels)?,
            (Coding::Factor(factor), ColumnKind::Categorical | ColumnKind::CategoricalInput) => {
                rules.levels(self.kind, levels)?;
                rules.probabilities(factor)?;
            }
            (&Coding::Covariate { center, spread }, ColumnKind::NumericInput) => {
                rules.finite("center", center)?;
                rules.positive("spread", spread)?;
            }
            _ => return Err(DataError::WrongType { column: self.name, expected: "values of its own kind" }),
        }
        rules.range("upper fence", self.fences)?;
        if !self.labels.is_empty() {
            rules.labels(&self.labels, levels)?;
        }
        Ok(self)
    }
}

impl Rules<'_> {
    pub fn require(
        self,
        holds: bool,
        setting: &'static str,
        value: f64,
        expected: &'static str,
    ) -> Result<(), DataError> {
        if holds {
            Ok(())
        } else {
            Err(DataError::InvalidSpec { column: self.0.into(), setting, value, expected })
        }
    }

    fn finite(self, setting: &'static str, value: f64) -> Result<(), DataError> {
        self.require(value.abs() <= LARGEST_VALUE, setting, value, "within ±1e150")
    }

    pub fn positive(self, setting: &'static str, value: f64) -> Result<(), DataError> {
        self.require(value > 0.0 && value.is_finite(), setting, value, "positive and finite")
    }

    pub fn bounds(self, kind: ColumnKind) -> Result<(), DataError> {
        let ColumnKind::Bounded { lower, upper } = kind else { return Ok(()) };
        self.finite("lower bound", lower)?;
        self.finite("upper bound", upper)?;
        self.require(upper > lower, "upper bound", upper, "above the lower")
    }

    pub fn levels(self, kind: ColumnKind, levels: &[f64]) -> Result<(), DataError> {
        let count = levels.len();
        self.require(
            (1..=MOST_LEVELS).contains(&count),
            "number of levels",
            count as f64,
            "from 1 to 1,000",
        )?;
        self.require(kind != ColumnKind::Binary || count == 2, "number of levels", count as f64, "2")?;
        levels.iter().try_for_each(|&level| self.finite("level", level))?;
        self.increasing("level", levels)
    }

    fn increasing(self, setting: &'static str, values: &[f64]) -> Result<(), DataError> {
        let in_order =
            |pair: &[f64]| self.require(pair[0] < pair[1], setting, pair[1], "above the one before");
        values.windows(2).try_for_each(in_order)
    }

    fn cuts(self, cuts: &[f64], levels: usize) -> Result<(), DataError> {
        self.require(
            cuts.len() + 1 == levels,
            "number of cuts",
            cuts.len() as f64,
            "one below that of levels",
        )?;
        cuts.iter().try_for_each(|&cut| self.require(cut.abs() <= FARTHEST_CUT, "cut", cut, "within ±40"))?;
        self.increasing("cut", cuts)
    }

    fn range(self, setting: &'static str, Range { lower, upper }: Range) -> Result<(), DataError> {
        let has_room = lower < upper.min(LARGEST_VALUE) && upper > -LARGEST_VALUE;
        self.require(has_room, setting, upper, "above the lower, with room within ±1e150")
    }

    fn probabilities(self, factor: &Factor) -> Result<(), DataError> {
        factor.probabilities.iter().try_for_each(|&share| self.positive("probability of a level", share))?;
        let mut totals = factor.probabilities.chunks(factor.levels.len()).map(|row| row.iter().sum::<f64>());
        totals.try_for_each(|total| self.require((total - 1.0).abs() < 1e-6, "total probability", total, "1"))
    }

    fn measure(self, kind: ColumnKind, measure: &Measure) -> Result<(), DataError> {
        self.bounds(kind)?;
        self.range("upper bound", measure.bounds)?;
        self.scale(&measure.scale)?;
        self.increasing("atom", &measure.atoms)?;
        self.finite("origin", measure.grid.origin)?;
        let step = measure.grid.step;
        self.require((0.0..=2.0 * LARGEST_VALUE).contains(&step), "step", step, "positive and at most 2e150")
    }

    fn scale(self, scale: &Scale) -> Result<(), DataError> {
        let spreads = match scale {
            Scale::Warp(warp) => {
                [warp.pivot, warp.center].into_iter().try_for_each(|center| self.finite("center", center))?;
                [warp.knee, warp.spread]
            }
            Scale::Spline(spline) => {
                for knot in &spline.knots {
                    self.finite("center", knot.value)?;
                    self.require(
                        knot.state.abs() <= FARTHEST_CUT,
                        "state of a knot",
                        knot.state,
                        "within ±40",
                    )?;
                }
                for pair in spline.knots.windows(2) {
                    let rises = pair[0].state < pair[1].state && pair[0].value <= pair[1].value;
                    self.require(rises, "knot", pair[1].value, "above the one before")?;
                }
                spline.tail_slopes()
            }
        };
        spreads.into_iter().try_for_each(|spread| self.positive("spread", spread))
    }

    /// Labels stand for the levels 0, 1 and so on.
    fn labels(self, labels: &[String], levels: &[f64]) -> Result<(), DataError> {
        let distinct = labels.iter().collect::<HashSet<_>>().len();
        self.require(
            distinct == labels.len(),
            "number of repeated labels",
            (labels.len() - distinct) as f64,
            "0",
        )?;
        let are_codes = levels.iter().copied().eq((0..distinct).map(|code| code as f64));
        self.require(
            are_codes,
            "number of labels",
            distinct as f64,
            "that of its levels, which count up from 0",
        )
    }
}

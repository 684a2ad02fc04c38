//! What a caller can declare about a column.

use super::Range;

/// What sort of values a column holds.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum ColumnKind {
    /// Any number.
    Real,
    /// Numbers from 0 up, which may be skewed or pile up at 0.
    Positive,
    /// Numbers between two ends, which may pile up at either.
    Bounded {
        /// The least value.
        lower: f64,
        /// The greatest value.
        upper: f64,
    },
    /// Whole numbers from 0 up.
    Count,
    /// A few ordered levels.
    Ordinal,
    /// Two levels.
    Binary,
    /// Unordered levels, each with a visible unit of its own. Over 12 levels that are not declared get no
    /// units, and act on the other columns as those of a [`CategoricalInput`](Self::CategoricalInput) do.
    Categorical,
    /// Numbers that are conditioned on and not modelled, with a linear effect on every visible unit. None may be missing.
    NumericInput,
    /// Levels that are conditioned on and not modelled, with partially pooled effects on every visible unit.
    /// A missing one is inferred.
    CategoricalInput,
}

impl ColumnKind {
    pub(super) fn has_levels(self) -> bool {
        matches!(self, Self::Ordinal | Self::Binary | Self::Categorical | Self::CategoricalInput)
    }

    /// Whether columns of this kind are conditioned on, and so are no part of a density.
    pub fn is_input(self) -> bool {
        matches!(self, Self::NumericInput | Self::CategoricalInput)
    }

    /// The least and greatest value of a kind without levels.
    pub(super) fn bounds(self) -> Range {
        match self {
            Self::Bounded { lower, upper } => Range { lower, upper },
            Self::Positive | Self::Count => Range { lower: 0.0, ..Range::ALL },
            _ => Range::ALL,
        }
    }
}

impl std::fmt::Display for ColumnKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Real => "real",
            Self::Positive => "positive",
            Self::Bounded { .. } => "bounded",
            Self::Count => "count",
            Self::Ordinal => "ordinal",
            Self::Binary => "binary",
            Self::Categorical => "categorical",
            Self::NumericInput => "numeric input",
            Self::CategoricalInput => "categorical input",
        })
    }
}

/// A declaration of a column's kind. Whatever it leaves open is taken from the values.
///
/// ```
/// use cibp::data::{ColumnKind, ColumnSpec};
///
/// let pixel = ColumnSpec::pixels(255);
/// let residual = ColumnSpec::new(ColumnKind::Real).scale(0.0, 1.0);
/// let size = ColumnSpec::new(ColumnKind::Ordinal).labels(["S", "M", "L"]);
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct ColumnSpec {
    pub(super) kind: ColumnKind,
    pub(super) step: Option<f64>,
    pub(super) scale: Option<(f64, f64)>,
    pub(super) levels: Option<Vec<f64>>,
    pub(super) labels: Option<Vec<String>>,
}

impl ColumnSpec {
    /// A column of this kind. Real, positive and bounded values are exact unless given a [`step`](Self::step).
    pub fn new(kind: ColumnKind) -> Self {
        Self { kind, step: None, scale: None, levels: None, labels: None }
    }

    /// Real values that are the visible unit's state itself, unscaled.
    pub fn raw() -> Self {
        Self::new(ColumnKind::Real).scale(0.0, 1.0)
    }

    /// Whole intensities from 0 to `brightest`.
    pub fn pixels(brightest: u16) -> Self {
        Self::new(ColumnKind::Bounded { lower: 0.0, upper: brightest.into() }).step(1.0)
    }

    /// Values are rounded to this step, so each stands for an interval.
    pub fn step(mut self, step: f64) -> Self {
        self.step = Some(step);
        self
    }

    /// The unit's state is `(value - center) / spread`, whatever the data. Declare this when the
    /// net is one block of a larger sampler, so that the model does not depend on the first values it sees.
    pub fn scale(mut self, center: f64, spread: f64) -> Self {
        self.scale = Some((center, spread));
        self
    }

    /// The values of an ordinal, binary or categorical column of numbers. Declared levels are
    /// equally likely at the outset, whatever the data.
    pub fn levels(mut self, levels: impl IntoIterator<Item = f64>) -> Self {
        self.levels = Some(levels.into_iter().collect());
        self
    }

    /// The labels of an ordinal, binary or categorical column of text, in order.
    pub fn labels(mut self, labels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let labels: Vec<String> = labels.into_iter().map(Into::into).collect();
        self.levels = Some((0..labels.len()).map(|code| code as f64).collect());
        self.labels = Some(labels);
        self
    }
}

impl From<ColumnKind> for ColumnSpec {
    fn from(kind: ColumnKind) -> Self {
        Self::new(kind)
    }
}

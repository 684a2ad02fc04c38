//! What can go wrong with a net, a sampler or a posterior.

use crate::data::DataError;
use crate::prior::PriorError;

/// The result of an operation on a net, a sampler or a posterior.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. After any of these a net is still valid, and a run can go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data cannot be modelled as given.
    #[error(transparent)]
    Data(#[from] DataError),

    /// A structure or its prior is invalid, or past a limit.
    #[error(transparent)]
    Prior(#[from] PriorError),

    /// A setting or parameter is outside its range.
    #[error("{name} must be {expected}, but is {value}")]
    InvalidValue {
        /// What the value is for.
        name: &'static str,
        /// The value given.
        value: f64,
        /// What it has to be.
        expected: &'static str,
    },

    /// A list has the wrong length.
    #[error("expected {expected} {what}, but found {found}")]
    WrongLength {
        /// What is being counted.
        what: &'static str,
        /// How many are needed.
        expected: usize,
        /// How many were given.
        found: usize,
    },

    /// An index is past the end.
    #[error("there is no {what} {index}; there are {count}")]
    OutOfRange {
        /// What is being indexed.
        what: &'static str,
        /// The index given, from 0.
        index: usize,
        /// How many there are.
        count: usize,
    },

    /// A kernel or activation produced NaN or an infinity.
    #[error("unit {unit} of layer {layer} was given the {what} {value}{}", row.map_or(String::new(), |row| format!(" in row {row}")))]
    #[non_exhaustive]
    NonFinite {
        /// The unit's layer.
        layer: usize,
        /// The unit's index in its layer.
        unit: usize,
        /// The row, from 0, if the value is one row's.
        row: Option<usize>,
        /// Which of its quantities it is.
        what: &'static str,
        /// The value.
        value: f64,
    },

    /// A precision is outside the net's bounds.
    #[error("unit {unit} of layer {layer} was given the precision {value}, outside {lowest} to {highest}")]
    PrecisionOutOfBounds {
        /// The unit's layer.
        layer: usize,
        /// The unit's index in its layer.
        unit: usize,
        /// The precision.
        value: f64,
        /// The least allowed.
        lowest: f64,
        /// The greatest allowed.
        highest: f64,
    },

    /// An edit would move a frozen part, or leave the net invalid.
    #[error("cannot edit unit {unit} of layer {layer}: {reason}")]
    ForbiddenEdit {
        /// The unit's layer.
        layer: usize,
        /// The unit's index in its layer.
        unit: usize,
        /// Why not.
        reason: EditFault,
    },

    /// Hyperparameters drawn or proposed for a layer fell outside their bounds.
    #[error("the hyperparameters of layer {layer} are outside their bounds")]
    HyperparametersOutOfBounds {
        /// The layer.
        layer: usize,
    },

    /// A kernel failed during a step.
    #[error("kernel {kernel} failed: {cause}")]
    Kernel {
        /// The kernel's name.
        kernel: String,
        /// Why it failed.
        #[source]
        cause: Box<Error>,
    },

    /// An activation cannot give the density of its output.
    #[error("the activation {activation} gives no preimage or no slope, so its output density is unknown")]
    NoOutputDensity {
        /// The activation, as `Debug` shows it.
        activation: String,
    },

    /// A gradient needs an activation's slope.
    #[error("the activation {activation} gives no slope, so its states have no gradient")]
    NoSlope {
        /// The activation, as `Debug` shows it.
        activation: String,
    },

    /// A posterior was asked a question before it kept a draw.
    #[error("the posterior holds no draws")]
    NoDraws,

    /// A query's observer asked it to stop.
    #[error("the query was cancelled")]
    Cancelled,

    /// A caller's rule on whole rows can hardly be met.
    #[error(
        "the rule was not met in {tries} draws of row {row}; it may contradict the model, or the row's given cells"
    )]
    RuleNotMet {
        /// The row, from 0.
        row: usize,
        /// The draws that failed it.
        tries: usize,
    },

    /// New rows were asked of a model that conditions on some columns.
    #[error("column {column:?} is an input, which the model cannot draw; complete rows that give it instead")]
    NeedsInputs {
        /// The first such column.
        column: String,
    },

    /// Two things that must describe the same model do not.
    #[error("the {what} differ: {difference}")]
    Mismatch {
        /// What was compared.
        what: Compared,
        /// The first difference.
        difference: String,
    },

    /// A failure in the caller's own kernel or observer. It is this error's `source`.
    #[error("{0}")]
    Custom(#[source] Box<dyn std::error::Error + Send + Sync>),
}

/// Why an edit is [forbidden](Error::ForbiddenEdit).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what it is")]
pub enum EditFault {
    #[error("that part is frozen")]
    Frozen,
    #[error("its layer's hyperparameter is fixed")]
    FixedHyperparameter,
    #[error("it is visible")]
    Visible,
    #[error("its cell does not allow that state")]
    OutsideCell,
    #[error("a hidden unit needs a child")]
    Childless,
    #[error("it has no edge from that parent")]
    NoSuchEdge,
    #[error("it has two edges from one parent")]
    DuplicateEdge,
    #[error("the prior allows no more units in its layer")]
    LayerIsFull,
}

/// What two things [differ](Error::Mismatch) in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what it is")]
pub enum Compared {
    #[error("columns")]
    Columns,
    #[error("activations")]
    Activations,
    #[error("data")]
    Data,
    #[error("settings")]
    Settings,
    #[error("samplers")]
    Samplers,
    #[error("models")]
    Models,
    #[error("structures")]
    Structures,
    /// A net's or a trace's own records disagree with each other.
    #[error("records")]
    Records,
}

impl Error {
    /// Wraps the caller's own error, or a message.
    pub fn custom(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Custom(cause.into())
    }

    /// Renumbers the row of an error that counted within a block.
    pub(crate) fn with_row<T: Into<Option<usize>>>(mut self, renumber: impl FnOnce(usize) -> T) -> Self {
        if let Self::NonFinite { row, .. } = &mut self {
            *row = row.and_then(|row| renumber(row).into());
        }
        self
    }

    /// Whether a proposal fell outside the net's limits or its cell, which a kernel treats as a rejection.
    pub fn is_past_limit(&self) -> bool {
        match self {
            Self::Prior(error) => error.is_past_limit(),
            Self::PrecisionOutOfBounds { .. } | Self::HyperparametersOutOfBounds { .. } => true,
            Self::ForbiddenEdit { reason, .. } => *reason == EditFault::OutsideCell,
            _ => false,
        }
    }
}

/// Checks that give back the value that passed.
pub(crate) mod check {
    use super::{Error, Result};

    pub fn that(holds: bool, name: &'static str, value: f64, expected: &'static str) -> Result<f64> {
        if holds { Ok(value) } else { Err(Error::InvalidValue { name, value, expected }) }
    }

    /// Refuses a time limit on a platform that cannot keep one.
    pub fn clock(limit: std::time::Duration) -> Result<f64> {
        that(
            crate::math::clock::HAS_CLOCK,
            "a time limit",
            limit.as_secs_f64(),
            "left out where there is no clock",
        )
    }

    pub fn finite(name: &'static str, value: f64) -> Result<f64> {
        that(value.is_finite(), name, value, "finite")
    }

    pub fn positive(name: &'static str, value: f64) -> Result<f64> {
        that(value > 0.0 && value.is_finite(), name, value, "positive and finite")
    }

    pub fn some(name: &'static str, count: usize) -> Result<usize> {
        that(count > 0, name, 0.0, "at least 1").map(|_| count)
    }

    pub fn index(what: &'static str, index: usize, count: usize) -> Result<usize> {
        if index < count { Ok(index) } else { Err(Error::OutOfRange { what, index, count }) }
    }

    pub fn length(what: &'static str, found: usize, expected: usize) -> Result<usize> {
        if found == expected { Ok(found) } else { Err(Error::WrongLength { what, expected, found }) }
    }
}

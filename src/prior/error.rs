//! What can go wrong when a prior or a structure is built or drawn.

use std::ops::RangeInclusive;

use super::Edge;

/// An invalid parameter or structure, or a draw past a limit.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum PriorError {
    /// A number is NaN or outside its range.
    #[error("{name} is {value:?}, but must be from {lowest:?} to {highest:?}")]
    Parameter { name: &'static str, value: f64, lowest: f64, highest: f64 },
    /// A cascade or a stack was given no parameters.
    #[error("no layer's parameters were given")]
    NoLayers,
    /// A structure needs a visible unit.
    #[error("a structure needs at least one visible unit")]
    NoVisibleUnits,
    /// An edge's child does not exist.
    #[error("the child of {edge:?} does not exist: its layer has {width} units")]
    NoSuchChild { edge: Edge, width: usize },
    /// An edge was given twice.
    #[error("{edge:?} is given twice")]
    DuplicateEdge { edge: Edge },
    /// A hidden unit has no child.
    #[error("unit {unit} of layer {layer} has no child")]
    Childless { layer: usize, unit: usize },
    /// A matrix does not have one row for each unit of its layer.
    #[error("layer {layer} has {width} units, but the matrix above it has {rows} rows")]
    WrongRows { layer: usize, width: usize, rows: usize },
    /// An index is outside a matrix.
    #[error("{axis} {index} is outside a matrix that has {size}")]
    OutOfRange { axis: &'static str, index: usize, size: usize },
    /// An entry of a dense matrix is neither 0 nor 1.
    #[error("entry ({row}, {column}) is {value}, but must be 0 or 1")]
    NotBinary { row: usize, column: usize, value: f64 },
    /// A draw passed [`Limits::depth`](super::Limits::depth).
    #[error("{depth} hidden layers are past the limit of {limit}")]
    TooDeep { depth: usize, limit: usize },
    /// A draw passed [`Limits::width`](super::Limits::width).
    #[error("{width} units in one layer are past the limit of {limit}")]
    TooWide { width: usize, limit: usize },
    /// A draw passed [`Limits::edges`](super::Limits::edges).
    #[error("{edges} edges are past the limit of {limit}")]
    TooManyEdges { edges: usize, limit: usize },
    /// A draw was asked for more than ten million customers, and more than [`Limits::width`](super::Limits::width).
    #[error("{customers} customers are past the limit of {limit}")]
    TooManyCustomers { customers: usize, limit: usize },
    /// A dense matrix or a calculation would be too large.
    #[error("{size} {what} are past the limit of {limit}")]
    TooLarge { what: &'static str, size: usize, limit: usize },
    /// The prior's [affinity](super::Affinity) rules a structure out, or rejected a forward draw.
    #[error("the prior does not allow these edges into the visible units")]
    ForbiddenStructure,
    /// A prior's methods [disagree](super::check_consistency).
    #[error(
        "for {width} units of layer {layer} whose parents have {children:?} children, the prior's ln_layer is \
         {stated}, but its rates and odds imply {implied}"
    )]
    Inconsistent { layer: usize, width: usize, children: Vec<usize>, stated: f64, implied: f64 },
    /// A prior's [`seat`](super::StructurePrior::seat) broke its contract.
    #[error(
        "the prior gave a unit of layer {layer} the parents {taken:?}, which must be increasing and below {parents}"
    )]
    InvalidSeating { layer: usize, taken: Vec<usize>, parents: usize },
    /// A prior was asked to set a hyperparameter that it lacks.
    #[error("the prior has no hyperparameter {name:?} that can be set in layer {layer}")]
    NoSuchHyperparameter { layer: usize, name: String },
    /// A forward draw put a hyperparameter past its bound. The layer is `None` for a shared one.
    #[error("a hyperparameter{} was drawn past its bound", layer.map_or(String::new(), |m| format!(" of layer {m}")))]
    HyperparameterBound { layer: Option<usize> },
}

impl PriorError {
    pub(super) fn no_hyperparameter<T>(layer: usize, name: &str) -> Result<T, Self> {
        Err(Self::NoSuchHyperparameter { layer, name: name.into() })
    }

    /// Whether a size or a drawn hyperparameter is past its limit, as opposed to something being invalid.
    pub fn is_past_limit(&self) -> bool {
        matches!(
            self,
            Self::TooDeep { .. }
                | Self::TooWide { .. }
                | Self::TooManyEdges { .. }
                | Self::TooManyCustomers { .. }
                | Self::ForbiddenStructure
                | Self::TooLarge { .. }
                | Self::HyperparameterBound { .. }
        )
    }
}

/// The range of every positive parameter. Products and quotients of three of them stay finite.
pub(super) const POSITIVE: RangeInclusive<f64> = 1e-100..=1e100;

/// `value`, if it is in `range`.
pub(super) fn within(name: &'static str, value: f64, range: RangeInclusive<f64>) -> Result<f64, PriorError> {
    if range.contains(&value) {
        Ok(value)
    } else {
        Err(PriorError::Parameter { name, value, lowest: *range.start(), highest: *range.end() })
    }
}

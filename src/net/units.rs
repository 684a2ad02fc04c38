//! How units are addressed, and what each one owns.

use super::Link;
use crate::error::{EditFault, Error, Result};
use crate::math::lanes::{Lanes, Wide, with_simd};
use crate::math::slices::{add_all_scaled, first_non_finite};

/// Where a unit is now. Layer 0 is visible. Removing a unit moves the last of its layer into its place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Unit {
    /// The unit's layer.
    pub layer: usize,
    /// Its index within the layer.
    pub index: usize,
}

impl Unit {
    /// The unit at `index` in `layer`.
    pub const fn new(layer: usize, index: usize) -> Self {
        Self { layer, index }
    }

    pub(crate) fn finite(self, what: &'static str, value: f64) -> Result<f64> {
        if value.is_finite() {
            Ok(value)
        } else {
            Err(Error::NonFinite { layer: self.layer, unit: self.index, row: None, what, value })
        }
    }

    pub(crate) fn all_finite(self, what: &'static str, values: &[f64]) -> Result<()> {
        first_non_finite(values).map_or(Ok(()), |value| self.finite(what, value).map(drop))
    }

    /// [`all_finite`](Self::all_finite) for values that are one for each row, from `first` on.
    pub(crate) fn finite_in_rows(self, what: &'static str, first: usize, values: &[f64]) -> Result<()> {
        let Some(value) = first_non_finite(values) else { return Ok(()) };
        let row = values.iter().position(|value| !value.is_finite()).map(|at| first + at);
        Err(Error::NonFinite { layer: self.layer, unit: self.index, row, what, value })
    }

    pub(crate) fn forbid<T>(self, reason: EditFault) -> Result<T> {
        Err(Error::ForbiddenEdit { layer: self.layer, unit: self.index, reason })
    }
}

/// A name that a unit keeps for life, and that no later unit of the same net gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct UnitId(pub(super) u64);

/// One unit's regression on its parents: x = bias + Σ weight · u + noise of this precision.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct UnitParameters {
    /// The constant term.
    pub bias: f64,
    /// The noise's precision ν, one over its variance.
    pub precision: f64,
    /// The edges from the layer above. A net keeps them in increasing order of parent.
    pub parents: Vec<Link>,
    /// Which of the net's [choices of activation](super::Builder::activation_choices) it has. It is 0
    /// for a visible unit, and in a net without choices.
    pub activation: usize,
}

impl UnitParameters {
    /// A unit without parents.
    pub fn new(bias: f64, precision: f64) -> Self {
        Self { bias, precision, parents: Vec::new(), activation: 0 }
    }

    /// Takes the activation at this index among the net's choices.
    #[must_use]
    pub fn with_activation(self, choice: usize) -> Self {
        Self { activation: choice, ..self }
    }

    /// Adds an edge from the unit at index `parent` in the layer above, or changes its weight.
    #[must_use]
    pub fn parent(mut self, parent: usize, weight: f64) -> Self {
        self.replace_weight(parent, Some(weight));
        self
    }

    /// The weight of the edge from `parent`, if there is one.
    pub fn weight(&self, parent: usize) -> Option<f64> {
        self.position(parent).ok().map(|at| self.parents[at].weight)
    }

    fn position(&self, parent: usize) -> Result<usize, usize> {
        self.parents.binary_search_by_key(&parent, |link| link.unit)
    }

    /// Adds, changes or removes an edge, and returns what was there.
    pub(crate) fn replace_weight(&mut self, parent: usize, weight: Option<f64>) -> Option<f64> {
        match (self.position(parent), weight) {
            (Ok(at), Some(weight)) => return Some(std::mem::replace(&mut self.parents[at].weight, weight)),
            (Ok(at), None) => return Some(self.parents.remove(at).weight),
            (Err(at), Some(weight)) => self.parents.insert(at, Link { unit: parent, weight }),
            (Err(_), None) => {}
        }
        None
    }

    /// The unit's input in the rows from `first_row` on. `outputs` holds `rows` values for each parent.
    pub(crate) fn inputs(&self, outputs: &[f64], rows: usize, first_row: usize, inputs: &mut [f64]) {
        inputs.fill(self.bias);
        add_all_scaled(
            inputs,
            self.parents.iter().map(|link| (link.weight, &outputs[link.unit * rows + first_row..])),
        );
    }

    /// The unit's input in a block of rows, given its parents' outputs there.
    pub(crate) fn block_inputs(&self, outputs: &[Lanes]) -> Lanes {
        with_simd!(simd => Wide::splat(simd, self.bias).plus_weighted(&self.parents, outputs).store())
    }

    /// Refuses values that are not finite, and a precision outside its bounds.
    pub(crate) fn check(&self, unit: Unit, precision_bounds: (f64, f64)) -> Result<()> {
        unit.finite("bias", self.bias)?;
        self.parents.iter().try_for_each(|link| unit.finite("weight", link.weight).map(drop))?;
        check_precision(unit, self.precision, precision_bounds)
    }
}

pub(super) fn check_precision(unit: Unit, value: f64, (lowest, highest): (f64, f64)) -> Result<()> {
    if value.is_nan() {
        unit.finite("precision", value)?;
    }
    if (lowest..=highest).contains(&value) {
        return Ok(());
    }
    Err(Error::PrecisionOutOfBounds { layer: unit.layer, unit: unit.index, value, lowest, highest })
}

//! The parameters under which rows are inferred.

use super::Row;
use crate::data::{Coding, Schema};
use crate::net::UnitParameters;
use crate::posterior::Residuals;
use crate::unit::Activations;

/// Borrowed from a kept draw or from a live net.
#[derive(Clone, Copy)]
pub(crate) struct Model<'a> {
    pub schema: &'a Schema,
    pub activations: &'a dyn Activations,
    pub layers: &'a [Vec<UnitParameters>],
    /// Every input term's effect, for one visible unit after another.
    pub effects: &'a [f64],
    pub residuals: &'a Residuals,
}

impl<'a> Model<'a> {
    /// The effects of one input column's terms on a visible unit.
    pub fn effects(&self, column: usize, unit: usize) -> &'a [f64] {
        &self.effects[unit * self.schema.terms()..][self.schema.terms_of(column)]
    }

    /// The term that an input's value stands for, and the factor on its effect. `None` for an unknown level.
    pub fn term(&self, column: usize, value: f64) -> Option<(usize, f64)> {
        match &self.schema.columns()[column].coding {
            Coding::Covariate { center, spread } => Some((0, (value - center) / spread)),
            _ => self.schema.columns()[column].level_of(value).map(|level| (level, 1.0)),
        }
    }

    /// What the row's known inputs add to a visible unit.
    pub fn known_effects(&self, row: &Row, unit: usize) -> f64 {
        let effect = |&column: &usize| {
            let (term, factor) = self.term(column, row.values[column])?;
            Some(factor * self.effects(column, unit)[term])
        };
        self.schema.inputs().iter().filter_map(effect).sum()
    }
}

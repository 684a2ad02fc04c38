//! The effects of input columns on the visible units.
//!
//! A visible state is stored less these effects, so only code that meets cells needs to know of them.

use rand::{Rng, RngExt};

use super::draw_levels;
use crate::data::{Coding, Dataset, Schema};
use crate::error::{Result, check};
use crate::math::{draw, gaussian};

/// The effects of one input on one unit are N(0, τ²), and ln τ is normal with this mean and standard deviation.
/// States have a spread of about 1, and the range lets an input matter not at all or settle a cell outright.
const LN_SCALE_MEAN: f64 = -1.2;
const LN_SCALE_SD: f64 = 1.5;

#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Effects {
    /// Every term's effect, for one visible unit after another.
    pub table: Vec<f64>,
    /// Likewise ln τ, for each input.
    pub ln_scales: Vec<f64>,
    /// By column: a factor's level in each row, as observed or as the chain now has it. Empty without inputs.
    pub levels: Vec<Vec<u16>>,
}

/// The term that an input has in one row, and the factor on its effect.
#[inline(always)]
fn term(data: &Dataset, levels: &[Vec<u16>], column: usize, row: usize) -> (usize, f64) {
    match data.columns()[column].coding {
        Coding::Covariate { center, spread } => (0, (data.cells(column)[row] - center) / spread),
        _ => (levels[column][row].into(), 1.0),
    }
}

impl Effects {
    /// No effects yet, and missing levels from their prior.
    pub(super) fn none(data: &Dataset, rng: &mut dyn Rng) -> Self {
        let (schema, units) = (data.schema(), data.schema().visible_units());
        Self {
            table: vec![0.0; units * schema.terms()],
            ln_scales: vec![LN_SCALE_MEAN; units * schema.inputs().len()],
            levels: draw_levels(schema, data.rows(), rng),
        }
    }

    /// Effects, scales and every row's levels from their prior.
    pub(super) fn draw(data: &Dataset, rng: &mut dyn Rng) -> Self {
        let mut effects = Self::none(data, rng);
        for own in effects.by_unit(data) {
            for (ln_scale, &column) in own.ln_scales.iter_mut().zip(data.schema().inputs()) {
                *ln_scale += LN_SCALE_SD * draw::normal(rng);
                own.table[data.schema().terms_of(column)].fill_with(|| ln_scale.exp() * draw::normal(rng));
            }
        }
        effects
    }

    /// Takes the levels that the data show in these rows, and keeps the missing ones.
    pub(super) fn observe(&mut self, data: &Dataset, rows: std::ops::Range<usize>) {
        for (index, levels) in self.levels.iter_mut().enumerate().filter(|(_, levels)| !levels.is_empty()) {
            for row in rows.clone() {
                levels[row] = data.columns()[index]
                    .level_of(data.cells(index)[row])
                    .map_or(levels[row], |level| level as u16);
            }
        }
    }

    /// Every term's effect on one unit.
    pub fn on(&self, schema: &Schema, unit: usize) -> &[f64] {
        &self.table[unit * schema.terms()..][..schema.terms()]
    }

    /// Adds the inputs' total effect on a unit, in the rows from `first` on.
    #[inline]
    pub fn add_offsets(&self, data: &Dataset, unit: usize, first: usize, offsets: &mut [f64]) {
        for &column in data.schema().inputs() {
            let effects = &self.on(data.schema(), unit)[data.schema().terms_of(column)];
            for (offset, row) in offsets.iter_mut().zip(first..) {
                let (term, factor) = term(data, &self.levels, column, row);
                *offset += factor * effects[term];
            }
        }
    }

    pub fn offset(&self, data: &Dataset, unit: usize, row: usize) -> f64 {
        let mut offset = [0.0];
        self.add_offsets(data, unit, row, &mut offset);
        offset[0]
    }

    /// A bound on the size of any one input's effect, on any unit and in any row.
    pub(super) fn largest_offset(&self, data: &Dataset) -> f64 {
        let factors =
            |&column: &usize| (0..data.rows()).map(move |row| term(data, &self.levels, column, row).1.abs());
        let largest_effect = self.table.iter().map(|effect| effect.abs()).fold(0.0, f64::max);
        largest_effect * data.schema().inputs().iter().flat_map(factors).fold(0.0, f64::max)
    }

    /// Empty without inputs.
    pub fn by_unit<'a>(&'a mut self, data: &'a Dataset) -> impl Iterator<Item = UnitEffects<'a>> {
        let (tables, levels) = (self.table.chunks_mut(data.schema().terms().max(1)), &self.levels);
        let own = tables.zip(self.ln_scales.chunks_mut(data.schema().inputs().len().max(1)));
        own.map(move |(table, ln_scales)| UnitEffects { data, levels, table, ln_scales })
    }

    /// The log probability of the factors' levels, but for those that are conditioned on.
    pub(super) fn ln_levels(&self, data: &Dataset) -> f64 {
        let of_column = |&index: &usize| {
            let column = &data.columns()[index];
            let Coding::Factor(factor) = &column.coding else { return 0.0 };
            let modelled =
                (0..data.rows()).filter(|&row| !column.kind().is_input() || data.lacks_level(row, index));
            let level = |column: usize, row: usize| usize::from(self.levels[column][row]);
            modelled
                .map(|row| factor.probabilities(|parent| level(parent, row))[level(index, row)].ln())
                .sum()
        };
        data.schema().inputs().iter().map(of_column).sum()
    }

    /// The log prior density of the effects, of each ln τ and of the levels.
    pub(super) fn ln_density(&self, data: &Dataset) -> f64 {
        let (schema, inputs) = (data.schema(), data.schema().inputs());
        let of_input = |(at, &ln_scale): (usize, &f64)| {
            let effects = &self.on(schema, at / inputs.len())[schema.terms_of(inputs[at % inputs.len()])];
            effects
                .iter()
                .map(|&effect| gaussian::ln_density(effect, 0.0, (-2.0 * ln_scale).exp()))
                .sum::<f64>()
                + gaussian::ln_density(ln_scale, LN_SCALE_MEAN, LN_SCALE_SD.powi(-2))
        };
        self.ln_scales.iter().enumerate().map(of_input).sum::<f64>() + self.ln_levels(data)
    }

    pub(super) fn check_parameters(&self, schema: &Schema) -> Result<()> {
        check_effects(&self.table, schema)?;
        check::length(
            "scales of effects",
            self.ln_scales.len(),
            schema.visible_units() * schema.inputs().len(),
        )?;
        self.ln_scales
            .iter()
            .try_for_each(|&ln_scale| check::positive("a scale of effects", (2.0 * ln_scale).exp()).map(drop))
    }

    pub(super) fn check(&self, data: &Dataset) -> Result<()> {
        let (schema, inputs) = (data.schema(), data.schema().inputs());
        self.check_parameters(schema)?;
        check::length(
            "columns of levels",
            self.levels.len(),
            if inputs.is_empty() { 0 } else { schema.columns().len() },
        )?;
        for (index, (levels, column)) in self.levels.iter().zip(schema.columns()).enumerate() {
            let is_factor = matches!(column.coding, Coding::Factor(_));
            check::length("levels of rows", levels.len(), if is_factor { data.rows() } else { 0 })?;
            for (&level, &value) in levels.iter().zip(data.cells(index)) {
                let level = check::index("level", level.into(), column.levels().len())?;
                check::that(
                    column.level_of(value).is_none_or(|seen| seen == level),
                    "a row's level",
                    level as f64,
                    "that of its cell",
                )?;
            }
        }
        Ok(())
    }
}

/// Checks a table of effects against its columns.
pub(crate) fn check_effects(table: &[f64], schema: &Schema) -> Result<()> {
    check::length("effects of inputs", table.len(), schema.visible_units() * schema.terms())?;
    table.iter().try_for_each(|&effect| check::finite("an input's effect", effect).map(drop))
}

/// That of one effect e: ln L = `linear` e − `precision` e²/2.
#[derive(Clone, Copy, Default)]
struct Likelihood {
    precision: f64,
    linear: f64,
}

/// The effects on one visible unit.
pub(crate) struct UnitEffects<'a> {
    data: &'a Dataset,
    levels: &'a [Vec<u16>],
    table: &'a mut [f64],
    ln_scales: &'a mut [f64],
}

impl UnitEffects<'_> {
    /// For each input in turn, a Metropolis step on ln τ with its effects integrated out, and then a Gibbs draw of
    /// them. `residuals` are the unit's noise in each row, and are kept so.
    pub fn regress<R: Rng + ?Sized>(
        &mut self,
        residuals: &mut [f64],
        precision: f64,
        learns_scales: bool,
        rng: &mut R,
    ) {
        for (ln_scale, &column) in self.ln_scales.iter_mut().zip(self.data.schema().inputs()) {
            let effects = &mut self.table[self.data.schema().terms_of(column)];
            let terms = || (0..self.data.rows()).map(|row| term(self.data, self.levels, column, row));
            let mut likelihoods = vec![Likelihood::default(); effects.len()];
            for ((term, factor), residual) in terms().zip(residuals.iter_mut()) {
                *residual += factor * effects[term];
                likelihoods[term].precision += precision * factor * factor;
                likelihoods[term].linear += precision * factor * *residual;
            }
            let ln_target = |ln_scale: f64| {
                let variance = (2.0 * ln_scale).exp();
                let of_term = |&Likelihood { precision, linear }: &Likelihood| {
                    linear * linear * variance / (1.0 + precision * variance) - (precision * variance).ln_1p()
                };
                0.5 * (likelihoods.iter().map(of_term).sum::<f64>()
                    - ((ln_scale - LN_SCALE_MEAN) / LN_SCALE_SD).powi(2))
            };
            // The conditional is from 1/√(2 · levels) wide to as wide as the prior, so the step's size is random.
            let proposal = *ln_scale + rng.random_range(-2.5..0.5f64).exp() * draw::normal(rng);
            if learns_scales && draw::accepts(ln_target(proposal) - ln_target(*ln_scale), rng) {
                *ln_scale = proposal;
            }
            for (effect, Likelihood { precision, linear }) in effects.iter_mut().zip(likelihoods) {
                let variance = (precision + (-2.0 * *ln_scale).exp()).recip();
                *effect = linear * variance + variance.sqrt() * draw::normal(rng);
            }
            terms()
                .zip(residuals.iter_mut())
                .for_each(|((term, factor), residual)| *residual -= factor * effects[term]);
        }
    }
}

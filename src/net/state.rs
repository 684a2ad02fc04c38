//! Everything that a chain moves, and how to read it.

use std::fmt::Debug;

use nalgebra::DMatrixView;

use super::hyperparameters::Hyperparameters;
use super::layers::{Layer, structure_of};
use super::spares::Spares;
use super::{Effects, Hyperpriors, LayerPriors, Parts, Unit, UnitId, UnitParameters, WeightPrior};
use crate::data::Dataset;
use crate::error::{Result, check};
use crate::math::lanes::Lanes;
use crate::math::parallel::Scratch;
use crate::prior::{ChildCounts, Limits, Structure, StructurePrior};
use crate::unit::{Activations, Behaviour, UnitActivation};

/// A net's prior and activations, with their types erased.
pub trait Model: Debug + Send + Sync {
    fn prior(&self) -> &dyn StructurePrior;
    fn prior_mut(&mut self) -> &mut dyn StructurePrior;
    fn activations(&self) -> &dyn Activations;
}

/// The state of a [`DeepBeliefNet`](crate::DeepBeliefNet), as samplers see it.
///
/// A net dereferences to this, so every method here can be called on a net. It leaves out the
/// types of the prior and the activation, which is why one [`Sampler`](crate::Sampler) serves all nets.
///
/// Layer 0 is visible. Methods that take a layer give an empty answer for one that does not
/// exist, and those that take a [`Unit`] give an error. The exceptions end in `_of`: they are for inner loops, and
/// answer without a `Result`.
#[derive(Debug, Clone)]
pub struct NetState<M: ?Sized = dyn Model> {
    pub(crate) data: Dataset,
    /// The occupied layers, then at least one empty one.
    pub(crate) layers: Vec<Layer>,
    pub(crate) counts: ChildCounts,
    pub(crate) edges: usize,
    pub(crate) hyper: Hyperparameters,
    pub(crate) limits: Limits,
    pub(crate) precision_bounds: (f64, f64),
    pub(crate) frozen: Parts,
    pub(crate) inverse_temperature: f64,
    /// For each visible unit, the cells that let its state run off to infinity.
    pub(crate) open_cells: Vec<usize>,
    pub(crate) effects: Effects,
    pub(crate) next_id: u64,
    pub(super) spares: Scratch<Spares>,
    pub(super) staged_rows: Scratch<Vec<Lanes>>,
    pub(crate) model: M,
}

impl NetState {
    /// The data, as it stands after any replacement.
    pub fn data(&self) -> &Dataset {
        &self.data
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.data.rows()
    }

    /// The number of hidden layers.
    pub fn depth(&self) -> usize {
        self.counts.layers() - 1
    }

    /// The number of units in a layer.
    pub fn width(&self, layer: usize) -> usize {
        self.layer(layer).len()
    }

    /// The widths of the hidden layers, lowest first.
    pub fn hidden_widths(&self) -> Vec<usize> {
        (1..=self.depth()).map(|layer| self.width(layer)).collect()
    }

    /// The number of edges.
    pub fn edge_count(&self) -> usize {
        self.edges
    }

    /// The units and edges, as a plain value.
    pub fn structure(&self) -> Structure {
        structure_of(self.occupied())
    }

    /// The number of children of each hidden unit.
    pub fn child_counts(&self) -> &ChildCounts {
        &self.counts
    }

    /// Every unit, layer by layer from the visible one.
    pub fn units(&self) -> impl Iterator<Item = Unit> + '_ {
        (0..=self.depth()).flat_map(|layer| (0..self.width(layer)).map(move |index| Unit::new(layer, index)))
    }

    /// The parameters of a layer's units.
    pub fn layer(&self, layer: usize) -> &[UnitParameters] {
        &self.stored(layer).units
    }

    /// One unit's parameters.
    ///
    /// # Errors
    /// If there is no such unit.
    pub fn unit(&self, unit: Unit) -> Result<&UnitParameters> {
        check::index("layer", unit.layer, self.depth() + 1)?;
        Ok(&self.layer(unit.layer)[check::index("unit", unit.index, self.width(unit.layer))?])
    }

    /// A unit's children, with the weights of the edges to them.
    pub fn children(&self, parent: Unit) -> impl Iterator<Item = (Unit, f64)> + '_ {
        let below = parent.layer.checked_sub(1).map_or(&[][..], |layer| self.layer(layer));
        let edge = move |(index, child): (usize, &UnitParameters)| {
            child.weight(parent.index).map(|weight| (Unit::new(parent.layer - 1, index), weight))
        };
        below.iter().enumerate().filter_map(edge)
    }

    /// The parents of `layer` that have only one child.
    pub fn singletons(&self, layer: usize) -> impl Iterator<Item = Unit> + '_ {
        let counts = self.counts.of_parents(layer).iter().enumerate();
        counts.filter(|&(_, &children)| children == 1).map(move |(index, _)| Unit::new(layer + 1, index))
    }

    /// The prior's rate λ of new parents for one unit of `layer`, at the present widths.
    pub fn birth_rate(&self, layer: usize) -> f64 {
        if layer > self.depth() || !self.model.prior().allows_parents(layer) {
            return 0.0;
        }
        self.model.prior().birth_rate(layer, self.width(layer), self.width(layer + 1))
    }

    /// The stable names of a layer's units.
    pub fn ids(&self, layer: usize) -> &[UnitId] {
        &self.stored(layer).ids
    }

    /// Where the unit of this name is now, if it is still alive.
    pub fn find(&self, id: UnitId) -> Option<Unit> {
        (0..=self.depth())
            .find_map(|layer| Some(Unit::new(layer, self.ids(layer).iter().position(|&own| own == id)?)))
    }

    /// A layer's states x, with a row for each observation and a column for each unit. Visible states are
    /// net of the effects of any [input columns](crate::data::ColumnKind::CategoricalInput).
    pub fn states(&self, layer: usize) -> DMatrixView<'_, f64> {
        self.matrix(&self.stored(layer).states)
    }

    /// A hidden layer's outputs u = f(x), laid out as its states are.
    pub fn outputs(&self, layer: usize) -> DMatrixView<'_, f64> {
        self.matrix(&self.stored(layer).outputs)
    }

    /// One unit's state in each row.
    ///
    /// # Errors
    /// If there is no such unit.
    pub fn unit_states(&self, unit: Unit) -> Result<&[f64]> {
        self.unit(unit)?;
        Ok(self.states_of(unit))
    }

    /// One unit's input in each row: its bias plus its parents' weighted outputs.
    ///
    /// # Errors
    /// If there is no such unit.
    pub fn unit_inputs(&self, unit: Unit) -> Result<Vec<f64>> {
        self.unit(unit)?;
        let mut inputs = vec![0.0; self.rows()];
        self.inputs_of(unit, 0, &mut inputs);
        Ok(inputs)
    }

    /// One unit's state in each row. Empty if there is no such unit.
    pub fn states_of(&self, unit: Unit) -> &[f64] {
        self.column(&self.stored(unit.layer).states, unit.index)
    }

    /// One hidden unit's output in each row. Empty if there is no such unit.
    pub fn outputs_of(&self, unit: Unit) -> &[f64] {
        self.column(&self.stored(unit.layer).outputs, unit.index)
    }

    /// Writes one unit's [inputs](Self::unit_inputs) in the rows from `first_row` on. Entries past the last row are
    /// left as they were, and so are all if there is no such unit.
    pub fn inputs_of(&self, unit: Unit, first_row: usize, inputs: &mut [f64]) {
        let (rows, own) = (self.rows(), self.layer(unit.layer).get(unit.index));
        if let Some(own) = own
            && first_row < rows
        {
            let count = inputs.len().min(rows - first_row);
            own.inputs(&self.layers[unit.layer + 1].outputs, rows, first_row, &mut inputs[..count]);
        }
    }

    /// How each unit of a hidden layer behaves.
    pub fn behaviours(&self, layer: usize) -> Vec<Behaviour> {
        if layer == 0 {
            return Vec::new();
        }
        let behaviour = |(index, own): (usize, &UnitParameters)| {
            let unit = Unit::new(layer, index);
            Behaviour::of(self.activation_of(unit), self.states_of(unit), own.precision)
        };
        self.layer(layer).iter().enumerate().map(behaviour).collect()
    }

    /// The activation of a hidden layer, whether or not it has units yet. Where units choose theirs, it is the first choice.
    pub fn activation(&self, layer: usize) -> &dyn UnitActivation {
        self.model.activations().of(layer, 0)
    }

    /// How many activations each hidden unit chooses from. It is 1 unless they were given as
    /// [choices](super::Builder::activation_choices).
    pub fn activation_choices(&self) -> usize {
        self.model.activations().choices()
    }

    /// The activation that a unit of a hidden layer has if it makes this choice.
    ///
    /// # Errors
    /// If there is no such choice.
    pub fn chosen_activation(&self, layer: usize, choice: usize) -> Result<&dyn UnitActivation> {
        Ok(self.model.activations().of(layer, check::index("activation", choice, self.activation_choices())?))
    }

    /// One hidden unit's activation.
    ///
    /// # Errors
    /// If there is no such unit.
    pub fn unit_activation(&self, unit: Unit) -> Result<&dyn UnitActivation> {
        self.chosen_activation(unit.layer, self.unit(unit)?.activation)
    }

    /// As [`unit_activation`](Self::unit_activation), but a unit that does not exist has its layer's first choice.
    pub fn activation_of(&self, unit: Unit) -> &dyn UnitActivation {
        let choice = self.layer(unit.layer).get(unit.index).map_or(0, |own| own.activation);
        self.model.activations().of(unit.layer, choice)
    }

    /// The prior over structures.
    pub fn structure_prior(&self) -> &dyn StructurePrior {
        self.model.prior()
    }

    /// The priors on the parameters of each occupied layer, from the visible one up.
    pub fn layer_priors(&self) -> &[LayerPriors] {
        &self.hyper.layers[..=self.depth()]
    }

    /// The prior on the weights into a layer. Past the top it is the one that the global values give.
    pub fn weight_prior(&self, layer: usize) -> WeightPrior {
        self.hyper.weight_prior(layer)
    }

    /// Whether weights have a Cauchy prior, and not a Gaussian one.
    pub fn has_heavy_tailed_weights(&self) -> bool {
        self.hyper.has_heavy_tails
    }

    /// The global values that tie the layers' priors together.
    pub fn global_priors(&self) -> &LayerPriors {
        &self.hyper.global
    }

    /// The priors on those hyperparameters.
    pub fn hyperpriors(&self) -> &Hyperpriors {
        &self.hyper.priors
    }

    /// The limits on the structure's size.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The least and greatest precision that a unit may have.
    pub fn precision_bounds(&self) -> (f64, f64) {
        self.precision_bounds
    }

    pub(crate) fn occupied(&self) -> &[Layer] {
        &self.layers[..=self.depth()]
    }

    /// Any layer past the top reads as the last, empty one.
    pub(super) fn stored(&self, layer: usize) -> &Layer {
        &self.layers[layer.min(self.layers.len() - 1)]
    }

    fn matrix<'a>(&self, columns: &'a [f64]) -> DMatrixView<'a, f64> {
        let width = columns.len() / self.rows();
        // nalgebra's bound check wants one column's worth of data even when there are no columns.
        DMatrixView::from_slice(columns, if width == 0 { 0 } else { self.rows() }, width)
    }

    fn column<'a>(&self, columns: &'a [f64], index: usize) -> &'a [f64] {
        let first = index.saturating_mul(self.rows());
        columns.get(first..first.saturating_add(self.rows())).unwrap_or_default()
    }
}

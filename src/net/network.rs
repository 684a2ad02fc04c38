//! A net without data.

use nalgebra::DMatrix;
use rand::Rng;

use super::{DeepBeliefNet, Unit, UnitParameters};
use crate::data::{ColumnSpec, Dataset};
use crate::error::{EditFault, Result, check};
use crate::math::{draw, parallel};
use crate::prior::{Edge, Structure, StructurePrior};
use crate::unit::{Activation, ActivationList, Activations, UnitActivation};

/// Most states that one simulation may hold: 16 GiB of them.
const MOST_SIMULATED: usize = 1 << 31;

/// A structure with its parameters and activations, from which rows can be simulated.
///
/// ```
/// use cibp::net::{Network, UnitParameters};
/// use cibp::prelude::*;
///
/// let child = |weight| UnitParameters::new(0.0, 25.0).parent(0, weight);
/// let layers = vec![vec![child(2.0), child(-2.0)], vec![UnitParameters::new(0.0, 0.5)]];
/// let rows = Network::new(layers, [Sigmoid])?.simulate(1_000, &mut StdRng::seed_from_u64(1))?;
/// assert!(rows.column(0).dot(&rows.column(1)) < 0.0);
/// # Ok::<(), cibp::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Network<A = Activation> {
    pub(crate) layers: Vec<Vec<UnitParameters>>,
    pub(crate) activations: ActivationList<A>,
}

impl<A: UnitActivation> Network<A> {
    /// From each layer's units, the visible layer first, and the hidden layers' activations, the
    /// last of which serves all deeper layers.
    ///
    /// # Errors
    /// If a layer is empty, a parameter is invalid, an edge repeats or comes from no unit, a hidden
    /// unit has no child, or there is no activation.
    pub fn new(layers: Vec<Vec<UnitParameters>>, activations: impl IntoIterator<Item = A>) -> Result<Self> {
        Self::checked(layers, ActivationList::by_layer(activations))
    }

    /// As [`new`](Self::new), where each hidden unit's [`activation`](UnitParameters::activation) is an index into `choices`.
    ///
    /// # Errors
    /// As for [`new`](Self::new), and if a unit makes a choice that there is not.
    pub fn with_choices(
        layers: Vec<Vec<UnitParameters>>,
        choices: impl IntoIterator<Item = A>,
    ) -> Result<Self> {
        Self::checked(layers, ActivationList::by_unit(choices))
    }

    pub(super) fn checked(
        mut layers: Vec<Vec<UnitParameters>>,
        activations: ActivationList<A>,
    ) -> Result<Self> {
        activations.check()?;
        layers.iter_mut().flatten().for_each(|unit| unit.parents.sort_by_key(|link| link.unit));
        check_layers(
            &layers.iter().map(Vec::as_slice).collect::<Vec<_>>(),
            (f64::MIN_POSITIVE, f64::MAX),
            activations.choices(),
        )?;
        Ok(Self { layers, activations })
    }

    /// A whole net with `visible` units from `prior`, under the default hyperpriors and limits.
    /// [`Builder::draw_from_prior`](super::Builder::draw_from_prior) has every setting.
    ///
    /// # Errors
    /// If `visible` is 0, or draws keep breaking the limits.
    pub fn draw<R: Rng + ?Sized>(
        visible: usize,
        prior: impl StructurePrior,
        activation: A,
        rng: &mut R,
    ) -> Result<Self>
    where
        A: Clone,
    {
        check::that(visible <= 1 << 22, "the number of visible units", visible as f64, "at most 4,194,304")?;
        let data = Dataset::from_matrix_as(DMatrix::zeros(1, visible), ColumnSpec::raw())?;
        Ok(DeepBeliefNet::builder(data).prior(prior).activation(activation).draw_from_prior(rng)?.network())
    }

    /// Each layer's units, the visible layer first.
    pub fn layers(&self) -> &[Vec<UnitParameters>] {
        &self.layers
    }

    /// The activations as they were given: each hidden layer's, or those that a unit chooses from.
    pub fn activations(&self) -> &[A] {
        &self.activations.entries
    }

    /// One hidden unit's activation, if there is such a unit.
    pub fn unit_activation(&self, unit: Unit) -> Option<&A> {
        let choice = self.layers.get(unit.layer)?.get(unit.index)?.activation;
        (unit.layer > 0).then(|| self.activations.entry(unit.layer, choice))
    }

    /// The units and edges.
    pub fn structure(&self) -> Structure {
        structure_of(self.layers.iter().map(Vec::as_slice))
    }

    /// Independent rows of the visible units' states.
    ///
    /// # Errors
    /// If a state or output is not finite, or there would be over 2³¹ states.
    pub fn simulate<R: Rng + ?Sized>(&self, rows: usize, rng: &mut R) -> Result<DMatrix<f64>> {
        Ok(self.simulate_layers(rows, rng)?.swap_remove(0))
    }

    /// Independent rows of every layer's states, the visible layer first.
    ///
    /// # Errors
    /// As for [`simulate`](Self::simulate).
    pub fn simulate_layers<R: Rng + ?Sized>(&self, rows: usize, rng: &mut R) -> Result<Vec<DMatrix<f64>>> {
        let states = simulate(&self.layers, 0, &self.activations, rows, rng.next_u64())?;
        Ok(states
            .into_iter()
            .zip(&self.layers)
            .map(|(states, units)| DMatrix::from_vec(rows, units.len(), states))
            .collect())
    }
}

/// The states of each layer from the top down to `lowest`. Those below are left empty.
pub(crate) fn simulate(
    layers: &[Vec<UnitParameters>],
    lowest: usize,
    activations: &dyn Activations,
    rows: usize,
    seed: u64,
) -> Result<Vec<Vec<f64>>> {
    let units: usize = layers.iter().map(Vec::len).sum();
    check::that(
        rows <= MOST_SIMULATED / units,
        "the number of rows",
        rows as f64,
        "small enough to give at most 2³¹ states",
    )?;
    let (mut all, mut above) = (vec![Vec::new(); layers.len()], Vec::new());
    let mut seeds = parallel::stream(seed, 0);
    for (layer, units) in layers.iter().enumerate().skip(lowest).rev().filter(|_| rows > 0) {
        let (mut states, seed) = (vec![0.0; rows * units.len()], seeds.next_u64());
        let cost = rows * units.iter().map(|unit| 4 + unit.parents.len() / 4).sum::<usize>();
        parallel::try_each(
            units.iter().zip(states.chunks_mut(rows)).enumerate(),
            cost,
            |(index, (unit, states))| {
                unit.inputs(&above, rows, 0, states);
                add_noise(states, unit.precision, &mut parallel::stream(seed, index));
                Unit::new(layer, index).all_finite("state", states)
            },
        )?;
        if layer > 0 {
            above = outputs_of(activations, layer, units, &states, rows)?;
        }
        all[layer] = states;
    }
    Ok(all)
}

pub(super) fn add_noise<R: Rng + ?Sized>(states: &mut [f64], precision: f64, rng: &mut R) {
    let deviation = precision.sqrt().recip();
    states.iter_mut().for_each(|x| *x += deviation * draw::normal(rng));
}

/// A whole hidden layer's outputs, checked.
pub(crate) fn outputs_of(
    activations: &dyn Activations,
    layer: usize,
    units: &[UnitParameters],
    states: &[f64],
    rows: usize,
) -> Result<Vec<f64>> {
    let mut outputs = vec![0.0; states.len()];
    let columns = states.chunks(rows).zip(outputs.chunks_mut(rows));
    for (index, (unit, (states, outputs))) in units.iter().zip(columns).enumerate() {
        activations.of(layer, unit.activation).outputs(states, outputs);
        Unit::new(layer, index).all_finite("output", outputs)?;
    }
    Ok(outputs)
}

/// Checks what [`Network::new`] promises, of units whose parents are in order.
pub(crate) fn check_layers(
    layers: &[&[UnitParameters]],
    precision_bounds: (f64, f64),
    choices: usize,
) -> Result<()> {
    check::some("the number of layers", layers.len())?;
    for (layer, units) in layers.iter().enumerate() {
        check::some("a layer's width", units.len())?;
        let mut has_child = vec![false; layers.get(layer + 1).map_or(0, |above| above.len())];
        for (index, unit) in units.iter().enumerate() {
            unit.check(Unit::new(layer, index), precision_bounds)?;
            check::index("activation", unit.activation, if layer == 0 { 1 } else { choices })?;
            if !unit.parents.is_sorted_by(|a, b| a.unit < b.unit) {
                return Unit::new(layer, index).forbid(EditFault::DuplicateEdge);
            }
            for link in &unit.parents {
                let parent = check::index("parent", link.unit, has_child.len())?;
                has_child[parent] = true;
            }
        }
        if let Some(index) = has_child.iter().position(|&has_child| !has_child) {
            return Unit::new(layer + 1, index).forbid(EditFault::Childless);
        }
    }
    Ok(())
}

/// The structure of layers that have passed [`check_layers`].
pub(super) fn structure_of<'a>(layers: impl Iterator<Item = &'a [UnitParameters]> + Clone) -> Structure {
    let visible = layers.clone().next().map_or(0, <[_]>::len);
    let edges = layers.enumerate().flat_map(|(layer, units)| {
        units.iter().enumerate().flat_map(move |(child, unit)| {
            unit.parents.iter().map(move |link| Edge { layer, child, parent: link.unit })
        })
    });
    Structure::from_edges(visible, edges).expect("a net's layers are kept valid")
}

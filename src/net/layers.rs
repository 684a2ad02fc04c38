//! Layers of units, and what makes them a valid structure.

use super::{Moments, Parts, Unit, UnitId, UnitParameters};
use crate::error::{EditFault, Result, check};
use crate::math::parallel::Scratch;
use crate::prior::{Edge, Structure};

/// One layer's units. Each matrix holds a unit's rows side by side, unit after unit.
#[derive(Debug, Clone, Default)]
pub(crate) struct Layer {
    pub units: Vec<UnitParameters>,
    pub ids: Vec<UnitId>,
    pub frozen: Vec<Parts>,
    pub states: Vec<f64>,
    /// Empty in the visible layer.
    pub outputs: Vec<f64>,
    pub moments: Scratch<Moments>,
}

impl AsRef<[UnitParameters]> for Layer {
    fn as_ref(&self) -> &[UnitParameters] {
        &self.units
    }
}

/// Checks what [`Network::new`](super::Network::new) promises, of units whose parents are in order.
pub(crate) fn check_layers(
    layers: &[impl AsRef<[UnitParameters]>],
    precision_bounds: (f64, f64),
    choices: usize,
) -> Result<()> {
    check::some("the number of layers", layers.len())?;
    for (layer, units) in layers.iter().map(AsRef::as_ref).enumerate() {
        check::some("a layer's width", units.len())?;
        for (index, unit) in units.iter().enumerate() {
            unit.check(Unit::new(layer, index), precision_bounds)?;
            check::index("activation", unit.activation, if layer == 0 { 1 } else { choices })?;
        }
        count_children(
            layer,
            units,
            &mut vec![0; layers.get(layer + 1).map_or(0, |above| above.as_ref().len())],
        )?;
    }
    Ok(())
}

/// Counts each parent's `children` among a layer's units. Refuses parents that are out of order, unknown or childless.
pub(super) fn count_children(layer: usize, units: &[UnitParameters], children: &mut [usize]) -> Result<()> {
    for (index, unit) in units.iter().enumerate() {
        if !unit.parents.is_sorted_by(|a, b| a.unit < b.unit) {
            return Unit::new(layer, index).forbid(EditFault::DuplicateEdge);
        }
        if let Some(last) = unit.parents.last() {
            check::index("parent", last.unit, children.len())?;
        }
        unit.parents.iter().for_each(|link| children[link.unit] += 1);
    }
    let childless = children.iter().position(|&count| count == 0);
    childless.map_or(Ok(()), |index| Unit::new(layer + 1, index).forbid(EditFault::Childless))
}

/// The structure of layers that have passed [`check_layers`].
pub(super) fn structure_of(layers: &[impl AsRef<[UnitParameters]>]) -> Structure {
    let visible = layers[0].as_ref().len();
    let edges = layers.iter().map(AsRef::as_ref).enumerate().flat_map(|(layer, units)| {
        units.iter().enumerate().flat_map(move |(child, unit)| {
            unit.parents.iter().map(move |link| Edge { layer, child, parent: link.unit })
        })
    });
    Structure::from_edges(visible, edges).expect("a net's layers are kept valid")
}

//! Carries out an elementary change, and gives back its inverse.

use std::sync::Mutex;

use super::change::Change;
use super::layers::Layer;
use super::panics::write_outputs;
use super::{NetState, Parts, Unit, UnitId, UnitParameters};

/// With this many rows, the room that rejected births leave in each layer is too much memory to keep.
const LONG_COLUMN: usize = 1 << 18;
/// Spare columns hold about this many values at most. A few serve nearly every edit, and each is as long as the data.
const MOST_SPARE_VALUES: usize = 1 << 20;

impl NetState {
    pub(super) fn apply(&mut self, change: Change) -> Change {
        let rows = self.rows();
        match change {
            Change::Bias(unit, bias) => {
                Change::Bias(unit, std::mem::replace(&mut self.unit_mut(unit).bias, bias))
            }
            Change::Precision(unit, precision) => {
                Change::Precision(unit, std::mem::replace(&mut self.unit_mut(unit).precision, precision))
            }
            Change::Activation(unit, choice) => {
                let old = std::mem::replace(&mut self.unit_mut(unit).activation, choice);
                self.refresh_outputs(unit, unit.index * rows..(unit.index + 1) * rows);
                Change::Activation(unit, old)
            }
            Change::Weight { child, parent, weight } => {
                let old = self.unit_mut(child).replace_weight(parent, weight);
                if weight.is_some() != old.is_some() {
                    let children = &mut self.counts.of_parents_mut(child.layer)[parent];
                    let step = |count: usize| if weight.is_some() { count + 1 } else { count - 1 };
                    (*children, self.edges) = (step(*children), step(self.edges));
                    self.layers[child.layer].moments.0.edges_changed();
                }
                Change::Weight { child, parent, weight: old }
            }
            Change::State { unit, row, value } => {
                let at = unit.index * rows + row;
                let old = std::mem::replace(&mut self.layers[unit.layer].states[at], value);
                self.refresh_outputs(unit, at..at + 1);
                Change::State { unit, row, value: old }
            }
            Change::States(unit, mut states) => {
                let column = unit.index * rows..(unit.index + 1) * rows;
                self.layers[unit.layer].states[column.clone()].swap_with_slice(&mut states);
                self.refresh_outputs(unit, column);
                Change::States(unit, states)
            }
            Change::Hyper { layer, hyper, value } => Change::Hyper {
                layer,
                hyper,
                value: std::mem::replace(&mut self.hyper.layers[layer][hyper], value),
            },
            Change::Push { layer, id, bias, precision, activation, states } => {
                let parents = self.spares.0.links.pop().unwrap_or_default();
                self.push_unit(layer, id, UnitParameters { bias, precision, parents, activation }, states);
                Change::Pop { layer }
            }
            Change::Pop { layer } => self.pop_unit(layer),
            Change::Swap { layer, first, second } => {
                self.swap_units(layer, first, second);
                Change::Swap { layer, first, second }
            }
        }
    }

    /// Keeps a finished change's buffer for the next edit.
    pub(super) fn recycle(&mut self, change: Change) {
        if let Change::States(_, column) | Change::Push { states: column, .. } = change {
            self.recycle_column(column);
        }
    }

    fn recycle_column(&mut self, column: Vec<f64>) {
        if self.spares.0.columns.len() * self.rows() < MOST_SPARE_VALUES {
            self.spares.0.columns.push(column);
        }
    }

    /// A buffer with an entry for each row.
    pub(super) fn spare_column(&mut self) -> Vec<f64> {
        self.spares.0.columns.pop().unwrap_or_else(|| vec![0.0; self.rows()])
    }

    fn unit_mut(&mut self, unit: Unit) -> &mut UnitParameters {
        &mut self.layers[unit.layer].units[unit.index]
    }

    fn refresh_outputs(&mut self, Unit { layer, index }: Unit, entries: std::ops::Range<usize>) {
        self.states_changed(layer);
        if layer == 0 {
            return;
        }
        let Layer { units, states, outputs, .. } = &mut self.layers[layer];
        let activation = self.model.activations().of(layer, units[index].activation);
        if let Some(panic) = write_outputs(activation, &states[entries.clone()], &mut outputs[entries]) {
            self.spares.0.panic.get_or_insert(Mutex::new(panic));
        }
    }

    fn push_unit(&mut self, layer: usize, id: UnitId, parameters: UnitParameters, states: Vec<f64>) {
        if layer + 1 == self.layers.len() {
            self.layers.push(Layer::default());
        }
        let stored = &mut self.layers[layer];
        stored.units.push(parameters);
        stored.ids.push(id);
        stored.frozen.push(Parts::empty());
        let column = stored.states.len()..stored.states.len() + states.len();
        for matrix in [&mut stored.states, &mut stored.outputs] {
            // Doubling would hold twice the memory that the layer needs.
            if matrix.capacity() < column.end {
                matrix.reserve_exact(states.len() + matrix.len() / 8);
            }
            matrix.extend_from_slice(&states);
        }
        self.counts.of_parents_mut(layer - 1).push(0);
        self.refresh_outputs(Unit::new(layer, self.layers[layer].units.len() - 1), column);
        self.recycle_column(states);
    }

    fn pop_unit(&mut self, layer: usize) -> Change {
        let mut states = self.spare_column();
        let stored = &mut self.layers[layer];
        let last = stored.units.len() - 1;
        let (UnitParameters { bias, precision, parents, activation }, id) =
            (stored.units.remove(last), stored.ids.remove(last));
        stored.frozen.pop();
        let kept = last * states.len();
        states.copy_from_slice(&stored.states[kept..]);
        for matrix in [&mut stored.states, &mut stored.outputs] {
            matrix.truncate(kept);
            if states.len() >= LONG_COLUMN {
                matrix.shrink_to_fit();
            }
        }
        self.counts.of_parents_mut(layer - 1).pop();
        self.spares.0.links.push(parents);
        self.states_changed(layer);
        Change::Push { layer, id, bias, precision, activation, states }
    }

    /// `first` is below `second`.
    fn swap_units(&mut self, layer: usize, first: usize, second: usize) {
        let rows = self.rows();
        let stored = &mut self.layers[layer];
        stored.units.swap(first, second);
        stored.ids.swap(first, second);
        stored.frozen.swap(first, second);
        for matrix in [&mut stored.states, &mut stored.outputs] {
            let (before, from_second) = matrix.split_at_mut(second * rows);
            before[first * rows..][..rows].swap_with_slice(&mut from_second[..rows]);
        }
        self.counts.of_parents_mut(layer - 1).swap(first, second);
        for child in &mut self.layers[layer - 1].units {
            let from_first = child.replace_weight(first, None);
            let from_second = child.replace_weight(second, from_first);
            child.replace_weight(first, from_second);
        }
        self.states_changed(layer);
    }
}

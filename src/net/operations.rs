//! What an edit can change, and the checks that keep the net valid.

use rand::Rng;

use super::change::Change;
use super::units::check_precision;
use super::{Edit, Hyper, LayerPriors, Link, NetState, Parts, Unit, UnitId, UnitParameters};
use crate::error::{EditFault, Error, Result, check};
use crate::prior::checked_birth_rate;

/// A hidden unit to be added, given in full.
#[derive(Debug, Clone, PartialEq)]
pub struct NewUnit {
    /// Its layer, from 1 up to one past the top.
    pub layer: usize,
    /// Its bias, precision and edges from existing parents.
    pub parameters: UnitParameters,
    /// Its edges to children: at least one.
    pub children: Vec<Link>,
    /// Its state in each row.
    pub states: Vec<f64>,
}

/// Errors, for every method that edits: the unit does not exist, the part is frozen, a value is not
/// finite, or a limit would be broken (see [`Error::is_past_limit`](crate::Error::is_past_limit)).
impl Edit<'_> {
    /// Sets a unit's bias.
    pub fn set_bias(&mut self, unit: Unit, bias: f64) -> Result<()> {
        self.check_free(unit, Parts::BIASES)?;
        self.record(Change::Bias(unit, unit.finite("bias", bias)?));
        Ok(())
    }

    /// Sets a unit's noise precision.
    pub fn set_precision(&mut self, unit: Unit, precision: f64) -> Result<()> {
        self.check_free(unit, Parts::PRECISIONS)?;
        check_precision(unit, precision, self.precision_bounds)?;
        self.record(Change::Precision(unit, precision));
        Ok(())
    }

    /// Gives a hidden unit another of the net's [choices of activation](super::Builder::activation_choices). Its states stay.
    pub fn set_activation(&mut self, unit: Unit, choice: usize) -> Result<()> {
        self.check_hidden(unit)?;
        self.check_free(unit, Parts::PRECISIONS)?;
        check::index("activation", choice, self.activation_choices())?;
        self.atomically(|edit| {
            edit.record(Change::Activation(unit, choice));
            unit.finite_in_rows("output", 0, edit.outputs_of(unit))
        })
    }

    /// Sets the weight of the edge to `child` from the unit at index `parent` in the layer above,
    /// adding the edge if it is not there.
    pub fn set_weight(&mut self, child: Unit, parent: usize, weight: f64) -> Result<()> {
        self.check_free(child, Parts::WEIGHTS)?;
        check::index("parent", parent, self.width(child.layer + 1))?;
        if self.unit(child)?.weight(parent).is_none() {
            self.check_free(child, Parts::STRUCTURE)?;
            self.limits.check(0, 0, self.edges + 1)?;
        }
        self.record(Change::Weight { child, parent, weight: Some(child.finite("weight", weight)?) });
        Ok(())
    }

    /// Sets a unit's state in one row. A visible one is net of any inputs' effects, as [`states`](NetState::states) are,
    /// and one that its cell does not allow is [past a limit](Error::is_past_limit).
    pub fn set_state(&mut self, unit: Unit, row: usize, state: f64) -> Result<()> {
        self.check_states(unit)?;
        check::index("row", row, self.rows())?;
        self.atomically(|edit| {
            unit.finite_in_rows("state", row, &[state])?;
            edit.record(Change::State { unit, row, value: state });
            if unit.layer == 0 {
                edit.check_cells(unit, row..=row)
            } else {
                unit.finite_in_rows("output", row, &edit.outputs_of(unit)[row..=row])
            }
        })
    }

    /// Sets a unit's state in every row, as [`set_state`](Self::set_state) would.
    pub fn set_states(&mut self, unit: Unit, states: &[f64]) -> Result<()> {
        check::length("states", states.len(), self.rows())?;
        self.write_states(unit, |_, column| {
            column.copy_from_slice(states);
            Ok(())
        })
    }

    /// The same without a buffer of your own: `fill` gets the net, and a copy of the unit's states to overwrite.
    /// Frozen states can be set only in a unit that this edit added.
    pub fn write_states(
        &mut self,
        unit: Unit,
        fill: impl FnOnce(&NetState, &mut [f64]) -> Result<()>,
    ) -> Result<()> {
        self.check_states(unit)?;
        let mut column = self.net.spare_column();
        column.copy_from_slice(self.states_of(unit));
        fill(self.net, &mut column)?;
        unit.finite_in_rows("state", 0, &column)?;
        if unit.layer > 0 {
            return self.atomically(|edit| {
                edit.record(Change::States(unit, column));
                unit.finite_in_rows("output", 0, edit.outputs_of(unit))
            });
        }
        let pairs = column.iter().zip(self.states_of(unit)).enumerate();
        let moved: Vec<usize> = pairs.filter(|(_, (new, old))| new != old).map(|(row, _)| row).collect();
        self.atomically(|edit| {
            edit.record(Change::States(unit, column));
            edit.check_cells(unit, moved)
        })
    }

    /// Sets one of an occupied layer's hyperparameters, unless its hyperprior fixes it.
    ///
    /// A positive one is priced by its density on the natural scale, though its prior is normal in the logarithm.
    /// So a random walk on the logarithm needs the proposal term ln(new/old).
    pub fn set_hyperparameter(&mut self, layer: usize, hyper: Hyper, value: f64) -> Result<()> {
        check::index("layer", layer, self.depth() + 1)?;
        if self.frozen().contains(Parts::HYPERPARAMETERS) {
            return Unit::new(layer, 0).forbid(EditFault::Frozen);
        }
        if self.hyper.priors[hyper].layer_spread == 0.0 {
            return Unit::new(layer, 0).forbid(EditFault::FixedHyperparameter);
        }
        if hyper.check(value)? > self.hyper.priors.ceiling(layer, hyper) {
            return Err(Error::HyperparametersOutOfBounds { layer });
        }
        self.record(Change::Hyper { layer, hyper, value });
        Ok(())
    }

    /// Removes an edge, and with it every ancestor that is left without children.
    pub fn remove_edge(&mut self, child: Unit, parent: usize) -> Result<()> {
        self.atomically(|edit| {
            edit.unlink(child, parent)?;
            edit.remove_childless(child.layer + 1)
        })
    }

    /// Removes a hidden unit, and with it every ancestor that is left without children.
    pub fn remove_unit(&mut self, unit: Unit) -> Result<()> {
        self.check_hidden(unit)?;
        self.atomically(|edit| {
            for index in 0..edit.width(unit.layer - 1) {
                if edit.layer(unit.layer - 1)[index].weight(unit.index).is_some() {
                    edit.unlink(Unit::new(unit.layer - 1, index), unit.index)?;
                }
            }
            edit.remove_childless(unit.layer)
        })
    }

    /// The priors of a layer, up to one past the top. That one's hyperparameters are drawn from their prior when
    /// first needed, with the density by which [`ln_hyperparameters`](NetState::ln_hyperparameters) changes once
    /// it has a unit. They go with the edit unless it does.
    pub fn open_layer(&mut self, layer: usize, rng: &mut dyn Rng) -> Result<LayerPriors> {
        self.net.open_layer(check::index("layer", layer, self.depth() + 2)?, rng)?;
        Ok(self.hyper.layers[layer])
    }

    /// Adds a hidden unit, and [opens](Self::open_layer) its layer if need be.
    ///
    /// ```
    /// use cibp::net::{Link, NewUnit};
    /// use cibp::prelude::*;
    ///
    /// # let mut rng = StdRng::seed_from_u64(1);
    /// # let data = Dataset::from_matrix(&DMatrix::from_fn(9, 2, |row, column| (row * row + column) as f64))?;
    /// # let mut net = DeepBeliefNet::builder(data).build(&mut rng)?;
    /// let mut edit = net.edit();
    /// let parameters = edit.open_layer(1, &mut rng)?.draw_unit(&mut rng);
    /// let children = vec![Link { unit: 0, weight: 0.5 }, Link { unit: 1, weight: -0.5 }];
    /// let states = vec![parameters.bias; edit.rows()];
    /// edit.add_unit(&NewUnit { layer: 1, parameters, children, states }, &mut rng)?;
    /// // A kernel would now weigh `edit.ln_density_change()` against the density of all that it drew.
    /// edit.commit();
    /// assert_eq!(net.hidden_widths(), [1]);
    /// # Ok::<(), cibp::Error>(())
    /// ```
    pub fn add_unit(&mut self, new: &NewUnit, rng: &mut dyn Rng) -> Result<Unit> {
        let unit = Unit::new(check::index("layer", new.layer, self.depth() + 2)?, self.width(new.layer));
        if new.layer == 0 {
            return unit.forbid(EditFault::Visible);
        }
        if new.children.is_empty() {
            return unit.forbid(EditFault::Childless);
        }
        check::length("states", new.states.len(), self.rows())?;
        self.check_room_for(unit)?;
        self.net.open_layer(new.layer, rng)?;
        self.atomically(|edit| {
            edit.push_unit(unit, &new.parameters)?;
            new.parameters
                .parents
                .iter()
                .try_for_each(|link| edit.set_weight(unit, link.unit, link.weight))?;
            new.children.iter().try_for_each(|link| {
                edit.set_weight(Unit::new(unit.layer - 1, link.unit), unit.index, link.weight)
            })?;
            edit.set_states(unit, &new.states)?;
            Ok(unit)
        })
    }

    /// Adds a unit with this bias and precision. It still needs a child and its states.
    pub(super) fn push_unit(&mut self, unit: Unit, parameters: &UnitParameters) -> Result<()> {
        parameters.check(unit, self.precision_bounds)?;
        check::index("activation", parameters.activation, self.activation_choices())?;
        let (id, mut states) = (UnitId(self.next_id), self.net.spare_column());
        // The activation sees them, and a spare may hold what it refused.
        states.fill(0.0);
        self.net.next_id += 1;
        self.record(Change::Push {
            layer: unit.layer,
            id,
            bias: parameters.bias,
            precision: parameters.precision,
            activation: parameters.activation,
            states,
        });
        Ok(())
    }

    pub(super) fn check_room_for(&self, unit: Unit) -> Result<()> {
        let (prior, below) = (self.structure_prior(), unit.layer - 1);
        if !prior.allows_parents(below)
            || checked_birth_rate(prior, below, self.width(below), unit.index)? == 0.0
        {
            return unit.forbid(EditFault::LayerIsFull);
        }
        Ok(self.limits.check(unit.layer, unit.index + 1, 0)?)
    }

    fn unlink(&mut self, child: Unit, parent: usize) -> Result<()> {
        self.check_free(child, Parts::STRUCTURE | Parts::WEIGHTS)?;
        if self.unit(child)?.weight(parent).is_none() {
            return child.forbid(EditFault::NoSuchEdge);
        }
        self.record(Change::Weight { child, parent, weight: None });
        Ok(())
    }

    fn remove_childless(&mut self, lowest: usize) -> Result<()> {
        for layer in lowest..=self.depth() {
            while let Some(index) =
                self.counts.of_parents(layer - 1).iter().rposition(|&children| children == 0)
            {
                let (child, last) = (Unit::new(layer, index), self.layers[layer].units.len() - 1);
                if !self.layers[layer].frozen[index].is_empty() {
                    return child.forbid(EditFault::Frozen);
                }
                while let Some(&Link { unit: parent, .. }) = self.layers[layer].units[index].parents.last() {
                    self.record(Change::Weight { child, parent, weight: None });
                }
                if index < last {
                    self.record(Change::Swap { layer, first: index, second: last });
                }
                self.record(Change::Pop { layer });
            }
        }
        Ok(())
    }

    pub(super) fn check_free(&self, unit: Unit, parts: Parts) -> Result<()> {
        self.unit(unit)?;
        if self.frozen_in(unit).intersects(parts) { unit.forbid(EditFault::Frozen) } else { Ok(()) }
    }

    fn check_hidden(&self, unit: Unit) -> Result<()> {
        self.unit(unit)?;
        if unit.layer == 0 { unit.forbid(EditFault::Visible) } else { Ok(()) }
    }

    fn check_cells(&self, unit: Unit, rows: impl IntoIterator<Item = usize>) -> Result<()> {
        let column = self.data.schema.owner(unit.index);
        if rows.into_iter().all(|row| self.cell_is_met(row, column)) {
            Ok(())
        } else {
            unit.forbid(EditFault::OutsideCell)
        }
    }

    fn check_states(&self, unit: Unit) -> Result<()> {
        if unit.layer == 0 {
            return self.check_free(unit, Parts::VISIBLE_STATES);
        }
        self.unit(unit)?;
        let is_newborn = self.ids(unit.layer)[unit.index].0 >= self.first_new_id;
        if is_newborn { Ok(()) } else { self.check_free(unit, Parts::HIDDEN_STATES) }
    }
}

//! New units from the prior, and the hyperparameters of the layers that they open.

use rand::Rng;

use super::choices::draw_choice;
use super::simulation::draw_states;
use super::spares::Seating;
use super::{Edit, NetState, Parts, Unit, UnitParameters};
use crate::error::{Error, Result};
use crate::prior::{Edge, seat_unit};

impl Edit<'_> {
    /// Gives `child` a new parent, by an edge of this weight, and draws all else from the prior:
    /// the parent's edges from existing units, its new ancestors, and their parameters and states.
    ///
    /// With the weight drawn from its prior too, a birth at a uniformly chosen child of `K` has the
    /// ratio λK/(S + 1) times that of the child's [`ln_unit_likelihood`](NetState::ln_unit_likelihood),
    /// where λ is the [`birth_rate`](NetState::birth_rate) and S counts the
    /// [`singletons`](NetState::singletons), both before the birth.
    ///
    /// # Errors
    /// As for the other edits. A draw [past a limit](Error::is_past_limit) is a rejected birth.
    pub fn add_parent_from_prior(&mut self, child: Unit, weight: f64, rng: &mut dyn Rng) -> Result<Unit> {
        self.add_drawn_parent(child, weight, true, rng)
    }

    /// As [`add_parent_from_prior`](Self::add_parent_from_prior), but the new parent has no parents of its own.
    ///
    /// # Errors
    /// As for that.
    pub fn add_root_from_prior(&mut self, child: Unit, weight: f64, rng: &mut dyn Rng) -> Result<Unit> {
        self.add_drawn_parent(child, weight, false, rng)
    }

    /// Gives `child` a parentless parent with this bias, precision and activation, by an edge of weight 0.
    /// Its states are drawn from their prior, and so are the hyperparameters of a layer that it opens.
    ///
    /// # Errors
    /// As for [`add_parent_from_prior`](Self::add_parent_from_prior).
    pub fn add_root(&mut self, child: Unit, parameters: &UnitParameters, rng: &mut dyn Rng) -> Result<Unit> {
        self.check_free(child, Parts::STRUCTURE | Parts::WEIGHTS)?;
        let parent = Unit::new(child.layer + 1, self.width(child.layer + 1));
        self.check_room_for(parent)?;
        self.net.open_layer(parent.layer, rng)?;
        self.atomically(|edit| {
            edit.push_unit(parent, parameters)?;
            edit.set_weight(child, parent.index, 0.0)?;
            edit.draw_states_from_prior(parent, rng).map(|()| parent)
        })
    }

    fn add_drawn_parent(
        &mut self,
        child: Unit,
        weight: f64,
        has_ancestry: bool,
        rng: &mut dyn Rng,
    ) -> Result<Unit> {
        self.check_free(child, Parts::STRUCTURE | Parts::WEIGHTS)?;
        let parent = Unit::new(child.layer + 1, self.width(child.layer + 1));
        self.check_room_for(parent)?;
        let mut spares = std::mem::take(&mut self.net.spares.0.seating);
        // Seating comes first, so that an endless ancestry is refused before it is given states.
        let added = self.net.seat_ancestry(parent, has_ancestry, &mut spares, rng).and_then(|()| {
            self.atomically(|edit| {
                edit.add_seated(parent.layer, &spares, rng)?;
                edit.set_weight(child, parent.index, weight)
            })
        });
        self.net.spares.0.seating = spares;
        added.map(|()| parent)
    }

    fn add_seated(&mut self, lowest: usize, seating: &Seating, rng: &mut dyn Rng) -> Result<()> {
        let new_units = || {
            let layers = seating.new_units.iter().cloned().enumerate();
            layers.flat_map(|(above, indices)| indices.map(move |index| Unit::new(lowest + above, index)))
        };
        for unit in new_units() {
            let parameters = self.hyper.layers[unit.layer].draw_unit(rng);
            let parameters = parameters.with_activation(draw_choice(
                self.layer(unit.layer),
                self.activation_choices(),
                rng,
            ));
            self.push_unit(unit, &parameters)?;
        }
        for &Edge { layer, child, parent } in &seating.edges {
            let weight = self.weight_prior(layer).draw(rng);
            self.set_weight(Unit::new(layer, child), parent, weight)?;
        }
        new_units().rev().try_for_each(|unit| self.draw_states_from_prior(unit, rng))
    }

    fn draw_states_from_prior(&mut self, unit: Unit, rng: &mut dyn Rng) -> Result<()> {
        self.write_states(unit, |net, states| {
            let above = &net.layers[unit.layer + 1].outputs;
            draw_states(&net.layer(unit.layer)[unit.index], 1.0, above, states, rng);
            Ok(())
        })
    }
}

impl NetState {
    fn seat_ancestry(
        &mut self,
        newborn: Unit,
        has_ancestry: bool,
        seating: &mut Seating,
        rng: &mut dyn Rng,
    ) -> Result<()> {
        let Seating { new_units, edges, children, taken } = seating;
        new_units.clear();
        edges.clear();
        let (mut layer, mut arrivals) = (newborn.layer, newborn.index..newborn.index + 1);
        while !arrivals.is_empty() {
            self.open_layer(layer, rng)?;
            new_units.push(arrivals.clone());
            let prior = self.model.prior();
            if !has_ancestry || !prior.allows_parents(layer) {
                break;
            }
            children.clear();
            children.extend_from_slice(self.counts.of_parents(layer));
            let old_parents = children.len();
            for child in arrivals {
                let check_size = |parents: usize, own_edges: usize| {
                    // The one is the newborn's edge to its child.
                    let edge_count = (self.edges + 1 + edges.len()).saturating_add(own_edges);
                    self.limits.check(layer + parents.min(1), parents, edge_count)
                };
                seat_unit(prior, layer, child + 1, children, taken, check_size, rng)?;
                edges.extend(taken.iter().map(|&parent| Edge { layer, child, parent }));
            }
            (layer, arrivals) = (layer + 1, old_parents..children.len());
        }
        Ok(())
    }

    /// Draws the hyperparameters of `layer`, unless it has them. All layers below it have theirs.
    pub(super) fn open_layer(&mut self, layer: usize, rng: &mut dyn Rng) -> Result<()> {
        if layer < self.hyper.layers.len() {
            return Ok(());
        }
        if !self.model.prior_mut().open_layer(layer, rng) {
            self.model.prior_mut().close_layers(layer);
            return Err(Error::HyperparametersOutOfBounds { layer });
        }
        self.hyper.open_layer(rng);
        if !self.hyper.is_within_bounds(layer) {
            self.close_layers_from(layer);
            return Err(Error::HyperparametersOutOfBounds { layer });
        }
        Ok(())
    }

    pub(super) fn close_layers_from(&mut self, first_empty: usize) {
        self.hyper.layers.truncate(first_empty);
        self.model.prior_mut().close_layers(first_empty);
    }
}

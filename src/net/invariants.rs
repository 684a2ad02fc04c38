//! What makes a net valid.

use std::collections::HashSet;

use super::layers::{check_layers, count_children, structure_of};
use super::simulation::checked_outputs;
use super::{Hyper, NetState, Unit, UnitParameters};
use crate::error::{Compared, EditFault, Error, Result, check};
use crate::prior::ChildCounts;

fn require(holds: bool, difference: &str) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::Mismatch { what: Compared::Records, difference: difference.into() })
    }
}

impl NetState {
    /// Checks every invariant, and every cache against recomputation. It passes after any sequence
    /// of public calls, so it is for property tests, and for nets loaded from a file.
    ///
    /// # Errors
    /// The first fault found.
    pub fn validate(&self) -> Result<()> {
        self.check_settings()?;
        self.data.schema.check(&self.data.values)?;
        let layers = self.occupied();
        let (counts, edges) = self.check_units(layers)?;
        let same_counts =
            (0..layers.len()).all(|layer| counts.of_parents(layer) == self.counts.of_parents(layer));
        require(same_counts && edges == self.edges, "the edge counts are stale")?;
        let above = &self.layers[layers.len()..];
        require(
            !above.is_empty() && above.iter().all(|layer| layer.units.is_empty()),
            "there are units above an empty layer",
        )?;
        require(self.open_cells == self.open_cell_counts(), "the counts of open cells are stale")?;
        self.check_inverse_temperature(self.inverse_temperature)?;

        check::length("layers of hyperparameters", self.hyper.layers.len(), layers.len())?;
        let prior = self.model.prior();
        if let Some(open) = prior.open_layers() {
            let expected = (0..layers.len()).filter(|&layer| prior.allows_parents(layer)).count();
            check::length("open layers in the prior", open, expected)?;
        }
        check::that(
            self.next_id < 1 << 63,
            "the number of unit names used",
            self.next_id as f64,
            "below 2⁶³",
        )?;
        for priors in self.hyper.layers.iter().chain([&self.hyper.global]) {
            Hyper::ALL.into_iter().try_for_each(|hyper| hyper.check(priors[hyper]).map(drop))?;
        }

        let mut ids = HashSet::new();
        for (index, layer) in layers.iter().enumerate() {
            check::length("unit names", layer.ids.len(), layer.units.len())?;
            check::length("sets of frozen parts", layer.frozen.len(), layer.units.len())?;
            check::length("states", layer.states.len(), layer.units.len() * self.rows())?;
            require(
                layer.ids.iter().all(|id| id.0 < self.next_id && ids.insert(id)),
                "a unit's name is reused",
            )?;
            let fresh = index == 0
                || layer.outputs
                    == checked_outputs(
                        self.model.activations(),
                        index,
                        &layer.units,
                        &layer.states,
                        self.rows(),
                    )?;
            require(fresh, "the outputs are stale")?;
            let above = &self.layers[index + 1].outputs;
            require(
                layer.moments.0.is_sound(&layer.units, &layer.states, above, self.rows()),
                "the Gram matrices are stale",
            )?;
        }
        self.units().try_for_each(|unit| unit.finite_in_rows("state", 0, self.states_of(unit)))?;
        self.effects.check(&self.data)?;
        require(self.visible_states_meet_cells(), "a visible state does not match its cell")
    }

    pub(super) fn check_settings(&self) -> Result<()> {
        let (lowest, highest) = self.precision_bounds;
        check::positive("the lowest precision", lowest)?;
        check::that(
            highest > lowest && highest.is_finite(),
            "the highest precision",
            highest,
            "finite and above the lowest",
        )?;
        self.hyper.priors.check()
    }

    /// Checks these layers against the data, the prior and the limits. Gives their child counts and number of edges.
    pub(super) fn check_units(
        &self,
        layers: &[impl AsRef<[UnitParameters]>],
    ) -> Result<(ChildCounts, usize)> {
        check_layers(layers, self.precision_bounds, self.activation_choices())?;
        let width = |layer: usize| layers[layer].as_ref().len();
        let mut counts =
            ChildCounts::new(check::length("visible units", width(0), self.data.schema.visible_units())?);
        let (prior, depth, mut edges) = (self.model.prior(), layers.len() - 1, 0);
        for (layer, units) in layers[..depth].iter().enumerate() {
            if !prior.allows_parents(layer) {
                return Unit::new(layer + 1, 0).forbid(EditFault::LayerIsFull);
            }
            let children = counts.of_parents_mut(layer);
            children.resize(width(layer + 1), 0);
            count_children(layer, units.as_ref(), children)?;
            edges += children.iter().sum::<usize>();
        }
        self.limits.check(depth, (1..=depth).map(width).max().unwrap_or(0), edges)?;
        if prior.fixed_structure().is_some_and(|fixed| *fixed != structure_of(layers)) {
            return Err(Error::Mismatch {
                what: Compared::Structures,
                difference: "the net's is not the one that its prior fixes".into(),
            });
        }
        Ok((counts, edges))
    }
}

//! A layer's parameters with their Gram matrices, for kernels that update a whole layer.

use super::density::effective_rows;
use super::layers::Layer;
use super::moments::Coverage;
use super::{LayerPriors, Moments, NetState, Parts, UnitParameters, WeightPrior};
use crate::prior::StructurePrior;

/// One layer's regressions on the layer above, lent to a kernel that moves many at once.
pub(crate) struct Regressions<'a> {
    pub layer: usize,
    pub rows: usize,
    pub moments: &'a Moments,
    pub priors: LayerPriors,
    pub weights: WeightPrior,
    pub precision_bounds: (f64, f64),
    /// The tempering factor on this layer's squared errors.
    pub power: f64,
    open_cells: &'a [usize],
    frozen: Parts,
    frozen_by_unit: &'a [Parts],
    pub prior: &'a dyn StructurePrior,
}

impl Regressions<'_> {
    pub fn frozen(&self, child: usize) -> Parts {
        self.frozen | self.frozen_by_unit[child]
    }

    /// Twice the power of the child's precision in the density of its states.
    pub fn effective_rows(&self, child: usize) -> f64 {
        effective_rows(self.rows, if self.layer == 0 { self.open_cells[child] } else { 0 }, self.power)
    }
}

impl NetState {
    /// Lends a layer's parameters and its parents' child counts, with fresh moments: for every
    /// pair of child and parent if `all_pairs`, which changing edges needs, and otherwise for edges.
    /// The kernel must keep the counts true, and leave each parent a child.
    pub(crate) fn with_regressions<T>(
        &mut self,
        layer: usize,
        all_pairs: bool,
        kernel: impl FnOnce(&Regressions<'_>, &mut [UnitParameters], &mut [usize]) -> T,
    ) -> T {
        let (rows, power, frozen) = (self.rows(), self.power_in(layer), self.frozen());
        let (lower, upper) = self.layers.split_at_mut(layer + 1);
        let Layer { units, states, moments, frozen: frozen_by_unit, .. } = &mut lower[layer];
        let wanted = if all_pairs { Coverage::AllPairs } else { Coverage::Edges };
        moments.0.refresh(units, states, &upper[0].outputs, rows, wanted);
        let regressions = Regressions {
            layer,
            rows,
            moments: &moments.0,
            priors: self.hyper.layers[layer],
            weights: self.hyper.weight_prior(layer),
            precision_bounds: self.precision_bounds,
            power,
            open_cells: &self.open_cells,
            frozen,
            frozen_by_unit,
            prior: self.model.prior(),
        };
        let children = self.counts.of_parents_mut(layer);
        self.edges -= children.iter().sum::<usize>();
        let result = kernel(&regressions, units, children);
        self.edges += children.iter().sum::<usize>();
        result
    }

    /// Marks as stale every product that a layer's states enter.
    pub(crate) fn states_changed(&mut self, layer: usize) {
        self.layers[layer.saturating_sub(1)..=layer]
            .iter_mut()
            .for_each(|layer| layer.moments.0.states_changed());
    }
}

//! A layer's parameters with their Gram matrices, for kernels that update a whole layer.

use super::density::effective_rows;
use super::layers::{Layer, count_children};
use super::{LayerPriors, Moments, NetState, Parts, Products, Unit, UnitParameters, WeightPrior};
use crate::error::{EditFault, Result, check};
use crate::math::parallel::refill;

/// One layer's regressions on the layer above. See [`NetState::update_layer`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Regressions<'a> {
    /// The net, as it was before the update.
    pub net: &'a NetState,
    /// The layer of the children.
    pub layer: usize,
    /// The number of rows.
    pub rows: usize,
    /// Their sums of products.
    pub moments: &'a Moments,
    /// The priors on the layer's biases and precisions.
    pub priors: LayerPriors,
    /// That on its weights.
    pub weights: WeightPrior,
    /// The tempering factor on its squared errors.
    pub power: f64,
    frozen: Parts,
}

impl Regressions<'_> {
    /// The parts frozen in one child.
    pub fn frozen(&self, child: usize) -> Parts {
        self.frozen | self.net.layers[self.layer].frozen.get(child).copied().unwrap_or_default()
    }

    /// Twice the power of the child's precision in the density of its states. Untempered, it is the number of rows.
    pub fn effective_rows(&self, child: usize) -> f64 {
        let open = self.net.open_cells.get(child).filter(|_| self.layer == 0);
        effective_rows(self.rows, open.copied().unwrap_or(0), self.power)
    }
}

impl NetState {
    /// Lends `kernel` a copy of a layer's parameters with their Gram matrices, and keeps what it leaves. The matrices are
    /// cached until a state moves, so such kernels share one pass over the rows. It may change weights, biases, precisions and
    /// edges, but must keep parents in order and leave each a child.
    ///
    /// ```
    /// use cibp::net::Products;
    /// use cibp::prelude::*;
    ///
    /// # let mut rng = StdRng::seed_from_u64(1);
    /// # let data = Dataset::from_matrix(&DMatrix::from_fn(9, 2, |row, column| (row * row + column) as f64))?;
    /// # let mut net = DeepBeliefNet::builder(data).build(&mut rng)?;
    /// net.update_layer(0, Products::Edges, |layer, units| {
    ///     units.iter_mut().zip(&layer.moments.child_means).for_each(|(unit, &mean)| unit.bias = mean);
    ///     Ok(())
    /// })?;
    /// # Ok::<(), cibp::Error>(())
    /// ```
    ///
    /// # Errors
    /// The kernel's, or if it leaves what an [`Edit`](super::Edit) would refuse. Nothing is changed then.
    pub fn update_layer<T>(
        &mut self,
        layer: usize,
        products: Products,
        kernel: impl FnOnce(&Regressions<'_>, &mut [UnitParameters]) -> Result<T>,
    ) -> Result<T> {
        let (rows, width) = (self.rows(), self.width(check::index("layer", layer, self.depth() + 1)?));
        let (lower, upper) = self.layers.split_at_mut(layer + 1);
        let Layer { units, states, moments, .. } = &mut lower[layer];
        moments.0.refresh(units, states, &upper[0].outputs, rows, products);
        let mut copy = std::mem::take(&mut self.spares.0.units);
        copy.resize_with(copy.len().max(width), UnitParameters::default);
        copy_units(units, &mut copy);
        let regressions = Regressions {
            net: self,
            layer,
            rows,
            moments: &self.layers[layer].moments.0,
            priors: self.hyper.layers[layer],
            weights: self.hyper.weight_prior(layer),
            power: self.power_in(layer),
            frozen: self.frozen(),
        };
        let outcome = kernel(&regressions, &mut copy[..width]);
        let outcome = outcome.and_then(|value| self.keep_layer(layer, &copy[..width]).map(|()| value));
        self.spares.0.units = copy;
        outcome
    }

    fn keep_layer(&mut self, layer: usize, units: &[UnitParameters]) -> Result<()> {
        let (frozen, stored, mut edges_have_changed) = (self.frozen(), &self.layers[layer], false);
        for (index, (old, new)) in stored.units.iter().zip(units).enumerate() {
            let (unit, changed) = (Unit::new(layer, index), changed_parts(old, new));
            new.check(unit, self.precision_bounds)?;
            if changed.intersects(frozen | stored.frozen[index]) || new.activation != old.activation {
                return unit.forbid(EditFault::Frozen);
            }
            edges_have_changed |= changed.contains(Parts::STRUCTURE);
        }
        if edges_have_changed {
            self.recount_children(layer, units)?;
        }
        copy_units(units, &mut self.layers[layer].units);
        Ok(())
    }

    /// Takes on the counts of these units' edges, unless those are not valid.
    fn recount_children(&mut self, layer: usize, units: &[UnitParameters]) -> Result<()> {
        let (mut children, parents) = (std::mem::take(&mut self.spares.0.children), self.width(layer + 1));
        refill(&mut children, parents, 0);
        count_children(layer, units, &mut children)?;
        let edges =
            self.edges + children.iter().sum::<usize>() - self.counts.of_parents(layer).iter().sum::<usize>();
        self.limits.check(0, 0, edges)?;
        if layer == 0 {
            self.check_affinity(units, parents)?;
        }
        self.counts.of_parents_mut(layer).copy_from_slice(&children);
        (self.edges, self.spares.0.children) = (edges, children);
        self.layers[layer].moments.0.edges_changed();
        Ok(())
    }

    /// Marks as stale every product that a layer's states enter.
    pub(crate) fn states_changed(&mut self, layer: usize) {
        self.layers[layer.saturating_sub(1)..=layer]
            .iter_mut()
            .for_each(|layer| layer.moments.0.states_changed());
    }
}

/// It reuses the allocations, which `clone_from` would not.
fn copy_units(from: &[UnitParameters], to: &mut [UnitParameters]) {
    for (from, to) in from.iter().zip(to) {
        (to.bias, to.precision, to.activation) = (from.bias, from.precision, from.activation);
        to.parents.clone_from(&from.parents);
    }
}

fn changed_parts(old: &UnitParameters, new: &UnitParameters) -> Parts {
    let mut parts = Parts::empty();
    parts.set(Parts::BIASES, old.bias != new.bias);
    parts.set(Parts::PRECISIONS, old.precision != new.precision);
    parts.set(Parts::WEIGHTS, old.parents != new.parents);
    parts.set(
        Parts::STRUCTURE,
        !old.parents.iter().map(|link| link.unit).eq(new.parents.iter().map(|link| link.unit)),
    );
    parts
}

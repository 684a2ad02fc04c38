//! A fixed number of stacked Indian buffet processes.

use rand::Rng;

use super::{CascadingIbp, ChildCounts, Ibp, Limits, PriorError, Structure, StructurePrior};

/// A stack of IBPs: at most `depth` hidden layers, each of unbounded width.
///
/// It is the first `depth` restaurants of a [`CascadingIbp`], and shares its parameterisation, cost and
/// source. The top layer has no α, β or parents, so the log probability sums the [`Ibp`]'s over the layers
/// below it only. A cascade under [`Limits::depth`] differs: its top layer keeps the term −αH, the probability
/// of having no parents. A restaurant can serve nothing, so a draw may have fewer layers.
///
/// ```
/// use cibp::prior::{CascadingIbp, IbpStack, Limits};
/// use cibp::rand::{SeedableRng, rngs::StdRng};
///
/// let stack = IbpStack::new(2, 20.0, 1.0)?;
/// assert_eq!(stack.draw(10, &Limits::default(), &mut StdRng::seed_from_u64(1))?.depth(), 2);
///
/// // Any cascade's settings carry over.
/// let with_fixed_parameters = IbpStack::from_cascade(2, CascadingIbp::new(20.0, 1.0)?.fixed());
/// # Ok::<(), cibp::prior::PriorError>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct IbpStack {
    depth: usize,
    cascade: CascadingIbp,
}

impl IbpStack {
    /// A stack in which every layer starts from this α and β, and infers its own.
    ///
    /// # Errors
    /// If a parameter is outside 1e-100 to 1e100.
    pub fn new(depth: usize, alpha: f64, beta: f64) -> Result<Self, PriorError> {
        Ok(Self::from_cascade(depth, CascadingIbp::new(alpha, beta)?))
    }

    /// The first `depth` restaurants of a cascade, with its parameters, hyperpriors and sharing.
    pub fn from_cascade(depth: usize, cascade: CascadingIbp) -> Self {
        Self { depth, cascade }
    }

    /// Fixes α and β at their given values in every layer.
    #[must_use]
    pub fn fixed(self) -> Self {
        Self::from_cascade(self.depth, self.cascade.fixed())
    }

    /// The most hidden layers.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// The IBP whose customers are the units of `layer`, unless that is the top. Ask it for moments.
    pub fn layer(&self, layer: usize) -> Option<&Ibp> {
        self.allows_parents(layer).then(|| self.cascade.layer(layer))
    }

    /// Draws a structure.
    ///
    /// # Errors
    /// If the draw passes a limit, or there is no visible unit.
    pub fn draw<R: Rng + ?Sized>(
        &self,
        visible: usize,
        limits: &Limits,
        rng: &mut R,
    ) -> Result<Structure, PriorError> {
        self.cascade.draw_up_to(self.depth, visible, limits, rng)
    }
}

impl StructurePrior for IbpStack {
    fn edge_odds(&self, layer: usize, width: usize, other_children: usize) -> f64 {
        self.cascade.edge_odds(layer, width, other_children)
    }

    fn birth_rate(&self, layer: usize, width: usize, parents: usize) -> f64 {
        self.cascade.birth_rate(layer, width, parents)
    }

    fn ln_layer(&self, layer: usize, width: usize, children: &[usize]) -> f64 {
        self.cascade.ln_layer(layer, width, children)
    }

    fn allows_parents(&self, layer: usize) -> bool {
        layer < self.depth
    }

    fn seat(
        &self,
        layer: usize,
        width: usize,
        children: &[usize],
        taken: &mut Vec<usize>,
        rng: &mut dyn Rng,
    ) -> usize {
        self.cascade.seat(layer, width, children, taken, rng)
    }

    fn open_layer(&mut self, layer: usize, rng: &mut dyn Rng) -> bool {
        !self.allows_parents(layer) || self.cascade.open_layer(layer, rng)
    }

    fn close_layers(&mut self, first_empty: usize) {
        self.cascade.close_layers(first_empty);
    }

    fn open_layers(&self) -> Option<usize> {
        self.cascade.open_layers()
    }

    fn draw_shared(&mut self, rng: &mut dyn Rng) -> bool {
        self.cascade.draw_shared(rng)
    }

    fn update(&mut self, counts: &ChildCounts, rng: &mut dyn Rng) {
        self.cascade.update_layers(counts, counts.layers().min(self.depth), rng);
    }

    fn ln_hyperprior(&self, layers: usize) -> f64 {
        self.cascade.ln_hyperprior(layers.min(self.depth))
    }

    fn set_hyperparameter(&mut self, layer: usize, name: &str, value: f64) -> Result<(), PriorError> {
        self.cascade.set_hyperparameter(layer, name, value)
    }

    fn hyperparameters(&self, layer: usize) -> Vec<(&'static str, f64)> {
        self.layer(layer).map_or_else(Vec::new, |ibp| ibp.hyperparameters(0))
    }

    fn as_ibp(&self, layer: usize) -> Option<&Ibp> {
        self.layer(layer)
    }
}

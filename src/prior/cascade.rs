//! The cascading Indian buffet process.

use rand::Rng;

use super::{BinaryMatrix, ChildCounts, Hyperprior, Ibp, Limits, PriorError, Structure, StructurePrior};

/// The cascading IBP: a prior over structures of unbounded width and depth.
///
/// The visible units are the customers of an [`Ibp`]. Its dishes are the first hidden layer, and the
/// customers of the next IBP, and so on until a restaurant serves nothing. The log probability,
/// [`Structure::ln_pmf_labelled`], sums the IBP's over layers, the last one's −αH included.
///
/// **Why it ends.** Widths form the Markov chain K′ ~ Poisson(αH(K)). H grows like ln K, so the chain
/// drifts down from any large width, and from small ones it has a probability of reaching 0 that is bounded
/// below. That needs α and β to be bounded over layers: if they could grow with depth, the probabilities of
/// stopping could have a finite sum. The end can still be far off. From 5 visible units, α = 2 and β = 5
/// usually pass 1,000 layers, so every draw takes [`Limits`].
///
/// In a net each layer's α and β are inferred separately (see [`Hyperprior`]), unless the cascade is
/// [`shared`](Self::shared). Draws and probabilities use the values in [`layer`](Self::layer): the given
/// ones, until a net or [`draw_structure`](super::draw_structure) moves them.
///
/// **Cost.** A draw is linear in units and edges, and a log probability is linear in units.
///
/// **Source.** Adams, Wallach and Ghahramani, "Learning the Structure of Deep Sparse Graphical Models" (2010).
///
/// ```
/// use cibp::prior::{CascadingIbp, Limits, PriorError};
/// use cibp::rand::{SeedableRng, rngs::StdRng};
///
/// let mut rng = StdRng::seed_from_u64(1);
/// let cascade = CascadingIbp::new(1.0, 1.0)?;
/// let structure = cascade.draw(5, &Limits::default(), &mut rng)?;
/// assert!(structure.ln_pmf_labelled(&cascade) < 0.0);
///
/// let endless = CascadingIbp::new(50.0, 1.0)?.draw(5, &Limits::default(), &mut rng);
/// assert!(matches!(endless, Err(PriorError::TooDeep { .. })));
/// # Ok::<(), PriorError>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct CascadingIbp {
    /// One for each layer, the last repeating. Never empty; a shared cascade has one, updated in place.
    pub(super) given: Vec<Ibp>,
    /// The present values in the layers that have units. Always empty in a shared cascade.
    pub(super) open: Vec<Ibp>,
    pub(super) shared: bool,
}

impl CascadingIbp {
    /// A cascade in which every layer starts from this α and β.
    ///
    /// # Errors
    /// If a parameter is outside 1e-100 to 1e100.
    pub fn new(alpha: f64, beta: f64) -> Result<Self, PriorError> {
        Self::per_layer([Ibp::new(alpha, beta)?])
    }

    /// A cascade with these parameters and hyperpriors, from the visible layer up. The last repeats.
    ///
    /// # Errors
    /// If there are none.
    pub fn per_layer(layers: impl IntoIterator<Item = Ibp>) -> Result<Self, PriorError> {
        let given: Vec<Ibp> = layers.into_iter().collect();
        if given.is_empty() {
            Err(PriorError::NoLayers)
        } else {
            Ok(Self { given, open: Vec::new(), shared: false })
        }
    }

    /// A cascade with one α and one β, inferred from all layers together.
    pub fn shared(ibp: Ibp) -> Self {
        Self { given: vec![ibp], open: Vec::new(), shared: true }
    }

    /// Replaces the prior on α in every layer.
    ///
    /// # Errors
    /// If an α is past the new bound.
    pub fn with_alpha_prior(self, prior: Hyperprior) -> Result<Self, PriorError> {
        self.map_layers(|ibp| ibp.with_alpha_prior(prior))
    }

    /// Replaces the prior on β in every layer.
    ///
    /// # Errors
    /// If a β is past the new bound.
    pub fn with_beta_prior(self, prior: Hyperprior) -> Result<Self, PriorError> {
        self.map_layers(|ibp| ibp.with_beta_prior(prior))
    }

    /// Fixes α and β at their given values in every layer.
    #[must_use]
    pub fn fixed(mut self) -> Self {
        self.open.clear();
        self.given.iter_mut().for_each(|ibp| *ibp = ibp.fixed());
        self
    }

    /// Changes the given layers, and forgets values that were inferred under the old ones.
    fn map_layers(self, change: impl Fn(Ibp) -> Result<Ibp, PriorError>) -> Result<Self, PriorError> {
        let given = self.given.into_iter().map(change).collect::<Result<_, _>>()?;
        Ok(Self { given, open: Vec::new(), ..self })
    }

    /// The IBP whose customers are the units of `layer`. Ask it for that layer's moments.
    pub fn layer(&self, layer: usize) -> &Ibp {
        self.open.get(layer).unwrap_or_else(|| &self.given[layer.min(self.given.len() - 1)])
    }

    /// Draws a structure. All widths are drawn before any edge, so an endless cascade fails fast.
    ///
    /// # Errors
    /// If the draw passes a limit, or there is no visible unit.
    pub fn draw<R: Rng + ?Sized>(
        &self,
        visible: usize,
        limits: &Limits,
        rng: &mut R,
    ) -> Result<Structure, PriorError> {
        self.draw_up_to(usize::MAX, visible, limits, rng)
    }

    /// Draws the first `depth` hidden layers.
    pub(super) fn draw_up_to<R: Rng + ?Sized>(
        &self,
        depth: usize,
        visible: usize,
        limits: &Limits,
        rng: &mut R,
    ) -> Result<Structure, PriorError> {
        limits.check_customers(visible)?;
        let hidden = self.draw_widths(visible, limits, rng).take(depth);
        let widths = std::iter::once(Ok(visible)).chain(hidden).collect::<Result<Vec<_>, _>>()?;
        let mut edges = 0;
        let matrices = widths
            .windows(2)
            .enumerate()
            .map(|(layer, size)| self.layer(layer).draw_columns(size[0], size[1], &mut edges, limits, rng));
        Structure::from_matrices(visible, matrices.collect::<Result<Vec<_>, _>>()?)
    }

    /// Draws the edge matrices lazily, lowest first. The iterator ends with the cascade, or after one
    /// error if the layers drawn so far pass a limit.
    pub fn draw_layers<R: Rng + ?Sized>(
        &self,
        visible: usize,
        limits: &Limits,
        rng: &mut R,
    ) -> impl Iterator<Item = Result<BinaryMatrix, PriorError>> {
        let (limits, mut walk, mut edges) = (*limits, self.walk(visible, limits), 0);
        std::iter::from_fn(move || {
            walk.step(rng, |ibp, children, parents, rng| {
                limits.check_customers(children)?;
                ibp.draw_columns(children, parents, &mut edges, &limits, rng)
            })
        })
    }

    /// Gives the first `layers` layers values of their own, at the given ones where they have none.
    fn keep_open(&mut self, layers: usize) {
        for layer in self.open.len()..layers {
            self.open.push(*self.layer(layer));
        }
    }

    /// Updates the hyperparameters of the first `layers` layers.
    pub(super) fn update_layers(&mut self, counts: &ChildCounts, layers: usize, rng: &mut dyn Rng) {
        if self.shared {
            return self.given[0].update_given(counts, 0..layers, rng);
        }
        self.keep_open(layers);
        for (layer, ibp) in self.open.iter_mut().enumerate().take(layers) {
            ibp.update_given(counts, layer..layer + 1, rng);
        }
    }
}

/// In each layer α is exponential with mean 1/2, and β is Gamma with shape 2 and mean 2. Data cannot
/// rule out weak edges, so a prior that expected more shared parents would report unrelated columns as related.
impl Default for CascadingIbp {
    fn default() -> Self {
        let sparse = || Self::new(0.5, 2.0)?.with_alpha_prior(Hyperprior::gamma(1.0, 2.0, 1e4)?);
        sparse().expect("the defaults are valid")
    }
}

impl StructurePrior for CascadingIbp {
    fn edge_odds(&self, layer: usize, width: usize, other_children: usize) -> f64 {
        self.layer(layer).edge_odds(0, width, other_children)
    }

    fn birth_rate(&self, layer: usize, width: usize, _parents: usize) -> f64 {
        self.layer(layer).new_dish_rate(width)
    }

    fn ln_layer(&self, layer: usize, width: usize, children: &[usize]) -> f64 {
        self.layer(layer).ln_layer(0, width, children)
    }

    fn seat(
        &self,
        layer: usize,
        width: usize,
        children: &[usize],
        taken: &mut Vec<usize>,
        rng: &mut dyn Rng,
    ) -> usize {
        self.layer(layer).seat(0, width, children, taken, rng)
    }

    fn open_layer(&mut self, layer: usize, rng: &mut dyn Rng) -> bool {
        if self.shared {
            return true;
        }
        self.close_layers(layer);
        self.keep_open(layer + 1);
        self.open[layer].draw_shared(rng)
    }

    fn close_layers(&mut self, first_empty: usize) {
        self.open.truncate(first_empty);
    }

    fn open_layers(&self) -> Option<usize> {
        (!self.shared).then_some(self.open.len())
    }

    fn draw_shared(&mut self, rng: &mut dyn Rng) -> bool {
        !self.shared || self.given[0].draw_shared(rng)
    }

    fn update(&mut self, counts: &ChildCounts, rng: &mut dyn Rng) {
        self.update_layers(counts, counts.layers(), rng);
    }

    fn ln_hyperprior(&self, layers: usize) -> f64 {
        let distinct = if self.shared { 1 } else { layers };
        (0..distinct).map(|layer| self.layer(layer).ln_hyperprior(1)).sum()
    }

    fn set_hyperparameter(&mut self, layer: usize, name: &str, value: f64) -> Result<(), PriorError> {
        match if self.shared { self.given.first_mut() } else { self.open.get_mut(layer) } {
            Some(ibp) => ibp.set_hyperparameter(0, name, value),
            None => PriorError::no_hyperparameter(layer, name),
        }
    }

    fn hyperparameters(&self, layer: usize) -> Vec<(&'static str, f64)> {
        self.layer(layer).hyperparameters(0)
    }

    fn as_ibp(&self, layer: usize) -> Option<&Ibp> {
        Some(self.layer(layer))
    }
}

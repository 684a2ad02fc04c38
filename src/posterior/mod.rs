//! Kept draws, and the questions asked of them.

mod anomalies;
mod complete;
mod density;
mod dependence;
mod draw;
mod fantasy;
pub(crate) mod features;
mod imputation;
mod impute;
mod inference;
mod query;
mod refine;
mod representative;
mod residuals;
#[cfg(feature = "serde")]
mod saved;
mod simulation;
mod skill;
mod training;

use std::sync::Arc;

use nalgebra::DMatrix;
use rand::Rng;

pub use anomalies::{Anomalies, CellAnomaly};
pub use density::Estimate;
pub use dependence::Dependence;
pub(crate) use draw::Draw;
pub use imputation::{FilledCell, Imputation};
pub(crate) use inference::Model;
pub use query::Query;
pub(crate) use query::check_coverage;
pub use representative::Representative;
pub(crate) use residuals::Residuals;
#[cfg(feature = "checkpoint")]
pub(crate) use saved::DrawForm;
pub(crate) use simulation::pooled_rows;
pub use skill::Skill;
pub(crate) use training::TrainingFills;

use crate::data::{Rows, Schema};
use crate::error::{Compared, Error, Result, check};
use crate::net::{DeepBeliefNet, Network, Recipe};
use crate::prior::StructurePrior;
use crate::unit::{Activation, ActivationList, UnitActivation};

/// Draws kept from one or more chains. It answers questions without the training data, from any
/// number of threads, and clones share their draws.
///
/// A draw holds a net's structure and parameters, and the hidden states of at most 2,048 training
/// rows, from which chains for new rows start.
///
/// `A` is the type of the net's activations, which is [`Activation`] unless the builder was given another.
///
/// ```
/// use cibp::prelude::*;
///
/// let mut rng = StdRng::seed_from_u64(1);
/// let rows = DMatrix::from_fn(200, 3, |row, column| (row as f64).sin() * (1.0 + column as f64));
/// let mut net = DeepBeliefNet::builder(Dataset::from_matrix(&rows)?).build(&mut rng)?;
/// let mut sampler = Sweep::default();
/// net.warm_up(&mut sampler, 200, &mut rng)?;
///
/// let mut posterior = Posterior::new();
/// for _ in 0..10 {
///     net.step(&mut (&mut sampler).repeated(10), &mut rng)?;
///     posterior.keep(&net)?;
/// }
/// let filled = posterior.impute(&DMatrix::from_row_slice(1, 3, &[0.5, 1.0, f64::NAN]), &mut rng)?;
/// assert!((filled.mean()[(0, 2)] - 1.5).abs() < 0.2);
/// # Ok::<(), cibp::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Posterior<A = Activation> {
    /// `None` exactly if there are no draws.
    pub(crate) schema: Option<Arc<Schema>>,
    pub(crate) activations: ActivationList<A>,
    pub(crate) draws: Vec<Arc<Draw>>,
    /// That of the first draw. Version 1 saved none.
    pub(crate) recipe: Option<Recipe>,
}

impl<A> Default for Posterior<A> {
    fn default() -> Self {
        Self { schema: None, activations: ActivationList::by_layer([]), draws: Vec::new(), recipe: None }
    }
}

impl<A: UnitActivation + Clone> Posterior<A> {
    /// A posterior without draws.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps the net's present state as a draw.
    ///
    /// # Errors
    /// If its columns or activations differ from those of the draws already kept, or it is tempered.
    pub fn keep<P: StructurePrior>(&mut self, net: &DeepBeliefNet<P, A>) -> Result<()> {
        self.keep_draw(net, Residuals::default())
    }

    /// The same, with the weak correlations that the net leaves in its visible units' noise, as [`Fit`](crate::fit::Fit) keeps its
    /// draws. Filled cells and new rows then follow those too, so that a later regression on them keeps most of its weak effects.
    ///
    /// # Errors
    /// As for [`keep`](Self::keep).
    pub fn keep_with_residuals<P: StructurePrior>(&mut self, net: &DeepBeliefNet<P, A>) -> Result<()> {
        self.keep_draw(net, Residuals::of(net, self.len()))
    }

    fn keep_draw<P: StructurePrior>(
        &mut self,
        net: &DeepBeliefNet<P, A>,
        residuals: Residuals,
    ) -> Result<()> {
        let power = net.inverse_temperature();
        check::that(power == 1.0, "the inverse temperature of a kept net", power, "1")?;
        self.adopt(&net.data().schema, net.activation_list())?;
        self.recipe.get_or_insert_with(|| Recipe::of(net));
        self.draws.push(Arc::new(Draw::of(net, self.draws.len(), residuals)));
        Ok(())
    }

    /// Adds the draws of another chain on the same data, wherever it ran.
    ///
    /// # Errors
    /// If the columns or activations differ.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if let Some(schema) = &other.schema {
            self.adopt(schema, &other.activations)?;
            self.recipe = self.recipe.take().or_else(|| other.recipe.clone());
            self.draws.extend_from_slice(&other.draws);
        }
        Ok(())
    }

    /// The draws at these places.
    pub(crate) fn select(&self, places: impl Iterator<Item = usize>) -> Self {
        let draws: Vec<Arc<Draw>> = places.map(|place| self.draws[place].clone()).collect();
        if draws.is_empty() { Self::new() } else { Self { draws, ..self.clone() } }
    }

    fn adopt(&mut self, schema: &Arc<Schema>, activations: &ActivationList<A>) -> Result<()> {
        let Some(own) = &self.schema else {
            (self.schema, self.activations) = (Some(schema.clone()), activations.clone());
            return Ok(());
        };
        if let Some(difference) = own.difference(schema) {
            return Err(Error::Mismatch { what: Compared::Columns, difference });
        }
        // Activations need not be comparable, but they are all `Debug`.
        let (own, other) = (format!("{:?}", self.activations), format!("{activations:?}"));
        if own == other {
            Ok(())
        } else {
            Err(Error::Mismatch { what: Compared::Activations, difference: format!("{own} and {other}") })
        }
    }

    /// The number of draws.
    pub fn len(&self) -> usize {
        self.draws.len()
    }

    /// Whether there are no draws.
    pub fn is_empty(&self) -> bool {
        self.draws.is_empty()
    }

    /// The columns, with their names, kinds and labels.
    ///
    /// # Errors
    /// If there are no draws.
    pub fn schema(&self) -> Result<&Schema> {
        self.schema.as_deref().ok_or(Error::NoDraws)
    }

    /// Each draw's structure and parameters, in the order kept.
    pub fn networks(&self) -> impl ExactSizeIterator<Item = Network<A>> + '_ {
        self.draws.iter().map(|draw| self.network(draw))
    }

    pub(crate) fn network(&self, draw: &Draw) -> Network<A> {
        Network { layers: draw.layers.clone(), activations: self.activations.clone() }
    }

    /// The probability of each number of hidden layers, from 0 up.
    pub fn depth_distribution(&self) -> Vec<f64> {
        self.distribution(|draw| draw.layers.len() - 1)
    }

    /// The probability of each width of a layer, from 0 up. Layer 0 is visible.
    pub fn width_distribution(&self, layer: usize) -> Vec<f64> {
        self.distribution(|draw| draw.width(layer))
    }

    fn distribution(&self, count: impl Fn(&Draw) -> usize) -> Vec<f64> {
        let mut shares = vec![0.0; self.draws.iter().map(|draw| count(draw) + 1).max().unwrap_or(0)];
        self.draws.iter().for_each(|draw| shares[count(draw)] += 1.0);
        shares.into_iter().map(|draws| draws / self.len() as f64).collect()
    }

    /// The one draw whose widths are nearest the posterior's mean widths. Units cannot be matched
    /// across draws, so features and hidden activations come from a single one.
    ///
    /// # Errors
    /// If there are no draws.
    pub fn representative(&self) -> Result<Representative<'_, A>> {
        Representative::of(self)
    }

    /// A question, with settings that can be changed before it is asked. The methods below ask theirs with the defaults.
    pub fn query(&self) -> Query<'_> {
        Query::new(self.schema.as_deref(), &self.activations, &self.draws)
    }

    /// The nets alone of the draws that a query would use, in the order kept.
    pub(crate) fn models(&self) -> Result<Vec<Model<'_>>> {
        self.query().without_residuals().models()
    }

    /// See [`Query::impute`].
    pub fn impute<R: Rng + ?Sized>(&self, rows: &impl Rows, rng: &mut R) -> Result<Imputation> {
        self.query().impute(rows, rng)
    }

    /// See [`Query::complete`].
    pub fn complete<R: Rng + ?Sized>(
        &self,
        rows: &impl Rows,
        count: usize,
        rng: &mut R,
    ) -> Result<Vec<DMatrix<f64>>> {
        self.query().complete(rows, count, rng)
    }

    /// See [`Query::fantasies`].
    pub fn fantasies<R: Rng + ?Sized>(&self, count: usize, rng: &mut R) -> Result<DMatrix<f64>> {
        self.query().fantasies(count, rng)
    }

    /// See [`Query::ln_density`].
    pub fn ln_density<R: Rng + ?Sized>(&self, rows: &impl Rows, rng: &mut R) -> Result<Vec<Estimate>> {
        self.query().ln_density(rows, rng)
    }

    /// See [`Query::replicates`].
    pub fn replicates<R: Rng + ?Sized>(
        &self,
        rows: usize,
        count: usize,
        rng: &mut R,
    ) -> Result<Vec<DMatrix<f64>>> {
        self.query().replicates(rows, count, rng)
    }

    /// See [`Query::anomalies`].
    pub fn anomalies<R: Rng + ?Sized>(&self, rows: &impl Rows, rng: &mut R) -> Result<Anomalies> {
        self.query().anomalies(rows, rng)
    }

    /// See [`Query::dependence`].
    pub fn dependence<R: Rng + ?Sized>(&self, columns: &[usize], rng: &mut R) -> Result<Dependence> {
        self.query().dependence(columns, rng)
    }
}

//! The Geweke test: evidence that a sampler leaves the posterior invariant.

mod power;
mod readings;
mod scores;

use std::fmt;

use rand::Rng;

pub use power::Power;
pub use readings::Readings;
use scores::Outcome;
pub use scores::{GewekeScores, Score};

use crate::error::{Result, check};
use crate::net::{Builder, NetState};
use crate::prior::{CascadingIbp, StructurePrior, check_consistency};
use crate::sampler::{Report, Sampler};
use crate::unit::{Activation, UnitActivation};

type Preparation = Box<dyn Fn(&mut NetState, &mut dyn Rng) -> Result<()> + Send + Sync>;
type OwnStatistic = Box<dyn Fn(&NetState) -> f64 + Send + Sync>;

/// A Geweke test of any sampler, on any model that a [`Builder`] can describe.
///
/// Each of many independent chains starts at an exact draw of the net and its cells from the prior, and
/// alternates the sampler with a fresh draw of the cells. If the sampler is exact, the chain's end has the
/// same distribution as its start, so every statistic's change has mean 0. That needs no mixing, so a
/// lone kernel can be tested. It also means that a pass says nothing about mixing.
///
/// Of the builder's data only the shape, the columns and the places of missing cells matter. Three rows
/// of three columns make a fast and sharp test. [`Readings::of`] lists the statistics, and
/// [`GewekeScores::passed`] states the rule.
///
/// ```
/// use cibp::diagnostics::Geweke;
/// use cibp::prelude::*;
///
/// let shape = Dataset::from_matrix_as(DMatrix::zeros(3, 3), ColumnSpec::raw())?;
/// let test = Geweke::new(DeepBeliefNet::builder(shape).activation(Rectified))
///     .statistic("first_bias", |net| net.layer(0)[0].bias);
/// let scores = test.run(Sweep::default, 500, &mut StdRng::seed_from_u64(1))?;
/// assert!(scores.passed(), "{scores}");
/// # Ok::<(), cibp::Error>(())
/// ```
#[must_use]
pub struct Geweke<P = CascadingIbp, A = Activation> {
    model: Builder<P, A>,
    steps: usize,
    preparations: Vec<Preparation>,
    statistics: Vec<(String, OwnStatistic)>,
}

impl<P: StructurePrior + Clone, A: UnitActivation + Clone> Geweke<P, A> {
    /// A test on nets drawn from this model's prior.
    pub fn new(model: Builder<P, A>) -> Self {
        Self { model, steps: 5, preparations: Vec::new(), statistics: Vec::new() }
    }

    /// The sampler's steps in each chain. The default is 5. More let a small bias build up.
    pub fn steps(self, steps: usize) -> Self {
        Self { steps, ..self }
    }

    /// Adds something to do to each drawn net before its chain starts, such as freezing or tempering.
    /// Its cells are redrawn afterwards.
    ///
    /// The net must remain a draw from the sampler's target. Freeze a hidden unit of its own only if no
    /// unit is born or dies, since that unit could not. Temper only if the visible precisions are frozen
    /// or every cell is missing, binary or categorical: otherwise the tempered density of the cells is
    /// not normalised.
    pub fn prepare(
        mut self,
        prepare: impl Fn(&mut NetState, &mut dyn Rng) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.preparations.push(Box::new(prepare));
        self
    }

    /// Watches one more statistic. It should be bounded or thin-tailed, and must not depend on the order
    /// of a layer's hidden units.
    pub fn statistic(
        mut self,
        name: impl Into<String>,
        value: impl Fn(&NetState) -> f64 + Send + Sync + 'static,
    ) -> Self {
        self.statistics.push((name.into(), Box::new(value)));
        self
    }

    /// Runs this many chains, each with a sampler of its own from `new_sampler`, and up to 50 times as many until
    /// the test has [`Power`]. They share the threads, whose number never changes the result. There is no warm-up.
    ///
    /// # Errors
    /// If there are no steps, the model cannot be drawn from, the sampler fails or leaves a net
    /// [invalid](NetState::validate), and as for [`GewekeScores::of_chains`].
    pub fn run<S: Sampler, R: Rng + ?Sized>(
        &self,
        new_sampler: impl Fn() -> S + Sync,
        chains: usize,
        rng: &mut R,
    ) -> Result<GewekeScores> {
        check::some("the number of steps", self.steps)?;
        let mut scores = GewekeScores::of_outcomes(chains, rng, |rng| self.chain(new_sampler(), rng))?;
        scores.prior_fault = check_consistency(self.model.given_prior().clone(), rng).err();
        Ok(scores)
    }

    fn chain(&self, mut sampler: impl Sampler, rng: &mut dyn Rng) -> Result<Outcome> {
        let mut net = self.model.clone().draw_from_prior(rng)?;
        self.preparations.iter().try_for_each(|prepare| prepare(&mut net, rng))?;
        net.redraw_cells(rng);
        let (start, mut report, mut has_moved) = (self.read(&net), Report::default(), false);
        // A chain ends on the sampler's step, since fresh cells would hide a wrong fit to the old ones.
        for step in 0..self.steps {
            if step > 0 {
                net.redraw_cells(rng);
            }
            // Fresh cells change the readings too, so a move is looked for across the sampler's step alone.
            let before = (!has_moved).then(|| if step == 0 { start.clone() } else { self.read(&net) });
            report += net.step(&mut sampler, rng)?;
            has_moved = before.is_none_or(|before| before.differ_from(&self.read(&net)));
        }
        net.validate()?;
        Ok(Outcome { ends: [start, self.read(&net)], report, has_moved })
    }

    fn read(&self, net: &NetState) -> Readings {
        let own = self.statistics.iter();
        own.fold(Readings::of(net), |readings, (name, value)| readings.with(name.clone(), value(net)))
    }
}

impl<P: fmt::Debug, A: fmt::Debug> fmt::Debug for Geweke<P, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Geweke")
            .field("model", &self.model)
            .field("steps", &self.steps)
            .finish_non_exhaustive()
    }
}

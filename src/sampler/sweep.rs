//! The default sampler.

use rand::Rng;

use super::combinators::made_of;
use super::{
    Births, Edges, HiddenStates, Hyperparameters, KernelStatistics, Measured, Parameters, Phase, Repeated,
    Report, Ridges, RowJumps, Sampler, Shears, Then, UnitTypes, VisibleStates, WideStart,
};
use crate::error::Result;
use crate::net::{NetState, Parts};

type Pair<A, B> = Then<Measured<A>, Measured<B>>;
/// The kernels that the paper lacks.
type Extras = Then<Pair<RowJumps, Ridges>, Pair<UnitTypes, Shears>>;
type States = Then<Pair<HiddenStates, VisibleStates>, Repeated<Extras>>;
type Kernels = Then<Then<States, Pair<Births, Edges>>, Pair<Parameters, Hyperparameters>>;

/// The default sampler: [`HiddenStates`], [`VisibleStates`], [`RowJumps`], [`Ridges`], [`UnitTypes`], [`Shears`],
/// [`Births`], [`Edges`], [`Parameters`] and [`Hyperparameters`], in that order, each [measured](Sampler::statistics). Its warm-up begins
/// with a [`WideStart`].
#[derive(Debug, Clone)]
pub struct Sweep {
    start: WideStart,
    kernels: Kernels,
    is_paper: bool,
}

impl Default for Sweep {
    fn default() -> Self {
        Self::of(WideStart::default(), HiddenStates::default(), 1, Births::default(), Parameters::default())
    }
}

impl Sweep {
    /// The paper's kernels, with its birth ratio corrected: multiple-try hidden states, births from
    /// the prior, and weights one at a time, with no special start. It is a baseline, and on real
    /// data it seldom gains a hidden unit.
    pub fn paper() -> Self {
        let sweep = Self::of(
            WideStart::at_most(0),
            HiddenStates::multiple_try(5).expect("5 is a valid number of tries"),
            0,
            Births::from_prior(),
            Parameters::one_at_a_time(),
        );
        Self { is_paper: true, ..sweep }
    }

    /// Uses this start in warm-up. `WideStart::at_most(0)` leaves growth to births alone.
    #[must_use]
    pub fn with_start(self, start: WideStart) -> Self {
        Self { start, ..self }
    }

    fn of(
        start: WideStart,
        hidden: HiddenStates,
        extra_steps: usize,
        births: Births,
        parameters: Parameters,
    ) -> Self {
        let of_rows = RowJumps::default().measured().then(Ridges::default().measured());
        let extras = of_rows.then(UnitTypes::default().measured().then(Shears::default().measured()));
        // States and units move first, so that one set of Gram matrices serves the rest.
        let states =
            hidden.measured().then(VisibleStates::default().measured()).then(extras.repeated(extra_steps));
        let structure = births.measured().then(Edges::default().measured());
        Self {
            start,
            is_paper: false,
            kernels: states.then(structure).then(parameters.measured().then(Hyperparameters.measured())),
        }
    }

    fn run(&mut self, phase: Phase, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
        Ok(phase.run(&mut self.start, net, rng)? + phase.run(&mut self.kernels, net, rng)?)
    }
}

impl Sampler for Sweep {
    made_of!(sweep => sweep.start, sweep.kernels);

    fn describe(&self) -> String {
        // Not its kernels, so that a run still resumes after a release has improved them.
        if self.is_paper { "Sweep::paper" } else { "Sweep" }.into()
    }

    fn statistics(&self) -> Vec<KernelStatistics> {
        self.kernels.statistics()
    }
}

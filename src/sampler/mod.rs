//! Markov kernels that move a net, and ways to combine them.
//!
//! [`Sweep`] is the default. It is made of the other kernels here, each of which can also run alone.

mod births;
mod combinators;
mod drive;
mod edges;
mod family;
pub(crate) mod hidden;
mod hyperparameters;
mod jumps;
mod measured;
pub(crate) mod noise;
mod parameters;
mod phase;
mod regression;
mod report;
mod ridges;
mod shears;
mod start;
mod statistics;
mod sweep;
mod unit_types;
mod visible;

use rand::Rng;

pub use births::Births;
pub use combinators::{Either, Repeated, Then};
pub use edges::Edges;
pub use family::{Family, OutputMoments, Reshape};
pub use hidden::HiddenStates;
pub use hyperparameters::Hyperparameters;
pub use jumps::RowJumps;
pub use measured::Measured;
pub use parameters::Parameters;
pub(crate) use phase::Phase;
pub use report::Report;
pub use ridges::Ridges;
pub use shears::Shears;
pub use start::WideStart;
pub use statistics::KernelStatistics;
pub use sweep::Sweep;
pub use unit_types::UnitTypes;
pub use visible::VisibleStates;
pub(crate) use visible::{LevelConditional, Normals};

use crate::error::{Result, check};
use crate::net::{NetState, Parts};

/// A Markov kernel on nets. Only [`step`](Self::step) is required.
///
/// ```
/// use cibp::prelude::*;
///
/// /// Random-walk Metropolis on each bias.
/// struct JiggleBiases;
///
/// impl Sampler for JiggleBiases {
///     fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> cibp::Result<Report> {
///         let mut report = Report::default();
///         for unit in net.units().collect::<Vec<_>>() {
///             let bias = net.unit(unit)?.bias + rng.random_range(-0.5..0.5);
///             let mut edit = net.edit();
///             edit.set_bias(unit, bias)?;
///             let accepted = rng.random::<f64>().ln() < edit.ln_density_change();
///             if report.count(accepted) {
///                 edit.commit();
///             }
///         }
///         Ok(report)
///     }
/// }
///
/// let sampler: Box<dyn Sampler> = Box::new(Sweep::default().then(JiggleBiases.repeated(2)));
/// ```
pub trait Sampler {
    /// One transition that leaves the net's posterior invariant.
    ///
    /// # Errors
    /// Whatever the kernel cannot treat as a rejection. The net stays valid.
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report>;

    /// One step of warm-up, which need not be exact: the only place to adapt, anneal or jump.
    /// `progress` is 0 on the first call and rises towards 1.
    ///
    /// # Errors
    /// As for [`step`](Self::step).
    fn warm_up_step(&mut self, net: &mut NetState, _progress: f64, rng: &mut dyn Rng) -> Result<Report> {
        self.step(net, rng)
    }

    /// Called once after the last warm-up step. A run that was saved before its first exact step
    /// succeeded calls it on the restored sampler too.
    fn end_warm_up(&mut self) {}

    /// The name in errors and statistics. The default is the type's.
    fn name(&self) -> &str {
        let path = std::any::type_name::<Self>().split('<').next().unwrap_or_default();
        path.rsplit("::").next().unwrap_or(path)
    }

    /// What tells this sampler from others, so that a run is not resumed under another: its name, and any
    /// settings that warm-up does not change. The default is the name alone.
    fn describe(&self) -> String {
        self.name().into()
    }

    /// The parts that a step may move. It never moves the others, except that a unit which is born
    /// or dies brings or takes its own.
    fn moves(&self) -> Parts {
        Parts::all()
    }

    /// The totals so far of every [`Measured`] kernel inside this sampler.
    fn statistics(&self) -> Vec<KernelStatistics> {
        Vec::new()
    }

    /// Appends what warm-up has taught this sampler, for a checkpoint.
    fn save_adaptation(&self, _saved: &mut Vec<f64>) {}

    /// Takes back, from the front of `saved`, what [`save_adaptation`](Self::save_adaptation) appended.
    ///
    /// # Errors
    /// If the values are missing or invalid.
    fn restore_adaptation(&mut self, _saved: &mut &[f64]) -> Result<()> {
        Ok(())
    }

    /// This sampler and then `next`, in each step.
    fn then<S: Sampler>(self, next: S) -> Then<Self, S>
    where
        Self: Sized,
    {
        Then(self, next)
    }

    /// This sampler `times` times in each step.
    fn repeated(self, times: usize) -> Repeated<Self>
    where
        Self: Sized,
    {
        Repeated { sampler: self, times }
    }

    /// In each step, `other` with this `probability`, and otherwise this sampler.
    ///
    /// # Errors
    /// Unless `probability` is from 0 to 1.
    fn or<S: Sampler>(self, other: S, probability: f64) -> Result<Either<Self, S>>
    where
        Self: Sized,
    {
        check::that(
            (0.0..=1.0).contains(&probability),
            "a sampler's probability",
            probability,
            "from 0 to 1",
        )?;
        Ok(Either { samplers: Then(self, other), probability })
    }

    /// This sampler, with its acceptances and time added up in [`statistics`](Self::statistics).
    fn measured(self) -> Measured<Self>
    where
        Self: Sized,
    {
        Measured::new(self)
    }
}

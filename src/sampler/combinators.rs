//! Samplers made of other samplers.

use rand::{Rng, RngExt};

use super::{KernelStatistics, Phase, Report, Sampler};
use crate::error::Result;
use crate::net::{NetState, Parts};

/// The methods of a [`Sampler`] that has `fn run(&mut self, Phase, net, rng)` and is made of the
/// listed members, to which it passes everything else on.
macro_rules! made_of {
    ($this:ident => $($member:expr),+) => {
        fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
            self.run(Phase::Exact, net, rng)
        }
        fn warm_up_step(&mut self, net: &mut NetState, progress: f64, rng: &mut dyn Rng) -> Result<Report> {
            self.run(Phase::WarmUp(progress), net, rng)
        }
        fn end_warm_up(&mut self) {
            let $this = self;
            $($member.end_warm_up();)+
        }
        fn moves(&self) -> Parts {
            let $this = self;
            Parts::empty() $(| $member.moves())+
        }
        fn save_adaptation(&self, saved: &mut Vec<f64>) {
            let $this = self;
            $($member.save_adaptation(saved);)+
        }
        fn restore_adaptation(&mut self, saved: &mut &[f64]) -> Result<()> {
            let $this = self;
            $($member.restore_adaptation(saved)?;)+
            Ok(())
        }
    };
}
pub(super) use made_of;

/// Two samplers in sequence. See [`Sampler::then`].
#[derive(Debug, Clone)]
pub struct Then<A, B>(pub(super) A, pub(super) B);

impl<A: Sampler, B: Sampler> Then<A, B> {
    fn run(&mut self, phase: Phase, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
        Ok(phase.run(&mut self.0, net, rng)? + phase.run(&mut self.1, net, rng)?)
    }
}

impl<A: Sampler, B: Sampler> Sampler for Then<A, B> {
    made_of!(both => both.0, both.1);

    fn describe(&self) -> String {
        format!("({} then {})", self.0.describe(), self.1.describe())
    }

    fn statistics(&self) -> Vec<KernelStatistics> {
        [self.0.statistics(), self.1.statistics()].concat()
    }
}

/// A sampler run several times. See [`Sampler::repeated`].
#[derive(Debug, Clone)]
pub struct Repeated<S> {
    pub(super) sampler: S,
    pub(super) times: usize,
}

impl<S: Sampler> Repeated<S> {
    fn run(&mut self, phase: Phase, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
        (0..self.times).map(|_| phase.run(&mut self.sampler, net, rng)).sum()
    }
}

impl<S: Sampler> Sampler for Repeated<S> {
    made_of!(repeated => repeated.sampler);

    fn describe(&self) -> String {
        format!("({} {} times)", self.sampler.describe(), self.times)
    }

    fn statistics(&self) -> Vec<KernelStatistics> {
        self.sampler.statistics()
    }
}

/// One of two samplers, chosen at random. See [`Sampler::or`].
#[derive(Debug, Clone)]
pub struct Either<A, B> {
    pub(super) samplers: Then<A, B>,
    pub(super) probability: f64,
}

impl<A: Sampler, B: Sampler> Either<A, B> {
    fn run(&mut self, phase: Phase, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
        let Then(usual, other) = &mut self.samplers;
        if rng.random_bool(self.probability) {
            phase.run(other, net, rng)
        } else {
            phase.run(usual, net, rng)
        }
    }
}

impl<A: Sampler, B: Sampler> Sampler for Either<A, B> {
    made_of!(either => either.samplers);

    fn describe(&self) -> String {
        let Then(usual, other) = &self.samplers;
        format!("({}, or {} with probability {})", usual.describe(), other.describe(), self.probability)
    }

    fn statistics(&self) -> Vec<KernelStatistics> {
        self.samplers.statistics()
    }
}

/// `run` for pointers to samplers, which cannot have inherent methods.
trait Pointer {
    fn run(&mut self, phase: Phase, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report>;
}

macro_rules! pointer_to_sampler {
    ($pointer:ty) => {
        impl<S: Sampler + ?Sized> Pointer for $pointer {
            fn run(&mut self, phase: Phase, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
                phase.run(&mut **self, net, rng)
            }
        }

        impl<S: Sampler + ?Sized> Sampler for $pointer {
            made_of!(pointer => **pointer);

            fn describe(&self) -> String {
                (**self).describe()
            }

            fn name(&self) -> &str {
                (**self).name()
            }

            fn statistics(&self) -> Vec<KernelStatistics> {
                (**self).statistics()
            }
        }
    };
}
pointer_to_sampler!(Box<S>);
pointer_to_sampler!(&mut S);

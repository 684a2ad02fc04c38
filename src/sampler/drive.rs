//! The methods by which a caller drives a net.

use rand::Rng;

use super::{HiddenStates, Hyperparameters, Phase, Report, Sampler, VisibleStates};
use crate::error::Result;
use crate::net::NetState;

impl NetState {
    /// One exact step of `sampler`.
    ///
    /// # Errors
    /// [`Error::Kernel`](crate::Error::Kernel), naming the kernel that failed. The net is still valid.
    pub fn step<S: Sampler + ?Sized, R: Rng + ?Sized>(
        &mut self,
        sampler: &mut S,
        mut rng: &mut R,
    ) -> Result<Report> {
        Phase::Exact.run(sampler, self, &mut rng)
    }

    /// `steps` steps of warm-up, in which `sampler` may adapt and make inexact moves, and then its
    /// end. The default [`Sweep`](super::Sweep) gives an empty net a [`WideStart`](super::WideStart).
    ///
    /// # Errors
    /// As for [`step`](Self::step).
    pub fn warm_up<S: Sampler + ?Sized, R: Rng + ?Sized>(
        &mut self,
        sampler: &mut S,
        steps: usize,
        mut rng: &mut R,
    ) -> Result<Report> {
        let report = (0..steps)
            .map(|step| Phase::WarmUp(step as f64 / steps as f64).run(sampler, self, &mut rng))
            .sum();
        sampler.end_warm_up();
        report
    }

    /// Brings the states and hyperparameters into line with the data and the present parameters,
    /// by annealing. It is a warm-up move for a net that was
    /// [started from](crate::net::Builder::start_from) fitted parameters, whose hidden states begin
    /// at random and would otherwise spoil them.
    ///
    /// # Errors
    /// As for [`step`](Self::step).
    pub fn settle<R: Rng + ?Sized>(&mut self, mut rng: &mut R) -> Result<Report> {
        const STEPS: u32 = 40;
        let last = self.inverse_temperature();
        let first = self.layer(0).iter().map(|unit| unit.precision).sum::<f64>().max(1.0).recip();
        let mut sampler = VisibleStates::default().then(HiddenStates::default()).then(Hyperparameters);
        let step = |step| {
            self.set_inverse_temperature(
                last * first.powf(1.0 - 1.25 * f64::from(step) / f64::from(STEPS)).min(1.0),
            )?;
            Phase::WarmUp(0.0).run(&mut sampler, self, &mut rng)
        };
        let report = (0..STEPS).map(step).sum();
        self.set_inverse_temperature(last)?;
        report
    }
}

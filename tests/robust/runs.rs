//! Runs that stop at a chosen sweep, so that they can be saved there.

use std::ops::ControlFlow;

use cibp::Error;
use cibp::fit::Run;
use cibp::prelude::*;

use crate::support::{assert_names, mixed_data, rng};

/// The default sampler, until its sweeps run out. It then fails without touching anything.
#[derive(Debug, Clone)]
pub struct Rationed {
    sweep: Sweep,
    left: usize,
}

impl Rationed {
    pub fn to(sweeps: usize) -> Self {
        Self { sweep: Sweep::default(), left: sweeps }
    }

    fn take(&mut self) -> cibp::Result<&mut Sweep> {
        self.left = self.left.checked_sub(1).ok_or(Error::custom("out of sweeps"))?;
        Ok(&mut self.sweep)
    }
}

impl Sampler for Rationed {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> cibp::Result<Report> {
        self.take()?.step(net, rng)
    }

    fn warm_up_step(&mut self, net: &mut NetState, progress: f64, rng: &mut dyn Rng) -> cibp::Result<Report> {
        self.take()?.warm_up_step(net, progress, rng)
    }

    fn end_warm_up(&mut self) {
        if self.left > 0 {
            self.sweep.end_warm_up();
        }
    }

    fn name(&self) -> &str {
        self.sweep.name()
    }

    fn save_adaptation(&self, saved: &mut Vec<f64>) {
        self.sweep.save_adaptation(saved);
    }

    fn restore_adaptation(&mut self, saved: &mut &[f64]) -> cibp::Result<()> {
        self.sweep.restore_adaptation(saved)
    }
}

pub type RationedRun = Run<CascadingIbp, Activation, Rationed>;

pub fn run_out(run: &mut RationedRun) {
    if let Err(error) = run.observe(|_| ControlFlow::Continue(())) {
        assert_names(error, "out of sweeps");
    }
}

/// The settings and data of the version 1 files.
pub fn small_fit() -> (Fit, Dataset) {
    (Fit::new().sweeps(12).chains(1).draws(3).warm_up_share(0.25), mixed_data(12))
}

/// Past warm-up, with a draw kept and sweeps to go.
pub fn unfinished_run() -> RationedRun {
    let (fit, data) = small_fit();
    let mut run = fit.start_with(Fit::default_model(data), Rationed::to(10), &mut rng(1)).unwrap();
    run_out(&mut run);
    assert!(run.sweeps() == 10 && !run.is_done() && run.posterior().is_ok());
    run
}

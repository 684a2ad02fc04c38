//! What a shear reads of its source, and leaves as it is.

use crate::math::slices::{centered_dot, mean_and_variance};
use crate::net::{NetState, Unit};
use crate::sampler::OutputMoments;
use crate::sampler::noise::noise_of;

pub(super) struct Source {
    /// Its index in its layer.
    pub index: usize,
    /// The mean and variance of its outputs, and the slope of their regression on its states.
    pub mean: f64,
    pub variance: f64,
    pub slope: f64,
    /// Its states less its inputs.
    pub noise: Vec<f64>,
}

impl Source {
    /// `None` if its output is constant.
    pub fn of(net: &NetState, unit: Unit) -> Option<Self> {
        let (states, outputs) = (net.states_of(unit), net.outputs_of(unit));
        let ((mean, variance), (state_mean, state_variance)) =
            (mean_and_variance(outputs), mean_and_variance(states));
        let slope = centered_dot(outputs, mean, states, state_mean) / (state_variance * states.len() as f64);
        let varies = OutputMoments { mean, variance }.varies();
        varies.then(|| Self { index: unit.index, mean, variance, slope, noise: noise_of(net, unit) })
    }
}

/// The standard error of a weight into `child`, from a parent whose output has this variance.
pub(super) fn weight_error(net: &NetState, child: Unit, variance: f64) -> f64 {
    let precision = net.power_in(child.layer) * net.layer(child.layer)[child.index].precision;
    (net.rows() as f64 * precision * variance + 1e-12).sqrt().recip()
}

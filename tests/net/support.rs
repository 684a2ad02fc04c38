//! What the tests of default fits share.

use cibp::prelude::*;
use rand_distr::StandardNormal;

pub const NAN: f64 = f64::NAN;

pub fn normal(rng: &mut StdRng) -> f64 {
    rng.sample(StandardNormal)
}

pub fn normals(count: usize, rng: &mut StdRng) -> Vec<f64> {
    (0..count).map(|_| normal(rng)).collect()
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

pub fn sd(values: impl IntoIterator<Item = f64> + Clone) -> f64 {
    let center = mean(values.clone());
    mean(values.into_iter().map(|value| (value - center).powi(2))).sqrt()
}

pub fn share(events: impl IntoIterator<Item = bool>) -> f64 {
    mean(events.into_iter().map(f64::from))
}

/// Under the default model and sampler, on a short budget.
pub fn fitted(data: &Dataset, rng: &mut StdRng) -> cibp::Result<Posterior<Activation>> {
    Fit::new().sweeps(300).run(data, rng)?.posterior()
}

//! Seeded generators and statistical checks.

use std::collections::HashMap;

use cibp::prior::{BetaBernoulli, BinaryMatrix, Ibp};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use statrs::distribution::{ChiSquared, ContinuousCDF};

const FALSE_ALARM: f64 = 1e-6;

/// The two-sided normal quantile of `FALSE_ALARM`.
const STANDARD_ERRORS: f64 = 4.9;

pub fn rng(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

/// Numbers from 10^-`decades` to 10^`decades`.
pub fn scales(decades: f64) -> impl Strategy<Value = f64> + Clone {
    (-decades..=decades).prop_map(|exponent| 10_f64.powf(exponent))
}

/// IBPs with and without a discount.
pub fn ibps(decades: f64) -> impl Strategy<Value = Ibp> + Clone {
    (scales(decades), scales(decades), prop_oneof![Just(0.0), 1e-9..0.99])
        .prop_map(|(alpha, beta, discount)| Ibp::three_parameter(alpha, beta, discount).unwrap())
}

/// Finite priors with room for any of `matrices`, and one more column.
pub fn finite_priors(decades: f64) -> impl Strategy<Value = BetaBernoulli> {
    (7..1_000_usize, scales(decades), scales(decades))
        .prop_map(|(columns, alpha, beta)| BetaBernoulli::new(columns, alpha, beta).unwrap())
}

/// Up to 7 rows and 6 columns, some of them empty.
pub fn matrices() -> impl Strategy<Value = BinaryMatrix> {
    (1..8_usize).prop_flat_map(|rows| {
        prop::collection::vec(prop::collection::vec(0..rows, 0..2 * rows), 0..7)
            .prop_map(move |columns| BinaryMatrix::from_columns(rows, columns).unwrap())
    })
}

/// Every matrix of this size without an empty column.
pub fn all_matrices(rows: usize, columns: usize) -> impl Iterator<Item = BinaryMatrix> {
    let histories = (1_usize << rows) - 1;
    (0..histories.pow(columns as u32)).map(move |code| {
        let column = |place| {
            let history = 1 + code / histories.pow(place as u32) % histories;
            (0..rows).filter(move |row| history >> row & 1 == 1)
        };
        BinaryMatrix::from_columns(rows, (0..columns).map(column)).unwrap()
    })
}

/// Pearson's test of draws against the listed probabilities. Rare and unlisted outcomes share one cell.
#[track_caller]
pub fn assert_frequencies<T: std::hash::Hash + Eq>(
    probabilities: impl IntoIterator<Item = (T, f64)>,
    draws: usize,
    mut draw: impl FnMut() -> T,
) {
    let common = probabilities.into_iter().filter(|(_, probability)| probability * draws as f64 >= 30.0);
    let (outcomes, mut chances): (Vec<T>, Vec<f64>) = common.unzip();
    let cells: HashMap<T, usize> = outcomes.into_iter().zip(0..).collect();
    assert!(cells.len() >= 3, "too few common outcomes to test");
    let rest = 1.0 - chances.iter().sum::<f64>();
    assert!(rest > -1e-9, "the probabilities sum to more than 1");
    // A rare remainder joins the last cell, where the chi-squared approximation holds.
    if rest * draws as f64 >= 30.0 {
        chances.push(rest)
    } else {
        *chances.last_mut().unwrap() += rest
    }

    let mut counts = vec![0.0; chances.len()];
    for _ in 0..draws {
        counts[cells.get(&draw()).copied().unwrap_or(chances.len() - 1)] += 1.0;
    }
    let misfit = |(cell, chance): (usize, &f64)| {
        let expected = chance * draws as f64;
        (counts[cell] - expected).powi(2) / expected
    };
    let statistic: f64 = chances.iter().enumerate().map(misfit).sum();
    let p_value = ChiSquared::new((chances.len() - 1) as f64).unwrap().sf(statistic);
    assert!(p_value > FALSE_ALARM, "chi-squared is {statistic} on {} cells", chances.len());
}

/// Tests the mean of independent values.
#[track_caller]
pub fn assert_mean(values: impl IntoIterator<Item = f64>, expected: f64) {
    let values: Vec<f64> = values.into_iter().collect();
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let error =
        (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count / (count - 1.0)).sqrt();
    assert!(
        (mean - expected).abs() <= STANDARD_ERRORS * error,
        "the mean is {mean} ± {error}, not {expected}"
    );
}

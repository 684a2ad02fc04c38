//! Draws of one matrix against the exact probabilities and moments.

use approx::assert_relative_eq;
use cibp::prior::{BetaBernoulli, BinaryMatrix, Ibp, Labelling, Limits, MatrixPrior, StickBreaking};
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use crate::support::{all_matrices, assert_frequencies, assert_mean, rng};

const DRAWS: usize = 60_000;

/// Checks draws for three customers, column order included.
#[track_caller]
fn assert_drawn_from(prior: &impl MatrixPrior, draw: impl FnMut() -> BinaryMatrix) {
    let outcomes = (0..=3).flat_map(|dishes| all_matrices(3, dishes));
    let chance = |matrix: BinaryMatrix| (prior.ln_pmf(&matrix, Labelling::Labelled).exp(), matrix);
    assert_frequencies(outcomes.map(chance).map(|(chance, matrix)| (matrix, chance)), DRAWS, draw);
}

/// Seats four customers one by one and removes one, which by exchangeability leaves a draw for three.
fn restaurant(prior: &impl MatrixPrior, rng: &mut impl Rng) -> BinaryMatrix {
    let mut matrix = BinaryMatrix::new(0);
    for customer in 0..4 {
        prior.seat_customer(&mut matrix, &Limits::default(), rng).unwrap();
        if customer == 2 {
            // The last customer then meets empty columns.
            matrix.remove_row(1).unwrap();
        }
    }
    let mut columns: Vec<Vec<usize>> =
        matrix.columns().filter(|ones| !ones.is_empty()).map(<[_]>::to_vec).collect();
    columns.shuffle(rng);
    BinaryMatrix::from_columns(3, columns).unwrap()
}

fn check_frequencies(prior: &impl MatrixPrior) {
    let rng = &mut rng(1);
    let matrices = prior.matrices(3).unwrap();
    assert_drawn_from(prior, || rng.sample(&matrices));
    assert_drawn_from(prior, || restaurant(prior, rng));
}

#[test]
fn ibp_draws_and_the_restaurant_follow_the_log_probability() {
    for (alpha, beta, discount) in
        [(1.0, 1.0, 0.0), (1.5, 0.2, 0.0), (0.7, 6.0, 0.0), (1.0, 0.5, 0.4), (1.0, -0.3, 0.6)]
    {
        check_frequencies(&Ibp::three_parameter(alpha, beta, discount).unwrap());
    }
}

#[test]
fn finite_draws_and_the_restaurant_follow_the_log_probability() {
    for (columns, alpha, beta) in [(1, 1.0, 2.0), (3, 2.0, 0.5), (20, 1.0, 3.0)] {
        check_frequencies(&BetaBernoulli::new(columns, alpha, beta).unwrap());
    }
}

#[test]
fn sticks_and_the_finite_limit_draw_the_ibp() {
    let rng = &mut rng(2);
    for (sticks, beta) in [(StickBreaking::ordered(1.2), 1.0), (StickBreaking::rounds(1.2, 0.4), 0.4)] {
        let sticks = sticks.unwrap();
        assert_eq!((sticks.ibp().alpha(), sticks.ibp().beta()), (1.2, beta));
        let steps = sticks.steps_for(3, 1e-5).unwrap();
        assert_drawn_from(&Ibp::new(1.2, beta).unwrap(), || {
            sticks.draw(3, steps, &Limits::default(), rng).unwrap()
        });
    }
    let finite = BetaBernoulli::new(1_000_000_000, 0.8, 2.5).unwrap().matrices(3).unwrap();
    assert_drawn_from(&Ibp::new(0.8, 2.5).unwrap(), || rng.sample(&finite));
}

#[test]
fn truncation_error_is_the_expected_weight_lost() {
    let rng = &mut rng(3);
    for (sticks, steps) in [(StickBreaking::ordered(2.0), 4), (StickBreaking::rounds(2.0, 3.0), 6)] {
        let sticks = sticks.unwrap();
        let lost = (0..20_000).map(|_| 2.0 - sticks.weights(steps, rng).sum::<f64>());
        assert_mean(lost, sticks.truncation_error(1, steps));

        let enough = sticks.steps_for(50, 1e-6).unwrap();
        assert!(
            sticks.truncation_error(50, enough) <= 1e-6 && sticks.truncation_error(50, enough - 1) > 1e-6
        );
    }
}

fn check_moments(prior: &impl MatrixPrior) {
    const CUSTOMERS: usize = 60;
    let draws: Vec<BinaryMatrix> =
        rng(4).sample_iter(prior.matrices(CUSTOMERS).unwrap()).take(8_000).collect();
    let mean_of = |statistic: &dyn Fn(&BinaryMatrix) -> f64, expected| {
        assert_mean(draws.iter().map(statistic), expected)
    };
    mean_of(&|z| z.ncols() as f64, prior.expected_dishes(CUSTOMERS));
    for customer in [0, CUSTOMERS - 1] {
        mean_of(&|z| z.row(customer).count() as f64, prior.expected_parents());
    }
    // Each mean of children is a ratio of expectations, so these differences have mean 0.
    mean_of(&|z| z.count_ones() as f64 - prior.children_per_dish(CUSTOMERS) * z.ncols() as f64, 0.0);
    let excess =
        |ones: &[usize]| ones.len() as f64 * (ones.len() as f64 - prior.children_per_edge(CUSTOMERS));
    mean_of(&|z| z.columns().map(excess).sum(), 0.0);
}

#[test]
fn moments_match_draws() {
    check_moments(&Ibp::new(3.0, 2.0).unwrap());
    check_moments(&Ibp::three_parameter(2.0, 0.5, 0.5).unwrap());
    check_moments(&BetaBernoulli::new(10, 4.0, 1.5).unwrap());
}

#[test]
fn draws_at_both_limits_of_beta_are_full_or_single_columns() {
    for (beta, takers) in [(1e-14, 40), (1e14, 1)] {
        let ibp = Ibp::new(30.0, beta).unwrap();
        let matrix = rng(5).sample(ibp.matrices(40).unwrap());
        assert!(matrix.ncols() > 0 && matrix.columns().all(|ones| ones.len() == takers));
        assert_relative_eq!(ibp.children_per_dish(40), takers as f64, max_relative = 1e-9);
        assert_relative_eq!(ibp.children_per_edge(40), takers as f64, max_relative = 1e-9);
    }
}

#[test]
fn a_million_customers_fit_the_default_limits() {
    let ibp = Ibp::new(5.0, 1.0).unwrap();
    let matrix = ibp.draw(1_000_000, &Limits::default(), &mut rng(6)).unwrap();
    let expected = ibp.expected_dishes(1_000_000);
    assert!((matrix.ncols() as f64 - expected).abs() < 5.3 * expected.sqrt());
    assert!(ibp.ln_pmf(&matrix, Labelling::LeftOrdered).is_finite());
}

//! Identities that the priors over one matrix satisfy exactly.

use std::collections::HashSet;

use approx::assert_relative_eq;
use cibp::prior::Labelling::{Labelled, LeftOrdered, Unordered};
use cibp::prior::{BetaBernoulli, BinaryMatrix, Ibp, MatrixPrior};
use proptest::prelude::*;
use rand::seq::SliceRandom;
use serde_json::Value;
use statrs::distribution::{Binomial, DiscreteCDF, Poisson};
use statrs::function::{beta::ln_beta, factorial::ln_binomial, gamma::ln_gamma};

use crate::support::{all_matrices, finite_priors, ibps, matrices, rng, scales, seeded};

#[test]
fn log_probabilities_match_every_reference_case() {
    let file: Value = serde_json::from_str(include_str!("../data/ibp_ln_pmf.json")).unwrap();
    let cases = file["cases"].as_array().unwrap();
    assert!(!cases.is_empty());
    for case in cases {
        let rows: Vec<&str> =
            case["rows"].as_array().unwrap().iter().map(|row| row.as_str().unwrap()).collect();
        let dense = nalgebra::DMatrix::from_fn(rows.len(), rows[0].len(), |row, column| {
            f64::from(rows[row].as_bytes()[column] - b'0')
        });
        let matrix = BinaryMatrix::from_dense(&dense).unwrap();
        for value in case["values"].as_array().unwrap() {
            let ibp = Ibp::new(value["alpha"].as_f64().unwrap(), value["beta"].as_f64().unwrap()).unwrap();
            for (name, labelling) in
                [("labelled", Labelled), ("left_ordered", LeftOrdered), ("no_factor", Unordered)]
            {
                let expected = value["ln_pmf"][name].as_f64().unwrap();
                assert_relative_eq!(ibp.ln_pmf(&matrix, labelling), expected, max_relative = 1e-13);
            }
        }
    }
}

fn check_order_invariance(prior: &impl MatrixPrior, matrix: &BinaryMatrix, seed: u64) {
    let rng = &mut rng(seed);
    let mut rows: Vec<usize> = (0..matrix.nrows()).collect();
    rows.shuffle(rng);
    let mut columns: Vec<Vec<usize>> =
        matrix.columns().map(|ones| ones.iter().map(|&row| rows[row]).collect()).collect();
    columns.shuffle(rng);
    let shuffled = BinaryMatrix::from_columns(rows.len(), columns).unwrap();
    for labelling in [Labelled, LeftOrdered, Unordered] {
        assert_relative_eq!(
            prior.ln_pmf(&shuffled, labelling),
            prior.ln_pmf(matrix, labelling),
            max_relative = 1e-12
        );
    }
}

/// The chance of at most 3 dishes for 3 customers, summed over matrices and over left-ordered classes.
fn mass_up_to_three_dishes(prior: &impl MatrixPrior) -> [f64; 2] {
    let all = || (0..=3).flat_map(|dishes| all_matrices(3, dishes));
    let left_ordered = |mut matrix: BinaryMatrix| {
        matrix.left_order();
        matrix
    };
    let classes: HashSet<BinaryMatrix> = all().map(left_ordered).collect();
    [
        all().map(|matrix| prior.ln_pmf(&matrix, Labelled).exp()).sum(),
        classes.iter().map(|class| prior.ln_pmf(class, LeftOrdered).exp()).sum(),
    ]
}

fn check_entry_conditionals(prior: &impl MatrixPrior, matrix: &BinaryMatrix) {
    for (row, column) in
        (0..matrix.nrows()).flat_map(|row| (0..matrix.ncols()).map(move |column| (row, column)))
    {
        let ln_joint = |value| {
            let mut edited = matrix.clone();
            edited.set(row, column, value).unwrap();
            prior.ln_pmf(&edited, Unordered)
        };
        let shared = matrix.column(column).iter().any(|&other| other != row);
        let expected = if shared { 1.0 / (1.0 + (ln_joint(false) - ln_joint(true)).exp()) } else { 0.0 };
        assert_relative_eq!(
            prior.entry_probability(matrix, row, column).unwrap(),
            expected,
            max_relative = 1e-9
        );
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn order_of_rows_and_columns_is_irrelevant(
        ibp in ibps(3.0), finite in finite_priors(3.0), matrix in matrices(), seed: u64,
    ) {
        check_order_invariance(&ibp, &matrix, seed);
        check_order_invariance(&finite, &matrix, seed);
    }

    #[test]
    fn tiny_cases_sum_to_the_distribution_function_of_the_dish_count(ibp in ibps(1.0), finite in finite_priors(1.0)) {
        let poisson = Poisson::new(ibp.expected_dishes(3)).unwrap().cdf(3);
        for mass in mass_up_to_three_dishes(&ibp) {
            assert_relative_eq!(mass, poisson, max_relative = 1e-9);
        }
        let columns = finite.columns();
        let binomial = Binomial::new(finite.expected_dishes(3) / columns as f64, columns as u64).unwrap().cdf(3);
        for mass in mass_up_to_three_dishes(&finite) {
            assert_relative_eq!(mass, binomial, max_relative = 1e-9);
        }
    }

    #[test]
    fn entry_conditionals_are_ratios_of_joints(ibp in ibps(3.0), finite in finite_priors(3.0), matrix in matrices()) {
        check_entry_conditionals(&ibp, &matrix);
        check_entry_conditionals(&finite, &matrix);
    }

    #[test]
    fn expected_dishes_sum_the_rates_of_new_ones(ibp in ibps(8.0), customers in 0..500_usize) {
        let sum: f64 = (1..=customers).map(|customer| ibp.new_dish_rate(customer)).sum();
        assert_relative_eq!(ibp.expected_dishes(customers), sum, epsilon = 0.0, max_relative = 1e-11);
    }

    #[test]
    fn discounted_density_matches_its_gamma_function_form(
        alpha in scales(1.0), shifted in scales(1.0), sigma in 0.01..0.99, matrix in matrices(),
    ) {
        let (beta, customers) = (shifted - sigma, matrix.nrows() as f64);
        let ln_scale = f64::ln(alpha) + ln_gamma(1.0 + beta) - ln_gamma(shifted);
        let rate = |i: usize| (ln_scale + ln_gamma(i as f64 + shifted) - ln_gamma(i as f64 + 1.0 + beta)).exp();
        let ln_dish = |n: f64| ln_scale - ln_gamma(1.0 - sigma) + ln_beta(n - sigma, customers - n + shifted);
        let used = matrix.columns().filter(|ones| !ones.is_empty());
        let expected = used.map(|ones| ln_dish(ones.len() as f64)).sum::<f64>() - (0..matrix.nrows()).map(rate).sum::<f64>();
        let ibp = Ibp::three_parameter(alpha, beta, sigma).unwrap();
        assert_relative_eq!(ibp.ln_pmf(&matrix, Unordered), expected, epsilon = 1e-10, max_relative = 1e-10);
    }

    #[test]
    fn finite_density_matches_its_beta_function_form(finite in finite_priors(1.0), mut matrix in matrices()) {
        matrix.remove_empty_columns();
        let (columns, beta, customers) = (finite.columns(), finite.beta(), matrix.nrows() as f64);
        let shape = finite.alpha() * beta / columns as f64;
        let ln_column = |n: f64| ln_beta(n + shape, customers - n + beta) - ln_beta(shape, beta);
        let ln_full: f64 = (0..columns).map(|column| ln_column(matrix.column(column).len() as f64)).sum();
        let expected = ln_full + ln_binomial(columns as u64, matrix.ncols() as u64);
        assert_relative_eq!(finite.ln_pmf(&matrix, Labelled), expected, epsilon = 1e-9, max_relative = 1e-9);
    }

    #[test]
    fn finite_prior_tends_to_the_ibp(alpha in scales(1.0), beta in scales(1.0), matrix in matrices()) {
        let finite = BetaBernoulli::new(1_000_000_000_000, alpha, beta).unwrap();
        let ibp = Ibp::new(alpha, beta).unwrap();
        assert_relative_eq!(finite.ln_pmf(&matrix, LeftOrdered), ibp.ln_pmf(&matrix, LeftOrdered), epsilon = 1e-8);
    }

    #[test]
    fn small_beta_shares_every_dish_and_large_beta_none(alpha in scales(1.0), customers in 1..20_usize) {
        let ln_two_dishes = |beta, column: Vec<usize>| {
            let matrix = BinaryMatrix::from_columns(customers, [column.clone(), column]).unwrap();
            Ibp::new(alpha, beta).unwrap().ln_pmf(&matrix, LeftOrdered)
        };
        let ln_poisson_at_two = (alpha * alpha / 2.0).ln() - alpha;
        assert_relative_eq!(ln_two_dishes(1e-14, (0..customers).collect()), ln_poisson_at_two, epsilon = 1e-9);
        let others_take_nothing = -alpha * (customers - 1) as f64;
        assert_relative_eq!(ln_two_dishes(1e14, vec![0]), ln_poisson_at_two + others_take_nothing, epsilon = 1e-9);
    }
}

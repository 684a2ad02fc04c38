//! Extreme and invalid input gives a number or a typed error, and never NaN, a panic or a hang.

use cibp::prior::{
    BetaBernoulli, BinaryMatrix, CascadingIbp, Hyperprior, Ibp, Labelling, Limits, MatrixPrior, PriorError,
    StickBreaking, Structure, draw_structure,
};
use proptest::prelude::*;

use crate::support::{matrices, rng, scales, seeded};

const LIMITS: Limits = Limits { depth: 20, width: 200, edges: 5_000 };

fn exercise_matrix_prior(mut prior: impl MatrixPrior, mut matrix: BinaryMatrix, seed: u64) {
    let rng = &mut rng(seed);
    for customers in [0, 1, 2, 100, usize::MAX] {
        let moments = [
            prior.expected_dishes(customers),
            prior.children_per_dish(customers),
            prior.children_per_edge(customers),
        ];
        let rates =
            [prior.edge_odds(0, customers, 1), prior.birth_rate(0, customers, 0), prior.expected_parents()];
        assert!(
            moments.iter().chain(&rates).all(|value| value.is_finite() && *value >= 0.0),
            "{moments:?} {rates:?}"
        );
        match prior.draw(customers, &LIMITS, rng) {
            Ok(drawn) => assert!(prior.ln_pmf(&drawn, Labelling::LeftOrdered).is_finite()),
            Err(error) => assert!(error.is_past_limit(), "{error}"),
        }
    }
    let before = matrix.clone();
    if prior.seat_customer(&mut matrix, &LIMITS, rng).is_err() {
        assert_eq!(matrix, before);
    }
    prior.update_hyperparameters(&matrix, rng);
    assert!((prior.ln_pmf(&matrix, Labelling::Labelled) + prior.ln_hyperprior(1)).is_finite());
}

fn exercise_cascade(ibp: Ibp, seed: u64) {
    let (mut cascade, rng) = (CascadingIbp::per_layer([ibp]).unwrap(), &mut rng(seed));
    assert!(cascade.drift(0, 5).is_finite() && cascade.ln_transition(0, 5, 3).is_finite());
    let depths = cascade.depth_distribution(5, &Limits { depth: 3, ..LIMITS }).unwrap();
    assert!((0.0..=1.0 + 1e-9).contains(&depths.iter().sum::<f64>()));
    let is_sound = |drawn: Result<Structure, PriorError>, cascade: &CascadingIbp| {
        drawn.map_or_else(
            |error| error.is_past_limit(),
            |structure| structure.ln_pmf_labelled(cascade).is_finite(),
        )
    };
    assert!(is_sound(cascade.draw(5, &LIMITS, rng), &cascade));
    assert!(is_sound(draw_structure(&mut cascade, 5, &LIMITS, rng), &cascade));
}

fn exercise_sticks(sticks: StickBreaking, seed: u64) {
    let rng = &mut rng(seed);
    let steps = sticks.steps_for(10, 1e-3).unwrap_or(usize::MAX);
    assert!((0.0..=1.0).contains(&sticks.truncation_error(10, steps)));
    assert!(sticks.weights(steps, rng).take(20).all(|weight| (0.0..=1.0).contains(&weight)));
    assert!(
        sticks
            .draw(10, steps, &LIMITS, rng)
            .map_or_else(|error| error.is_past_limit(), |matrix| matrix.nrows() == 10)
    );
}

fn parameters() -> impl Strategy<Value = f64> {
    prop_oneof![4 => scales(8.0), 1 => scales(99.9), 2 => prop::sample::select(&[1e-100, 1e-8, 1e8, 1e100][..])]
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn extreme_parameters_give_numbers(
        alpha in parameters(),
        beta in parameters(),
        discount in prop::sample::select(&[0.0, 0.0, 1e-100, 1e-8, 0.5, 1.0 - f64::EPSILON][..]),
        columns in prop::sample::select(&[6, 1_000, 1_000_000_000_000_000][..]),
        matrix in matrices(),
        seed: u64,
    ) {
        let ibp = Ibp::three_parameter(alpha, beta, discount).unwrap();
        exercise_matrix_prior(ibp, matrix.clone(), seed);
        let lowest_beta = Ibp::three_parameter(alpha, (-discount).next_up().max(1e-100 - discount), discount);
        exercise_matrix_prior(lowest_beta.unwrap(), matrix.clone(), seed);
        exercise_matrix_prior(BetaBernoulli::new(columns, alpha, beta).unwrap(), matrix, seed);
        exercise_cascade(ibp, seed);
        exercise_sticks(StickBreaking::ordered(alpha).unwrap(), seed);
        exercise_sticks(StickBreaking::rounds(alpha, beta).unwrap(), seed);
    }
}

#[test]
fn invalid_parameters_are_errors_that_carry_the_value() {
    for bad in [0.0, -1.0, f64::NAN, f64::INFINITY, 1e-300, 1e300] {
        let errors = [
            ("alpha", Ibp::new(bad, 1.0).err()),
            ("beta", CascadingIbp::new(1.0, bad).err()),
            ("beta", BetaBernoulli::new(3, 1.0, bad).err()),
            ("alpha", StickBreaking::ordered(bad).err()),
            ("the hyperprior's rate", Hyperprior::gamma(1.0, bad, 1.0).err()),
        ];
        for (expected, error) in errors {
            let Some(PriorError::Parameter { name, value, .. }) = error else {
                panic!("{bad} gave {error:?}")
            };
            assert_eq!((name, value.to_bits()), (expected, bad.to_bits()));
        }
    }
    assert!(Ibp::three_parameter(1.0, 1.0, 1.0).is_err() && Ibp::three_parameter(1.0, -0.5, 0.5).is_err());
    assert!(BetaBernoulli::new(0, 1.0, 1.0).is_err());
    assert!(Ibp::default().with_alpha_prior(Hyperprior::gamma(1.0, 1.0, 0.5).unwrap()).is_err());
    assert!(StickBreaking::rounds(1.0, 1.0).unwrap().steps_for(1, 0.0).is_err());
    assert_eq!(CascadingIbp::per_layer([]), Err(PriorError::NoLayers));
}

#[test]
fn absurd_sizes_are_refused_at_the_default_limits() {
    use PriorError::{NoVisibleUnits, TooDeep, TooLarge, TooManyCustomers, TooManyEdges, TooWide};
    let (limits, rng) = (Limits::default(), &mut rng(1));
    let ibp = |alpha| Ibp::new(alpha, 1.0).unwrap().fixed();
    assert!(matches!(ibp(1.0).draw(usize::MAX, &limits, rng), Err(TooManyCustomers { .. })));
    assert!(matches!(ibp(1e50).draw(3, &limits, rng), Err(TooWide { .. })));
    assert!(matches!(ibp(500.0).draw(1_000_000, &limits, rng), Err(TooManyEdges { .. })));
    assert!(matches!(ibp(1e3).matrices(1_000_000), Err(TooManyEdges { .. })));
    assert!(matches!(draw_structure(&mut ibp(1e-9), usize::MAX, &limits, rng), Err(TooManyCustomers { .. })));
    assert!(matches!(draw_structure(&mut ibp(1e50), 3, &limits, rng), Err(TooWide { .. })));

    let cascade = |alpha| CascadingIbp::shared(ibp(alpha));
    assert_eq!(cascade(50.0).draw(5, &limits, rng), Err(TooDeep { depth: 101, limit: 100 }));
    assert_eq!(draw_structure(&mut cascade(50.0), 5, &limits, rng), Err(TooDeep { depth: 101, limit: 100 }));
    assert_eq!(cascade(1.0).draw(0, &limits, rng), Err(NoVisibleUnits));
    let wide = Limits { width: 100_000, ..limits };
    assert!(matches!(cascade(5e3).depth_distribution(5, &wide), Err(TooLarge { .. })));
    let tall = BinaryMatrix::from_columns(usize::MAX, [[0]]).unwrap();
    assert!(matches!(tall.to_dense(), Err(TooLarge { .. })));
}

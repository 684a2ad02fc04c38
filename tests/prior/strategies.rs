//! The public proptest strategies.

use std::ops::RangeInclusive;

use cibp::prior::{Edge, Structure, strategy};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestError, TestRunner};

use crate::support::seeded;

/// The value that proptest reports for a property that fails wherever `is_bug` holds.
fn shrunk<S: Strategy>(strategy: S, seed: u64, is_bug: impl Fn(&S::Value) -> bool) -> S::Value {
    let mut runner = TestRunner::new(ProptestConfig { rng_seed: RngSeed::Fixed(seed), ..seeded(256) });
    match runner.run(&strategy, |value| if is_bug(&value) { Err(TestCaseError::fail("bug")) } else { Ok(()) })
    {
        Err(TestError::Fail(_, value)) => value,
        other => panic!("the bug was not found: {other:?}"),
    }
}

#[test]
fn a_planted_bug_shrinks_to_its_minimal_cascade() {
    // The bug: code that takes every hidden unit to have at most one parent.
    let is_bug = |structure: &Structure| {
        (1..structure.depth())
            .any(|layer| (0..structure.width(layer)).any(|unit| structure.parents(layer, unit).len() > 1))
    };
    let edges = [(0, 0, 0), (1, 0, 0), (1, 0, 1)].map(|(layer, child, parent)| Edge { layer, child, parent });
    for seed in 0..50 {
        let found = shrunk(strategy::structures(1..=10, 0..=8, 1..=8), seed, is_bug);
        assert_eq!(found, Structure::from_edges(1, edges).unwrap());
    }
}

#[test]
fn every_input_of_a_test_shrinks_to_the_foot_of_its_ranges() {
    let inputs = (
        strategy::structures(2..=6, 2..=4, 3..=5),
        strategy::matrices(2..=9, 0..=9),
        strategy::ibps(0.1..=9.0, 0.1..=9.0),
    );
    let (structure, matrix, ibp) = shrunk(inputs, 1, |(_, matrix, _)| matrix.count_ones() > 0);
    assert_eq!((structure.widths(), structure.edge_count()), (vec![2, 3, 3], 6));
    assert_eq!((matrix.nrows(), matrix.ncols(), matrix.count_ones()), (2, 1, 1));
    approx::assert_relative_eq!(ibp.alpha(), 1.0, epsilon = 1e-6);
}

#[test]
fn impossible_ranges_are_reported() {
    let runner = &mut TestRunner::new(seeded(1));
    assert!(strategy::structures(0..=0, 0..=1, 1..=1).new_tree(runner).is_err());
    assert!(strategy::structures(1..=2, RangeInclusive::new(3, 2), 1..=1).new_tree(runner).is_err());
    assert!(strategy::structures(1..=2, 0..=usize::MAX, 1..=9).new_tree(runner).is_err());
    assert!(strategy::ibps(-2.0..=-1.0, 1.0..=1.0).new_tree(runner).is_err());
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn values_are_within_their_ranges(
        structure in strategy::structures(2..=4, 1..=3, 2..=5),
        matrix in strategy::matrices(3..=3, 0..=2),
        cascade in strategy::cascades(1e-8..=1e8, 2.0..=2.0),
    ) {
        prop_assert!((2..=4).contains(&structure.width(0)) && (1..=3).contains(&structure.depth()));
        prop_assert!(structure.hidden_widths().iter().all(|width| (2..=5).contains(width)));
        prop_assert!(matrix.nrows() == 3 && matrix.ncols() <= 2);
        prop_assert!((1e-8..=1e8).contains(&cascade.layer(1).alpha()) && cascade.layer(1).beta() == 2.0);
    }
}

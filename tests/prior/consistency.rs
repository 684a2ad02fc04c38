//! The check that a prior's methods agree, and the draw that needs care at the largest J.

use cibp::prior::{
    BetaBernoulli, CascadingIbp, Ibp, IbpStack, MatrixPrior, PriorError, StructurePrior, check_consistency,
};

use crate::support::rng;

#[test]
fn the_built_in_priors_are_consistent() -> Result<(), PriorError> {
    let rng = &mut rng(1);
    check_consistency(Ibp::three_parameter(40.0, -0.2, 0.5)?, rng)?;
    check_consistency(BetaBernoulli::new(2, 1.5, 0.7)?, rng)?;
    check_consistency(BetaBernoulli::new(1_000_000, 1.5, 0.7)?, rng)?;
    check_consistency(IbpStack::new(2, 3.0, 2.0)?, rng)?;
    check_consistency(CascadingIbp::default(), rng)
}

/// The IBP, with its odds and its rate multiplied by the first two, and the third added to its log density.
#[derive(Debug)]
struct Misstated([f64; 3]);

impl StructurePrior for Misstated {
    fn edge_odds(&self, _layer: usize, width: usize, other_children: usize) -> f64 {
        self.0[0] * Ibp::default().edge_odds(0, width, other_children)
    }

    fn birth_rate(&self, _layer: usize, width: usize, parents: usize) -> f64 {
        self.0[1] * Ibp::default().birth_rate(0, width, parents)
    }

    fn ln_layer(&self, _layer: usize, width: usize, children: &[usize]) -> f64 {
        self.0[2] + Ibp::default().ln_layer(0, width, children)
    }
}

#[test]
fn each_kind_of_misstatement_is_found() {
    let check = |errors| check_consistency(Misstated(errors), &mut rng(1));
    assert_eq!(check([1.0, 1.0, 0.0]), Ok(()));
    for errors in [[1.001, 1.0, 0.0], [1.0, 0.999, 0.0], [1.0, 1.0, 0.001], [1.0, 1.0, f64::NAN]] {
        assert!(matches!(check(errors), Err(PriorError::Inconsistent { .. })), "{errors:?}");
    }
    for errors in [[-1.0, 1.0, 0.0], [1.0, f64::NAN, 0.0]] {
        assert!(matches!(check(errors), Err(PriorError::Parameter { .. })), "{errors:?}");
    }
}

/// The count is Poisson to within 1e-15. Five standard errors give each check a false-alarm rate of 6e-7.
#[test]
fn the_finite_prior_keeps_its_upper_tail_at_the_largest_size() -> Result<(), PriorError> {
    let (rng, draws) = (&mut rng(2), 200_000);
    for alpha in [0.7, 1.1, 2.5] {
        let prior = BetaBernoulli::new(1_000_000_000_000_000, alpha, 1.0)?;
        let many = (0..draws).filter(|_| prior.draw_own_dishes(1, 0, rng) > 2).count() as f64;
        let expected = f64::from(draws) * (1.0 - (-alpha).exp() * (1.0 + alpha + 0.5 * alpha * alpha));
        assert!((many - expected).abs() < 5.0 * expected.sqrt(), "{many} for {expected}");
    }
    Ok(())
}

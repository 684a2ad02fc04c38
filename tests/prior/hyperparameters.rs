//! Inference of α and β.

use approx::assert_relative_eq;
use cibp::prior::{
    BetaBernoulli, BinaryMatrix, CascadingIbp, Hyperprior, Ibp, IbpStack, Labelling, Limits, MatrixPrior,
    PriorError, StructurePrior, draw_structure,
};
use statrs::distribution::{Continuous, Gamma};

use crate::support::{assert_mean, rng};

const LIMITS: Limits = Limits { depth: 4, width: 8, edges: 60 };

/// A prior whose bound cuts off a fifth of its mass.
fn tight() -> Hyperprior {
    Hyperprior::gamma(2.0, 2.0, 1.5).unwrap()
}

fn tight_ibp() -> Ibp {
    Ibp::three_parameter(1.0, 1.0, 0.3)
        .unwrap()
        .with_alpha_prior(tight())
        .unwrap()
        .with_beta_prior(tight())
        .unwrap()
}

/// Updates from exact joint draws must not shift the mean of any function of hyperparameters and structure.
fn check_invariance(mut prior: impl StructurePrior) {
    let rng = &mut rng(1);
    let mut shifts: [Vec<f64>; 5] = Default::default();
    while shifts[0].len() < 6_000 {
        let Ok(structure) = draw_structure(&mut prior, 4, &LIMITS, rng) else { continue };
        let counts = structure.child_counts();
        let statistics = |prior: &dyn StructurePrior| {
            let ln_values = |index: usize| -> f64 {
                (0..counts.layers())
                    .filter_map(|layer| Some(prior.hyperparameters(layer).get(index)?.1.ln()))
                    .sum()
            };
            let (alpha, beta) = (ln_values(0), ln_values(1));
            [
                alpha,
                beta,
                alpha * beta,
                structure.ln_density_unordered(prior),
                prior.ln_hyperprior(counts.layers()),
            ]
        };
        let before = statistics(&prior);
        (0..3).for_each(|_| prior.update(&counts, rng));
        let after = statistics(&prior);
        assert!(before[0] != after[0] && before[1] != after[1], "α and β must both move");
        shifts.iter_mut().enumerate().for_each(|(index, shifts)| shifts.push(after[index] - before[index]));
    }
    shifts.into_iter().for_each(|shifts| assert_mean(shifts, 0.0));
}

#[test]
fn updates_of_one_layer_preserve_the_joint_prior() {
    check_invariance(Ibp::new(2.0, 0.5).unwrap());
    check_invariance(tight_ibp());
    check_invariance(BetaBernoulli::new(4, 2.0, 1.0).unwrap().with_beta_prior(tight()).unwrap());
}

#[test]
fn updates_of_many_layers_preserve_the_joint_prior() {
    let uneven = CascadingIbp::per_layer([Ibp::new(2.0, 0.5).unwrap(), tight_ibp()]).unwrap();
    for cascade in [uneven, CascadingIbp::shared(tight_ibp())] {
        check_invariance(IbpStack::from_cascade(2, cascade.clone()));
        check_invariance(cascade);
    }
}

#[test]
fn updates_reach_the_posterior_found_by_quadrature() {
    let matrix =
        BinaryMatrix::from_columns(6, [vec![0, 1, 2, 4], vec![3], vec![3, 5], vec![1], vec![2]]).unwrap();
    let gamma = Gamma::new(2.0, 2.0).unwrap();
    let grid = || (0..150).map(|cell| (f64::from(cell) + 0.5) / 100.0);
    let [mut mass, mut alpha_sum, mut beta_sum] = [0.0; 3];
    for (alpha, beta) in grid().flat_map(|alpha| grid().map(move |beta| (alpha, beta))) {
        let ibp = Ibp::three_parameter(alpha, beta, 0.3).unwrap();
        let weight = ibp.ln_pmf(&matrix, Labelling::Labelled).exp() * gamma.pdf(alpha) * gamma.pdf(beta);
        (mass, alpha_sum, beta_sum) = (mass + weight, alpha_sum + weight * alpha, beta_sum + weight * beta);
    }
    let rng = &mut rng(2);
    let end_of_chain = |_| {
        let mut ibp = tight_ibp();
        (0..15).for_each(|_| ibp.update_hyperparameters(&matrix, rng));
        ibp
    };
    let ends: Vec<Ibp> = (0..3_000).map(end_of_chain).collect();
    assert_mean(ends.iter().map(Ibp::alpha), alpha_sum / mass);
    assert_mean(ends.iter().map(Ibp::beta), beta_sum / mass);
}

#[test]
fn hyperprior_counts_each_open_layer_once() {
    let (mut cascade, rng) = (CascadingIbp::new(3.0, 0.5).unwrap(), &mut rng(3));
    assert!((0..3).all(|layer| cascade.open_layer(layer, rng)));
    let ln_layer = |layer| {
        let ibp = cascade.layer(layer);
        Gamma::new(2.0, 2.0 / 3.0).unwrap().ln_pdf(ibp.alpha())
            + Gamma::new(2.0, 4.0).unwrap().ln_pdf(ibp.beta())
    };
    assert_relative_eq!(cascade.ln_hyperprior(3), (0..3).map(ln_layer).sum(), max_relative = 1e-12);
    assert_eq!(IbpStack::from_cascade(2, cascade.clone()).ln_hyperprior(3), cascade.ln_hyperprior(2));
    assert_eq!(CascadingIbp::shared(tight_ibp()).ln_hyperprior(3), tight_ibp().ln_hyperprior(1));

    let kept = *cascade.layer(0);
    cascade.close_layers(1);
    assert_eq!((cascade.layer(0), cascade.layer(1).alpha()), (&kept, 3.0));
}

#[test]
fn a_draw_past_a_bound_is_reported_and_not_renormalised() {
    let (mut cascade, rng) =
        (CascadingIbp::default().fixed().with_alpha_prior(tight()).unwrap(), &mut rng(4));
    let mut refused = || {
        draw_structure(&mut cascade, 1, &LIMITS, rng)
            == Err(PriorError::HyperparameterBound { layer: Some(0) })
    };
    assert_mean((0..20_000).map(|_| f64::from(refused())), 4.0 * f64::exp(-3.0));
}

#[test]
fn fixed_parameters_stay() {
    let (matrix, rng) = (BinaryMatrix::from_columns(3, [[0, 1]]).unwrap(), &mut rng(5));
    let updated = |mut ibp: Ibp| {
        ibp.update_hyperparameters(&matrix, rng);
        (ibp.alpha() == 2.0, ibp.beta() == 1.0)
    };
    let ibp = Ibp::new(2.0, 1.0).unwrap();
    let priors =
        [ibp.fixed(), ibp.with_alpha_prior(Hyperprior::FIXED).unwrap(), Ibp::one_parameter(2.0).unwrap()];
    assert_eq!(priors.map(updated), [(true, true), (true, false), (false, true)]);
}

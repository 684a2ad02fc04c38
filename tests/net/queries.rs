//! Answers for a tiny known net, against quadrature over its two hidden states.

use approx::assert_relative_eq;
use cibp::net::{Network, UnitParameters};
use cibp::prelude::*;
use statrs::distribution::{Continuous, ContinuousCDF, Normal};

const NAN: f64 = f64::NAN;
/// Each visible unit's bias, precision and weight. They are an exact, a rounded and a binary column.
const VISIBLE: [(f64, f64, f64); 3] = [(0.3, 20.0, 2.0), (-0.2, 9.0, -1.5), (0.1, 2.0, 1.8)];
const MIDDLE: (f64, f64, f64) = (0.2, 1.5, 2.5);
const TOP: (f64, f64) = (-0.3, 0.6);
const STEP: f64 = 0.5;

fn normal(mean: f64, precision: f64) -> Normal {
    Normal::new(mean, precision.sqrt().recip()).expect("the precision is positive")
}

fn visible(column: usize, output: f64) -> Normal {
    let (bias, precision, weight) = VISIBLE[column];
    normal(bias + weight * output, precision)
}

/// ∫ p(row's observed cells, hidden states) g(first-layer output).
fn integral(row: [f64; 3], g: impl Fn(f64) -> f64) -> f64 {
    let grid = || (-300..=300).map(|point| 0.04 * f64::from(point));
    let term = |x: f64| {
        let u = Sigmoid.output(x);
        let prior: f64 = grid()
            .map(|top| {
                normal(TOP.0, TOP.1).pdf(top)
                    * normal(MIDDLE.0 + MIDDLE.2 * Sigmoid.output(top), MIDDLE.1).pdf(x)
            })
            .sum();
        let cell = |column: usize| match (column, row[column]) {
            (_, value) if value.is_nan() => 1.0,
            (0, value) => visible(0, u).pdf(value),
            (1, value) => {
                (visible(1, u).cdf(value + STEP / 2.0) - visible(1, u).cdf(value - STEP / 2.0)) / STEP
            }
            (_, value) => (value - visible(2, u).cdf(0.0)).abs(),
        };
        prior * cell(0) * cell(1) * cell(2) * g(u)
    };
    0.04 * 0.04 * grid().map(term).sum::<f64>()
}

/// 64 copies of the known net, each with hidden states from its own posterior.
fn known_posterior(rng: &mut StdRng) -> cibp::Result<Posterior> {
    let unit = |(bias, precision, weight)| UnitParameters::new(bias, precision).parent(0, weight);
    let network = Network::new(
        vec![VISIBLE.map(unit).into(), vec![unit(MIDDLE)], vec![UnitParameters::new(TOP.0, TOP.1)]],
        [Activation::Sigmoid],
    )?;
    let specs = [
        ColumnSpec::raw(),
        ColumnSpec::raw().step(STEP),
        ColumnSpec::new(ColumnKind::Binary).levels([0.0, 1.0]),
    ];
    let data = Dataset::from_matrix_with(DMatrix::zeros(200, 3), |column| Some(specs[column].clone()))?;
    let mut posterior = Posterior::new();
    for _ in 0..64 {
        let mut net = DeepBeliefNet::builder(data.clone()).start_from(network.clone()).build(rng)?;
        net.redraw_cells(rng);
        posterior.keep(&net)?;
    }
    Ok(posterior)
}

fn matrix(rows: &[[f64; 3]]) -> DMatrix<f64> {
    DMatrix::from_row_slice(rows.len(), 3, rows.as_flattened())
}

/// Five standard errors, for seven estimates: a false alarm in about 1e-4 of seeds.
#[test]
fn log_densities_match_quadrature() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(1);
    let posterior = known_posterior(&mut rng)?;
    let rows =
        [[1.5, -1.0, 1.0], [-1.0, 1.0, 0.0], [1.8, 1.0, 0.0], [0.2, NAN, NAN], [NAN, NAN, 1.0], [NAN; 3]];
    for (estimate, row) in posterior.ln_density(&matrix(&rows), &mut rng)?.into_iter().zip(rows) {
        let exact = integral(row, |_| 1.0).ln();
        assert!(
            (estimate.value - exact).abs() < 5.0 * estimate.error + 1e-6 && estimate.error < 0.1,
            "{row:?}: {estimate:?}, not {exact}"
        );
    }
    let conditional = posterior.query().ln_density_of(&[1], &matrix(&rows[..1]), &mut rng)?[0];
    let exact = (integral(rows[0], |_| 1.0) / integral([1.5, NAN, 1.0], |_| 1.0)).ln();
    assert!((conditional.value - exact).abs() < 5.0 * conditional.error, "{conditional:?}, not {exact}");
    Ok(())
}

/// Each tolerance is at least five standard errors, counting only the 1,024 independent chains.
#[test]
fn imputations_match_quadrature() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(2);
    let posterior = known_posterior(&mut rng)?;
    let row = [NAN, -0.5, NAN];
    let expect = |g: &dyn Fn(f64) -> f64| integral(row, g) / integral(row, |_| 1.0);
    let imputation = posterior.query().tolerance(0.0).impute(&matrix(&[row]), &mut rng)?;
    let [exact, binary] = [0, 2].map(|column| imputation.cell(0, column).expect("the cell was missing"));
    assert!(imputation.cell(0, 1).is_none() && imputation.mean()[(0, 1)] == -0.5);

    let mean = expect(&|u| VISIBLE[0].0 + VISIBLE[0].2 * u);
    assert_relative_eq!(exact.mean, mean, epsilon = 0.08);
    assert_relative_eq!(
        expect(&|u| visible(0, u).cdf(exact.upper) - visible(0, u).cdf(exact.lower)),
        0.9,
        epsilon = 0.047
    );
    assert_relative_eq!(binary.probabilities[1], expect(&|u| visible(2, u).sf(0.0)), epsilon = 0.035);
    assert_relative_eq!(binary.mean, binary.probabilities[1]);

    let copies = posterior.complete(&matrix(&[row]), 1_024, &mut rng)?;
    let below_mean = copies.iter().filter(|copy| copy[(0, 0)] < mean).count() as f64 / 1_024.0;
    assert_relative_eq!(below_mean, expect(&|u| visible(0, u).cdf(mean)), epsilon = 0.08);
    assert!(copies.iter().all(|copy| copy[(0, 1)] == -0.5 && [0.0, 1.0].contains(&copy[(0, 2)])));

    let activations = posterior.representative()?.transform(&matrix(&[row; 64]), &mut rng)?;
    assert_eq!(activations.ncols(), 2);
    assert_relative_eq!(activations.column(0).mean(), expect(&|u| u), epsilon = 0.04);
    Ok(())
}

/// Each tolerance is over five standard errors.
#[test]
fn fantasies_features_and_dependence_follow_the_net() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(3);
    let posterior = known_posterior(&mut rng)?;
    let expect = |g: &dyn Fn(f64) -> f64| integral([NAN; 3], g);
    let fantasies = posterior.fantasies(20_000, &mut rng)?;
    assert_relative_eq!(
        fantasies.column(0).mean(),
        expect(&|u| VISIBLE[0].0 + VISIBLE[0].2 * u),
        epsilon = 0.045
    );
    assert_relative_eq!(fantasies.column(2).mean(), expect(&|u| visible(2, u).sf(0.0)), epsilon = 0.018);
    assert!(fantasies.column(1).iter().all(|value| (value / STEP).fract() == 0.0));

    let variance = expect(&|u| u * u) - expect(&|u| u).powi(2);
    let share = |(_, precision, weight): (f64, f64, f64)| {
        weight * (variance / (weight * weight * variance + 1.0 / precision)).sqrt()
    };
    let dependence = posterior.dependence(&[2, 1], &mut rng)?;
    assert_eq!(dependence.shared_ancestor[(0, 1)], 1.0);
    assert_relative_eq!(
        dependence.correlation[(0, 1)],
        share(VISIBLE[2]) * share(VISIBLE[1]),
        epsilon = 0.015
    );

    let twice = posterior.dependence(&[1, 1], &mut rng)?;
    assert_eq!((twice.correlation[(0, 1)], twice.shared_ancestor[(0, 1)]), (1.0, 1.0));

    let features = posterior.representative()?.features()?;
    assert_relative_eq!(features[(0, 0)] / features[(0, 1)], VISIBLE[0].2 / VISIBLE[1].2, epsilon = 1e-9);
    assert!(features[(1, 0)] > 0.0 && features[(1, 2)] > 0.0);
    assert_eq!(
        (posterior.depth_distribution(), posterior.width_distribution(2)),
        (vec![0.0, 0.0, 1.0], vec![0.0, 1.0])
    );
    Ok(())
}

/// Five standard errors: a false alarm in under 1e-5 of seeds.
#[test]
fn category_probabilities_match_the_frequencies_of_draws() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(4);
    let units =
        [(0.0, 1.0), (0.7, 30.0), (-0.4, 0.2)].map(|(bias, precision)| UnitParameters::new(bias, precision));
    let data = Dataset::from_table(&Table::new().labels("colour", ["red", "green", "blue"]))?;
    let net = DeepBeliefNet::builder(data)
        .start_from(Network::new(vec![units.into()], [Sigmoid])?)
        .build(&mut rng)?;
    let mut posterior = Posterior::new();
    (0..16).try_for_each(|_| posterior.keep(&net))?;
    let imputation = posterior.impute(&Table::new().labels("colour", [None]), &mut rng)?;
    assert_eq!(imputation.table(), Table::new().labels("colour", ["green"]));

    let cell = net.cell(0, 0)?;
    let draws: Vec<f64> = (0..40_000).map(|_| cell.sample(&mut rng)).collect();
    for (level, imputed) in
        [0.0, 1.0, 2.0].into_iter().zip(imputation.cell(0, 0).expect("the cell was missing").probabilities)
    {
        let probability = cell.ln_density(level).exp();
        assert_relative_eq!(
            probability,
            draws.iter().filter(|&&draw| draw == level).count() as f64 / 40_000.0,
            epsilon = 0.0125
        );
        assert_relative_eq!(probability, imputed, epsilon = 2e-3);
    }
    Ok(())
}

/// Under the linear net the second cell follows the first to within 0.15. The sigmoid one never passes 1.
#[test]
fn a_draw_that_cannot_explain_a_row_gives_way_to_one_that_can() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(5);
    let (choices, mut posterior) = ([Activation::Identity, Activation::Sigmoid], Posterior::new());
    for activation in [0, 1, 1, 1] {
        let mut parent = UnitParameters::new(0.0, 1.0);
        parent.activation = activation;
        let network = Network::with_choices(
            vec![vec![UnitParameters::new(0.0, 100.0).parent(0, 1.0); 2], vec![parent]],
            choices,
        )?;
        let data = Dataset::from_matrix_as(DMatrix::zeros(50, 2), ColumnSpec::raw())?;
        posterior.keep(&DeepBeliefNet::builder(data).start_from(network).build(&mut rng)?)?;
    }
    let mean = posterior.impute(&DMatrix::from_row_slice(1, 2, &[4.0, NAN]), &mut rng)?.mean()[(0, 1)];
    assert!((mean - 4.0).abs() < 0.5, "{mean}");
    Ok(())
}

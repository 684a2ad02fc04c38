//! Leave-one-out against ArviZ and closed forms, and the evidence against brute force.

use cibp::comparison::{Evidence, Loo};
use cibp::data::CensoredCell;
use cibp::net::{Builder, Hyper, Hyperpriors};
use cibp::posterior::Estimate;
use cibp::prelude::*;
use cibp::prior::{IbpStack, Limits, StructurePrior};
use statrs::distribution::{Continuous, Normal};

/// From `arviz.loo(..., pointwise=True, reff=1.0)` in ArviZ 1.3.0, on the log densities of the test below.
const ARVIZ_BY_ROW: [f64; 5] = [-0.0780322474, -0.4445379497, -1.3799085630, -3.7053032766, -20.9033550808];
const ARVIZ_SHAPES: [f64; 5] = [0.3986690904, 0.4151994117, 0.4917274805, 0.6309347774, 1.1823920103];
const ARVIZ_ELPD_ERROR_AND_P: [f64; 3] = [-26.5111371175, 19.7553568184, 6.5378116619];

#[test]
fn loo_agrees_with_arviz() -> cibp::Result<()> {
    // Logistic quantiles in a scrambled order stand for the draws of a mean.
    let ln_densities = DMatrix::from_fn(333, 5, |draw, row| {
        let share = ((draw * 100 % 333) as f64 + 0.5) / 333.0;
        let gap = [0.1, -0.8, 1.5, 2.5, 6.0][row] - 0.2 * (share / (1.0 - share)).ln();
        Estimate { value: -0.5 * gap * gap, error: 0.0 }
    });
    let loo = Loo::of(&ln_densities)?;
    let totals = [loo.total.value, loo.total.error, loo.effective_parameters];
    let own = loo.by_row.iter().chain(&loo.pareto_shapes).chain(&totals);
    for (own, theirs) in own.zip(ARVIZ_BY_ROW.iter().chain(&ARVIZ_SHAPES).chain(&ARVIZ_ELPD_ERROR_AND_P)) {
        assert!((own - theirs).abs() < 1e-8, "{own} for {theirs}");
    }
    assert!(loo.unreliable_rows().eq([3, 4]));

    // Each row's density is lower by its number under every draw: differences of mean 2 and sample variance 2.5.
    let lowered =
        ln_densities.map_with_location(|_, row, own| Estimate { value: own.value - row as f64, ..own });
    let gain = loo.gain_over(&Loo::of(&lowered)?)?;
    assert!((gain.value - 10.0).abs() < 1e-8 && (gain.error - 12.5f64.sqrt()).abs() < 1e-8, "{gain:?}");
    assert!(Loo::of(&ln_densities.rows(0, 24).into_owned()).is_err());
    Ok(())
}

fn fixed_priors() -> Hyperpriors {
    let values = [0.0, 1.0, 0.0, 1.0, 3.0, 2.0];
    Hyper::ALL
        .into_iter()
        .zip(values)
        .fold(Hyperpriors::default(), |all, (hyper, value)| all.fix(hyper, value))
}

/// Unit normals about one mean, which is itself a standard normal.
fn normal_mean(cells: &[f64]) -> Builder<IbpStack> {
    let data = Dataset::from_matrix_as(DMatrix::from_column_slice(cells.len(), 1, cells), ColumnSpec::raw());
    let unit_noise = fixed_priors().fix(Hyper::PrecisionShape, 1e6).fix(Hyper::PrecisionMean, 1.0);
    DeepBeliefNet::builder(data.unwrap()).hyperpriors(unit_noise).prior(IbpStack::new(0, 1.0, 1.0).unwrap())
}

fn ln_predictive(cell: f64, others: &[f64]) -> f64 {
    let precision = 1.0 + others.len() as f64;
    Normal::new(others.iter().sum::<f64>() / precision, (1.0 + precision.recip()).sqrt())
        .unwrap()
        .ln_pdf(cell)
}

/// With 2,000 draws a row's error is under 0.015, so each bound is over five errors.
#[test]
fn loo_of_a_fit_matches_refitting() -> cibp::Result<()> {
    let (cells, mut rng) = ([0.3, -0.9, 1.4, 0.1, 0.8, -0.2, 0.6, 1.1], StdRng::seed_from_u64(1));
    let run =
        Fit::new().sweeps(3_000).draws(2_000).start_with(normal_mean(&cells), Sweep::default(), &mut rng)?;
    let rows = DMatrix::from_column_slice(8, 1, &cells);
    let loo = Loo::of(&run.finish()?.posterior()?.query().ln_density_by_draw(&rows, &mut rng)?)?;
    for (row, estimate) in loo.by_row.iter().enumerate() {
        let exact = ln_predictive(cells[row], &[&cells[..row], &cells[row + 1..]].concat());
        assert!((estimate - exact).abs() < 0.08, "{estimate} for {exact}");
    }
    Ok(())
}

/// Linear units make a row Gaussian under each draw. The bound is over five of the errors seen.
#[test]
fn each_draw_s_density_has_its_hidden_states_integrated_out() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(2);
    let rows =
        DMatrix::from_fn(12, 2, |row, column| (row as f64).sin() + 0.4 * ((row + 5 * column) as f64).cos());
    let model = DeepBeliefNet::builder(Dataset::from_matrix_as(rows.clone(), ColumnSpec::raw())?);
    let model = model.prior(IbpStack::new(1, 2.0, 1.0)?).activation(Identity).hyperpriors(fixed_priors());
    let posterior = Fit::new()
        .sweeps(40)
        .draws(8)
        .start_with(model, Sweep::default(), &mut rng)?
        .finish()?
        .posterior()?;
    let estimates = posterior.query().tolerance(0.02).ln_density_by_draw(&rows, &mut rng)?;
    assert!(posterior.networks().any(|network| network.layers().len() > 1));
    for (draw, network) in posterior.networks().enumerate() {
        let (visible, hidden) =
            (&network.layers()[0], network.layers().get(1).map_or(&[][..], Vec::as_slice));
        let weights =
            DMatrix::from_fn(2, hidden.len(), |child, parent| visible[child].weight(parent).unwrap_or(0.0));
        let variances = |units: &[cibp::net::UnitParameters]| {
            DMatrix::from_fn(units.len(), units.len(), |a, b| f64::from(a == b) / units[a].precision)
        };
        let biases = |units: &[cibp::net::UnitParameters]| {
            DMatrix::from_fn(units.len(), 1, |unit, _| units[unit].bias)
        };
        let mean = biases(visible) + &weights * biases(hidden);
        let covariance = variances(visible) + &weights * variances(hidden) * weights.transpose();
        for row in 0..12 {
            let gap = DMatrix::from_fn(2, 1, |column, _| rows[(row, column)]) - &mean;
            let square = (gap.transpose() * covariance.clone().try_inverse().unwrap() * gap)[0];
            let exact = -0.5 * (square + covariance.determinant().ln()) - std::f64::consts::TAU.ln();
            assert!(
                (estimates[(draw, row)].value - exact).abs() < 0.2,
                "{:?} for {exact}",
                estimates[(draw, row)]
            );
        }
    }
    Ok(())
}

/// The estimates' errors are about 0.03, so a bound of 0.2 is over five of them.
#[track_caller]
fn assert_evidence<P: StructurePrior + Clone>(model: &Builder<P>, exact: f64, rng: &mut StdRng) {
    let estimate =
        Evidence::default().particles(1_000).steps(2).estimate(model, Sweep::default, rng).unwrap();
    println!("{estimate:?} for {exact}");
    assert!((estimate.value - exact).abs() < 0.2 && estimate.error < 0.1, "{estimate:?} for {exact}");
}

#[test]
fn the_evidence_matches_a_closed_form() {
    let cells: Vec<f64> = (0..20).map(|row| 1.5 + f64::from(row).sin()).collect();
    let exact: f64 = (0..20).map(|row| ln_predictive(cells[row], &cells[..row])).sum();
    let model = normal_mean(&cells);
    let estimate =
        Evidence::default().particles(500).estimate(&model, Sweep::default, &mut StdRng::seed_from_u64(3));
    // Its error is about 0.04.
    assert!((estimate.as_ref().unwrap().value - exact).abs() < 0.25, "{estimate:?} for {exact}");
}

fn model_of(data: Dataset) -> Builder {
    DeepBeliefNet::builder(data).hyperpriors(fixed_priors()).limits(Limits { depth: 2, ..Limits::default() })
}

/// The mean over the prior of the summed probabilities of these alternative cells.
fn brute_force(data: &Dataset, alternatives: &[DMatrix<f64>], rng: &mut StdRng) -> cibp::Result<f64> {
    let (model, draws, mut total) = (model_of(data.clone()), 60_000, 0.0);
    for _ in 0..draws {
        let net = model.clone().draw_from_prior(rng)?;
        for cells in alternatives {
            total += net.ln_density_of_cells(cells)?.exp();
        }
    }
    Ok((total / f64::from(draws)).ln())
}

#[test]
fn the_evidence_matches_brute_force_for_every_kind_of_cell() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(4);
    let levels = |kind, count: u8| ColumnSpec::new(kind).levels((0..count).map(f64::from));
    // Brute force is too noisy unless the prior often reaches the bounds.
    let bounded = ColumnSpec::new(ColumnKind::Bounded { lower: 0.0, upper: 2.0 }).scale(1.0, 1.5);
    let cases = [
        (
            [ColumnSpec::raw().scale(1.0, 3.0), ColumnSpec::raw().step(0.5)],
            [0.4, 3.0, f64::NAN, 0.5, 1.0, -0.5],
        ),
        ([levels(ColumnKind::Binary, 2), levels(ColumnKind::Ordinal, 4)], [1.0, 1.0, 0.0, 3.0, 2.0, 0.0]),
        ([levels(ColumnKind::Categorical, 3), bounded], [2.0, 2.0, 0.0, 0.0, 0.7, 2.0]),
        ([ColumnKind::Count.into(), ColumnKind::Positive.into()], [0.0, 2.0, 3.0, 0.5, 1.1, 2.0]),
        ([ColumnKind::NumericInput.into(), levels(ColumnKind::Binary, 2)], [-1.0, 0.5, 2.0, 0.0, 1.0, 1.0]),
        ([ColumnKind::CategoricalInput.into(), ColumnSpec::raw()], [0.0, 1.0, 1.0, -0.6, 0.9, 1.2]),
    ];
    for (specs, cells) in cases {
        let cells = DMatrix::from_column_slice(3, 2, &cells);
        let data = Dataset::from_matrix_with(cells.clone(), |column| Some(specs[column].clone()))?;
        assert_evidence(&model_of(data.clone()), brute_force(&data, &[cells], &mut rng)?, &mut rng);
    }

    let alternatives = [1.0, 2.0].map(|level| DMatrix::from_column_slice(2, 2, &[level, 3.0, 0.0, 3.0]));
    let data = Dataset::from_matrix_as(alternatives[0].clone(), levels(ColumnKind::Ordinal, 4))?;
    let censored = data.clone().censored(&[CensoredCell { row: 0, column: 0, lower: 1.0, upper: 2.0 }])?;
    assert_evidence(&model_of(censored), brute_force(&data, &alternatives, &mut rng)?, &mut rng);
    Ok(())
}

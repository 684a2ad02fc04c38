//! The default fit finds what correlations cannot show, beside columns of noise. The bars are requirements, not significance tests.

use std::f64::consts::TAU;

use cibp::prelude::*;
use rand_distr::StandardNormal;

const NOISE_COLUMNS: usize = 4;

fn normal(rng: &mut StdRng) -> f64 {
    rng.sample(StandardNormal)
}

/// Rows that begin with these cells, and end in noise.
fn table<const CELLS: usize>(
    rows: usize,
    rng: &mut StdRng,
    cells: impl Fn(&mut StdRng) -> [f64; CELLS],
) -> DMatrix<f64> {
    let mut values = Vec::new();
    for _ in 0..rows {
        values.extend(cells(rng));
        values.extend((0..NOISE_COLUMNS).map(|_| normal(rng)));
    }
    DMatrix::from_row_slice(rows, CELLS + NOISE_COLUMNS, &values)
}

/// The share of a default fit's fantasies that break a rule which the rows keep.
fn share_wrong(
    rows: &DMatrix<f64>,
    sweeps: u64,
    rng: &mut StdRng,
    is_right: impl Fn(&[f64]) -> bool,
) -> cibp::Result<f64> {
    let posterior =
        Fit::new().sweeps(sweeps).chains(2).run(&Dataset::from_matrix(rows)?, rng)?.posterior()?;
    let fantasies = posterior.fantasies(2_000, rng)?.transpose();
    let share =
        fantasies.as_slice().chunks(rows.ncols()).filter(|row| !is_right(row)).count() as f64 / 2_000.0;
    println!("{share:.3} are wrong");
    Ok(share)
}

#[test]
fn rings() -> cibp::Result<()> {
    let rng = &mut StdRng::seed_from_u64(1);
    let rows = table(1_000, rng, |rng| {
        let (angle, radius) =
            (TAU * rng.random::<f64>(), f64::from(rng.random_range(1..=2)) + 0.1 * normal(rng));
        [radius * angle.cos(), radius * angle.sin()]
    });
    assert!(
        share_wrong(&rows, 400, rng, |row| ((row[0].hypot(row[1]) - 1.5).abs() - 0.5).abs() < 0.3)? < 0.1
    );
    Ok(())
}

#[test]
fn exclusive_or() -> cibp::Result<()> {
    let rng = &mut StdRng::seed_from_u64(2);
    let rows = table(800, rng, |rng| {
        let (a, b) = (normal(rng), normal(rng));
        [a, b, f64::from(a * b > 0.0)]
    });
    let (training, mut asked) = (rows.rows(0, 600).into_owned(), rows.rows(600, 200).into_owned());
    asked.column_mut(2).fill(f64::NAN);
    let posterior =
        Fit::new().sweeps(1_000).chains(2).run(&Dataset::from_matrix(&training)?, rng)?.posterior()?;
    let means = posterior.impute(&asked, rng)?.mean();
    let wrong = (0..200).filter(|&row| means[(row, 2)].round() != rows[(600 + row, 2)]).count();
    assert!(wrong <= 30, "{wrong} of 200");
    Ok(())
}

#[test]
fn a_parabola() -> cibp::Result<()> {
    let rng = &mut StdRng::seed_from_u64(3);
    let rows = table(500, rng, |rng| {
        let x: f64 = rng.random_range(-2.0..2.0);
        [x, x * x + 0.1 * normal(rng)]
    });
    assert!(share_wrong(&rows, 1_000, rng, |row| (row[1] - row[0] * row[0]).abs() < 0.5)? < 0.1);
    Ok(())
}

/// The skew of a column of clusters must not bend its scale, or fantasies spill into the gaps.
#[test]
fn clusters_that_skew_their_columns() -> cibp::Result<()> {
    const CENTERS: [[f64; 3]; 5] =
        [[0.0, 2.0, 14.0], [2.0, 13.0, 0.0], [12.0, 0.0, 1.0], [-1.0, -3.0, -2.0], [3.0, 4.0, 3.0]];
    let rng = &mut StdRng::seed_from_u64(6);
    let rows = table(1_000, rng, |rng| CENTERS[rng.random_range(0..5)].map(|center| center + normal(rng)));
    let is_near = |row: &[f64], center: &[f64; 3]| {
        center.iter().zip(row).map(|(a, b)| (a - b).powi(2)).sum::<f64>() < 16.3
    };
    assert!(share_wrong(&rows, 600, rng, |row| CENTERS.iter().any(|center| is_near(row, center)))? < 0.02);
    Ok(())
}

/// The noisy rows hide the curve from any mixture with one covariance. Its correlations call for about three units.
#[test]
fn a_curve_among_rows_of_noise() -> cibp::Result<()> {
    let rng = &mut StdRng::seed_from_u64(7);
    let on_curve = |rng: &mut StdRng| -> [f64; 16] {
        let phase = rng.random_range(-0.5..0.5);
        std::array::from_fn(|at| {
            (phase * (1 + at / 2) as f64 + 0.25 * TAU * (at % 2) as f64).cos() + 0.05 * normal(rng)
        })
    };
    let rows =
        table(
            350,
            rng,
            |rng| if rng.random_bool(0.3) { [(); 16].map(|()| normal(rng)) } else { on_curve(rng) },
        );
    let mut net = Fit::default_model(Dataset::from_matrix(&rows)?).build(rng)?;
    net.warm_up(&mut Sweep::default(), 100, rng)?;
    assert!(net.width(1) >= 16, "{:?}", net.hidden_widths());
    Ok(())
}

#[test]
fn a_total_score() -> cibp::Result<()> {
    let rng = &mut StdRng::seed_from_u64(4);
    let rows = table(600, rng, |rng| {
        let shared = normal(rng);
        let [a, b, c] = [(); 3].map(|()| (shared + normal(rng)).round().clamp(-2.0, 2.0) + 3.0);
        [a, b, c, a + b + c]
    });
    assert!(share_wrong(&rows, 1_000, rng, |row| row[0] + row[1] + row[2] == row[3])? < 0.1);
    Ok(())
}

#[test]
fn chains_start_at_different_widths() -> cibp::Result<()> {
    let rng = &mut StdRng::seed_from_u64(5);
    let data = Dataset::from_matrix(&crate::planted::planted(8, 0, rng).simulate(500, rng)?)?;
    let mut widths = std::collections::BTreeSet::new();
    for _ in 0..12 {
        let mut net = Fit::default_model(data.clone()).build(rng)?;
        net.warm_up(&mut cibp::sampler::WideStart::default(), 1, rng)?;
        widths.insert(net.width(1));
    }
    assert!(widths.len() > 1 && widths.first() >= Some(&8), "{widths:?}");
    Ok(())
}

//! The default sampler is exact on censored cells.

use cibp::data::{Censored, CensoredCell};
use cibp::diagnostics::{GewekeScores, Readings};
use cibp::prelude::*;

use crate::models::*;

/// For an exact, a rounded and an ordinal column: the ranges within which values are not told apart.
const BLURRED: [&[(f64, f64)]; 3] =
    [&[(-1.5, 0.3), (1.0, f64::INFINITY)], &[(f64::NEG_INFINITY, -0.7), (0.5, 2.2)], &[(1.0, 2.0)]];

/// Fresh cells, as an instrument with those ranges reports them. A `shift` misreports the ranges.
fn observe(net: &mut NetState, shift: f64, rng: &mut dyn Rng) -> cibp::Result<()> {
    let (mut rows, mut cells) = (net.data().values().clone(), Vec::new());
    for (row, column) in (0..net.rows()).flat_map(|row| (0..3).map(move |column| (row, column))) {
        let value = net.cell(row, column)?.sample(rng);
        let ranges = BLURRED[column].iter().filter(|&&(lower, upper)| (lower..=upper).contains(&value));
        cells.extend(ranges.map(|&(lower, upper)| CensoredCell { row, column, lower: lower + shift, upper }));
        rows[(row, column)] = value;
    }
    net.set_cells(&Censored { rows: &rows, cells: &cells }, rng)
}

fn scores(shift: f64, chains: usize, rng: &mut StdRng) -> cibp::Result<GewekeScores> {
    let model = columns(3, &[ColumnSpec::raw(), rounded(0.5), levels(ColumnKind::Ordinal, 4)], false);
    GewekeScores::of_chains(chains, rng, |rng| {
        let (mut net, mut sampler) = (model.clone().draw_from_prior(rng)?, Sweep::default());
        let start = Readings::of(&net);
        for _ in 0..4 {
            observe(&mut net, shift, rng)?;
            net.step(&mut (&mut sampler).repeated(2), rng)?;
        }
        net.validate().map(|()| [start, Readings::of(&net)])
    })
}

quick_and_long!(censored_cells, |effort: usize, rng: &mut StdRng| {
    let scores = scores(0.0, effort * 4_000, rng)?;
    assert!(scores.passed(), "{scores}");
    Ok(())
});

quick_and_long!(misreported_intervals, |effort: usize, rng: &mut StdRng| {
    let scores = scores(0.5, effort * 2_000, rng)?;
    assert!(scores.found_bias(), "{scores}");
    Ok(())
});

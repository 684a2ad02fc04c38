//! Small data sets and checks that several tests share.

use cibp::prelude::*;
use rand_distr::StandardNormal;

pub fn rng(seed: u64) -> StdRng {
    StdRng::seed_from_u64(seed)
}

/// Each column is one standard normal factor, shared within a row, plus noise of deviation 0.1.
pub fn one_factor(rows: usize, columns: usize, seed: u64) -> DMatrix<f64> {
    let mut normals = StandardNormal.sample_iter(rng(seed));
    let factor: Vec<f64> = normals.by_ref().take(rows).collect();
    let noise = DMatrix::from_iterator(rows, columns, normals.take(rows * columns));
    noise.map_with_location(|row, _, noise: f64| factor[row] + 0.1 * noise)
}

/// A column of every coding, with gaps. It is plain arithmetic, so every machine makes the same cells.
pub fn mixed_table(rows: u32) -> Table {
    let level = |row: u32| f64::from(row * 7 % 11);
    let gappy = |row: u32, value: f64| if row % 5 == 3 { f64::NAN } else { value };
    Table::new()
        .numbers("length", (0..rows).map(|row| gappy(row, level(row) - 5.0 + 1.0 / f64::from(row + 3))))
        .numbers("visits", (0..rows).map(|row| level(row) * level(row) + f64::from(row % 3)))
        .labels("large", (0..rows).map(|row| if level(row) > 5.0 { "yes" } else { "no" }))
        .labels(
            "site",
            (0..rows).map(|row| (row % 7 != 2).then_some(["a", "b", "c"][level(row) as usize / 4])),
        )
}

pub fn mixed_data(rows: u32) -> Dataset {
    Dataset::from_table(&mixed_table(rows)).unwrap()
}

/// Everything that a caller can read of a net's state, to the last bit.
pub fn portrait(net: &NetState) -> String {
    let layer = |layer| (net.layer(layer), net.ids(layer), net.states(layer).clone_owned());
    let layers: Vec<_> = (0..=net.depth()).map(layer).collect();
    let frozen: Vec<_> = net.units().map(|unit| net.frozen_in(unit)).collect();
    format!(
        "{:?}",
        (layers, frozen, net.layer_priors(), net.global_priors(), net.structure_prior(), net.ln_joint())
    )
}

#[track_caller]
pub fn assert_names(error: impl std::fmt::Display, cause: &str) {
    assert!(error.to_string().contains(cause), "{cause:?} is not named in: {error}");
}

//! Sets of columns that depend on one another, linearly or not.

use faer::{Mat, MatRef};
use rand::Rng;
use rand::seq::SliceRandom;

use super::components::product;
use super::slices::standardise;

/// The tests use this many cells if they can, and from `FEWEST_ROWS` to `MOST_ROWS` rows.
const CELLS: usize = 1 << 18;
const FEWEST_ROWS: usize = 256;
pub(crate) const MOST_ROWS: usize = 4_096;
/// Time and memory are quadratic in the columns that are looked at together, so wider tables go by neighbouring blocks.
const MOST_COLUMNS: usize = 1_024;
/// The most multiplications spent on triples.
const TRIPLE_WORK: usize = 1 << 30;
/// Standard scores are clipped here, so that one outlier is no dependence.
const LARGEST_SCORE: f64 = 3.0;
/// A weaker correlation joins nothing, however sure it is.
const LEAST_CORRELATION: f64 = 0.1;

/// The connected sets of two or more columns. Two are joined if their values or squares are correlated, and three
/// otherwise unrelated ones if one is correlated with the product of the others.
pub(crate) fn dependent_sets(data: MatRef<'_, f64>, rng: &mut dyn Rng) -> Vec<Vec<usize>> {
    let blocks = data.ncols().div_ceil(MOST_COLUMNS);
    let of_block = |block: usize| {
        let (first, end) = (block * data.ncols() / blocks, (block + 1) * data.ncols() / blocks);
        let mut sets = sets_in_block(data.subcols(first, end - first), TRIPLE_WORK / blocks, rng);
        sets.iter_mut().flatten().for_each(|column| *column += first);
        sets
    };
    (0..blocks).flat_map(of_block).collect()
}

fn sets_in_block(data: MatRef<'_, f64>, triple_work: usize, rng: &mut dyn Rng) -> Vec<Vec<usize>> {
    let columns = data.ncols();
    let rows = (CELLS / columns).clamp(FEWEST_ROWS, MOST_ROWS).min(data.nrows());
    let values =
        clipped_scores(Mat::from_fn(rows, columns, |row, column| data[(row * data.nrows() / rows, column)]));
    let powers = clipped_scores(Mat::from_fn(rows, 2 * columns, |row, at| {
        values[(row, at / 2)].powi(1 + at as i32 % 2)
    }));
    // A sum over rows passes this by chance in about one table of 100.
    let limit = |tests: usize| {
        (2.0 * rows as f64 * (100.0 * tests as f64).ln()).sqrt().max(LEAST_CORRELATION * rows as f64)
    };

    let mut sets: Vec<usize> = (0..columns).collect();
    let (sums, pair_limit) = (product(powers.transpose(), powers.as_ref()), limit(2 * columns * columns));
    for (i, j) in pairs(2 * columns).filter(|&pair| sums[pair].abs() > pair_limit) {
        join(&mut sets, i / 2, j / 2);
    }
    // Of three columns in different sets, one is outside the largest.
    let largest = members(&sets).into_iter().max_by_key(Vec::len).unwrap_or_default();
    let mut pivots: Vec<usize> =
        (0..columns).filter(|column| largest.binary_search(column).is_err()).collect();
    pivots.shuffle(rng);
    let (by_pairs, triple_limit) = (sets.clone(), limit(columns.saturating_pow(3)));
    for &pivot in pivots.iter().take(triple_work / (rows * columns * columns)) {
        let weighted =
            Mat::from_fn(rows, columns, |row, column| values[(row, column)] * values[(row, pivot)]);
        let sums = product(weighted.transpose(), values.as_ref());
        for (i, j) in pairs(columns).filter(|&pair| sums[pair].abs() > triple_limit) {
            if by_pairs[i] != by_pairs[j] && ![by_pairs[i], by_pairs[j]].contains(&by_pairs[pivot]) {
                join(&mut sets, pivot, i);
                join(&mut sets, pivot, j);
            }
        }
    }
    members(&sets).into_iter().filter(|set| set.len() > 1).collect()
}

fn clipped_scores(mut columns: Mat<f64>) -> Mat<f64> {
    let length = (columns.nrows() as f64).sqrt();
    for column in 0..columns.ncols() {
        let values = columns.col_as_slice_mut(column);
        standardise(values, length);
        values.iter_mut().for_each(|value| *value = value.clamp(-LARGEST_SCORE, LARGEST_SCORE));
        standardise(values, length);
    }
    columns
}

/// Each pair of indices once, the lower first.
pub(crate) fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(|j| (0..j).map(move |i| (i, j)))
}

/// `sets` names each column's set.
fn join(sets: &mut [usize], first: usize, second: usize) {
    let (kept, dropped) = (sets[first], sets[second]);
    if kept != dropped {
        sets.iter_mut().filter(|set| **set == dropped).for_each(|set| *set = kept);
    }
}

fn members(sets: &[usize]) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); sets.len()];
    sets.iter().enumerate().for_each(|(column, &set)| members[set].push(column));
    members
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::{draw, parallel};

    /// It fails by chance for about one seed in 1,000.
    #[test]
    fn a_parity_and_a_parabola_are_found_among_noise() {
        let rng = &mut parallel::stream(1, 0);
        let mut data = Mat::from_fn(600, 20, |_, _| draw::normal(rng));
        for row in 0..600 {
            data[(row, 9)] = (data[(row, 2)] * data[(row, 5)]).signum();
            data[(row, 17)] = data[(row, 11)].powi(2);
        }
        let mut sets = dependent_sets(data.as_ref(), rng);
        sets.sort();
        assert_eq!(sets, [vec![2, 5, 9], vec![11, 17]]);
    }

    /// It fails by chance for about one seed in 1,000.
    #[test]
    fn a_wide_table_is_searched_in_every_block() {
        let (rng, last) = (&mut parallel::stream(2, 0), 2 * MOST_COLUMNS);
        let mut data = Mat::from_fn(256, last + 1, |_, _| draw::normal(rng));
        for row in 0..256 {
            (data[(row, 1)], data[(row, last)]) = (data[(row, 0)], data[(row, last - 1)]);
        }
        let sets = dependent_sets(data.as_ref(), rng);
        assert!(sets.contains(&vec![0, 1]) && sets.contains(&vec![last - 1, last]), "{sets:?}");
    }
}

//! Cells that are hidden from a run's draws, and how the draws' answers for them differ.

use nalgebra::DMatrix;
use rand::Rng;
use rand::seq::index;

use crate::data::Dataset;
use crate::math::slices::{mean, mean_and_variance};
use crate::posterior::{FilledCell, Imputation};

/// About so many cells are hidden, one in every few of at least so many rows. More would steady the verdict, and slow it.
const HIDDEN_CELLS: usize = 256;
const CELLS_PER_HIDDEN: usize = 4;
const FEWEST_ROWS: usize = 16;
/// A floor on the errors, so that columns that are known exactly give no gain.
const LEAST_ERROR: f64 = 1e-9;

/// Some training rows, with more of their cells missing.
pub(super) fn probe_rows(data: &Dataset, rng: &mut dyn Rng) -> DMatrix<f64> {
    let count = (HIDDEN_CELLS * CELLS_PER_HIDDEN / data.columns().len()).max(FEWEST_ROWS).min(data.rows());
    let rows = data.values().select_rows(&index::sample(rng, data.rows(), count).into_vec());
    let is_hidden = |row: usize, column: usize| {
        (row + column).is_multiple_of(CELLS_PER_HIDDEN) && !data.columns()[column].kind().is_input()
    };
    rows.map_with_location(|row, column, value| if is_hidden(row, column) { f64::NAN } else { value })
}

/// Both are shares of the expected root mean squared error, in which each column counts by its own spread.
pub(super) struct Comparison {
    /// By how much it falls from the earlier draws to the later ones.
    pub gain: f64,
    /// What the differences between the groups of chains add to it.
    pub excess: f64,
}

impl Comparison {
    /// From the fills by the earlier and then the later half of each group's draws.
    pub fn of(filled: &[Imputation]) -> Self {
        let columns = filled[0].schema().columns();
        let by_half: Vec<Vec<FilledCell<'_>>> = filled.iter().map(|half| half.cells().collect()).collect();
        let mut by_column = vec![Vec::new(); columns.len()];
        for (at, cell) in by_half[0].iter().enumerate() {
            by_column[cell.column].push(by_half.iter().map(|cells| cells[at]).collect());
        }
        let mut total = SquaredErrors { earlier: LEAST_ERROR, later: LEAST_ERROR, between: 0.0 };
        for (column, cells) in columns.iter().zip(&by_column).filter(|(_, cells)| !cells.is_empty()) {
            let own = SquaredErrors::of_column(cells, column.is_unordered());
            total.earlier += own.earlier;
            total.later += own.later;
            total.between += own.between;
        }
        let SquaredErrors { earlier, later, between } = total;
        Self { gain: 1.0 - (later / earlier).sqrt(), excess: (1.0 + between / later).sqrt() - 1.0 }
    }
}

/// As shares of a column's whole variance.
struct SquaredErrors {
    /// The predictive variance under the earlier and the later draws.
    earlier: f64,
    later: f64,
    /// The Monte Carlo variance of the mean over groups.
    between: f64,
}

impl SquaredErrors {
    /// Each of the `cells` has an answer from every half. A category is a vector of its levels' probabilities.
    fn of_column(cells: &[Vec<FilledCell<'_>>], is_category: bool) -> Self {
        let halves = cells[0].len();
        let predictive_variance = |first: usize| {
            let answers = cells.iter().flat_map(|answers| answers[first..].iter().step_by(2));
            answers.map(|answer| answer.sd.powi(2)).sum::<f64>() / (halves / 2) as f64
        };
        // A lone chain's halves stand in for groups.
        let halves_per_group = if halves > 2 { 2 } else { 1 };
        let components = if is_category { cells[0][0].probabilities.len() } else { 1 };
        let (mut between, mut explained) = (0.0, 0.0);
        for component in 0..components {
            let value = |answer: &FilledCell<'_>| {
                if is_category { answer.probabilities[component] } else { answer.mean }
            };
            let mut predictions = Vec::new();
            for answers in cells {
                let by_half: Vec<f64> = answers.iter().map(value).collect();
                let by_group: Vec<f64> = by_half.chunks(halves_per_group).map(mean).collect();
                let (prediction, variance) = mean_and_variance(&by_group);
                between += variance / (by_group.len() - 1) as f64;
                predictions.push(prediction);
            }
            explained += mean_and_variance(&predictions).1 * cells.len() as f64;
        }
        let (earlier, later) = (predictive_variance(0), predictive_variance(1));
        let whole = (explained + later + between).max(f64::MIN_POSITIVE);
        Self { earlier: earlier / whole, later: later / whole, between: between / whole }
    }
}

//! A posterior predictive check of the dependence in each pair of columns.

use std::fmt;

use faer::Mat;
use nalgebra::DMatrix;
use rand::Rng;
use rand::seq::index;

use crate::data::{Censored, CensoredCell, Rows};
use crate::error::Result;
use crate::math::components::product;
use crate::posterior::features::{FEATURES, Features, correlations};
use crate::posterior::{Query, pooled_rows};

/// Larger data are checked on so many rows and columns, chosen at random.
const MOST_ROWS: usize = 2_048;
const MOST_COLUMNS: usize = 200;
const REPLICATED_ROWS: usize = 8_192;
/// Smaller gaps are not named, however sure.
const LEAST_GAP: f64 = 0.2;

/// A pair of columns whose dependence the fitted net fails to reproduce.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Misfit {
    /// Their names.
    pub columns: [String; 2],
    /// The size of the difference, on the scale of a correlation. It passes 1 if several shapes of dependence are missed.
    pub gap: f64,
    /// Whether most of it is in their plain correlation.
    pub is_linear: bool,
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([first, second], shape) =
            (&self.columns, if self.is_linear { "correlation" } else { "non-linear dependence" });
        write!(f, "the net misses the {shape} of {first:?} and {second:?}, by {:.2}", self.gap)
    }
}

impl Query<'_> {
    /// The pairs of columns that depend on each other otherwise in `rows` than in rows drawn from the net, worst first.
    ///
    /// It compares the correlations between four orthogonal polynomials of each column, or scorings of its levels.
    /// Missing cells are first drawn from the net, so many gaps can hide a misfit.
    ///
    /// # Errors
    /// As for [`impute`](Self::impute).
    pub fn misfits<R: Rng + ?Sized>(&self, rows: &impl Rows, rng: &mut R) -> Result<Vec<Misfit>> {
        let (schema, models) = (self.checked()?.0, self.models()?);
        let given = rows.conform(schema)?;
        let mut chosen = index::sample(rng, given.nrows(), given.nrows().min(MOST_ROWS)).into_vec();
        chosen.sort_unstable();
        let kept =
            |cell: CensoredCell| Some(CensoredCell { row: chosen.binary_search(&cell.row).ok()?, ..cell });
        let cells: Vec<CensoredCell> = rows.censored_cells(schema).into_iter().filter_map(kept).collect();
        let observed = self
            .complete(&Censored { rows: &given.select_rows(&chosen), cells: &cells }, 1, rng)?
            .swap_remove(0);
        let modelled = schema.modelled_columns();
        let replicated = if modelled.len() == schema.columns().len() || chosen.is_empty() {
            pooled_rows(&models, REPLICATED_ROWS)?
        } else {
            let cell = |row: usize, column: usize| {
                if schema.columns()[column].kind().is_input() {
                    observed[(row / 2 % chosen.len(), column)]
                } else {
                    f64::NAN
                }
            };
            self.complete(&DMatrix::from_fn(REPLICATED_ROWS, observed.ncols(), cell), 1, rng)?.swap_remove(0)
        };
        let columns: Vec<usize> = index::sample(rng, modelled.len(), modelled.len().min(MOST_COLUMNS))
            .iter()
            .map(|at| modelled[at])
            .collect();
        // Scorings of levels find chance correlations in the rows that they were fitted to.
        let [for_features, replicated] =
            [0, 1].map(|first| replicated.rows_with_step(first, replicated.nrows() / 2, 1).into_owned());
        let features = Features::fit(schema, &columns, &for_features);
        let [seen, expected] = [&observed, &replicated]
            .map(|rows| Moments::of(Features::of_rows(&features, schema, rows, FEATURES)));

        // All gaps were filled from one draw, so only the rows that hold both cells lower the noise.
        let is_given = Mat::from_fn(chosen.len(), features.len(), |row, at| {
            f64::from(!given[(chosen[row], features[at].index)].is_nan())
        });
        let both_given = product(is_given.transpose(), is_given.as_ref());
        // The largest of n standard normals is about √(2 ln n).
        let bar = (2.0 * ((FEATURES * features.len()).pow(2) as f64).ln()).sqrt() + 0.5;
        let sure_gap = |at: (usize, usize)| {
            let gap = seen.correlations[at] - expected.correlations[at];
            if gap * gap
                > bar
                    * bar
                    * (seen.variance(at).max(
                        expected.variance(at) * expected.rows
                            / both_given[(at.0 / FEATURES, at.1 / FEATURES)].max(1.0),
                    ) + expected.variance(at))
            {
                gap
            } else {
                0.0
            }
        };
        let misfit = |(a, b): (usize, usize)| {
            let square = |entry: usize| {
                sure_gap((FEATURES * a + entry / FEATURES, FEATURES * b + entry % FEATURES)).powi(2)
            };
            let (total, columns) = (
                (0..FEATURES * FEATURES).map(square).sum::<f64>(),
                [a, b].map(|at| schema.columns()[features[at].index].name()),
            );
            (total.sqrt() >= LEAST_GAP).then(|| Misfit {
                columns: columns.map(String::from),
                gap: total.sqrt(),
                is_linear: 2.0 * square(0) > total,
            })
        };
        let mut misfits: Vec<Misfit> =
            (0..features.len()).flat_map(|b| (0..b).map(move |a| (a, b))).filter_map(misfit).collect();
        misfits.sort_by(|a, b| b.gap.total_cmp(&a.gap));
        Ok(misfits)
    }
}

struct Moments {
    rows: f64,
    correlations: Mat<f64>,
    /// The sums over rows of the squares of each correlation's terms.
    squares: Mat<f64>,
}

impl Moments {
    fn of(mut features: Mat<f64>) -> Self {
        let correlations = correlations(&mut features);
        let squared =
            Mat::from_fn(features.nrows(), features.ncols(), |row, column| features[(row, column)].powi(2));
        Self {
            rows: features.nrows() as f64,
            correlations,
            squares: product(squared.transpose(), squared.as_ref()),
        }
    }

    /// That of a correlation. It is large where a few rows decide it.
    fn variance(&self, at: (usize, usize)) -> f64 {
        self.squares[at] - self.correlations[at].powi(2) / self.rows
    }
}

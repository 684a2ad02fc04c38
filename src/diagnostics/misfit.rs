//! A posterior predictive check of the dependence in each pair of columns.

use std::fmt;

use faer::Mat;
use nalgebra::DMatrix;
use rand::Rng;
use rand::seq::index;

use crate::data::{Censored, CensoredCell, Rows, Schema};
use crate::error::Result;
use crate::math::components::product;
use crate::posterior::features::{FEATURES, Features, correlations};
use crate::posterior::{Query, pooled_rows};

/// Larger data are checked on so many rows and columns, chosen at random. The cost is rows times columns squared.
const MOST_ROWS: usize = 2_048;
const MOST_COLUMNS: usize = 200;
/// Half of them set the features. The other half are twice `MOST_ROWS`, so that they add less noise than the data has.
const REPLICATED_ROWS: usize = 8_192;
/// Smaller gaps are not named, however sure.
const LEAST_GAP: f64 = 0.2;
/// Standard errors beyond the largest gap that chance would typically give. More would hide real misfits in small data.
const MARGIN: f64 = 0.5;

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
        let schema = self.checked()?.0;
        let given = rows.conform(schema)?;
        let mut chosen = index::sample(rng, given.nrows(), given.nrows().min(MOST_ROWS)).into_vec();
        chosen.sort_unstable();
        let kept =
            |cell: CensoredCell| Some(CensoredCell { row: chosen.binary_search(&cell.row).ok()?, ..cell });
        let cells: Vec<CensoredCell> = rows.censored_cells(schema).into_iter().filter_map(kept).collect();
        let given = given.select_rows(&chosen);
        let completed = self.complete(&Censored { rows: &given, cells: &cells }, 1, rng)?.swap_remove(0);
        let replicated = self.replicated(schema, &completed, rng)?;

        let modelled = schema.modelled_columns();
        let places = index::sample(rng, modelled.len(), modelled.len().min(MOST_COLUMNS));
        let columns: Vec<usize> = places.iter().map(|at| modelled[at]).collect();
        // Scorings of levels find chance correlations in the rows that they were fitted to.
        let [for_features, replicated] =
            [0, 1].map(|first| replicated.rows_with_step(first, replicated.nrows() / 2, 1).into_owned());
        let features = Features::fit(schema, &columns, &for_features);
        let is_given = Mat::from_fn(given.nrows(), features.len(), |row, at| {
            f64::from(!given[(row, features[at].index)].is_nan())
        });
        let comparison = Comparison {
            seen: Moments::of(Features::of_rows(&features, schema, &completed, FEATURES)),
            expected: Moments::of(Features::of_rows(&features, schema, &replicated, FEATURES)),
            rows_with_both: product(is_given.transpose(), is_given.as_ref()),
            // The largest of n standard normals is about √(2 ln n).
            least_z: (2.0 * ((FEATURES * features.len()).pow(2) as f64).ln()).sqrt() + MARGIN,
        };

        let misfit = |pair: [usize; 2]| {
            let square =
                |entry: usize| comparison.sure_gap(pair, [entry / FEATURES, entry % FEATURES]).powi(2);
            let total: f64 = (0..FEATURES * FEATURES).map(square).sum();
            (total.sqrt() >= LEAST_GAP).then(|| Misfit {
                columns: pair.map(|at| schema.columns()[features[at].index].name().into()),
                gap: total.sqrt(),
                is_linear: 2.0 * square(0) > total,
            })
        };
        let mut misfits: Vec<Misfit> =
            (0..features.len()).flat_map(|b| (0..b).map(move |a| [a, b])).filter_map(misfit).collect();
        misfits.sort_by(|a, b| b.gap.total_cmp(&a.gap));
        Ok(misfits)
    }

    /// Rows from the net. Any inputs are those of the `completed` rows, each taken twice running.
    fn replicated<R: Rng + ?Sized>(
        &self,
        schema: &Schema,
        completed: &DMatrix<f64>,
        rng: &mut R,
    ) -> Result<DMatrix<f64>> {
        let is_input = |column: usize| schema.columns()[column].kind().is_input();
        if completed.is_empty() || !(0..completed.ncols()).any(is_input) {
            return pooled_rows(&self.models()?, REPLICATED_ROWS);
        }
        let inputs = DMatrix::from_fn(REPLICATED_ROWS, completed.ncols(), |row, column| {
            if is_input(column) { completed[(row / 2 % completed.nrows(), column)] } else { f64::NAN }
        });
        Ok(self.complete(&inputs, 1, rng)?.swap_remove(0))
    }
}

/// The correlations between features in the data, and in rows from the net.
struct Comparison {
    seen: Moments,
    expected: Moments,
    /// For each pair of columns, the rows of the data that give both.
    rows_with_both: Mat<f64>,
    least_z: f64,
}

impl Comparison {
    /// The difference for one feature of each of two columns, or 0 if chance could explain it.
    fn sure_gap(&self, [a, b]: [usize; 2], features: [usize; 2]) -> f64 {
        let at = (FEATURES * a + features[0], FEATURES * b + features[1]);
        let gap = self.seen.correlations[at] - self.expected.correlations[at];
        let of_replicates = self.expected.variance(at);
        // All missing cells were filled from one draw, so only the rows that give both lower the noise.
        let if_net_is_right = of_replicates * self.expected.rows / self.rows_with_both[(a, b)].max(1.0);
        let variance = self.seen.variance(at).max(if_net_is_right) + of_replicates;
        if gap * gap > self.least_z.powi(2) * variance { gap } else { 0.0 }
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

    /// The sampling variance of a correlation. It is large where a few rows decide it.
    fn variance(&self, at: (usize, usize)) -> f64 {
        self.squares[at] - self.correlations[at].powi(2) / self.rows
    }
}

//! How strongly each pair of columns goes together under each draw, whatever the shape of their dependence.

use faer::{Mat, MatRef};
use nalgebra::{DMatrix, SMatrix, SVector};

use super::triples::Triple;
use crate::data::Schema;
use crate::error::{Error, Result};
use crate::math::parallel;
use crate::posterior::features::{FEATURES, Features, correlations};
use crate::posterior::{Model, pooled_rows};

/// Rows simulated from each draw. They add up to 0.016 to the standard deviation of a correlation.
const ROWS: usize = 4_096;
/// Curved pairs can be many, so each draw measures them on fewer rows.
const CURVED_ROWS: usize = 1_024;
/// A pair is curved if its canonical correlation is at least this, and explains this many times as much of one of
/// its columns as any line does. Below that lie effects on spread, such as some people's taste for a questionnaire's
/// extreme answers, and bends among columns that lines already place.
const LEAST_CURVED: f64 = 0.3;
const CURVED_GAIN: f64 = 2.0;

pub(super) struct Associations {
    pub features: Vec<Features>,
    /// For each draw: correlations of first features, but canonical correlations for curved pairs, and a [`Triple`]'s for its pairs.
    pub by_draw: Vec<DMatrix<f64>>,
    pub is_curved: DMatrix<bool>,
}

/// Two columns, by place, and the combinations of their features that correlate best.
struct CurvedPair {
    places: [usize; 2],
    weights: [SVector<f64, FEATURES>; 2],
}

impl Associations {
    pub fn of(schema: &Schema, columns: &[usize], models: &[Model<'_>]) -> Result<Self> {
        let pooled = pooled_rows(models, 2 * ROWS)?;
        let features = Features::fit(schema, columns, &pooled);
        let moments = correlations(&mut Features::of_rows(&features, schema, &pooled, FEATURES));
        let pairs = curved_pairs(moments.as_ref());
        let mut is_curved = DMatrix::from_element(columns.len(), columns.len(), false);
        let mut signed =
            DMatrix::from_fn(columns.len(), columns.len(), |a, b| moments[(FEATURES * a, FEATURES * b)]);
        // A curve has no sign of its own. So it ranks below every clear line, which does, and above chance.
        let mut mark = |signed: &mut DMatrix<f64>, [a, b]: [usize; 2]| {
            for entry in [(a, b), (b, a)] {
                (is_curved[entry], signed[entry]) = (true, LEAST_CURVED);
            }
        };
        pairs.iter().for_each(|pair| mark(&mut signed, pair.places));
        let is_lone = |&a: &usize| (0..columns.len()).all(|b| a == b || signed[(a, b)].abs() < LEAST_CURVED);
        let lone: Vec<usize> = (0..columns.len()).filter(is_lone).collect();
        let triples =
            Triple::all(Features::of_rows(&features, schema, &pooled, 1).as_ref(), &lone, LEAST_CURVED);
        triples.iter().flat_map(|triple| triple.pairs()).for_each(|places| mark(&mut signed, places));
        let signs = orientation(&signed);

        let by_draw = parallel::try_map(models.iter().enumerate(), usize::MAX, |(index, model)| {
            let rows = model.simulate(ROWS, (models.len() + index) as u64)?.cells;
            let mut firsts = Features::of_rows(&features, schema, &rows, 1);
            let linear = correlations(&mut firsts);
            let mut own = DMatrix::from_fn(columns.len(), columns.len(), |a, b| linear[(a, b)]);
            own.fill_diagonal(1.0);
            let mut set = |[a, b]: [usize; 2], size: f64| {
                own[(a, b)] = signs[a] * signs[b] * size;
                own[(b, a)] = own[(a, b)];
            };
            for triple in &triples {
                let size = triple.correlation_in(firsts.as_ref());
                triple.pairs().into_iter().for_each(|places| set(places, size));
            }
            if !pairs.is_empty() {
                let all =
                    Features::of_rows(&features, schema, &rows.rows(0, CURVED_ROWS).into_owned(), FEATURES);
                pairs.iter().for_each(|pair| set(pair.places, pair.correlation_in(all.as_ref())));
            }
            Ok::<_, Error>(own)
        })?;
        Ok(Self { features, by_draw, is_curved })
    }
}

fn curved_pairs(moments: MatRef<'_, f64>) -> Vec<CurvedPair> {
    let count = moments.nrows() / FEATURES;
    let best_line = |a: usize| {
        (0..count)
            .filter(|&b| b != a)
            .map(|b| moments[(FEATURES * a, FEATURES * b)].abs())
            .fold(0.0, f64::max)
    };
    let best_lines: Vec<f64> = (0..count).map(best_line).collect();
    let curved = |places: [usize; 2]| {
        let block = SMatrix::<f64, FEATURES, FEATURES>::from_fn(|a, b| {
            moments[(FEATURES * places[0] + a, FEATURES * places[1] + b)]
        });
        let threshold =
            LEAST_CURVED.max(CURVED_GAIN.sqrt() * best_lines[places[0]].min(best_lines[places[1]]));
        // No singular value passes the Frobenius norm, which spares most pairs the decomposition.
        let svd = (block.norm() > threshold).then(|| block.svd(true, true))?;
        let (weights, strength) =
            ([svd.u?.column(0).into(), svd.v_t?.row(0).transpose()], svd.singular_values[0]);
        (strength > threshold).then_some(CurvedPair { places, weights })
    };
    (0..count).flat_map(|a| (0..a).map(move |b| [a, b])).filter_map(curved).collect()
}

impl CurvedPair {
    fn correlation_in(&self, features: MatRef<'_, f64>) -> f64 {
        let combined = |row: usize, side: usize| {
            (0..FEATURES)
                .map(|at| self.weights[side][at] * features[(row, FEATURES * self.places[side] + at)])
                .sum()
        };
        correlations(&mut Mat::from_fn(features.nrows(), 2, combined))[(0, 1)]
    }
}

/// The signs that make the strongest spanning tree's associations positive (Prim 1957). A curved pair takes the
/// product of its columns' signs, and so agrees with the lines around it.
fn orientation(associations: &DMatrix<f64>) -> Vec<f64> {
    let count = associations.nrows();
    let (mut signs, mut best_links) = (vec![0.0; count], vec![0.0f64; count]);
    while let Some(next) = (0..count)
        .filter(|&at| signs[at] == 0.0)
        .max_by(|&a, &b| best_links[a].abs().total_cmp(&best_links[b].abs()))
    {
        signs[next] = best_links[next].signum();
        for (best, link) in best_links.iter_mut().zip(&associations.column(next)) {
            if link.abs() > best.abs() {
                *best = link * signs[next];
            }
        }
    }
    signs
}

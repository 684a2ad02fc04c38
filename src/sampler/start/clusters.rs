//! Finds sets of columns whose rows lie in clumps or on curves that the net has missed.

use std::collections::HashSet;

use faer::MatRef;
use nalgebra::{DMatrix, DMatrixView};
use rand::seq::index;
use rand::{Rng, RngExt};

use crate::data::{Coding, Constraint, Dataset};
use crate::error::Result;
use crate::math::dependence::dependent_sets;
use crate::math::mixture::{Cloud, Mixture};
use crate::math::neighbours::divergence;
use crate::math::slices::{ln_sum_exp, mean_and_variance};
use crate::net::{NetState, simulate};

/// Mixtures are fitted to at most this many rows. A third of them is held out to compare two.
const MOST_ROWS: usize = 3_072;
/// A covariance needs this many rows for each of its units, and a cluster this many of its own.
const ROWS_PER_UNIT: usize = 10;
const ROWS_PER_CLUSTER: usize = 8;
const MOST_UNITS: usize = 128;
/// The numbers of clusters to try. The search ends after the first `FIRST_SIZES` unless they are promising: one fit has
/// gained that share of enough.
const SIZES: [usize; 6] = [4, 8, 16, 32, 64, 128];
const FIRST_SIZES: usize = 3;
const PROMISING: f64 = 0.3;
/// Mixtures averaged on each side of the comparison with fantasies.
const FITS: usize = 3;
/// Enough, in nats for each observed cell.
const LEAST_GAIN: f64 = 0.03;
/// Bent units predict a surface's far corners better than a mixture, so one must beat them by this many standard errors.
const ERRORS_TO_REPLACE: f64 = 3.0;
/// Nearest neighbours see what one covariance cannot. In nats for each unit, a questionnaire's styles of answering give up to
/// half of this, and are not worth its few causes.
const GROSS_DIVERGENCE: f64 = 0.15;
/// A finer mixture still gains a little, at a cost in proportion to its clusters.
const ROWS_PER_FINE_CLUSTER: usize = 12;
const MOST_FINE_CLUSTERS: usize = 64;
/// Each state is drawn towards the middle of its cell by this share, or the noise within wide cells would hide the clusters.
const SHARPENING: f64 = 0.5;

/// A column is fine if a step of it is under this many standard deviations.
const FINE_WIDTH: f64 = 0.1;

/// Visible units in which a mixture finds what the net's own fantasies lack.
pub(super) struct Misfit {
    pub units: Vec<usize>,
    /// The number of clusters that predicts best.
    pub size: usize,
    /// Those units' states in every row, and in a sample of rows.
    cloud: Cloud,
    sample: Cloud,
}

/// A mixture in some visible units, with each row's cluster.
pub(super) struct Clusters {
    pub units: Vec<usize>,
    pub mixture: Mixture,
    pub labels: Vec<usize>,
    /// Those units' states. Missing cells are drawn from the mixture.
    pub cloud: Cloud,
}

impl Misfit {
    /// Tries up to `most` clusters on each set of dependent units, leaving out the `summed` ones.
    pub fn all(net: &NetState, most: usize, summed: &[usize], rng: &mut dyn Rng) -> Result<Vec<Self>> {
        let rows = net.rows();
        if most < SIZES[0] || rows < 2 * SIZES[0] * ROWS_PER_CLUSTER {
            return Ok(Vec::new());
        }
        let sampled = without_copies(net.data(), index::sample(rng, rows, rows.min(MOST_ROWS)).into_vec());
        if sampled.len() < 2 * SIZES[0] * ROWS_PER_CLUSTER {
            return Ok(Vec::new());
        }
        let mut sets =
            dependent_sets(MatRef::from_column_major_slice(&net.layers[0].states, rows, net.width(0)), rng);
        sets.iter_mut().for_each(|units| units.retain(|unit| !summed.contains(unit)));
        sets.retain(|units| (2..=MOST_UNITS.min(sampled.len() / ROWS_PER_UNIT)).contains(&units.len()));
        if sets.is_empty() {
            return Ok(Vec::new());
        }
        let layers: Vec<_> = (0..=net.depth()).map(|layer| net.layer(layer).to_vec()).collect();
        let fantasies = simulate(&layers, 0, net.model.activations(), sampled.len(), rng.next_u64())?
            .states
            .swap_remove(0);
        let (fantasies, states) = (DMatrix::from_vec(sampled.len(), net.width(0), fantasies), net.states(0));
        let (columns, all_rows) = (net.data().schema().owners(), (0..rows).collect::<Vec<_>>());

        let misfit = |units: Vec<usize>| {
            let axes: Vec<(usize, usize)> = units.iter().map(|&unit| (columns[unit], unit)).collect();
            let cloud = cloud_of(net, &axes, &all_rows, states);
            let (sample, fantasies) =
                (cloud.select(&sampled), cloud_of(net, &axes, &sampled, fantasies.as_view()));
            let missing = sample.gaps.iter().map(Vec::len).sum::<usize>() as f64 / sample.points.len() as f64;
            let enough = LEAST_GAIN * (1.0 - missing) * axes.chunk_by(|a, b| a.0 == b.0).count() as f64;
            let has_parent_each = parents(net, &units) >= units.len();
            let size = clusters_needed([&sample, &fantasies], most, enough, has_parent_each, rng)?;
            Some(Self { units, size, cloud, sample })
        };
        Ok(sets.into_iter().filter_map(misfit).collect())
    }

    pub fn cluster(self, size: usize, rng: &mut dyn Rng) -> Option<Clusters> {
        let (mixture, mut cloud) = (Mixture::fit(self.sample, size, rng)?, self.cloud);
        Some(Clusters { labels: mixture.draw_labels(&mut cloud, rng)?, units: self.units, mixture, cloud })
    }
}

/// `None` unless a mixture finds `enough` in the real rows that the fantasies lack, or nearest neighbours do.
fn clusters_needed(
    [real, fantasies]: [&Cloud; 2],
    most: usize,
    enough: f64,
    has_parent_each: bool,
    rng: &mut dyn Rng,
) -> Option<usize> {
    let errors = if has_parent_each { ERRORS_TO_REPLACE } else { 1.0 };
    let gain = Gain::of(real, fantasies, most, enough, errors, rng);
    let exceeds = |bar: f64| gain.is_some_and(|gain| gain.nats > bar);
    let is_gross = || divergence(real, fantasies) > GROSS_DIVERGENCE;
    // A set with a parent for each unit has no few causes to lose. Half of its chains take a fine mixture that
    // is merely no worse, and so predict the detail while the others predict the trend.
    let is_fine = if has_parent_each {
        rng.random() && (exceeds(0.0) || is_gross())
    } else {
        !exceeds(enough) && is_gross()
    };
    let fine_size = is_fine.then_some((real.gaps.len() / ROWS_PER_FINE_CLUSTER).min(MOST_FINE_CLUSTERS));
    gain.filter(|gain| gain.nats > enough).map(|gain| gain.size).max(fine_size)
}

/// The number of hidden units with a child among these.
fn parents(net: &NetState, units: &[usize]) -> usize {
    let is_parent = |&parent: &usize| units.iter().any(|&unit| net.layer(0)[unit].weight(parent).is_some());
    (0..net.width(1)).filter(is_parent).count()
}

/// Copies of a row on both sides of the held-out split would pass for a cluster. Coarse rows recur by chance, and stay.
fn without_copies(data: &Dataset, mut rows: Vec<usize>) -> Vec<usize> {
    let is_fine = |&column: &usize| matches!(&data.columns()[column].coding, Coding::Measure(measure) if measure.typical_width() < FINE_WIDTH);
    let (fine, mut seen) = ((0..data.columns().len()).filter(is_fine).collect::<Vec<_>>(), HashSet::new());
    rows.retain(|&row| {
        let cells = data.values().row(row);
        let is_coarse = !fine.iter().any(|&column| data.columns()[column].is_interior(cells[column]));
        is_coarse || seen.insert(cells.iter().map(|cell| cell.to_bits()).collect::<Vec<_>>())
    });
    rows
}

/// Each axis is a column and one of its units. `states` stand in for those of these `rows`, whose gaps and inputs they take.
fn cloud_of(net: &NetState, axes: &[(usize, usize)], rows: &[usize], states: DMatrixView<'_, f64>) -> Cloud {
    let data = net.data();
    let coordinate = |axis: usize, point: usize| {
        let (column, unit) = axes[axis];
        let (own, first) = (&data.columns()[column], data.schema().units_of(column).start);
        let gross = |unit: usize| states[(point, unit)] + net.effects.offset(data, unit, rows[point]);
        let middle = match own.constraint(own.coding.value(|own| gross(first + own))) {
            Constraint::Missing => gross(unit),
            constraint => constraint.plain_state(unit - first),
        };
        states[(point, unit)] + SHARPENING * (middle - gross(unit))
    };
    let gaps = |&row: &usize| {
        (0..axes.len()).filter(|&axis| data.constraint(row, axes[axis].0) == Constraint::Missing).collect()
    };
    Cloud {
        points: DMatrix::from_fn(axes.len(), rows.len(), coordinate),
        gaps: rows.iter().map(gaps).collect(),
    }
}

/// How much better mixtures of the best size predict a held-out real row than one Gaussian does, and than they do when
/// fitted to fantasies. Whatever the net already explains, and the shapes of single columns, cancel.
#[derive(Clone, Copy)]
struct Gain {
    size: usize,
    nats: f64,
}

impl Gain {
    /// Less so many standard `errors` of the second comparison. `None` if no single fit comes near `enough`.
    fn of(
        real: &Cloud,
        fantasies: &Cloud,
        most: usize,
        enough: f64,
        errors: f64,
        rng: &mut dyn Rng,
    ) -> Option<Self> {
        let rows: Vec<usize> = (0..real.gaps.len()).collect();
        let (held_out, training) = rows.split_at(rows.len() / 3);
        let held_out = real.select(held_out);
        let mut scores =
            |cloud: &Cloud, size| Mixture::fit(cloud.select(training), size, rng)?.ln_densities(&held_out);

        let plain = scores(real, 1)?;
        let (mut best_size, mut best) = (1, plain.clone());
        let sizes = SIZES.into_iter().take_while(|&size| size <= most.min(rows.len() / ROWS_PER_CLUSTER));
        for (tried, size) in sizes.enumerate() {
            if tried >= FIRST_SIZES
                && (4 * best_size < size || sure_gain(&best, &plain, 1.0) < PROMISING * enough)
            {
                break;
            }
            let own = scores(real, size)?;
            if own.iter().sum::<f64>() > best.iter().sum() {
                (best_size, best) = (size, own);
            }
        }
        if sure_gain(&best, &plain, 1.0) <= PROMISING * enough {
            return None;
        }
        // Single fits differ by more than the gain that is sought.
        let mut averaged = |cloud: &Cloud| {
            let fits: Vec<Vec<f64>> = (0..FITS).map(|_| scores(cloud, best_size)).collect::<Option<_>>()?;
            let of_row = |row: usize| ln_sum_exp(&std::array::from_fn::<_, FITS, _>(|fit| fits[fit][row]));
            Some((0..plain.len()).map(of_row).collect::<Vec<_>>())
        };
        let own = averaged(real)?;
        let nats = sure_gain(&own, &plain, 1.0).min(sure_gain(&own, &averaged(fantasies)?, errors));
        Some(Self { size: best_size, nats })
    }
}

/// The mean difference, less so many of its standard errors.
fn sure_gain(scores: &[f64], others: &[f64], errors: f64) -> f64 {
    let gains: Vec<f64> = scores.iter().zip(others).map(|(score, other)| score - other).collect();
    let (mean, variance) = mean_and_variance(&gains);
    mean - errors * (variance / gains.len() as f64).sqrt()
}

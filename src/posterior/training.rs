//! The training rows' missing cells, filled from the chains as they run.

use rand::{Rng, RngExt};

use super::imputation::{incomplete_rows, missing_columns};
use super::inference::{Model, Particles, Readout, Row, Tally};
use super::query::check_coverage;
use super::{Imputation, Residuals};
use crate::data::Dataset;
use crate::error::{Result, check};
use crate::math::lanes::LANES;
use crate::math::parallel::{self, Stream};
use crate::math::slices::add_scaled;
use crate::net::NetState;

/// All chains together keep this many pairs of predictive states of a cell, for its quantiles.
const PAIRS: usize = 256;
/// With many gaps they keep fewer, so as to hold this many in all (128 MiB), but never fewer than so many.
const MOST_PAIRS: usize = 1 << 24;
const FEWEST_PAIRS: usize = 24;

/// One chain's running sums. They are kept apart for the two halves of its draws, so that even one chain has an error.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct TrainingFills {
    counts: [usize; 2],
    /// Each missing cell's statistics, row by row.
    sums: [Vec<f64>; 2],
    /// A uniform sample of the readouts so far. Each has two predictive states for every missing cell, or zeros for a level.
    states: Vec<Vec<f32>>,
}

impl TrainingFills {
    /// Of all chains together. Fewer than the first make a noisier mean than a query's, and fewer than the second
    /// than a hurried query's.
    pub const WANTED_READOUTS: usize = 64;
    const FEWEST_READOUTS: usize = 16;

    pub fn readouts(&self) -> usize {
        self.counts[0].saturating_add(self.counts[1])
    }

    /// Adds the present state of a net, whose chain is one of so many.
    pub fn read(&mut self, net: &NetState, mut rng: Stream, chains: usize, is_second_half: bool) {
        let (data, number) = (net.data(), self.readouts());
        if !data.values().iter().any(|cell| cell.is_nan()) {
            self.counts[0] += 1;
            return;
        }
        let layers = [net.layer(0).to_vec()];
        let residuals = Residuals::of(net, number);
        let model = Model {
            schema: data.schema(),
            activations: net.model.activations(),
            layers: &layers,
            effects: &net.effects.table,
            residuals: &residuals,
        };
        let (seed, firsts) = (rng.next_u64(), (0..data.rows()).step_by(LANES));
        let blocks = parallel::map(firsts, 10 * data.values().len(), |first| {
            read_block(net, model, first, number, seed)
        });
        let (sums, states): (Vec<Vec<f64>>, Vec<Vec<f32>>) = blocks.into_iter().unzip();
        let (sums, states, half) = (sums.concat(), states.concat(), usize::from(is_second_half));
        self.sums[half].resize(sums.len(), 0.0);
        add_scaled(&mut self.sums[half], 1.0, &sums);
        self.counts[half] += 1;

        // Reservoir sampling.
        let room = (2 * MOST_PAIRS / states.len().max(1)).clamp(FEWEST_PAIRS, PAIRS).div_ceil(chains);
        if self.states.len() < room {
            self.states.push(states);
        } else if let Some(slot) = self.states.get_mut(rng.random_range(0..=number)) {
            *slot = states;
        }
    }

    /// Refuses sums that are not those of this data's missing cells.
    #[cfg(feature = "checkpoint")]
    pub fn check(&self, data: &Dataset) -> Result<()> {
        use super::inference::statistics_of;

        let gaps = |column: usize| data.cells(column).iter().filter(|cell| cell.is_nan()).count();
        let columns = data.columns().iter().enumerate();
        let statistics: usize =
            columns.map(|(index, column)| gaps(index) * statistics_of(&column.coding)).sum();
        for (&count, sums) in self.counts.iter().zip(&self.sums) {
            check::that(count < 1 << 31, "the number of readouts", count as f64, "below 2³¹")?;
            check::length("sums of missing cells", sums.len(), if count > 0 { statistics } else { 0 })?;
            sums.iter().try_for_each(|&sum| check::finite("a missing cell's sum", sum).map(drop))?;
        }
        let (kept, cells) = (self.states.len(), (0..data.columns().len()).map(gaps).sum::<usize>());
        check::that(
            (kept > 0) == (self.readouts() > 0 && cells > 0),
            "the number of kept readouts",
            kept as f64,
            "0 only without readouts",
        )?;
        self.states.iter().try_for_each(|states| {
            check::length("states of missing cells", states.len(), 2 * cells).map(drop)
        })
    }

    /// What these chains have found together.
    pub fn imputation(chains: &[&Self], data: &Dataset, coverage: f64) -> Result<Imputation> {
        check_coverage(coverage)?;
        let readouts: usize = chains.iter().map(|chain| chain.readouts()).sum();
        check::that(
            readouts >= Self::FEWEST_READOUTS,
            "the number of readouts of the chains",
            readouts as f64,
            "at least 16",
        )?;
        let schema = data.schema();
        let mut imputation = Imputation::of(schema, data.values.clone(), data.censoring.clone(), coverage);
        let (mut first_sum, mut first_cell) = (0, 0);
        for row in incomplete_rows(data.values()) {
            let row = Row::of(schema, data.values(), &data.censoring, row);
            let (mut tally, mut run) = (Tally::default(), Readout::of(schema, &row));
            let sums = first_sum..first_sum + run.sums.len();
            for chain in chains {
                for (states, cell) in run.states.iter_mut().zip(first_cell..) {
                    states.extend(chain.states.iter().flat_map(|readout| &readout[2 * cell..2 * cell + 2]));
                }
                // Halves count alike, so one that a resumed run left short is skipped.
                for (&count, half) in
                    chain.counts.iter().zip(&chain.sums).filter(|(count, _)| 4 * **count > chain.readouts())
                {
                    run.count = count;
                    run.sums.copy_from_slice(&half[sums.clone()]);
                    tally.add(schema, &row, &run, true);
                    run.states.iter_mut().for_each(Vec::clear);
                }
            }
            imputation.push(tally.predictives(schema, &row));
            (first_sum, first_cell) = (sums.end, first_cell + row.targets.len());
        }
        Ok(imputation)
    }
}

/// The statistics and the pairs of predictive states of the missing cells in the block of rows from `first` on.
fn read_block(
    net: &NetState,
    model: Model<'_>,
    first: usize,
    number: usize,
    seed: u64,
) -> (Vec<f64>, Vec<f32>) {
    let (data, indices) = (net.data(), first..net.rows().min(first + LANES));
    if indices.clone().all(|row| missing_columns(data.values(), row).next().is_none()) {
        return Default::default();
    }
    let rows: Vec<Row> =
        indices.map(|row| Row::of(model.schema, data.values(), &data.censoring, row)).collect();
    let mut readouts: Vec<Readout> = rows.iter().map(|row| Readout::of(model.schema, row)).collect();
    Particles::with(model, &Vec::from_iter(&rows), 1, parallel::stream(seed, first), |particles| {
        particles.copy_from(net, first);
        particles.read(number, &mut readouts);
    });
    let sums = readouts.iter().flat_map(|readout| &readout.sums).copied();
    let pairs = readouts.iter().flat_map(|readout| &readout.states);
    (sums.collect(), pairs.flat_map(|pair| *pair.first_chunk().unwrap_or(&[0.0; 2])).collect())
}

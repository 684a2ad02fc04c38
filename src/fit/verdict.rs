//! Judges a run by what its draws predict.

use std::time::Duration;

use nalgebra::DMatrix;
use rand::seq::index;

use super::Run;
use crate::diagnostics::{Doubt, Summary, Verdict};
use crate::error::{Error, Result};
use crate::math::clock::Stopwatch;
use crate::math::parallel::{self, Stream};
use crate::math::slices::{mean, mean_and_variance};
use crate::posterior::{FilledCell, Imputation, Posterior, Query};
use crate::prior::StructurePrior;
use crate::sampler::Sampler;
use crate::unit::UnitActivation;

/// Chains with fewer sweeps can all stand at their start, and so agree.
const FEWEST_SWEEPS: u64 = 200;
/// The most that the error may still fall, or that the chains' disagreement may add to it.
const MOST_GAIN: f64 = 0.03;
const MOST_EXCESS: f64 = 0.05;
/// With n rows, the noise of a draw differs from the next one's by about this over √n.
const CHANCE_GAIN: f64 = 0.7;
/// A misfit this large is a failure to find something, and not a rough edge.
const GROSS_GAP: f64 = 0.6;
/// Chains are compared in at most so many groups, on about so many cells: one in every few of some rows'.
const GROUPS: usize = 4;
const PROBE_CELLS: usize = 256;
const CELLS_PER_PROBE: usize = 4;
/// A wider outline takes too long to be part of every summary.
const MOST_OUTLINED_COLUMNS: usize = 200;

impl<P: StructurePrior, A: UnitActivation + Clone, S: Sampler + Clone + Send> Run<P, A, S> {
    /// The [`verdict`](Summary::verdict) on the run, and the figures of its traces. It makes some queries, which take
    /// about a second on an ordinary table.
    pub fn summary(&self) -> Summary {
        self.summary_within(Duration::MAX)
    }

    /// The same, with queries that keep to about this time. The outline is not judged if it is up by then.
    pub fn summary_within(&self, limit: Duration) -> Summary {
        let unknown = |cause: Error| {
            let doubts = vec![Doubt::NotJudged { reason: cause.to_string() }];
            Verdict { prediction_doubts: doubts.clone(), outline_doubts: doubts, ..Verdict::default() }
        };
        Summary { verdict: Some(self.verdict(limit).unwrap_or_else(unknown)), ..Summary::of(&self.traces()) }
    }

    fn verdict(&self, limit: Duration) -> Result<Verdict> {
        let (began, posterior, net) = (Stopwatch::start(), self.posterior()?, &self.chains[0].net);
        // A generator of its own keeps the verdict a function of the run.
        let rng = &mut parallel::stream(0, 0);
        let misfits = within(posterior.query(), limit / 4).misfits(net.data(), rng)?;

        let (sweeps, moves) =
            (self.chains.iter().map(|chain| chain.sweeps).min().unwrap_or(0), self.report());
        let never_moved = moves.births + moves.deaths + moves.edges_added + moves.edges_removed == 0;
        let mut shared = Vec::from_iter((sweeps < FEWEST_SWEEPS).then_some(Doubt::TooShort { sweeps }));
        shared.extend(
            misfits.first().filter(|worst| worst.gap >= GROSS_GAP).cloned().map(Doubt::MissesDependence),
        );
        let (mut prediction_doubts, mut outline_doubts) = (shared.clone(), shared);
        if never_moved {
            outline_doubts.push(Doubt::StructureNeverMoved);
            // A structure that the caller fixed is part of the model.
            prediction_doubts.extend(
                net.structure_prior().fixed_structure().is_none().then_some(Doubt::StructureNeverMoved),
            );
        }
        if sweeps >= FEWEST_SWEEPS {
            prediction_doubts.extend(self.compare_predictions(limit / 2, rng)?);
        }
        let mut judged = None;
        if net.data().schema().modelled_columns().len() > MOST_OUTLINED_COLUMNS || began.elapsed() > limit {
            let reason = "that would take too long here; ask for the outline itself".into();
            outline_doubts.push(Doubt::NotJudged { reason });
        } else {
            let outline = judged.insert(posterior.outline()?);
            outline_doubts.extend(
                (!outline.is_settled()).then_some(Doubt::OutlinesDiffer { agreement: outline.agreement }),
            );
        }
        Ok(Verdict { prediction_doubts, outline_doubts, misfits, outline: judged })
    }

    /// Fills the same hidden cells from the earlier and the later draws of each group of chains.
    fn compare_predictions(&self, limit: Duration, rng: &mut Stream) -> Result<Vec<Doubt>> {
        let (probes, groups) = (self.probes(rng), self.chains.len().min(GROUPS));
        let mut halves: Vec<[Posterior<A>; 2]> = vec![Default::default(); groups];
        for (chain, group) in self.chains.iter().zip((0..groups).cycle()) {
            let count = chain.kept.len();
            for (half, places) in halves[group].iter_mut().zip([0..count.div_ceil(2), count / 2..count]) {
                half.merge(&Posterior { draws: chain.kept.draws[places].to_vec(), ..chain.kept.clone() })?;
            }
        }
        let fill = |half: &Posterior<A>| {
            within(half.query().tolerance(f64::INFINITY), limit / (2 * groups) as u32).impute(&probes, rng)
        };
        let filled = halves.iter().flatten().map(fill).collect::<Result<Vec<Imputation>>>()?;
        let Comparison { gain, excess } = Comparison::of(&filled);
        let doubts = [
            (
                gain > MOST_GAIN.max(CHANCE_GAIN / (self.chains[0].net.rows() as f64).sqrt()),
                Doubt::StillImproving { gain },
            ),
            (excess > MOST_EXCESS, Doubt::ChainsDisagree { excess }),
        ];
        Ok(doubts.into_iter().filter_map(|(holds, doubt)| holds.then_some(doubt)).collect())
    }

    /// Some training rows, with more of their cells missing.
    fn probes(&self, rng: &mut Stream) -> DMatrix<f64> {
        let data = self.chains[0].net.data();
        let count = (PROBE_CELLS * CELLS_PER_PROBE / data.columns().len()).max(16).min(data.rows());
        let rows = data.values().select_rows(&index::sample(rng, data.rows(), count).into_vec());
        let is_hidden = |row: usize, column: usize| {
            (row + column).is_multiple_of(CELLS_PER_PROBE) && !data.columns()[column].kind().is_input()
        };
        rows.map_with_location(|row, column, value| if is_hidden(row, column) { f64::NAN } else { value })
    }
}

fn within(query: Query<'_>, limit: Duration) -> Query<'_> {
    // Without a limit, a query's effort must not depend on the clock.
    if limit < Duration::from_secs(1 << 30) { query.time_limit(limit) } else { query }
}

/// Both are shares of the expected error, in which each column counts by its own spread.
struct Comparison {
    gain: f64,
    excess: f64,
}

impl Comparison {
    /// From each group's earlier and later fills.
    fn of(filled: &[Imputation]) -> Self {
        let by_half: Vec<Vec<FilledCell<'_>>> = filled.iter().map(|half| half.cells().collect()).collect();
        // A lone chain's halves stand in for groups.
        let (mut losses, per_group) = ([0.0; 3], if filled.len() > 2 { 2 } else { 1 });
        let mut by_column = vec![Vec::new(); filled[0].schema().columns().len()];
        by_half[0].iter().enumerate().for_each(|(at, cell)| by_column[cell.column].push(at));
        for cells in by_column {
            let (mut own, mut spread) = ([0.0; 3], 0.0);
            for &at in &cells {
                by_half.iter().enumerate().for_each(|(half, cells)| {
                    own[half % 2] += cells[at].sd.powi(2) * 2.0 / filled.len() as f64
                });
            }
            let is_category = cells
                .first()
                .is_some_and(|&at| filled[0].schema().columns()[by_half[0][at].column].is_unordered());
            for component in 0..if is_category { by_half[0][cells[0]].probabilities.len() } else { 1 } {
                let value = |cell: &FilledCell<'_>| {
                    if is_category { cell.probabilities[component] } else { cell.mean }
                };
                let of_cell = |&at: &usize| {
                    let halves: Vec<f64> = by_half.iter().map(|cells| value(&cells[at])).collect();
                    let groups: Vec<f64> = halves.chunks(per_group).map(mean).collect();
                    let (pooled, variance) = mean_and_variance(&groups);
                    own[2] += variance / (groups.len() - 1) as f64;
                    pooled
                };
                spread +=
                    mean_and_variance(&cells.iter().map(of_cell).collect::<Vec<_>>()).1 * cells.len() as f64;
            }
            let total = (spread + own[1] + own[2]).max(f64::MIN_POSITIVE);
            losses.iter_mut().zip(own).for_each(|(loss, own)| *loss += own / total);
        }
        let [earlier, later, between] = [losses[0] + 1e-9, losses[1] + 1e-9, losses[2]];
        Self { gain: 1.0 - (later / earlier).sqrt(), excess: (1.0 + between / later).sqrt() - 1.0 }
    }
}

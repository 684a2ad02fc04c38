//! Judges a run by what its draws predict.

use std::time::Duration;

use super::Run;
use super::probes::{Comparison, probe_rows};
use crate::diagnostics::{Doubt, Summary, Verdict};
use crate::error::{Error, Result};
use crate::math::clock::Stopwatch;
use crate::math::parallel::{self, Stream};
use crate::posterior::{Imputation, Posterior, Query};
use crate::prior::StructurePrior;
use crate::sampler::Sampler;
use crate::unit::UnitActivation;

/// Chains with fewer sweeps can all stand at their start, and so agree.
const FEWEST_SWEEPS: u64 = 200;
/// The most that the error may still fall, or that the chains' disagreement may add to it. Lower bounds would
/// ask for longer runs, for the sake of smaller gains.
const MOST_GAIN: f64 = 0.03;
const MOST_EXCESS: f64 = 0.05;
/// With n rows, the noise of a draw differs from the next one's by about this over √n.
const CHANCE_GAIN: f64 = 0.7;
/// A misfit this large is a failure to find something, and not a rough edge.
const GROSS_GAP: f64 = 0.6;
/// Chains are compared in at most so many groups. Each costs two queries.
const GROUPS: usize = 4;
/// A wider outline takes too long to be part of every summary.
const MOST_OUTLINED_COLUMNS: usize = 200;

impl<P: StructurePrior, A: UnitActivation + Clone, S: Sampler + Send> Run<P, A, S> {
    /// The [`verdict`](Summary::verdict) on the run, and the figures of its traces. It makes some queries, which take
    /// about a second on an ordinary table.
    pub fn summary(&self) -> Summary {
        self.judge(None)
    }

    /// The same, with queries that keep to about this time. The outline is not judged if it is up by then.
    pub fn summary_within(&self, limit: Duration) -> Summary {
        self.judge(Some(limit))
    }

    fn judge(&self, limit: Option<Duration>) -> Summary {
        let unknown = |cause: Error| {
            let doubts = vec![Doubt::NotJudged { reason: cause.to_string() }];
            Verdict { prediction_doubts: doubts.clone(), outline_doubts: doubts, ..Verdict::default() }
        };
        Summary { verdict: Some(self.verdict(limit).unwrap_or_else(unknown)), ..Summary::of(&self.traces()) }
    }

    fn verdict(&self, limit: Option<Duration>) -> Result<Verdict> {
        let (began, posterior, net) = (Stopwatch::start(), self.posterior()?, &self.chains[0].net);
        // A generator of its own keeps the verdict a function of the run.
        let rng = &mut parallel::stream(0, 0);
        let misfits = within(posterior.query(), limit, 4).misfits(net.data(), rng)?;

        let sweeps = self.chains.iter().map(|chain| chain.sweeps).min().unwrap_or(0);
        let mut shared = Vec::new();
        if sweeps < FEWEST_SWEEPS {
            shared.push(Doubt::TooShort { sweeps });
        }
        if let Some(worst) = misfits.first().filter(|worst| worst.gap >= GROSS_GAP) {
            shared.push(Doubt::MissesDependence(worst.clone()));
        }
        let (mut prediction_doubts, mut outline_doubts) = (shared.clone(), shared);

        let (moves, prior) = (self.report(), net.structure_prior());
        if moves.births + moves.deaths + moves.edges_added + moves.edges_removed == 0 {
            outline_doubts.push(Doubt::StructureNeverMoved);
            // If the model allows only one structure, that is no fault of the run.
            if prior.fixed_structure().is_none() && prior.allows_parents(0) {
                prediction_doubts.push(Doubt::StructureNeverMoved);
            }
        }
        if sweeps >= FEWEST_SWEEPS {
            prediction_doubts.extend(self.compare_predictions(limit, rng)?);
        }
        let is_late = limit.is_some_and(|limit| began.elapsed() > limit);
        let outline = if is_late || net.data().schema().modelled_columns().len() > MOST_OUTLINED_COLUMNS {
            let reason = "that would take too long here; ask for the outline itself".into();
            outline_doubts.push(Doubt::NotJudged { reason });
            None
        } else {
            let outline = posterior.outline()?;
            if !outline.is_settled() {
                outline_doubts.push(Doubt::OutlinesDiffer { agreement: outline.agreement });
            }
            Some(outline)
        };
        Ok(Verdict { prediction_doubts, outline_doubts, misfits, outline })
    }

    /// Fills the same hidden cells from the earlier and the later draws of each group of chains, in half of any `limit`.
    fn compare_predictions(&self, limit: Option<Duration>, rng: &mut Stream) -> Result<Vec<Doubt>> {
        if self.chains.iter().any(|chain| chain.kept.is_empty()) {
            return Ok(vec![Doubt::NotJudged { reason: "a chain has kept no draw yet".into() }]);
        }
        let (data, groups) = (self.chains[0].net.data(), self.chains.len().min(GROUPS));
        let mut halves: Vec<[Posterior<A>; 2]> = vec![Default::default(); groups];
        for (chain, group) in self.chains.iter().zip((0..groups).cycle()) {
            let ([earlier, later], count) = (&mut halves[group], chain.kept.len());
            earlier.merge(&chain.kept.select(0..count.div_ceil(2)))?;
            later.merge(&chain.kept.select(count / 2..count))?;
        }
        let rows = probe_rows(data, rng);
        let fill = |half: &Posterior<A>| {
            within(half.query().tolerance(f64::INFINITY), limit, 4 * groups as u32).impute(&rows, rng)
        };
        let filled = halves.iter().flatten().map(fill).collect::<Result<Vec<Imputation>>>()?;

        let (Comparison { gain, excess }, mut doubts) = (Comparison::of(&filled), Vec::new());
        if gain > MOST_GAIN.max(CHANCE_GAIN / (data.rows() as f64).sqrt()) {
            doubts.push(Doubt::StillImproving { gain });
        }
        if excess > MOST_EXCESS {
            doubts.push(Doubt::ChainsDisagree { excess });
        }
        Ok(doubts)
    }
}

/// With one of so many equal `parts` of any `limit`.
fn within(query: Query<'_>, limit: Option<Duration>, parts: u32) -> Query<'_> {
    limit.map_or(query, |limit| query.time_limit(limit / parts))
}

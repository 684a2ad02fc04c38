//! The saved form of a run, and the checks under which it goes on.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use rand::Rng;
use serde::{Deserialize, Serialize};

use super::chain::Chain;
use super::fingerprint::Fingerprint;
use super::{Fit, Run, Samplers};
use crate::data::Dataset;
use crate::diagnostics::Trace;
use crate::error::{Compared, Error, Result, check};
use crate::math::parallel::Stream;
use crate::net::{Builder, NetForm, Recipe};
use crate::posterior::{DrawForm, Posterior, TrainingFills};
use crate::prior::StructurePrior;
use crate::sampler::{Report, Sampler};
use crate::saved::Since2;
use crate::unit::{ActivationList, Probed, UnitActivation};

/// Out of any run's reach, and low enough that sums over chains cannot overflow.
const MOST_SWEEPS: u64 = 1 << 53;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Snapshot<'a, P, L> {
    pub fit: Fit,
    pub data: Fingerprint,
    given_prior: P,
    sampler: String,
    elapsed_nanoseconds: u64,
    chains: Vec<ChainForm<'a, P, L>>,
    /// Version 1 has only the name.
    sampler_description: Since2<Option<String>>,
}

pub(crate) type LoadedSnapshot<P, A> = Snapshot<'static, P, Probed<ActivationList<A>>>;

#[derive(Debug, Clone, Serialize, Deserialize)]
struct ChainForm<'a, P, L> {
    net: NetForm<'a, P, L>,
    adaptation: Vec<f64>,
    rng: Stream,
    sweeps: u64,
    exact_sweeps: u64,
    report: [u64; 7],
    draws: Vec<DrawForm<'a>>,
    trace: Cow<'a, Trace>,
    discarded_sweeps: Since2<u64>,
    fills: Since2<Cow<'a, TrainingFills>>,
}

impl<'a, P: StructurePrior, A: UnitActivation> Snapshot<'a, &'a P, Probed<&'a ActivationList<A>>> {
    pub fn of<S: Sampler>(run: &'a Run<P, A, S>) -> Self {
        let chains = run.chains.iter().map(|chain| {
            let mut adaptation = Vec::new();
            chain.sampler.save_adaptation(&mut adaptation);
            let Report { proposed, accepted, births, deaths, edges_added, edges_removed, limit_hits } =
                chain.report;
            ChainForm {
                net: NetForm::of(&chain.net),
                adaptation,
                rng: chain.rng.clone(),
                sweeps: chain.sweeps,
                exact_sweeps: chain.exact_sweeps,
                report: [proposed, accepted, births, deaths, edges_added, edges_removed, limit_hits],
                draws: chain.kept.draw_forms(),
                trace: Cow::Borrowed(&chain.trace),
                fills: Since2(Cow::Borrowed(&chain.fills)),
                discarded_sweeps: Since2(chain.discarded_sweeps),
            }
        });
        Self {
            fit: run.fit,
            data: Fingerprint::of(run.chains[0].net.data()),
            given_prior: &run.given_prior,
            sampler: run.chains[0].sampler.name().into(),
            elapsed_nanoseconds: run.elapsed.as_nanos() as u64,
            chains: chains.collect(),
            sampler_description: Since2(Some(run.chains[0].sampler.describe())),
        }
    }
}

impl<P: StructurePrior + Clone, A: UnitActivation + Clone> LoadedSnapshot<P, A> {
    /// The run, unless it had other settings, data or sampler, or another model than one that is given.
    pub fn resume<S: Samplers>(
        self,
        fit: &Fit,
        data: &Dataset,
        model: Option<&Builder<P, A>>,
        samplers: &S,
    ) -> Result<Run<P, A, S::Sampler>> {
        require_same(Compared::Settings, described(&self.fit), described(fit))?;
        let sampler = samplers.for_chain(0);
        let (saved, given) = match self.sampler_description.0 {
            Some(description) => (description, sampler.describe()),
            None => (self.sampler, sampler.name().into()),
        };
        require_same(Compared::Samplers, [("sampler", saved)], [("sampler", given)])?;
        let data = self.data.recognise(data)?;
        check::length("chains", self.chains.len(), fit.chains.unwrap_or(self.chains.len().max(1)))?;
        let chains = self
            .chains
            .into_iter()
            .enumerate()
            .map(|(index, chain)| chain.load(&data, samplers.for_chain(index)));
        let chains = chains.collect::<Result<Vec<_>>>()?;
        if let Some(model) = model {
            for chain in &chains {
                let saved = chain.net.settings().prior(self.given_prior.clone());
                require_same(Compared::Models, saved.described(), model.described())?;
            }
        }
        let elapsed = Duration::from_nanos(self.elapsed_nanoseconds);
        let mut run = Run { fit: self.fit, given_prior: self.given_prior, chains, elapsed };
        run.extend_to(fit.budget).map(|()| run)
    }
}

impl<P: StructurePrior, A: UnitActivation + Clone> ChainForm<'_, P, Probed<ActivationList<A>>> {
    fn load<S: Sampler>(self, data: &Dataset, mut sampler: S) -> Result<Chain<P, A, S>> {
        let Self {
            net,
            adaptation,
            rng,
            sweeps,
            exact_sweeps,
            report,
            draws,
            trace,
            discarded_sweeps,
            fills,
        } = self;
        fills.0.check(data)?;
        check::that(sweeps <= MOST_SWEEPS, "a chain's sweeps", sweeps as f64, "at most 2⁵³")?;
        check::that(
            exact_sweeps <= sweeps,
            "a chain's exact sweeps",
            exact_sweeps as f64,
            "at most its sweeps",
        )?;
        let Since2(discarded_sweeps) = discarded_sweeps;
        let (is_sound, shown) = (discarded_sweeps <= exact_sweeps, discarded_sweeps as f64);
        check::that(is_sound, "a chain's discarded sweeps", shown, "at most its exact ones")?;
        let mut probe = rng.clone();
        check::that((0..4).any(|_| probe.next_u64() != 0), "a generator's state", 0.0, "other than 0")?;

        let mut unread = adaptation.as_slice();
        sampler.restore_adaptation(&mut unread)?;
        check::length("values of adaptation", adaptation.len(), adaptation.len() - unread.len())?;

        let net = net.load(data.clone())?;
        let kept = Posterior::from_forms(
            Arc::clone(&data.schema),
            net.activation_list().clone(),
            draws,
            Some(Recipe::of(&net)),
        )?;
        let [proposed, accepted, births, deaths, edges_added, edges_removed, limit_hits] = report;
        let report = Report { proposed, accepted, births, deaths, edges_added, edges_removed, limit_hits };
        Ok(Chain {
            sweeps,
            exact_sweeps,
            discarded_sweeps,
            warm_up_has_ended: exact_sweeps > 0,
            report,
            kept,
            trace: trace.into_owned(),
            fills: fills.0.into_owned(),
            ..Chain::new(net, sampler, rng)
        })
    }
}

fn described(&Fit { budget: _, chains, draws, warm_up_share }: &Fit) -> [(&'static str, String); 3] {
    [
        ("number of chains", chains.map_or("left open".into(), |chains| chains.to_string())),
        ("number of draws", draws.to_string()),
        ("share of warm-up", warm_up_share.to_string()),
    ]
}

fn require_same<const N: usize>(
    what: Compared,
    saved: [(&str, String); N],
    given: [(&str, String); N],
) -> Result<()> {
    match saved.into_iter().zip(given).find(|(saved, given)| saved != given) {
        Some(((name, saved), (_, given))) => {
            Err(Error::Mismatch { what, difference: format!("the {name} was {saved}, and is now {given}") })
        }
        None => Ok(()),
    }
}

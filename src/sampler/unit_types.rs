//! Jumps of a unit's activation, offset and scale.

use rand::{Rng, RngExt};

use super::{Family, OutputMoments, Report, Reshape, Sampler};
use crate::error::Result;
use crate::math::draw::{self, Logistic};
use crate::math::parallel::Scratch;
use crate::net::{NetState, Parts, Unit};

const MOVED: Parts = Parts::PARAMETERS.union(Parts::HIDDEN_STATES);
/// One unit in this many is visited in each step, but no more than `MOST_VISITS` of a layer on average.
const UNITS_PER_VISIT: f64 = 16.0;
const MOST_VISITS: f64 = 2.0;
/// Proposals in each visit. They share the loading of the family.
const TRIALS: usize = 3;
/// A curved unit's ln standard deviation, from nearly linear to nearly a step.
const LN_SD: Logistic = Logistic { center: 0.7, scale: 0.55 };
/// Its mean state, in those standard deviations.
const OFFSET_SCALE: f64 = 0.5;
/// How far a linear unit's mean and ln standard deviation differ from those of the output that it replaces.
const LINEAR_SCALE: f64 = 0.15;

/// Proposes a new activation for one unit, with a new mean and spread for its state. Its children's
/// weights and biases keep the mean and variance of what they see, and its states are integrated out.
///
/// So the ratio compares only the shapes of two distributions of output, however many rows there are. It
/// does nothing unless the model has [choices of activation](crate::net::Builder::activation_choices).
///
/// **Cost.** Four integrals over the rows for each visit, to one unit in 16 and about two of a layer at most.
///
/// **Source.** It is not in the paper. `docs/sampler.md` derives the ratio.
#[derive(Debug, Clone, Default)]
pub struct UnitTypes {
    family: Scratch<Family>,
    states: Scratch<Vec<f64>>,
}

/// A point of the short chain that one visit runs.
#[derive(Clone, Copy)]
struct Candidate {
    reshape: Reshape,
    output: OutputMoments,
    /// That of its grids, unless they pass through the present states.
    seed: Option<u64>,
    ln_density: f64,
}

/// The distribution of a proposed state's mean and standard deviation.
struct Proposal {
    ln_sd: Logistic,
    center: f64,
    offset_scale: f64,
}

impl Proposal {
    fn new(net: &NetState, layer: usize, activation: usize, replaced: OutputMoments) -> Result<Self> {
        Ok(if net.chosen_activation(layer, activation)?.is_identity() {
            let ln_sd = Logistic { center: 0.5 * replaced.variance.ln(), scale: LINEAR_SCALE };
            Self { ln_sd, center: replaced.mean, offset_scale: LINEAR_SCALE }
        } else {
            Self { ln_sd: LN_SD, center: 0.0, offset_scale: OFFSET_SCALE }
        })
    }

    fn mean_given(&self, sd: f64) -> Logistic {
        Logistic { center: self.center, scale: self.offset_scale * sd }
    }

    fn ln_density(&self, family: &Family, reshape: &Reshape) -> f64 {
        let sd = reshape.stretch.abs() * family.state_sd();
        self.ln_sd.ln_density(sd.ln())
            + self.mean_given(sd).ln_density(reshape.shift + reshape.stretch * family.state_mean())
    }
}

impl UnitTypes {
    /// Tries a few new types for one unit.
    fn visit(&mut self, net: &mut NetState, unit: Unit, rng: &mut dyn Rng) -> Result<Report> {
        let (family, mut report) = (&mut self.family.0, Report::default());
        family.load(net, unit)?;
        let seen = family.output_moments(net, &family.unchanged())?;
        if !family.is_free(net, MOVED) || !seen.varies() {
            return Ok(report);
        }
        let ln_density = family.ln_present_evidence(net)?;
        let mut present = Candidate { reshape: family.unchanged(), output: seen, seed: None, ln_density };
        for _ in 0..TRIALS {
            let taken = propose(net, family, &present, seen, rng)?
                .filter(|(_, ln_ratio)| draw::accepts(*ln_ratio, rng));
            report.count(taken.is_some());
            present = taken.map_or(present, |(candidate, _)| candidate);
        }
        if let Some(seed) = present.seed {
            self.states.0.resize(net.rows(), 0.0);
            family.draw_states(net, &present.reshape, seed, &mut self.states.0, rng)?;
            let mut edit = net.edit();
            family.apply(&mut edit, &present.reshape, &self.states.0)?;
            edit.commit();
        }
        Ok(report)
    }
}

/// A candidate whose children see the moments `seen`, and its log ratio. `None` is a rejection.
fn propose(
    net: &NetState,
    family: &Family,
    from: &Candidate,
    seen: OutputMoments,
    rng: &mut dyn Rng,
) -> Result<Option<(Candidate, f64)>> {
    let (layer, mut reshape) = (family.unit().layer, family.unchanged());
    reshape.activation = rng.random_range(0..net.activation_choices());
    let forth = Proposal::new(net, layer, reshape.activation, from.output)?;
    // Mirroring the state and the weights together turns a rectifier round.
    let (sd, sign) = (forth.ln_sd.draw(rng).exp(), if rng.random() { 1.0 } else { -1.0 });
    reshape.stretch = sign * sd / family.state_sd();
    reshape.shift = forth.mean_given(sd).draw(rng) - reshape.stretch * family.state_mean();
    let output = family.output_moments(net, &reshape)?;
    reshape.gain = sign * (seen.variance / output.variance).sqrt();
    reshape.bias_shift = seen.mean - reshape.gain * output.mean;
    let (ln_prior, seed) = (family.ln_prior_change(net, &reshape)?, rng.next_u64());
    if !output.varies() || !ln_prior.is_finite() {
        return Ok(None);
    }
    let ln_density = ln_prior + family.ln_evidence(net, &reshape, seed)?;
    let back = Proposal::new(net, layer, from.reshape.activation, output)?;
    let ln_ratio = ln_density - from.ln_density + back.ln_density(family, &from.reshape)
        - forth.ln_density(family, &reshape);
    Ok(Some((Candidate { reshape, output, seed: Some(seed), ln_density }, ln_ratio)))
}

impl Sampler for UnitTypes {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
        let mut report = Report::default();
        if net.activation_choices() == 1 || net.frozen().intersects(MOVED) {
            return Ok(report);
        }
        for layer in 1..=net.depth() {
            let visits = (net.width(layer) as f64 / UNITS_PER_VISIT).min(MOST_VISITS);
            for _ in 0..(visits + rng.random::<f64>()) as usize {
                let unit = Unit::new(layer, rng.random_range(0..net.width(layer)));
                report += self.visit(net, unit, rng)?;
            }
        }
        Ok(report)
    }

    fn moves(&self) -> Parts {
        MOVED
    }
}

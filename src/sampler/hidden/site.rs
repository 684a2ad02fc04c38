//! Moves of one hidden unit's state, in every row of a block.

use fearless_simd::Simd;

use super::draws::Draws;
use crate::error::{Error, Result};
use crate::math::draw;
use crate::math::lanes::{LANES, Lanes, Wide};
use crate::math::relax::Relaxation;
use crate::net::Unit;
use crate::unit::UnitActivation;

/// The correlation of a guided proposal with the present state. Overshooting the mean moves
/// strongly coupled units faster, but while climbing it throws units into flat regions.
const RELAXATION: f64 = -0.6;
const CLIMBING_RELAXATION: f64 = -0.4;
/// Guided passes propose from the prior too, once in this many. That jumps between modes, at the cost of a second proposal.
const PRIOR_PERIOD: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SiteMove {
    Guided,
    /// As `Guided`, but it also accepts whatever raises the density. That is not exact, and is for
    /// burn-in: far from its conditional's mode, a state's good proposals are otherwise all rejected.
    Climbing,
    /// As `Guided`, and then each stiff unit of the second hidden layer moves with its children.
    Carrying,
    MultipleTry(usize),
    Slice,
}

/// What one pass does to the units of one layer that have one activation.
pub(super) struct Plan<'a> {
    activation: &'a dyn UnitActivation,
    /// That of the guided proposal, if there is to be one.
    relaxation: Option<Relaxation>,
    /// Tries from the prior.
    tries: usize,
    slice: bool,
    climbs: bool,
    /// Whether the guided proposal is the conditional itself.
    is_linear: bool,
}

impl SiteMove {
    pub(super) fn plan(self, activation: &dyn UnitActivation, pass: usize) -> Plan<'_> {
        let is_guided = matches!(self, Self::Guided | Self::Climbing | Self::Carrying)
            && (activation.is_identity() || activation.slope(0.5).is_some());
        let relaxation = is_guided
            .then(|| Relaxation::new(if self == Self::Climbing { CLIMBING_RELAXATION } else { RELAXATION }));
        let is_linear = is_guided && activation.is_identity();
        let tries = match self {
            _ if is_linear => 0,
            Self::Guided | Self::Climbing | Self::Carrying => {
                usize::from(!is_guided || pass.is_multiple_of(PRIOR_PERIOD))
            }
            Self::MultipleTry(tries) => tries,
            Self::Slice => 0,
        };
        Plan {
            activation,
            relaxation,
            tries,
            slice: self == Self::Slice,
            climbs: self == Self::Climbing,
            is_linear,
        }
    }
}

/// One unit's conditional. Moving its output by d changes its children's log density by
/// `gradient · d − curvature · d²/2`.
#[derive(Clone, Copy)]
pub(super) struct Site<S: Simd> {
    pub state: Wide<S>,
    pub output: Wide<S>,
    /// The state less the unit's input, in standard deviations.
    pub noise: Wide<S>,
    pub sqrt_precision: f64,
    pub gradient: Wide<S>,
    pub curvature: Wide<S>,
}

impl<S: Simd> Site<S> {
    #[inline(always)]
    pub fn update(&mut self, plan: &Plan<'_>, unit: Unit, draws: &mut Draws<'_>) -> Result<()> {
        match plan.relaxation {
            Some(relaxation) if plan.is_linear => self.gibbs(relaxation, draws),
            Some(relaxation) => self.guided(plan, relaxation, unit, draws)?,
            None => {}
        }
        if plan.tries > 0 {
            self.try_prior(plan.activation, plan.tries, unit, draws)?;
        }
        if plan.slice {
            self.slice(plan.activation, unit, draws)?;
        }
        Ok(())
    }

    /// The site at another state, and the change in the children's log density.
    #[inline(always)]
    fn moved_to(
        &self,
        state: Wide<S>,
        activation: &dyn UnitActivation,
        unit: Unit,
        live: usize,
    ) -> Result<(Self, Wide<S>)> {
        Ok(self.with(state, outputs(activation, unit, state, live)?))
    }

    #[inline(always)]
    fn with(&self, state: Wide<S>, output: Wide<S>) -> (Self, Wide<S>) {
        let rise = output - self.output;
        let (noise, gradient) =
            (self.noise + (state - self.state) * self.sqrt_precision, self.gradient - rise * self.curvature);
        (Self { state, output, noise, gradient, ..*self }, rise * (self.gradient + gradient) * 0.5)
    }

    /// Takes `other` in the lanes where `low < high`. Gives 1 in those lanes, and 0 elsewhere.
    #[inline(always)]
    fn take_where(&mut self, low: Wide<S>, high: Wide<S>, other: &Self) -> Wide<S> {
        self.state = low.if_below(high, other.state, self.state);
        self.output = low.if_below(high, other.output, self.output);
        self.noise = low.if_below(high, other.noise, self.noise);
        self.gradient = low.if_below(high, other.gradient, self.gradient);
        low.if_below(high, low.constant(1.0), low.constant(0.0))
    }

    #[inline(always)]
    fn decide(&mut self, proposal: &Self, ratio: Wide<S>, draws: &mut Draws<'_>) {
        let taken = self.take_where(ratio.uniforms(draws.rng), ratio, proposal);
        draws.count(taken);
    }

    /// The Gaussian that the conditional would be if the activation had this slope throughout.
    #[inline(always)]
    fn linearised(&self, slope: Wide<S>) -> Linearised<S> {
        Linearised {
            precision: slope * slope * self.curvature + self.sqrt_precision * self.sqrt_precision,
            gradient: slope * self.gradient - self.noise * self.sqrt_precision,
        }
    }

    #[inline(always)]
    fn slope(&self, activation: &dyn UnitActivation) -> Wide<S> {
        let mut slopes = Lanes::default();
        activation.slopes(&self.state.store()[..], &self.output.store()[..], &mut slopes[..]);
        self.state.reload(&slopes)
    }

    /// An over-relaxed draw of a linear unit.
    #[inline(always)]
    fn gibbs(&mut self, relaxation: Relaxation, draws: &mut Draws<'_>) {
        let one = self.state.constant(1.0);
        let state = self.state + self.linearised(one).jump(relaxation, one.reload(draws.normals())).0;
        *self = self.with(state, state).0;
        draws.count(one);
    }

    #[inline(always)]
    fn guided(
        &mut self,
        plan: &Plan<'_>,
        relaxation: Relaxation,
        unit: Unit,
        draws: &mut Draws<'_>,
    ) -> Result<()> {
        let activation = plan.activation;
        let forth = self.state.reload(draws.normals());
        let (jump, variance) = self.linearised(self.slope(activation)).jump(relaxation, forth);
        let (proposal, ln_children) = match self.moved_to(self.state + jump, activation, unit, draws.live) {
            Ok(moved) => moved,
            Err(error) => {
                let (states, outputs) = (self.state.store(), self.output.store());
                return Err(slope_fault(activation, unit, &states[..draws.live], &outputs[..draws.live])
                    .unwrap_or(error));
            }
        };
        let reverse = proposal.linearised(proposal.slope(activation));
        // The way back's distance from its own mean, times its precision. `forth` is the way there's, standardised.
        let back = jump * reverse.precision + reverse.gradient * (1.0 - relaxation.correlation);
        let back_squared = back * back / (reverse.precision * relaxation.jitter.powi(2));
        let twice_gain = ln_children * 2.0 + self.noise * self.noise - proposal.noise * proposal.noise;
        // Comparing squares spares a square root.
        let mut squared_ratio =
            (twice_gain + forth * forth - back_squared).exp() * reverse.precision * variance;
        if plan.climbs {
            squared_ratio = twice_gain.if_below(jump.constant(0.0), squared_ratio, jump.constant(1.0));
        }
        let uniform = jump.uniforms(draws.rng);
        let taken = self.take_where(uniform * uniform, squared_ratio, &proposal);
        draws.count(taken);
        Ok(())
    }

    /// Picks one of the tries by its likelihood, and accepts with the ratio of the tries' total
    /// likelihood to that total with the present state in the pick's place.
    #[inline(always)]
    fn try_prior(
        &mut self,
        activation: &dyn UnitActivation,
        tries: usize,
        unit: Unit,
        draws: &mut Draws<'_>,
    ) -> Result<()> {
        let zero = self.state.constant(0.0);
        let (mut pick, mut picked, mut others) = (*self, zero, zero);
        for attempt in 0..tries {
            let state =
                self.state + (zero.reload(draws.normals()) - self.noise) * self.sqrt_precision.recip();
            let (candidate, ln_children) = self.moved_to(state, activation, unit, draws.live)?;
            let likelihood = ln_children.exp();
            if attempt == 0 {
                (pick, picked) = (candidate, likelihood);
                continue;
            }
            let threshold = zero.uniforms(draws.rng) * (others + picked + likelihood);
            pick.take_where(threshold, likelihood, &candidate);
            others = others + threshold.if_below(likelihood, picked, likelihood);
            picked = threshold.if_below(likelihood, likelihood, picked);
        }
        self.decide(&pick, if tries == 1 { picked } else { (others + picked) / (others + 1.0) }, draws);
        Ok(())
    }

    #[inline(always)]
    fn slice(&mut self, activation: &dyn UnitActivation, unit: Unit, draws: &mut Draws<'_>) -> Result<()> {
        let (mut states, outputs, noises, gradients) =
            (self.state.store(), self.output.store(), self.noise.store(), self.gradient.store());
        let (curvatures, mut fault) = (self.curvature.store(), Ok(()));
        for lane in 0..draws.live {
            let start = states[lane];
            let ln_density = |state: f64| {
                let rise = activation.output(state) - outputs[lane];
                if !rise.is_finite() {
                    fault = unit.finite_in_rows("output", lane, &[rise]);
                }
                rise * (gradients[lane] - 0.5 * curvatures[lane] * rise)
                    - 0.5 * (noises[lane] + (state - start) * self.sqrt_precision).powi(2)
            };
            states[lane] = draw::slice_step(start, 2.0 / self.sqrt_precision, ln_density, draws.rng);
        }
        fault?;
        let (proposal, _) = self.moved_to(self.state.reload(&states), activation, unit, draws.live)?;
        self.decide(&proposal, self.state.constant(1.0), draws);
        Ok(())
    }
}

/// A Gaussian, by its precision and the gradient of its log density at the present state.
struct Linearised<S: Simd> {
    precision: Wide<S>,
    gradient: Wide<S>,
}

impl<S: Simd> Linearised<S> {
    /// The over-relaxed step that these standard normals give, and the Gaussian's variance.
    #[inline(always)]
    fn jump(&self, relaxation: Relaxation, normals: Wide<S>) -> (Wide<S>, Wide<S>) {
        let variance = normals.constant(1.0) / self.precision;
        let to_mean = self.gradient * variance;
        (to_mean * (1.0 - relaxation.correlation) + normals * variance.sqrt() * relaxation.jitter, variance)
    }
}

/// An error unless those of the `live` lanes are finite.
#[inline(always)]
pub(super) fn outputs<S: Simd>(
    activation: &dyn UnitActivation,
    unit: Unit,
    states: Wide<S>,
    live: usize,
) -> Result<Wide<S>> {
    let mut stored = Lanes::default();
    activation.outputs(&states.store()[..], &mut stored[..]);
    let outputs = states.reload(&stored);
    if outputs.abs().lanes_below(states.constant(f64::INFINITY)).count_ones() < LANES as u32 {
        unit.finite_in_rows("output", 0, &stored[..live])?;
    }
    Ok(outputs)
}

/// A slope that is not finite shows only later, in the output of the proposal that it aimed.
#[cold]
fn slope_fault(
    activation: &dyn UnitActivation,
    unit: Unit,
    states: &[f64],
    outputs: &[f64],
) -> Option<Error> {
    let mut slopes = vec![0.0; states.len()];
    activation.slopes(states, outputs, &mut slopes);
    unit.finite_in_rows("slope", 0, &slopes).err()
}

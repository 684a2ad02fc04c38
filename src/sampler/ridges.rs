//! Moves along the ridges where a hidden unit's scale and offset trade against its outgoing weights.

use rand::{Rng, RngExt};

use super::{Report, Sampler};
use crate::error::Result;
use crate::math::draw;
use crate::math::parallel::{self, Scratch, refill};
use crate::math::slices::{add_scaled, centered_dot, mean_and_variance};
use crate::net::{Link, NetState, Parts, Unit, UnitParameters};

/// One unit in this many is moved in each step, but no more than `MOST_UNITS` of a layer.
const UNITS_PER_MOVE: usize = 8;
const MOST_UNITS: usize = 16;
/// Proposals for each unit. They share the costly part, which is the children's pull.
const TRIALS: usize = 6;
const JOB_ROWS: usize = 512;
const MOVED: Parts = Parts::PARAMETERS.union(Parts::HIDDEN_STATES);

/// Stretches and shifts one hidden unit's input, and rescales its noise, in all rows at once, while its
/// children's weights and biases undo the change in the mean and deviation of its output.
///
/// Only the output's shape is then left to change the likelihood. With many rows, Gibbs updates
/// crawl along these ridges, which set how noisy a unit is and how much of its bend it uses.
///
/// States map by x → x̄ + c + a(x − x̄), and the C outgoing weights gain a factor g. With J parents,
/// the Metropolis ratio is that of the children's likelihood and the parameters' prior, times
/// a^(J − 2) g^C.
///
/// **Cost.** Rows × (its children + its layer's width) for each unit. A step moves one unit in eight,
/// and at most 16 of a layer.
///
/// **Source.** It is not in the paper. `docs/sampler.md` derives the ratio.
#[derive(Debug, Clone, Default)]
pub struct Ridges {
    buffers: Scratch<Buffers>,
}

#[derive(Default)]
struct Buffers {
    /// The slope of the children's log density in the unit's output, in each row, up to a constant.
    pulls: Vec<f64>,
    /// How the output of each unit of the layer enters that slope.
    couplings: Vec<f64>,
    /// The children, with the weights of the edges to them.
    children: Vec<Link>,
    own: UnitParameters,
    inputs: Vec<f64>,
    states: Vec<f64>,
    outputs: Vec<f64>,
}

/// A point on the ridge. The unit's input y becomes ȳ + shift + stretch · (y − ȳ), and its noise is multiplied by `noise`.
#[derive(Clone, Copy)]
struct Point {
    stretch: f64,
    shift: f64,
    noise: f64,
    /// The factor on the outgoing weights.
    gain: f64,
    /// What each child's bias gains for each unit of its old weight.
    lift: f64,
    /// Relative to the start, Jacobian included.
    ln_density: f64,
}

/// The unit as the move found it.
struct Origin {
    unit: Unit,
    /// The means and variances of its inputs and of its outputs.
    inputs: (f64, f64),
    outputs: (f64, f64),
}

impl Origin {
    fn carry(&self, value: f64, point: &Point) -> f64 {
        self.inputs.0 + point.shift + point.stretch * (value - self.inputs.0)
    }
}

impl Sampler for Ridges {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
        let mut report = Report::default();
        for layer in 1..=net.depth() {
            for _ in 0..net.width(layer).div_ceil(UNITS_PER_MOVE).min(MOST_UNITS) {
                let unit = Unit::new(layer, rng.random_range(0..net.width(layer)));
                report += self.buffers.0.slide(net, unit, rng)?;
            }
        }
        Ok(report)
    }

    fn moves(&self) -> Parts {
        MOVED
    }
}

impl Buffers {
    fn slide(&mut self, net: &mut NetState, unit: Unit, rng: &mut dyn Rng) -> Result<Report> {
        let mut report = Report::default();
        self.children.clear();
        self.children.extend(net.children(unit).map(|(child, weight)| Link { unit: child.index, weight }));
        let mut family = self.children.iter().map(|link| Unit::new(unit.layer - 1, link.unit)).chain([unit]);
        if family.any(|member| net.frozen_in(member).intersects(MOVED)) {
            return Ok(report);
        }
        self.load(net, unit);
        let origin = Origin {
            unit,
            inputs: mean_and_variance(&self.inputs),
            outputs: mean_and_variance(net.outputs_of(unit)),
        };
        if !varies(origin.outputs) {
            return Ok(report);
        }

        let mut point = Point { stretch: 1.0, shift: 0.0, noise: 1.0, gain: 1.0, lift: 0.0, ln_density: 0.0 };
        for trial in 0..TRIALS {
            // How narrow the ridge is depends on the bend, so the size of a step is itself random.
            let size = rng.random_range(0.0..2.0f64).exp() / (net.rows() as f64 + 25.0).sqrt();
            let factor = (size * draw::normal(rng)).exp();
            let mut next = Point { stretch: point.stretch * factor, noise: point.noise * factor, ..point };
            if trial % 2 == 0 {
                let variance =
                    point.stretch.powi(2) * origin.inputs.1 + point.noise.powi(2) / self.own.precision;
                // The geometric mean of the state's deviations before and after keeps the step symmetric.
                next.shift += size * draw::normal(rng) * (variance * factor).sqrt();
            } else {
                next.stretch = point.stretch / factor;
            }
            let proposal = self.evaluate(net, &origin, next)?;
            let taken =
                proposal.filter(|proposal| draw::accepts(proposal.ln_density - point.ln_density, rng));
            report.count(taken.is_some());
            point = taken.unwrap_or(point);
        }
        if report.accepted > 0 {
            self.commit(net, &origin, &point)?;
        }
        Ok(report)
    }

    fn load(&mut self, net: &NetState, unit: Unit) {
        refill(&mut self.pulls, net.rows(), 0.0);
        refill(&mut self.couplings, net.width(unit.layer), 0.0);
        let below = net.layer(unit.layer - 1);
        let factor = |link: &Link| net.power_in(unit.layer - 1) * below[link.unit].precision * link.weight;
        for link in &self.children {
            let factor = factor(link);
            below[link.unit]
                .parents
                .iter()
                .for_each(|other| self.couplings[other.unit] += factor * other.weight);
        }
        let (children, couplings) = (&self.children, &self.couplings);
        let cost = net.rows() * (children.len() + couplings.len()) / 4;
        parallel::each(
            self.pulls.chunks_mut(JOB_ROWS).zip((0..).step_by(JOB_ROWS)),
            cost,
            |(pulls, first)| {
                for link in children {
                    add_scaled(
                        pulls,
                        factor(link),
                        &net.states_of(Unit::new(unit.layer - 1, link.unit))[first..],
                    );
                }
                for (other, &coupling) in
                    couplings.iter().enumerate().filter(|(_, coupling)| **coupling != 0.0)
                {
                    add_scaled(pulls, -coupling, &net.outputs_of(Unit::new(unit.layer, other))[first..]);
                }
            },
        );
        self.inputs.resize(net.rows(), 0.0);
        net.inputs_of(unit, 0, &mut self.inputs);
        let own = &net.layer(unit.layer)[unit.index];
        (self.own.bias, self.own.precision) = (own.bias, own.precision);
        self.own.parents.clone_from(&own.parents);
    }

    /// Fills in the rest of a point from its stretch, shift and noise. `None` is a rejection.
    fn evaluate(&mut self, net: &NetState, origin: &Origin, mut point: Point) -> Result<Option<Point>> {
        let (unit, old_outputs) = (origin.unit, net.outputs_of(origin.unit));
        let (precision, (lowest, highest)) =
            (self.own.precision / point.noise.powi(2), net.precision_bounds());
        self.carry_states(net, origin, &point);
        self.outputs.resize(net.rows(), 0.0);
        net.activation(unit.layer).outputs(&self.states, &mut self.outputs);
        let (mean, variance) = mean_and_variance(&self.outputs);
        if !mean.is_finite() {
            unit.all_finite("output", &self.outputs)?;
        }
        if !varies((mean, variance)) || !(lowest..=highest).contains(&precision) {
            return Ok(None);
        }
        point.gain = (origin.outputs.1 / variance).sqrt();
        point.lift = origin.outputs.0 - point.gain * mean;

        // What the children see changes by d = gain · u′ + lift − u, whose mean is 0.
        self.outputs
            .iter_mut()
            .zip(old_outputs)
            .for_each(|(new, old)| *new = point.gain * *new + point.lift - old);
        let squares = centered_dot(&self.outputs, 0.0, &self.outputs, 0.0);
        let ln_children =
            centered_dot(&self.outputs, 0.0, &self.pulls, 0.0) - 0.5 * self.couplings[unit.index] * squares;

        let (own_priors, child_priors) =
            (&net.layer_priors()[unit.layer], &net.layer_priors()[unit.layer - 1]);
        let change = |old: f64, new: f64, mean: f64, precision: f64| {
            0.5 * precision * (old - new) * (old + new - 2.0 * mean)
        };
        let incoming = |link: &Link| {
            change(
                link.weight,
                point.stretch * link.weight,
                own_priors.weight_mean,
                own_priors.weight_precision,
            )
        };
        let outgoing = |link: &Link| {
            let bias = net.layer(unit.layer - 1)[link.unit].bias;
            change(
                link.weight,
                point.gain * link.weight,
                child_priors.weight_mean,
                child_priors.weight_precision,
            ) + change(
                bias,
                bias + point.lift * link.weight,
                child_priors.bias_mean,
                child_priors.bias_precision,
            )
        };
        let ln_priors =
            self.own.parents.iter().map(incoming).chain(self.children.iter().map(outgoing)).sum::<f64>()
                + change(
                    self.own.bias,
                    origin.carry(self.own.bias, &point),
                    own_priors.bias_mean,
                    own_priors.bias_precision,
                )
                + own_priors.ln_precision(precision)
                - own_priors.ln_precision(self.own.precision);
        // The Jacobian of the states cancels the change in the states' own density.
        let ln_jacobian = self.own.parents.len() as f64 * point.stretch.ln() - 2.0 * point.noise.ln()
            + self.children.len() as f64 * point.gain.ln();
        Ok(Some(Point { ln_density: ln_children + ln_priors + ln_jacobian, ..point }))
    }

    fn carry_states(&mut self, net: &NetState, origin: &Origin, point: &Point) {
        self.states.clear();
        let carried =
            |(state, &input): (&f64, &f64)| origin.carry(input, point) + point.noise * (state - input);
        self.states.extend(net.states_of(origin.unit).iter().zip(&self.inputs).map(carried));
    }

    fn commit(&mut self, net: &mut NetState, origin: &Origin, point: &Point) -> Result<()> {
        self.carry_states(net, origin, point);
        let (unit, mut edit) = (origin.unit, net.edit());
        edit.set_states(unit, &self.states)?;
        edit.set_bias(unit, origin.carry(self.own.bias, point))?;
        edit.set_precision(unit, self.own.precision / point.noise.powi(2))?;
        self.own
            .parents
            .iter()
            .try_for_each(|link| edit.set_weight(unit, link.unit, point.stretch * link.weight))?;
        for link in &self.children {
            let child = Unit::new(unit.layer - 1, link.unit);
            edit.set_weight(child, unit.index, point.gain * link.weight)?;
            edit.set_bias(child, edit.unit(child)?.bias + point.lift * link.weight)?;
        }
        edit.commit();
        Ok(())
    }
}

/// Whether outputs of this mean and variance differ by more than rounding. Both ends of a move must pass.
fn varies((mean, variance): (f64, f64)) -> bool {
    variance > 1e-12 * (1.0 + mean * mean)
}

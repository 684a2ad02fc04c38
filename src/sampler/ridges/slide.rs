//! A few Metropolis trials along one unit's ridges.

use rand::{Rng, RngExt};

use super::family::Family;
use crate::error::Result;
use crate::math::lanes::{LANES, Lanes, Wide, with_simd};
use crate::math::slices::{centered_dot, mean, mean_and_variance};
use crate::math::{draw, parallel};
use crate::net::{Link, NetState, Unit, UnitParameters};
use crate::sampler::Report;

/// Proposals for each unit. They share the costly part, which is the children's pull.
const TRIALS: usize = 9;
/// What the parameters' priors count for, beside the children's evidence, in a step's size.
const LEAST_EVIDENCE: f64 = 100.0;
const CHUNK_ROWS: usize = 256;
const JOB_ROWS: usize = 16 * CHUNK_ROWS;

/// A point on the ridge. With u the lever's output, the unit's input y becomes
/// ȳ + shift + stretch · (y − ȳ) + tilt · (u − ū), and its noise is multiplied by `noise`.
#[derive(Clone, Copy)]
struct Point {
    stretch: f64,
    shift: f64,
    tilt: f64,
    noise: f64,
    /// The factor on the outgoing weights.
    gain: f64,
    /// What each child's bias gains for each unit of its old weight.
    lift: f64,
    /// Relative to the start, Jacobian included.
    ln_density: f64,
}

/// The parent whose weight a slide also moves alone.
#[derive(Clone, Copy, Default)]
struct Lever {
    parent: Option<usize>,
    /// The mean and variance of its output, and that output's covariance with the unit's input.
    mean: f64,
    variance: f64,
    covariance: f64,
}

/// The unit as the move found it.
struct Origin<'a> {
    net: &'a NetState,
    family: &'a Family,
    own: &'a UnitParameters,
    /// The means and variances of its inputs and of its outputs.
    inputs: (f64, f64),
    outputs: (f64, f64),
    /// The mean of the pulls, and their centred product with the outputs.
    pulls: (f64, f64),
    lever: Lever,
}

pub(super) fn slide(net: &mut NetState, family: &mut Family, rng: &mut dyn Rng) -> Result<Report> {
    let (mut report, mut states) = (Report::default(), std::mem::take(&mut family.change));
    let origin = Origin::new(net, family, rng);
    let mut point =
        Point { stretch: 1.0, shift: 0.0, tilt: 0.0, noise: 1.0, gain: 1.0, lift: 0.0, ln_density: 0.0 };
    for trial in (0..TRIALS).filter(|_| varies(origin.outputs)) {
        let proposal = origin.evaluate(origin.propose(point, trial, rng))?;
        let taken = proposal.filter(|proposal| draw::accepts(proposal.ln_density - point.ln_density, rng));
        report.count(taken.is_some());
        point = taken.unwrap_or(point);
    }
    if report.accepted > 0 {
        let (unit, bias, lever) = (family.unit(), origin.bias(&point), origin.lever);
        let (precision, parents) = (origin.precision(&point), origin.own.parents.len());
        states.resize(net.rows(), 0.0);
        origin.carry_states(&point, 0, &mut states);
        // The inputs are spent, so their room holds the old outputs.
        family.inputs.copy_from_slice(net.outputs_of(unit));

        let mut edit = net.edit();
        edit.set_states(unit, &states)?;
        edit.set_bias(unit, bias)?;
        edit.set_precision(unit, precision)?;
        for at in 0..parents {
            let link = edit.unit(unit)?.parents[at];
            edit.set_weight(unit, link.unit, lever.weight(&link, &point))?;
        }
        for link in &family.children {
            let child = Unit::new(unit.layer - 1, link.unit);
            edit.set_weight(child, unit.index, point.gain * link.weight)?;
            edit.set_bias(child, edit.unit(child)?.bias + point.lift * link.weight)?;
        }
        edit.commit();
        states.clear();
        states
            .extend(net.outputs_of(unit).iter().zip(&family.inputs).map(|(new, old)| point.gain * new - old));
    }
    family.change = states;
    Ok(report)
}

impl Lever {
    fn weight(&self, link: &Link, point: &Point) -> f64 {
        point.stretch * link.weight + if self.parent == Some(link.unit) { point.tilt } else { 0.0 }
    }
}

impl<'a> Origin<'a> {
    fn new(net: &'a NetState, family: &'a Family, rng: &mut dyn Rng) -> Self {
        let own = &net.layer(family.layer)[family.index];
        let (parents, own_outputs) = (&own.parents, net.outputs_of(family.unit()));
        let (inputs, outputs) = (mean_and_variance(&family.inputs), mean_and_variance(own_outputs));
        let lever =
            parents.get(rng.random_range(0..parents.len().max(1))).map_or_else(Lever::default, |link| {
                let outputs = net.outputs_of(Unit::new(family.layer + 1, link.unit));
                let (mean, variance) = mean_and_variance(outputs);
                let covariance = centered_dot(outputs, mean, &family.inputs, inputs.0) / net.rows() as f64;
                Lever { parent: Some(link.unit), mean, variance, covariance }
            });
        let mean_pull = mean(&family.pulls);
        let pulls = (mean_pull, centered_dot(&family.pulls, mean_pull, own_outputs, outputs.0));
        Self { net, family, own, inputs, outputs, pulls, lever }
    }

    /// Every step is symmetric, and depends on `point` but not on where the slide began.
    fn propose(&self, point: Point, trial: usize, rng: &mut dyn Rng) -> Point {
        // The children's evidence about the output is the same all along the ridge. How much of it a
        // step meets depends on the bend, so the step's size is itself random.
        let evidence = self.net.rows() as f64 * self.family.curvature() * self.outputs.1;
        let size = rng.random_range(0.5..3.0f64).exp() / (evidence + LEAST_EVIDENCE).sqrt();
        let (step, deviation) = (size * draw::normal(rng), point.noise / self.own.precision.sqrt());
        let stretched = |factor: f64, noise: f64| Point {
            stretch: point.stretch * factor,
            tilt: point.tilt * factor,
            noise: point.noise * noise,
            ..point
        };
        match trial % 3 {
            1 if self.lever.parent.is_some() => stretched((-0.5 * step).exp(), (0.5 * step).exp()),
            2 if varies((self.lever.mean, self.lever.variance)) => {
                Point { tilt: point.tilt + step * deviation / self.lever.variance.sqrt(), ..point }
            }
            _ => {
                let signal = point.stretch.powi(2) * self.inputs.1
                    + point.tilt
                        * (2.0 * point.stretch * self.lever.covariance + point.tilt * self.lever.variance);
                // The geometric mean of the state's deviations before and after keeps the step symmetric.
                let factor = (0.5 * step).exp();
                let spread = ((signal.max(0.0) + deviation * deviation) * factor).sqrt();
                Point {
                    shift: point.shift + 2.0 * size * draw::normal(rng) * spread,
                    ..stretched(factor, factor)
                }
            }
        }
    }

    /// What the new input is where the old one and the lever's output are 0.
    fn intercept(&self, point: &Point) -> f64 {
        self.inputs.0 * (1.0 - point.stretch) + point.shift - point.tilt * self.lever.mean
    }

    fn bias(&self, point: &Point) -> f64 {
        self.intercept(point) + point.stretch * self.own.bias
    }

    fn precision(&self, point: &Point) -> f64 {
        self.own.precision / point.noise.powi(2)
    }

    /// The states at `point`, in the rows from `first` on.
    fn carry_states(&self, point: &Point, first: usize, states: &mut [f64]) {
        let (unit, intercept) = (self.family.unit(), self.intercept(point));
        let (inputs, old) = (&self.family.inputs[first..], &self.net.states_of(unit)[first..]);
        // Without a lever the tilt is 0, and any column will do.
        let lever = self
            .lever
            .parent
            .map_or(old, |parent| &self.net.outputs_of(Unit::new(unit.layer + 1, parent))[first..]);
        let Point { stretch, noise, tilt, .. } = *point;
        with_simd!(_ => for (((state, input), old), lever) in states.iter_mut().zip(inputs).zip(old).zip(lever) {
            *state = intercept + stretch * input + noise * (old - input) + tilt * lever;
        });
    }

    /// The mean of the outputs at `point`, and their centred products with themselves, the old outputs and the pulls.
    fn sums(&self, point: &Point) -> Result<[f64; 4]> {
        let (unit, rows) = (self.family.unit(), self.net.rows());
        let (activation, old) = (self.net.activation_of(unit), self.net.outputs_of(unit));
        // Sums about a value near the mean do not cancel.
        let pivot = activation.output(self.inputs.0 + point.shift);
        let pivot = if pivot.is_finite() { pivot } else { self.outputs.0 };
        let [total, squares, with_old, with_pulls] = parallel::try_sum(
            (0..rows).step_by(JOB_ROWS),
            4 * rows,
            |first| {
                let (mut states, mut outputs, mut sums) = ([0.0; CHUNK_ROWS], [0.0; CHUNK_ROWS], [0.0; 4]);
                for first in (first..rows.min(first + JOB_ROWS)).step_by(CHUNK_ROWS) {
                    let len = CHUNK_ROWS.min(rows - first);
                    self.carry_states(point, first, &mut states[..len]);
                    activation.outputs(&states[..len], &mut outputs[..len]);
                    // Lanes past the last row then add nothing.
                    outputs[len..len.next_multiple_of(LANES)].fill(pivot);
                    let others = old[first..][..len]
                        .chunks(LANES)
                        .zip(self.family.pulls[first..][..len].chunks(LANES));
                    with_simd!(simd => {
                        let [mut total, mut squares, mut with_old, mut with_pulls] = [Wide::splat(simd, 0.0); 4];
                        for (new, (old, pulls)) in outputs.as_chunks().0.iter().zip(others) {
                            let new = Wide::load(simd, new) - pivot;
                            (total, squares) = (total + new, new.mul_add(new, squares));
                            with_old = new.mul_add(new.reload(&Lanes::padded(old)) - self.outputs.0, with_old);
                            with_pulls = new.mul_add(new.reload(&Lanes::padded(pulls)) - self.pulls.0, with_pulls);
                        }
                        sums = [sums[0] + total.sum(), sums[1] + squares.sum(), sums[2] + with_old.sum(), sums[3] + with_pulls.sum()];
                    });
                    if !sums[0].is_finite() {
                        unit.all_finite("output", &outputs[..len])?;
                    }
                }
                Ok::<_, crate::Error>(sums)
            },
        )?;
        Ok([pivot + total / rows as f64, squares - total * total / rows as f64, with_old, with_pulls])
    }

    /// Fills in the rest of a point from its input and noise. `None` is a rejection.
    fn evaluate(&self, mut point: Point) -> Result<Option<Point>> {
        let Self { family: Family { children, layer, .. }, net, own, .. } = *self;
        let (precision, (lowest, highest)) = (self.precision(&point), net.precision_bounds());
        if !(lowest..=highest).contains(&precision) {
            return Ok(None);
        }
        let ([mean, squares, with_old, with_pulls], rows) = (self.sums(&point)?, net.rows() as f64);
        if !varies((mean, squares / rows)) {
            return Ok(None);
        }
        point.gain = (rows * self.outputs.1 / squares).sqrt();
        point.lift = self.outputs.0 - point.gain * mean;
        // What the children see changes by gain · u′ + lift − u, whose mean is 0.
        let ln_children = point.gain * with_pulls
            - self.pulls.1
            - self.family.curvature() * (rows * self.outputs.1 - point.gain * with_old);

        let (own_priors, child_priors) = (&net.layer_priors()[*layer], &net.layer_priors()[layer - 1]);
        let change = |old: f64, new: f64, mean: f64, precision: f64| {
            0.5 * precision * (old - new) * (old + new - 2.0 * mean)
        };
        let incoming = |link: &Link| {
            change(
                link.weight,
                self.lever.weight(link, &point),
                own_priors.weight_mean,
                own_priors.weight_precision,
            )
        };
        let outgoing = |link: &Link| {
            let bias = net.layer(layer - 1)[link.unit].bias;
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
        let ln_priors = own.parents.iter().map(incoming).chain(children.iter().map(outgoing)).sum::<f64>()
            + change(own.bias, self.bias(&point), own_priors.bias_mean, own_priors.bias_precision)
            + own_priors.ln_precision(precision)
            - own_priors.ln_precision(own.precision);
        // The Jacobian of the states cancels the change in the states' own density.
        let ln_jacobian = own.parents.len() as f64 * point.stretch.ln() - 2.0 * point.noise.ln()
            + children.len() as f64 * point.gain.ln();
        Ok(Some(Point { ln_density: ln_children + ln_priors + ln_jacobian, ..point }))
    }
}

/// Whether outputs of this mean and variance differ by more than rounding. Both ends of a move must pass.
fn varies((mean, variance): (f64, f64)) -> bool {
    variance > 1e-12 * (1.0 + mean * mean)
}

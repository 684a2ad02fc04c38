//! A few Metropolis trials along one unit's ridges.

use rand::{Rng, RngExt};

use crate::error::Result;
use crate::math::lanes::{LANES, Lanes, Wide, with_simd};
use crate::math::slices::{centered_dot, mean, mean_and_variance};
use crate::math::{draw, parallel};
use crate::net::{Link, NetState, Unit, UnitParameters};
use crate::sampler::{Family, OutputMoments, Report};

/// Proposals for each unit. They share the costly part, which is the children's gradient.
const TRIALS: usize = 9;
/// What the parameters' priors count for, beside the children's evidence, in a step's size.
const LEAST_EVIDENCE: f64 = 100.0;
/// Rows whose trial states are held on the stack at once, and rows in one parallel job.
const CHUNK_ROWS: usize = 256;
const JOB_ROWS: usize = 16 * CHUNK_ROWS;

/// A point on the ridge. With u the tilted parent's output, the unit's input y becomes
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
    bias_shift: f64,
    /// Relative to the start, Jacobian included.
    ln_density: f64,
}

/// The parent whose weight a slide also moves alone.
#[derive(Clone, Copy, Default)]
struct TiltedParent {
    parent: Option<usize>,
    /// The mean and variance of its output, and that output's covariance with the unit's input.
    mean: f64,
    variance: f64,
    covariance: f64,
}

/// The unit as the move found it.
#[derive(Clone, Copy)]
struct Origin<'a> {
    net: &'a NetState,
    family: &'a Family,
    own: &'a UnitParameters,
    /// These moments are over rows.
    input_mean: f64,
    input_variance: f64,
    output: OutputMoments,
    gradient_mean: f64,
    /// The centred product of the gradients with the outputs.
    gradient_product: f64,
    tilted: TiltedParent,
}

/// If the unit moves, `change` gets what its children see its output gain in each row.
pub(super) fn slide(
    net: &mut NetState,
    family: &Family,
    change: &mut Vec<f64>,
    rng: &mut dyn Rng,
) -> Result<Report> {
    let mut report = Report::default();
    let origin = Origin::new(net, family, rng);
    if !origin.output.varies() {
        return Ok(report);
    }
    let mut point = Point {
        stretch: 1.0,
        shift: 0.0,
        tilt: 0.0,
        noise: 1.0,
        gain: 1.0,
        bias_shift: 0.0,
        ln_density: 0.0,
    };
    for trial in 0..TRIALS {
        let proposal = origin.evaluate(origin.propose(point, trial, rng))?;
        let taken = proposal.filter(|proposal| draw::accepts(proposal.ln_density - point.ln_density, rng));
        report.count(taken.is_some());
        point = taken.unwrap_or(point);
    }
    if report.accepted > 0 {
        let (unit, bias, tilted) = (family.unit(), origin.bias(&point), origin.tilted);
        let (precision, parents) = (origin.precision(&point), origin.own.parents.len());
        // The second half of the buffer holds the new states until they are set.
        change.resize(2 * net.rows(), 0.0);
        let (old_outputs, states) = change.split_at_mut(net.rows());
        origin.carry_states(&point, 0, states);
        old_outputs.copy_from_slice(net.outputs_of(unit));

        let mut edit = net.edit();
        edit.set_states(unit, states)?;
        edit.set_bias(unit, bias)?;
        edit.set_precision(unit, precision)?;
        for at in 0..parents {
            let link = edit.unit(unit)?.parents[at];
            edit.set_weight(unit, link.unit, tilted.weight(&link, &point))?;
        }
        family.apply_to_children(&mut edit, point.gain, point.bias_shift)?;
        edit.commit();
        change.truncate(net.rows());
        change
            .iter_mut()
            .zip(net.outputs_of(unit))
            .for_each(|(old, new)| *old = point.gain * new + point.bias_shift - *old);
    }
    Ok(report)
}

impl TiltedParent {
    fn weight(&self, link: &Link, point: &Point) -> f64 {
        point.stretch * link.weight + if self.parent == Some(link.unit) { point.tilt } else { 0.0 }
    }
}

impl<'a> Origin<'a> {
    fn new(net: &'a NetState, family: &'a Family, rng: &mut dyn Rng) -> Self {
        let own = &net.layer(family.unit().layer)[family.unit().index];
        let (parents, own_outputs) = (&own.parents, net.outputs_of(family.unit()));
        let ((input_mean, input_variance), (output_mean, output_variance)) =
            (mean_and_variance(family.inputs()), mean_and_variance(own_outputs));
        let tilted = parents.get(rng.random_range(0..parents.len().max(1))).map_or_else(
            TiltedParent::default,
            |link| {
                let outputs = net.outputs_of(Unit::new(family.unit().layer + 1, link.unit));
                let (mean, variance) = mean_and_variance(outputs);
                let covariance = centered_dot(outputs, mean, family.inputs(), input_mean) / net.rows() as f64;
                TiltedParent { parent: Some(link.unit), mean, variance, covariance }
            },
        );
        let gradient_mean = mean(family.gradients());
        let gradient_product = centered_dot(family.gradients(), gradient_mean, own_outputs, output_mean);
        let output = OutputMoments { mean: output_mean, variance: output_variance };
        Self { net, family, own, input_mean, input_variance, output, gradient_mean, gradient_product, tilted }
    }

    /// Every step is symmetric, and depends on `point` but not on where the slide began.
    fn propose(&self, point: Point, trial: usize, rng: &mut dyn Rng) -> Point {
        // The children's evidence about the output is the same all along the ridge. How much of it a
        // step meets depends on the bend, so the step's size is itself random.
        let evidence = self.net.rows() as f64 * self.family.curvature() * self.output.variance;
        let size = rng.random_range(0.5..3.0f64).exp() / (evidence + LEAST_EVIDENCE).sqrt();
        let (step, sd) = (size * draw::normal(rng), point.noise / self.own.precision.sqrt());
        let stretched = |factor: f64, noise: f64| Point {
            stretch: point.stretch * factor,
            tilt: point.tilt * factor,
            noise: point.noise * noise,
            ..point
        };
        // Trials alternate: a stretch with a shift, signal traded against noise, and a tilt. The last two need a parent.
        match trial % 3 {
            1 if self.tilted.parent.is_some() => stretched((-0.5 * step).exp(), (0.5 * step).exp()),
            2 if OutputMoments { mean: self.tilted.mean, variance: self.tilted.variance }.varies() => {
                Point { tilt: point.tilt + step * sd / self.tilted.variance.sqrt(), ..point }
            }
            _ => {
                let signal = point.stretch.powi(2) * self.input_variance
                    + point.tilt
                        * (2.0 * point.stretch * self.tilted.covariance + point.tilt * self.tilted.variance);
                // The geometric mean of the state's standard deviations before and after keeps the step symmetric.
                let factor = (0.5 * step).exp();
                let spread = ((signal.max(0.0) + sd * sd) * factor).sqrt();
                Point {
                    shift: point.shift + 2.0 * size * draw::normal(rng) * spread,
                    ..stretched(factor, factor)
                }
            }
        }
    }

    /// What the new input is where the old one and the tilted parent's output are 0.
    fn intercept(&self, point: &Point) -> f64 {
        self.input_mean * (1.0 - point.stretch) + point.shift - point.tilt * self.tilted.mean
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
        let (inputs, old) = (&self.family.inputs()[first..], &self.net.states_of(unit)[first..]);
        // Without a parent the tilt is 0, and any column will do.
        let tilted = self
            .tilted
            .parent
            .map_or(old, |parent| &self.net.outputs_of(Unit::new(unit.layer + 1, parent))[first..]);
        let Point { stretch, noise, tilt, .. } = *point;
        with_simd!(_ => for (((state, input), old), tilted) in states.iter_mut().zip(inputs).zip(old).zip(tilted) {
            *state = intercept + stretch * input + noise * (old - input) + tilt * tilted;
        });
    }

    /// The mean of the outputs at `point`, and their centred products with themselves, the old outputs and the gradients.
    fn sums(&self, point: &Point) -> Result<[f64; 4]> {
        let (unit, rows) = (self.family.unit(), self.net.rows());
        let (activation, old) = (self.net.activation_of(unit), self.net.outputs_of(unit));
        // Sums about a value near the mean do not cancel.
        let pivot = activation.output(self.input_mean + point.shift);
        let pivot = if pivot.is_finite() { pivot } else { self.output.mean };
        let [total, squares, with_old, with_gradients] = parallel::try_sum(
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
                        .zip(self.family.gradients()[first..][..len].chunks(LANES));
                    with_simd!(simd => {
                        let [mut total, mut squares, mut with_old, mut with_gradients] = [Wide::splat(simd, 0.0); 4];
                        for (new, (old, gradients)) in outputs.as_chunks().0.iter().zip(others) {
                            let new = Wide::load(simd, new) - pivot;
                            (total, squares) = (total + new, new.mul_add(new, squares));
                            with_old = new.mul_add(new.reload(&Lanes::padded(old)) - self.output.mean, with_old);
                            with_gradients = new.mul_add(new.reload(&Lanes::padded(gradients)) - self.gradient_mean, with_gradients);
                        }
                        sums = [sums[0] + total.sum(), sums[1] + squares.sum(), sums[2] + with_old.sum(), sums[3] + with_gradients.sum()];
                    });
                    if !sums[0].is_finite() {
                        unit.all_finite("output", &outputs[..len])?;
                    }
                }
                Ok::<_, crate::Error>(sums)
            },
        )?;
        Ok([pivot + total / rows as f64, squares - total * total / rows as f64, with_old, with_gradients])
    }

    /// Fills in the rest of a point from its input and noise. `None` is a rejection.
    fn evaluate(&self, mut point: Point) -> Result<Option<Point>> {
        let (Self { family, net, own, .. }, layer) = (*self, self.family.unit().layer);
        let (precision, (lowest, highest)) = (self.precision(&point), net.precision_bounds());
        if !(lowest..=highest).contains(&precision) {
            return Ok(None);
        }
        let ([mean, squares, with_old, with_gradients], rows) = (self.sums(&point)?, net.rows() as f64);
        if !(OutputMoments { mean, variance: squares / rows }).varies() {
            return Ok(None);
        }
        point.gain = (rows * self.output.variance / squares).sqrt();
        point.bias_shift = self.output.mean - point.gain * mean;
        // What the children see changes by gain · u′ + bias_shift − u, whose mean is 0.
        let ln_children = point.gain * with_gradients
            - self.gradient_product
            - self.family.curvature() * (rows * self.output.variance - point.gain * with_old);

        let (priors, weights) = (&net.layer_priors()[layer], net.weight_prior(layer));
        let incoming = |link: &Link| weights.ln_ratio(link.weight, self.tilted.weight(link, &point));
        let ln_priors = own.parents.iter().map(incoming).sum::<f64>()
            + priors.ln_bias_ratio(own.bias, self.bias(&point))
            + (priors.ln_precision(precision) - priors.ln_precision(own.precision))
            + family.ln_children_prior_change(net, point.gain, point.bias_shift)?;
        // The Jacobian of the states cancels the change in the states' own density.
        let ln_jacobian = own.parents.len() as f64 * point.stretch.ln() - 2.0 * point.noise.ln();
        Ok(Some(Point { ln_density: ln_children + ln_priors + ln_jacobian, ..point }))
    }
}

//! One shear: the target's state gains a multiple of the source's centred output.

use rand::{Rng, RngExt};

use super::factor::{Factor, Goal};
use super::source::{Source, weight_error};
use crate::error::Result;
use crate::math::slices::{centered_dot, mean_and_variance};
use crate::math::{draw, gaussian};
use crate::net::{Edit, Unit};
use crate::sampler::noise::noise_of;

/// A weight is dropped with half this probability when its squared z-score is `DROPPED_BELOW`, and never surely.
const HIGHEST_DROP: f64 = 0.9;
const DROPPED_BELOW: f64 = 6.0;
/// The spread of a new edge's weight, in standard errors.
const JITTER: f64 = 1.5;

/// Two units of one layer. The target is linear.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub source: Unit,
    pub target: Unit,
}

/// The move of one weight by `shift`, in which the edge may come or go. An absent edge has the weight 0.
struct Shifted {
    child: Unit,
    parent: usize,
    /// That of the parent's output.
    variance: f64,
    shift: f64,
    old: Option<f64>,
    new: Option<f64>,
}

impl Pair {
    /// Draws a factor for the first goal, and shears. Gives the log of the Jacobian times the proposal density of the
    /// way back, which has the second goal, over that of the way there. `None` is a rejection.
    pub fn shear(self, edit: &mut Edit<'_>, goals: [Goal; 2], rng: &mut dyn Rng) -> Result<Option<f64>> {
        let children: Vec<(Unit, f64)> = edit.children(self.target).collect();
        let is_free = children
            .iter()
            .map(|child| child.0)
            .chain([self.target])
            .all(|unit| edit.frozen_in(unit).is_empty());
        if !is_free {
            return Ok(None);
        }
        let Some(source) = Source::of(edit, self.source) else { return Ok(None) };
        let old_noise = noise_of(edit, self.target);
        let forth = Factor::new(edit, self.target, &source, &old_noise, goals[0]);
        let factor = forth.draw(rng);
        let mut states = edit.states_of(self.target).to_vec();
        states
            .iter_mut()
            .zip(edit.outputs_of(self.source))
            .for_each(|(state, output)| *state += factor * (output - source.mean));
        if !mean_and_variance(&states).1.is_finite() {
            return Ok(None);
        }

        // The children take back what the target now passes on, and the target takes on the source's parents.
        let below = children.iter().map(|&(child, weight)| {
            (child, self.source.index, (source.mean, source.variance), -factor * weight)
        });
        let above = edit.unit(self.source)?.parents.iter().map(|link| {
            let moments = mean_and_variance(edit.outputs_of(Unit::new(self.source.layer + 1, link.unit)));
            (self.target, link.unit, moments, factor * source.slope * link.weight)
        });
        let (mut ln_ratio, mut moved) = (-forth.ln_density(factor), Vec::new());
        for (child, parent, (mean, variance), shift) in below.chain(above).collect::<Vec<_>>() {
            let (old, error) = (edit.unit(child)?.weight(parent), weight_error(edit, child, variance));
            let new = draw_weight(old, shift, error, rng);
            match new {
                Some(weight) if weight.is_finite() => edit.set_weight(child, parent, weight)?,
                Some(_) => return Ok(None),
                None => {}
            }
            edit.set_bias(child, edit.unit(child)?.bias - (new.unwrap_or(0.0) - old.unwrap_or(0.0)) * mean)?;
            ln_ratio -= ln_weight(old, new, shift, error);
            moved.push(Shifted { child, parent, variance, shift, old, new });
        }
        // Edges go last, so that the way there and the way back meet the same limits.
        for own in moved.iter().filter(|own| own.old.is_some() && own.new.is_none()) {
            if edit.child_counts().of_parents(own.child.layer)[own.parent] == 1 {
                return Ok(None);
            }
            edit.remove_edge(own.child, own.parent)?;
        }
        edit.set_states(self.target, &states)?;

        let new_noise = noise_of(edit, self.target);
        let stretch =
            centered_dot(&old_noise, 0.0, &old_noise, 0.0) / centered_dot(&new_noise, 0.0, &new_noise, 0.0);
        if !stretch.is_normal() {
            return Ok(None);
        }
        edit.set_precision(self.target, stretch * edit.unit(self.target)?.precision)?;
        let back = |own: &Shifted| {
            ln_weight(own.new, own.old, -own.shift, weight_error(edit, own.child, own.variance))
        };
        let ln_back = moved.iter().map(back).sum::<f64>()
            + Factor::new(edit, self.target, &source, &new_noise, goals[1]).ln_density(-factor);
        Ok(Some(ln_ratio + ln_back + stretch.ln()))
    }
}

fn drop_probability(weight: f64, error: f64) -> f64 {
    HIGHEST_DROP / (1.0 + (0.5 * ((weight / error).powi(2) - DROPPED_BELOW)).exp())
}

fn draw_weight(old: Option<f64>, shift: f64, error: f64, rng: &mut dyn Rng) -> Option<f64> {
    let shifted = old.unwrap_or(0.0) + shift;
    let jitter = if old.is_some() { 0.0 } else { JITTER * error * draw::normal(rng) };
    (rng.random::<f64>() >= drop_probability(shifted, error)).then_some(shifted + jitter)
}

/// The log density of that draw.
fn ln_weight(old: Option<f64>, new: Option<f64>, shift: f64, error: f64) -> f64 {
    let dropped = drop_probability(old.unwrap_or(0.0) + shift, error);
    match (old, new) {
        (_, None) => dropped.ln(),
        (Some(_), Some(_)) => (-dropped).ln_1p(),
        (None, Some(weight)) => {
            (-dropped).ln_1p() + gaussian::ln_density(weight, shift, (JITTER * error).powi(-2))
        }
    }
}

//! A mixture as a net: one top unit runs along a path through the clusters, and each unit below it switches on at one joint.

use rand::Rng;

use super::clusters::Clusters;
use super::draft::Draft;
use crate::math::path::Path;
use crate::math::{draw, gaussian};
use crate::net::{NetState, UnitParameters};
use crate::unit::UnitActivation;

/// With this standard deviation, a sigmoid's output is nearly uniform.
const TOP_SD: f64 = 1.6;
/// How far a switch's state moves across one cluster. At a gap a step need only outrun its noise, but a sigmoid must be steep.
const GENTLE_RISE: f64 = 5.0;
const STEP_RISE: f64 = 10.0;
const STEEP_RISE: f64 = 80.0;
/// Of a switch's noise, which must be small beside those rises.
const SWITCH_PRECISION: f64 = 4.0;

/// The choices of activation that a mixture is built from.
#[derive(Clone, Copy)]
pub(super) struct Switches {
    sigmoid: usize,
    step: Option<usize>,
}

impl Switches {
    /// `None` unless the first two hidden layers can have units shaped like the sigmoid.
    pub fn of(net: &NetState) -> Option<Self> {
        let sigmoid =
            first_choice(net, |f| rise(f, 1.0) > rise(f, 0.5) && rise(f, 10.0) > 0.99 * rise(f, 100.0))?;
        Some(Self { sigmoid, step: step_choice(net) })
    }

    /// Adds the units of one mixture. The switches' outgoing weights are still 0.
    pub fn add(self, net: &NetState, clusters: &Clusters, draft: &mut Draft, rng: &mut dyn Rng) {
        let path = Path::through(&clusters.mixture, &clusters.cloud.points, &clusters.labels);
        if path.joints.is_empty() {
            return;
        }
        let Ok(sigmoid) = net.chosen_activation(2, self.sigmoid) else { return };
        let rows = net.rows();
        let state_at =
            |rank: f64| TOP_SD * gaussian::quantile(rank.clamp(0.25, rows as f64 - 0.25) / rows as f64);
        let output_at = |rank: usize| sigmoid.output(state_at(rank as f64));
        let mut states = vec![0.0; rows];
        path.order.iter().enumerate().for_each(|(rank, &row)| states[row] = state_at(rank as f64 + 0.5));
        let outputs: Vec<f64> = states.iter().map(|&state| sigmoid.output(state)).collect();
        let top =
            draft.push(2, UnitParameters::new(0.0, TOP_SD.powi(-2)).with_activation(self.sigmoid), states);

        let half_cluster = rows.div_ceil(2 * (path.joints.len() + 1));
        for joint in &path.joints {
            let (choice, rise) = match (joint.crosses_gap, self.step) {
                (false, _) => (self.sigmoid, GENTLE_RISE),
                (true, Some(step)) => (step, STEP_RISE),
                (true, None) => (self.sigmoid, STEEP_RISE),
            };
            let span =
                output_at(joint.rank + half_cluster) - output_at(joint.rank.saturating_sub(half_cluster));
            let (weight, threshold) = (rise / span.max(1e-6), output_at(joint.rank));
            let state = |output: &f64| {
                let input = weight * (output - threshold);
                let state = input + draw::normal(rng) / SWITCH_PRECISION.sqrt();
                // Noise must not carry a row across a gap.
                if joint.crosses_gap { state.copysign(input) } else { state }
            };
            let own = UnitParameters::new(-weight * threshold, SWITCH_PRECISION).parent(top.index, weight);
            let switch = draft.push(1, own.with_activation(choice), outputs.iter().map(state));
            draft.join(&clusters.units, switch);
            draft.keep(switch);
        }
    }
}

/// The first choice of activation that is a step at 0.
pub(super) fn step_choice(net: &NetState) -> Option<usize> {
    first_choice(net, |f| rise(f, 100.0) > 0.0 && rise(f, 1e-3) == rise(f, 100.0))
}

/// In both of the first two hidden layers.
fn first_choice(net: &NetState, suits: fn(&dyn UnitActivation) -> bool) -> Option<usize> {
    let suits_in = |layer, choice| net.chosen_activation(layer, choice).is_ok_and(suits);
    (0..net.activation_choices()).find(|&choice| suits_in(1, choice) && suits_in(2, choice))
}

fn rise(activation: &dyn UnitActivation, reach: f64) -> f64 {
    activation.output(reach) - activation.output(-reach)
}

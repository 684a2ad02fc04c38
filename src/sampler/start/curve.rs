//! A start for points on curves or in clumps, in so few columns that correlations show nothing.
//!
//! One top unit runs along a path through the points. Each unit below it switches on at one joint of the path.

use nalgebra::DMatrix;
use rand::Rng;

use super::Start;
use crate::math::path::Path;
use crate::math::{draw, gaussian};
use crate::net::{NetState, UnitParameters};
use crate::unit::UnitActivation;

/// The most visible units for which this start is tried.
const MOST_UNITS: usize = 3;
/// With this deviation, a sigmoid's output is nearly uniform.
const TOP_DEVIATION: f64 = 1.6;
/// How far a switch's state moves across one cluster: gently within a curve, and abruptly at a gap.
const GENTLE_RISE: f64 = 5.0;
const ABRUPT_RISE: f64 = 80.0;
const SWITCH_PRECISION: f64 = 4.0;
/// Any weight of a usual size, until the first regression sets it. Its sign alternates.
const FIRST_WEIGHT: f64 = 0.5;

fn is_switch(activation: &dyn UnitActivation) -> bool {
    let rise = |from: f64, to: f64| activation.output(to) - activation.output(from);
    rise(0.5, 1.0) > 0.0 && rise(-10.0, 10.0) > 0.99 * rise(-100.0, 100.0)
}

/// The layers and hidden states, with at most `room` switches, if the data and the activations suit this start.
pub(super) fn along_a_curve(net: &NetState, room: usize, rng: &mut dyn Rng) -> Option<Start> {
    if !(2..=MOST_UNITS).contains(&net.width(0)) {
        return None;
    }
    let switches_in = |layer, choice| net.chosen_activation(layer, choice).is_ok_and(is_switch);
    let choice =
        (0..net.activation_choices()).find(|&choice| switches_in(1, choice) && switches_in(2, choice))?;
    let activation = net.chosen_activation(2, choice).ok()?;
    let (rows, points): (usize, DMatrix<f64>) = (net.rows(), net.states(0).transpose());
    let Path { order, joints } = Path::through(&points, room, rng).filter(|path| !path.joints.is_empty())?;
    let state_at = |rank: f64| TOP_DEVIATION * gaussian::quantile(rank / rows as f64);
    let output_at = |rank: usize| activation.output(state_at((rank as f64).clamp(0.5, rows as f64 - 0.5)));
    let mut top = vec![0.0; rows];
    order.iter().enumerate().for_each(|(rank, &row)| top[row] = state_at(rank as f64 + 0.5));

    let (mut visible, mut switches, mut states) = (net.layer(0).to_vec(), Vec::new(), Vec::new());
    let half_cluster = rows.div_ceil(2 * (joints.len() + 1));
    for (index, &(rank, is_gap)) in joints.iter().enumerate() {
        let span = output_at(rank + half_cluster) - output_at(rank.saturating_sub(half_cluster));
        let weight = if is_gap { ABRUPT_RISE } else { GENTLE_RISE } / span.max(1e-6);
        let switch = UnitParameters::new(-weight * output_at(rank), SWITCH_PRECISION).parent(0, weight);
        let state = |&top: &f64| {
            switch.bias + weight * activation.output(top) + draw::normal(rng) / SWITCH_PRECISION.sqrt()
        };
        states.extend(top.iter().map(state));
        switches.push(switch);
        visible.iter_mut().for_each(|unit| {
            _ = unit.replace_weight(index, Some(if index % 2 == 0 { FIRST_WEIGHT } else { -FIRST_WEIGHT }))
        });
    }
    let mut layers = vec![visible, switches, vec![UnitParameters::new(0.0, TOP_DEVIATION.powi(-2))]];
    layers[1..].iter_mut().flatten().for_each(|unit| unit.activation = choice);
    let (lowest, highest) = net.precision_bounds();
    layers.iter_mut().flatten().for_each(|unit| unit.precision = unit.precision.clamp(lowest, highest));
    Some((layers, vec![Vec::new(), states, top]))
}

//! Nets with a known structure and strong weights.

use cibp::net::{Network, UnitParameters};
use cibp::prelude::*;

/// A weight from 1.5 to 2.5, of either sign.
fn strong_weight(rng: &mut StdRng) -> f64 {
    rng.random_range(1.5..2.5) * if rng.random() { 1.0 } else { -1.0 }
}

/// Each first-layer unit has four children of its own, and the last of them also has the next unit
/// as a parent in every other case. Each of `tops` second-layer units joins three first-layer units.
pub fn planted(hidden: usize, tops: usize, rng: &mut StdRng) -> Network {
    let visible = (0..4 * hidden).map(|index| {
        let unit =
            UnitParameters::new(rng.random_range(-1.0..1.0), 5.0).parent(index / 4, strong_weight(rng));
        if index % 8 == 3 && index / 4 + 1 < hidden {
            unit.parent(index / 4 + 1, strong_weight(rng))
        } else {
            unit
        }
    });
    let mut layers = vec![visible.collect::<Vec<_>>()];
    let first = |index: usize| match index / 3 {
        top if top < tops => UnitParameters::new(0.0, 1.0).parent(top, strong_weight(rng)),
        _ => UnitParameters::new(0.0, 0.4),
    };
    layers.push((0..hidden).map(first).collect());
    layers.extend((tops > 0).then(|| vec![UnitParameters::new(0.0, 0.4); tops]));
    Network::new(layers, [Activation::Sigmoid]).expect("the planted net is valid")
}

//! What a unit's parents leave unexplained.

use crate::math::lanes::with_simd;
use crate::net::{NetState, Unit};

/// Fills `noise` with the unit's state less its input, in the rows from `first_row` on.
pub(crate) fn write_noise(net: &NetState, unit: Unit, first_row: usize, noise: &mut [f64]) {
    net.inputs_of(unit, first_row, noise);
    let states = &net.states_of(unit)[first_row..];
    with_simd!(_ => for (input, state) in noise.iter_mut().zip(states) {
        *input = state - *input;
    })
}

/// The same in every row.
pub(super) fn noise_of(net: &NetState, unit: Unit) -> Vec<f64> {
    let mut noise = vec![0.0; net.rows()];
    write_noise(net, unit, 0, &mut noise);
    noise
}

//! Where each free part of a net lies in the flat vector, and on which scale.

use crate::net::{NetState, Parts, Unit};

/// Where each unit's free parts begin in the vector.
#[derive(Debug, Clone)]
pub(super) struct Layout {
    pub slots: Vec<Slots>,
    pub len: usize,
    pub precisions: LogitScale,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Slots {
    pub unit: Unit,
    pub bias: Option<usize>,
    pub precision: Option<usize>,
    pub weights: Option<usize>,
    pub states: Option<usize>,
}

impl Layout {
    pub fn of(net: &NetState) -> Self {
        let mut len = 0;
        let slots = net.units().map(|unit| {
            let mut take = |part: Parts, count: usize| {
                (count > 0 && !net.frozen_in(unit).contains(part)).then(|| {
                    len += count;
                    len - count
                })
            };
            Slots {
                unit,
                bias: take(Parts::BIASES, 1),
                precision: take(Parts::PRECISIONS, 1),
                weights: take(Parts::WEIGHTS, net.layer(unit.layer)[unit.index].parents.len()),
                states: take(Parts::HIDDEN_STATES, if unit.layer > 0 { net.rows() } else { 0 }),
            }
        });
        let (lowest, highest) = net.precision_bounds();
        Self { slots: slots.collect(), len, precisions: LogitScale { lowest, highest } }
    }
}

/// The map from the whole line onto the precisions between two bounds.
#[derive(Debug, Clone, Copy)]
pub(super) struct LogitScale {
    pub lowest: f64,
    pub highest: f64,
}

impl LogitScale {
    pub fn ln_range(self) -> f64 {
        self.highest.ln() - self.lowest.ln()
    }

    pub fn logistic(position: f64) -> f64 {
        (1.0 + (-position).exp()).recip()
    }

    pub fn constrain(self, position: f64) -> f64 {
        let Self { lowest, highest } = self;
        (lowest.ln() + self.ln_range() * Self::logistic(position)).exp().clamp(lowest, highest)
    }

    pub fn unconstrain(self, precision: f64) -> f64 {
        let share = (precision.ln() - self.lowest.ln()) / self.ln_range();
        let share = share.clamp(f64::EPSILON, 1.0 - f64::EPSILON);
        (share / (1.0 - share)).ln()
    }

    /// The logarithm of d ln ν / d `position`, but for a constant.
    pub fn ln_slope(position: f64) -> f64 {
        -position.abs() - 2.0 * (-position.abs()).exp().ln_1p()
    }
}

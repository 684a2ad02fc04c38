//! The built-in activations.

use super::{Preimage, UnitActivation};
use crate::math::slices::map_slice;

/// The paper's unit: the sigmoid onto (−1, 1), u = tanh(x/2).
///
/// With much noise it is nearly binary, with less it is nearly Gaussian, and with little it is
/// deterministic, so learning a unit's precision learns its type.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Sigmoid;

impl UnitActivation for Sigmoid {
    fn output(&self, x: f64) -> f64 {
        (0.5 * x).tanh()
    }

    fn slope(&self, x: f64) -> Option<f64> {
        Some(0.5 / (0.5 * x).cosh().powi(2))
    }

    fn preimage(&self, u: f64) -> Preimage {
        if u.abs() < 1.0 { Preimage::Point(2.0 * u.atanh()) } else { Preimage::Empty }
    }

    fn outputs(&self, states: &[f64], outputs: &mut [f64]) {
        map_slice!(states, outputs, |x| {
            let odds = x.exp();
            (odds - 1.0) / (odds + 1.0)
        });
    }

    fn slopes(&self, _states: &[f64], outputs: &[f64], slopes: &mut [f64]) {
        map_slice!(outputs, slopes, |u| (u * u - 1.0) * -0.5);
    }
}

/// The rectified unit, u = max(x, 0).
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Rectified;

impl UnitActivation for Rectified {
    fn output(&self, x: f64) -> f64 {
        x.max(0.0)
    }

    fn slope(&self, x: f64) -> Option<f64> {
        Some(Step.output(x))
    }

    fn preimage(&self, u: f64) -> Preimage {
        if u > 0.0 { Preimage::Point(u) } else { Step.preimage(u) }
    }

    fn outputs(&self, states: &[f64], outputs: &mut [f64]) {
        map_slice!(states, outputs, |x| x.at_least(x.constant(0.0)));
    }

    fn slopes(&self, states: &[f64], _outputs: &[f64], slopes: &mut [f64]) {
        Step.outputs(states, slopes);
    }
}

/// A smooth rectifier, u = (x + √(x² + 1))/2.
///
/// A unit whose states vary little is nearly linear, and one whose states vary much is nearly
/// [`Rectified`]. Each unit thus learns its own shape through its weights, bias and precision.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SoftRectified;

impl UnitActivation for SoftRectified {
    fn output(&self, x: f64) -> f64 {
        0.5 * (x + x.hypot(1.0))
    }

    fn slope(&self, x: f64) -> Option<f64> {
        Some(self.output(x) / x.hypot(1.0))
    }

    fn preimage(&self, u: f64) -> Preimage {
        if u > 0.0 { Preimage::Point(u - 0.25 / u) } else { Preimage::Empty }
    }

    fn outputs(&self, states: &[f64], outputs: &mut [f64]) {
        map_slice!(states, outputs, |x| (x + (x * x + 1.0).sqrt()) * 0.5);
    }

    fn slopes(&self, _states: &[f64], outputs: &[f64], slopes: &mut [f64]) {
        map_slice!(outputs, slopes, |u| u * u / (u * u + 0.25));
    }
}

/// The linear unit, u = x. A net of these is a sparse, layered factor model.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Identity;

impl UnitActivation for Identity {
    fn output(&self, x: f64) -> f64 {
        x
    }

    fn slope(&self, _x: f64) -> Option<f64> {
        Some(1.0)
    }

    fn is_identity(&self) -> bool {
        true
    }

    fn preimage(&self, u: f64) -> Preimage {
        Preimage::Point(u)
    }
}

/// The binary unit: u is 1 if x > 0, and otherwise 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Step;

impl UnitActivation for Step {
    fn output(&self, x: f64) -> f64 {
        f64::from(x > 0.0)
    }

    fn preimage(&self, u: f64) -> Preimage {
        match u {
            0.0 => Preimage::Interval(f64::NEG_INFINITY, 0.0),
            1.0 => Preimage::Interval(0.0, f64::INFINITY),
            _ => Preimage::Empty,
        }
    }

    fn outputs(&self, states: &[f64], outputs: &mut [f64]) {
        map_slice!(states, outputs, |x| x.constant(0.0).if_below(x, x.constant(1.0), x.constant(0.0)));
    }
}

/// Any built-in activation, so that layers can differ. To mix in your own, use
/// `Arc<dyn UnitActivation>`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Activation {
    /// See [`Sigmoid`].
    #[default]
    Sigmoid,
    /// See [`Rectified`].
    Rectified,
    /// See [`SoftRectified`].
    SoftRectified,
    /// See [`Identity`].
    Identity,
    /// See [`Step`].
    Step,
}

impl Activation {
    pub(super) fn chosen(self) -> &'static dyn UnitActivation {
        match self {
            Self::Sigmoid => &Sigmoid,
            Self::Rectified => &Rectified,
            Self::SoftRectified => &SoftRectified,
            Self::Identity => &Identity,
            Self::Step => &Step,
        }
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;
    use proptest::prelude::*;

    use super::{Activation::*, Preimage, UnitActivation};

    proptest! {
        #[test]
        fn slice_methods_slopes_and_preimages_agree_with_output(states in prop::collection::vec(-12.0..12.0f64, 1..40)) {
            for f in [Sigmoid, Rectified, SoftRectified, Identity, Step] {
                let (mut outputs, mut slopes) = (states.clone(), states.clone());
                f.outputs(&states, &mut outputs);
                f.slopes(&states, &outputs, &mut slopes);
                for ((&x, u), slope) in states.iter().zip(outputs).zip(slopes) {
                    assert_relative_eq!(u, f.output(x), epsilon = 1e-14);
                    assert_relative_eq!(slope, f.slope(x).unwrap_or(0.0), epsilon = 1e-14);
                    if x.abs() > 1e-5 {
                        assert_relative_eq!(slope, (f.output(x + 1e-6) - f.output(x - 1e-6)) / 2e-6, epsilon = 1e-7);
                    }
                    match f.preimage(u) {
                        Preimage::Point(back) => assert_relative_eq!(back, x, epsilon = 1e-9),
                        Preimage::Interval(lower, upper) => prop_assert!(lower <= x && x <= upper),
                        other => prop_assert!(false, "{f:?} at {x}: {other:?}"),
                    }
                }
            }
        }
    }
}

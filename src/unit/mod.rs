//! How a hidden unit turns its noisy state x into its output u.

mod activations;
mod behaviour;
mod list;
mod noisy;
#[cfg(feature = "serde")]
mod saved;

use std::fmt::Debug;

pub use activations::{Activation, Identity, Rectified, Sigmoid, SoftRectified, Step};
pub use behaviour::Behaviour;
pub(crate) use list::{ActivationList, Activations, MOST_CHOICES};
pub use noisy::NoisyUnit;
#[cfg(feature = "serde")]
pub(crate) use saved::Probed;

/// The function u = f(x) from a hidden unit's state to its output.
///
/// Only [`output`](Self::output) is required. A slope lets the sampler aim its proposals, and the
/// slice methods let an implementation use SIMD. A wrong slope costs speed, never exactness.
///
/// ```
/// #[derive(Debug, Clone)]
/// struct Sine;
///
/// impl cibp::UnitActivation for Sine {
///     fn output(&self, x: f64) -> f64 {
///         x.sin()
///     }
///     fn slope(&self, x: f64) -> Option<f64> {
///         Some(x.cos())
///     }
/// }
/// ```
pub trait UnitActivation: Debug + Send + Sync + 'static {
    /// f(x), which must be finite for every finite x.
    fn output(&self, x: f64) -> f64;

    /// f′(x), which must be finite too, or `None` everywhere if f has no useful derivative.
    fn slope(&self, _x: f64) -> Option<f64> {
        None
    }

    /// Whether f(x) = x. The sampler then integrates a unit's states out exactly, so a wrong `true` does cost exactness.
    fn is_identity(&self) -> bool {
        false
    }

    /// The states that give the output `u`. Only [`NoisyUnit::ln_density`] needs it.
    fn preimage(&self, _u: f64) -> Preimage {
        Preimage::Unknown
    }

    /// [`output`](Self::output) for a slice at a time.
    fn outputs(&self, states: &[f64], outputs: &mut [f64]) {
        for (u, &x) in outputs.iter_mut().zip(states) {
            *u = self.output(x);
        }
    }

    /// [`slope`](Self::slope) for a slice at a time, with 0 for `None`. The outputs are given
    /// because they often make it cheap.
    fn slopes(&self, states: &[f64], _outputs: &[f64], slopes: &mut [f64]) {
        for (slope, &x) in slopes.iter_mut().zip(states) {
            *slope = self.slope(x).unwrap_or(0.0);
        }
    }
}

/// The set of states that an activation maps to one output.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Preimage {
    /// The activation does not say.
    Unknown,
    /// No state gives this output.
    Empty,
    /// Exactly one does.
    Point(f64),
    /// All between two ends do. Either may be infinite.
    Interval(f64, f64),
}

/// Implements [`UnitActivation`] for a type that holds another.
macro_rules! forward_activation {
    ($holder:ty, |$this:ident| $held:expr) => {
        impl UnitActivation for $holder {
            fn output(&self, x: f64) -> f64 {
                let $this = self;
                ($held).output(x)
            }
            fn slope(&self, x: f64) -> Option<f64> {
                let $this = self;
                ($held).slope(x)
            }
            fn is_identity(&self) -> bool {
                let $this = self;
                ($held).is_identity()
            }
            fn preimage(&self, u: f64) -> Preimage {
                let $this = self;
                ($held).preimage(u)
            }
            fn outputs(&self, states: &[f64], outputs: &mut [f64]) {
                let $this = self;
                ($held).outputs(states, outputs);
            }
            fn slopes(&self, states: &[f64], outputs: &[f64], slopes: &mut [f64]) {
                let $this = self;
                ($held).slopes(states, outputs, slopes);
            }
        }
    };
}

forward_activation!(std::sync::Arc<dyn UnitActivation>, |shared| **shared);
forward_activation!(Activation, |choice| choice.chosen());

//! The saved form of a net's activations.
//!
//! Most activations have no fields, and a compact format would load one as any other. So each is
//! saved with a few of its outputs, which the loaded one must give again.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::UnitActivation;
use crate::error::{Error, Result, check};
use crate::saved::checked;

const PROBES: [f64; 4] = [-2.0, -0.5, 0.25, 3.0];
/// Far above the gaps between maths libraries.
const TOLERANCE: f64 = 1e-9;

/// A slice of activations to save, or a vector of loaded ones.
#[derive(Debug, Clone)]
pub(crate) struct Probed<L>(pub L);

#[derive(Serialize, Deserialize)]
struct ActivationForm<A> {
    /// Only for messages.
    name: String,
    outputs: [f64; 4],
    activation: A,
}

impl<A: UnitActivation + Serialize> Serialize for Probed<&[A]> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(|activation| ActivationForm {
            name: format!("{activation:?}"),
            outputs: PROBES.map(|x| activation.output(x)),
            activation,
        }))
    }
}

impl<'de, A: UnitActivation + Deserialize<'de>> Deserialize<'de> for Probed<Vec<A>> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        checked(deserializer, |forms: Vec<ActivationForm<A>>| {
            check::some("the number of activations", forms.len())?;
            forms.into_iter().map(ActivationForm::load).collect::<Result<_>>().map(Self)
        })
    }
}

impl<A: UnitActivation> ActivationForm<A> {
    fn load(self) -> Result<A> {
        let Self { name, outputs, activation } = self;
        let agrees = |(x, saved): (f64, f64)| {
            let output = activation.output(x);
            (output - saved).abs() <= TOLERANCE * (1.0 + output.abs())
        };
        if PROBES.into_iter().zip(outputs).all(agrees) {
            return Ok(activation);
        }
        let difference = format!("{name} was saved, and {activation:?} gives other outputs");
        Err(Error::Mismatch { what: "activations", difference })
    }
}

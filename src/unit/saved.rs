//! The saved form of a net's activations.
//!
//! Most activations have no fields, and a compact format would load one as any other. So each is
//! saved with a few of its outputs, which the loaded one must give again.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{ActivationList, UnitActivation};
use crate::error::{Compared, Error, Result};
use crate::saved::{Since2, VersionedName, checked};

/// States of both signs, at which no two built-in activations agree throughout.
const PROBES: [f64; 4] = [-2.0, -0.5, 0.25, 3.0];
/// Far above the gaps between maths libraries.
const TOLERANCE: f64 = 1e-9;

/// A borrowed [`ActivationList`] to save, or a loaded one. It leads every form that has [`Since2`] fields.
#[derive(Debug, Clone)]
pub(crate) struct Probed<L>(pub L);

#[derive(Serialize, Deserialize)]
struct ActivationForm<A> {
    /// Only for messages.
    name: VersionedName,
    outputs: [f64; 4],
    activation: A,
    #[serde(default)]
    is_by_unit: Since2<bool>,
}

impl<A: UnitActivation + Serialize> Serialize for Probed<&ActivationList<A>> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.entries.iter().map(|activation| ActivationForm {
            name: VersionedName(format!("{activation:?}")),
            outputs: PROBES.map(|x| activation.output(x)),
            activation,
            is_by_unit: Since2(self.0.is_by_unit),
        }))
    }
}

impl<'de, A: UnitActivation + Deserialize<'de>> Deserialize<'de> for Probed<ActivationList<A>> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        checked(deserializer, |forms: Vec<ActivationForm<A>>| {
            let is_by_unit = forms.iter().any(|form| form.is_by_unit.0);
            let entries = forms.into_iter().map(ActivationForm::load).collect::<Result<_>>()?;
            let list = ActivationList { entries, is_by_unit };
            list.check().map(|()| Self(list))
        })
    }
}

impl<A: UnitActivation> ActivationForm<A> {
    fn load(self) -> Result<A> {
        let Self { name: VersionedName(name), outputs, activation, .. } = self;
        let agrees = |(x, saved): (f64, f64)| {
            let output = activation.output(x);
            (output - saved).abs() <= TOLERANCE * (1.0 + output.abs())
        };
        if PROBES.into_iter().zip(outputs).all(agrees) {
            return Ok(activation);
        }
        let difference = format!("{name} was saved, and {activation:?} gives other outputs");
        Err(Error::Mismatch { what: Compared::Activations, difference })
    }
}

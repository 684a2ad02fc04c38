//! The saved form of a posterior.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Draw, Posterior, Residuals};
use crate::data::Schema;
use crate::error::{Result, check};
use crate::net::{Recipe, Unit, UnitParameters, check_effects, check_layers};
use crate::saved::{Since2, checked};
use crate::unit::{ActivationList, Probed, UnitActivation};

/// A query holds each visible unit's input in each exemplar, so a small file could ask for much memory.
const MOST_EXEMPLAR_INPUTS: usize = 1 << 27;

/// A posterior without draws is saved as `None`.
#[derive(Serialize, Deserialize)]
struct PosteriorForm<'a, L> {
    activations: L,
    columns: Arc<Schema>,
    draws: Vec<DrawForm<'a>>,
    #[serde(default)]
    recipe: Since2<Option<Recipe>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct DrawForm<'a> {
    layers: Cow<'a, [Vec<UnitParameters>]>,
    /// One row's hidden states after another's, lowest layer first.
    exemplars: Cow<'a, [f32]>,
    #[serde(default)]
    effects: Since2<Cow<'a, [f64]>>,
    #[serde(default)]
    residuals: Since2<Cow<'a, Residuals>>,
}

impl DrawForm<'_> {
    fn load(self, schema: &Schema, choices: usize) -> Result<Arc<Draw>> {
        let draw = Draw {
            layers: self.layers.into_owned(),
            exemplars: self.exemplars.into_owned(),
            effects: self.effects.0.into_owned(),
            residuals: self.residuals.0.into_owned(),
            prepared: Default::default(),
        };
        check_effects(&draw.effects, schema)?;
        check_layers(&draw.layers, (f64::MIN_POSITIVE, f64::MAX), choices)?;
        let visible = check::length("visible units", draw.width(0), schema.visible_units())?;
        draw.residuals.check(visible, draw.width(1))?;

        let count = draw.exemplar_count().max(1);
        check::length("states of exemplars", draw.exemplars.len(), count * draw.hidden_units())?;
        let fits = count <= MOST_EXEMPLAR_INPUTS / visible;
        check::that(fits, "the number of exemplars", count as f64, "at most 2²⁷ over the visible units")?;
        let hidden = (1..draw.layers.len())
            .flat_map(|layer| (0..draw.width(layer)).map(move |index| Unit::new(layer, index)));
        for (unit, &state) in hidden.cycle().zip(&draw.exemplars) {
            unit.finite("state", state.into())?;
        }
        Ok(Arc::new(draw))
    }
}

impl<A> Posterior<A> {
    pub(crate) fn draw_forms(&self) -> Vec<DrawForm<'_>> {
        let draws = self.draws.iter();
        draws
            .map(|draw| DrawForm {
                layers: draw.layers.as_slice().into(),
                exemplars: draw.exemplars.as_slice().into(),
                effects: Since2(draw.effects.as_slice().into()),
                residuals: Since2(Cow::Borrowed(&draw.residuals)),
            })
            .collect()
    }

    pub(crate) fn from_forms(
        schema: Arc<Schema>,
        activations: ActivationList<A>,
        draws: Vec<DrawForm<'_>>,
        recipe: Option<Recipe>,
    ) -> Result<Self> {
        if draws.is_empty() {
            return Ok(Self::default());
        }
        let draws =
            draws.into_iter().map(|draw| draw.load(&schema, activations.choices())).collect::<Result<_>>()?;
        Ok(Self { schema: Some(schema), activations, draws, recipe })
    }
}

impl<A: UnitActivation + Serialize> Serialize for Posterior<A> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let activations = Probed(&self.activations);
        let form = |columns| PosteriorForm {
            activations,
            columns,
            draws: self.draw_forms(),
            recipe: Since2(self.recipe.clone()),
        };
        self.schema.clone().map(form).serialize(serializer)
    }
}

impl<'de, A: UnitActivation + Deserialize<'de>> Deserialize<'de> for Posterior<A> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        checked(deserializer, |form: Option<PosteriorForm<'_, Probed<ActivationList<A>>>>| match form {
            Some(form) => Self::from_forms(form.columns, form.activations.0, form.draws, form.recipe.0),
            None => Ok(Self::default()),
        })
    }
}

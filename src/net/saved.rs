//! The saved forms of nets and their settings.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{
    Builder, DeepBeliefNet, Effects, Hyper, Hyperpriors, LayerPriors, Link, Network, Parts, TiedPrior,
    UnitId, UnitParameters,
};
use crate::data::Dataset;
use crate::error::{Result, check};
use crate::prior::{Limits, StructurePrior};
use crate::saved::{Since2, checked, serde_through};
use crate::unit::{ActivationList, Probed, UnitActivation};

serde_through!(Hyperpriors, HyperpriorsForm::of, HyperpriorsForm::load);

/// In the order of [`Hyper::ALL`].
#[derive(Serialize, Deserialize)]
struct HyperpriorsForm([TiedPrior; 6]);

impl HyperpriorsForm {
    fn of(priors: &Hyperpriors) -> Self {
        Self(Hyper::ALL.map(|hyper| priors[hyper]))
    }

    fn load(self) -> Result<Hyperpriors> {
        let given = Hyper::ALL.into_iter().zip(self.0);
        let priors = given.fold(Hyperpriors::default(), |priors, (hyper, prior)| priors.with(hyper, prior));
        priors.check().map(|()| priors)
    }
}

/// A unit may be stored on its own, where nothing tells its version. So in a compact format it keeps the
/// fields of version 1, and any activation but the first is the weight of a last edge from this parent.
const ACTIVATION_LINK: usize = u32::MAX as usize;

#[derive(Serialize, Deserialize)]
#[serde(rename = "UnitParameters")]
struct CompactUnitForm<'a> {
    bias: f64,
    precision: f64,
    parents: Cow<'a, [Link]>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "UnitParameters", rename = "UnitParameters")]
struct ReadableUnitForm {
    bias: f64,
    precision: f64,
    parents: Vec<Link>,
    #[serde(default)]
    activation: usize,
}

impl Serialize for UnitParameters {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            return ReadableUnitForm::serialize(self, serializer);
        }
        let mut parents = Cow::from(&self.parents);
        if self.activation > 0 {
            parents.to_mut().push(Link { unit: ACTIVATION_LINK, weight: self.activation as f64 });
        }
        CompactUnitForm { bias: self.bias, precision: self.precision, parents }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for UnitParameters {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            return ReadableUnitForm::deserialize(deserializer);
        }
        let CompactUnitForm { bias, precision, parents } = CompactUnitForm::deserialize(deserializer)?;
        let mut parents = parents.into_owned();
        let activation =
            parents.pop_if(|link| link.unit == ACTIVATION_LINK).map_or(0, |link| link.weight as usize);
        Ok(Self { bias, precision, parents, activation })
    }
}

#[derive(Serialize, Deserialize)]
struct NetworkForm<'a, L> {
    activations: L,
    layers: Cow<'a, [Vec<UnitParameters>]>,
}

impl<A: UnitActivation + Serialize> Serialize for Network<A> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        NetworkForm { activations: Probed(&self.activations), layers: self.layers().into() }
            .serialize(serializer)
    }
}

impl<'de, A: UnitActivation + Deserialize<'de>> Deserialize<'de> for Network<A> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        checked(deserializer, |form: NetworkForm<'_, Probed<ActivationList<A>>>| {
            Self::checked(form.layers.into_owned(), form.activations.0)
        })
    }
}

/// A net without its data, which the chains of a run share.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct NetForm<'a, P, L> {
    activations: L,
    prior: P,
    hyperpriors: Hyperpriors,
    limits: Limits,
    precision_bounds: (f64, f64),
    global_priors: LayerPriors,
    frozen: Parts,
    inverse_temperature: f64,
    next_id: u64,
    layers: Vec<LayerForm<'a>>,
    #[serde(default)]
    has_heavy_tails: Since2<bool>,
    #[serde(default)]
    effects: Since2<Cow<'a, Effects>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct LayerForm<'a> {
    priors: LayerPriors,
    units: Cow<'a, [UnitParameters]>,
    ids: Cow<'a, [UnitId]>,
    frozen: Cow<'a, [Parts]>,
    /// Unit by unit.
    states: Cow<'a, [f64]>,
}

impl<'a, P: StructurePrior, A: UnitActivation> NetForm<'a, &'a P, Probed<&'a ActivationList<A>>> {
    pub fn of(net: &'a DeepBeliefNet<P, A>) -> Self {
        let layers = net.occupied().iter().zip(net.layer_priors()).map(|(layer, &priors)| LayerForm {
            priors,
            units: layer.units.as_slice().into(),
            ids: layer.ids.as_slice().into(),
            frozen: layer.frozen.as_slice().into(),
            states: layer.states.as_slice().into(),
        });
        Self {
            activations: Probed(net.activation_list()),
            prior: net.prior(),
            hyperpriors: *net.hyperpriors(),
            limits: net.limits,
            precision_bounds: net.precision_bounds,
            global_priors: *net.global_priors(),
            frozen: net.frozen,
            inverse_temperature: net.inverse_temperature,
            next_id: net.next_id,
            layers: layers.collect(),
            has_heavy_tails: Since2(net.has_heavy_tailed_weights()),
            effects: Since2(Cow::Borrowed(&net.effects)),
        }
    }
}

impl<P: StructurePrior, A: UnitActivation> NetForm<'_, P, Probed<ActivationList<A>>> {
    pub fn load(self, data: Dataset) -> Result<DeepBeliefNet<P, A>> {
        let (lowest, highest) = self.precision_bounds;
        let model = Builder::new(data).prior(self.prior).activation_list(self.activations.0);
        let model = model.hyperpriors(self.hyperpriors).limits(self.limits).precision_bounds(lowest, highest);
        let mut net = model.heavy_tailed_weights(self.has_heavy_tails.0).without_units()?;
        net.hyper.global = self.global_priors;
        net.hyper.layers = self.layers.iter().map(|layer| layer.priors).collect();

        let (mut units, mut states, mut marks) = (Vec::new(), Vec::new(), Vec::new());
        for layer in self.layers {
            units.push(layer.units.into_owned());
            states.push(layer.states.into_owned());
            marks.push((layer.ids.into_owned(), layer.frozen.into_owned()));
        }
        net.install(units, states)?;
        net.layers.iter_mut().zip(marks).for_each(|(layer, marks)| (layer.ids, layer.frozen) = marks);
        (net.frozen, net.inverse_temperature, net.next_id) =
            (self.frozen, self.inverse_temperature, self.next_id);
        net.effects = self.effects.0.into_owned();
        net.effects.check(net.data())?;
        net.nudge_states_into_cells();
        net.validate()?;
        let ln_joint = check::finite("the joint log density", net.ln_joint())?;
        // Visible states are stored less the effects of inputs, so a residual of 1e15 would leave no digit of a cell.
        let keeps_cells = net.data().schema().inputs().is_empty() || ln_joint > -1e30;
        check::that(keeps_cells, "the joint log density", ln_joint, "above -1e30").map(|_| net)
    }
}

#[derive(Serialize, Deserialize)]
struct WithData<N> {
    data: Dataset,
    net: N,
}

/// The net is saved with its data.
impl<P: StructurePrior + Serialize, A: UnitActivation + Serialize> Serialize for DeepBeliefNet<P, A> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        WithData { data: self.data().clone(), net: NetForm::of(self) }.serialize(serializer)
    }
}

/// A loaded net has passed [`validate`](super::NetState::validate), and has a finite density.
impl<'de, P, A> Deserialize<'de> for DeepBeliefNet<P, A>
where
    P: StructurePrior + Deserialize<'de>,
    A: UnitActivation + Deserialize<'de>,
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        checked(deserializer, |form: WithData<NetForm<'_, P, Probed<ActivationList<A>>>>| {
            form.net.load(form.data)
        })
    }
}

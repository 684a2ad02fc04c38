//! Settings, checked into a net.

use nalgebra::DMatrix;
use rand::Rng;

use super::hyperparameters::Hyperparameters;
use super::typed::Typed;
use super::{DeepBeliefNet, Hyper, Hyperpriors, NetState, Network, Parts, UnitParameters};
use crate::data::{ColumnSpec, Dataset};
use crate::error::{Result, check};
use crate::prior::{CascadingIbp, ChildCounts, Hyperprior, Limits, StructurePrior, checked_birth_rate};
use crate::unit::{Activation, ActivationList, UnitActivation};

/// The settings of a [`DeepBeliefNet`]. They are checked when it is built.
#[derive(Debug, Clone)]
#[must_use]
pub struct Builder<P = CascadingIbp, A = Activation> {
    model: Typed<P, A>,
    settings: Settings,
}

#[derive(Debug, Clone)]
struct Settings {
    data: Dataset,
    hyperpriors: Hyperpriors,
    has_heavy_tails: bool,
    limits: Limits,
    precision_bounds: (f64, f64),
    start: Option<Vec<Vec<UnitParameters>>>,
}

impl DeepBeliefNet {
    /// Starts building a net on this data. By default it has the paper's sigmoid units and Gaussian weights, under the
    /// [default cascade](CascadingIbp::default), whose priors on α and β expect far fewer edges than the paper's
    /// uniform ones. Every hyperparameter is inferred.
    pub fn builder(data: Dataset) -> Builder {
        Builder::new(data)
    }
}

impl<A: UnitActivation> Network<A> {
    /// A whole net with `visible` units from `prior`, under the default hyperpriors and limits.
    /// [`Builder::draw_from_prior`] has every setting.
    ///
    /// # Errors
    /// If `visible` is 0, or draws keep breaking the limits.
    pub fn draw<R: Rng + ?Sized>(
        visible: usize,
        prior: impl StructurePrior,
        activation: A,
        rng: &mut R,
    ) -> Result<Self>
    where
        A: Clone,
    {
        check::that(visible <= 1 << 22, "the number of visible units", visible as f64, "at most 4,194,304")?;
        let data = Dataset::from_matrix_as(DMatrix::zeros(1, visible), ColumnSpec::raw())?;
        Ok(DeepBeliefNet::builder(data).prior(prior).activation(activation).draw_from_prior(rng)?.network())
    }
}

impl Builder {
    pub(super) fn new(data: Dataset) -> Self {
        Self {
            model: Typed {
                prior: CascadingIbp::default(),
                activations: ActivationList::by_layer([Activation::Sigmoid]),
            },
            settings: Settings {
                data,
                hyperpriors: Hyperpriors::default(),
                has_heavy_tails: false,
                limits: Limits::default(),
                precision_bounds: (1e-6, 1e6),
                start: None,
            },
        }
    }
}

/// The model of a default [`Fit`](crate::fit::Fit).
pub(crate) fn adaptive_model(data: Dataset) -> Builder<CascadingIbp, Activation> {
    // With heavy tails an idle unit costs the likelihood nothing, so only α's prior keeps them few.
    let sparse =
        Hyperprior::gamma(1.0, 8.0, 1e4).and_then(|alpha| CascadingIbp::default().with_alpha_prior(alpha));
    // Heavy tails prefer few large weights only if the small ones are near 0.
    let model = Builder::new(data).hyperpriors(Hyperpriors::default().fix(Hyper::WeightMean, 0.0));
    model.prior(sparse.expect("the defaults are valid")).heavy_tailed_weights(true).activation_choices([
        Activation::SoftRectified,
        Activation::Identity,
        Activation::Sigmoid,
        Activation::Step,
    ])
}

impl<P: StructurePrior, A: UnitActivation> Builder<P, A> {
    /// The prior over structures.
    pub fn prior<Q: StructurePrior>(self, prior: Q) -> Builder<Q, A> {
        Builder { model: Typed { prior, activations: self.model.activations }, settings: self.settings }
    }

    /// The activation of every hidden layer.
    pub fn activation<B: UnitActivation>(self, activation: B) -> Builder<P, B> {
        self.activations([activation])
    }

    /// An activation for each hidden layer, lowest first. The last serves all deeper layers.
    pub fn activations<B: UnitActivation>(self, activations: impl IntoIterator<Item = B>) -> Builder<P, B> {
        self.activation_list(ActivationList::by_layer(activations))
    }

    /// Lets each hidden unit learn which of these activations it has, up to 16 of them. Each layer
    /// learns its own proportions, which have a symmetric Dirichlet prior.
    pub fn activation_choices<B: UnitActivation>(
        self,
        choices: impl IntoIterator<Item = B>,
    ) -> Builder<P, B> {
        self.activation_list(ActivationList::by_unit(choices))
    }

    pub(crate) fn activation_list<B: UnitActivation>(self, activations: ActivationList<B>) -> Builder<P, B> {
        Builder { model: Typed { prior: self.model.prior, activations }, settings: self.settings }
    }

    /// The priors on the layers' hyperparameters, any of which can be fixed.
    pub fn hyperpriors(mut self, hyperpriors: Hyperpriors) -> Self {
        self.settings.hyperpriors = hyperpriors;
        self
    }

    /// Gives the weights a Cauchy prior in place of the Gaussian one, with the same center and scale.
    /// It prefers a few large weights to many middling ones, which settles the rotation of linear
    /// units, and it makes weak edges and steep units cheap.
    pub fn heavy_tailed_weights(mut self, is_on: bool) -> Self {
        self.settings.has_heavy_tails = is_on;
        self
    }

    /// Limits on the structure. The default is 100 layers, 10,000 units a layer and 20 million edges.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.settings.limits = limits;
        self
    }

    /// Bounds on every unit's precision. The default is 1e-6 to 1e6. Columns are scaled to a spread
    /// of about 1, and the upper bound keeps duplicate columns from driving their noise to 0.
    pub fn precision_bounds(mut self, lowest: f64, highest: f64) -> Self {
        self.settings.precision_bounds = (lowest, highest);
        self
    }

    /// Starts from this structure and these parameters and activations, not from an empty net.
    pub fn start_from<B: UnitActivation>(mut self, network: Network<B>) -> Builder<P, B> {
        self.settings.start = Some(network.layers);
        self.activation_list(network.activations)
    }

    /// The net, without hidden units unless a start or a fixed structure gives it some.
    ///
    /// # Errors
    /// If a setting is invalid, or the start does not suit the data, the prior or the limits.
    pub fn build<R: Rng + ?Sized>(mut self, mut rng: &mut R) -> Result<DeepBeliefNet<P, A>> {
        let start = self.settings.start.take();
        let mut net = self.without_units()?;
        net.start(start, &mut rng)?;
        if net.prior().allows_parents(0) {
            checked_birth_rate(net.prior(), 0, net.width(0), net.width(1))?;
        }
        Ok(net)
    }

    /// An exact draw of everything from the prior, within the limits: hyperparameters, structure,
    /// parameters, states and the cells themselves. Of the data only its shape, its columns and
    /// the places of its missing cells are used, and any start is ignored.
    ///
    /// # Errors
    /// If a setting is invalid, or draws keep breaking the limits.
    pub fn draw_from_prior<R: Rng + ?Sized>(self, mut rng: &mut R) -> Result<DeepBeliefNet<P, A>> {
        let mut net = self.without_units()?;
        net.draw_everything(&mut rng)?;
        Ok(net)
    }

    pub(crate) fn given_prior(&self) -> &P {
        &self.model.prior
    }

    pub(crate) fn with_data(mut self, data: Dataset) -> Self {
        self.settings.data = data;
        self
    }

    pub(crate) fn data(&self) -> &Dataset {
        &self.settings.data
    }

    /// Each setting that shapes the posterior, by name. Priors and activations need not be comparable, but are `Debug`.
    #[cfg(feature = "checkpoint")]
    pub(crate) fn described(&self) -> [(&'static str, String); 6] {
        let Settings { hyperpriors, has_heavy_tails, limits, precision_bounds, data: _, start: _ } =
            &self.settings;
        [
            ("prior", format!("{:?}", self.model.prior)),
            ("list of activations", format!("{:?}", self.model.activations)),
            ("set of hyperpriors", format!("{hyperpriors:?}")),
            ("prior on weights", if *has_heavy_tails { "Cauchy" } else { "Gaussian" }.into()),
            ("set of limits", format!("{limits:?}")),
            ("range of precisions", format!("{precision_bounds:?}")),
        ]
    }

    /// Not yet a valid net: it needs [`NetState::install`].
    pub(super) fn without_units(self) -> Result<DeepBeliefNet<P, A>> {
        let Settings { data, hyperpriors, has_heavy_tails, limits, precision_bounds, .. } = self.settings;
        let state = NetState {
            data,
            layers: Vec::new(),
            counts: ChildCounts::default(),
            edges: 0,
            hyper: Hyperparameters::new(hyperpriors, has_heavy_tails),
            limits,
            precision_bounds,
            frozen: Parts::empty(),
            inverse_temperature: 1.0,
            open_cells: Vec::new(),
            effects: Default::default(),
            next_id: 0,
            spares: Default::default(),
            staged_rows: Default::default(),
            model: self.model,
        };
        state.model.activations.check()?;
        let net = DeepBeliefNet { state };
        net.check_settings()?;
        Ok(net)
    }
}

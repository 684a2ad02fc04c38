//! Settings, checked into a net.

use rand::Rng;

use super::hyper::Hyperparameters;
use super::network::{check_layers, outputs_of, simulate};
use super::state::Layer;
use super::typed::Typed;
use super::{DeepBeliefNet, Hyperpriors, LayerPriors, NetState, Network, Parts, UnitId, UnitParameters};
use crate::data::Dataset;
use crate::error::{Error, Result, check};
use crate::prior::{
    CascadingIbp, ChildCounts, Limits, PriorError, Structure, StructurePrior, draw_structure,
};
use crate::unit::{Sigmoid, UnitActivation};

/// Forward draws tried before giving up on the limits.
const DRAW_ATTEMPTS: usize = 1_000;
/// Edges that failed forward draws may cost in all, so that a hopeless prior is refused quickly.
const DRAW_EDGE_BUDGET: usize = 20_000_000;

/// The settings of a [`DeepBeliefNet`]. They are checked when it is built.
#[derive(Debug, Clone)]
#[must_use]
pub struct Builder<P = CascadingIbp, A = Sigmoid> {
    model: Typed<P, A>,
    settings: Settings,
}

#[derive(Debug, Clone)]
struct Settings {
    data: Dataset,
    hyperpriors: Hyperpriors,
    limits: Limits,
    precision_bounds: (f64, f64),
    start: Option<Vec<Vec<UnitParameters>>>,
}

impl Builder {
    pub(super) fn new(data: Dataset) -> Self {
        let limits = Limits { depth: 100, width: 10_000, ..Limits::default() };
        Self {
            model: Typed { prior: CascadingIbp::default(), activations: vec![Sigmoid] },
            settings: Settings {
                data,
                hyperpriors: Hyperpriors::default(),
                limits,
                precision_bounds: (1e-6, 1e6),
                start: None,
            },
        }
    }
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
        Builder {
            model: Typed { prior: self.model.prior, activations: activations.into_iter().collect() },
            settings: self.settings,
        }
    }

    /// The priors on the layers' hyperparameters, any of which can be fixed.
    pub fn hyperpriors(mut self, hyperpriors: Hyperpriors) -> Self {
        self.settings.hyperpriors = hyperpriors;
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
        self.activations(network.activations)
    }

    /// The net, without hidden units unless a start or a fixed structure gives it some.
    ///
    /// # Errors
    /// If a setting is invalid, or the start does not suit the data, the prior or the limits.
    pub fn build<R: Rng + ?Sized>(mut self, mut rng: &mut R) -> Result<DeepBeliefNet<P, A>> {
        let start = self.settings.start.take();
        let mut net = self.without_units()?;
        net.start(start, &mut rng)?;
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

    pub(crate) fn data(&self) -> &Dataset {
        &self.settings.data
    }

    /// Each setting that shapes the posterior, by name. Priors and activations need not be comparable, but are `Debug`.
    #[cfg(feature = "checkpoint")]
    pub(crate) fn described(&self) -> [(&'static str, String); 5] {
        let Settings { hyperpriors, limits, precision_bounds, data: _, start: _ } = &self.settings;
        [
            ("prior", format!("{:?}", self.model.prior)),
            ("list of activations", format!("{:?}", self.model.activations)),
            ("set of hyperpriors", format!("{hyperpriors:?}")),
            ("set of limits", format!("{limits:?}")),
            ("range of precisions", format!("{precision_bounds:?}")),
        ]
    }

    /// Not yet a valid net: it needs [`NetState::install`].
    pub(super) fn without_units(self) -> Result<DeepBeliefNet<P, A>> {
        let Settings { data, hyperpriors, limits, precision_bounds, .. } = self.settings;
        let state = NetState {
            data,
            layers: Vec::new(),
            counts: ChildCounts::default(),
            edges: 0,
            hyper: Hyperparameters::new(hyperpriors),
            limits,
            precision_bounds,
            frozen: Parts::empty(),
            inverse_temperature: 1.0,
            open_cells: Vec::new(),
            next_id: 0,
            spares: Default::default(),
            staged_rows: Default::default(),
            model: self.model,
        };
        check::some("the number of activations", state.model.activations.len())?;
        let net = DeepBeliefNet { state };
        net.check_settings()?;
        Ok(net)
    }
}

impl NetState {
    pub(super) fn check_settings(&self) -> Result<()> {
        let (lowest, highest) = self.precision_bounds;
        check::positive("the lowest precision", lowest)?;
        check::that(
            highest > lowest && highest.is_finite(),
            "the highest precision",
            highest,
            "finite and above the lowest",
        )?;
        self.hyper.priors.check()
    }

    fn start(&mut self, given: Option<Vec<Vec<UnitParameters>>>, rng: &mut dyn Rng) -> Result<()> {
        let plain = UnitParameters::new(0.0, 1f64.clamp(self.precision_bounds.0, self.precision_bounds.1));
        let layers = given.unwrap_or_else(|| match self.model.prior().fixed_structure() {
            Some(structure) => {
                let small_weights = LayerPriors { weight_precision: 16.0, ..LayerPriors::default() };
                with_parameters(structure, |_, _| plain.clone(), |_, rng| small_weights.draw_weight(rng), rng)
            }
            None => vec![vec![plain; self.data.schema.visible_units()]],
        });
        let mut states = simulate(&layers, 1, self.model.activations(), self.rows(), rng.next_u64())?;
        states[0] = self.plain_visible_states();
        self.model.prior_mut().close_layers(0);
        self.replace_all(layers, states, rng)
    }

    /// Replaces every unit and state at once, drawing hyperparameters for any layers that are new.
    /// Empty visible states stand for the present ones. It changes nothing if it fails.
    pub(crate) fn replace_all(
        &mut self,
        layers: Vec<Vec<UnitParameters>>,
        states: Vec<Vec<f64>>,
        rng: &mut dyn Rng,
    ) -> Result<()> {
        let (before, after) = (self.hyper.layers.len(), layers.len());
        let opened = (before..after).try_for_each(|layer| {
            let mut attempts = std::iter::repeat_with(|| self.open_layer(layer, rng)).take(DRAW_ATTEMPTS);
            attempts.find(Result::is_ok).unwrap_or(Err(Error::HyperparametersOutOfBounds { layer }))
        });
        let installed = opened.and_then(|()| self.install(layers, states));
        self.close_layers_from(if installed.is_ok() { after } else { before });
        installed
    }

    fn draw_everything(&mut self, rng: &mut dyn Rng) -> Result<()> {
        let (mut attempts_left, mut edges_spent) = (DRAW_ATTEMPTS, 0);
        let layers = loop {
            match self.draw_parameters(rng) {
                Err(error) if error.is_past_limit() => {
                    attempts_left -= 1;
                    edges_spent += self.most_edges_spent_on(&error).min(DRAW_EDGE_BUDGET.div_ceil(3));
                    if attempts_left == 0 || edges_spent >= DRAW_EDGE_BUDGET {
                        return Err(error);
                    }
                }
                drawn => break drawn?,
            }
        };
        let states = simulate(&layers, 0, self.model.activations(), self.rows(), rng.next_u64())?;
        self.install(layers, states)?;
        self.read_cells_from_states();
        Ok(())
    }

    /// The most that a forward attempt can have cost before it failed in this way.
    fn most_edges_spent_on(&self, error: &Error) -> usize {
        let Error::Prior(error) = error else { return 0 };
        match error {
            PriorError::HyperparameterBound { layer: None | Some(0) } => 0,
            PriorError::TooManyEdges { .. } => self.greatest_edge_count(),
            // IBPs draw all their widths before any edge.
            _ if self.model.prior().as_ibp(0).is_some() => self.limits.depth.min(self.limits.edges),
            _ => self.greatest_edge_count(),
        }
    }

    fn greatest_edge_count(&self) -> usize {
        let Limits { depth, width, edges } = self.limits;
        edges.min(
            width
                .saturating_mul(width.saturating_mul(depth).saturating_add(self.data.schema.visible_units())),
        )
    }

    /// One forward attempt. A broken limit calls for redrawing everything, hyperparameters included.
    fn draw_parameters(&mut self, rng: &mut dyn Rng) -> Result<Vec<Vec<UnitParameters>>> {
        let structure =
            draw_structure(self.model.prior_mut(), self.data.schema.visible_units(), &self.limits, rng)?;
        self.hyper = Hyperparameters::draw(self.hyper.priors, rng);
        (0..=structure.depth()).for_each(|_| self.hyper.open_layer(rng));
        let priors = &self.hyper.layers;
        let layers = with_parameters(
            &structure,
            |layer, rng| priors[layer].draw_unit(rng),
            |layer, rng| priors[layer].draw_weight(rng),
            rng,
        );
        check_layers(&layers.iter().map(Vec::as_slice).collect::<Vec<_>>(), self.precision_bounds)?;
        Ok(layers)
    }

    /// Checks these units and states and takes them on, under hyperparameters that are already open.
    pub(super) fn install(&mut self, layers: Vec<Vec<UnitParameters>>, states: Vec<Vec<f64>>) -> Result<()> {
        let (counts, edges) = self.check_units(&layers.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
        check::length("layers of states", states.len(), layers.len())?;
        let (rows, mut next_id) = (self.rows(), self.next_id);
        let (mut stored, keeps_visible) = (Vec::new(), states[0].is_empty() && !self.layers.is_empty());
        for (layer, (units, states)) in layers.into_iter().zip(states).enumerate() {
            if layer > 0 || !keeps_visible {
                check::length("states", states.len(), rows * units.len())?;
            }
            states
                .chunks(rows)
                .enumerate()
                .try_for_each(|(index, x)| super::Unit::new(layer, index).all_finite("state", x))?;
            let outputs = if layer == 0 {
                Vec::new()
            } else {
                outputs_of(self.model.activations(), layer, &states, rows)?
            };
            let (ids, frozen) = match self.layers.first() {
                Some(visible) if layer == 0 => (visible.ids.clone(), visible.frozen.clone()),
                _ => {
                    next_id += units.len() as u64;
                    (
                        (next_id - units.len() as u64..next_id).map(UnitId).collect(),
                        vec![Parts::empty(); units.len()],
                    )
                }
            };
            stored.push(Layer { units, ids, frozen, states, outputs, moments: Default::default() });
        }
        if keeps_visible {
            stored[0].states = std::mem::take(&mut self.layers[0].states);
        }
        stored.push(Layer::default());
        (self.layers, self.counts, self.edges, self.next_id) = (stored, counts, edges, next_id);
        self.count_open_cells();
        Ok(())
    }
}

fn with_parameters(
    structure: &Structure,
    unit: impl Fn(usize, &mut dyn Rng) -> UnitParameters,
    weight: impl Fn(usize, &mut dyn Rng) -> f64,
    rng: &mut dyn Rng,
) -> Vec<Vec<UnitParameters>> {
    let widths = structure.widths().into_iter().enumerate();
    let mut layers: Vec<Vec<_>> =
        widths.map(|(layer, width)| (0..width).map(|_| unit(layer, rng)).collect()).collect();
    for edge in structure.edges() {
        layers[edge.layer][edge.child].replace_weight(edge.parent, Some(weight(edge.layer, rng)));
    }
    layers
}

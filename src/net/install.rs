//! A net's units and states, all at once: given, built by a start, or drawn from the prior.

use rand::Rng;

use super::choices::draw_choice;
use super::layers::{Layer, check_layers};
use super::simulation::{checked_outputs, simulate};
use super::{LayerPriors, NetState, Parts, Unit, UnitId, UnitParameters};
use crate::error::{EditFault, Error, Result, check};
use crate::prior::{Limits, PriorError, Structure, draw_structure};

/// Forward draws tried before giving up on the limits.
const DRAW_ATTEMPTS: usize = 1_000;
/// Edges that failed forward draws may cost in all, so that a hopeless prior is refused quickly.
const DRAW_EDGE_BUDGET: usize = 20_000_000;

impl NetState {
    pub(super) fn start(&mut self, given: Option<Vec<Vec<UnitParameters>>>, rng: &mut dyn Rng) -> Result<()> {
        let plain = UnitParameters::new(0.0, 1f64.clamp(self.precision_bounds.0, self.precision_bounds.1));
        let (prior, visible) = (self.model.prior(), self.data.schema.visible_units());
        let required = prior
            .affinity()
            .map(|own| Structure::from_matrices(visible, [own.start(visible)?]))
            .transpose()?;
        let layers = given.unwrap_or_else(|| match prior.fixed_structure().or(required.as_ref()) {
            Some(structure) => {
                let small_weights = LayerPriors { weight_precision: 16.0, ..LayerPriors::default() };
                with_parameters(structure, |_, _| plain.clone(), |_, rng| small_weights.draw_weight(rng), rng)
            }
            None => vec![vec![plain; visible]],
        });
        let mut states = simulate(&layers, 1, self.model.activations(), self.rows(), rng.next_u64())?.states;
        states[0] = self.start_visible_states(rng);
        self.model.prior_mut().close_layers(0);
        self.replace_all(layers, states, rng)
    }

    /// Replaces every unit at once, as a start does. `layers` begin with the visible one, whose states stay. `hidden_states` has
    /// each hidden layer's, one unit's rows after another's. New layers draw their hyperparameters from the prior.
    ///
    /// # Errors
    /// If anything is frozen, or they are not a valid net for this data and model. Nothing is changed then.
    pub fn replace_units(
        &mut self,
        layers: Vec<Vec<UnitParameters>>,
        mut hidden_states: Vec<Vec<f64>>,
        rng: &mut dyn Rng,
    ) -> Result<()> {
        if let Some(unit) = self.units().find(|&unit| !self.frozen_in(unit).is_empty()) {
            return unit.forbid(EditFault::Frozen);
        }
        self.check_units(&layers)?;
        hidden_states.insert(0, Vec::new());
        self.replace_all(layers, hidden_states, rng)
    }

    /// Empty visible states stand for the present ones.
    fn replace_all(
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

    pub(super) fn draw_everything(&mut self, rng: &mut dyn Rng) -> Result<()> {
        let (mut attempts_left, mut edges_spent) = (DRAW_ATTEMPTS, 0);
        let layers = loop {
            match self.draw_parameters(rng) {
                Err(error) if error.is_past_limit() => {
                    attempts_left -= 1;
                    // However costly they may be, three attempts are made.
                    edges_spent += self.most_edges_spent_on(&error).min(DRAW_EDGE_BUDGET.div_ceil(3));
                    if attempts_left == 0 || edges_spent >= DRAW_EDGE_BUDGET {
                        return Err(error);
                    }
                }
                drawn => break drawn?,
            }
        };
        let states = simulate(&layers, 0, self.model.activations(), self.rows(), rng.next_u64())?.states;
        self.draw_inputs(rng);
        self.install(layers, states)?;
        self.read_cells_from_states();
        Ok(())
    }

    /// The most that a forward attempt can have cost before it failed in this way.
    fn most_edges_spent_on(&self, error: &Error) -> usize {
        let Error::Prior(error) = error else { return 0 };
        match error {
            PriorError::HyperparameterBound { layer: None | Some(0) } | PriorError::ForbiddenStructure => 0,
            PriorError::TooManyEdges { .. } => self.greatest_edge_count(),
            // IBPs draw all their widths before any edge.
            _ if self.model.prior().as_ibp(0).is_some() => self.limits.depth.min(self.limits.edges),
            _ => self.greatest_edge_count(),
        }
    }

    fn greatest_edge_count(&self) -> usize {
        let Limits { depth, width, edges } = self.limits;
        let children = width.saturating_mul(depth).saturating_add(self.data.schema.visible_units());
        edges.min(width.saturating_mul(children))
    }

    /// One forward attempt. A broken limit calls for redrawing everything, hyperparameters included.
    fn draw_parameters(&mut self, rng: &mut dyn Rng) -> Result<Vec<Vec<UnitParameters>>> {
        let structure =
            draw_structure(self.model.prior_mut(), self.data.schema.visible_units(), &self.limits, rng)?;
        self.hyper.redraw(rng);
        (1..=structure.depth()).for_each(|_| self.hyper.open_layer(rng));
        let priors = &self.hyper.layers;
        let mut layers = with_parameters(
            &structure,
            |layer, rng| priors[layer].draw_unit(rng),
            |layer, rng| self.hyper.weight_prior(layer).draw(rng),
            rng,
        );
        for units in &mut layers[1..] {
            for index in 0..units.len() {
                units[index].activation = draw_choice(&units[..index], self.activation_choices(), rng);
            }
        }
        check_layers(&layers, self.precision_bounds, self.activation_choices())?;
        Ok(layers)
    }

    /// Checks these units and states and takes them on, under hyperparameters that are already open.
    pub(super) fn install(&mut self, layers: Vec<Vec<UnitParameters>>, states: Vec<Vec<f64>>) -> Result<()> {
        let (counts, edges) = self.check_units(&layers)?;
        self.check_affinity(&layers[0], layers.get(1).map_or(0, Vec::len))?;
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
                .try_for_each(|(index, x)| Unit::new(layer, index).finite_in_rows("state", 0, x))?;
            let outputs = if layer == 0 {
                Vec::new()
            } else {
                checked_outputs(self.model.activations(), layer, &units, &states, rows)?
            };
            let (ids, frozen) = match self.layers.first() {
                Some(visible) if layer == 0 => (visible.ids.clone(), visible.frozen.clone()),
                _ => {
                    let first = next_id;
                    next_id += units.len() as u64;
                    ((first..next_id).map(UnitId).collect(), vec![Parts::empty(); units.len()])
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

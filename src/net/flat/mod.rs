//! A net of fixed structure as one vector, for samplers that need gradients.

mod layout;

use layout::{Layout, LogitScale, Slots};

use super::density::effective_rows;
use super::{Edit, NetState, Unit, UnitParameters};
use crate::error::{Error, Result, check};
use crate::math::parallel::refill;
use crate::math::slices::{add_scaled, centered_dot, mean};

/// Rows handled at a time, so that a layer's outputs stay in cache.
const PANEL: usize = 512;

/// The log density of a net's parameters and hidden states, as a function of one unconstrained vector.
///
/// The structure, the activations, the hyperparameters, the visible states and all frozen parts stay as they
/// are in the net. From the visible layer up, each unit has its bias, its precision, its weights in order of
/// parent, and if it is hidden its state in each row; frozen ones are left out. A precision appears as the
/// logit of where ln ν lies between its bounds, and the density has that Jacobian.
///
/// ```
/// use cibp::prelude::*;
///
/// # let mut rng = StdRng::seed_from_u64(1);
/// # let data = Dataset::from_matrix(&DMatrix::from_fn(9, 2, |row, column| (row * row + column) as f64))?;
/// # let mut net = DeepBeliefNet::builder(data).build(&mut rng)?;
/// let mut density = net.flat_density()?;
/// let mut position = density.position();
/// let mut gradient = vec![0.0; position.len()];
/// let before = density.ln_density_and_gradient(&position, &mut gradient)?;
/// position.iter_mut().zip(&gradient).for_each(|(value, slope)| *value += 1e-4 * slope);
/// assert!(density.ln_density(&position)? > before);
///
/// let mut edit = net.edit();
/// edit.set_flat_position(&position)?;
/// edit.commit();
/// # Ok::<(), cibp::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct FlatDensity<'a> {
    net: &'a NetState,
    layout: Layout,
    /// The parameters at the latest position, by layer.
    units: Vec<Vec<UnitParameters>>,
    /// By layer, for one panel of rows: each unit's outputs, and the gradient in them.
    outputs: Vec<Vec<f64>>,
    output_gradients: Vec<Vec<f64>>,
}

impl NetState {
    /// The net's density as a function of a flat vector.
    ///
    /// # Errors
    /// If a unit whose states are free has an activation without a [slope](crate::UnitActivation::slope).
    pub fn flat_density(&self) -> Result<FlatDensity<'_>> {
        let (layout, layers) = (Layout::of(self), self.depth() + 2);
        let free = layout.slots.iter().filter(|slots| slots.states.is_some());
        if let Some(activation) =
            free.map(|slots| self.activation_of(slots.unit)).find(|f| f.slope(0.0).is_none())
        {
            return Err(Error::NoSlope { activation: format!("{activation:?}") });
        }
        let units = (0..layers).map(|layer| self.layer(layer).to_vec()).collect();
        let buffers = vec![Vec::new(); layers];
        Ok(FlatDensity { net: self, layout, units, outputs: buffers.clone(), output_gradients: buffers })
    }
}

impl Edit<'_> {
    /// Sets every free parameter and hidden state from a vector laid out as in [`FlatDensity`].
    ///
    /// # Errors
    /// If it has another length, or a value is not finite.
    pub fn set_flat_position(&mut self, position: &[f64]) -> Result<()> {
        let (layout, rows) = (Layout::of(self), self.rows());
        check::length("values in a flat position", position.len(), layout.len)?;
        self.atomically(|edit| {
            for &Slots { unit, bias, precision, weights, states } in &layout.slots {
                bias.map_or(Ok(()), |at| edit.set_bias(unit, position[at]))?;
                precision.map_or(Ok(()), |at| {
                    edit.set_precision(unit, layout.precisions.constrain(position[at]))
                })?;
                states.map_or(Ok(()), |at| edit.set_states(unit, &position[at..at + rows]))?;
                if let Some(at) = weights {
                    for (link, &weight) in edit.unit(unit)?.parents.clone().iter().zip(&position[at..]) {
                        edit.set_weight(unit, link.unit, weight)?;
                    }
                }
            }
            Ok(())
        })
    }
}

impl FlatDensity<'_> {
    /// The length of the vector.
    pub fn dimension(&self) -> usize {
        self.layout.len
    }

    /// The vector of the net as it is.
    pub fn position(&self) -> Vec<f64> {
        let mut position = Vec::with_capacity(self.layout.len);
        for &Slots { unit, bias, precision, weights, states } in &self.layout.slots {
            let own = &self.net.layer(unit.layer)[unit.index];
            position.extend(bias.map(|_| own.bias));
            position.extend(precision.map(|_| self.layout.precisions.unconstrain(own.precision)));
            position.extend(weights.iter().flat_map(|_| &own.parents).map(|link| link.weight));
            position.extend(states.iter().flat_map(|_| self.net.states_of(unit)));
        }
        position
    }

    /// The log density at the net's temperature, but for a constant. It is −∞ where it would not be finite.
    ///
    /// # Errors
    /// If the vector has another length.
    pub fn ln_density(&mut self, position: &[f64]) -> Result<f64> {
        self.evaluate(position, None)
    }

    /// The same, and writes its gradient. That is exact only if the activations' slopes are.
    ///
    /// # Errors
    /// If either vector has another length.
    pub fn ln_density_and_gradient(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64> {
        check::length("values in a gradient", gradient.len(), self.layout.len)?;
        gradient.fill(0.0);
        self.evaluate(position, Some(gradient))
    }

    fn evaluate(&mut self, position: &[f64], mut gradient: Option<&mut [f64]>) -> Result<f64> {
        check::length("values in a flat position", position.len(), self.layout.len)?;
        let (rows, mut total) = (self.net.rows(), self.load_parameters(position, gradient.as_deref_mut()));
        for first in (0..rows).step_by(PANEL) {
            total += self.ln_panel(position, first..rows.min(first + PANEL), gradient.as_deref_mut());
        }
        if let Some(gradient) = gradient {
            // Until now a precision's entry has been the derivative in ln ν.
            for at in self.layout.slots.iter().filter_map(|slots| slots.precision) {
                let share = LogitScale::logistic(position[at]);
                let slope = self.layout.precisions.ln_range() * share * (1.0 - share);
                gradient[at] = gradient[at] * slope + 1.0 - 2.0 * share;
            }
        }
        Ok(if total.is_finite() { total } else { f64::NEG_INFINITY })
    }

    /// Gives every term that does not involve the states.
    fn load_parameters(&mut self, position: &[f64], mut gradient: Option<&mut [f64]>) -> f64 {
        let (net, mut total) = (self.net, 0.0);
        let mut add = |at: usize, term: f64, slope: f64| {
            total += term;
            gradient.iter_mut().for_each(|gradient| gradient[at] = slope);
        };
        for &Slots { unit, bias, precision, weights, .. } in &self.layout.slots {
            let (own, priors) = (&mut self.units[unit.layer][unit.index], &net.layer_priors()[unit.layer]);
            if let Some(at) = bias {
                own.bias = position[at];
                let slope = priors.bias_precision * (priors.bias_mean - own.bias);
                add(at, 0.5 * slope * (own.bias - priors.bias_mean), slope);
            }
            if let Some(at) = precision {
                own.precision = self.layout.precisions.constrain(position[at]);
                let rows = effective_rows(net.rows(), net.open_in(unit), net.power_in(unit.layer));
                let (shape, linear) =
                    (priors.precision_shape + 0.5 * rows, priors.precision_rate() * own.precision);
                add(
                    at,
                    shape * own.precision.ln() - linear + LogitScale::ln_slope(position[at]),
                    shape - linear,
                );
            }
            if let Some(first) = weights {
                let prior = net.weight_prior(unit.layer);
                for (link, at) in own.parents.iter_mut().zip(first..) {
                    link.weight = position[at];
                    add(at, prior.ln_ratio(prior.mean(), link.weight), prior.gradient(link.weight));
                }
            }
        }
        total
    }

    /// Gives the squared errors' terms in these rows. Children come before their parents, so that a unit's
    /// output has its whole gradient by its turn.
    fn ln_panel(
        &mut self,
        position: &[f64],
        rows: std::ops::Range<usize>,
        mut gradient: Option<&mut [f64]>,
    ) -> f64 {
        let (net, len, mut total) = (self.net, rows.len(), 0.0);
        let states_of = |slots: &Slots| match slots.states {
            Some(at) => &position[at..][rows.clone()],
            None => &net.states_of(slots.unit)[rows.clone()],
        };
        for layer in 1..=net.depth() {
            self.outputs[layer].resize(net.width(layer) * len, 0.0);
            if gradient.is_some() {
                refill(&mut self.output_gradients[layer], net.width(layer) * len, 0.0);
            }
        }
        for slots @ Slots { unit, .. } in &self.layout.slots[net.width(0)..] {
            let outputs = &mut self.outputs[unit.layer][unit.index * len..][..len];
            net.activation_of(*unit).outputs(states_of(slots), outputs);
        }

        let mut buffer = [0.0; PANEL];
        for slots @ &Slots { unit: Unit { layer, index }, .. } in &self.layout.slots {
            let (own, residuals, above) =
                (&self.units[layer][index], &mut buffer[..len], &self.outputs[layer + 1]);
            own.inputs(above, len, 0, residuals);
            add_scaled(residuals, -1.0, states_of(slots));
            let precision = net.power_in(layer) * own.precision;
            let term = -0.5 * precision * centered_dot(residuals, 0.0, residuals, 0.0);
            total += term;

            let Some(gradient) = gradient.as_deref_mut() else { continue };
            slots.bias.iter().for_each(|&at| gradient[at] -= precision * len as f64 * mean(residuals));
            slots.precision.iter().for_each(|&at| gradient[at] += term);
            for (edge, link) in own.parents.iter().enumerate() {
                let parent = link.unit * len..(link.unit + 1) * len;
                if let Some(first) = slots.weights {
                    gradient[first + edge] -=
                        precision * centered_dot(residuals, 0.0, &above[parent.clone()], 0.0);
                }
                add_scaled(
                    &mut self.output_gradients[layer + 1][parent],
                    -precision * link.weight,
                    residuals,
                );
            }
            if let Some(at) = slots.states {
                let (slopes, own) = (&mut gradient[at..][rows.clone()], index * len..(index + 1) * len);
                net.activation_of(slots.unit).slopes(
                    states_of(slots),
                    &self.outputs[layer][own.clone()],
                    slopes,
                );
                slopes
                    .iter_mut()
                    .zip(&self.output_gradients[layer][own])
                    .for_each(|(slope, outer)| *slope *= outer);
                add_scaled(slopes, precision, residuals);
            }
        }
        total
    }
}

//! A wide, deep starting point from rotated principal components.

use faer::MatRef;
use rand::Rng;

use super::{Hyperparameters, Parameters, Report, Sampler};
use crate::error::Result;
use crate::math::components::{product, sparse_components};
use crate::math::slices::{centered_dot, mean_and_variance};
use crate::net::{Link, NetState, Parts, Unit, UnitParameters};
use crate::unit::UnitActivation;

/// A warm-up move that gives an empty net a stack of hidden layers: each is the varimax-rotated
/// principal components of the one below, as many as stand out from the noise.
///
/// It acts only in the first step of warm-up, and only if the net has no hidden unit and nothing
/// frozen. Its exact step does nothing. Births and deaths then revise the widths.
#[derive(Debug, Clone, Copy)]
pub struct WideStart {
    widest: usize,
}

impl Default for WideStart {
    fn default() -> Self {
        Self::at_most(128)
    }
}

impl WideStart {
    /// With at most this many units in a layer. The default is 128.
    pub fn at_most(widest: usize) -> Self {
        Self { widest }
    }

    /// The most units that the layer above `layer` may be given.
    fn room(self, net: &NetState, layer: usize, width: usize, edges: usize) -> usize {
        let (prior, limits) = (net.structure_prior(), net.limits());
        if layer >= limits.depth || !prior.allows_parents(layer) {
            return 0;
        }
        let ratio = if layer == 0 { 0.75 } else { 0.5 };
        let most = self
            .widest
            .min(limits.width)
            .min((limits.edges - edges) / width)
            .min((width as f64 * ratio) as usize)
            .min(net.rows() / 2);
        (0..most).take_while(|&parents| prior.birth_rate(layer, width, parents) > 0.0).count()
    }

    fn grow(self, net: &mut NetState, rng: &mut dyn Rng) -> Result<()> {
        let rows = net.rows();
        let (mut layers, mut hidden_states) = (vec![net.layer(0).to_vec()], Vec::<Vec<f64>>::new());
        loop {
            let (layer, edges) =
                (layers.len() - 1, layers.iter().flatten().map(|unit| unit.parents.len()).sum());
            let below = hidden_states.last().unwrap_or(&net.layers[0].states);
            let below = MatRef::from_column_major_slice(below, rows, layers[layer].len());
            let room = self.room(net, layer, below.ncols(), edges);
            let Some((basis, leftovers)) = (room > 0).then(|| sparse_components(below, room, rng)).flatten()
            else {
                break;
            };

            let (scores, mut states) =
                (product(below, basis.as_ref()), Vec::with_capacity(rows * basis.ncols()));
            for (parent, loadings) in basis.col_iter().enumerate() {
                let (gain, spread) =
                    append_states(scores.col_as_slice(parent), net.activation(layer + 1), layer, &mut states);
                let strongest =
                    loadings.iter().fold(0.0, |strongest: f64, loading| strongest.max(loading.abs()));
                for ((child, &loading), leftover) in
                    layers[layer].iter_mut().zip(loadings.iter()).zip(&leftovers)
                {
                    // An edge is kept if it is some standard errors from 0, and every parent keeps its strongest.
                    if (loading * spread).powi(2) * rows as f64 > 16.0 * leftover
                        || loading.abs() == strongest
                    {
                        child.parents.push(Link { unit: parent, weight: loading * gain });
                    }
                }
            }
            layers.push(vec![UnitParameters::new(0.0, layers[0][0].precision); basis.ncols()]);
            hidden_states.push(states);
        }
        if hidden_states.is_empty() {
            return Ok(());
        }
        hidden_states.insert(0, Vec::new());
        net.replace_all(layers, hidden_states, rng)?;
        net.step(&mut Parameters::default().then(Hyperparameters).repeated(3), rng).map(drop)
    }
}

/// Appends states that follow the scores. Gives the slope of the scores on the outputs, and the scores' deviation.
fn append_states(
    scores: &[f64],
    activation: &dyn UnitActivation,
    _layer: usize,
    states: &mut Vec<f64>,
) -> (f64, f64) {
    let (mean, variance) = mean_and_variance(scores);
    // A rectifier should pass the longer tail.
    let skew: f64 = scores.iter().map(|score| (score - mean).powi(3)).sum();
    let (center, size) = (0.0, 1.0);
    let scale = size * variance.max(f64::MIN_POSITIVE).sqrt().recip().copysign(skew);
    let start = states.len();
    states.extend(scores.iter().map(|score| center + scale * (score - mean)));
    let mut outputs = vec![0.0; scores.len()];
    activation.outputs(&states[start..], &mut outputs);
    let (output_mean, output_variance) = mean_and_variance(&outputs);
    let gain = centered_dot(scores, mean, &outputs, output_mean) / (output_variance * scores.len() as f64);
    (if gain.is_finite() { gain } else { 0.0 }, variance.sqrt())
}

impl Sampler for WideStart {
    fn step(&mut self, _net: &mut NetState, _rng: &mut dyn Rng) -> Result<Report> {
        Ok(Report::default())
    }

    fn warm_up_step(&mut self, net: &mut NetState, progress: f64, rng: &mut dyn Rng) -> Result<Report> {
        if progress == 0.0
            && net.depth() == 0
            && (0..net.width(0)).all(|index| net.frozen_in(Unit::new(0, index)).is_empty())
        {
            self.grow(net, rng)?;
        }
        Ok(Report::default())
    }

    fn moves(&self) -> Parts {
        Parts::empty()
    }
}

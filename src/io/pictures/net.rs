//! What a drawing of a net shows, whatever its format.

use super::PictureError;
use super::colour::Colour;
use super::extent::largest_magnitude;
use crate::prior::{Edge, Structure};

/// A drawing of a net's units and edges, with the visible layer at the bottom.
///
/// ```
/// use cibp::io::pictures::NetDrawing;
/// use cibp::prior::{Edge, Structure};
///
/// let structure = Structure::from_edges(2, [0, 1].map(|child| Edge { layer: 0, child, parent: 0 }))?;
/// let drawing = NetDrawing::new(&structure).names(["height", "weight"])?.weights(|edge| [0.8, -1.5][edge.child]);
/// assert!(drawing.to_svg().contains(">height<"));
/// assert!(drawing.to_dot().contains("u1_0 -> u0_1"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct NetDrawing {
    pub(super) widths: Vec<usize>,
    /// In order of layer.
    pub(super) strokes: Vec<Stroke>,
    pub(super) names: Option<Vec<String>>,
    pub(super) weighted: bool,
    pub(super) most_edges: usize,
}

/// An edge and how it is drawn.
#[derive(Debug, Clone)]
pub(super) struct Stroke {
    pub edge: Edge,
    pub colour: Colour,
    /// From 0 to 1, relative to the strongest edge between the same two layers.
    pub strength: f64,
}

impl Stroke {
    pub fn thickness(&self) -> f64 {
        0.4 + 2.4 * self.strength
    }
}

impl NetDrawing {
    /// A drawing with numbered units and plain edges.
    pub fn new(structure: &Structure) -> Self {
        let strokes: Vec<Stroke> =
            structure.edges().map(|edge| Stroke { edge, colour: Colour::UNSIGNED, strength: 0.3 }).collect();
        Self { widths: structure.widths(), strokes, names: None, weighted: false, most_edges: 1_000 }
    }

    /// Names the visible units. Names are escaped, so that they stay text.
    ///
    /// # Errors
    /// Unless there is one name for each visible unit.
    pub fn names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self, PictureError> {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        if names.len() != self.widths[0] {
            return Err(PictureError::NameCount { names: names.len(), units: self.widths[0] });
        }
        Ok(Self { names: Some(names), ..self })
    }

    /// Draws positive weights red and negative ones blue, thicker the larger they are within their layer.
    /// A weight that is not finite is amber.
    pub fn weights(mut self, mut weight_of: impl FnMut(Edge) -> f64) -> Self {
        for layer in self.strokes.chunk_by_mut(|a, b| a.edge.layer == b.edge.layer) {
            let weights: Vec<f64> = layer.iter().map(|stroke| weight_of(stroke.edge)).collect();
            let largest = largest_magnitude(&weights);
            for (stroke, weight) in layer.iter_mut().zip(weights) {
                (stroke.colour, stroke.strength) = if weight.is_finite() {
                    (Colour::of_sign(weight), weight.abs() / largest)
                } else {
                    (Colour::MISSING, 1.0)
                };
            }
        }
        Self { weighted: true, ..self }
    }

    /// Sets the most edges that the SVG shows between two layers; 1,000 by default.
    ///
    /// Past that it shows the strongest, or an even sample if there are no weights, and says so.
    /// DOT always has every edge.
    pub fn most_edges(self, most_edges: usize) -> Self {
        Self { most_edges, ..self }
    }

    /// The edges whose children are in this layer.
    pub(super) fn strokes_into(&self, layer: usize) -> &[Stroke] {
        let start_of = |layer| self.strokes.partition_point(|stroke| stroke.edge.layer < layer);
        &self.strokes[start_of(layer)..start_of(layer + 1)]
    }

    pub(super) fn name(&self, layer: usize, unit: usize) -> Option<&str> {
        if layer == 0 { Some(&self.names.as_ref()?[unit]) } else { None }
    }

    pub(super) fn fill(layer: usize) -> Colour {
        if layer == 0 { Colour::VISIBLE_UNIT } else { Colour::HIDDEN_UNIT }
    }
}

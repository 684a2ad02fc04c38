//! Lays a net out in rows and draws it as SVG.

use super::NetDrawing;
use super::net::Stroke;
use super::svg::{CHARACTER_WIDTH, Svg, escape, shorten};

const MARGIN: f64 = 24.0;
/// Room on the left for the captions.
const CAPTION_WIDTH: f64 = 150.0;
/// The distance between neighbours in the widest layer, while the page has room.
const EASY_SPACING: f64 = 44.0;
const MAX_ROW_WIDTH: f64 = 1_400.0;
const MAX_RADIUS: f64 = 12.0;
/// Closer than this, names would overlap. They are then left to the tooltips.
const MIN_NAME_SPACING: f64 = 11.0;

struct Layout {
    row_width: f64,
    /// The x of each unit, by layer.
    places: Vec<Vec<f64>>,
    /// The y of each layer.
    heights: Vec<f64>,
}

impl Layout {
    fn of(drawing: &NetDrawing) -> Self {
        let widest = drawing.widths.iter().copied().max().unwrap_or(0);
        let row_width = (widest as f64 * EASY_SPACING).clamp(4.0 * EASY_SPACING, MAX_ROW_WIDTH);
        let mut places: Vec<Vec<f64>> = Vec::new();
        for (layer, &width) in drawing.widths.iter().enumerate() {
            let order = match places.last() {
                Some(below) => order_above_children(width, drawing.strokes_into(layer - 1), below),
                None => (0..width).collect(),
            };
            let mut row = vec![0.0; width];
            for (slot, unit) in order.into_iter().enumerate() {
                row[unit] = CAPTION_WIDTH + (slot as f64 + 0.5) * row_width / width as f64;
            }
            places.push(row);
        }
        let gap = (row_width / 6.0).max(90.0);
        let heights = (0..places.len()).rev().map(|from_top| MARGIN + from_top as f64 * gap).collect();
        Self { row_width, places, heights }
    }

    fn spacing(&self, layer: usize) -> f64 {
        self.row_width / self.places[layer].len() as f64
    }

    fn centre(&self, layer: usize, unit: usize) -> (f64, f64) {
        (self.places[layer][unit], self.heights[layer])
    }
}

/// Sorts parents by the centre of their children, which removes most crossings from a sparse net.
fn order_above_children(width: usize, strokes: &[Stroke], below: &[f64]) -> Vec<usize> {
    let mut moments = vec![(0.0, f64::MIN_POSITIVE); width];
    for Stroke { edge, strength, .. } in strokes {
        let (moment, mass) = &mut moments[edge.parent];
        *moment += strength.powi(2) * below[edge.child];
        *mass += strength.powi(2);
    }
    let centre = |unit: usize| moments[unit].0 / moments[unit].1;
    let mut order: Vec<usize> = (0..width).collect();
    order.sort_by(|&a, &b| centre(a).total_cmp(&centre(b)));
    order
}

impl NetDrawing {
    /// The net as an SVG document. Hidden units stand above their children, not in their own order;
    /// each shows its index if there is room, and always in a tooltip.
    pub fn to_svg(&self) -> String {
        let layout = Layout::of(self);
        let labels: Vec<String> = match &self.names {
            Some(names) if layout.spacing(0) >= MIN_NAME_SPACING => {
                names.iter().map(|name| shorten(name)).collect()
            }
            _ => Vec::new(),
        };
        let longest = labels.iter().map(|label| label.chars().count()).max().unwrap_or(0);
        let label_top = layout.heights[0] + MAX_RADIUS + 6.0;
        let height = label_top + longest as f64 * CHARACTER_WIDTH + MARGIN / 2.0;

        let mut svg = Svg::new(CAPTION_WIDTH + layout.row_width + MARGIN, height);
        (0..self.widths.len() - 1).for_each(|layer| self.draw_edges(&mut svg, &layout, layer));
        (0..self.widths.len()).for_each(|layer| self.draw_units(&mut svg, &layout, layer));
        for (label, &centre) in labels.iter().zip(&layout.places[0]) {
            let x = centre + 4.0;
            let upright = format!(r#"text-anchor="end" transform="rotate(-90 {x:.1} {label_top:.1})""#);
            svg.text((x, label_top), &upright, label);
        }
        svg.finish()
    }

    fn draw_edges(&self, svg: &mut Svg, layout: &Layout, layer: usize) {
        let all = self.strokes_into(layer);
        let count = all.len().min(self.most_edges);
        let mut shown: Vec<&Stroke> = all.iter().collect();
        if self.weighted {
            shown.sort_by(|a, b| a.strength.total_cmp(&b.strength));
            shown.drain(..all.len() - count);
        } else {
            shown = (0..count).map(|place| shown[place * all.len() / count]).collect();
        }

        // Crowded edges get fainter and thinner, so that bundles stand out instead of filling the page.
        let room = (layout.row_width / (12.0 * count as f64)).min(1.0).sqrt();
        svg.add(format_args!(r#"<g fill="none" stroke-opacity="{:.2}">"#, (0.85 * room).max(0.02)));
        for stroke in shown {
            let (x0, y0) = layout.centre(layer + 1, stroke.edge.parent);
            let (x1, y1) = layout.centre(layer, stroke.edge.child);
            svg.add(format_args!(
                r#"<path d="M{x0:.1} {y0:.0}L{x1:.1} {y1:.0}" stroke="{}" stroke-width="{:.1}"/>"#,
                stroke.colour,
                stroke.thickness() * room.max(0.45)
            ));
        }
        svg.add(format_args!("</g>"));

        let middle = layout.heights[layer].midpoint(layout.heights[layer + 1]);
        svg.text((MARGIN / 2.0, middle), r#"fill="grey""#, &counted(all.len(), "edge"));
        if count < all.len() {
            let choice = if self.weighted { "strongest" } else { "sampled" };
            svg.text((MARGIN / 2.0, middle + 15.0), r#"fill="grey""#, &format!("{count} {choice} shown"));
        }
    }

    fn draw_units(&self, svg: &mut Svg, layout: &Layout, layer: usize) {
        let role = if layer == 0 { "visible".into() } else { format!("hidden {layer}") };
        let caption = format!("{role}: {}", counted(self.widths[layer], "unit"));
        svg.text((MARGIN / 2.0, layout.heights[layer] + 4.0), "", &caption);

        let radius = (0.4 * layout.spacing(layer)).clamp(1.0, MAX_RADIUS);
        for unit in 0..self.widths[layer] {
            let (x, y) = layout.centre(layer, unit);
            let tooltip = self.name(layer, unit).map_or_else(|| format!("{role}, unit {unit}"), escape);
            svg.add(format_args!(
                r#"<circle cx="{x:.1}" cy="{y:.0}" r="{radius:.1}" fill="{}" stroke="black" stroke-width="{:.1}"><title>{tooltip}</title></circle>"#,
                Self::fill(layer),
                (radius / 10.0).max(0.5)
            ));
            if radius >= 9.0 && self.name(layer, unit).is_none() {
                svg.text((x, y + 4.0), r#"text-anchor="middle""#, &unit.to_string());
            }
        }
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

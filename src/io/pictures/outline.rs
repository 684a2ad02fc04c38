//! An outline as SVG or DOT, with causes on the left and a row for each column on the right.

use super::colour::Colour;
use super::dot;
use super::svg::{CHARACTER_WIDTH, Svg, escape, shorten};
use crate::math::slices::mean;
use crate::outline::{Cause, Child, Outline, Place};

const MARGIN: f64 = 24.0;
const ROW_HEIGHT: f64 = 18.0;
const LAYER_WIDTH: f64 = 150.0;
const RADIUS: f64 = 17.0;

/// A column's line of text.
struct Row {
    /// `None` if it has no cause.
    place: Option<Place>,
    label: String,
    y: f64,
}

struct Layout<'a> {
    outline: &'a Outline,
    /// The y of each cause.
    heights: Vec<f64>,
    /// From the top down. A column stands with its main cause.
    rows: Vec<Row>,
    next_y: f64,
}

impl<'a> Layout<'a> {
    fn of(outline: &'a Outline) -> Self {
        let mut layout =
            Self { outline, heights: vec![0.0; outline.causes.len()], rows: Vec::new(), next_y: MARGIN };
        for root in outline.roots() {
            layout.add_cause(root);
        }
        for name in &outline.uncaused {
            layout.add_row(None, format!("no cause: {}", shorten(name)));
        }
        layout
    }

    /// Gives its y, midway between its main children.
    fn add_cause(&mut self, cause: usize) -> f64 {
        let main = self.outline.causes[cause].children.iter().filter(|child| child.is_main);
        let add = |child: &Child| match child.place {
            Place::Cause(lower) => self.add_cause(lower),
            column => {
                self.add_row(Some(column), format!("{}  {}", child.brief_effect(), shorten(&child.name)))
            }
        };
        let heights: Vec<f64> = main.map(add).collect();
        self.heights[cause] = mean(&heights);
        self.next_y += 0.4 * ROW_HEIGHT;
        self.heights[cause]
    }

    fn add_row(&mut self, place: Option<Place>, label: String) -> f64 {
        let y = self.next_y;
        self.rows.push(Row { place, label, y });
        self.next_y += ROW_HEIGHT;
        y
    }

    fn x_of(&self, layer: usize) -> f64 {
        MARGIN + RADIUS + (self.outline.widths.len() - layer) as f64 * LAYER_WIDTH
    }

    /// From a cause at this `y`.
    fn draw_edge(&self, svg: &mut Svg, cause: &Cause, y: f64, child: &Child) {
        let (end_layer, end_y) = match child.place {
            Place::Cause(lower) => (self.outline.causes[lower].layer, self.heights[lower]),
            column => (0, self.rows.iter().find(|row| row.place == Some(column)).map_or(y, |row| row.y)),
        };
        let (x, end_x) = (self.x_of(cause.layer), self.x_of(end_layer));
        let [first_x, second_x] = [0.6, 0.4].map(|share| x + share * LAYER_WIDTH);
        let curve =
            format!("M{x:.0} {y:.1}C{first_x:.0} {y:.1} {second_x:.0} {end_y:.1} {end_x:.0} {end_y:.1}");
        let (colour, thickness) = (colour(child), thickness(child));
        let dashes = if child.is_main { "" } else { r#" stroke-dasharray="4 3""# };
        let tooltip =
            escape(&format!("{} on {}: {:.2} to {:.2}", cause.name, child.name, child.lower, child.upper));
        svg.add(format_args!(
            r#"<path d="{curve}" fill="none" stroke="{colour}" stroke-width="{thickness:.1}"{dashes}><title>{tooltip}</title></path>"#
        ));
    }
}

fn thickness(child: &Child) -> f64 {
    0.4 + 3.0 * child.effect.powi(2)
}

fn colour(child: &Child) -> Colour {
    if child.is_curved { Colour::UNSIGNED } else { Colour::of_sign(child.effect) }
}

impl Outline {
    /// An SVG document. Positive effects are red, negative ones blue and curved ones grey, thicker the larger they are.
    /// A column's further causes are dashed. Names are escaped, so that they stay text.
    pub fn to_svg(&self) -> String {
        let layout = Layout::of(self);
        let longest = layout.rows.iter().map(|row| row.label.chars().count()).max().unwrap_or(0);
        let width = layout.x_of(0) + longest as f64 * CHARACTER_WIDTH + MARGIN;
        let mut svg = Svg::new(width, layout.rows.last().map_or(0.0, |row| row.y) + MARGIN);

        for (cause, &y) in self.causes.iter().zip(&layout.heights) {
            cause.children.iter().for_each(|child| layout.draw_edge(&mut svg, cause, y, child));
        }
        for (cause, &y) in self.causes.iter().zip(&layout.heights) {
            let (x, fill, percent) = (layout.x_of(cause.layer), Colour::HIDDEN_UNIT, 100.0 * cause.support);
            svg.add(format_args!(
                r#"<circle cx="{x:.0}" cy="{y:.1}" r="{RADIUS}" fill="{fill}" stroke="black"><title>in {percent:.0}% of draws</title></circle>"#
            ));
            svg.text((x, y + 4.0), r#"text-anchor="middle" font-size="11""#, &cause.name);
        }
        for Row { place, label, y } in &layout.rows {
            let style = if place.is_some() { "" } else { r#"fill="grey""# };
            svg.text((layout.x_of(0) + 6.0, y + 4.0), style, label);
        }
        svg.finish()
    }

    /// The same in Graphviz's DOT language. Cause `k` is the node `hk`, and column `k` the node `ck`.
    pub fn to_dot(&self) -> String {
        let mut text = String::from("digraph outline {\n  rankdir=LR;\n  node [shape=box];\n");
        for (index, cause) in self.causes.iter().enumerate() {
            text += &format!("  h{index} [shape=circle, label=\"{}\"];\n", dot::escape(&cause.name));
            for child in &cause.children {
                let node = match child.place {
                    Place::Cause(lower) => format!("h{lower}"),
                    Place::Column(column) => {
                        text += &format!("  c{column} [label=\"{}\"];\n", dot::escape(&child.name));
                        format!("c{column}")
                    }
                };
                let (style, effect) = (if child.is_main { "solid" } else { "dashed" }, child.brief_effect());
                text += &format!(
                    "  h{index} -> {node} [label=\"{effect}\", color=\"{}\", penwidth={:.1}, style={style}];\n",
                    colour(child),
                    thickness(child)
                );
            }
        }
        for (index, name) in self.uncaused.iter().enumerate() {
            text += &format!("  alone{index} [label=\"{}\"];\n", dot::escape(name));
        }
        text + "}\n"
    }
}

//! An outline as SVG or DOT, with causes on the left and a row for each column on the right.

use super::colour::Colour;
use super::dot;
use super::net_svg::shorten;
use super::svg::{CHARACTER_WIDTH, Svg, escape};
use crate::outline::{Child, Outline, Place};

const MARGIN: f64 = 24.0;
const ROW_HEIGHT: f64 = 18.0;
const LAYER_WIDTH: f64 = 150.0;
const RADIUS: f64 = 17.0;

/// The heights of the causes, and the columns from the top down with their main edge.
struct Layout<'a> {
    heights: Vec<f64>,
    columns: Vec<(&'a Child, f64)>,
    bottom: f64,
}

impl<'a> Layout<'a> {
    fn of(outline: &'a Outline) -> Self {
        let mut layout =
            Self { heights: vec![0.0; outline.causes.len()], columns: Vec::new(), bottom: MARGIN };
        outline.roots().into_iter().for_each(|root| layout.place(outline, root));
        layout
    }

    fn place(&mut self, outline: &'a Outline, cause: usize) {
        let mut heights = Vec::new();
        for child in outline.causes[cause].children.iter().filter(|child| child.is_main) {
            heights.push(match child.place {
                Place::Cause(lower) => {
                    self.place(outline, lower);
                    self.heights[lower]
                }
                Place::Column(_) => {
                    self.columns.push((child, self.bottom));
                    self.bottom += ROW_HEIGHT;
                    self.bottom - ROW_HEIGHT
                }
            });
        }
        self.heights[cause] = crate::math::slices::mean(&heights);
        self.bottom += 0.4 * ROW_HEIGHT;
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
        let x_of = |layer: usize| MARGIN + RADIUS + (self.widths.len() - layer) as f64 * LAYER_WIDTH;
        let caused = layout
            .columns
            .iter()
            .map(|&(child, y)| (format!("{}  {}", child.brief_effect(), shorten(&child.name)), y, ""));
        let uncaused = self.uncaused.iter().zip(0..).map(|(name, row)| {
            (
                format!("no cause: {}", shorten(name)),
                layout.bottom + ROW_HEIGHT * f64::from(row),
                r#"fill="grey""#,
            )
        });
        let labels: Vec<(String, f64, &str)> = caused.chain(uncaused).collect();
        let longest = labels.iter().map(|(label, ..)| label.chars().count()).max().unwrap_or(0);
        let mut svg = Svg::new(
            x_of(0) + longest as f64 * CHARACTER_WIDTH + MARGIN,
            labels.last().map_or(0.0, |label| label.1) + MARGIN,
        );

        for (cause, &y) in self.causes.iter().zip(&layout.heights) {
            for child in &cause.children {
                let (end_x, end_y) = match child.place {
                    Place::Cause(lower) => (x_of(self.causes[lower].layer), layout.heights[lower]),
                    place => (
                        x_of(0),
                        layout
                            .columns
                            .iter()
                            .find(|(main, _)| main.place == place)
                            .map_or(y, |column| column.1),
                    ),
                };
                let (x, bend) = (x_of(cause.layer), x_of(cause.layer) + 0.6 * LAYER_WIDTH);
                svg.add(format_args!(
                    r#"<path d="M{x:.0} {y:.1}C{bend:.0} {y:.1} {:.0} {end_y:.1} {end_x:.0} {end_y:.1}" fill="none" stroke="{}" stroke-width="{:.1}"{}><title>{} on {}: {:.2} to {:.2}</title></path>"#,
                    bend - 0.2 * LAYER_WIDTH, colour(child), thickness(child), if child.is_main { "" } else { r#" stroke-dasharray="4 3""# }, cause.name, escape(&child.name), child.lower, child.upper
                ));
            }
        }
        for (cause, &y) in self.causes.iter().zip(&layout.heights) {
            let x = x_of(cause.layer);
            svg.add(format_args!(
                r#"<circle cx="{x:.0}" cy="{y:.1}" r="{RADIUS}" fill="{}" stroke="black"><title>in {:.0}% of draws</title></circle>"#,
                Colour::HIDDEN_UNIT, 100.0 * cause.support
            ));
            svg.text((x, y + 4.0), r#"text-anchor="middle" font-size="11""#, &cause.name);
        }
        labels.iter().for_each(|(label, y, style)| svg.text((x_of(0) + 6.0, y + 4.0), style, label));
        svg.finish()
    }

    /// The same in Graphviz's DOT language. Cause `k` is the node `hk`, and column `k` the node `ck`.
    pub fn to_dot(&self) -> String {
        let mut text = String::from("digraph outline {\n  rankdir=LR;\n  node [shape=box];\n");
        for (index, cause) in self.causes.iter().enumerate() {
            text += &format!("  h{index} [shape=circle, label=\"{}\"];\n", cause.name);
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
        self.uncaused.iter().enumerate().for_each(|(index, name)| {
            text += &format!("  alone{index} [label=\"{}\"];\n", dot::escape(name))
        });
        text + "}\n"
    }
}

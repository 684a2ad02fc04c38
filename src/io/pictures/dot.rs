//! A net in Graphviz's DOT language.

use super::NetDrawing;
use super::svg::printable;
use crate::prior::Edge;

impl NetDrawing {
    /// The net in Graphviz's DOT language. Unit `k` of layer `m` is the node `um_k`; layer 0 is visible.
    pub fn to_dot(&self) -> String {
        let mut dot = String::from("digraph net {\n  node [shape=circle, style=filled];\n");
        for (layer, &width) in self.widths.iter().enumerate().rev() {
            dot += &format!("  {{\n    rank=same;\n    node [fillcolor=\"{}\"];\n", Self::fill(layer));
            for unit in 0..width {
                dot += &match self.name(layer, unit) {
                    Some(name) => format!("    u{layer}_{unit} [shape=box, label=\"{}\"];\n", escape(name)),
                    None => format!("    u{layer}_{unit} [label=\"{unit}\"];\n"),
                };
            }
            dot += "  }\n";
        }
        for stroke in &self.strokes {
            let Edge { layer, child, parent } = stroke.edge;
            dot += &format!("  u{}_{parent} -> u{layer}_{child}", layer + 1);
            if self.weighted {
                dot += &format!(" [color=\"{}\", penwidth={:.1}]", stroke.colour, stroke.thickness());
            }
            dot += ";\n";
        }
        dot + "}\n"
    }
}

/// In a label Graphviz expands both backslash codes, such as `\N`, and HTML entities.
pub(super) fn escape(name: &str) -> String {
    printable(name).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

//! Line plots of traces.

use super::extent::Extent;
use super::svg::{CHARACTER_WIDTH, Svg};
use crate::diagnostics::{Trace, brief};

const LEFT: f64 = 84.0;
const PLOT_WIDTH: f64 = 720.0;
const PLOT_HEIGHT: f64 = 90.0;
const TITLE_HEIGHT: f64 = 30.0;
/// From Okabe and Ito's palette for colour-blind readers.
const CHAIN_COLOURS: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];

/// What a plot calls the steps and the lines of its traces. The default is draws from 1, and chains.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TraceLabels<'a> {
    /// What the horizontal axis counts.
    pub step: &'a str,
    /// The number of a trace's first entry.
    pub first_step: usize,
    /// What one trace is, in the legend.
    pub line: &'a str,
}

impl Default for TraceLabels<'_> {
    fn default() -> Self {
        Self { step: "draw", first_step: 1, line: "chain" }
    }
}

/// An SVG document with one panel for each statistic and one line for each chain.
///
/// A line breaks where its value is missing. Long chains are reduced to their extremes within each pixel,
/// so the file stays small and no spike is lost.
///
/// ```
/// let mut trace = cibp::diagnostics::Trace::new();
/// trace.record([("depth", 1.0)]);
/// trace.record([("depth", 2.0)]);
/// assert!(cibp::io::pictures::plot_traces(&[trace]).contains(">depth<"));
/// ```
pub fn plot_traces(traces: &[Trace]) -> String {
    plot_traces_with(traces, TraceLabels::default())
}

/// [`plot_traces`] for traces that are not chains of draws.
///
/// ```
/// use cibp::io::pictures::{TraceLabels, plot_traces_with};
///
/// let mut trace = cibp::diagnostics::Trace::new();
/// [50.0, 9.0, 4.0].into_iter().for_each(|width| trace.record([("width", width)]));
/// let svg = plot_traces_with(&[trace], TraceLabels { step: "layer", first_step: 0, line: "cascade" });
/// assert!([">layer 0<", ">2<", ">cascade 1<"].iter().all(|label| svg.contains(label)));
/// ```
pub fn plot_traces_with(traces: &[Trace], labels: TraceLabels<'_>) -> String {
    let TraceLabels { step, first_step, line } = labels;
    let names = Trace::names_in(traces);
    let draws = traces.iter().map(Trace::len).max().unwrap_or(0);
    let bottom = names.len() as f64 * (TITLE_HEIGHT + PLOT_HEIGHT);
    let mut svg = Svg::new(LEFT + PLOT_WIDTH + 20.0, bottom + 44.0);
    for (panel, name) in names.into_iter().enumerate() {
        let top = TITLE_HEIGHT + panel as f64 * (TITLE_HEIGHT + PLOT_HEIGHT);
        svg.text((LEFT, top - 6.0), r#"font-weight="bold""#, name);
        let chains: Vec<_> = traces.iter().map(|trace| trace.values(name)).collect();
        draw_panel(&mut svg, top, &chains, draws);
    }
    let last_step = first_step.saturating_add(draws).saturating_sub(1);
    svg.text((LEFT, bottom + 16.0), "", &format!("{step} {first_step}"));
    svg.text((LEFT + PLOT_WIDTH, bottom + 16.0), r#"text-anchor="end""#, &last_step.to_string());
    let legend_step = CHARACTER_WIDTH * (line.chars().count() + 6) as f64;
    for (chain, colour) in CHAIN_COLOURS.iter().enumerate().take(traces.len()) {
        let repeats = if chain + CHAIN_COLOURS.len() < traces.len() { ", …" } else { "" };
        let place = (LEFT + legend_step * chain as f64, bottom + 35.0);
        svg.text(place, &format!(r#"fill="{colour}""#), &format!("{line} {}{repeats}", chain + 1));
    }
    svg.finish()
}

fn draw_panel(svg: &mut Svg, top: f64, chains: &[Vec<Option<f64>>], draws: usize) {
    svg.add(format_args!(
        r#"<rect x="{LEFT}" y="{top}" width="{PLOT_WIDTH}" height="{PLOT_HEIGHT}" fill="none" stroke="silver"/>"#
    ));
    let Some(range) = Extent::of(chains.iter().flatten().flatten().copied()) else { return };
    let y_of = |value| top + PLOT_HEIGHT * (0.95 - 0.9 * range.position(value));
    for value in if range.low < range.high { vec![range.low, range.high] } else { vec![range.low] } {
        svg.text((LEFT - 6.0, y_of(value) + 4.0), r#"text-anchor="end""#, &brief(value));
    }

    let draws_per_pixel = draws.div_ceil(PLOT_WIDTH as usize);
    for (chain, colour) in chains.iter().zip(CHAIN_COLOURS.iter().cycle()) {
        let (mut path, mut pen_is_down) = (String::new(), false);
        for (pixel, values) in chain.chunks(draws_per_pixel).enumerate() {
            let extremes = Extent::of(values.iter().flatten().copied());
            if let Some(Extent { low, high }) = extremes {
                let x = LEFT + PLOT_WIDTH * (pixel * draws_per_pixel) as f64 / (draws - 1).max(1) as f64;
                // With round caps, the vertical stroke also shows a lone draw as a dot.
                path += &format!(
                    "{}{x:.1} {:.1}V{:.1}",
                    if pen_is_down { 'L' } else { 'M' },
                    y_of(low),
                    y_of(high)
                );
            }
            pen_is_down = extremes.is_some();
        }
        svg.add(format_args!(
            r#"<path d="{path}" fill="none" stroke="{colour}" stroke-opacity="0.7" stroke-linecap="round" stroke-linejoin="round"/>"#
        ));
    }
}

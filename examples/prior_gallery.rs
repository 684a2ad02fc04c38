//! Draws sample nets from the cascading IBP for several α and β, and traces of width against depth.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use cibp::diagnostics::Trace;
use cibp::io::pictures::{NetDrawing, TraceLabels, plot_traces_with};
use cibp::prior::{CascadingIbp, IbpStack, Limits, PriorError};
use cibp::rand::SeedableRng;
use cibp::rand::rngs::StdRng;
use clap::Parser;

/// Pairs of α and β: first more parents for each unit, then more and less sharing of them.
const SETTINGS: [(f64, f64); 5] = [(0.5, 1.0), (1.0, 1.0), (2.0, 1.0), (2.0, 0.2), (2.0, 5.0)];
const VISIBLE: usize = 8;
const NETS: usize = 4;
const DRAWN_LAYERS: usize = 5;

/// A wide start shows how fast the width falls to its usual level.
const TRACED_VISIBLE: usize = 50;
const TRACED_LAYERS: usize = 60;

/// Draws a gallery of the cascading Indian buffet process.
#[derive(Parser)]
struct Arguments {
    /// The folder for index.html and its pictures.
    #[arg(long)]
    out: PathBuf,
    /// Seeds every draw.
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

/// Writes one picture, and returns the HTML that shows it.
fn save(out: &Path, name: &str, svg: &str) -> std::io::Result<String> {
    fs::write(out.join(name), svg)?;
    Ok(format!("<img src=\"{name}\" alt=\"{name}\">\n"))
}

/// One cascade for each setting, as a trace whose steps are layers.
fn trace_widths(rng: &mut StdRng) -> Result<Trace, PriorError> {
    let (mut layers, limits) = (vec![Vec::new(); TRACED_LAYERS], Limits::default());
    for (alpha, beta) in SETTINGS {
        let cascade = CascadingIbp::new(alpha, beta)?;
        let hidden = cascade.draw_widths(TRACED_VISIBLE, &limits, rng);
        let widths = [Ok(TRACED_VISIBLE)].into_iter().chain(hidden).chain([Ok(0)]);
        for (layer, width) in layers.iter_mut().zip(widths) {
            layer.push((format!("α = {alpha}, β = {beta}: width against depth"), width? as f64));
        }
    }
    let mut trace = Trace::new();
    layers.into_iter().for_each(|widths| trace.record(widths));
    Ok(trace)
}

fn write_gallery(out: &Path, rng: &mut StdRng) -> Result<(), Box<dyn Error>> {
    fs::create_dir_all(out)?;
    let limits = Limits::default();
    let mut page =
        String::from("<!doctype html>\n<meta charset=\"utf-8\">\n<title>The cascading IBP</title>\n");
    for (alpha, beta) in SETTINGS {
        let cascade = CascadingIbp::new(alpha, beta)?;
        let depths = cascade.depth_distribution(VISIBLE, &limits)?;
        let percent_within = |layers: usize| 100.0 * depths.iter().take(layers + 1).sum::<f64>();
        let summary = format!(
            "α = {alpha}, β = {beta}: {:.1}% end within the {DRAWN_LAYERS} hidden layers drawn, {:.1}% within {}",
            percent_within(DRAWN_LAYERS),
            percent_within(limits.depth),
            limits.depth,
        );
        println!("{summary}");
        page += &format!("<h2>{summary}</h2>\n");

        let lowest_layers = IbpStack::from_cascade(DRAWN_LAYERS, cascade);
        for net in 1..=NETS {
            let drawing = NetDrawing::new(&lowest_layers.draw(VISIBLE, &limits, rng)?);
            page += &save(out, &format!("net_alpha{alpha}_beta{beta}_{net}.svg"), &drawing.to_svg())?;
        }
    }
    let traces = (0..NETS).map(|_| trace_widths(rng)).collect::<Result<Vec<_>, _>>()?;
    page += &format!("<h2>The first {TRACED_LAYERS} layers from {TRACED_VISIBLE} visible units</h2>\n");
    let labels = TraceLabels { step: "layer", first_step: 0, line: "cascade" };
    page += &save(out, "widths.svg", &plot_traces_with(&traces, labels))?;
    Ok(fs::write(out.join("index.html"), page)?)
}

fn main() -> ExitCode {
    let Arguments { out, seed } = Arguments::parse();
    if let Err(error) = write_gallery(&out, &mut StdRng::seed_from_u64(seed)) {
        eprintln!("cannot write the gallery to {}: {error}", out.display());
        return ExitCode::FAILURE;
    }
    println!("wrote {}", out.join("index.html").display());
    ExitCode::SUCCESS
}

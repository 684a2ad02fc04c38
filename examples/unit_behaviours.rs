//! Prints an SVG picture of how a sigmoid unit's precision sets its behaviour.
//!
//! `cargo run --example unit_behaviours > docs/pictures/unit_behaviours.svg`

use cibp::prelude::*;
use cibp::unit::{Behaviour, Identity, NoisyUnit};

const PRECISIONS: [f64; 3] = [0.005, 1.0, 400.0];
const ROWS: usize = 500;
/// Inputs run from minus this to this.
const REACH: f64 = 3.0;
/// The input at which the output's density is drawn.
const MARKED_INPUT: f64 = 1.0;

/// Sizes in pixels: the side of the scatter plot, the width of the density beside it, and a whole panel.
const SIDE: f64 = 180.0;
const DENSITY_WIDTH: f64 = 60.0;
const PANEL_WIDTH: f64 = 300.0;

fn x_of(input: f64) -> f64 {
    0.5 * SIDE * (1.0 + input / REACH)
}

fn y_of(output: f64) -> f64 {
    0.5 * SIDE * (1.0 - output)
}

/// Evenly spaced inputs, and the unit's noisy state for each.
fn simulate(precision: f64, rng: &mut StdRng) -> cibp::Result<(Vec<f64>, Vec<f64>)> {
    let draw = |row: usize| {
        let input = REACH * (2.0 * row as f64 / ROWS as f64 - 1.0);
        Ok((input, NoisyUnit::new(Identity, input, precision)?.sample(rng)))
    };
    (0..ROWS).map(draw).collect()
}

/// The outline of the output's density, on its side and scaled to its peak.
fn density_outline(precision: f64) -> cibp::Result<String> {
    let unit = NoisyUnit::new(Sigmoid, MARKED_INPUT, precision)?;
    let outputs = (-99..=99).map(|step| f64::from(step) / 100.0);
    let ln_densities = outputs.clone().map(|u| unit.ln_density(u)).collect::<cibp::Result<Vec<_>>>()?;
    let peak = ln_densities.iter().copied().fold(f64::MIN, f64::max);
    let point = |(u, ln_density): (f64, f64)| {
        format!("{:.1},{:.1} ", DENSITY_WIDTH * (ln_density - peak).exp(), y_of(u))
    };
    Ok(format!("0,{SIDE} {}0,0", outputs.zip(ln_densities).map(point).collect::<String>()))
}

fn panel(precision: f64, rng: &mut StdRng) -> cibp::Result<String> {
    let (inputs, states) = simulate(precision, rng)?;
    let title = match Behaviour::of(&Sigmoid, &states, precision) {
        Behaviour::NearlyBinary => "Nearly binary",
        Behaviour::Continuous => "Continuous",
        Behaviour::NearlyDeterministic => "Nearly deterministic",
    };
    let dot = |(input, state)| format!("M{:.1} {:.1}h0", x_of(input), y_of(Sigmoid.output(state)));
    let dots: String = inputs.into_iter().zip(states).map(dot).collect();
    let (mark, middle, outline) = (x_of(MARKED_INPUT), 0.5 * SIDE, density_outline(precision)?);
    Ok(format!(
        r##"<text y="-14" font-weight="bold">{title}: ν = {precision}</text>
<rect width="{SIDE}" height="{SIDE}" fill="none" stroke="silver"/>
<path d="{dots}" stroke="#0072b2" stroke-width="3" stroke-linecap="round"/>
<path d="M{mark} 0v{SIDE}" stroke="#d55e00" stroke-dasharray="4"/>
<polygon transform="translate({SIDE}) translate(6)" points="{outline}" fill="#d55e00"/>
<g text-anchor="end" transform="translate(-6 4)"><text>1</text><text y="{middle}">u</text><text y="{SIDE}">−1</text></g>
<g text-anchor="middle" transform="translate(0 {SIDE}) translate(0 18)">
<text>−{REACH}</text><text x="{middle}">input</text><text x="{SIDE}">{REACH}</text></g>"##
    ))
}

fn main() -> cibp::Result<()> {
    let (mut rng, width) = (StdRng::seed_from_u64(1), PANEL_WIDTH * PRECISIONS.len() as f64);
    println!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="250" font-family="sans-serif" font-size="13">"#
    );
    println!(r#"<rect width="100%" height="100%" fill="white"/>"#);
    for (index, precision) in PRECISIONS.into_iter().enumerate() {
        let left = 36.0 + PANEL_WIDTH * index as f64;
        println!("<g transform=\"translate({left} 38)\">\n{}\n</g>", panel(precision, &mut rng)?);
    }
    println!("</svg>");
    Ok(())
}

#[test]
fn the_three_precisions_give_the_three_behaviours() -> cibp::Result<()> {
    let expected = [Behaviour::NearlyBinary, Behaviour::Continuous, Behaviour::NearlyDeterministic];
    for (precision, behaviour) in PRECISIONS.into_iter().zip(expected) {
        let (_, states) = simulate(precision, &mut StdRng::seed_from_u64(1))?;
        assert_eq!(Behaviour::of(&Sigmoid, &states, precision), behaviour);
    }
    Ok(())
}

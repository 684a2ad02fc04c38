//! Built-in kernels, each told one falsehood, fail the tests that they pass when told the truth.

use cibp::prelude::*;
use cibp::prior::StructurePrior;
use cibp::sampler::{Births, Family, HiddenStates, RowJumps, Shears, UnitTypes};

use crate::models::*;

geweke_tests! {
    passed == false;
    births_with_doubled_edge_odds: 3_000, on(sized(6, 4).prior(Misstated { edge_odds: 2.0, edge_density: 1.0 })).steps(20), Births::default();
    births_with_a_wrong_integral: 3_000, on(sized(12, 2).activation(Cube::Lying)).steps(20), Births::default();
    types_with_a_wrong_integral: 2_000, on(small().activation_choices([Cube::Honest, Cube::Lying])).steps(10), UnitTypes::default().repeated(8);
    shears_with_doubled_edge_density: 2_000, on(linear(sized(4, 3)).prior(Misstated { edge_odds: 1.0, edge_density: 2.0 })).steps(10), Shears::plain().repeated(4);
    rotations_with_doubled_edge_density: 2_000, on(linear(sized(4, 3)).prior(Misstated { edge_odds: 1.0, edge_density: 2.0 })).steps(10), Shears::rotations().repeated(8);
    lifts_with_a_wrong_integral: 3_000, on(linear(sized(4, 3)).activations([Cube::Straight, Cube::Lying])).steps(10), Shears::lifts().repeated(12);
    row_jumps_with_a_wrong_integral: 2_000, on(gappy(4, 3).prior(dense(&[3, 2, 1])).activations([Cube::Lying, Cube::Honest])).steps(3), RowJumps::everywhere();
    carried_states_with_a_wrong_linear_draw: 2_000, on(steep(sized(3, 3).prior(dense(&[3, 3, 2]))).activations([Cube::Honest, Cube::Lying])), HiddenStates::carrying();
    stretch_without_its_jacobian: 2_000, on(adaptive(small())), Stretch { has_jacobian: false };
    gaussian_walk_on_cauchy_weights: 2_000, on(adaptive(small())), RedrawWeight { is_gaussian: true };
}

geweke_tests! {
    passed == true;
    births_with_true_edge_odds: 3_000, on(sized(6, 4).prior(TRUTHFUL)).steps(20), Births::default();
    births_with_the_right_integral: 3_000, on(sized(12, 2).activation(Cube::Honest)).steps(20), Births::default();
    types_with_the_right_integral: 2_000, on(small().activation_choices([Cube::Honest; 2])).steps(10), UnitTypes::default().repeated(8);
    rotations_with_true_edge_density: 2_000, on(linear(sized(4, 3)).prior(TRUTHFUL)).steps(10), Shears::rotations().repeated(8);
    lifts_with_the_right_integral: 3_000, on(linear(sized(4, 3)).activations([Cube::Straight, Cube::Honest])).steps(10), Shears::lifts().repeated(12);
    row_jumps_with_the_right_integral: 2_000, on(gappy(4, 3).prior(dense(&[3, 2, 1])).activation(Cube::Honest)).steps(3), RowJumps::everywhere();
    carried_states_with_the_right_draw: 2_000, on(steep(sized(3, 3).prior(dense(&[3, 3, 2]))).activations([Cube::Honest, Cube::Straight])), HiddenStates::carrying();
    stretch_with_its_jacobian: 2_000, on(adaptive(small())), Stretch { has_jacobian: true };
    cauchy_walk_on_cauchy_weights: 2_000, on(adaptive(small())), RedrawWeight { is_gaussian: false };
}

/// Nets are drawn from the IBP, but kernels are given a multiple of its odds. Of all births, only those with several children ask for them.
#[derive(Debug, Clone)]
struct Misstated {
    edge_odds: f64,
    /// The factor on the density for each edge, which shears ask for.
    edge_density: f64,
}

const TRUTHFUL: Misstated = Misstated { edge_odds: 1.0, edge_density: 1.0 };

static TRUTH: std::sync::LazyLock<Ibp> = std::sync::LazyLock::new(shared_parents);

impl StructurePrior for Misstated {
    fn edge_odds(&self, layer: usize, width: usize, other_children: usize) -> f64 {
        self.edge_odds * TRUTH.edge_odds(layer, width, other_children)
    }

    fn birth_rate(&self, layer: usize, width: usize, parents: usize) -> f64 {
        TRUTH.birth_rate(layer, width, parents)
    }

    fn ln_layer(&self, layer: usize, width: usize, children: &[usize]) -> f64 {
        TRUTH.ln_layer(layer, width, children)
            + children.iter().sum::<usize>() as f64 * self.edge_density.ln()
    }

    fn allows_parents(&self, layer: usize) -> bool {
        layer == 0
    }

    fn as_ibp(&self, _layer: usize) -> Option<&Ibp> {
        Some(&TRUTH)
    }
}

/// A curve that can have itself integrated out as if it were straight.
#[derive(Debug, Clone, Copy)]
enum Cube {
    Honest,
    Lying,
    /// Not a curve after all.
    Straight,
}

impl UnitActivation for Cube {
    fn output(&self, x: f64) -> f64 {
        if let Self::Straight = self { x } else { x.clamp(-2.0, 2.0).powi(3) }
    }

    fn is_identity(&self) -> bool {
        !matches!(self, Self::Honest)
    }
}

/// Scales one unit's state and outgoing weights, with its states integrated out.
struct Stretch {
    has_jacobian: bool,
}

impl Sampler for Stretch {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> cibp::Result<Report> {
        if net.depth() > 0 {
            let mut family = Family::default();
            family.load(net, Unit::new(1, rng.random_range(0..net.width(1))))?;
            let (mut reshape, ln_factor, seed) =
                (family.unchanged(), rng.random_range(-1.0..1.0_f64), rng.next_u64());
            (reshape.stretch, reshape.gain) = (ln_factor.exp(), (-ln_factor).exp());
            let ln_jacobian = ln_factor
                * (net.unit(family.unit())?.parents.len() as f64 - 1.0 - family.children().len() as f64);
            // A stretch scales the bias too, which `ln_prior_change` leaves to the proposal.
            let ln_ratio = family.ln_prior_change(net, &reshape)?
                + ln_factor
                + family.ln_evidence(net, &reshape, seed)?
                - family.ln_present_evidence(net)?
                - if self.has_jacobian { 0.0 } else { ln_jacobian };
            if rng.random::<f64>().ln() < ln_ratio {
                let mut states = vec![0.0; net.rows()];
                family.draw_states(net, &reshape, seed, &mut states, rng)?;
                let mut edit = net.edit();
                family.apply(&mut edit, &reshape, &states)?;
                edit.commit();
            }
        }
        Ok(Report::default())
    }
}

/// Proposes each weight into the visible layer from its prior, or from a Gaussian taken for its prior.
struct RedrawWeight {
    is_gaussian: bool,
}

impl Sampler for RedrawWeight {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> cibp::Result<Report> {
        for child in (0..net.width(0)).map(|index| Unit::new(0, index)) {
            for link in net.unit(child)?.parents.clone() {
                let weight = if self.is_gaussian {
                    net.layer_priors()[0].draw_weight(rng)
                } else {
                    net.weight_prior(0).draw(rng)
                };
                let (before, mut edit) = (net.ln_likelihood(), net.edit());
                edit.set_weight(child, link.unit, weight)?;
                if rng.random::<f64>().ln() < edit.ln_likelihood() - before {
                    edit.commit();
                }
            }
        }
        Ok(Report::default())
    }
}

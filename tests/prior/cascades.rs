//! Cascades, stacks and their width chain.

use approx::assert_relative_eq;
use cibp::prior::{
    BetaBernoulli, CascadingIbp, FixedStructure, Ibp, IbpStack, Limits, PriorError, Structure,
    StructurePrior, draw_structure,
};
use proptest::prelude::*;

use crate::support::{all_matrices, assert_frequencies, assert_mean, finite_priors, ibps, rng, seeded};

/// Every structure on two visible units with at most `depth` hidden layers of at most two units.
fn small_structures(depth: usize) -> Vec<Structure> {
    let mut all = vec![Structure::from_edges(2, []).unwrap()];
    for layer in 0..depth {
        for below in all.clone().iter().filter(|structure| structure.depth() == layer) {
            for top in (1..=2).flat_map(|width| all_matrices(below.width(layer), width)) {
                all.push(Structure::from_matrices(2, below.matrices().iter().cloned().chain([top])).unwrap());
            }
        }
    }
    all
}

#[track_caller]
fn assert_drawn_from(prior: &dyn StructurePrior, mut draw: impl FnMut() -> Result<Structure, PriorError>) {
    let probability =
        |structure: Structure| (Some(structure.clone()), structure.ln_pmf_labelled(prior).exp());
    assert_frequencies(small_structures(3).into_iter().map(probability), 50_000, || draw().ok());
}

fn uneven_cascade() -> CascadingIbp {
    let layers = [Ibp::new(1.0, 0.5), Ibp::three_parameter(0.8, 2.0, 0.3), Ibp::new(0.4, 1.0)];
    CascadingIbp::per_layer(layers.map(Result::unwrap)).unwrap().fixed()
}

#[test]
fn every_way_to_draw_a_cascade_follows_its_log_probability() {
    let (cascade, limits, rng) = (uneven_cascade(), Limits::default(), &mut rng(1));
    assert_drawn_from(&cascade, || cascade.draw(2, &limits, rng));
    assert_drawn_from(&cascade, || {
        Structure::from_matrices(2, cascade.draw_layers(2, &limits, rng).collect::<Result<Vec<_>, _>>()?)
    });
    assert_drawn_from(&cascade, || draw_structure(&mut cascade.clone(), 2, &limits, rng));
}

/// An IBP that leaves `seat` to the trait, as a user's prior would.
#[derive(Debug)]
struct Minimal(Ibp);

impl StructurePrior for Minimal {
    fn edge_odds(&self, _: usize, width: usize, other_children: usize) -> f64 {
        self.0.edge_odds(0, width, other_children)
    }

    fn birth_rate(&self, _: usize, width: usize, parents: usize) -> f64 {
        self.0.birth_rate(0, width, parents)
    }

    fn ln_layer(&self, _: usize, width: usize, children: &[usize]) -> f64 {
        self.0.ln_layer(0, width, children)
    }
}

/// A prior whose two lowest layers are seated by its own `seat`, and whose others take the shortcut.
#[derive(Debug)]
struct Seated<P>(P);

impl<P: StructurePrior> StructurePrior for Seated<P> {
    fn edge_odds(&self, _: usize, _: usize, _: usize) -> f64 {
        unreachable!("only the default `seat` asks")
    }

    fn birth_rate(&self, layer: usize, width: usize, parents: usize) -> f64 {
        self.0.birth_rate(layer, width, parents)
    }

    fn ln_layer(&self, layer: usize, width: usize, children: &[usize]) -> f64 {
        self.0.ln_layer(layer, width, children)
    }

    fn allows_parents(&self, layer: usize) -> bool {
        self.0.allows_parents(layer)
    }

    fn seat(
        &self,
        layer: usize,
        width: usize,
        children: &[usize],
        taken: &mut Vec<usize>,
        rng: &mut dyn rand::Rng,
    ) -> usize {
        self.0.seat(layer, width, children, taken, rng)
    }

    fn as_ibp(&self, layer: usize) -> Option<&Ibp> {
        self.0.as_ibp(layer).filter(|_| layer >= 2)
    }
}

#[test]
fn seating_unit_by_unit_follows_the_log_probability() {
    let (limits, rng) = (Limits::default(), &mut rng(5));
    let stack = IbpStack::from_cascade(3, uneven_cascade());
    assert_drawn_from(&stack, || draw_structure(&mut Seated(stack.clone()), 2, &limits, rng));
}

#[test]
fn a_limit_on_edges_removes_only_the_structures_past_it() {
    let (limits, rng) = (Limits { edges: 3, ..Limits::default() }, &mut rng(6));
    let mut prior = Seated(uneven_cascade());
    let within = small_structures(3).into_iter().filter(|structure| structure.edge_count() <= limits.edges);
    let probabilitys: Vec<_> =
        within.map(|structure| (Some(structure.clone()), structure.ln_pmf_labelled(&prior).exp())).collect();
    assert_frequencies(probabilitys.clone(), 50_000, || draw_structure(&mut prior, 2, &limits, rng).ok());
    assert_frequencies(probabilitys, 50_000, || draw_structure(&mut prior.0, 2, &limits, rng).ok());
}

#[test]
fn forward_draws_of_the_other_priors_follow_their_log_probabilities() {
    let (limits, rng) = (Limits::default(), &mut rng(2));
    let stack = IbpStack::from_cascade(2, uneven_cascade());
    assert_drawn_from(&stack, || stack.draw(2, &limits, rng));
    assert_drawn_from(&stack, || draw_structure(&mut stack.clone(), 2, &limits, rng));
    let ibp = Ibp::new(0.7, 2.0).unwrap().fixed();
    assert_drawn_from(&ibp, || draw_structure(&mut { ibp }, 2, &limits, rng));
    assert_drawn_from(&Minimal(ibp), || draw_structure(&mut Minimal(ibp), 2, &limits, rng));
    let finite = BetaBernoulli::new(3, 1.0, 2.0).unwrap().fixed();
    assert_drawn_from(&finite, || draw_structure(&mut { finite }, 2, &limits, rng));
}

#[test]
fn a_fixed_structure_is_certain() {
    let structures = small_structures(2);
    let chosen = structures.last().unwrap();
    let mut prior = FixedStructure::new(chosen.clone());
    for structure in &structures {
        assert_eq!(structure.ln_pmf_labelled(&prior).exp(), f64::from(structure == chosen));
    }
    let mut draw = |visible, depth| {
        draw_structure(&mut prior, visible, &Limits { depth, ..Limits::default() }, &mut rng(3))
    };
    assert_eq!(draw(2, 2).as_ref(), Ok(chosen));
    assert_eq!(draw(2, 1), Err(PriorError::TooDeep { depth: 2, limit: 1 }));
    assert!(matches!(draw(3, 2), Err(PriorError::WrongRows { .. })));
}

#[test]
fn only_a_cascade_pays_for_stopping_at_its_top_layer() {
    let cascade = uneven_cascade();
    let stack = IbpStack::from_cascade(2, cascade.clone());
    for structure in small_structures(3) {
        let expected = match structure.depth() {
            0 | 1 => 0.0,
            2 => -cascade.ln_transition(2, structure.width(2), 0),
            _ => f64::NEG_INFINITY,
        };
        let difference = structure.ln_density_unordered(&stack) - structure.ln_density_unordered(&cascade);
        assert_relative_eq!(difference, expected, epsilon = 1e-12);
    }
}

#[test]
fn the_width_chain_is_the_marginal_of_structures() {
    let (cascade, structures) = (uneven_cascade(), small_structures(3));
    let mass = |keep: &dyn Fn(&Structure) -> bool| -> f64 {
        structures
            .iter()
            .filter(|structure| keep(structure))
            .map(|structure| structure.ln_pmf_labelled(&cascade).exp())
            .sum()
    };
    let ln_path =
        cascade.ln_transition(0, 2, 1) + cascade.ln_transition(1, 1, 2) + cascade.ln_transition(2, 2, 0);
    assert_relative_eq!(
        mass(&|structure| structure.widths() == [2, 1, 2]),
        ln_path.exp(),
        max_relative = 1e-12
    );

    let depths = cascade.depth_distribution(2, &Limits { depth: 3, width: 2, ..Limits::default() }).unwrap();
    assert_eq!(depths.len(), 4);
    for (depth, probability) in depths.into_iter().enumerate() {
        assert_relative_eq!(probability, mass(&|structure| structure.depth() == depth), max_relative = 1e-12);
    }
}

#[test]
fn drawn_widths_follow_the_drift_and_the_distribution_of_depth() {
    let (cascade, rng) = (CascadingIbp::new(1.5, 2.0).unwrap(), &mut rng(4));
    let limits = Limits { depth: 40, ..Limits::default() };
    let mut change =
        || cascade.draw_widths(300, &limits, rng).next().map_or(0, Result::unwrap) as f64 - 300.0;
    assert_mean((0..20_000).map(|_| change()), cascade.drift(0, 300));

    let depths = cascade.depth_distribution(300, &limits).unwrap();
    // A draw past the limit yields one more item, its error, and so lands in the unlisted cell.
    assert_frequencies(depths.into_iter().enumerate(), 30_000, || {
        cascade.draw_widths(300, &limits, rng).count()
    });
}

#[test]
fn cascades_end_with_probability_one_but_can_be_very_deep() {
    let probability_to_end = |alpha, beta, visible, depth| -> f64 {
        let limits = Limits { depth, ..Limits::default() };
        CascadingIbp::new(alpha, beta).unwrap().depth_distribution(visible, &limits).unwrap().iter().sum()
    };
    assert_relative_eq!(probability_to_end(1.0, 1.0, 1_000_000, usize::MAX), 1.0, epsilon = 1e-12);
    assert_relative_eq!(probability_to_end(2.0, 1.0, 5, usize::MAX), 1.0, epsilon = 1e-11);
    assert!(probability_to_end(2.0, 5.0, 5, 1_000) < 0.5);
}

/// Checks the odds and the birth rate against ratios of `ln_layer`.
fn check_ratios(prior: &dyn StructurePrior, layer: usize, width: usize, children: &[usize]) {
    let ln_ratio =
        |edited: &[usize]| prior.ln_layer(layer, width, edited) - prior.ln_layer(layer, width, children);
    let epsilon = 1e-9 + 1e-14 * prior.ln_layer(layer, width, children).abs();
    let born = [children, &[1]].concat();
    assert_relative_eq!(
        prior.birth_rate(layer, width, children.len()).ln(),
        ln_ratio(&born),
        epsilon = epsilon
    );
    for (parent, &count) in children.iter().enumerate().filter(|&(_, &count)| count < width) {
        let mut joined = children.to_vec();
        joined[parent] += 1;
        assert_relative_eq!(prior.edge_odds(layer, width, count).ln(), ln_ratio(&joined), epsilon = epsilon);
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn odds_and_birth_rates_are_ratios_of_layer_densities(
        layers in prop::collection::vec(ibps(4.0), 1..4),
        finite in finite_priors(4.0),
        (width, children) in prop_oneof![1..8_usize, 1..200_usize, 1..20_000_usize]
            .prop_flat_map(|width| (Just(width), prop::collection::vec(1..=width, 0..6))),
    ) {
        check_ratios(&layers[0], 0, width, &children);
        check_ratios(&finite, 0, width, &children);
        let cascade = CascadingIbp::per_layer(layers).unwrap();
        for layer in 0..4 {
            check_ratios(&cascade, layer, width, &children);
            check_ratios(&IbpStack::from_cascade(4, cascade.clone()), layer, width, &children);
        }
    }

    #[test]
    fn a_draw_ends_within_its_limits_or_is_an_error(
        ibp in ibps(1.0), depth in 0..12_usize, width in 0..12_usize, edges in 0..80_usize, seed: u64,
    ) {
        let (mut cascade, limits, rng) = (CascadingIbp::shared(ibp), Limits { depth, width, edges }, &mut rng(seed));
        let layers: Vec<_> = cascade.draw_layers(3, &limits, rng).collect();
        prop_assert!(layers.len() <= depth + 1 && layers.iter().rev().skip(1).all(Result::is_ok));
        let lazy = Structure::from_matrices(3, layers.into_iter().flatten());
        let drawn = [Ok(lazy.unwrap()), cascade.draw(3, &limits, rng), draw_structure(&mut cascade, 3, &limits, rng)];
        prop_assert!(drawn.iter().all(|drawn| drawn.as_ref().err().is_none_or(PriorError::is_past_limit)));
        for structure in drawn.iter().flatten() {
            prop_assert!(structure.depth() <= depth && structure.edge_count() <= edges);
            prop_assert!(structure.hidden_widths().iter().all(|&units| units <= width));
        }
    }
}

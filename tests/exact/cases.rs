//! Every built-in kernel, prior, activation and kind of cell passes a Geweke test.

use std::sync::Arc;

use cibp::net::{Hyper, Hyperpriors, TiedPrior};
use cibp::prelude::*;
use cibp::prior::{BetaBernoulli, IbpStack, Limits};
use cibp::sampler::{
    Births, Edges, HiddenStates, Hyperparameters, Parameters, Ridges, RowJumps, Shears, UnitTypes,
    VisibleStates,
};
use cibp::unit::{Activation, Identity, SoftRectified, Step};
use rand_distr::Gamma;

use crate::models::*;
use crate::outside_prior::CoinFlips;

// Whole samplers.
geweke_tests! {
    passed == true;
    sweep: 12_000, on(small()).steps(10), Sweep::default();
    sweep_with_default_settings: 2_000, on(DeepBeliefNet::builder(exact_cells(3, 3))), Sweep::default();
    sweep_on_one_cell: 3_000, on(sized(1, 1)), Sweep::default();
    adaptive_sweep: 8_000, on(adaptive(small())).steps(10), Sweep::default();
    sweep_on_the_default_fit: 3_000, on(Fit::default_model(exact_cells(3, 3)).limits(limits(4, 1_000, 1_000_000))), Sweep::default();
    paper_sweep: 5_000, on(small()).steps(10), Sweep::paper();
    combinators: 3_000, on(small()), Births::default().repeated(2).or(Edges::default().then(Hyperparameters), 0.4).unwrap();
}

// Each kernel alone.
geweke_tests! {
    passed == true;
    guided_states: 5_000, on(small()), HiddenStates::default();
    guided_states_in_five_passes: 2_000, on(small()).steps(2), HiddenStates::default().passes(5);
    states_over_few_edges: 3_000, on(adaptive(sized(3, 1).prior(dense(&[1, 5, 2])))), HiddenStates::default();
    states_in_several_groups: 3_000, on(adaptive(sized(3, 3).prior(dense(&[3, 6, 2])))), HiddenStates::default();
    thinned_births: 3_000, on(sized(4, 4).prior(shared_parents())).steps(20), Births::default().affordable_edges(3);
    carried_states: 4_000, on(adaptive(steep(sized(3, 1).prior(dense(&[1, 5, 2, 1]))))), HiddenStates::carrying();
    carried_states_over_a_summed_out_layer: 3_000, on(adaptive(steep(sized(3, 5).prior(dense(&[5, 3, 2]))))), HiddenStates::carrying();
    single_try_states: 4_000, on(small()), HiddenStates::multiple_try(1).unwrap();
    multiple_try_states: 4_000, on(small()), HiddenStates::multiple_try(5).unwrap();
    slice_states: 4_000, on(small()), HiddenStates::slice();
    visible_states: 5_000, on(mixed(4)).steps(1), VisibleStates::default().repeated(3);
    ridges: 8_000, on(small()).steps(10), Ridges::default();
    rectified_ridges: 4_000, on(small().activation(Rectified)).steps(10), Ridges::default();
    // From nine units on, a layer moves several in a step.
    ridges_of_siblings: 3_000, on(sized(4, 6).prior(dense(&[6, 40])).activation(Rectified)).steps(30), Ridges::default();
    splitting_births: 10_000, on(small()).steps(10), Births::default();
    births_of_several_children: 6_000, on(sized(6, 4).prior(shared_parents())).steps(20), Births::default();
    adaptive_births: 8_000, on(adaptive(sized(12, 3))).steps(20), Births::default();
    unit_types: 5_000, on(adaptive(small())).steps(10), UnitTypes::default().repeated(8);
    unit_types_of_many_rows: 1_000, on(adaptive(sized(40, 2).prior(dense(&[2, 2, 1])))), UnitTypes::default().repeated(8);
    shears: 3_000, on(linear(sized(4, 3))).steps(10), Shears::plain().repeated(4);
    rotations: 3_000, on(linear(sized(4, 3))).steps(10), Shears::rotations().repeated(8);
    lifts: 3_000, on(linear(sized(4, 3))).steps(10), Shears::lifts().repeated(12);
    shears_from_curved_units: 3_000, on(adaptive(sized(8, 3).prior(well_connected()))).steps(10), Shears::default().repeated(12);
    thinned_shears: 3_000, on(linear(sized(4, 3).prior(well_connected()))).steps(10), Shears::default().affordable_edges(3).repeated(24);
    shears_at_their_limits: 3_000, on(linear(sized(4, 3)).limits(limits(2, 3, 7)).precision_bounds(0.5, 8.0)).steps(10), Shears::default().repeated(8);
    row_jumps: 3_000, on(adaptive(gappy(4, 3).prior(dense(&[3, 4, 2, 1])))).steps(3), RowJumps::everywhere();
    sparse_row_jumps: 3_000, on(adaptive(mixed(4).prior(well_connected()))).steps(3), RowJumps::everywhere();
    tempered_row_jumps: 2_000, on(adaptive(open_cells().prior(dense(&[4, 3, 1])))).prepare(temper).steps(3), RowJumps::everywhere();
    heavy_tailed_edges: 6_000, on(adaptive(sized(3, 4))), Edges::default();
    heavy_tailed_parameters: 6_000, on(adaptive(small())), Parameters::default();
    heavy_tailed_parameters_in_turn: 4_000, on(adaptive(small())), Parameters::one_at_a_time();
    heavy_tailed_hyperparameters: 4_000, on(adaptive(small())), Hyperparameters;
    heavy_tailed_ridges: 4_000, on(adaptive(small())).steps(10), Ridges::default();
    prior_births: 6_000, on(small()).steps(10), Births::from_prior();
    edges: 8_000, on(sized(3, 4)), Edges::default();
    joint_parameters: 6_000, on(small()), Parameters::default();
    fresh_joint_parameters: 4_000, on(small()), Parameters::always_jointly();
    parameters_of_many_parents: 1_500, on(sized(12, 2).prior(dense(&[2, 18]))), Parameters::default();
    parameters_in_turn: 6_000, on(small()), Parameters::one_at_a_time();
    hyperparameters: 6_000, on(small()), Hyperparameters;
}

// Priors.
geweke_tests! {
    passed == true;
    finite: 4_000, on(small().prior(BetaBernoulli::new(3, 2.5, 1.4)?)), Sweep::default();
    one_parameter_ibp: 3_000, on(small().prior(Ibp::one_parameter(1.5)?)), Sweep::default();
    two_parameter_ibp: 3_000, on(small().prior(ibp(1.5, 2.5))), Sweep::default();
    three_parameter_ibp: 3_000, on(small().prior(Ibp::three_parameter(1.5, 0.7, 0.5)?)), Sweep::default();
    negative_beta: 3_000, on(small().prior(Ibp::three_parameter(1.5, -0.3, 0.6)?)), Sweep::default();
    stack: 3_000, on(small().prior(IbpStack::new(2, 1.5, 1.4)?)), Sweep::default();
    cascade_by_layer: 3_000, on(small().prior(CascadingIbp::per_layer([ibp(2.0, 0.5), ibp(0.6, 2.0)])?)), Sweep::default();
    shared_cascade: 3_000, on(small().prior(CascadingIbp::shared(ibp(1.2, 1.4)))), Sweep::default();
    discounted_cascade: 3_000, on(small().prior(CascadingIbp::shared(Ibp::three_parameter(1.0, 0.7, 0.4)?))), Sweep::default();
    fixed_alpha_and_beta: 3_000, on(small().prior(CascadingIbp::new(1.2, 0.6)?.fixed())), Sweep::default();
    fixed_structure: 3_000, on(small().prior(dense(&[3, 2, 2]))), Sweep::default();
    outside_prior: 3_000, on(small().prior(CoinFlips { candidates: 2.5, chance: 0.3 })), Sweep::default();
    partly_fixed_hyperpriors: 3_000, on(small().hyperpriors(partly_fixed())), Sweep::default();
}

// Activations.
geweke_tests! {
    passed == true;
    rectified: 3_000, on(small().activation(Rectified)), Sweep::default();
    soft_rectified: 3_000, on(small().activation(SoftRectified)), Sweep::default();
    identity: 3_000, on(small().activation(Identity)), Sweep::default();
    step: 3_000, on(small().activation(Step)), Sweep::default();
    step_by_slices: 3_000, on(small().activation(Step)), HiddenStates::slice();
    chosen_activations: 3_000, on(small().activation_choices([Activation::Identity, Activation::Step, Activation::Sigmoid])), Sweep::default();
    mixed_layers: 3_000, on(small().activations([Activation::Rectified, Activation::Step, Activation::Sigmoid])), Sweep::default();
    wrong_slope: 3_000, on(small().activation::<Arc<dyn UnitActivation>>(Arc::new(WrongSlope))), Sweep::default();
}

// Kinds of cell. The other tests have exact ones.
geweke_tests! {
    passed == true;
    rounded_cells: 2_500, on(all_of(rounded(1.0))), Sweep::default();
    finely_rounded_cells: 2_500, on(all_of(rounded(0.25))), Sweep::default();
    bounded_cells: 2_500, on(all_of(bounded())), Sweep::default();
    pixel_cells: 2_500, on(all_of(ColumnSpec::pixels(4))), Sweep::default();
    positive_cells: 2_500, on(all_of(ColumnKind::Positive.into())), Sweep::default();
    count_cells: 2_500, on(all_of(ColumnKind::Count.into())), Sweep::default();
    ordinal_cells: 2_500, on(all_of(levels(ColumnKind::Ordinal, 4))), Sweep::default();
    binary_cells: 2_500, on(all_of(levels(ColumnKind::Binary, 2))), Sweep::default();
    categorical_cells: 2_000, on(all_of(levels(ColumnKind::Categorical, 3))), Sweep::default();
    missing_cells: 2_500, on(columns(4, &[ColumnSpec::raw(), ColumnSpec::raw()], true)), Sweep::default();
    mixed_cells: 2_000, on(mixed(4)), Sweep::default();
    cells_with_atoms: 2_500, on(with_atoms()), Sweep::default();
}

// Inputs, and categories that act as they do.
geweke_tests! {
    passed == true;
    effects_of_inputs: 6_000, on(with_inputs()), VisibleStates::default();
    sweep_with_inputs: 2_500, on(with_inputs()), Sweep::default();
    missing_levels: 6_000, on(with_factors()), VisibleStates::default();
    sweep_with_factors: 2_000, on(with_factors()), Sweep::default();
}

// Limits that most draws and many proposals break.
geweke_tests! {
    passed == true;
    depth_limit: 4_000, on(small().limits(limits(1, 100, 100))), Sweep::default();
    often_endless_cascade: 500, on(small().prior(CascadingIbp::new(2.0, 1.0)?).limits(Limits { depth: 2, ..Limits::default() })), Sweep::default();
    width_limit: 4_000, on(small().limits(limits(4, 2, 100))), Sweep::default();
    edge_limit: 5_000, on(small().prior(CascadingIbp::new(1.5, 0.5)?).limits(limits(4, 100, 4))), Sweep::default();
    precision_limits: 4_000, on(small().precision_bounds(1.0, 4.0)), Sweep::default();
    alpha_and_beta_limits: 4_000, on(small().prior(CascadingIbp::per_layer([cut_ibp()])?)), Sweep::default();
}

// Freezing and tempering.
geweke_tests! {
    passed == true;
    frozen_structure: 2_000, on(small()).prepare(freeze(Parts::STRUCTURE)), Sweep::default();
    frozen_weights: 2_000, on(small()).prepare(freeze(Parts::WEIGHTS)), Sweep::default();
    frozen_biases: 3_000, on(small()).prepare(freeze(Parts::BIASES)), Sweep::default();
    frozen_precisions: 3_000, on(small()).prepare(freeze(Parts::PRECISIONS)), Sweep::default();
    frozen_states: 2_000, on(mixed(3)).prepare(freeze(Parts::HIDDEN_STATES | Parts::VISIBLE_STATES)), Sweep::default();
    frozen_hyperparameters: 2_000, on(small()).prepare(freeze(Parts::HYPERPARAMETERS | Parts::STRUCTURE_HYPERPARAMETERS)), Sweep::default();
    frozen_visible_units: 3_000, on(mixed(3)).prepare(freeze_units(0..1)), Sweep::default();
    frozen_hidden_units: 3_000, on(small()).prepare(freeze_units(1..3)), sweep_without_births();
    tempered_open_cells: 3_000, on(open_cells()).prepare(temper), Sweep::default();
    tempered_births: 4_000, on(open_cells()).prepare(temper), Births::default();
    tempered_adaptive_sweep: 3_000, on(adaptive(open_cells())).prepare(temper), Sweep::default();
    tempered_paper_sweep: 2_000, on(open_cells()).prepare(temper), Sweep::paper();
    tempered_exact_cells: 5_000, on(small().hyperpriors(fixed_gamma())).prepare(temper).prepare(tilt_precisions), Sweep::default();
    tempered_with_frozen_precisions: 3_000, on(mixed(3)).prepare(temper).prepare(freeze(Parts::PRECISIONS)), Sweep::default();
}

// Paths that only larger nets and data reach.
geweke_tests! {
    passed == true;
    // Rows move in blocks of 16 and jobs of 32; births take them 256 at a time; products, in panels of 512.
    several_blocks_of_rows: 1_500, on(mixed(37)), Sweep::default();
    several_jobs_of_rows: 600, on(sized(270, 2)), Births::default();
    several_chunks_of_jumps: 400, on(adaptive(gappy(270, 2).prior(dense(&[2, 3, 1])))).steps(2), RowJumps::everywhere();
    several_jobs_of_ridge_rows: 200, on(sized(4_200, 2)).steps(5), Ridges::default();
    panelled_moments: 300, on(sized(1_030, 3)).steps(3), Edges::default().then(Parameters::default());
    // With under a quarter of the possible edges, products are taken edge by edge.
    sparse_moments: 1_500, on(sized(4, 12).prior(ibp(2.0, 10.0).fixed())), Parameters::default();
    // The visible layer is summed out, 512 units at a time, if the hidden units' pairs are at most twice its edges.
    summed_out_visible_layer: 2_000, on(sized(3, 5).prior(dense(&[5, 3, 2]))), HiddenStates::default();
    summed_out_in_two_parts: 400, on(sized(3, 530).prior(dense(&[530, 2]))).steps(2), HiddenStates::default();
    summed_out_in_two_jobs: 400, on(sized(3, 26).prior(dense(&[26, 50]))).steps(2), HiddenStates::default();
    visible_layer_kept: 2_000, on(sized(3, 2).prior(dense(&[2, 5, 2]))), HiddenStates::default();
    // Edges take 256 children at a time, and from 8,192 pairs on cut them into groups.
    grouped_edges: 300, on(sized(3, 270).prior(ibp(8.5, 1.0).fixed())).steps(3), Edges::default();
    thinned_edges: 3_000, on(small()), thinned_edges(0.4);
    wide_sweep: 300, on(columns(5, &vec![rounded(1.0); 70], true)), Sweep::default();
}

/// One hyperparameter is fixed, and one is free in each layer but not globally.
fn partly_fixed() -> Hyperpriors {
    let untied = TiedPrior { center: 0.8, global_spread: 0.0, layer_spread: 0.5 };
    Hyperpriors::default().fix(Hyper::WeightMean, 1.0).with(Hyper::PrecisionShape, untied)
}

fn fixed_gamma() -> Hyperpriors {
    Hyperpriors::default().fix(Hyper::PrecisionShape, 3.5).fix(Hyper::PrecisionMean, 4.0)
}

/// With N exact cells at the power t, the tempered joint is an ordinary one in which a visible precision's
/// prior has lost (1 − t)N/2 of its shape. Drawing from that makes the net a draw from the target.
fn tilt_precisions(net: &mut NetState, rng: &mut dyn Rng) -> cibp::Result<()> {
    let (priors, lost) = (net.layer_priors()[0], 0.5 * (1.0 - net.inverse_temperature()) * net.rows() as f64);
    let tilted = Gamma::new(priors.precision_shape - lost, priors.precision_rate().recip()).unwrap();
    let mut edit = net.edit();
    (0..edit.width(0)).try_for_each(|index| edit.set_precision(Unit::new(0, index), tilted.sample(rng)))?;
    edit.commit();
    Ok(())
}

fn sweep_without_births() -> impl Sampler {
    HiddenStates::default().then(Edges::default()).then(Parameters::default()).then(Hyperparameters)
}

/// As warm-up leaves it on a large, sparse net.
fn thinned_edges(scan_chance: f64) -> Edges {
    let mut edges = Edges::default();
    edges.restore_adaptation(&mut &[scan_chance][..]).unwrap();
    edges
}

/// A wrong slope may cost speed, but not exactness.
#[derive(Debug)]
struct WrongSlope;

impl UnitActivation for WrongSlope {
    fn output(&self, x: f64) -> f64 {
        (2.0 * x).sin()
    }

    fn slope(&self, x: f64) -> Option<f64> {
        Some(0.5 + x.sin())
    }
}

//! The models on which samplers are tested.

use cibp::diagnostics::Geweke;
use cibp::net::{Builder, Hyper, Hyperpriors, TiedPrior};
use cibp::prelude::*;
use cibp::prior::{Edge, FixedStructure, Hyperprior, Limits, Structure, StructurePrior};
use cibp::unit::Identity;

/// A cascade with every hyperparameter inferred. No prior is centred on 0 or 1, where a dropped term would hide.
pub fn model(data: Dataset) -> Builder {
    let tied = |center| TiedPrior { center, global_spread: 0.3, layer_spread: 0.4 };
    let centers = Hyper::ALL.into_iter().zip([0.5, 0.6, -0.4, 1.7, 2.5, 3.0]);
    let hyperpriors =
        centers.fold(Hyperpriors::default(), |all, (hyper, center)| all.with(hyper, tied(center)));
    DeepBeliefNet::builder(data)
        .prior(CascadingIbp::new(0.9, 1.4).unwrap())
        .hyperpriors(hyperpriors)
        .limits(limits(4, 1_000, 1_000_000))
}

pub fn exact_cells(rows: usize, columns: usize) -> Dataset {
    Dataset::from_matrix_as(DMatrix::zeros(rows, columns), ColumnSpec::raw()).unwrap()
}

pub fn sized(rows: usize, columns: usize) -> Builder {
    model(exact_cells(rows, columns))
}

pub fn small() -> Builder {
    sized(3, 3)
}

/// One column for each declaration. With `gaps`, every fourth cell is missing.
pub fn columns(rows: usize, specs: &[ColumnSpec], gaps: bool) -> Builder {
    let cell = |row: usize, column: usize| {
        if gaps && (row + column) % 4 == 3 { f64::NAN } else { (row % 2) as f64 }
    };
    let cells = DMatrix::from_fn(rows, specs.len(), cell);
    model(Dataset::from_matrix_with(cells, |column| Some(specs[column].clone())).unwrap())
}

/// Exact cells, of which every fourth is missing.
pub fn gappy(rows: usize, count: usize) -> Builder {
    columns(rows, &vec![ColumnSpec::raw(); count], true)
}

pub fn all_of(spec: ColumnSpec) -> Builder {
    columns(3, &[spec.clone(), spec], false)
}

pub fn rounded(step: f64) -> ColumnSpec {
    ColumnSpec::raw().step(step)
}

pub fn bounded() -> ColumnSpec {
    ColumnSpec::new(ColumnKind::Bounded { lower: -1.0, upper: 1.0 })
}

pub fn levels(kind: ColumnKind, count: u8) -> ColumnSpec {
    ColumnSpec::new(kind).levels((0..count).map(f64::from))
}

/// Columns whose cells are points, intervals, half-lines, winners and missing.
pub fn mixed(rows: usize) -> Builder {
    columns(rows, &[bounded(), levels(ColumnKind::Categorical, 3), rounded(1.0)], true)
}

/// Four rows under the codings of a skewed column with a pile at its floor, and of one with an atom in its middle.
pub fn with_atoms() -> Builder {
    let cell = |row: usize, column: usize| match (row % 2, column) {
        (0, _) => 0.0,
        (_, 0) => (row as f64 / 20.0).exp(),
        _ => (row as f64).sin(),
    };
    let coded = Dataset::from_matrix(&DMatrix::from_fn(80, 2, cell)).unwrap();
    assert!(coded.columns().iter().all(|column| column.atoms() == [0.0]));
    model(coded.with_rows(&DMatrix::zeros(4, 2)).unwrap())
}

/// A numeric input, a categorical one with gaps, and cells of three kinds.
pub fn with_inputs() -> Builder {
    let inputs = [ColumnKind::NumericInput.into(), levels(ColumnKind::CategoricalInput, 3)];
    let specs =
        [inputs.as_slice(), &[ColumnSpec::raw(), bounded(), levels(ColumnKind::Categorical, 3)]].concat();
    let cell = |row: usize, column: usize| {
        if column > 0 && (row + column) % 3 == 2 { f64::NAN } else { (row % 2) as f64 }
    };
    model(
        Dataset::from_matrix_with(DMatrix::from_fn(5, 5, cell), |column| Some(specs[column].clone()))
            .unwrap(),
    )
}

/// Two categories of 13 levels with gaps, of which the first predicts the second, and an exact and a binary column.
pub fn with_factors() -> Builder {
    let specs = [
        ColumnKind::Categorical.into(),
        ColumnKind::Categorical.into(),
        ColumnSpec::raw(),
        levels(ColumnKind::Binary, 2),
    ];
    let cell = |row: usize, column: usize| [row % 13, (row + row / 52) % 13, 0, 0][column] as f64;
    let coded =
        Dataset::from_matrix_with(DMatrix::from_fn(78, 4, cell), |column| Some(specs[column].clone()))
            .unwrap();
    assert_eq!(coded.schema().visible_units(), 2);
    let few = DMatrix::from_fn(5, 4, |row, column| if (row + column) % 3 == 0 { f64::NAN } else { 0.0 });
    model(coded.with_rows(&few).unwrap())
}

/// Columns in which every state is unbounded.
pub fn open_cells() -> Builder {
    columns(3, &[levels(ColumnKind::Binary, 2), levels(ColumnKind::Categorical, 3)], true)
}

pub fn ibp(alpha: f64, beta: f64) -> Ibp {
    Ibp::new(alpha, beta).unwrap()
}

/// An IBP whose α and β are often past their bounds.
pub fn cut_ibp() -> Ibp {
    let cut = Hyperprior::gamma(2.0, 1.5, 1.5).unwrap();
    ibp(1.0, 1.0).with_alpha_prior(cut).unwrap().with_beta_prior(cut).unwrap()
}

/// Layers of these widths, each fully connected to the next.
pub fn dense(widths: &[usize]) -> FixedStructure {
    let edges = widths.windows(2).enumerate().flat_map(|(layer, pair)| {
        (0..pair[0]).flat_map(move |child| (0..pair[1]).map(move |parent| Edge { layer, child, parent }))
    });
    FixedStructure::new(Structure::from_edges(widths[0], edges).unwrap())
}

pub fn limits(depth: usize, width: usize, edges: usize) -> Limits {
    Limits { depth, width, edges }
}

pub fn on<P: StructurePrior + Clone, A: UnitActivation + Clone>(model: Builder<P, A>) -> Geweke<P, A> {
    Geweke::new(model)
}

pub fn freeze(parts: Parts) -> impl Fn(&mut NetState, &mut dyn Rng) -> cibp::Result<()> {
    move |net, _| {
        net.freeze(parts);
        Ok(())
    }
}

/// Freezes another part in each unit of these layers.
pub fn freeze_units(
    layers: std::ops::Range<usize>,
) -> impl Fn(&mut NetState, &mut dyn Rng) -> cibp::Result<()> {
    let parts = [Parts::BIASES, Parts::WEIGHTS, Parts::PRECISIONS, Parts::STRUCTURE, Parts::VISIBLE_STATES];
    move |net, _| {
        let units: Vec<Unit> = net.units().filter(|unit| layers.contains(&unit.layer)).collect();
        units.into_iter().try_for_each(|unit| {
            let states = if unit.index.is_multiple_of(2) { Parts::HIDDEN_STATES } else { Parts::empty() };
            net.freeze_unit(unit, parts[unit.index % parts.len()] | states)
        })
    }
}

pub fn temper(net: &mut NetState, _: &mut dyn Rng) -> cibp::Result<()> {
    net.set_inverse_temperature(0.4)
}

/// As `Fit`'s default model is: units choose their activations, and weights have heavy tails.
pub fn adaptive<P: StructurePrior>(model: Builder<P>) -> Builder<P, Activation> {
    model
        .activation_choices([
            Activation::SoftRectified,
            Activation::Identity,
            Activation::Sigmoid,
            Activation::Step,
        ])
        .heavy_tailed_weights(true)
}

/// One hidden layer, most of whose units have several children.
pub fn shared_parents() -> Ibp {
    ibp(1.5, 0.5).fixed()
}

/// A cascade whose first hidden layer has several units, which share children.
pub fn well_connected() -> CascadingIbp {
    CascadingIbp::per_layer([ibp(2.0, 0.7).fixed(), ibp(0.6, 1.0).fixed()]).unwrap()
}

pub fn linear(model: Builder) -> Builder<CascadingIbp, Identity> {
    model.prior(well_connected()).activation(Identity)
}

/// With weights so large that most hidden units are pinned by their children.
pub fn steep<P: StructurePrior>(model: Builder<P>) -> Builder<P> {
    model.hyperpriors(Hyperpriors::default().fix(Hyper::WeightPrecision, 0.3))
}

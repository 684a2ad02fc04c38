//! The views through which kernels write in bulk refuse what an edit would, and leave the net whole.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cibp::net::{CellBlock, Link, Movable, Network, Products, UnitParameters};
use cibp::prelude::*;
use cibp::prior::Limits;

use crate::support::{assert_names, mixed_data, mixed_table, portrait, rng};

const ROWS: usize = 40;

/// Two parents of the first three visible units, at the limit on edges.
fn layers(visible: usize) -> Vec<Vec<UnitParameters>> {
    let mut units = vec![UnitParameters::new(0.0, 1.0); visible];
    for (child, parent) in [(0, 0), (1, 0), (2, 1)] {
        units[child] = units[child].clone().parent(parent, 0.5);
    }
    vec![units, vec![UnitParameters::new(0.0, 1.0); 2]]
}

fn net_on(data: Dataset) -> cibp::Result<DeepBeliefNet> {
    let network = Network::new(layers(data.schema().visible_units()), [Activation::Sigmoid])?;
    let limits = Limits { edges: 3, ..Limits::default() };
    DeepBeliefNet::builder(data).limits(limits).start_from(network).build(&mut rng(1))
}

#[track_caller]
fn assert_refused<T>(net: &mut NetState, cause: &str, call: impl FnOnce(&mut NetState) -> cibp::Result<T>) {
    let before = portrait(net);
    assert_names(call(net).map(drop).unwrap_err(), cause);
    assert_eq!(portrait(net), before);
    net.validate().unwrap();
}

#[test]
fn a_layer_takes_only_valid_parameters_and_edges() -> cibp::Result<()> {
    let mut net = net_on(mixed_data(ROWS as u32))?;
    net.freeze_unit(Unit::new(0, 1), Parts::BIASES)?;
    type Change = fn(&mut [UnitParameters]);
    let faults: [(&str, Change); 8] = [
        ("NaN", |units| units[0].parents[0].weight = f64::NAN),
        ("precision", |units| units[0].precision = 0.0),
        ("frozen", |units| units[1].bias = 1.0),
        ("frozen", |units| units[0].activation = 1),
        ("needs a child", |units| units[2].parents.clear()),
        ("two edges", |units| units[0].parents.push(Link { unit: 0, weight: 1.0 })),
        ("parent", |units| units[0].parents[0].unit = 2),
        ("edges", |units| units[0].parents.push(Link { unit: 1, weight: 1.0 })),
    ];
    let update = |net: &mut NetState, change: Change| {
        net.update_layer(0, Products::AllPairs, |layer, units| {
            assert!(layer.moments.gram(2).is_empty() && layer.moments.cross(units.len()).is_empty());
            change(units);
            Ok(())
        })
    };
    faults.into_iter().for_each(|(cause, change)| assert_refused(&mut net, cause, |net| update(net, change)));
    assert_refused(&mut net, "layer", |net| net.update_layer(2, Products::Edges, |_, _| Ok(())));

    update(&mut net, |units| units[0].parents[0].unit = 1)?;
    assert_eq!(net.child_counts().of_parents(0), [1, 2]);
    net.validate()
}

#[test]
fn cells_take_only_states_that_meet_them() -> cibp::Result<()> {
    let mut net = net_on(mixed_data(ROWS as u32))?;
    let only = |column: usize| {
        move |_: &NetState, own: usize| if own == column { Movable::All } else { Movable::None }
    };
    let set_to = |value: f64| move |block: &mut CellBlock<'_>| block.states_mut(0).fill(value);
    for (column, value) in (0..4).flat_map(|column| [(column, 50.0), (column, f64::NAN)]) {
        assert_refused(&mut net, "its cell", |net| {
            net.update_cells(&mut rng(2), only(column), set_to(value))
        });
    }
    let before = portrait(&net);
    let panics = |_: &mut CellBlock<'_>| panic!("a caller's kernel");
    assert!(catch_unwind(AssertUnwindSafe(|| net.update_cells(&mut rng(2), only(2), panics))).is_err());
    assert_eq!(net.update_cells(&mut rng(2), |_, _| Movable::All, |_| {})?, 4);
    net.freeze(Parts::VISIBLE_STATES);
    assert_eq!(net.update_cells(&mut rng(2), |_, _| Movable::All, set_to(50.0))?, 0);
    net.freeze(Parts::empty());
    assert_eq!(portrait(&net), before);
    Ok(())
}

#[test]
fn effects_and_levels_keep_every_cell_met() -> cibp::Result<()> {
    let site = [("site", ColumnKind::CategoricalInput.into())];
    let mut net = net_on(Dataset::from_table_with(&mixed_table(ROWS as u32), &site)?)?;
    let (effects, scales) = ([0.5, -1.0, 2.0].repeat(3), [0.0; 3]);
    assert_refused(&mut net, "effects", |net| net.set_effects(&effects[1..], &scales));
    assert_refused(&mut net, "NaN", |net| net.set_effects(&[f64::NAN; 9], &scales));
    assert_refused(&mut net, "its cell", |net| net.set_effects(&[1e300; 9], &scales));
    net.set_effects(&effects, &scales)?;
    assert!(net.effects().iter().eq(&effects) && net.ln_effect_scales().iter().eq(&scales));
    net.validate()?;

    // Row 2 lacks its site, and row 0 does not.
    let (old, states) = (usize::from(net.input_levels(3)[2]), net.states(0).row(2).transpose());
    let new = (old + 1) % 3;
    assert_refused(&mut net, "missing", |net| net.set_input_level(0, 3, new, states.as_slice()));
    assert_refused(&mut net, "its cell", |net| net.set_input_level(2, 3, new, states.as_slice()));
    net.set_input_level(2, 3, new, states.add_scalar(effects[old] - effects[new]).as_slice())?;
    assert_eq!(usize::from(net.input_levels(3)[2]), new);
    net.freeze(Parts::VISIBLE_STATES);
    assert_refused(&mut net, "frozen", |net| net.set_effects(&[0.0; 9], &scales));
    Ok(())
}

#[test]
fn all_units_are_replaced_only_by_a_valid_net() -> cibp::Result<()> {
    let mut net = DeepBeliefNet::builder(mixed_data(ROWS as u32)).build(&mut rng(1))?;
    let (visible, states) = (net.width(0), |value: f64| vec![vec![value; 2 * ROWS]]);
    assert_refused(&mut net, "layers", |net| net.replace_units(Vec::new(), Vec::new(), &mut rng(2)));
    assert_refused(&mut net, "visible", |net| net.replace_units(layers(3), states(0.0), &mut rng(2)));
    assert_refused(&mut net, "NaN", |net| net.replace_units(layers(visible), states(f64::NAN), &mut rng(2)));
    net.replace_units(layers(visible), states(0.0), &mut rng(2))?;
    assert_eq!(net.hidden_widths(), [2]);
    net.freeze_unit(Unit::new(1, 0), Parts::BIASES)?;
    assert_refused(&mut net, "frozen", |net| net.replace_units(layers(visible), states(1.0), &mut rng(2)));
    Ok(())
}

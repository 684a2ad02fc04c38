//! A sampler moves exactly the parts that it says it does, and never a frozen one.

use cibp::net::UnitId;
use cibp::prelude::*;
use cibp::sampler::{
    Births, Edges, HiddenStates, Hyperparameters, Parameters, Ridges, RowJumps, Shears, UnitTypes,
    VisibleStates, WideStart,
};

use crate::models::*;

const NETS: usize = 150;

fn samplers() -> Vec<Box<dyn Sampler>> {
    vec![
        Box::new(HiddenStates::default()),
        Box::new(HiddenStates::multiple_try(5).unwrap()),
        Box::new(HiddenStates::slice()),
        Box::new(VisibleStates::default()),
        Box::new(RowJumps::everywhere()),
        Box::new(Ridges::default()),
        Box::new(UnitTypes::default().repeated(8)),
        Box::new(Shears::default().repeated(100)),
        Box::new(Births::default()),
        Box::new(Births::from_prior()),
        Box::new(Edges::default()),
        Box::new(Parameters::default()),
        Box::new(Parameters::one_at_a_time()),
        Box::new(Hyperparameters),
        Box::new(WideStart::default()),
        Box::new(Sweep::default()),
        Box::new(Sweep::paper()),
    ]
}

fn part_if(differs: bool, part: Parts) -> Parts {
    if differs { part } else { Parts::empty() }
}

/// The parts in which a unit that is in both nets differs.
fn moved_in(id: UnitId, nets: [&NetState; 2]) -> Option<Parts> {
    let read = |net: &NetState| {
        let unit = net.find(id)?;
        let own = net.unit(unit).ok()?.clone();
        let mut edges: Vec<_> =
            own.parents.iter().map(|link| (net.ids(unit.layer + 1)[link.unit], link.weight)).collect();
        edges.sort_by_key(|edge| edge.0);
        Some((unit.layer, own, edges, net.unit_states(unit).ok()?.to_vec()))
    };
    let ((layer, old, old_edges, old_states), (_, new, new_edges, new_states)) =
        (read(nets[0])?, read(nets[1])?);
    let reweighted = old_edges.iter().any(|old| new_edges.iter().any(|new| old.0 == new.0 && old.1 != new.1));
    Some(
        part_if(
            !old_edges.iter().map(|edge| edge.0).eq(new_edges.iter().map(|edge| edge.0)),
            Parts::STRUCTURE,
        ) | part_if(reweighted, Parts::WEIGHTS)
            | part_if(old.bias != new.bias, Parts::BIASES)
            | part_if((old.precision, old.activation) != (new.precision, new.activation), Parts::PRECISIONS)
            | part_if(
                old_states != new_states,
                if layer == 0 { Parts::VISIBLE_STATES } else { Parts::HIDDEN_STATES },
            ),
    )
}

/// Only a layer that keeps a unit is sure to have kept its hyperparameters.
fn moved_hyperparameters(layer: usize, [old, new]: [&NetState; 2]) -> Parts {
    let own = |net: &NetState| (net.layer_priors()[layer], *net.global_priors());
    let of_structure = |net: &NetState| net.structure_prior().hyperparameters(layer);
    part_if(own(old) != own(new), Parts::HYPERPARAMETERS)
        | part_if(of_structure(old) != of_structure(new), Parts::STRUCTURE_HYPERPARAMETERS)
}

/// Everything that one step moves in any of many nets. It checks each unit's frozen parts on the way.
fn moved_by(
    sampler: &mut dyn Sampler,
    prepare: impl Fn(&mut NetState, &mut dyn Rng) -> cibp::Result<()>,
) -> cibp::Result<Parts> {
    let (mut rng, mut moved) = (StdRng::seed_from_u64(1), Parts::empty());
    for _ in 0..NETS {
        let mut old = adaptive(mixed(3)).draw_from_prior(&mut rng)?;
        prepare(&mut old, &mut rng)?;
        let mut new = old.clone();
        new.step(sampler, &mut rng)?;
        for unit in old.units() {
            let frozen = old.frozen_in(unit);
            match moved_in(old.ids(unit.layer)[unit.index], [&old, &new]) {
                Some(own) => {
                    assert!(
                        !own.intersects(frozen),
                        "{} moved {own:?} with {frozen:?} frozen",
                        sampler.name()
                    );
                    moved |= own | moved_hyperparameters(unit.layer, [&old, &new]);
                }
                None => assert_eq!(frozen, old.frozen(), "{} removed a frozen unit", sampler.name()),
            }
        }
    }
    Ok(moved)
}

#[test]
fn each_sampler_moves_what_it_declares() -> cibp::Result<()> {
    for mut sampler in samplers() {
        assert_eq!(moved_by(&mut *sampler, freeze(Parts::empty()))?, sampler.moves(), "{}", sampler.name());
    }
    Ok(())
}

#[test]
fn freezing_a_part_stops_it_and_no_other() -> cibp::Result<()> {
    for part in Parts::all() {
        let stopped = part | part_if(part == Parts::WEIGHTS, Parts::STRUCTURE);
        for mut sweep in [Sweep::default(), Sweep::paper()] {
            assert_eq!(moved_by(&mut sweep, freeze(part))?, !stopped);
        }
    }
    Ok(())
}

#[test]
fn freezing_parts_of_some_units_leaves_the_rest_free() -> cibp::Result<()> {
    for mut sampler in samplers() {
        assert_eq!(moved_by(&mut *sampler, freeze_units(0..2))?, sampler.moves(), "{}", sampler.name());
    }
    Ok(())
}

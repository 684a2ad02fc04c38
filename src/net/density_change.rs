//! The change in density that an edit has made, from its log.

use super::change::Change;
use super::{Edit, Unit, UnitId};

/// The part of a unit's log density that a change can alter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Term {
    Whole,
    Parameters,
    Row(usize),
}

/// One term to evaluate. Its unit goes by id, since it may have moved or died.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Touched {
    layer: usize,
    id: UnitId,
    term: Term,
}

impl Edit<'_> {
    /// The change in [`ln_joint`](super::NetState::ln_joint) since the edit began. It reads only the units
    /// that the edit touches, and for a state in one row only that row.
    pub fn ln_density_change(&mut self) -> f64 {
        let (mut touched, mut redo, mut restructured) = (Vec::new(), Vec::new(), false);
        // The net is wound back to its start, read there, and wound forward again.
        while let Some(change) = self.undo.pop() {
            let before = self.edges;
            self.list_touched(&change, &mut touched);
            restructured |= matches!(change, Change::Activation(..));
            redo.push(self.net.apply(change));
            restructured |= before != self.edges;
        }
        // Sorted, a unit's whole term comes first and takes in its other terms.
        touched.sort_unstable();
        touched.dedup_by(|next, kept| next == kept || *kept == Touched { term: Term::Whole, ..*next });
        let before = self.ln_terms(&touched, restructured);
        redo.into_iter().rev().for_each(|change| self.record(change));
        self.resume_any_panic();
        let change = self.ln_terms(&touched, restructured) - before;
        if change.is_nan() { f64::NEG_INFINITY } else { change }
    }

    fn list_touched(&self, change: &Change, touched: &mut Vec<Touched>) {
        let named =
            |unit: Unit, term| Touched { layer: unit.layer, id: self.ids(unit.layer)[unit.index], term };
        let family = |unit, term| {
            self.children(unit).map(|(child, _)| child).chain([unit]).map(move |unit| named(unit, term))
        };
        match *change {
            Change::Bias(unit, _) | Change::Precision(unit, _) | Change::Weight { child: unit, .. } => {
                touched.push(named(unit, Term::Whole))
            }
            Change::State { unit, row, .. } => touched.extend(family(unit, Term::Row(row))),
            Change::States(unit, _) | Change::Activation(unit, _) => {
                touched.extend(family(unit, Term::Whole))
            }
            Change::Hyper { layer, .. } => touched.extend(self.ids(layer).iter().map(|&id| Touched {
                layer,
                id,
                term: Term::Parameters,
            })),
            Change::Push { layer, id, .. } => touched.push(Touched { layer, id, term: Term::Whole }),
            Change::Pop { layer } => {
                touched.push(named(Unit::new(layer, self.width(layer) - 1), Term::Whole))
            }
            Change::Swap { .. } => {}
        }
    }

    fn ln_terms(&self, touched: &[Touched], restructured: bool) -> f64 {
        let ln_term = |&Touched { layer, id, term }: &Touched| {
            let unit = Unit::new(layer, self.ids(layer).iter().position(|&own| own == id)?);
            let precision = self.power_in(layer) * self.layer(layer)[unit.index].precision;
            Some(match term {
                Term::Whole => self.ln_parameters(unit) + self.ln_states(unit, self.inverse_temperature),
                Term::Parameters => self.ln_parameters(unit),
                Term::Row(row) => -0.5 * precision * self.squared_error(unit, row..row + 1),
            })
        };
        let structure = if restructured { self.ln_structure() } else { 0.0 };
        touched.iter().filter_map(ln_term).sum::<f64>() + structure + self.ln_hyperparameters()
    }
}

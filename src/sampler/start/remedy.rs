//! New parents for the columns that a net is found not to fit.

use faer::MatRef;
use rand::Rng;

use super::bends;
use super::clusters::{Clusters, Misfit};
use super::draft::Draft;
use super::switches::Switches;
use crate::error::Result;
use crate::net::{NetState, Unit};

/// Bent units for each visible one, and the most clusters with which their need is judged.
const BENDS_PER_UNIT: usize = 2;
const CLUSTERS_FOR_BENDS: usize = 16;
/// Even a surface in three columns gains from this many, if each has so many rows to pay for it.
const FEWEST_BENDS: usize = 24;
const ROWS_PER_BEND: usize = 20;
/// A posterior averages over the rows' clusters, so it gains from more of them than a single fit does.
const CLUSTERS_PER_NEEDED: usize = 2;
const FEWEST_ROWS_PER_CLUSTER: usize = 4;
/// The units that one remedy adds have at most this many states.
const MOST_STATES: usize = 1 << 26;

/// With the activations that it is built from.
#[derive(Clone, Copy)]
pub(super) enum Remedy {
    Bends(usize),
    Mixture(Switches),
}

impl Remedy {
    /// Each is `None` if the net's activations or prior do not allow it.
    pub fn bends(net: &NetState) -> Option<Self> {
        (0..net.activation_choices())
            .find(|&choice| net.chosen_activation(1, choice).is_ok_and(|f| !f.is_identity()))
            .map(Self::Bends)
    }

    pub fn mixture(net: &NetState) -> Option<Self> {
        let has_two_layers = net.limits().depth > 1 && net.structure_prior().allows_parents(1);
        if has_two_layers { Switches::of(net).map(Self::Mixture) } else { None }
    }

    /// Replaces the parents of each set of visible units that misfits, but for the `exempt` ones.
    pub fn apply(self, net: &mut NetState, widest: usize, exempt: &[usize], rng: &mut dyn Rng) -> Result<()> {
        let mut room = widest.min(net.limits().width).min(MOST_STATES / net.rows());
        let most = if let Self::Bends(_) = self { room.min(CLUSTERS_FOR_BENDS) } else { room };
        for misfit in Misfit::all(net, most, exempt, rng)? {
            let wanted = if let Self::Bends(_) = self {
                (BENDS_PER_UNIT * misfit.units.len()).max(FEWEST_BENDS.min(net.rows() / ROWS_PER_BEND))
            } else {
                (CLUSTERS_PER_NEEDED * misfit.size).min(net.rows() / FEWEST_ROWS_PER_CLUSTER)
            };
            let mut edit = net.edit();
            for unit in misfit.units.iter().map(|&index| Unit::new(0, index)) {
                while let Some(parent) = edit.unit(unit)?.parents.last().map(|link| link.unit) {
                    edit.remove_edge(unit, parent)?;
                }
                // The old precision would pin the first weights to a fit that is gone.
                edit.set_precision(unit, edit.unit(unit)?.precision.min(1.0).max(edit.precision_bounds().0))?;
            }
            let mut draft = Draft::of(&edit, widest);
            // A switch has an edge from above too, and needs room for that parent.
            let size = wanted.min(room).min(draft.room(&edit, 0, misfit.units.len() + 1));
            let fits = size > 1 && (matches!(self, Self::Bends(_)) || draft.room(&edit, 1, size) > 0);
            let Some(clusters) = fits.then(|| misfit.cluster(size, rng)).flatten() else { continue };
            self.add(&edit, &clusters, &mut draft, rng);
            edit.commit();
            draft.install(net, rng)?;
            room -= size;
        }
        Ok(())
    }

    fn add(self, net: &NetState, clusters: &Clusters, draft: &mut Draft, rng: &mut dyn Rng) {
        let Clusters { units, mixture, labels, cloud } = clusters;
        for (row, gaps) in cloud.gaps.iter().enumerate() {
            gaps.iter().for_each(|&axis| draft.fill(net, units[axis], row, cloud.points[(axis, row)]));
        }
        match self {
            Self::Bends(choice) => bends::add(clusters, choice, draft, rng),
            Self::Mixture(switches) => {
                switches.add(net, clusters, draft, rng);
                let residuals = (&cloud.points - mixture.means.select_columns(labels)).transpose();
                let residuals =
                    MatRef::from_column_major_slice(residuals.as_slice(), net.rows(), units.len());
                draft.add_parents(net, 0, units, residuals, rng);
            }
        }
    }
}

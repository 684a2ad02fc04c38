//! A pass over the hidden units of one block of rows.

use super::carry::{Carrier, stiff_units};
use super::draws::Draws;
use super::site::SiteMove;
use super::sums::Sums;
use super::wiring::Wiring;
use crate::error::Result;
use crate::math::lanes::{Lanes, Wide, with_simd};
use crate::math::parallel::Stream;
use crate::net::{RowBlock, Unit};
use crate::sampler::Report;
use crate::unit::{Activations, MOST_CHOICES};

/// A summed-out layer gives the gradients of this many units at once, so that each output is loaded a quarter as often.
const GROUP: usize = 4;

/// What the passes over one block keep up to date.
#[derive(Default)]
pub(crate) struct Scan {
    pub sums: Sums,
    /// A buffer for the [`Carrier`].
    carried: Vec<Lanes>,
}

impl Scan {
    /// Updates each free hidden unit once, from the lowest layer up, with the visible layer's
    /// precisions multiplied by each lane's `power`. `pass` numbers the passes.
    pub fn pass(
        &mut self,
        wiring: &Wiring,
        activations: &dyn Activations,
        block: &mut RowBlock,
        (site_move, pass): (SiteMove, usize),
        power: &Lanes,
        rng: &mut Stream,
    ) -> Result<Report> {
        let mut draws = Draws::new(block.rows.len(), rng);
        for layer in 1..wiring.occupied {
            let power = if layer == 1 { power } else { &Lanes::splat(1.0) };
            let mut plans = [const { None }; MOST_CHOICES];
            with_simd!(simd => {
                let is_coupled = layer == 1 && !wiring.coupling.is_empty();
                for group in wiring.layers[layer].order.chunks(GROUP) {
                    let mut gradients = [Wide::splat(simd, 0.0); GROUP];
                    if is_coupled {
                        gradients = self.sums.coupled_gradients(simd, wiring, block, group);
                    }
                    for (at, &index) in group.iter().enumerate() {
                        let unit = Unit::new(layer, index);
                        let gradient = if is_coupled { gradients[at] } else { self.sums.gradient(simd, wiring, block, unit) };
                        let mut site = self.sums.site(gradient, wiring, block, unit, power);
                        let (choice, old_output) = (wiring.layers[layer].activations[index], site.output);
                        let plan = plans[choice].get_or_insert_with(|| site_move.plan(activations.of(layer, choice), pass));
                        site.update(plan, unit, &mut draws)?;
                        self.sums.keep(simd, wiring, block, unit, &site);
                        // The group's later gradients were taken before this unit moved.
                        if is_coupled {
                            for (gradient, &later) in gradients.iter_mut().zip(group).skip(at + 1) {
                                *gradient = *gradient + (site.output - old_output) * wiring.coupling_of(index)[later];
                            }
                        }
                    }
                }
                Ok::<_, crate::Error>(())
            })?;
        }
        if site_move == SiteMove::Carrying {
            let mut carrier = Carrier { wiring, activations, power, pass, old_states: &mut self.carried };
            for top in stiff_units(wiring) {
                with_simd!(simd => carrier.carry(simd, top, &mut self.sums, block, &mut draws))?;
            }
        }
        Ok(draws.report())
    }
}

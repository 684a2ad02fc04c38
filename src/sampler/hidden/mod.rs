//! Updates of the hidden states, one unit at a time in a whole block of rows at once.

mod carry;
mod draws;
mod scan;
mod site;
mod sums;
mod wiring;

use std::cell::Cell;

use rand::{Rng, RngExt};

pub(crate) use scan::Scan;
pub(crate) use site::SiteMove;
pub(crate) use wiring::Wiring;

use super::{Report, Sampler};
use crate::error::{Result, check};
use crate::math::lanes::Lanes;
use crate::math::parallel::{self, Scratch};
use crate::net::{NetState, Parts};

const MOST_TRIES: usize = 1_000;
/// The share of warm-up in which every uphill proposal is accepted.
const CLIMBING_SHARE: f64 = 0.1;

thread_local!(static SCAN: Cell<Scan> = Cell::default());

/// Updates every hidden state given its parents and children, by SIMD across rows and threads across blocks of rows.
///
/// The default linearises the activation at the present state, which makes the state's conditional
/// Gaussian, and proposes from that with over-relaxation (Adler 1981). A proposal from the unit's
/// prior follows in one pass of four, which jumps between modes and serves activations without a slope. Both are
/// corrected by Metropolis-Hastings. A linear unit's conditional is that Gaussian, so it takes only the over-relaxed
/// step. For the first tenth of warm-up it also accepts every uphill proposal.
///
/// With the unit's precision ν and its children's Σ νw² = c, the Gaussian has the precision
/// ν + c f′(x)². `docs/sampler.md` has its mean and both ratios.
///
/// **Cost.** Rows × edges for each pass.
#[derive(Debug, Clone)]
pub struct HiddenStates {
    site_move: SiteMove,
    passes: usize,
    wiring: Scratch<Wiring>,
}

impl Default for HiddenStates {
    fn default() -> Self {
        Self::of(SiteMove::Guided)
    }
}

impl HiddenStates {
    /// The paper's update: multiple-try Metropolis (Liu, Liang and Wong 2000) with this many
    /// proposals from the unit's prior.
    ///
    /// # Errors
    /// Unless it is from 1 to 1,000.
    pub fn multiple_try(tries: usize) -> Result<Self> {
        check::that(
            (1..=MOST_TRIES).contains(&tries),
            "the number of tries",
            tries as f64,
            "from 1 to 1,000",
        )?;
        Ok(Self::of(SiteMove::MultipleTry(tries)))
    }

    /// Slice sampling with stepping out (Neal 2003). It needs no slope, and is not vectorised.
    pub fn slice() -> Self {
        Self::of(SiteMove::Slice)
    }

    /// The default, and then a move of each unit of the second hidden layer that its children pin to a fifth of its
    /// noise or less. They follow it, keeping their own noise. [Queries](crate::posterior::Query) move rows in this way.
    pub fn carrying() -> Self {
        Self::of(SiteMove::Carrying)
    }

    /// The passes over all units in each step. They share their set-up, so this is cheaper than repeating the step.
    #[must_use]
    pub fn passes(self, passes: usize) -> Self {
        Self { passes, ..self }
    }

    fn of(site_move: SiteMove) -> Self {
        Self { site_move, passes: 1, wiring: Scratch::default() }
    }

    fn run(&mut self, site_move: SiteMove, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
        if net.depth() == 0 || net.frozen().contains(Parts::HIDDEN_STATES) {
            return Ok(Report::default());
        }
        let wiring = &mut self.wiring.0;
        wiring.connect(net.depth() + 1, |layer| net.layer(layer), |_| true);
        wiring.sum_out_visible(net.layer(0));
        wiring.shuffle(|unit| !net.frozen_in(unit).contains(Parts::HIDDEN_STATES), rng);

        // Not every pass proposes from the prior, so the count of passes starts anywhere.
        let (wiring, passes, first_pass) = (&*wiring, self.passes, usize::from(rng.random::<u8>()));
        net.update_rows(rng, |net, block, rng| {
            let (rng, power) =
                (&mut parallel::stream(rng.next_u64(), 0), Lanes::splat(net.inverse_temperature()));
            parallel::with_scratch(&SCAN, |scan| {
                scan.sums.mask(wiring, &[]);
                scan.sums.load(wiring, |layer| net.layer(layer), block);
                let pass = |pass| {
                    scan.pass(
                        wiring,
                        net.model.activations(),
                        block,
                        (site_move, first_pass + pass),
                        &power,
                        rng,
                    )
                };
                (0..passes).map(pass).sum()
            })
        })
    }
}

impl Sampler for HiddenStates {
    fn describe(&self) -> String {
        format!("HiddenStates({:?}, {} passes)", self.site_move, self.passes)
    }

    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
        self.run(self.site_move, net, rng)
    }

    fn warm_up_step(&mut self, net: &mut NetState, progress: f64, rng: &mut dyn Rng) -> Result<Report> {
        let climbs = self.site_move == SiteMove::Guided && progress < CLIMBING_SHARE;
        self.run(if climbs { SiteMove::Climbing } else { self.site_move }, net, rng)
    }

    fn moves(&self) -> Parts {
        Parts::HIDDEN_STATES
    }
}

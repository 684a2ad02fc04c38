//! A wide, deep starting point, built from the data.

mod bends;
mod clusters;
mod draft;
mod layers;
mod remedy;
mod sums;
mod switches;

use faer::MatRef;
use rand::Rng;

use super::{Report, Sampler, VisibleStates};
use crate::error::Result;
use crate::net::{NetState, Parts};
use draft::Draft;
use remedy::Remedy;
use sums::Sum;

type Check = (f64, fn(&NetState) -> Option<Remedy>);

/// The shares of warm-up after which the net is checked against the data, and the remedy for a misfit at each.
const CHECKS: [Check; 2] = [(0.15, Remedy::bends), (0.5, Remedy::mixture)];
/// Saved once for each check that is still to come. No other built-in kernel saves a negative number.
const CHECK_IS_DUE: f64 = -1.0;

/// A warm-up move that gives an empty net a stack of hidden layers, each built from the one below.
///
/// Where a few principal components stand out from the noise, they become the next layer, rotated by
/// varimax to be sparse. A random number more are added, so chains start at different widths. Where a wide
/// layer has many, as images do, each new unit instead stands for a small group of correlated columns. Columns
/// that add up exactly, as a questionnaire's items and their total do, get step units that count their levels.
///
/// Twice during warm-up it compares the data with the net's fantasies, in each set of dependent columns. If some lie in
/// clumps or on curves that the net has missed, it gives them new parents: the first time a layer of bent units, and
/// the second time a mixture. A mixture needs an activation shaped like the sigmoid.
///
/// It acts only on a net that began warm-up with no hidden unit and nothing frozen, under a prior without an affinity.
/// Its exact step does nothing.
#[derive(Debug, Clone, Copy)]
pub struct WideStart {
    widest: usize,
    /// How many of the `CHECKS` are still to come.
    checks_left: usize,
}

impl Default for WideStart {
    fn default() -> Self {
        Self::at_most(Self::WIDEST)
    }
}

impl WideStart {
    pub(crate) const WIDEST: usize = 640;

    /// With at most this many units in a layer. The default is 640.
    pub fn at_most(widest: usize) -> Self {
        Self { widest, checks_left: 0 }
    }

    fn grow(self, net: &mut NetState, rng: &mut dyn Rng) -> Result<()> {
        let (mut draft, sums) = (Draft::of(net, self.widest), self.sums(net));
        if let Some(step) = switches::step_choice(net) {
            sums::add_steps(net, &sums, step, &mut draft, rng);
        }
        let summed = Sum::units(&sums, net.data());
        let others: Vec<usize> = (0..net.width(0)).filter(|unit| !summed.contains(unit)).collect();
        let selected = (!summed.is_empty()).then(|| net.states(0).select_columns(&others));
        let states = selected.as_ref().map_or(&net.layers[0].states[..], |states| states.as_slice());
        draft.add_parents(
            net,
            0,
            &others,
            MatRef::from_column_major_slice(states, net.rows(), others.len()),
            rng,
        );
        draft.add_layers(net, rng);
        if draft.width(1) > 0 {
            // Cells at a bound all begin with one state. Fitted as they are, a column of them would seem noiseless, and stay so.
            net.step(&mut VisibleStates::default(), rng)?;
            draft.install(net, rng)?;
        }
        Ok(())
    }

    /// The exact sums among the columns, if the model has step units for them.
    fn sums(self, net: &NetState) -> Vec<Sum> {
        let has_room = self.widest > 0 && net.birth_rate(0) > 0.0;
        if has_room && switches::step_choice(net).is_some() { Sum::all(net.data()) } else { Vec::new() }
    }
}

impl Sampler for WideStart {
    fn step(&mut self, _net: &mut NetState, _rng: &mut dyn Rng) -> Result<Report> {
        Ok(Report::default())
    }

    fn warm_up_step(&mut self, net: &mut NetState, progress: f64, rng: &mut dyn Rng) -> Result<Report> {
        let is_free = |net: &NetState| net.units().all(|unit| net.frozen_in(unit).is_empty());
        if progress == 0.0 && net.depth() == 0 && is_free(net) && net.structure_prior().affinity().is_none() {
            self.grow(net, rng)?;
            self.checks_left = if self.widest > 0 { CHECKS.len() } else { 0 };
        } else if let Some(&(due, remedy)) = CHECKS.get(CHECKS.len() - self.checks_left)
            && progress >= due
            && is_free(net)
        {
            self.checks_left -= 1;
            if let Some(remedy) = remedy(net) {
                let summed = Sum::units(&self.sums(net), net.data());
                remedy.apply(net, self.widest, &summed, rng)?;
            }
        }
        Ok(Report::default())
    }

    fn end_warm_up(&mut self) {
        self.checks_left = 0;
    }

    fn save_adaptation(&self, saved: &mut Vec<f64>) {
        saved.extend(std::iter::repeat_n(CHECK_IS_DUE, self.checks_left));
    }

    fn restore_adaptation(&mut self, saved: &mut &[f64]) -> Result<()> {
        self.checks_left =
            saved.iter().take(CHECKS.len()).take_while(|&&value| value == CHECK_IS_DUE).count();
        *saved = &saved[self.checks_left..];
        Ok(())
    }

    fn moves(&self) -> Parts {
        Parts::empty()
    }
}

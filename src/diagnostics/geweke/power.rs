//! Whether a test saw enough moves to have found a bias.

use std::fmt;

/// A kind of change must show in a quarter as many chains as were asked for, within these bounds. With 500
/// changes, a kernel that goes one way twice as often as the other has an expected |z| of 7.5.
const FEWEST_CHANGES: usize = 100;
const MOST_CHANGES: usize = 1_000;
/// The chains that were asked for are run at most so many times over.
const MOST_BATCHES: usize = 50;

/// In how many chains of a [Geweke test](super::Geweke) the sampler changed something.
///
/// A test has power if the sampler moved in enough chains. If it ever changed a width or a number of edges,
/// it must have done that in enough chains too, or its other moves would vouch for those.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Power {
    /// Chains in which anything moved.
    pub moved: usize,
    /// Chains that ended with another width, in the layer where most did.
    pub widths: usize,
    /// Likewise for the number of edges.
    pub edges: usize,
    /// How many are enough: a quarter of the chains asked for, but from 100 to 1,000.
    pub needed: usize,
}

impl Power {
    pub(super) fn new(asked: usize, moved: usize, widths: usize, edges: usize) -> Self {
        Self { moved, widths, edges, needed: (asked / 4).clamp(FEWEST_CHANGES, MOST_CHANGES) }
    }

    /// Whether there were enough.
    pub fn is_enough(&self) -> bool {
        self.weakest().1 >= self.needed
    }

    /// The rule sees no sign of any change, so it does not alter the rate of false alarms.
    pub(super) fn calls_for_more(&self, batches: usize) -> bool {
        // A few more than were seen may be expected by chance.
        let is_in_reach = (self.weakest().1 + 3) * MOST_BATCHES >= self.needed * batches;
        !self.is_enough() && is_in_reach && batches < MOST_BATCHES
    }

    fn weakest(&self) -> (&'static str, usize) {
        let structural = [("changed a width", self.widths), ("changed the edges", self.edges)];
        let seen = structural.into_iter().filter(|&(_, chains)| chains > 0);
        seen.fold(("moved", self.moved), |weakest, next| if next.1 < weakest.1 { next } else { weakest })
    }
}

impl fmt::Display for Power {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (what, chains) = self.weakest();
        write!(f, "the sampler {what} in {chains} chains, and the test needs {}", self.needed)
    }
}

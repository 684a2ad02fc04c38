//! The generator of a pass, and the count of what it decided.

use fearless_simd::Simd;

use crate::math::lanes::{Lanes, Wide, with_simd};
use crate::math::parallel::Stream;
use crate::sampler::Report;

/// Normals are drawn this many blocks at a time. Drawn one by one, each would hold up the step that needs it.
const POOL: usize = 8;

pub(super) struct Draws<'a> {
    /// The lanes that hold rows. What the others get does not matter, so long as it is finite.
    pub live: usize,
    pub rng: &'a mut Stream,
    normals: [Lanes; POOL],
    normals_left: usize,
    proposed: usize,
    accepted: Lanes,
}

impl<'a> Draws<'a> {
    pub fn new(live: usize, rng: &'a mut Stream) -> Self {
        Self {
            live,
            rng,
            normals: Default::default(),
            normals_left: 0,
            proposed: 0,
            accepted: Lanes::default(),
        }
    }

    #[inline(always)]
    pub fn normals(&mut self) -> &Lanes {
        if self.normals_left == 0 {
            self.refill();
        }
        self.normals_left -= 1;
        &self.normals[self.normals_left]
    }

    #[inline(never)]
    fn refill(&mut self) {
        let mut rng = self.rng.clone();
        with_simd!(simd => for pair in self.normals.as_chunks_mut().0 {
            let [first, second] = Wide::splat(simd, 0.0).normals(&mut rng);
            *pair = [first.store(), second.store()];
        });
        (*self.rng, self.normals_left) = (rng, POOL);
    }

    /// Counts a proposal in every lane, accepted where `taken` is 1.
    #[inline(always)]
    pub fn count<S: Simd>(&mut self, taken: Wide<S>) {
        self.accepted = (taken.reload(&self.accepted) + taken).store();
        self.proposed += 1;
    }

    pub fn report(&self) -> Report {
        let accepted = self.accepted[..self.live].iter().sum::<f64>() as u64;
        Report { proposed: (self.proposed * self.live) as u64, accepted, ..Report::default() }
    }
}

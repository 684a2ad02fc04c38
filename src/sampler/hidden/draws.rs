//! The random numbers of a pass, and the count of what they decided.

use rand::RngExt;

use crate::math::draw;
use crate::math::lanes::Lanes;
use crate::math::parallel::Stream;
use crate::sampler::Report;

/// Blocks of numbers drawn at a time. A tight loop keeps the generator in registers, and a SIMD
/// load of values that were only just stored one by one would stall.
const POOL: usize = 8;

#[derive(Default)]
pub(super) struct Pools {
    normals: Pool,
    uniforms: Pool,
}

#[derive(Default)]
struct Pool {
    blocks: [Lanes; POOL],
    left: usize,
}

impl Pool {
    #[inline(always)]
    fn take(&mut self, live: usize, rng: &mut Stream, draw: impl Fn(&mut Stream) -> f64) -> &Lanes {
        if self.left == 0 {
            self.refill(live, rng, draw);
        }
        self.left -= 1;
        &self.blocks[self.left]
    }

    #[inline(never)]
    fn refill(&mut self, live: usize, rng: &mut Stream, draw: impl Fn(&mut Stream) -> f64) {
        let mut local = rng.clone();
        for block in &mut self.blocks {
            block[..live].iter_mut().for_each(|lane| *lane = draw(&mut local));
        }
        (*rng, self.left) = (local, POOL);
    }
}

pub(super) struct Draws<'a> {
    /// The lanes that hold rows. What the others get does not matter, so long as it is finite.
    pub live: usize,
    pub rng: &'a mut Stream,
    pools: &'a mut Pools,
    pub proposed: usize,
    pub accepted: Lanes,
}

impl<'a> Draws<'a> {
    pub fn new(live: usize, pools: &'a mut Pools, rng: &'a mut Stream) -> Self {
        // What is left over came from another block's generator.
        (pools.normals.left, pools.uniforms.left) = (0, 0);
        Self { live, rng, pools, proposed: 0, accepted: Lanes::default() }
    }

    #[inline(always)]
    pub fn normals(&mut self) -> &Lanes {
        self.pools.normals.take(self.live, self.rng, draw::normal)
    }

    #[inline(always)]
    pub fn uniforms(&mut self) -> &Lanes {
        self.pools.uniforms.take(self.live, self.rng, RngExt::random)
    }

    pub fn report(&self) -> Report {
        let accepted = self.accepted[..self.live].iter().sum::<f64>() as u64;
        Report { proposed: (self.proposed * self.live) as u64, accepted, ..Report::default() }
    }
}

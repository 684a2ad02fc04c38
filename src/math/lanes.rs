//! Arithmetic on a fixed number of rows at once, in whichever SIMD instructions the processor has.
//!
//! Everything here is `#[inline(always)]`, so that it takes on the instruction set of the
//! [`with_simd!`] that calls it.

use std::ops::{Add, Deref, DerefMut, Div, Mul, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, mask64x8, u64x8};

/// The rows in one block.
pub(crate) const LANES: usize = 16;
const VECTORS: usize = LANES / 8;

/// Runs an expression with the best instruction set found at run time.
macro_rules! with_simd {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $body)
    };
}
pub(crate) use with_simd;

/// One value for each row of a block, in memory.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(align(64))]
pub(crate) struct Lanes(pub [f64; LANES]);

/// The places of the set bits, such as those of [`Wide::lanes_below`].
#[inline(always)]
pub(crate) fn lanes_in(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize % LANES);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

impl Lanes {
    #[inline(always)]
    pub const fn splat(value: f64) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn plus(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|lane| self[lane] + other[lane]))
    }

    #[inline(always)]
    pub fn minus(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|lane| self[lane] - other[lane]))
    }

    /// Each lane takes the value of lane `sources[lane]`.
    #[inline(always)]
    pub fn permute(&mut self, sources: [usize; LANES]) {
        self.0 = sources.map(|source| self[source]);
    }

    /// Up to [`LANES`] values, padded with zeros.
    #[inline(always)]
    pub fn padded(values: &[f64]) -> Self {
        match values.first_chunk() {
            Some(full) => Self(*full),
            None => Self::from_part(values),
        }
    }

    /// Writes as many values as `out` has room for.
    #[inline(always)]
    pub fn write_to(&self, out: &mut [f64]) {
        match out.first_chunk_mut() {
            Some(full) => *full = self.0,
            None => self.write_part(out),
        }
    }

    /// Inlined, the two parts would merge with the full blocks' copies into one call of `memcpy`.
    #[cold]
    #[inline(never)]
    fn from_part(values: &[f64]) -> Self {
        let mut lanes = Self::default();
        lanes[..values.len()].copy_from_slice(values);
        lanes
    }

    #[cold]
    #[inline(never)]
    fn write_part(self, out: &mut [f64]) {
        out.copy_from_slice(&self[..out.len()]);
    }

    /// Fills the first `live` lanes, and leaves zeros in the rest.
    #[inline(always)]
    pub fn drawn(live: usize, mut draw: impl FnMut() -> f64) -> Self {
        let mut lanes = Self::default();
        for lane in &mut lanes[..live] {
            *lane = draw();
        }
        lanes
    }
}

impl Deref for Lanes {
    type Target = [f64; LANES];
    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Lanes {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// One entry of a sparse row of weights.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Link {
    /// The index, within its layer, of the unit at the other end.
    pub unit: usize,
    /// The edge's weight.
    pub weight: f64,
}

/// One value for each row of a block, in registers.
#[derive(Clone, Copy)]
pub(crate) struct Wide<S: Simd>([f64x8<S>; VECTORS]);

/// Builds a [`Wide`] vector by vector. A closure would not inherit the instruction set.
macro_rules! each {
    ($like:expr, $i:ident => $value:expr) => {{
        let mut out = $like.0;
        for $i in 0..VECTORS {
            out[$i] = $value;
        }
        Wide(out)
    }};
}

macro_rules! operator {
    ($name:ident, $method:ident) => {
        impl<S: Simd> $name for Wide<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                each!(self, i => self.0[i].$method(other.0[i]))
            }
        }

        impl<S: Simd> $name<f64> for Wide<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                each!(self, i => self.0[i].$method(other))
            }
        }
    };
}
operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);
operator!(Div, div);

impl<S: Simd> Wide<S> {
    #[inline(always)]
    pub fn splat(simd: S, value: f64) -> Self {
        Self([f64x8::splat(simd, value); VECTORS])
    }

    /// `value` in every lane, with this vector's instruction set.
    #[inline(always)]
    pub fn constant(self, value: f64) -> Self {
        Self::splat(self.0[0].simd, value)
    }

    #[inline(always)]
    pub fn load(simd: S, values: &[f64; LANES]) -> Self {
        each!(Self::splat(simd, 0.0), i => f64x8::from_slice(simd, &values[8 * i..8 * i + 8]))
    }

    /// Other values, with this vector's instruction set.
    #[inline(always)]
    pub fn reload(self, values: &[f64; LANES]) -> Self {
        Self::load(self.0[0].simd, values)
    }

    #[inline(always)]
    pub fn store(self) -> Lanes {
        let mut lanes = Lanes::default();
        for i in 0..VECTORS {
            self.0[i].store_slice(&mut lanes[8 * i..8 * i + 8]);
        }
        lanes
    }

    /// `self * factor + term`.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        each!(self, i => self.0[i].mul_add(factor.0[i], term.0[i]))
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        each!(self, i => self.0[i].sqrt())
    }

    /// `then` in the lanes where `self < bound`, and `otherwise` elsewhere, NaN included.
    #[inline(always)]
    pub fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        each!(self, i => self.0[i].simd_lt(bound.0[i]).select(then.0[i], otherwise.0[i]))
    }

    /// `then` in the lanes whose bits are set, and `self` elsewhere.
    #[inline(always)]
    pub fn except_in(self, bits: u64, then: Self) -> Self {
        let simd = self.0[0].simd;
        each!(self, i => mask64x8::from_bitmask(simd, bits >> (8 * i)).select(then.0[i], self.0[i]))
    }

    /// The larger value in each lane. A NaN in `self` stays.
    #[inline(always)]
    pub fn at_least(self, floor: Self) -> Self {
        self.if_below(floor, floor, self)
    }

    /// The smaller value in each lane. A NaN in `self` stays.
    #[inline(always)]
    pub fn at_most(self, ceiling: Self) -> Self {
        ceiling.if_below(self, ceiling, self)
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        each!(self, i => self.0[i].abs())
    }

    /// A bit for each lane where `self < bound`.
    #[inline(always)]
    pub fn lanes_below(self, bound: Self) -> u64 {
        let mut bits = 0;
        for i in 0..VECTORS {
            bits |= self.0[i].simd_lt(bound.0[i]).to_bitmask() << (8 * i);
        }
        bits
    }

    /// The polynomial with these coefficients, lowest first and even in number.
    #[inline(always)]
    pub fn polynomial<const TERMS: usize>(self, coefficients: &[f64; TERMS]) -> Self {
        // Even and odd terms are summed side by side, which halves the wait for each multiply-add.
        let square = self * self;
        let (mut even, mut odd) =
            (self.constant(coefficients[TERMS - 2]), self.constant(coefficients[TERMS - 1]));
        for pair in (0..TERMS / 2 - 1).rev() {
            even = even.mul_add(square, self.constant(coefficients[2 * pair]));
            odd = odd.mul_add(square, self.constant(coefficients[2 * pair + 1]));
        }
        odd.mul_add(self, even)
    }

    /// The logarithm of positive, normal numbers, to 1e-15.
    #[inline(always)]
    pub fn ln(self) -> Self {
        const ATANH: [f64; 10] = {
            let (mut terms, mut k) = ([0.0; 10], 0);
            while k < 10 {
                terms[k] = 2.0 / (2 * k + 1) as f64;
                k += 1;
            }
            terms
        };
        const TWO_TO_52: f64 = (1u64 << 52) as f64;

        // The biased exponent that leaves a fraction from 1/√2 to √2.
        let (scaled, mut doublings, mut fraction) = (self * std::f64::consts::SQRT_2, self, self);
        for i in 0..VECTORS {
            let exponent = scaled.0[i].bitcast::<u64x8<S>>() >> 52u32;
            doublings.0[i] = (exponent | TWO_TO_52.to_bits()).bitcast();
            fraction.0[i] =
                (self.0[i].bitcast::<u64x8<S>>() + 1f64.to_bits() - (exponent << 52u32)).bitcast();
        }
        let ratio = (fraction - 1.0) / (fraction + 1.0);
        (doublings - (TWO_TO_52 + 1023.0))
            .mul_add(self.constant(std::f64::consts::LN_2), ratio * (ratio * ratio).polynomial(&ATANH))
    }

    #[inline(always)]
    pub fn sum(self) -> f64 {
        let mut total = self.0[0];
        for i in 1..VECTORS {
            total += self.0[i];
        }
        total.reduce_sum()
    }

    /// e to this power, to a relative 1e-15. Arguments are clamped to ±700, and NaN stays NaN.
    #[inline(always)]
    pub fn exp(self) -> Self {
        // Adding this rounds to an integer, and leaves that integer plus the exponent bias in the low bits.
        const ROUNDER: f64 = 6_755_399_441_055_744.0 + 1023.0;
        // ln 2 in two parts, the first short enough to multiply exactly.
        const LN_2_HEAD: f64 = 0.693_147_180_369_123_8;
        const LN_2_TAIL: f64 = 1.908_214_929_270_587_7e-10;
        const TAYLOR: [f64; 14] = {
            let (mut terms, mut k) = ([1.0; 14], 1);
            while k < 14 {
                terms[k] = terms[k - 1] / k as f64;
                k += 1;
            }
            terms
        };

        let x = self.at_most(self.constant(700.0)).at_least(self.constant(-700.0));
        let rounded = x.mul_add(self.constant(std::f64::consts::LOG2_E), self.constant(ROUNDER));
        let doublings = rounded - ROUNDER;
        let rest =
            doublings.mul_add(self.constant(-LN_2_TAIL), doublings.mul_add(self.constant(-LN_2_HEAD), x));
        rest.polynomial(&TAYLOR) * each!(self, i => (rounded.0[i].bitcast::<u64x8<S>>() << 52u32).bitcast())
    }

    /// `self` plus each link's weight times that unit's entry in `block`.
    #[inline(always)]
    pub fn plus_weighted(self, links: &[Link], block: &[Lanes]) -> Self {
        let simd = self.0[0].simd;
        // Two sums hide the latency of each multiply-add.
        let (mut even, mut odd) = (self, self.constant(0.0));
        let (pairs, last) = links.as_chunks();
        for [first, second] in pairs {
            even = Self::load(simd, &block[first.unit]).mul_add(self.constant(first.weight), even);
            odd = Self::load(simd, &block[second.unit]).mul_add(self.constant(second.weight), odd);
        }
        for link in last {
            even = Self::load(simd, &block[link.unit]).mul_add(self.constant(link.weight), even);
        }
        even + odd
    }

    /// Adds `self` times each link's weight to that unit's entry in `block`.
    #[inline(always)]
    pub fn spread(self, links: &[Link], block: &mut [Lanes]) {
        for link in links {
            let entry = &mut block[link.unit];
            *entry = self.mul_add(self.constant(link.weight), Self::load(self.0[0].simd, entry)).store();
        }
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use approx::assert_relative_eq;
    use fearless_simd::{Level, dispatch};
    use proptest::prelude::*;

    use super::*;

    /// The best instruction set here, and the plainest.
    pub fn levels() -> [Level; 2] {
        [Level::new(), Level::baseline()]
    }

    fn lanes(bound: f64) -> impl Strategy<Value = Lanes> {
        prop::collection::vec(-bound..bound, LANES).prop_map(|values| Lanes::padded(&values))
    }

    proptest! {
        #[test]
        fn exp_matches_scalar(x in prop_oneof![lanes(700.0), lanes(2.0)]) {
            for level in levels() {
                let powers = dispatch!(level, simd => Wide::load(simd, &x).exp().store());
                for (power, x) in powers.iter().zip(*x) {
                    assert_relative_eq!(*power, x.exp(), epsilon = 0.0, max_relative = 1e-15);
                }
            }
        }

        #[test]
        fn ln_matches_scalar(x in prop_oneof![lanes(700.0), lanes(2.0)]) {
            for level in levels() {
                let logarithms = dispatch!(level, simd => Wide::load(simd, &x.map(f64::exp)).ln().store());
                for (logarithm, x) in logarithms.iter().zip(*x) {
                    assert_relative_eq!(*logarithm, x, epsilon = 1e-15, max_relative = 1e-15);
                }
            }
        }

        #[test]
        fn sparse_products_match_scalar(
            block in prop::collection::vec(lanes(1.0), 9),
            start in lanes(1.0),
            links in prop::collection::vec((0..9usize, -1.0..1.0f64), 0..8),
        ) {
            let links: Vec<_> = links.into_iter().map(|(unit, weight)| Link { unit, weight }).collect();
            for level in levels() {
                let sum = dispatch!(level, simd => Wide::load(simd, &start).plus_weighted(&links, &block).store());
                let mut spread = block.clone();
                dispatch!(level, simd => Wide::load(simd, &start).spread(&links, &mut spread));
                for lane in 0..LANES {
                    let inputs: f64 = links.iter().map(|link| link.weight * block[link.unit][lane]).sum();
                    assert_relative_eq!(sum[lane], start[lane] + inputs, epsilon = 1e-14);
                    for unit in 0..block.len() {
                        let weight: f64 = links.iter().filter(|link| link.unit == unit).map(|link| link.weight).sum();
                        assert_relative_eq!(spread[unit][lane], block[unit][lane] + weight * start[lane], epsilon = 1e-14);
                    }
                }
            }
        }
    }

    #[test]
    fn exp_saturates_and_keeps_nan() {
        let x = Lanes::padded(&[f64::NAN, f64::INFINITY, f64::NEG_INFINITY]);
        for level in levels() {
            let powers = dispatch!(level, simd => Wide::load(simd, &x).exp().store());
            assert!(powers[0].is_nan());
            assert_relative_eq!(powers[1].ln(), 700.0);
            assert_relative_eq!(powers[2].ln(), -700.0);
        }
    }
}

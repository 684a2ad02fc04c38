//! Residual correlations: weak dependence that a sparse net leaves between its visible units.
//!
//! Every edge must pay for itself in the prior, so many weak effects on one column are lost together. Here they
//! are pooled instead. This is a second stage: it reads a draw's states, and the chain never sees it.

mod evidence;
mod own_parents;

use evidence::Evidence;
use own_parents::own_parents;

use crate::math::parallel;
use crate::net::{Link, NetState, UnitParameters};

/// The cost is quadratic in the units that are looked at together, so wider tables go by neighbouring blocks.
const BLOCK_UNITS: usize = 64;
/// The least share of a unit's noise variance that its slopes leave. Their own parents' variance is not reduced.
const LEAST_NOISE: f64 = 0.25;

/// One entry for each visible unit, or none if no unit has a slope.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub(crate) struct Residuals(pub Vec<Residual>);

/// What the other cells of a row cannot tell of a visible unit's state: its noise, and the input of its own parents.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Residual {
    /// Its bias and parents give that input. Its precision is that of the whole residual.
    pub own: UnitParameters,
    /// Those of the standardised residual on other units' standardised residuals, in order of unit.
    pub slopes: Vec<Link>,
}

impl Residual {
    pub fn sd(&self) -> f64 {
        self.own.precision.sqrt().recip()
    }

    /// The factor on the standard deviation of the unit's noise, of this precision, once slopes have `explained` a share of the residual.
    pub fn narrowing(&self, noise_precision: f64, explained: f64) -> f64 {
        (1.0 - explained * noise_precision / self.own.precision).max(LEAST_NOISE).sqrt()
    }
}

impl Residuals {
    pub const NONE: &Self = &Self(Vec::new());

    /// One draw of them, given the net's present states. Each of a chain's draws needs another `number`.
    pub fn of(net: &NetState, number: usize) -> Self {
        let (own, units) = (own_parents(net), net.width(0));
        let size = units.div_ceil(units.div_ceil(BLOCK_UNITS));
        let blocks = (0..units).step_by(size).map(|first| first..units.min(first + size));
        let slopes = parallel::map(blocks, 20 * net.rows() * units, |block| {
            // A chain's generator is left alone, so that keeping a draw does not change the next.
            let rng =
                &mut parallel::stream(net.layer(0)[block.start].bias.to_bits(), number * units + block.start);
            Evidence::of(net, block, &own).draw_slopes(rng)
        })
        .concat();
        if slopes.iter().all(Vec::is_empty) {
            return Self::default();
        }
        Self(own.into_iter().zip(slopes).map(|(own, slopes)| Residual { own, slopes }).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Refuses those that do not fit so many visible `units`, with so many `parents`.
    #[cfg(feature = "serde")]
    pub fn check(&self, units: usize, parents: usize) -> crate::Result<()> {
        use crate::error::check;
        const LARGEST: f64 = 1e100;

        check::length("residuals", self.0.len(), if self.is_empty() { 0 } else { units })?;
        for (index, Residual { own, slopes }) in self.0.iter().enumerate() {
            own.check(crate::net::Unit::new(0, index), (LARGEST.recip(), LARGEST))?;
            let size = own.parents.iter().map(|link| link.weight.abs()).fold(own.bias.abs(), f64::max);
            check::that(size <= LARGEST, "a residual's bias or weight", size, "at most 1e100")?;
            own.parents.iter().try_for_each(|link| check::index("parent", link.unit, parents).map(drop))?;
            slopes.iter().try_for_each(|link| check::index("unit", link.unit, units).map(drop))?;
            check::that(explained(slopes) < 1.0, "a sum of squared slopes", explained(slopes), "below 1")?;
        }
        Ok(())
    }
}

/// The share of a residual's variance that these slopes account for.
pub(super) fn explained(slopes: &[Link]) -> f64 {
    slopes.iter().map(|link| link.weight * link.weight).sum()
}

//! The Markov chain of a cascade's widths.

use rand::Rng;

use super::{CascadingIbp, Ibp, Limits, MatrixPrior, PriorError};
use crate::math::special::ln_factorial;

/// Most terms that the distribution of depth may sum: about half a second's work.
const MOST_TERMS: usize = 300_000_000;

/// What setting up one width's transition costs, in terms.
const TERMS_PER_WIDTH: usize = 100;

/// A width less likely than this is not followed further.
const NEGLIGIBLE: f64 = 1e-18;

impl CascadingIbp {
    /// The log probability that a `layer` of width `from` has `to` parents: Poisson, with mean αH(`from`).
    pub fn ln_transition(&self, layer: usize, from: usize, to: usize) -> f64 {
        ln_poisson(self.layer(layer).expected_dishes(from), to)
    }

    /// The expected change of width from a `layer` of this `width` to the next.
    pub fn drift(&self, layer: usize, width: usize) -> f64 {
        self.layer(layer).expected_dishes(width) - width as f64
    }

    /// Draws the hidden widths lazily, lowest first, each in constant time and without edges. The
    /// iterator ends with the cascade, or after one error if the widths pass a limit. Each unit counts as
    /// one edge, the fewest it can have.
    pub fn draw_widths<R: Rng + ?Sized>(
        &self,
        visible: usize,
        limits: &Limits,
        rng: &mut R,
    ) -> impl Iterator<Item = Result<usize, PriorError>> {
        let mut walk = self.walk(visible, limits);
        std::iter::from_fn(move || walk.step(rng, |_, _, parents, _| Ok(parents)))
    }

    /// The probability of each number of hidden layers, from 0 to at most `limits.depth`.
    ///
    /// What the entries lack of 1 is the probability of passing `limits.depth` or `limits.width`; edges are not
    /// counted. The list stops early once nothing is left. Widths less likely than 1e-18 are dropped.
    ///
    /// ```
    /// use cibp::prior::{CascadingIbp, Limits};
    ///
    /// let depths = CascadingIbp::new(2.0, 5.0)?.depth_distribution(5, &Limits { depth: 1_000, ..Limits::default() })?;
    /// assert!(depths.iter().sum::<f64>() < 0.5); // most draws pass 1,000 layers
    /// # Ok::<(), cibp::prior::PriorError>(())
    /// ```
    ///
    /// # Errors
    /// If the sum would take over 300 million terms. A layer takes about 300 for each unit of its typical width.
    pub fn depth_distribution(&self, visible: usize, limits: &Limits) -> Result<Vec<f64>, PriorError> {
        let mut depths = Vec::new();
        let mut alive = vec![(visible, 1.0)];
        let mut terms = 0_usize;
        while !alive.is_empty() && depths.len() <= limits.depth {
            let ibp = self.layer(depths.len());
            let means: Vec<f64> = alive.iter().map(|&(width, _)| ibp.expected_dishes(width)).collect();
            depths.push(alive.iter().zip(&means).map(|(&(_, mass), mean)| mass * (-mean).exp()).sum());

            let bands: Vec<_> = means.iter().map(|&mean| likely_widths(mean, limits.width)).collect();
            terms = bands
                .iter()
                .fold(terms, |sum, band| sum.saturating_add(band.len()).saturating_add(TERMS_PER_WIDTH));
            let lowest = bands.iter().map(|band| band.start).min().unwrap_or(0);
            let span = bands.iter().map(|band| band.end).max().unwrap_or(0).saturating_sub(lowest);
            // The next layer will set up a transition for nearly every width in the span.
            let size = terms.saturating_add(span.saturating_mul(TERMS_PER_WIDTH));
            if size > MOST_TERMS {
                return Err(PriorError::TooLarge { what: "terms", size, limit: MOST_TERMS });
            }

            let mut next = vec![0.0; span];
            for ((&(_, mass), &mean), band) in alive.iter().zip(&means).zip(bands) {
                let mut flow = mass * ln_poisson(mean, band.start).exp();
                for width in band {
                    next[width - lowest] += flow;
                    flow *= mean / (width + 1) as f64;
                }
            }
            alive = (lowest..=usize::MAX).zip(next).filter(|&(_, mass)| mass > NEGLIGIBLE).collect();
        }
        Ok(depths)
    }

    pub(super) fn walk(&self, visible: usize, limits: &Limits) -> Walk<'_> {
        Walk { cascade: self, limits: *limits, layer: 0, width: visible, units: 0 }
    }
}

/// A position in the chain. The width is 0 once it has ended or failed.
pub(super) struct Walk<'a> {
    cascade: &'a CascadingIbp,
    limits: Limits,
    layer: usize,
    width: usize,
    units: usize,
}

impl Walk<'_> {
    /// Draws the next width, and calls `build` with the layer's IBP and its numbers of children and parents.
    pub fn step<T, R: Rng + ?Sized>(
        &mut self,
        rng: &mut R,
        build: impl FnOnce(&Ibp, usize, usize, &mut R) -> Result<T, PriorError>,
    ) -> Option<Result<T, PriorError>> {
        let ibp = self.cascade.layer(self.layer);
        let children = std::mem::take(&mut self.width);
        let parents = ibp.draw_dish_count(children, rng);
        if parents == 0 {
            return None;
        }
        self.layer += 1;
        self.units = self.units.saturating_add(parents);
        let checked = self.limits.check(self.layer, parents, self.units);
        Some(checked.and_then(|()| build(ibp, children, parents, rng)).inspect(|_| self.width = parents))
    }
}

fn ln_poisson(mean: f64, count: usize) -> f64 {
    if count == 0 { -mean } else { count as f64 * mean.ln() - mean - ln_factorial(count) }
}

/// The positive widths up to `widest` outside which a Poisson distribution has negligible mass.
fn likely_widths(mean: f64, widest: usize) -> std::ops::Range<usize> {
    let reach = 9.0 * mean.sqrt();
    ((mean - reach) as usize).max(1)..((mean + reach + 30.0) as usize).min(widest.saturating_add(1))
}

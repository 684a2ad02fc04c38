//! How well several chains have explored one quantity.

use super::ess::{effective_size, is_constant, mean, rhat, variance};
use super::ranks::{normal_scores, order_statistic};

/// Each half of a chain needs two draws for a variance.
const MIN_DRAWS: usize = 4;

/// What chains of draws say about one quantity.
///
/// ```
/// use cibp::diagnostics::Mixing;
///
/// let apart = Mixing::of(&[[0.1, 0.3, 0.2, 0.4], [5.2, 5.1, 5.4, 5.3]]);
/// assert!(apart.figures().unwrap().rhat > 1.5);
/// assert_eq!(Mixing::of(&[[2.0; 50]]), Mixing::Constant(2.0));
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub enum Mixing {
    /// The quantity varies.
    Measured(Figures),
    /// Every draw has this value.
    Constant(f64),
    /// There is no chain, or one has fewer than four draws.
    TooShort,
    /// A draw is infinite or NaN.
    NotFinite,
}

/// The diagnostics of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), as ArviZ computes them.
/// None is ever NaN.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Figures {
    /// The mean of the draws.
    pub mean: f64,
    /// Their sample standard deviation.
    pub sd: f64,
    /// Rank-normalised split R-hat, or that of the distances from the median if it is larger.
    /// Near 1 when all halves of chains agree; infinite if each sits still, but not all at one value.
    pub rhat: f64,
    /// Effective sample size of the rank-normalised draws.
    pub ess_bulk: f64,
    /// The smaller of the effective sample sizes for the 5% and 95% quantiles.
    pub ess_tail: f64,
    /// Effective sample size for the mean.
    pub ess_mean: f64,
    /// Monte Carlo standard error of the mean: `sd / sqrt(ess_mean)`.
    pub mcse_mean: f64,
}

impl Mixing {
    /// Judges one or more chains, in O(n log n) time for n draws.
    ///
    /// Longer chains lose their earliest draws, so that all are as long as the shortest.
    /// A lone chain is judged by its two halves.
    pub fn of(chains: &[impl AsRef<[f64]>]) -> Self {
        let chains = || chains.iter().map(AsRef::as_ref);
        let length = chains().map(<[f64]>::len).min().unwrap_or(0);
        if length < MIN_DRAWS {
            return Self::TooShort;
        }
        let draws: Vec<f64> = chains().flat_map(|chain| &chain[chain.len() - length..]).copied().collect();
        if !draws.iter().all(|draw| draw.is_finite()) {
            Self::NotFinite
        } else if is_constant(&draws) {
            Self::Constant(draws[0])
        } else {
            Self::Measured(Figures::of(&draws, length))
        }
    }

    /// The figures, if the quantity varies.
    pub fn figures(&self) -> Option<&Figures> {
        match self {
            Self::Measured(figures) => Some(figures),
            _ => None,
        }
    }
}

impl Figures {
    fn of(draws: &[f64], length: usize) -> Self {
        let half = length / 2;
        // An odd chain loses its middle draw.
        let split = |values: &[f64]| -> Vec<f64> {
            values
                .chunks(length)
                .flat_map(|chain| [&chain[..half], &chain[length - half..]])
                .flatten()
                .copied()
                .collect()
        };
        let halves = split(draws);
        let scores = normal_scores(&halves);
        let middle = halves.len() / 2;
        let median = order_statistic(&halves, middle - 1).midpoint(order_statistic(&halves, middle));
        let distances: Vec<f64> = halves.iter().map(|draw| (draw - median).abs()).collect();
        let rhats = [rhat(&scores, half), rhat(&normal_scores(&distances), half)];

        let quantile_ess = |probability: f64| {
            let quantile = order_statistic(draws, (probability * (draws.len() - 1) as f64) as usize);
            let under: Vec<f64> = halves.iter().map(|&draw| f64::from(draw <= quantile)).collect();
            effective_size(&under, half)
        };

        // Squares of the draws themselves could overflow or vanish.
        let scale = draws.iter().fold(0.0, |largest, draw| draw.abs().max(largest));
        let scaled: Vec<f64> = draws.iter().map(|draw| draw / scale).collect();
        let sd = variance(&scaled).sqrt() * scale;
        let ess_mean = effective_size(&split(&scaled), half);
        Self {
            mean: mean(&scaled) * scale,
            sd,
            rhat: rhats.into_iter().flatten().reduce(f64::max).unwrap_or(1.0),
            ess_bulk: effective_size(&scores, half),
            ess_tail: quantile_ess(0.05).min(quantile_ess(0.95)),
            ess_mean,
            mcse_mean: sd / ess_mean.sqrt(),
        }
    }
}

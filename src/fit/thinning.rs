//! Which sweeps a chain keeps, as draws or in its trace.
//!
//! The choice rests on counts of sweeps alone. The sweep that crosses a tick of the clock tends to be
//! a slow one, so keeping that would favour large nets.

/// What a series of evenly spaced sweeps should be, after the latest sweep.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Due {
    pub takes_latest: bool,
    pub most: usize,
}

impl Due {
    /// For a series of `held` that is to end with `wanted`, when `share` of its sweeps are done.
    pub fn by_share(share: f64, wanted: usize, held: usize) -> Self {
        let most = (share * wanted as f64) as usize;
        Self { takes_latest: most > held, most }
    }

    /// For a series whose end is not known. The gap doubles whenever it would hold twice `wanted`.
    pub fn by_doubling(sweeps: u64, wanted: usize, least_gap: u64) -> Self {
        let gap = least_gap << (sweeps / least_gap / wanted as u64).checked_ilog2().unwrap_or(0);
        Self { takes_latest: sweeps.is_multiple_of(gap), most: (sweeps / gap) as usize }
    }
}

/// The places of at most `most` among the `latest` of `held` entries, evenly spaced and ending with the last.
pub(super) fn evenly(held: usize, latest: usize, most: usize) -> impl Iterator<Item = usize> + Clone {
    let count = most.min(latest);
    (1..=count).map(move |rank| held - latest + (rank * latest).div_ceil(count) - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubling_keeps_the_multiples_of_one_gap() {
        for (wanted, least_gap) in [(1, 1), (3, 1), (12, 1), (5, 4)] {
            let mut kept: Vec<u64> = Vec::new();
            for sweep in 1..2_000 {
                let due = Due::by_doubling(sweep, wanted, least_gap);
                kept.extend(due.takes_latest.then_some(sweep));
                kept = evenly(kept.len(), kept.len(), due.most).map(|place| kept[place]).collect();
                let fewest = wanted.min((sweep / least_gap) as usize);
                assert!((fewest..2 * wanted).contains(&kept.len()));
                assert!(kept.iter().zip(1..).all(|(&sweep, rank)| sweep == rank * kept[0]), "{kept:?}");
            }
        }
    }
}

//! Pools an analysis of multiple imputations by Rubin's rules.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::error::{Result, check};
use crate::math::gaussian;
use crate::math::slices::{mean, mean_and_variance};
use crate::posterior::check_coverage;

/// Beyond so many degrees of freedom the library's quantile of Student's t loses digits, and one term past the normal's is good to 1e-6.
const MANY_DEGREES: f64 = 2_000.0;
/// Its distribution function needs a finite number.
const MOST_DEGREES: f64 = 1e7;

/// One quantity, estimated from all completed data sets together (Rubin 1987).
///
/// ```
/// use cibp::pooling::Pooled;
///
/// // A slope and its squared standard error in three completed data sets, each with 98 residual degrees of freedom.
/// let slope = Pooled::of(&[(0.52, 0.010), (0.47, 0.012), (0.57, 0.011)], 98.0)?;
/// let (lower, upper) = slope.interval(0.95)?;
/// assert!(lower < 0.3 && 0.74 < upper);
/// # Ok::<(), cibp::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Pooled {
    /// The mean of the m estimates.
    pub estimate: f64,
    /// The square root of the total variance T = W + (1 + 1/m) B.
    pub standard_error: f64,
    /// W, the mean of their variances.
    pub within: f64,
    /// B, the variance between them.
    pub between: f64,
    /// Those of Barnard and Rubin (1999), which never pass those of the complete data.
    pub degrees_of_freedom: f64,
    /// The fraction of the information on this quantity that is missing.
    pub missing_information: f64,
}

impl Pooled {
    /// From each completed data set's estimate and its variance. `complete_degrees` are the degrees of freedom that
    /// the analysis would have without gaps, and may be infinite.
    ///
    /// # Errors
    /// If there are under two analyses, an estimate is not finite, or a variance or the degrees are not positive.
    pub fn of(analyses: &[(f64, f64)], complete_degrees: f64) -> Result<Self> {
        let count = analyses.len() as f64;
        check::that(count >= 2.0, "the number of analyses", count, "at least 2")?;
        check::that(complete_degrees > 0.0, "the degrees of freedom", complete_degrees, "above 0")?;
        for &(estimate, variance) in analyses {
            check::finite("an estimate", estimate)?;
            check::positive("a variance", variance)?;
        }
        let (estimates, variances): (Vec<f64>, Vec<f64>) = analyses.iter().copied().unzip();
        let (estimate, spread) = mean_and_variance(&estimates);
        let (within, between) = (mean(&variances), spread * count / (count - 1.0));
        let total = check::finite("the total variance", within + (1.0 + count.recip()) * between)?;
        // 1 − λ, where λ is the share of the variance that is due to the missing cells.
        let observed_share = within / total;
        let large_sample = (count - 1.0) / (1.0 - observed_share).powi(2);
        let observed = complete_degrees * (1.0 - 2.0 / (complete_degrees + 3.0)) * observed_share;
        let degrees_of_freedom = (large_sample.recip() + observed.recip()).recip();
        let missing_information = 1.0 - observed_share * (1.0 - 2.0 / (degrees_of_freedom + 3.0));
        Ok(Self {
            estimate,
            standard_error: total.sqrt(),
            within,
            between,
            degrees_of_freedom,
            missing_information,
        })
    }

    /// The central interval with this probability.
    ///
    /// # Errors
    /// If it is not between 0 and 1.
    pub fn interval(&self, coverage: f64) -> Result<(f64, f64)> {
        check_coverage(coverage)?;
        // The lower tail keeps its digits where 1 less it would round to 1.
        let (tail, degrees) = (0.5 * (1.0 - coverage), self.degrees_of_freedom);
        let z = -gaussian::quantile(tail);
        let quantile = if degrees > MANY_DEGREES {
            z + 0.25 * (z.powi(3) + z) / degrees
        } else {
            self.student().map_or(f64::INFINITY, |t| -t.inverse_cdf(tail))
        };
        let reach = quantile * self.standard_error;
        Ok((self.estimate - reach, self.estimate + reach))
    }

    /// The two-sided p-value of the hypothesis that the quantity is 0.
    pub fn p_value(&self) -> f64 {
        self.student().map_or(1.0, |t| 2.0 * t.sf(self.estimate.abs() / self.standard_error))
    }

    /// `None` with next to no degrees of freedom, where nothing is known.
    fn student(&self) -> Option<StudentsT> {
        StudentsT::new(0.0, 1.0, self.degrees_of_freedom.min(MOST_DEGREES))
            .ok()
            .filter(|t| t.freedom() > 0.05)
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    /// `count` analyses with these pooled figures.
    fn analyses(count: usize, estimate: f64, within: f64, between: f64) -> Vec<(f64, f64)> {
        let reach = (0.5 * between * (count - 1) as f64).sqrt();
        (0..count).map(|at| (estimate + [reach, -reach].get(at).unwrap_or(&0.0), within)).collect()
    }

    /// Published output of `pool` in the R package mice: two regressions on `airquality`, and one on `mtcars`.
    #[test]
    fn degrees_of_freedom_and_missing_information_are_those_of_mice() {
        for (count, [estimate, within, between, complete], [total, degrees, missing]) in [
            (50, [-3.13670807, 0.3187991, 0.1513848, 149.0], [0.4732116, 81.51324, 0.3422504]),
            (5, [72.55796363, 6.595501, 0.5750036463, 148.0], [7.285505, 101.97555, 0.1119569]),
            (5, [-0.134280454, 7.093304e-4, 2.347331e-3, 29.0], [3.526128e-3, 2.920745, 0.8667882]),
        ] {
            let pooled = Pooled::of(&analyses(count, estimate, within, between), complete).unwrap();
            let found = [
                pooled.estimate,
                pooled.standard_error.powi(2),
                pooled.degrees_of_freedom,
                pooled.missing_information,
            ];
            assert_relative_eq!(found[..], [estimate, total, degrees, missing][..], max_relative = 1e-6);
        }
    }

    #[test]
    fn equal_analyses_of_a_large_sample_give_the_normal_interval() {
        let pooled = Pooled::of(&[(1.959964, 1.0); 3], f64::INFINITY).unwrap();
        assert_relative_eq!(pooled.interval(0.95).unwrap().0, 0.0, epsilon = 1e-4);
        assert_relative_eq!(pooled.p_value(), 0.05, epsilon = 1e-5);
        assert_relative_eq!(
            pooled.interval(1f64.next_down()).unwrap().1,
            1.959964 + 8.292361,
            epsilon = 1e-5
        );
        assert!(pooled.missing_information == 0.0 && Pooled::of(&[(1.0, 1.0)], 9.0).is_err());
    }
}

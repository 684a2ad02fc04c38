//! The precision to which a column's values were recorded.

/// A grid that is not decimal is believed only if the range has at most this many steps.
const MOST_STEPS: f64 = 1e4;
/// Any `f64` is a decimal of 17 digits, so far fewer must do.
const MOST_DIGITS: i32 = 13;
/// With fewer distinct values, a common factor may be luck.
const FEWEST_FOR_FACTOR: usize = 10;

/// The values `origin + k · step`, or with a step of 0 all values.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Grid {
    pub step: f64,
    pub origin: f64,
}

impl Grid {
    /// The grid of this step that holds `value`, counted from 0 if it can be.
    pub fn through(value: f64, step: f64) -> Self {
        let steps = value / step;
        let holds_zero = step == 0.0 || (steps - steps.round()).abs() < 1e-6 + 1e-15 * steps.abs();
        Self { step, origin: if holds_zero { 0.0 } else { value } }
    }

    /// For a step above 0.
    pub fn least_positive(self) -> f64 {
        let nearest = self.round(0.0);
        if nearest > 0.0 { nearest } else { self.round(nearest + self.step) }
    }

    #[inline]
    pub fn round(self, value: f64) -> f64 {
        if self.step == 0.0 {
            return value;
        }
        // Dividing by 10 gives 0.3 where multiplying by 0.1 gives 0.30000000000000004.
        let (steps, per_unit) = (((value - self.origin) / self.step).round(), self.step.recip().round());
        let divides_one = (per_unit * self.step - 1.0).abs() < 1e-15;
        self.origin + if divides_one { steps / per_unit } else { steps * self.step }
    }
}

/// The step on which these increasing values lie, if any. `has_ties` says whether one of them occurs twice.
pub(super) fn infer_step(distinct: &[f64], has_ties: bool) -> Option<f64> {
    if has_ties && let Some(step) = common_gap(distinct) { Some(step) } else { decimal_step(distinct) }
}

fn common_gap(distinct: &[f64]) -> Option<f64> {
    let range = distinct[distinct.len() - 1] - distinct[0];
    let gaps = || distinct.windows(2).map(|pair| pair[1] - pair[0]);
    let least_gap = gaps().min_by(f64::total_cmp)?;
    let fits = |step: &f64| {
        *step * MOST_STEPS >= range && gaps().all(|gap| (gap / step - (gap / step).round()).abs() < 0.01)
    };
    let step = (1..=5).map(|parts| least_gap / f64::from(parts)).find(fits)?;
    // The range gives the step to full precision, and nine digits give back 0.1 for 0.1.
    let steps: f64 = gaps().map(|gap| (gap / step).round()).sum();
    format!("{:.8e}", range / steps).parse().ok()
}

/// The last decimal place that any value uses, times their greatest common factor.
fn decimal_step(distinct: &[f64]) -> Option<f64> {
    let size = distinct[0].abs().max(distinct[distinct.len() - 1].abs());
    let mut powers = (0..=MOST_DIGITS).map(|places| 10f64.powi(places));
    let power =
        powers.find(|&power| distinct.iter().all(|&value| (value * power).round() / power == value))?;
    if size * power >= 10f64.powi(MOST_DIGITS) {
        return None;
    }
    let factor =
        distinct.iter().map(|value| (value * power).round().abs() as u64).fold(0, greatest_common_factor);
    Some(if distinct.len() < FEWEST_FOR_FACTOR { 1.0 } else { factor as f64 } / power)
}

fn greatest_common_factor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_factor(b, a % b) }
}

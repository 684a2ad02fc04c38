//! The precision to which a column's values were recorded.

/// A grid that is not decimal is believed only if the range has at most this many steps.
const MOST_STEPS: f64 = 1e4;
/// Any `f64` is a decimal of 17 digits, so far fewer must do.
const MOST_DIGITS: i32 = 13;
/// With fewer distinct values, a common factor may be luck.
const FEWEST_FOR_FACTOR: usize = 10;
/// A coarser decimal step is the usual one if it holds these shares of the cells and of the distinct values. The second
/// tells it from heaping, in which a few round values hold most cells.
const USUAL_CELLS: f64 = 0.85;
const USUAL_VALUES: f64 = 0.6;
/// Rounding to it must lose nothing: it holds so many distinct values, and no other is within so many steps of 0.
const FEWEST_USUAL_VALUES: usize = 20;
const LEAST_STRAY_STEPS: f64 = 5.0;
/// A value that holds a larger share of the cells, as half a limit of detection may, is no stray.
const STRAY_SHARE: f64 = 0.01;

/// The values `origin + k · step`, or with a step of 0 all values.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Grid {
    pub step: f64,
    pub origin: f64,
}

impl Grid {
    /// The grid of this step that is counted from 0 if that holds most of these `values`, and otherwise from the first.
    pub fn nearest_to(values: &[f64], step: f64) -> Self {
        let from_zero = Self { step, origin: 0.0 };
        let held = values.iter().filter(|&&value| from_zero.holds(value)).count();
        if 2 * held >= values.len() { from_zero } else { Self { step, origin: values[0] } }
    }

    /// But for rounding error.
    fn holds(self, value: f64) -> bool {
        let steps = (value - self.origin) / self.step;
        self.step == 0.0 || (steps - steps.round()).abs() < 1e-6 + 1e-15 * steps.abs()
    }

    /// A value that it holds keeps its bits.
    pub fn round_stray(self, value: f64) -> f64 {
        if self.holds(value) { value } else { self.round(value) }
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

/// The coarsest power of ten that holds nearly all these increasing values, if that is above their `exact` step.
/// A few finer ones, such as means that were filled in or halves among whole numbers, are then no reason for finer answers.
pub(super) fn usual_step(sorted: &[f64], exact: Option<f64>) -> Option<f64> {
    let ties = || sorted.chunk_by(|a, b| a == b);
    let (range, distinct) = (sorted[sorted.len() - 1] - sorted[0], ties().count());
    let most_alike = (STRAY_SHARE * sorted.len() as f64).ceil() as usize;
    let is_usual = |&step: &f64| {
        let (grid, mut cells, mut values) = (Grid { step, origin: 0.0 }, 0, 0);
        for tie in ties() {
            if grid.round(tie[0]) == tie[0] {
                (cells, values) = (cells + tie.len(), values + 1);
            } else if tie[0].abs() < LEAST_STRAY_STEPS * step || tie.len() > most_alike {
                return false;
            }
        }
        cells as f64 >= USUAL_CELLS * sorted.len() as f64
            && values as f64 >= USUAL_VALUES * distinct as f64
            && values >= FEWEST_USUAL_VALUES
    };
    let steps = (0..=MOST_DIGITS).map(|places| 10f64.powi(places).recip());
    steps
        .take_while(|&step| {
            step > exact.unwrap_or(0.0) && step * 10f64.powi(MOST_DIGITS) > sorted[0].abs() + range
        })
        .find(is_usual)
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

//! The range of the values that a picture shows.

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Extent {
    pub low: f64,
    pub high: f64,
}

impl Extent {
    /// Of the finite values, if there are any.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let points = values.into_iter().filter(|value| value.is_finite()).map(|low| Self { low, high: low });
        points.reduce(|a, b| Self { low: a.low.min(b.low), high: a.high.max(b.high) })
    }

    /// Where `value` lies, from 0 at the low end to 1 at the high one; the middle if they are equal.
    pub fn position(self, value: f64) -> f64 {
        // Halving keeps the differences finite.
        let span = self.high / 2.0 - self.low / 2.0;
        if span > 0.0 { (value / 2.0 - self.low / 2.0) / span } else { 0.5 }
    }
}

/// The largest finite magnitude. It is never 0, so that it can divide.
pub(super) fn largest_magnitude<'a>(values: impl IntoIterator<Item = &'a f64>) -> f64 {
    values
        .into_iter()
        .filter(|value| value.is_finite())
        .fold(f64::MIN_POSITIVE, |most, value| most.max(value.abs()))
}

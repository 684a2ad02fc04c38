//! Increasing maps of the real line onto itself, which tame skew and long tails.

/// The way in which distances from a pivot are compressed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Curve {
    Linear,
    Root,
    Logarithm,
}

/// The modulus transformation of John and Draper (1980): linear within about `knee` of `pivot`,
/// and following `curve` further out.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Warp {
    pub curve: Curve,
    pub pivot: f64,
    pub knee: f64,
}

impl Warp {
    #[inline]
    pub fn apply(&self, value: f64) -> f64 {
        let t = (value - self.pivot) / self.knee;
        match self.curve {
            Curve::Linear => t,
            Curve::Root => 2.0 * t / ((1.0 + t.abs()).sqrt() + 1.0),
            Curve::Logarithm => t.abs().ln_1p().copysign(t),
        }
    }

    #[inline]
    pub fn invert(&self, warped: f64) -> f64 {
        let t = match self.curve {
            Curve::Linear => warped,
            Curve::Root => warped * (1.0 + 0.25 * warped.abs()),
            Curve::Logarithm => warped.abs().exp_m1().copysign(warped),
        };
        self.pivot + self.knee * t
    }

    pub fn ln_slope(&self, value: f64) -> f64 {
        let power = match self.curve {
            Curve::Linear => return -self.knee.ln(),
            Curve::Root => -0.5,
            Curve::Logarithm => -1.0,
        };
        power * ((value - self.pivot) / self.knee).abs().ln_1p() - self.knee.ln()
    }
}

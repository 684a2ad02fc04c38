//! The scale of a column that was saved in format version 1.

/// The way in which distances from a pivot are compressed. Files store a variant as its place here.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(not(feature = "serde"), expect(dead_code, reason = "only loading makes one"))]
pub(crate) enum Curve {
    Linear,
    Root,
    Logarithm,
}

/// The modulus transformation of John and Draper (1980), standardised: linear within about `knee` of
/// `pivot`, and following `curve` further out.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Warp {
    pub curve: Curve,
    pub pivot: f64,
    pub knee: f64,
    pub center: f64,
    pub spread: f64,
}

impl Warp {
    pub fn state(&self, value: f64) -> f64 {
        let t = (value - self.pivot) / self.knee;
        let warped = match self.curve {
            Curve::Linear => t,
            Curve::Root => 2.0 * t / ((1.0 + t.abs()).sqrt() + 1.0),
            Curve::Logarithm => t.abs().ln_1p().copysign(t),
        };
        (warped - self.center) / self.spread
    }

    pub fn value(&self, state: f64) -> f64 {
        let warped = self.center + self.spread * state;
        let t = match self.curve {
            Curve::Linear => warped,
            Curve::Root => warped * (1.0 + 0.25 * warped.abs()),
            Curve::Logarithm => warped.abs().exp_m1().copysign(warped),
        };
        self.pivot + self.knee * t
    }

    pub fn ln_jacobian(&self, value: f64) -> f64 {
        let power = match self.curve {
            Curve::Linear => 0.0,
            Curve::Root => -0.5,
            Curve::Logarithm => -1.0,
        };
        power * ((value - self.pivot) / self.knee).abs().ln_1p() - self.knee.ln() - self.spread.ln()
    }
}

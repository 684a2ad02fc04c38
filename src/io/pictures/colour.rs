//! The colours that all pictures share. Red against blue survives the common kinds of colour blindness.

use std::fmt;

#[derive(Debug, Clone, Copy)]
pub(super) struct Colour(pub [u8; 3]);

impl Colour {
    pub const BLACK: Self = Self([0, 0, 0]);
    pub const WHITE: Self = Self([255, 255, 255]);
    pub const POSITIVE: Self = Self([178, 24, 43]);
    pub const NEGATIVE: Self = Self([33, 102, 172]);
    pub const UNSIGNED: Self = Self([70, 70, 70]);
    pub const MISSING: Self = Self([240, 190, 40]);
    pub const GUTTER: Self = Self([150, 165, 160]);
    pub const HIDDEN_UNIT: Self = Self::WHITE;
    pub const VISIBLE_UNIT: Self = Self([190, 190, 190]);

    pub fn of_sign(value: f64) -> Self {
        if value < 0.0 { Self::NEGATIVE } else { Self::POSITIVE }
    }

    /// The colour this share of the way to `other`.
    pub fn towards(self, other: Self, share: f64) -> Self {
        let share = share.clamp(0.0, 1.0);
        let mix = |from: u8, to: u8| (f64::from(from) * (1.0 - share) + f64::from(to) * share).round() as u8;
        Self(std::array::from_fn(|channel| mix(self.0[channel], other.0[channel])))
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(f, "#{red:02x}{green:02x}{blue:02x}")
    }
}

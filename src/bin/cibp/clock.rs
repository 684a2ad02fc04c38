//! The time that the process has left.

use std::time::{Duration, Instant};

/// The share of a time limit that goes to judging the fit.
pub const VERDICT_SHARE: f64 = 0.02;

pub struct Clock {
    began: Instant,
    limit: Option<Duration>,
    reserved: Duration,
}

impl Clock {
    pub fn start(limit: Option<Duration>) -> Self {
        Self { began: Instant::now(), limit, reserved: Duration::ZERO }
    }

    /// Writing the answers takes about as long as reading the files has.
    pub fn reserve_time_to_write(&mut self) {
        self.reserved = self.began.elapsed();
    }

    pub fn time_for_verdict(&self) -> Option<Duration> {
        self.limit.map(|limit| limit.mul_f64(VERDICT_SHARE))
    }

    /// `None` if there is no limit, and the answers must then depend on the seed alone.
    pub fn time_left(&self) -> Option<Duration> {
        self.limit.map(|limit| limit.saturating_sub(self.began.elapsed() + self.reserved))
    }
}

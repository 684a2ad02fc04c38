//! The Pólya urn that decides who else takes a dish. Every buffet prior has one.

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use super::{BinaryMatrix, Limits, PriorError};
use crate::math::draw;
use crate::math::special::ln_rising;

/// A dish that exactly one customer has seen and taken has weight Beta(`taken`, `passed`).
///
/// The IBP with discount σ has (1 − σ, β + σ), and the finite prior has (1 + αβ/J, β). They differ
/// only in how many dishes there are.
#[derive(Debug, Clone, Copy)]
pub(super) struct Urn {
    pub taken: f64,
    pub passed: f64,
}

impl Urn {
    /// The odds that one of `customers` takes a dish that `others ≥ 1` of the rest take.
    pub fn odds(&self, customers: usize, others: usize) -> f64 {
        let Self { taken, passed } = self.after(customers.saturating_sub(1), others);
        taken / passed
    }

    /// The urn's contents once `takers` of `customers` have taken the dish.
    fn after(&self, customers: usize, takers: usize) -> Self {
        Self {
            taken: self.taken + takers.saturating_sub(1) as f64,
            passed: self.passed + customers.saturating_sub(takers) as f64,
        }
    }

    /// The mean number of takers of the dish at the end of a random edge.
    pub fn takers_per_edge(&self, customers: usize) -> f64 {
        customers.min(1) as f64 + customers.saturating_sub(1) as f64 * self.taken / (self.taken + self.passed)
    }

    /// The log of the product of the odds that turn single-customer dishes into these ones.
    pub fn ln_sharing(&self, customers: usize, takers: &[usize]) -> f64 {
        let ln_dish = |count: usize| {
            let joiners = (count - 1) as f64;
            ln_rising(self.taken, joiners) - ln_rising(self.after(customers, count).passed, joiners)
        };
        // Most dishes of a wide layer have few takers, so each small count is evaluated once.
        let mut tally = [0_usize; 64];
        let mut total = 0.0;
        for &count in takers {
            if count > customers {
                return f64::NEG_INFINITY;
            }
            match tally.get_mut(count) {
                Some(dishes) => *dishes += 1,
                None => total += ln_dish(count),
            }
        }
        let shared = tally.iter().enumerate().take(customers.saturating_add(1)).skip(2);
        total
            + shared
                .filter(|&(_, &dishes)| dishes > 0)
                .map(|(count, &dishes)| dishes as f64 * ln_dish(count))
                .sum::<f64>()
    }

    /// Appends the dishes that the last of `customers` takes, given their `takers` among the rest.
    pub fn take_dishes(&self, customers: usize, takers: &[usize], taken: &mut Vec<usize>, rng: &mut dyn Rng) {
        if takers.is_empty() {
            return;
        }
        let per_ball = (self.taken + self.passed + customers.saturating_sub(2) as f64).recip();
        // Inverts the probability of passing a run of dishes, which needs one draw for each dish taken.
        let (mut all_passed, mut threshold) = (1.0, rng.random::<f64>());
        for (dish, &count) in takers.iter().enumerate() {
            all_passed *= 1.0 - self.after(customers, count).taken * per_ball;
            if all_passed <= threshold {
                taken.push(dish);
                (all_passed, threshold) = (1.0, rng.random());
            }
        }
    }

    /// Draws `dishes` independent, non-empty columns, in time linear in customers and edges.
    ///
    /// `exposure` is the expected number of dishes over that of the first customer's. `edges` is a
    /// running total, checked against `limits`.
    pub fn draw_columns<R: Rng + ?Sized>(
        &self,
        customers: usize,
        dishes: usize,
        exposure: f64,
        edges: &mut usize,
        limits: &Limits,
        rng: &mut R,
    ) -> Result<BinaryMatrix, PriorError> {
        // Each dish falls to a first taker, in proportion to that customer's `share` of the exposure.
        let mut arrivals: Vec<f64> = (0..dishes).map(|_| exposure * rng.random::<f64>()).collect();
        arrivals.sort_unstable_by(f64::total_cmp);
        let mut columns = Vec::with_capacity(dishes);
        let (mut first, mut share, mut reached) = (0, 1.0, 1.0);
        for arrival in arrivals {
            while arrival >= reached && first + 1 < customers {
                let passed = self.passed + first as f64;
                share *= passed / (self.taken + passed);
                reached += share;
                first += 1;
            }
            let mut column = vec![first];
            scatter(self.draw_hazard(first, rng), first + 1..customers, &mut column, rng);
            *edges += column.len();
            limits.check(0, 0, *edges)?;
            columns.push(column);
        }
        columns.shuffle(rng);
        Ok(BinaryMatrix::from_sorted_columns(customers, columns))
    }

    /// Draws −ln(1 − π), for the weight π of a dish that `earlier` customers passed before one took it.
    /// A draw of π itself would often round to 0 or 1.
    pub fn draw_hazard<R: Rng + ?Sized>(&self, earlier: usize, rng: &mut R) -> f64 {
        let passed = self.passed + earlier as f64;
        if self.taken == 1.0 {
            return draw::exponential(rng) / passed;
        }
        (draw::ln_gamma_variate(self.taken, rng) - draw::ln_gamma_variate(passed, rng)).exp().ln_1p()
    }
}

/// Appends each of `rows` with probability 1 − exp(−`hazard`), by skipping geometric gaps.
pub(super) fn scatter<R: Rng + ?Sized>(
    hazard: f64,
    mut rows: std::ops::Range<usize>,
    column: &mut Vec<usize>,
    rng: &mut R,
) {
    if hazard > 0.0 {
        let expected = rows.len() as f64 * -(-hazard).exp_m1();
        column.reserve_exact(rows.len().min((expected + 3.0 * expected.sqrt()) as usize));
        let mean_gap = hazard.recip();
        while let Some(row) = rows.nth((draw::exponential(rng) * mean_gap) as usize) {
            column.push(row);
        }
    }
}

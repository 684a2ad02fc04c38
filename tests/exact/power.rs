//! The harness rejects wrong kernels, and passes their correct twins. All use only the public API.
//!
//! Each wrong kernel has enough chains for an expected |z| of 9 or more, so it escapes for under
//! one seed in 10,000.

use cibp::prelude::*;
use rand_distr::Gamma;

use crate::models::*;

geweke_tests! {
    passed == false;
    squared_singleton_count: 2_000, on(small()), PriorBirths { count_power: 2 };
    dropped_proposal_term: 2_000, on(small()), ScalePrecisions { has_proposal_term: false };
    wrong_gamma_rate: 2_000, on(small()), GibbsPrecisions { share_of_squares: 1.0 };
    gamma_rate_off_by_a_tenth: 6_000, on(small()), GibbsPrecisions { share_of_squares: 0.55 };
    states_that_ignore_the_data: 9_000, on(small()), ReflectState { heeds_children: false };
}

geweke_tests! {
    passed == true;
    plain_singleton_count: 2_000, on(small()), PriorBirths { count_power: 1 };
    kept_proposal_term: 2_000, on(small()), ScalePrecisions { has_proposal_term: true };
    right_gamma_rate: 6_000, on(small()), GibbsPrecisions { share_of_squares: 0.5 };
    states_that_heed_the_data: 9_000, on(small()), ReflectState { heeds_children: true };
}

fn accepts(ln_ratio: f64, rng: &mut dyn Rng) -> bool {
    rng.random::<f64>().ln() < ln_ratio
}

/// A birth or death of a visible unit's parent. The ratio is λK/(S + 1) to the first power of the count.
struct PriorBirths {
    count_power: i32,
}

impl Sampler for PriorBirths {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> cibp::Result<Report> {
        let singletons: Vec<Unit> = net.singletons(0).collect();
        let (rate, before) = (net.birth_rate(0) * net.width(0) as f64, net.ln_likelihood());
        let ln_odds = |count: usize| (rate / (count as f64).powi(self.count_power)).ln();
        let mut edit = net.edit();
        let ln_structure = if rng.random() {
            let child = Unit::new(0, rng.random_range(0..edit.width(0)));
            let weight = edit.layer_priors()[0].draw_weight(rng);
            match edit.add_parent_from_prior(child, weight, rng) {
                Err(error) if error.is_past_limit() => f64::NEG_INFINITY,
                added => added.map(|_| ln_odds(singletons.len() + 1))?,
            }
        } else if singletons.is_empty() {
            f64::NEG_INFINITY
        } else {
            edit.remove_unit(singletons[rng.random_range(0..singletons.len())])?;
            -ln_odds(singletons.len())
        };
        if accepts(ln_structure + edit.ln_likelihood() - before, rng) {
            edit.commit();
        }
        Ok(Report::default())
    }
}

/// A random walk on ln ν, whose proposal term is ν′/ν.
struct ScalePrecisions {
    has_proposal_term: bool,
}

impl Sampler for ScalePrecisions {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> cibp::Result<Report> {
        for unit in net.units().collect::<Vec<_>>() {
            let ln_factor = rng.random_range(-1.0..1.0_f64);
            let mut edit = net.edit();
            match edit.set_precision(unit, edit.unit(unit)?.precision * ln_factor.exp()) {
                Err(error) if error.is_past_limit() => continue,
                set => set?,
            }
            if accepts(edit.ln_density_change() + if self.has_proposal_term { ln_factor } else { 0.0 }, rng) {
                edit.commit();
            }
        }
        Ok(Report::default())
    }
}

/// Draws each ν from its Gamma conditional, whose rate gains half the sum of squared errors.
struct GibbsPrecisions {
    share_of_squares: f64,
}

impl Sampler for GibbsPrecisions {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> cibp::Result<Report> {
        for unit in net.units().collect::<Vec<_>>() {
            let (priors, inputs) = (net.layer_priors()[unit.layer], net.unit_inputs(unit)?);
            let squares: f64 = net.unit_states(unit)?.iter().zip(inputs).map(|(x, y)| (x - y).powi(2)).sum();
            let rate = priors.precision_rate() + self.share_of_squares * squares;
            let conditional = Gamma::new(priors.precision_shape + 0.5 * net.rows() as f64, rate.recip());
            let mut edit = net.edit();
            match edit.set_precision(unit, conditional.map_err(cibp::Error::custom)?.sample(rng)) {
                Err(error) if error.is_past_limit() => {}
                set => set.map(|()| edit.commit())?,
            }
        }
        Ok(Report::default())
    }
}

/// Reflects one state of a lone hidden layer about its bias. That keeps its prior, so only the fit of its
/// children shows whether the move was checked against them.
struct ReflectState {
    heeds_children: bool,
}

impl Sampler for ReflectState {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> cibp::Result<Report> {
        if net.depth() == 1 {
            let unit = Unit::new(1, rng.random_range(0..net.width(1)));
            let row = rng.random_range(0..net.rows());
            let reflected = 2.0 * net.unit(unit)?.bias - net.unit_states(unit)?[row];
            let mut edit = net.edit();
            edit.set_state(unit, row, reflected)?;
            if !self.heeds_children || accepts(edit.ln_density_change(), rng) {
                edit.commit();
            }
        }
        Ok(Report::default())
    }
}

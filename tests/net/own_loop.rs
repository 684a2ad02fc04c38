//! A caller's own loop, with its own kernel and its own generator.

use std::convert::Infallible;

use approx::assert_relative_eq;
use cibp::net::{Network, UnitParameters};
use cibp::prelude::*;
use cibp::rand::TryRng;

/// SplitMix64, as a generator that the crate has never heard of.
struct OwnGenerator(u64);

impl TryRng for OwnGenerator {
    type Error = Infallible;

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        Ok(z ^ (z >> 31))
    }

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.try_next_u64().map(|word| (word >> 32) as u32)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        bytes.iter_mut().try_for_each(|byte| self.try_next_u32().map(|word| *byte = word as u8))
    }
}

/// Proposes to negate a hidden unit's states and every weight that touches it.
struct FlipUnit;

impl Sampler for FlipUnit {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> cibp::Result<Report> {
        let mut report = Report::default();
        if net.depth() == 0 {
            return Ok(report);
        }
        let unit = Unit::new(1, rng.random_range(0..net.width(1)));
        let (own, children) = (net.unit(unit)?.clone(), net.children(unit).collect::<Vec<_>>());
        let negated: Vec<f64> = net.unit_states(unit)?.iter().map(|x| -x).collect();
        let before = net.ln_joint();

        let mut edit = net.edit();
        edit.set_states(unit, &negated)?;
        edit.set_bias(unit, -own.bias)?;
        own.parents.iter().try_for_each(|link| edit.set_weight(unit, link.unit, -link.weight))?;
        children.into_iter().try_for_each(|(child, weight)| edit.set_weight(child, unit.index, -weight))?;
        let change = edit.ln_density_change();
        assert_relative_eq!(change, edit.ln_joint() - before, epsilon = 1e-7);
        if report.count(rng.random::<f64>().ln() < change) {
            edit.commit();
        }
        Ok(report)
    }
}

#[test]
fn an_outside_kernel_and_generator_find_a_planted_cause() -> cibp::Result<()> {
    let mut rng = OwnGenerator(7);
    let visible = (0..6)
        .map(|index| UnitParameters::new(0.0, 10.0).parent(0, 1.5 - 3.0 * f64::from(index % 2)))
        .collect();
    let rows = Network::new(vec![visible, vec![UnitParameters::new(0.0, 0.5)]], [Sigmoid])?
        .simulate(300, &mut rng)?;

    let mut net = DeepBeliefNet::builder(Dataset::from_matrix(&rows)?).build(&mut rng)?;
    let (start, empty) = (net.ln_likelihood(), net.clone());
    let mut sampler: Box<dyn Sampler> =
        Box::new(Sweep::default().then(FlipUnit.measured().or(FlipUnit.repeated(2), 0.5).unwrap()));
    let mut total = Report::default();
    for _ in 0..400 {
        total += net.step(&mut sampler, &mut rng)?;
        net.validate()?;
    }

    assert_eq!(empty.depth(), 0);
    assert!(total.births > 0 && total.deaths > 0 && total.edges_added > 0);
    assert!(net.child_counts().of_parents(0).iter().any(|&children| children >= 5));
    assert!(net.ln_likelihood() > start + 1_000.0);
    let statistics = sampler.statistics();
    assert!(statistics.iter().any(|kernel| kernel.name == "FlipUnit" && kernel.report.accepted > 0));
    std::thread::spawn(move || net.validate()).join().expect("the thread does not panic")
}

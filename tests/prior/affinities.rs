//! Edge patterns, and the distance-dependent IBP against its definition.

use cibp::prior::{Affinity, BinaryMatrix, EdgePattern, Ibp, PriorError, Structure, Tilted};

#[test]
fn each_factor_needs_a_unit_of_its_own() -> Result<(), PriorError> {
    let pattern = EdgePattern::default().factor([0], []).factor([0, 1], [2]);
    let units = |columns: &[&[usize]]| {
        pattern.units_in(&BinaryMatrix::from_columns(3, columns.iter().map(|own| own.to_vec())).unwrap())
    };
    assert_eq!(units(&[&[0, 1], &[0, 2]]), Some(vec![1, 0]));
    assert_eq!(units(&[&[0, 1]]), None);
    assert_eq!(units(&[&[0, 1, 2], &[0]]), None);
    assert_eq!(pattern.ln_factor(&pattern.start(3)?), 0.0);
    assert!(pattern.start(2).is_err());
    Ok(())
}

/// In the source's process each customer links to itself or an earlier one, and has a dish if its links lead to the owner.
#[test]
fn the_distance_dependent_ibp_is_that_of_its_source() -> Result<(), PriorError> {
    let proximity = |unit: usize, other: usize| 0.6_f64.powi((unit - other) as i32);
    let total = |unit: usize| (0..=unit).map(|other| proximity(unit, other)).sum::<f64>();
    let (alpha, mass) = (0.8, 0.8 * (1.0 + 1.0 / 2.0 + 1.0 / 3.0));
    let source_alpha = mass / (0..3).map(|unit| total(unit).recip()).sum::<f64>();
    let mut rates = [0.0; 8];
    for (owner, second, third) in (0..18).map(|case| (case % 3, case / 3 % 2, case / 6)) {
        let links = [0, second, third];
        let reaches = |unit: usize| [unit, links[unit], links[links[unit]]].contains(&owner);
        let chance: f64 = (0..3).map(|unit| proximity(unit, links[unit]) / total(unit)).product();
        rates[(0..3).filter(|&unit| reaches(unit)).map(|unit| 1 << unit).sum::<usize>()] +=
            source_alpha / total(owner) * chance;
    }
    let (prior, flat) = (
        Tilted::distance_dependent_ibp(alpha, 3, proximity)?,
        Tilted::distance_dependent_ibp(alpha, 3, |_, _| 1.0)?,
    );
    for (set, rate) in rates.into_iter().enumerate().skip(1) {
        let edges = BinaryMatrix::from_columns(3, [(0..3).filter(|unit| set >> unit & 1 == 1)])?;
        let structure = Structure::from_matrices(3, [edges])?;
        assert!((structure.ln_pmf_labelled(&prior) - (rate.ln() - mass)).abs() < 1e-12, "{set}");
        assert!(
            (structure.ln_pmf_labelled(&flat) - structure.ln_pmf_labelled(&Ibp::new(alpha, 1.0)?)).abs()
                < 1e-12
        );
    }
    assert!(Tilted::distance_dependent_ibp(alpha, 3, |_, _| f64::NAN).is_err());
    Ok(())
}

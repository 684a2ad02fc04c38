use super::ColumnKind::{self, Binary, Categorical, Count, Ordinal, Positive, Real};
use super::coding::Coding;
use super::infer::settle;
use super::warp::Curve;
use super::{Column, ColumnSpec};
use crate::math::gaussian;

fn inferred(cells: &[f64]) -> Column {
    settle("x".into(), cells, Vec::new(), None).unwrap()
}

/// A function of 200 evenly spaced quantiles of the standard normal.
fn shaped(shape: impl Fn(f64) -> f64) -> Vec<f64> {
    (0..200).map(|rank| shape(gaussian::quantile((f64::from(rank) + 0.5) / 200.0))).collect()
}

fn curve_of(column: &Column) -> Option<Curve> {
    if let Coding::Measure(measure) = &column.coding { Some(measure.warp.curve) } else { None }
}

#[test]
fn kinds_and_steps_follow_the_values() {
    let cases: [(Vec<f64>, ColumnKind, Option<f64>); 10] = [
        (shaped(|z| z), Real, None),
        (shaped(f64::exp), Positive, None),
        (shaped(|z| 100.0 + z), Real, None),
        (shaped(|z| (10.0 * z).round() / 10.0), Real, Some(0.1)),
        (shaped(|z| (4.0 * z.exp()).floor()), Count, Some(1.0)),
        (shaped(|z| 25.0 * (20.0 + 5.0 * z).round()), Positive, Some(25.0)),
        (shaped(f64::round), Ordinal, None),
        (shaped(f64::signum), Binary, None),
        (vec![3.5, f64::NAN, 3.5], Ordinal, None),
        (vec![-1.0, 1.0], Real, None),
    ];
    for (index, (cells, kind, step)) in cases.into_iter().enumerate() {
        let column = inferred(&cells);
        assert_eq!((column.kind(), column.step()), (kind, step), "case {index}");
    }
}

#[test]
fn text_is_constant_binary_or_categorical() {
    for (count, kind) in [(1, Ordinal), (2, Binary), (3, Categorical)] {
        let (codes, labels): (Vec<f64>, _) =
            (0..count).map(|code| (f64::from(code), code.to_string())).unzip();
        assert_eq!(settle("x".into(), &codes, labels, None).unwrap().kind(), kind);
    }
}

#[test]
fn only_skew_or_long_tails_are_warped() {
    assert_eq!(curve_of(&inferred(&shaped(|z| 5.0 + z))), Some(Curve::Linear));
    assert_eq!(curve_of(&inferred(&shaped(|z| (3.0 + z).powi(2)))), Some(Curve::Root));
    assert_eq!(curve_of(&inferred(&shaped(|z| (2.0 * z).exp()))), Some(Curve::Logarithm));
    assert_eq!(curve_of(&inferred(&shaped(|z| z.powi(5)))), Some(Curve::Logarithm));
}

#[test]
fn cuts_give_levels_their_frequencies_unless_they_are_declared() {
    let cells = shaped(|z| f64::from(z > 1.0));
    let cut =
        |column: Column| if let Coding::Ordered { cuts, .. } = column.coding { cuts[0] } else { f64::NAN };
    assert!((cut(inferred(&cells)) - 1.0).abs() < 0.02);
    let spec = ColumnSpec::new(Binary).levels([0.0, 1.0]);
    assert!(cut(settle("x".into(), &cells, Vec::new(), Some(&spec)).unwrap()).abs() < 1e-12);
}

#[test]
fn an_unseen_value_is_taken_by_an_inferred_kind_and_refused_by_a_declared_one() {
    for (cells, kind, unseen) in [(shaped(f64::exp), Positive, -1.0), (shaped(f64::round), Ordinal, 0.5)] {
        assert!(inferred(&cells).check(0, unseen).is_ok());
        assert!(
            settle("x".into(), &cells, Vec::new(), Some(&kind.into())).unwrap().check(0, unseen).is_err()
        );
    }
}

#[test]
fn gross_outliers_are_fenced_and_leave_the_kind_and_step_alone() {
    let counts = shaped(|z| (20.0 + 5.0 * z).round());
    let with = |extra: &[f64]| inferred(&[&counts, extra].concat());
    let column = with(&[1e9, 9_999.0]);
    assert_eq!((column.kind(), column.step(), column.fences()), (Count, Some(1.0), (None, Some(48.0))));
    assert_eq!(with(&[-9_999.0]).fences(), (Some(-8.0), None));
    assert_eq!(with(&[100.0]).fences(), (None, None), "a long tail is not gross");
    assert_eq!(with(&[9_999.0; 5]).fences(), (None, None), "nor is a cluster");
    let declared =
        settle("x".into(), &[&counts[..], &[1e6]].concat(), Vec::new(), Some(&Count.into())).unwrap();
    assert_eq!(declared.fences(), (None, None));
}

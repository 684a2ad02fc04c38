use super::ColumnKind::{self, Binary, Categorical, Count, Ordinal, Positive, Real};
use super::infer::{CategoryCoding, infer_column};
use super::{Coding, Column, ColumnSpec, Constraint};
use crate::math::gaussian;
use crate::math::slices::mean;

fn column_of(cells: &[f64], spec: Option<ColumnSpec>) -> Column {
    infer_column("x".into(), cells, Vec::new(), spec.as_ref(), CategoryCoding::ByLevels).unwrap()
}

fn inferred(cells: &[f64]) -> Column {
    column_of(cells, None)
}

/// A function of 200 evenly spaced quantiles of the standard normal.
fn shaped(shape: impl Fn(f64) -> f64) -> Vec<f64> {
    (0..200).map(|rank| shape(gaussian::quantile((f64::from(rank) + 0.5) / 200.0))).collect()
}

fn is_straight(column: &Column) -> bool {
    let Coding::Measure(measure) = &column.coding else { return false };
    measure.scale.is_linear()
}

/// What the column gives for standard normal states.
fn given_by(column: &Column) -> Vec<f64> {
    (0..20_000)
        .map(|rank| column.coding.value(|_| gaussian::quantile((f64::from(rank) + 0.5) / 20_000.0)))
        .collect()
}

fn share(values: &[f64], value: f64) -> f64 {
    values.iter().filter(|&&own| own == value).count() as f64 / values.len() as f64
}

#[test]
fn kinds_and_steps_follow_the_values() {
    let cases: [(Vec<f64>, ColumnKind, Option<f64>); 12] = [
        (shaped(|z| z), Real, None),
        (shaped(f64::exp), Positive, None),
        (shaped(|z| 100.0 + z), Real, None),
        (shaped(|z| (10.0 * z).round() / 10.0), Real, Some(0.1)),
        (shaped(|z| (4.0 * z.exp()).floor()), Count, Some(1.0)),
        (shaped(|z| 25.0 * (20.0 + 5.0 * z).round()), Positive, Some(25.0)),
        (shaped(f64::round), Ordinal, None),
        (shaped(f64::signum), Binary, None),
        (vec![3.5, f64::NAN, 3.5], Ordinal, None),
        (vec![-1.0, 1.0], Real, Some(1.0)),
        (shaped(|z| (10.0 + z).exp().round()), Count, Some(1.0)),
        (shaped(|z| (1e2 * (7.0 + z).exp()).round() / 1e2), Positive, Some(0.01)),
    ];
    for (index, (cells, kind, step)) in cases.into_iter().enumerate() {
        let column = inferred(&cells);
        assert_eq!((column.kind(), column.step()), (kind, step), "case {index}");
    }
}

#[test]
fn a_few_finer_values_do_not_set_the_step_but_heaping_does_not_hide_it() {
    let mut tenths = shaped(|z| (100.0 + 10.0 * z).round() / 10.0);
    (tenths[0], tenths[7], tenths[50]) = (6.433_333, 9.55, 10.066_667);
    let column = inferred(&tenths);
    assert_eq!(column.step(), Some(0.1));
    assert!(
        given_by(&column).iter().all(|&value| value == 6.433_333 || (10.0 * value).round() / 10.0 == value)
    );

    let below_detection = shaped(|z| if z < -1.3 { 12.5 } else { (45.0 + 15.0 * z).round() });
    assert!(share(&given_by(&inferred(&below_detection)), 12.5) > 0.08);

    let mut heaped = shaped(|z| (100.0 + 10.0 * z).round()).repeat(9);
    heaped.extend(shaped(|z| (1e3 + 1e2 * z).round() / 10.0));
    assert_eq!(inferred(&heaped).step(), Some(0.1));
}

#[test]
fn text_is_constant_binary_or_categorical() {
    for (count, kind) in [(1, Ordinal), (2, Binary), (3, Categorical)] {
        let (codes, labels): (Vec<f64>, _) =
            (0..count).map(|code| (f64::from(code), code.to_string())).unzip();
        assert_eq!(
            infer_column("x".into(), &codes, labels, None, CategoryCoding::ByLevels).unwrap().kind(),
            kind
        );
    }
}

#[test]
fn only_skew_heavy_tails_or_atoms_bend_the_scale() {
    let two_clusters = |z: f64| z + 3.0 * z.signum();
    for straight in [shaped(|z| 5.0 + z), shaped(gaussian::cdf), shaped(two_clusters)] {
        assert!(is_straight(&inferred(&straight)));
    }
    for bent in [shaped(f64::exp), shaped(|z| -z.exp()), shaped(|z| z.powi(3)), shaped(|z| z.min(1.0))] {
        assert!(!is_straight(&inferred(&bent)));
    }
}

#[test]
fn a_bent_scale_keeps_the_mean() {
    let pareto = |z: f64| gaussian::cdf(-z).powf(-1.0 / 1.5);
    for cells in [shaped(f64::exp), shaped(pareto), shaped(|z| if z < 0.8 { 0.0 } else { (2.0 * z).exp() })] {
        approx::assert_relative_eq!(mean(&given_by(&inferred(&cells))), mean(&cells), max_relative = 0.03);
    }
}

#[test]
fn atoms_keep_their_shares_wherever_they_are() {
    let signed_zeros = |z: f64| (z.abs() - 1.0).max(0.0).copysign(z);
    let heaped = |z: f64| if (0.0..0.7).contains(&z) { 40.0 } else { (38.0 + 10.0 * z).round() };
    for (cells, atom) in
        [(shaped(signed_zeros), 0.0), (shaped(heaped), 40.0), (shaped(|z| z.clamp(-1.0, 1.0)), 1.0)]
    {
        let column = inferred(&cells);
        assert!(column.atoms().contains(&atom));
        approx::assert_abs_diff_eq!(share(&given_by(&column), atom), share(&cells, atom), epsilon = 0.005);
    }
}

#[test]
fn piles_are_bounds_and_a_column_without_zeros_gives_none() {
    assert_eq!(inferred(&shaped(|z| z.clamp(-1.0, 1.0))).bounds(), (Some(-1.0), Some(1.0)));
    for cells in [shaped(gaussian::cdf), shaped(|z| (4.0 * z.exp()).ceil())] {
        assert!(inferred(&cells).coding.value(|_| -50.0) > 0.0);
    }
}

#[test]
fn every_scale_goes_on_straight_beyond_the_values() {
    let state = |column: &Column, value| column.constraint(value).plain_state(0);
    for cells in [shaped(|z| z), shaped(f64::exp), shaped(|z| z.min(1.0)), shaped(f64::round)] {
        let (column, top) = (inferred(&cells), cells[199]);
        let [near, middle, far] = [1.5, 2.0, 2.5].map(|factor| state(&column, factor * top));
        assert!(near < middle);
        approx::assert_relative_eq!(far - middle, middle - near, max_relative = 1e-9);
    }
}

#[test]
fn rounding_gives_short_decimals() {
    for places in 0..8 {
        let power = 10f64.powi(places);
        let column = inferred(&shaped(|z| (1e4 * z).round() / power));
        assert!(given_by(&column).iter().all(|value| (value * power).round() / power == *value), "{places}");
    }
}

#[test]
fn cuts_give_levels_their_frequencies_unless_they_are_declared() {
    let cells = shaped(|z| f64::from(z > 1.0));
    let cut =
        |column: Column| if let Coding::Ordered { cuts, .. } = column.coding { cuts[0] } else { f64::NAN };
    assert!((cut(inferred(&cells)) - 1.0).abs() < 0.02);
    let spec = ColumnSpec::new(Binary).levels([0.0, 1.0]);
    assert!(cut(column_of(&cells, Some(spec))).abs() < 1e-12);
}

#[test]
fn an_unseen_value_is_taken_by_an_inferred_kind_and_refused_by_a_declared_one() {
    for (cells, kind, unseen) in [(shaped(f64::exp), Positive, -1.0), (shaped(f64::round), Ordinal, 0.5)] {
        assert!(inferred(&cells).check(0, unseen).is_ok());
        assert!(column_of(&cells, Some(kind.into())).check(0, unseen).is_err());
    }
}

#[test]
fn gross_outliers_are_set_aside_and_leave_the_coding_alone() {
    let with = |cells: &[f64], extra: &[f64]| inferred(&[cells, extra].concat());
    let (counts, ratings) =
        (shaped(|z| (30.0 + 5.0 * z).round()), shaped(|z| (3.0 + z).round().clamp(1.0, 5.0)));
    for (cells, extra) in [(&counts, &[1e9, 9_999.0][..]), (&counts, &[-35.0]), (&ratings, &[99.0])] {
        let column = with(cells, extra);
        assert_eq!(column.coding, inferred(cells).coding);
        assert!(
            extra
                .iter()
                .all(|&gross| column.sets_aside(gross) && column.constraint(gross) == Constraint::Missing)
        );
        assert!(!cells.iter().any(|&ordinary| column.sets_aside(ordinary)));
    }
    let lopsided = shaped(|z| if z < 0.0 { 10.0 * z } else { z });
    assert_eq!(
        with(&lopsided, &[12.0]).fences(),
        (None, None),
        "a value within the other side's reach is not gross"
    );
    let pareto = shaped(|z| gaussian::cdf(-z).powf(-1.0 / 1.5));
    assert_eq!(with(&pareto, &[30.0 * pareto[199]]).fences(), (None, None), "a heavy tail is not gross");
    assert_eq!(with(&counts, &[9_999.0; 5]).fences(), (None, None), "nor is a cluster");
    assert_eq!(column_of(&[&counts[..], &[1e6]].concat(), Some(Count.into())).fences(), (None, None));
}

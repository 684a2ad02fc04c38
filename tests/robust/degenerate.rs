//! Default settings give sensible answers on odd data.
//!
//! In `one_factor` data the best error is about 0.12 and the column mean's is 1. The bar of 0.4 is over
//! three times the best, which the noise of 20 held-out cells passes with a chance below 1e-9.

use cibp::Error;
use cibp::data::DataError;
use cibp::posterior::{FilledCell, Imputation};
use cibp::prelude::*;

use crate::support::{mixed_data, mixed_table, one_factor, rng};

const BAR: f64 = 0.4;
const NAN: f64 = f64::NAN;

fn fitted(data: &Dataset) -> Posterior<Activation> {
    let run = Fit::new().sweeps(150).draws(8).run(data, &mut rng(1)).unwrap();
    run.nets().for_each(|net| net.validate().unwrap());
    let posterior = run.posterior().unwrap();
    assert!(posterior.fantasies(20, &mut rng(2)).unwrap().iter().all(|cell| cell.is_finite()));
    posterior
}

fn answers_of(posterior: &Posterior<Activation>, rows: &DMatrix<f64>) -> Imputation {
    let density = posterior.query().draws(2).ln_density(&rows.rows(0, 1).into_owned(), &mut rng(2)).unwrap();
    assert!(density[0].value.is_finite() && !density[0].error.is_nan(), "{density:?}");
    let filled = posterior.impute(rows, &mut rng(2)).unwrap();
    assert_eq!(filled.cells().count(), rows.iter().filter(|cell| cell.is_nan()).count());
    assert!(filled.cells().all(|cell| cell.mean.is_finite() && cell.lower <= cell.upper));
    filled
}

fn answers(training: &DMatrix<f64>, rows: &DMatrix<f64>) -> Imputation {
    answers_of(&fitted(&Dataset::from_matrix(training).unwrap()), rows)
}

fn hiding(column: usize, mut rows: DMatrix<f64>) -> DMatrix<f64> {
    rows.column_mut(column).fill(NAN);
    rows
}

/// Column 0 of held-out rows is predicted to within the bar, in its `unit`.
#[track_caller]
fn predicted(training: &DMatrix<f64>, truth: &DMatrix<f64>, unit: f64) -> Imputation {
    let filled = answers(training, &hiding(0, truth.clone()));
    let error = ((filled.mean() - truth) / unit).norm() / (truth.nrows() as f64).sqrt();
    assert!(error < BAR, "the error is {error}");
    filled
}

/// Also, the errors are those that the intervals lead one to expect.
#[track_caller]
fn assert_predicts(training: &DMatrix<f64>, truth: &DMatrix<f64>, unit: f64) {
    let filled = predicted(training, truth, unit);
    // With true 90% intervals the mean square of 20 such errors is above 3.5 with a probability below 1e-6.
    let standard =
        |cell: FilledCell<'_>| (truth[(cell.row, 0)] - cell.mean) * 3.29 / (cell.upper - cell.lower);
    let squares: f64 =
        filled.cells().filter(|cell| cell.column == 0).map(|cell| standard(cell).powi(2)).sum();
    assert!(
        squares < 3.5 * truth.nrows() as f64,
        "the squared errors, in standard deviations, sum to {squares}"
    );
}

/// The same change is made to the training and held-out rows.
#[track_caller]
fn assert_predicts_after(unit: f64, change: impl Fn(DMatrix<f64>) -> DMatrix<f64>) {
    assert_predicts(&change(one_factor(100, 4, 1)), &change(one_factor(20, 4, 2)), unit);
}

#[test]
fn one_row_is_all_that_is_known() {
    let row = DMatrix::from_row_slice(1, 3, &[1.5, -2.0, 1e6]);
    assert_eq!(answers(&row, &DMatrix::from_element(1, 3, NAN)).mean(), row);
}

#[test]
fn two_rows_give_wide_intervals_around_them() {
    let rows = DMatrix::from_row_slice(2, 2, &[-1.0, -30.0, 1.0, 30.0]);
    for cell in answers(&rows, &DMatrix::from_element(1, 2, NAN)).cells() {
        let size = rows[(1, cell.column)];
        assert!(cell.mean.abs() < size && cell.upper - cell.lower > size, "{cell:?}");
    }
}

/// The mean of 200 values has an error of 0.07 and their 5% quantile one of 0.15: the margins are five of each.
#[test]
fn one_column_gives_its_own_distribution() {
    let filled = answers(&one_factor(200, 1, 1), &DMatrix::from_element(1, 1, NAN));
    let cell = filled.cell(0, 0).unwrap();
    assert!(cell.mean.abs() < 0.35 && (cell.lower + 1.65).abs() < 0.75 && (cell.upper - 1.65).abs() < 0.75);
}

#[test]
fn far_more_columns_than_rows() {
    assert_predicts(&one_factor(12, 120, 1), &one_factor(20, 120, 2), 1.0);
}

#[test]
fn a_constant_column_stays_constant_and_does_no_harm() {
    assert_predicts_after(1.0, |rows| rows.insert_column(4, 7.25));
    let filled =
        answers(&one_factor(30, 2, 1).insert_column(2, 7.25), &one_factor(1, 2, 2).insert_column(2, NAN));
    assert_eq!([filled.mean(), filled.lower(), filled.upper()].map(|cells| cells[(0, 2)]), [7.25; 3]);
}

#[test]
fn duplicate_columns() {
    assert_predicts_after(0.5, |rows| rows.select_columns(&[0, 0, 1, 2, 2]));
}

#[test]
fn exactly_collinear_columns() {
    assert_predicts_after(1.0, |mut rows| {
        rows.set_column(3, &(rows.column(0) + 2.0 * rows.column(1)));
        rows
    });
}

#[test]
fn a_column_without_values_is_named_unless_it_is_declared() {
    let training = hiding(2, one_factor(100, 4, 1));
    assert_eq!(Dataset::from_matrix(&training).unwrap_err(), DataError::AllMissing { column: "2".into() });
    let declared = Dataset::from_matrix_with(training.clone(), |column| (column == 2).then(ColumnSpec::raw));
    let (posterior, truth) = (fitted(&declared.unwrap()), one_factor(20, 4, 2));
    let filled = answers_of(&posterior, &hiding(0, hiding(2, truth.clone())));
    assert!((filled.mean() - truth).column(0).norm() / 20f64.sqrt() < BAR);
    // Nothing is known of the column, so it must look no surer than the others' noise allows.
    for cell in filled.cells().filter(|cell| cell.column == 2) {
        assert!(cell.upper - cell.lower > 1.0, "{cell:?}");
    }
}

#[test]
fn a_column_that_is_always_at_its_bound_does_not_start_noiseless() {
    let mut pixels = one_factor(200, 6, 1).map(|cell| (128.0 + 40.0 * cell).round().clamp(0.0, 255.0));
    pixels.column_mut(0).fill(0.0);
    let data = Dataset::from_matrix_as(pixels, ColumnSpec::pixels(255)).unwrap();
    let mut net = DeepBeliefNet::builder(data).build(&mut rng(1)).unwrap();
    net.warm_up(&mut Sweep::default(), 5, &mut rng(2)).unwrap();
    let precisions: Vec<f64> = net.layer(0).iter().map(|unit| unit.precision).collect();
    assert!(net.depth() > 0 && precisions[0] < 100.0, "{precisions:?}");
}

#[test]
fn rows_without_values_do_no_harm_and_get_the_margins() {
    let training = one_factor(100, 4, 1).insert_rows(50, 30, NAN);
    assert_predicts(&training, &one_factor(20, 4, 2), 1.0);
    for cell in answers(&training, &DMatrix::from_element(1, 4, NAN)).cells() {
        assert!(cell.mean.abs() < 0.5 && (2.0..5.0).contains(&(cell.upper - cell.lower)), "{cell:?}");
    }
}

#[test]
fn nine_cells_in_ten_missing() {
    let mut rng = rng(3);
    let training = one_factor(300, 20, 1).map(|cell| if rng.random_bool(0.9) { NAN } else { cell });
    assert_predicts(&training, &one_factor(20, 20, 2), 1.0);
}

/// Copies count as evidence, so intervals are somewhat narrow. But they must not be taken for clusters.
#[test]
fn duplicate_rows() {
    let five_times: Vec<usize> = (0..200).map(|row| row % 40).collect();
    let truth = one_factor(20, 4, 2);
    let filled = predicted(&one_factor(40, 4, 1).select_rows(&five_times), &truth, 1.0);
    let covered =
        filled.cells().filter(|cell| (cell.lower..=cell.upper).contains(&truth[(cell.row, 0)])).count();
    assert!(covered >= 10, "{covered} intervals cover");
}

#[test]
fn gross_outliers_do_not_spoil_the_other_rows() {
    for (column, outlier) in [(0, 1e3), (0, -1e9), (1, 1e9), (0, 20.0)] {
        let mut training = one_factor(100, 4, 1);
        training[(7, column)] = outlier;
        assert_predicts(&training, &one_factor(20, 4, 2), 1.0);
    }
}

#[test]
fn tiny_and_huge_scales_and_a_large_offset() {
    assert_predicts_after(1e-12, |rows| rows * 1e-12);
    assert_predicts_after(1e12, |rows| rows * 1e12);
    assert_predicts_after(1.0, |rows| rows.add_scalar(1e9));
}

#[test]
fn values_on_a_bound_are_a_pile_that_answers_never_pass() {
    let clipped = |rows: DMatrix<f64>| rows.map(|cell| cell.clamp(0.0, 1.0));
    let data = Dataset::from_matrix_as(
        clipped(one_factor(100, 4, 1)),
        ColumnKind::Bounded { lower: 0.0, upper: 1.0 },
    );
    let truth = clipped(one_factor(20, 4, 2));
    let filled = answers_of(&fitted(&data.unwrap()), &hiding(0, truth.clone()));
    assert!(filled.cells().all(|cell| cell.lower >= 0.0 && cell.upper <= 1.0));
    assert!(filled.cells().any(|cell| cell.lower == 0.0) && filled.cells().any(|cell| cell.upper == 1.0));
    assert!((filled.mean() - truth).norm() / 20f64.sqrt() < 0.5 * BAR);
}

#[test]
fn a_row_outside_the_training_range_is_followed_set_aside_or_refused() {
    let posterior = fitted(&Dataset::from_matrix(&one_factor(100, 4, 1)).unwrap());
    let row_at = |value| hiding(0, DMatrix::from_element(1, 4, value));
    for far in [6.0, -6.0, 1e6, -1e6] {
        let mean = answers_of(&posterior, &row_at(far)).mean()[(0, 0)];
        assert!(mean * far.signum() > 1.0 && mean.abs() < 2.0 * far.abs(), "{mean} beside {far}");
    }
    assert_eq!(
        answers_of(&posterior, &row_at(1e100)).set_aside().collect::<Vec<_>>(),
        [(0, 1), (0, 2), (0, 3)]
    );
    let refused = posterior.impute(&row_at(1e200), &mut rng(1));
    assert!(matches!(refused, Err(Error::Data(DataError::InvalidCell { row: 0, value: 1e200, .. }))));
}

#[test]
fn an_unseen_category_is_named() {
    let known = mixed_table(1);
    let row = known.columns().take(3).fold(Table::new(), |row, (name, cells)| row.with(name, cells.clone()));
    let error = fitted(&mixed_data(30)).impute(&row.labels("site", ["d"]), &mut rng(1)).unwrap_err();
    let expected = DataError::UnknownLabel { row: 0, column: "site".into(), label: "d".into() };
    assert!(matches!(error, Error::Data(found) if found == expected));
}

/// A plain column, a skewed one, a rounded one and a rating.
fn of_four_kinds(rows: DMatrix<f64>) -> DMatrix<f64> {
    rows.map_with_location(|_, column, x| [x, x.exp(), (8.0 * x).round(), x.round()][column])
}

/// Scaling by a power of two is exact, so the chains are the same and there is no Monte Carlo error.
#[test]
fn a_change_of_units_changes_only_the_units_of_the_answer() {
    let (training, rows) = (of_four_kinds(one_factor(60, 4, 1)), of_four_kinds(one_factor(4, 4, 2)));
    let rows = rows.map_with_location(|row, column, cell| if row == column { NAN } else { cell });
    let factors = [2f64.powi(-40), 2f64.powi(40), 0.25, 1024.0];
    let rescaled = |rows: &DMatrix<f64>| rows.map_with_location(|_, column, cell| cell * factors[column]);
    let (plain, scaled) = (answers(&training, &rows), answers(&rescaled(&training), &rescaled(&rows)));
    for part in [Imputation::mean, Imputation::lower, Imputation::upper] {
        approx::assert_relative_eq!(
            rescaled(&part(&plain)),
            part(&scaled),
            epsilon = 0.0,
            max_relative = 1e-12
        );
    }
}

#[test]
fn the_net_sees_the_same_states_in_any_units() {
    let states = |rows: DMatrix<f64>| {
        let net = DeepBeliefNet::builder(Dataset::from_matrix(&rows).unwrap()).build(&mut rng(1)).unwrap();
        net.states(0).clone_owned()
    };
    let rows = of_four_kinds(one_factor(200, 4, 1));
    for factor in [1e-12, 2.54, 1.0 / 3.0, 1e12] {
        approx::assert_abs_diff_eq!(states(&rows * factor), states(rows.clone()), epsilon = 1e-6);
    }
    let signed = rows.remove_column(1);
    approx::assert_abs_diff_eq!(states(signed.add_scalar(1e9)), states(signed), epsilon = 1e-6);
}

//! The files in `tests/data`, which every later release must open, question and resume.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use cibp::data::CensoredCell;
use cibp::fit::Budget;
use cibp::io::checkpoint::{self, Checkpoint};
use cibp::io::posterior;
use cibp::net::{Network, UnitParameters};
use cibp::prelude::*;

use crate::runs::{Rationed, run_out, small_fit};
use crate::support::{mixed_table, rng};

const ROWS: u32 = 52;
const ACTIVATIONS: [Activation; 5] = [
    Activation::Sigmoid,
    Activation::Rectified,
    Activation::SoftRectified,
    Activation::Identity,
    Activation::Step,
];

pub fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/data/{name}.cibp"))
}

#[test]
fn version_1_files_open() {
    let ((fit, data), saved) = (small_fit(), <Checkpoint>::load(stored("checkpoint_v1")).unwrap());
    assert_eq!((saved.note(), saved.settings()), ("seed 1", &fit));
    let run = saved.resume(&fit, &data).unwrap();
    let kept: Posterior = posterior::load(stored("posterior_v1")).unwrap();
    assert_eq!((run.sweeps(), kept.len()), (10, 2));
    assert!(kept.networks().eq(run.posterior().unwrap().networks()));
    assert_eq!(kept.schema().unwrap().columns()[3].labels(), ["a", "b", "c"]);
    assert!(kept.impute(&mixed_table(20), &mut rng(1)).unwrap().mean().iter().all(|cell| cell.is_finite()));
    assert_eq!(run.finish().unwrap().sweeps(), 12);
}

/// Every kind and coding of column, with atoms, a fence, and a factor nested in another.
pub fn table_of_every_kind(rows: u32) -> Table {
    let level = |row: u32| f64::from(row * 7 % 11);
    let column = |value: &dyn Fn(u32) -> f64| (0..rows).map(value).collect::<Vec<_>>();
    mixed_table(rows)
        .numbers("cost", column(&|row| (level(row) - 3.0).max(0.0).powi(3) * (1.0 + f64::from(row) / 64.0)))
        .numbers("level", column(&|row| if row == 9 { 1e6 } else { f64::from(row) / 8.0 - level(row) }))
        .numbers("share", column(&|row| level(row) / 10.0))
        .numbers("grade", column(&|row| f64::from(row * 7 % 11 / 3)))
        .numbers("dose", column(&|row| f64::from(row % 9)))
        .numbers("region", column(&|row| f64::from(row % 4)))
        .numbers("town", column(&|row| if row == 2 { f64::NAN } else { f64::from(row % 16) }))
}

/// The settings and data of the version 2 files.
pub fn fit_of_every_kind() -> (Fit, Dataset) {
    let declared = [
        ("share", ColumnKind::Bounded { lower: 0.0, upper: 1.0 }),
        ("dose", ColumnKind::NumericInput),
        ("region", ColumnKind::CategoricalInput),
        ("town", ColumnKind::Categorical),
    ];
    let data = Dataset::from_table_with(
        &table_of_every_kind(ROWS),
        &declared.map(|(name, kind)| (name, kind.into())),
    );
    let censored = CensoredCell { row: 3, column: 0, lower: 1.0, upper: f64::INFINITY };
    (
        Fit::new().sweeps(24).chains(1).draws(3).warm_up_share(0.25),
        data.unwrap().censored(&[censored]).unwrap(),
    )
}

#[test]
fn version_2_files_hold_every_kind_and_activation() {
    let (kept, note): (Posterior, _) = posterior::load_with_note(stored("posterior_v2")).unwrap();
    assert_eq!((&*note, kept.len()), ("every kind", 2));
    let columns = kept.schema().unwrap().columns();
    let kinds: HashSet<String> = columns.iter().map(|column| column.kind().to_string()).collect();
    assert_eq!(kinds.len(), 9);
    assert!(columns[4].atoms() == [0.0] && columns[5].sets_aside(1e6));

    let mut activations = HashSet::new();
    for network in kept.networks() {
        let units = (0..network.structure().width(1)).map(|index| Unit::new(1, index));
        activations.extend(units.map(|unit| *network.unit_activation(unit).unwrap()));
    }
    assert_eq!(activations, ACTIVATIONS.into());

    let (_, data) = fit_of_every_kind();
    let [with, without] = [kept.query(), kept.query().without_residuals()]
        .map(|query| query.impute(&data, &mut rng(1)).unwrap());
    assert_ne!(with.mean(), without.mean(), "the file holds residual correlations");
}

#[test]
fn version_2_files_answer_and_resume() {
    let ((fit, data), saved) = (fit_of_every_kind(), <Checkpoint>::load(stored("checkpoint_v2")).unwrap());
    assert_eq!((saved.note(), saved.settings()), ("seed 1", &fit));
    let mut run = saved.resume(&fit, &data).unwrap();
    let kept: Posterior = posterior::load(stored("posterior_v2")).unwrap();
    assert_eq!(run.sweeps(), 20);
    assert!(kept.networks().eq(run.posterior().unwrap().networks()));

    let filled = kept.impute(&data, &mut rng(1)).unwrap();
    assert!(filled.mean().iter().all(|cell| cell.is_finite()));
    assert!(filled.cell(3, 0).unwrap().lower >= 1.0, "the censored cell");
    assert_eq!(filled.cell(2, 10).unwrap().value % 4.0, 2.0, "a town of the row's region");

    run = run.finish().unwrap();
    assert_eq!(run.sweeps(), 24);
    run.extend_to(Budget::Sweeps(30)).unwrap();
    run.finish().unwrap().nets().for_each(|net| net.validate().unwrap());
}

/// A released file must never change, so this leaves alone any that is there.
#[test]
#[ignore = "writes into tests/data"]
fn write_absent_version_2_files() {
    if stored("checkpoint_v2").exists() {
        return;
    }
    let (fit, data) = fit_of_every_kind();
    // Three units of each activation, so that some of each outlast the run.
    let child = (0..15).fold(UnitParameters::new(0.0, 2.0), |child, parent| child.parent(parent, 0.3));
    let parents = (0..15).map(|unit| UnitParameters::new(0.0, 1.0).with_activation(unit % 5)).collect();
    let network =
        Network::with_choices(vec![vec![child; data.schema().visible_units()], parents], ACTIVATIONS);
    let model = Fit::default_model(data).start_from(network.unwrap());
    let mut run = fit.start_with(model, Rationed::to(20), &mut rng(1)).unwrap();
    run_out(&mut run);
    checkpoint::save(stored("checkpoint_v2"), &run, "seed 1").unwrap();
    posterior::save_with_note(stored("posterior_v2"), &run.posterior().unwrap(), "every kind").unwrap();
}

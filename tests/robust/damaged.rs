//! Payloads that were altered behind a sound checksum give an error or an answer, never a panic or NaN.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use cibp::io::checkpoint::Checkpoint;
use cibp::io::{SavedFileError, posterior};
use cibp::prelude::*;
use rand::seq::IndexedRandom;
use tempfile::NamedTempFile;

use crate::runs::small_fit;
use crate::stored::{fit_of_every_kind, stored, table_of_every_kind};
use crate::support::{assert_names, rng};

/// The magic number, version and kind; then the length.
const PREAMBLE: usize = 16;
const HEADER: usize = 24;
const ODD_NUMBERS: [f64; 12] =
    [f64::NAN, f64::INFINITY, f64::MAX, f64::MIN, 5e-324, 1e-300, 1e300, -1e150, 1e30, 1e-30, 0.0, -1.0];

/// A saved file, to be written again with other payloads.
struct Specimen {
    file: NamedTempFile,
    bytes: Vec<u8>,
}

impl Specimen {
    fn stored(name: &str) -> Self {
        Self { bytes: std::fs::read(stored(name)).unwrap(), file: NamedTempFile::new().unwrap() }
    }

    fn altered(&self, change: impl FnOnce(&mut Vec<u8>)) -> &Path {
        let mut payload = self.bytes[HEADER..self.bytes.len() - 4].to_vec();
        change(&mut payload);
        let mut bytes = [&self.bytes[..PREAMBLE], &(payload.len() as u64).to_le_bytes(), &payload].concat();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        std::fs::write(&self.file, bytes).unwrap();
        self.file.path()
    }

    /// With the first `old` replaced by `new`.
    fn with_number(&self, old: f64, new: f64) -> &Path {
        self.altered(|payload| {
            let at = payload.windows(8).position(|bytes| bytes == old.to_le_bytes()).unwrap();
            payload[at..at + 8].copy_from_slice(&new.to_le_bytes());
        })
    }
}

fn mutate(payload: &mut Vec<u8>, rng: &mut StdRng) {
    let at = rng.random_range(0..payload.len() - 8);
    // Bytes that read as a number of ordinary size nearly always are one.
    let is_number = |bytes: &[u8]| (1e-7..1e7).contains(&f64::from_le_bytes(bytes.try_into().unwrap()).abs());
    match rng.random_range(0..10) {
        0 => payload[at] ^= 1 << rng.random_range(0..8),
        1 => payload[at] = rng.random_range(0..4),
        2 => drop(payload.splice(at..=at, [255, 255, 255, 255, 255, 255, 255, 255, 255, 1])),
        3 => drop(payload.drain(at..at + rng.random_range(1..8))),
        _ => {
            let at = at + payload[at..].windows(8).position(is_number).unwrap_or(0);
            payload[at..at + 8].copy_from_slice(&ODD_NUMBERS.choose(rng).unwrap().to_le_bytes());
        }
    }
}

fn question(posterior: &Posterior<Activation>) {
    let (rows, query, rng) = (table_of_every_kind(4), posterior.query().passes(2), &mut rng(1));
    let check =
        |what: &str, cells: DMatrix<f64>| assert!(!cells.iter().any(|cell| cell.is_nan()), "NaN in {what}");
    if let Ok(filled) = query.impute(&rows, rng) {
        [filled.mean(), filled.lower(), filled.upper()]
            .into_iter()
            .for_each(|cells| check("an imputation", cells));
        assert!(filled.cells().flat_map(|cell| cell.probabilities).all(|share| (0.0..=1.0).contains(share)));
        assert_eq!(filled.table().rows(), 4);
    }
    query.fantasies(4, rng).into_iter().for_each(|cells| check("fantasies", cells));
    query.complete(&rows, 1, rng).into_iter().flatten().for_each(|cells| check("a completion", cells));
    for density in query.ln_density(&table_of_every_kind(1), rng).into_iter().flatten() {
        assert!(!density.value.is_nan() && !density.error.is_nan(), "NaN in a density");
    }
    if let Ok(features) = posterior.representative().and_then(|draw| draw.features()) {
        check("features", features);
    }
}

/// Each says whether the file was accepted.
fn use_posterior(path: &Path) -> bool {
    posterior::load(path).inspect(question).is_ok()
}

fn use_checkpoint(path: &Path, (fit, data): (Fit, Dataset)) -> bool {
    let Ok(mut run) = <Checkpoint>::load(path).and_then(|saved| saved.resume(&fit, &data)) else {
        return false;
    };
    while run.advance().is_ok_and(|has_more| has_more) {}
    run.nets().for_each(|net| net.validate().unwrap());
    assert!(run.nets().all(|net| !net.ln_joint().is_nan()), "NaN as the joint density");
    assert!(!run.summary().to_string().is_empty());
    true
}

/// A round alters a version 2 file once, and a smaller version 1 file several times.
fn fuzz(rounds: std::ops::Range<u64>) {
    type Use = fn(&Path) -> bool;
    let uses: [(&str, Use); 4] = [
        ("checkpoint_v1", |path| use_checkpoint(path, small_fit())),
        ("checkpoint_v2", |path| use_checkpoint(path, fit_of_every_kind())),
        ("posterior_v1", use_posterior),
        ("posterior_v2", use_posterior),
    ];
    let mut failures = Vec::new();
    for (name, use_file) in uses {
        let per_round = if name.ends_with("v1") { 10 } else { 1 };
        let seeds = per_round * rounds.start..per_round * rounds.end;
        let (specimen, mut accepted) = (Specimen::stored(name), 0);
        for seed in seeds.clone() {
            let mut rng = rng(seed);
            let path = specimen.altered(|payload| (0..=seed % 2).for_each(|_| mutate(payload, &mut rng)));
            match catch_unwind(AssertUnwindSafe(|| use_file(path))) {
                Ok(was_accepted) => accepted += usize::from(was_accepted),
                Err(_) => failures.push((name, seed)),
            }
        }
        assert!(accepted > seeds.clone().count() / 20, "only {accepted} files got past the checks");
    }
    assert!(failures.is_empty(), "the seeds {failures:?} failed");
}

#[test]
fn random_alterations() {
    fuzz(0..100);
}

#[test]
#[ignore = "takes most of a minute"]
fn many_random_alterations() {
    fuzz(100..600);
}

#[test]
fn a_state_that_would_swamp_the_cells_is_refused_where_there_are_inputs() {
    let (fit, data) = fit_of_every_kind();
    let resume = |path: &Path| <Checkpoint>::load(path).unwrap().resume(&fit, &data);
    let state = resume(&stored("checkpoint_v2")).unwrap().nets().next().unwrap().states(1)[(0, 0)];
    assert_names(
        resume(Specimen::stored("checkpoint_v2").with_number(state, 1e30)).unwrap_err(),
        "joint log density",
    );
}

#[test]
fn a_failed_check_is_named_though_postcard_drops_its_text() {
    let (fit, data) = small_fit();
    let run = <Checkpoint>::load(stored("checkpoint_v1")).unwrap().resume(&fit, &data).unwrap();
    let alpha = run.nets().next().unwrap().prior().layer(0).alpha();
    let error = <Checkpoint>::load(Specimen::stored("checkpoint_v1").with_number(alpha, -2.0)).unwrap_err();
    assert!(matches!(error, SavedFileError::FailedCheck { cause: cibp::Error::Prior(_), .. }));
    assert_names(error, "alpha is -2.0");
}

//! `--checkpoint`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::folder::{Folder, survey};

const IMPUTE: &str = "impute --train survey.csv --checkpoint run --out out";

#[test]
fn a_second_process_is_refused_until_the_first_has_ended() {
    let folder = Folder::new();
    let mut first = folder
        .command(&format!("{IMPUTE} --sweeps 1000000000000 --threads 1"))
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // It has the lock by the time that it speaks of the file's columns.
    BufReader::new(first.stderr.take().unwrap()).read_line(&mut String::new()).unwrap();
    let second = folder.command(&format!("{IMPUTE} --sweeps 4")).output().unwrap();
    first.kill().unwrap();
    first.wait().unwrap();
    assert_eq!(second.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&second.stderr).contains("another process is using run"));
    let _ = std::fs::remove_file(folder.path("run"));
    folder.run(&format!("{IMPUTE} --sweeps 4"));
}

#[test]
fn the_same_command_resumes_and_another_is_refused() {
    let folder = Folder::new();
    folder.run(&format!("{IMPUTE} --sweeps 20"));
    let (cells, seed) = (folder.read("out/cells.csv"), folder.report("out")["seed"].clone());
    assert!(folder.run(&format!("{IMPUTE} --sweeps 20")).contains("after 80 sweeps"));
    assert_eq!((folder.read("out/cells.csv"), &folder.report("out")["seed"]), (cells, &seed));
    for (flags, cause) in [
        ("--sweeps 20 --seed 99999999999", "the seed was"),
        ("--sweeps 19", "budget was"),
        ("--seconds 5", "budget was"),
        ("--sweeps 20 --kind mass=count", "\"mass\""),
        ("--sweeps 20 --ignore mass", "columns"),
    ] {
        folder.refuses(&format!("{IMPUTE} {flags}"), cause);
    }
    folder.write("survey.csv", survey().replacen(",,", ",171.5,", 1));
    folder.refuses(&format!("{IMPUTE} --sweeps 20"), "\"height\" holds other cells");
}

#[test]
fn a_larger_budget_runs_a_finished_fit_longer() {
    let folder = Folder::new();
    folder.run(&format!("{IMPUTE} --sweeps 20"));
    assert!(folder.run(&format!("{IMPUTE} --sweeps 50")).contains("after 80 sweeps"));
    assert_eq!(folder.report("out")["sweeps"], 200);

    let timed = "sample --rows 1 --train survey.csv --checkpoint timed --out out --seconds";
    folder.run(&format!("{timed} 0.1"));
    assert!(folder.run(&format!("{timed} 0.3")).contains("resuming"));
    folder.refuses(&format!("{timed} 0.1"), "is now only");
}

/// The first release's `impute` example saved it when interrupted. It modelled `visit`, which now passes through.
#[test]
fn a_checkpoint_of_the_first_release_resumes() {
    let folder = Folder::new();
    // That release read these as the same label, and so saved the same run.
    folder.write("survey.csv", include_str!("../data/example_v1.csv").replacen("bay", "BAY", 3));
    folder.write("run", include_bytes!("../data/example_v1.cibp"));
    for sweeps in [10_000, 10_010] {
        assert!(folder.run(&format!("{IMPUTE} --sweeps {sweeps} --chains 1 --seed 7")).contains("resuming"));
        let report = folder.report("out");
        assert_eq!((&report["sweeps"], &report["columns"][1]["name"]), (&sweeps.into(), &"visit".into()));
        assert!(folder.column("out/filled.csv", "height").iter().all(|height| !height.is_empty()));
    }
}

//! No output destroys data, and no closed pipe costs the answers.

use crate::folder::{Folder, survey};

#[test]
fn an_output_that_is_an_input_or_another_output_is_refused() {
    let folder = Folder::new();
    let inputs = ["survey.csv", "cells.csv", "completed_2.csv", "report.json", "scores.csv", "sample.csv"];
    inputs.iter().for_each(|name| folder.write(name, survey()));
    for words in [
        "impute --train cells.csv --out .",
        "impute --train survey.csv --input completed_2.csv --completions 2 --out new/..",
        "score --train report.json --out .",
        "score --train survey.csv --input ./scores.csv --out .",
        "sample --rows 1 --model sample.csv --out .",
        "impute --train survey.csv --out out --save-model survey.csv",
        "impute --train survey.csv --out out --checkpoint survey.csv",
        "impute --train survey.csv --out out --checkpoint run --save-model out/../run",
        "impute --train survey.csv --out out --save-model out/filled.csv",
    ] {
        folder.refuses(&format!("{words} --sweeps 2"), "would replace the file of");
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(folder.path("survey.csv"), folder.path("out/filled.csv")).unwrap();
        folder.refuses("impute --train survey.csv --out out --sweeps 2", "would replace the file of --train");
    }
    assert!(inputs.iter().all(|name| folder.read(name) == survey()));
}

#[test]
fn completions_are_not_mixed_with_those_of_an_earlier_run() {
    let folder = Folder::new();
    folder.write("completed_3.csv", survey());
    folder.refuses(
        "impute --train survey.csv --completions 2 --sweeps 2 --out .",
        "completed_3.csv is left from",
    );
    assert_eq!(folder.read("completed_3.csv"), survey());
}

/// The fit would never end.
#[test]
fn an_output_that_cannot_be_written_is_refused_before_the_fit() {
    let folder = Folder::new();
    let impute = "impute --train survey.csv --sweeps 1000000000000 --out out";
    folder.refuses(&format!("{impute} --save-model nowhere/model"), "cannot write nowhere/model");
    std::fs::create_dir(folder.path("out/cells.csv")).unwrap();
    folder.refuses(impute, "not a regular file");
}

#[test]
fn closed_pipes_do_not_cost_the_answers() {
    let folder = Folder::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status = |words| {
        let mut command = folder.command(words);
        command
            .stdout(writer.try_clone().unwrap())
            .stderr(writer.try_clone().unwrap())
            .status()
            .unwrap()
            .code()
    };
    assert_eq!(status("impute --train survey.csv --sweeps 4 --out out"), Some(0));
    assert_eq!(folder.column("out/cells.csv", "row").len(), 12);
    assert_eq!(status("impute --train absent.csv --out out"), Some(1));
}

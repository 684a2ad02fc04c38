//! What each verb writes.

use cibp::io::{npy, posterior};
use cibp::prelude::*;

use crate::folder::{Folder, ROWS, survey};

const FIT: &str = "--train survey.csv --sweeps 100 --chains 2 --seed 1";

#[test]
fn impute_fills_only_the_gaps_with_values_that_their_columns_could_hold() {
    let folder = Folder::new();
    folder.run(&format!("impute {FIT} --out out --completions 2"));
    for file in ["filled", "completed_1", "completed_2"] {
        let (before, after) = (survey(), folder.read(&format!("out/{file}.csv")));
        let pairs: Vec<_> =
            before.trim_end_matches('\n').split([',', '\n']).zip(after.split([',', '\n'])).collect();
        assert_eq!(pairs.len(), 4 * (ROWS + 1));
        assert!(
            pairs.iter().all(|(before, after)| !after.is_empty() && (before.is_empty() || before == after))
        );
        for (row, height) in folder.column(&format!("out/{file}.csv"), "height").iter().enumerate() {
            // The column's deviation is 6, and the mass gives the height to 0.25.
            assert!(
                (height.parse::<f64>().unwrap() - 170.0 - 9.0 * (row as f64).sin()).abs() < 4.0,
                "{file} {row}"
            );
            assert_eq!(height.len(), "170.0".len());
        }
    }
    assert_ne!(folder.read("out/completed_1.csv"), folder.read("out/completed_2.csv"));

    let first = |name| folder.column("out/cells.csv", name)[0].parse::<f64>().unwrap();
    assert_eq!((folder.column("out/cells.csv", "row").len(), first("row"), first("line")), (12, 1.0, 2.0));
    assert_eq!(Ok(first("value")), folder.column("out/filled.csv", "height")[0].parse());
    assert!(first("lower") < first("mean") && first("mean") < first("upper"));
    let report = folder.report("out");
    assert_eq!((&report["seed"], &report["sweeps"]), (&1.into(), &200.into()));
    assert_eq!(report["passed_through"][0]["name"], "id");
}

#[test]
fn a_saved_model_answers_as_its_fit_did_on_any_threads() {
    let folder = Folder::new();
    folder.write("survey.csv", survey().replace(',', ";").replace('.', ","));
    folder.write("rows.csv", "Site,mass,HEIGHT\nBay,71000,\n,62000,161.0\n");
    let verbs = [
        ("impute --input rows.csv", "cells"),
        ("score --input rows.csv", "scores"),
        ("sample --rows 9", "sample"),
    ];
    for (verb, file) in verbs {
        folder.run(&format!("{verb} {FIT} --threads 1 --out fitted --save-model model"));
        folder.run(&format!("{verb} --model model --seed 1 --threads 3 --out saved"));
        assert_eq!(folder.read(&format!("fitted/{file}.csv")), folder.read(&format!("saved/{file}.csv")));
        for field in ["sweeps", "hidden_widths", "columns", "warnings"] {
            assert_eq!(folder.report("fitted")[field], folder.report("saved")[field]);
        }
    }
    let sample = folder.read("saved/sample.csv");
    let rows: Vec<Vec<&str>> = sample.lines().map(|line| line.split(';').collect()).collect();
    assert_eq!((rows.len(), &rows[0][..]), (10, &["id", "height", "mass", "site"][..]));
    for row in &rows[1..] {
        assert!(
            row[0].is_empty()
                && row[1].find(',') == Some(3)
                && row[1].len() == 5
                && row[2].parse::<u32>().is_ok()
        );
    }
}

#[test]
fn a_posterior_from_the_library_serves_as_a_model() {
    let folder = Folder::new();
    let data = Dataset::from_table(cibp::io::csv::read(folder.path("survey.csv")).unwrap().table()).unwrap();
    let run = Fit::new().sweeps(10).run(&data, &mut StdRng::seed_from_u64(1)).unwrap();
    posterior::save(folder.path("model"), &run.posterior().unwrap()).unwrap();
    folder.run("sample --model model --rows 3 --out out");
    assert!(folder.read("out/sample.csv").starts_with("height,mass,site\n"));
    folder.run("impute --model model --input survey.csv --out out");
    assert!(folder.column("out/filled.csv", "site").iter().all(|site| !site.is_empty()));

    // The new rows show no decimals, which says nothing of the column.
    folder.write("rows.csv", format!("height,mass,site\n170,70000,bay\n{}", ",70000,bay\n".repeat(30)));
    folder.run("impute --model model --input rows.csv --completions 1 --seed 1 --out out");
    assert!(folder.column("out/completed_1.csv", "height").iter().any(|height| height.contains('.')));
}

#[test]
fn a_row_whose_cells_disagree_scores_lowest() {
    let folder = Folder::new();
    folder.write("rows.csv", "height,mass,site\n177,76200,bay\n177,63800,bay\n163,63800,bay\n");
    folder.run(&format!("score {FIT} --input rows.csv --out out"));
    let scores: Vec<f64> =
        folder.column("out/scores.csv", "ln_density").iter().map(|cell| cell.parse().unwrap()).collect();
    assert!(scores.len() == 3 && scores[1] + 5.0 < scores[0].min(scores[2]), "{scores:?}");
}

#[test]
fn a_label_that_training_never_saw_is_kept_and_reported() {
    let folder = Folder::new();
    folder.write("rows.csv", "height,mass,site\n,70000,bay\n,70000,harbour\n");
    let said = folder.run(&format!("impute {FIT} --input rows.csv --out out --completions 1"));
    assert!(said.contains("\"harbour\"") && said.contains("filled 2 cells"), "{said}");
    for file in ["out/filled.csv", "out/completed_1.csv"] {
        assert_eq!(folder.column(file, "site"), ["bay", "harbour"]);
        assert!(folder.column(file, "height").iter().all(|height| !height.is_empty()));
    }
    assert_eq!(folder.column("out/cells.csv", "column"), ["height", "height"]);
    let expected = serde_json::json!([{ "row": 2, "line": 3, "column": "site", "label": "harbour" }]);
    assert_eq!(folder.report("out")["unseen_labels"], expected);
}

#[test]
fn arrays_keep_their_shape() {
    let folder = Folder::new();
    let cell = |index: usize| if index == 9 { f64::NAN } else { (index as f64).sin() };
    npy::write(folder.path("stack.npy"), &[20, 2, 3], (0..120).map(cell)).unwrap();
    folder.run(
        "impute --train stack.npy --sweeps 10 --completions 1 --bounds 3=-1,1 --out out --save-model model",
    );
    for name in ["mean", "lower", "upper", "completed_1"] {
        let array = npy::read(folder.path(&format!("out/{name}.npy"))).unwrap();
        assert_eq!((&array.shape[..], array.values[(1, 2)]), (&[20, 2, 3][..], cell(8)));
        assert!(array.values[(1, 3)].abs() <= 1.0);
    }
    folder.run("sample --model model --rows 4 --out out");
    assert_eq!(npy::read(folder.path("out/sample.npy")).unwrap().shape, [4, 2, 3]);
    folder.refuses("score --model model --input survey.csv --out out", "both be .npy files");
    npy::write(folder.path("turned.npy"), &[20, 3, 2], (0..120).map(cell)).unwrap();
    folder.refuses("score --model model --input turned.npy --out out", "shaped [3, 2]");
}

#[test]
fn structure_prints_and_writes_the_cause_that_two_columns_share() {
    let folder = Folder::new();
    let output =
        folder.command("structure --train survey.csv --sweeps 400 --seed 1 --out out").output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(printed.starts_with("Causes by layer: 1.") && printed.contains("height +"), "{printed}");
    let found: serde_json::Value = serde_json::from_str(&folder.read("out/structure.json")).unwrap();
    assert!(
        found["settled"].is_boolean() && found["causes"][0]["effects"]["mass"].as_f64().unwrap() > 0.9,
        "{found}"
    );
    assert!(folder.read("out/structure.svg").contains("mass"));
    assert_eq!(folder.column("out/cause_scores.csv", "H1.1").len(), ROWS);
}

#[test]
fn score_names_a_row_s_oddest_column_and_impute_reports_its_skill() {
    let folder = Folder::new();
    folder.write("rows.csv", "height,mass,site\n170.0,70000,bay\n-5000.0,70000,bay\n");
    folder.run(&format!("score {FIT} --input rows.csv --out out"));
    assert_eq!(folder.column("out/scores.csv", "oddest_column")[1], "height");
    assert!(folder.column("out/scores.csv", "tail_probability")[1].parse::<f64>().unwrap() < 1e-9);
    folder.run(&format!("impute {FIT} --out out"));
    let skill = &folder.report("out")["skill"][0];
    assert!(skill["column"] == "height" && skill["skill"].as_f64().unwrap() > 0.7, "{skill}");
}

//! Declaring columns and dialects.

use crate::folder::{Folder, survey};

const IMPUTE: &str = "impute --train survey.csv --sweeps 4 --out out";

#[test]
fn columns_are_modelled_as_declared() {
    let folder = Folder::new();
    folder.run(&format!(
        "{IMPUTE} --bounds height=100,250 --order site=reef,dune,bay,cape --ignore mass --kind id=categorical"
    ));
    let report = folder.report("out");
    let kinds: Vec<_> = report["columns"].as_array().unwrap().iter().map(|column| &column["kind"]).collect();
    assert_eq!(kinds, ["categorical", "bounded", "ordinal"]);
    assert_eq!(report["columns"][2]["labels"], serde_json::json!(["reef", "dune", "bay", "cape"]));
    assert_eq!(report["passed_through"][0]["name"], "mass");
}

#[test]
fn a_wrong_declaration_is_named() {
    let folder = Folder::new();
    for (flags, cause) in [
        ("--kind weight=real", "no column named \"weight\""),
        ("--kind mass=heavy", "the kinds are"),
        ("--kind mass=real --ignore mass", "declared twice"),
        ("--kind site=real", "\"bay\" is not a number"),
        ("--bounds height=0,100", "line 3"),
        ("--bounds height=5", "COLUMN=LOW,HIGH"),
        ("--order site=bay,cape", "\"reef\""),
        ("--ignore height --ignore mass --ignore site", "no column that can be modelled"),
    ] {
        folder.refuses(&format!("{IMPUTE} {flags}"), cause);
    }
    folder.refuses("score --model model --out out", "--input");
    folder.refuses("sample --rows 1 --model model --kind mass=real --out out", "cannot be used with");
}

#[test]
fn each_message_that_asks_for_a_statement_names_a_flag_that_mends_it() {
    let folder = Folder::new();
    let (plain, rows) = (survey(), survey().split_once('\n').unwrap().1.to_owned());
    let cases: [(Vec<u8>, &str, &str); 8] = [
        (
            plain.replace("bay", "bahía").chars().map(|letter| letter as u8).collect(),
            "--encoding",
            " windows-1252",
        ),
        (plain.encode_utf16().flat_map(u16::to_le_bytes).collect(), "--encoding", " utf-16le"),
        (plain.replace(',', ":").into(), "--delimiter", " :"),
        (rows.into(), "--no-header", ""),
        (format!("a,a,b,b\n{plain}").into(), "--header-row", " 2"),
        (plain.replacen(",,", ",refused,", 1).into(), "--missing", " refused"),
        (plain.replacen(",,", ",refused,", 1).into(), "--ignore", " height"),
        ("a;b\n1.234;5\n2.500;6\n".into(), "--decimal-mark", " comma"),
    ];
    for (bytes, flag, value) in cases {
        folder.write("survey.csv", bytes);
        folder.refuses(IMPUTE, flag);
        folder.run(&format!("{IMPUTE} {flag}{value}"));
    }
}

#[test]
fn a_merged_spelling_is_reported_and_can_be_kept_apart() {
    let folder = Folder::new();
    folder.write("survey.csv", survey().replacen("bay", "Bay", 1));
    assert!(folder.run(IMPUTE).contains("read \"Bay\" as \"bay\""));
    assert_eq!(folder.report("out")["respellings"][0]["cells"], 1);
    folder.run(&format!("{IMPUTE} --exact-labels site"));
    assert_eq!(
        folder.report("out")["columns"][2]["labels"],
        serde_json::json!(["Bay", "bay", "cape", "reef"])
    );
}

#[test]
fn rounding_keeps_to_declared_levels_and_bounds_and_needs_a_value_to_go_by() {
    let folder = Folder::new();
    let row = |row: usize| format!("{}.5,,{},0.{}\n", row % 13, 1 + row % 2, 1 + 8 * (row % 2));
    folder.write(
        "doses.csv",
        (0..40).map(row).fold("x,share,dose,rate\n".into(), |text: String, row| text + &row),
    );
    let declared = "--bounds share=0,1 --order dose=0.4,1,2,2.6 --bounds rate=0.04,0.96";
    folder.run(&format!("sample --train doses.csv --sweeps 4 --seed 1 --rows 500 --out out {declared}"));
    let drawn = |name| {
        folder.column("out/sample.csv", name).iter().map(|cell| cell.parse().unwrap()).collect::<Vec<f64>>()
    };
    assert!(drawn("share").iter().any(|share| share.fract() != 0.0));
    assert!(drawn("dose").iter().all(|dose| [0.4, 1.0, 2.0, 2.6].contains(dose)));
    assert!(drawn("rate").iter().all(|rate| (0.04..=0.96).contains(rate)));
}

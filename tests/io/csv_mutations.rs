//! A mutated file is refused, or is read and written back without loss.

use cibp::data::Values;
use cibp::io::csv::{self, Document, Reader};
use cibp::prelude::*;
use rand::seq::IndexedRandom;

use crate::scratch::Scratch;

const FILES: [&str; 4] = [
    "site,depth,count\nCôte,1.5,3\nbay,NA,1200\nCôte,-0.25,7\n,2,\nbay,10.75,5\n",
    "\u{feff}Title\r\n\r\nid;\"kind\";size\r\n007; \"x\" ;1,50 €\r\n;;\r\n008;NA;\r\n9;\"a\nb\";(1.200,5 €)",
    "\tday\tshare\n1\t2024-03-01\t12%\n2\t3 Mar 2024\t.a\n3\t\t7.5%\nTotal\t\t19.5%\n",
    "x\n1\n\"\"\n2e-3\n",
];
const PIECES: [&str; 24] = [
    ",",
    ";",
    "\t",
    "|",
    "\"",
    "\"\"",
    "\n",
    "\r",
    " ",
    "\0",
    "\u{feff}",
    "−",
    "-",
    ".",
    "(",
    ")",
    "$",
    "é",
    "NA",
    "'=",
    "0",
    "1e308",
    "1e-320",
    "9999999999999999999999",
];

fn mutated(rng: &mut StdRng) -> String {
    let mut text: Vec<char> = FILES.choose(rng).unwrap().chars().collect();
    // Now and then little is left of the file.
    let most_edits = if rng.random_bool(0.2) { 100 } else { 4 };
    for _ in 0..rng.random_range(1..=most_edits) {
        let start = rng.random_range(0..=text.len());
        let end = (start + rng.random_range(0..3)).min(text.len());
        text.splice(start..end, PIECES.choose(rng).unwrap().chars());
    }
    text.into_iter().collect()
}

/// The table with a value in every gap.
fn completed(document: &Document) -> Table {
    document.table().columns().fold(Table::new(), |table, (name, values)| match values {
        Values::Numbers(cells) => {
            table.numbers(name, cells.iter().map(|&cell| if cell.is_nan() { -2.5 } else { cell }))
        }
        Values::Labels(cells) => {
            table.labels(name, cells.iter().map(|cell| cell.as_deref().unwrap_or("new")))
        }
    })
}

fn check(files: usize) {
    let (mut rng, mut accepted, file) = (StdRng::seed_from_u64(1), 0, Scratch::empty());
    for _ in 0..files {
        let text = mutated(&mut rng);
        std::fs::write(&file, &text).unwrap();
        let Ok(document) = csv::read(&file) else { continue };
        accepted += 1;
        document.write_filled(&file, document.table()).unwrap();
        assert_eq!(file.bytes(), text.as_bytes(), "{text:?}");

        let (expected, dialect) = (completed(&document), document.dialect());
        document.write_filled(&file, &expected).unwrap();
        let header = (1..document.line_of(0).unwrap()).rev();
        let reader =
            Reader::new().like(&document).delimiter(dialect.delimiter).decimal_mark(dialect.decimal_mark);
        let mut readings = header.filter_map(|line| reader.clone().header_row(line).read(&file).ok());
        assert!(readings.any(|again| *again.table() == expected), "{text:?}");
    }
    assert!(accepted > files / 10, "only {accepted} files were read");
}

#[test]
fn random_mutations() {
    check(300);
}

#[test]
#[ignore = "writes tens of thousands of files"]
fn many_random_mutations() {
    check(20_000);
}

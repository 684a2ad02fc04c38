//! Files as R, pandas, Stata and Excel write them.

use cibp::data::{Table, Values};
use cibp::io::csv::{self, ColumnType, CsvError, Document, Reader, Reason};

use crate::scratch::Scratch;

fn read(text: &str) -> Document {
    csv::read(Scratch::holding(text)).unwrap()
}

fn lines(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |text, index| text + &row(index) + "\n")
}

fn repeated(counts: &[(&str, usize)]) -> String {
    counts
        .iter()
        .fold("label,x\n".into(), |text, (label, count)| text + &format!("{label},5\n").repeat(*count))
}

fn numbers(document: &Document, name: &str) -> Vec<Option<f64>> {
    let Some(Values::Numbers(cells)) = document.table().column(name) else {
        panic!("{name} holds no numbers")
    };
    cells.iter().map(|&cell| (!cell.is_nan()).then_some(cell)).collect()
}

fn labels(document: &Document) -> Vec<Option<&str>> {
    let Some(Values::Labels(cells)) = document.table().column("label") else { panic!("no labels") };
    let mut labels: Vec<_> = cells.iter().map(Option::as_deref).collect();
    labels.dedup();
    labels
}

fn filled(document: &Document, table: &Table) -> String {
    let output = Scratch::empty();
    document.write_filled(&output, table).unwrap();
    String::from_utf8(output.bytes()).unwrap()
}

#[test]
fn the_width_does_not_change_the_delimiter() {
    for width in [2, 10, 51, 60, 101, 600] {
        for (delimiter, last) in [(';', "7,5"), ('\t', "7,5"), ('|', "7.5"), (',', "7.5")] {
            let join = |cells: Vec<String>| cells.join(&delimiter.to_string());
            let names = join((0..width).map(|column| format!("\"q{column}\"")).collect());
            for every_cell in [false, true] {
                let cell =
                    |column| if every_cell || column == width - 1 { last.into() } else { "3".to_string() };
                let row = |row| {
                    format!("2031-05-0{row} 10:30:00{delimiter}{}", join((0..width).map(cell).collect()))
                };
                let document = read(&lines(&format!("time{delimiter}{names}"), 5, row));
                assert_eq!(
                    (document.dialect().delimiter, document.table().columns().len()),
                    (delimiter, width)
                );
                assert_eq!(numbers(&document, &format!("q{}", width - 1)), [Some(7.5); 5]);
            }
        }
    }
}

#[test]
fn another_delimiter_inside_cells_does_not_mislead() {
    assert_eq!(read("tags,x\na;b;c,1\nd;e;f,2\na;b;c,3\n").dialect().delimiter, ',');
    assert_eq!(read("label\nred; dark\nblue\nblue\n").table().rows(), 3);
    let either = csv::read(Scratch::holding("mass, kg;height, m\n70,5;1,8\n60,5;1,6\n"));
    assert!(matches!(either, Err(CsvError::UnclearDelimiter { .. })));
}

#[test]
fn semicolons_mean_a_decimal_comma_unless_a_number_shows_otherwise() {
    let table = Table::new().numbers("a", [0.0, 2.5]).numbers("b", [0.0; 2]);
    let whole = read("a;b\n4;5\n;6\n");
    assert_eq!(filled(&whole, &table), "a;b\n4;5\n2,5;6\n");
    assert_eq!(filled(&read("a;b\n4;5.5\n;6\n"), &table), "a;b\n4;5.5\n2.5;6\n");
    let later = Reader::new().like(&whole).read(Scratch::holding("a;b\n1.234;5\n"));
    assert!(matches!(later, Err(CsvError::AmbiguousNumber { .. })));
}

#[test]
fn identifiers_pass_through_as_floats_and_in_any_place() {
    let row = |row| format!("{row},{},{}.0,{}.5,{}.0", row + 1, 700 + 3 * row, row % 7, row + 1);
    let document = read(&lines(",subject,visit_id,x,order", 25, row));
    let reasons: Vec<_> = document.passed_through().iter().map(|column| column.reason).collect();
    assert_eq!(reasons, [Reason::Unnamed, Reason::Identifiers, Reason::Identifiers, Reason::Identifiers]);
    assert!(document.table().columns().map(|(name, _)| name).eq(["x"]));
}

#[test]
fn sodium_is_a_label_unless_the_numbers_use_it() {
    let document = read("label,x\nNa,1\nNA,2\nK,\nna,4\nNan,5\n");
    assert_eq!(labels(&document), [Some("Na"), None, Some("K"), None, Some("Nan")]);
    assert_eq!(labels(&read("label,x\nNa,1\nK,Na\nK,3\n")), [None, Some("K")]);
}

#[test]
fn letter_case_tells_labels_apart_unless_it_is_a_rare_slip() {
    let genotypes = read(&repeated(&[("BB", 30), ("Bb", 12), ("bb", 4), ("Bb.", 1)]));
    assert_eq!(labels(&genotypes), ["BB", "Bb", "bb", "Bb"].map(Some));
    let rare_allele = read(&repeated(&[("BB", 80), ("Bb", 18), ("bb", 1)]));
    assert_eq!(labels(&rare_allele), ["BB", "Bb", "bb"].map(Some));

    let slips = read(&repeated(&[("YES", 2), ("yes", 40), ("Yes", 3), ("no", 9)]));
    assert_eq!(labels(&slips), ["yes", "no"].map(Some));
    let reported: Vec<_> =
        slips.respellings().iter().map(|one| (&*one.found, &*one.label, one.cells)).collect();
    assert_eq!(reported, [("Yes", "yes", 3), ("YES", "yes", 2)]);

    let like = |first, text: String| Reader::new().like(first).read(Scratch::holding(text)).unwrap();
    assert_eq!(labels(&like(&genotypes, repeated(&[("bb", 1), ("BB", 1)]))), ["bb", "BB"].map(Some));
    assert_eq!(labels(&like(&slips, repeated(&[("NO", 9), ("No", 9)]))), [Some("no")]);
}

#[test]
fn a_filled_label_is_spelled_as_its_column_has_it() {
    let table = |label| Table::new().labels("label", [label; 2]).numbers("x", [0.0; 2]);
    for (held, label) in [("+ve", "+ve"), ("'+ve", "+ve"), ("@home", "@home")] {
        let document = read(&format!("label,x\n{held},1\n,2\n"));
        assert_eq!(filled(&document, &table(label)), format!("label,x\n{held},1\n{held},2\n"));
    }
    // A formula does not travel from the first file into another.
    let first = read("label,x\n+ve,1\n=1+2,2\n+SUM(A1),3\n");
    let later = Reader::new().like(&first).read(Scratch::holding("label,x\n,1\n,2\n")).unwrap();
    for (label, written) in [("+ve", "+ve"), ("=1+2", "'=1+2"), ("+SUM(A1)", "'+SUM(A1)")] {
        assert_eq!(filled(&later, &table(label)), format!("label,x\n{written},1\n{written},2\n"));
    }
}

#[test]
fn stata_s_codes_are_missing_among_numbers() {
    let document = read("x,y\n.a,1\n.z,.5\n3,.b\n.,2\n");
    assert_eq!(numbers(&document, "x"), [None, None, Some(3.0), None]);
    assert_eq!(numbers(&document, "y"), [Some(1.0), Some(0.5), None, Some(2.0)]);
}

#[test]
fn accountants_negatives_are_read_and_written() {
    let document = read("a,b,c\n(12.50),\"$(1,200.00)\",7-\n3.25,($4.00),2\n,$ -,\n");
    assert_eq!(numbers(&document, "a"), [Some(-12.5), Some(3.25), None]);
    assert_eq!(numbers(&document, "b"), [-1200.0, -4.0, 0.0].map(Some));
    assert_eq!(numbers(&document, "c"), [Some(-7.0), Some(2.0), None]);
    let table = ["a", "b", "c"].iter().fold(Table::new(), |table, &name| table.numbers(name, [-1.5; 3]));
    assert!(filled(&document, &table).ends_with("\n(1.50),$ -,-1.5\n"));
    for typo in ["(-5)", "--5", "(5", "-5-"] {
        let refusal = csv::read(Scratch::holding(format!("a,b\n1,1\n2,2\n{typo},3\n")));
        assert!(matches!(refusal, Err(CsvError::NotANumber { row: 4, .. })), "{typo}");
    }
}

#[test]
fn new_rows_take_the_first_file_s_columns_and_formats() {
    let first = read("\u{feff}Title\n;id;price;n;label\n1;A7;4,50 €;2,0;x\n2;B9;12,25 €;3,0;\"y;z\"\n");
    let rows =
        Table::new().labels("label", ["y;z", "=x"]).numbers("n", [2.6, -0.2]).numbers("price", [3.1, -7.126]);
    let output = Scratch::empty();
    first.layout().write(&output, &first.layout().round(&rows)).unwrap();
    let expected = "\u{feff};id;price;n;label\n;;3,10€;3,0;\"y;z\"\n;;-7,13€;0,0;'=x\n";
    assert_eq!(String::from_utf8(output.bytes()).unwrap(), expected);
}

#[test]
fn a_stated_code_for_missing_is_a_number_however_it_is_written() {
    for text in ["x;y\n-99.0;1\n1.5;-99\n-99.5;2\n", "x;y\n-99,00;1\n1,50;-99\n-99,50;2\n"] {
        let document = Reader::new().missing(["-99"]).read(Scratch::holding(text)).unwrap();
        assert_eq!(numbers(&document, "x"), [None, Some(1.5), Some(-99.5)]);
        assert_eq!(numbers(&document, "y"), [Some(1.0), None, Some(2.0)]);
    }
}

#[test]
fn an_unnamed_column_that_was_modelled_is_read_from_a_second_file() {
    let first = Reader::new()
        .column("column 1", ColumnType::Numbers)
        .read(Scratch::holding(",y\n4,1\n7,2\n"))
        .unwrap();
    let second = Reader::new().like(&first).read(Scratch::holding(",y\n5,1\n")).unwrap();
    assert_eq!(numbers(&second, "column 1"), [Some(5.0)]);
}

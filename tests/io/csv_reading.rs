use cibp::data::Table;
use cibp::io::csv::{self, ColumnType, CsvError, DecimalMark, Document, Reader, Reason};
use cibp::io::{FileError, SizeLimit};

use crate::scratch::Scratch;

const CLEAN: &str = "site,depth,count\nCôte,1.5,3\nbay,NA,1200\nCôte,-0.25,7\nNA,2,NA\nbay,10.75,5\n";

fn read(text: impl AsRef<[u8]>) -> Result<Document, CsvError> {
    csv::read(Scratch::holding(text))
}

fn read_with(reader: Reader<'_>, text: impl AsRef<[u8]>) -> Result<Document, CsvError> {
    reader.read(Scratch::holding(text))
}

/// Compares as text, because NaN differs from itself.
#[track_caller]
fn assert_table(document: Result<Document, CsvError>, expected: &Table) {
    assert_eq!(format!("{:?}", document.unwrap().table()), format!("{expected:?}"));
}

fn clean_table() -> Table {
    Table::new()
        .labels("site", [Some("Côte"), Some("bay"), Some("Côte"), None, Some("bay")])
        .numbers("depth", [1.5, f64::NAN, -0.25, 2.0, 10.75])
        .numbers("count", [3.0, 1200.0, 7.0, f64::NAN, 5.0])
}

#[test]
fn the_ways_people_save_a_table_give_one_result() {
    let european = CLEAN.replace(',', ";").replace('.', ",");
    let quoted = format!("\"{}\"", CLEAN.trim_end().replace(',', "\",\"").replace('\n', "\"\n\""));
    for text in [
        CLEAN.into(),
        CLEAN.trim_end().into(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', " , "),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace("\nbay", "\n\n,,\n  \nbay") + ",,\n\n",
        CLEAN.replace("1200", "\"1,200\""),
        CLEAN.replace("-0.25", "−2.5E-1"),
        CLEAN.replace("bay,10", " BAY. ,10"),
        CLEAN.replace("Côte,-", "Co\u{302}te,-"),
        format!("\u{feff}{CLEAN}"),
        format!("Survey of 2024\n\n{CLEAN}"),
        format!("Survey,,\nRows,5,\n,,\nPlace,Measures,\n{CLEAN}"),
        format!("# depth in m, count per haul, by boat, at dawn\n{CLEAN}"),
        CLEAN.replace("count\n", "count\n,-,-\n"),
        format!("{CLEAN}Total,14,1215\n"),
        format!("sep=;\n{european}"),
        european.replace("1200", "1.200"),
        european.replace("1200", "1\u{a0}200"),
        quoted.replace('.', ","),
        quoted,
        european,
    ] {
        println!("{text:?}");
        assert_table(read(text), &clean_table());
    }
}

#[test]
fn the_usual_spellings_of_missing_are_missing() {
    for spelling in ["", "na", "N/A", "NaN", "null", "#N/A", "?", ".", "-", "None", " "] {
        assert_table(read(CLEAN.replace("NA", spelling)), &clean_table());
    }
}

#[test]
fn none_and_a_dash_are_categories_unless_the_numbers_use_them() {
    let expected = Table::new().labels("pain", ["None", "-", "None"]).numbers("age", [30.0, 41.0, f64::NAN]);
    assert_table(read("pain,age\nNone,30\n-,41\nNone,NA\n"), &expected);
    let expected = Table::new().labels("land", ["NA", "ZA"]).numbers("age", [f64::NAN, 5.0]);
    assert_table(read_with(Reader::new().missing(["-99"]), "land,age\nNA,-99\nZA,5\n"), &expected);
}

#[test]
fn other_encodings_are_marked_or_stated() {
    let marked = format!("\u{feff}{CLEAN}");
    assert_table(read(marked.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>()), &clean_table());
    let latin: Vec<u8> = CLEAN.chars().map(|character| character as u8).collect();
    assert_table(read_with(Reader::new().encoding("latin1"), &latin), &clean_table());
    assert!(matches!(read(latin), Err(CsvError::BadEncoding { row: 2, .. })));

    let unmarked: Vec<u8> = CLEAN.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(matches!(read(&unmarked), Err(CsvError::NotText { .. })));
    assert_table(read_with(Reader::new().encoding("utf-16le"), unmarked), &clean_table());
}

#[test]
fn text_that_could_not_be_written_back_is_refused_on_reading() {
    let refusal = read_with(Reader::new().encoding("big5"), b"a,b\nx,1\n\x88ar,2\n");
    assert!(matches!(refusal, Err(CsvError::BadEncoding { row: 3, encoding: "Big5", .. })));
}

#[test]
fn a_typo_among_numbers_is_named_by_row_and_column() {
    for typo in ["1O.75", "10..75", "inf", "1e999", "10.75 m", "10%", "\"10,75\""] {
        let text = format!("Title\r\n\r\n{}", CLEAN.replace("10.75", typo));
        let error = read(text).unwrap_err();
        assert!(
            matches!(&error, CsvError::NotANumber { row: 8, column, .. } if column == "depth"),
            "{error}"
        );
    }
}

#[test]
fn decimals_or_thousands_are_not_guessed() {
    for text in ["a;b\n1.234;5\n2.500;6\n", "a\tb\n1,234\t5\n2,500\t6\n", "a\tb\n1.234\t5\n2.500\t6,5\n"] {
        assert!(matches!(read(text), Err(CsvError::AmbiguousNumber { row: 2, .. })), "{text}");
    }
    let expected = Table::new().numbers("a", [1234.0, 2500.0]).numbers("b", [5.0, 6.0]);
    let stated = Reader::new().decimal_mark(DecimalMark::Comma);
    assert_table(read_with(stated, "a;b\n1.234;5\n2.500;6\n"), &expected);
}

#[test]
fn columns_that_cannot_be_modelled_pass_through_with_a_reason() {
    let row = |k: usize| {
        let level = if k.is_multiple_of(4) { "<0.1".into() } else { format!("{k}.5") };
        let (day, children) = (k % 28 + 1, ["0", "1", "2", "3+"][k % 4]);
        format!(
            "{k},{},P-{k},{k:05},2024-03-{day:02},{day} Mar 2024,seen {k} times,t{},{level},,{children},{day}\n",
            7 * k,
            k % 120
        )
    };
    let header = ",patient_id,code,zip,day,when,note,town,level,unused,children,age\n";
    let document = read(header.to_string() + &(0..300).map(row).collect::<String>()).unwrap();
    let passed = document.passed_through();
    assert_eq!(
        passed.iter().map(|column| (&*column.name, column.reason)).collect::<Vec<_>>(),
        [
            ("column 1", Reason::Unnamed),
            ("patient_id", Reason::Identifiers),
            ("code", Reason::Identifiers),
            ("zip", Reason::Identifiers),
            ("day", Reason::Dates),
            ("when", Reason::Dates),
            ("note", Reason::FreeText),
            ("town", Reason::TooManyCategories),
            ("level", Reason::NumbersAndText),
            ("unused", Reason::Empty),
        ]
    );
    assert!(document.table().columns().map(|(name, _)| name).eq(["children", "age"]));
}

#[test]
fn stated_types_overrule_the_cells() {
    let text = "id,gene,grade,x\n1,AA,1,5\n2,Aa,2,6\n3,aa,1,7\n";
    let reader = Reader::new()
        .column("id", ColumnType::Numbers)
        .column("gene", ColumnType::ExactLabels)
        .column("grade", ColumnType::Labels)
        .column("x", ColumnType::PassThrough);
    let expected = Table::new()
        .numbers("id", [1.0, 2.0, 3.0])
        .labels("gene", ["AA", "Aa", "aa"])
        .labels("grade", ["1", "2", "1"]);
    assert_table(read_with(reader.clone(), text), &expected);
    assert!(matches!(
        read_with(reader.column("y", ColumnType::Labels), text),
        Err(CsvError::UnknownColumn { .. })
    ));
}

#[test]
fn a_row_of_data_is_not_taken_for_the_header() {
    for text in
        ["5.1,3.5,a\n4.9,3,b\n", "Title\n5,3,1\n4,3,9\n", "a,x\nb,y\na,y\nb,x\n", "1,5\nNA,NaN\n2,6\n"]
    {
        assert!(matches!(read(text), Err(CsvError::NoHeader { .. })), "{text}");
    }
    let expected = Table::new().numbers("column 1", [5.0, 4.0]).numbers("column 2", [3.0, 9.0]);
    assert_table(read_with(Reader::new().no_header(), "5,3\n4,9\n"), &expected);
    let expected = Table::new().numbers("5", [4.0]).numbers("3", [9.0]);
    assert_table(read_with(Reader::new().header_row(2), "a,b\n5,3\n4,9\n"), &expected);
}

#[test]
fn a_title_does_not_turn_decimal_commas_into_delimiters() {
    let rows = "a;b;c\n34;81,01;n\n19;9,58;e\n35;50,05;n\n22;19,28;n\n";
    assert_eq!(read(format!("Survey of hauls\n\n{rows}")).unwrap().dialect().delimiter, ';');
    assert!(matches!(read_with(Reader::new().delimiter(','), rows), Err(CsvError::NoHeader { .. })));
}

#[test]
fn counts_and_years_can_be_names() {
    for header in ["0,1,2", "land,2019,2023", "400.5,401,401.5"] {
        assert_eq!(read(format!("{header}\n7,3,9\n8,2,2\n")).unwrap().table().rows(), 2, "{header}");
    }
}

#[test]
fn one_row_and_one_column_open() {
    assert_table(read("a,b\n1.5,x\n"), &Table::new().numbers("a", [1.5]).labels("b", ["x"]));
    assert_table(read("a\n1.5\n\"\"\n2\n"), &Table::new().numbers("a", [1.5, f64::NAN, 2.0]));
}

#[test]
fn blank_rows_are_reported_or_kept() {
    let text = "Title\na,b\n1,2\n,\n3,4\n";
    let document = read(text).unwrap();
    assert_eq!((document.skipped_lines(), document.line_of(1)), (&[1, 4][..], Some(5)));
    assert_eq!(read_with(Reader::new().keep_blank_rows(), text).unwrap().table().rows(), 3);
}

#[test]
fn new_rows_take_the_types_and_spellings_of_the_first_file() {
    let first = read(CLEAN).unwrap();
    let like = || Reader::new().like(&first);
    let expected = Table::new().numbers("depth", [f64::NAN]).labels("site", ["bay"]);
    assert_table(read_with(like(), "DEPTH;Site;boat\n;Bay;7\n"), &expected);
    assert_table(
        read_with(like(), "site,count\n12,3\n"),
        &Table::new().labels("site", ["12"]).numbers("count", [3.0]),
    );
    assert!(matches!(read_with(like(), "site,count\nbay,few\n"), Err(CsvError::NotANumber { row: 2, .. })));
}

#[test]
fn broken_files_name_their_fault() {
    for text in ["", "\n \n", "a,b\n"] {
        assert!(matches!(read(text), Err(CsvError::NoRows { .. })), "{text:?}");
    }
    assert!(matches!(read(format!("{CLEAN}bay,3")), Err(CsvError::RaggedRow { row: 7, found: 2, .. })));
    assert!(matches!(read(format!("{CLEAN}bay,3,5,1\n")), Err(CsvError::RaggedRow { row: 7, found: 4, .. })));
    assert!(matches!(read(CLEAN.replace("bay,NA", "\"bay,NA")), Err(CsvError::UnclosedQuote { row: 3, .. })));
    assert!(matches!(read(CLEAN.replace("count", "depth")), Err(CsvError::DuplicateName { .. })));
    assert!(matches!(read(CLEAN.replace(',', " ")), Err(CsvError::UnclearDelimiter { .. })));
    assert_table(read_with(Reader::new().delimiter(' '), CLEAN.replace(',', " ")), &clean_table());
    assert!(matches!(read_with(Reader::new().delimiter('§'), CLEAN), Err(CsvError::BadSetting { .. })));
    let small = Reader::new().size_limit(SizeLimit { bytes: 10 });
    assert!(matches!(read_with(small, CLEAN), Err(CsvError::File(FileError::TooLarge { .. }))));
}

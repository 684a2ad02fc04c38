use std::io::{ErrorKind, Write};

use cibp::data::Table;
use cibp::diagnostics::Trace;
use cibp::io::csv::{self, CsvError, Reader};
use cibp::io::{FileError, write_atomically};

use crate::scratch::Scratch;

fn fill(reader: Reader<'_>, bytes: impl AsRef<[u8]>, filled: &Table) -> Result<Vec<u8>, CsvError> {
    let output = Scratch::empty();
    reader.read(Scratch::holding(bytes))?.write_filled(&output, filled).map(|()| output.bytes())
}

fn trace(draws: &[&[(&str, f64)]]) -> Trace {
    let mut trace = Trace::new();
    draws.iter().for_each(|draw| trace.record(draw.iter().copied()));
    trace
}

#[test]
fn filling_changes_only_the_missing_cells() {
    let before =
        "\u{feff}Title\r\n\r\nid;\"kind\";size\r\n007; \"x\" ;1,50\r\n;;\r\n008;NA;\r\nNA;\"a\nb\";n/a";
    let after = "\u{feff}Title\r\n\r\nid;\"kind\";size\r\n007; \"x\" ;1,50\r\n;;\r\n008;\"y;\"\"z\";-2,25\r\nNA;\"a\nb\";n/a";
    let filled =
        Table::new().numbers("size", [9.0, -2.25, f64::NAN]).labels("kind", ["other", "y;\"z", "other"]);
    assert_eq!(String::from_utf8(fill(Reader::new(), before, &filled).unwrap()).unwrap(), after);

    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    assert_eq!(fill(Reader::new(), utf16(before), &filled).unwrap(), utf16(after));
}

#[test]
fn filled_numbers_carry_their_column_s_symbol() {
    let filled = Table::new().numbers("cost", [0.0, 0.0, -3.5]).numbers("share", [0.0, 1e-12, 0.0]);
    let written = fill(Reader::new(), "cost,share\n$4.50,12%\n-$1,\n,7%\n", &filled).unwrap();
    assert_eq!(written, b"cost,share\n$4.50,12%\n-$1,1e-12%\n-$3.5,7%\n");
}

#[test]
fn a_legacy_encoding_is_kept_or_its_limit_named() {
    let with = |label| {
        fill(
            Reader::new().encoding("latin1"),
            b"a,b\n\xe9,1\n,2\n",
            &Table::new().labels("a", ["", label]).numbers("b", [0.0; 2]),
        )
    };
    assert_eq!(with("ü").unwrap(), b"a,b\n\xe9,1\n\xfc,2\n");
    assert!(matches!(with("ж"), Err(CsvError::Unencodable { .. })));
}

#[test]
fn a_table_that_does_not_fit_is_refused() {
    for table in [Table::new(), Table::new().numbers("a", [1.0]), Table::new().labels("a", ["x", "y"])] {
        assert!(matches!(fill(Reader::new(), "a\n1\nNA\n", &table), Err(CsvError::TableMismatch { .. })));
    }
    let uneven = Table::new().numbers("a", [1.0, 2.0]).numbers("b", [1.0]);
    assert!(matches!(csv::write(Scratch::empty(), &uneven), Err(CsvError::TableMismatch { .. })));
}

#[test]
fn formulas_are_written_as_text_and_read_back_as_they_were() {
    let table = Table::new()
        .labels("=name", [Some("=1+2"), Some("@x,y"), Some("-2+A1"), Some("-3.5"), Some("+"), None])
        .numbers("value", [-1.5, 0.1, 1e300, 3.0, -0.0, f64::NAN]);
    let scratch = Scratch::empty();
    csv::write(&scratch, &table).unwrap();
    let expected = "'=name,value\n'=1+2,-1.5\n\"'@x,y\",0.1\n'-2+A1,1e300\n-3.5,3\n+,-0\nNA,NA\n";
    assert_eq!(String::from_utf8(scratch.bytes()).unwrap(), expected);
    assert_eq!(format!("{:?}", csv::read(&scratch).unwrap().table()), format!("{table:?}"));

    let filled = Table::new().labels("a", ["x", "=cmd"]);
    assert_eq!(fill(Reader::new(), "a\nx\nNA\n", &filled).unwrap(), b"a\nx\n'=cmd\n");
}

#[test]
fn exported_chains_share_their_columns_and_length() {
    let shallow = trace(&[&[("lp__", -9.0)], &[("lp__", -2.5), ("width.1", 3.0)]]);
    let deep = trace(&[&[("lp__", -1.0), ("width.2", 1.0), ("width.1", 2.0), ("rate.of birth", 0.5)]]);
    let folder = tempfile::tempdir().unwrap();
    let paths = csv::write_traces(folder.path().join("chains"), &[shallow, deep]).unwrap();
    let files: Vec<String> = paths.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect();
    let header = "lp__,width.1,width.2,rate_of_birth\n";
    assert_eq!(files, [format!("{header}-2.5,3,0,nan\n"), format!("{header}-1,2,1,0.5\n")]);

    let clashing = trace(&[&[("alpha", 1.0), ("alpha.1", 2.0)]]);
    assert!(matches!(csv::write_traces(folder.path(), &[clashing]), Err(CsvError::TraceNameClash { .. })));
}

#[test]
fn a_write_that_fails_leaves_the_old_file() {
    let file = Scratch::holding("a\n1\nNA\n");
    let disk_fills =
        |file: &mut dyn Write| file.write_all(&[0; 100_000]).and(Err(ErrorKind::StorageFull.into()));
    assert!(matches!(write_atomically(&file, disk_fills), Err(FileError::Write { .. })));

    let mut permissions = std::fs::metadata(&file).unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(&file, permissions).unwrap();
    let refusal = csv::read(&file).unwrap().write_filled(&file, &Table::new().numbers("a", [1.0, 2.0]));
    assert!(matches!(refusal, Err(CsvError::File(FileError::Write { .. }))));
    assert_eq!(file.bytes(), b"a\n1\nNA\n");
}

/// A second name for the old file would show a write in place.
#[test]
fn files_are_replaced_and_not_written_in_place() {
    let (file, table) = (Scratch::holding("a\n1\nNA\n"), Table::new().numbers("a", [1.0, 2.0]));
    let link = file.as_ref().with_extension("old");
    std::fs::hard_link(&file, &link).unwrap();
    csv::read(&file).unwrap().write_filled(&file, &table).unwrap();
    assert_eq!((file.bytes(), std::fs::read(link).unwrap()), (b"a\n1\n2\n".into(), b"a\n1\nNA\n".into()));
}

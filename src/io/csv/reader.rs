//! Reads a file, detecting whatever the caller has not stated.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::body::{Body, Header, name_by_place};
use super::column::{Column, Role};
use super::encoding::Storage;
use super::grid::Grid;
use super::infer::infer_role;
use super::labels::fold;
use super::missing::Missing;
use super::punctuation::Punctuation;
use super::values::Cells;
use super::{ColumnType, CsvError, DecimalMark, Document, Layout, Reason};
use crate::io::SizeLimit;

/// Reads a file, detecting its dialect, its header and the type of each column.
///
/// # Errors
/// As for [`Reader::read`].
pub fn read(path: impl AsRef<Path>) -> Result<Document, CsvError> {
    Reader::new().read(path)
}

/// Reads files, detecting whatever is not stated.
///
/// ```no_run
/// use cibp::io::csv::{ColumnType, DecimalMark, Reader};
///
/// let reader = Reader::new().delimiter(';').decimal_mark(DecimalMark::Comma);
/// let training = reader.clone().column("region", ColumnType::Labels).read("training.csv")?;
/// let new_rows = reader.like(&training).read("new.csv")?;
/// # Ok::<(), cibp::io::csv::CsvError>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Reader<'a> {
    encoding: Option<String>,
    delimiter: Option<char>,
    quote: Option<char>,
    decimal_mark: Option<DecimalMark>,
    header: Header,
    missing: Option<Missing>,
    keep_blank_rows: bool,
    types: Vec<(String, ColumnType)>,
    first: Option<&'a Layout>,
    limit: SizeLimit,
}

impl<'a> Reader<'a> {
    /// A reader that detects everything.
    pub fn new() -> Self {
        Self::default()
    }

    /// States the encoding by a label of the WHATWG Encoding Standard, such as `latin1` or `shift_jis`.
    /// The default is UTF-8, and a byte-order mark overrules either.
    pub fn encoding(self, label: impl Into<String>) -> Self {
        Self { encoding: Some(label.into()), ..self }
    }

    /// States the ASCII character between cells.
    pub fn delimiter(self, delimiter: char) -> Self {
        Self { delimiter: Some(delimiter), ..self }
    }

    /// States the ASCII character that encloses cells; `"` by default.
    pub fn quote(self, quote: char) -> Self {
        Self { quote: Some(quote), ..self }
    }

    /// States the decimal mark.
    pub fn decimal_mark(self, mark: DecimalMark) -> Self {
        Self { decimal_mark: Some(mark), ..self }
    }

    /// States the line, from 1, that holds the column names. Lines above it are not data.
    pub fn header_row(self, row: usize) -> Self {
        Self { header: Header::AtLine(row), ..self }
    }

    /// States that there is no header. The columns are named `column 1`, `column 2` and so on.
    pub fn no_header(self) -> Self {
        Self { header: Header::Absent, ..self }
    }

    /// States the only spellings of missing, besides an empty cell. ASCII letter case is ignored, and
    /// so is the way in which a number is written: `-99` covers `-99.0`.
    pub fn missing(self, spellings: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let own = spellings.into_iter().map(Into::into).collect();
        Self { missing: Some(Missing { own, is_stated: true }), ..self }
    }

    /// Reads a row of bare delimiters as an observation with every cell missing, instead of skipping it.
    pub fn keep_blank_rows(self) -> Self {
        Self { keep_blank_rows: true, ..self }
    }

    /// States the type of a column.
    pub fn column(mut self, name: impl Into<String>, column_type: ColumnType) -> Self {
        self.types.push((name.into(), column_type));
        self
    }

    /// Reads more rows of the same table: columns get the names, types and spellings that they have in `first`.
    ///
    /// Names match in any order, and ignoring letter case and underscores if none matches exactly. Columns
    /// that `first` lacks pass through. The dialect is detected afresh.
    pub fn like(self, first: &'a Document) -> Self {
        self.like_layout(first.layout())
    }

    /// As [`like`](Self::like), when only the first file's layout was kept.
    pub fn like_layout(self, first: &'a Layout) -> Self {
        Self { first: Some(first), ..self }
    }

    /// Sets the largest file that is read.
    pub fn size_limit(self, limit: SizeLimit) -> Self {
        Self { limit, ..self }
    }

    /// Reads a file.
    ///
    /// # Errors
    /// If the file cannot be read or is too large, is not a table with rows, has a typo among numbers, or
    /// could be read in two ways. Each [`CsvError`] names the place and what to state or correct.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Document, CsvError> {
        let path = path.as_ref();
        let (storage, text) =
            Storage::decode(&self.limit.read(path)?, self.encoding.as_deref().unwrap_or("UTF-8"), path)?;
        if text.trim().is_empty() {
            return Err(CsvError::NoRows { path: path.into() });
        }
        let punctuation = Punctuation::of(&text, self.delimiter, self.quote.unwrap_or('"'), path)?;
        let (grid, records) = Grid::split(text, punctuation, path)?;
        let body = Body::of(&grid, records, self.header, self.keep_blank_rows, path)?;
        let file = Cells { path, grid: &grid, rows: &body.rows };

        let inherited = self.first.map(|first| &first.missing);
        let mut missing = self.missing.as_ref().or(inherited).cloned().unwrap_or_default();
        let mut columns = self.columns_of(&file, body.names, &missing)?;
        let evidence = file.scan_numbers(&mut columns, &mut missing);
        let like = self.first.filter(|first| first.punctuation.delimiter == punctuation.delimiter);
        let known_mark = like.and_then(|first| first.decimal_mark);
        let decimal_mark = self.decimal_mark.or(evidence.mark(punctuation.delimiter, known_mark));
        let (table, respellings) = file.table(&mut columns, &missing, decimal_mark)?;

        let layout = Layout { storage, punctuation, decimal_mark, columns, missing };
        Ok(Document { layout, grid, rows: body.rows, skipped_lines: body.skipped_lines, respellings, table })
    }

    fn columns_of(
        &self,
        file: &Cells<'_>,
        names: Vec<String>,
        missing: &Missing,
    ) -> Result<Vec<Column>, CsvError> {
        let matcher = column_matcher(self.first.map_or(&[], |first| &first.columns));
        let mut stated: HashMap<&str, ColumnType> =
            self.types.iter().map(|(name, stated)| (&**name, *stated)).collect();
        let (mut columns, mut seen) = (Vec::new(), HashSet::new());
        for (place, name) in names.into_iter().enumerate() {
            let is_unnamed = name.is_empty();
            // Spreadsheets leave empty columns at the right.
            if is_unnamed && file.rows.iter().all(|&record| file.grid.cell(record, place).is_empty()) {
                continue;
            }
            let name = if is_unnamed { name_by_place(place) } else { name };
            let earlier = matcher(&name);
            let role = match (stated.remove(&*name), earlier) {
                // A row that ends before this column has no place for a fill.
                _ if file.rows.iter().any(|record| record.cells <= place) => Role::Passed(Reason::Unnamed),
                (Some(stated), _) => stated.into(),
                (None, Some(earlier)) => earlier.role.clone(),
                _ if is_unnamed => Role::Passed(Reason::Unnamed),
                _ if self.first.is_some() => Role::Passed(Reason::NotInFirstFile),
                _ => infer_role(&name, &file.column(place), missing),
            };
            let name = earlier.map_or(name, |earlier| earlier.name.clone());
            if !seen.insert(name.clone()) {
                return Err(CsvError::DuplicateName { path: file.path.into(), column: name });
            }
            columns.push(Column { place, name, role });
        }
        match stated.into_keys().min() {
            Some(unknown) => Err(CsvError::UnknownColumn { path: file.path.into(), column: unknown.into() }),
            None => Ok(columns),
        }
    }
}

/// Finds a column by its exact name, or else by a loose one that no other column shares.
fn column_matcher<'a>(columns: &'a [Column]) -> impl Fn(&str) -> Option<&'a Column> {
    let loosen = |name: &str| fold(&name.replace('_', " "));
    let exact: HashMap<&str, &Column> = columns.iter().map(|column| (&*column.name, column)).collect();
    let mut loose = HashMap::new();
    for column in columns {
        loose.entry(loosen(&column.name)).and_modify(|shared| *shared = None).or_insert(Some(column));
    }
    move |name| exact.get(name).copied().or_else(|| *loose.get(&loosen(name))?)
}

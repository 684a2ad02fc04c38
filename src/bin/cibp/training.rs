//! The rows to fit.

use std::collections::HashMap;
use std::path::Path;

use cibp::data::{Schema, Values};
use cibp::io::csv::{ColumnType, Reader};
use cibp::io::npy;
use cibp::prelude::*;

use crate::Result;
use crate::checkpoint::CheckpointFile;
use crate::columns::Declaration;
use crate::input::{Input, Source, is_npy, located, with_types_of};
use crate::model::Form;
use crate::options::Options;
use crate::report::Report;

pub struct Training {
    pub data: Dataset,
    source: Source,
}

impl Training {
    pub fn read(
        path: &Path,
        options: &Options,
        checkpoint: Option<&CheckpointFile>,
        report: &mut Report,
    ) -> Result<Self> {
        let declared = options.columns.all()?;
        if is_npy(path) {
            return Self::of_array(path, &declared);
        }
        let state = |reader: Reader<'static>| {
            declared.iter().fold(reader, |reader, column| reader.column(&column.column, column.read_as))
        };
        let mut document = state(options.dialect.reader()).read(path)?;
        let first_release = checkpoint.and_then(CheckpointFile::columns_of_first_release);
        if let Some(schema) = first_release {
            // That release gave some columns other types, and modelled some that now pass through.
            let names = document.table().columns().map(|(name, _)| name);
            let reader = names
                .fold(options.dialect.reader(), |reader, name| reader.column(name, ColumnType::PassThrough));
            document = state(with_types_of(schema, reader)).read(path)?;
        }
        report.announce(&document, path);
        if document.table().columns().len() == 0 {
            return Err(format!(
                "{} has no column that can be modelled; see --delimiter and --kind",
                path.display()
            )
            .into());
        }
        let specs: Vec<_> =
            declared.iter().filter_map(|column| Some((&*column.column, column.spec.clone()?))).collect();
        let respelled = first_release.map(|schema| with_labels_of(schema, document.table()));
        let data = Dataset::from_table_with(respelled.as_ref().unwrap_or(document.table()), &specs)
            .map_err(|error| located(&error, Some(&document), path))?;
        Ok(Self { data, source: Source::Table(Box::new(document)) })
    }

    fn of_array(path: &Path, declared: &[&Declaration]) -> Result<Self> {
        let npy::Array { values, shape, is_bytes, .. } = npy::read(path)?;
        let mut specs = vec![is_bytes.then(|| ColumnSpec::pixels(255)); values.ncols()];
        for Declaration { column, spec, .. } in declared {
            let slot =
                column.parse().ok().and_then(|index: usize| specs.get_mut(index)).ok_or_else(|| {
                    format!(
                        "{} has no column {column:?}; its {} are numbered from 0",
                        path.display(),
                        values.ncols()
                    )
                })?;
            *slot = Some(spec.clone().ok_or("--ignore and --exact-labels need a CSV file")?);
        }
        let data = Dataset::from_matrix_with(values, |column| specs[column].take())
            .map_err(|error| located(&error, None, path))?;
        Ok(Self { data, source: Source::Array { shape } })
    }

    pub fn form(&self) -> Form {
        match &self.source {
            Source::Array { shape } => Form::Array { shape: shape.clone() },
            Source::Table(document) => Form::Table(document.layout().clone()),
        }
    }

    pub fn into_input(self) -> Input {
        Input::of_training(self.data, self.source)
    }
}

/// As the first release read them: it ignored letter case, and took `Na` for missing. If that changes a cell in any other
/// way, the checkpoint's checksum refuses it.
fn with_labels_of(schema: &Schema, table: &Table) -> Table {
    table.columns().fold(Table::new(), |respelled, (name, values)| {
        let (Values::Labels(cells), Ok(column)) = (values, schema.position(name)) else {
            return respelled.with(name, values.clone());
        };
        let key = |label: &str| label.trim_end_matches('.').to_lowercase();
        let saved: HashMap<_, _> =
            schema.columns()[column].labels().iter().map(|label| (key(label), label)).collect();
        let saved_label = |cell: &Option<String>| saved.get(&key(cell.as_ref()?)).map(|&label| label.clone());
        respelled.with(name, Values::Labels(cells.iter().map(saved_label).collect()))
    })
}

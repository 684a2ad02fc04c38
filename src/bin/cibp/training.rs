//! The rows to fit.

use std::path::Path;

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
        if let Some(schema) = checkpoint.and_then(CheckpointFile::columns_of_first_release) {
            // That release modelled some columns that now pass through, and the reverse.
            let names = document.table().columns().map(|(name, _)| name);
            let reader = names
                .fold(options.dialect.reader(), |reader, name| reader.column(name, ColumnType::PassThrough));
            if !document
                .table()
                .columns()
                .map(|(name, _)| name)
                .eq(schema.columns().iter().map(|column| column.name()))
            {
                document = state(with_types_of(schema, reader)).read(path)?;
            }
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
        let data = Dataset::from_table_with(document.table(), &specs)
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

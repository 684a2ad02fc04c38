//! The rows to fit.

use std::path::Path;

use cibp::io::csv::Reader;
use cibp::io::npy;
use cibp::prelude::*;

use crate::Result;
use crate::checkpoint::CheckpointFile;
use crate::columns::Declaration;
use crate::first_release;
use crate::input::{Input, Source, is_npy, located};
use crate::model::Form;
use crate::notices::Notices;
use crate::options::Options;

pub struct Training {
    pub data: Dataset,
    source: Source,
}

impl Training {
    pub fn read(
        path: &Path,
        options: &Options,
        checkpoint: Option<&CheckpointFile>,
        notices: &mut Notices,
    ) -> Result<Self> {
        let declared = options.columns.all()?;
        if is_npy(path) {
            return Self::of_array(path, &declared);
        }
        let state = |reader: Reader<'static>| {
            declared.iter().fold(reader, |reader, column| reader.column(&column.column, column.read_as))
        };
        let mut document = state(options.dialect.reader()).read(path)?;
        let old_schema = checkpoint.and_then(CheckpointFile::columns_of_first_release);
        if let Some(schema) = old_schema {
            document = state(first_release::reader(options.dialect.reader(), schema, document.table()))
                .read(path)?;
        }
        notices.announce(&document, path);
        if document.table().columns().len() == 0 {
            return Err(format!(
                "{} has no column that can be modelled; see --delimiter and --kind",
                path.display()
            )
            .into());
        }
        let specs: Vec<_> =
            declared.iter().filter_map(|column| Some((&*column.column, column.spec.clone()?))).collect();
        let respelled = old_schema.map(|schema| first_release::respell(schema, document.table()));
        let data = Dataset::from_table_with(respelled.as_ref().unwrap_or(document.table()), &specs)
            .map_err(|error| located(&error, Some(&document), path))?;
        Ok(Self { data, source: Source::Table(Box::new(document)) })
    }

    fn of_array(path: &Path, declared: &[&Declaration]) -> Result<Self> {
        let npy::Array { values, shape, is_bytes, .. } = npy::read(path)?;
        let mut specs = vec![is_bytes.then(|| ColumnSpec::pixels(255)); values.ncols()];
        for Declaration { column, spec, .. } in declared {
            let Some(slot) = column.parse().ok().and_then(|index: usize| specs.get_mut(index)) else {
                let (path, count) = (path.display(), values.ncols());
                return Err(
                    format!("{path} has no column {column:?}; its {count} are numbered from 0").into()
                );
            };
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

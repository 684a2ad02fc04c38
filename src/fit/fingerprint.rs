//! Enough of a data set to know it again, without its cells.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::data::{Censoring, Column, ColumnKind, Dataset, Schema};
use crate::error::{Compared, Error, Result, check};

/// Cells hashed at a time.
const CHUNK: usize = 1_024;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    pub columns: Arc<Schema>,
    rows: usize,
    checksums: Vec<u32>,
}

impl Fingerprint {
    pub fn of(data: &Dataset) -> Self {
        let mut intervals = vec![Vec::new(); data.columns().len()];
        data.censoring
            .cells()
            .for_each(|cell| intervals[cell.column].extend([cell.row as f64, cell.lower, cell.upper]));
        let checksums =
            intervals.iter().enumerate().map(|(column, own)| checksum([data.cells(column), own])).collect();
        Self { columns: data.schema.clone(), rows: data.rows(), checksums }
    }

    /// The cells of `data` under the saved columns. Another machine or release may infer other kinds and scales.
    pub fn recognise(self, data: &Dataset) -> Result<Dataset> {
        check::length("checksums", self.checksums.len(), self.columns.columns().len())?;
        match self.difference(&Self::of(data)) {
            Some(difference) => Err(Error::Mismatch { what: Compared::Data, difference }),
            None => {
                let censoring = Censoring::of_rows(&self.columns, &data.values, data)?;
                Ok(Dataset { schema: self.columns, values: data.values.clone(), censoring })
            }
        }
    }

    fn difference(&self, now: &Self) -> Option<String> {
        if self.rows != now.rows {
            return Some(format!("there were {} rows, and now there are {}", self.rows, now.rows));
        }
        let (saved, given) = (self.columns.columns(), now.columns.columns());
        if !saved.iter().map(Column::name).eq(given.iter().map(Column::name)) {
            return self.columns.difference(&now.columns);
        }
        saved.iter().zip(given).enumerate().find_map(|(index, (saved, given))| {
            if self.checksums[index] != now.checksums[index] || saved.labels() != given.labels() {
                return Some(format!("column {:?} holds other cells", saved.name()));
            }
            let is_redeclared = declaration(saved) != declaration(given);
            is_redeclared
                .then(|| format!("column {:?} has another kind or set of levels declared", saved.name()))
        })
    }
}

fn declaration(column: &Column) -> Option<(ColumnKind, &[f64])> {
    column.is_declared().then(|| (column.kind(), column.levels()))
}

/// The CRC-32 of the cells as little-endian `f64`, with 0 for −0 and all ones for any NaN.
fn checksum(parts: [&[f64]; 2]) -> u32 {
    let bytes = |&cell: &f64| if cell.is_nan() { [u8::MAX; 8] } else { (cell + 0.0).to_le_bytes() };
    let mut hasher = crc32fast::Hasher::new();
    for chunk in parts.into_iter().flat_map(|part| part.chunks(CHUNK)) {
        hasher.update(chunk.iter().map(bytes).collect::<Vec<_>>().as_flattened());
    }
    hasher.finalize()
}

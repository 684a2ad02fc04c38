//! Reads a training file as the first release did, so that its checkpoints resume.

use std::collections::HashMap;

use cibp::data::{Schema, Table, Values};
use cibp::io::csv::{ColumnType, Reader};

use crate::input::with_types_of;

/// That release gave some columns of today's `table` other types, and modelled some that now pass through.
pub fn reader<'a>(reader: Reader<'a>, schema: &Schema, table: &Table) -> Reader<'a> {
    let names = table.columns().map(|(name, _)| name);
    with_types_of(schema, names.fold(reader, |reader, name| reader.column(name, ColumnType::PassThrough)))
}

/// It ignored letter case, and took `Na` for missing. If that changes a cell in any other way, the checkpoint's
/// checksum refuses it.
pub fn respell(schema: &Schema, table: &Table) -> Table {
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

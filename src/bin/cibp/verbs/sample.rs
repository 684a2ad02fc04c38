//! `cibp sample`.

use cibp::io::csv;

use super::{Job, write_array};
use crate::Result;
use crate::model::Form;

pub const FILE_NAMES: [&str; 2] = ["sample.csv", "sample.npy"];

pub fn answer(Job { model, out, mut rng, .. }: Job<'_>, rows: usize) -> Result<String> {
    let drawn = model.posterior.fantasies(rows, &mut rng).map_err(|error| match error {
        cibp::Error::NeedsInputs { .. } => format!("{error}: `cibp impute --completions 1` does so"),
        other => other.to_string(),
    })?;
    let table = model.posterior.schema()?.table(&drawn)?;
    let [table_path, array_path] = FILE_NAMES.map(|name| out.join(name));
    match &model.note.form {
        Some(Form::Table(layout)) => layout.write(table_path, &model.round(&table)?)?,
        Some(Form::Array { shape }) => {
            write_array(&array_path, shape, &drawn)?;
            csv::write(table_path, &table)?;
        }
        None => csv::write(table_path, &table)?,
    }
    Ok(format!("drew {rows} rows"))
}

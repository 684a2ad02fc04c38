//! Traces in CmdStan's CSV layout.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{CsvError, format_number, write_records};
use crate::diagnostics::Trace;
use crate::io::FileError;

/// Writes `chain_1.csv`, `chain_2.csv` and so on into `folder`, creating it, and returns their paths.
///
/// The manual's page on files shows how ArviZ opens them. It needs files of one shape,
/// so each has every chain's names, with `nan` for a
/// missing value, and longer chains lose their earliest draws. In a name, `_` replaces any character
/// but ASCII letters, digits and the dot before an index from 1.
///
/// # Errors
/// If a file cannot be written, or ArviZ would take two names for one.
pub fn write_traces(folder: impl AsRef<Path>, traces: &[Trace]) -> Result<Vec<PathBuf>, CsvError> {
    let folder = folder.as_ref();
    let names = Trace::names_in(traces);
    let header = stan_names(&names)?;
    let draws = traces.iter().map(Trace::len).min().unwrap_or(0);
    std::fs::create_dir_all(folder).map_err(FileError::writing(folder))?;

    let write_chain = |(trace, chain): (&Trace, usize)| {
        let path = folder.join(format!("chain_{chain}.csv"));
        let columns: Vec<_> = names.iter().map(|name| trace.values(name)).collect();
        let row = |draw: usize| -> Vec<String> {
            columns.iter().map(|column| column[draw].map_or("nan".into(), format_number)).collect()
        };
        let rows = (trace.len() - draws..trace.len()).map(row);
        write_records(&path, std::iter::once(header.clone()).chain(rows)).map(|()| path)
    };
    traces.iter().zip(1..).map(write_chain).collect()
}

fn stan_names(names: &[&str]) -> Result<Vec<String>, CsvError> {
    let plain = |text: &str| text.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    let parts: Vec<(String, Option<usize>)> = names
        .iter()
        .map(|name| match Trace::stem_and_layer(name) {
            (stem, Some(layer @ 1..)) => (plain(stem), Some(layer)),
            _ => (plain(name), None),
        })
        .collect();
    let mut seen = HashSet::new();
    for (part @ (stem, layer), &name) in parts.iter().zip(names) {
        let also_a_scalar = layer.is_some() && parts.contains(&(stem.clone(), None));
        if !seen.insert(part) || also_a_scalar {
            return Err(CsvError::TraceNameClash { name: name.into() });
        }
    }
    Ok(parts
        .into_iter()
        .map(|(stem, layer)| layer.map_or(stem.clone(), |layer| format!("{stem}.{layer}")))
        .collect())
}

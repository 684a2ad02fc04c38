//! Makes sure, before any work, that every output can be written and that none would replace an input.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::Result;
use crate::report;
use crate::verbs::Verb;

/// Also creates the folder for the answers.
pub fn prepare(verb: &Verb) -> Result<()> {
    let options = verb.options();
    std::fs::create_dir_all(&options.out)
        .map_err(|cause| format!("cannot create the folder {}: {cause}", options.out.display()))?;

    let inputs = [
        ("--train", options.train.as_deref()),
        ("--model", options.model.as_deref()),
        ("--input", verb.input()),
    ];
    // An input that is not there is reported when it is read.
    let mut uses: HashMap<PathBuf, &str> =
        inputs.into_iter().filter_map(|(flag, path)| Some((path?.canonicalize().ok()?, flag))).collect();

    let saved = [("--checkpoint", &options.checkpoint), ("--save-model", &options.save_model)];
    let saved = saved.into_iter().filter_map(|(flag, path)| Some((flag, path.clone()?)));
    let names = verb.file_names().into_iter().chain([report::FILE_NAME.into()]);
    for (flag, path) in saved.chain(names.map(|name| ("--out", options.out.join(name)))) {
        let cannot_write = |cause| format!("cannot write {}: {cause}", path.display());
        let target = resolve(&path).map_err(cannot_write)?;
        if let Some(other) = uses.insert(target.clone(), flag) {
            return Err(format!(
                "writing {} would replace the file of {other}; choose another {flag}",
                path.display()
            )
            .into());
        }
        try_writing(&target).map_err(cannot_write)?;
    }
    // Left beside the new ones, an earlier run's completions would be pooled with them.
    match verb.next_completion().map(|name| options.out.join(name)).filter(|path| path.exists()) {
        Some(path) => Err(format!(
            "{} is left from a run with more completions; remove those, or choose another --out",
            path.display()
        )
        .into()),
        None => Ok(()),
    }
}

/// The one name of a file that may not exist yet, whatever links and dots lead to it.
pub fn resolve(path: &Path) -> std::io::Result<PathBuf> {
    path.canonicalize().or_else(|cause| {
        let path = std::path::absolute(path)?;
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(cause)?;
        Ok(folder.canonicalize()?.join(name))
    })
}

/// It leaves the file as it is.
fn try_writing(target: &Path) -> std::io::Result<()> {
    match target.metadata() {
        Ok(metadata) if !metadata.is_file() => Err(std::io::Error::other("it is not a regular file")),
        Ok(metadata) if metadata.permissions().readonly() => Err(std::io::Error::other("it is read-only")),
        _ => AtomicWriteFile::open(target)?.discard(),
    }
}

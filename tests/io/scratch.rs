//! A file in a temporary folder.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

pub struct Scratch {
    path: PathBuf,
    _folder: TempDir,
}

impl Scratch {
    pub fn holding(bytes: impl AsRef<[u8]>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("scratch");
        std::fs::write(&path, bytes).unwrap();
        Self { path, _folder: folder }
    }

    pub fn empty() -> Self {
        Self::holding([])
    }

    pub fn bytes(&self) -> Vec<u8> {
        std::fs::read(self).unwrap()
    }
}

impl AsRef<Path> for Scratch {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}

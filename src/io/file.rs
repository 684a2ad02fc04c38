//! What every reader and writer shares: the size limit, atomic writes, and failures of the file system.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

/// The most bytes that a reader accepts. The default is 8 GiB.
///
/// It bounds the size of a CSV, checkpoint or posterior file, and the memory that an `.npy` array takes
/// once read, at eight bytes a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SizeLimit {
    /// The limit, in bytes.
    pub bytes: u64,
}

impl Default for SizeLimit {
    fn default() -> Self {
        Self { bytes: 8 << 30 }
    }
}

impl SizeLimit {
    /// The whole file. A pipe, which states no length, is read only until it passes the limit.
    #[cfg(feature = "csv")]
    pub(super) fn read(self, path: &Path) -> Result<Vec<u8>, FileError> {
        let mut file = File::open(path).map_err(FileError::reading(path))?;
        self.check(path, file.metadata().map_err(FileError::reading(path))?.len())?;
        let bytes = read_up_to(self.bytes.saturating_add(1), &mut file, path)?;
        self.check(path, bytes.len() as u64).map(|()| bytes)
    }

    pub(super) fn check(self, path: &Path, bytes: u64) -> Result<(), FileError> {
        if bytes > self.bytes {
            return Err(FileError::TooLarge { path: path.into(), bytes, limit: self.bytes });
        }
        Ok(())
    }
}

/// The next `count` bytes, or all that are left. Memory follows what is there, not what is asked for.
pub(super) fn read_up_to(count: u64, reader: &mut impl Read, path: &Path) -> Result<Vec<u8>, FileError> {
    let mut bytes = Vec::new();
    reader.take(count).read_to_end(&mut bytes).map_err(FileError::reading(path))?;
    Ok(bytes)
}

/// Replaces a file with what `write` writes. After any failure or crash it is the old file or the new one.
///
/// A link is followed. A pipe or a device, which holds nothing to lose, is written directly.
///
/// # Errors
/// If `write` fails, or the file is read-only or cannot be written.
pub fn write_atomically(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), FileError> {
    let path = path.as_ref();
    let buffered = |file: &mut dyn Write| {
        let mut file = BufWriter::with_capacity(1 << 16, file);
        write(&mut file).and_then(|()| file.flush())
    };
    let written = if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        File::create(path).and_then(|mut stream| buffered(&mut stream))
    } else {
        replace(path, |file| buffered(file))
    };
    written.map_err(FileError::writing(path))
}

pub(super) fn replace(
    path: &Path,
    write: impl FnOnce(&mut AtomicWriteFile) -> io::Result<()>,
) -> io::Result<()> {
    // Renaming would replace a link or a device instead of writing to it, and would ignore a file's protection.
    let target = path.canonicalize().unwrap_or_else(|_| path.into());
    match target.metadata() {
        Ok(metadata) if !metadata.is_file() => {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
        }
        Ok(metadata) if metadata.permissions().readonly() => {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
        }
        _ => {}
    }
    let mut file = AtomicWriteFile::open(target)?;
    write(&mut file)?;
    file.commit()
}

/// A file of any format could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// The system refused to open or read the file, or had no memory for it.
    #[error("cannot read {path}: {cause}")]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The system refused to create or write the file.
    #[error("cannot write {path}: {cause}")]
    Write {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The file is past the [`SizeLimit`].
    #[error("{path} needs at least {bytes} bytes, more than the size limit of {limit}")]
    TooLarge {
        /// The file.
        path: PathBuf,
        /// A lower bound on what it needs.
        bytes: u64,
        /// The limit in force.
        limit: u64,
    },
}

impl FileError {
    pub(super) fn reading(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Read { path: path.into(), cause }
    }

    pub(super) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Write { path: path.into(), cause }
    }
}

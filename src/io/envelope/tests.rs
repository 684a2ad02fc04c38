use std::path::PathBuf;
use std::{fs, io};

use atomic_write_file::AtomicWriteFile;
use tempfile::TempDir;

use super::SavedKind::{Checkpoint, Posterior};
use super::*;

type Payload = (u32, String);

fn saved() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.cibp");
    save(&path, Checkpoint, &(300_u32, "net")).unwrap();
    (folder, path)
}

fn open(path: &Path) -> Result<Payload, SavedFileError> {
    load(path, Checkpoint, SizeLimit::default())
}

fn error_after(edit: impl FnOnce(&mut Vec<u8>)) -> SavedFileError {
    let (_folder, path) = saved();
    let mut bytes = fs::read(&path).unwrap();
    edit(&mut bytes);
    fs::write(&path, bytes).unwrap();
    open(&path).unwrap_err()
}

/// The checksum is zlib's for the same bytes.
#[test]
fn the_frame_has_the_documented_layout() {
    let (_folder, path) = saved();
    let expected = b"\x89CIBP\r\n\n\x02\0\0\0\x01\0\0\0\x06\0\0\0\0\0\0\0\xac\x02\x03net\xf1\x75\x9a\x30";
    assert_eq!(fs::read(&path).unwrap(), expected);
    assert_eq!(open(&path).unwrap(), (300, "net".into()));
}

#[test]
fn every_cut_and_every_flipped_bit_is_noticed() {
    for place in 0..34 {
        assert!(matches!(error_after(|bytes| bytes.truncate(place)), SavedFileError::Truncated { .. }));
        for bit in 0..8 {
            let error = error_after(|bytes| bytes[place] ^= 1 << bit);
            assert!(place < 24 || matches!(error, SavedFileError::Damaged { .. }), "{error}");
        }
    }
}

#[test]
fn each_kind_of_bad_file_has_its_own_error() {
    assert!(matches!(error_after(|bytes| bytes.push(0)), SavedFileError::TrailingBytes { expected: 34, .. }));
    assert!(matches!(error_after(|bytes| *bytes = b"a,b\n".into()), SavedFileError::Foreign { .. }));
    assert!(matches!(error_after(|bytes| bytes[8] = 3), SavedFileError::NewerVersion { found: 3, .. }));
    assert!(matches!(
        error_after(|bytes| bytes[16..24].fill(255)),
        SavedFileError::File(FileError::TooLarge { .. })
    ));

    let (_folder, path) = saved();
    let other_kind = load::<Payload>(&path, Posterior, SizeLimit::default());
    assert!(matches!(other_kind, Err(SavedFileError::WrongKind { found: Checkpoint, .. })));
    let other_type = load::<u32>(&path, Checkpoint, SizeLimit::default());
    assert!(matches!(other_type, Err(SavedFileError::InvalidContents { .. })));
    let too_large = load::<Payload>(&path, Checkpoint, SizeLimit { bytes: 33 });
    assert!(matches!(too_large, Err(SavedFileError::File(FileError::TooLarge { bytes: 34, .. }))));
}

#[test]
fn a_write_that_fails_halfway_leaves_only_the_last_good_file() {
    let (folder, path) = saved();
    let disk_fills =
        |file: &mut AtomicWriteFile| file.write_all(MAGIC).and(Err(io::ErrorKind::StorageFull.into()));
    assert_eq!(replace(&path, disk_fills).unwrap_err().kind(), io::ErrorKind::StorageFull);
    for unwritable in [path.join("below-a-file"), folder.path().into()] {
        assert!(matches!(
            save(&unwritable, Checkpoint, &0),
            Err(SavedFileError::File(FileError::Write { .. }))
        ));
    }
    assert_eq!(open(&path).unwrap().0, 300);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn saving_through_a_link_replaces_its_target() {
    let (folder, path) = saved();
    let link = folder.path().join("latest");
    std::os::unix::fs::symlink(&path, &link).unwrap();
    save(&link, Checkpoint, &(7_u32, "")).unwrap();
    assert_eq!(open(&path).unwrap().0, 7);
}

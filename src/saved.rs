//! What every validated `Deserialize` shares.
//!
//! A type with invariants is saved as a plain *form*, in a `saved.rs` beside it, and loaded by checking
//! that form. Files hold a form's fields in order, so a change to one is a change of file format.
//! A field that version 1 lacks is a [`Since2`].

use std::cell::Cell;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[cfg(feature = "net")]
use crate::error::Error;
#[cfg(not(feature = "net"))]
use crate::prior::PriorError as Error;

thread_local!(static REFUSAL: Cell<Option<Error>> = const { Cell::new(None) });

thread_local!(static READS_VERSION_1: Cell<bool> = const { Cell::new(false) });

/// What a [`VersionedName`] begins with since version 2.
const VERSION_MARK: &str = "2:";

/// Says which version the forms that this thread decodes next are in.
pub(crate) fn expect_version(version: u32) {
    READS_VERSION_1.set(version < 2);
}

/// A name that also tells the version of the fields after it. A value in the caller's own file has no frame to do so.
pub(crate) struct VersionedName(pub String);

impl Serialize for VersionedName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&format!("{VERSION_MARK}{}", self.0))
    }
}

impl<'de> Deserialize<'de> for VersionedName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = String::deserialize(deserializer)?;
        let marked = saved.strip_prefix(VERSION_MARK);
        expect_version(if marked.is_some() { 2 } else { 1 });
        Ok(Self(marked.unwrap_or(&saved).into()))
    }
}

/// A field that version 1 lacks, and that then loads as its default.
///
/// It goes at the end of its form, with `#[serde(default)]` for formats that show where a record ends.
/// Those that do not, such as postcard, rely on a [`VersionedName`] or a file's frame having come first.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(transparent)]
pub(crate) struct Since2<T>(pub T);

impl<'de, T: Deserialize<'de> + Default> Deserialize<'de> for Since2<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if READS_VERSION_1.get() && !deserializer.is_human_readable() {
            return Ok(Self::default());
        }
        T::deserialize(deserializer).map(Self)
    }
}

/// Decodes a form and checks it.
pub(crate) fn checked<'de, D: Deserializer<'de>, F: Deserialize<'de>, T, E: Into<Error>>(
    deserializer: D,
    check: impl FnOnce(F) -> Result<T, E>,
) -> Result<T, D::Error> {
    check(F::deserialize(deserializer)?).map_err(|cause| {
        let cause: Error = cause.into();
        let error = serde::de::Error::custom(&cause);
        REFUSAL.set(Some(cause));
        error
    })
}

/// Also gives the check that failed during `decode`, if any. serde passes on only its text, and postcard drops that.
#[cfg(feature = "checkpoint")]
pub(crate) fn with_refusal<T>(decode: impl FnOnce() -> T) -> (T, Option<Error>) {
    REFUSAL.take();
    (decode(), REFUSAL.take())
}

/// Implements serde for a type without parameters, from a function to its form and a checked one back.
macro_rules! serde_through {
    ($saved:ty, $save:expr, $load:expr) => {
        impl serde::Serialize for $saved {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
                serde::Serialize::serialize(&$save(self), serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $saved {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
                $crate::saved::checked(from, $load)
            }
        }
    };
}
pub(crate) use serde_through;

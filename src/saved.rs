//! What every validated `Deserialize` shares.
//!
//! A type with invariants is saved as a plain *form*, in a `saved.rs` beside it, and loaded by checking
//! that form. Files hold a form's fields in order, so a change to one is a change of file format.

use std::cell::Cell;

use serde::{Deserialize, Deserializer};

use crate::error::Error;

thread_local!(static REFUSAL: Cell<Option<Error>> = const { Cell::new(None) });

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

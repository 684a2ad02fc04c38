//! The `cibp` command, run as a user would.
#![cfg(feature = "cli")]

mod answers;
mod checkpoints;
mod flags;
mod folder;
mod safety;

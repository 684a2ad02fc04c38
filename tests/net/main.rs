//! The net and its posterior, through the public interface.

mod fits;
mod own_loop;
mod planted;
mod queries;
mod recovery;
mod single_units;

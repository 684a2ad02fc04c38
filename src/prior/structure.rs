//! A layered structure as a plain value.

/// The units and edges of a net.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Structure {}

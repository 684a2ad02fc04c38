//! The belief net: its parameters, its states, its density and the edits that keep it valid.

mod affinity;
mod builder;
mod cells;
mod change;
mod choices;
mod density;
mod density_change;
mod edit;
mod effects;
mod flat;
mod growth;
mod hyper;
mod install;
mod invariants;
mod moments;
mod network;
mod outer;
mod parts;
mod recipe;
mod reveal;
mod rows;
#[cfg(feature = "serde")]
mod saved;
mod state;
mod trace_values;
mod typed;
mod undo;
mod units;
mod weights;

pub(crate) use affinity::AffinityScan;
pub use builder::Builder;
pub(crate) use builder::adaptive_model;
pub use edit::{Edit, NewUnit};
pub(crate) use effects::Effects;
#[cfg(feature = "serde")]
pub(crate) use effects::check_effects;
pub use flat::FlatDensity;
pub use hyper::{Hyper, Hyperpriors, LayerPriors, TiedPrior};
pub(crate) use moments::{Moments, Regressions};
pub use network::Network;
#[cfg(feature = "serde")]
pub(crate) use network::check_layers;
pub(crate) use network::{outputs_of, simulate};
pub use parts::Parts;
pub(crate) use recipe::Recipe;
pub(crate) use rows::gather;
pub use rows::{Count, RowBlock};
#[cfg(feature = "checkpoint")]
pub(crate) use saved::NetForm;
pub use state::NetState;
pub use typed::DeepBeliefNet;
pub use units::{Unit, UnitId, UnitParameters};
pub use weights::WeightPrior;

pub use crate::math::lanes::Link;

//! The belief net: its parameters, its states, its density and the edits that keep it valid.

mod affinity;
mod apply;
mod builder;
mod cell_blocks;
mod cell_lanes;
mod cells;
mod change;
mod choices;
mod density;
mod density_change;
mod edit;
mod effects;
mod flat;
mod freezing;
mod globals;
mod growth;
mod hyper;
mod hyperparameters;
mod hyperpriors;
mod inputs;
mod install;
mod invariants;
mod layer_priors;
mod layers;
mod levels;
mod moments;
mod network;
mod operations;
mod panics;
mod parts;
mod recipe;
mod regressions;
mod reveal;
mod rows;
#[cfg(feature = "serde")]
mod saved;
mod simulation;
mod spares;
mod state;
mod trace_values;
mod typed;
mod units;
mod visible;
mod weights;

pub(crate) use affinity::AffinityScan;
pub use builder::Builder;
pub(crate) use builder::adaptive_model;
pub use cell_blocks::{CellBlock, Movable};
pub(crate) use cell_lanes::Cells;
pub use edit::Edit;
pub(crate) use effects::Effects;
#[cfg(feature = "serde")]
pub(crate) use effects::check_effects;
pub use flat::FlatDensity;
pub use hyper::Hyper;
pub use hyperpriors::{Hyperpriors, TiedPrior};
pub use layer_priors::LayerPriors;
#[cfg(feature = "serde")]
pub(crate) use layers::check_layers;
pub(crate) use levels::draw_levels;
pub use moments::{Moments, Products};
pub use network::Network;
pub use operations::NewUnit;
pub use parts::Parts;
pub(crate) use recipe::Recipe;
pub use regressions::Regressions;
pub(crate) use rows::gather;
pub use rows::{Count, RowBlock};
#[cfg(feature = "checkpoint")]
pub(crate) use saved::NetForm;
pub(crate) use simulation::{Simulation, simulate};
pub use state::NetState;
pub use typed::DeepBeliefNet;
pub use units::{Unit, UnitId, UnitParameters};
pub use weights::WeightPrior;

pub use crate::math::lanes::Link;

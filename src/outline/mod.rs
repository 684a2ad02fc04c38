//! The few causes that a posterior supports, in a form that a person can read.
//!
//! A draw holds relays, twins, weak units and layers from the prior, and nearly equal fits differ in their units. What
//! the data identify is the dependence between columns. So each draw is projected onto the simplest layered net that
//! keeps that dependence (Hahn and Carvalho 2015), and the outline is what most draws then share.
//!
//! ```
//! use cibp::prelude::*;
//!
//! let mut rng = StdRng::seed_from_u64(1);
//! let causes = DMatrix::from_fn(300, 2, |_, _| rng.random_range(-1.0..1.0));
//! let rows = DMatrix::from_fn(300, 6, |row, column| causes[(row, column / 3)] + rng.random_range(-0.5..0.5));
//! let outline = Fit::new().sweeps(300).run(&Dataset::from_matrix(&rows)?, &mut rng)?.posterior()?.outline()?;
//! println!("{outline}");
//! assert_eq!(outline.widths, [2]);
//! assert_eq!(outline.scores(&rows)?.shape(), (300, 2));
//! # Ok::<(), cibp::Error>(())
//! ```

mod associations;
mod behaviour;
mod causes;
mod communities;
mod factors;
mod groups;
mod scores;
mod text;
mod tree;
mod triples;

use std::sync::Arc;

use associations::Associations;

use crate::data::Schema;
use crate::error::{Result, check};
use crate::posterior::Posterior;
use crate::posterior::features::Features;
use crate::unit::{Behaviour, UnitActivation};

/// Each draw costs the cube of this.
const MOST_COLUMNS: usize = 1_000;
/// With fewer, the halves of the draws are too small to be compared.
const FEWEST_DRAWS: usize = 8;

/// A posterior's causes, in layers. Print it to see them as a tree.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Outline {
    /// By layer from the lowest, and within a layer by their first column.
    pub causes: Vec<Cause>,
    /// The number of causes in each layer, from the lowest. Its length is the outline's depth.
    pub widths: Vec<usize>,
    /// The mean number of units in each hidden layer of the draws themselves.
    pub raw_widths: Vec<f64>,
    /// The modelled columns that have no cause.
    pub uncaused: Vec<String>,
    /// From 0 to 1: how far the first and second half of the draws give the same causes. Halves of a
    /// [`Run`](crate::fit::Run)'s posterior come from different chains. It is 0 with under 8 draws.
    pub agreement: f64,
    #[cfg_attr(feature = "serde", serde(skip))]
    schema: Arc<Schema>,
    #[cfg_attr(feature = "serde", serde(skip))]
    features: Vec<Features>,
}

/// One cause. Its sign is such that it raises its first child.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Cause {
    /// "H1.3" is the third cause of layer 1.
    pub name: String,
    /// From 1. Its children may lie in any lower layer.
    pub layer: usize,
    /// The share of draws that have it.
    pub support: f64,
    /// That of the hidden unit that follows it best, in most draws. `None` if they have no hidden units.
    pub behaviour: Option<Behaviour>,
    /// In order of their first column.
    pub children: Vec<Child>,
    /// For each column that descends from it, by name: the square root of the share of its variance that this cause
    /// accounts for, negative where the column falls as the cause rises.
    #[cfg_attr(feature = "serde", serde(serialize_with = "as_map"))]
    pub effects: Vec<(String, f64)>,
}

/// A column or lower cause on which a cause acts.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Child {
    /// The column's or cause's name.
    pub name: String,
    /// Where it is.
    pub place: Place,
    /// The posterior mean of the standard deviations by which it moves when the cause moves by one.
    pub effect: f64,
    /// The lower end of the central 90% interval.
    pub lower: f64,
    /// The upper end.
    pub upper: f64,
    /// The share of draws in which the effect has this sign, and a size of at least 0.2.
    pub support: f64,
    /// Whether no other cause acts on it more strongly.
    pub is_main: bool,
    /// Whether it follows the cause along a curve that turns, as a parabola does. The effect's sign then means nothing.
    pub is_curved: bool,
}

/// Where a [`Child`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "lowercase"))]
pub enum Place {
    /// By its index in the model's [`Schema`].
    Column(usize),
    /// By its index in [`Outline::causes`].
    Cause(usize),
}

impl Outline {
    /// The least [`agreement`](Self::agreement) of a settled outline.
    pub const MIN_AGREEMENT: f64 = 0.85;

    /// Whether the draws agree on it. A run's [`Verdict`](crate::diagnostics::Verdict) also asks whether they can be believed.
    pub fn is_settled(&self) -> bool {
        self.agreement >= Self::MIN_AGREEMENT
    }

    /// The causes that have no cause of their own, by index, highest first.
    pub fn roots(&self) -> Vec<usize> {
        let is_child = |cause: usize| {
            self.causes
                .iter()
                .flat_map(|other| &other.children)
                .any(|child| child.place == Place::Cause(cause))
        };
        let mut roots: Vec<usize> = (0..self.causes.len()).filter(|&cause| !is_child(cause)).collect();
        roots.sort_by_key(|&cause| std::cmp::Reverse(self.causes[cause].layer));
        roots
    }
}

impl<A: UnitActivation + Clone> Posterior<A> {
    /// The causes that the draws support, given any input columns. It depends on the draws alone.
    ///
    /// # Errors
    /// If there are no draws, there are over 1,000 modelled columns, or an activation fails.
    pub fn outline(&self) -> Result<Outline> {
        let (schema, models) = (self.schema()?, self.models()?);
        let columns = schema.modelled_columns();
        let count = columns.len();
        check::that(
            count <= MOST_COLUMNS,
            "the number of columns in an outline",
            count as f64,
            "at most 1,000",
        )?;
        let Associations { features, by_draw, is_curved } = Associations::of(schema, &columns, &models)?;
        let agreement = if by_draw.len() < FEWEST_DRAWS {
            0.0
        } else {
            let (first, second) = by_draw.split_at(by_draw.len() / 2);
            tree::agreement([&tree::grow(first), &tree::grow(second)])
        };
        let causes = causes::describe(&tree::grow(&by_draw), schema, &columns, &is_curved);
        let has_cause = |column: usize| {
            causes.iter().flat_map(|cause| &cause.children).any(|child| child.place == Place::Column(column))
        };
        let uncaused = columns
            .iter()
            .filter(|&&column| !has_cause(column))
            .map(|&column| schema.columns()[column].name().into())
            .collect();
        let widths = causes.chunk_by(|a, b| a.layer == b.layer).map(<[Cause]>::len).collect();
        let mean_width =
            |layer| self.draws.iter().map(|draw| draw.width(layer)).sum::<usize>() as f64 / self.len() as f64;
        let raw_widths = (1..self.depth_distribution().len()).map(mean_width).collect();
        let mut outline = Outline {
            causes,
            widths,
            raw_widths,
            uncaused,
            agreement,
            schema: Arc::new(schema.clone()),
            features,
        };
        outline.find_behaviours(&models)?;
        Ok(outline)
    }
}

#[cfg(feature = "serde")]
fn as_map<S: serde::Serializer>(effects: &[(String, f64)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(effects.iter().map(|(name, effect)| (name, effect)))
}

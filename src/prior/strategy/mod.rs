//! [proptest] strategies for parameters, matrices and cascades.
//!
//! Sizes come from the given ranges and not from a prior, so generation always finishes. Values shrink by
//! losing layers, units and edges, and stay valid and within their ranges. A range that is empty, or that
//! holds no valid value, makes proptest fail the test with that reason.
//!
//! ```
//! use cibp::prior::strategy;
//! use proptest::prelude::*;
//!
//! proptest!(|(cascade in strategy::cascades(0.1..=10.0, 0.1..=10.0),
//!             structure in strategy::structures(1..=6, 0..=4, 1..=5))| {
//!     prop_assert!(structure.ln_pmf_labelled(&cascade) < 0.0);
//! });
//! ```

mod shrink;
mod sizes;
mod structures;

use std::ops::RangeInclusive;

use proptest::strategy::{Just, Strategy};

use super::error::POSITIVE;
use super::{BinaryMatrix, CascadingIbp, Ibp, Structure};
use sizes::Sizes;

/// Two-parameter IBPs, with α and β log-uniform in their ranges. They shrink towards 1.
pub fn ibps(alpha: RangeInclusive<f64>, beta: RangeInclusive<f64>) -> impl Strategy<Value = Ibp> + Clone {
    (log_uniform(alpha), log_uniform(beta))
        .prop_filter_map("a range holds no valid α or β", |(alpha, beta)| Ibp::new(alpha, beta).ok())
}

/// Cascading IBPs with one to three sets of per-layer parameters, drawn as by [`ibps`].
pub fn cascades(
    alpha: RangeInclusive<f64>,
    beta: RangeInclusive<f64>,
) -> impl Strategy<Value = CascadingIbp> + Clone {
    proptest::collection::vec(ibps(alpha, beta), 1..=3)
        .prop_filter_map("no layers", |layers| CascadingIbp::per_layer(layers).ok())
}

/// Matrices with at least one row and no empty column.
pub fn matrices(
    rows: RangeInclusive<usize>,
    columns: RangeInclusive<usize>,
) -> impl Strategy<Value = BinaryMatrix> + Clone {
    let depth = (*columns.start()).min(1)..=(*columns.end()).min(1);
    structures(rows, depth, columns).prop_map(|structure| {
        structure.matrices().first().cloned().unwrap_or_else(|| BinaryMatrix::new(structure.width(0)))
    })
}

/// Structures whose number of `visible` units, number of hidden layers and every hidden `width` are in
/// these ranges. The ranges may allow at most 100 million possible edges.
pub fn structures(
    visible: RangeInclusive<usize>,
    depth: RangeInclusive<usize>,
    width: RangeInclusive<usize>,
) -> impl Strategy<Value = Structure> + Clone {
    let occupied = |units: RangeInclusive<usize>| (*units.start()).max(1)..=*units.end();
    Sizes { visible: occupied(visible), depth, width: occupied(width) }
}

/// NaN, which no constructor accepts, if the range holds no valid parameter.
fn log_uniform(range: RangeInclusive<f64>) -> impl Strategy<Value = f64> + Clone {
    let (lowest, highest) = (range.start().max(*POSITIVE.start()), range.end().min(*POSITIVE.end()));
    if range.is_empty() || lowest > highest {
        Just(f64::NAN).boxed()
    } else if lowest.ln() == highest.ln() {
        Just(lowest).boxed()
    } else {
        (lowest.ln()..=highest.ln()).prop_map(move |ln_value| ln_value.exp().clamp(lowest, highest)).boxed()
    }
}

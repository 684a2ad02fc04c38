//! Which of two models is better.
//!
//! [`Loo`] estimates how well a fitted model predicts rows that it has not seen. [`Evidence`] is the probability
//! of the data under the prior, for Bayes factors on small data. Both have the hidden states integrated out.

mod evidence;
mod loo;
mod pareto;

pub use evidence::Evidence;
pub use loo::Loo;

//! Evidence that a sampler is exact, and that a run has converged.

//! One activation for each hidden layer.

use super::UnitActivation;

/// The activation of each hidden layer.
pub trait Activations: Sync {
    /// For `layer ≥ 1`.
    fn of_layer(&self, layer: usize) -> &dyn UnitActivation;
}

/// The lowest hidden layer's first. The last serves all deeper layers, and there is always one.
impl<A: UnitActivation> Activations for Vec<A> {
    fn of_layer(&self, layer: usize) -> &dyn UnitActivation {
        &self[layer.clamp(1, self.len()) - 1]
    }
}

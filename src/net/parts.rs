//! The parts of a net's state, for freezing them and for saying which a sampler moves.

bitflags::bitflags! {
    /// A set of parts of a net's state. Combine them with `|`.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
    pub struct Parts: u8 {
        /// Which units and edges exist. For one unit: the edges from its parents.
        const STRUCTURE = 1;
        /// The weights. Freezing them freezes the structure too.
        const WEIGHTS = 1 << 1;
        /// The biases.
        const BIASES = 1 << 2;
        /// The noise precisions, and the choices of activation: together they make a unit's type.
        const PRECISIONS = 1 << 3;
        /// The hidden units' states.
        const HIDDEN_STATES = 1 << 4;
        /// The visible units' states, within what their cells allow, with the effects and missing levels of input columns.
        const VISIBLE_STATES = 1 << 5;
        /// The hyperparameters of weights, biases and precisions, in the layers and globally.
        const HYPERPARAMETERS = 1 << 6;
        /// The structure prior's hyperparameters, such as α and β.
        const STRUCTURE_HYPERPARAMETERS = 1 << 7;
    }
}

impl Parts {
    /// Weights, biases and precisions.
    pub const PARAMETERS: Self = Self::WEIGHTS.union(Self::BIASES).union(Self::PRECISIONS);

    /// Whether these frozen parts keep a unit's edges from coming and going.
    pub fn pin_edges(self) -> bool {
        self.intersects(Self::STRUCTURE | Self::WEIGHTS)
    }
}

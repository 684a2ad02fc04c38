//! A category that acts on the other columns directly.

/// Like the cut points between ordered levels, its probabilities are fixed with the column.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Factor {
    pub levels: Vec<f64>,
    /// The earlier factor on which its level depends, by column.
    pub parent: Option<usize>,
    /// Those of its levels, for one level of the parent after another.
    pub probabilities: Vec<f64>,
}

impl Factor {
    /// Its levels' probabilities, given the level that `level_in` finds in another column.
    #[inline]
    pub fn probabilities(&self, level_in: impl FnOnce(usize) -> usize) -> &[f64] {
        &self.probabilities[self.parent.map_or(0, level_in) * self.levels.len()..][..self.levels.len()]
    }
}

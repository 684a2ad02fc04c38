//! A structure prior written against the public trait alone, with only its required methods.

use cibp::prior::StructurePrior;

/// In each of two layers, a Poisson number of candidate parents each take each child with one `chance`.
/// Those that take none are dropped.
#[derive(Debug, Clone, Copy)]
pub struct CoinFlips {
    pub candidates: f64,
    pub chance: f64,
}

impl StructurePrior for CoinFlips {
    fn edge_odds(&self, _layer: usize, _width: usize, _other_children: usize) -> f64 {
        self.chance / (1.0 - self.chance)
    }

    fn birth_rate(&self, _layer: usize, width: usize, _parents: usize) -> f64 {
        self.candidates * self.chance * (1.0 - self.chance).powi(width as i32 - 1)
    }

    fn ln_layer(&self, layer: usize, width: usize, children: &[usize]) -> f64 {
        let (ln_rate, ln_odds) =
            (self.birth_rate(layer, width, 0).ln(), self.edge_odds(layer, width, 1).ln());
        let ln_parents: f64 = children.iter().map(|&count| ln_rate + (count - 1) as f64 * ln_odds).sum();
        ln_parents - self.candidates * (1.0 - (1.0 - self.chance).powi(width as i32))
    }

    fn allows_parents(&self, layer: usize) -> bool {
        layer < 2
    }
}

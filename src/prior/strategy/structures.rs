//! Generation of structures within ranges of size.

use std::ops::RangeInclusive;

use proptest::strategy::{NewTree, Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::shrink::Shrinker;
use crate::prior::{BinaryMatrix, Structure};

const MOST_POSSIBLE_EDGES: usize = 100_000_000;

#[derive(Debug, Clone)]
pub(super) struct Structures {
    pub visible: RangeInclusive<usize>,
    pub depth: RangeInclusive<usize>,
    pub width: RangeInclusive<usize>,
}

impl Structures {
    pub fn allows(&self, structure: &Structure) -> bool {
        self.visible.contains(&structure.width(0))
            && self.depth.contains(&structure.depth())
            && structure.hidden_widths().iter().all(|width| self.width.contains(width))
    }

    fn check(&self) -> Result<(), String> {
        let (visible, depth, width) = (*self.visible.end(), *self.depth.end(), *self.width.end());
        let children = visible.saturating_add(depth.saturating_sub(1).saturating_mul(width));
        if self.visible.is_empty() || self.depth.is_empty() || (depth > 0 && self.width.is_empty()) {
            Err(format!("a range is empty in {self:?}"))
        } else if depth > 0 && children.saturating_mul(width) > MOST_POSSIBLE_EDGES {
            Err(format!("{self:?} allows more than {MOST_POSSIBLE_EDGES} edges"))
        } else {
            Ok(())
        }
    }
}

impl Strategy for Structures {
    type Tree = Shrinker;
    type Value = Structure;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        self.check()?;
        // Through a seed, since proptest's generator may be from another version of rand.
        let seed = proptest::num::u64::ANY.new_tree(runner)?.current();
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let visible = rng.random_range(self.visible.clone());
        let mut rows = visible;
        let matrices = (0..rng.random_range(self.depth.clone())).map(|_| {
            let columns = rng.random_range(self.width.clone());
            random_matrix(std::mem::replace(&mut rows, columns), columns, rng)
        });
        let structure = Structure::from_matrices(visible, matrices).map_err(|error| error.to_string())?;
        Ok(Shrinker::new(structure, self.clone()))
    }
}

/// A matrix of any density, most often sparse, with no empty column.
fn random_matrix(rows: usize, columns: usize, rng: &mut impl Rng) -> BinaryMatrix {
    let density = rng.random::<f64>().powi(2);
    let column = |_| {
        let certain = rng.random_range(0..rows);
        (0..rows).filter(|&row| row == certain || rng.random_bool(density)).collect()
    };
    BinaryMatrix::from_sorted_columns(rows, (0..columns).map(column).collect())
}

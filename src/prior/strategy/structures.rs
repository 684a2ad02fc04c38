//! Generation of structures within ranges of size.

use proptest::strategy::{NewTree, Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::shrink::Shrinker;
use super::sizes::Sizes;
use crate::prior::{BinaryMatrix, Structure};

impl Strategy for Sizes {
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

//! What the priors over one binary matrix have in common.

use rand::Rng;
use rand::distr::Distribution;

use super::matrix::check_index;
use super::{BinaryMatrix, ChildCounts, Labelling, Limits, PriorError, StructurePrior};

/// A prior over one binary matrix: draws, probabilities, moments, and the steps of an MCMC loop.
///
/// Rows are customers (children) and columns are dishes (parents). Empty columns are ignored, and draws
/// have none. Everything is at the prior's present α and β.
///
/// ```
/// use cibp::prior::{BinaryMatrix, Ibp, Limits, MatrixPrior};
/// use cibp::rand::{SeedableRng, rngs::StdRng};
///
/// let mut rng = StdRng::seed_from_u64(1);
/// let mut ibp = Ibp::new(2.0, 1.0)?;
/// let mut z = BinaryMatrix::from_columns(3, [vec![0, 1]])?;
/// assert!((ibp.entry_probability(&z, 2, 0)? - 2.0 / 3.0).abs() < 1e-15);
/// ibp.seat_customer(&mut z, &Limits::default(), &mut rng)?;
/// ibp.update_hyperparameters(&z, &mut rng);
/// # Ok::<(), cibp::prior::PriorError>(())
/// ```
pub trait MatrixPrior: StructurePrior + Clone {
    /// Draws a matrix with its columns in uniformly random order, in time and memory linear in the
    /// numbers of customers and ones.
    ///
    /// # Errors
    /// If the draw passes a limit.
    fn draw<R: Rng + ?Sized>(
        &self,
        customers: usize,
        limits: &Limits,
        rng: &mut R,
    ) -> Result<BinaryMatrix, PriorError>;

    /// Draws the number of dishes that one of `customers` takes alone, given that the others take
    /// `other_dishes` in all. As a proposal for a customer's own dishes, it cancels the prior from the
    /// acceptance ratio. A number too large to draw is `usize::MAX`.
    fn draw_own_dishes<R: Rng + ?Sized>(&self, customers: usize, other_dishes: usize, rng: &mut R) -> usize;

    /// The expected number of dishes.
    fn expected_dishes(&self, customers: usize) -> f64;

    /// The expected number of dishes that one customer takes.
    fn expected_parents(&self) -> f64;

    /// The mean number of children over *edges*: how many customers take the dish at the end of a random one.
    fn children_per_edge(&self, customers: usize) -> f64;

    /// The mean number of children over *dishes*: expected ones over expected dishes.
    fn children_per_dish(&self, customers: usize) -> f64 {
        if customers == 0 {
            0.0
        } else {
            customers as f64 * self.expected_parents() / self.expected_dishes(customers)
        }
    }

    /// The draws for this many customers, as a [`Distribution`] that cannot fail.
    ///
    /// # Errors
    /// If the *expected* size is past 100,000 dishes or the default [`Limits`] on ones. [`draw`](Self::draw) takes other limits.
    fn matrices(&self, customers: usize) -> Result<Matrices<Self>, PriorError> {
        let limits = Limits { width: 100_000, ..Limits::default() };
        limits.check_customers(customers)?;
        let edges = customers as f64 * self.expected_parents();
        limits.check(1, self.expected_dishes(customers) as usize, edges as usize)?;
        Ok(Matrices { prior: self.clone(), customers })
    }

    /// The exact log probability of `matrix`, under the stated convention.
    fn ln_pmf(&self, matrix: &BinaryMatrix, labelling: Labelling) -> f64 {
        self.ln_layer(0, matrix.nrows(), &matrix.takers()) - matrix.ln_symmetry(labelling)
    }

    /// The probability that an entry is one, given all the others. It is 0 where no other customer takes
    /// the dish: such dishes come and go by [`draw_own_dishes`](Self::draw_own_dishes).
    ///
    /// # Errors
    /// If the entry is outside the matrix.
    fn entry_probability(&self, matrix: &BinaryMatrix, row: usize, column: usize) -> Result<f64, PriorError> {
        check_index("row", row, matrix.nrows())?;
        check_index("column", column, matrix.ncols())?;
        let others = matrix.column(column).len() - usize::from(matrix.get(row, column));
        let odds = if others == 0 { 0.0 } else { self.edge_odds(0, matrix.nrows(), others) };
        Ok(odds / (1.0 + odds))
    }

    /// Appends one customer, drawn given the rest, and returns its number of new dishes, which become
    /// the last columns. [`BinaryMatrix::remove_row`] removes a customer.
    ///
    /// # Errors
    /// If the result would pass a limit. The matrix is then unchanged.
    fn seat_customer<R: Rng + ?Sized>(
        &self,
        matrix: &mut BinaryMatrix,
        limits: &Limits,
        mut rng: &mut R,
    ) -> Result<usize, PriorError> {
        let customers = matrix.nrows().saturating_add(1);
        limits.check_customers(customers)?;
        let mut taken = Vec::new();
        let fresh = self.seat(0, customers, &matrix.takers(), &mut taken, &mut rng);
        let edges = (matrix.count_ones() + taken.len()).saturating_add(fresh);
        limits.check(0, matrix.ncols().saturating_add(fresh), edges)?;
        let used: Vec<usize> = matrix.used_columns().collect();
        matrix.push_row(taken.into_iter().map(|dish| used[dish]), fresh);
        Ok(fresh)
    }

    /// One MCMC step on α and β that leaves their conditional, given `matrix`, invariant. A parameter
    /// whose [`Hyperprior`](super::Hyperprior) is fixed stays.
    fn update_hyperparameters<R: Rng + ?Sized>(&mut self, matrix: &BinaryMatrix, mut rng: &mut R) {
        let mut counts = ChildCounts::new(matrix.nrows());
        *counts.of_parents_mut(0) = matrix.takers();
        self.update(&counts, &mut rng);
    }
}

/// A prior's draws for a set number of customers. See [`MatrixPrior::matrices`].
#[derive(Debug, Clone, PartialEq)]
pub struct Matrices<P> {
    prior: P,
    customers: usize,
}

impl<P: MatrixPrior> Distribution<BinaryMatrix> for Matrices<P> {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> BinaryMatrix {
        self.prior.draw(self.customers, &Limits::NONE, rng).expect("a draw without limits passes none")
    }
}

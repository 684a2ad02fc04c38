//! A sparse binary matrix of customers and dishes.

use std::cmp::Ordering;

use nalgebra::{DMatrix, Dim, Matrix, RawStorage};

use super::PriorError;
use crate::math::special::ln_factorial;

/// Most entries in a dense copy: 2 GiB of `f64`.
const DENSE_ENTRIES: usize = 1 << 28;

/// Which matrices a log probability counts as the same outcome. Empty columns never count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Labelling {
    /// This exact matrix, when its J columns come in uniformly random order, as they do in draws.
    /// The unordered density less ln J!.
    Labelled,
    /// All matrices with the same left-ordered form. The unordered density less Σ ln J_h! over the
    /// groups of identical columns.
    LeftOrdered,
    /// The density of the set of columns, with no factorial. It does not sum to one. It is the right
    /// term in a joint density where each dish carries a continuous parameter.
    Unordered,
}

/// A binary matrix whose rows are customers and whose columns are dishes, stored sparsely by column.
///
/// Edits may leave a column empty, so that column numbers keep matching the caller's own parameters
/// until [`remove_empty_columns`](Self::remove_empty_columns).
///
/// ```
/// use cibp::prior::BinaryMatrix;
///
/// let mut z = BinaryMatrix::from_columns(3, [vec![2], vec![0, 2]])?;
/// z.set(2, 0, false)?;
/// assert_eq!(z.remove_empty_columns(), [1]);
/// assert_eq!(z.to_dense()?.as_slice(), [1.0, 0.0, 1.0]);
/// # Ok::<(), cibp::prior::PriorError>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct BinaryMatrix {
    rows: usize,
    /// The rows of each column's ones, in increasing order.
    columns: Vec<Vec<usize>>,
}

impl BinaryMatrix {
    /// A matrix with no columns.
    pub fn new(rows: usize) -> Self {
        Self::from_sorted_columns(rows, Vec::new())
    }

    pub(crate) fn from_sorted_columns(rows: usize, columns: Vec<Vec<usize>>) -> Self {
        Self { rows, columns }
    }

    /// A matrix from the rows of each column's ones, in any order.
    ///
    /// # Errors
    /// If a row is out of range.
    pub fn from_columns(
        rows: usize,
        columns: impl IntoIterator<Item = impl IntoIterator<Item = usize>>,
    ) -> Result<Self, PriorError> {
        let mut matrix = Self::new(rows);
        for column in columns {
            matrix.push_column(column)?;
        }
        Ok(matrix)
    }

    /// A copy of a nalgebra matrix.
    ///
    /// # Errors
    /// If an entry is neither 0 nor 1.
    pub fn from_dense<R: Dim, C: Dim, S: RawStorage<f64, R, C>>(
        dense: &Matrix<f64, R, C, S>,
    ) -> Result<Self, PriorError> {
        let mut columns = vec![Vec::new(); dense.ncols()];
        for (index, &value) in dense.iter().enumerate() {
            let (row, column) = (index % dense.nrows(), index / dense.nrows());
            if value == 1.0 {
                columns[column].push(row);
            } else if value != 0.0 {
                return Err(PriorError::NotBinary { row, column, value });
            }
        }
        Ok(Self::from_sorted_columns(dense.nrows(), columns))
    }

    /// A nalgebra matrix of zeros and ones.
    ///
    /// # Errors
    /// If it would have more than 2²⁸ entries.
    pub fn to_dense(&self) -> Result<DMatrix<f64>, PriorError> {
        let size = self.rows.saturating_mul(self.ncols());
        if size > DENSE_ENTRIES {
            return Err(PriorError::TooLarge { what: "dense entries", size, limit: DENSE_ENTRIES });
        }
        let mut dense = DMatrix::zeros(self.rows, self.ncols());
        self.ones().for_each(|entry| dense[entry] = 1.0);
        Ok(dense)
    }

    /// The number of customers.
    pub fn nrows(&self) -> usize {
        self.rows
    }

    /// The number of columns, empty ones included.
    pub fn ncols(&self) -> usize {
        self.columns.len()
    }

    /// The number of ones.
    pub fn count_ones(&self) -> usize {
        self.columns().map(<[usize]>::len).sum()
    }

    /// Whether an entry is one. Outside the matrix it is not.
    pub fn get(&self, row: usize, column: usize) -> bool {
        self.column(column).binary_search(&row).is_ok()
    }

    /// The rows of a column's ones, in increasing order. Outside the matrix there are none.
    pub fn column(&self, column: usize) -> &[usize] {
        self.columns.get(column).map_or(&[], Vec::as_slice)
    }

    /// Every [`column`](Self::column), in order.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = &[usize]> {
        self.columns.iter().map(Vec::as_slice)
    }

    /// The columns of a row's ones, in increasing order. It searches every column.
    pub fn row(&self, row: usize) -> impl Iterator<Item = usize> {
        (0..self.ncols()).filter(move |&column| self.get(row, column))
    }

    /// The row and column of every one, column by column.
    pub fn ones(&self) -> impl Iterator<Item = (usize, usize)> {
        self.columns().enumerate().flat_map(|(column, rows)| rows.iter().map(move |&row| (row, column)))
    }

    /// Sets one entry.
    ///
    /// # Errors
    /// If it is outside the matrix.
    pub fn set(&mut self, row: usize, column: usize, value: bool) -> Result<(), PriorError> {
        check_index("row", row, self.rows)?;
        check_index("column", column, self.ncols())?;
        if self.get(row, column) != value {
            self.flip(row, column);
        }
        Ok(())
    }

    /// Turns an entry within the matrix, and says whether it was one.
    pub(crate) fn flip(&mut self, row: usize, column: usize) -> bool {
        let rows = &mut self.columns[column];
        let found = rows.binary_search(&row);
        match found {
            Ok(place) => _ = rows.remove(place),
            Err(place) => rows.insert(place, row),
        }
        found.is_ok()
    }

    /// Appends a column with ones in these rows.
    ///
    /// # Errors
    /// If a row is out of range.
    pub fn push_column(&mut self, rows: impl IntoIterator<Item = usize>) -> Result<(), PriorError> {
        let checked = rows.into_iter().map(|row| check_index("row", row, self.rows));
        let mut column = checked.collect::<Result<Vec<_>, _>>()?;
        column.sort_unstable();
        column.dedup();
        self.columns.push(column);
        Ok(())
    }

    /// Appends a row that takes these old columns and `fresh` new ones.
    pub(super) fn push_row(&mut self, taken: impl IntoIterator<Item = usize>, fresh: usize) {
        taken.into_iter().for_each(|column| self.columns[column].push(self.rows));
        self.columns.extend(std::iter::repeat_n(vec![self.rows], fresh));
        self.rows += 1;
    }

    /// Removes a customer. Later rows move up, and the dishes that only it took become empty columns.
    ///
    /// # Errors
    /// If the row is out of range.
    pub fn remove_row(&mut self, row: usize) -> Result<(), PriorError> {
        check_index("row", row, self.rows)?;
        for rows in &mut self.columns {
            rows.retain(|&other| other != row);
            rows.iter_mut().for_each(|other| *other -= usize::from(*other > row));
        }
        self.rows -= 1;
        Ok(())
    }

    /// Removes the empty columns, and returns the old numbers of those that stay.
    pub fn remove_empty_columns(&mut self) -> Vec<usize> {
        let kept = self.used_columns().collect();
        self.columns.retain(|rows| !rows.is_empty());
        kept
    }

    /// Sorts the columns in decreasing order as binary numbers, with row 0 the highest bit.
    /// Returns the old number of each column.
    pub fn left_order(&mut self) -> Vec<usize> {
        let order = self.left_ordering();
        self.columns = order.iter().map(|&old| std::mem::take(&mut self.columns[old])).collect();
        order
    }

    fn left_ordering(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.ncols()).collect();
        order.sort_by(|&a, &b| compare_histories(self.column(a), self.column(b)));
        order
    }

    pub(super) fn used_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.ncols()).filter(|&column| !self.column(column).is_empty())
    }

    /// The number of ones in each column that has any.
    pub(super) fn takers(&self) -> Vec<usize> {
        self.used_columns().map(|column| self.column(column).len()).collect()
    }

    /// What `labelling` subtracts from the unordered log density.
    pub(super) fn ln_symmetry(&self, labelling: Labelling) -> f64 {
        match labelling {
            Labelling::Labelled => ln_factorial(self.used_columns().count()),
            Labelling::LeftOrdered => self
                .left_ordering()
                .chunk_by(|&a, &b| self.column(a) == self.column(b))
                .filter(|group| !self.column(group[0]).is_empty())
                .map(|group| ln_factorial(group.len()))
                .sum(),
            Labelling::Unordered => 0.0,
        }
    }
}

/// The column with a one in the first row where two differ comes first.
fn compare_histories(a: &[usize], b: &[usize]) -> Ordering {
    a.iter().chain(&[usize::MAX]).cmp(b.iter().chain(&[usize::MAX]))
}

pub(super) fn check_index(axis: &'static str, index: usize, size: usize) -> Result<usize, PriorError> {
    if index < size { Ok(index) } else { Err(PriorError::OutOfRange { axis, index, size }) }
}

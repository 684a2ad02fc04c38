//! Each layer's Gram matrices. With them, no update of an edge or parameter touches the rows.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use super::UnitParameters;
use crate::math::parallel::{self, refill};
use crate::math::slices::{add_scaled, centered_dot, mean, mean_and_variance};

/// Columns of a product in one job. More multiply faster, and fewer spread better over threads.
const JOB_COLUMNS: usize = 48;
/// Values averaged in one job.
const JOB_VALUES: usize = 1 << 16;
/// A product with at most this many entries is split by rows too, into panels that are then summed.
/// It would otherwise be one job, however many rows there are.
const SMALL_PRODUCT: usize = 1 << 15;
const PANEL_ROWS: usize = 512;
const MOST_PANELS: usize = 32;
/// How many times faster a matrix product is than separate dot products, entry for entry.
const DENSE_ADVANTAGE: usize = 4;

/// The products of children with parents that a kernel needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Products {
    /// Those of each child with its own parents. The others then mean nothing.
    Edges,
    /// All, as a kernel that changes edges needs.
    AllPairs,
}

/// Sums over rows of products of a layer's states x and its parents' outputs u, each less its mean.
#[derive(Debug, Default)]
pub struct Moments {
    /// Those that are up to date.
    coverage: Option<Products>,
    /// Each parent's ū.
    pub parent_means: Vec<f64>,
    /// Each parent's Σ (u − ū)².
    pub parent_squares: Vec<f64>,
    /// Each child's x̄.
    pub child_means: Vec<f64>,
    /// Each child's Σ (x − x̄)².
    pub child_squares: Vec<f64>,
    /// A column of products with all parents, for each parent and then for each child.
    products: Vec<f64>,
}

impl Moments {
    /// Σ (u − ū)(u_parent − ū_parent), for each parent's u. Empty if there is no such parent.
    pub fn gram(&self, parent: usize) -> &[f64] {
        if parent < self.parent_means.len() { self.column(parent) } else { &[] }
    }

    /// Σ (u − ū)(x_child − x̄_child), for each parent's u. Empty if there is no such child.
    pub fn cross(&self, child: usize) -> &[f64] {
        if child < self.child_means.len() { self.column(self.parent_means.len() + child) } else { &[] }
    }

    fn column(&self, index: usize) -> &[f64] {
        let parents = self.parent_means.len();
        &self.products[index * parents..][..parents]
    }

    pub(super) fn edges_changed(&mut self) {
        if self.coverage == Some(Products::Edges) {
            self.coverage = None;
        }
    }

    pub(super) fn states_changed(&mut self) {
        self.coverage = None;
    }

    /// Recomputes them from the `states` of these `units` and their parents' `outputs`, unless they have what is `wanted`.
    pub(super) fn refresh(
        &mut self,
        units: &[UnitParameters],
        states: &[f64],
        outputs: &[f64],
        rows: usize,
        wanted: Products,
    ) {
        if self.coverage >= Some(wanted) {
            return;
        }
        let (children, parents) = (units.len(), outputs.len() / rows);
        let edges: usize = units.iter().map(|unit| unit.parents.len()).sum();
        self.coverage = if DENSE_ADVANTAGE * edges >= children * parents {
            Some(Products::AllPairs)
        } else {
            Some(wanted)
        };
        refill(&mut self.parent_means, parents, 0.0);
        self.parent_squares.clear();
        let at_once = (JOB_VALUES / rows).max(1);
        let jobs = self.parent_means.chunks_mut(at_once).zip(outputs.chunks(at_once * rows));
        parallel::each(jobs, outputs.len() / 3, |(means, outputs)| {
            means.iter_mut().zip(outputs.chunks(rows)).for_each(|(own, outputs)| *own = mean(outputs));
        });
        refill(&mut self.child_means, children, 0.0);
        refill(&mut self.child_squares, children, 0.0);
        let sums = self.child_means.chunks_mut(at_once).zip(self.child_squares.chunks_mut(at_once));
        parallel::each(
            sums.zip(states.chunks(at_once * rows)),
            states.len() / 3,
            |((means, squares), states)| {
                for (child, states) in states.chunks(rows).enumerate() {
                    let (center, variance) = mean_and_variance(states);
                    (means[child], squares[child]) = (center, variance * rows as f64);
                }
            },
        );
        if parents == 0 {
            return;
        }

        let dense = if self.coverage == Some(Products::AllPairs) { states } else { &[] };
        self.multiply(outputs, dense, rows);
        if self.coverage == Some(Products::Edges) {
            let columns =
                self.products[parents * parents..][..parents * children].chunks_mut(JOB_COLUMNS * parents);
            parallel::each(columns.enumerate(), edges * rows / 4, |(job, columns)| {
                for (child, products) in (job * JOB_COLUMNS..).zip(columns.chunks_mut(parents)) {
                    for link in &units[child].parents {
                        let (u, x) = (&outputs[link.unit * rows..][..rows], &states[child * rows..][..rows]);
                        products[link.unit] =
                            centered_dot(u, self.parent_means[link.unit], x, self.child_means[child]);
                    }
                }
            });
        }
    }

    /// Fills the products with `outputs`, and with as many children as `states` holds.
    fn multiply(&mut self, outputs: &[f64], states: &[f64], rows: usize) {
        let parents = self.parent_means.len();
        let (gram_size, size) = (parents * parents, parents * (parents + self.child_means.len()));
        let filled = gram_size + parents * states.len() / rows;
        let panels = if size <= SMALL_PRODUCT { (rows / PANEL_ROWS).clamp(1, MOST_PANELS) } else { 1 };
        self.products.resize(size * panels, 0.0);

        let jobs = self.products.chunks_mut(size).enumerate().flat_map(|(panel, products)| {
            let (gram, cross) = products[..filled].split_at_mut(gram_size);
            // Only the lower triangle of the symmetric part is needed.
            let gram = gram
                .chunks_mut(JOB_COLUMNS * parents)
                .zip(outputs.chunks(JOB_COLUMNS * rows))
                .zip((0..).step_by(JOB_COLUMNS));
            let cross = cross
                .chunks_mut(JOB_COLUMNS * parents)
                .zip(states.chunks(JOB_COLUMNS * rows))
                .zip(std::iter::repeat(0));
            gram.chain(cross).map(move |job| (panel, job))
        });
        parallel::each(jobs, filled * rows / 20, |(panel, ((products, right), first_parent))| {
            let (from, to) = (panel * rows / panels, (panel + 1) * rows / panels);
            let part = |columns| {
                MatRef::from_column_major_slice(columns, rows, <[f64]>::len(columns) / rows)
                    .subrows(from, to - from)
            };
            let (left, right) = (part(&outputs[first_parent * rows..]), part(right));
            let products = MatMut::from_column_major_slice_mut(products, parents, right.ncols());
            matmul(
                products.subrows_mut(first_parent, left.ncols()),
                Accum::Replace,
                left.transpose(),
                right,
                1.0,
                Par::Seq,
            );
        });

        let (total, rest) = self.products.split_at_mut(size);
        rest.chunks(size).for_each(|panel| add_scaled(&mut total[..filled], 1.0, panel));
        // Σ (a − ā)(b − b̄) = Σ ab − n ā b̄
        let means = self.parent_means.iter().chain(&self.child_means);
        for (column, center) in total[..filled].chunks_mut(parents).zip(means) {
            add_scaled(column, -(rows as f64) * center, &self.parent_means);
        }
        for column in 0..parents {
            total[column * parents + column] = total[column * parents + column].max(0.0);
            self.parent_squares.push(total[column * parents + column]);
            (column + 1..parents)
                .for_each(|row| total[row * parents + column] = total[column * parents + row]);
        }
    }

    /// Whether whatever is cached agrees with plain sums over the rows.
    pub(super) fn is_sound(
        &self,
        units: &[UnitParameters],
        states: &[f64],
        outputs: &[f64],
        rows: usize,
    ) -> bool {
        let agrees = |cached: f64, a: &[f64], b: &[f64]| {
            let size = (centered_dot(a, 0.0, a, 0.0) * centered_dot(b, 0.0, b, 0.0)).sqrt();
            (cached - centered_dot(a, mean(a), b, mean(b))).abs() <= 1e-9 * size
        };
        let parent_agrees = |(parent, u): (usize, &[f64])| {
            let child_agrees = |(child, x): (usize, &[f64])| {
                let is_cached =
                    self.coverage == Some(Products::AllPairs) || units[child].weight(parent).is_some();
                !is_cached || agrees(self.cross(child)[parent], u, x)
            };
            outputs.chunks(rows).zip(self.gram(parent)).all(|(other, &cached)| agrees(cached, u, other))
                && states.chunks(rows).enumerate().all(child_agrees)
        };
        self.coverage.is_none()
            || (outputs.chunks(rows).map(mean).eq(self.parent_means.iter().copied())
                && states.chunks(rows).map(mean).eq(self.child_means.iter().copied())
                && outputs.chunks(rows).enumerate().all(parent_agrees))
    }
}

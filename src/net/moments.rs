//! Each layer's Gram matrices. With them, no update of an edge or parameter touches the rows.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use super::density::effective_rows;
use super::state::Layer;
use super::{LayerPriors, NetState, Parts, UnitParameters, WeightPrior};
use crate::math::parallel::{self, refill};
use crate::math::slices::{add_scaled, centered_dot, mean, mean_and_variance};
use crate::prior::StructurePrior;

/// Columns of a product in one job.
const JOB_COLUMNS: usize = 48;
/// Values averaged in one job.
const JOB_VALUES: usize = 1 << 16;
/// A product with at most this many entries is split by rows too, into panels that are then summed.
const SMALL_PRODUCT: usize = 1 << 15;
const PANEL_ROWS: usize = 512;
const MOST_PANELS: usize = 32;
/// How many times faster a matrix product is than separate dot products, entry for entry.
const DENSE_ADVANTAGE: usize = 4;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Coverage {
    #[default]
    Stale,
    /// Products of a child with its own parents only.
    Edges,
    AllPairs,
}

/// Sums over rows of products of a layer's states x and its parents' outputs u, each less its mean.
#[derive(Debug, Default)]
pub(crate) struct Moments {
    coverage: Coverage,
    pub parent_means: Vec<f64>,
    /// The diagonal of the parents' products.
    pub parent_squares: Vec<f64>,
    /// Each child's mean, and its sum of squares about that mean.
    pub children: Vec<(f64, f64)>,
    /// A column of products with all parents, for each parent and then for each child.
    products: Vec<f64>,
}

impl Moments {
    /// Σ (u − ū)(u_parent − ū_parent), for each parent's u.
    pub fn gram(&self, parent: usize) -> &[f64] {
        let parents = self.parent_means.len();
        &self.products[parent * parents..][..parents]
    }

    /// Σ (u − ū)(x_child − x̄_child), for each parent's u.
    pub fn cross(&self, child: usize) -> &[f64] {
        self.gram(self.parent_means.len() + child)
    }

    pub(super) fn edges_changed(&mut self) {
        if self.coverage == Coverage::Edges {
            self.coverage = Coverage::Stale;
        }
    }

    fn compute(
        &mut self,
        units: &[UnitParameters],
        states: &[f64],
        outputs: &[f64],
        rows: usize,
        wanted: Coverage,
    ) {
        let (children, parents) = (units.len(), outputs.len() / rows);
        let edges: usize = units.iter().map(|unit| unit.parents.len()).sum();
        self.coverage =
            if DENSE_ADVANTAGE * edges >= children * parents { Coverage::AllPairs } else { wanted };
        refill(&mut self.parent_means, parents, 0.0);
        let at_once = (JOB_VALUES / rows).max(1);
        let jobs = self.parent_means.chunks_mut(at_once).zip(outputs.chunks(at_once * rows));
        parallel::each(jobs, outputs.len() / 3, |(means, outputs)| {
            means.iter_mut().zip(outputs.chunks(rows)).for_each(|(own, outputs)| *own = mean(outputs));
        });
        refill(&mut self.children, children, (0.0, 0.0));
        let jobs = self.children.chunks_mut(at_once).zip(states.chunks(at_once * rows));
        parallel::each(jobs, states.len() / 3, |(children, states)| {
            for (child, states) in children.iter_mut().zip(states.chunks(rows)) {
                let (center, variance) = mean_and_variance(states);
                *child = (center, variance * rows as f64);
            }
        });
        if parents == 0 {
            return;
        }

        let dense = if self.coverage == Coverage::AllPairs { states } else { &[] };
        self.multiply(outputs, dense, rows);
        if self.coverage == Coverage::Edges {
            let columns =
                self.products[parents * parents..][..parents * children].chunks_mut(JOB_COLUMNS * parents);
            parallel::each(columns.enumerate(), edges * rows / 4, |(job, columns)| {
                for (child, products) in (job * JOB_COLUMNS..).zip(columns.chunks_mut(parents)) {
                    for link in &units[child].parents {
                        let (u, x) = (&outputs[link.unit * rows..][..rows], &states[child * rows..][..rows]);
                        products[link.unit] =
                            centered_dot(u, self.parent_means[link.unit], x, self.children[child].0);
                    }
                }
            });
        }
    }

    /// Fills the products with `outputs`, and with as many children as `states` holds.
    fn multiply(&mut self, outputs: &[f64], states: &[f64], rows: usize) {
        let parents = self.parent_means.len();
        let (gram_size, size) = (parents * parents, parents * (parents + self.children.len()));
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
        let means = self.parent_means.iter().copied().chain(self.children.iter().map(|child| child.0));
        for (column, center) in total[..filled].chunks_mut(parents).zip(means) {
            add_scaled(column, -(rows as f64) * center, &self.parent_means);
        }
        self.parent_squares.clear();
        for column in 0..parents {
            total[column * parents + column] = total[column * parents + column].max(0.0);
            self.parent_squares.push(total[column * parents + column]);
            (column + 1..parents)
                .for_each(|row| total[row * parents + column] = total[column * parents + row]);
        }
    }
}

/// One layer's regressions on the layer above, lent to a kernel that moves many at once.
pub(crate) struct Regressions<'a> {
    pub layer: usize,
    pub rows: usize,
    pub moments: &'a Moments,
    pub priors: LayerPriors,
    pub weights: WeightPrior,
    pub precision_bounds: (f64, f64),
    /// The tempering factor on this layer's squared errors.
    pub power: f64,
    open_cells: &'a [usize],
    frozen: Parts,
    frozen_by_unit: &'a [Parts],
    pub prior: &'a dyn StructurePrior,
}

impl Regressions<'_> {
    pub fn frozen(&self, child: usize) -> Parts {
        self.frozen | self.frozen_by_unit[child]
    }

    /// Twice the power of the child's precision in the density of its states.
    pub fn effective_rows(&self, child: usize) -> f64 {
        effective_rows(self.rows, if self.layer == 0 { self.open_cells[child] } else { 0 }, self.power)
    }
}

impl NetState {
    /// Lends a layer's parameters and its parents' child counts, with fresh moments: for every
    /// pair of child and parent if `all_pairs`, which changing edges needs, and otherwise for edges.
    /// The kernel must keep the counts true, and leave each parent a child.
    pub(crate) fn with_regressions<T>(
        &mut self,
        layer: usize,
        all_pairs: bool,
        kernel: impl FnOnce(&Regressions<'_>, &mut [UnitParameters], &mut [usize]) -> T,
    ) -> T {
        let (rows, power, frozen) = (self.rows(), self.power_in(layer), self.frozen());
        let (lower, upper) = self.layers.split_at_mut(layer + 1);
        let Layer { units, states, moments, frozen: frozen_by_unit, .. } = &mut lower[layer];
        let wanted = if all_pairs { Coverage::AllPairs } else { Coverage::Edges };
        if moments.0.coverage < wanted {
            moments.0.compute(units, states, &upper[0].outputs, rows, wanted);
        }
        let regressions = Regressions {
            layer,
            rows,
            moments: &moments.0,
            priors: self.hyper.layers[layer],
            weights: self.hyper.weight_prior(layer),
            precision_bounds: self.precision_bounds,
            power,
            open_cells: &self.open_cells,
            frozen,
            frozen_by_unit,
            prior: self.model.prior(),
        };
        let children = self.counts.of_parents_mut(layer);
        self.edges -= children.iter().sum::<usize>();
        let result = kernel(&regressions, units, children);
        self.edges += children.iter().sum::<usize>();
        result
    }

    /// Marks as stale every product that a layer's states enter.
    pub(crate) fn states_changed(&mut self, layer: usize) {
        self.layers[layer.saturating_sub(1)..=layer]
            .iter_mut()
            .for_each(|layer| layer.moments.0.coverage = Coverage::Stale);
    }

    /// Whether whatever is cached for this layer agrees with plain sums over the rows.
    pub(super) fn moments_are_sound(&self, layer: usize) -> bool {
        let (rows, Layer { units, states, moments, .. }) = (self.rows(), &self.layers[layer]);
        let (moments, outputs) = (&moments.0, &self.layers[layer + 1].outputs);
        let agrees = |cached: f64, a: &[f64], b: &[f64]| {
            let size = (centered_dot(a, 0.0, a, 0.0) * centered_dot(b, 0.0, b, 0.0)).sqrt();
            (cached - centered_dot(a, mean(a), b, mean(b))).abs() <= 1e-9 * size
        };
        let parent_agrees = |(parent, u): (usize, &[f64])| {
            let is_cached = |child: usize| {
                moments.coverage == Coverage::AllPairs || units[child].weight(parent).is_some()
            };
            outputs.chunks(rows).zip(moments.gram(parent)).all(|(other, &cached)| agrees(cached, u, other))
                && states
                    .chunks(rows)
                    .enumerate()
                    .all(|(child, x)| !is_cached(child) || agrees(moments.cross(child)[parent], u, x))
        };
        moments.coverage == Coverage::Stale
            || (outputs.chunks(rows).map(mean).eq(moments.parent_means.iter().copied())
                && states.chunks(rows).map(mean).eq(moments.children.iter().map(|child| child.0))
                && outputs.chunks(rows).enumerate().all(parent_agrees))
    }
}

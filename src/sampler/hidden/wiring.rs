//! A net's edges, arranged for passes over its hidden units.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use rand::Rng;
use rand::seq::SliceRandom;

use crate::math::parallel::{self, refill};
use crate::net::{Link, Unit, UnitParameters};

/// Summing the visible layer out pays while the first hidden layer has at most this many pairs of units for each edge below it.
const PAIRS_PER_EDGE: usize = 4;
/// Columns of the coupling in one parallel job.
const JOB_COLUMNS: usize = 48;

/// Residuals are kept in standard deviations, so each weight here is multiplied by the square root of its child's precision.
#[derive(Debug, Default)]
pub(crate) struct Wiring {
    /// The number of occupied layers. Any others only keep their allocations.
    pub(super) occupied: usize,
    pub(super) layers: Vec<WiredLayer>,
    /// If not empty, the rows of −A, where the visible layer's log density is hᵀu − uᵀAu/2 in the
    /// outputs u above it. A pass then never visits that layer.
    pub(super) coupling: Vec<f64>,
    dense_weights: Vec<f64>,
}

#[derive(Debug, Default)]
pub(super) struct WiredLayer {
    /// The square root of each unit's precision, or 0 for a visible unit that is left out.
    pub sqrt_precisions: Vec<f64>,
    /// Each unit's choice of activation.
    pub activations: Vec<usize>,
    /// Each unit's children, one unit after another.
    children: Vec<Link>,
    /// Where each unit's children end.
    ends: Vec<usize>,
    /// For each unit, the sum of its squared weights here.
    pub curvatures: Vec<f64>,
    /// The units to update, in the order of a pass.
    pub order: Vec<usize>,
}

impl WiredLayer {
    #[inline(always)]
    pub fn children(&self, unit: usize) -> &[Link] {
        &self.children[unit.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[unit]]
    }

    /// A counting sort of the edges by parent.
    fn connect(&mut self, children: &[UnitParameters], child_sqrt_precisions: &[f64]) {
        let present = || {
            children
                .iter()
                .zip(child_sqrt_precisions)
                .enumerate()
                .filter(|(_, (_, sqrt_precision))| **sqrt_precision > 0.0)
        };
        refill(&mut self.ends, self.sqrt_precisions.len(), 0);
        refill(&mut self.curvatures, self.sqrt_precisions.len(), 0.0);
        present().flat_map(|(_, (child, _))| &child.parents).for_each(|link| self.ends[link.unit] += 1);
        let edges = self.ends.iter_mut().fold(0, |start, end| start + std::mem::replace(end, start));
        self.children.resize(edges, Link::default());
        for (index, (child, sqrt_precision)) in present() {
            for link in &child.parents {
                let weight = sqrt_precision * link.weight;
                self.children[self.ends[link.unit]] = Link { unit: index, weight };
                self.ends[link.unit] += 1;
                self.curvatures[link.unit] += weight * weight;
            }
        }
    }
}

impl Wiring {
    /// Wires this many layers. A visible unit that is not `observed` drops out of the likelihood.
    pub fn connect<'a>(
        &mut self,
        occupied: usize,
        units: impl Fn(usize) -> &'a [UnitParameters],
        observed: impl Fn(usize) -> bool,
    ) {
        self.occupied = occupied;
        self.layers.resize_with(self.layers.len().max(occupied), WiredLayer::default);
        for layer in 0..occupied {
            let (below, own) = self.layers.split_at_mut(layer);
            let sqrt_precision = |(index, unit): (usize, &UnitParameters)| {
                if layer > 0 || observed(index) { unit.precision.sqrt() } else { 0.0 }
            };
            own[0].sqrt_precisions.clear();
            own[0].sqrt_precisions.extend(units(layer).iter().enumerate().map(sqrt_precision));
            own[0].activations.clear();
            own[0].activations.extend(units(layer).iter().map(|unit| unit.activation));
            if let Some(below) = below.last() {
                own[0].connect(units(layer - 1), &below.sqrt_precisions);
            }
        }
        self.coupling.clear();
    }

    /// Sums the visible layer out, where that pays. Every lane must then observe the same units.
    pub fn sum_out_visible(&mut self, visible: &[UnitParameters]) {
        const CHILDREN_AT_ONCE: usize = 512;
        if self.occupied < 2
            || self.layers[1].sqrt_precisions.len().pow(2) > PAIRS_PER_EDGE * self.layers[1].children.len()
        {
            return;
        }
        let width = self.layers[1].sqrt_precisions.len();
        refill(&mut self.coupling, width * width, 0.0);
        let mut present = visible
            .iter()
            .zip(&self.layers[0].sqrt_precisions)
            .filter(|(_, sqrt_precision)| **sqrt_precision > 0.0)
            .peekable();
        while present.peek().is_some() {
            self.dense_weights.clear();
            for (child, sqrt_precision) in present.by_ref().take(CHILDREN_AT_ONCE) {
                let start = self.dense_weights.len();
                self.dense_weights.resize(start + width, 0.0);
                child
                    .parents
                    .iter()
                    .for_each(|link| self.dense_weights[start + link.unit] = sqrt_precision * link.weight);
            }
            let weights =
                MatRef::from_column_major_slice(&self.dense_weights, width, self.dense_weights.len() / width);
            let jobs = self.coupling.chunks_mut(JOB_COLUMNS * width).zip((0..).step_by(JOB_COLUMNS));
            parallel::each(jobs, width * self.dense_weights.len() / 20, |(columns, first)| {
                // Only the lower triangle is needed.
                let count = columns.len() / width;
                let lower = MatMut::from_column_major_slice_mut(columns, width, count)
                    .subrows_mut(first, width - first);
                let (left, right) = (weights.subrows(first, width - first), weights.subrows(first, count));
                matmul(lower, Accum::Add, left, right.transpose(), -1.0, Par::Seq);
            });
        }
        for own in 0..width {
            (0..own)
                .for_each(|other| self.coupling[own * width + other] = self.coupling[other * width + own]);
        }
    }

    /// One first-layer unit's row of the coupling.
    #[inline(always)]
    pub(super) fn coupling_of(&self, unit: usize) -> &[f64] {
        let width = self.layers[1].sqrt_precisions.len();
        &self.coupling[unit * width..][..width]
    }

    /// Chooses the hidden units to update, and their order. Storage order depends on the chain's
    /// history, so it cannot be the order of a pass.
    pub fn shuffle<R: Rng + ?Sized>(&mut self, is_free: impl Fn(Unit) -> bool, rng: &mut R) {
        for (layer, wired) in self.layers[..self.occupied].iter_mut().enumerate().skip(1) {
            wired.order.clear();
            wired
                .order
                .extend((0..wired.sqrt_precisions.len()).filter(|&index| is_free(Unit::new(layer, index))));
            wired.order.shuffle(rng);
        }
    }
}

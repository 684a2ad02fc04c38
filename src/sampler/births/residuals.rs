//! What a layer's parents leave unexplained, in a window of rows, and how that depends between units.

use std::ops::Range;

use rand::{Rng, RngExt};

use crate::math::parallel::refill;
use crate::math::slices::{centered_dot, standardise};
use crate::net::{NetState, Unit};
use crate::sampler::noise::write_noise;

/// The window holds this many residuals if it can, and from `FEWEST_ROWS` to `MOST_ROWS` rows.
const CELLS: usize = 1 << 17;
const FEWEST_ROWS: usize = 256;
const MOST_ROWS: usize = 4_096;
/// A squared standard residual counts up to this, so that one outlier is no dependence.
const LARGEST_SQUARE: f64 = 9.0;

/// A unit's column is worked out when it is first needed.
#[derive(Default)]
pub(in crate::sampler) struct Residuals {
    layer: usize,
    window: Range<usize>,
    is_fresh: Vec<bool>,
    /// For each unit its residuals and then their squares, each centred and of length 1.
    columns: Vec<f64>,
}

impl Residuals {
    /// Starts on this layer, in a window that does not depend on the net's state.
    pub fn reset(&mut self, net: &NetState, layer: usize, rng: &mut dyn Rng) {
        let rows = (CELLS / net.width(layer)).clamp(FEWEST_ROWS, MOST_ROWS).min(net.rows());
        let first = rng.random_range(0..=net.rows() - rows);
        (self.layer, self.window) = (layer, first..first + rows);
        refill(&mut self.is_fresh, net.width(layer), false);
        self.columns.resize(2 * rows * net.width(layer), 0.0);
    }

    pub fn rows(&self) -> f64 {
        self.window.len() as f64
    }

    /// Must follow any change to these units' inputs.
    pub fn forget(&mut self, units: impl Iterator<Item = usize>) {
        units.for_each(|unit| self.is_fresh[unit] = false);
    }

    /// Must precede the questions below, for each unit that they are about.
    pub fn refresh(&mut self, net: &NetState, is_wanted: impl Fn(usize) -> bool) {
        let columns = self.columns.chunks_mut(2 * self.window.len()).zip(&mut self.is_fresh).enumerate();
        for (index, (column, is_fresh)) in
            columns.filter(|(index, (_, is_fresh))| !**is_fresh && is_wanted(*index))
        {
            let (unit, (residuals, squares)) =
                (Unit::new(self.layer, index), column.split_at_mut(self.window.len()));
            write_noise(net, unit, self.window.start, residuals);
            standardise(residuals, 1.0);
            let rows = residuals.len() as f64;
            squares
                .iter_mut()
                .zip(&*residuals)
                .for_each(|(square, r)| *square = (rows * r * r).min(LARGEST_SQUARE));
            standardise(squares, 1.0);
            *is_fresh = true;
        }
    }

    pub fn correlation(&self, first: usize, second: usize) -> f64 {
        centered_dot(self.powers(first)[0], 0.0, self.powers(second)[0], 0.0)
    }

    /// The rows times the four squared correlations among two units' residuals and squares: χ² on 4 degrees of freedom if they are independent.
    pub fn dependence(&self, first: usize, second: usize) -> f64 {
        let with_second =
            |own: &[f64]| self.powers(second).map(|other| centered_dot(own, 0.0, other, 0.0).powi(2));
        self.rows() * self.powers(first).map(with_second).as_flattened().iter().sum::<f64>()
    }

    fn powers(&self, unit: usize) -> [&[f64]; 2] {
        let rows = self.window.len();
        [0, 1].map(|power| &self.columns[(2 * unit + power) * rows..][..rows])
    }
}

//! Blocks of rows. Given the parameters, rows are independent, so blocks move in parallel.

use std::cell::Cell;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rand::Rng;

use super::{NetState, Parts, Unit, UnitParameters};
use crate::error::{Error, Result, check};
use crate::math::lanes::{LANES, Lanes};
use crate::math::parallel::{self, Stream};
use crate::unit::Activations;

/// More share each pass over a column, and fewer spread better over threads.
const BLOCKS_PER_JOB: usize = 4;
/// New states wait in a buffer of about this many blocks of one unit, 8 MiB, until they are all checked.
const STAGED_LANES: usize = 1 << 16;

thread_local!(static BLOCKS: Cell<[RowBlock; BLOCKS_PER_JOB]> = Cell::default());

/// What a kernel on blocks of rows can return. Its total must not depend on the order of the blocks.
pub trait Count: Default + Send {
    /// Adds one block's.
    fn include(&mut self, other: Self);
}

impl Count for () {
    fn include(&mut self, (): ()) {}
}

impl Count for usize {
    fn include(&mut self, other: usize) {
        *self = self.saturating_add(other);
    }
}

/// The states of every unit in a few neighbouring rows. See [`NetState::update_rows`].
#[derive(Debug, Clone, Default)]
pub struct RowBlock {
    pub(crate) rows: Range<usize>,
    /// By layer, then unit. Lanes past the last row hold finite values that mean nothing.
    pub(crate) states: Vec<Vec<Lanes>>,
    /// Likewise, with none for the visible layer.
    pub(crate) outputs: Vec<Vec<Lanes>>,
}

impl RowBlock {
    /// Which of the net's rows these are.
    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    /// A unit's state in each of these rows. Empty if there is no such unit.
    pub fn states(&self, unit: Unit) -> &[f64] {
        self.states
            .get(unit.layer)
            .and_then(|layer| layer.get(unit.index))
            .map_or(&[], |lanes| &lanes[..self.rows.len()])
    }

    /// A hidden unit's output in each of these rows, as it was when the block was lent. Empty if there is no such unit.
    pub fn outputs(&self, unit: Unit) -> &[f64] {
        let lanes = self.outputs.get(unit.layer).and_then(|layer| layer.get(unit.index));
        lanes.map_or(&[], |lanes| &lanes[..self.rows.len()])
    }

    /// A unit's states, to change. Changes to visible or frozen states are dropped.
    pub fn states_mut(&mut self, unit: Unit) -> &mut [f64] {
        let rows = self.rows.len();
        self.states
            .get_mut(unit.layer)
            .and_then(|layer| layer.get_mut(unit.index))
            .map_or(&mut [], |lanes| &mut lanes[..rows])
    }

    /// Makes room for this many occupied layers, with an empty one above.
    pub(crate) fn reset(&mut self, layers: usize) {
        for matrices in [&mut self.states, &mut self.outputs] {
            matrices.resize_with(matrices.len().max(layers + 1), Vec::new);
            matrices.iter_mut().for_each(Vec::clear);
        }
    }

    /// Gives each lane the states and outputs that lane `sources[lane]` has.
    pub(crate) fn copy_lanes(&mut self, sources: [usize; LANES]) {
        for lanes in self.states.iter_mut().chain(&mut self.outputs).flatten() {
            lanes.permute(sources);
        }
    }

    /// Recomputes every hidden output from its state.
    pub(crate) fn refresh_outputs<'a>(
        &mut self,
        activations: &dyn Activations,
        units: impl Fn(usize) -> &'a [UnitParameters],
    ) {
        for (layer, (states, outputs)) in self.states.iter().zip(&mut self.outputs).enumerate().skip(1) {
            outputs.resize(states.len(), Lanes::default());
            for (index, (x, u)) in states.iter().zip(outputs).enumerate() {
                let choice = units(layer).get(index).map_or(0, |unit| unit.activation);
                activations.of(layer, choice).outputs(&x[..], &mut u[..]);
            }
        }
    }

    /// Refuses hidden states and outputs that are not finite.
    pub(crate) fn check(&self) -> Result<()> {
        for (layer, (states, outputs)) in self.states.iter().zip(&self.outputs).enumerate().skip(1) {
            for (index, (x, u)) in states.iter().zip(outputs).enumerate() {
                // Not short-circuiting lets this compile to SIMD.
                if !x.iter().zip(u.iter()).fold(true, |finite, (x, u)| finite & (x + u).is_finite()) {
                    Unit::new(layer, index).finite_in_rows("state", 0, &x[..self.rows.len()])?;
                    Unit::new(layer, index).finite_in_rows("output", 0, &u[..self.rows.len()])?;
                }
            }
        }
        Ok(())
    }
}

/// Appends each column's values in `panel`, from a matrix of `rows` rows, to one list for each block.
/// Reading several blocks of a column at once spares the cache.
pub(crate) fn gather<B>(
    matrix: &[f64],
    rows: usize,
    panel: Range<usize>,
    blocks: &mut [B],
    list: impl Fn(&mut B) -> &mut Vec<Lanes>,
) {
    for column in matrix.chunks_exact(rows) {
        blocks
            .iter_mut()
            .zip(column[panel.clone()].chunks(LANES))
            .for_each(|(block, values)| list(block).push(Lanes::padded(values)));
    }
}

impl NetState {
    /// Runs `kernel` on every block of rows, on as many threads as pay, and keeps the hidden states
    /// that it leaves. Generators are seeded by row number, so the thread count never changes the result.
    /// It gives the total of what the kernel returns, such as a [`Report`](crate::sampler::Report).
    /// A net without hidden units has nothing to update, and never calls it.
    ///
    /// # Errors
    /// The kernel's first, or a state or output that is not finite. Every row then has either its old or its new states.
    pub fn update_rows<T: Count, R: Rng + ?Sized>(
        &mut self,
        rng: &mut R,
        kernel: impl Fn(&NetState, &mut RowBlock, &mut dyn Rng) -> Result<T> + Sync,
    ) -> Result<T> {
        let total = Mutex::new(T::default());
        self.move_blocks(rng.next_u64(), &|net, block, rng| {
            let count = kernel(net, block, rng)?;
            total.lock().unwrap_or_else(PoisonError::into_inner).include(count);
            block.refresh_outputs(net.model.activations(), |layer| net.layer(layer));
            Ok(())
        })?;
        Ok(total.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    fn move_blocks(
        &mut self,
        seed: u64,
        kernel: &(dyn Fn(&NetState, &mut RowBlock, &mut Stream) -> Result<()> + Sync),
    ) -> Result<()> {
        let hidden: usize = self.occupied()[1..].iter().map(|layer| layer.units.len()).sum();
        if hidden == 0 {
            return Ok(());
        }
        // A block stages its states and then its outputs.
        let (each, nanoseconds_per_row) = (2 * hidden, 15 * hidden + self.edges / 6);
        let batch_rows = (STAGED_LANES / each / BLOCKS_PER_JOB).max(32) * BLOCKS_PER_JOB * LANES;
        let mut staged = std::mem::take(&mut self.staged_rows.0);
        let result = (0..self.rows()).step_by(batch_rows).try_for_each(|first| {
            let batch = first..self.rows().min(first + batch_rows);
            staged.resize(batch.len().div_ceil(LANES) * each, Lanes::default());
            let jobs =
                staged.chunks_mut(BLOCKS_PER_JOB * each).zip(batch.clone().step_by(BLOCKS_PER_JOB * LANES));
            parallel::try_each(jobs, batch.len() * nanoseconds_per_row, |(staged, first)| {
                let mut rng = parallel::stream(seed, first);
                parallel::with_scratch(&BLOCKS, |blocks| {
                    let blocks = &mut blocks[..staged.len() / each];
                    self.load_blocks(first..batch.end.min(first + BLOCKS_PER_JOB * LANES), blocks);
                    staged.chunks_mut(each).zip(blocks).try_for_each(|(staged, block)| {
                        let first = block.rows.start;
                        let locate = |error: Error| error.with_row(|lane| first + lane);
                        kernel(self, block, &mut rng).map_err(locate)?;
                        let values = block.states.iter().skip(1).chain(&block.outputs).map(Vec::len).sum();
                        check::length("hidden states and outputs in a block", values, each)?;
                        let mut rest = staged;
                        for layer in block.states[1..].iter().chain(&block.outputs[1..]) {
                            let (own, later) = rest.split_at_mut(layer.len());
                            own.copy_from_slice(layer);
                            rest = later;
                        }
                        block.check().map_err(locate)
                    })
                })
            })?;
            self.keep_staged(&staged, hidden, batch);
            Ok(())
        });
        self.staged_rows.0 = staged;
        result
    }

    fn load_blocks(&self, panel: Range<usize>, blocks: &mut [RowBlock]) {
        for (block, first) in blocks.iter_mut().zip(panel.clone().step_by(LANES)) {
            block.reset(self.depth() + 1);
            block.rows = first..panel.end.min(first + LANES);
        }
        for (index, layer) in self.occupied().iter().enumerate() {
            gather(&layer.states, self.rows(), panel.clone(), blocks, |block| &mut block.states[index]);
            gather(&layer.outputs, self.rows(), panel.clone(), blocks, |block| &mut block.outputs[index]);
        }
    }

    fn keep_staged(&mut self, staged: &[Lanes], hidden: usize, batch: Range<usize>) {
        let (rows, depth, frozen) = (self.rows(), self.depth(), self.frozen());
        let columns = self.layers[1..=depth].iter_mut().flat_map(|stored| {
            stored.states.chunks_mut(rows).zip(stored.outputs.chunks_mut(rows)).zip(&stored.frozen)
        });
        let free =
            columns.enumerate().filter(|(_, (_, own))| !(frozen | **own).contains(Parts::HIDDEN_STATES));
        parallel::each(free, 2 * hidden * batch.len(), |(position, ((states, outputs), _))| {
            for (column, first) in [(states, position), (outputs, hidden + position)] {
                let blocks =
                    column[batch.clone()].chunks_mut(LANES).zip(staged[first..].iter().step_by(2 * hidden));
                blocks.for_each(|(values, lanes)| lanes.write_to(values));
            }
        });
        (1..=depth).for_each(|layer| self.states_changed(layer));
    }
}

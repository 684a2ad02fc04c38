//! A block of particles, one in each lane, over the hidden states and missing levels of a few rows.
//!
//! A missing cell drops out of the likelihood exactly, so it is never imputed along the way.

use std::cell::Cell;
use std::ops::Range;

use rand::RngExt;

use super::{Model, Row};
use crate::data::{Coding, Constraint};
use crate::error::Result;
use crate::math::lanes::{LANES, Lanes, lanes_in};
use crate::math::parallel::{self, Stream, refill};
use crate::math::relax::Relaxation;
use crate::math::slices::quantile_index;
use crate::net::Cells;
use crate::net::{NetState, RowBlock, gather};
use crate::sampler::hidden::{Scan, SiteMove, Wiring};
use crate::sampler::{LevelConditional, Normals};

/// A cell narrower than this many standard deviations of its noise is taken as its midpoint. That moves its log
/// density by about 0.01 (z² − 1), which is 0 on average.
const POINT_WIDTH: f64 = 0.5;

thread_local!(static BUFFERS: Cell<Buffers> = Cell::default());

/// A column that some lane observes.
pub(super) struct Observed {
    pub units: Range<usize>,
    pub cells: Cells,
    /// Whether some lane's states can move.
    pub has_room: bool,
}

/// Vectors of lanes have an entry for each visible unit, unless they say otherwise.
#[derive(Default)]
pub(crate) struct Buffers {
    /// Its visible states are net of `offsets`.
    pub block: RowBlock,
    wiring: Wiring,
    scan: Scan,
    /// Whether the block has changed since the scan last saw it.
    scan_is_stale: bool,
    pub(super) observed: Vec<Observed>,
    /// 1 where the unit's cell is observed, and otherwise 0.
    pub(super) masks: Vec<Lanes>,
    pub(super) sds: Vec<f64>,
    /// The inputs' effects and any extrapolation, which `means` and `states` include.
    pub(super) offsets: Vec<Lanes>,
    pub(super) means: Vec<Lanes>,
    /// Whether the hidden states have moved since the observed cells' means were worked out.
    means_are_stale: bool,
    pub(super) states: Vec<Lanes>,
    /// Standardised, and 0 where the cell is missing. Empty unless the model has residual correlations.
    pub(super) residuals: Vec<Lanes>,
    /// By column: a factor's level.
    pub(super) levels: Vec<[usize; LANES]>,
    /// The factors that some lanes do not know, and a bit for each such lane.
    pub(super) gaps: Vec<(usize, u64)>,
    pub(super) conditional: LevelConditional,
    /// The cells taken as points, and the logs of their widths over their standard deviations.
    pub(super) points: Lanes,
    pub(super) ln_point_widths: Lanes,
}

pub(crate) struct Particles<'a> {
    pub model: Model<'a>,
    pub rows: &'a [&'a Row],
    /// Row r has the lanes from r times this on. Spare lanes repeat the rows.
    pub each: usize,
    pub own: &'a mut Buffers,
    pub rng: Stream,
    /// The factor on the visible precisions, and that on their standard deviations.
    pub(super) power: Lanes,
    pub(super) inflation: Lanes,
    passes: usize,
}

impl Particles<'_> {
    /// Lends `each` particles for every row. They still need a start.
    pub fn with<T>(
        model: Model<'_>,
        rows: &[&Row],
        each: usize,
        rng: Stream,
        run: impl FnOnce(&mut Particles<'_>) -> T,
    ) -> T {
        parallel::with_scratch(&BUFFERS, |own| {
            let (power, inflation) = (Lanes::splat(1.0), Lanes::splat(1.0));
            let mut particles = Particles { model, rows, each, own, rng, power, inflation, passes: 0 };
            particles.load_cells();
            particles.load_inputs();
            run(&mut particles)
        })
    }

    /// The index of a lane's row.
    pub fn row_in(&self, lane: usize) -> usize {
        lane / self.each % self.rows.len()
    }

    /// Names the row of an error that names a lane.
    pub fn locate(&self, error: crate::Error) -> crate::Error {
        error.with_row(|lane| self.rows[self.row_in(lane)].index)
    }

    fn load_cells(&mut self) {
        let (Model { schema, layers, .. }, rows) =
            (self.model, std::array::from_fn::<_, LANES, _>(|lane| self.rows[self.row_in(lane)]));
        let own = &mut *self.own;
        for matrix in [&mut own.masks, &mut own.offsets, &mut own.means, &mut own.states] {
            refill(matrix, layers[0].len(), Lanes::default());
        }
        own.sds.clear();
        own.sds.extend(layers[0].iter().map(|unit| unit.precision.sqrt().recip()));
        own.observed.clear();
        own.means_are_stale = true;
        (own.points, own.ln_point_widths) = Default::default();
        for column in 0..schema.columns().len() {
            if self.rows.iter().all(|row| row.constraints[column] == Constraint::Missing) {
                continue;
            }
            let (units, mut cells, mut has_room) = (schema.units_of(column), Cells::MISSING, false);
            let (sd, mut ln_width) = (own.sds[units.start], 0.0);
            for (lane, row) in rows.iter().enumerate() {
                let (constraint, width) = match row.constraints[column] {
                    Constraint::Missing => continue,
                    Constraint::Between(lower, upper) if upper - lower < POINT_WIDTH * sd => {
                        (Constraint::Point(0.5 * (lower + upper)), upper - lower)
                    }
                    other => (other, 1.0),
                };
                if let Constraint::Point(x) = constraint {
                    if lane % self.each == 0 {
                        ln_width = (width / sd).ln();
                    }
                    own.states[units.start][lane] = x;
                    own.points[lane] += 1.0;
                    own.ln_point_widths[lane] += ln_width;
                } else {
                    has_room = true;
                }
                cells.set(lane, constraint);
                own.masks[units.clone()].iter_mut().for_each(|mask| mask[lane] = 1.0);
            }
            own.observed.push(Observed { units, cells, has_room });
        }
    }

    /// Unknown levels are drawn from their prior.
    fn load_inputs(&mut self) {
        let model = self.model;
        self.own.gaps.clear();
        self.own.levels.resize(model.schema.columns().len(), [0; LANES]);
        for &column in model.schema.inputs() {
            let mut unknown = 0;
            for lane in 0..LANES {
                let known = model.term(column, self.rows[self.row_in(lane)].values[column]);
                let (term, factor) = known.unwrap_or_else(|| {
                    unknown |= 1 << lane;
                    let share = self.rng.random();
                    (quantile_index(self.level_prior(column, lane).iter().copied(), share), 1.0)
                });
                self.own.levels[column][lane] = term;
                for (unit, offsets) in self.own.offsets.iter_mut().enumerate() {
                    offsets[lane] += factor * model.effects(column, unit)[term];
                }
            }
            if unknown != 0 {
                self.own.gaps.push((column, unknown));
            }
        }
    }

    /// The probabilities of a factor's levels, given that of its parent in this lane.
    pub(super) fn level_prior(&self, column: usize, lane: usize) -> &[f64] {
        match &self.model.schema.columns()[column].coding {
            Coding::Factor(factor) => factor.probabilities(|parent| self.own.levels[parent][lane]),
            _ => &[1.0],
        }
    }

    fn set_level(&mut self, column: usize, lane: usize, level: usize) {
        let old = std::mem::replace(&mut self.own.levels[column][lane], level);
        if level == old {
            return;
        }
        for unit in 0..self.own.offsets.len() {
            let effects = self.model.effects(column, unit);
            self.own.offsets[unit][lane] += effects[level] - effects[old];
            self.own.means[unit][lane] += effects[level] - effects[old];
        }
    }

    /// Takes a chain's own states in the rows from `first` on, one particle each. They can then be read, but not moved.
    pub fn copy_from(&mut self, net: &NetState, first: usize) {
        let (rows, own) = (first..first + self.rows.len(), &mut *self.own);
        own.block.reset(2);
        gather(
            &net.layers[1].outputs,
            net.rows(),
            rows.clone(),
            std::slice::from_mut(&mut own.block),
            |block| &mut block.outputs[1],
        );
        for at in 0..self.own.gaps.len() {
            let column = self.own.gaps[at].0;
            rows.clone()
                .enumerate()
                .for_each(|(lane, row)| self.set_level(column, lane, net.effects.levels[column][row].into()));
        }
        if !(self.own.gaps.is_empty() && self.model.residuals.is_empty()) {
            for (unit, states) in self.own.states.iter_mut().enumerate() {
                rows.clone().enumerate().for_each(|(lane, row)| states[lane] = net.gross_state(unit, row));
            }
        }
    }

    /// Must come between the start and the first pass.
    pub(super) fn wire(&mut self) {
        let (layers, Buffers { wiring, scan, masks, scan_is_stale, .. }) =
            (self.model.layers, &mut *self.own);
        wiring.connect(layers.len(), |layer| &layers[layer], |unit| masks[unit] != Lanes::default());
        wiring.shuffle(|_| true, &mut self.rng);
        let lanes_agree = masks.iter().all(|mask| *mask == Lanes::splat(mask[0]));
        if lanes_agree {
            wiring.sum_out_visible(&layers[0]);
        }
        scan.sums.mask(wiring, if lanes_agree { &[] } else { masks });
        *scan_is_stale = true;
    }

    pub(super) fn refresh_means_of(&mut self, units: Range<usize>) {
        let own = &mut *self.own;
        for unit in units {
            own.means[unit] =
                self.model.layers[0][unit].block_inputs(&own.block.outputs[1]).plus(&own.offsets[unit]);
        }
    }

    /// Those of the observed cells, if the hidden states have moved.
    pub(super) fn refresh_means(&mut self) {
        if std::mem::take(&mut self.own.means_are_stale) {
            (0..self.own.observed.len())
                .for_each(|at| self.refresh_means_of(self.own.observed[at].units.clone()));
        }
    }

    /// A step on the cells' states and then the unknown levels.
    pub(super) fn move_cells(&mut self, relaxation: Relaxation) {
        if self.own.gaps.is_empty() && !self.own.observed.iter().any(|column| column.has_room) {
            return;
        }
        self.refresh_means();
        let own = &mut *self.own;
        for Observed { units, cells, .. } in own.observed.iter().filter(|column| column.has_room) {
            let normals = Normals {
                means: &own.means[units.clone()],
                sds: &own.sds[units.clone()],
                inflation: &self.inflation,
            };
            cells.step(normals, &mut own.states[units.clone()], relaxation, &mut self.rng);
        }
        for at in 0..self.own.gaps.len() {
            let (column, unknown) = self.own.gaps[at];
            self.find_level_conditional(column);
            for lane in lanes_in(unknown) {
                let level = self.own.conditional.draw(lane, &mut self.rng);
                self.set_level(column, lane, level);
            }
        }
        self.own.scan_is_stale = true;
    }

    pub(super) fn find_level_conditional(&mut self, column: usize) {
        self.refresh_means();
        let (model, own) = (self.model, &mut *self.own);
        own.conditional.begin(model.schema.terms_of(column).len());
        for unit in own.observed.iter().flat_map(|observed| observed.units.clone()) {
            let (effects, precision) = (model.effects(column, unit), model.layers[0][unit].precision);
            let present = Lanes(own.levels[column].map(|level| effects[level]));
            let precisions =
                Lanes(std::array::from_fn(|lane| own.masks[unit][lane] * self.power[lane] * precision));
            own.conditional.observe(
                effects,
                &own.states[unit].minus(&own.means[unit]).plus(&present),
                &precisions,
            );
        }
        own.conditional.finish(model.schema, column, |column, lane| own.levels[column][lane]);
    }

    /// One pass over the hidden units.
    pub(super) fn move_hidden_states(&mut self, site_move: SiteMove) -> Result<()> {
        let (Model { layers, activations, .. }, own) = (self.model, &mut *self.own);
        if std::mem::take(&mut own.scan_is_stale) {
            for unit in own.observed.iter().flat_map(|observed| observed.units.clone()) {
                own.block.states[0][unit] = own.states[unit].minus(&own.offsets[unit]);
            }
            own.scan.sums.load(&own.wiring, |layer| &layers[layer], &own.block);
        }
        self.passes += 1;
        own.means_are_stale = true;
        own.scan
            .pass(
                &own.wiring,
                activations,
                &mut own.block,
                (site_move, self.passes),
                &self.power,
                &mut self.rng,
            )
            .map(drop)
    }

    /// Each lane takes the particle of lane `sources[lane]`, which has the same row.
    pub(super) fn permute(&mut self, sources: [usize; LANES]) {
        let own = &mut *self.own;
        own.block.copy_lanes(sources);
        own.offsets
            .iter_mut()
            .chain(&mut own.means)
            .chain(&mut own.states)
            .for_each(|lanes| lanes.permute(sources));
        own.gaps
            .iter()
            .for_each(|&(column, _)| own.levels[column] = sources.map(|source| own.levels[column][source]));
        own.scan_is_stale = true;
    }
}

//! Updates of the inputs' effects, and of the factors' missing levels.

use rand::{Rng, RngExt};

use super::LevelConditional;
use crate::data::{Coding, Constraint, Dataset};
use crate::error::Result;
use crate::math::lanes::{LANES, Lanes};
use crate::math::parallel::{self, Stream};
use crate::math::{draw, slices};
use crate::net::{Effects, NetState, Parts, Unit};
use crate::sampler::Report;
use crate::sampler::noise::write_noise;

/// Missing levels in one job.
const JOB_GAPS: usize = 8 * LANES;

pub(super) fn update(net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
    let (data, rows) = (net.data().clone(), net.rows());
    if data.schema().inputs().is_empty() {
        return Ok(Report::default());
    }
    let is_free: Vec<bool> = (0..net.width(0)).map(|unit| net.visible_states_are_free(unit)).collect();
    let precisions: Vec<f64> = (0..net.width(0)).map(|unit| net.visible_sd(unit).powi(-2)).collect();
    let mut residuals = vec![0.0; rows * net.width(0)];
    let cost = residuals.len() * 4 * data.schema().inputs().len();
    parallel::each(residuals.chunks_mut(rows).enumerate(), cost, |(index, residuals)| {
        write_noise(net, Unit::new(0, index), 0, residuals)
    });

    let (learns_scales, seed) = (!net.frozen().contains(Parts::HYPERPARAMETERS), rng.next_u64());
    let mut effects = net.effects.clone();
    let jobs = effects.by_unit(&data).zip(residuals.chunks_mut(rows)).enumerate();
    parallel::each(jobs.filter(|(unit, _)| is_free[*unit]), cost, |(unit, (mut own, residuals))| {
        own.regress(residuals, precisions[unit], learns_scales, &mut parallel::stream(seed, unit));
    });
    net.set_effects(&effects.table, &effects.ln_scales)?;

    let mut report = Report::gibbs(precisions.len() * data.schema().terms());
    // A change of level shifts every visible unit's stored state, so one frozen unit holds all levels.
    let movable = if is_free.contains(&false) { &[] } else { data.schema().inputs() };
    for &column in movable {
        let gaps: Vec<usize> = (0..rows).filter(|&row| data.lacks_level(row, column)).collect();
        let (effects, states) = (&net.effects, &net.layers[0].states);
        let view =
            Gaps { data: &data, column, effects, states, residuals: &residuals, precisions: &precisions };
        let seed = rng.next_u64();
        let cost = gaps.len() * data.schema().terms_of(column).len() * (4 + precisions.len() / 4);
        let moves = parallel::map(gaps.chunks(JOB_GAPS).enumerate(), cost, |(job, rows)| {
            view.draw(rows, &mut parallel::stream(seed, job))
        });
        for (&row, (level, shifts)) in gaps.iter().zip(moves.into_iter().flatten()) {
            if shifts.iter().all(|&shift| shift == 0.0) && level == net.input_levels(column)[row].into() {
                continue;
            }
            let states: Vec<f64> =
                net.states(0).row(row).iter().zip(&shifts).map(|(state, shift)| state + shift).collect();
            net.set_input_level(row, column, level, &states)?;
            residuals[row..]
                .iter_mut()
                .step_by(rows)
                .zip(shifts)
                .for_each(|(residual, shift)| *residual += shift);
        }
        report += Report::gibbs(gaps.len());
    }
    Ok(report)
}

/// What the update of one factor's missing levels reads. Matrices hold one visible unit after another.
struct Gaps<'a> {
    data: &'a Dataset,
    column: usize,
    effects: &'a Effects,
    states: &'a [f64],
    residuals: &'a [f64],
    precisions: &'a [f64],
}

impl Gaps<'_> {
    fn effects_on(&self, unit: usize) -> &[f64] {
        &self.effects.on(self.data.schema(), unit)[self.data.schema().terms_of(self.column)]
    }

    /// Each row's new level, and what each visible unit's stored state gains.
    fn draw(&self, rows: &[usize], rng: &mut Stream) -> Vec<(usize, Vec<f64>)> {
        let (schema, height, levels) = (self.data.schema(), self.data.rows(), &self.effects.levels);
        let (mut conditional, mut moves) = (LevelConditional::default(), Vec::new());
        for rows in rows.chunks(LANES) {
            let row_of = |lane: usize| rows[lane % rows.len()];
            let old: [usize; LANES] = std::array::from_fn(|lane| levels[self.column][row_of(lane)].into());
            conditional.begin(schema.terms_of(self.column).len());
            let mut cells = vec![Vec::new(); rows.len()];
            for index in 0..schema.columns().len() {
                let constraints: [Constraint; LANES] =
                    std::array::from_fn(|lane| self.data.constraint(row_of(lane), index));
                cells.iter_mut().zip(constraints).for_each(|(cells, constraint)| cells.push(constraint));
                for unit in schema.units_of(index) {
                    let effects = self.effects_on(unit);
                    let residuals = Lanes(std::array::from_fn(|lane| {
                        self.residuals[unit * height + row_of(lane)] + effects[old[lane]]
                    }));
                    let precisions = constraints
                        .map(|cell| if cell == Constraint::Missing { 0.0 } else { self.precisions[unit] });
                    conditional.observe(effects, &residuals, &Lanes(precisions));
                }
            }
            conditional.finish(schema, self.column, |column, lane| levels[column][row_of(lane)].into());
            for (lane, (&row, cells)) in rows.iter().zip(&cells).enumerate() {
                let (level, mut shifts) = (conditional.draw(lane, rng), vec![0.0; self.precisions.len()]);
                self.shift(cells, |cell| cell != Constraint::Missing, old[lane], level, &mut shifts);
                moves.push((self.jump(row, cells, level, &mut shifts, rng), shifts));
            }
        }
        moves
    }

    /// A change of level that keeps the states of the `held` cells, effects included. The others keep their noise.
    fn shift(
        &self,
        cells: &[Constraint],
        held: impl Fn(Constraint) -> bool,
        from: usize,
        to: usize,
        shifts: &mut [f64],
    ) {
        let columns = (0..cells.len()).filter(|&column| held(cells[column]));
        for unit in columns.flat_map(|column| self.data.schema().units_of(column)) {
            shifts[unit] += self.effects_on(unit)[from] - self.effects_on(unit)[to];
        }
    }

    /// A Metropolis jump, from the prior, in which open cells keep their noise. The Gibbs draw holds their states,
    /// so it cannot pass between levels whose effects on them are large and differ, as those of cities on their country.
    fn jump(
        &self,
        row: usize,
        cells: &[Constraint],
        level: usize,
        shifts: &mut Vec<f64>,
        rng: &mut Stream,
    ) -> usize {
        let (schema, height) = (self.data.schema(), self.data.rows());
        let Coding::Factor(factor) = &schema.columns()[self.column].coding else { return level };
        let level_in = |column: usize| usize::from(self.effects.levels[column][row]);
        let proposal = slices::quantile_index(factor.probabilities(level_in).iter().copied(), rng.random());
        let mut proposed = shifts.clone();
        self.shift(cells, |cell| !cell.is_open(), level, proposal, &mut proposed);

        let of_unit = |(unit, (old, new)): (usize, (&f64, &f64))| {
            0.5 * self.precisions[unit]
                * (old - new)
                * (2.0 * self.residuals[unit * height + row] + old + new)
        };
        let mut ln_ratio: f64 = shifts.iter().zip(&proposed).enumerate().map(of_unit).sum();
        for &other in schema.inputs() {
            if let Coding::Factor(child) = &schema.columns()[other].coding
                && child.parent == Some(self.column)
            {
                let [new, old] = [proposal, level].map(|own| child.probabilities(|_| own)[level_in(other)]);
                ln_ratio += (new / old).ln();
            }
        }
        let stays_inside = |(column, cell): (usize, &Constraint)| {
            let units = schema.units_of(column);
            let state = |own: usize| {
                let (unit, effects) = (units.start + own, self.effects_on(units.start + own));
                let others = self.effects.offset(self.data, unit, row) - effects[level_in(self.column)];
                self.states[unit * height + row] + proposed[unit] + others + effects[proposal]
            };
            !cell.is_open() || cell.is_met(units.len(), state, 0.0)
        };
        if !(draw::accepts(ln_ratio, rng) && cells.iter().enumerate().all(stays_inside)) {
            return level;
        }
        *shifts = proposed;
        proposal
    }
}

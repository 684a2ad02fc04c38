//! One jump in each of some rows. Matrices of visible values have a column for each row, and those of hidden ones a row.

use std::ops::Range;

use nalgebra::DMatrix;
use rand::RngExt;
use rand::distr::Open01;

use super::lineage::Lineage;
use crate::data::Constraint;
use crate::error::Result;
use crate::math::mixture::Cloud;
use crate::math::parallel::Stream;
use crate::math::slices::{add_scaled, quantile_index};
use crate::math::{draw, gaussian};
use crate::net::{NetState, Unit};
use crate::sampler::Report;
use crate::sampler::noise::write_noise;

/// The probability that the top's cell of the table is drawn uniformly. It lets a row leave a cell that the table misjudges.
const UNIFORM: f64 = 0.05;

pub(super) struct Moved {
    /// The new states of the lineage's hidden units.
    pub hidden: DMatrix<f64>,
    /// For each of its visible units, each missing cell's row and new state.
    pub fills: Vec<Vec<(usize, f64)>>,
    pub report: Report,
}

struct Chunk<'a> {
    net: &'a NetState,
    lineage: &'a Lineage,
    rows: Range<usize>,
}

impl Moved {
    /// `None` if rounding has spoilt a covariance.
    pub fn draw(
        net: &NetState,
        lineage: &Lineage,
        rows: Range<usize>,
        rng: &mut Stream,
    ) -> Result<Option<Self>> {
        let chunk = Chunk { net, lineage, rows };
        let (present, linear_noise) =
            (&net.states_of(lineage.top)[chunk.rows.clone()], chunk.noise(1, &lineage.linear));
        let (_, present_share) = chunk.follow(present)?;
        // What the children have to explain.
        let points = chunk.noise(0, &lineage.visible).transpose()
            + &lineage.linear_weights * linear_noise.transpose()
            + &present_share;
        let gaps = |row: usize| {
            (0..lineage.visible.len())
                .filter(|&axis| net.data().constraint(row, lineage.columns[axis]) == Constraint::Missing)
                .collect()
        };
        let targets = Cloud { points, gaps: chunk.rows.clone().map(gaps).collect() };
        let residuals =
            |share: &DMatrix<f64>| Cloud { points: &targets.points - share, gaps: targets.gaps.clone() };

        let Some((proposed, ln_ratios)) = chunk.propose(present, &targets, rng) else { return Ok(None) };
        let scores = [&chunk.follow(&proposed)?.1, &present_share]
            .map(|share| lineage.scatter.ln_densities(&residuals(share)));
        let [Some(new_scores), Some(old_scores)] = scores else { return Ok(None) };
        let mut report = Report::default();
        let decide = |at: usize| {
            let accepted = draw::accepts(ln_ratios[at] + new_scores[at] - old_scores[at], rng);
            if report.count(accepted) { proposed[at] } else { present[at] }
        };
        let chosen: Vec<f64> = (0..present.len()).map(decide).collect();

        let (mut hidden, share) = chunk.follow(&chosen)?;
        let mut residuals = residuals(&share);
        if lineage.scatter.draw_labels(&mut residuals, rng).is_none() {
            return Ok(None);
        }
        let mut fills = vec![Vec::new(); lineage.visible.len()];
        for (at, row) in chunk.rows.clone().enumerate() {
            for &axis in &targets.gaps[at] {
                let (present, cell) = (net.states_of(Unit::new(0, lineage.visible[axis]))[row], (axis, at));
                fills[axis]
                    .push((row, present - targets.points[cell] + share[cell] + residuals.points[cell]));
            }
        }
        let mut linear_states = hidden.columns_mut(1 + lineage.children.len(), lineage.linear.len());
        linear_states += chunk.draw_linear_noise(&residuals.points, rng) - linear_noise;
        Ok(Some(Self { hidden, fills, report }))
    }
}

impl Chunk<'_> {
    /// These units' states less their inputs.
    fn noise(&self, layer: usize, units: &[usize]) -> DMatrix<f64> {
        let mut noise = DMatrix::zeros(self.rows.len(), units.len());
        for (&index, noise) in units.iter().zip(noise.as_mut_slice().chunks_mut(self.rows.len())) {
            write_noise(self.net, Unit::new(layer, index), self.rows.start, noise);
        }
        noise
    }

    /// With the top at these states and all noise kept: the hidden units' states, and the children's share of the visible
    /// inputs. That share leaves out a linear child's noise.
    fn follow(&self, top_states: &[f64]) -> Result<(DMatrix<f64>, DMatrix<f64>)> {
        let (net, Lineage { top, children, child_weights, .. }, count) =
            (self.net, self.lineage, self.rows.len());
        let mut change = vec![0.0; count];
        net.activation_of(*top).outputs(top_states, &mut change);
        top.all_finite("output", &change)?;
        add_scaled(&mut change, -1.0, &net.outputs_of(*top)[self.rows.clone()]);

        let (mut states, mut outputs) = (top_states.to_vec(), DMatrix::zeros(count, children.len()));
        for unit in self.lineage.hidden_units().skip(1) {
            let first = states.len();
            states.extend_from_slice(&net.states_of(unit)[self.rows.clone()]);
            add_scaled(
                &mut states[first..],
                net.layer(1)[unit.index].weight(top.index).unwrap_or(0.0),
                &change,
            );
        }
        for ((link, states), outputs) in
            children.iter().zip(states.chunks(count).skip(1)).zip(outputs.as_mut_slice().chunks_mut(count))
        {
            let child = Unit::new(1, link.unit);
            net.activation_of(child).outputs(states, outputs);
            child.all_finite("output", outputs)?;
            if net.activation_of(child).is_identity() {
                add_scaled(outputs, -1.0, self.noise(1, &[link.unit]).as_slice());
            }
        }
        let mut share = DMatrix::zeros(count, child_weights.nrows());
        for (weights, share) in child_weights.row_iter().zip(share.as_mut_slice().chunks_mut(count)) {
            let edges =
                weights.iter().zip(outputs.as_slice().chunks(count)).filter(|(weight, _)| **weight != 0.0);
            edges.for_each(|(&weight, outputs)| add_scaled(share, weight, outputs));
        }
        Ok((DMatrix::from_vec(count, states.len() / count, states), share.transpose()))
    }

    /// A new state of the top in each row, and the log of its prior over its proposal density, less that of the present state.
    fn propose(&self, present: &[f64], targets: &Cloud, rng: &mut Stream) -> Option<(Vec<f64>, Vec<f64>)> {
        let Lineage { top, mean, sd, table, .. } = self.lineage;
        let (precision, mut inputs) = (self.net.layer(2)[top.index].precision, vec![0.0; present.len()]);
        self.net.inputs_of(*top, self.rows.start, &mut inputs);
        let of_row = |at: usize| {
            let shares = table.shares(targets, at)?;
            let (cells, total) = (shares.len() as f64, shares.iter().sum::<f64>());
            let probability = |share: &f64| (1.0 - UNIFORM) * share / total + UNIFORM / cells;
            let cell = quantile_index(shares.iter().map(probability), rng.random());
            let state = mean + sd * gaussian::quantile((cell as f64 + rng.sample::<f64, _>(Open01)) / cells);
            let ln_weight = |state: f64| {
                let score = (state - mean) / sd;
                let cell = ((gaussian::cdf(score) * cells) as usize).min(shares.len() - 1);
                0.5 * (score * score - precision * (state - inputs[at]).powi(2))
                    - probability(&shares[cell]).ln()
            };
            Some(if state.is_finite() {
                (state, ln_weight(state) - ln_weight(present[at]))
            } else {
                (present[at], 0.0)
            })
        };
        (0..present.len()).map(of_row).collect()
    }

    fn draw_linear_noise(&self, residuals: &DMatrix<f64>, rng: &mut Stream) -> DMatrix<f64> {
        let (factor, mut noise) =
            (self.lineage.noise_precision.l_dirty(), &self.lineage.noise_term * residuals);
        factor.solve_lower_triangular_unchecked_mut(&mut noise);
        noise.apply(|value| *value += draw::normal(rng));
        factor.tr_solve_lower_triangular_unchecked_mut(&mut noise);
        noise.transpose()
    }
}

//! What a jump along one unit touches, and the Gaussians that it needs. None of it depends on a state that the jump moves.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

use crate::error::Result;
use crate::math::gaussian;
use crate::math::mixture::Mixture;
use crate::math::slices::{mean, mean_and_variance};
use crate::net::{Link, NetState, Parts, Unit};

pub(super) const MOVED: Parts = Parts::HIDDEN_STATES.union(Parts::VISIBLE_STATES);
/// Wider covariances cost more than the jumps gain.
const MOST_VISIBLE: usize = 128;
/// The table has this many cells for each child, within these bounds. More cells aim better, and each costs time in every row.
const CELLS_PER_CHILD: usize = 2;
const FEWEST_CELLS: usize = 32;
const MOST_CELLS: usize = 512;

pub(super) struct Lineage {
    pub top: Unit,
    /// The mean and standard deviation of its state, over rows and noise.
    pub mean: f64,
    pub sd: f64,
    /// Its children, and the linear units that share a child with them. A unit can be both.
    pub children: Vec<Link>,
    pub linear: Vec<usize>,
    /// The children of all those, with their columns of data.
    pub visible: Vec<usize>,
    pub columns: Vec<usize>,
    /// Each has a row for each visible unit.
    pub child_weights: DMatrix<f64>,
    pub linear_weights: DMatrix<f64>,
    /// The visible states' scatter about their inputs, when the linear units' noise is counted as theirs.
    pub scatter: Mixture,
    /// The same about what the children give in each of the top's cells, which are equally likely.
    pub table: Mixture,
    /// The precision of the linear units' noise given that scatter, and the matrix that gives its linear term.
    pub noise_precision: Cholesky<f64, Dyn>,
    pub noise_term: DMatrix<f64>,
}

impl Lineage {
    /// `None` if it is too wide, or a state in it is frozen.
    pub fn of(net: &NetState, top: Unit) -> Result<Option<Self>> {
        let children: Vec<Link> =
            net.children(top).map(|(child, weight)| Link { unit: child.index, weight }).collect();
        let mut parents: Vec<usize> = children.iter().map(|link| link.unit).collect();
        let below = |parents: &[usize]| -> Vec<usize> {
            let is_below =
                |&unit: &usize| parents.iter().any(|&parent| net.layer(0)[unit].weight(parent).is_some());
            (0..net.width(0)).filter(is_below).collect()
        };
        let grandchildren = below(&parents);
        let shares_a_child =
            |&unit: &usize| grandchildren.iter().any(|&child| net.layer(0)[child].weight(unit).is_some());
        let is_linear = |&unit: &usize| net.activation_of(Unit::new(1, unit)).is_identity();
        let linear: Vec<usize> = (0..net.width(1)).filter(is_linear).filter(shares_a_child).collect();
        parents.extend(&linear);
        let visible = below(&parents);
        let is_free = |layer: usize, units: &[usize]| {
            units.iter().all(|&index| !net.frozen_in(Unit::new(layer, index)).intersects(MOVED))
        };
        if visible.len() > MOST_VISIBLE
            || !(is_free(0, &visible) && is_free(1, &parents) && is_free(2, &[top.index]))
        {
            return Ok(None);
        }

        let weights = DMatrix::from_fn(visible.len(), parents.len(), |child, parent| {
            net.layer(0)[visible[child]].weight(parents[parent]).unwrap_or(0.0)
        });
        let (child_weights, linear_weights) = (
            weights.columns(0, children.len()).into_owned(),
            weights.columns(children.len(), linear.len()).into_owned(),
        );
        let diagonal = |layer: usize, units: &[usize], exponent: i32| {
            let entry =
                |&unit: &usize| (net.power_in(layer) * net.layer(layer)[unit].precision).powi(exponent);
            DMatrix::from_diagonal(&DVector::from_iterator(units.len(), units.iter().map(entry)))
        };
        let covariance = &linear_weights * diagonal(1, &linear, -1) * linear_weights.transpose()
            + diagonal(0, &visible, -1);
        let noise_term = linear_weights.tr_mul(&diagonal(0, &visible, 1));
        let noise_precision = (&noise_term * &linear_weights + diagonal(1, &linear, 1)).cholesky();

        let (mean, variance) = mean_and_variance(&net.unit_inputs(top)?);
        let sd = (variance + net.unit(top)?.precision.recip()).sqrt();
        let means = &child_weights
            * expected_outputs(net, top, &children, |share| mean + sd * gaussian::quantile(share));
        let scatter = Mixture::new(DMatrix::zeros(visible.len(), 1), &[1.0], covariance.clone());
        let table = Mixture::new(means.clone(), &vec![1.0; means.ncols()], covariance);
        let (Some(scatter), Some(table), Some(noise_precision)) = (scatter, table, noise_precision) else {
            return Ok(None);
        };
        let owners = net.data().schema().owners();
        let columns = visible.iter().map(|&unit| owners[unit]).collect();
        Ok(Some(Self {
            top,
            mean,
            sd,
            children,
            linear,
            visible,
            columns,
            child_weights,
            linear_weights,
            scatter,
            table,
            noise_precision,
            noise_term,
        }))
    }

    /// The top, its children and the linear units, in that order.
    pub fn hidden_units(&self) -> impl Iterator<Item = Unit> + '_ {
        let below = self.children.iter().map(|link| link.unit).chain(self.linear.iter().copied());
        [self.top].into_iter().chain(below.map(|index| Unit::new(1, index)))
    }
}

/// Each child's output at the middle of each cell, without noise and with its other parents at their means.
fn expected_outputs(
    net: &NetState,
    top: Unit,
    children: &[Link],
    state_at: impl Fn(f64) -> f64,
) -> DMatrix<f64> {
    let cells = (CELLS_PER_CHILD * children.len()).clamp(FEWEST_CELLS, MOST_CELLS);
    let output_in = |cell: usize| net.activation_of(top).output(state_at((cell as f64 + 0.5) / cells as f64));
    let (top_outputs, mut outputs): (Vec<f64>, _) =
        ((0..cells).map(output_in).collect(), DMatrix::zeros(cells, children.len()));
    let means: Vec<f64> = (0..net.width(2)).map(|index| mean(net.outputs_of(Unit::new(2, index)))).collect();
    for (link, outputs) in children.iter().zip(outputs.as_mut_slice().chunks_mut(cells)) {
        let own = &net.layer(1)[link.unit];
        let others = own.parents.iter().filter(|other| other.unit != top.index);
        let rest = own.bias + others.map(|other| other.weight * means[other.unit]).sum::<f64>();
        let states: Vec<f64> = top_outputs.iter().map(|output| rest + link.weight * output).collect();
        net.activation_of(Unit::new(1, link.unit)).outputs(&states, outputs);
    }
    outputs.transpose()
}

//! The default hidden-state kernel in plain scalar code, one row and one unit at a time.

use cibp::net::RowBlock;
use cibp::prelude::*;
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

const RELAXATION: f64 = -0.5;
const PRIOR_CHANCE: f64 = 0.25;

pub struct ScalarHiddenStates;

/// For each layer and unit, its children with their weights and precisions.
type Children = Vec<Vec<Vec<(usize, f64, f64)>>>;

impl Sampler for ScalarHiddenStates {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> cibp::Result<Report> {
        let mut children: Children =
            (0..=net.depth()).map(|layer| vec![Vec::new(); net.width(layer)]).collect();
        for child in net.units() {
            let unit = net.unit(child)?;
            unit.parents.iter().for_each(|link| {
                children[child.layer + 1][link.unit].push((child.index, link.weight, unit.precision))
            });
        }
        net.update_rows(rng, |net, block, rng| {
            let mut rng = Xoshiro256PlusPlus::from_rng(rng);
            (0..block.rows().len()).for_each(|row| update_row(net, &children, block, row, &mut rng));
            Ok(())
        })?;
        Ok(Report::default())
    }
}

fn update_row(net: &NetState, children: &Children, block: &mut RowBlock, row: usize, rng: &mut impl Rng) {
    let states = |layer| {
        (0..net.width(layer)).map(move |index| Unit::new(layer, index)).map(|unit| block.states(unit)[row])
    };
    let outputs: Vec<Vec<f64>> =
        (1..=net.depth() + 1).map(|layer| states(layer).map(|x| Sigmoid.output(x)).collect()).collect();
    let gaps_in = |layer: usize| {
        let inputs = net.layer(layer).iter().map(|unit| {
            unit.bias + unit.parents.iter().map(|link| link.weight * outputs[layer][link.unit]).sum::<f64>()
        });
        states(layer).zip(inputs).map(|(x, input)| x - input).collect()
    };
    let mut gaps: Vec<Vec<f64>> = (0..=net.depth()).map(gaps_in).collect();
    let from_prior_too = rng.random_bool(PRIOR_CHANCE);

    for unit @ Unit { layer, index } in net.units().filter(|unit| unit.layer > 0) {
        let own = &children[layer][index];
        let (pull, curvature) =
            own.iter().fold((0.0, 0.0), |(pull, curvature), &(child, weight, precision)| {
                (pull + precision * weight * gaps[layer - 1][child], curvature + precision * weight * weight)
            });
        let (start, output) = (block.states(unit)[row], outputs[layer - 1][index]);
        let (input, precision) = (start - gaps[layer][index], net.layer(layer)[index].precision);
        let ln_children = |u: f64| (u - output) * (pull - 0.5 * curvature * (u - output));
        let ln_target = |x: f64, u: f64| ln_children(u) - 0.5 * precision * (x - input).powi(2);
        let proposal = |x: f64, u: f64| {
            let slope = 0.5 * (1.0 - u * u);
            let total = precision + curvature * slope * slope;
            let shift = (slope * (pull - curvature * (u - output)) - precision * (x - input)) / total;
            (x + (1.0 - RELAXATION) * shift, ((1.0 - RELAXATION * RELAXATION) / total).sqrt())
        };

        let ((mean, deviation), noise) = (proposal(start, output), rng.sample::<f64, _>(StandardNormal));
        let x = mean + deviation * noise;
        let u = Sigmoid.output(x);
        let (back_mean, back_deviation) = proposal(x, u);
        let ln_ratio = ln_target(x, u) - ln_target(start, output)
            + 0.5 * (noise * noise - ((start - back_mean) / back_deviation).powi(2));
        let mut now = if rng.random::<f64>() < ln_ratio.exp() * deviation / back_deviation {
            (x, u)
        } else {
            (start, output)
        };
        if from_prior_too {
            let x = input + rng.sample::<f64, _>(StandardNormal) / precision.sqrt();
            let u = Sigmoid.output(x);
            if rng.random::<f64>() < (ln_children(u) - ln_children(now.1)).exp() {
                now = (x, u);
            }
        }

        own.iter().for_each(|&(child, weight, _)| gaps[layer - 1][child] -= weight * (now.1 - output));
        gaps[layer][index] = now.0 - input;
        block.states_mut(unit)[row] = now.0;
    }
}

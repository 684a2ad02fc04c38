//! Generated nets, with states and cells drawn from the net itself.

use cibp::net::{Network, UnitParameters};
use cibp::prelude::*;

/// A net of these widths in which each unit has about `parents[layer]` parents.
pub fn generated(rows: usize, widths: &[usize], parents: &[usize], spec: ColumnSpec) -> DeepBeliefNet {
    let mut rng = StdRng::seed_from_u64(1);
    let mut layer = |(layer, &width): (usize, &usize)| {
        let (above, count) =
            (widths.get(layer + 1).map_or(0, |&above| above), parents.get(layer).map_or(0, |&count| count));
        let unit = |index: usize| {
            // Taking the parent at one's own index leaves none without a child.
            let chosen = cibp::rand::seq::index::sample(&mut rng, above, count)
                .into_iter()
                .chain(index.checked_rem(above));
            let size = 3.0 / (count as f64 + 1.0).sqrt();
            let unit = UnitParameters::new(0.0, if above == 0 { 0.5 } else { 25.0 });
            chosen.fold(unit, |unit, parent| unit.parent(parent, rng.random_range(-size..size)))
        };
        (0..width).map(unit).collect()
    };
    let network = Network::new(widths.iter().enumerate().map(&mut layer).collect(), [Sigmoid]).unwrap();
    let data = Dataset::from_matrix_as(DMatrix::zeros(rows, widths[0]), spec).unwrap();
    let mut net = DeepBeliefNet::builder(data).start_from(network).build(&mut rng).unwrap();
    net.redraw_cells(&mut rng);
    net.step(&mut cibp::sampler::Hyperparameters.repeated(20), &mut rng).unwrap();
    net
}

/// The size of the paper's net for the Frey faces, about as dense as ours are on them.
pub fn paper_sized(rows: usize) -> DeepBeliefNet {
    generated(rows, &[560, 260, 120, 35], &[80, 45, 18], ColumnSpec::raw().step(1.0 / 64.0))
}

pub fn table_sized(rows: usize) -> DeepBeliefNet {
    generated(rows, &[12, 8, 3], &[2, 1], ColumnSpec::raw().step(0.5))
}

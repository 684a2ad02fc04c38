//! The nets to time. A generated one has states and cells drawn from itself.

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
    let network =
        Network::new(widths.iter().enumerate().map(&mut layer).collect(), [Activation::Sigmoid]).unwrap();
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

/// One structure on a tenth of some images and on all of them. They are the rows of the `.npy` file
/// that `CIBP_IMAGES` names, or are generated in MNIST's shape.
pub fn few_and_many_rows() -> [DeepBeliefNet; 2] {
    let pixels = ColumnSpec::pixels(255);
    let Some(path) = std::env::var_os("CIBP_IMAGES") else {
        return [1_490, 14_900]
            .map(|rows| generated(rows, &[784, 120, 100, 70], &[8, 12, 12], pixels.clone()));
    };
    let (images, mut rng) = (cibp::io::npy::read(path).unwrap().values, StdRng::seed_from_u64(1));
    let data = [images.nrows() / 10, images.nrows()]
        .map(|rows| Dataset::from_matrix_as(images.rows(0, rows).into_owned(), pixels.clone()).unwrap());
    let mut fitted = DeepBeliefNet::builder(data[0].clone()).build(&mut rng).unwrap();
    fitted.warm_up(&mut Sweep::default(), 30, &mut rng).unwrap();
    data.map(|data| {
        let mut net = DeepBeliefNet::builder(data).start_from(fitted.network()).build(&mut rng).unwrap();
        net.settle(&mut rng).unwrap();
        net
    })
}

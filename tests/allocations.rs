//! Tiny nets are stepped millions of times, so a step that changes no structure must not allocate.

use cibp::prelude::*;

fn allocating_steps(net: &mut DeepBeliefNet, rng: &mut StdRng) -> (usize, usize) {
    let mut sampler = Sweep::default();
    // Buffers grow to the largest structure that has been proposed.
    net.step(&mut (&mut sampler).repeated(5_000), rng).unwrap();
    let (mut still, mut allocating) = (0, 0);
    for _ in 0..2_000 {
        let mut report = Report::default();
        let allocations =
            allocation_counter::measure(|| report = net.step(&mut sampler, rng).unwrap()).count_total;
        if report.births + report.deaths + report.edges_added + report.edges_removed == 0 {
            still += 1;
            allocating += usize::from(allocations > 0);
        }
    }
    (allocating, still)
}

#[test]
fn steps_that_change_no_structure_allocate_nothing() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(1);
    let cells =
        DMatrix::from_fn(5, 4, |row, column| if row == column { f64::NAN } else { (row + column) as f64 });
    let model = DeepBeliefNet::builder(Dataset::from_matrix_as(cells, ColumnSpec::pixels(8))?);
    let mut net = model.limits(cibp::prior::Limits { depth: 2, width: 4, edges: 100 }).build(&mut rng)?;
    let (allocating, still) = allocating_steps(&mut net, &mut rng);
    assert!(still > 20 && allocating == 0, "{allocating} of {still}");

    while net.depth() < 2 {
        net.step(&mut Sweep::default(), &mut rng)?;
    }
    net.freeze(Parts::STRUCTURE);
    assert_eq!(allocating_steps(&mut net, &mut rng), (0, 2_000));
    Ok(())
}

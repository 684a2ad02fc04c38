//! Draws from the priors, and the steps that a net takes in every sweep.

use std::hint::black_box;

use cibp::prior::{CascadingIbp, Ibp, IbpStack, Limits, MatrixPrior, StructurePrior, draw_structure};
use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

fn ibp_draws(criterion: &mut Criterion) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let (ibp, limits) = (Ibp::new(5.0, 1.0).unwrap(), Limits::default());
    let mut group = criterion.benchmark_group("ibp_draw");
    group.sampling_mode(SamplingMode::Flat);
    for customers in [100, 1_000, 10_000, 100_000, 1_000_000] {
        group.throughput(Throughput::Elements(customers as u64));
        group.bench_function(BenchmarkId::from_parameter(customers), |bencher| {
            bencher.iter(|| ibp.draw(black_box(customers), &limits, &mut rng));
        });
    }
}

fn endless_cascades(criterion: &mut Criterion) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
    let (mut cascade, limits) = (CascadingIbp::new(50.0, 1.0).unwrap().fixed(), Limits::default());
    let mut group = criterion.benchmark_group("refuse_endless_cascade");
    group.sampling_mode(SamplingMode::Flat).sample_size(10);
    group.bench_function("draw", |bencher| bencher.iter(|| cascade.draw(5, &limits, &mut rng)));
    group.bench_function("draw_structure", |bencher| {
        bencher.iter(|| draw_structure(&mut cascade, 5, &limits, &mut rng))
    });
}

fn sweep_steps(criterion: &mut Criterion) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
    for (width, alpha) in [(3, 2.0), (600, 80.0), (20_000, 100.0)] {
        let mut layer = IbpStack::new(1, alpha, 1.0).unwrap();
        let counts = layer.draw(width, &Limits::default(), &mut rng).unwrap().child_counts();
        let mut taken = Vec::new();
        criterion.bench_function(&format!("seat/{width}"), |bencher| {
            bencher.iter(|| {
                taken.clear();
                layer.seat(0, width + 1, counts.of_parents(0), &mut taken, &mut rng)
            });
        });
        criterion.bench_function(&format!("update/{width}"), |bencher| {
            bencher.iter(|| layer.update(&counts, &mut rng))
        });
    }
}

criterion_group!(benches, ibp_draws, endless_cascades, sweep_steps);
criterion_main!(benches);

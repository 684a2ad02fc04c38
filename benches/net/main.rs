//! Sweeps, kernels, queries and saved files. Everything runs on one thread unless its name says otherwise.

mod nets;
mod queries;
mod scalar;

use std::time::Duration;

use cibp::prelude::*;
use cibp::sampler::{Births, Edges, HiddenStates, Hyperparameters, Parameters, Ridges, VisibleStates};
use criterion::{Criterion, SamplingMode};
use nets::{few_and_many_rows, generated, paper_sized, table_sized};

const FREY_ROWS: usize = 1_865;

/// Times `work` on a pool of its own.
fn time<T>(
    criterion: &mut Criterion,
    group: &str,
    name: &str,
    threads: usize,
    mut work: impl FnMut(&mut StdRng) -> T + Send,
) {
    let (pool, mut rng) =
        (rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap(), StdRng::seed_from_u64(2));
    criterion.benchmark_group(group).sampling_mode(SamplingMode::Flat).bench_function(name, |bencher| {
        bencher.iter_custom(|times| {
            pool.install(|| {
                let start = std::time::Instant::now();
                (0..times).for_each(|_| drop(std::hint::black_box(work(&mut rng))));
                start.elapsed()
            })
        });
    });
}

/// Times steps of one chain, after a step of warm-up.
fn time_steps(
    criterion: &mut Criterion,
    group: &str,
    name: &str,
    threads: usize,
    net: &DeepBeliefNet,
    mut sampler: impl Sampler + Send,
) {
    let mut net = net.clone();
    net.warm_up(&mut sampler, 1, &mut StdRng::seed_from_u64(3)).unwrap();
    time(criterion, group, name, threads, |rng| net.step(&mut sampler, rng).unwrap());
}

fn sweeps(criterion: &mut Criterion) {
    let (large, tiny) = (paper_sized(FREY_ROWS), generated(3, &[3, 2], &[1], ColumnSpec::raw()));
    for threads in [1, 2] {
        time_steps(
            criterion,
            "sweep",
            &format!("paper-sized, {threads} threads"),
            threads,
            &large,
            Sweep::default(),
        );
        time_steps(criterion, "sweep", &format!("tiny, {threads} threads"), threads, &tiny, Sweep::default());
    }
    time_steps(criterion, "sweep", "paper-sized, the paper's kernels", 1, &large, Sweep::paper());
    for mut net in few_and_many_rows() {
        net.freeze(Parts::STRUCTURE);
        time_steps(
            criterion,
            "sweep",
            &format!("fixed structure, {} rows", net.rows()),
            1,
            &net,
            Sweep::default(),
        );
    }
    for width in [200, 1_000] {
        let net = generated(200, &[20_000, width], &[2], ColumnSpec::raw());
        time_steps(
            criterion,
            "sweep",
            &format!("20000 columns, 60000 edges, {width} hidden"),
            1,
            &net,
            Sweep::default(),
        );
    }
}

fn kernels(criterion: &mut Criterion, group: &str, net: &DeepBeliefNet) {
    time_steps(criterion, group, "hidden states", 1, net, HiddenStates::default());
    time_steps(criterion, group, "hidden states, scalar reference", 1, net, scalar::ScalarHiddenStates);
    time_steps(criterion, group, "visible states", 1, net, VisibleStates::default());
    time_steps(criterion, group, "ridges", 1, net, Ridges::default());
    time_steps(criterion, group, "births", 1, net, Births::default());
    time_steps(criterion, group, "edges, with cached products", 1, net, Edges::default());
    time_steps(criterion, group, "parameters, with cached products", 1, net, Parameters::default());
    time_steps(criterion, group, "hyperparameters", 1, net, Hyperparameters);
    time(criterion, group, "joint density", 1, |_| net.ln_joint());
    let mut flat = net.flat_density().unwrap();
    let (position, mut gradient) = (flat.position(), vec![0.0; flat.dimension()]);
    time(criterion, group, "flat density", 1, |_| flat.ln_density(&position).unwrap());
    time(criterion, group, "flat density and gradient", 1, |_| {
        flat.ln_density_and_gradient(&position, &mut gradient).unwrap()
    });
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .nresamples(2_000)
        .configure_from_args();
    sweeps(&mut criterion);
    for (size, net) in [("paper-sized", paper_sized(FREY_ROWS)), ("table", table_sized(1_000))] {
        kernels(&mut criterion, &format!("kernels, {size}"), &net);
    }
    queries::all(&mut criterion);
    criterion.final_summary();
}

//! The readers, on a small and a large input each.

use std::path::Path;

use cibp::data::Table;
use cibp::io::{csv, npy};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Eight columns of measurements, a tenth of them missing, and two of categories.
fn mixed_table(rows: usize) -> Table {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut table = Table::new();
    for column in 0..8 {
        let cell =
            |_| if rng.random_bool(0.1) { f64::NAN } else { f64::from(rng.random_range(0..99_999)) / 100.0 };
        table = table.numbers(format!("x{column}"), (0..rows).map(cell));
    }
    for name in ["from", "to"] {
        table = table.labels(name, (0..rows).map(|_| ["north", "south", "east"][rng.random_range(0..3)]));
    }
    table
}

fn time_reading<T>(
    criterion: &mut Criterion,
    name: &str,
    write: impl FnOnce(&Path),
    read: impl Fn(&Path) -> T,
) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("input");
    write(&path);
    let mut group = criterion.benchmark_group("read");
    group.sample_size(10).throughput(Throughput::Bytes(path.metadata().unwrap().len()));
    group.bench_function(name, |bencher| bencher.iter(|| read(&path)));
}

fn readers(criterion: &mut Criterion) {
    for rows in [300, 200_000] {
        let write = |path: &Path| csv::write(path, &mixed_table(rows)).unwrap();
        time_reading(criterion, &format!("csv {rows} x 10"), write, |path| csv::read(path).unwrap());
    }
    for (rows, columns) in [(300, 10), (1_000_000, 10), (10_000, 784)] {
        let write =
            |path: &Path| npy::write(path, &[rows, columns], (0..rows * columns).map(|k| k as f64)).unwrap();
        time_reading(criterion, &format!("npy {rows} x {columns}"), write, |path| npy::read(path).unwrap());
    }
}

criterion_group!(benches, readers);
criterion_main!(benches);

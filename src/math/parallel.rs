//! Independent jobs, on threads when that pays, with results that do not depend on the thread count.

use std::cell::Cell;
use std::thread::LocalKey;

use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

/// The generator that kernels use inside a job.
pub(crate) type Stream = Xoshiro256PlusPlus;

/// The generator of job number `job`, whichever thread runs it.
pub(crate) fn stream(seed: u64, job: usize) -> Stream {
    // An odd multiplier unrelated to SplitMix64's own increment, so that streams share no state words.
    Stream::seed_from_u64(seed ^ (job as u64).wrapping_mul(0xD6E8_FEB8_6659_FD93))
}

/// Runs every job and returns the earliest job's error, if any.
///
/// `nanoseconds` estimates the whole cost. Cheap work stays on this thread and allocates nothing.
pub(crate) fn try_each<J: Send, E: Send>(
    mut jobs: impl Iterator<Item = J>,
    nanoseconds: usize,
    run: impl Fn(J) -> Result<(), E> + Sync + Send,
) -> Result<(), E> {
    if pays(nanoseconds) {
        #[cfg(feature = "threads")]
        {
            use rayon::prelude::*;
            let jobs: Vec<J> = jobs.collect();
            return jobs
                .into_par_iter()
                .with_max_len(1)
                .map(run)
                .find_first(Result::is_err)
                .unwrap_or(Ok(()));
        }
    }
    jobs.try_for_each(run)
}

/// [`try_each`] for jobs that cannot fail.
pub(crate) fn each<J: Send>(
    jobs: impl Iterator<Item = J>,
    nanoseconds: usize,
    run: impl Fn(J) + Sync + Send,
) {
    let Ok(()) = try_each(jobs, nanoseconds, |job| {
        run(job);
        Ok::<(), std::convert::Infallible>(())
    });
}

/// The results of all jobs, in order.
pub(crate) fn try_map<J: Send, T: Send, E: Send>(
    jobs: impl ExactSizeIterator<Item = J>,
    nanoseconds: usize,
    run: impl Fn(J) -> Result<T, E> + Sync + Send,
) -> Result<Vec<T>, E> {
    let mut results: Vec<Option<T>> = std::iter::repeat_with(|| None).take(jobs.len()).collect();
    try_each(jobs.zip(&mut results), nanoseconds, |(job, slot)| run(job).map(|result| *slot = Some(result)))?;
    Ok(results.into_iter().flatten().collect())
}

/// [`try_map`] for jobs that cannot fail.
pub(crate) fn map<J: Send, T: Send>(
    jobs: impl ExactSizeIterator<Item = J>,
    nanoseconds: usize,
    run: impl Fn(J) -> T + Sync + Send,
) -> Vec<T> {
    let Ok(results) = try_map(jobs, nanoseconds, |job| Ok::<_, std::convert::Infallible>(run(job)));
    results
}

/// The sums of all jobs' terms, added in order.
pub(crate) fn try_sum<J: Send, E: Send, const TERMS: usize>(
    mut jobs: impl ExactSizeIterator<Item = J>,
    nanoseconds: usize,
    run: impl Fn(J) -> Result<[f64; TERMS], E> + Sync + Send,
) -> Result<[f64; TERMS], E> {
    let add = |sums: [f64; TERMS], terms: [f64; TERMS]| std::array::from_fn(|at| sums[at] + terms[at]);
    if pays(nanoseconds) {
        return Ok(try_map(jobs, nanoseconds, run)?.into_iter().fold([0.0; TERMS], add));
    }
    jobs.try_fold([0.0; TERMS], |sums, job| Ok(add(sums, run(job)?)))
}

/// Whether work of this cost outweighs handing it to other threads.
fn pays(nanoseconds: usize) -> bool {
    nanoseconds > 60_000 && threads() > 1
}

/// The threads of the current pool.
pub(crate) fn threads() -> usize {
    #[cfg(feature = "threads")]
    return rayon::current_num_threads();
    #[cfg(not(feature = "threads"))]
    1
}

/// Lends this thread's reusable buffers. A nested loan gets empty ones.
pub(crate) fn with_scratch<B: Default, T>(
    key: &'static LocalKey<Cell<B>>,
    run: impl FnOnce(&mut B) -> T,
) -> T {
    let mut buffers = key.take();
    let result = run(&mut buffers);
    key.set(buffers);
    result
}

/// Reusable buffers that hold no state, so a clone starts empty.
#[derive(Default)]
pub(crate) struct Scratch<B>(pub B);

impl<B: Default> Clone for Scratch<B> {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl<B> std::fmt::Debug for Scratch<B> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Scratch")
    }
}

/// Makes `buffer` hold `len` copies of `value`, keeping its allocation.
pub(crate) fn refill<T: Clone>(buffer: &mut Vec<T>, len: usize, value: T) {
    buffer.clear();
    buffer.resize(len, value);
}

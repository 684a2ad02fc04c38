//! The fit, begun or resumed.

use std::ops::ControlFlow;

use cibp::fit::Run;
use cibp::prelude::*;
use cibp::prior::Limits;

use crate::Result;
use crate::checkpoint::CheckpointFile;
use crate::clock::Clock;
use crate::options::Options;
use crate::progress::Progress;

/// A finished run, and its seed. If time is limited, it takes `share` of what is left.
pub fn fit(
    options: &Options,
    clock: &Clock,
    share: f64,
    data: &Dataset,
    mut checkpoint: Option<&mut CheckpointFile>,
) -> Result<(Run, u64)> {
    let fit = match options.sweeps {
        Some(sweeps) => Fit::new().sweeps(sweeps),
        None => Fit::new().time(clock.time_left().unwrap_or_default().mul_f64(share)),
    };
    let fit = options.chains.map_or(fit, |chains| fit.chains(chains));
    let resumed = match &mut checkpoint {
        Some(file) => file.resume(options, fit, data)?,
        None => None,
    };
    let (mut run, seed) = match resumed {
        Some(resumed) => resumed,
        None => start(options, &fit, data)?,
    };
    let mut progress = Progress::new();
    match checkpoint {
        Some(file) => file.finish(&mut run, seed, options, &mut progress)?,
        None => run.observe(|run| {
            progress.show(run);
            ControlFlow::Continue(())
        })?,
    }
    Ok((run, seed))
}

fn start(options: &Options, fit: &Fit, data: &Dataset) -> cibp::Result<(Run, u64)> {
    let seed = options.seed_or_random();
    let rng = &mut StdRng::seed_from_u64(seed).fork();
    let Some(depth) = options.depth else { return Ok((fit.start(data, rng)?, seed)) };
    let model = Fit::default_model(data.clone()).limits(Limits { depth, ..Limits::default() });
    Ok((fit.start_with(model, Sweep::default(), rng)?, seed))
}

//! The fit, with its checkpoint if one is asked for.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use cibp::fit::{Budget, Run};
use cibp::io::checkpoint::{self, Checkpoint};
use cibp::prelude::*;
use cibp::prior::Limits;
use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::progress::Progress;
use crate::{Options, Result};

/// The pause between saves: at least this, and so many times as long as the last save took.
const SHORTEST_PAUSE: Duration = Duration::from_secs(2);
const PAUSE_PER_SAVE: u32 = 10;

/// The flags that a checkpoint does not know of itself.
#[derive(Serialize, Deserialize)]
struct Note {
    seed: u64,
    seconds: Option<Duration>,
}

/// A finished run, and its seed.
pub fn fit(options: &Options, fit: Fit, training: &Dataset) -> Result<(Run, u64)> {
    // JSON readers keep 32 bits exactly, and people can type them.
    let seed = options.seed.unwrap_or_else(|| cibp::rand::random::<u32>().into());
    let mut note = Note { seed, seconds: options.sweeps.is_none().then_some(options.seconds) };
    let mut run = match &options.checkpoint {
        Some(path) if path.exists() => resume(path, options, fit, training, &mut note)?,
        _ => start(&fit, options.depth, training, &mut StdRng::seed_from_u64(seed).fork())?,
    };
    let mut progress = Progress::new();
    match &options.checkpoint {
        Some(path) => finish_saving(&mut run, path, &serde_json::to_string(&note)?, &mut progress)?,
        None => run.observe(|run| {
            progress.show(run);
            ControlFlow::Continue(())
        })?,
    }
    Ok((run, note.seed))
}

fn start(fit: &Fit, depth: Option<usize>, training: &Dataset, rng: &mut StdRng) -> cibp::Result<Run> {
    let Some(depth) = depth else { return fit.start(training, rng) };
    let model = Fit::default_model(training.clone()).limits(Limits { depth, ..Limits::default() });
    fit.start_with(model, Sweep::default(), rng)
}

fn resume(path: &Path, options: &Options, mut fit: Fit, training: &Dataset, note: &mut Note) -> Result<Run> {
    let refusal = |reason: String| format!("cannot resume from {}: {reason}", path.display());
    let saved = Checkpoint::load(path)?;
    let Note { seed, seconds } =
        serde_json::from_str(saved.note()).map_err(|_| refusal("another program saved it".into()))?;
    if let Some(given) = options.seed.filter(|&given| given != seed) {
        return Err(refusal(format!("the seed was {seed}, and is now {given}")).into());
    }
    if let (Some(seconds), Some(given)) = (seconds, note.seconds) {
        if seconds != given {
            return Err(refusal(format!("the time was {seconds:?}, and is now {given:?}")).into());
        }
        // The fit's share of that time depends on how long the files took to read.
        if let budget @ Budget::Time(_) = saved.settings().total_budget() {
            fit = fit.budget(budget);
        }
    }
    note.seed = seed;
    let run: Run = saved.resume(&fit, training)?;
    eprintln!("resuming from {} after {} sweeps, with seed {seed}", path.display(), run.sweeps());
    Ok(run)
}

fn finish_saving(run: &mut Run, path: &Path, note: &str, progress: &mut Progress) -> Result<()> {
    // The first signal sets the flag. While it is set, a signal ends the process as usual.
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, stop.clone())?;
        signal_hook::flag::register(signal, stop.clone())?;
    }
    let (mut due, mut saved) = (Instant::now(), Ok(()));
    run.observe(|run| {
        progress.show(run);
        let (now, must_stop) = (Instant::now(), stop.load(Ordering::Relaxed));
        if now >= due || must_stop || run.is_done() {
            saved = checkpoint::save(path, run, note);
            due = Instant::now() + SHORTEST_PAUSE.max(PAUSE_PER_SAVE * now.elapsed());
        }
        if must_stop || saved.is_err() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    saved?;
    if stop.swap(true, Ordering::Relaxed) {
        return Err(format!("interrupted; the same command resumes from {}", path.display()).into());
    }
    Ok(())
}

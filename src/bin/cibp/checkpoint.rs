//! The file of `--checkpoint`: locking it, resuming from it and saving to it.

use std::fs::{File, TryLockError};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use cibp::data::Schema;
use cibp::fit::{Budget, Run};
use cibp::io::checkpoint::{self, Checkpoint};
use cibp::prelude::*;
use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::options::Options;
use crate::progress::{Progress, say};
use crate::{Result, outputs};

/// The pause between saves: at least this, and so many times as long as the last save took.
const SHORTEST_PAUSE: Duration = Duration::from_secs(2);
const PAUSE_PER_SAVE: u32 = 10;

/// The flags that a checkpoint does not know of itself.
#[derive(Serialize, Deserialize)]
struct Note {
    seed: u64,
    seconds: Option<Duration>,
    /// The first release's `impute` example wrote no such field.
    #[serde(default)]
    begun_by_command: bool,
}

pub struct CheckpointFile {
    path: PathBuf,
    saved: Option<(Checkpoint, Note)>,
    begun_by_command: bool,
    _lock: File,
}

impl CheckpointFile {
    pub fn open(path: &Path) -> Result<Self> {
        let mut file = Self { path: path.into(), saved: None, begun_by_command: true, _lock: lock(path)? };
        if path.exists() {
            let saved = Checkpoint::load(path)?;
            let note: Note =
                serde_json::from_str(saved.note()).map_err(|_| file.refusal("another program saved it"))?;
            (file.begun_by_command, file.saved) = (note.begun_by_command, Some((saved, note)));
        }
        Ok(file)
    }

    /// The run's columns, if the first release chose them.
    pub fn columns_of_first_release(&self) -> Option<&Schema> {
        let (saved, _) = self.saved.as_ref()?;
        (!self.begun_by_command).then(|| saved.schema())
    }

    /// The saved run and its seed, if there is one.
    pub fn resume(&mut self, options: &Options, mut fit: Fit, data: &Dataset) -> Result<Option<(Run, u64)>> {
        let Some((saved, Note { seed, seconds, .. })) = self.saved.take() else { return Ok(None) };
        if let Some(given) = options.seed.filter(|&given| given != seed) {
            return Err(self.refusal(&format!("the seed was {seed}, and is now {given}")).into());
        }
        if let (Some(seconds), Some(given), Budget::Time(time)) =
            (seconds, options.time_limit(), saved.settings().total_budget())
        {
            if given < seconds {
                let reason = format!("the time was {seconds:?}, and is now only {given:?}");
                return Err(self.refusal(&reason).into());
            }
            // The fit keeps its share of the time, which depended on how long the files took to read.
            let growth = given.div_duration_f64(seconds).min(1e9);
            fit = fit.time(if given == seconds { time } else { time.mul_f64(growth) });
        }
        let run: Run = saved.resume(&fit, data)?;
        say(format_args!(
            "resuming from {} after {} sweeps, with seed {seed}",
            self.path.display(),
            run.sweeps()
        ));
        Ok(Some((run, seed)))
    }

    /// Runs to the end, saving now and then, or until a signal comes.
    pub fn finish(&self, run: &mut Run, seed: u64, options: &Options, progress: &mut Progress) -> Result<()> {
        let note = Note { seed, seconds: options.time_limit(), begun_by_command: self.begun_by_command };
        let note = serde_json::to_string(&note)?;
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
                saved = checkpoint::save(&self.path, run, &note);
                due = Instant::now() + SHORTEST_PAUSE.max(PAUSE_PER_SAVE * now.elapsed());
            }
            if must_stop || saved.is_err() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        saved?;
        if stop.swap(true, Ordering::Relaxed) {
            return Err(format!("interrupted; the same command resumes from {}", self.path.display()).into());
        }
        Ok(())
    }

    fn refusal(&self, reason: &str) -> String {
        format!("cannot resume from {}: {reason}", self.path.display())
    }
}

/// Each save puts a new file in the checkpoint's place, so the lock is on an empty one beside it.
/// That stays: removing it would let a third process lock another file of the same name.
fn lock(path: &Path) -> Result<File> {
    let cannot_lock = |cause| format!("cannot lock {}: {cause}", path.display());
    let mut name = outputs::resolve(path).map_err(cannot_lock)?.into_os_string();
    name.push(".lock");
    let file = File::options().append(true).create(true).open(name).map_err(cannot_lock)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::Error(cause)) => Err(cannot_lock(cause).into()),
        Err(TryLockError::WouldBlock) => Err(format!(
            "another process is using {}; wait for it, or choose another --checkpoint",
            path.display()
        )
        .into()),
    }
}

//! The `cibp` command: fits a table or a stack of images, then fills its gaps, draws new rows, scores rows or outlines its causes.

// These macros panic on a closed pipe, which must not cost the answers.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod checkpoint;
mod clock;
mod columns;
mod dialect;
mod first_release;
mod fit_report;
mod fitting;
mod input;
mod model;
mod notices;
mod options;
mod outputs;
mod progress;
mod report;
mod training;
mod verbs;

use std::path::Path;
use std::process::ExitCode;

use cibp::outline::Outline;
use cibp::posterior::Imputation;
use cibp::prelude::*;
use clap::Parser;

use checkpoint::CheckpointFile;
use clock::Clock;
use fit_report::FitReport;
use input::Input;
use model::{Model, Note};
use progress::say;
use report::Report;
use training::Training;
use verbs::{Job, Verb};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    match run(&Verb::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            say(format_args!("error: {error}{}", dialect::flags_for(&*error)));
            ExitCode::FAILURE
        }
    }
}

fn run(verb: &Verb) -> Result<()> {
    let options = verb.options();
    let mut clock = Clock::start(options.time_limit());
    rayon::ThreadPoolBuilder::new().num_threads(options.threads.map_or(0, usize::from)).build_global()?;
    outputs::prepare(verb)?;
    let mut report = Report::default();

    // It holds a lock until the answers are written.
    let mut checkpoint = options.checkpoint.as_deref().map(CheckpointFile::open).transpose()?;
    let Prepared { model, input, seed, training_fills, outline } = match (&options.train, &options.model) {
        (Some(path), _) => train(path, verb, checkpoint.as_mut(), &mut clock, &mut report)?,
        (None, Some(path)) => load(path, verb, &mut clock, &mut report)?,
        (None, None) => return Err("give --train or --model".into()),
    };
    for warning in model.note.fit.iter().flat_map(|fit| &fit.warnings) {
        report.notices.warn(warning);
    }
    if let Some(input) = &input {
        report.notices.warn_of_cells_set_aside(input, model.posterior.schema()?)?;
    }
    if let Some(path) = &options.save_model {
        model.save(path)?;
    }

    let rng = StdRng::seed_from_u64(seed);
    let job =
        Job { model: &model, out: &options.out, clock, rng, training_fills, outline, report: &mut report };
    let done = verb.answer(job, input.as_ref())?;
    report.write(&model, input.as_ref(), seed, &options.out)?;
    say(format_args!("{done}; see {}", options.out.display()));
    Ok(())
}

/// A model and the rows to put to it, with any answers that its fit already gave.
struct Prepared {
    model: Model,
    input: Option<Input>,
    seed: u64,
    training_fills: Option<Imputation>,
    outline: Option<Outline>,
}

/// The chains end with it: they hold every unit's state in every training row, and the answers need none of that.
fn train(
    path: &Path,
    verb: &Verb,
    checkpoint: Option<&mut CheckpointFile>,
    clock: &mut Clock,
    report: &mut Report,
) -> Result<Prepared> {
    let options = verb.options();
    let training = Training::read(path, options, checkpoint.as_deref(), &mut report.notices)?;
    let form = training.form();
    let read = |path| Input::read(path, options, Some(&form), training.data.schema(), &mut report.notices);
    let input = verb.input().map(read).transpose()?;
    clock.reserve_time_to_write();

    let fit_share = 1.0 - clock::VERDICT_SHARE - verb.share_of_time(&training.data, input.as_ref())?;
    let (run, seed) = fitting::fit(options, clock, fit_share, &training.data, checkpoint)?;
    let summary = clock.time_for_verdict().map_or_else(|| run.summary(), |limit| run.summary_within(limit));
    report.add_kernels(&run);
    let note = Note { form: Some(form), fit: Some(FitReport::of(&run, &summary, seed)) };
    Ok(Prepared {
        model: Model { posterior: run.posterior()?, note },
        input: Some(input.unwrap_or_else(|| training.into_input())),
        seed,
        // A run that was too short to read the rows leaves them to a query.
        training_fills: if verb.fills_training_rows() { run.imputation(verbs::COVERAGE).ok() } else { None },
        outline: summary.verdict.and_then(|verdict| verdict.outline),
    })
}

fn load(path: &Path, verb: &Verb, clock: &mut Clock, report: &mut Report) -> Result<Prepared> {
    let (options, model) = (verb.options(), Model::load(path)?);
    let schema = model.posterior.schema()?;
    let read = |path| Input::read(path, options, model.note.form.as_ref(), schema, &mut report.notices);
    let input = verb.input().map(read).transpose()?;
    clock.reserve_time_to_write();
    Ok(Prepared { model, input, seed: options.seed_or_random(), training_fills: None, outline: None })
}

//! The `cibp` command: fits a table or a stack of images, then fills its gaps, draws new rows, scores rows or outlines its causes.

// These macros panic on a closed pipe, which must not cost the answers.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod checkpoint;
mod clock;
mod columns;
mod dialect;
mod fitting;
mod input;
mod model;
mod options;
mod outputs;
mod progress;
mod report;
mod training;
mod verbs;

use std::process::ExitCode;

use cibp::prelude::*;
use clap::Parser;

use checkpoint::CheckpointFile;
use clock::Clock;
use input::Input;
use model::Model;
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
    let mut training_fills = None;
    let (model, input, seed) = match (&options.train, &options.model) {
        (Some(path), _) => {
            let training = Training::read(path, options, checkpoint.as_ref(), &mut report)?;
            let read = |path| {
                Input::read(path, options, Some(&training.form()), training.data.schema(), &mut report)
            };
            let input = verb.input().map(read).transpose()?;
            clock.reserve_time_to_write();
            let fit_share =
                1.0 - clock::VERDICT_SHARE - verb.share_of_time(&training.data, input.as_ref())?;
            let (run, seed) = fitting::fit(options, &clock, fit_share, &training.data, checkpoint.as_mut())?;
            // The chains hold every unit's state in every training row, and the answers need none of it.
            let model = Model::of(&run, seed, training.form(), clock.time_for_verdict())?;
            report.add_kernels(&run);
            // A run that was too short to read the rows leaves them to a query.
            training_fills =
                verb.fills_training_rows().then(|| run.imputation(verbs::COVERAGE).ok()).flatten();
            (model, Some(input.unwrap_or_else(|| training.into_input())), seed)
        }
        (None, path) => {
            let model = Model::load(path.as_deref().ok_or("give --train or --model")?)?;
            let schema = model.posterior.schema()?;
            let read = |path| Input::read(path, options, model.note.form.as_ref(), schema, &mut report);
            let input = verb.input().map(read).transpose()?;
            clock.reserve_time_to_write();
            (model, input, options.seed_or_random())
        }
    };
    model.note.fit.iter().flat_map(|fit| &fit.warnings).for_each(|warning| report.warn(warning));
    if let Some(input) = &input {
        report.warn_of_cells_set_aside(input, model.posterior.schema()?)?;
    }
    if let Some(path) = &options.save_model {
        model.save(path)?;
    }

    let rng = StdRng::seed_from_u64(seed);
    let done = verb.answer(
        Job { model: &model, out: &options.out, clock, rng, training_fills, report: &mut report },
        input.as_ref(),
    )?;
    report.write(&model, input.as_ref(), seed, &options.out)?;
    say(format_args!("{done}; see {}", options.out.display()));
    Ok(())
}

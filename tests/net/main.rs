//! The net and its posterior, through the public interface.

mod anomalies;
mod censoring;
mod columns;
mod comparison;
mod confirmatory;
mod coverage;
mod densities;
mod fits;
mod inputs;
mod outlines;
mod own_loop;
mod planted;
mod queries;
mod recovery;
mod settings;
mod single_units;
mod starts;
mod support;
mod verdicts;
mod weak_effects;

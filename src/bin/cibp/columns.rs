//! The flags that declare columns.

use std::collections::HashSet;

use cibp::io::csv::ColumnType;
use cibp::prelude::*;
use clap::Args;

const KINDS: [ColumnKind; 8] = [
    ColumnKind::Real,
    ColumnKind::Positive,
    ColumnKind::Count,
    ColumnKind::Ordinal,
    ColumnKind::Binary,
    ColumnKind::Categorical,
    ColumnKind::NumericInput,
    ColumnKind::CategoricalInput,
];

#[derive(Args)]
#[command(next_help_heading = "Columns, each flag as often as needed")]
pub struct Declarations {
    /// One of real, positive, count, ordinal (of numbers), binary, categorical, numeric-input and categorical-input [default: inferred]
    #[arg(long, value_name = "COLUMN=KIND", value_parser = parse_kind)]
    kind: Vec<Declaration>,
    /// Numbers between two ends
    #[arg(long, value_name = "COLUMN=LOW,HIGH", value_parser = parse_bounds)]
    bounds: Vec<Declaration>,
    /// Ordered levels, lowest first. Put one that holds a comma in double quotes
    #[arg(long, value_name = "COLUMN=A,B,...", value_parser = parse_order)]
    order: Vec<Declaration>,
    /// Categories that differ if their text does at all
    #[arg(long, value_name = "COLUMN", value_parser = read_as(ColumnType::ExactLabels))]
    exact_labels: Vec<Declaration>,
    /// Leaves a column out of the model. It is copied to the answers unchanged
    #[arg(long, value_name = "COLUMN", value_parser = read_as(ColumnType::PassThrough))]
    ignore: Vec<Declaration>,
}

#[derive(Clone)]
pub struct Declaration {
    pub column: String,
    pub read_as: ColumnType,
    pub spec: Option<ColumnSpec>,
}

impl Declarations {
    pub fn all(&self) -> Result<Vec<&Declaration>, String> {
        let Self { kind, bounds, order, exact_labels, ignore } = self;
        let all: Vec<_> = [kind, bounds, order, exact_labels, ignore].into_iter().flatten().collect();
        let mut seen = HashSet::new();
        match all.iter().find(|declaration| !seen.insert(&declaration.column)) {
            Some(again) => Err(format!("column {:?} is declared twice; give it one flag", again.column)),
            None => Ok(all),
        }
    }
}

type Parsed = Result<Declaration, &'static str>;

fn declare(column: &str, read_as: ColumnType, spec: impl Into<ColumnSpec>) -> Parsed {
    Ok(Declaration { column: column.into(), read_as, spec: Some(spec.into()) })
}

fn read_as(read_as: ColumnType) -> impl Fn(&str) -> Parsed + Clone {
    move |column| Ok(Declaration { column: column.into(), read_as, spec: None })
}

fn parse_kind(text: &str) -> Parsed {
    let (column, name) = text.rsplit_once('=').ok_or("it must be COLUMN=KIND")?;
    match KINDS.into_iter().find(|kind| kind.to_string() == name.replace('-', " ")) {
        Some(kind @ (ColumnKind::Binary | ColumnKind::Categorical | ColumnKind::CategoricalInput)) => {
            declare(column, ColumnType::Labels, kind)
        }
        Some(kind) => declare(column, ColumnType::Numbers, kind),
        None => Err(
            "the kinds are real, positive, count, ordinal, binary, categorical, numeric-input and categorical-input; see also --bounds and --order",
        ),
    }
}

fn parse_bounds(text: &str) -> Parsed {
    let parts = || {
        let (column, ends) = text.rsplit_once('=')?;
        let (lower, upper) = ends.split_once(',')?;
        Some((column, lower.trim().parse().ok()?, upper.trim().parse().ok()?))
    };
    let (column, lower, upper) = parts().ok_or("it must be COLUMN=LOW,HIGH, such as share=0,0.5")?;
    declare(column, ColumnType::Numbers, ColumnKind::Bounded { lower, upper })
}

fn parse_order(text: &str) -> Parsed {
    let usage = "it must be COLUMN=A,B,... with at least two levels";
    let (column, list) = text.split_once('=').ok_or(usage)?;
    let mut reader = csv::ReaderBuilder::new().trim(csv::Trim::All).from_reader(list.as_bytes());
    let levels = reader.headers().ok().filter(|levels| levels.len() > 1).ok_or(usage)?;
    let ordinal = ColumnSpec::new(ColumnKind::Ordinal);
    match levels.iter().map(str::parse).collect::<Result<Vec<f64>, _>>() {
        Ok(numbers) if numbers.is_sorted() => declare(column, ColumnType::Numbers, ordinal.levels(numbers)),
        _ => declare(column, ColumnType::Labels, ordinal.labels(levels)),
    }
}

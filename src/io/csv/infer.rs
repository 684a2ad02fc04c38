//! Judges from its cells what a column holds.

use std::collections::HashSet;

use super::column::{MAX_CATEGORIES, Role};
use super::labels::fold;
use super::missing::Missing;
use super::number::parse_either_way;
use super::{ColumnType, Reason};

/// So few values are categories however rarely they repeat, and even if most are numbers, as in 0, 1, 2, 3+.
const FEW_CATEGORIES: usize = 12;
const MONTHS: &str = "january february march april may june july august september october november december";

pub(super) fn infer_role(name: &str, cells: &[impl AsRef<str>], missing: &Missing) -> Role {
    let cells = || cells.iter().map(AsRef::as_ref);
    let observed = || cells().filter(|cell| !missing.among_numbers(cell));
    let words = observed().filter(|cell| parse_either_way(cell).is_none()).count();
    let numbers = observed().count() - words;
    let mostly_numbers = numbers > 0 && numbers >= words;
    // A few words are typos, which reading the column as numbers will name.
    if mostly_numbers && words <= 2.max(numbers / 20) {
        if counts_rows(cells()) {
            return Role::Passed(Reason::Identifiers);
        }
        let codes = observed().map(without_point_nought);
        let all_digits = codes.clone().all(|cell| cell.bytes().all(|byte| byte.is_ascii_digit()));
        if !(all_digits && (names_an_identifier(name) || are_padded_codes(codes))) {
            return ColumnType::Numbers.into();
        }
    }

    let present = || cells().filter(|cell| !missing.anywhere(cell));
    let count = present().count();
    let spellings: HashSet<&str> = present().collect();
    let distinct = spellings.into_iter().map(fold).collect::<HashSet<_>>().len();
    let most = |is: fn(&str) -> bool| 2 * present().filter(|cell| is(cell)).count() > count;
    let never_repeats = distinct == count && (count >= 6 || names_an_identifier(name));
    let rarely_repeats = never_repeats || (distinct > FEW_CATEGORIES && 2 * distinct > count);
    Role::Passed(match () {
        () if count == 0 => Reason::Empty,
        () if most(is_date_or_time) => Reason::Dates,
        () if mostly_numbers && words > 0 && distinct > FEW_CATEGORIES => Reason::NumbersAndText,
        () if rarely_repeats && most(|cell| cell.contains(' ')) => Reason::FreeText,
        () if rarely_repeats => Reason::Identifiers,
        () if distinct > MAX_CATEGORIES => Reason::TooManyCategories,
        () => return ColumnType::Labels.into(),
    })
}

/// Whether the cells are 0, 1, 2, … or 1, 2, 3, …, for longer than chance would allow.
fn counts_rows<'a>(cells: impl ExactSizeIterator<Item = &'a str> + Clone) -> bool {
    let counts_from = |start: usize| {
        cells.clone().zip(start..).all(|(cell, count)| without_point_nought(cell).parse() == Ok(count))
    };
    cells.len() >= 20 && (counts_from(0) || counts_from(1))
}

/// pandas writes whole numbers as `1001.0` once their column has had a gap.
fn without_point_nought(cell: &str) -> &str {
    cell.strip_suffix(".0").or(cell.strip_suffix(",0")).unwrap_or(cell)
}

fn names_an_identifier(name: &str) -> bool {
    let folded = fold(name);
    let last_word = folded.rsplit([' ', '_', '.', '-']).next();
    let ends_camel_case = ["Id", "ID"]
        .iter()
        .any(|ending| name.strip_suffix(ending).is_some_and(|stem| stem.ends_with(char::is_lowercase)));
    last_word == Some("id") || ends_camel_case || matches!(&*folded, "rownames" | "unnamed: 0")
}

/// Digits of one length with leading zeros, such as postcodes.
fn are_padded_codes<'a>(mut cells: impl Iterator<Item = &'a str> + Clone) -> bool {
    let padded = cells.clone().find(|cell| cell.len() >= 3 && cell.starts_with('0'));
    padded.is_some_and(|padded| cells.all(|cell| cell.len() == padded.len()))
}

/// Recognises the shape only. Such cells are never interpreted, so the order of day and month does not matter.
fn is_date_or_time(cell: &str) -> bool {
    let is_digits = |part: &str, lengths: &[usize]| {
        lengths.contains(&part.len()) && part.bytes().all(|b| b.is_ascii_digit())
    };
    let first_word = cell.split([' ', 'T']).next().unwrap_or_default();
    let is_date = ['-', '/', '.'].iter().any(|&mark| match first_word.split(mark).collect::<Vec<_>>()[..] {
        [year, month] => mark != '.' && is_digits(year, &[4]) && is_digits(month, &[2]),
        [first, month, last] => {
            is_digits(first, &[1, 2, 4]) && is_digits(month, &[1, 2]) && is_digits(last, &[1, 2, 4])
        }
        _ => false,
    });
    let is_time = first_word.split_once(':').is_some_and(|(hour, rest)| {
        is_digits(hour, &[1, 2]) && rest.get(..2).is_some_and(|minute| is_digits(minute, &[2]))
    });
    let words = || cell.split([' ', '-', '/', ',', '.']).filter(|word| !word.is_empty());
    let is_month = |word: &str| {
        word.len() >= 3 && MONTHS.split(' ').any(|month| month.starts_with(&word.to_lowercase()))
    };
    is_date
        || is_time
        || (words().count() <= 6 && words().any(is_month) && words().any(|word| is_digits(word, &[2, 4])))
}

//! The columns of a roster that say whose each row is.

use std::sync::Arc;

use smallvec::SmallVec;

use super::cell::{Cells, has_digit};
use super::{Headings, RowOwner};
use crate::extract::people::Fit;
use crate::extract::words::Classes;
use crate::extract::words::classes::*;
use crate::extract::words::key::key_of;
use crate::read::Row;

pub(super) struct PeopleColumns {
    /// One column, or the given and the family name.
    pub name: SmallVec<[u32; 2]>,
    /// Numbers, addresses or logins. Unless the directory knows them, they only tell rows apart.
    identifier: Option<u32>,
}

pub(super) fn starts_with_person<'a>(row: impl Iterator<Item = (u32, &'a str)>, cells: &mut Cells<'_>) -> bool {
    let first: SmallVec<[&str; 4]> = row.take(4).map(|(_, text)| text).collect();
    first.iter().any(|text| cells.is_person(text))
        || first.windows(2).any(|pair| is_split_name(pair[0], pair[1], cells))
}

fn is_split_name(one: &str, other: &str, cells: &mut Cells<'_>) -> bool {
    other.starts_with(char::is_alphabetic)
        && one.len() + other.len() < 60
        && matches!(cells.name(&format!("{one} {other}")), Some(Fit::Full(_)))
}

/// Whether at least half of a column's cells pass the test.
fn mostly(sample: &[Row<'_>], column: u32, mut test: impl FnMut(Row<'_>, &str) -> bool) -> bool {
    let filled = sample.iter().filter_map(|row| Some((*row, row.get(column)?)));
    let passed = filled.clone().filter(|&(row, text)| test(row, text)).count();
    passed > 0 && passed * 2 >= filled.count()
}

impl PeopleColumns {
    pub fn find(sample: &[Row<'_>], columns: &[u32], headings: &Headings, cells: &mut Cells<'_>) -> Option<Self> {
        let heading = |column: u32| headings.of(column).unwrap_or_default();
        let own: Vec<u32> =
            columns.iter().copied().filter(|&column| !heading(column).has(OTHER_PERSON_HEADING)).collect();
        let name = name_columns(sample, &own, heading, cells);
        let others = || own.iter().copied().filter(|column| !name.contains(column));
        let listed = others().find(|&column| mostly(sample, column, |_, text| cells.identified(text).is_some()));
        let identifier = listed.or_else(|| {
            others().find(|&column| {
                heading(column).has(PERSON_HEADING)
                    && !heading(column).has(GENERIC_PERSON)
                    && mostly(sample, column, |_, text| has_digit(text))
            })
        });
        let labels = name.first().is_some_and(|&column| {
            mostly(sample, column, |_, text| cells.is_label(text) && cells.name(text).is_none())
        });
        ((!name.is_empty() || identifier.is_some()) && !labels).then_some(Self { name, identifier })
    }

    /// The cell that stands for the row's owner.
    pub fn label<'a>(&self, row: Row<'a>) -> Option<(u32, &'a str)> {
        self.name.iter().rev().chain(&self.identifier).find_map(|&column| Some((column, row.get(column)?)))
    }

    /// The row's owner, and what the row calls them.
    pub fn owner(&self, row: Row<'_>, cells: &mut Cells<'_>) -> Option<(RowOwner, Option<Arc<str>>)> {
        let parts: SmallVec<[&str; 2]> = self.name.iter().filter_map(|&column| row.get(column)).collect();
        let name: Option<Arc<str>> = match parts.as_slice() {
            [] => None,
            [whole] => Some((*whole).into()),
            parts => Some(parts.join(" ").into()),
        };
        let number = self.identifier.and_then(|column| row.get(column));
        let anonymous = || {
            number
                .filter(|number| has_digit(number) && (name.is_none() || number.len() > 4))
                .map(|number| RowOwner::Stranger(key_of(number)))
        };
        let owner = number
            .and_then(|number| cells.identified(number))
            .or_else(|| match cells.named(name.as_deref()?) {
                listed @ Some(RowOwner::Listed(_)) => listed,
                // A column headed "Student" or "Username" may hold logins.
                other => cells.identified(name.as_deref()?).or(other),
            })
            .or_else(anonymous)?;
        Some((owner, name))
    }
}

fn name_columns(
    sample: &[Row<'_>],
    columns: &[u32],
    heading: impl Fn(u32) -> Classes,
    cells: &mut Cells<'_>,
) -> SmallVec<[u32; 2]> {
    let worded = |column: u32| {
        mostly(sample, column, |_, text| {
            text.starts_with(char::is_alphabetic) && !has_digit(text) && !text.contains('@')
        })
    };
    let headed = |class: Classes, except: Option<u32>| {
        columns.iter().copied().find(|&column| heading(column).has(class) && Some(column) != except && worded(column))
    };
    if let Some(family) =
        headed(FAMILY_HEADING, None).filter(|&column| mostly(sample, column, |_, text| cells.name(text).is_some()))
    {
        return headed(GIVEN_HEADING, Some(family))
            .or_else(|| headed(NAME_HEADING, Some(family)))
            .into_iter()
            .chain([family])
            .collect();
    }
    let full = columns.iter().copied().filter(|&column| mostly(sample, column, |_, text| cells.is_full_name(text)));
    if let Some(whole) = full.min_by_key(|&column| !heading(column).has(PERSON_HEADING)) {
        return SmallVec::from_slice(&[whole]);
    }
    let splits = |pair: &&[u32]| {
        mostly(sample, pair[0], |row, text| row.get(pair[1]).is_some_and(|next| is_split_name(text, next, cells)))
    };
    if let Some(pair) = columns.windows(2).take(6).find(splits) {
        return SmallVec::from_slice(pair);
    }
    // "Name" heads lists of things too, so it takes names that are known to be people's.
    let of_people =
        |&column: &u32| mostly(sample, column, |_, text| cells.name(text).is_some() && cells.has_given_name());
    headed(PERSON_HEADING, None)
        .or_else(|| headed(NAME_HEADING | GIVEN_HEADING, None).filter(of_people))
        .into_iter()
        .collect()
}

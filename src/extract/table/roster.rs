//! A table whose rows are people: a class list, a payroll, a list of patients.

use std::sync::Arc;

use super::cell::{Cells, has_digit, person_headings};
use super::column::{self, Background, Ground};
use super::people::{PeopleColumns, starts_with_person};
use super::{CellFact, Grid, Headings, NO_HEADINGS, RowOwner, push_cells, push_row};
use crate::extract::findings::only_thing;
use crate::extract::page::{Page, Setting};
use crate::extract::walk::Walker;
use crate::extract::words::Classes;
use crate::extract::words::classes::{LISTED, SUMMARY_LABEL};
use crate::read::Row;

const SAMPLE: usize = 24;
/// Without a header, fewer rows than this may as well be a form, which the model reads better.
const FEWEST_UNHEADED: usize = 3;
/// How many tokens from the top of the page, and from just above the table, say what it is about.
const CONTEXT: (usize, usize) = (120, 40);

pub(super) struct Roster {
    first_row: usize,
    headings: Headings,
    people: PeopleColumns,
    /// By column: the recogniser, and how it is known.
    values: Vec<(u32, usize, Ground)>,
    context: Classes,
    about: Option<Arc<str>>,
}

impl Roster {
    /// The roster whose header, or whose first row where it has none, is row `at`. `headings` are that row's.
    pub fn at(
        walker: &Walker<'_>,
        grid: &Grid<'_>,
        at: usize,
        mut headings: Option<Headings>,
        cells: &mut Cells<'_>,
    ) -> Option<Self> {
        let table = &grid.table;
        let mut first_row = at + usize::from(headings.is_some());
        if let Some(upper) = &mut headings
            && first_row + 1 < table.len()
            && let Some(lower) = second_header_row(table.row(first_row), upper, cells)
        {
            *upper = merged(upper, &lower);
            first_row += 1;
        } else if headings.is_none() && !starts_with_person(table.row(at).cells(), cells) {
            return None;
        }
        let mut sample: Vec<Row<'_>> = (first_row..table.len()).take(SAMPLE).map(|row| table.row(row)).collect();
        let (headed, mut headings) = (headings.is_some(), headings.unwrap_or_default());
        // "Points possible" right under the header says what the columns that it fills hold.
        for row in (at + 1..table.len()).take(SAMPLE).map(|row| table.row(row)) {
            let Some(label) = summary_label(row, cells) else { break };
            let filled = headings.0.iter_mut().filter(|(column, _)| row.get(*column).is_some_and(has_digit));
            filled.for_each(|(_, classes)| *classes |= label & walker.scene.vocabulary.headings);
        }
        sample.retain(|row| summary_label(*row, cells).is_none());
        // The columns' content is sampled further down, so that one that starts empty is not passed over.
        let spread = (first_row..table.len()).skip(SAMPLE).step_by(1 + table.len() / SAMPLE).map(|row| table.row(row));
        let columns = sorted(
            sample
                .iter()
                .copied()
                .chain(spread.clone())
                .flat_map(|row| row.cells().map(|(column, _)| column))
                .chain(headings.0.iter().map(|&(column, _)| column)),
        );
        let people = PeopleColumns::find(&sample, &columns, &headings, cells)?;
        let owned: Vec<_> =
            sample.iter().copied().chain(spread).filter_map(|row| Some((row, people.owner(row, cells)?.0))).collect();
        let first_owned = sample.iter().filter(|row| owned.iter().any(|(own, _)| own.number == row.number)).count();
        if first_owned == 0 || !headed && (first_owned < FEWEST_UNHEADED || first_owned * 4 < sample.len() * 3) {
            return None;
        }
        let listed: Vec<_> = owned
            .iter()
            .filter_map(|&(_, owner)| if let RowOwner::Listed(person) = owner { Some(person) } else { None })
            .collect();
        let page = &walker.page;
        let (title, around) = surroundings(page);
        let title = title | cells.classes(&table.section);
        // A column such as "type of ID" says what the next one holds.
        let first_cells = owned.iter().take(3).flat_map(|(row, _)| row.cells());
        let first_cells = first_cells.filter(|(column, text)| text.len() < 24 && !people.name.contains(column));
        let around = around | title | first_cells.map(|(_, text)| cells.classes(text)).collect();
        let value = |&column: &u32| {
            let mut texts: Vec<&str> = owned.iter().filter_map(|(row, _)| row.get(column)).collect();
            if texts.is_empty() {
                texts.extend((first_row..table.len()).filter_map(|row| table.row(row).get(column)).take(SAMPLE));
            }
            let heading = headed.then(|| headings.of(column).unwrap_or_default());
            let others =
                headings.0.iter().take(SAMPLE).filter(|&&(other, _)| other != column).map(|&(_, classes)| classes);
            let background = Background { title, context: around | others.collect(), people: &listed };
            column::attribute(cells, heading, &texts, &background)
                .map(|(attribute, ground)| (column, attribute, ground))
        };
        let values = columns.iter().filter(|column| !people.name.contains(column)).filter_map(value).collect();
        let context = around | headings.all();
        Some(Self {
            first_row,
            headings,
            people,
            values,
            context,
            about: only_thing(&walker.scene, page, 0..page.tokens.len()),
        })
    }

    /// Reads rows from the header's until another header starts, and returns that row.
    pub fn read(
        &self,
        walker: &mut Walker<'_>,
        grid: &Grid<'_>,
        header: usize,
        voice: usize,
        cells: &mut Cells<'_>,
    ) -> usize {
        (header..self.first_row).for_each(|row| push_row(walker, grid, row, &NO_HEADINGS, voice));
        let mut previous = None;
        for at in self.first_row..grid.table.len() {
            let row = grid.table.row(at);
            let (label, found) = (self.people.label(row), self.people.owner(row, cells));
            let heads = |header: Headings| header.all().has(person_headings()) || found.is_none() && label.is_some();
            let mut labelled = || found.is_none() || label.is_some_and(|(_, text)| cells.is_label(text));
            if at > self.first_row
                && !matches!(found, Some((RowOwner::Listed(_), _)))
                && labelled()
                && cells.header(row).is_some_and(heads)
            {
                return at;
            }
            // A name written once above several rows covers them, but a row of totals has none either.
            let continued = label.is_none()
                && row.cells().any(|(_, text)| text.starts_with(char::is_alphabetic))
                && !row.cells().any(|(_, text)| cells.classes(text).has(SUMMARY_LABEL));
            previous = found.zip(label).map(|(found, label)| (found, at, label)).or(previous.filter(|_| continued));
            let Some(((owner, called), named_in, (column, name))) = &previous else {
                // The figures of a row such as "Average" are nobody's.
                let sums_up = label.is_some_and(|(_, text)| cells.classes(text).has(SUMMARY_LABEL));
                let kept = grid.distinct_cells(at).filter(|(_, text)| !sums_up || text.len() > 8);
                push_cells(walker, grid, at, kept, &self.headings, voice, true);
                continue;
            };
            let rest = self.row(walker, grid, at, *owner, called.as_ref(), cells);
            if !rest.is_empty() {
                walker.push(name, grid.span(*named_in, *column, 0..name.len()), Setting::RowOwner(*owner), voice);
                push_cells(walker, grid, at, rest.into_iter(), &self.headings, voice, false);
            }
        }
        grid.table.len()
    }

    /// Reports the row's values, and returns the cells that the model should read, such as remarks.
    fn row<'g>(
        &self,
        walker: &mut Walker<'_>,
        grid: &'g Grid<'_>,
        at: usize,
        owner: RowOwner,
        called: Option<&Arc<str>>,
        cells: &mut Cells<'_>,
    ) -> Vec<(u32, &'g str)> {
        let (scene, mut rest) = (walker.scene, Vec::new());
        for (column, text) in grid.table.row(at).cells() {
            if self.people.name.contains(&column)
                && text.len() < 40
                && !text.contains(|letter: char| letter == '(' || letter.is_ascii_digit())
            {
                continue;
            }
            cells.load(text);
            let heading = self.headings.of(column).unwrap_or_default();
            let mut explained = 0;
            if let Ok(found) = self.values.binary_search_by_key(&column, |&(column, ..)| column) {
                let (_, attribute, ground) = self.values[found];
                let recogniser = &scene.vocabulary.recognisers[attribute];
                for bytes in column::values(cells, text, recogniser, heading.has(recogniser.headings)) {
                    let (value, about) = (&text[bytes.clone()], self.about.as_ref());
                    explained += bytes.len();
                    // A number belongs to whom the directory says, even in another person's row.
                    let listing = cells
                        .candidates
                        .first()
                        .and_then(|own| own.listing)
                        .filter(|own| own.attribute == recogniser.attribute && recogniser.sure.has(LISTED));
                    let own = listing.map_or(owner, |listing| RowOwner::Listed(listing.owner));
                    let called = called.filter(|_| own == owner);
                    walker.visitor.cell(CellFact {
                        owner: own,
                        called,
                        attribute,
                        value,
                        confidence: ground.confidence(),
                        about,
                        span: grid.span(at, column, bytes),
                    });
                }
            }
            let remark = cells.tokens.len() > 3 && explained * 2 < text.len();
            let evident = |candidate| {
                scene.vocabulary.recognisers.iter().any(|own| {
                    scene.kinds(candidate, own).has(
                        if heading.has(own.not_headings)
                            || heading.has(own.weak_headings) && !self.context.has(own.context)
                        {
                            own.sure
                        } else {
                            own.anywhere
                        },
                    )
                })
            };
            if remark && !cells.candidates.is_empty() || explained == 0 && cells.candidates.iter().any(evident) {
                rest.push((column, text));
            }
        }
        rest
    }
}

/// The classes of the row's first cell, if that is a label such as "Average" and not a person.
fn summary_label(row: Row<'_>, cells: &mut Cells<'_>) -> Option<Classes> {
    let (_, text) = row.cells().next()?;
    Some(cells.classes(text)).filter(|classes| classes.has(SUMMARY_LABEL) && cells.name(text).is_none())
}

/// The classes of the page's subject and file name, and of the text at its top and just above the table.
fn surroundings(page: &Page) -> (Classes, Classes) {
    let titles = page.passages.iter().take(3).filter(|passage| passage.setting.is_title());
    let title = titles.flat_map(|passage| &page.tokens[passage.tokens.clone()]).map(|token| token.classes).collect();
    let around = page.tokens.iter().take(CONTEXT.0).chain(page.tokens.iter().rev().take(CONTEXT.1));
    (title, around.map(|token| token.classes).collect())
}

fn sorted(columns: impl Iterator<Item = u32>) -> Vec<u32> {
    columns.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

/// The lower row of a header in two. It may be all of "1", "2", "/20", and then has nothing under the names.
fn second_header_row(row: Row<'_>, upper: &Headings, cells: &mut Cells<'_>) -> Option<Headings> {
    let name_column = upper.0.iter().find(|(_, classes)| classes.has(person_headings())).map(|&(column, _)| column);
    let nameless = name_column
        .is_some_and(|column| row.get(column).is_none_or(|text| cells.is_label(text) && cells.name(text).is_none()));
    let short = row.cells().all(|(_, text)| text.len() <= 24 && cells.identified(text).is_none());
    let header =
        cells.header(row).filter(|header| nameless || name_column.is_none() && header.all().has(person_headings()));
    header.or_else(|| (nameless && short).then(|| cells.headings(row)))
}

/// A heading of the upper row spans the columns up to the next, as it does when its cell was merged.
fn merged(upper: &Headings, lower: &Headings) -> Headings {
    let above = |column: u32| {
        upper.0[..upper.0.partition_point(|&(own, _)| own <= column)]
            .last()
            .map_or(Classes::NONE, |&(_, classes)| classes)
    };
    let heading = |column: u32| match lower.of(column) {
        Some(own) if own.has(person_headings()) => own,
        Some(own) => own | above(column).without(person_headings()),
        None => above(column),
    };
    Headings(
        sorted(upper.0.iter().chain(&lower.0).map(|&(column, _)| column))
            .into_iter()
            .map(|column| (column, heading(column)))
            .collect(),
    )
}

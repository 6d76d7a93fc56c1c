//! A table, and where each of its cells stands in the reading.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;

use super::cell::{Cells, person_headings};
use super::people::starts_with_person;
use crate::extract::fact::Span;
use crate::read::Table;

pub struct Grid<'a> {
    pub table: Cow<'a, Table>,
    origin: Origin,
}

enum Origin {
    /// The table is this block of the reading.
    Block(Span),
    /// It was put together from cells within this block. By row number and column.
    Cells(Span, HashMap<(u32, u32), Span>),
}

/// A table on its side has a row for each attribute, so it is short.
const MOST_TURNED_ROWS: usize = 200;
const MOST_ABREAST: usize = 16;

impl<'a> Grid<'a> {
    pub fn of(table: &'a Table, origin: Span) -> Self {
        Self { table: Cow::Borrowed(table), origin: Origin::Block(origin) }
    }

    /// From cells in reading order, each with its row number, its column and where it came from.
    pub(super) fn assemble<'b>(
        section: &str,
        block: &Span,
        cells: impl Iterator<Item = (u32, u32, &'b str, Span)>,
    ) -> Self {
        let (mut table, mut origins) = (Table::new(section), HashMap::default());
        for (row, column, text, span) in cells {
            table.push(row, column, text);
            origins.insert((row, column), span);
        }
        Self { table: Cow::Owned(table), origin: Origin::Cells(block.clone(), origins) }
    }

    /// Where these bytes of a cell are.
    pub(super) fn span(&self, row: usize, column: u32, bytes: Range<usize>) -> Span {
        match &self.origin {
            Origin::Block(block) => Span { cell: Some((row, column)), bytes, ..*block },
            Origin::Cells(block, cells) => {
                let cell = cells.get(&(self.table.row(row).number, column)).unwrap_or(block);
                Span { bytes: cell.bytes.start + bytes.start..cell.bytes.start + bytes.end, ..*cell }
            }
        }
    }

    /// A row's cells, with a merged one given once.
    pub(super) fn distinct_cells(&self, row: usize) -> impl Iterator<Item = (u32, &str)> {
        let mut previous = "";
        self.table
            .row(row)
            .cells()
            .filter(move |&(_, text)| std::mem::replace(&mut previous, text) != text || text.len() < 8)
    }

    /// In a table of words alone, a row of values can look like a header. A real one follows a gap or a title.
    pub(super) fn is_fresh(&self, row: usize) -> bool {
        let own = self.table.row(row);
        let above = row.checked_sub(1).map(|above| self.table.row(above));
        above.is_none_or(|above| above.number + 1 < own.number || above.cells().len() != own.cells().len())
    }

    /// Where the header at `at` starts over, with other people under it: the lists that stand side by side,
    /// and their end.
    pub(super) fn abreast(&self, at: usize, cells: &mut Cells<'_>) -> Option<(Vec<Grid<'static>>, usize)> {
        let header = self.table.row(at);
        let (_, first) = header.cells().next()?;
        let again = header.cells().skip(1).filter(|&(_, text)| text == first).map(|(column, _)| column);
        let edges: Vec<u32> = [0].into_iter().chain(again).chain([u32::MAX]).collect();
        let lists = || edges.windows(2).map(|edges| edges[0]..edges[1]);
        let within = |row: usize, columns: Range<u32>| {
            self.table.row(row).cells().filter(move |(column, _)| columns.contains(column))
        };
        let below = at..self.table.len();
        let has_people = |columns: Range<u32>| {
            within(at, columns.clone()).count() > 1
                && below.clone().skip(1).take(3).any(|row| starts_with_person(within(row, columns.clone()), cells))
        };
        if !(2..=MOST_ABREAST).contains(&lists().len()) || !lists().all(has_people) {
            return None;
        }
        let starts_anew = |&row: &usize| self.is_fresh(row) && cells.header(self.table.row(row)).is_some();
        let end = below.clone().skip(2).find(starts_anew).unwrap_or(below.end);
        let list = |rows: Range<usize>, columns: Range<u32>| {
            let own = rows.flat_map(|row| {
                let number = self.table.row(row).number;
                within(row, columns.clone())
                    .map(move |(column, text)| (number, column, text, self.span(row, column, 0..text.len())))
            });
            Grid::assemble(&self.table.section, &self.span(at, columns.start, 0..0), own)
        };
        Some((lists().map(|columns| list(at..end, columns)).collect(), end))
    }

    /// Where the rows from `at` have their labels down the side and people across: those rows turned, and their end.
    pub(super) fn turned(&self, at: usize, cells: &mut Cells<'_>) -> Option<(Grid<'static>, usize)> {
        let first = self.table.row(at);
        let (corner, label) = first.cells().next()?;
        let across = first.cells().len();
        if across < 2 {
            return None;
        }
        let labelled = cells.classes(label).has(person_headings()) && cells.is_label(label);
        let people_follow = first.cells().skip(1).all(|(_, text)| cells.is_person(text));
        let cornerless = people_follow && corner > 0 && cells.is_person(label);
        let of_people = cornerless || people_follow && across > 2 && !cells.is_person(label);
        if !(labelled || of_people)
            || first.cells().skip(1).any(|(_, text)| cells.is_label(text) && !cells.is_person(text))
        {
            return None;
        }
        let side = corner - u32::from(cornerless);
        // Every cell must be a label or stand under a name, or it would go unread.
        let fits =
            |&row: &usize| self.table.row(row).cells().all(|(column, _)| column == side || first.get(column).is_some());
        let end = at + (at..self.table.len()).take(MOST_TURNED_ROWS).take_while(fits).count();
        (at + 1..end)
            .take(8)
            .filter_map(|row| self.table.row(row).get(side))
            .find(|label| cells.is_label(label) && !cells.is_person(label))?;
        let columns = cornerless.then_some(side).into_iter().chain(first.cells().map(|(column, _)| column));
        let turned = columns.flat_map(|column| {
            (at..end).filter_map(move |row| {
                let text = self.table.row(row).get(column)?;
                Some((column + 1, row as u32, text, self.span(row, column, 0..text.len())))
            })
        });
        Some((Grid::assemble(&self.table.section, &self.span(at, corner, 0..0), turned), end))
    }
}

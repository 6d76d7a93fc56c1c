//! Tables. One whose rows are people goes by header and row; any other is read to the model a row at a time.

mod cell;
mod column;
mod grid;
mod people;
mod roster;
mod typed;

use std::sync::Arc;

use cell::Cells;
pub use grid::Grid;
use roster::Roster;
pub use typed::typed;

use super::fact::Span;
use super::page::Setting;
use super::walk::Walker;
use super::words::{Classes, Key};
use crate::directory::PersonId;

/// Whose row it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RowOwner {
    Listed(PersonId),
    /// The key of their name or number.
    Stranger(Key),
}

#[derive(Debug)]
pub struct CellFact<'a> {
    pub owner: RowOwner,
    pub called: Option<&'a Arc<str>>,
    /// The index of the recogniser.
    pub attribute: usize,
    pub value: &'a str,
    pub confidence: f32,
    pub about: Option<&'a Arc<str>>,
    pub span: Span,
}

/// The classes of each column's heading, by column.
#[derive(Debug, Default, Clone)]
struct Headings(Vec<(u32, Classes)>);

static NO_HEADINGS: Headings = Headings(Vec::new());

impl Headings {
    fn of(&self, column: u32) -> Option<Classes> {
        self.0.binary_search_by_key(&column, |&(column, _)| column).ok().map(|at| self.0[at].1)
    }

    fn all(&self) -> Classes {
        self.0.iter().map(|&(_, classes)| classes).collect()
    }
}

/// A roster starts near the top or at a header. Elsewhere one is looked for only now and then, as that is costly.
const TOP: usize = 40;
const NOW_AND_THEN: usize = 64;

pub fn read(walker: &mut Walker<'_>, grid: &Grid<'_>, voice: usize) {
    read_rows(walker, grid, voice, true);
}

/// Lists that stand side by side are split once only, which bounds the depth and the cost.
fn read_rows(walker: &mut Walker<'_>, grid: &Grid<'_>, voice: usize, may_split: bool) {
    let (table, mut cells) = (&grid.table, Cells::new(walker.scene));
    let (mut at, mut headings) = (0, Headings::default());
    while at < table.len() {
        let fresh = grid.is_fresh(at);
        let header = (at < TOP || fresh).then(|| cells.header(table.row(at))).flatten();
        if may_split
            && header.is_some()
            && let Some((lists, end)) = grid.abreast(at, &mut cells)
        {
            lists.iter().for_each(|list| read_rows(walker, list, voice, false));
            at = end;
            continue;
        }
        if at < TOP || at % NOW_AND_THEN == 0 || header.is_some() {
            if let Some((turned, end)) = grid.turned(at, &mut cells)
                && let labels = turned.table.row(0)
                // One label alone would pass for a title.
                && let labels = cells.header(labels).or_else(|| (labels.cells().len() == 1).then(|| cells.headings(labels)))
                && let Some(roster) = Roster::at(walker, &turned, 0, labels, &mut cells)
            {
                let read = roster.read(walker, &turned, 0, voice, &mut cells);
                (read..turned.table.len()).for_each(|row| push_row(walker, &turned, row, &NO_HEADINGS, voice));
                at = end;
                continue;
                // Rows under a header that names no owner are not a roster that lacks one.
            } else if (header.is_some() || fresh || headings.0.is_empty())
                && let own = if at < TOP || fresh { header.clone() } else { cells.header(table.row(at)) }
                && let Some(roster) = Roster::at(walker, grid, at, own, &mut cells)
            {
                at = roster.read(walker, grid, at, voice, &mut cells);
                continue;
            }
        }
        match header.filter(|_| fresh && (headings.0.is_empty() || at < TOP)) {
            Some(header) => {
                push_row(walker, grid, at, &NO_HEADINGS, voice);
                headings = header;
            }
            None => push_row(walker, grid, at, &headings, voice),
        }
        at += 1;
    }
}

/// Adds a row to the page as one sentence.
fn push_row(walker: &mut Walker<'_>, grid: &Grid<'_>, row: usize, headings: &Headings, voice: usize) {
    push_cells(walker, grid, row, grid.distinct_cells(row), headings, voice, true);
}

/// A longer cell holds sentences of its own.
const LONGEST_CELL: usize = 200;

fn push_cells<'a>(
    walker: &mut Walker<'_>,
    grid: &Grid<'_>,
    row: usize,
    cells: impl Iterator<Item = (u32, &'a str)>,
    headings: &Headings,
    voice: usize,
    mut opens_row: bool,
) {
    for (column, text) in cells {
        let prose = text.len() > LONGEST_CELL;
        let setting = if prose {
            Setting::Prose
        } else {
            Setting::Cell { heading: headings.of(column).unwrap_or_default(), opens_row }
        };
        walker.push(text, grid.span(row, column, 0..text.len()), setting, voice);
        opens_row = prose;
    }
}

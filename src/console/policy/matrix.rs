//! The access matrix as a table, with what differs from an earlier one marked.

use askama::Template;

use crate::console::page::words;
use crate::policy::tools::{Cell, Matrix, MatrixRow};

#[derive(Template)]
#[template(path = "matrix.html", config = "src/console/askama.toml")]
pub struct Table {
    pub matrix: Matrix,
    pub before: Option<Matrix>,
}

/// Notes are numbered anew in each matrix, so cells are compared by their notes' words.
fn meaning<'a>(matrix: &'a Matrix, cell: &'a Cell) -> (std::mem::Discriminant<Cell>, Vec<&'a str>) {
    let numbers = if let Cell::If(numbers) = cell { &numbers[..] } else { &[] };
    let mut notes: Vec<_> = numbers.iter().map(|number| matrix.notes[number - 1].as_str()).collect();
    notes.sort_unstable();
    (std::mem::discriminant(cell), notes)
}

impl Table {
    fn is_changed(&self, row: &MatrixRow, column: usize) -> bool {
        self.before.as_ref().is_some_and(|before| {
            let old = before.rows().find(|old| old.who == row.who).map_or(&Cell::Blank, |old| &old.cells[column]);
            meaning(before, old) != meaning(&self.matrix, &row.cells[column])
        })
    }

    pub fn changes(&self) -> usize {
        self.matrix.rows().map(|row| (0..row.cells.len()).filter(|&column| self.is_changed(row, column)).count()).sum()
    }
}

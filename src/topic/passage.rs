//! How text is cut into overlapping passages, the same for learning and for matching.

use std::ops::Range;

use crate::read::{Block, Part, PartKind, Reading};
use crate::terms::{Term, terms};

/// In words. Each passage starts halfway through the one before.
pub const LENGTH: usize = 160;

/// The parts that are read as one: a body with its subject, or an attachment with its name.
pub fn stretches(reading: &Reading) -> impl Iterator<Item = Range<usize>> {
    let is_title = |part: &Part| matches!(part.kind, PartKind::Subject | PartKind::FileName);
    reading.parts.split_inclusive(move |part| !is_title(part)).scan(0, |start, parts| {
        let range = *start..*start + parts.len();
        *start = range.end;
        Some(range)
    })
}

/// Each running text and each cell, in order.
pub fn for_each_text<'a>(parts: impl IntoIterator<Item = &'a Part>, mut visit: impl FnMut(&'a str)) {
    for block in parts.into_iter().flat_map(|part| &part.blocks) {
        match block {
            Block::Text(text) => visit(&text.text),
            Block::Table(table) => table.rows().flat_map(|row| row.cells()).for_each(|(_, cell)| visit(cell)),
        }
    }
}

/// Figures say nothing of the subject, and are the first thing that is changed in a copy.
pub fn words(text: &str) -> impl Iterator<Item = Term> {
    terms(text).filter(|term| !(term.head as u8).is_ascii_digit())
}

/// Takes a stream of words, and holds no more than one passage of it.
pub struct Cutter<T> {
    held: Vec<T>,
}

impl<T> Cutter<T> {
    pub fn new() -> Self {
        Self { held: Vec::with_capacity(LENGTH) }
    }

    #[inline]
    pub fn push(&mut self, word: T, take: impl FnOnce(&[T])) {
        if self.held.len() == LENGTH {
            take(&self.held);
            self.held.drain(..LENGTH / 2);
        }
        self.held.push(word);
    }

    /// Gives the last passage, and is then ready for another stream.
    pub fn finish(&mut self, take: impl FnOnce(&[T])) {
        if !self.held.is_empty() {
            take(&self.held);
        }
        self.held.clear();
    }
}

/// What a word counts for when a passage has it so many times. It levels off, at 2.5 times what once does.
#[inline]
pub fn emphasis(times: u8) -> f32 {
    2.5 * f32::from(times) / (f32::from(times) + 1.5)
}

/// A word says more in a short passage than in a full one.
pub fn brevity(words: usize) -> f32 {
    (120.0 / (words as f32 + 20.0)).sqrt()
}

/// The more passages there are, the better the best one scores by chance. This is taken off its score.
pub fn chance(passages: usize) -> f32 {
    0.075 * (passages.max(1) as f32).ln()
}

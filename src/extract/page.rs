//! The text that is read together: one part of a message, or a stretch of a long one, with its subject for context.

use std::ops::Range;

use super::fact::Span;
use super::table::RowOwner;
use super::words::{Classes, Gap, Lexicon, Token};

#[derive(Debug, Default, Clone)]
pub struct Page {
    pub text: String,
    pub tokens: Vec<Token>,
    pub passages: Vec<Passage>,
}

#[derive(Debug, Clone)]
pub struct Passage {
    /// Where its text starts in the page's.
    start: usize,
    pub tokens: Range<usize>,
    pub origin: Span,
    pub setting: Setting,
    /// Which message of the thread it belongs to.
    pub voice: usize,
    pub attached: bool,
    /// False where it is only context, and is screened on another page.
    pub screened: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Setting {
    Subject,
    FileName,
    Prose,
    /// The cells of a row read as one sentence.
    Cell {
        heading: Classes,
        opens_row: bool,
    },
    /// The cell that says whose row it is. It opens the row.
    RowOwner(RowOwner),
}

impl Setting {
    pub fn is_title(&self) -> bool {
        matches!(self, Self::Subject | Self::FileName)
    }

    pub fn continues_row(&self) -> bool {
        matches!(self, Self::Cell { opens_row: false, .. })
    }
}

/// How much of its start a full page hands on to the next: a document says whom it is about at the top.
const CARRIED_TOKENS: usize = 300;

impl Page {
    pub fn push(
        &mut self,
        lexicon: &Lexicon,
        text: &str,
        origin: Span,
        setting: Setting,
        voice: usize,
        attached: bool,
    ) {
        let (start, first) = (self.text.len(), self.tokens.len());
        self.text.push_str(text);
        lexicon.tag(&self.text, start, &mut self.tokens);
        self.text.push('\n');
        let Some(token) = self.tokens.get_mut(first) else { return };
        if setting.continues_row() {
            token.gap = Gap::Wide;
        }
        self.passages.push(Passage {
            start,
            tokens: first..self.tokens.len(),
            origin,
            setting,
            voice,
            attached,
            screened: true,
        });
    }

    pub fn reserve(&mut self, bytes: usize) {
        self.text.reserve(bytes);
        self.tokens.reserve(bytes / 4);
        self.passages.reserve(16);
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.tokens.clear();
        self.passages.clear();
    }

    /// Keeps only the start of the page, and only as context.
    pub fn keep_as_context(&mut self) {
        self.tokens.truncate(CARRIED_TOKENS);
        self.text.truncate(self.tokens.last().map_or(0, |token| token.bytes().end));
        self.text.push('\n');
        self.passages.retain(|passage| passage.tokens.start < CARRIED_TOKENS);
        for passage in &mut self.passages {
            passage.tokens.end = passage.tokens.end.min(CARRIED_TOKENS);
            passage.screened = false;
        }
    }

    pub fn passage_of(&self, token: usize) -> &Passage {
        &self.passages[self.passages.partition_point(|passage| passage.tokens.end <= token)]
    }

    fn bytes(&self, tokens: &Range<usize>) -> Range<usize> {
        self.tokens[tokens.start].bytes().start..self.tokens[tokens.end - 1].bytes().end
    }

    pub fn text_of(&self, tokens: &Range<usize>) -> &str {
        &self.text[self.bytes(tokens)]
    }

    pub fn word(&self, token: usize) -> &str {
        &self.text[self.tokens[token].bytes()]
    }

    /// Where these tokens stand in the reading.
    pub fn span(&self, tokens: &Range<usize>) -> Span {
        let (passage, bytes) = (self.passage_of(tokens.start), self.bytes(tokens));
        let start = passage.origin.bytes.start + bytes.start - passage.start;
        Span { bytes: start..start + bytes.len(), ..passage.origin }
    }
}

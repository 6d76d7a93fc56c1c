//! A sentence as words and marks.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// A word with its hyphens and its `n't`, a possessive ending, or one mark.
static WORD: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?i)\w+n['’]t\b|(?:[a-z]\.){2,}|\d+(?:[.,]\d+)+|\w+(?:-\w+)*|['’]s\b|\S").ok());

#[derive(Debug, Clone)]
pub struct Words<'a> {
    text: &'a str,
    bytes: Vec<Range<usize>>,
}

impl<'a> Words<'a> {
    pub fn of(text: &'a str) -> Self {
        Self { text, bytes: WORD.iter().flat_map(|word| word.find_iter(text)).map(|found| found.range()).collect() }
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &'a str> {
        self.bytes.iter().map(|bytes| &self.text[bytes.clone()])
    }

    /// These words as they were written.
    pub fn quote(&self, words: Range<usize>) -> &'a str {
        match self.bytes.get(words).unwrap_or_default() {
            [] => "",
            [only] => &self.text[only.clone()],
            [first, .., last] => &self.text[first.start..last.end],
        }
    }

    /// The words that have any of these bytes.
    pub fn over(&self, bytes: Range<usize>) -> Range<usize> {
        let first = self.bytes.partition_point(|word| word.end <= bytes.start);
        first..self.bytes.partition_point(|word| word.start < bytes.end)
    }
}

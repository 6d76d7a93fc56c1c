//! Finds the stretches of text that could be a value, by their shape or their word class.

mod address;
mod checksum;
mod date;
mod digits;
mod listed;
mod number;
mod term;

use std::ops::Range;

pub use listed::{Listed, Listing};

use super::words::classes::{CODE, LONG_NUMBER, MONTH, NUMBER_WORD, RARE_WORD};
use super::words::{Classes, Gap, Key, Kind, Lexicon, Token};

/// A possible value. Candidates never overlap.
#[derive(Debug, Clone)]
pub struct Candidate {
    pub tokens: Range<usize>,
    /// The shapes and word classes that it has.
    pub kinds: Classes,
    /// The number that it spells; for a date, how many years ago it was.
    pub size: f64,
    /// Whose identifier the directory says it is.
    pub listing: Option<Listing>,
    /// Its run of letters and digits, as [`Listed`] knows them.
    pub outline: Key,
}

/// What a recogniser found at the start of a [`Cursor`]. With no kinds it is known to be no value, such as a time.
#[derive(Debug, Clone, Copy)]
struct Found {
    length: usize,
    kinds: Classes,
    size: f64,
}

impl Found {
    fn new(length: usize, kinds: Classes) -> Self {
        Self { length, kinds, size: 0.0 }
    }
}

/// The tokens from some point on, read no further than the end of the line.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    text: &'a str,
    before: Option<&'a Token>,
    tokens: &'a [Token],
}

impl<'a> Cursor<'a> {
    fn get(&self, at: usize) -> Option<&'a Token> {
        self.tokens.get(at).filter(|token| at == 0 || token.gap <= Gap::Space)
    }

    /// The token at `at`, if it touches the one before.
    fn attached(&self, at: usize) -> Option<&'a Token> {
        self.tokens.get(at).filter(|token| token.gap == Gap::None)
    }

    fn is(&self, at: usize, classes: Classes) -> bool {
        self.get(at).is_some_and(|token| token.is(classes))
    }

    fn opens_sentence(&self) -> bool {
        self.tokens[0].gap >= Gap::Line
            || self.before.is_some_and(|before| matches!(before.kind, Kind::Mark('.' | '?' | '!')))
    }

    fn is_mark(&self, at: usize, mark: char) -> bool {
        self.get(at).is_some_and(|token| token.is_mark(mark))
    }

    fn text(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| &self.text[token.bytes()])
    }

    fn text_of_first(&self, length: usize) -> &'a str {
        &self.text[self.tokens[0].bytes().start..self.tokens[length - 1].bytes().end]
    }

    /// The token at `at`, if it is nothing but digits.
    fn digits(&self, at: usize) -> Option<&'a str> {
        self.get(at).filter(|token| token.kind == Kind::Number)?;
        Some(self.text(at)).filter(|text| text.bytes().all(|byte| byte.is_ascii_digit()))
    }

    /// How many tokens are joined to the first by hyphens or by nothing.
    fn joined(&self) -> usize {
        1 + self.tokens[1..]
            .iter()
            .take(12)
            .take_while(|token| token.gap <= Gap::Hyphen && token.is_alphanumeric())
            .count()
    }
}

/// What the search for candidates needs to know about a site.
#[derive(Clone, Copy)]
pub struct Shapes<'a> {
    pub lexicon: &'a Lexicon,
    pub listed: &'a Listed,
    /// The word classes that are some attribute's values, or begin a compound that is.
    pub terms: Classes,
    pub term_starts: Classes,
    /// The labels that may be run into a number.
    pub labels: Classes,
    /// The cues beside which a word that no list has may be a value.
    pub announcers: Classes,
    /// When the text was written.
    pub year: i32,
}

impl Shapes<'_> {
    /// Appends the candidates among `tokens[range]`.
    pub fn find(&self, text: &str, tokens: &[Token], range: Range<usize>, candidates: &mut Vec<Candidate>) {
        let openers = self.term_starts | MONTH | NUMBER_WORD;
        let mut at = range.start;
        while at < range.end {
            let token = &tokens[at];
            // Most words stop here. Only a very short one opens a code or an amount, and only before a figure.
            let leads_on =
                |next: &Token| (next.kind == Kind::Number) | (next.gap <= Gap::Hyphen) & next.is_alphanumeric();
            let opens = match token.kind {
                Kind::Word => {
                    token.is(openers) | (token.len() == 1)
                        || tokens.get(at + 1).is_some_and(leads_on) && token.len() <= 3
                }
                Kind::Mark(mark) => matches!(mark, '(' | '+' | '$' | '£' | '€' | '¥' | '₹'),
                _ => true,
            };
            let unannounced = || {
                token.classes == RARE_WORD
                    && token.kind == Kind::Word
                    && token.len() > 3
                    && !is_beside(&tokens[range.clone()], at - range.start..at - range.start + 1, self.announcers)
            };
            if !opens || unannounced() {
                at += 1;
                continue;
            }
            let before = (at > range.start).then(|| &tokens[at - 1]);
            let cursor = Cursor { text, before, tokens: &tokens[at..range.end] };
            let Some(Found { length, kinds, size }) = self.at(cursor) else {
                at += 1;
                continue;
            };
            if !kinds.is_empty() {
                let (listing, outline) = self.listed.look_up(cursor.text_of_first(length));
                candidates.push(Candidate { tokens: at..at + length, kinds, size, listing, outline });
            }
            at += length;
        }
    }

    fn at(&self, cursor: Cursor<'_>) -> Option<Found> {
        let first = &cursor.tokens[0];
        match first.kind {
            Kind::Number => date::at(cursor, self.year)
                .or_else(|| term::at(cursor, self))
                .or_else(|| number::spaced_money(cursor))
                .or_else(|| address::at(cursor))
                .or_else(|| digits::at(cursor))
                .or_else(|| address::bare_name(cursor))
                .or_else(|| number::at(cursor)),
            Kind::Mark('(' | '+') => digits::at(cursor),
            Kind::Mark(_) => number::money(cursor),
            Kind::Word | Kind::Code => checksum::lettered(cursor)
                .or_else(|| date::at(cursor, self.year))
                .or_else(|| number::money(cursor))
                .or_else(|| self.code(cursor))
                .or_else(|| term::at(cursor, self))
                .or_else(|| number::in_words(cursor))
                .or_else(|| number::letter_grade(cursor)),
            Kind::Email | Kind::Link => None,
        }
    }

    /// Letters and digits such as `S-2048117`. A label run into its number, as in `SSN-…`, is left as a label.
    fn code(&self, cursor: Cursor<'_>) -> Option<Found> {
        let first = &cursor.tokens[0];
        let length = cursor.joined();
        if first.kind == Kind::Word && (length == 1 || first.len() > 3) {
            return None;
        }
        let text = cursor.text_of_first(length);
        let digits = text.bytes().filter(u8::is_ascii_digit).count();
        let label = first.kind == Kind::Word && first.is(self.labels) && self.listed.look_up(text).0.is_none();
        let letters = text.bytes().filter(u8::is_ascii_alphabetic).count();
        (digits >= 4 && !label).then(|| Found::new(length, if letters <= digits { CODE } else { Classes::NONE }))
    }
}

/// Whether one of the two tokens on either side of `value` is such a cue.
pub fn is_beside(tokens: &[Token], value: Range<usize>, cues: Classes) -> bool {
    let (before, after) = (&tokens[value.start.saturating_sub(2)..value.start], &tokens[value.end..]);
    before.iter().chain(after.iter().take(2)).any(|token| token.is(cues))
}

impl Candidate {
    /// Whether it is an identifier rather than a quantity or a word.
    pub fn is_reference(&self) -> bool {
        self.kinds.has(CODE | LONG_NUMBER)
    }
}

#[cfg(test)]
mod tests;

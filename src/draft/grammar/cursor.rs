//! A place among the tokens of a sentence, which moves on only over what is understood.

use super::Class::{self, And, Aside, Comma, Or};
use crate::draft::vocabulary::{Kind, Token, Vocabulary};

#[derive(Clone)]
pub struct Cursor<'a> {
    pub vocabulary: &'a Vocabulary<'a>,
    /// Those that may still be read.
    pub rest: &'a [Token],
    /// The words that could be read in more than one way.
    pub ambiguous: Vec<&'a Token>,
}

impl<'a> Cursor<'a> {
    pub fn new(vocabulary: &'a Vocabulary<'a>, rest: &'a [Token]) -> Self {
        Self { vocabulary, rest, ambiguous: Vec::new() }
    }

    pub fn peek(&self) -> Option<&'a Token> {
        self.rest.first()
    }

    pub fn sees(&self, classes: &[Class]) -> bool {
        self.peek().is_some_and(|token| token.is(classes))
    }

    pub fn advance(&mut self) -> Option<&'a Token> {
        self.rest.split_off_first()
    }

    pub fn take(&mut self, classes: &[Class]) -> Option<&'a Token> {
        self.sees(classes).then(|| self.advance())?
    }

    pub fn skip(&mut self, classes: &[Class]) -> bool {
        std::iter::from_fn(|| self.take(classes)).count() > 0
    }

    pub fn name(&mut self, kind: Kind) -> Option<&'a str> {
        let name = self.peek()?.name(kind)?;
        self.advance().map(|_| name)
    }

    /// Moves only if `read` succeeds.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = self.clone();
        let found = read(&mut ahead)?;
        *self = ahead;
        Some(found)
    }

    /// Passes commas, `and` and `or`, and says whether an aside opens among them: "staff (HR)" is no list.
    pub fn separator(&mut self) -> Option<bool> {
        std::iter::from_fn(|| self.take(&[Comma, And, Or])).map(|token| token.is(&[Aside])).max()
    }

    /// One or more, with commas, `and` or `or` between.
    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = vec![self.attempt(&mut read)?];
        while let Some(item) = self.attempt(|ahead| (ahead.separator() == Some(false)).then(|| read(ahead))?) {
            items.push(item);
        }
        Some(items)
    }
}

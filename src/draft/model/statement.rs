//! What is extracted from a sentence: for each action, who may or may not do it, to what, and on what terms.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::words::Words;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Allow,
    Deny,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Part {
    Action,
    Subject,
    Resource,
    Recipient,
    Purpose,
    Condition,
    Exception,
}

impl Part {
    pub const ALL: [Self; 7] =
        [Self::Action, Self::Subject, Self::Resource, Self::Recipient, Self::Purpose, Self::Condition, Self::Exception];
}

/// One action. Each of its subjects goes with each of its resources.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Statement {
    pub decision: Decision,
    /// The word that the action starts with.
    pub verb: usize,
    /// In words, in the sentence's order.
    pub spans: Vec<(Part, Range<usize>)>,
}

/// No noun phrase ends in one of these.
const LOOSE_ENDS: [&str; 9] = ["of", "the", "a", "an", "all", "for", "about", "and", "or"];

impl Statement {
    /// Mends what the tagger, which labels word by word, can get wrong about whole phrases.
    pub fn tidy(&mut self, words: &Words<'_>) {
        let word = |at: usize| words.quote(at..at + 1);
        let mut spans: Vec<(Part, Range<usize>)> = Vec::new();
        for (part, span) in std::mem::take(&mut self.spans) {
            match spans.last_mut() {
                Some((last, open)) if *last == part && word(open.end - 1) == "of" && span.start <= open.end + 2 => {
                    open.end = span.end
                }
                _ => spans.push((part, span)),
            }
        }
        for (_, span) in spans.iter_mut().filter(|(part, _)| *part != Part::Action) {
            while span.len() > 1 && LOOSE_ENDS.contains(&word(span.end - 1)) {
                span.end -= 1;
            }
        }
        // In "the patient's nurse", the patient does nothing.
        spans.retain(|(part, span)| *part != Part::Subject || !["'s", "’s"].contains(&word(span.end)));
        self.spans = spans;
    }

    pub fn all(&self, wanted: Part) -> impl Iterator<Item = Range<usize>> {
        self.spans.iter().filter(move |(part, _)| *part == wanted).map(|(_, words)| words.clone())
    }
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Extraction {
    /// How likely the sentence is to state a policy.
    pub likelihood: f32,
    /// What it states, supposing that it does.
    pub statements: Vec<Statement>,
}

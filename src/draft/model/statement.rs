//! What is extracted from a sentence: for each action, who may or may not do it, to what, and on what terms.

use std::ops::Range;

use serde::{Deserialize, Serialize};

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

impl Statement {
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

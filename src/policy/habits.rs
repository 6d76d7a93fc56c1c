//! What the sender's history says of a message, as the rules see it.

use super::rule::{Matter, Measure, Test, tests_under};
use super::{Message, Policy};

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Habits {
    /// From 0 to 1, for each of the envelope's recipients. Empty where history was not asked.
    pub surprise: Vec<f32>,
    /// The owners whom the sender exposed in the last hour, besides those that this message exposes.
    pub exposed_before: usize,
    /// Whether the sender has a finding that no reviewer has closed.
    pub unusual: bool,
}

impl Habits {
    pub const NONE: &Self = &Self { surprise: Vec::new(), exposed_before: 0, unusual: false };

    pub(super) fn most_surprise(&self) -> f32 {
        self.surprise.iter().copied().fold(0.0, f32::max)
    }

    /// Of the envelope's recipient with this index.
    pub fn surprise_at(&self, recipient: usize) -> f32 {
        self.surprise.get(recipient).copied().unwrap_or_default()
    }
}

impl Policy {
    /// Whether some rule about what this message holds asks about the sender's past mail.
    pub fn heeds_past(&self, message: &Message<'_>) -> bool {
        let facts = message.facts.iter().map(|fact| Matter::Fact(fact.attribute));
        let unread = message.unread.iter().map(|unread| Matter::Unread(unread.reason));
        let topic = message.topics.first().map(|_| Matter::Topic);
        facts
            .chain(unread)
            .chain(topic)
            .chain([Matter::Message])
            .any(|matter| self.heeding_past.binary_search(&matter).is_ok())
    }

    /// Whether the rule of this name asks about the surprise at a recipient.
    pub fn asks_surprise(&self, name: &str) -> bool {
        let rules = self.rules.iter().filter(|rule| rule.name == name);
        let mut tests = rules.flat_map(|rule| tests_under(&rule.clauses, &self.definitions));
        tests.any(|test| matches!(test, Test::Compare(Measure::Surprise, ..)))
    }

    pub(super) fn matters_heeding_past(&self) -> Vec<Matter> {
        let asks = |test: &&Test| matches!(test, Test::Compare(Measure::Surprise | Measure::ExposedOwnersInHour, ..));
        let rules = self.rules.iter().filter(|rule| rule.effect.is_verdict());
        let rules = rules.filter(|rule| tests_under(&rule.clauses, &self.definitions).iter().any(asks));
        let mut matters: Vec<_> = rules.flat_map(|rule| rule.matters.iter().copied()).collect();
        matters.sort_unstable();
        matters
    }
}

//! What the policy says about one message. It holds no private value, and no name or relation from the directory.

use serde::{Deserialize, Serialize};

use super::Verdict;
use crate::envelope::Envelope;

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// What to do. Monitor mode is already applied, and so is `hold` for a `warn` that nobody can be told of.
    pub verdict: Verdict,
    /// The stricter verdict that monitor mode kept from acting.
    pub held_back: Option<Verdict>,
    /// One for each owner, attribute and envelope recipient. Past [`Decision::MOST_VIOLATIONS`], only each recipient's first.
    pub violations: Vec<Violation>,
    /// How many there are, listed or not.
    pub violation_count: usize,
    /// One for each topic and envelope recipient. Here [`Violation::fact`] is the index of the topic's first match.
    pub topic_violations: Vec<Violation>,
    /// The owners of the facts at fault. Each unknown owner counts.
    pub exposed_owners: usize,
    /// The verdict rules that applied, and the unread parts that matter, strictest first.
    pub grounds: Vec<Ground>,
    /// The envelope recipients on whose account the message is stopped, or in monitor mode would be.
    pub denied: Vec<String>,
    /// What the sender may name to send a warned message to all. Empty if they lack the release privilege.
    pub purposes: Vec<Purpose>,
    /// The sender's address in the organisation's domains, if the message is stopped and a person reads it.
    pub notify: Option<String>,
    /// Names the text of the rules and the ontology that decided.
    pub revision: String,
}

impl Decision {
    pub const MOST_VIOLATIONS: usize = 1000;

    /// Those of facts, and then those of topics.
    pub fn all_violations(&self) -> impl Iterator<Item = &Violation> {
        self.violations.iter().chain(&self.topic_violations)
    }

    /// The recipients who may have the message as it is. A list is among them only if all its members may.
    pub fn permitted<'a>(&self, envelope: &'a Envelope) -> Vec<&'a str> {
        let denied: foldhash::HashSet<_> = self.denied.iter().collect();
        envelope.recipients.iter().filter(|address| !denied.contains(address)).map(String::as_str).collect()
    }
}

/// A recipient who may not receive a fact.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Violation {
    /// The index of the first fact with this owner and attribute.
    pub fact: usize,
    /// As in the envelope.
    pub recipient: String,
    /// Whether the recipient is a list, of which some member is at fault.
    pub list: bool,
    /// The `deny` rule that applied. Without one, no rule allows it.
    pub rule: Option<String>,
    /// The policy's general wording, fit to show the sender.
    pub reason: String,
}

/// Why the verdict is what it is, beyond the violations themselves.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ground {
    pub verdict: Verdict,
    /// Without one, this is what happens to an unread part by default.
    pub rule: Option<String>,
    /// The policy's general wording, fit to show the sender.
    pub reason: String,
    /// The indices of the unread parts that this is about.
    pub unread: Vec<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Purpose {
    pub name: String,
    /// The words that a sender chooses it by.
    pub label: String,
}

//! "Did you mean ...?" History has only a hash of who may have been meant, so the address is found by trying those of
//! the message and the directory. Only someone whom this sender has written to can ever be named.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::letter::mistypings;
use super::{Doubt, Salt, Seen};
use crate::directory::address;

const MOST_QUESTIONS: usize = 5;
const MOST_WORDS: usize = 20_000;
/// Below this, a recipient is more likely meant than not.
const DOUBTFUL: f32 = 0.5;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Question {
    pub recipient: String,
    pub meant: Option<String>,
}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.meant {
            Some(meant) => write!(f, "Did you mean {meant}, and not {}?", self.recipient),
            None => write!(f, "Did you mean to send this to {}?", self.recipient),
        }
    }
}

/// About the recipients whose surprise stops the message, the most surprising first.
pub(super) fn questions(seen: Seen<'_>, doubts: &[Doubt], salt: &Salt) -> Vec<Question> {
    let decision = &seen.report.decision;
    let mut rules = decision.grounds.iter().filter(|ground| ground.verdict.stops()).flat_map(|ground| &ground.rule);
    if !rules.any(|rule| seen.snapshot.policy.asks_surprise(rule)) {
        return Vec::new();
    }
    let denied: foldhash::HashSet<_> = decision.denied.iter().collect();
    let mut doubted: Vec<_> = seen.envelope.recipients.iter().zip(doubts).filter(|it| denied.contains(it.0)).collect();
    doubted.sort_by(|one, other| other.1.surprise.total_cmp(&one.1.surprise));
    let count = doubted.partition_point(|(_, doubt)| doubt.surprise >= DOUBTFUL).clamp(1, MOST_QUESTIONS);
    let question = |(recipient, doubt): (&String, &Doubt)| Question {
        recipient: recipient.clone(),
        meant: doubt.rival.and_then(|id| address_of(id, recipient, seen, salt)),
    };
    doubted.into_iter().take(count).map(question).collect()
}

fn address_of(id: u64, recipient: &str, seen: Seen<'_>, salt: &Salt) -> Option<String> {
    let recipient = address::normal(recipient);
    let is_apart = |letter: char| !letter.is_alphanumeric() && !"@.-_'".contains(letter);
    let words = seen.letter().body.split(is_apart).take(MOST_WORDS).filter(|word| word.contains('@'));
    let in_text = words.map(|word| address::normal(word.trim_matches(['.', '\''])).into_owned());
    let mut near = mistypings(&recipient).flat_map(String::from_utf8).chain(in_text);
    let listed = || seen.snapshot.directory.addresses().find(|address| salt.id(address) == id).map(String::from);
    near.find(|address| salt.id(address) == id).or_else(listed)
}

//! What is kept of a document to learn from: counts of words and fingerprints, without its boilerplate.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::background::BACKGROUND;
use super::copies;
use super::passage::{Cutter, for_each_text, stretches, words};
use crate::hold::Entry;
use crate::read::{PartKind, Reading};

/// Of a longer document, so many are learned from, evenly spread.
const MOST_PASSAGES: usize = 24;
/// A document is read this far, which is about 400 pages.
const MOST_WORDS: usize = 200_000;
pub const FEWEST_WORDS: usize = 3;
/// A shorter heading that many documents share is more likely to name the topic.
const SHORTEST_LETTERHEAD: usize = 8;
const LONGEST_TEMPLATE: usize = 150;
const LONGEST_SPELLING: usize = 40;

/// The words of one passage.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Bag {
    pub length: usize,
    pub counts: Vec<(u64, u8)>,
}

impl Bag {
    pub fn of(words: &[u64]) -> Self {
        let mut sorted = words.to_vec();
        sorted.sort_unstable();
        let counts = sorted.chunk_by(u64::eq).map(|same| (same[0], same.len() as u8));
        Self { length: words.len(), counts: counts.collect() }
    }
}

/// The stopped message that an example was, by which an erasure finds it long after the message itself has gone.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Stopped {
    pub id: String,
    pub sender: String,
}

/// A document's words in order. It lasts only while a topic is being learned.
#[derive(Debug)]
pub struct Document {
    pub source: String,
    /// The same for two that have the same words in the same order.
    pub identity: u64,
    /// Why some of it could not be read.
    pub unread: Option<String>,
    stopped: Option<Stopped>,
    stretches: Vec<Vec<u64>>,
    spellings: BTreeMap<u64, String>,
}

/// Addresses and links fill the signatures and the quoted headers of mail, whatever it is about.
fn is_addressing(line: &str) -> bool {
    let label = line.trim_start_matches(['>', ' ', '\t']).split_once(':').map(|(label, _)| label);
    let is_header = |label: &str| ["from", "to", "cc", "sent"].iter().any(|name| label.eq_ignore_ascii_case(name));
    line.len() < 200 && (line.contains('@') || line.contains("://") || label.is_some_and(is_header))
}

fn followed_by(so_far: u64, word: u64) -> u64 {
    so_far.rotate_left(5).wrapping_mul(0x2545_f491_4f6c_dd1d) ^ word
}

impl Document {
    pub fn new(source: impl Into<String>, reading: &Reading) -> Self {
        let (mut all, mut spellings, mut room) = (Vec::new(), BTreeMap::new(), MOST_WORDS);
        for parts in stretches(reading) {
            let mut keys = Vec::new();
            // A folder's files are named alike, whatever they say.
            let parts = reading.parts[parts].iter().filter(|part| part.kind != PartKind::FileName);
            for_each_text(parts, |text| {
                for line in text.lines().filter(|line| !is_addressing(line)) {
                    for word in words(line).take(room - keys.len()) {
                        let written = &line[word.bytes];
                        let spell = || written[..written.floor_char_boundary(LONGEST_SPELLING)].to_lowercase();
                        spellings.entry(word.key).or_insert_with(spell);
                        keys.push(word.key);
                    }
                }
            });
            room -= keys.len();
            all.push(BACKGROUND.without_notices(&keys));
        }
        let identity = all.iter().flatten().copied().fold(0, followed_by);
        let unread = reading.unread.first().map(|unread| unread.detail.clone());
        let unread = unread.or_else(|| (room == 0).then(|| format!("it has more than {MOST_WORDS} words")));
        Self { source: source.into(), identity, unread, stopped: None, stretches: all, spellings }
    }

    pub fn of_stopped(entry: &Entry, reading: &Reading) -> Self {
        let stopped = Stopped { id: entry.id.clone(), sender: entry.case.envelope.sender.to_lowercase() };
        Self { stopped: Some(stopped), ..Self::new(format!("message {}", entry.id), reading) }
    }

    pub fn words(&self) -> usize {
        self.stretches.iter().map(Vec::len).sum()
    }

    pub fn into_example(self, side: Side, is_correction: bool) -> Example {
        let (mut passages, mut cutter) = (Vec::new(), Cutter::new());
        for stretch in &self.stretches {
            stretch.iter().for_each(|&word| cutter.push(word, |passage| passages.push(Bag::of(passage))));
            cutter.finish(|passage| passages.push(Bag::of(passage)));
        }
        let mut prints: Vec<_> = self.stretches.iter().flat_map(|stretch| copies::prints(stretch)).collect();
        prints.sort_unstable();
        prints.dedup();
        let length = passages.len();
        let passages: Vec<_> = passages.into_iter().step_by(length.div_ceil(MOST_PASSAGES).max(1)).collect();
        let spellings = if side == Side::On { self.spellings } else { BTreeMap::new() };
        Example {
            source: self.source,
            identity: self.identity,
            stopped: self.stopped,
            side,
            is_correction,
            passages,
            length,
            prints,
            spellings,
        }
    }
}

/// The letterheads, signatures and sign-offs of a topic's documents, as fingerprints.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Templates(HashSet<u64>);

/// The fingerprint of the first word, of the first two, and so on. A template is never the greater part of a text.
fn openings<'a>(words: impl ExactSizeIterator<Item = &'a u64>, seed: u64) -> impl Iterator<Item = u64> {
    let most = LONGEST_TEMPLATE.min(words.len() / 2);
    words.take(most).scan(seed, |so_far, &word| {
        *so_far = followed_by(*so_far, word);
        Some(*so_far)
    })
}

fn heads(words: &[u64]) -> impl Iterator<Item = (usize, u64)> {
    (1..).zip(openings(words.iter(), 1)).skip(SHORTEST_LETTERHEAD - 1)
}

fn tails(words: &[u64]) -> impl Iterator<Item = (usize, u64)> {
    (1..).zip(openings(words.iter().rev(), 2))
}

impl Templates {
    /// Notes whatever a third of these documents begin or end with, word for word.
    pub fn learn(&mut self, documents: &[Document]) {
        let mut holders = HashMap::<u64, usize>::default();
        for document in documents {
            let edges = document.stretches.iter().flat_map(|words| heads(words).chain(tails(words)));
            let edges: HashSet<_> = edges.map(|(_, print)| print).collect();
            edges.into_iter().for_each(|print| *holders.entry(print).or_default() += 1);
        }
        let many = (documents.len() / 3).max(4);
        self.0.extend(holders.into_iter().filter(|&(_, count)| count >= many).map(|(print, _)| print));
    }

    pub fn strip(&self, document: &mut Document) {
        for words in &mut document.stretches {
            let known = |(length, print)| self.0.contains(&print).then_some(length);
            let (head, tail) = (heads(words).filter_map(known).max(), tails(words).filter_map(known).max());
            let (head, tail) = (head.unwrap_or(0), tail.unwrap_or(0));
            if head + tail + FEWEST_WORDS <= words.len() {
                *words = words[head..words.len() - tail].to_vec();
            }
        }
    }
}

/// Whether a document is on a topic.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    On,
    Off,
}

/// A document that is, or is not, on a topic.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Example {
    pub source: String,
    pub identity: u64,
    pub stopped: Option<Stopped>,
    pub side: Side,
    /// Someone added it to put a mistake right, so it weighs more.
    pub is_correction: bool,
    pub passages: Vec<Bag>,
    /// How many passages it had.
    pub length: usize,
    pub prints: Vec<u64>,
    pub spellings: BTreeMap<u64, String>,
}

//! Finds the topics of a message. All topics share one table, so a word is looked up once however many there are.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashTable;

use super::copies::Originals;
use super::passage::{Cutter, brevity, chance, emphasis, for_each_text, stretches, words};
use super::profile::Profile;
use crate::read::{Part, Reading};

const MOST_PLACES: usize = 5;

/// A part of a message that is on a topic.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Match {
    pub topic: Arc<str>,
    /// The index of the part.
    pub part: usize,
    /// It has a passage from one of the topic's documents, perhaps lightly edited.
    pub is_copy: bool,
}

impl Match {
    /// One that stands in no text.
    pub fn supposed(topic: &str) -> Self {
        Self { topic: topic.into(), part: 0, is_copy: false }
    }

    /// Each topic once, in alphabetical order.
    pub fn names(matches: &[Self]) -> Vec<&str> {
        let mut names: Vec<_> = matches.iter().map(|found| &*found.topic).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Where one topic stands, in words.
    pub fn places(matches: &[Self], topic: &str, reading: &Reading) -> String {
        let place = |found: &Self| {
            format!("{}{}", reading.parts[found.part].name, if found.is_copy { ", with a copied passage" } else { "" })
        };
        let mut places: Vec<_> = matches.iter().filter(|found| *found.topic == *topic).map(place).collect();
        places.dedup();
        let more = places.drain(places.len().min(MOST_PLACES)..).len();
        places.extend((more > 0).then(|| format!("and {more} more")));
        places.join("; ")
    }
}

/// A range of [`Topics::weights`]. It is empty for a word that no topic relies on.
type Postings = (u32, u32);

/// Every learned topic, ready for matching.
#[derive(Default)]
pub struct Topics {
    /// Names the state of the store that they came from.
    pub stamp: String,
    names: Vec<Arc<str>>,
    /// What the words of a passage have to add up to.
    needed: Vec<f32>,
    words: HashTable<(u64, Postings)>,
    /// Each with its topic.
    weights: Vec<(u32, f32)>,
    originals: Originals,
}

impl Topics {
    pub fn new(profiles: &[Profile], stamp: String) -> Self {
        let (mut topics, mut weights) = (Self { stamp, ..Self::default() }, Vec::new());
        for (topic, profile) in profiles.iter().enumerate() {
            topics.names.push(profile.name.as_str().into());
            topics.needed.push(profile.threshold(profile.cost) - profile.model.bias);
            weights.extend(profile.model.weights.iter().map(|&(word, weight)| (word, topic as u32, weight)));
        }
        topics.originals = Originals::new(profiles.iter().map(|profile| profile.originals.as_slice()));
        weights.sort_by_key(|(word, ..)| *word);
        for same in weights.chunk_by(|one, next| one.0 == next.0) {
            let (word, start) = (same[0].0, topics.weights.len() as u32);
            topics.weights.extend(same.iter().map(|&(_, topic, weight)| (topic, weight)));
            topics.words.insert_unique(word, (word, (start, topics.weights.len() as u32)), |(word, _)| *word);
        }
        topics
    }

    pub fn find(&self, reading: &Reading) -> Vec<Match> {
        let mut matches = Vec::new();
        if self.names.is_empty() {
            return matches;
        }
        let (mut tally, mut cutter, count) = (Tally::new(self), Cutter::new(), stretches(reading).count());
        for Range { start, end } in stretches(reading) {
            let copied = self.read(&reading.parts[start..end], &mut cutter, &mut tally);
            // Each stretch has an equal share of the chance of a false alarm, so a long one takes nothing from another.
            let chance = chance(std::mem::take(&mut tally.passages) * count);
            for (topic, (best, needed)) in tally.best.iter_mut().zip(&self.needed).enumerate() {
                let is_copy = copied.contains(&topic);
                if std::mem::take(best) - chance > *needed || is_copy {
                    matches.push(Match { topic: Arc::clone(&self.names[topic]), part: end - 1, is_copy });
                }
            }
        }
        matches
    }

    /// Scores each passage, and gives the topics that were copied from.
    fn read(&self, parts: &[Part], cutter: &mut Cutter<Postings>, tally: &mut Tally<'_>) -> Vec<usize> {
        let (mut tracer, mut copied) = (self.originals.tracer(), Vec::new());
        for_each_text(parts, |text| {
            for word in words(text) {
                let known = self.words.find(word.key, |(known, _)| *known == word.key);
                cutter.push(known.map_or((0, 0), |(_, postings)| *postings), |passage| tally.score(passage));
                tracer.push(word.key, |topic| copied.extend(Some(topic).filter(|topic| !copied.contains(topic))));
            }
        });
        cutter.finish(|passage| tally.score(passage));
        copied
    }
}

/// The scores of the stretch in hand, by topic.
struct Tally<'a> {
    weights: &'a [(u32, f32)],
    passages: usize,
    best: Vec<f32>,
    sums: Vec<f32>,
    known: Vec<Postings>,
}

impl<'a> Tally<'a> {
    fn new(topics: &'a Topics) -> Self {
        let zeros = vec![0.0; topics.names.len()];
        Self { weights: &topics.weights, passages: 0, best: zeros.clone(), sums: zeros, known: Vec::new() }
    }

    fn score(&mut self, passage: &[Postings]) {
        self.passages += 1;
        self.known.clear();
        self.known.extend(passage.iter().filter(|(start, end)| start < end));
        self.known.sort_unstable_by_key(|(start, _)| *start);
        for same in self.known.chunk_by(Postings::eq) {
            let ((start, end), emphasis) = (same[0], emphasis(same.len() as u8));
            for &(topic, weight) in &self.weights[start as usize..end as usize] {
                self.sums[topic as usize] += weight * emphasis;
            }
        }
        let brevity = brevity(passage.len());
        for (best, sum) in self.best.iter_mut().zip(&mut self.sums) {
            *best = best.max(std::mem::take(sum) * brevity);
        }
    }
}

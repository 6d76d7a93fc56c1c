//! From documents to a profile: sorts out what can be learned from, fits the model, and cross-validates it.

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::background::{BACKGROUND, keys};
use super::example::{Document, Example, FEWEST_WORDS, Side, Stopped, Templates};
use super::profile::{Cost, Mistakes, Name, Profile, Trial};
use super::train::{Material, Model, spread, train};
use crate::config::Domains;
use crate::read::{Reader, mailbox};

const FEWEST_DOCUMENTS: usize = 10;
const MOST_DOCUMENTS: usize = 1000;
const MOST_WORDS: usize = 2_000_000;
/// Of more documents that are unlike the topic, a sample is taken.
const MOST_UNLIKE: usize = 3000;
const FOLDS: usize = 5;
/// Mail programs write these above quoted text, which the built-in background has little of.
const QUOTING: &str = "original message subject forwarded wrote sent cc re fw fwd am pm mailto";
const WORDS_SHOWN: usize = 20;
/// Words that so many documents have in the same order are boilerplate...
const WIDESPREAD: usize = 4;
/// ...unless a document has more of them than this, and so is a version of another.
const MOST_BOILERPLATE: usize = 250;

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(
        "too few documents: {usable} can be learned from{}, and a topic needs at least {FEWEST_DOCUMENTS}; give 20 to 30",
        if *left_out > 0 { format!(" ({left_out} more are empty, unreadable or repeats)") } else { String::new() }
    )]
    TooFew { usable: usize, left_out: usize },
    #[error(
        "too many documents: a topic takes up to {MOST_DOCUMENTS}, with {MOST_WORDS} words in all; 20 to 30 are enough"
    )]
    TooMany,
    #[error(
        "the documents are too mixed, or too like the others: {0} were not recognised from the rest; \
         give documents that share one subject, and unlike ones that are not on it"
    )]
    TooMixed(Mistakes),
    #[error("none of the documents has text to learn from")]
    Nothing,
}

/// Documents to be learned from. However many are added, it holds a bounded number.
#[derive(Debug, Default)]
pub struct Lesson {
    like: Vec<Document>,
    unlike: Vec<Document>,
    like_words: usize,
    left_out: usize,
    /// What was left out or read only in part, and why.
    pub remarks: Vec<String>,
}

impl Lesson {
    pub fn add(&mut self, document: Document, side: Side) {
        let (source, unread) = (&document.source, document.unread.as_deref());
        if document.words() < FEWEST_WORDS {
            self.left_out += usize::from(side == Side::On);
            return self.remarks.push(format!("{source} is left out: {}", unread.unwrap_or("it has no text")));
        }
        if side == Side::Off {
            self.unlike.push(document);
            if self.unlike.len() == 2 * MOST_UNLIKE {
                self.sample_unlike();
            }
        } else if let Some(same) = self.like.iter().find(|earlier| earlier.identity == document.identity) {
            self.left_out += 1;
            self.remarks.push(format!("{source} is left out: it has the same words as {}", same.source));
        } else if !self.is_too_much() {
            self.remarks.extend(unread.map(|cause| format!("{source} was read only in part: {cause}")));
            self.like_words += document.words();
            self.like.push(document);
        }
    }

    /// Each message of an mbox is a document.
    pub fn add_file(&mut self, reader: &Reader, name: &str, bytes: &[u8], side: Side) {
        if !mailbox::is_mbox(bytes) {
            return self.add(Document::new(name, &reader.file(name, bytes)), side);
        }
        for (number, message) in (1..).zip(mailbox::Mbox::new(bytes).flatten()) {
            self.add(Document::new(format!("{name}#{number}"), &reader.message(&message)), side);
        }
    }

    fn is_too_much(&self) -> bool {
        self.like.len() > MOST_DOCUMENTS || self.like_words > MOST_WORDS
    }

    /// Identities are hashes, so the lowest are a fair sample.
    fn sample_unlike(&mut self) {
        self.unlike.sort_by_key(|document| document.identity);
        self.unlike.dedup_by_key(|document| document.identity);
        self.unlike.truncate(MOST_UNLIKE);
    }
}

/// All that a topic has been taught, from which it is fitted anew at each lesson.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Evidence {
    examples: Vec<Example>,
    templates: Templates,
}

/// What a profile has that is not learned.
#[derive(Debug, Clone)]
pub struct Charter {
    pub name: Name,
    pub cost: Cost,
    pub learned_by: String,
}

impl Charter {
    pub(super) fn of(profile: &Profile) -> Self {
        Self { name: profile.name.clone(), cost: profile.cost, learned_by: profile.learned_by.clone() }
    }
}

impl Evidence {
    /// Takes in a lesson, which has the last word on a document that was taught before.
    pub fn learn(&mut self, mut lesson: Lesson, charter: Charter, domains: &Domains) -> Result<Profile, Refusal> {
        let is_first = self.examples.is_empty();
        if lesson.is_too_much() {
            return Err(Refusal::TooMany);
        } else if !is_first && lesson.like.is_empty() && lesson.unlike.is_empty() {
            return Err(Refusal::Nothing);
        }
        lesson.sample_unlike();
        self.templates.learn(&lesson.like);
        // A whole folder of documents is more of the same, and no correction.
        let is_correction = !is_first && lesson.like.len() + lesson.unlike.len() < FEWEST_DOCUMENTS;
        let unlike = lesson.unlike.into_iter().map(|document| (document, Side::Off));
        for (mut document, side) in unlike.chain(lesson.like.into_iter().map(|document| (document, Side::On))) {
            self.templates.strip(&mut document);
            self.examples.retain(|earlier| earlier.identity != document.identity);
            self.examples.push(document.into_example(side, is_correction));
        }
        let usable = self.examples.iter().filter(|example| example.side == Side::On).count();
        if usable < FEWEST_DOCUMENTS {
            return Err(Refusal::TooFew { usable, left_out: lesson.left_out });
        } else if usable > MOST_DOCUMENTS {
            return Err(Refusal::TooMany);
        }
        let profile = self.fit(charter, domains);
        if profile.is_too_mixed() {
            Err(Refusal::TooMixed(profile.quality_at(Cost::default()).misses))
        } else {
            Ok(profile)
        }
    }

    /// Takes out such stopped messages, and says whether there were any.
    pub(super) fn forget(&mut self, is_theirs: impl Fn(&Stopped) -> bool) -> bool {
        self.examples.extract_if(.., |example| example.stopped.as_ref().is_some_and(&is_theirs)).count() > 0
    }

    pub(super) fn fit(&self, Charter { name, cost, learned_by }: Charter, domains: &Domains) -> Profile {
        let (like, unlike): (Vec<_>, Vec<_>) = self.examples.iter().partition(|example| example.side == Side::On);
        let house_words: Vec<_> = domains.iter().chain([QUOTING]).flat_map(keys).collect();
        let background: Vec<_> = BACKGROUND.passages.iter().collect();
        let material = Material { like: &like, unlike: &unlike, background: &background, house_words: &house_words };
        let model = train(&material);
        Profile {
            name,
            cost,
            learned_at: Timestamp::now(),
            learned_by,
            corrections: self.examples.iter().filter(|example| example.is_correction).count(),
            words: leading_words(&model, &like),
            trial: cross_validate(&material),
            originals: originals(&material),
            model,
        }
    }
}

/// Those that are in the fold, and the rest.
fn hold_out<T: Copy>(all: &[T], fold: usize) -> (Vec<T>, Vec<T>) {
    let part =
        |held| all.iter().enumerate().filter(|(at, _)| (at % FOLDS == fold) == held).map(|(_, it)| *it).collect();
    (part(true), part(false))
}

fn cross_validate(all: &Material<'_>) -> Trial {
    let mut trial = Trial::default();
    for fold in 0..FOLDS {
        let (like, unlike, background) =
            (hold_out(all.like, fold), hold_out(all.unlike, fold), hold_out(all.background, fold));
        let model = train(&Material { like: &like.1, unlike: &unlike.1, background: &background.1, ..*all });
        trial.like.extend(like.0.iter().map(|example| (example.source.clone(), model.score(example))));
        trial.unlike.extend(unlike.0.iter().map(|example| model.score(example)));
        trial.background.extend(background.0.iter().map(|bag| model.score_passage(bag)));
    }
    trial.like.sort_by(|one, other| one.1.total_cmp(&other.1));
    trial
}

/// By how much each adds to the scores of the examples.
fn leading_words(model: &Model, like: &[&Example]) -> Vec<String> {
    let spread = spread(like);
    let mut words: Vec<_> = model.weights.iter().map(|(word, weight)| (word, weight * spread[word].0)).collect();
    words.sort_by(|one, other| other.1.total_cmp(&one.1));
    let spelling = |(word, _): (&u64, f32)| like.iter().find_map(|example| example.spellings.get(word).cloned());
    words.into_iter().filter_map(spelling).take(WORDS_SHOWN).collect()
}

/// The fingerprints of each document, but for those of text that is not its own.
fn originals(material: &Material<'_>) -> Vec<Vec<u64>> {
    let elsewhere: HashSet<_> = material.unlike.iter().flat_map(|example| &example.prints).collect();
    let mut holders = HashMap::<u64, usize>::default();
    material.like.iter().flat_map(|example| &example.prints).for_each(|&print| *holders.entry(print).or_default() += 1);
    let own = |example: &&Example| {
        let prints = example.prints.iter().filter(|&print| !elsewhere.contains(print) && !BACKGROUND.has_print(*print));
        let (mut own, widespread): (Vec<u64>, Vec<u64>) = prints.partition(|print| holders[*print] < WIDESPREAD);
        if widespread.len() > MOST_BOILERPLATE {
            own.extend(widespread);
        }
        own
    };
    material.like.iter().map(own).collect()
}

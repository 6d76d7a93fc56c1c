//! The people of a page: who writes to whom, who is mentioned, and by what words.

mod circle;
mod index;
mod name;
mod naming;
mod reference;
mod speakers;
mod usage;

use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
pub use index::NameIndex;
pub use name::{Fit, Names, given_names};
use smallvec::SmallVec;

use super::page::Page;
use super::recogniser::Recogniser;
use super::scene::Scene;
use super::sentence::Sentence;
use super::shape::Candidate;
use super::thread::Voice;
use super::words::classes::{FEMALE_NAME, MALE_NAME, RELATIVE_FEMALE, RELATIVE_MALE, TITLE_FEMALE, TITLE_MALE};
use super::words::classes::{HE, SHE};
use super::words::{Classes, Key};
use crate::directory::PersonId;
pub use circle::Circle;

#[derive(Debug, Default)]
pub struct Cast {
    pub entities: Vec<Entity>,
    /// In the order of the text.
    pub mentions: Vec<Mention>,
    speakers: HashMap<usize, Speakers>,
    by_person: HashMap<PersonId, usize>,
    by_word: HashMap<Key, SmallVec<[usize; 2]>>,
}

/// One person, however often and by whatever words they are mentioned.
#[derive(Debug, Clone)]
pub struct Entity {
    pub who: Who,
    pub gender: Option<Gender>,
    /// The address at which they write or are written to, where the directory does not list it.
    pub unlisted_address: Option<Arc<str>>,
    /// The same for one stranger on every page of a message.
    pub key: Key,
    /// The tokens of their fullest name.
    pub called: Option<Range<usize>>,
    /// The classes of the titles and nouns that stand with their name.
    pub described: Classes,
    pub mentions: u32,
    pub in_title: bool,
    /// Their number or address is on the page.
    pub identified: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Who {
    /// One of these people of the directory, each with how close they stand to this message.
    Listed(SmallVec<[(PersonId, u8); 1]>),
    Stranger,
    /// Somebody's relative, friend or pet.
    Relative,
    /// "a student", or a "she" with no name before it.
    Unnamed,
    /// "anyone", "patients", or the "you" of a mailing list.
    Anybody,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gender {
    Female,
    Male,
}

#[derive(Debug, Clone)]
pub struct Mention {
    pub tokens: Range<usize>,
    pub sentence: usize,
    pub entity: usize,
    pub form: Form,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    FullName,
    Name,
    /// A name that may just be a word.
    Doubtful,
    /// A name by which someone is greeted or addressed.
    Vocative,
    Identifier,
    Noun,
    I,
    You,
    HeOrShe,
}

impl Form {
    pub fn is_name(self) -> bool {
        matches!(self, Self::FullName | Self::Name | Self::Vocative)
    }
}

/// The "I" and the "you" of one message of the thread.
#[derive(Debug, Clone)]
pub struct Speakers {
    pub author: usize,
    pub addressee: usize,
    recipients: SmallVec<[usize; 4]>,
}

impl Gender {
    pub fn of(classes: Classes) -> Option<Self> {
        let female = classes.has(FEMALE_NAME | TITLE_FEMALE | RELATIVE_FEMALE | SHE);
        let male = classes.has(MALE_NAME | TITLE_MALE | RELATIVE_MALE | HE);
        (female != male).then_some(if female { Self::Female } else { Self::Male })
    }

    pub fn agree(one: Option<Self>, other: Option<Self>) -> bool {
        one.zip(other).is_none_or(|(one, other)| one == other)
    }
}

impl Entity {
    /// The one person of the directory that this is, as the owner of such an attribute. Namesakes who are equally
    /// likely leave it open: an unknown owner is safer than the wrong one.
    pub fn person(&self, scene: &Scene<'_>, recogniser: &Recogniser) -> Option<PersonId> {
        let Who::Listed(people) = &self.who else { return None };
        circle::likeliest(people, |person| scene.has_any(person, &recogniser.owners))
    }

    /// Who this most likely is, whatever the attribute.
    pub fn likeliest(&self) -> Option<PersonId> {
        let Who::Listed(people) = &self.who else { return None };
        circle::likeliest(people, |_| false)
    }

    /// Who this is, if there is no doubt.
    pub fn certainly(&self) -> Option<PersonId> {
        match &self.who {
            Who::Listed(people) if people.len() == 1 => Some(people[0].0),
            _ => None,
        }
    }
}

/// What the passes over a page share.
struct Casting<'a> {
    scene: Scene<'a>,
    page: &'a Page,
    sentences: &'a [Sentence],
    cast: Cast,
    circle: Circle,
}

impl Cast {
    pub fn of(
        scene: Scene<'_>,
        page: &Page,
        voices: &[Voice],
        sentences: &[Sentence],
        candidates: &[Candidate],
    ) -> Self {
        let cast = Self {
            entities: Vec::with_capacity(16),
            mentions: Vec::with_capacity(32),
            by_person: HashMap::with_capacity(14),
            by_word: HashMap::with_capacity(56),
            ..Self::default()
        };
        let mut casting = Casting { scene, page, sentences, cast, circle: Circle::default() };
        casting.add_speakers(voices);
        casting.add_names(candidates);
        casting.add_references();
        casting.cast
    }

    pub fn speakers(&self, voice: usize) -> &Speakers {
        &self.speakers[&voice]
    }

    /// The authors of the other messages of the thread, nearest first.
    pub fn other_authors(&self, voice: usize) -> impl Iterator<Item = usize> {
        [voice + 1, voice + 2, voice.wrapping_sub(1)]
            .into_iter()
            .filter_map(|other| Some(self.speakers.get(&other)?.author))
    }

    /// The index of the first mention that starts at or after this token.
    pub fn mention_from(&self, token: usize) -> usize {
        self.mentions.partition_point(|mention| mention.tokens.start < token)
    }

    fn add(&mut self, who: Who, key: Key, gender: Option<Gender>) -> usize {
        self.entities.push(Entity {
            who,
            gender,
            unlisted_address: None,
            key,
            called: None,
            described: Classes::NONE,
            mentions: 0,
            in_title: false,
            identified: false,
        });
        self.entities.len() - 1
    }

    /// The entity that goes by this key, such as a noun, made if it is new.
    fn keyed(&mut self, who: Who, key: Key, gender: Option<Gender>) -> usize {
        if let Some(&known) = self.by_word.get(&key).and_then(|entities| entities.first()) {
            return known;
        }
        let entity = self.add(who, key, gender);
        self.answer_to(entity, key);
        entity
    }

    pub fn answers_to(&self, entity: usize, word: Key) -> bool {
        self.by_word.get(&word).is_some_and(|entities| entities.iter().rev().take(64).any(|&own| own == entity))
    }

    fn answer_to(&mut self, entity: usize, word: Key) {
        let entities = self.by_word.entry(word).or_default();
        if entities.last() != Some(&entity) {
            entities.push(entity);
        }
    }
}

impl Casting<'_> {
    fn person(&mut self, person: PersonId) -> usize {
        if let Some(&entity) = self.cast.by_person.get(&person) {
            return entity;
        }
        let words = self.scene.index.names.words(person);
        let given = self.scene.directory.person(person).given_name().split(' ').next().unwrap_or_default();
        let gender = Gender::of(self.scene.lexicon().label(given));
        let entity =
            self.cast.add(Who::Listed(SmallVec::from_buf([(person, circle::PRESENT)])), person.index() as Key, gender);
        self.cast.by_person.insert(person, entity);
        words.iter().for_each(|&(word, _)| self.cast.answer_to(entity, word));
        entity
    }

    fn voice_of(&self, sentence: usize) -> usize {
        self.page.passages[self.sentences[sentence].passage].voice
    }
}

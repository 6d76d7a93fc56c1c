//! What the words of a handbook can mean: the phrases of `ontology/handbook/`, the ontology's own names, and corrections.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use foldhash::HashMap;
use serde::Deserialize;

use super::model::{Words, without_s};
use crate::policy::ontology::Ontology;
use crate::source::{Problem, Source, unknown};

pub const ANYTHING: &str = "anything";
const LONGEST_PHRASE: usize = 12;

/// The tables of `[grammar]` in `english.toml`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
#[rustfmt::skip]
pub enum Class {
    May, Must, Not, Be, Give, Given, Get, Got, Restricted, Likewise,
    Only, Always, To, From, By, Of, For, If, Except, Unless, But, And, Or, Comma, Means, Including,
    Anyone, Nobody, Any, Else, Person, Own, You, Sender, Recipient, They, Their, Possessive, Who, These, Unit, Thing, Then,
    Aside, Caveat, Entitled, Your, ThatOffice, ThoseOffices, Latter, Harmless, Heading, Filler,
}

/// The ways in which a phrase can stand for a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// One name, or several with commas between.
    Attribute,
    Role,
    /// The role of someone whom facts are about.
    Owner,
    Verb,
    Noun,
    Inverse,
    Chain,
    Purpose,
    /// In the rule language.
    Condition,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Sense {
    Class(Class),
    Name(Kind, String),
}

/// A phrase of a sentence, or one word that has no sense.
#[derive(Debug, Clone)]
pub struct Token {
    pub words: Range<usize>,
    pub senses: Vec<Sense>,
    pub is_plural: bool,
}

impl Token {
    pub fn named(words: Range<usize>, kind: Kind, name: &str) -> Self {
        Self { words, senses: vec![Sense::Name(kind, name.into())], is_plural: false }
    }

    pub fn is(&self, classes: &[Class]) -> bool {
        self.senses.iter().any(|sense| matches!(sense, Sense::Class(class) if classes.contains(class)))
    }

    /// Whether it means nothing in a sentence, though it may in a heading.
    pub fn is_unknown(&self) -> bool {
        self.senses.iter().all(|sense| *sense == Sense::Class(Class::Heading))
    }

    pub fn name(&self, wanted: Kind) -> Option<&str> {
        self.senses.iter().find_map(|sense| match sense {
            Sense::Name(kind, name) if *kind == wanted => Some(name.as_str()),
            _ => None,
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    grammar: BTreeMap<Class, Vec<String>>,
    conditions: BTreeMap<String, Vec<String>>,
    attributes: BTreeMap<String, Vec<String>>,
    roles: BTreeMap<String, Vec<String>>,
    purposes: BTreeMap<String, Vec<String>>,
    owners: BTreeMap<String, OwnerEntry>,
    relations: BTreeMap<String, Relation>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OwnerEntry {
    phrases: Vec<String>,
    implied_by: Vec<String>,
}

#[derive(Debug, Default, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Relation {
    verbs: Vec<String>,
    nouns: Vec<String>,
    inverse: Vec<String>,
    chain: Vec<String>,
    /// Only a relation to a thing has one.
    pub variable: Option<String>,
    pub owner: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Vocabulary<'a> {
    pub ontology: &'a Ontology,
    phrases: HashMap<String, Vec<Sense>>,
    pub relations: BTreeMap<String, Relation>,
    /// For each role of an owner, the attributes and relations that only someone of that role has.
    pub implied: BTreeMap<String, BTreeSet<String>>,
    /// Some plain phrases for each role and attribute, to compare unknown ones with.
    pub samples: Vec<(Kind, String, String)>,
}

/// The form in which a word is looked up. An article has none.
fn key(word: &str) -> Option<String> {
    let initials = word.strip_suffix('s').filter(|stem| stem.len() > 1 && stem.chars().all(char::is_uppercase));
    let word = initials.unwrap_or(word).to_lowercase().replace('’', "'").replace("iz", "is");
    let parts: Vec<_> = word.split('-').filter(|part| !part.is_empty()).map(without_s).collect();
    (!["a", "an", "the"].contains(&word.as_str())).then(|| if parts.is_empty() { word } else { parts.join(" ") })
}

/// Each word that has a key, with its place.
fn keys(words: &Words<'_>) -> Vec<(usize, String)> {
    let all: Vec<_> = words.iter().collect();
    let is_possessive = |at: usize| at > 0 && ["'", "’"].contains(&all[at]) && all[at - 1].ends_with('s');
    (0..all.len()).filter_map(|at| Some((at, if is_possessive(at) { "'s".into() } else { key(all[at])? }))).collect()
}

fn joined(keys: &[(usize, String)]) -> String {
    keys.iter().map(|(_, key)| key.as_str()).collect::<Vec<_>>().join(" ")
}

pub fn is_condition(meaning: &str) -> bool {
    ["sender ", "recipient ", "owner "].iter().any(|party| meaning.starts_with(party))
}

pub fn phrase_key(phrase: &str) -> String {
    joined(&keys(&Words::of(phrase)))
}

/// The keys of every phrase that a pattern stands for.
fn expand(pattern: &str) -> Vec<String> {
    let parts = pattern.split_once('(').and_then(|(before, rest)| Some((before, rest.split_once(')')?)));
    let Some((before, (choices, after))) = parts else { return vec![phrase_key(pattern)] };
    let (before, ends) = (phrase_key(before), expand(after));
    let whole = |choice: &str, end: &str| {
        [&before, choice, end].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    };
    let choices: Vec<_> = choices.split('|').map(phrase_key).collect();
    choices.iter().flat_map(|choice| ends.iter().map(|end| whole(choice, end))).collect()
}

/// A pattern with the first of each choice, or without it if it is optional.
fn plainest(pattern: &str) -> String {
    let plain = |part: &str| match part.split_once(')') {
        Some((choices, after)) if choices.ends_with('|') => after.to_owned(),
        Some((choices, after)) => format!("{}{after}", choices.split('|').next().unwrap_or_default()),
        None => part.into(),
    };
    pattern.split('(').map(plain).collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
}

impl<'a> Vocabulary<'a> {
    pub fn new(ontology: &'a Ontology) -> Result<Self, Problem> {
        let (phrases, relations, implied, samples) = Default::default();
        let mut vocabulary = Self { ontology, phrases, relations, implied, samples };
        for source in Source::stock("ontology/handbook", "toml") {
            let file = toml::from_str(&source.text);
            vocabulary.take(file.map_err(|error| source.problem(error.span().unwrap_or(0..0), error.message()))?);
        }
        let labels = ontology.attributes().map(|id| (ontology.attribute_name(id), ontology.attribute_label(id)));
        labels.for_each(|(name, label)| vocabulary.add(Kind::Attribute, name, &[label.into()]));
        let names = ontology.kinds().chain([ANYTHING]).map(|name| (Kind::Attribute, name));
        let between_people = ontology.relations().filter(|&id| ontology.is_between_people(id));
        let names = names.chain(between_people.map(|id| (Kind::Verb, ontology.relation_name(id))));
        for (kind, name) in names.chain(ontology.role_names().map(|name| (Kind::Role, name))) {
            vocabulary.add(kind, name, &[name.replace('_', " ")]);
        }
        Ok(vocabulary)
    }

    fn take(&mut self, file: File) {
        for (class, patterns) in &file.grammar {
            self.add_sense(&Sense::Class(*class), patterns);
        }
        let kinds = [Kind::Condition, Kind::Attribute, Kind::Role, Kind::Purpose];
        for (kind, table) in kinds.into_iter().zip([file.conditions, file.attributes, file.roles, file.purposes]) {
            table.iter().for_each(|(name, patterns)| self.add(kind, name, patterns));
        }
        for (role, OwnerEntry { phrases, implied_by }) in file.owners {
            self.add(Kind::Owner, &role, &phrases);
            let attributes = implied_by.iter().flat_map(|name| self.covered(name)).map(String::from);
            self.implied.insert(role, attributes.chain(implied_by.clone()).collect());
        }
        for (name, relation) in file.relations {
            let Relation { verbs, nouns, inverse, chain, .. } = &relation;
            for (kind, patterns) in
                [(Kind::Verb, verbs), (Kind::Noun, nouns), (Kind::Inverse, inverse), (Kind::Chain, chain)]
            {
                self.add(kind, &name, patterns);
            }
            self.relations.insert(name, relation);
        }
    }

    fn has(&self, kind: Kind, name: &str) -> bool {
        match kind {
            Kind::Attribute => name.split(',').all(|name| !self.covered(name).is_empty()),
            Kind::Role | Kind::Owner => self.ontology.role(name).is_some(),
            Kind::Verb | Kind::Noun | Kind::Inverse | Kind::Chain => self.ontology.relation(name).is_ok(),
            Kind::Purpose => self.ontology.purposes().any(|(purpose, _)| purpose == name),
            Kind::Condition => is_condition(name),
        }
    }

    fn add(&mut self, kind: Kind, name: &str, patterns: &[String]) {
        if !self.has(kind, name) {
            return;
        }
        self.add_sense(&Sense::Name(kind, name.into()), patterns);
        if [Kind::Attribute, Kind::Role].contains(&kind) && name != ANYTHING {
            let plain = patterns.iter().map(|pattern| plainest(pattern)).filter(|phrase| phrase.len() > 4);
            self.samples.extend(plain.map(|phrase| (kind, name.into(), phrase)));
        }
    }

    fn add_sense(&mut self, sense: &Sense, patterns: &[String]) {
        for key in patterns.iter().flat_map(|pattern| expand(pattern)) {
            self.phrases.entry(key).or_default().push(sense.clone());
        }
    }

    /// Gives a phrase this meaning alone: a name, a condition, or nothing for words that change no rule.
    pub fn define(&mut self, phrase: &str, meaning: &str) -> Result<(), String> {
        let key = phrase_key(phrase);
        if key.is_empty() || key.split(' ').count() > LONGEST_PHRASE {
            return Err(format!("a phrase must have from 1 to {LONGEST_PHRASE} words"));
        }
        let kinds = [Kind::Role, Kind::Attribute, Kind::Noun, Kind::Verb, Kind::Purpose, Kind::Condition];
        let kinds: Vec<_> = kinds.into_iter().filter(|&kind| self.has(kind, meaning)).collect();
        let senses = match &kinds[..] {
            [] if meaning.is_empty() => vec![Sense::Class(Class::Filler)],
            [] => {
                let relations = self.ontology.relations().map(|id| self.ontology.relation_name(id));
                return Err(unknown(
                    "name",
                    meaning,
                    self.ontology.role_names().chain(self.ontology.kinds()).chain(relations),
                ));
            }
            kinds => kinds.iter().map(|&kind| Sense::Name(kind, meaning.into())).collect(),
        };
        self.phrases.insert(key, senses);
        Ok(())
    }

    /// The attributes that the name of an attribute or a category stands for.
    pub fn covered(&self, name: &str) -> Vec<&'a str> {
        let ids = match name.trim() {
            ANYTHING => self.ontology.attributes().collect(),
            name => self.ontology.covered_by(name).unwrap_or_default().to_vec(),
        };
        ids.into_iter().map(|id| self.ontology.attribute_name(id)).collect()
    }

    /// The longest phrases, from the left, without those that change no rule.
    pub fn tokens(&self, words: &Words<'_>) -> Vec<Token> {
        let (keys, mut tokens, mut at) = (keys(words), Vec::new(), 0);
        while at < keys.len() {
            let mut ends = (at + 1..=keys.len().min(at + LONGEST_PHRASE)).rev();
            let found = ends.find_map(|end| Some((end, self.phrases.get(&joined(&keys[at..end]))?.clone())));
            let (end, senses) = found.unwrap_or((at + 1, Vec::new()));
            let span = keys[at].0..keys[end - 1].0 + 1;
            let is_plural = words.quote(span.clone()).split(' ').any(|word| without_s(word) != word);
            tokens.push(Token { words: span, senses, is_plural });
            at = end;
        }
        tokens.retain(|token| !token.is(&[Class::Filler]));
        tokens
    }
}

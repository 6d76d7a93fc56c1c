//! Decides whom each name, address and identifier in the text means.

use std::ops::Range;

use smallvec::SmallVec;

use super::circle::ACQUAINTED;
use super::index::NamePart;
use super::name::{Fit, Name, Names, given_names, is_misspelling};
use super::{Casting, Form, Gender, Mention, Who};
use crate::directory::{Node, PersonId};
use crate::extract::page::Setting;
use crate::extract::shape::Candidate;
use crate::extract::table::RowOwner;
use crate::extract::words::classes::*;
use crate::extract::words::key::{self, key_of};
use crate::extract::words::{Case, Classes, Kind, Token};

/// A first name that more people than this share singles nobody out.
const MOST_NAMESAKES: usize = 3000;

impl Casting<'_> {
    /// Full names go first, wherever they stand, because they tell what the short ones mean.
    pub(super) fn add_names(&mut self, candidates: &[Candidate]) {
        let mut short = Vec::new();
        let mut candidates = candidates.iter().peekable();
        let names = Names { scene: self.scene, text: &self.page.text, tokens: &self.page.tokens };
        for (number, sentence) in self.sentences.iter().enumerate() {
            let mut at = self.add_row_owner(number).unwrap_or(sentence.tokens.start);
            while at < sentence.tokens.end {
                let token = &self.page.tokens[at];
                if candidates.peek().is_none_or(|next| next.tokens.start > at) && names.is_surely_no_name(token) {
                    at += 1;
                    continue;
                }
                while candidates.next_if(|candidate| candidate.tokens.end <= at).is_some() {}
                let next = candidates.peek().filter(|next| next.tokens.start <= at);
                if let Some(value) = next.filter(|value| value.tokens.len() > 1 || value.is_reference()) {
                    self.add_identifier(value, number);
                    at = value.tokens.end;
                } else if let Some(name) = names.at(at, sentence.tokens.end) {
                    at = name.tokens.end;
                    match &name.fit {
                        Fit::Full(people) => {
                            let entity = self.one_of(people, &name);
                            self.name(&name, number, entity, Form::FullName);
                            self.take_as_author(&name, number, entity);
                        }
                        Fit::Stranger => self.add_stranger(&name, number),
                        Fit::Initialled(_) | Fit::Partial => short.push((name, number)),
                    }
                } else {
                    self.add_address(at, number);
                    at += 1;
                }
            }
        }
        for (name, sentence) in short {
            self.add_short_name(name, sentence);
        }
        self.cast.mentions.sort_by_key(|mention| mention.tokens.start);
    }

    fn add_row_owner(&mut self, sentence: usize) -> Option<usize> {
        let passage = &self.page.passages[self.sentences[sentence].passage];
        let Setting::RowOwner(owner) = &passage.setting else { return None };
        let entity = match owner {
            RowOwner::Listed(person) => self.person(*person),
            RowOwner::Stranger(key) => self.cast.keyed(Who::Stranger, *key, None),
        };
        self.mention(passage.tokens.clone(), sentence, entity, Form::FullName);
        Some(passage.tokens.end)
    }

    fn add_identifier(&mut self, value: &Candidate, sentence: usize) {
        if let Some(listing) = value.listing.filter(|_| value.is_reference()) {
            let entity = self.person(listing.owner);
            self.mention(value.tokens.clone(), sentence, entity, Form::Identifier);
        } else if let Some(&(thing, _)) = self.scene.index.things.get(&key_of(self.page.text_of(&value.tokens))) {
            self.circle.add_thing(thing);
        }
    }

    /// An email address or a login.
    fn add_address(&mut self, at: usize, sentence: usize) {
        let token = &self.page.tokens[at];
        let person = match token.kind {
            Kind::Email => self.scene.directory.by_address(self.page.word(at)),
            Kind::Word | Kind::Code if token.len() >= 5 && token.classes.without(RARE_WORD).is_empty() => {
                self.scene.directory.by_id(self.page.word(at))
            }
            _ => None,
        };
        if let Some(person) = person {
            let entity = self.person(person);
            self.mention(at..at + 1, sentence, entity, Form::Identifier);
        }
    }

    fn one_of(&mut self, people: &[PersonId], name: &Name) -> usize {
        let mut present = people.iter().copied().filter(|person| self.cast.by_person.contains_key(person));
        match (people, present.next(), present.next()) {
            (&[only], ..) | (_, Some(only), None) => self.person(only),
            _ => {
                let who = Who::Listed(self.circle.rank(&self.scene, people));
                self.unresolved(who, name)
            }
        }
    }

    /// An entity that is not one person of the directory, and answers to each word of this name from now on.
    fn unresolved(&mut self, who: Who, name: &Name) -> usize {
        let words = || name.words.iter().map(|&at| &self.page.tokens[at]);
        let key = words().fold(key::EMPTY, |key, word| key::join(key, word.key));
        let gender = Gender::of(name.title).or_else(|| Gender::of(words().next()?.classes));
        let entity = self.cast.keyed(who, key, gender);
        words().for_each(|word| self.cast.answer_to(entity, word.key));
        entity
    }

    fn add_stranger(&mut self, name: &Name, sentence: usize) {
        let keys: SmallVec<[_; 3]> = name.words.iter().map(|&at| self.page.tokens[at].key).collect();
        let answers = |entity: &usize, key: &key::Key| self.cast.answers_to(*entity, *key);
        // The same family name is not enough: a parent writes about a child.
        let same = |entity: &&usize| {
            self.cast.entities[**entity].who == Who::Stranger && keys.iter().all(|key| answers(entity, key))
        };
        let known = keys
            .first()
            .and_then(|key| self.cast.by_word.get(key))
            .and_then(|all| all.iter().rev().take(8).find(same))
            .copied();
        let entity = known.or_else(|| self.nameless_speaker(name, sentence)).unwrap_or_else(|| {
            let who = if self.relative_before(name, sentence).is_some() { Who::Relative } else { Who::Stranger };
            self.unresolved(who, name)
        });
        keys.into_iter().for_each(|key| self.cast.answer_to(entity, key));
        self.name(name, sentence, entity, Form::FullName);
    }

    /// A listed person who signs a message from an unlisted address that holds their name is its author.
    fn take_as_author(&mut self, name: &Name, sentence: usize, entity: usize) {
        let voice = self.voice_of(sentence);
        let author = self.cast.speakers(voice).author;
        let shares_word = name.words.iter().any(|&at| self.cast.answers_to(author, self.page.tokens[at].key));
        if self.cast.entities[author].who == Who::Stranger && shares_word && self.signs_off(&name.tokens, sentence) {
            self.cast.entities[entity].unlisted_address = self.cast.entities[author].unlisted_address.clone();
            self.cast.speakers.entry(voice).and_modify(|speakers| speakers.author = entity);
        }
    }

    /// Someone known only by an address takes the name that they are greeted by, or sign with.
    fn nameless_speaker(&mut self, name: &Name, sentence: usize) -> Option<usize> {
        let speakers = self.cast.speakers(self.voice_of(sentence));
        let speaker = match () {
            () if self.is_vocative(&name.tokens, sentence) => speakers.addressee,
            () if self.signs_off(&name.tokens, sentence) => speakers.author,
            () => return None,
        };
        let entity = &self.cast.entities[speaker];
        let shares_word = name.words.iter().any(|&at| self.cast.answers_to(speaker, self.page.tokens[at].key));
        (entity.who == Who::Stranger && (shares_word || !entity.described.has(given_names()))).then_some(speaker)
    }

    fn add_short_name(&mut self, mut name: Name, sentence: usize) {
        let at = name.words[0];
        let word = &self.page.tokens[at];
        let opens = at == self.sentences[sentence].tokens.start;
        let vocative = self.is_vocative(&name.tokens, sentence);
        let everyday = word.is(ORDINARY)
            || word.case != Case::Title && !word.is(given_names() | RARE_WORD) && !word.classes.is_empty();
        // "Mark got" and "Grace's" open a sentence as names do.
        let acts = word.is(given_names())
            && (word.possessive || self.page.tokens.get(at + 1).is_some_and(|next| next.is(FINITE_VERB)));
        let doubtful = everyday && name.title.is_empty() && (word.case != Case::Title || opens && !acts) && !vocative;
        if doubtful && self.reads_as_word(at, sentence) {
            return;
        }
        if let Fit::Initialled(people) = &name.fit {
            let close = |person: &PersonId| {
                self.circle.closeness(&self.scene, *person) >= ACQUAINTED || self.cast.by_person.contains_key(person)
            };
            let dotted = self.page.tokens[name.tokens.clone()].iter().any(|token| token.is_mark('.'));
            let gradeless = !matches!(self.page.word(name.tokens.end - 1), "A" | "B" | "C" | "D" | "E" | "F");
            if people.iter().any(close) || !everyday && (dotted || gradeless) {
                let entity = self.one_of(people, &name);
                return self.name(&name, sentence, entity, Form::Name);
            }
            name.tokens = at..at + 1;
        }
        let relative = self.relative_before(&name, sentence).is_some();
        let sure = !doubtful
            && (!name.title.is_empty()
                || vocative
                || word.is_capitalised() && (!everyday || word.is(given_names()))
                || word.is(given_names()));
        let entity = self
            .in_cast(&name, sentence, relative)
            .or_else(|| self.in_directory(&name, sentence, sure, relative))
            .or_else(|| {
                let named = sure
                    && (word.is(given_names())
                        || !name.title.is_empty()
                        || vocative
                        || word.possessive && word.is(RARE_WORD)
                        || relative
                        || !opens && word.is(RARE_WORD));
                let who = if relative { Who::Relative } else { Who::Stranger };
                named.then(|| self.nameless_speaker(&name, sentence).unwrap_or_else(|| self.unresolved(who, &name)))
            });
        if let Some(entity) = entity {
            self.cast.answer_to(entity, word.key);
            let unheard_of = !word.is(given_names())
                && name.title.is_empty()
                && self.cast.entities[entity].who == Who::Stranger
                && self.cast.entities[entity].called.is_none();
            self.name(
                &name,
                sentence,
                entity,
                if doubtful || unheard_of && !vocative { Form::Doubtful } else { Form::Name },
            );
        }
    }

    /// Someone who is already in the message and answers to this word.
    fn in_cast(&self, name: &Name, sentence: usize, relative: bool) -> Option<usize> {
        let at = name.words[0];
        let word = &self.page.tokens[at];
        let speakers = self.cast.speakers(self.voice_of(sentence));
        let forms = std::iter::once(&word.key).chain(self.scene.lexicon().other_forms_of_name(word.key));
        let exact =
            forms.filter_map(|form| self.cast.by_word.get(form)).flat_map(|all| all.iter().rev().take(16)).copied();
        let mut found: SmallVec<[usize; 4]> = exact.collect();
        if found.is_empty() && word.is(RARE_WORD | given_names()) && self.scene.index.names.bearers(word.key).is_empty()
        {
            found.extend(self.misspelt_in_cast(at));
        }
        let (vocative, signs) = (self.is_vocative(&name.tokens, sentence), self.signs_off(&name.tokens, sentence));
        found.retain(|entity| {
            Gender::agree(Gender::of(name.title), self.cast.entities[*entity].gender)
                || vocative && speakers.recipients.contains(entity)
        });
        found.retain(|entity| !relative || *entity != speakers.author && *entity != speakers.addressee);
        // People seldom write of themselves by name.
        if !signs && found.as_slice() == [speakers.author] && self.has_close_namesake(word) {
            return None;
        }
        let rank = |&entity: &usize| {
            let expected = vocative && speakers.recipients.contains(&entity) || signs && entity == speakers.author;
            let named_before = self.cast.entities[entity].called.as_ref().is_some_and(|called| called.start < at);
            (
                expected,
                entity != speakers.author,
                entity != speakers.addressee,
                named_before,
                self.cast.entities[entity].called.is_some(),
            )
        };
        found.into_iter().rev().max_by_key(rank)
    }

    fn has_close_namesake(&self, word: &Token) -> bool {
        let others = self
            .scene
            .index
            .names
            .bearers(word.key)
            .iter()
            .take(MOST_NAMESAKES)
            .filter(|person| !self.cast.by_person.contains_key(person));
        others.into_iter().any(|&person| self.circle.closeness(&self.scene, person) >= ACQUAINTED)
    }

    fn misspelt_in_cast(&self, at: usize) -> Option<usize> {
        let word = self.page.word(at);
        self.cast.entities.iter().take(24).position(|entity| {
            let person = entity.certainly().map(|person| self.scene.directory.person(person));
            person.is_some_and(|person| {
                is_misspelling(word, person.given_name()) || is_misspelling(word, person.family_name())
            })
        })
    }

    /// Those in the directory who have this name. Unless it is `sure` to be a name, they must be close to the message.
    fn in_directory(&mut self, name: &Name, sentence: usize, sure: bool, relative: bool) -> Option<usize> {
        let (scene, word) = (self.scene, &self.page.tokens[name.words[0]]);
        let names = &scene.index.names;
        let forms = scene.lexicon().other_forms_of_name(word.key);
        let mut people: Vec<PersonId> = std::iter::once(&word.key)
            .chain(forms.iter().filter(|_| name.title.is_empty()))
            .flat_map(|&form| names.bearers(form))
            .copied()
            .take(MOST_NAMESAKES)
            .collect();
        people.sort_unstable();
        people.dedup();
        let author = self.cast.speakers(self.voice_of(sentence)).author;
        people.retain(|person| {
            self.cast.by_person.get(person) != Some(&author) && names.part(*person, word.key, forms).is_some()
        });
        let mut ranked = self.circle.rank(&scene, &people);
        for (person, closeness) in &mut ranked {
            let own = names.words(*person).iter().find(|&&(key, _)| key == word.key).map(|&(_, part)| part);
            let kin = self.is_kin_of(*person, author);
            let expected = if name.title.is_empty() {
                own.is_some_and(|part| part != NamePart::Family)
            } else {
                own == Some(NamePart::Family)
            };
            *closeness = match () {
                () if relative && !kin => 0,
                () if *closeness == 0 && !kin && own.is_none() => 0,
                () => 1 + *closeness + 8 * u8::from(kin) + u8::from(expected),
            };
        }
        let closest = ranked.iter().map(|&(_, closeness)| closeness).max().filter(|&closest| closest > 0)?;
        let close = closest > ACQUAINTED;
        // "Parkinson's" is the disease, unless a Parkinson has to do with this message.
        let term =
            word.is(scene.vocabulary.kinds.without(RARE_WORD)) && name.title.is_empty() && !word.is(given_names());
        if !close && (term || !sure && word.is(ORDINARY) || self.nameless_speaker(name, sentence).is_some()) {
            return None;
        }
        ranked.retain(|&mut (_, closeness)| closeness > 0 && closeness + 6 >= closest);
        Some(self.unresolved(Who::Listed(ranked), name))
    }

    /// Related to the author by a relation of kin, or of one family name with an author whom the directory lacks.
    fn is_kin_of(&self, person: PersonId, author: usize) -> bool {
        match self.cast.entities[author].certainly() {
            Some(author) => self.kin(author).any(|other| other == person),
            None => {
                let mut family =
                    self.scene.index.names.words(person).iter().filter(|(_, part)| *part == NamePart::Family);
                family.any(|(word, _)| self.cast.answers_to(author, *word))
            }
        }
    }

    pub(super) fn kin(&self, person: PersonId) -> impl Iterator<Item = PersonId> {
        self.scene.directory.links(Node::Person(person)).filter_map(|(relation, node)| match node {
            Node::Person(other) if self.scene.vocabulary.kin_relations.contains(&relation) => Some(other),
            _ => None,
        })
    }

    fn name(&mut self, name: &Name, sentence: usize, entity: usize, form: Form) {
        let nouns = RELATIVE | CHILD | PET | SUBJECT_PERSON;
        let noun = self.noun_before(name, sentence).map_or(Classes::NONE, |noun| noun.classes & nouns);
        let form = if self.is_vocative(&name.tokens, sentence) { Form::Vocative } else { form };
        let known = &mut self.cast.entities[entity];
        known.described |= name.title | noun;
        known.gender = Gender::of(name.title).or(known.gender);
        if form != Form::Doubtful && known.called.as_ref().is_none_or(|called| called.len() < name.tokens.len()) {
            known.called = Some(name.tokens.clone());
        }
        self.mention(name.tokens.clone(), sentence, entity, form);
    }

    pub(super) fn mention(&mut self, tokens: Range<usize>, sentence: usize, entity: usize, form: Form) {
        let known = &mut self.cast.entities[entity];
        known.mentions += 1;
        known.identified |= form == Form::Identifier;
        known.in_title |= self.page.passages[self.sentences[sentence].passage].setting.is_title();
        self.cast.mentions.push(Mention { tokens, sentence, entity, form });
    }
}

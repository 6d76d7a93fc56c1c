//! Pronouns and nouns that refer to people: "I", "you", "she", "my father", "a student".

use smallvec::SmallVec;

use super::speakers::ANYBODY;
use super::{Casting, Form, Gender, Mention, Who};
use crate::extract::words::classes::*;
use crate::extract::words::{Classes, Kind, key};

/// How many mentions a pronoun looks through for the person whom it means.
const REACH: usize = 16;

impl Casting<'_> {
    /// Goes through the page in order, putting these mentions between those of names.
    pub(super) fn add_references(&mut self) {
        let names = std::mem::take(&mut self.cast.mentions);
        self.cast.mentions.reserve(2 * names.len() + 16);
        self.settle_addressees(&names);
        let referring = FIRST_PERSON | SECOND_PERSON | HE | SHE | relatives() | SUBJECT_PERSON | GENERIC_PERSON;
        let (mut next, mut spoken_to) = (0, None);
        for (number, sentence) in self.sentences.iter().enumerate() {
            let voice = self.voice_of(number);
            let mut at = sentence.tokens.start;
            while at < sentence.tokens.end {
                if let Some(name) = names.get(next).filter(|name| name.tokens.start <= at) {
                    if name.form == Form::Vocative {
                        spoken_to = Some((voice, name.entity));
                    }
                    self.cast.mentions.push(name.clone());
                    (at, next) = (name.tokens.end, next + 1);
                    continue;
                }
                if self.page.tokens[at].is(referring) {
                    let you = spoken_to.filter(|&(of, _)| of == voice).map(|(_, entity)| entity);
                    if let Some((entity, form)) = self.referent(at, number, you, &names[next..]) {
                        self.mention(at..at + 1, number, entity, form);
                    }
                }
                at += 1;
            }
        }
    }

    /// The greeting says who "you" is better than the address does: that is how mail to the wrong person shows.
    fn settle_addressees(&mut self, names: &[Mention]) {
        for name in names.iter().rev().filter(|name| name.form == Form::Vocative) {
            let sentence = &self.sentences[name.sentence];
            let passage = &self.page.passages[sentence.passage];
            let opens = sentence.tokens.start == passage.tokens.start && !passage.attached;
            if let Some(speakers) =
                self.cast.speakers.get_mut(&passage.voice).filter(|speakers| opens && speakers.author != name.entity)
            {
                speakers.addressee = name.entity;
            }
        }
    }

    fn referent(&mut self, at: usize, sentence: usize, you: Option<usize>, later: &[Mention]) -> Option<(usize, Form)> {
        let token = &self.page.tokens[at];
        let speakers = self.cast.speakers(self.voice_of(sentence));
        if token.is(FIRST_PERSON) {
            return Some((speakers.author, Form::I));
        } else if token.is(GENERIC_PERSON) && !(token.is(relatives()) && self.possessor(at, sentence).is_some()) {
            return Some((self.cast.keyed(Who::Anybody, ANYBODY, None), Form::Noun));
        } else if token.is(SECOND_PERSON) {
            return Some((you.unwrap_or(speakers.addressee), Form::You));
        } else if token.is(HE | SHE) {
            return Some((self.antecedent(at, sentence, later), Form::HeOrShe));
        }
        // "student Ana Ruiz" is one mention, and "student number" none.
        let next = self.page.tokens[at + 1..self.sentences[sentence].tokens.end].first();
        let marked = next.is_some_and(|next| matches!(next.kind, Kind::Mark(',' | '(' | ':')));
        let named =
            later.first().is_some_and(|name| name.form.is_name() && name.tokens.start == at + 1 + usize::from(marked));
        let label = next.is_some_and(|next| (next.classes & token.classes).has(self.scene.vocabulary.headings));
        if !token.possessive && (named || label) {
            return None;
        }
        let key = key::join(key::named("noun"), token.key);
        let entity = if token.is(relatives()) {
            self.relative(at, sentence, key)
        } else {
            self.cast.keyed(Who::Unnamed, key, None)
        };
        self.cast.entities[entity].described |= token.classes & (RELATIVE | CHILD | PET | SUBJECT_PERSON);
        Some((entity, Form::Noun))
    }

    /// The mention of whose relative this is.
    fn possessor(&self, at: usize, sentence: usize) -> Option<&Mention> {
        let possesses = |mention: &&Mention| {
            let last = &self.page.tokens[mention.tokens.end - 1];
            mention.sentence == sentence && at - mention.tokens.end <= 2 && (last.possessive || last.is(DETERMINER))
        };
        self.cast.mentions.last().filter(possesses)
    }

    /// A relative is an outsider, unless the directory knows whom the possessor speaks for.
    fn relative(&mut self, at: usize, sentence: usize, key: key::Key) -> usize {
        let token = &self.page.tokens[at];
        let gender = Gender::of(token.classes);
        let speakers = self.cast.speakers(self.voice_of(sentence));
        let whose = match self.possessor(at, sentence) {
            _ if token.is(PET) => &[][..],
            Some(possessor) => &[possessor.entity],
            // "Dad is home", perhaps in the subject that the other side wrote.
            None if gender.is_some() => &[speakers.author, speakers.addressee],
            None => &[],
        };
        let whose: SmallVec<[usize; 2]> = whose.into();
        self.only_kin(&whose, gender).unwrap_or_else(|| self.cast.keyed(Who::Relative, key, gender))
    }

    /// The one person of this gender for whom any of these people speaks.
    fn only_kin(&mut self, entities: &[usize], gender: Option<Gender>) -> Option<usize> {
        let people = entities.iter().filter_map(|&entity| self.cast.entities[entity].certainly());
        let kin: SmallVec<[_; 4]> = people.flat_map(|person| self.kin(person)).take(4).collect();
        let kin: SmallVec<[usize; 4]> = kin.into_iter().map(|person| self.person(person)).collect();
        let mut fitting = kin
            .into_iter()
            .filter(|entity| !entities.contains(entity) && Gender::agree(gender, self.cast.entities[*entity].gender));
        fitting.next().filter(|_| fitting.next().is_none())
    }

    /// A first guess at whom "he" or "she" means. The model weighs it against the others when it looks for an owner.
    fn antecedent(&mut self, at: usize, sentence: usize, later: &[Mention]) -> usize {
        let gender = Gender::of(self.page.tokens[at].classes);
        let voice = self.voice_of(sentence);
        let speakers = self.cast.speakers(voice);
        let possible = |entity: usize| {
            let known = &self.cast.entities[entity];
            entity != speakers.author
                && entity != speakers.addressee
                && known.who != Who::Anybody
                && Gender::agree(gender, known.gender)
        };
        let salience = |mention: &Mention| {
            let entity = &self.cast.entities[mention.entity];
            let own = &self.sentences[mention.sentence];
            let in_title = self.page.passages[own.passage].setting.is_title();
            let distance = if in_title { 3 } else { (sentence - mention.sentence).min(6) };
            let points = |applies: bool, points: i32| if applies { points } else { 0 };
            -4 * distance as i32
                + points(mention.tokens.start <= own.tokens.start + 1, 3)
                + points(mention.form == Form::HeOrShe, 2)
                + points(entity.gender.is_some(), 3)
                + points(entity.in_title, 4)
                - points(entity.described.has(TITLE), 6)
                - points(entity.who == Who::Unnamed, 2)
                - points(matches!(mention.form, Form::Doubtful | Form::Vocative), 12)
                - points(!in_title && self.voice_of(mention.sentence) != voice, 4)
        };
        let earlier = self.cast.mentions.iter().rev().take(REACH).chain(self.cast.mentions.iter().take(2));
        let best = earlier.filter(|mention| possible(mention.entity)).min_by_key(|mention| -salience(mention));
        // A reply stands above the text that it answers.
        let ahead = || {
            later
                .iter()
                .take(REACH)
                .find(|name| name.form != Form::Doubtful && possible(name.entity))
                .map(|name| name.entity)
        };
        let quoted_author = || self.cast.other_authors(voice).find(|&author| possible(author));
        let found = best.map(|mention| mention.entity).or_else(quoted_author).or_else(ahead);
        let parties = [speakers.author, speakers.addressee];
        let entity = found.or_else(|| self.only_kin(&parties, gender)).unwrap_or_else(|| {
            self.cast.keyed(Who::Unnamed, key::join(ANYBODY, gender.map_or(2, |gender| gender as u64)), gender)
        });
        if self.cast.entities[entity].who == Who::Unnamed {
            self.cast.entities[entity].gender = gender;
        }
        entity
    }
}

fn relatives() -> Classes {
    RELATIVE | RELATIVE_FEMALE | RELATIVE_MALE | PET
}

//! The directory's people by the words of their names.

use std::ops::Range;

use foldhash::HashMap;

use crate::directory::{Directory, PersonId};
use crate::extract::words::key::key_of;
use crate::extract::words::{Filter, Key, Lexicon};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum NamePart {
    Given,
    /// From `other_names`: a nickname, a chosen name or a former family name.
    Other,
    Family,
}

#[derive(Debug, Default)]
pub struct NameIndex {
    /// Each person's words in turn; `ends` says where each person's stop.
    words: Vec<(Key, NamePart)>,
    ends: Vec<u32>,
    bearers: Vec<PersonId>,
    by_word: HashMap<Key, Range<u32>>,
    filter: Filter,
}

impl NameIndex {
    pub fn new(directory: &Directory, lexicon: &Lexicon) -> Self {
        let mut index = Self::default();
        let mut pairs = Vec::new();
        for id in directory.people() {
            let person = directory.person(id);
            let start = index.words.len();
            let names = [(person.given_name(), NamePart::Given), (person.family_name(), NamePart::Family)];
            for (name, part) in names.into_iter().chain(person.other_names().map(|name| (name, NamePart::Other))) {
                // "El-Amin" answers to "Amin" and to "Elamin".
                for key in name.split([' ', '-']).chain([name]).filter(|word| !word.is_empty()).map(key_of) {
                    if !index.words[start..].contains(&(key, part)) {
                        index.words.push((key, part));
                        pairs.push((key, id));
                    }
                }
            }
            index.ends.push(index.words.len() as u32);
        }
        pairs.sort_unstable();
        pairs.dedup();
        for (at, &(key, id)) in (0..).zip(&pairs) {
            index.by_word.entry(key).or_insert(at..at).end = at + 1;
            index.bearers.push(id);
        }
        lexicon.names_with_other_forms().for_each(|name| _ = index.by_word.entry(name).or_insert(0..0));
        index.by_word.keys().for_each(|&word| index.filter.add(word));
        index
    }

    /// Whether someone has this word in their name, or it is a name with nicknames, or a nickname.
    pub fn knows(&self, word: Key) -> bool {
        self.may_know(word) && self.by_word.contains_key(&word)
    }

    pub fn may_know(&self, word: Key) -> bool {
        self.filter.may_have(word)
    }

    /// Everyone with this word in their name, in order.
    pub fn bearers(&self, word: Key) -> &[PersonId] {
        self.by_word.get(&word).map_or(&[], |range| &self.bearers[range.start as usize..range.end as usize])
    }

    pub fn words(&self, person: PersonId) -> &[(Key, NamePart)] {
        let start = person.index().checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.words[start as usize..self.ends[person.index()] as usize]
    }

    /// Which part of this person's name the word is, counting its other `forms` as their given name.
    pub fn part(&self, person: PersonId, word: Key, forms: &[Key]) -> Option<NamePart> {
        let words = self.words(person);
        let exact = words.iter().find(|&&(key, _)| key == word);
        let nickname = || words.iter().find(|(key, part)| *part != NamePart::Family && forms.contains(key));
        exact.or_else(nickname).map(|&(_, part)| part)
    }
}

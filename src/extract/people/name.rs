//! Reads a person's name at some point in the text, and finds who in the directory has it.

use std::ops::Range;

use smallvec::SmallVec;

use super::index::NamePart;
use crate::directory::PersonId;
use crate::extract::scene::Scene;
use crate::extract::words::classes::*;
use crate::extract::words::key::fold;
use crate::extract::words::{Case, Classes, Gap, Key, Kind, Token};
use crate::terms::folded;

const LONGEST: usize = 5;
/// A misspelling is looked for among this many people who share the other half of the name.
const MOST_COMPARED: usize = 400;

pub type People = SmallVec<[PersonId; 2]>;

#[derive(Debug)]
pub struct Name {
    /// With its title and initials.
    pub tokens: Range<usize>,
    /// The tokens that are words of the name.
    pub words: SmallVec<[usize; 3]>,
    /// The classes of its title.
    pub title: Classes,
    pub fit: Fit,
}

#[derive(Debug, PartialEq)]
pub enum Fit {
    /// Given and family name are both these people's.
    Full(People),
    /// A name and an initial, which fit these people.
    Initialled(People),
    /// A full name that the directory lacks.
    Stranger,
    /// One word.
    Partial,
}

pub fn given_names() -> Classes {
    FEMALE_NAME | MALE_NAME | UNISEX_NAME
}

fn titles() -> Classes {
    TITLE | TITLE_FEMALE | TITLE_MALE
}

#[derive(Clone, Copy)]
pub struct Names<'a> {
    pub scene: Scene<'a>,
    pub text: &'a str,
    pub tokens: &'a [Token],
}

impl Names<'_> {
    /// A quick test that holds for most tokens: a mark, or a word of the vocabulary that nobody is called.
    #[inline]
    pub fn is_surely_no_name(&self, token: &Token) -> bool {
        let of_vocabulary = (token.kind == Kind::Word)
            & (token.len() > 1)
            & !token.classes.is_empty()
            & !token.is(titles() | given_names() | RARE_WORD);
        matches!(token.kind, Kind::Mark(_))
            | of_vocabulary & (token.is(FUNCTION_WORD) | !self.scene.index.names.may_know(token.key))
    }

    /// The name that starts at `at` and ends by `end`.
    pub fn at(&self, at: usize, end: usize) -> Option<Name> {
        let token = &self.tokens[at];
        if token.kind != Kind::Word {
            return None;
        }
        if token.is(titles()) && !token.possessive {
            let after = at + 1 + usize::from(at + 1 < end && self.tokens[at + 1].is_mark('.'));
            let named = |next: &Token| {
                next.gap <= Gap::Space
                    && (next.is_capitalised() && !next.is(FUNCTION_WORD | titles())
                        || !next.is(ORDINARY) && self.is_known(next))
            };
            // "Dean Walker" may be somebody's whole name.
            let whole = self.untitled(at, end).filter(|name| matches!(name.fit, Fit::Full(_)));
            if whole.is_none() && after < end && self.tokens[after].kind == Kind::Word && named(&self.tokens[after]) {
                let name = self.untitled(after, end).or_else(|| {
                    let short = token.len() <= 4 && token.is_capitalised();
                    short.then(|| single(after))
                })?;
                return Some(Name { tokens: at..name.tokens.end, title: token.classes & titles(), ..name });
            }
        }
        self.untitled(at, end)
    }

    fn untitled(&self, at: usize, end: usize) -> Option<Name> {
        if !self.could_be_name(&self.tokens[at]) && !self.is_initial(at) && !self.could_be_misspelt(&self.tokens[at]) {
            return None;
        }
        let (run, comma) = self.run(at, end);
        let listed =
            (2..=run.len()).rev().find_map(|length| self.listed(&run[..length], comma.filter(|&comma| comma < length)));
        listed
            .or_else(|| self.stranger(&run, comma))
            .or_else(|| self.could_be_name(&self.tokens[at]).then(|| single(at)))
    }

    /// The words from `at` that could belong to one name, and how many of them stand before a comma.
    fn run(&self, at: usize, end: usize) -> (SmallVec<[usize; LONGEST]>, Option<usize>) {
        let (mut run, mut comma, mut next) = (SmallVec::from_slice(&[at]), None, at + 1);
        while run.len() < LONGEST && next < end && !self.tokens[next - 1].possessive {
            let token = &self.tokens[next];
            let wanted = token.kind == Kind::Word
                && (self.could_be_name(token)
                    || self.is_initial(next)
                    || self.could_be_misspelt(token)
                    || token.case == Case::Title && !token.is(FUNCTION_WORD)
                    || token.is(NAME_PARTICLE));
            if token.gap > Gap::Wide {
                break;
            } else if token.is_mark(',') && comma.is_none() {
                comma = Some(run.len());
            } else if wanted {
                run.push(next);
            } else if !(token.is_mark('.') && self.is_initial(next - 1)) {
                break;
            }
            next += 1;
        }
        (run, comma)
    }

    fn is_known(&self, token: &Token) -> bool {
        token.is(given_names()) || self.scene.index.names.knows(token.key)
    }

    fn could_be_name(&self, token: &Token) -> bool {
        let small_word =
            token.is(FUNCTION_WORD) && !(token.is_capitalised() && token.is(given_names()) && token.len() > 2);
        token.len() > 1 && !small_word && (token.is(RARE_WORD) && token.case == Case::Title || self.is_known(token))
    }

    fn could_be_misspelt(&self, token: &Token) -> bool {
        token.is(RARE_WORD)
    }

    fn is_initial(&self, at: usize) -> bool {
        let token = &self.tokens[at];
        let signed = self
            .tokens
            .get(at + 1)
            .is_some_and(|next| next.gap == Gap::None && matches!(next.kind, Kind::Mark('+' | '-' | '*')));
        let dotted = self.tokens.get(at + 1).is_some_and(|next| next.is_mark('.'));
        token.kind == Kind::Word
            && token.len() == 1
            && token.is_capitalised()
            && !signed
            && (dotted || !token.is(FUNCTION_WORD))
    }

    /// The people whom all these words name. With a comma the family name must come first.
    fn listed(&self, run: &[usize], comma: Option<usize>) -> Option<Name> {
        let index = &self.scene.index.names;
        let words: SmallVec<[usize; 3]> = run.iter().copied().filter(|&at| self.tokens[at].len() > 1).collect();
        // Search among the bearers of the rarest word; a nickname has none of its own, so try the other end too.
        let (first, last) =
            (index.bearers(self.tokens[*words.first()?].key), index.bearers(self.tokens[*words.last()?].key));
        if first.is_empty() && last.is_empty() && words.len() > 1 {
            return None;
        }
        let forms: SmallVec<[&[Key]; LONGEST]> =
            run.iter().map(|&at| self.scene.lexicon().other_forms_of_name(self.tokens[at].key)).collect();
        let of_only_word =
            run.iter().zip(&forms).filter(|&(&at, _)| words.as_slice() == [at]).flat_map(|(_, forms)| *forms);
        let mut by_nickname: Vec<PersonId> = of_only_word.flat_map(|&form| index.bearers(form)).copied().collect();
        if !by_nickname.is_empty() {
            by_nickname.extend(first);
            by_nickname.sort_unstable();
            by_nickname.dedup();
        }
        let (few, many) = match () {
            () if !by_nickname.is_empty() => (by_nickname.as_slice(), &[][..]),
            () if first.len() <= last.len() => (first, last),
            () => (last, first),
        };
        // Whoever fits has the first and the last word, so one that is nobody's name or nickname ends the search.
        let is_nobodys = |&at: &usize| self.tokens[at].len() > 1 && !index.knows(self.tokens[at].key);
        let hopeless = is_nobodys(&run[0]) || is_nobodys(&run[run.len() - 1]);
        let search = |misspelt: bool| -> People {
            let fitting = |bearers: &[PersonId]| -> People {
                let compared = if misspelt && bearers.len() > MOST_COMPARED { &[] } else { bearers };
                compared.iter().copied().filter(|&person| self.fits(person, run, &forms, comma, misspelt)).collect()
            };
            Some(fitting(few)).filter(|found| !found.is_empty()).unwrap_or_else(|| fitting(many))
        };
        let mut people = if hopeless { People::new() } else { search(false) };
        let unknown = |&at: &usize| !self.tokens[at].is(ORDINARY) && index.bearers(self.tokens[at].key).is_empty();
        if people.is_empty() && run.len() == 2 && words.len() == 2 && words.iter().any(unknown) {
            people = search(true);
        }
        let everyday = words.iter().all(|&at| self.tokens[at].is(ORDINARY) && !self.tokens[at].is_capitalised());
        if people.is_empty() || everyday && comma.is_some() {
            return None;
        }
        let fit = if words.len() > 1 && !everyday { Fit::Full(people) } else { Fit::Initialled(people) };
        Some(Name { tokens: run[0]..run[run.len() - 1] + 1, words, title: Classes::NONE, fit })
    }

    fn fits(&self, person: PersonId, run: &[usize], forms: &[&[Key]], comma: Option<usize>, misspelt: bool) -> bool {
        let (mut given, mut family, mut other) = (false, false, 0);
        for (place, &at) in run.iter().enumerate() {
            let wants_family = comma.map_or(place > 0 && (given || other > 0), |comma| place < comma);
            match self.part(person, at, forms[place], wants_family, misspelt) {
                Some(NamePart::Family) if comma.is_some() && !wants_family => return false,
                Some(NamePart::Given) if comma.is_some() && wants_family => return false,
                Some(NamePart::Given) => given = true,
                Some(NamePart::Family) => family = true,
                Some(NamePart::Other) => other += 1,
                // A middle name or initial that the directory does not hold.
                None if run.len() == 3
                    && place == 1
                    && comma.is_none()
                    && (self.is_initial(at) || self.tokens[at].is(given_names())) => {}
                None => return false,
            }
        }
        usize::from(given) + usize::from(family) + other >= 2
    }

    fn part(&self, person: PersonId, at: usize, forms: &[Key], wants_family: bool, misspelt: bool) -> Option<NamePart> {
        let (token, names) = (&self.tokens[at], &self.scene.index.names);
        let part = if wants_family { NamePart::Family } else { NamePart::Given };
        let name = || {
            let record = self.scene.directory.person(person);
            if wants_family { record.family_name() } else { record.given_name() }
        };
        let word = || &self.text[token.bytes()];
        if token.len() == 1 {
            let initial = name().chars().flat_map(folded).next();
            return initial.is_some_and(|initial| word().as_bytes().eq_ignore_ascii_case(&[initial])).then_some(part);
        }
        let slip =
            || misspelt && !token.is(ORDINARY) && names.bearers(token.key).is_empty() && is_misspelling(word(), name());
        names.part(person, token.key, forms).or_else(|| slip().then_some(part))
    }

    /// Capitalised words that start with a given name, or that no list has.
    fn stranger(&self, run: &[usize], comma: Option<usize>) -> Option<Name> {
        let token = |at: &usize| &self.tokens[*at];
        let reversed = comma == Some(1)
            && run.len() >= 2
            && token(&run[0]).case == Case::Upper
            && token(&run[1]).is(given_names());
        let run = if reversed { &run[..2] } else { &run[..comma.unwrap_or(run.len())] };
        let first = token(&run[0]);
        let given = first.is(given_names());
        let family = |(place, at): &(usize, &usize)| {
            let word = token(at);
            let everyday = word.is(ORDINARY)
                && !(given && *place == 1 && word.case == Case::Title && (!first.is(ORDINARY) || self.is_known(word)));
            let cased =
                word.is_capitalised() || given && !first.is_capitalised() && !first.is(ORDINARY) && word.is(RARE_WORD);
            let name = self.is_known(word) || word.is(RARE_WORD | ORDINARY);
            word.gap <= Gap::Space
                && (cased && name && !everyday && !word.is(MONTH | WEEKDAY | COMPANY)
                    || self.is_initial(**at)
                    || word.is(NAME_PARTICLE))
        };
        let length = 1 + run.iter().enumerate().skip(1).take_while(family).count();
        let length = run[..length].iter().rposition(|at| token(at).len() > 1 && !token(at).is(NAME_PARTICLE))? + 1;
        let starts = given || self.is_initial(run[0]) || first.is_capitalised() && !first.is(ORDINARY);
        let words = run[..length].iter().copied().filter(|at| token(at).len() > 1).collect();
        (starts && length > 1).then(|| Name {
            tokens: run[0]..run[length - 1] + 1,
            words,
            title: Classes::NONE,
            fit: Fit::Stranger,
        })
    }
}

fn single(at: usize) -> Name {
    Name { tokens: at..at + 1, words: SmallVec::from_slice(&[at]), title: Classes::NONE, fit: Fit::Partial }
}

/// One slip of the fingers in a name long enough to still be recognised.
pub fn is_misspelling(word: &str, name: &str) -> bool {
    // One slip leaves one end alone, and that is far cheaper to see.
    let same = |one: Option<u8>, other: Option<u8>| {
        one.zip(other).is_some_and(|(one, other)| one.eq_ignore_ascii_case(&other))
    };
    let one_end =
        same(word.bytes().next(), name.bytes().next()) || same(word.bytes().next_back(), name.bytes().next_back());
    one_end
        && word.len() >= 4
        && name.len() >= 5
        && word.len().abs_diff(name.len()) <= 2
        && strsim::osa_distance(&fold(word), &fold(name)) <= 1
}

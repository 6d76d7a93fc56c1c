//! Sets of word classes and value shapes, which share one namespace so that the ontology can name either.

use std::ops::{BitAnd, BitOr, BitOrAssign};

use super::key::{Key, key_of};

const WORDS: usize = 4;
pub const MAX_CLASSES: usize = WORDS * 64;

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Classes([u64; WORDS]);

impl Classes {
    pub const NONE: Self = Self([0; WORDS]);

    const fn only(index: usize) -> Self {
        let mut bits = [0; WORDS];
        bits[index / 64] = 1 << (index % 64);
        Self(bits)
    }

    /// Whether any of `other` is in this set.
    pub fn has(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    pub fn is_empty(self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] & !other.0[i]))
    }

    fn indexes(self) -> impl Iterator<Item = usize> {
        let (mut words, mut at) = (self.0, 0);
        std::iter::from_fn(move || {
            while *words.get(at)? == 0 {
                at += 1;
            }
            let bit = words[at].trailing_zeros() as usize;
            words[at] &= words[at] - 1;
            Some(at * 64 + bit)
        })
    }
}

impl BitOr for Classes {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] | other.0[i]))
    }
}

impl BitAnd for Classes {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] & other.0[i]))
    }
}

impl BitOrAssign for Classes {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl FromIterator<Classes> for Classes {
    fn from_iter<I: IntoIterator<Item = Classes>>(sets: I) -> Self {
        sets.into_iter().fold(Self::NONE, BitOr::bitor)
    }
}

macro_rules! built_in {
    ($($name:ident)*) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms, reason = "only numbers the constants")]
        enum Index { $($name),* }
        $(pub const $name: Classes = Classes::only(Index::$name as usize);)*
        const BUILT_IN: &[&str] = &[$(stringify!($name)),*];
    };
}

built_in! {
    // Value shapes, which `shape` recognises.
    NUMBER AMOUNT BARE_AMOUNT MONEY PERCENT FRACTION SPELLED_NUMBER LETTER_GRADE DATE OLD_DATE PHONE STREET_ADDRESS NUMBERED_NAME
    LONG_NUMBER NINE_DIGITS CODE SSN SIN NINO IBAN CARD LISTED LIKE_LISTED RARE_WORD
    // Classes of English itself. The ontology fills them with words.
    ORDINARY FUNCTION_WORD DETERMINER FIRST_PERSON SECOND_PERSON HE SHE THEY NEGATION NEGATION_AFTER NOT_NEGATION
    FINITE_VERB INTERJECTION IN_ORDER CONTRAST CLAUSE_START LIST_JOIN HYPOTHETICAL MONTH WEEKDAY CLOCK_WORD ORDINAL_SUFFIX NUMBER_WORD THOUSAND MILLION
    CURRENCY PERCENT_WORD OUT_OF GRADE_SIGN STREET_TYPE STREET_PREFIX FLAT COMPANY ABBREVIATED PLACEHOLDER
    FEMALE_NAME MALE_NAME UNISEX_NAME NAME_PARTICLE TITLE TITLE_FEMALE TITLE_MALE
    RELATIVE RELATIVE_FEMALE RELATIVE_MALE CHILD PET SUBJECT_PERSON GENERIC_PERSON GREETING CLOSING
    FROM_FIELD TO_FIELD SUBJECT_FIELD OTHER_FIELD WROTE FORWARD_MARK
    PERSON_HEADING NAME_HEADING GIVEN_HEADING FAMILY_HEADING OTHER_PERSON_HEADING SUMMARY_LABEL
}

/// The names of all classes. The model knows a class by the key of its name, so a site may add and reorder them.
#[derive(Debug)]
pub struct ClassNames {
    names: Vec<String>,
    keys: Vec<Key>,
}

impl Default for ClassNames {
    fn default() -> Self {
        let names: Vec<String> = BUILT_IN.iter().map(|name| name.to_lowercase()).collect();
        Self { keys: names.iter().map(|name| key_of(name)).collect(), names }
    }
}

impl ClassNames {
    pub fn find(&self, name: &str) -> Option<Classes> {
        self.names.iter().position(|known| known == name).map(Classes::only)
    }

    /// `None` once [`MAX_CLASSES`] exist.
    pub fn find_or_add(&mut self, name: &str) -> Option<Classes> {
        if self.find(name).is_none() && self.names.len() < MAX_CLASSES {
            self.names.push(name.to_owned());
            self.keys.push(key_of(name));
        }
        self.find(name)
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    pub fn names(&self, classes: Classes) -> impl Iterator<Item = &str> {
        classes.indexes().map(|index| self.names[index].as_str())
    }

    pub fn keys(&self, classes: Classes) -> impl Iterator<Item = Key> {
        classes.indexes().map(|index| self.keys[index])
    }
}

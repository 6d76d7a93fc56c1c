//! Every word and phrase of the ontology, found with one lookup for each token.

use foldhash::HashMap;
use toml::Spanned;

use super::classes::{self, ClassNames, Classes, MAX_CLASSES};
use super::file::{CompoundSpec, WordFile};
use super::filter::Filter;
use super::key::{self, Key, key_of};
use super::token::{Case, Gap, Kind, Token, tokenise};
use crate::source::{Problem, Source, unknown};

#[derive(Debug, Default)]
pub struct Lexicon {
    pub names: ClassNames,
    pub compounds: Vec<Compound>,
    pub kin_relations: Vec<String>,
    entries: HashMap<Key, Entry>,
    /// Distinct sets of classes. Entries hold an index, which keeps the table small enough to stay in cache.
    sets: Vec<Classes>,
    set_indexes: HashMap<Classes, u16>,
    /// The first two words of each phrase. Most words can start one and few pairs do, so this spares most lookups.
    openings: Filter,
    expansions: HashMap<Key, Key>,
    /// By their last three letters.
    suffixes: HashMap<Key, Vec<(String, Classes)>>,
    /// Both ways: from a nickname to its full forms, and back.
    nicknames: HashMap<Key, Vec<Key>>,
    scratch: Vec<Token>,
}

#[derive(Debug, Default, Clone, Copy)]
struct Entry {
    /// The classes when written in each [`Case`].
    sets: [u16; 3],
    /// A longer phrase starts this way.
    continues: bool,
    abbreviation: bool,
}

#[derive(Debug)]
pub struct Compound {
    pub class: Classes,
    pub first: Classes,
    pub between: Classes,
    pub last: Classes,
}

const SHORTEST_RARE_WORD: usize = 3;
/// A stem needs this much before its suffix: "april" is no ACE inhibitor.
const SHORTEST_STEM: usize = 2;

impl Lexicon {
    pub fn load(sources: &[Source]) -> Result<Self, Problem> {
        let mut lexicon = Self { sets: vec![Classes::NONE], ..Self::default() };
        lexicon.entries.reserve(sources.iter().map(|source| source.text.len()).sum::<usize>() / 4);
        let files: Vec<WordFile> = sources.iter().map(Source::toml).collect::<Result<_, _>>()?;
        for (source, file) in sources.iter().zip(&files) {
            lexicon.add_words(source, file)?;
        }
        // These name words and classes from any file.
        for (source, file) in sources.iter().zip(files) {
            file.abbreviations.iter().for_each(|(short, long)| lexicon.add_abbreviation(short, long));
            for compound in &file.compounds {
                lexicon.add_compound(source, compound)?;
            }
            lexicon.kin_relations.extend(file.kin_relations);
        }
        Ok(lexicon)
    }

    fn add_words(&mut self, source: &Source, file: &WordFile) -> Result<(), Problem> {
        for (name, phrases) in &file.classes {
            self.add_class(name.get_ref(), phrases).map_err(|cause| source.problem(name.span(), cause))?;
        }
        for (name, suffixes) in &file.suffixes {
            let mistake = |cause| source.problem(name.span(), cause);
            let class = self.add_class(name.get_ref(), &[]).map_err(mistake)?;
            for suffix in suffixes.iter().map(|suffix| key::fold(suffix)) {
                let tail = last_three(&suffix)
                    .ok_or_else(|| mistake(format!("the suffix `{suffix}` has under three letters")))?;
                self.suffixes.entry(tail).or_default().push((suffix, class));
            }
        }
        for (name, nicknames) in &file.nicknames {
            for nickname in nicknames {
                self.nicknames.entry(key_of(nickname)).or_default().push(key_of(name.get_ref()));
                self.nicknames.entry(key_of(name.get_ref())).or_default().push(key_of(nickname));
            }
        }
        Ok(())
    }

    pub fn add_class(&mut self, name: &str, phrases: &[String]) -> Result<Classes, String> {
        let class = self
            .names
            .find_or_add(name)
            .ok_or_else(|| format!("`{name}` is past the limit of {MAX_CLASSES} word classes"))?;
        let mut tokens = std::mem::take(&mut self.scratch);
        for phrase in phrases {
            tokens.clear();
            tokenise(phrase, 0, &mut tokens);
            self.add_phrase(phrase, &tokens, class);
        }
        self.scratch = tokens;
        Ok(class)
    }

    fn add_phrase(&mut self, phrase: &str, tokens: &[Token], class: Classes) {
        let Some((last, leading)) = tokens.split_last() else { return };
        let mut prefix = None;
        for token in leading {
            let key = extend(prefix, token.key);
            self.entries.entry(key).or_default().continues = true;
            prefix = Some(key);
        }
        if let [first, second, ..] = tokens {
            self.openings.add(key::join(first.key, second.key));
        }
        let case = tokens[0].case;
        self.classify(extend(prefix, last.key), case, class);
        if last.kind == Kind::Word && inflects(class, last) {
            for form in inflections(&phrase[last.bytes()], last.key, class == classes::ORDINARY) {
                self.classify(extend(prefix, form), case, class);
                if let [first] = leading {
                    self.openings.add(key::join(first.key, form));
                }
            }
        }
    }

    /// An entry in lower case matches in any case, and one with capitals only with at least those.
    fn classify(&mut self, key: Key, written: Case, class: Classes) {
        let entry = self.entries.entry(key).or_default();
        let mut previous = None;
        for index in &mut entry.sets[written as usize..] {
            let set = self.sets[usize::from(*index)] | class;
            *index = match previous {
                Some((same, index)) if same == set => index,
                _ => *self.set_indexes.entry(set).or_insert_with(|| {
                    self.sets.push(set);
                    (self.sets.len() - 1) as u16
                }),
            };
            previous = Some((set, *index));
        }
    }

    fn add_abbreviation(&mut self, short: &str, long: &str) {
        let mut tokens = Vec::new();
        self.tag(long, 0, &mut tokens);
        let Some(head) = tokens.first() else { return };
        // What the expansion is as a whole: "ytd" is no date, though "im" is a first person.
        let whole = tokens.iter().fold(head.classes, |shared, token| shared & token.classes);
        let classes =
            whole | head.classes & (classes::FIRST_PERSON | classes::SECOND_PERSON | classes::HE | classes::SHE);
        self.classify(key_of(short), Case::Lower, classes.without(classes::RARE_WORD));
        if tokens.len() == 1 {
            self.expansions.insert(key_of(short), head.key);
            self.entries.entry(key_of(short)).or_default().abbreviation = true;
        }
    }

    fn add_compound(&mut self, source: &Source, spec: &CompoundSpec) -> Result<(), Problem> {
        let class =
            self.add_class(spec.class.get_ref(), &[]).map_err(|cause| source.problem(spec.class.span(), cause))?;
        let classes = |names: &[Spanned<String>]| -> Result<Classes, Problem> {
            names
                .iter()
                .map(|name| self.class(name.get_ref()).map_err(|cause| source.problem(name.span(), cause)))
                .collect()
        };
        let (first, between, last) = (classes(&spec.first)?, classes(&spec.between)?, classes(&spec.last)?);
        self.compounds.push(Compound { class, first, between, last });
        Ok(())
    }

    /// The classes with these names.
    pub fn classes(&self, names: &[String]) -> Result<Classes, String> {
        names.iter().map(|name| self.class(name)).collect()
    }

    fn class(&self, name: &str) -> Result<Classes, String> {
        self.names.find(name).ok_or_else(|| unknown("word class or value shape", name, self.names.all()))
    }

    /// Appends the tokens of `text[from..]`, each with its own classes and those of the phrases that it is in.
    pub fn tag(&self, text: &str, from: usize, tokens: &mut Vec<Token>) {
        let first = tokens.len();
        tokenise(text, from, tokens);
        let tokens = &mut tokens[first..];
        // Backwards, so that abbreviations are expanded before the phrases that hold them are looked up.
        let mut next = key::EMPTY;
        for at in (0..tokens.len()).rev() {
            let token = &mut tokens[at];
            let entry = self.entries.get(&token.key).copied().unwrap_or_default();
            token.classes = self.set(entry, token.case);
            if token.classes.is_empty() && token.kind == Kind::Word && token.len() >= SHORTEST_RARE_WORD {
                token.classes = classes::RARE_WORD | self.by_suffix(&text[token.bytes()]);
            }
            if entry.abbreviation {
                token.key = self.expansions.get(&token.key).copied().unwrap_or(token.key);
            }
            if self.openings.may_have(key::join(token.key, std::mem::replace(&mut next, token.key))) {
                let longest = self.phrases(&tokens[at..]).filter(|&(length, _)| length > 1).last();
                let (length, classes) = longest.unwrap_or_default();
                tokens[at..at + length].iter_mut().for_each(|token| token.classes |= classes);
            }
        }
    }

    /// The length and classes of each entry that starts at the first token, shortest first.
    pub fn phrases<'a>(&'a self, tokens: &'a [Token]) -> impl Iterator<Item = (usize, Classes)> + 'a {
        let (mut prefix, mut continues) = (None, true);
        let found = tokens.iter().enumerate().map_while(move |(at, token)| {
            if !continues || at > 0 && token.gap > Gap::Wide {
                return None;
            }
            let key = extend(prefix, token.key);
            let entry = *self.entries.get(&key)?;
            (prefix, continues) = (Some(key), entry.continues);
            Some((at + 1, self.set(entry, tokens[0].case)))
        });
        found.filter(|(_, classes)| !classes.is_empty())
    }

    /// The classes of a label written as one word, whatever spaces or hyphens it has.
    pub fn label(&self, text: &str) -> Classes {
        self.entries.get(&key_of(text)).map_or(Classes::NONE, |&entry| self.set(entry, Case::Upper))
    }

    /// The classes that a word has when it is written in lower case.
    pub fn uncapitalised(&self, word: Key) -> Classes {
        self.entries.get(&word).map_or(Classes::NONE, |&entry| self.set(entry, Case::Lower))
    }

    /// The classes of all the words in a short text.
    pub fn classes_in(&self, text: &str) -> Classes {
        let mut tokens = Vec::new();
        self.tag(text, 0, &mut tokens);
        tokens.iter().map(|token| token.classes).collect()
    }

    pub fn other_forms_of_name(&self, name: Key) -> &[Key] {
        self.nicknames.get(&name).map_or(&[], Vec::as_slice)
    }

    pub fn names_with_other_forms(&self) -> impl Iterator<Item = Key> {
        self.nicknames.keys().copied()
    }

    fn set(&self, entry: Entry, case: Case) -> Classes {
        self.sets[usize::from(entry.sets[case as usize])]
    }

    fn by_suffix(&self, word: &str) -> Classes {
        let ends_with = |suffix: &str| {
            word.len() >= suffix.len() + SHORTEST_STEM
                && word.as_bytes()[word.len() - suffix.len()..].eq_ignore_ascii_case(suffix.as_bytes())
        };
        let suffixes = last_three(word).and_then(|tail| self.suffixes.get(&tail));
        suffixes.into_iter().flatten().filter(|(suffix, _)| ends_with(suffix)).map(|&(_, class)| class).collect()
    }
}

fn extend(prefix: Option<Key>, next: Key) -> Key {
    prefix.map_or(next, |prefix| key::join(prefix, next))
}

fn last_three(word: &str) -> Option<Key> {
    Some(word.as_bytes().last_chunk::<3>()?.iter().copied().fold(key::EMPTY, key::push_byte))
}

/// Names and the small words of grammar have no plural: "his" is not two of "hi", nor "parks" two Parks.
fn inflects(class: Classes, word: &Token) -> bool {
    use classes::*;
    let fixed = FEMALE_NAME
        | MALE_NAME
        | UNISEX_NAME
        | NAME_PARTICLE
        | FUNCTION_WORD
        | FIRST_PERSON
        | SECOND_PERSON
        | HE
        | SHE
        | THEY
        | NEGATION
        | MONTH
        | NUMBER_WORD
        | TITLE
        | TITLE_FEMALE
        | TITLE_MALE
        | GREETING
        | SUBJECT_PERSON
        | STREET_TYPE
        | STREET_PREFIX
        | ABBREVIATED;
    word.len() >= 3 && !class.has(fixed)
}

/// The keys of a word's plural and, for a word of everyday English, its other regular forms.
fn inflections(word: &str, key: Key, all: bool) -> impl Iterator<Item = Key> {
    let ends = |letters: &[char]| word.ends_with(letters);
    let stem = || key_of(&word[..word.len() - 1]);
    let (base, endings): (Key, &[&str]) = if ends(&['y']) && !word[..word.len() - 1].ends_with(['a', 'e', 'o', 'u']) {
        (stem(), &["ies", "ied", "ying", "ily", "ier"])
    } else if ends(&['e']) {
        (stem(), &["es", "ed", "ing", "ely", "er"])
    } else if ends(&['s', 'x', 'z']) || word.ends_with("ch") || word.ends_with("sh") {
        (key, &["es", "ed", "ing", "ly"])
    } else {
        (key, &["s", "ed", "ing", "ly"])
    };
    let doubled = (all && word.len() <= 6 && ends(&['b', 'd', 'g', 'l', 'm', 'n', 'p', 'r', 't']))
        .then(|| key::push_byte(key, word.as_bytes()[word.len() - 1]));
    let regular = endings[..if all { endings.len() } else { 1 }].iter().map(move |&ending| (base, ending));
    regular
        .chain(doubled.into_iter().flat_map(|base| [(base, "ed"), (base, "ing")]))
        .map(|(base, ending)| ending.bytes().fold(base, key::push_byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(text: &str) -> Result<Lexicon, Problem> {
        Lexicon::load(&[Source { name: "words.toml".into(), text: text.into() }])
    }

    const WORDS: &str = r#"
        classes.illness = ["MS", "Crohn's disease", "allergy"]
        suffixes.drug_like = ["pril"]
        abbreviations.dz = "disease"
    "#;

    #[test]
    fn matches_whole_words_plurals_abbreviations_and_suffixes() {
        let lexicon = load(WORDS).unwrap();
        let is = |text, class| lexicon.classes_in(text).has(lexicon.names.find(class).unwrap());
        assert!(is("has MS", "illness") && is("ALLERGIES", "illness") && is("Crohn’s dz", "illness"));
        assert!(!is("ask Ms Ruiz", "illness") && !is("allergyfree", "illness"));
        assert!(is("zorbapril", "drug_like") && !is("April", "drug_like"));
    }

    #[test]
    fn a_mistake_names_the_file_and_the_cause() {
        let unknown =
            load("# 'mony'\n[[compounds]]\nclass = 'a'\nfirst = ['mony']\nlast = []").unwrap_err().to_string();
        assert!(unknown.starts_with("words.toml:4") && unknown.contains("did you mean `money`"), "{unknown}");
        assert!(load("[classes]\n\na = [1]").unwrap_err().to_string().starts_with("words.toml:3"));
    }
}

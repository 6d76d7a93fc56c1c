//! The files of `ontology/words/`.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

type Lists = BTreeMap<Spanned<String>, Vec<String>>;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WordFile {
    /// Words and phrases by class. Several files may add to one class.
    pub classes: Lists,
    /// Endings that put a word that no list has into a class.
    pub suffixes: Lists,
    pub nicknames: Lists,
    pub abbreviations: BTreeMap<String, String>,
    pub compounds: Vec<CompoundSpec>,
    /// Relations whose subject may be writing about the object as "my son" or "my mother".
    pub kin_relations: Vec<String>,
}

/// A term made of parts, such as "torn left ligament": a word of `first`, a few of `between`, and one of `last`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CompoundSpec {
    pub class: Spanned<String>,
    pub first: Vec<Spanned<String>>,
    #[serde(default)]
    pub between: Vec<Spanned<String>>,
    pub last: Vec<Spanned<String>>,
}

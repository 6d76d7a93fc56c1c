//! What people have put right, kept in `rules/corrections.toml`: the meaning of a phrase, or the rules for a sentence.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};

use super::vocabulary::{Vocabulary, is_condition, phrase_key};
use super::{Draft, Drafter, Status};
use crate::policy::ontology::Ontology;
use crate::revise;
use crate::source::{Problem, Problems, Source};

const PREFACE: &str = "# Corrections to drafts, from `tacit policy correct` and the console. They are not rules.\n\n";

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Corrections {
    phrases: BTreeMap<String, String>,
    sentences: BTreeMap<String, Vec<String>>,
}

fn file(site: &Path) -> PathBuf {
    site.join("rules/corrections.toml")
}

fn replace<T>(table: &mut BTreeMap<String, T>, text: &str, value: T) {
    let key = phrase_key(text);
    table.retain(|known, _| phrase_key(known) != key);
    table.insert(text.trim().into(), value);
}

impl Corrections {
    pub fn read(site: &Path, ontology: &Ontology) -> Result<Self, Problem> {
        if !file(site).exists() {
            return Ok(Self::default());
        }
        let source = Source::read(&file(site))?;
        let read = toml::from_str(&source.text);
        let corrections: Self = read.map_err(|error| source.problem(error.span().unwrap_or(0..0), error.message()))?;
        let mut vocabulary = Vocabulary::new(ontology)?;
        for (phrase, meaning) in &corrections.phrases {
            let at = source.text.find(phrase).unwrap_or(0);
            vocabulary.define(phrase, meaning).map_err(|cause| source.problem(at..at, cause))?;
        }
        Ok(corrections)
    }

    pub fn save(&self, site: &Path) -> Result<()> {
        let source = Source::new(file(site).display().to_string(), format!("{PREFACE}{}", toml::to_string(self)?));
        let written = revise::stage(&source).and_then(|(copy, path)| Ok(copy.persist(path)?));
        written.map(drop).with_context(|| format!("cannot write {}", source.name))
    }

    pub(super) fn vocabulary<'a>(&self, ontology: &'a Ontology) -> Result<Vocabulary<'a>> {
        let mut vocabulary = Vocabulary::new(ontology)?;
        self.phrases
            .iter()
            .try_for_each(|(phrase, meaning)| vocabulary.define(phrase, meaning))
            .map_err(anyhow::Error::msg)?;
        Ok(vocabulary)
    }

    pub(super) fn has_phrase(&self, key: &str) -> bool {
        self.phrases.keys().any(|phrase| phrase_key(phrase) == key)
    }

    /// A person's rules for the sentence take the place of those that were drafted.
    pub(super) fn applied(&self, draft: Draft) -> Draft {
        let key = phrase_key(&draft.text);
        let is_same = |text: &String| text.len().abs_diff(draft.text.len()) < 20 && phrase_key(text) == key;
        let Some((_, rules)) = self.sentences.iter().find(|(text, _)| is_same(text)) else { return draft };
        let (text, components, rules) = (draft.text, draft.components, rules.clone());
        let is_policy = draft.is_policy || !rules.is_empty();
        Draft {
            text,
            is_policy,
            components,
            rules,
            status: Status::Corrected,
            confidence: 1.0,
            is_whole: true,
            ..Draft::default()
        }
    }
}

impl Drafter<'_> {
    /// `meaning` is a name in the ontology, a condition, or nothing for words that change no rule.
    pub fn with_phrase(&self, phrase: &str, meaning: &str) -> Result<Corrections> {
        let (mut corrections, meaning) = (self.corrections.clone(), meaning.trim());
        corrections.vocabulary(self.policy.ontology())?.define(phrase, meaning).map_err(anyhow::Error::msg)?;
        if is_condition(meaning) {
            self.check(&format!("allow anything to anyone when {meaning}"))?;
        }
        replace(&mut corrections.phrases, phrase, meaning.into());
        Ok(corrections)
    }

    /// Without rules, the sentence needs none.
    pub fn with_sentence(&self, sentence: &str, rules: &str) -> Result<Corrections> {
        self.check(rules)?;
        let mut corrections = self.corrections.clone();
        let lines = rules.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        replace(&mut corrections.sentences, sentence, lines.map(Into::into).collect());
        Ok(corrections)
    }

    fn check(&self, rules: &str) -> Result<()> {
        let causes =
            |Problems(problems)| anyhow!(problems.into_iter().map(|it| it.cause).collect::<Vec<_>>().join("; "));
        self.policy.propose(rules, self.config, self.today).map(drop).map_err(causes)
    }
}

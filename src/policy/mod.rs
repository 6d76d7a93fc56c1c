//! Who may receive what: the ontology, the rules, and the decision about one message.

pub mod cases;
mod compile;
mod decide;
mod decision;
mod engine;
mod habits;
mod membership;
pub mod ontology;
mod rule;
mod syntax;
#[cfg(test)]
mod tests;
pub mod tools;
mod verdict;
mod words;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

pub use decide::{Message, supposed};
pub use decision::{Decision, Ground, Purpose, Violation};
use engine::Scopes;
pub use habits::Habits;
pub use membership::Membership;
use ontology::{AttributeId, Ontology};
use rule::{Definition, Effect, Matter, Origin, Rule, Term, Test, tests_under};
use serde::{Deserialize, Serialize};
pub use verdict::Verdict;

use crate::config::{Config, Domains};
use crate::source::{Problem, Problems, Source};

/// The text of a policy.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Files {
    pub ontology: Vec<Source>,
    pub rules: Vec<Source>,
    pub cases: Vec<Source>,
}

impl Files {
    /// Reads `ontology/` and `rules/` of a site's folder.
    pub fn read(site: &Path) -> Result<Self, Problem> {
        Self::read_from(&site.join("ontology"), &site.join("rules"))
    }

    pub fn read_from(ontology: &Path, rules: &Path) -> Result<Self, Problem> {
        // Notepad adds `.txt` unasked, and a `deny` that is quietly not loaded is a leak.
        for (folder, right, wrong) in [(rules, "rules", "rule"), (rules, "cases", "case"), (ontology, "toml", "tml")] {
            let mut others = Source::read_folder(folder, "txt")?.into_iter().chain(Source::read_folder(folder, wrong)?);
            let is_meant = |name: String| name.contains(&format!(".{right}")) || name.contains(&format!(".{wrong}"));
            if let Some(misnamed) = others.find(|source| is_meant(source.file_name().to_lowercase())) {
                let cause = format!("this file would not be loaded; its name must end in `.{right}`");
                return Err(Problem::new(&misnamed.name, None, cause));
            }
        }
        Ok(Self {
            ontology: Source::read_folder(ontology, "toml")?,
            rules: Source::read_folder(rules, "rules")?,
            cases: Source::read_folder(rules, "cases")?,
        })
    }

    /// The names of the files that the two do not have alike, whichever folders they are in.
    pub fn differing<'a>(&'a self, other: &'a Self) -> BTreeSet<&'a str> {
        let texts = |files: &'a Self| -> BTreeSet<_> {
            let all = files.ontology.iter().chain(&files.rules).chain(&files.cases);
            all.filter(|source| !source.text.is_empty()).map(|source| (source.file_name(), &source.text)).collect()
        };
        texts(self).symmetric_difference(&texts(other)).map(|&(name, _)| name).collect()
    }

    /// The same on every host that has the same rules and ontology, wherever it keeps them.
    fn revision(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for source in self.ontology.iter().chain(&self.rules).filter(|source| !source.text.is_empty()) {
            for line in std::iter::once(source.file_name()).chain(source.text.lines()) {
                hasher.update(line.as_bytes()).update(b"\n");
            }
            hasher.update(b"\0");
        }
        hasher.finalize().to_hex()[..12].into()
    }
}

/// A whole, checked policy. It names no directory, so the two can be reloaded apart.
#[derive(Debug)]
pub struct Policy {
    files: Files,
    revision: String,
    ontology: Arc<Ontology>,
    domains: Domains,
    monitor: bool,
    rules: Vec<Rule>,
    definitions: Vec<Definition>,
    wordings: BTreeMap<Matter, String>,
    scopes: Scopes,
    /// The attributes that `protect` rules make.
    protected: BTreeSet<AttributeId>,
    /// Whether facts that differ only in their course have to be decided apart.
    asks_course: bool,
    /// In order, the matters whose verdict can depend on the sender's past mail.
    heeding_past: Vec<Matter>,
}

impl Policy {
    pub fn load(files: Files, config: &Config) -> Result<Self, Problems> {
        let ontology = Arc::new(Ontology::load(&files.ontology)?);
        let compile::Compiled { rules, definitions, wordings } = compile::compile(&ontology, &files.rules)?;
        let protected = rules.iter().filter(|rule| rule.effect == Effect::Protect).flat_map(|rule| &rule.matters);
        let protected = protected.filter_map(|matter| if let Matter::Fact(id) = matter { Some(*id) } else { None });
        let mut policy = Self {
            revision: files.revision(),
            domains: config.domains.clone(),
            monitor: config.monitor,
            scopes: Scopes::new(&rules, &definitions),
            protected: protected.collect(),
            asks_course: false,
            heeding_past: Vec::new(),
            files,
            ontology,
            rules,
            definitions,
            wordings,
        };
        policy.asks_course = policy.rules.iter().any(|rule| policy.asks_about(rule, &Term::Course));
        policy.heeding_past = policy.matters_heeding_past();
        Ok(policy)
    }

    pub fn ontology(&self) -> &Arc<Ontology> {
        &self.ontology
    }

    pub fn domains(&self) -> &Domains {
        &self.domains
    }

    pub fn files(&self) -> &Files {
        &self.files
    }

    pub fn revision(&self) -> &str {
        &self.revision
    }

    /// Something to say about a rule or a named condition.
    fn remark(&self, origin: &Origin, remark: impl Into<String>) -> Problem {
        self.files.rules[origin.source].problem(origin.span.clone(), remark)
    }

    /// A domain for made-up addresses that count as the organisation's.
    fn own_domain(&self) -> String {
        let first = self.domains.iter().next().unwrap_or_default();
        if first.starts_with('.') { format!("mail{first}") } else { first.into() }
    }

    fn asks_about(&self, rule: &Rule, term: &Term) -> bool {
        tests_under(&rule.clauses, &self.definitions).iter().any(|test| test.terms().contains(&term))
    }

    /// The indices of the named conditions that a rule depends on.
    fn definitions_under(&self, rule: &Rule) -> BTreeSet<usize> {
        let tests = tests_under(&rule.clauses, &self.definitions).into_iter();
        tests.filter_map(|test| if let Test::Holds(index) = test { Some(*index) } else { None }).collect()
    }

    /// What a sender is told of a violation: the rule's own words, or the attribute's when no rule allows it.
    fn wording(&self, matter: Matter, deny: Option<&Rule>) -> String {
        let written = match deny {
            Some(rule) => rule.because.as_ref(),
            None => self.wordings.get(&matter),
        };
        written.cloned().unwrap_or_else(|| match matter {
            Matter::Fact(attribute) => {
                let label = self.ontology.attribute_label(attribute);
                format!("The policy does not let this recipient have someone else's {label}.")
            }
            _ => "The policy does not let this recipient have mail on this topic.".into(),
        })
    }
}

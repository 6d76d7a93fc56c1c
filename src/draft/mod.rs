//! Drafts rules from a privacy handbook, for a person to accept.
//!
//! `document` finds the sentences. `model` says which state a policy and extracts their parts; it alone needs the
//! language model. `writer` reads each by `grammar` in the site's `vocabulary` and `compose`s rules, which `verify`
//! tries against the policy.

mod compose;
mod context;
mod corrections;
pub mod document;
mod english;
mod feedback;
mod grammar;
pub mod model;
mod settings;
#[cfg(test)]
mod tests;
mod verify;
mod vocabulary;
mod writer;

use anyhow::Result;
pub use corrections::Corrections;
use document::Sentence;
use jiff::civil::Date;
use model::{Analysis, Component};
use serde::Serialize;
pub use settings::{Settings, Threshold};

use crate::config::Config;
use crate::policy::Policy;
use crate::read::text::printable;
use crate::source::Problems;

/// What each problem leaves of a draft's confidence.
const DOUBT: f32 = 0.7;

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    NotPolicy,
    Verified,
    Doubtful,
    /// A person wrote its rules, or said that it needs none.
    Corrected,
    /// It forbids what no rule allows anyway.
    ByDefault,
    /// It is a condition of the sentence before, whose rules have it.
    Rider,
    Unenforceable,
}

/// How drafts are grouped for a person.
pub const SECTIONS: [(&str, &[Status]); 5] = [
    ("Verified", &[Status::Verified, Status::Corrected, Status::Rider]),
    ("Doubtful", &[Status::Doubtful]),
    ("Stopped already", &[Status::ByDefault]),
    ("Cannot be enforced", &[Status::Unenforceable]),
    ("Not policy", &[Status::NotPolicy]),
];

/// What became of one sentence.
#[derive(Debug, Default, Clone, Serialize)]
pub struct Draft {
    pub text: String,
    pub is_policy: bool,
    pub components: Vec<Component>,
    pub rules: Vec<String>,
    pub verified: bool,
    pub status: Status,
    pub confidence: f32,
    pub problems: Vec<String>,
    /// The rules, read back in English.
    pub reading: Vec<String>,
    pub cases: Vec<String>,
    /// The site's rules already decide as these would.
    pub in_force: bool,
    /// The phrases that match no name.
    pub unmatched: Vec<String>,
    #[serde(skip)]
    pub loads: bool,
    /// Every word is accounted for.
    #[serde(skip)]
    is_whole: bool,
    #[serde(skip)]
    is_exclusive: bool,
}

impl Draft {
    fn of(sentence: &Sentence, analysis: &Analysis) -> Self {
        let (text, components) = (sentence.text.clone(), analysis.components.clone());
        Self { text, components, is_policy: analysis.is_policy(), ..Self::default() }
    }

    fn doubt(&mut self, problem: String) {
        self.confidence *= DOUBT;
        self.problems.push(problem);
    }
}

/// The site that drafts are for.
#[derive(Clone, Copy)]
pub struct Drafter<'a> {
    pub policy: &'a Policy,
    pub config: &'a Config,
    pub corrections: &'a Corrections,
    pub today: Date,
}

impl Drafter<'_> {
    /// What the language model is to be asked.
    pub fn job(&self, sentences: &[Sentence]) -> Result<model::Job> {
        Ok(model::Job::new(self.config, &self.corrections.vocabulary(self.policy.ontology())?, sentences))
    }

    pub fn draft(&self, sentences: &[(Sentence, Analysis)], threshold: Threshold) -> Result<Vec<Draft>> {
        let vocabulary = self.corrections.vocabulary(self.policy.ontology())?;
        let mut drafts = writer::Writer::new(vocabulary, self.corrections).write(sentences);
        verify::verify(self, threshold, &mut drafts);
        for draft in &mut drafts {
            draft.components.retain(|_| draft.is_policy);
            draft.confidence = (draft.confidence * 100.0).round() / 100.0;
        }
        Ok(drafts)
    }

    /// The text of a `.rules` and a `.cases` file, with each sentence as a comment. Those not taken are all comment.
    pub fn files<'d>(&self, drafts: impl Iterator<Item = (&'d Draft, bool)>) -> Result<[String; 2], Problems> {
        let (mut rules, mut taken) = (String::new(), Vec::new());
        for (draft, is_taken) in drafts {
            rules += &format!("# {}\n", printable(&draft.text));
            rules.extend(
                draft.problems.iter().filter(|_| !is_taken).map(|problem| format!("#   ? {}\n", printable(problem))),
            );
            rules.extend(draft.rules.iter().map(|rule| format!("{}{rule}\n", if is_taken { "" } else { "#   " })));
            rules += "\n";
            taken.extend(draft.rules.iter().filter(|_| is_taken).map(String::as_str));
        }
        let cases = self.policy.propose(&compose::distinct(taken).join("\n"), self.config, self.today)?.cases();
        Ok([rules, cases.join("\n")])
    }
}

//! How to find one attribute: the `find` table of its entry in the ontology.

use regex::Regex;
use serde::Deserialize;

use super::words::key::key_of;
use super::words::{Classes, Key, Lexicon};
use crate::policy::ontology::{AttributeId, Ontology, RelationId, RoleId};
use crate::source::unknown;

/// `docs/ontology.md` describes each key. Lists of names are word classes or value shapes.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Spec {
    anywhere: Vec<String>,
    in_context: Vec<String>,
    beside_cue: Vec<String>,
    pattern: Option<String>,
    largest: Option<f64>,
    cues: Vec<String>,
    cue_words: Vec<String>,
    context: Option<Vec<String>>,
    sure: Vec<String>,
    unless: Vec<String>,
    owners: Vec<String>,
    handled_by: Vec<String>,
    handled_between: Vec<String>,
    not_in_signature_of: Vec<String>,
    headings: Vec<String>,
    weak_headings: Vec<String>,
    not_headings: Vec<String>,
    topic: Option<Vec<String>>,
    needs_no_heading: bool,
    threshold: Option<f32>,
    outsider_threshold: Option<f32>,
}

#[derive(Debug)]
pub struct Recogniser {
    pub attribute: AttributeId,
    /// What the model knows the attribute by.
    pub key: Key,
    /// The kinds of candidate that the model is asked about wherever they stand, only near a word of `context` or
    /// among people who handle the attribute, and only right beside a cue.
    pub anywhere: Classes,
    pub in_context: Classes,
    pub beside_cue: Classes,
    /// A site's own shape, and the kind that it gives its matches.
    pub pattern: Option<(Regex, Classes)>,
    pub largest: f64,
    pub cues: Classes,
    pub context: Classes,
    /// Kinds that prove themselves, so that the model decides only when a word of `unless` is near.
    pub sure: Classes,
    pub unless: Classes,
    /// The roles of those who usually have such a value.
    pub owners: Vec<RoleId>,
    pub handled_by: Vec<RoleId>,
    pub handled_between: Vec<RelationId>,
    pub not_in_signature_of: Vec<RoleId>,
    pub headings: Classes,
    pub weak_headings: Classes,
    pub not_headings: Classes,
    /// Words that say outright that a table holds this attribute.
    pub topic: Classes,
    /// A column with no header, beside the names of usual owners, holds this attribute.
    pub needs_no_heading: bool,
    pub threshold: f32,
    /// Where the owner is unknown and nobody in the message handles the attribute, they are most often an outsider.
    pub outsider_threshold: f32,
}

const DEFAULT_THRESHOLD: f32 = 0.5;

impl Recogniser {
    pub fn new(
        attribute: AttributeId,
        find: &toml::Table,
        ontology: &Ontology,
        lexicon: &mut Lexicon,
    ) -> Result<Self, String> {
        let spec: Spec = find.clone().try_into().map_err(|error| error.message().to_owned())?;
        let name = ontology.attribute_name(attribute);
        let own_cues = match spec.cue_words.as_slice() {
            [] => Classes::NONE,
            words => lexicon.add_class(&format!("{name} cue words"), words)?,
        };
        let pattern = match &spec.pattern {
            Some(pattern) => {
                let regex = Regex::new(&format!(r"\b{{start-half}}(?:{pattern})\b{{end-half}}"));
                let regex = regex.map_err(|error| format!("the pattern is not a regular expression: {error}"))?;
                Some((regex, lexicon.add_class(&format!("{name} pattern"), &[])?))
            }
            None => None,
        };
        let roles = |names: &[String]| -> Result<Vec<RoleId>, String> {
            names
                .iter()
                .map(|name| ontology.role(name).ok_or_else(|| unknown("role", name, ontology.role_names())))
                .collect()
        };
        let cues = lexicon.classes(&spec.cues)? | own_cues;
        let threshold = spec.threshold.unwrap_or(DEFAULT_THRESHOLD);
        let headings = lexicon.classes(&spec.headings)? | own_cues;
        let sure = lexicon.classes(&spec.sure)?;
        let recogniser = Self {
            attribute,
            key: key_of(name),
            anywhere: lexicon.classes(&spec.anywhere)? | sure,
            in_context: lexicon.classes(&spec.in_context)? | pattern.as_ref().map_or(Classes::NONE, |&(_, kind)| kind),
            beside_cue: lexicon.classes(&spec.beside_cue)?,
            pattern,
            largest: spec.largest.unwrap_or(f64::INFINITY),
            cues,
            context: spec.context.as_deref().map_or(Ok(cues), |context| lexicon.classes(context))? | own_cues,
            sure,
            unless: lexicon.classes(&spec.unless)?,
            owners: roles(&spec.owners)?,
            handled_by: roles(&spec.handled_by)?,
            handled_between: spec
                .handled_between
                .iter()
                .map(|name| ontology.relation(name))
                .collect::<Result<_, _>>()?,
            not_in_signature_of: roles(&spec.not_in_signature_of)?,
            headings,
            topic: spec.topic.as_deref().map_or(Ok(headings), |topic| lexicon.classes(topic))?,
            weak_headings: lexicon.classes(&spec.weak_headings)?,
            not_headings: lexicon.classes(&spec.not_headings)?,
            needs_no_heading: spec.needs_no_heading,
            threshold,
            outsider_threshold: spec.outsider_threshold.unwrap_or(threshold),
        };
        recogniser.check().map(|()| recogniser)
    }

    /// A recogniser that can never fire would let the attribute through unseen.
    fn check(&self) -> Result<(), String> {
        if self.kinds().is_empty() {
            Err("no value is described: give `in_context`, `anywhere`, `beside_cue` or `pattern`".into())
        } else if self.cues.is_empty() && self.sure.is_empty() {
            Err("nothing announces the value: give `cue_words` or `cues`".into())
        } else if ![self.threshold, self.outsider_threshold].iter().all(|&own| own > 0.0 && own < 1.0) {
            Err("a threshold must be between 0 and 1".into())
        } else {
            Ok(())
        }
    }

    /// `handled`: someone in the message handles the attribute. `listed`: the directory has the owner.
    pub fn threshold_for(&self, handled: bool, listed: bool) -> f32 {
        match (handled, listed) {
            (true, _) => self.threshold,
            (false, true) => self.threshold.midpoint(self.outsider_threshold),
            (false, false) => self.outsider_threshold,
        }
    }

    /// Every kind of candidate that can be its value.
    pub fn kinds(&self) -> Classes {
        self.anywhere | self.in_context | self.beside_cue
    }
}

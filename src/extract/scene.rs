//! What extraction knows before it reads a word: the ontology's vocabulary, the directory, and the envelope.

use std::sync::Arc;

use foldhash::HashMap;

use super::people::NameIndex;
use super::recogniser::Recogniser;
use super::shape::{Candidate, Listed, Shapes};
use super::words::classes::{DATE, LIKE_LISTED, LISTED, MONEY, NUMBER, RARE_WORD};
use super::words::key::key_of;
use super::words::{Classes, Key, Lexicon};
use crate::directory::{Directory, Node, PersonId};
use crate::envelope::Envelope;
use crate::policy::ontology::{Ontology, RelationId, RoleId};
use crate::source::{Problem, Source};

/// All that comes from the ontology.
#[derive(Debug)]
pub struct Vocabulary {
    pub lexicon: Lexicon,
    pub recognisers: Vec<Recogniser>,
    /// What the model knows each role and relation by, in the ontology's order.
    pub role_keys: Vec<Key>,
    pub relation_keys: Vec<Key>,
    pub kin_relations: Vec<RelationId>,
    /// The kinds of candidate of any attribute.
    pub kinds: Classes,
    pub headings: Classes,
    term_starts: Classes,
    labels: Classes,
    announcers: Classes,
}

impl Vocabulary {
    /// `words` are the files of `ontology/words/`.
    pub fn load(ontology: &Ontology, words: &[Source]) -> Result<Self, Problem> {
        let mut lexicon = Lexicon::load(words)?;
        let mut recognisers = Vec::new();
        for attribute in ontology.attributes() {
            let Some((file, line, find)) = ontology.recogniser(attribute) else { continue };
            let name = ontology.attribute_name(attribute);
            let mistake = |cause| Problem::new(file, line, format!("[attributes.{name}.find]: {cause}"));
            recognisers.push(Recogniser::new(attribute, find, ontology, &mut lexicon).map_err(mistake)?);
        }
        let kin_relations = lexicon.kin_relations.iter().map(|name| ontology.relation(name)).collect::<Result<_, _>>();
        let kinds: Classes = recognisers.iter().map(Recogniser::kinds).collect();
        Ok(Self {
            role_keys: ontology.role_names().map(key_of).collect(),
            relation_keys: ontology.relations().map(|relation| key_of(ontology.relation_name(relation))).collect(),
            kin_relations: kin_relations
                .map_err(|cause| Problem::new("ontology/words", None, format!("kin_relations: {cause}")))?,
            kinds,
            headings: recognisers.iter().map(|recogniser| recogniser.headings | recogniser.weak_headings).collect(),
            term_starts: kinds | lexicon.compounds.iter().map(|compound| compound.first).collect(),
            labels: recognisers.iter().map(|recogniser| recogniser.headings).collect(),
            announcers: recognisers
                .iter()
                .filter(|recogniser| recogniser.beside_cue.has(RARE_WORD))
                .map(|recogniser| recogniser.context)
                .collect(),
            lexicon,
            recognisers,
        })
    }
}

/// The directory, arranged for finding its people, numbers and things in text.
#[derive(Debug, Default)]
pub struct Index {
    pub names: NameIndex,
    pub listed: Listed,
    pub things: HashMap<Key, (Node, Arc<str>)>,
    /// For each recogniser, whether anyone here has a role or a relation that handles its attribute.
    pub handled: Vec<bool>,
}

impl Index {
    pub fn new(vocabulary: &Vocabulary, directory: &Directory) -> Self {
        let handles = |person: PersonId, recogniser: &Recogniser| {
            may_have_any(directory, person, &recogniser.handled_by)
                || !recogniser.handled_between.is_empty()
                    && directory
                        .links(Node::Person(person))
                        .any(|(relation, _)| recogniser.handled_between.contains(&relation))
        };
        let handled = |recogniser: &Recogniser| directory.people().any(|person| handles(person, recogniser));
        let identifying: Vec<_> = vocabulary
            .recognisers
            .iter()
            .filter(|own| !own.kinds().has(DATE | MONEY | NUMBER) || own.sure.has(LISTED))
            .map(|own| own.attribute)
            .collect();
        Self {
            names: NameIndex::new(directory, &vocabulary.lexicon),
            listed: Listed::new(directory, &identifying),
            things: directory.things().map(|(node, name)| (key_of(name), (node, name.into()))).collect(),
            handled: vocabulary.recognisers.iter().map(handled).collect(),
        }
    }

    pub fn shapes<'a>(&'a self, vocabulary: &'a Vocabulary, year: i32) -> Shapes<'a> {
        Shapes {
            lexicon: &vocabulary.lexicon,
            listed: &self.listed,
            terms: vocabulary.kinds,
            term_starts: vocabulary.term_starts,
            labels: vocabulary.labels,
            announcers: vocabulary.announcers,
            year,
        }
    }
}

fn has_any(directory: &Directory, person: PersonId, roles: &[RoleId]) -> bool {
    roles.iter().any(|&role| directory.has_role(person, role))
}

/// A directory that gives someone no role at all says nothing against any.
fn may_have_any(directory: &Directory, person: PersonId, roles: &[RoleId]) -> bool {
    has_any(directory, person, roles) || !roles.is_empty() && directory.person(person).roles().is_empty()
}

#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub vocabulary: &'a Vocabulary,
    pub index: &'a Index,
    pub directory: &'a Directory,
    pub envelope: &'a Envelope,
    /// When the message was written.
    pub year: i32,
}

/// Stands in where there is no `Date` header. It only tells old dates from recent ones, so it need not be exact.
pub const UNDATED: i32 = 2026;

impl<'a> Scene<'a> {
    pub fn lexicon(&self) -> &'a Lexicon {
        &self.vocabulary.lexicon
    }

    pub fn shapes(&self) -> Shapes<'a> {
        self.index.shapes(self.vocabulary, self.year)
    }

    pub fn has_any(&self, person: PersonId, roles: &[RoleId]) -> bool {
        has_any(self.directory, person, roles)
    }

    pub fn may_have_any(&self, person: PersonId, roles: &[RoleId]) -> bool {
        may_have_any(self.directory, person, roles)
    }

    /// A candidate's kinds, with what the directory says of it as a value of this attribute.
    pub fn kinds(&self, candidate: &Candidate, recogniser: &Recogniser) -> Classes {
        let mut kinds = candidate.kinds;
        if kinds == RARE_WORD {
            return kinds;
        }
        if candidate.listing.is_some_and(|listing| listing.attribute == recogniser.attribute) {
            kinds |= LISTED;
        }
        if candidate.is_reference() && self.index.listed.has_outline(recogniser.attribute, candidate.outline) {
            kinds |= LIKE_LISTED;
        }
        kinds
    }
}

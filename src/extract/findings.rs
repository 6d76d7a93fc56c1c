//! Turns the model's answers and the cells of rosters into facts, each told once.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::analysis::Analysis;
use super::fact::{Fact, Owner, Stranger};
use super::model::{Answer, Model};
use super::page::{Page, Setting};
use super::people::Who;
use super::scene::Scene;
use super::table::{CellFact, RowOwner};
use super::thread::Voice;
use super::walk::Visitor;
use super::words::classes::{CHILD, DETERMINER, LISTED, SECOND_PERSON};
use super::words::key::{self, key_of};
use super::words::{Key, Kind};
use crate::policy::ontology::AttributeId;

/// The least confidence of a value that proves itself.
const SURE: f32 = 0.95;
/// What such a proof still counts for when the words around speak against it.
const PROOF_ODDS: f32 = 4.0;
/// The training mail seldom has a fact in its subject, so the model doubts one there. Set on `corpus/subjects`.
const SUBJECT_ODDS: f32 = 4.0;
/// A stranger's address lets the fact go to them unremarked, so it takes this much certainty that they are the owner.
const SURE_OF_OWNER: f32 = 0.7;

pub struct Findings<'a> {
    scene: Scene<'a>,
    model: &'a Model,
    pub facts: Vec<Fact>,
    /// The index of each fact that was found, where repeats are left out.
    seen: Option<HashMap<(Owner, AttributeId, Key), usize>>,
    strangers: HashMap<Key, u32>,
}

impl<'a> Findings<'a> {
    pub fn new(scene: Scene<'a>, model: &'a Model) -> Self {
        Self { scene, model, facts: Vec::new(), seen: Some(HashMap::default()), strangers: HashMap::default() }
    }

    /// Reports a fact at every place where it stands, as measuring against labels needs.
    pub fn with_repeats(self) -> Self {
        Self { seen: None, ..self }
    }

    fn add(&mut self, fact: Fact) {
        let Some(seen) = &mut self.seen else { return self.facts.push(fact) };
        let value = fact.value.bytes().fold(key::EMPTY, key::push_byte);
        let about = fact.about.as_deref().map_or(value, |about| key::join(value, key_of(about)));
        let first = *seen.entry((fact.owner.clone(), fact.attribute, about)).or_insert(self.facts.len());
        match self.facts.get_mut(first) {
            Some(known) => known.confidence = known.confidence.max(fact.confidence),
            None => self.facts.push(fact),
        }
    }

    fn stranger(&mut self, key: Key, address: Option<Arc<str>>) -> Owner {
        let next = self.strangers.len() as u32;
        Owner::Unknown(Stranger { number: *self.strangers.entry(key).or_insert(next), address })
    }

    /// The answer with what the ontology says outright: some shapes prove themselves, and a signature is public.
    fn settled(&self, analysis: &Analysis<'_>, answer: Answer) -> Option<Answer> {
        let (recogniser, question) = (analysis.recogniser(answer.attribute), &analysis.questions[answer.question]);
        let kinds = self.scene.kinds(&analysis.candidates[question.candidate], recogniser);
        let author = analysis.cast.speakers(analysis.voice(question.sentence)).author;
        let sentence = &analysis.sentences[question.sentence];
        let mut mentions = analysis.cast.mentions[analysis.cast.mention_from(sentence.tokens.start)..]
            .iter()
            .take_while(|mention| mention.sentence == question.sentence);
        let signed = sentence.in_signature
            && analysis.cast.entities[author]
                .certainly()
                .is_some_and(|author| self.scene.has_any(author, &recogniser.not_in_signature_of))
            && !mentions.any(|mention| {
                mention.entity != author
                    && mention.form.is_name()
                    && analysis.cast.entities[mention.entity].likeliest().is_some()
            });
        let setting = &analysis.page.passages[sentence.passage].setting;
        let confidence = match kinds.has(recogniser.sure) {
            true if kinds.has(LISTED) || !analysis.around(question.sentence, 1).has(recogniser.unless) => {
                answer.confidence.max(SURE)
            }
            true => with_odds(answer.confidence, PROOF_ODDS),
            false if *setting == Setting::Subject => with_odds(answer.confidence, SUBJECT_ODDS),
            false => answer.confidence,
        };
        // A bare figure in a table that is about nobody, such as a league table, is no one's fact.
        let ownerless = answer.owner.is_none_or(|owner| analysis.cast.entities[owner].who == Who::Anybody);
        let bare = ownerless && !kinds.has(recogniser.anywhere) && matches!(setting, Setting::Cell { .. });
        let listed =
            answer.owner.is_some_and(|owner| analysis.cast.entities[owner].person(&self.scene, recogniser).is_some());
        let threshold = recogniser.threshold_for(analysis.handled[answer.attribute], listed);
        (!signed && !bare && confidence >= threshold).then_some(Answer { confidence, ..answer })
    }

    fn record(&mut self, analysis: &Analysis<'_>, answer: Answer, about_page: Option<&Arc<str>>) {
        let (page, question) = (analysis.page, &analysis.questions[answer.question]);
        let (recogniser, candidate) = (analysis.recogniser(answer.attribute), &analysis.candidates[question.candidate]);
        let listed =
            candidate.listing.filter(|listing| listing.attribute == recogniser.attribute).map(|listing| listing.owner);
        let entity = answer.owner.map(|entity| &analysis.cast.entities[entity]);
        let person = entity.and_then(|entity| entity.person(&self.scene, recogniser));
        let entity = entity.filter(|_| listed.is_none() || listed == person);
        let voice = analysis.voice(question.sentence);
        let speakers = analysis.cast.speakers(voice);
        // Someone outside the directory who is answered with their own words learns nothing from them.
        let quoted_back = analysis.cast.entities[speakers.author].unlisted_address.as_ref().filter(|address| {
            let own_affair = answer.owner == Some(speakers.author)
                || person.is_none()
                || entity.is_some_and(|entity| entity.described.has(CHILD));
            own_affair && self.scene.envelope.recipients.iter().any(|recipient| recipient.eq_ignore_ascii_case(address))
        });
        let says_your = page.tokens[analysis.sentences[question.sentence].tokens.clone()]
            .iter()
            .any(|word| word.is(SECOND_PERSON) && word.is(DETERMINER));
        let key = entity.filter(|entity| entity.who != Who::Anybody).map_or(key::EMPTY, |entity| entity.key);
        let owner = match (quoted_back, listed.or(person)) {
            (None, Some(person)) => Owner::Known(person),
            (address, _) => {
                let spoken_to = entity
                    .filter(|entity| {
                        entity.who == Who::Stranger
                            && answer.owner_chance >= SURE_OF_OWNER
                            && (entity.called.is_some() || says_your)
                    })
                    .and_then(|entity| entity.unlisted_address.as_ref());
                self.stranger(key, address.or(spoken_to).cloned())
            }
        };
        let in_sentence = only_thing(&self.scene, page, analysis.sentences[question.sentence].tokens.clone());
        self.add(Fact {
            owner,
            attribute: recogniser.attribute,
            value: on_one_line(page.text_of(&candidate.tokens)),
            confidence: answer.confidence,
            called: entity
                .and_then(|entity| entity.called.as_ref())
                .map(|called| on_one_line(page.text_of(called)).into()),
            about: in_sentence.or_else(|| about_page.cloned()),
            span: page.span(&candidate.tokens),
        });
    }
}

impl Visitor for Findings<'_> {
    fn page(&mut self, page: &Page, voices: &[Voice]) {
        let Some(analysis) = self.model.analyse(self.scene, page, voices) else { return };
        let mut about = None;
        for answers in self.model.answer(&analysis).chunk_by(|one, other| one.question == other.question) {
            let settled = answers.iter().filter_map(|&answer| self.settled(&analysis, answer));
            if let Some(answer) = settled.max_by(|one, other| one.confidence.total_cmp(&other.confidence)) {
                let about = about.get_or_insert_with(|| only_thing(&self.scene, page, 0..page.tokens.len()));
                self.record(&analysis, answer, about.as_ref());
            }
        }
    }

    fn cell(&mut self, cell: CellFact<'_>) {
        let recogniser = &self.scene.vocabulary.recognisers[cell.attribute];
        if cell.confidence < recogniser.threshold {
            return;
        }
        let owner = match cell.owner {
            RowOwner::Listed(person) => Owner::Known(person),
            RowOwner::Stranger(key) => self.stranger(key, None),
        };
        self.add(Fact {
            owner,
            attribute: recogniser.attribute,
            value: on_one_line(cell.value),
            confidence: cell.confidence,
            called: cell.called.cloned(),
            about: cell.about.cloned(),
            span: cell.span,
        });
    }
}

fn with_odds(chance: f32, factor: f32) -> f32 {
    chance * factor / (1.0 + chance * (factor - 1.0))
}

/// The thing of the directory, such as a course, that these tokens name, if they name just one.
pub fn only_thing(scene: &Scene<'_>, page: &Page, tokens: Range<usize>) -> Option<Arc<str>> {
    if scene.index.things.is_empty() {
        return None;
    }
    let mut named = tokens.clone().take(4000).filter_map(|at| {
        let token = &page.tokens[at];
        // "CHEM 101" is CHEM101.
        let spaced = || {
            (at + 1 < tokens.end && token.kind == Kind::Word && page.tokens[at + 1].kind == Kind::Number)
                .then(|| key_of(page.text_of(&(at..at + 2))))
        };
        let alone = || (token.kind == Kind::Code || token.is_capitalised()).then_some(token.key);
        [spaced(), alone()].into_iter().flatten().find_map(|key| scene.index.things.get(&key))
    });
    let (first, name) = named.next()?;
    named.all(|(other, _)| other == first).then(|| name.clone())
}

/// Without the line breaks and quote marks of wrapping.
pub fn on_one_line(text: &str) -> String {
    if !text.contains(['\n', '\r', '\t']) {
        return text.to_owned();
    }
    text.lines()
        .map(|line| line.trim_start_matches(['>', ' ']).trim_end())
        .collect::<Vec<_>>()
        .join(" ")
        .replace(['\r', '\t'], " ")
}

//! A page as a sequence for the Markov model: its people, cues and candidates, each of which has a role or has none.

use smallvec::SmallVec;

use super::chain::Track;
use super::chunk::{Chunk, Spot, chunks, shape_symbol};
use super::features::{Features, feature};
use super::owner::{self, Contender};
use super::value::Evidence;
use super::weights::Weights;
use crate::extract::analysis::{Analysis, Question};
use crate::extract::words::{Classes, Key};

#[derive(Debug)]
pub struct Step {
    pub subject: Subject,
    pub sentence: usize,
    /// All that a hidden Markov model sees of the step. It is also one of the features.
    pub symbol: Key,
    pub features: Features,
    /// The ways in which it can have a role: one for a person or a cue, one for each attribute for a candidate.
    pub readings: SmallVec<[Reading; 2]>,
}

#[derive(Debug, Clone, Copy)]
pub enum Subject {
    Person { entity: usize },
    Cue(Classes),
    Value { question: usize },
}

#[derive(Debug)]
pub struct Reading {
    pub key: Key,
    pub features: Features,
    /// For a value: the index of its recogniser, and of the entity that would own it.
    pub attribute: usize,
    pub owner: Option<usize>,
    pub owner_chance: f32,
}

impl Step {
    pub fn track(&self) -> Track {
        match self.subject {
            Subject::Person { .. } => Track::Person,
            Subject::Cue(_) => Track::Cue,
            Subject::Value { .. } => Track::Value,
        }
    }

    fn simple(subject: Subject, sentence: usize, symbol: Key, detail: Key) -> Self {
        let reading = Reading { key: 0, features: Features::default(), attribute: 0, owner: None, owner_chance: 0.0 };
        Self {
            subject,
            sentence,
            symbol,
            features: Features(vec![(symbol, 1.0), (detail, 1.0)]),
            readings: SmallVec::from_iter([reading]),
        }
    }
}

/// Calls `each` with the questions of each sentence that has any, the number of the first, and the sentence's chunks.
pub fn by_sentence(analysis: &Analysis<'_>, mut each: impl FnMut(usize, &[Question], &[Chunk])) {
    let mut first = 0;
    for questions in analysis.questions.chunk_by(|one, other| one.sentence == other.sentence) {
        each(first, questions, &chunks(analysis, questions[0].sentence));
        first += questions.len();
    }
}

pub fn spot<'a>(analysis: &Analysis<'_>, question: &Question, chunks: &'a [Chunk]) -> Spot<'a> {
    Spot::of(chunks, analysis.candidates[question.candidate].tokens.start)
}

/// Hands the steps of the page to `each`, in order. `owners` are the weights that choose between contenders.
pub fn steps(analysis: &Analysis<'_>, owners: &Weights, mut each: impl FnMut(Step)) {
    by_sentence(analysis, |first, questions, chunks| {
        let sentence = questions[0].sentence;
        let cues: Classes = questions
            .iter()
            .flat_map(|question| &question.attributes)
            .map(|&at| analysis.recogniser(at).context)
            .collect();
        let mut asked = (first..).zip(questions).peekable();
        for chunk in chunks {
            let here = |(_, question): &(usize, &Question)| {
                analysis.candidates[question.candidate].tokens.start < chunk.tokens.end
            };
            if asked.peek().is_some_and(here) {
                while let Some((number, question)) = asked.next_if(here) {
                    each(value(analysis, number, question, spot(analysis, question, chunks), owners));
                }
            } else if let Some(mention) = chunk.mention.map(|mention| &analysis.cast.mentions[mention]) {
                let listed = analysis.cast.entities[mention.entity].likeliest().is_some();
                let subject = Subject::Person { entity: mention.entity };
                each(Step::simple(
                    subject,
                    sentence,
                    feature!("person", mention.form),
                    feature!("person as", chunk.symbol, listed),
                ));
            } else if chunk.classes.has(cues) {
                let symbol = feature!("cue", shape_symbol(analysis, chunk.classes & cues));
                each(Step::simple(Subject::Cue(chunk.classes), sentence, symbol, feature!("cue word", chunk.symbol)));
            }
        }
    });
}

fn value(analysis: &Analysis<'_>, number: usize, question: &Question, spot: Spot<'_>, owners: &Weights) -> Step {
    let (subject, sentence) = (Subject::Value { question: number }, question.sentence);
    if question.dismissed {
        return Step { subject, sentence, symbol: 0, features: Features::default(), readings: SmallVec::new() };
    }
    let contenders: Vec<Contender> = owner::contenders(analysis, question, spot);
    let choices = owner::choose(analysis, question, &contenders, owners);
    let evidence = Evidence::new(analysis, question, spot);
    let reading = |(&attribute, choice): (&usize, owner::Choice)| {
        let (recogniser, owner) = (analysis.recogniser(attribute), &contenders[choice.contender]);
        Reading {
            key: recogniser.key,
            features: evidence.bearing(attribute, owner, choice.chance),
            attribute,
            owner: owner.entity,
            owner_chance: choice.chance,
        }
    };
    Step {
        subject,
        sentence,
        symbol: feature!("shape", evidence.shape),
        features: evidence.context(),
        readings: question.attributes.iter().zip(choices).map(reading).collect(),
    }
}

//! The steps that need the language model: which sentences state a policy, their parts, and the names nearest to them.
//!
//! A [`Job`] holds all that they need, so that the daemon can have another process run it.

mod component;
mod encoder;
mod fetch;
mod layers;
mod markup;
mod mend;
mod network;
mod server;
mod statement;
mod tagger;
mod train;
mod variants;
mod words;
mod worker;

use std::ops::Range;

use anyhow::Result;
use component::Antecedents;
pub use component::{Component, without_s};
use encoder::Encoder;
use fetch::Place;
pub use markup::{Example, examples};
use serde::{Deserialize, Serialize};
pub use statement::{Decision, Extraction, Part, Statement};
use tagger::Tagger;
pub use words::Words;
pub use worker::serve as serve_as_worker;

use super::document::Sentence;
use super::grammar::VERBS;
use super::settings::Server;
use super::vocabulary::{Kind, Vocabulary};
use crate::config::Config;

static WEIGHTS: &[u8] = include_bytes!("../../../corpus/handbook.bin");
const LEAST_LIKELIHOOD: f32 = 0.5;
const CHUNK: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    Fetching,
    Reading,
    Training,
}

impl Step {
    pub fn label(self) -> &'static str {
        match self {
            Self::Fetching => "Fetching the language model",
            Self::Reading => "Reading the sentences",
            Self::Training => "Training",
        }
    }
}

/// Is told the step in hand, and how much of it is done, from 0 to 1.
pub type Progress<'a> = &'a (dyn Fn(Step, f32) + Sync);

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Analysis {
    pub extraction: Extraction,
    pub components: Vec<Component>,
    pub guesses: Vec<Guess>,
}

impl Analysis {
    pub fn is_policy(&self) -> bool {
        self.extraction.likelihood >= LEAST_LIKELIHOOD
    }
}

/// The role or the attribute that is nearest in meaning to a span.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Guess {
    pub words: Range<usize>,
    pub is_party: bool,
    pub name: String,
    pub likeness: f32,
}

#[derive(Debug, Serialize, Deserialize)]
struct Sample {
    is_party: bool,
    name: String,
    phrase: String,
}

#[derive(Debug, Serialize, Deserialize)]
struct Line {
    text: String,
    paragraph: usize,
    /// The words that are verbs of telling or being told.
    verbs: Vec<usize>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Job {
    place: Place,
    server: Option<Server>,
    sentences: Vec<Line>,
    samples: Vec<Sample>,
}

fn place(config: &Config) -> Place {
    let folder = config.draft.model.as_ref().map(|folder| Place::Folder(config.folder.join(folder)));
    folder.unwrap_or_else(|| Place::CacheOr(config.state_file("models")))
}

impl Job {
    pub(super) fn new(config: &Config, vocabulary: &Vocabulary<'_>, sentences: &[Sentence]) -> Self {
        let sentence = |sentence: &Sentence| {
            let verbs = vocabulary.tokens(&Words::of(&sentence.text)).into_iter().filter(|token| token.is(&VERBS));
            let verbs = verbs.flat_map(|token| token.words).collect();
            Line { text: sentence.text.clone(), paragraph: sentence.paragraph, verbs }
        };
        let sample = |(kind, name, phrase)| Sample { is_party: kind == Kind::Role, name, phrase };
        let server =
            |server: Server| Server { key_file: server.key_file.map(|file| config.folder.join(file)), ..server };
        Self {
            place: place(config),
            server: config.draft.server.clone().map(server),
            sentences: sentences.iter().map(sentence).collect(),
            samples: vocabulary.samples.iter().cloned().map(sample).collect(),
        }
    }

    /// One analysis for each sentence.
    pub fn run(&self, progress: Progress<'_>) -> Result<Vec<Analysis>> {
        let (encoder, tagger) = (self.place.load(progress)?, Tagger::from_bytes(WEIGHTS)?);
        let client = self.server.as_ref().map(server::Client::new).transpose()?;
        let (mut analyses, mut antecedents) = (Vec::new(), Antecedents::default());
        for chunk in self.sentences.chunks(CHUNK) {
            let sentences: Vec<_> = chunk.iter().map(|line| Words::of(&line.text)).collect();
            let features = encoder.features(&sentences)?;
            let worded: Vec<_> = features.iter().filter(|features| !features.is_empty()).collect();
            let mut extractions = if worded.is_empty() { Vec::new() } else { tagger.extract(&worded) }.into_iter();
            for (Line { text, paragraph, .. }, words) in chunk.iter().zip(&sentences) {
                progress(Step::Reading, analyses.len() as f32 / self.sentences.len() as f32);
                let mut extraction = if words.is_empty() { None } else { extractions.next() }.unwrap_or_default();
                mend::mend(&mut extraction.statements, words);
                let mut analysis = Analysis { extraction, ..Analysis::default() };
                let answer = client.as_ref().filter(|_| analysis.is_policy()).map(|client| client.extract(text));
                if let Some(statements) = answer.transpose()?.filter(|statements| !statements.is_empty()) {
                    analysis.extraction.statements = statements;
                }
                antecedents.enter(*paragraph);
                // What is no policy leaves nothing for a pronoun to stand for.
                let antecedents = if analysis.is_policy() { &mut antecedents } else { &mut antecedents.clone() };
                analysis.components =
                    antecedents.components(words, &analysis.extraction.statements, |word| encoder.knows(word));
                analyses.push(analysis);
            }
        }
        self.guess(&encoder, &mut analyses)?;
        Ok(analyses)
    }

    fn guess(&self, encoder: &Encoder, analyses: &mut [Analysis]) -> Result<()> {
        let known = encoder.meanings(&self.samples.iter().map(|sample| sample.phrase.as_str()).collect::<Vec<_>>())?;
        for (sentences, analyses) in self.sentences.chunks(CHUNK).zip(analyses.chunks_mut(CHUNK)) {
            let mut asked = Vec::new();
            for (at, (Line { text, verbs, .. }, analysis)) in sentences.iter().zip(&*analyses).enumerate() {
                let statements =
                    analysis.extraction.statements.iter().filter(|statement| verbs.contains(&statement.verb));
                let spans = statements.flat_map(|statement| &statement.spans);
                let nouns = spans.filter(|(part, _)| [Part::Subject, Part::Recipient, Part::Resource].contains(part));
                asked.extend(nouns.map(|(part, words)| {
                    (at, *part != Part::Resource, words.clone(), Words::of(text).quote(words.clone()))
                }));
            }
            let likenesses = known.transpose() * encoder.meanings(&asked.iter().map(|it| it.3).collect::<Vec<_>>())?;
            for ((at, is_party, words, _), likenesses) in asked.into_iter().zip(likenesses.column_iter()) {
                let alike = self.samples.iter().zip(&likenesses).filter(|(sample, _)| sample.is_party == is_party);
                let nearest = alike.max_by(|(_, one), (_, other)| one.total_cmp(other));
                let guess =
                    nearest.map(|(sample, &likeness)| Guess { words, is_party, name: sample.name.clone(), likeness });
                analyses[at].guesses.extend(guess);
            }
        }
        Ok(())
    }
}

/// The weights of a tagger trained on these sentences.
pub fn train(config: Option<&Config>, examples: &[Example], progress: Progress<'_>) -> Result<Vec<u8>> {
    let examples = &[examples, &variants::variants(examples, 0)].concat();
    let place = config.map_or(Place::CacheOr("models".into()), place);
    let (encoder, mut features) = (place.load(progress)?, Vec::new());
    for chunk in examples.chunks(CHUNK) {
        progress(Step::Reading, features.len() as f32 / examples.len() as f32);
        features.extend(encoder.features(&chunk.iter().map(|example| Words::of(&example.text)).collect::<Vec<_>>())?);
    }
    let done = std::sync::atomic::AtomicU16::new(1);
    let count = || {
        progress(
            Step::Training,
            f32::from(done.fetch_add(1, std::sync::atomic::Ordering::Relaxed)) / Tagger::ROUNDS as f32,
        )
    };
    Ok(Tagger::train(examples, &features, count).into_bytes())
}

//! The model that decides which candidates are facts, and whose.
//!
//! Two sieves drop hopeless candidates, and a ranker picks the likeliest owner of each other.
//! Then a second-order Markov chain over the page's people, cues and
//! candidates gives each its role (owner, cue, value or other) and the chance that the role is right. For a value,
//! that chance is averaged with a small network's.

mod chain;
mod chunk;
mod descent;
mod features;
mod file;
mod fine_sieve;
mod hmm;
mod lattice;
mod network;
mod owner;
mod sieve;
mod train;
mod value;
mod weights;

use chain::{Link, Transitions, transition_keys};
use features::feature;
use lattice::{Step, Subject};
use network::Network;
use smallvec::SmallVec;
pub use train::Method;
pub(super) use train::train;
use weights::Weights;

use super::analysis::Analysis;
use super::page::Page;
use super::scene::Scene;
use super::thread::Voice;
use super::words::Key;

#[derive(Debug, Clone)]
pub struct Model {
    weights: Weights,
    transitions: Transitions,
    network: Network,
}

/// The model's answer to a question, for one attribute.
#[derive(Debug, Clone, Copy)]
pub(super) struct Answer {
    pub question: usize,
    /// The index of the recogniser.
    pub attribute: usize,
    pub confidence: f32,
    /// The index of the entity.
    pub owner: Option<usize>,
    pub owner_chance: f32,
}

/// The weights for an attribute that the training mail does not show.
const ANY_ATTRIBUTE: Key = feature!("any attribute");

/// Has a weight if the model was trained on this attribute.
fn trained_on(attribute: Key) -> Key {
    feature!("trained on", attribute)
}

impl Model {
    fn new(weights: Weights, network: Network) -> Self {
        let transitions = Transitions::from_scores(|transition| {
            transition_keys(transition).iter().map(|&key| weights.get(key)).sum()
        });
        Self { weights, transitions, network }
    }

    /// The page made ready for [`Self::answer`], unless nothing on it stands a chance.
    pub(super) fn analyse<'a>(&self, scene: Scene<'a>, page: &'a Page, voices: &[Voice]) -> Option<Analysis<'a>> {
        Analysis::of(scene, page, voices, &|analysis, question| {
            sieve::sift(&self.weights, analysis, question);
            question.dismissed =
                question.attributes.is_empty() || fine_sieve::dismisses(&self.weights, analysis, question);
        })
    }

    /// An answer for each attribute of each question, in order.
    pub(super) fn answer(&self, analysis: &Analysis<'_>) -> Vec<Answer> {
        let (mut links, mut answers) = (Vec::new(), Vec::new());
        // The step whose role each answer depends on, and the network's score. A site's own attribute has neither.
        let mut depends = Vec::new();
        lattice::steps(analysis, &self.weights, |step| {
            let mut scores = self.scores(&step);
            let score = softmax(&mut scores);
            if let Subject::Value { question } = step.subject {
                let shared = self.network.shared(&step);
                for (reading, share) in step.readings.iter().zip(scores) {
                    let trained = self.is_trained_on(reading.key);
                    let confidence =
                        if trained { share } else { logistic(self.weights.sum(reading.features.of(ANY_ATTRIBUTE))) };
                    answers.push(Answer {
                        question,
                        attribute: reading.attribute,
                        confidence,
                        owner: reading.owner,
                        owner_chance: reading.owner_chance,
                    });
                    depends.push(trained.then(|| (links.len(), self.network.score(&shared, reading))));
                }
            }
            links.push(Link { track: step.track(), score });
        });
        let posteriors = chain::decode(&links, &self.transitions);
        for (answer, depends) in answers.iter_mut().zip(depends) {
            let Some((step, second_opinion)) = depends else { continue };
            let chance = (answer.confidence * posteriors[step].has_role()).clamp(1e-6, 1.0 - 1e-6);
            answer.confidence =
                second_opinion.map_or(chance, |score| logistic(((chance / (1.0 - chance)).ln() + score) / 2.0));
        }
        answers
    }

    fn is_trained_on(&self, attribute: Key) -> bool {
        self.weights.get(trained_on(attribute)) != 0.0
    }

    fn scores(&self, step: &Step) -> SmallVec<[f32; 4]> {
        let shared = self.weights.sum(step.features.shared());
        let score = |reading: &lattice::Reading| match step.subject {
            Subject::Value { .. } if !self.is_trained_on(reading.key) => -100.0,
            Subject::Value { .. } => {
                shared
                    + self.weights.sum(step.features.of(reading.key).chain(reading.features.shared_and_of(reading.key)))
            }
            Subject::Person { .. } | Subject::Cue(_) => shared,
        };
        step.readings.iter().map(score).collect()
    }
}

fn logistic(score: f32) -> f32 {
    1.0 / (1.0 + (-score).exp())
}

/// Turns scores into shares of one, and returns the log of their summed odds.
fn softmax(scores: &mut [f32]) -> f32 {
    let highest = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    scores.iter_mut().for_each(|score| *score = (*score - highest).exp());
    let total: f32 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= total);
    highest + total.ln()
}

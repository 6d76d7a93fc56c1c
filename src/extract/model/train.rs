//! Trains the model on labelled mail: first who owns a value, then which candidates are values.

use super::chain::{self, Link, STATES, Track, Transitions, transition_keys};
use super::descent::{Descent, Row};
use super::lattice::{self, Step, Subject};
use super::network::Network;
use super::weights::Weights;
use super::{ANY_ATTRIBUTE, Model, fine_sieve, hmm, logistic, owner, sieve, softmax, trained_on};
use crate::extract::analysis::{Analysis, Question, Sieve};
use crate::extract::corpus::{Sample, Truth};
use crate::extract::scene::Vocabulary;

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Method {
    /// No model: every candidate with a cue in its sentence is a fact
    Tagging,
    /// A first-order hidden Markov model over word classes
    Hmm1,
    /// The same, of the second order
    Hmm2,
    /// The first-order chain, trained to discriminate, with all features
    Crf1,
    /// The same, of the second order
    Crf2,
    /// The second-order chain together with the network
    #[default]
    Full,
}

/// How hard each part's weights are pulled towards zero. Chosen by cross-validation.
const SIEVE_PENALTY: f32 = 2.0;
const FINE_SIEVE_PENALTY: f32 = 16.0;
const OWNER_PENALTY: f32 = 4.0;
const VALUE_PENALTY: f32 = 0.5;
const OWNER_FOLDS: usize = 4;
/// An attribute with fewer examples than this is left to the weights that serve any attribute.
const FEWEST_EXAMPLES: usize = 20;
/// A site's own cue words are narrower than the stock ones, and so announce a value more often.
const OWN_CUE_ODDS: f32 = 4.0;

/// A step, and which of its readings is right.
pub struct Labelled {
    pub step: Step,
    pub role: Option<usize>,
}

pub(in crate::extract) fn train(vocabulary: &Vocabulary, samples: &[Sample<'_>], method: Method) -> Model {
    let mut weights = Weights::default();
    let facts =
        train_sieve(vocabulary, samples, &|_, _| (), SIEVE_PENALTY, &mut weights, |descent, analysis, question, at| {
            descent.row(sieve::row(analysis, question, &sieve::features(analysis, question), at))
        });
    for (recogniser, _) in vocabulary.recognisers.iter().zip(facts).filter(|&(_, facts)| facts >= FEWEST_EXAMPLES) {
        weights.set(trained_on(recogniser.key), 1.0);
    }
    let sieved = weights.clone();
    let sieve: Sieve<'_> = &|analysis, question| sieve::sift(&sieved, analysis, question);
    train_owners(vocabulary, samples, &mut weights);
    let mut pages = Vec::new();
    // A ranker is surer of the mail that it was trained on, and the chain would learn to expect that of every fact. So
    // each part of the mail gets its owners from a ranker that was trained on the others.
    let size = samples.len().div_ceil(OWNER_FOLDS).max(1);
    for (fold, part) in samples.chunks(size).enumerate() {
        let mut owners = Weights::default();
        train_owners(
            vocabulary,
            &[&samples[..fold * size], &samples[fold * size + part.len()..]].concat(),
            &mut owners,
        );
        for sample in part {
            sample.analyse(vocabulary, sieve, |analysis| pages.push(label(analysis, sample, &owners)));
        }
    }
    let values = pages.iter().flatten().filter(|labelled| labelled.step.track() == Track::Value);
    train_any_attribute(values.clone(), &mut weights);
    match method {
        Method::Tagging => tag_alone(&mut weights),
        Method::Hmm1 | Method::Hmm2 => hmm::count(&pages, method == Method::Hmm2, &mut weights),
        Method::Crf1 | Method::Crf2 | Method::Full => train_chain(&pages, method != Method::Crf1, &mut weights),
    }
    train_sieve(vocabulary, samples, sieve, FINE_SIEVE_PENALTY, &mut weights, |descent, analysis, question, at| {
        descent.row(fine_sieve::row(analysis, question, &fine_sieve::features(analysis, question), at))
    });
    Model::new(weights, if method == Method::Full { Network::train(values) } else { Network::default() })
}

/// Learns from what the `earlier` sieve lets through, and gives the number of facts of each attribute.
fn train_sieve(
    vocabulary: &Vocabulary,
    samples: &[Sample<'_>],
    earlier: Sieve<'_>,
    penalty: f32,
    weights: &mut Weights,
    row: impl Fn(&mut Descent, &Analysis<'_>, &Question, usize) -> Row,
) -> Vec<usize> {
    let (mut descent, mut examples) = (Descent::new(penalty), Vec::new());
    let mut facts = vec![0; vocabulary.recognisers.len()];
    for sample in samples {
        sample.analyse(vocabulary, earlier, |analysis| {
            for question in &analysis.questions {
                let attribute = match sample.truth(analysis, question) {
                    Truth::Fact(label) => Some(label.attribute),
                    Truth::Outsiders(_) | Truth::Doubtful => continue,
                    Truth::Nothing => None,
                };
                for &at in &question.attributes {
                    let right = attribute == Some(analysis.recogniser(at).attribute);
                    facts[at] += usize::from(right);
                    examples.push((row(&mut descent, analysis, question, at), right));
                }
            }
        });
    }
    descent.run(&examples, weights, |descent, (row, right)| {
        descent.correct(row, logistic(descent.score(row)) - f32::from(*right))
    });
    facts
}

/// Several contenders can be right, as when the owner is any stranger, so the loss is on their summed chance.
fn train_owners(vocabulary: &Vocabulary, samples: &[Sample<'_>], weights: &mut Weights) {
    let mut descent = Descent::new(OWNER_PENALTY);
    let mut examples: Vec<Vec<(Row, bool)>> = Vec::new();
    for sample in samples {
        sample.analyse(vocabulary, &|_, _| (), |analysis| {
            lattice::by_sentence(analysis, |_, questions, chunks| {
                for question in questions {
                    let (Truth::Fact(label) | Truth::Outsiders(label)) = sample.truth(analysis, question) else {
                        continue;
                    };
                    let Some(recogniser) = vocabulary.recognisers.iter().find(|own| own.attribute == label.attribute)
                    else {
                        continue;
                    };
                    let contenders = owner::contenders(analysis, question, lattice::spot(analysis, question, chunks));
                    let entities: Vec<_> = contenders.iter().map(|contender| contender.entity).collect();
                    let right = label.owner.among(analysis, &entities);
                    if right.contains(&true) {
                        let row = |contender: &owner::Contender| {
                            descent.row(
                                contender
                                    .features
                                    .shared_and_of(recogniser.key)
                                    .chain(owner::fit(analysis, contender, recogniser)),
                            )
                        };
                        examples.push(contenders.iter().map(row).zip(right).collect());
                    }
                }
            });
        });
    }
    descent.run(&examples, weights, |descent, contenders| {
        let rows: Vec<Row> = contenders.iter().map(|(row, _)| descent.thinned(row)).collect();
        let mut chances: Vec<f32> = rows.iter().map(|row| descent.score(row)).collect();
        softmax(&mut chances);
        let right = |at: usize| f32::from(contenders[at].1) * chances[at];
        let total: f32 = (0..rows.len()).map(right).sum::<f32>().max(f32::MIN_POSITIVE);
        rows.iter().enumerate().for_each(|(at, row)| descent.correct(row, chances[at] - right(at) / total));
    });
}

/// A person is an owner, and a word a cue, when a fact in the same sentence is theirs.
fn label(analysis: &Analysis<'_>, sample: &Sample<'_>, owners: &Weights) -> Vec<Labelled> {
    let truths: Vec<Truth<'_>> = analysis.questions.iter().map(|question| sample.truth(analysis, question)).collect();
    let mut page = Vec::new();
    lattice::steps(analysis, owners, |step| {
        let in_sentence =
            analysis.questions.iter().zip(&truths).filter(|(question, _)| question.sentence == step.sentence);
        let mut facts =
            in_sentence.filter_map(|(_, truth)| if let Truth::Fact(label) = truth { Some(label) } else { None });
        let recognisers = || analysis.scene.vocabulary.recognisers.iter();
        let role = match step.subject {
            Subject::Person { entity } => {
                facts.any(|label| label.owner.among(analysis, &[Some(entity)])[0]).then_some(0)
            }
            Subject::Cue(classes) => facts
                .any(|label| recognisers().any(|own| own.attribute == label.attribute && classes.has(own.context)))
                .then_some(0),
            Subject::Value { question } => match truths[question] {
                Truth::Doubtful => return,
                Truth::Nothing | Truth::Outsiders(_) => None,
                Truth::Fact(label) => step
                    .readings
                    .iter()
                    .position(|reading| analysis.recogniser(reading.attribute).attribute == label.attribute),
            },
        };
        page.push(Labelled { step, role });
    });
    page
}

fn train_any_attribute<'a>(values: impl Iterator<Item = &'a Labelled>, weights: &mut Weights) {
    let mut descent = Descent::new(VALUE_PENALTY);
    let mut examples = Vec::new();
    for Labelled { step, role } in values {
        for (at, reading) in step.readings.iter().enumerate() {
            examples.push((descent.row(reading.features.of(ANY_ATTRIBUTE)), *role == Some(at)));
        }
    }
    descent.run(&examples, weights, |descent, (row, right)| {
        let chance = logistic(descent.score(row));
        descent.correct(row, if *right { (chance - 1.0) * OWN_CUE_ODDS } else { chance });
    });
}

fn tag_alone(weights: &mut Weights) {
    for (cued, nearby, in_title) in (0..8).map(|bits| (bits & 1 != 0, bits & 2 != 0, bits & 4 != 0)) {
        weights.set(super::value::context_feature(cued, nearby, in_title), if cued { 10.0 } else { -10.0 });
    }
}

struct Lesson {
    track: Track,
    shared: Row,
    readings: Vec<Row>,
    role: Option<usize>,
}

/// A conditional random field: the gradient is what the decoder expects less what is so.
fn train_chain(pages: &[Vec<Labelled>], second_order: bool, weights: &mut Weights) {
    let mut descent = Descent::new(VALUE_PENALTY);
    let place = |[older, last, next]: chain::Transition| (older * STATES + last) * STATES + next;
    let transitions: Vec<Row> = (0..STATES.pow(3))
        .map(|at| transition_keys([at / STATES / STATES, at / STATES % STATES, at % STATES]))
        .map(|keys| descent.row(keys.into_iter().take(1 + usize::from(second_order)).map(|key| (key, 1.0))))
        .collect();
    let mut lesson = |Labelled { step, role }: &Labelled| {
        let reading = |reading: &lattice::Reading| match step.track() {
            Track::Value => {
                descent.row(step.features.of(reading.key).chain(reading.features.shared_and_of(reading.key)))
            }
            Track::Person | Track::Cue => Row::new(),
        };
        let readings = step.readings.iter().map(reading).collect();
        Lesson { track: step.track(), shared: descent.row(step.features.shared()), readings, role: *role }
    };
    let examples: Vec<Vec<Lesson>> = pages.iter().map(|page| page.iter().map(&mut lesson).collect()).collect();
    descent.run(&examples, weights, |descent, page| {
        let (mut links, mut seen) = (Vec::new(), Vec::new());
        for lesson in page {
            let shared = descent.thinned(&lesson.shared);
            let readings: Vec<Row> = lesson.readings.iter().map(|row| descent.thinned(row)).collect();
            let mut shares: Vec<f32> = readings.iter().map(|row| descent.score(row)).collect();
            links.push(Link { track: lesson.track, score: descent.score(&shared) + softmax(&mut shares) });
            seen.push((shared, readings, shares));
        }
        let posteriors = chain::decode(
            &links,
            &Transitions::from_scores(|transition| descent.score(&transitions[place(transition)])),
        );
        let mut transition_errors = vec![0.0; transitions.len()];
        for (at, (posterior, (shared, readings, shares))) in posteriors.iter().zip(seen).enumerate() {
            let (chance, role) = (posterior.has_role(), page[at].role);
            descent.correct(&shared, chance - f32::from(role.is_some()));
            for (number, row) in readings.iter().enumerate() {
                descent.correct(row, chance * shares[number] - f32::from(role == Some(number)));
            }
            let actual: [bool; 3] =
                std::array::from_fn(|place| (at + place).checked_sub(2).is_some_and(|step| page[step].role.is_some()));
            for (roles, chance) in posterior.transitions() {
                transition_errors[place(chain::transition(&links, at, roles))] += chance - f32::from(roles == actual);
            }
        }
        for (row, error) in transitions.iter().zip(transition_errors).filter(|&(_, error)| error != 0.0) {
            descent.correct_unpenalised(row, error);
        }
    });
}

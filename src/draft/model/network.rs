//! The tagger's network. One pass over a sentence says whether it is a policy and which words are actions; then one
//! pass for each action says what the other words are to it.

use std::ops::Range;

use fastrand::Rng;

use super::encoder::FEATURES;
use super::layers::{BiLstm, Dense, Matrix, add, column, column_mut, softmax};
use super::statement::{Decision, Part, Statement};

const NARROW: usize = 128;
const STATE: usize = 160;
/// Whether a word is the action in question, and whether it comes before or after it.
const MARKS: usize = 3;
/// Outside every span, and then the start and the inside of each part.
pub const LABELS: usize = 1 + 2 * Part::ALL.len();
const FEATURE_DROPOUT: f32 = 0.3;
const DROPOUT: f32 = 0.25;
const WORD_DROPOUT: f32 = 0.05;

#[derive(Clone)]
pub struct Network {
    narrow: Dense,
    sentence: BiLstm,
    policy: Dense,
    verbs: Dense,
    action: BiLstm,
    labels: Dense,
}

/// Sentences side by side, none of them empty.
pub struct Batch {
    pub features: Matrix,
    pub sentences: Vec<Range<usize>>,
}

fn side_by_side(lengths: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    lengths.scan(0, |end, length| Some(std::mem::replace(end, *end + length)..*end)).collect()
}

impl Batch {
    pub fn of(sentences: &[&Matrix]) -> Self {
        let values = sentences.iter().map(|features| features.as_slice()).collect::<Vec<_>>().concat();
        Self {
            features: Matrix::from_vec(FEATURES, values.len() / FEATURES, values),
            sentences: side_by_side(sentences.iter().map(|features| features.ncols())),
        }
    }
}

/// An action: the columns of its sentence in the batch, and its word in the sentence.
pub type Action = (Range<usize>, usize);

/// What the first pass finds. The columns of `policy` are no and yes; those of `verbs`, none, allowed and forbidden.
pub struct Survey {
    states: Matrix,
    pub policy: Matrix,
    pub verbs: Matrix,
}

/// Each sentence's highest value of each unit, and the word that has it.
fn peaks(states: &Matrix, sentences: &[Range<usize>]) -> (Matrix, Vec<usize>) {
    let mut peaks = Matrix::from_element(STATE, sentences.len(), f32::MIN);
    let mut words = vec![0; peaks.len()];
    let units = peaks.as_mut_slice().chunks_mut(STATE).zip(words.chunks_mut(STATE));
    for (sentence, (peaks, words)) in sentences.iter().zip(units) {
        for word in sentence.clone() {
            for (unit, &value) in column(states, word).iter().enumerate() {
                if value > peaks[unit] {
                    (peaks[unit], words[unit]) = (value, word);
                }
            }
        }
    }
    (peaks, words)
}

/// A copy of the sentence for each action, with the action marked.
fn marked(states: &Matrix, actions: &[Action]) -> (Matrix, Vec<Range<usize>>) {
    let mut values = Vec::new();
    for (sentence, verb) in actions {
        for (at, word) in sentence.clone().enumerate() {
            values.extend_from_slice(column(states, word));
            values.extend([3.0 * f32::from(at == *verb), f32::from(at < *verb), f32::from(at > *verb)]);
        }
    }
    let copies = side_by_side(actions.iter().map(|(sentence, _)| sentence.len()));
    (Matrix::from_vec(STATE + MARKS, values.len() / (STATE + MARKS), values), copies)
}

/// Zeroes some values at random, and gives what each was multiplied by.
fn thin(values: &mut Matrix, share: f32, random: &mut Rng) -> Matrix {
    let (least, scale) = ((share * 256.0) as u8, 1.0 / (1.0 - share));
    let mut draws = vec![0; values.len()];
    random.fill(&mut draws);
    let mask = draws.iter().map(|&draw| f32::from(draw >= least) * scale).collect();
    let mask = Matrix::from_vec(values.nrows(), values.ncols(), mask);
    values.component_mul_assign(&mask);
    mask
}

/// The error of scores whose right rows are these. Where none is right, nothing is learnt.
fn error(scores: Matrix, right: impl Iterator<Item = Option<usize>>) -> Matrix {
    let mut error = softmax(scores);
    for (at, right) in right.enumerate() {
        match right {
            Some(row) => error[(row, at)] -= 1.0,
            None => column_mut(&mut error, at).fill(0.0),
        }
    }
    error
}

fn verb_row(statements: &[Statement], word: usize) -> usize {
    let statement = statements.iter().find(|statement| statement.verb == word);
    statement.map_or(0, |statement| 1 + usize::from(statement.decision == Decision::Deny))
}

fn label_row(statement: &Statement, word: usize) -> usize {
    let span = statement.spans.iter().find(|(_, words)| words.contains(&word));
    span.map_or(0, |(part, words)| 1 + 2 * *part as usize + usize::from(word > words.start))
}

impl Network {
    pub fn zeros() -> Self {
        Self {
            narrow: Dense::zeros(FEATURES, NARROW),
            sentence: BiLstm::zeros(NARROW, STATE),
            policy: Dense::zeros(STATE, 2),
            verbs: Dense::zeros(STATE, 3),
            action: BiLstm::zeros(STATE + MARKS, STATE),
            labels: Dense::zeros(STATE, LABELS),
        }
    }

    pub fn matrices(&mut self) -> Vec<&mut Matrix> {
        let dense = [&mut self.narrow, &mut self.policy, &mut self.verbs, &mut self.labels].map(Dense::matrices);
        dense.into_iter().chain([self.sentence.matrices(), self.action.matrices()]).flatten().collect()
    }

    pub fn survey(&self, batch: &Batch) -> Survey {
        let (states, _) = self.sentence.forward(&self.narrow.forward(&batch.features), &batch.sentences);
        let policy = softmax(self.policy.forward(&peaks(&states, &batch.sentences).0));
        Survey { policy, verbs: softmax(self.verbs.forward(&states)), states }
    }

    /// The probabilities of the labels, for each word of each action's sentence in turn.
    pub fn label(&self, survey: &Survey, actions: &[Action]) -> Matrix {
        let (input, copies) = marked(&survey.states, actions);
        softmax(self.labels.forward(&self.action.forward(&input, &copies).0))
    }

    /// The gradient of the cross-entropy, where `truth` has the statements of each sentence.
    pub fn gradient(&self, mut batch: Batch, truth: &[&[Statement]], random: &mut Rng) -> Self {
        let mut gradient = Self::zeros();
        thin(&mut batch.features, FEATURE_DROPOUT, random);
        for word in (0..batch.features.ncols()).filter(|_| random.f32() < WORD_DROPOUT) {
            column_mut(&mut batch.features, word).fill(0.0);
        }
        let mut narrow = self.narrow.forward(&batch.features);
        let narrow_mask = thin(&mut narrow, DROPOUT, random);
        let (mut states, traces) = self.sentence.forward(&narrow, &batch.sentences);
        let (peaks, peak_words) = peaks(&states, &batch.sentences);
        let state_mask = thin(&mut states, DROPOUT, random);

        // Actions are learnt from policies alone, so that a sentence taken for one always has the likeliest.
        let verbs = batch.sentences.iter().zip(truth).flat_map(|(words, statements)| {
            (0..words.len()).map(|word| (!statements.is_empty()).then(|| verb_row(statements, word)))
        });
        let mut errors = self.verbs.backward(&mut gradient.verbs, &states, &error(self.verbs.forward(&states), verbs));
        self.learn_labels(&mut gradient, (&states, &mut errors), batch.sentences.iter().zip(truth), random);
        errors.component_mul_assign(&state_mask);

        let is_policy = truth.iter().map(|statements| Some(usize::from(!statements.is_empty())));
        let peak_errors =
            self.policy.backward(&mut gradient.policy, &peaks, &error(self.policy.forward(&peaks), is_policy));
        for (at, (error, word)) in peak_errors.iter().zip(peak_words).enumerate() {
            errors[(at % STATE, word)] += error;
        }
        let errors = self.sentence.backward(&mut gradient.sentence, &narrow, &traces, &errors);
        gradient.narrow.gather(&batch.features, &errors.component_mul(&narrow_mask));
        gradient
    }

    fn learn_labels<'a>(
        &self,
        gradient: &mut Self,
        (states, state_errors): (&Matrix, &mut Matrix),
        truth: impl Iterator<Item = (&'a Range<usize>, &'a &'a [Statement])>,
        random: &mut Rng,
    ) {
        let (mut actions, mut labels) = (Vec::new(), Vec::new());
        for (words, statements) in truth {
            for statement in statements.iter().filter(|statement| statement.verb < words.len()) {
                actions.push((words.clone(), statement.verb));
                labels.extend((0..words.len()).map(|word| Some(label_row(statement, word))));
            }
        }
        if actions.is_empty() {
            return;
        }
        let (input, copies) = marked(states, &actions);
        let (mut output, traces) = self.action.forward(&input, &copies);
        let mask = thin(&mut output, DROPOUT, random);
        let errors = error(self.labels.forward(&output), labels.into_iter());
        let errors = self.labels.backward(&mut gradient.labels, &output, &errors).component_mul(&mask);
        let errors = self.action.backward(&mut gradient.action, &input, &traces, &errors);
        for (at, word) in actions.into_iter().flat_map(|(words, _)| words).enumerate() {
            add(column_mut(state_errors, word), column(&errors, at));
        }
    }
}

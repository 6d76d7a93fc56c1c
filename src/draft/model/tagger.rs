//! Several networks, trained alike from different seeds, whose mean opinion becomes statements.

use std::ops::Range;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::layers::{Matrix, column};
use super::markup::Example;
use super::network::{Batch, LABELS, Network};
use super::statement::{Decision, Extraction, Part, Statement};
use super::train::{EPOCHS, train};

const NETWORKS: u64 = 3;
/// That a word is no action.
const MOST_DOUBT: f32 = 0.2;
/// In the file, each column is a scale and then a byte for each weight.
const SCALE_BYTES: usize = size_of::<f32>();

pub struct Tagger(pub(super) Vec<Network>);

impl Tagger {
    /// How often training calls `done`.
    pub const ROUNDS: u64 = NETWORKS * EPOCHS as u64;

    pub fn train(examples: &[Example], features: &[Matrix], done: impl Fn() + Sync) -> Self {
        Self((0..NETWORKS).into_par_iter().map(|seed| train(examples, features, seed, &done)).collect())
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for matrix in self.0.iter_mut().flat_map(Network::matrices) {
            for weights in matrix.column_iter() {
                let scale = weights.amax() / 127.0;
                bytes.extend(scale.to_le_bytes());
                bytes.extend(weights.iter().map(|weight| ((weight / scale).round() as i8).cast_unsigned()));
            }
        }
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let size = |matrix: &&mut Matrix| matrix.len() + SCALE_BYTES * matrix.ncols();
        let size: usize = Network::zeros().matrices().iter().map(size).sum();
        ensure!(!bytes.is_empty() && bytes.len().is_multiple_of(size), "these are not the weights of a tagger");
        let (mut networks, mut rest) = (vec![Network::zeros(); bytes.len() / size], bytes);
        for matrix in networks.iter_mut().flat_map(Network::matrices) {
            let height = matrix.nrows();
            for weights in matrix.as_mut_slice().chunks_mut(height) {
                let (scale, levels) = (f32::from_le_bytes(rest[..SCALE_BYTES].try_into()?), &rest[SCALE_BYTES..]);
                weights
                    .iter_mut()
                    .zip(levels)
                    .for_each(|(weight, level)| *weight = scale * f32::from(level.cast_signed()));
                rest = &levels[height..];
            }
        }
        Ok(Self(networks))
    }

    /// `sentences` are the features of each, and none is empty.
    pub fn extract(&self, sentences: &[&Matrix]) -> Vec<Extraction> {
        let batch = Batch::of(sentences);
        let surveys: Vec<_> = self.0.par_iter().map(|network| network.survey(&batch)).collect();
        let policy = mean(surveys.iter().map(|survey| survey.policy.clone()).collect());
        let verbs = mean(surveys.iter().map(|survey| survey.verbs.clone()).collect());
        let found: Vec<_> = batch.sentences.iter().map(|words| (words, verbs_in(&verbs, words))).collect();
        let actions = found.iter().flat_map(|(words, verbs)| verbs.iter().map(|&verb| ((*words).clone(), verb)));
        let actions: Vec<_> = actions.collect();
        let labels =
            mean(self.0.par_iter().zip(&surveys).map(|(network, survey)| network.label(survey, &actions)).collect());
        let mut columns = (0..labels.ncols()).map(|at| column(&labels, at));
        let mut statement = |words: &Range<usize>, verb: usize| {
            let is_denied = verbs[(2, words.start + verb)] > verbs[(1, words.start + verb)];
            let spans = spans(&likeliest(columns.by_ref().take(words.len())));
            Statement { decision: if is_denied { Decision::Deny } else { Decision::Allow }, verb, spans }
        };
        let extraction = |(at, (words, verbs)): (usize, (_, Vec<usize>))| Extraction {
            likelihood: policy[(1, at)],
            statements: verbs.into_iter().map(|verb| statement(words, verb)).collect(),
        };
        found.into_iter().enumerate().map(extraction).collect()
    }
}

fn mean(opinions: Vec<Matrix>) -> Matrix {
    let count = opinions.len() as f32;
    opinions.into_iter().reduce(|sum, opinion| sum + opinion).unwrap_or_default() / count
}

/// The words that are very likely actions, or else the likeliest.
fn verbs_in(verbs: &Matrix, words: &Range<usize>) -> Vec<usize> {
    let doubt = |word: usize| verbs[(0, words.start + word)];
    let least = (0..words.len()).map(doubt).fold(1.0, f32::min);
    (0..words.len()).filter(|&word| doubt(word) <= least.max(MOST_DOUBT)).collect()
}

fn is_inside(label: usize) -> bool {
    label > 0 && label.is_multiple_of(2)
}

/// Viterbi's path, on which the inside of a span follows only that span.
fn likeliest<'a>(words: impl Iterator<Item = &'a [f32]>) -> Vec<usize> {
    let best = |scores: &[f32; LABELS], labels: Range<usize>| {
        labels.max_by(|&one, &other| scores[one].total_cmp(&scores[other])).unwrap_or(0)
    };
    let (mut scores, mut steps) = ([f32::NEG_INFINITY; LABELS], Vec::new());
    scores[0] = 0.0;
    for chances in words {
        let any = best(&scores, 0..LABELS);
        let from: [_; LABELS] =
            std::array::from_fn(|to| if is_inside(to) { best(&scores, to - 1..to + 1) } else { any });
        scores = std::array::from_fn(|to| scores[from[to]] + chances[to].ln());
        steps.push(from);
    }
    let back =
        steps.iter().rev().scan(best(&scores, 0..LABELS), |label, from| Some(std::mem::replace(label, from[*label])));
    back.collect::<Vec<_>>().into_iter().rev().collect()
}

fn spans(labels: &[usize]) -> Vec<(Part, Range<usize>)> {
    let mut spans: Vec<(Part, Range<usize>)> = Vec::new();
    for (word, &label) in labels.iter().enumerate().filter(|(_, label)| **label > 0) {
        match spans.last_mut() {
            Some((_, words)) if is_inside(label) => words.end = word + 1,
            _ => spans.push((Part::ALL[(label - 1) / 2], word..word + 1)),
        }
    }
    spans
}

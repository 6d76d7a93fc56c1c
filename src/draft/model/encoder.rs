//! The pretrained language model, which gives each word a vector. It is never trained further.

use anyhow::{Context, Result};
use deunicode::deunicode;
use rten::{Model, NodeId};
use rten_tensor::NdTensor;
use rten_text::Tokenizer;

use super::layers::Matrix;
use super::words::Words;

const WIDTH: usize = 384;
/// The lower layers know more of grammar than the last, which was tuned for the meaning of whole sentences.
const LAYERS: [&str; 3] = [
    "/encoder/layer.0/output/LayerNorm/Add_1_output_0",
    "/encoder/layer.2/output/LayerNorm/Add_1_output_0",
    "/encoder/layer.4/output/LayerNorm/Add_1_output_0",
];
/// The model ignores case, so two more say whether the word starts with a capital, and is all capitals.
pub const FEATURES: usize = LAYERS.len() * WIDTH + 2;
/// Together these keep within the model's 512 positions.
const MOST_WORDS: usize = 160;
const MOST_PIECES: usize = 3;
const BATCH: usize = 8;

pub struct Encoder {
    model: Model,
    tokenizer: Tokenizer,
}

/// The ids of a sentence's pieces, and how many of them each word has.
struct Pieces {
    ids: Vec<i32>,
    counts: Vec<usize>,
}

impl Encoder {
    pub fn new(model: Vec<u8>, tokenizer: &str) -> Result<Self> {
        Ok(Self { model: Model::load(model)?, tokenizer: Tokenizer::from_json(tokenizer)? })
    }

    /// Whether this is one of the 20,000 or so commonest words of English.
    pub fn knows(&self, word: &str) -> bool {
        self.tokenizer.get_token_id(word).is_ok()
    }

    /// A column for each word, up to the most that the model takes.
    pub fn features(&self, sentences: &[Words<'_>]) -> Result<Vec<Matrix>> {
        let mut features = self.run(sentences, &LAYERS, 2)?;
        for (matrix, words) in features.iter_mut().zip(sentences) {
            for (column, word) in matrix.as_mut_slice().chunks_mut(FEATURES).zip(words.iter()) {
                column[FEATURES - 2] = word.starts_with(char::is_uppercase).into();
                column[FEATURES - 1] = (word.len() > 1 && word.chars().all(char::is_uppercase)).into();
            }
        }
        Ok(features)
    }

    /// A column of length one for each phrase. Those that mean much the same have a product near one.
    pub fn meanings(&self, phrases: &[&str]) -> Result<Matrix> {
        let words: Vec<_> = phrases.iter().map(|phrase| Words::of(phrase)).collect();
        let mut meanings = Matrix::zeros(WIDTH, phrases.len());
        for (at, vectors) in self.run(&words, &["last_hidden_state"], 0)?.iter().enumerate() {
            meanings.set_column(at, &vectors.column_sum().try_normalize(0.0).unwrap_or_else(|| vectors.column_sum()));
        }
        Ok(meanings)
    }

    fn pieces(&self, words: &Words<'_>) -> Result<Pieces> {
        let id = |token| self.tokenizer.get_token_id(token).map(u32::cast_signed);
        let (start, end, unknown) = (id("[CLS]")?, id("[SEP]")?, id("[UNK]")?);
        let mut pieces = Pieces { ids: vec![start], counts: Vec::new() };
        for word in words.iter().take(MOST_WORDS) {
            // The tokenizer's own `encode` can panic over the offsets of pieces, which are not needed here.
            let (plain, before) = (deunicode(word).to_lowercase(), pieces.ids.len());
            let runs =
                plain.as_bytes().chunk_by(|one, next| one.is_ascii_alphanumeric() && next.is_ascii_alphanumeric());
            for run in runs.take(MOST_PIECES) {
                pieces
                    .ids
                    .extend(self.tokenizer.model().encode(str::from_utf8(run)?)?.into_iter().map(u32::cast_signed));
            }
            pieces.ids.truncate(before + MOST_PIECES);
            pieces.ids.resize(pieces.ids.len().max(before + 1), unknown);
            pieces.counts.push(pieces.ids.len() - before);
        }
        pieces.ids.push(end);
        Ok(pieces)
    }

    /// For each word, the mean of its pieces in each of these layers, and then `spare` zeros.
    fn run(&self, sentences: &[Words<'_>], layers: &[&str], spare: usize) -> Result<Vec<Matrix>> {
        let pieces = sentences.iter().map(|words| self.pieces(words)).collect::<Result<Vec<_>>>()?;
        let outputs = layers.iter().map(|name| self.model.node_id(name)).collect::<Result<Vec<_>, _>>()?;
        let height = layers.len() * WIDTH + spare;
        let mut vectors: Vec<_> = pieces.iter().map(|pieces| Matrix::zeros(height, pieces.counts.len())).collect();
        // Sentences of like length need little padding.
        let mut order: Vec<_> = (0..pieces.len()).collect();
        order.sort_by_key(|&at| pieces[at].ids.len());
        for batch in order.chunks(BATCH) {
            let rows: Vec<_> = batch.iter().map(|&at| &pieces[at].ids[..]).collect();
            for (layer, states) in self.states(&rows, &outputs)?.iter().enumerate() {
                for (&at, states) in batch.iter().zip(states.chunks(states.len() / batch.len())) {
                    let mut states = states.chunks(WIDTH).skip(1);
                    for (column, &count) in vectors[at].as_mut_slice().chunks_mut(height).zip(&pieces[at].counts) {
                        for state in states.by_ref().take(count) {
                            let sums = column[layer * WIDTH..].iter_mut();
                            sums.zip(state).for_each(|(sum, value)| *sum += value / count as f32);
                        }
                    }
                }
            }
        }
        Ok(vectors)
    }

    fn states(&self, rows: &[&[i32]], outputs: &[NodeId]) -> Result<Vec<Vec<f32>>> {
        let shape = [rows.len(), rows.iter().map(|row| row.len()).max().unwrap_or(0)];
        let ids = NdTensor::from_fn(shape, |[row, at]| rows[row].get(at).copied().unwrap_or(0));
        let mask = NdTensor::from_fn(shape, |[row, at]| i32::from(at < rows[row].len()));
        let inputs = vec![
            (self.model.node_id("input_ids")?, ids.into()),
            (self.model.node_id("attention_mask")?, mask.into()),
            (self.model.node_id("token_type_ids")?, NdTensor::<i32, 2>::zeros(shape).into()),
        ];
        let values = self.model.run(inputs, outputs, None)?.into_iter();
        values.map(|value| Ok(value.into_tensor::<f32>().context("the model gave no numbers")?.into_data())).collect()
    }
}

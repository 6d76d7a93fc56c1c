//! The layers of the tagger, forward and backward. A column is a word, and a batch's sentences lie side by side.

use std::ops::Range;

use nalgebra::{DMatrix, DMatrixView, Dyn};

pub type Matrix = DMatrix<f32>;

/// Unlike `transpose` it copies nothing, and unlike `tr_mul` its products are quick.
fn turned(matrix: &Matrix) -> DMatrixView<'_, f32, Dyn, Dyn> {
    DMatrixView::from_slice_with_strides(matrix.as_slice(), matrix.ncols(), matrix.nrows(), matrix.nrows(), 1)
}

pub fn column(matrix: &Matrix, at: usize) -> &[f32] {
    &matrix.as_slice()[at * matrix.nrows()..][..matrix.nrows()]
}

pub fn column_mut(matrix: &mut Matrix, at: usize) -> &mut [f32] {
    let height = matrix.nrows();
    &mut matrix.as_mut_slice()[at * height..][..height]
}

pub fn add(sums: &mut [f32], values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}

/// Turns each column of scores into probabilities.
pub fn softmax(mut scores: Matrix) -> Matrix {
    let height = scores.nrows();
    for column in scores.as_mut_slice().chunks_mut(height) {
        let most = column.iter().copied().fold(f32::MIN, f32::max);
        column.iter_mut().for_each(|score| *score = (*score - most).exp());
        let sum: f32 = column.iter().sum();
        column.iter_mut().for_each(|score| *score /= sum);
    }
    scores
}

fn sigmoid(value: f32) -> f32 {
    1.0 / (1.0 + (-value).exp())
}

fn tanh(value: f32) -> f32 {
    2.0 * sigmoid(2.0 * value) - 1.0
}

#[derive(Clone)]
pub struct Dense {
    weights: Matrix,
    bias: Matrix,
}

impl Dense {
    pub fn zeros(inputs: usize, outputs: usize) -> Self {
        Self { weights: Matrix::zeros(outputs, inputs), bias: Matrix::zeros(outputs, 1) }
    }

    pub fn matrices(&mut self) -> Vec<&mut Matrix> {
        vec![&mut self.weights, &mut self.bias]
    }

    pub fn forward(&self, input: &Matrix) -> Matrix {
        let mut output = Matrix::from_vec(self.bias.len(), input.ncols(), self.bias.as_slice().repeat(input.ncols()));
        output.gemm(1.0, &self.weights, input, 1.0);
        output
    }

    /// As a gradient, takes in the error of the output for this input.
    pub fn gather(&mut self, input: &Matrix, error: &Matrix) {
        self.weights.gemm(1.0, error, &turned(input), 1.0);
        error.as_slice().chunks(error.nrows()).for_each(|error| add(self.bias.as_mut_slice(), error));
    }

    /// Gives the error of the input.
    pub fn backward(&self, gradient: &mut Self, input: &Matrix, error: &Matrix) -> Matrix {
        gradient.gather(input, error);
        self.weights.transpose() * error
    }
}

/// A long short-term memory that reads one way.
#[derive(Clone)]
struct Lstm {
    input: Dense,
    recurrent: Matrix,
}

/// For each step through a batch, each word that is read and the word before it.
type Steps = Vec<Vec<(usize, Option<usize>)>>;

struct Trace {
    steps: Steps,
    /// Input, forget, output and candidate, one above the other.
    gates: Matrix,
    cells: Matrix,
    states: Matrix,
}

fn steps(sentences: &[Range<usize>], leftward: bool) -> Steps {
    let word = |words: &Range<usize>, step: usize| if leftward { words.end - 1 - step } else { words.start + step };
    let of_step = |step: usize| {
        let unfinished = sentences.iter().filter(|words| step < words.len());
        unfinished.map(|words| (word(words, step), step.checked_sub(1).map(|last| word(words, last)))).collect()
    };
    (0..sentences.iter().map(Range::len).max().unwrap_or(0)).map(of_step).collect()
}

/// These columns, with zeros for none. nalgebra multiplies fewer than six by a slow path, so there are never fewer.
fn picked(matrix: &Matrix, columns: impl Iterator<Item = Option<usize>>) -> Matrix {
    let mut values = Vec::new();
    for at in columns {
        match at {
            Some(at) => values.extend_from_slice(column(matrix, at)),
            None => values.resize(values.len() + matrix.nrows(), 0.0),
        }
    }
    values.resize(values.len().max(6 * matrix.nrows()), 0.0);
    Matrix::from_vec(matrix.nrows(), values.len() / matrix.nrows(), values)
}

impl Lstm {
    fn forward(&self, input: &Matrix, steps: Steps) -> Trace {
        let (size, mut gates) = (self.recurrent.ncols(), self.input.forward(input));
        let [mut cells, mut states] = [(); 2].map(|()| Matrix::zeros(size, input.ncols()));
        for step in &steps {
            let before = |matrix| picked(matrix, step.iter().map(|&(_, before)| before));
            let (recalled, old_cells) = (&self.recurrent * before(&states), before(&cells));
            for (at, &(word, _)) in step.iter().enumerate() {
                let (gates, old) = (column_mut(&mut gates, word), column(&old_cells, at));
                add(gates, column(&recalled, at));
                gates[..3 * size].iter_mut().for_each(|gate| *gate = sigmoid(*gate));
                gates[3 * size..].iter_mut().for_each(|gate| *gate = tanh(*gate));
                let (cell, state) = (column_mut(&mut cells, word), column_mut(&mut states, word));
                for unit in 0..size {
                    cell[unit] = gates[unit] * gates[3 * size + unit] + gates[size + unit] * old[unit];
                    state[unit] = gates[2 * size + unit] * tanh(cell[unit]);
                }
            }
        }
        Trace { steps, gates, cells, states }
    }

    fn backward(&self, gradient: &mut Self, input: &Matrix, trace: &Trace, mut state_errors: Matrix) -> Matrix {
        let (size, back) = (self.recurrent.ncols(), self.recurrent.transpose());
        let mut gate_errors = Matrix::zeros(4 * size, input.ncols());
        let [mut cell_errors, mut earlier] = [(); 2].map(|()| Matrix::zeros(size, input.ncols()));
        for step in trace.steps.iter().rev() {
            for &(word, before) in step {
                let (gates, errors) = (column(&trace.gates, word), column_mut(&mut gate_errors, word));
                for unit in 0..size {
                    let [admit, keep, show, new] = [0, 1, 2, 3].map(|gate| gates[gate * size + unit]);
                    let (shown, error) = (tanh(trace.cells[(unit, word)]), state_errors[(unit, word)]);
                    let cell_error = cell_errors[(unit, word)] + error * show * (1.0 - shown * shown);
                    errors[unit] = cell_error * new * admit * (1.0 - admit);
                    errors[2 * size + unit] = error * shown * show * (1.0 - show);
                    errors[3 * size + unit] = cell_error * admit * (1.0 - new * new);
                    if let Some(before) = before {
                        errors[size + unit] = cell_error * trace.cells[(unit, before)] * keep * (1.0 - keep);
                        cell_errors[(unit, before)] = cell_error * keep;
                    }
                }
            }
            let passed = &back * picked(&gate_errors, step.iter().map(|&(word, _)| Some(word)));
            for (at, &(word, before)) in step.iter().enumerate() {
                let Some(before) = before else { continue };
                add(column_mut(&mut state_errors, before), column(&passed, at));
                column_mut(&mut earlier, word).copy_from_slice(column(&trace.states, before));
            }
        }
        gradient.recurrent.gemm(1.0, &gate_errors, &turned(&earlier), 1.0);
        self.input.backward(&mut gradient.input, input, &gate_errors)
    }
}

/// Reads each sentence both ways. Its output is the two states, one above the other.
#[derive(Clone)]
pub struct BiLstm([Lstm; 2]);

pub struct Traces([Trace; 2]);

impl BiLstm {
    pub fn zeros(inputs: usize, outputs: usize) -> Self {
        let size = outputs / 2;
        Self([(); 2].map(|()| Lstm { input: Dense::zeros(inputs, 4 * size), recurrent: Matrix::zeros(4 * size, size) }))
    }

    pub fn matrices(&mut self) -> Vec<&mut Matrix> {
        self.0.iter_mut().flat_map(|lstm| lstm.input.matrices().into_iter().chain([&mut lstm.recurrent])).collect()
    }

    pub fn forward(&self, input: &Matrix, sentences: &[Range<usize>]) -> (Matrix, Traces) {
        let traces = [0, 1].map(|way| self.0[way].forward(input, steps(sentences, way == 1)));
        let both = (0..input.ncols()).flat_map(|word| traces.iter().map(move |trace| column(&trace.states, word)));
        let output = Matrix::from_vec(2 * traces[0].states.nrows(), input.ncols(), both.collect::<Vec<_>>().concat());
        (output, Traces(traces))
    }

    pub fn backward(&self, gradient: &mut Self, input: &Matrix, traces: &Traces, error: &Matrix) -> Matrix {
        let size = error.nrows() / 2;
        let [rightward, leftward] = [0, 1].map(|way| {
            self.0[way].backward(&mut gradient.0[way], input, &traces.0[way], error.rows(way * size, size).into())
        });
        rightward + leftward
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gradient_is_the_slope() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut layer, mut gradient, sentences) = (BiLstm::zeros(7, 12), BiLstm::zeros(7, 12), [0..5, 5..6, 6..9]);
        layer.matrices().into_iter().for_each(|matrix| matrix.apply(|weight| *weight = random.f32() - 0.5));
        let [input, error] = [7, 12].map(|height| Matrix::from_fn(height, 9, |_, _| random.f32() - 0.5));
        layer.backward(&mut gradient, &input, &layer.forward(&input, &sentences).1, &error);
        for (which, slopes) in gradient.matrices().into_iter().enumerate() {
            for at in (0..slopes.len()).step_by(5) {
                let [above, below] = [0.01, -0.01].map(|nudge| {
                    let mut nudged = layer.clone();
                    nudged.matrices()[which][at] += nudge;
                    nudged.forward(&input, &sentences).0.dot(&error)
                });
                assert!(((above - below) / 0.02 - slopes[at]).abs() < 1e-3, "matrix {which}, weight {at}");
            }
        }
    }
}

//! Trains one network by Adam, from a seed.

use fastrand::Rng;

use super::layers::Matrix;
use super::markup::Example;
use super::network::{Batch, Network};

pub const EPOCHS: usize = 10;
const BATCH: usize = 16;
const RATE: f32 = 0.004;
const DECAY: f32 = 0.05;
const LONGEST_GRADIENT: f32 = 40.0;

/// `features` are those of the examples. `done` is called after each epoch.
pub fn train(examples: &[Example], features: &[Matrix], seed: u64, done: impl Fn()) -> Network {
    let (mut network, mut random) = (Network::zeros(), Rng::with_seed(seed));
    for weights in network.matrices().into_iter().filter(|matrix| matrix.ncols() > 1) {
        let bound = (weights.ncols() as f32).sqrt().recip();
        weights.apply(|weight| *weight = bound * (2.0 * random.f32() - 1.0));
    }
    let mut adam = Adam { mean: Network::zeros(), square: Network::zeros(), step: 0 };
    let steps = (EPOCHS * examples.len().div_ceil(BATCH)) as f32;
    for _ in 0..EPOCHS {
        for batch in batches(features, &mut random) {
            let truth: Vec<_> = batch.iter().map(|&at| &examples[at].statements[..]).collect();
            let batch = Batch::of(&batch.iter().map(|&at| &features[at]).collect::<Vec<_>>());
            let progress = adam.step as f32 / steps;
            let rate = RATE * (20.0 * progress + 0.05).min(1.0 - progress);
            let gradient = network.gradient(batch, &truth, &mut random);
            adam.descend(&mut network, gradient, rate);
        }
        done();
    }
    network
}

/// Sentences of much the same length go together, as a batch takes as many steps as its longest has words.
fn batches(features: &[Matrix], random: &mut Rng) -> Vec<Vec<usize>> {
    let mut order: Vec<_> = (0..features.len()).collect();
    random.shuffle(&mut order);
    order.sort_by_cached_key(|&at| features[at].ncols() + random.usize(..16));
    let mut batches: Vec<_> = order.chunks(BATCH).map(<[_]>::to_vec).collect();
    random.shuffle(&mut batches);
    batches
}

struct Adam {
    mean: Network,
    square: Network,
    step: i32,
}

impl Adam {
    fn descend(&mut self, network: &mut Network, mut gradient: Network, rate: f32) {
        self.step += 1;
        let length = gradient.matrices().iter().map(|slopes| slopes.norm_squared()).sum::<f32>().sqrt();
        let clip = (LONGEST_GRADIENT / length).min(1.0);
        let stride = rate * (1.0 - 0.99f32.powi(self.step)).sqrt() / (1.0 - 0.9f32.powi(self.step));
        let moments = self.mean.matrices().into_iter().zip(self.square.matrices());
        for ((weights, slopes), (means, squares)) in
            network.matrices().into_iter().zip(gradient.matrices()).zip(moments)
        {
            let moments = means.as_mut_slice().iter_mut().zip(squares.as_mut_slice());
            for ((weight, slope), (mean, square)) in
                weights.as_mut_slice().iter_mut().zip(slopes.as_slice()).zip(moments)
            {
                *mean += 0.1 * (clip * slope - *mean);
                *square += 0.01 * ((clip * slope).powi(2) - *square);
                *weight -= stride * *mean / (square.sqrt() + 1e-6) + rate * DECAY * *weight;
            }
        }
    }
}

//! Fits the network by Adam. The loss is that of naming the one wrong recipient of a message, or none.

use fastrand::Rng;
use tacit::history::{Features, Hidden, Network, WIDTH};

const EPOCHS: usize = 4;
const BATCH: usize = 64;
const RATE: f32 = 4e-3;
const DECAY: f32 = 0.1;

pub struct Example {
    pub recipients: Vec<Features>,
    pub wrong: Option<usize>,
}

pub fn fit(examples: &[&Example], rng: &mut Rng) -> Network {
    let (mut network, mut examples) = (Network::ZERO, examples.to_vec());
    network.weights().for_each(|weight| *weight = (rng.f32() - 0.5) * 0.4);
    let mut moments = vec![[0.0f32; 2]; network.weights().count()];
    let (mut step, steps) = (0, EPOCHS * examples.len().div_ceil(BATCH));
    for _ in 0..EPOCHS {
        rng.shuffle(&mut examples);
        for batch in examples.chunks(BATCH) {
            let mut slope = Network::ZERO;
            batch.iter().for_each(|example| add_slope(&network, example, &mut slope));
            step += 1;
            let rate = RATE * (1.0 - step as f32 / steps as f32) * (step as f32 / 100.0).min(1.0);
            for ((weight, &mut slope), [mean, square]) in network.weights().zip(slope.weights()).zip(&mut moments) {
                // The small terms keep these out of the slow, subnormal numbers.
                (*mean, *square) = (0.9 * *mean + 0.1 * slope + 1e-12, 0.99 * *square + 0.01 * slope * slope + 1e-12);
                *weight -= rate * (*mean / square.sqrt() + DECAY * *weight);
            }
        }
    }
    network
}

fn add_slope(network: &Network, example: &Example, slope: &mut Network) {
    let passes = network.run(&example.recipients);
    let top = passes.iter().map(|pass| pass.score).fold(0.0, f32::max);
    let whole = (-top).exp() + passes.iter().map(|pass| (pass.score - top).exp()).sum::<f32>();
    let mut by_input = vec![[[0.0; WIDTH]; 3]; passes.len()];
    for (number, pass) in passes.iter().enumerate() {
        let error = (pass.score - top).exp() / whole - f32::from(example.wrong == Some(number));
        if error.abs() < 1e-4 {
            continue;
        }
        add(&mut slope.verdict, &pass.judged, error);
        let by_unit = std::array::from_fn(|unit| f32::from(pass.judged[unit] > 0.0) * error * network.verdict[unit]);
        add_to_layer(&mut slope.judge, pass.beside.as_flattened(), &by_unit);
        for (input, row) in by_input[number].as_flattened_mut().iter_mut().zip(&network.judge) {
            *input = row.iter().zip(by_unit).map(|(weight, by)| weight * by).sum();
        }
    }
    let others = (passes.len().max(2) - 1) as f32;
    for (number, pass) in passes.iter().enumerate() {
        let mut by_unit = by_input[number][0];
        for other in (0..passes.len()).filter(|&other| other != number) {
            let [_, by_most, by_mean] = &by_input[other];
            let most = &passes[other].beside[1];
            add(
                &mut by_unit,
                &std::array::from_fn(|unit| f32::from(most[unit] == pass.own[unit]) * by_most[unit]),
                1.0,
            );
            add(&mut by_unit, by_mean, 1.0 / others);
        }
        by_unit.iter_mut().zip(pass.own).for_each(|(by, own)| *by *= f32::from(own > 0.0));
        add_to_layer(&mut slope.describe, &example.recipients[number], &by_unit);
    }
}

fn add_to_layer(rows: &mut [Hidden], inputs: &[f32], by_unit: &Hidden) {
    let rows = rows.iter_mut().zip(inputs.iter().chain(&[1.0])).filter(|&(_, &input)| input != 0.0);
    rows.for_each(|(row, &input)| add(row, by_unit, input));
}

fn add(sums: &mut Hidden, values: &Hidden, times: f32) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * times);
}

//! A small neural network that turns the evidence about a message's recipients into the odds that each is a slip.
//!
//! Each recipient is first described alone, and then judged beside the others. `cargo bench -- slips` fits it.

use super::evidence::{FEATURES, Features};

pub const WIDTH: usize = 24;
pub type Hidden = [f32; WIDTH];

/// Row by row, what each input adds to each unit. The last row of each layer is its bias.
#[derive(Clone)]
pub struct Network {
    pub describe: [Hidden; FEATURES + 1],
    /// Over a recipient's own description, then the most and the mean of the others'.
    pub judge: [Hidden; 3 * WIDTH + 1],
    pub verdict: Hidden,
}

/// What the network makes of one recipient.
pub struct Pass {
    pub own: Hidden,
    pub beside: [Hidden; 3],
    pub judged: Hidden,
    /// The logarithm of the odds.
    pub score: f32,
}

impl Network {
    pub const ZERO: Self =
        Self { describe: [[0.0; WIDTH]; FEATURES + 1], judge: [[0.0; WIDTH]; 3 * WIDTH + 1], verdict: [0.0; WIDTH] };
    const BYTES: usize = size_of::<Self>();

    /// Several networks, each as its weights in little-endian order.
    pub fn all_from(bytes: &[u8]) -> Vec<Self> {
        let one = |bytes: &[u8]| {
            let mut network = Self::ZERO;
            network.weights().zip(bytes.as_chunks().0).for_each(|(weight, &bytes)| *weight = f32::from_le_bytes(bytes));
            network
        };
        bytes.chunks_exact(Self::BYTES).map(one).collect()
    }

    pub fn weights(&mut self) -> impl Iterator<Item = &mut f32> {
        self.describe.iter_mut().chain(&mut self.judge).chain([&mut self.verdict]).flatten()
    }

    pub fn run(&self, recipients: &[Features]) -> Vec<Pass> {
        let own: Vec<_> = recipients.iter().map(|features| layer(&self.describe, features)).collect();
        let (mut most, mut second, mut sum) = ([0.0f32; WIDTH], [0.0f32; WIDTH], [0.0; WIDTH]);
        for (unit, value) in own.iter().flat_map(|own| own.iter().copied().enumerate()) {
            second[unit] = second[unit].max(value.min(most[unit]));
            most[unit] = most[unit].max(value);
            sum[unit] += value;
        }
        let others = (recipients.len().max(2) - 1) as f32;
        let pass = |own: Hidden| {
            let most = std::array::from_fn(|unit| if own[unit] < most[unit] { most[unit] } else { second[unit] });
            let beside = [own, most, std::array::from_fn(|unit| (sum[unit] - own[unit]) / others)];
            let judged = layer(&self.judge, beside.as_flattened());
            Pass { own, beside, judged, score: judged.iter().zip(self.verdict).map(|(unit, by)| unit * by).sum() }
        };
        own.into_iter().map(pass).collect()
    }
}

fn layer(rows: &[Hidden], inputs: &[f32]) -> Hidden {
    let mut sums = rows[inputs.len()];
    for (row, &input) in rows.iter().zip(inputs).filter(|&(_, &input)| input != 0.0) {
        sums.iter_mut().zip(row).for_each(|(sum, weight)| *sum += weight * input);
    }
    sums.map(|sum| sum.max(0.0))
}

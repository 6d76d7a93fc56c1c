//! A second opinion on each value, from a network with one hidden layer over the same features as the chain's.
//!
//! The chain adds up its evidence, and the network can weigh one feature by another. Their mistakes differ enough that
//! the mean of the two is better than either.

use std::collections::BTreeMap;

use foldhash::HashMap;
use nalgebra::SVector;
use smallvec::SmallVec;
use wide::i16x32;

use super::features::feature;
use super::lattice::{Reading, Step};
use super::logistic;
use super::train::Labelled;
use super::weights::short;
use crate::extract::words::Key;

const HIDDEN: usize = 32;
type Vector = SVector<f32, HIDDEN>;

/// Weights are stored as 8-bit multiples of this.
const UNIT: f32 = 1.0 / 100.0;
pub const ENTRY: usize = 4 + HIDDEN;
/// A rarer feature cannot teach a whole vector.
const FEWEST_USES: u32 = 8;
const EPOCHS: usize = 12;
const RATE: f32 = 0.025;
const DROPOUT: f32 = 0.55;

/// What each feature adds to the hidden layer, and what each attribute takes from it.
#[derive(Debug, Default, Clone)]
pub struct Network(HashMap<u32, [i8; HIDDEN]>);

fn inputs<'a>(step: &'a Step, reading: &'a Reading) -> impl Iterator<Item = (Key, f32)> + 'a {
    step.features.shared().chain(reading.features.shared()).chain([attribute(reading)])
}

fn attribute(reading: &Reading) -> (Key, f32) {
    (feature!("attribute", reading.key), 2.0)
}

fn outputs(reading: &Reading) -> [Key; 2] {
    [feature!("output"), feature!("output", reading.key)]
}

impl Network {
    /// What a step gives the hidden layer, whichever of its readings is asked about.
    pub fn shared(&self, step: &Step) -> Vector {
        self.hidden(&step.features.0)
    }

    /// Finds all the vectors before it reads one, so that their waits for memory overlap, and adds those of one
    /// strength as integers.
    fn hidden(&self, features: &[(Key, f32)]) -> Vector {
        // Few enough that their sum fits 16 bits.
        const AT_ONCE: usize = 64;
        let mut hidden = Vector::zeros();
        for alike in features.chunk_by(|one, other| one.1 == other.1).flat_map(|alike| alike.chunks(AT_ONCE)) {
            let found: SmallVec<[_; AT_ONCE]> = alike.iter().filter_map(|&(key, _)| self.0.get(&short(key))).collect();
            let add = |sum: i16x32, units: &&[i8; HIDDEN]| {
                sum + i16x32::from_array(std::array::from_fn(|at| units[at].into()))
            };
            hidden += Vector::from(found.iter().fold(i16x32::splat(0), add).to_array().map(f32::from)) * alike[0].1;
        }
        hidden
    }

    /// The log-odds that the reading is right; `None` for a model that has no network.
    pub fn score(&self, shared: &Vector, reading: &Reading) -> Option<f32> {
        let vector = |key: Key| self.0.get(&short(key)).map(|units| Vector::from(units.map(f32::from)));
        let [common, own] = outputs(reading).map(vector);
        let output = common? + own.unwrap_or_else(Vector::zeros);
        let hidden = shared + self.hidden(&reading.features.0) + self.hidden(&[attribute(reading)]);
        Some(hidden.map(|unit| unit.max(0.0)).dot(&output) * UNIT * UNIT)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let sorted: BTreeMap<_, _> = self.0.iter().collect();
        sorted
            .into_iter()
            .flat_map(|(key, units)| key.to_le_bytes().into_iter().chain(units.map(i8::cast_unsigned)))
            .collect()
    }

    pub fn from_entries(entries: &[[u8; ENTRY]]) -> Self {
        let entry =
            |&[a, b, c, d, units @ ..]: &[u8; ENTRY]| (u32::from_le_bytes([a, b, c, d]), units.map(u8::cast_signed));
        Self(entries.iter().map(entry).collect())
    }

    pub fn train<'a>(values: impl Iterator<Item = &'a Labelled> + Clone) -> Self {
        let readings = || {
            values.clone().flat_map(|Labelled { step, role }| {
                (0..).zip(&step.readings).map(move |(at, reading)| (step, reading, *role == Some(at)))
            })
        };
        let mut uses: HashMap<Key, u32> = HashMap::default();
        readings()
            .flat_map(|(step, reading, _)| inputs(step, reading))
            .for_each(|(key, _)| *uses.entry(key).or_default() += 1);
        let mut trainer =
            Trainer { places: HashMap::default(), parameters: Vec::new(), rng: fastrand::Rng::with_seed(1) };
        let example = |(step, reading, right): (&Step, &Reading, bool)| Example {
            inputs: inputs(step, reading)
                .filter(|(key, _)| uses[key] >= FEWEST_USES)
                .map(|(key, strength)| (trainer.place(key, 0.035), strength))
                .collect(),
            outputs: outputs(reading).map(|key| trainer.place(key, 0.17)),
            right,
        };
        let mut examples: Vec<Example> = readings().map(example).collect();
        for _ in 0..EPOCHS {
            trainer.rng.shuffle(&mut examples);
            examples.iter().for_each(|example| trainer.learn(example));
        }
        let stored = |own: &Parameter| (short(own.key), own.vector.map(|weight| (weight / UNIT).round() as i8).into());
        Self(trainer.parameters.iter().map(stored).collect())
    }
}

struct Example {
    inputs: Vec<(usize, f32)>,
    outputs: [usize; 2],
    right: bool,
}

struct Parameter {
    key: Key,
    vector: Vector,
    squares: f32,
}

struct Trainer {
    places: HashMap<Key, usize>,
    parameters: Vec<Parameter>,
    rng: fastrand::Rng,
}

impl Trainer {
    /// A new parameter starts at random, within `spread` of zero.
    fn place(&mut self, key: Key, spread: f32) -> usize {
        *self.places.entry(key).or_insert_with(|| {
            let vector = Vector::from_fn(|_, _| (self.rng.f32() * 2.0 - 1.0) * spread);
            self.parameters.push(Parameter { key, vector, squares: 0.01 });
            self.parameters.len() - 1
        })
    }

    fn learn(&mut self, example: &Example) {
        let kept: Vec<_> = example
            .inputs
            .iter()
            .filter(|_| self.rng.f32() >= DROPOUT)
            .map(|&(place, strength)| (place, strength / (1.0 - DROPOUT)))
            .collect();
        let hidden = kept
            .iter()
            .map(|&(place, strength)| self.parameters[place].vector * strength)
            .sum::<Vector>()
            .map(|unit| unit.max(0.0));
        let output: Vector = example.outputs.iter().map(|&place| self.parameters[place].vector).sum();
        let error = logistic(hidden.dot(&output)) - f32::from(example.right);
        let back = output.zip_map(&hidden, |weight, unit| if unit > 0.0 { weight * error } else { 0.0 });
        kept.iter().for_each(|&(place, strength)| self.parameters[place].descend(back * strength));
        example.outputs.iter().for_each(|&place| self.parameters[place].descend(hidden * error));
    }
}

impl Parameter {
    /// AdaGrad, with one step size for the whole vector.
    fn descend(&mut self, slope: Vector) {
        self.squares += slope.norm_squared() / HIDDEN as f32;
        self.vector -= slope * (RATE / self.squares.sqrt());
    }
}

//! Fits the weights of a topic's words: a linear support vector machine over words that are first scaled by how much
//! likelier they are on the topic than off it (NB-SVM). No weight is negative, so no other words in a passage can hide
//! a topic, and a chatty message is matched by what was learned from formal documents.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::background::BACKGROUND;
use super::example::{Bag, Example, Side};
use super::passage::{brevity, chance, emphasis};

const MOST_WORDS: usize = 200;
/// A word that is in this share of ordinary passages never counts.
const COMMON: f32 = 0.15;
/// Added to every share of passages, so that a word that was never seen is not taken to be impossible.
const RARE: f32 = 0.003;
/// Fewer documents than this say too little of how common a word is in the organisation.
pub const ENOUGH_UNLIKE: usize = 50;
const COST_LIKE: f32 = 1.1;
const COST_UNLIKE: f32 = 0.75;
/// More documents than this share its weight, or the few among them that are on the topic would outvote the examples.
const FULL_UNLIKE: f32 = 250.0;
const COST_BACKGROUND: f32 = 0.5;
const COST_CORRECTION: f32 = 4.0;
const LIGHTEST: f32 = 0.005;
const MOST_ROUNDS: usize = 100;

/// What one model is fitted to.
pub struct Material<'a> {
    pub like: &'a [&'a Example],
    pub unlike: &'a [&'a Example],
    pub background: &'a [&'a Bag],
    /// Those that are in the organisation's documents on every subject, such as its own name.
    pub house_words: &'a [u64],
}

/// A passage scores the sum of its words' weights, and the bias.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Model {
    /// In the order of the words' keys.
    pub weights: Vec<(u64, f32)>,
    pub bias: f32,
}

impl Model {
    pub fn score_passage(&self, bag: &Bag) -> f32 {
        let weight = |word| self.weights.binary_search_by_key(word, |(known, _)| *known).map(|at| self.weights[at].1);
        let sum: f32 = bag.counts.iter().filter_map(|(word, times)| Some(weight(word).ok()? * emphasis(*times))).sum();
        sum * brevity(bag.length) + self.bias
    }

    pub fn score(&self, example: &Example) -> f32 {
        let best = example.passages.iter().map(|bag| self.score_passage(bag)).fold(self.bias, f32::max);
        best - chance(example.length)
    }
}

/// For each word, the share of a document's passages that have it, summed over the documents; and how many have it.
pub fn spread(examples: &[&Example]) -> HashMap<u64, (f32, usize)> {
    let mut spread = HashMap::<u64, (f32, usize, usize)>::default();
    for (number, example) in (1..).zip(examples) {
        for (word, _) in example.passages.iter().flat_map(|bag| &bag.counts) {
            let (share, holders, last) = spread.entry(*word).or_default();
            *share += 1.0 / example.passages.len() as f32;
            *holders += usize::from(std::mem::replace(last, number) != number);
        }
    }
    spread.into_iter().map(|(word, (share, holders, _))| (word, (share, holders))).collect()
}

/// The words that may count, each with its column and its scale.
struct Features(HashMap<u64, (usize, f32)>);

type Vector = Vec<(usize, f32)>;

impl Features {
    fn choose(&Material { like, unlike, house_words, .. }: &Material<'_>) -> Self {
        let off = spread(unlike);
        let scale = |(word, (share, holders)): (u64, (f32, usize))| {
            let usual = BACKGROUND.rate(word);
            let here = share / like.len() as f32 + RARE;
            let elsewhere = off.get(&word).map_or(0.0, |off| off.0) / unlike.len().max(ENOUGH_UNLIKE) as f32;
            let odds = here / (elsewhere + usual + RARE);
            let is_telling = holders > 1 && odds > 1.0 && usual < COMMON && !house_words.contains(&word);
            is_telling.then(|| (word, odds.ln() * here.powf(0.15)))
        };
        let mut chosen: Vec<_> = spread(like).into_iter().filter_map(scale).collect();
        chosen.sort_unstable_by(|one, other| other.1.total_cmp(&one.1).then(one.0.cmp(&other.0)));
        chosen.truncate(MOST_WORDS);
        Self(chosen.into_iter().enumerate().map(|(column, (word, scale))| (word, (column, scale))).collect())
    }

    fn vector(&self, bag: &Bag) -> Vector {
        let brevity = brevity(bag.length);
        let value = |(word, times): &(u64, u8)| {
            self.0.get(word).map(|&(column, scale)| (column, scale * emphasis(*times) * brevity))
        };
        bag.counts.iter().filter_map(value).collect()
    }
}

fn energy(vector: &Vector) -> f32 {
    vector.iter().map(|(_, value)| value * value).sum()
}

struct Sample {
    vector: Vector,
    /// 1 on the topic, and -1 off it.
    sign: f32,
    /// What an error on it costs.
    cost: f32,
}

impl Sample {
    /// A document counts the same however long it is.
    fn share(vectors: Vec<Vector>, cost: f32, example: &Example) -> impl Iterator<Item = Self> {
        let cost = if example.is_correction { COST_CORRECTION } else { cost } / vectors.len() as f32;
        let sign = if example.side == Side::On { 1.0 } else { -1.0 };
        vectors.into_iter().map(move |vector| Self { vector, sign, cost })
    }
}

pub fn train(material: &Material<'_>) -> Model {
    let features = Features::choose(material);
    let vectors = |example: &Example| example.passages.iter().map(|bag| features.vector(bag)).collect::<Vec<_>>();
    let mut samples = Vec::new();
    for example in material.like {
        // Not every passage of a document is on its subject, so only the most telling third is taught.
        let mut vectors = vectors(example);
        vectors.sort_by(|one, other| energy(other).total_cmp(&energy(one)));
        vectors.truncate(vectors.len().div_ceil(3));
        samples.extend(Sample::share(vectors, COST_LIKE, example));
    }
    // With the examples at length 1, the same costs and threshold suit every topic.
    let total = |of: fn(&Sample) -> f32| samples.iter().map(of).sum::<f32>();
    let size = (total(|sample| energy(&sample.vector) * sample.cost) / total(|sample| sample.cost)).sqrt().max(1e-6);
    let cost = COST_UNLIKE * (FULL_UNLIKE / material.unlike.len() as f32).min(1.0);
    samples.extend(material.unlike.iter().flat_map(|example| Sample::share(vectors(example), cost, example)));
    let ordinary = |bag: &&Bag| Sample { vector: features.vector(bag), sign: -1.0, cost: COST_BACKGROUND };
    samples.extend(material.background.iter().map(ordinary));
    samples.iter_mut().flat_map(|sample| &mut sample.vector).for_each(|(_, value)| *value /= size);

    let (fitted, bias) = fit(&samples, features.0.len());
    let weights = features.0.iter().map(|(&word, &(column, scale))| (word, fitted[column] * scale / size));
    let mut weights: Vec<_> = weights.filter(|(_, weight)| *weight > LIGHTEST).collect();
    weights.sort_unstable_by_key(|(word, _)| *word);
    Model { weights, bias }
}

/// Dual coordinate descent on the squared hinge loss, with each weight held at zero or above. Gives the bias too.
fn fit(samples: &[Sample], columns: usize) -> (Vec<f32>, f32) {
    let (mut sums, mut bias, mut duals) = (vec![0.0f32; columns], -1.0, vec![0.0f32; samples.len()]);
    let (mut order, mut random) = ((0..samples.len()).collect::<Vec<_>>(), fastrand::Rng::with_seed(0));
    for _ in 0..MOST_ROUNDS {
        random.shuffle(&mut order);
        let mut steepest = 0.0f32;
        for &at in &order {
            let Sample { vector, sign, cost } = &samples[at];
            let score = bias + vector.iter().map(|&(column, value)| sums[column].max(0.0) * value).sum::<f32>();
            let slope = sign * score - 1.0 + duals[at] / (2.0 * cost);
            if slope >= 0.0 && duals[at] == 0.0 {
                continue;
            }
            let step = (-slope / (energy(vector) + 1.0 + 1.0 / (2.0 * cost))).max(-duals[at]);
            steepest = steepest.max(slope.abs());
            duals[at] += step;
            bias += step * sign;
            vector.iter().for_each(|&(column, value)| sums[column] += step * sign * value);
        }
        if steepest < 0.02 {
            break;
        }
    }
    (sums.into_iter().map(|sum| sum.max(0.0)).collect(), bias)
}

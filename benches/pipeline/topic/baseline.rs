//! The two best classifiers of Seo, Giampapa and Sycara, "A Multi-Agent System for Enforcing Need-To-Know Security
//! Policies": Widrow-Hoff and k nearest neighbours, over TF-IDF.

use std::collections::BTreeMap;

use tacit::terms::terms;

const LEARNING_RATE: f32 = 0.25;

type Vector = BTreeMap<u64, f32>;

fn counts(text: &str) -> Vector {
    let mut counts = Vector::new();
    terms(text).for_each(|term| *counts.entry(term.key).or_default() += 1.0);
    counts
}

fn dot(short: &Vector, long: &Vector) -> f32 {
    short.iter().filter_map(|(word, value)| Some(value * long.get(word)?)).sum()
}

pub struct Baselines {
    idf: Vector,
    examples: Vec<(Vector, bool)>,
    /// What "accept" has over "reject". Both follow the same linear rule, so one vector does for the two.
    weights: Vector,
}

impl Baselines {
    pub fn train(like: &[&str], unlike: &[&str]) -> Self {
        let mut texts: Vec<_> = like.iter().map(|it| (it, true)).chain(unlike.iter().map(|it| (it, false))).collect();
        fastrand::Rng::with_seed(0).shuffle(&mut texts);
        let (mut idf, total) = (Vector::new(), texts.len() as f32);
        texts
            .iter()
            .flat_map(|(text, _)| counts(text).into_keys())
            .for_each(|word| *idf.entry(word).or_default() += 1.0);
        // The paper drops stop words and both ends of Zipf's curve, and does not say where it cuts.
        idf.retain(|_, holders| *holders > 1.0 && *holders < total / 2.0);
        idf.values_mut().for_each(|holders| *holders = (total / *holders).log2());
        let mut trained = Self { idf, examples: Vec::new(), weights: Vector::new() };
        for (text, is_on) in texts {
            let vector = trained.vector(text);
            let error = dot(&vector, &trained.weights) - if is_on { 1.0 } else { -1.0 };
            for (word, value) in &vector {
                *trained.weights.entry(*word).or_default() -= 2.0 * LEARNING_RATE * error * value;
            }
            trained.examples.push((vector, is_on));
        }
        trained
    }

    fn vector(&self, text: &str) -> Vector {
        let weigh = |(word, times): (u64, f32)| Some((word, (1.0 + times.log2()) * self.idf.get(&word)?));
        let vector: Vector = counts(text).into_iter().filter_map(weigh).collect();
        let length = dot(&vector, &vector).sqrt();
        vector.into_iter().map(|(word, value)| (word, value / length)).collect()
    }

    pub fn widrow_hoff(&self, text: &str) -> bool {
        dot(&self.vector(text), &self.weights) > 0.0
    }

    /// The vote of each of these numbers of neighbours.
    pub fn nearest<const N: usize>(&self, text: &str, counts: [usize; N]) -> [bool; N] {
        let vector = self.vector(text);
        let mut near: Vec<_> = self.examples.iter().map(|(example, is_on)| (dot(&vector, example), *is_on)).collect();
        near.sort_by(|one, other| other.0.total_cmp(&one.0));
        counts.map(|count| 2 * near.iter().take(count).filter(|(_, is_on)| *is_on).count() > count)
    }
}

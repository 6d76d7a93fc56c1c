//! Plays the audit against made-up violators, beside an office that picks its messages uniformly at random.

use std::collections::BTreeMap;
use std::iter::repeat_with;

use fastrand::Rng;
use rayon::prelude::*;
use serde::Serialize;

use super::allocations::Allocations;
use super::stakes::Stakes;
use super::weights::{self, Observed, Weight};
use super::{Settings, Type};

/// The share of violations in every type, whatever the violators do.
const BACKGROUND: f64 = 0.01;
/// The violators send as many more as this share of the senders' claims, wherever they put them.
const APPETITE: f64 = 0.08;
/// How many types of claim they use at a time.
const HAUNTS: usize = 3;
const SHIFT_ROUNDS: usize = 26;
/// How much of what adaptive violators have seen of the inspections is left after a round.
const RECALL: f64 = 0.75;
/// One round in so many has half the mail, so that some allocations are asleep.
const QUIET_EVERY: usize = 4;
/// The bound may fail with this probability.
const EPSILON: f64 = 0.05;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Adversary {
    /// Keeps to the same types.
    Steady,
    /// Moves to others every so often.
    Shifting,
    /// Sees each allocation afterwards, and moves every round to the types that have lately been inspected least.
    Adaptive,
    /// Spreads over all the mail, so that no type is riskier than another.
    Even,
}

/// The office that is simulated. Its lists have an entry for each type.
#[derive(Debug, Clone)]
pub struct Office {
    budget: usize,
    stakes: Vec<Stakes>,
    volumes: Vec<usize>,
}

/// Each figure is for one round, and is the mean over the seeds.
#[derive(Debug, Serialize)]
pub struct Figures {
    pub adversary: Adversary,
    pub rounds: usize,
    pub seeds: u64,
    pub budget: usize,
    /// What was lost beyond the allocation that is best in hindsight, in the rounds in which that one was awake.
    /// Losses are scaled to lie between 0 and 1.
    pub regret: f64,
    /// What Regret Minimizing Audits promise that `regret` stays under.
    pub bound: f64,
    /// The cost of inspections and the expected loss from violations, not scaled.
    pub loss: f64,
    pub uniform_loss: f64,
    pub uniform_regret: f64,
}

#[derive(Clone, Copy)]
enum Auditor {
    Learning,
    Uniform,
}

/// What is needed, of all the ordinary rounds or all the quiet ones, to compare any allocation with those played.
#[derive(Clone)]
struct Hindsight {
    /// What one inspection of each type would have saved, less its cost.
    worth: Vec<f64>,
    /// What those that were made did save.
    saved: f64,
}

struct Violators {
    adversary: Adversary,
    haunts: Vec<usize>,
    /// The share of each type that has lately been inspected.
    watched: Vec<f64>,
    dice: Rng,
}

impl Violators {
    /// How many violations each type has in this round.
    fn strike(&mut self, office: &Office, round: usize, volumes: &[usize]) -> Vec<usize> {
        let is_open = |&index: &usize| office.stakes[index].is_claim && volumes[index] > 0;
        let claims: Vec<_> = (0..volumes.len()).filter(is_open).collect();
        let moves = match self.adversary {
            Adversary::Steady | Adversary::Even => round == 0,
            Adversary::Shifting => round.is_multiple_of(SHIFT_ROUNDS),
            Adversary::Adaptive => true,
        };
        if self.adversary == Adversary::Even {
            self.haunts = (0..volumes.len()).collect();
        } else if moves {
            self.haunts.clone_from(&claims);
            self.dice.shuffle(&mut self.haunts);
            if self.adversary == Adversary::Adaptive {
                self.haunts.sort_by(|&one, &other| self.watched[one].total_cmp(&self.watched[other]));
            }
            self.haunts.truncate(HAUNTS);
        }
        let mail = |types: &[usize]| types.iter().map(|&index| volumes[index]).sum::<usize>() as f64;
        let extra = APPETITE * mail(&claims) / mail(&self.haunts).max(1.0);
        let rate = |index| BACKGROUND + if self.haunts.contains(&index) { extra } else { 0.0 };
        volumes.iter().enumerate().map(|(index, &volume)| binomial(volume, rate(index), &mut self.dice)).collect()
    }

    fn watch(&mut self, volumes: &[usize], allocation: &[usize]) {
        for ((watched, &volume), &inspected) in self.watched.iter_mut().zip(volumes).zip(allocation) {
            *watched = RECALL * *watched + inspected as f64 / volume.max(1) as f64;
        }
    }
}

impl Office {
    /// Of these types, each with its messages in an ordinary round.
    pub fn new(settings: &Settings, volumes: &BTreeMap<Type, usize>) -> Self {
        let stakes = volumes.keys().map(|of| settings.stakes(of)).collect();
        Self { budget: settings.budget(), stakes, volumes: volumes.values().copied().collect() }
    }

    pub fn play(&self, adversary: Adversary, rounds: usize, seeds: u64) -> Figures {
        let mean = |auditor| {
            let runs: Vec<_> =
                (0..seeds).into_par_iter().map(|seed| self.run(adversary, auditor, rounds, seed)).collect();
            [0, 1].map(|figure| runs.iter().map(|run| run[figure]).sum::<f64>() / seeds as f64)
        };
        let ([loss, regret], [uniform_loss, uniform_regret]) = (mean(Auditor::Learning), mean(Auditor::Uniform));
        let bound = bound(self.awake(&self.volumes).ln_count(), rounds);
        Figures { adversary, rounds, seeds, budget: self.budget, regret, bound, loss, uniform_loss, uniform_regret }
    }

    /// The loss and the regret, for each round.
    fn run(&self, adversary: Adversary, auditor: Auditor, rounds: usize, seed: u64) -> [f64; 2] {
        let (types, mut dice) = (self.volumes.len(), Rng::with_seed(seed));
        let mut violators = Violators { adversary, haunts: Vec::new(), watched: vec![0.0; types], dice: dice.fork() };
        let volumes = [self.volumes.clone(), self.quiet_volumes()];
        let mut hindsight = [(); 2].map(|()| Hindsight { worth: vec![0.0; types], saved: 0.0 });
        let (mut weights, mut loss, mut worst) = (vec![Weight::default(); types], 0.0, f64::MIN_POSITIVE);
        for round in 0..rounds {
            let sort = usize::from((round + 1).is_multiple_of(QUIET_EVERY));
            let (volumes, hindsight) = (&volumes[sort], &mut hindsight[sort]);
            let violations = violators.strike(self, round, volumes);
            let allocation = match auditor {
                Auditor::Learning => self.audit(&mut weights, volumes, &violations, &mut dice),
                Auditor::Uniform => self.pick_uniformly(volumes, &mut dice),
            };
            let mut unaudited = 0.0;
            for (index, stakes) in self.stakes.iter().enumerate() {
                let (volume, violations, inspected) = (volumes[index], violations[index], allocation[index]);
                let worth = violations as f64 / volume.max(1) as f64 * stakes.saving() - stakes.cost as f64;
                hindsight.worth[index] += worth;
                hindsight.saved += inspected as f64 * worth;
                unaudited += violations as f64 * stakes.missed();
            }
            (loss, worst) = (loss + unaudited, worst.max(unaudited + self.budget as f64));
            violators.watch(volumes, &allocation);
        }
        let saved = hindsight[0].saved + hindsight[1].saved;
        [loss - saved, self.total_regret(&hindsight) / worst].map(|total| total / rounds as f64)
    }

    /// Draws an allocation, and learns from what it finds and from what is reported from outside.
    fn audit(&self, weights: &mut [Weight], volumes: &[usize], violations: &[usize], dice: &mut Rng) -> Vec<usize> {
        let allocation = weights::draw(self.budget, &self.stakes, weights, volumes, dice);
        let observe = |index: usize| {
            let (volume, inspected) = (volumes[index], allocation[index]);
            let found = hypergeometric(volume, violations[index], inspected, dice);
            let outside = binomial(violations[index] - found, self.stakes[index].outside_chance, dice);
            Observed { volume, inspected, found, outside }
        };
        weights::learn(&self.stakes, weights, &Vec::from_iter((0..volumes.len()).map(observe)));
        allocation
    }

    fn quiet_volumes(&self) -> Vec<usize> {
        self.volumes.iter().map(|volume| volume.div_ceil(2)).collect()
    }

    fn awake(&self, volumes: &[usize]) -> Allocations {
        let costs = self.stakes.iter().map(|stakes| stakes.cost);
        Allocations::new(self.budget, &Vec::from_iter(costs.zip(volumes.iter().copied())))
    }

    /// Against the best of the allocations that an ordinary round allows. One that a quiet round allows too answers for
    /// every round, and one that takes more of some type than a quiet round has answers only for the ordinary ones.
    fn total_regret(&self, [ordinary, quiet]: &[Hindsight; 2]) -> f64 {
        let (awake, quiet_volumes) = (self.awake(&self.volumes), self.quiet_volumes());
        let worth: Vec<_> = ordinary.worth.iter().zip(&quiet.worth).map(|(one, other)| one + other).collect();
        let always = awake.clone().within(&quiet_volumes).best(&worth) - ordinary.saved - quiet.saved;
        let sometimes = quiet_volumes.iter().enumerate().map(|(index, volume)| {
            let mut awake = awake.clone();
            awake.require(index, volume + 1);
            awake.best(&ordinary.worth) - ordinary.saved
        });
        sometimes.fold(always, f64::max)
    }

    /// Takes messages in a random order for as long as the budget lasts.
    fn pick_uniformly(&self, volumes: &[usize], dice: &mut Rng) -> Vec<usize> {
        let (mut allocation, mut left) = (vec![0; volumes.len()], self.budget);
        let mut unseen = volumes.to_vec();
        loop {
            unseen.iter_mut().zip(&self.stakes).filter(|(_, it)| it.cost > left).for_each(|(count, _)| *count = 0);
            let Some(mut place) = dice.choice(0..unseen.iter().sum::<usize>()) else { return allocation };
            let mut index = 0;
            while place >= unseen[index] {
                (place, index) = (place - unseen[index], index + 1);
            }
            (allocation[index], unseen[index]) = (allocation[index] + 1, unseen[index] - 1);
            left -= self.stakes[index].cost;
        }
    }
}

/// Of Regret Minimizing Audits, with the logarithm of the number of allocations.
fn bound(ln_count: f64, rounds: usize) -> f64 {
    let for_each_round = |ln: f64| 2.0 * ln / rounds as f64;
    let confidence = for_each_round(ln_count + (4.0 / EPSILON).ln());
    2.0 * for_each_round(ln_count).sqrt() + for_each_round(ln_count) + 2.0 * confidence.sqrt()
}

/// It leaps from one success to the next, so clean mail costs nothing.
fn binomial(tries: usize, chance: f64, dice: &mut Rng) -> usize {
    let (ln_miss, mut tried) = ((-chance.min(1.0)).ln_1p(), 0.0);
    let next_success = || {
        tried += ((1.0 - dice.f64()).ln() / ln_miss).floor() + 1.0;
        tried
    };
    repeat_with(next_success).take_while(|&place| place <= tries as f64).count()
}

fn hypergeometric(volume: usize, violations: usize, inspected: usize, dice: &mut Rng) -> usize {
    (0..inspected).fold(0, |found, taken| found + usize::from(dice.usize(..volume - taken) < violations - found))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::tests::{listed, score};

    #[test]
    fn regret_is_against_each_allocation_in_the_rounds_in_which_it_was_awake() {
        let mut dice = Rng::with_seed(1);
        for _ in 0..200 {
            let types: Vec<_> = repeat_with(|| (dice.usize(1..4), dice.usize(1..7))).take(3).collect();
            let stakes = |&(cost, _)| Stakes { cost, ..Settings::default().stakes(&Type::Log) };
            let (stakes, volumes) = (types.iter().map(stakes).collect(), types.iter().map(|it| it.1).collect());
            let office = Office { budget: dice.usize(3..12), stakes, volumes };
            let mut figure = || dice.f64() - 0.5;
            let [ordinary, quiet] =
                [(); 2].map(|()| Hindsight { worth: vec![figure(), figure(), figure()], saved: figure() });
            let regret = |allocation: &Vec<usize>| {
                let beyond = |rounds: &Hindsight| score(allocation, &rounds.worth) - rounds.saved;
                let is_always_awake = allocation.iter().zip(office.quiet_volumes()).all(|(&count, most)| count <= most);
                beyond(&ordinary) + if is_always_awake { beyond(&quiet) } else { 0.0 }
            };
            let most = listed(office.budget, &types).iter().map(regret).fold(f64::MIN, f64::max);
            assert!((office.total_regret(&[ordinary, quiet]) - most).abs() < 1e-9, "{office:?}");
        }
    }

    #[test]
    fn chance_and_uniform_sampling_have_the_means_that_they_should() {
        let mut dice = Rng::with_seed(1);
        for (tries, chance, mean) in [(5, 0.2, 1.0), (200, 0.01, 2.0), (0, 0.5, 0.0), (3, 0.0, 0.0), (3, 1.5, 3.0)] {
            let total: usize = repeat_with(|| binomial(tries, chance, &mut dice)).take(10_000).sum();
            assert!((total as f64 / 1e4 - mean).abs() < 0.05, "{total} in {tries} at {chance}");
        }
        let volumes = [(Type::FalseAlarm, 10), (Type::UnusualSender, 0), (Type::Log, 90)];
        let office = Office::new(&Settings::default(), &volumes.into());
        let picks = Vec::from_iter(repeat_with(|| office.pick_uniformly(&office.volumes, &mut dice)).take(2000));
        assert!(picks.iter().all(|pick| pick[0] + pick[2] == 30 && pick[1] == 0));
        assert!(picks.iter().map(|pick| pick[0]).sum::<usize>().abs_diff(3 * 2000) < 200);
    }

    #[test]
    fn the_bound_is_the_published_one() {
        // 2 √(2 ln 4 / 1000) + 2 ln 4 / 1000 + 2 √(2 ln (4 · 4 / 0.05) / 1000)
        assert!((bound(4f64.ln(), 1000) - (0.10531 + 0.00277 + 0.21482)).abs() < 1e-4);
    }
}

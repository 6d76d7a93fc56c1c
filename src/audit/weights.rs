//! Multiplicative weights over allocations: drawing by them, and updating them from what a cycle found.
//!
//! An allocation's expected payoff is a sum over its inspections, so its weight is a product over them, and one number
//! for each type stands for the weights of all allocations.

use std::cmp::Reverse;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use super::allocations::Allocations;
use super::stakes::Stakes;

/// The most that one cycle adds to the logarithm of a weight.
const LEARNING_RATE: f64 = 5.0;
/// How much of that logarithm, and of the evidence, is left after a cycle. Violators move, so the past has to fade.
const WEIGHT_KEPT: f64 = 0.3;
const EVIDENCE_KEPT: f64 = 0.4;
/// What stands in for evidence until there is some.
const PRESUMED: Evidence = Evidence { found: 0.05, inspected: 2.0 };
/// A violator can swap one claim for another, so each claim borrows this share of the evidence on them all.
const BORROWED: f64 = 0.1;
/// They swap to the one that is not being inspected, so borrowed violations count this many times.
const SUSPICION: f64 = 2.0;
/// After so many cycles with mail and no inspection, a type is owed one.
pub const PATIENCE: u32 = 4;

/// What one cycle showed of one type.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Observed {
    pub volume: usize,
    pub inspected: usize,
    /// Violations among the inspected.
    pub found: usize,
    /// Violations reported from outside.
    pub outside: usize,
}

#[derive(Clone, Copy)]
struct Evidence {
    found: f64,
    inspected: f64,
}

/// What has been learnt of one type.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Weight {
    /// Each inspection of the type multiplies an allocation's weight by the exponential of this.
    pub ln: f64,
    inspected: f64,
    found: f64,
    outside: f64,
    /// The messages that were not inspected, each counted by the chance that a violation in it is reported.
    exposed: f64,
    idle_cycles: u32,
}

impl Weight {
    /// The share of violations among the type's mail. A sample without replacement is hypergeometric, so its share is
    /// an estimate of the whole's. Reports from outside can only raise it: silence may mean that nobody entered them.
    fn rate(&self, presumed: Evidence) -> f64 {
        let (found, inspected) = (self.found + presumed.found, self.inspected + presumed.inspected);
        (found / inspected).max((found + self.outside) / (inspected + self.exposed)).min(1.0)
    }

    fn observe(&mut self, stakes: &Stakes, seen: &Observed) {
        let passed = seen.volume.saturating_sub(seen.inspected).max(seen.outside);
        self.inspected = EVIDENCE_KEPT * self.inspected + seen.inspected as f64;
        self.found = EVIDENCE_KEPT * self.found + seen.found as f64;
        self.outside = EVIDENCE_KEPT * self.outside + seen.outside as f64;
        self.exposed = EVIDENCE_KEPT * self.exposed + stakes.outside_chance * passed as f64;
        self.idle_cycles = if seen.inspected > 0 { 0 } else { self.idle_cycles + 1 };
    }
}

/// How many inspections each type gets, of the messages that are `available`.
pub fn draw(budget: usize, stakes: &[Stakes], weights: &[Weight], available: &[usize], dice: &mut Rng) -> Vec<usize> {
    let types: Vec<_> = stakes.iter().zip(available).map(|(stakes, &available)| (stakes.cost, available)).collect();
    let mut awake = Allocations::new(budget, &types);
    let is_owed = |&index: &usize| available[index] > 0 && weights[index].idle_cycles >= PATIENCE;
    let mut owed: Vec<_> = (0..types.len()).filter(is_owed).collect();
    owed.sort_by_key(|&index| Reverse(weights[index].idle_cycles));
    // The longest wait is always ended. The rest may take up to half of the budget.
    let mut spent = 0;
    for (place, index) in owed.into_iter().enumerate() {
        spent += stakes[index].cost;
        if spent <= if place == 0 { budget } else { budget / 2 } {
            awake.require(index, 1);
        }
    }
    awake.draw(&Vec::from_iter(weights.iter().map(|weight| weight.ln)), dice)
}

/// Multiplies the weight of every allocation by the exponential of what it would have saved beyond the one that was
/// played. A type of which the cycle showed nothing was asleep, and keeps its weight.
pub fn learn(stakes: &[Stakes], weights: &mut [Weight], seen: &[Observed]) {
    let awake = || (0..seen.len()).filter(|&index| seen[index] != Observed::default());
    awake().for_each(|index| weights[index].observe(&stakes[index], &seen[index]));
    let savings = savings(stakes, weights);
    // If nothing was inspected, every type counts alike.
    let played = |index: usize| (seen[index].inspected as f64).max(f64::EPSILON);
    let saved: f64 = awake().map(|index| played(index) * savings[index]).sum();
    let spent: f64 = awake().map(|index| played(index) * stakes[index].cost as f64).sum();
    let scale = awake().map(|index| savings[index]).fold(f64::MIN_POSITIVE, f64::max);
    for index in awake() {
        let beyond_played = savings[index] - stakes[index].cost as f64 * saved / spent;
        weights[index].ln = WEIGHT_KEPT * weights[index].ln + LEARNING_RATE * beyond_played / scale;
    }
}

/// What one inspection of each type is estimated to save.
fn savings(stakes: &[Stakes], weights: &[Weight]) -> Vec<f64> {
    let claims = || weights.iter().zip(stakes).filter(|(_, stakes)| stakes.is_claim).map(|(weight, _)| weight);
    let of_a_claim = Evidence {
        found: SUSPICION * (PRESUMED.found + BORROWED * claims().map(|weight| weight.found).sum::<f64>()),
        inspected: PRESUMED.inspected + BORROWED * claims().map(|weight| weight.inspected).sum::<f64>(),
    };
    let saving = |(weight, stakes): (&Weight, &Stakes)| {
        weight.rate(if stakes.is_claim { of_a_claim } else { PRESUMED }) * stakes.saving()
    };
    weights.iter().zip(stakes).map(saving).collect()
}

//! The ways to spend a budget on inspections, and an exact draw among them that never lists them.
//!
//! An allocation is a number of inspections for each type. Its score is a sum over the types, so a table of "the first
//! k types, spending b" is enough to draw one, count them or find the best, however many there are.

use std::ops::RangeInclusive;

use fastrand::Rng;

const NONE: f64 = f64::NEG_INFINITY;

/// Those that are awake: they inspect no more of a type than there is, and leave less than the dearest inspection
/// unspent. If the budget covers all the mail, there is just the one.
#[derive(Debug, Clone)]
pub struct Allocations {
    /// For each type, the cost of an inspection and how many it may have. Money is in the costs' common unit.
    types: Vec<(usize, RangeInclusive<usize>)>,
    spending: RangeInclusive<usize>,
}

/// The greatest number that divides every cost.
pub fn common_unit(costs: impl IntoIterator<Item = usize>) -> usize {
    fn divisor(one: usize, other: usize) -> usize {
        if other == 0 { one } else { divisor(other, one % other) }
    }
    costs.into_iter().fold(0, divisor).max(1)
}

impl Allocations {
    /// Each type is the cost of an inspection, which is not zero, and the messages that there are.
    pub fn new(budget: usize, types: &[(usize, usize)]) -> Self {
        let costs = || types.iter().filter(|(_, volume)| *volume > 0).map(|&(cost, _)| cost);
        let unit = common_unit(costs());
        let (budget, dearest) = (budget / unit, costs().max().unwrap_or(0) / unit);
        let types = types.iter().map(|&(cost, volume)| (cost.div_ceil(unit), volume));
        let all: usize = types.clone().map(|(cost, volume)| cost * volume).sum();
        if all <= budget {
            return Self { types: types.map(|(cost, volume)| (cost, volume..=volume)).collect(), spending: all..=all };
        }
        let types = types.map(|(cost, volume)| (cost, 0..=volume.min(budget / cost))).collect();
        Self { types, spending: (budget + 1).saturating_sub(dearest)..=budget }
    }

    /// Keeps only those that give this type at least so many inspections.
    pub fn require(&mut self, index: usize, least: usize) {
        let (_, counts) = &mut self.types[index];
        *counts = least.max(*counts.start())..=*counts.end();
    }

    /// Those that inspect no more of each type than this.
    pub fn within(mut self, volumes: &[usize]) -> Self {
        for ((_, counts), &volume) in self.types.iter_mut().zip(volumes) {
            *counts = *counts.start()..=volume.min(*counts.end());
        }
        self
    }

    /// The logarithm of how many there are.
    pub fn ln_count(&self) -> f64 {
        self.total(&vec![0.0; self.types.len()], ln_sum)
    }

    /// The highest score of any, where each inspection of a type scores as given. Minus infinity if there is none.
    pub fn best(&self, scores: &[f64]) -> f64 {
        self.total(scores, most)
    }

    /// One of them, with a chance in proportion to the exponential of its score.
    pub fn draw(&self, scores: &[f64], dice: &mut Rng) -> Vec<usize> {
        let table = self.table(scores, ln_sum);
        let mut left = self.spending.start() + pick(&table[self.types.len()][self.spending.clone()], dice);
        let (mut allocation, mut ways) = (vec![0; self.types.len()], Vec::new());
        for (index, (cost, counts)) in self.types.iter().enumerate().rev() {
            self.ways(index, scores[index], &table[index], left, &mut ways);
            allocation[index] = counts.start() + pick(&ways, dice);
            left = left.saturating_sub(allocation[index] * cost);
        }
        allocation
    }

    fn total(&self, scores: &[f64], join: fn(&[f64]) -> f64) -> f64 {
        join(&self.table(scores, join)[self.types.len()][self.spending.clone()])
    }

    /// Row k, column b joins the scores of all the ways in which the first k types spend exactly b.
    fn table(&self, scores: &[f64], join: fn(&[f64]) -> f64) -> Vec<Vec<f64>> {
        let mut table = vec![vec![NONE; self.spending.end() + 1]; self.types.len() + 1];
        table[0][0] = 0.0;
        let most_spent = |(cost, counts): &(usize, RangeInclusive<usize>)| cost * counts.end();
        let (mut so_far, mut to_come, mut ways) = (0, self.types.iter().map(most_spent).sum::<usize>(), Vec::new());
        for (index, this) in self.types.iter().enumerate() {
            (so_far, to_come) = (so_far + most_spent(this), to_come - most_spent(this));
            // No other sum can be reached, or be made up to the budget.
            for spent in self.spending.start().saturating_sub(to_come)..=so_far.min(*self.spending.end()) {
                self.ways(index, scores[index], &table[index], spent, &mut ways);
                table[index + 1][spent] = join(&ways);
            }
        }
        table
    }

    /// The score of having spent `spent`, for each number of inspections that this type may have had of it.
    fn ways(&self, index: usize, score: f64, before: &[f64], spent: usize, ways: &mut Vec<f64>) {
        let (cost, counts) = &self.types[index];
        let counts = *counts.start()..(*counts.end()).min(spent / cost) + 1;
        ways.clear();
        ways.extend(counts.map(|count| before[spent - count * cost] + count as f64 * score));
    }
}

fn most(scores: &[f64]) -> f64 {
    scores.iter().copied().fold(NONE, f64::max)
}

/// Weights are kept as logarithms, as those of hundreds of inspections would overflow.
fn ln_sum(scores: &[f64]) -> f64 {
    let most = most(scores);
    most + scores.iter().filter(|score| **score > NONE).map(|score| (score - most).exp()).sum::<f64>().ln()
}

/// An index, with a chance in proportion to the exponential of its score.
fn pick(scores: &[f64], dice: &mut Rng) -> usize {
    let (total, mut left, mut picked) = (ln_sum(scores), dice.f64(), 0);
    for (index, score) in scores.iter().enumerate().filter(|(_, score)| **score > NONE) {
        (picked, left) = (index, left - (score - total).exp());
        if left < 0.0 {
            break;
        }
    }
    picked
}

//! The ways to spend a budget on inspections, and an exact draw among them that never lists them.
//!
//! An allocation is a number of inspections for each type. Its score is a sum over the types, so a table of "the first
//! k types, spending b" is enough to draw one, count them or find the best, however many there are.

use std::ops::RangeInclusive;

use fastrand::Rng;

/// For each type, a figure for each number of inspections that it may have, from the least.
type Terms = Vec<Vec<f64>>;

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
        self.last_row(&self.weigh(&self.terms(|_, _| 1.0))).iter().sum::<f64>().ln()
    }

    /// The highest score of any, where each inspection of a type scores as given. Minus infinity if there is none.
    pub fn best(&self, scores: &[f64]) -> f64 {
        let terms = self.terms(|index, count| count as f64 * scores[index]);
        most(self.last_row(&self.table(&terms, [f64::NEG_INFINITY, 0.0], |best, before, term| best.max(before + term))))
    }

    /// One of them, with a chance in proportion to the exponential of its score.
    ///
    /// Those exponentials would overflow. So spending is charged at the margin's price, and each type's likeliest
    /// number is given the weight 1. The charge is returned when the total to spend is picked.
    pub fn draw(&self, scores: &[f64], dice: &mut Rng) -> Vec<usize> {
        let price = self.marginal_price(scores);
        let terms = self.terms(|index, count| {
            let (cost, counts) = &self.types[index];
            let gain = scores[index] - price * *cost as f64;
            let likeliest = if gain > 0.0 { counts.end() } else { counts.start() };
            (gain * (count as f64 - *likeliest as f64)).exp()
        });
        let table = self.weigh(&terms);
        let totals = self.last_row(&table).iter().enumerate().map(|(more, weight)| weight.ln() + price * more as f64);
        let totals = Vec::from_iter(totals);
        let heaviest = most(&totals);
        let mut left = self.spending.start() + pick(totals.iter().map(|total| (total - heaviest).exp()), dice);
        let mut allocation = vec![0; self.types.len()];
        for (index, (cost, counts)) in self.types.iter().enumerate().rev() {
            let ways = counts.clone().zip(&terms[index]);
            let ways = ways.map_while(|(count, term)| Some(table[index][left.checked_sub(count * cost)?] * term));
            allocation[index] = counts.start() + pick(ways, dice);
            left = left.saturating_sub(allocation[index] * cost);
        }
        allocation
    }

    /// The score for each unit of money at which the budget runs out, if the best inspections are bought first.
    fn marginal_price(&self, scores: &[f64]) -> f64 {
        let offers = self.types.iter().zip(scores);
        let offers =
            offers.map(|((cost, counts), score)| (score / *cost as f64, cost * (counts.end() - counts.start())));
        let mut offers = Vec::from_iter(offers);
        offers.sort_by(|one, other| other.0.total_cmp(&one.0));
        let mut spent: usize = self.types.iter().map(|(cost, counts)| cost * counts.start()).sum();
        let margin = offers.iter().find(|(_, money)| {
            spent += money;
            spent > *self.spending.end()
        });
        margin.or(offers.last()).map_or(0.0, |(price, _)| *price)
    }

    fn terms(&self, term: impl Fn(usize, usize) -> f64) -> Terms {
        let of_type = |index: usize| self.types[index].1.clone().map(|count| term(index, count)).collect();
        (0..self.types.len()).map(of_type).collect()
    }

    fn weigh(&self, terms: &Terms) -> Vec<Vec<f64>> {
        self.table(terms, [0.0, 1.0], |sum, before, term| sum + before * term)
    }

    /// Row k, column b joins all the ways in which the first k types spend exactly b.
    fn table(&self, terms: &Terms, [none, empty]: [f64; 2], join: impl Fn(f64, f64, f64) -> f64) -> Vec<Vec<f64>> {
        let mut table = vec![vec![none; self.spending.end() + 1]];
        table[0][0] = empty;
        for (index, (cost, counts)) in self.types.iter().enumerate() {
            let mut row = vec![none; self.spending.end() + 1];
            for (count, &term) in counts.clone().zip(&terms[index]) {
                let cells = row.iter_mut().skip(count * cost).zip(&table[index]);
                cells.for_each(|(cell, &before)| *cell = join(*cell, before, term));
            }
            table.push(row);
        }
        table
    }

    /// The part of it that has spent the budget.
    fn last_row<'t>(&self, table: &'t [Vec<f64>]) -> &'t [f64] {
        &table[self.types.len()][self.spending.clone()]
    }
}

fn most(scores: &[f64]) -> f64 {
    scores.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

/// An index, with a chance in proportion to its weight.
fn pick(weights: impl Iterator<Item = f64> + Clone, dice: &mut Rng) -> usize {
    let (mut left, mut picked) = (dice.f64() * weights.clone().sum::<f64>(), 0);
    for (index, weight) in weights.enumerate().filter(|(_, weight)| *weight > 0.0) {
        (picked, left) = (index, left - weight);
        if left < 0.0 {
            break;
        }
    }
    picked
}

//! Drawing and learning, with no store.

use std::collections::BTreeMap;
use std::iter::repeat_with;

use fastrand::Rng;

use super::super::allocations::Allocations;
use super::super::weights::{Observed, PATIENCE, Weight, draw, learn};
use super::*;

/// Checks many draws against the chances that the listed allocations have by their weights.
#[track_caller]
fn assert_drawn_by_weight(listed: &[Vec<usize>], ln_weights: &[f64], draw: impl FnMut() -> Vec<usize>) {
    const DRAWS: usize = 2000;
    let mut counts = BTreeMap::<_, f64>::new();
    repeat_with(draw).take(DRAWS).for_each(|allocation| *counts.entry(allocation).or_default() += 1.0);
    let best = listed.iter().map(|allocation| score(allocation, ln_weights)).fold(f64::MIN, f64::max);
    let weight = |allocation: &Vec<usize>| (score(allocation, ln_weights) - best).exp();
    let total: f64 = listed.iter().map(weight).sum();
    for allocation in listed {
        let expected = DRAWS as f64 * weight(allocation) / total;
        let count = counts.remove(allocation).unwrap_or(0.0);
        assert!((count - expected).abs() < 4.5 * expected.sqrt() + 2.0, "{allocation:?}: {count}, not {expected}");
    }
    assert!(counts.is_empty(), "drawn, though asleep: {counts:?}");
}

#[test]
fn counting_choosing_and_drawing_agree_with_a_list_of_the_allocations_that_are_awake() {
    let mut dice = Rng::with_seed(1);
    for case in 0..400 {
        let (count, unit) = (dice.usize(1..5), dice.usize(1..4));
        let types: Vec<_> = repeat_with(|| (unit * dice.usize(1..4), dice.usize(0..5))).take(count).collect();
        // Some are so far apart that the weights themselves would overflow.
        let spread = if case % 20 == 0 { 400.0 } else { 2.0 };
        let scores: Vec<_> = repeat_with(|| spread * (dice.f64() - 0.5)).take(count).collect();
        let budget = dice.usize(0..12 * unit);
        let (awake, listed) = (Allocations::new(budget, &types), listed(budget, &types));
        assert!((awake.ln_count().exp() - listed.len() as f64).abs() < 1e-6, "{budget} for {types:?}");
        let best = listed.iter().map(|allocation| score(allocation, &scores)).fold(f64::MIN, f64::max);
        assert!((awake.best(&scores) - best).abs() < 1e-9, "{budget} for {types:?}");
        if case % 10 == 0 {
            assert_drawn_by_weight(&listed, &scores, || awake.draw(&scores, &mut dice));
        }
    }
}

#[test]
fn a_dozen_types_with_more_allocations_than_could_be_listed_and_weights_past_any_float() {
    let awake = Allocations::new(500, &[(1, 500); 12]);
    // 511 choose 11.
    let ln_count: f64 = (1..=11).map(|k| ((500 + k) as f64 / k as f64).ln()).sum();
    assert!(ln_count > 1e22f64.ln() && (awake.ln_count() - ln_count).abs() < 1e-9);
    let scores: Vec<_> = (0..12).map(|index| if index == 7 { 30.0 } else { -30.0 }).collect();
    assert_eq!(awake.draw(&scores, &mut Rng::with_seed(1)), [0, 0, 0, 0, 0, 0, 0, 500, 0, 0, 0, 0]);
    // The best type has little mail, so nearly all has to go to types of next to no weight.
    let scarce = Allocations::new(500, &[(1, 500), (1, 5), (1, 500)]);
    assert_eq!(scarce.draw(&[-60.0, 30.0, -30.0], &mut Rng::with_seed(1)), [0, 5, 495]);
}

/// From Anupam Datta's lecture, Regret Minimizing Audits: $3000 buys 30 inspections, among 30 accesses to a celebrity's
/// record and 70 to others. The lecture considers four allocations, in steps of ten.
#[test]
fn the_lectures_example() {
    let text = "[audit]\nbudget = 3000\ndefault = { cost = 100, outside_chance = 1, loss_cycles = 1 }\n\
                types.celebrity = { inside_loss = 500, outside_loss = 1000 }\n\
                types.other = { inside_loss = 250, outside_loss = 500 }";
    let stakes = ["celebrity", "other"].map(|name| settings(text).unwrap().stakes(&Type::Override(name.into())));
    let (mut weights, mut dice) = ([Weight::default(); 2], Rng::with_seed(1));
    let four = [[0, 30], [10, 20], [20, 10], [30, 0]];
    let weights_of_four = |weights: &[Weight; 2]| four.map(|it| score(&it, &weights.map(|weight| weight.ln)).exp());
    let mut draws_by = |weights: &[Weight; 2], celebrity: usize, expected: &[[usize; 2]]| {
        let in_tens = Allocations::new(3000, &[(1000, celebrity / 10), (1000, 7)]);
        let expected: Vec<_> = expected.iter().map(|it| it.map(|count| count / 10).to_vec()).collect();
        let ln_weights = weights.map(|weight| 10.0 * weight.ln);
        assert!((in_tens.ln_count().exp() - expected.len() as f64).abs() < 1e-9);
        assert_drawn_by_weight(&expected, &ln_weights, || in_tens.draw(&ln_weights, &mut dice));
    };
    assert_eq!(weights_of_four(&weights), [1.0; 4]);
    draws_by(&weights, 30, &four);

    // Ten and twenty are inspected. One and two violations are caught inside, and one of each type outside.
    let seen =
        [(30, 10, 1), (70, 20, 2)].map(|(volume, inspected, found)| Observed { volume, inspected, found, outside: 1 });
    assert_eq!(stakes[0].inside + stakes[0].outside, 1500.0);
    learn(&stakes, &mut weights, &seen);

    // The one that was played is the measure. Those that give the celebrity more would have lost less, and gain.
    let [none, played, twenty, all] = weights_of_four(&weights);
    assert!((played - 1.0).abs() < 1e-9 && none < played && played < twenty && played < all);
    draws_by(&weights, 30, &four);
    // With only 15 accesses to the celebrity's record, two of the four are asleep.
    draws_by(&weights, 15, &four[..2]);
}

fn seen(volume: usize, inspected: usize, found: usize) -> Observed {
    Observed { volume, inspected, found, outside: 0 }
}

#[test]
fn a_type_with_no_mail_is_asleep_and_keeps_its_weight() {
    let (stakes, mut weights) = ([Settings::default().stakes(&Type::FalseAlarm); 3], [Weight::default(); 3]);
    learn(&stakes, &mut weights, &[seen(20, 10, 5), seen(20, 10, 0), seen(20, 10, 0)]);
    let before = weights;
    assert_eq!(draw(30, &stakes, &weights, &[0, 20, 20], &mut Rng::with_seed(1))[0], 0);
    learn(&stakes, &mut weights, &[seen(0, 0, 0), seen(20, 15, 3), seen(20, 15, 0)]);
    assert!(weights[0] == before[0] && weights[0].ln > 0.0 && weights[1].ln > weights[2].ln);
}

#[test]
fn a_report_from_outside_raises_a_type_that_was_not_inspected() {
    let stakes = [Settings::default().stakes(&Type::Log); 2];
    let lead_after = |outside| {
        let mut weights = [Weight::default(); 2];
        learn(&stakes, &mut weights, &[Observed { outside, ..seen(20, 0, 0) }, seen(40, 30, 3)]);
        weights[0].ln - weights[1].ln
    };
    assert!(lead_after(0) < 0.0 && lead_after(1) > 0.0 && lead_after(2) > lead_after(1));
}

#[test]
fn no_type_is_starved_however_much_another_deserves_the_budget() {
    for (budget, longest) in [(30, PATIENCE), (1, 11 + PATIENCE)] {
        let (stakes, mut weights) = ([Settings::default().stakes(&Type::Log); 12], [Weight::default(); 12]);
        let (mut waits, mut dice, mut deserving) = ([0; 12], Rng::with_seed(1), 0);
        for _ in 0..200 {
            let allocation = draw(budget, &stakes, &weights, &[50; 12], &mut dice);
            let observe = |(index, &count)| seen(50, count, if index == 0 { count } else { 0 });
            learn(&stakes, &mut weights, &Vec::from_iter(allocation.iter().enumerate().map(observe)));
            waits.iter_mut().zip(&allocation).for_each(|(wait, &count)| *wait = if count > 0 { 0 } else { *wait + 1 });
            assert!(waits.iter().all(|&wait| wait <= longest), "{waits:?}");
            deserving += allocation[0];
        }
        assert!(budget == 1 || deserving > 200 * 25, "{deserving}");
    }
}

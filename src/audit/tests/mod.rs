//! The mechanism against plain enumeration and its authors' example, and cycles in a real store.

mod cycles;
mod mechanism;

use std::path::Path;

use super::*;
use crate::policy::ontology::Ontology;

/// Every allocation that is awake, by trying them all. Each type is a cost and a volume.
pub fn listed(budget: usize, types: &[(usize, usize)]) -> Vec<Vec<usize>> {
    let mut all = vec![Vec::new()];
    for &(_, volume) in types {
        all = all.iter().flat_map(|start| (0..=volume).map(move |count| [start, &[count][..]].concat())).collect();
    }
    let spent = |allocation: &[usize]| allocation.iter().zip(types).map(|(count, it)| count * it.0).sum::<usize>();
    if spent(all.last().unwrap()) <= budget {
        return all.split_off(all.len() - 1);
    }
    let dearest = types.iter().filter(|it| it.1 > 0).map(|it| it.0).max().unwrap();
    all.retain(|allocation| spent(allocation) <= budget && budget - spent(allocation) < dearest);
    all
}

pub fn score(allocation: &[usize], scores: &[f64]) -> f64 {
    allocation.iter().zip(scores).map(|(&count, score)| count as f64 * score).sum()
}

fn settings(text: &str) -> Result<Settings, String> {
    let config = Config::parse(Path::new("tacit.toml"), &format!("domains = ['a.example']\n{text}"));
    config.map(|config| config.audit).map_err(|error| error.to_string())
}

#[test]
fn a_type_has_its_own_terms_then_the_sites_then_the_stock_ones() {
    let text =
        "[audit.default]\ncost = 2\nloss_cycles = 2\n[audit.types.treatment]\ncost = 3\ninside_loss = 7\ndecay = 0.25";
    let settings = settings(text).unwrap();
    let [own, other] = [Type::Override("treatment".into()), Type::Log].map(|of| settings.stakes(&of));
    // Seven now, and a quarter of that in the next cycle.
    assert_eq!((own.cost, own.inside, own.outside), (3, 8.75, 500.0));
    assert_eq!((other.cost, other.inside, other.outside), (2, 30.0, 600.0));
}

#[test]
fn settings_that_make_no_sense_are_refused_with_their_line() {
    for (text, error) in [
        ("[audit.types.log]\ncost = 31", "[audit.types.log]: an inspection costs 31, and the whole budget is 30"),
        ("[audit.default]\noutside_loss = 80", "[audit.default]: an inspection could never pay"),
        ("[audit]\nbudget = 3000", "tacit.toml:2: [audit.default]: the budget buys 3000 inspections"),
        ("[audit]\nbudget = 9000\ndefault.cost = 100\ntypes.log.cost = 101", "round the costs to a step of at least 2"),
        ("[audit.default]\noutside_chance = 25", "tacit.toml:3: this is a share"),
        ("[audit.default]\ninside_loss = nan", "tacit.toml:3: a loss is a number"),
        ("[audit.default]\ncost = 0", "tacit.toml:3: "),
        ("[audit]\ncycle = 7", "tacit.toml:3: unknown field `cycle`"),
    ] {
        let found = settings(text).unwrap_err();
        assert!(found.contains(error), "{found}");
    }
    let misspelt = settings("[audit.types.treatmnet]").unwrap().check_types(&Ontology::stock().unwrap());
    assert!(misspelt.unwrap_err().contains("did you mean `treatment`?"));
}

#[test]
fn an_interval_ends_where_the_sample_becomes_unlikely() {
    let at_most = |found: usize, of: usize, rate: f64| -> f64 {
        let ways = |hits: usize| (0..hits).map(|hit| (of - hit) as f64 / (hit + 1) as f64).product::<f64>();
        (0..=found).map(|hits| ways(hits) * rate.powi(hits as i32) * (1.0 - rate).powi((of - hits) as i32)).sum()
    };
    for (found, of) in [(1, 2), (1, 10), (7, 30), (3, 390)] {
        let rate = Rate::of(found, of).unwrap();
        assert!((at_most(found, of, rate.high) - 0.025).abs() < 1e-6, "{found} of {of}");
        assert!((at_most(found - 1, of, rate.low) - 0.975).abs() < 1e-6, "{found} of {of}");
    }
    assert_eq!([0, 10].map(|found| Rate::of(found, 10).unwrap().to_string()), ["0% (0–31%)", "100% (69–100%)"]);
    assert_eq!(Rate::of(0, 0), None);
}

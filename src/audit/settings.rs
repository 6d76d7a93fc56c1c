//! `[audit]` in `tacit.toml`: the cycle, the budget, and what is at stake in each type.

use std::collections::BTreeMap;
use std::num::{NonZeroU8, NonZeroU32};

use serde::Deserialize;

use super::Type;
use super::allocations::common_unit;
use super::stakes::Stakes;
use crate::policy::ontology::Ontology;

/// These bound the sample, and the work of a draw.
const MOST_INSPECTIONS: usize = 500;
const MOST_UNITS: usize = 5000;

/// Settings that were found to make sense together.
#[derive(Debug, Default, Clone, PartialEq, Deserialize)]
#[serde(try_from = "Written")]
pub struct Settings(Written);

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    cycle_days: NonZeroU8,
    budget: u32,
    sample_mb: u16,
    default: Terms,
    types: BTreeMap<Type, Terms>,
}

impl Default for Written {
    fn default() -> Self {
        let cycle_days = NonZeroU8::MIN.saturating_add(6);
        Self { cycle_days, budget: 30, sample_mb: 256, default: Terms::default(), types: BTreeMap::new() }
    }
}

/// What a type leaves out is as in `[audit.default]`.
#[derive(Debug, Default, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Terms {
    cost: Option<NonZeroU32>,
    inside_loss: Option<Loss>,
    outside_loss: Option<Loss>,
    outside_chance: Option<Share>,
    decay: Option<Share>,
    loss_cycles: Option<NonZeroU8>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "f64")]
struct Loss(f64);

impl TryFrom<f64> for Loss {
    type Error = &'static str;

    fn try_from(loss: f64) -> Result<Self, Self::Error> {
        (0.0..=1e12).contains(&loss).then_some(Self(loss)).ok_or("a loss is a number from 0 to 1e12")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "f64")]
struct Share(f64);

impl TryFrom<f64> for Share {
    type Error = &'static str;

    fn try_from(share: f64) -> Result<Self, Self::Error> {
        (0.0..=1.0).contains(&share).then_some(Self(share)).ok_or("this is a share, from 0 to 1, such as 0.25")
    }
}

impl Terms {
    /// A violation's loss in later cycles is counted in the cycle that has it, which makes the cycles one repeated game.
    fn stakes(self, default: Self, is_claim: bool) -> Stakes {
        let Share(decay) = self.decay.or(default.decay).unwrap_or(Share(0.5));
        let cycles = self.loss_cycles.or(default.loss_cycles).map_or(4, NonZeroU8::get);
        let lasting: f64 = (0..cycles).map(|later| decay.powi(later.into())).sum();
        Stakes {
            cost: self.cost.or(default.cost).map_or(1, |cost| cost.get() as usize),
            inside: lasting * self.inside_loss.or(default.inside_loss).map_or(20.0, |loss| loss.0),
            outside: lasting * self.outside_loss.or(default.outside_loss).map_or(400.0, |loss| loss.0),
            outside_chance: self.outside_chance.or(default.outside_chance).map_or(0.25, |chance| chance.0),
            is_claim,
        }
    }
}

impl TryFrom<Written> for Settings {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let own = written.types.iter().map(|(of, terms)| (format!("types.{}", of.name()), *terms));
        let all = [("default".into(), Terms::default())].into_iter().chain(own);
        let all: Vec<(String, _)> = all.map(|(table, terms)| (table, terms.stakes(written.default, false))).collect();
        let budget = written.budget as usize;
        for (table, stakes) in &all {
            let cause = if stakes.saving() <= 0.0 {
                "an inspection could never pay, as inside_loss is not below outside_loss times outside_chance".into()
            } else if (1..stakes.cost).contains(&budget) {
                format!("an inspection costs {}, and the whole budget is {budget}", stakes.cost)
            } else if budget / stakes.cost > MOST_INSPECTIONS {
                format!("the budget buys {} inspections, and the limit is {MOST_INSPECTIONS}", budget / stakes.cost)
            } else {
                continue;
            };
            return Err(format!("[audit.{table}]: {cause}"));
        }
        if budget / common_unit(all.iter().map(|(_, stakes)| stakes.cost)) > MOST_UNITS {
            return Err(format!("[audit]: round the costs to a step of at least {}", budget.div_ceil(MOST_UNITS)));
        }
        Ok(Self(written))
    }
}

impl Settings {
    pub fn cycle_days(&self) -> u8 {
        self.0.cycle_days.get()
    }

    /// For each cycle. With none, there are no audits.
    pub fn budget(&self) -> usize {
        self.0.budget as usize
    }

    pub fn with_budget(self, budget: u32) -> Result<Self, String> {
        Written { budget, ..self.0 }.try_into()
    }

    pub(super) fn sample_bytes(&self) -> usize {
        usize::from(self.0.sample_mb) << 20
    }

    /// As many as the budget could inspect, if it all went to this type.
    pub(super) fn sample_size(&self, of: &Type) -> usize {
        self.budget() / self.stakes(of).cost
    }

    pub(super) fn stakes(&self, of: &Type) -> Stakes {
        self.0.types.get(of).copied().unwrap_or_default().stakes(self.0.default, of.is_claim())
    }

    /// A misspelt type would have the default stakes without a word.
    pub fn check_types(&self, ontology: &Ontology) -> Result<(), String> {
        let check = |of: &Type| Type::named(of.name(), ontology).map(drop);
        self.0.types.keys().try_for_each(check).map_err(|cause| format!("[audit.types]: {cause}"))
    }
}

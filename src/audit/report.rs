//! What the last cycles spent and found, and what is known of each type.

use std::collections::BTreeSet;
use std::fmt;

use jiff::Timestamp;
use serde::Serialize;
use statrs::function::beta::inv_beta_reg;

use super::cycle::Stratum;
use super::{Audits, Cycle, Result, Stage, Type};

/// A quarter of weekly cycles, and the one that is gathering.
const CYCLES: u16 = 14;

#[derive(Debug, Serialize)]
pub struct Report {
    /// Oldest first.
    pub cycles: Vec<CycleLine>,
    pub types: Vec<TypeLine>,
}

#[derive(Debug, Serialize)]
pub struct CycleLine {
    pub cycle: i64,
    pub stage: Stage,
    pub began: Timestamp,
    pub budget: usize,
    #[serde(flatten)]
    pub totals: Totals,
    /// The references of the messages that were found to be violations.
    pub violations: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct TypeLine {
    #[serde(rename = "type")]
    pub of: Type,
    #[serde(flatten)]
    pub totals: Totals,
    /// What one inspection multiplies an allocation's weight by in the next draw, where the heaviest type has 1.
    pub weight: f64,
    /// Unless nothing was inspected.
    pub rate: Option<Rate>,
}

#[derive(Debug, Default, Serialize)]
pub struct Totals {
    pub volume: usize,
    pub planned: usize,
    pub inspected: usize,
    pub found: usize,
    pub outside: usize,
    pub spent: usize,
    pub loss: f64,
}

impl Totals {
    fn of<'a>(strata: impl Iterator<Item = &'a Stratum>) -> Self {
        strata.fold(Self::default(), |sum, stratum| Self {
            volume: sum.volume + stratum.seen.volume,
            planned: sum.planned + stratum.planned,
            inspected: sum.inspected + stratum.seen.inspected,
            found: sum.found + stratum.seen.found,
            outside: sum.outside + stratum.seen.outside,
            spent: sum.spent + stratum.spent,
            loss: sum.loss + stratum.loss,
        })
    }
}

/// The share of violations among the inspected, with its 95% interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Rate {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

impl Rate {
    /// By Clopper and Pearson, whose interval holds for the smallest samples too.
    pub(super) fn of(found: usize, inspected: usize) -> Option<Self> {
        let low = |hits: usize| {
            if hits == 0 { 0.0 } else { inv_beta_reg(hits as f64, (inspected - hits + 1) as f64, 0.025) }
        };
        let estimate = found as f64 / inspected as f64;
        (inspected > 0).then(|| Self { estimate, low: low(found), high: 1.0 - low(inspected - found) })
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [estimate, low, high] = [self.estimate, self.low, self.high].map(|share| 100.0 * share);
        write!(out, "{estimate:.0}% ({:.0}–{:.0}%)", low.floor(), high.ceil())
    }
}

impl Audits<'_> {
    /// A cycle that is not closed counts with its findings so far.
    pub async fn report(&self) -> Result<Report> {
        let mut cycles = self.store.audit_cycles(CYCLES).await?;
        cycles.reverse();
        for cycle in cycles.iter_mut().filter(|cycle| cycle.stage != Stage::Closed) {
            cycle.tally(&self.store.audit_items(cycle.number).await?, &self.config.audit);
        }
        let types: BTreeSet<_> = cycles.iter().flat_map(|cycle| cycle.types.keys()).collect();
        let ln_weight = |of: &Type| cycles.last().and_then(|last| last.weights.get(of)).map_or(0.0, |weight| weight.ln);
        let heaviest = types.iter().map(|of| ln_weight(of)).fold(f64::MIN, f64::max);
        let type_line = |of: &Type| {
            let totals = Totals::of(cycles.iter().filter_map(|cycle| cycle.types.get(of)));
            let (weight, rate) = ((ln_weight(of) - heaviest).exp(), Rate::of(totals.found, totals.inspected));
            TypeLine { of: of.clone(), totals, weight, rate }
        };
        let cycle_line = |cycle: &Cycle| CycleLine {
            cycle: cycle.number,
            stage: cycle.stage,
            began: cycle.began,
            budget: if cycle.stage == Stage::Gathering { self.config.audit.budget() } else { cycle.budget },
            totals: Totals::of(cycle.types.values()),
            violations: cycle.types.values().flat_map(|stratum| stratum.violations.clone()).collect(),
        };
        Ok(Report {
            cycles: cycles.iter().map(cycle_line).collect(),
            types: types.into_iter().map(type_line).collect(),
        })
    }
}

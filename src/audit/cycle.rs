//! A cycle's life: it gathers mail, its worklist is drawn, and it closes.
//!
//! One cycle gathers while the one before is inspected. Each step looks at the stage within the change that moves it
//! on, so it is taken whole or not at all, and once however many hosts try.

use std::collections::BTreeMap;

use fastrand::Rng;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};
use serde::{Deserialize, Serialize};

use super::stakes::Stakes;
use super::weights::{self, Observed, Weight};
use super::{Auditor, Audits, Error, Item, Result, Settings, Type};
use crate::notify::{count, one_line};
use crate::store::{self, Change, Event, Kind};

/// Who acts when a cycle's time is up.
const CLOCK: &str = "tacit";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Gathering,
    /// Auditors are at work on it.
    Open,
    Closed,
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Gathering => "gathering",
            Self::Open => "open",
            Self::Closed => "closed",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cycle {
    pub number: i64,
    pub stage: Stage,
    pub began: Timestamp,
    pub(super) budget: usize,
    pub(super) types: BTreeMap<Type, Stratum>,
    /// Those that its allocation is drawn by.
    pub(super) weights: BTreeMap<Type, Weight>,
}

/// One type in one cycle.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Stratum {
    pub seen: Observed,
    /// The lowest ticket that the sample had no place for.
    pub ceiling: Option<i64>,
    pub planned: usize,
    pub spent: usize,
    /// From the violations that came to light, inside and outside.
    pub loss: f64,
    /// The references of those found inside.
    pub violations: Vec<String>,
}

impl Cycle {
    /// When it stops gathering, which is at midnight in the host's time zone.
    pub(super) fn ends(&self, settings: &Settings) -> Timestamp {
        let zone = TimeZone::system();
        let day = zone.to_datetime(self.began).date().saturating_add(i32::from(settings.cycle_days()).days());
        day.to_zoned_datetime(zone).map_or(Timestamp::MAX, |midnight| midnight.timestamp())
    }

    pub fn volume(&self) -> usize {
        self.sum(|stratum| stratum.seen.volume)
    }

    pub(super) fn sum<T: std::iter::Sum>(&self, of: fn(&Stratum) -> T) -> T {
        self.types.values().map(of).sum()
    }

    /// Counts the findings on its worklist.
    pub(super) fn tally(&mut self, items: &[Item], settings: &Settings) {
        for (of, stratum) in &mut self.types {
            let (own, stakes) = (|| items.iter().filter(|item| item.of == *of), settings.stakes(of));
            stratum.violations = own().filter(|item| item.is_violation()).map(|item| item.reference().into()).collect();
            let seen = &mut stratum.seen;
            (seen.inspected, seen.found) =
                (own().filter(|item| item.finding.is_some()).count(), stratum.violations.len());
            stratum.spent = seen.inspected * stakes.cost;
            stratum.loss = seen.found as f64 * stakes.inside + seen.outside as f64 * stakes.outside;
        }
    }
}

/// The cycles that are not over.
pub(super) struct Current {
    pub gathering: Cycle,
    pub open: Option<Cycle>,
}

impl Current {
    /// Of the last two cycles, newest first. Before there is any, the first begins `now`.
    pub fn of(last: Vec<Cycle>, now: Timestamp) -> Self {
        let (mut last, (types, weights)) = (last.into_iter(), Default::default());
        let first = Cycle { number: 1, stage: Stage::Gathering, began: now, budget: 0, types, weights };
        Self { gathering: last.next().unwrap_or(first), open: last.find(|cycle| cycle.stage == Stage::Open) }
    }
}

impl<'a> Audits<'a> {
    pub(super) async fn begin(&self, now: Timestamp) -> Result<(Change<'a>, Current)> {
        let mut change = self.store.change().await?;
        let current = Current::of(change.audit_cycles(2).await?, now);
        Ok((change, current))
    }

    /// If the cycle that is gathering has had its time, closes the one before and draws this one's worklist.
    pub async fn advance(&self, now: Timestamp) -> Result<()> {
        let is_due = |current: &Current| current.gathering.ends(&self.config.audit) <= now;
        // The lock that stopped mail also needs is not taken just to look.
        if !is_due(&Current::of(self.store.audit_cycles(1).await?, now)) {
            return Ok(());
        }
        let (mut change, current) = self.begin(now).await?;
        if is_due(&current) {
            let Current { mut gathering, open } = current;
            if let Some(open) = open {
                self.close_in(&mut change, open, &mut gathering, CLOCK, now).await?;
            }
            if gathering.types.is_empty() {
                change.put_audit_cycle(&Cycle { began: now, ..gathering }, None).await?;
            } else {
                self.draw_in(&mut change, gathering, CLOCK, now).await?;
            }
        }
        Ok(change.commit().await?)
    }

    /// Ends the gathering early.
    pub async fn draw(&self, actor: &str, now: Timestamp) -> Result<()> {
        let (mut change, Current { gathering, open }) = self.begin(now).await?;
        if let Some(open) = open {
            return Err(Error::StillOpen(open.number));
        } else if gathering.volume() == 0 {
            return Err(Error::NothingGathered);
        }
        self.draw_in(&mut change, gathering, actor, now).await?;
        Ok(change.commit().await?)
    }

    /// Closes the worklist of cycle `number` early, and says how it went.
    pub async fn close(&self, number: i64, auditor: &Auditor<'_>, now: Timestamp) -> Result<String> {
        let (mut change, Current { mut gathering, open }) = self.begin(now).await?;
        let open = open.filter(|open| open.number == number).ok_or(Error::NotOpen)?;
        if change.audit_items(number).await?.iter().any(|item| item.finding.is_none() && auditor.sent(item)) {
            return Err(Error::OwnMailLeft);
        }
        let outcome = self.close_in(&mut change, open, &mut gathering, &auditor.name, now).await?;
        change.commit().await?;
        Ok(outcome)
    }

    /// Takes in a violation that came to light some other way. It counts in the next cycle to close.
    pub async fn report_from_outside(&self, of: Type, actor: &str, note: Option<&str>, now: Timestamp) -> Result<()> {
        let (mut change, Current { gathering, open }) = self.begin(now).await?;
        let note = note.map_or_else(|| of.label(), |note| format!("{}. {}", of.label(), one_line(note)));
        let mut cycle = open.unwrap_or(gathering);
        cycle.types.entry(of).or_default().seen.outside += 1;
        change.put_audit_cycle(&cycle, None).await?;
        change.record(&[Event::act(Kind::ReportedFromOutside, actor, Some(note))]).await?;
        Ok(change.commit().await?)
    }

    /// What is not drawn is deleted. The lowest tickets of a uniform sample are a uniform sample too.
    async fn draw_in(&self, change: &mut Change<'_>, mut cycle: Cycle, actor: &str, now: Timestamp) -> Result<()> {
        let mut next = Cycle { number: cycle.number + 1, began: now, types: BTreeMap::new(), ..cycle.clone() };
        let mut tickets = Vec::new();
        for of in cycle.types.keys() {
            tickets.push(change.audit_tickets(cycle.number, of).await?);
        }
        let (stakes, weights) = self.lists(cycle.types.keys(), &cycle.weights);
        let mut dice = Rng::with_seed(u64::from_le_bytes(store::random()?));
        (cycle.stage, cycle.budget) = (Stage::Open, self.config.audit.budget());
        let available: Vec<_> = tickets.iter().map(Vec::len).collect();
        let allocation = weights::draw(cycle.budget, &stakes, &weights, &available, &mut dice);
        for (((of, stratum), tickets), &planned) in cycle.types.iter_mut().zip(tickets).zip(&allocation) {
            stratum.planned = planned;
            change.drop_audit_items(cycle.number, of, tickets.get(planned).copied().unwrap_or(i64::MAX)).await?;
        }
        let planned: usize = allocation.iter().sum();
        let note = format!("Cycle {}: {planned} of {}", cycle.number, count(cycle.volume(), "message"));
        change.record(&[Event::act(Kind::AuditDrawn, actor, Some(note))]).await?;
        if planned == 0 {
            return self.close_in(change, cycle, &mut next, actor, now).await.map(drop);
        }
        change.put_audit_cycle(&cycle, None).await?;
        Ok(change.put_audit_cycle(&next, None).await?)
    }

    /// Hands what was learnt on to `next`, and deletes the messages.
    async fn close_in(
        &self,
        change: &mut Change<'_>,
        mut cycle: Cycle,
        next: &mut Cycle,
        actor: &str,
        now: Timestamp,
    ) -> Result<String> {
        cycle.tally(&change.audit_items(cycle.number).await?, &self.config.audit);
        cycle.stage = Stage::Closed;
        for of in cycle.types.keys() {
            change.drop_audit_items(cycle.number, of, i64::MIN).await?;
            next.weights.entry(of.clone()).or_default();
        }
        let seen = |of| cycle.types.get(of).map(|stratum| stratum.seen).unwrap_or_default();
        let seen: Vec<_> = next.weights.keys().map(seen).collect();
        let (stakes, mut learnt) = self.lists(next.weights.keys(), &next.weights);
        weights::learn(&stakes, &mut learnt, &seen);
        next.weights.values_mut().zip(learnt).for_each(|(weight, learnt)| *weight = learnt);

        let kept = SignedDuration::from_hours(24 * i64::from(self.config.store.record_days.get()));
        change.put_audit_cycle(&cycle, Some(now + kept)).await?;
        change.put_audit_cycle(next, None).await?;
        let outcome = format!(
            "Cycle {} is closed: {} of {} inspected, {} found.",
            cycle.number,
            cycle.sum(|stratum| stratum.seen.inspected),
            cycle.sum(|stratum| stratum.planned),
            count(cycle.sum(|stratum| stratum.seen.found), "violation")
        );
        change.record(&[Event::act(Kind::AuditClosed, actor, Some(outcome.clone()))]).await?;
        Ok(outcome)
    }

    fn lists<'t>(
        &self,
        types: impl Iterator<Item = &'t Type>,
        weights: &BTreeMap<Type, Weight>,
    ) -> (Vec<Stakes>, Vec<Weight>) {
        types.map(|of| (self.config.audit.stakes(of), weights.get(of).copied().unwrap_or_default())).unzip()
    }
}

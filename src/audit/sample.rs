//! A bounded, uniform sample of each type's mail.
//!
//! Every message draws a random ticket, and those with the lowest are kept. The lowest of all hosts' lowest are the
//! lowest of all, so the sample is uniform however the mail was split among hosts, batches and restarts.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use tokio::sync::Notify;

use super::{Audits, Item, Result, Settings, Type};
use crate::store::{self, Change};

/// What is kept of a message once there is no room for it whole. Leaving it out would let large mail escape audits.
const START: usize = 64 << 10;

fn fitted(content: &[u8], room: usize) -> &[u8] {
    if content.len() <= room { content } else { &content[..content.len().min(START)] }
}

/// The mail that has not been written yet.
#[derive(Default)]
pub struct Batch {
    types: BTreeMap<Type, Gathered>,
    bytes: usize,
}

#[derive(Default)]
struct Gathered {
    volume: usize,
    by_ticket: BTreeMap<i64, (Item, Vec<u8>)>,
}

impl Batch {
    pub fn add(&mut self, settings: &Settings, mut item: Item, content: &[u8]) -> store::Result<()> {
        // One more than the sample, so that the store learns the lowest ticket that was left out.
        let (most, ticket) = (settings.sample_size(&item.of) + 1, i64::from_le_bytes(store::random()?));
        let Gathered { volume, by_ticket } = self.types.entry(item.of.clone()).or_default();
        *volume += 1;
        if by_ticket.len() >= most {
            let Some(highest) = by_ticket.last_entry().filter(|highest| *highest.key() > ticket) else { return Ok(()) };
            self.bytes -= highest.remove().1.len();
        }
        let kept = fitted(content, settings.sample_bytes().saturating_sub(self.bytes));
        (item.id, item.is_cut) = (store::new_id()?, kept.len() < content.len());
        self.bytes += kept.len();
        by_ticket.insert(ticket, (item, kept.into()));
        Ok(())
    }
}

/// Takes mail on its own thread and in memory, for another to write.
#[derive(Default)]
pub struct Sampler {
    batch: Mutex<Batch>,
    bell: Notify,
}

impl Sampler {
    pub fn offer(&self, settings: &Settings, item: Item, content: &[u8]) -> store::Result<()> {
        self.batch().add(settings, item, content)?;
        self.bell.notify_one();
        Ok(())
    }

    /// Returns once there may be something to take.
    pub async fn offered(&self) {
        self.bell.notified().await;
    }

    pub fn take(&self) -> Batch {
        std::mem::take(&mut self.batch())
    }

    fn batch(&self) -> MutexGuard<'_, Batch> {
        self.batch.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Audits<'_> {
    /// Counts a batch in the cycle that is gathering, and merges it into that cycle's sample.
    pub async fn gather(&self, batch: &Batch, now: Timestamp) -> Result<()> {
        if batch.types.is_empty() {
            return Ok(());
        }
        let (mut change, mut cycles) = self.begin(now).await?;
        let cycle = &mut cycles.gathering;
        for (of, gathered) in &batch.types {
            let stratum = cycle.types.entry(of.clone()).or_default();
            stratum.seen.volume += gathered.volume;
            stratum.ceiling = self.merge(&mut change, cycle.number, of, gathered, stratum.ceiling).await?;
        }
        change.put_audit_cycle(cycle, None).await?;
        Ok(change.commit().await?)
    }

    /// Gives the new ceiling: the lowest ticket that was left out. No higher one gets in, even if the budget grows.
    async fn merge(
        &self,
        change: &mut Change<'_>,
        cycle: i64,
        of: &Type,
        gathered: &Gathered,
        ceiling: Option<i64>,
    ) -> Result<Option<i64>> {
        let mut tickets = change.audit_tickets(cycle, of).await?;
        // A commit that seemed to fail may have gone through.
        let new: Vec<_> =
            gathered.by_ticket.iter().filter(|(ticket, _)| tickets.binary_search(ticket).is_err()).collect();
        tickets.extend(new.iter().map(|(ticket, _)| **ticket));
        tickets.sort_unstable();
        let ceiling = tickets.get(self.config.audit.sample_size(of)).copied().into_iter().chain(ceiling).min();
        let bound = ceiling.unwrap_or(i64::MAX);
        change.drop_audit_items(cycle, of, bound).await?;
        for (&ticket, (item, content)) in new.into_iter().filter(|(ticket, _)| **ticket < bound) {
            let kept = fitted(content, self.config.audit.sample_bytes().saturating_sub(change.audit_bytes().await?));
            let item = Item { is_cut: item.is_cut || kept.len() < content.len(), ..item.clone() };
            change.add_audit_item(cycle, ticket, &item, kept).await?;
        }
        Ok(ceiling)
    }
}

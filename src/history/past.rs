//! A sender's latest messages, read from the database and kept for a while in bounded memory.

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::{History, MOST_MESSAGES, Sent, Settings, lock};
use crate::store::{Extent, Result, Store};

/// A mail merge asks the database no more often than this.
const TRUSTED_FOR: Duration = Duration::from_secs(1);
/// Messages and their recipients, over all senders. It comes to about 30 MB.
const MOST_WEIGHT: usize = 750_000;

/// Oldest first.
pub type Past = Arc<Vec<Sent>>;

#[derive(Clone)]
struct Kept {
    past: Past,
    extent: Extent,
    checked: Instant,
    /// In units of about 40 bytes.
    weight: usize,
}

#[derive(Default)]
pub(super) struct Cache {
    senders: HashMap<String, Kept>,
    weight: usize,
}

impl Cache {
    fn put(&mut self, sender: &str, kept: Kept) {
        self.weight += kept.weight;
        self.weight -= self.senders.insert(sender.into(), kept).map_or(0, |old| old.weight);
        if self.weight > MOST_WEIGHT {
            let mut times: Vec<_> = self.senders.values().map(|kept| kept.checked).collect();
            let quarter = times.len() / 4;
            let (_, &mut stale, _) = times.select_nth_unstable(quarter);
            self.senders.retain(|_, kept| kept.checked > stale);
            self.weight = self.senders.values().map(|kept| kept.weight).sum();
        }
    }
}

/// Puts messages in order, and drops repeats and all but the latest.
pub(super) fn tidy(messages: &mut Vec<Sent>) {
    let mut seen = HashSet::default();
    messages.sort_by_key(|sent| sent.at);
    messages.retain(|sent| seen.insert(sent.identity));
    messages.drain(..messages.len().saturating_sub(MOST_MESSAGES));
}

impl History {
    pub(super) async fn recent_past(&self, store: &Store, settings: &Settings, sender: &str) -> Result<Past> {
        let kept = lock(&self.pasts).senders.get(sender).filter(|kept| kept.checked.elapsed() < TRUSTED_FOR).cloned();
        match kept {
            Some(kept) => Ok(kept.past),
            None => self.past(store, settings, sender).await,
        }
    }

    /// As the database has it now. Only new rows are read, unless some have gone.
    pub async fn past(&self, store: &Store, settings: &Settings, sender: &str) -> Result<Past> {
        let (horizon, kept) = (settings.horizon(Timestamp::now()), lock(&self.pasts).senders.get(sender).cloned());
        let mut found = None;
        if let Some(Kept { mut past, extent, .. }) = kept {
            let now = store.sent_extent(sender, horizon).await?;
            let (more, extent) =
                if now == extent { (Vec::new(), extent) } else { store.sent(sender, horizon, extent).await? };
            if !more.is_empty() {
                Arc::make_mut(&mut past).extend(more);
                tidy(Arc::make_mut(&mut past));
            }
            found = (extent == now).then_some((past, extent));
        }
        let (past, extent) = match found {
            Some(found) => found,
            None => {
                let (mut all, extent) = store.sent(sender, horizon, Extent::default()).await?;
                tidy(&mut all);
                all.shrink_to_fit();
                (all.into(), extent)
            }
        };
        let weight = 10 + past.iter().map(|sent| 8 + sent.to.len() + sent.exposed.len() / 5).sum::<usize>();
        lock(&self.pasts).put(sender, Kept { past: Arc::clone(&past), extent, checked: Instant::now(), weight });
        Ok(past)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_stays_bounded_and_the_longest_unused_go_first() {
        let (mut cache, start) = (Cache::default(), Instant::now());
        for number in 0..1000 {
            let checked = start + Duration::from_secs(number);
            let kept = Kept { past: Past::default(), extent: Extent::default(), checked, weight: 9000 };
            cache.put(&(number % 300).to_string(), kept);
            assert!(cache.weight <= MOST_WEIGHT && cache.weight == 9000 * cache.senders.len());
        }
        assert!((50..100).all(|sender| cache.senders.contains_key(&sender.to_string())));
    }
}

//! A sender's latest messages, read from the database and kept for a while in bounded memory.

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::{History, MOST_MESSAGES, Sent, Settings, lock};
use crate::store::{Extent, Found, Result, Store};

/// A mail merge asks the database no more often than this.
const TRUSTED_FOR: Duration = Duration::from_secs(1);
/// The room for pasts. The daemon needs one again soon only in a mail merge, but a command walks many senders' mail.
pub(super) const ROOM_IN_DAEMON: usize = 1 << 20;
pub(super) const ROOM_IN_COMMAND: usize = 32 << 20;

/// Most messages are written as a row of their own. Once a past that is needed has this many, they are joined.
const MOST_LOOSE: usize = 64;

/// Oldest first.
pub type Past = Arc<Vec<Sent>>;

#[derive(Clone)]
struct Kept {
    past: Past,
    extent: Extent,
    checked: Instant,
    /// About how many bytes it takes.
    weight: usize,
}

pub(super) struct Cache {
    senders: HashMap<String, Kept>,
    weight: usize,
    room: usize,
}

impl Cache {
    pub fn new(room: usize) -> Self {
        Self { senders: HashMap::default(), weight: 0, room }
    }

    fn remove(&mut self, sender: &str) {
        self.weight -= self.senders.remove(sender).map_or(0, |old| old.weight);
    }

    /// The latest stays, however large it is.
    fn put(&mut self, sender: &str, kept: Kept) {
        self.remove(sender);
        self.weight += kept.weight;
        self.senders.insert(sender.into(), kept);
        while self.weight > self.room && self.senders.len() > 1 {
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

    /// As the database has it now, with what this host has yet to write. Only new rows are read, unless some have gone.
    pub async fn past(&self, store: &Store, settings: &Settings, sender: &str) -> Result<Past> {
        let (horizon, kept) = (settings.horizon(Timestamp::now()), lock(&self.pasts).senders.get(sender).cloned());
        let (queued, mut found) = (self.queued(sender), None);
        if let Some(Kept { past, extent, .. }) = kept {
            let now = store.sent_extent(sender, horizon).await?;
            let more = if now == extent {
                Found { extent, ..Found::default() }
            } else {
                store.sent(sender, horizon, extent).await?
            };
            found = (more.extent == now).then_some((past, more));
        }
        let (mut past, Found { messages: mut more, extent, loose }) = match found {
            Some(found) => found,
            None => (Past::default(), store.sent(sender, horizon, Extent::default()).await?),
        };
        if loose >= MOST_LOOSE {
            lock(&self.scattered).insert(sender.into());
        }
        more.extend(queued);
        let mut cache = lock(&self.pasts);
        if !more.is_empty() {
            // Once it is out of the cache, it need not be copied.
            cache.remove(sender);
            let all = Arc::make_mut(&mut past);
            all.extend(more);
            tidy(all);
            all.shrink_to_fit();
        }
        let weight = 200 + past.iter().map(weight).sum::<usize>();
        cache.put(sender, Kept { past: Arc::clone(&past), extent, checked: Instant::now(), weight });
        Ok(past)
    }

    pub(super) async fn join_scattered(&self, store: &Store, settings: &Settings) -> Result<()> {
        let senders = std::mem::take(&mut *lock(&self.scattered));
        for sender in senders {
            store.join_sent(&sender, settings.horizon(Timestamp::now())).await?;
        }
        Ok(())
    }
}

fn weight(sent: &Sent) -> usize {
    size_of::<Sent>() + size_of_val(&*sent.to) + size_of_val(&*sent.wording.words) + size_of_val(&*sent.exposed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_stays_bounded_and_the_longest_unused_go_first() {
        let (mut cache, start) = (Cache::new(750_000), Instant::now());
        for number in 0..1000 {
            let checked = start + Duration::from_secs(number);
            let kept = Kept { past: Past::default(), extent: Extent::default(), checked, weight: 9000 };
            cache.put(&(number % 300).to_string(), kept);
            assert!(cache.weight <= 750_000 && cache.weight == 9000 * cache.senders.len());
        }
        assert!((50..100).all(|sender| cache.senders.contains_key(&sender.to_string())));

        let checked = start + Duration::from_secs(1000);
        cache.put("large", Kept { past: Past::default(), extent: Extent::default(), checked, weight: 800_000 });
        assert_eq!(Vec::from_iter(cache.senders.keys()), ["large"]);
    }
}

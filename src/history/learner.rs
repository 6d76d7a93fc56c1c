//! Adds to history and takes from it, off the mail path: delivered mail in batches, imported mail, and erasure.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use foldhash::HashSet;
use jiff::{SignedDuration, Timestamp};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tracing::error;

use super::past::tidy;
use super::watch::Watch;
use super::{DAY, HOUR, History, Lesson, Sent, Settings, lock};
use crate::gate::Gate;
use crate::screen::Snapshot;
use crate::store::{ROW_MESSAGES, Result, SentRow, Store, WEEK};

/// A commit costs as much for few lessons as for many, so they gather for this long, or until there are enough.
const GATHER: Duration = Duration::from_secs(60);
const ENOUGH: usize = 1000;
/// How soon other hosts learn of exposed owners, and the watch of what it must judge.
const ROUND: Duration = Duration::from_secs(2);
/// Mail goes on while the database is down. Past this many lessons, it teaches nothing.
const BACKLOG: usize = 20_000;
/// Mail that must wait queues behind one change, so each is kept short.
const ROWS_AT_ONCE: usize = 512;
/// The end of an import is looked at for unusual conduct.
const JUDGED_DAYS: i64 = 30;
/// The time to give an imported message that has no date to be believed.
pub const UNDATED: Timestamp = Timestamp::UNIX_EPOCH;

#[derive(Debug, Default)]
pub struct Imported {
    pub learned: usize,
    pub senders: BTreeSet<String>,
    pub findings: usize,
}

fn by_sender(lessons: Vec<Lesson>) -> BTreeMap<String, Vec<Sent>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for (sender, sent) in lessons.into_iter().map(|lesson| lesson.delivered_to(|_| true)) {
        all.entry(sender).or_default().push(sent);
    }
    all.values_mut().for_each(tidy);
    all
}

/// A row is as old as its first message, counted back from `latest`, which stands for now.
fn rows(sender: &str, messages: Vec<Sent>, latest: i64) -> Vec<SentRow> {
    let now = Timestamp::now();
    let weeks = messages.chunk_by(|one, next| one.at / WEEK == next.at / WEEK);
    let sizes = Vec::from_iter(weeks.flat_map(|week| week.chunks(ROW_MESSAGES)).map(<[_]>::len));
    let mut messages = messages.into_iter();
    let row = |size| {
        let messages = Vec::from_iter(messages.by_ref().take(size));
        let kept_at = now - SignedDuration::from_secs(latest - messages[0].at);
        SentRow {
            sender: sender.into(),
            kept_at,
            is_to_be_judged: messages.iter().any(Sent::is_worth_judging),
            messages,
        }
    };
    sizes.into_iter().map(row).collect()
}

/// Puts undated messages with the latest, whose time it gives, but not in the last hour. `messages` are in order.
fn date_undated(messages: &mut [Sent]) -> i64 {
    let (undated, dated) = messages.split_at_mut(messages.partition_point(|sent| sent.at <= UNDATED.as_second()));
    let hour_ago = (Timestamp::now() - HOUR).as_second();
    let latest = dated.last().map_or(hour_ago, |sent| sent.at);
    undated.iter_mut().for_each(|sent| sent.at = latest.min(hour_ago));
    latest
}

/// Leaves in `rows` what could not be written.
async fn write(store: &Store, rows: &mut Vec<SentRow>) -> Result<()> {
    while !rows.is_empty() {
        let (mut change, count) = (store.change().await?, rows.len().min(ROWS_AT_ONCE));
        change.add_sent(&rows[..count]).await?;
        change.commit().await?;
        rows.drain(..count);
    }
    Ok(())
}

impl Lesson {
    /// For a message that was stopped, and is now delivered to some of its recipients.
    pub fn released(mut self, has_it: impl Fn(usize) -> bool, exposes: bool) -> Vec<SentRow> {
        self.sent.at = Timestamp::now().as_second();
        self.sent.exposed.retain(|_| exposes);
        let (sender, sent) = self.delivered_to(has_it);
        let at = sent.at;
        rows(&sender, Vec::from_iter(Some(sent).filter(|sent| !sent.to.is_empty())), at)
    }
}

impl History {
    /// All that a delivered message costs on the mail path.
    pub fn learn(&self, lesson: Lesson) {
        if !lesson.sent.exposed.is_empty() {
            let now = Timestamp::now();
            let owners = lesson.sent.exposed.iter().map(|&owner| (owner, now));
            lock(&self.exposed).entry(lesson.sender.clone()).or_default().extend(owners);
        }
        let mut queue = lock(&self.queue);
        if queue.len() < BACKLOG {
            queue.push(lesson);
        }
        if queue.len() == ENOUGH {
            self.enough_queued.notify_one();
        }
    }

    pub(super) fn queued(&self, sender: &str) -> Vec<Sent> {
        let queue = lock(&self.queue);
        let own = queue.iter().filter(|lesson| lesson.sender == sender);
        own.map(|lesson| lesson.clone().delivered_to(|_| true).1).collect()
    }

    fn is_due(&self, may_gather: bool) -> bool {
        let queue = lock(&self.queue);
        let cannot_wait =
            |Lesson { sent, .. }: &Lesson| !may_gather || !sent.exposed.is_empty() || sent.is_worth_judging();
        queue.len() >= ENOUGH || queue.iter().any(cannot_wait)
    }

    /// Writes what was learned, after the rows that are left from a failure.
    pub async fn flush(&self, store: &Store, unwritten: &mut Vec<SentRow>) -> Result<()> {
        let since = Timestamp::now() - HOUR;
        lock(&self.exposed).retain(|_, owners| {
            owners.retain(|_, at| *at > since);
            !owners.is_empty()
        });
        write(store, unwritten).await?;
        let lessons = std::mem::take(&mut *lock(&self.queue));
        let now = Timestamp::now().as_second();
        unwritten.extend(by_sender(lessons).into_iter().flat_map(|(sender, messages)| rows(&sender, messages, now)));
        write(store, unwritten).await
    }

    /// Writes and watches until `stop`, and then writes what is left.
    pub async fn run(&self, gate: &Gate, store: &Store, stop: CancellationToken) {
        let (mut unwritten, mut watch, mut gather_until) = (Vec::new(), Watch::default(), Instant::now());
        loop {
            let is_last = stop.is_cancelled();
            let round = async {
                if !unwritten.is_empty() || self.is_due(!is_last && Instant::now() < gather_until) {
                    gather_until = Instant::now() + GATHER;
                    self.flush(store, &mut unwritten).await?;
                }
                let live = gate.live();
                self.join_scattered(store, &live.config.history).await?;
                watch.round(self, store, &live).await
            };
            // The watch on the database says when it is down.
            if !store.is_down()
                && let Err(error) = round.await
            {
                error!(%error, "cannot keep the senders' history");
            }
            if is_last {
                break;
            }
            stop.run_until_cancelled(timeout(ROUND, self.enough_queued.notified())).await;
        }
    }

    /// Adds what is not known yet. An archive keeps its order, and ages as though its last message were sent today.
    pub async fn import(
        &self,
        store: &Store,
        (settings, snapshot): (&Settings, &Snapshot),
        lessons: Vec<Lesson>,
        imported: &mut Imported,
    ) -> Result<()> {
        let mut latest_of = Vec::new();
        for (sender, mut messages) in by_sender(lessons) {
            let past = self.past(store, settings, &sender).await?;
            let known: HashSet<_> = past.iter().map(|sent| sent.identity).collect();
            let latest = date_undated(&mut messages);
            messages.extend(past.iter().cloned());
            tidy(&mut messages);
            messages.retain(|sent| {
                !known.contains(&sent.identity) && latest - sent.at < i64::from(settings.days.get()) * DAY
            });
            let (count, mut rows) = (messages.len(), rows(&sender, messages, latest));
            rows.iter_mut().for_each(|row| row.is_to_be_judged = false);
            write(store, &mut rows).await?;
            imported.learned += count;
            imported.senders.extend((count > 0).then(|| sender.clone()));
            latest_of.push((sender, latest));
        }
        let mut watch = Watch::default();
        for (sender, latest) in latest_of.iter().filter(|_| settings.watches()) {
            imported.findings +=
                watch.judge(self, store, (settings, snapshot), sender, latest - JUDGED_DAYS * DAY).await?;
        }
        Ok(())
    }
}

/// Takes the person who has these names out of everyone else's history, as a recipient and as an owner.
pub async fn forget(store: &Store, names: &BTreeSet<String>) -> Result<()> {
    let salt = History::new(store.key()).salt;
    let ids: HashSet<_> = names.iter().map(|name| salt.id(name)).collect();
    let without = |messages: &mut Vec<Sent>| {
        for sent in messages.iter_mut() {
            sent.to.retain(|to| !ids.contains(&to.id));
            sent.exposed.retain(|owner| !ids.contains(owner));
        }
        messages.retain(|sent| !sent.to.is_empty());
    };
    store.revise_sent(without).await
}

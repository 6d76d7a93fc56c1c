//! Empties the outbox: hands each release and notice to the relay, and retries until the relay has decided.

use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use tokio::task::JoinSet;
use tokio::time::{MissedTickBehavior, interval, sleep};
use tokio_util::sync::CancellationToken;
use tracing::{error, info, warn};

use super::{Case, Desk, Entry, Result, days, pass};
use crate::health::COUNTS;
use crate::milter::Path;
use crate::notify::{Fate, Letter, News, Outgoing};
use crate::policy::Verdict;
use crate::store::{self, Change, Claim, Detail, Kind, State};

const AT_ONCE: usize = 4;
/// How soon a release by `tacit held`, or by another host, is noticed.
const POLL: Duration = Duration::from_secs(1);
const SWEEP: Duration = Duration::from_secs(60);
/// As long as Postfix tries by default.
const GIVE_UP: SignedDuration = days(5);
/// Our retries, and then Postfix's own on the way through a content filter.
const PASS_LIFE: SignedDuration = days(10);

/// One SMTP transaction to be made.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Parcel {
    sender: Path,
    recipients: Vec<Path>,
    digest: [u8; 32],
    cargo: Cargo,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Cargo {
    /// The held message.
    Release,
    /// `warns_of`: the messages that it tells their sender were stopped.
    Notice { message: String, warns_of: Vec<String> },
}

impl Parcel {
    pub(super) fn release(case: &Case, chosen: &[usize]) -> Self {
        let recipients = chosen.iter().map(|&index| case.recipients[index].clone()).collect();
        Self { sender: case.sender.clone(), recipients, digest: case.digest, cargo: Cargo::Release }
    }

    pub(super) fn notice(letter: Letter, warns_of: Vec<String>) -> Self {
        let recipients =
            letter.recipients.into_iter().map(|address| Path { address, parameters: Vec::new() }).collect();
        let cargo = Cargo::Notice { message: String::from_utf8_lossy(&letter.bytes).into(), warns_of };
        Self { sender: Path::default(), recipients, digest: pass::digest(&letter.bytes), cargo }
    }
}

/// 1, 2, 4 seconds and so on, up to ten minutes.
fn retry_time(attempts: i64) -> Timestamp {
    Timestamp::now() + SignedDuration::from_secs((1 << (attempts - 1).clamp(0, 10)).min(600))
}

impl Desk {
    pub(super) async fn post(&self, change: &mut Change<'_>, held_id: &str, parcel: Parcel) -> Result<()> {
        let now = Timestamp::now();
        self.enqueue(
            change,
            &Claim { id: store::new_id()?, held_id: held_id.into(), queued: now, attempts: 0, parcel },
            now,
        )
        .await
    }

    async fn enqueue(&self, change: &mut Change<'_>, row: &Claim<Parcel>, due: Timestamp) -> Result<()> {
        change.add_to_outbox(row, due).await?;
        Ok(change.add_pass(&row.id, &row.parcel.digest, &self.destinations(&row.parcel), due + PASS_LIFE).await?)
    }

    fn destinations(&self, parcel: &Parcel) -> Vec<String> {
        let config = self.config.load();
        parcel.recipients.iter().map(|path| path.destination(&config.domains)).collect()
    }

    /// Sends and sweeps until `stop`, and then finishes the sending in hand.
    pub async fn run(self: Arc<Self>, stop: CancellationToken) {
        let (mut sending, mut sweeps, mut polls) = (JoinSet::new(), interval(SWEEP), interval(POLL));
        polls.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            while sending.len() < AT_ONCE && !self.store.is_down() {
                match self.store.claim(Timestamp::now()).await {
                    Ok(Some(claim)) => drop(sending.spawn(Arc::clone(&self).carry(claim))),
                    Ok(None) => break,
                    Err(error) => {
                        error!(%error, "cannot read the outbox");
                        break;
                    }
                }
            }
            tokio::select! {
                biased;
                () = stop.cancelled() => break,
                _ = sweeps.tick(), if !self.store.is_down() => if let Err(error) = self.sweep(Timestamp::now()).await {
                    error!(%error, "cannot expire waiting mail");
                },
                _ = polls.tick() => if let Err(error) = self.write_notices(Timestamp::now()).await {
                    error!(%error, "cannot read the news for senders");
                },
                Some(_) = sending.join_next() => {}
                () = self.bell.notified() => {}
            }
        }
        while sending.join_next().await.is_some() {}
    }

    async fn carry(self: Arc<Self>, claim: Claim<Parcel>) {
        let renew = async {
            loop {
                sleep(Claim::<Parcel>::LEASE.unsigned_abs() / 3).await;
                if let Err(error) = self.store.postpone(&claim, Timestamp::now() + Claim::<Parcel>::LEASE).await {
                    warn!(id = claim.held_id, %error, "cannot renew a claim on the outbox");
                }
            }
        };
        let fates = tokio::select! {
            fates = self.attempt(&claim) => fates,
            never = renew => never,
        };
        fates.iter().for_each(|fate| COUNTS.relayed(fate));
        // Giving up here would send the message again.
        while let Err(error) = self.settle(&claim, &fates).await {
            error!(id = claim.held_id, %error, "cannot record the relay's answer");
            sleep(5 * POLL).await;
        }
    }

    async fn attempt(&self, claim: &Claim<Parcel>) -> Vec<Fate> {
        let Parcel { sender, recipients, cargo, .. } = &claim.parcel;
        let content = match cargo {
            Cargo::Release => self.store.content(&claim.held_id).await,
            Cargo::Notice { message, .. } => Ok(message.clone().into()),
        };
        let relay = self.config.load().relay.address.clone();
        let fates = match &content {
            Ok(content) => Outgoing { sender, recipients, token: &self.token(&claim.id), content }.send(&relay).await,
            Err(error) => vec![Fate::Deferred(error.to_string()); recipients.len()],
        };
        let give_up = Timestamp::now() > claim.queued + GIVE_UP;
        let last = |fate| match fate {
            Fate::Deferred(why) if give_up => Fate::Refused(why),
            fate => fate,
        };
        fates.into_iter().map(last).collect()
    }

    pub(super) async fn settle(&self, claim: &Claim<Parcel>, fates: &[Fate]) -> Result<()> {
        log(claim, fates);
        let deferred = claim.parcel.recipients.iter().zip(fates).filter(|(_, fate)| matches!(fate, Fate::Deferred(_)));
        let deferred: Vec<_> = deferred.map(|(path, _)| path.clone()).collect();
        if deferred.len() == fates.len() {
            return Ok(self.store.postpone(claim, retry_time(claim.attempts)).await?);
        }
        let mut change = self.store.change().await?;
        if !change.remove_from_outbox(&claim.id).await? {
            return Ok(());
        }
        let receipt =
            fates.iter().find_map(|fate| if let Fate::Accepted(receipt) = fate { Some(receipt) } else { None });
        match receipt {
            Some(receipt) => change.spend_pass(&claim.id, receipt).await?,
            None => change.remove_pass(&claim.id).await?,
        }
        let finished = deferred.is_empty();
        if !finished {
            let parcel = Parcel { recipients: deferred, ..claim.parcel.clone() };
            let rest = Claim { id: store::new_id()?, held_id: claim.held_id.clone(), parcel, ..*claim };
            self.enqueue(&mut change, &rest, retry_time(claim.attempts)).await?;
        }
        let mut trusted = None;
        match &claim.parcel.cargo {
            Cargo::Release => {
                if let Some(mut entry) = change.held::<Case>(&claim.held_id).await? {
                    trusted = receipt.and_then(|_| entry.take_claim());
                    self.settle_release(&mut change, entry, &claim.parcel, fates, finished).await?;
                }
            }
            Cargo::Notice { warns_of, .. } if receipt.is_none() => self.refer_untold(&mut change, warns_of).await?,
            Cargo::Notice { .. } => {}
        }
        self.finish(change).await?;
        if let Some(item) = trusted {
            self.sample_release(item).await;
        }
        Ok(())
    }

    async fn refer_untold(&self, change: &mut Change<'_>, ids: &[String]) -> Result<()> {
        for id in ids {
            let is_warned = |entry: &Entry| entry.state == State::Waiting && entry.verdict == Verdict::Warn;
            if let Some(mut entry) = change.held(id).await?.filter(is_warned) {
                let detail = entry.detail();
                self.refer(change, &mut entry, "Its sender could not be told.", detail).await?;
            }
        }
        Ok(())
    }

    async fn settle_release(
        &self,
        change: &mut Change<'_>,
        mut entry: Entry,
        parcel: &Parcel,
        fates: &[Fate],
        finished: bool,
    ) -> Result<()> {
        let (mut accepted, mut refused) = (Vec::new(), Vec::new());
        for (address, fate) in self.destinations(parcel).into_iter().zip(fates) {
            match fate {
                Fate::Accepted(_) => accepted.push(address),
                Fate::Refused(reply) => {
                    entry.case.refused.insert(address.clone(), reply.clone());
                    refused.push(address);
                }
                Fate::Deferred(_) => {}
            }
        }
        entry.case.delivered.extend_from_slice(&accepted);
        let outcomes =
            [(Kind::Delivered, accepted), (Kind::Refused, refused)].into_iter().filter(|(_, to)| !to.is_empty());
        let events: Vec<_> =
            outcomes.map(|(kind, recipients)| entry.event(kind, Detail { recipients, ..entry.detail() })).collect();
        change.record(&events).await?;
        if finished {
            let state = if entry.case.delivered.is_empty() { State::Waiting } else { State::Released };
            self.enter(&mut entry, state, Timestamp::now());
            teach(change, &entry.case).await?;
            if entry.case.refused.is_empty() {
                self.tell_sender(change, &entry, News::Sent).await?;
            } else {
                self.tell_sender(change, &entry, News::Refused).await?;
                if state == State::Waiting || entry.case.notify.is_none() {
                    self.tell_reviewers(change, &entry, "The relay refused its release.").await?;
                }
            }
        }
        Ok(change.update_held(&entry).await?)
    }
}

/// History learns of the recipients who have the message, and of its owners only if one at fault is among them.
async fn teach(change: &mut Change<'_>, case: &Case) -> Result<()> {
    let Some(lesson) = case.lesson.clone() else { return Ok(()) };
    let delivered: foldhash::HashSet<_> = case.delivered.iter().collect();
    let exposes = case.permitted.iter().filter(|to| delivered.contains(to)).count() < delivered.len();
    let has_it = |number| case.envelope.recipients.get(number).is_some_and(|to: &String| delivered.contains(to));
    Ok(change.add_sent(&lesson.released(has_it, exposes)).await?)
}

fn log(claim: &Claim<Parcel>, fates: &[Fate]) {
    let what = if matches!(claim.parcel.cargo, Cargo::Release) { "release" } else { "notice" };
    let mut distinct: Vec<_> = fates.iter().collect();
    distinct.dedup();
    for fate in distinct {
        match fate {
            Fate::Accepted(_) => info!(id = claim.held_id, "the relay accepted a {what}"),
            Fate::Deferred(why) => warn!(id = claim.held_id, cause = codes_only(why), "a {what} will be tried again"),
            Fate::Refused(why) => warn!(id = claim.held_id, cause = codes_only(why), "the relay refused a {what}"),
        }
    }
}

/// Another filter's reply may quote the message. An error of our own is kept whole.
fn codes_only(why: &str) -> &str {
    let is_reply = why.split(' ').next().is_some_and(|code| code.parse::<u16>().is_ok());
    let end = why.find(|c: char| !c.is_ascii_digit() && c != ' ' && c != '.').filter(|_| is_reply);
    why[..end.unwrap_or(why.len())].trim_end()
}

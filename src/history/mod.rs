//! Each sender's history, which shows a wrong recipient, a list sent in pieces, and a sender who has become unusual.
//!
//! A usual message only leaves a [`Lesson`] in a queue. The past is fetched for a message whose verdict it could
//! change. `docs/history.md` and `docs/unusual-senders.md` describe the methods.

mod conduct;
mod evidence;
mod learner;
mod lesson;
mod letter;
mod mentions;
mod network;
mod outlier;
mod past;
mod question;
mod sent;
mod surprise;
mod ties;
mod watch;

use std::collections::BTreeSet;
use std::num::NonZeroU16;
use std::sync::{Mutex, MutexGuard, PoisonError};

use arc_swap::ArcSwap;
pub use conduct::{Conduct, DAY, Point, Reason, points};
pub use evidence::{Features, evidence};
use foldhash::{HashMap, HashSet};
use jiff::{SignedDuration, Timestamp};
pub use learner::{Imported, UNDATED, forget};
pub use lesson::{Lesson, Seen};
pub use letter::{Addressee, Letter, mistypings};
pub use network::{Hidden, Network, WIDTH};
pub use outlier::{Oddity, Yardstick};
pub use past::Past;
pub use question::Question;
pub use sent::{Contact, MOST_CONTACTS, Place, Salt, Sent};
use serde::Deserialize;
pub use surprise::{Doubt, FEWEST_MESSAGES, SHIPPED_WEIGHTS, doubts, doubts_by};
use tokio::sync::Notify;
pub use watch::{Closing, Finding, close, findings};

use crate::envelope::Envelope;
use crate::policy::Habits;
use crate::screen::{Context, Report, Snapshot};
use crate::store::{self, Key, Store};

/// Of each sender, the latest.
pub const MOST_MESSAGES: usize = 1000;
const HOUR: SignedDuration = SignedDuration::from_hours(1);

/// `[history]` in `tacit.toml`.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub enabled: bool,
    pub days: NonZeroU16,
    pub unusual_senders: bool,
    pub unusual_distance: Distance,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "f32")]
pub struct Distance(pub f32);

impl TryFrom<f32> for Distance {
    type Error = &'static str;

    fn try_from(distance: f32) -> Result<Self, Self::Error> {
        if distance > 0.0 { Ok(Self(distance)) } else { Err("a distance must be more than 0") }
    }
}

impl Default for Settings {
    fn default() -> Self {
        let days = NonZeroU16::MIN.saturating_add(729);
        Self { enabled: true, days, unusual_senders: false, unusual_distance: Distance(2.0) }
    }
}

impl Settings {
    pub fn watches(&self) -> bool {
        self.enabled && self.unusual_senders
    }

    /// What was learned before this has had its time.
    pub fn horizon(&self, now: Timestamp) -> Timestamp {
        now - HOUR * 24 * i32::from(self.days.get())
    }
}

/// One host's part of the history that all share.
pub struct History {
    salt: Salt,
    pasts: Mutex<past::Cache>,
    /// The senders whose past was found in too many rows.
    scattered: Mutex<BTreeSet<String>>,
    /// Delivered, and not yet written.
    queue: Mutex<Vec<Lesson>>,
    enough_queued: Notify,
    /// By sender, who was exposed here and when. The next piece of a list can come before the queue is written.
    exposed: Mutex<HashMap<String, HashMap<u64, Timestamp>>>,
    unusual: ArcSwap<HashSet<String>>,
}

/// What history holds that bears on one message.
pub struct Recalled {
    past: Past,
    exposed: BTreeSet<u64>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl History {
    pub fn new(key: &Key) -> Self {
        let (scattered, queue, enough_queued, exposed, unusual) = Default::default();
        let pasts = Mutex::new(past::Cache::new(past::ROOM_IN_DAEMON));
        Self { salt: Salt::new(key.lasting("tacit history")), pasts, scattered, queue, enough_queued, exposed, unusual }
    }

    /// It keeps more pasts in memory.
    pub fn for_command(key: &Key) -> Self {
        Self { pasts: Mutex::new(past::Cache::new(past::ROOM_IN_COMMAND)), ..Self::new(key) }
    }

    pub fn lesson(&self, settings: &Settings, seen: Seen<'_>, at: Timestamp) -> Option<Lesson> {
        settings.enabled.then(|| seen.lesson(&self.salt, at, settings.watches()))?
    }

    /// It only reads.
    pub async fn recall(&self, store: &Store, settings: &Settings, seen: Seen<'_>) -> store::Result<Option<Recalled>> {
        let Some(sender) = seen.sender().filter(|_| settings.enabled) else { return Ok(None) };
        if seen.report.decision.violations.is_empty() || !seen.is_from_a_person() {
            let past = self.recent_past(store, settings, &sender).await?;
            return Ok(Some(Recalled { past, exposed: BTreeSet::new() }));
        }
        // In this order, since a release moves its owners from the first to the second.
        let since = Timestamp::now() - HOUR;
        let mut exposed = BTreeSet::from_iter(store.exposed_in_waiting(&sender, since).await?);
        let past = self.past(store, settings, &sender).await?;
        let in_hour = past.iter().rev().take_while(|sent| sent.at > since.as_second());
        exposed.extend(in_hour.flat_map(|sent| &sent.exposed));
        let here = lock(&self.exposed);
        exposed.extend(here.get(&*sender).into_iter().flatten().filter(|(_, at)| **at > since).map(|(owner, _)| owner));
        Ok(Some(Recalled { past, exposed }))
    }

    /// The report as it is in the light of history. It does no I/O.
    pub fn inform(
        &self,
        snapshot: &Snapshot,
        envelope: &Envelope,
        report: Report,
        recalled: Option<Recalled>,
    ) -> Report {
        let (seen, flagged) = (Seen { snapshot, envelope, report: &report }, self.unusual.load());
        let unusual = !flagged.is_empty() && seen.sender().is_some_and(|sender| flagged.contains(&*sender));
        let (doubts, exposed_before) = match recalled {
            None if !unusual => return report,
            None => (Vec::new(), 0),
            Some(Recalled { past, exposed }) => {
                (doubts(&past, &seen.letter(), &self.salt), exposed.difference(&seen.exposed(&self.salt)).count())
            }
        };
        let habits = Habits { surprise: doubts.iter().map(|doubt| doubt.surprise).collect(), exposed_before, unusual };
        let report = report.knowing(snapshot, envelope, &Context::now(), habits);
        let questions = question::questions(Seen { snapshot, envelope, report: &report }, &doubts, &self.salt);
        Report { questions, ..report }
    }
}

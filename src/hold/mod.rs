//! Waiting mail, from the moment that it is stopped until it is released, discarded or expired.
//!
//! A [`Desk`] is the one way in, for the milter and the commands alike. Each of its steps is one transaction that
//! changes the state, adds to the record and fills the outbox together.

mod action;
mod case;
mod courier;
mod invitation;
mod news;
mod pass;
mod recorder;
mod remember;
mod screened;
mod search;
mod trust;

use std::num::NonZeroU16;
use std::sync::Arc;

pub use action::{Action, Choice, Recipients};
use arc_swap::ArcSwap;
pub use case::{Case, Denial, Finding, Ground};
use courier::Parcel;
pub use invitation::{Invited, Obeyed};
use jiff::{SignedDuration, Timestamp};
pub use pass::probe_token;
pub use recorder::Recorder;
pub use screened::Screened;
pub use search::Search;
use serde::Deserialize;
use tokio::sync::{Mutex, Notify};

use crate::audit::Sampler;
use crate::config::Config;
use crate::milter::Mail;
use crate::notify::{self, News, Notice};
use crate::policy::Verdict;
use crate::store::{self, Change, Detail, Event, Held, Kind, State, Store};

pub type Entry = Held<Case>;

/// `[hold]` in `tacit.toml`.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub expire_days: NonZeroU16,
    pub recover_days: u16,
}

impl Default for Settings {
    fn default() -> Self {
        Self { expire_days: NonZeroU16::MIN.saturating_add(13), recover_days: 30 }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no message {0:?}")]
    Unknown(String),
    #[error("the message is {} already", .0.name())]
    Settled(State),
    #[error("only a reviewer can release this message; its sender can only cancel it")]
    NeedsReviewer,
    #[error("the sender may not release this message for that purpose; {}", if .0.is_empty() { "they lack the privilege".into() } else { format!("they may for {}", .0.join(", ")) })]
    Purpose(Vec<String>),
    #[error("none of the recipients may have this message")]
    NobodyPermitted,
    #[error("the message is not waiting for {0:?}")]
    NotARecipient(String),
    #[error("the message has no sender who can be told")]
    NobodyToTell,
    #[error("cannot write a notice: {0}")]
    Notice(#[from] notify::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

pub struct Desk {
    store: Store,
    config: ArcSwap<Config>,
    /// Rung when the outbox has something new.
    bell: Notify,
    index: Mutex<search::Index>,
    sampler: Sampler,
}

const fn days(count: u16) -> SignedDuration {
    SignedDuration::from_hours(24 * count as i64)
}

impl Desk {
    pub async fn open(config: Arc<Config>) -> Result<Self> {
        Ok(Self::over(Store::open(&config.store, &config.folder).await?, config))
    }

    /// For the daemon, which starts whether or not the database answers.
    pub fn new(config: Arc<Config>) -> Result<Self> {
        Ok(Self::over(Store::new(&config.store, &config.folder)?, config))
    }

    fn over(store: Store, config: Arc<Config>) -> Self {
        Self { store, config: config.into(), bell: Notify::new(), index: Mutex::default(), sampler: Sampler::default() }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Mails a notice that is about no one message, to `address` or else to the reviewers.
    pub async fn mail(&self, address: Option<&str>, notice: &Notice) -> Result<()> {
        let mut change = self.store.change().await?;
        self.post_notice(&mut change, "", address, notice, Vec::new()).await?;
        self.finish(change).await
    }

    pub fn reconfigure(&self, config: Arc<Config>) {
        self.config.store(config);
    }

    /// Oldest first.
    pub async fn list(&self, state: State) -> Result<Vec<Entry>> {
        Ok(self.store.all_held(state).await?)
    }

    pub async fn entry(&self, id: &str) -> Result<Entry> {
        self.store.held(id).await?.ok_or_else(|| Error::Unknown(id.into()))
    }

    /// The message itself. That `reviewer` saw it is recorded first.
    pub async fn open_message(&self, id: &str, reviewer: &str) -> Result<Vec<u8>> {
        let (mut change, entry) = self.begin(id).await?;
        let detail = Detail { actor: Some(reviewer.into()), ..entry.detail() };
        change.record(&[entry.event(Kind::Opened, detail)]).await?;
        change.commit().await?;
        Ok(self.store.content(id).await?)
    }

    /// Makes a stopped message durable, with its record and its notices, and gives its id.
    pub async fn keep(&self, mail: &Mail, case: Case, mut event: Event) -> Result<String> {
        let identity = pass::identity(mail);
        let mut change = self.store.change().await?;
        if let Some(id) = change.waiting_twin(identity.as_bytes()).await? {
            change
                .record(&[Event { kind: Kind::Resent, held_id: id.clone(), disclosures: Vec::new(), ..event }])
                .await?;
            change.commit().await?;
            return Ok(id);
        }
        event.held_id = store::new_id()?;
        let (id, verdict, received) = (event.held_id.clone(), event.verdict, event.at);
        let mut entry = Entry { id, state: State::Waiting, verdict, received, due: received, case };
        self.enter(&mut entry, State::Waiting, received);
        change.add_held(&entry, &entry.case.envelope.sender, identity.as_bytes(), &mail.bytes).await?;
        if let Some(lesson) = entry.case.lesson.as_ref().filter(|lesson| !lesson.sent.exposed.is_empty()) {
            change.add_exposure(&entry.id, &lesson.sender, &lesson.sent.exposed).await?;
        }
        change.record(&[event]).await?;
        self.tell_sender(&mut change, &entry, News::Stopped).await?;
        if verdict == Verdict::Hold {
            self.tell_reviewers(&mut change, &entry, "It waits for a reviewer.").await?;
        }
        self.finish(change).await?;
        Ok(entry.id)
    }

    /// Reminds senders, expires the mail that has waited too long, and deletes what is past recovery.
    pub async fn sweep(&self, now: Timestamp) -> Result<()> {
        self.store.purge(now).await?;
        self.store.shorten_history(self.config.load().history.horizon(now)).await?;
        self.store.shorten_record(now - days(self.config.load().store.record_days.get())).await?;
        for id in self.store.overdue(now).await? {
            let (mut change, mut entry) = self.begin(&id).await?;
            if entry.state == State::Waiting && entry.due <= now {
                self.enter(&mut entry, State::Expired, now);
                change.update_held(&entry).await?;
                change.record(&[entry.event(Kind::Expired, entry.detail())]).await?;
                match entry.case.notify {
                    Some(_) => self.tell_sender(&mut change, &entry, News::Expired).await?,
                    None => self.tell_reviewers(&mut change, &entry, "It has expired.").await?,
                }
                self.finish(change).await?;
            }
        }
        self.remind(now).await
    }

    async fn begin(&self, id: &str) -> Result<(Change<'_>, Entry)> {
        let mut change = self.store.change().await?;
        let entry = change.held(id).await?.ok_or_else(|| Error::Unknown(id.into()))?;
        Ok((change, entry))
    }

    async fn finish(&self, change: Change<'_>) -> Result<()> {
        change.commit().await?;
        self.bell.notify_one();
        Ok(())
    }

    /// Sets the state, and how long it lasts.
    fn enter(&self, entry: &mut Entry, state: State, now: Timestamp) {
        let Settings { expire_days, recover_days } = self.config.load().hold;
        entry.state = state;
        entry.due = now + days(if state == State::Waiting { expire_days.get() } else { recover_days });
    }

    async fn tell_reviewers(&self, change: &mut Change<'_>, entry: &Entry, news: &str) -> Result<()> {
        if entry.case.echo {
            return Ok(());
        }
        let link = self.config.load().console.link(&format!("/queue/{}", entry.id));
        self.post_notice(change, &entry.id, None, &Notice::for_review(entry, news, &link), Vec::new()).await
    }

    /// To `address`, or else to the reviewers.
    async fn post_notice(
        &self,
        change: &mut Change<'_>,
        held_id: &str,
        address: Option<&str>,
        notice: &Notice,
        warns_of: Vec<String>,
    ) -> Result<()> {
        let config = self.config.load_full();
        let letter = config.notices.letter(&config.domains, address, notice, &store::new_id()?)?;
        self.post(change, held_id, Parcel::notice(letter, warns_of)).await
    }
}

impl Entry {
    fn detail(&self) -> Detail {
        let Case { envelope, message_id, revision, .. } = &self.case;
        Detail {
            sender: envelope.sender.clone(),
            message_id: message_id.clone(),
            revision: revision.clone(),
            ..Detail::default()
        }
    }

    fn event(&self, kind: Kind, detail: Detail) -> Event {
        let (held_id, queue_id) = (self.id.clone(), self.case.queue_id.clone());
        Event { at: Timestamp::now(), kind, verdict: self.verdict, held_id, queue_id, detail, disclosures: Vec::new() }
    }
}

#[cfg(test)]
mod tests;

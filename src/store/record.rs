//! The record: an append-only chain of what was decided and done.
//!
//! Each link hashes the one before, the row's plain columns, and a salted hash of each sealed part. Deleting one
//! person's disclosures therefore leaves the chain whole, and takes the salt with it, so that the hash that is left
//! says nothing. Sealing again under a new key leaves it whole too.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sqlx::AnyConnection;

use super::history::place;
use super::tables::Value;
use super::topics::name_key;
use super::{Change, Key, Result, key};
use crate::policy::Verdict;

pub(super) const SALT: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Screened,
    /// The client sent a waiting message again.
    Resent,
    Opened,
    /// A release was asked for.
    Approved,
    FalseAlarm,
    Referred,
    Discarded,
    Expired,
    /// The relay accepted a release.
    Delivered,
    Refused,
    MarkedFalseAlarm,
    MarkedMissed,
    Unmarked,
    SignedIn,
    /// A policy went live.
    Published,
    /// A report was drawn from the record.
    Reported,
    /// One person's data was erased. The entry does not say whose.
    Erased,
    KeyChanged,
    TopicLearned,
    TopicTaught,
    /// Its cost of a miss was changed.
    TopicTuned,
    TopicRemoved,
    /// One about an unusual sender.
    FindingClosed,
    AuditDrawn,
    /// An auditor's finding on a delivered message.
    FoundProper,
    FoundViolation,
    /// A violation that no audit had found was reported.
    ReportedFromOutside,
    AuditClosed,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Screened => "screened",
            Self::Resent => "resent",
            Self::Opened => "opened",
            Self::Approved => "approved",
            Self::FalseAlarm => "false_alarm",
            Self::Referred => "referred",
            Self::Discarded => "discarded",
            Self::Expired => "expired",
            Self::Delivered => "delivered",
            Self::Refused => "refused",
            Self::SignedIn => "signed_in",
            Self::MarkedFalseAlarm => "marked_false_alarm",
            Self::MarkedMissed => "marked_missed",
            Self::Unmarked => "unmarked",
            Self::Published => "published",
            Self::Reported => "reported",
            Self::Erased => "erased",
            Self::KeyChanged => "key_changed",
            Self::TopicLearned => "topic_learned",
            Self::TopicTaught => "topic_taught",
            Self::TopicTuned => "topic_tuned",
            Self::TopicRemoved => "topic_removed",
            Self::FindingClosed => "finding_closed",
            Self::AuditDrawn => "audit_drawn",
            Self::FoundProper => "found_proper",
            Self::FoundViolation => "found_violation",
            Self::ReportedFromOutside => "reported_from_outside",
            Self::AuditClosed => "audit_closed",
        }
    }
}

#[derive(Debug, Clone)]
pub struct Event {
    pub at: Timestamp,
    pub kind: Kind,
    pub verdict: Verdict,
    /// Empty for mail that never waited.
    pub held_id: String,
    pub queue_id: String,
    pub detail: Detail,
    /// At most one for each owner.
    pub disclosures: Vec<Disclosure>,
}

impl Event {
    /// Something that a person did, and that is about no message.
    pub fn act(kind: Kind, actor: &str, note: Option<String>) -> Self {
        let detail = Detail { actor: Some(actor.into()), note, ..Detail::default() };
        let (held_id, queue_id, disclosures) = Default::default();
        Self { at: Timestamp::now(), kind, verdict: Verdict::Allow, held_id, queue_id, detail, disclosures }
    }

    /// What people know its message by.
    pub fn reference(&self) -> &str {
        if self.held_id.is_empty() { &self.queue_id } else { &self.held_id }
    }
}

/// The sealed part of an event. It names no owner.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Detail {
    pub sender: String,
    pub login: Option<String>,
    pub recipients: Vec<String>,
    pub message_id: Option<String>,
    /// The revision of the policy that decided.
    pub revision: String,
    /// The verdict that monitor mode kept from acting.
    pub held_back: Option<Verdict>,
    pub rules: BTreeSet<String>,
    /// Of all facts, also those whose owner is unknown.
    pub attributes: BTreeSet<String>,
    /// Each topic of the message, with the recipients who might not receive it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub topics: BTreeMap<String, Vec<String>>,
    /// The recipients at fault.
    pub denied: Vec<String>,
    /// Who acted, if not tacit itself.
    pub actor: Option<String>,
    pub purpose: Option<String>,
    pub note: Option<String>,
    /// What the message held about people whom it does not single out. Its owner is empty.
    pub unidentified: Option<Disclosure>,
    /// How many disclosures an erasure deleted.
    pub erased: u64,
}

impl Detail {
    /// What the entry is found by: its Message-ID and its sender.
    pub(super) fn index_keys(&self, key: &Key) -> [Vec<u8>; 2] {
        [
            key.index("message", self.message_id.as_deref().unwrap_or_default()),
            key.index("sender", self.sender.to_lowercase()),
        ]
    }
}

/// What one message held about one person. It has no values.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Disclosure {
    /// A directory id, or the address of someone whom the directory lacks.
    pub owner: String,
    pub attributes: BTreeSet<String>,
    /// The recipients who might not receive some of it.
    pub denied: BTreeSet<String>,
}

pub(super) struct Head {
    pub seq: i64,
    pub link: Vec<u8>,
}

impl Head {
    /// Fails if the database has another key, so that no host stores what the others cannot read.
    pub async fn lock(connection: &mut AnyConnection, key: &Key) -> Result<Self> {
        let query = sqlx::query_as(
            "UPDATE record_head SET key_id = COALESCE(NULLIF(key_id, ''), $1) RETURNING seq, link, key_id",
        );
        let mut rows: Vec<(_, _, String)> = query.bind(key.id()).fetch_all(connection).await?;
        let (seq, link, key_id) = rows.pop().ok_or(sqlx::Error::RowNotFound)?;
        key.check_id(&key_id).map(|()| Self { seq, link })
    }

    pub fn advance(&mut self, at: i64, texts: [&str; 4], commitments: &[u8]) {
        self.seq += 1;
        let mut hasher = blake3::Hasher::new();
        hasher.update(&self.link).update(&self.seq.to_be_bytes()).update(&at.to_be_bytes());
        for text in texts {
            hasher.update(text.as_bytes()).update(&[0]);
        }
        self.link = hasher.update(commitments).finalize().as_bytes().into();
    }
}

/// Gives salt and then `value`, to be sealed, and appends their hash to `commitments`.
fn commit(value: &impl Serialize, commitments: &mut Vec<u8>) -> Result<Vec<u8>> {
    let mut plain = key::random::<SALT>()?.to_vec();
    serde_json::to_writer(&mut plain, value)?;
    commitments.extend(blake3::hash(&plain).as_bytes());
    Ok(plain)
}

impl Change<'_> {
    pub async fn record(&mut self, events: &[Event]) -> Result<()> {
        use Value::{Bytes, Integer, Text};
        self.tally(events).await?;
        let (key, mut rows, mut disclosures, mut topics) = (self.key, Vec::new(), Vec::new(), Vec::new());
        for event in events {
            let (seq, at, mut commitments) = (self.head.seq + 1, event.at.as_millisecond(), Vec::new());
            let row = seq.to_string();
            let detail = commit(&event.detail, &mut commitments)?;
            for disclosure in &event.disclosures {
                let sealed = Bytes(key.seal_bytes(("disclosures", &row), &commit(disclosure, &mut commitments)?)?);
                disclosures.push([Integer(seq), Bytes(key.index("owner", &disclosure.owner)), sealed]);
            }
            topics.extend(event.detail.topics.keys().map(|name| [Integer(seq), Bytes(name_key(key, name))]));
            let texts = [event.kind.name(), event.verdict.name(), &event.held_id, &event.queue_id];
            self.head.advance(at, texts, &commitments);
            let [kind, verdict, held_id, queue_id] = texts.map(|text| Text(text.into()));
            let sealed = Bytes(key.seal_bytes(("record", &place(seq, &self.head.link)), &detail)?);
            let [message, sender] = event.detail.index_keys(key).map(Bytes);
            let (commitments, link) = (Bytes(commitments), Bytes(self.head.link.clone()));
            rows.push([
                Integer(seq),
                Integer(at),
                kind,
                verdict,
                held_id,
                queue_id,
                message,
                sender,
                sealed,
                commitments,
                link,
            ]);
        }
        let columns = "seq, at, kind, verdict, held_id, queue_id, message_key, sender_key, sealed, commitments, link";
        self.insert("record", columns, rows).await?;
        self.insert("disclosures", "seq, owner_key, sealed", disclosures).await?;
        self.insert("topic_mail", "seq, name_key", topics).await?;
        let query = sqlx::query("UPDATE record_head SET seq = $1, link = $2").bind(self.head.seq).bind(&self.head.link);
        query.execute(&mut *self.transaction).await?;
        Ok(())
    }
}

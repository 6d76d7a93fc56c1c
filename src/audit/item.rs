//! A message that was delivered on trust: its type, what is known of it, and an auditor's finding.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::envelope::Envelope;
use crate::policy::Verdict;
use crate::policy::ontology::Ontology;
use crate::source::unknown;
use crate::store::{Detail, Event, Kind};

/// Why a message was trusted. The budget is shared out among these.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Type {
    /// Its sender sent it anyway, for this purpose.
    Override(String),
    FalseAlarm,
    UnusualSender,
    Log,
}

impl Type {
    const FIXED: [Self; 3] = [Self::FalseAlarm, Self::UnusualSender, Self::Log];

    /// Those of a site.
    pub fn all(ontology: &Ontology) -> BTreeSet<Self> {
        ontology.purposes().map(|(name, _)| Self::from(name.to_owned())).chain(Self::FIXED).collect()
    }

    pub fn named(name: &str, ontology: &Ontology) -> Result<Self, String> {
        let all = Self::all(ontology);
        all.iter()
            .find(|of| of.name() == name)
            .cloned()
            .ok_or_else(|| unknown("type", name, all.iter().map(Self::name)))
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Override(purpose) => purpose,
            Self::FalseAlarm => "false_alarm",
            Self::UnusualSender => "unusual_sender",
            Self::Log => "log",
        }
    }

    pub fn label(&self) -> String {
        match self {
            Self::Override(purpose) => format!("Override: {}", purpose.replace('_', " ")),
            Self::FalseAlarm => "False alarm".into(),
            Self::UnusualSender => "Unusual sender".into(),
            Self::Log => "Logged".into(),
        }
    }

    /// What the auditor has to weigh, as a sentence.
    pub fn statement(&self, ontology: &Ontology) -> String {
        match self {
            Self::Override(purpose) => {
                let stated = ontology.purposes().find(|(name, _)| name == purpose);
                format!("The sender sent it anyway, and stated: “{}”.", stated.map_or(&**purpose, |(_, label)| label))
            }
            Self::FalseAlarm => "The sender declared the warning a false alarm.".into(),
            Self::UnusualSender => {
                "Its sender's mail had been found unusual, and no reviewer had closed that finding.".into()
            }
            Self::Log => "The policy let it through, to be looked at later.".into(),
        }
    }

    pub fn is_claim(&self) -> bool {
        matches!(self, Self::Override(_) | Self::FalseAlarm)
    }
}

impl From<String> for Type {
    fn from(name: String) -> Self {
        Self::FIXED.into_iter().find(|of| of.name() == name).unwrap_or(Self::Override(name))
    }
}

impl From<Type> for String {
    fn from(of: Type) -> Self {
        of.name().into()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    /// It was right to send it
    Proper,
    /// It should not have been sent
    Violation,
}

impl Finding {
    pub fn name(self) -> &'static str {
        match self {
            Self::Proper => "proper",
            Self::Violation => "violation",
        }
    }
}

/// Its text is masked and on one line. The message itself is kept apart.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Item {
    /// Empty until it is in the sample.
    pub id: String,
    pub of: Type,
    pub delivered: Timestamp,
    pub verdict: Verdict,
    /// Empty for mail that never waited.
    pub held_id: String,
    pub queue_id: String,
    pub message_id: Option<String>,
    pub envelope: Envelope,
    pub subject: String,
    /// The recipients whom the policy did not permit.
    pub denied: Vec<String>,
    /// What the policy said of it.
    pub reasons: BTreeSet<String>,
    /// Whom it is about, so that erasing them finds it. For mail that waited, the record says.
    pub owners: BTreeSet<String>,
    /// There was room for only its start.
    pub is_cut: bool,
    /// With who made it.
    pub finding: Option<(Finding, String)>,
}

impl Item {
    /// What the record knows the message by.
    pub fn reference(&self) -> &str {
        if self.held_id.is_empty() { &self.queue_id } else { &self.held_id }
    }

    pub fn is_violation(&self) -> bool {
        matches!(self.finding, Some((Finding::Violation, _)))
    }

    pub(super) fn event(&self, kind: Kind, actor: &str, note: Option<String>) -> Event {
        let act = Event::act(kind, actor, note);
        let detail = Detail { sender: self.envelope.sender.clone(), message_id: self.message_id.clone(), ..act.detail };
        Event { verdict: self.verdict, held_id: self.held_id.clone(), queue_id: self.queue_id.clone(), detail, ..act }
    }
}

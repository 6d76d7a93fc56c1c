//! What is known of a stopped message. Its text is masked and on one line, so any of it can be shown to the sender.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::audit;
use crate::confirmation::Prints;
use crate::envelope::Envelope;
use crate::history::{Lesson, Question};
use crate::milter::Path;
use crate::policy::Purpose;

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Case {
    pub envelope: Envelope,
    /// The envelope as Postfix gave it, for the release. The recipients are in the same order.
    pub(super) sender: Path,
    pub(super) recipients: Vec<Path>,
    pub(super) digest: [u8; 32],
    /// It is a notice or a bounce of one.
    pub(super) echo: bool,
    pub(super) prints: Prints,
    /// How often the sender was told that a reply changed nothing.
    pub(super) unheeded: u8,
    /// What the sender said in order to release it, until it is delivered.
    pub(super) claim: Option<audit::Type>,
    pub queue_id: String,
    pub message_id: Option<String>,
    pub subject: String,
    pub revision: String,
    /// Where the sender can be told.
    pub notify: Option<String>,
    /// The first of the facts at fault.
    pub findings: Vec<Finding>,
    /// How many more there are.
    pub unlisted: usize,
    pub exposed_owners: usize,
    pub grounds: Vec<Ground>,
    pub questions: Vec<Question>,
    /// What history learns, if it is released.
    pub lesson: Option<Lesson>,
    /// The recipients who may have the message as it is.
    pub permitted: Vec<String>,
    /// The recipients at fault that are lists.
    pub lists: Vec<String>,
    pub purposes: Vec<Purpose>,
    /// The recipients for whom the relay accepted a release.
    pub delivered: Vec<String>,
    /// Those for whom it would not, with its reply.
    pub refused: BTreeMap<String, String>,
}

/// A fact that some recipient may not receive.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub attribute: String,
    /// What the message calls the owner.
    pub called: Option<String>,
    pub place: String,
    pub excerpt: String,
    pub denials: Vec<Denial>,
}

impl Finding {
    /// Stands for the attribute, in the finding that is about topics.
    pub const TOPIC: &str = "confidential_topic";
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Denial {
    pub recipients: Vec<String>,
    pub reason: String,
}

/// A reason for the verdict, beyond the findings.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ground {
    pub reason: String,
    /// Each unread part that it is about, and why that is unread.
    pub unread: Vec<(String, String)>,
}

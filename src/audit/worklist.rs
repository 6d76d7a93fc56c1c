//! An auditor's work: the list of messages to inspect, opening one, and the finding on it.

use jiff::Timestamp;

use super::cycle::Current;
use super::{Audits, Cycle, Error, Finding, Item, Result};
use crate::directory::Directory;
use crate::notify::one_line;
use crate::store::{Change, Kind};

pub struct Auditor<'a> {
    /// What the record calls them.
    pub name: String,
    /// Their id in the directory, if they are in it.
    pub id: Option<&'a str>,
    pub directory: &'a Directory,
}

impl Auditor<'_> {
    pub fn sent(&self, item: &Item) -> bool {
        self.id.is_some_and(|id| item.envelope.is_from(id, self.directory))
    }
}

pub struct Worklist {
    /// The cycle that the items are from, unless none is open.
    pub open: Option<Cycle>,
    /// Oldest first.
    pub items: Vec<Item>,
    pub gathering: Cycle,
    /// When this worklist closes and the next is drawn.
    pub due: Timestamp,
}

impl Worklist {
    /// The messages that wait for a finding which this auditor may make.
    pub fn left_for(&self, auditor: &Auditor<'_>) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| item.finding.is_none() && !auditor.sent(item))
    }
}

impl<'a> Audits<'a> {
    pub async fn worklist(&self, now: Timestamp) -> Result<Worklist> {
        let Current { gathering, open } = Current::of(self.store.audit_cycles(2).await?, now);
        let items = match &open {
            Some(open) => self.store.audit_items(open.number).await?,
            None => Vec::new(),
        };
        Ok(Worklist { open, items, due: gathering.ends(&self.config.audit), gathering })
    }

    /// The message itself. That the auditor saw it is recorded first.
    pub async fn open(&self, id: &str, auditor: &Auditor<'_>) -> Result<(Item, Vec<u8>)> {
        let (mut change, item) = self.take_up(id, auditor).await?;
        change.record(&[item.event(Kind::Opened, &auditor.name, Some("for an audit".into()))]).await?;
        change.commit().await?;
        Ok((item, self.store.audit_content(id).await?))
    }

    /// Until the cycle closes, a later finding replaces an earlier one. The record keeps both.
    pub async fn judge(&self, id: &str, auditor: &Auditor<'_>, finding: Finding, note: Option<&str>) -> Result<Item> {
        let (mut change, mut item) = self.take_up(id, auditor).await?;
        item.finding = Some((finding, auditor.name.clone()));
        change.update_audit_item(&item).await?;
        let kind = if item.is_violation() { Kind::FoundViolation } else { Kind::FoundProper };
        change.record(&[item.event(kind, &auditor.name, note.map(one_line))]).await?;
        change.commit().await?;
        Ok(item)
    }

    /// Only what was drawn can be reached, and not the rest of a sample.
    async fn take_up(&self, id: &str, auditor: &Auditor<'_>) -> Result<(Change<'a>, Item)> {
        let (mut change, Current { open, .. }) = self.begin(Timestamp::now()).await?;
        let unknown = || Error::Unknown(id.into());
        let items = change.audit_items(open.ok_or_else(unknown)?.number).await?;
        let item = items.into_iter().find(|item| item.id == id).ok_or_else(unknown)?;
        if auditor.sent(&item) { Err(Error::OwnMail) } else { Ok((change, item)) }
    }
}

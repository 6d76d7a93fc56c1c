//! The last good answer of each source, and how the last try went: on disk, sealed with the site's key.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::record::{Records, Tally};
use crate::config::Config;
use crate::store::Kept;

const RECORDS: &str = "copy";
const STATUS: &str = "status";
const SUMMONS: &str = "refreshed";

/// What to do with an answer that is suddenly empty, or less than half of what it was.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Collapse {
    Refuse,
    Accept,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Status {
    /// When the source last gave a good answer, changed or not.
    pub confirmed: Option<Timestamp>,
    pub tally: Tally,
    /// Why the last try failed, if it did.
    pub failure: Option<String>,
}

pub struct Copy<'a> {
    config: &'a Config,
    source: &'a str,
}

impl<'a> Copy<'a> {
    pub fn of(config: &'a Config, source: &'a str) -> Self {
        Self { config, source }
    }

    pub fn file(&self) -> PathBuf {
        self.kept(RECORDS).file()
    }

    /// The daemon writes the copy of the site's own files itself, so it watches this in its place.
    pub fn summons_file(&self) -> PathBuf {
        self.kept(SUMMONS).file()
    }

    pub fn summon(&self) -> Result<()> {
        self.kept(SUMMONS).write(Vec::new())
    }

    pub fn records(&self) -> Result<Option<Records>> {
        let bytes = self.kept(RECORDS).read()?;
        bytes
            .map(|bytes| Records::from_bytes(bytes).with_context(|| format!("{} is damaged", self.file().display())))
            .transpose()
    }

    pub fn status(&self) -> Result<Status> {
        self.kept(STATUS).read()?.map_or(Ok(Status::default()), |bytes| Ok(serde_json::from_slice(&bytes)?))
    }

    /// Whether `answer` differs from the copy. A copy that cannot be read, as after a change of key, is none.
    pub fn compare(&self, answer: &Records, collapse: Collapse) -> Result<bool> {
        let Ok(Some(copy)) = self.records() else { return Ok(true) };
        if let (Some(fall), Collapse::Refuse) = (answer.tally().collapse_since(copy.tally()), collapse) {
            bail!("suddenly {fall}; if that is right, run `tacit directory refresh --force {}`", self.source);
        }
        Ok(*answer != copy)
    }

    /// Notes a good answer, and keeps it if it has `changed`.
    pub fn confirm(&self, answer: Records, changed: bool) -> Result<()> {
        let status = Status { confirmed: Some(Timestamp::now()), tally: answer.tally(), failure: None };
        if changed {
            self.kept(RECORDS).write(answer.into_bytes())?;
        }
        self.kept(STATUS).write(serde_json::to_vec(&status)?)
    }

    /// The caller reports the failure itself. If it cannot be noted as well, the copy's age still shows it.
    pub fn note_failure(&self, failure: &anyhow::Error) {
        let status = Status { failure: Some(format!("{failure:#}")), ..self.status().unwrap_or_default() };
        let _ = serde_json::to_vec(&status).map(|bytes| self.kept(STATUS).write(bytes));
    }

    fn kept(&self, part: &'a str) -> Kept<'a> {
        Kept { config: self.config, name: self.source, part }
    }
}

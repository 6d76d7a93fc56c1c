//! `tacit history`: learning from stored mail, and the findings about unusual senders.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use serde_json::json;
use tokio::runtime::Runtime;

use super::batch::{self, Stored};
use super::{Format, Outcome, Site, block_on, print, runtime, user};
use crate::config::Config;
use crate::envelope::Envelope;
use crate::history::{self, Closing, DAY, Finding, History, Imported, Seen, UNDATED};
use crate::read::text::printable;
use crate::screen::{Context, Report, Snapshot, screen};
use crate::store::Store;

/// An import holds no more messages than this in memory.
const GATHERED: usize = 100_000;

/// Learn senders' habits from stored mail, and review unusual senders
#[derive(Debug, clap::Args)]
pub struct Command {
    #[command(subcommand)]
    task: Task,
}

#[derive(Debug, clap::Subcommand)]
enum Task {
    /// Learn from mail that was delivered, such as Sent folders. What is known already is passed over
    Import {
        /// .eml files, mboxes, Maildirs or folders
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// List the open findings about unusual senders, the furthest from the usual first
    Unusual {
        /// Those that were closed instead
        #[arg(long)]
        closed: bool,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Close a finding
    Close {
        id: String,
        #[arg(value_enum, value_name = "AS")]
        closing: Closing,
    },
}

impl Command {
    pub fn run(self, site: &Site) -> Result<Outcome> {
        let config = site.config()?;
        match self.task {
            Task::Import { paths } => import(&config, &paths)?,
            Task::Unusual { closed, format } => block_on(list(&config, closed, format))?,
            Task::Close { id, closing } => block_on(async {
                let store = Store::open(&config.store, &config.folder).await?;
                ensure!(history::close(&store, &id, closing, &user()).await?, "no finding {id:?} is open");
                Ok(print(format!("Closed {id} as {}.\n", closing.name()))?)
            })?,
        }
        Ok(Outcome::Fine)
    }
}

/// The site's history, for a command that works on several threads.
pub(super) struct Opened<'a> {
    config: &'a Config,
    history: History,
    store: Store,
    runtime: Runtime,
}

impl<'a> Opened<'a> {
    fn new(config: &'a Config) -> Result<Option<Self>> {
        let runtime = runtime()?;
        let Some(store) = runtime.block_on(Store::open_to_read(&config.store, &config.folder))? else {
            return Ok(None);
        };
        let history = History::for_command(store.key());
        runtime.block_on(history.note_unusual(&store, &config.history))?;
        Ok(Some(Self { config, history, store, runtime }))
    }

    /// It changes nothing. Whoever may not read the database can still check mail, and is told.
    pub fn if_any(config: &'a Config) -> Option<Self> {
        config.history.enabled.then(|| Self::new(config))?.inspect_err(go_on_without).ok()?
    }

    pub fn inform(&self, snapshot: &Snapshot, envelope: &Envelope, report: Report) -> Report {
        let recalling =
            self.history.recall(&self.store, &self.config.history, Seen { snapshot, envelope, report: &report });
        let recalled = self.runtime.block_on(recalling).inspect_err(go_on_without).ok();
        self.history.inform(snapshot, envelope, report, recalled.flatten())
    }
}

fn go_on_without(cause: &impl std::fmt::Display) {
    eprintln!("tacit: going on without the senders' history: {cause:#}");
}

fn import(config: &Config, paths: &[PathBuf]) -> Result<()> {
    ensure!(config.history.enabled, "`enabled` is false under [history] in tacit.toml");
    let (snapshot, context, now) = (Snapshot::load(config)?, Context::now(), Timestamp::now());
    let runtime = runtime()?;
    let store = runtime.block_on(Store::open(&config.store, &config.folder))?;
    let history = History::for_command(store.key());
    let work = |Stored { envelope, reading, .. }| {
        let date = reading.headings.first().and_then(|heading| Timestamp::from_second(heading.date?).ok());
        let report = screen(&snapshot, &envelope, reading, &context);
        let seen = Seen { snapshot: &snapshot, envelope: &envelope, report: &report };
        let at = date.filter(|date| date.as_second() < now.as_second() + DAY).map_or(UNDATED, |date| date.min(now));
        (String::new(), history.lesson(&config.history, seen, at))
    };
    let (mut imported, mut lessons, mut saved) = (Imported::default(), Vec::new(), Ok(()));
    let mut save =
        |lessons| runtime.block_on(history.import(&store, (&config.history, &snapshot), lessons, &mut imported));
    let (mut read, mut strange) = (0, 0);
    let walked = batch::for_each(paths, &config.limits, work, |lesson| {
        (read, strange) = (read + 1, strange + usize::from(lesson.is_none()));
        lessons.extend(lesson.filter(|_| saved.is_ok()));
        if lessons.len() == GATHERED {
            saved = save(std::mem::take(&mut lessons));
        }
    });
    saved?;
    save(lessons)?;
    runtime.block_on(store.close())?;
    let Imported { learned, senders, findings } = imported;
    let counts = [
        (strange, "Passed over, with no recipient or no sender in the organisation"),
        (read - strange - learned, "Passed over, as known already or older than what is kept"),
        (findings, "Findings for `tacit history unusual`"),
    ];
    let notes = counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{what}: {count}\n"));
    if read > 0 {
        print(format!("Messages learned: {learned}\nSenders: {}\n{}", senders.len(), String::from_iter(notes)))?;
    }
    walked
}

async fn list(config: &Config, closed: bool, format: Format) -> Result<()> {
    let findings = history::findings(&Store::open(&config.store, &config.folder).await?, !closed).await?;
    if !config.history.watches() {
        eprintln!("tacit: no sender is being watched; `unusual_senders` under [history] in tacit.toml turns that on");
    } else if findings.is_empty() && format == Format::Text {
        print("There are none.\n")?;
    }
    for Finding { id, sender, at, distance, reasons, closed, .. } in findings {
        print(match format {
            Format::Json => {
                let all = json!({"id": id, "sender": sender, "at": at, "distance": distance, "reasons": reasons, "closed": closed});
                format!("{all}\n")
            }
            Format::Text => {
                let closed = closed.map(|closing| format!(", {}", closing.name())).unwrap_or_default();
                let reasons = String::from_iter(reasons.iter().map(|reason| format!("  {reason}\n")));
                format!("{id}  {}  {at}  distance {distance:.1}{closed}\n{reasons}", printable(&sender))
            }
        })?;
    }
    Ok(())
}

//! `tacit audit`: the worklist, findings and the report from a terminal, and the simulation.

mod simulate;
mod view;

use std::io::{self, Write};

use anyhow::{Result, anyhow};
use jiff::Timestamp;

use super::held::minute;
use super::{Format, Outcome, Site, block_on, login, print, read, user};
use crate::audit::{self, Auditor, Audits, Finding, Type};
use crate::config::Config;
use crate::notify::count;
use crate::read::Reader;
use crate::screen::Snapshot;
use crate::store::Store;

/// Inspect a sample of the mail that was delivered on trust, and see where the violations are
#[derive(Debug, clap::Args)]
pub struct Audit {
    #[command(subcommand)]
    command: Command,
    #[arg(long, global = true, value_enum, default_value_t)]
    format: Format,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    #[command(flatten)]
    Work(Work),
    Simulate(simulate::Simulate),
}

#[derive(Debug, clap::Subcommand)]
enum Work {
    /// Print the worklist, drawing it first if the cycle has had its time
    Plan {
        /// Draw it from the mail so far, unless one is open
        #[arg(long)]
        now: bool,
    },
    /// Print a message of the worklist, unmasked, with its stated purpose. This is recorded
    Show {
        id: String,
        /// As it was sent, with its attachments
        #[arg(long)]
        raw: bool,
    },
    /// Record a finding on a message of the worklist, or a violation that was reported from outside
    Record {
        #[arg(required_unless_present = "outside", requires = "finding")]
        id: Option<String>,
        finding: Option<Finding>,
        /// A purpose, false_alarm, unusual_sender or log
        #[arg(long, value_name = "TYPE", conflicts_with = "id")]
        outside: Option<String>,
        /// For the record, so leave private details out
        #[arg(long)]
        note: Option<String>,
    },
    /// Close the worklist before its time: learn from its findings, and delete its messages
    Close,
    /// Show the last cycles' spending, and each type's weight and rate of violations
    Report,
}

impl Audit {
    pub fn run(self, site: &Site) -> Result<Outcome> {
        match self.command {
            Command::Simulate(simulate) => simulate.run(site, self.format)?,
            Command::Work(work) => {
                let config = site.config()?;
                let snapshot = Snapshot::load(&config)?;
                config.audit.check_types(&snapshot.ontology).map_err(anyhow::Error::msg)?;
                block_on(work.run(&config, &snapshot, self.format))?;
            }
        }
        Ok(Outcome::Fine)
    }
}

impl Work {
    async fn run(self, config: &Config, snapshot: &Snapshot, format: Format) -> Result<()> {
        let Snapshot { directory, ontology, .. } = snapshot;
        let store = Store::open(&config.store, &config.folder).await?;
        let (audits, time) = (Audits::new(&store, config), Timestamp::now());
        let address = format!("{}@{}", login(), config.domains.primary());
        let person = directory.by_login(&login()).or_else(|| directory.by_address(&address));
        let auditor = Auditor { name: user(), id: person.map(|person| directory.person(person).id()), directory };
        let say = |text: String| print(if format == Format::Text { text + "\n" } else { String::new() });
        match self {
            Self::Plan { now } => {
                audit::Gap::of(config, snapshot).into_iter().for_each(|gap| eprintln!("{gap}"));
                audits.advance(time).await?;
                if now && audits.worklist(time).await?.open.is_none() {
                    audits.draw(&auditor.name, time).await?;
                }
                let worklist = audits.worklist(time).await?;
                let (due, volume) = (minute(worklist.due), count(worklist.gathering.volume(), "message"));
                match &worklist.open {
                    Some(open) => say(format!("The worklist of cycle {}, which closes at {due}:", open.number))?,
                    None if config.audit.budget() == 0 => {}
                    None => eprintln!(
                        "No worklist is open. The next is drawn at {due}, or with --now, from {volume} so far."
                    ),
                }
                worklist.items.iter().try_for_each(|item| print(view::item(item, ontology, format)))?;
            }
            Self::Show { id, raw } => {
                let ((item, content), out) = (audits.open(&id, &auditor).await?, &mut io::stdout().lock());
                if item.is_cut {
                    eprintln!("There was room to keep only the start of this message.");
                }
                if raw {
                    return Ok(out.write_all(&content)?);
                }
                let reading = Reader::new(&config.limits).message(&content);
                if format == Format::Json {
                    let mut object = view::object(&item, ontology);
                    object["message"] = read::as_json(&reading);
                    return Ok(writeln!(out, "{object}")?);
                }
                writeln!(out, "{}", view::heading(&item, ontology))?;
                read::show(&reading, out)?;
            }
            Self::Record { id: Some(id), finding: Some(finding), note, .. } => {
                print(view::item(&audits.judge(&id, &auditor, finding, note.as_deref()).await?, ontology, format))?;
            }
            Self::Record { outside, note, .. } => {
                let of = Type::named(&outside.unwrap_or_default(), ontology).map_err(|cause| anyhow!(cause))?;
                audits.report_from_outside(of, &auditor.name, note.as_deref(), time).await?;
                say("Recorded. It counts when the cycle closes.".into())?;
            }
            Self::Close => {
                let open = audits.worklist(time).await?.open.ok_or(audit::Error::NotOpen)?;
                say(audits.close(open.number, &auditor, time).await?)?;
            }
            Self::Report => print(view::report(&audits.report().await?, format)?)?,
        }
        Ok(())
    }
}

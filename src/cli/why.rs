//! `tacit why`: what was decided about one message, and what became of it.

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use serde_json::json;

use super::held::{minute, page};
use super::{Format, Outcome, Site, block_on, print};
use crate::hold::{self, Desk};
use crate::notify::one_line;
use crate::store::{Detail, Event, Kind, Lookup, Store};

/// A client can use one Message-ID for any number of messages.
const MOST_ENTRIES: usize = 1000;

/// Say why a message was stopped, or would have been, and what became of it
#[derive(Debug, clap::Args)]
pub struct Why {
    /// Postfix's queue id, the Message-ID, or the id of waiting mail
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    id: String,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Why {
    pub fn run(self, site: &Site) -> Result<Outcome> {
        let config = site.config()?;
        block_on(async { self.tell(&Desk::open(config.into()).await?).await })
    }

    async fn tell(&self, desk: &Desk) -> Result<Outcome> {
        // Postfix's log has a colon after the id.
        let steps = trail(desk.store(), self.id.trim_end_matches(':')).await?;
        if steps.is_empty() {
            eprintln!("The record has nothing on it. It leaves out clean mail, inbound mail and mail that got 451.");
        }
        for step in &steps {
            match self.format {
                Format::Text => print(lines(step))?,
                Format::Json => print(format!("{}\n", object(step)))?,
            }
        }
        if let Some(last) = steps.last().filter(|_| self.format == Format::Text) {
            match desk.entry(&last.held_id).await {
                Err(hold::Error::Unknown(_)) => {}
                entry => print(format!("\n{}\n", page(&entry?)))?,
            }
        }
        Ok(if steps.iter().any(|step| step.verdict.stops()) { Outcome::Stopped } else { Outcome::Fine })
    }
}

/// Oldest first. The queue id of a resend leads on to the message that it joined.
async fn trail(store: &Store, reference: &str) -> Result<Vec<Event>> {
    let found = store.look_up(&Lookup { reference: Some(reference.into()), ..Lookup::default() }, MOST_ENTRIES).await?;
    let events: Vec<_> = store.events(&found).await?.into_iter().map(|(_, event)| event).collect();
    Ok(match events.first() {
        Some(first) if first.kind == Kind::Resent => store.story(&first.held_id).await?,
        _ => events,
    })
}

fn object(Event { at, kind, verdict, held_id, queue_id, detail, .. }: &Event) -> serde_json::Value {
    json!({ "at": at, "kind": kind.name(), "verdict": verdict, "id": held_id, "queue_id": queue_id, "detail": detail })
}

fn lines(Event { at, kind, verdict, held_id, queue_id, detail, .. }: &Event) -> String {
    fn list<'a>(items: impl IntoIterator<Item = &'a String>) -> String {
        items.into_iter().map(|item| one_line(item)).collect::<Vec<_>>().join(", ")
    }
    let Detail { sender, recipients, revision, held_back, rules, attributes, denied, actor, purpose, .. } = detail;
    let decided = [
        ("Verdict", held_back.map_or(verdict.to_string(), |would| format!("{would}, but delivered in monitor mode"))),
        ("Queue id", list([queue_id])),
        ("Id", held_id.clone()),
        ("From", list([sender])),
        ("Found", list(attributes)),
        ("Topics", list(detail.topics.keys())),
        ("At fault", list(denied)),
        ("Rules", if rules.is_empty() && !denied.is_empty() { "none allows it".into() } else { list(rules) }),
        ("Revision", revision.clone()),
    ];
    let done = [("To", list(recipients)), ("By", list(actor)), ("Purpose", list(purpose))];
    let fields = decided.iter().filter(|_| *kind == Kind::Screened).chain(&done).filter(|(_, value)| !value.is_empty());
    fields.fold(format!("{} {}\n", minute(*at), kind.name()), |text, (name, value)| {
        text + &format!("  {name:10}{value}\n")
    })
}

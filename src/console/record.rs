//! The record: its entries, its check, and the reports that are drawn from it.

use askama::Template;
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;

use super::guard::User;
use super::page::{self, Failure, Fields, Page, Result, download, words};
use super::{Console, State};
use crate::disclosure::{self, Delivered, Line, Subject};
use crate::notify::one_line;
use crate::store::{Anchor, Event, Kind, Lookup, Verified};

const PAGE: usize = 50;
/// Lines on a page, and in a file. The command has no limit.
const MOST_SHOWN: usize = 2000;
const MOST_SAVED: usize = 200_000;

#[derive(Template)]
#[template(path = "record.html", config = "src/console/askama.toml")]
struct Record {
    user: User,
    fields: Fields,
    events: Vec<(i64, Event)>,
    older: Option<String>,
    verified: Option<Verified>,
}

#[derive(Template)]
#[template(path = "report.html", config = "src/console/askama.toml")]
struct Report {
    title: &'static str,
    /// What it covers, as name and value.
    scope: Vec<(&'static str, String)>,
    /// Each with its owner's name.
    lines: Vec<(Line, String)>,
    is_of_one_person: bool,
    is_cut: bool,
    csv: String,
}

impl Event {
    /// What an entry says beyond who did what.
    pub(super) fn remark(&self) -> String {
        let detail = &self.detail;
        let topics = detail.topics.keys().map(|name| format!("topic {name}"));
        let attributes = Vec::from_iter(detail.attributes.iter().map(|name| words(name)).chain(topics)).join(", ");
        let to = match &detail.recipients[..] {
            [] => String::new(),
            [only] => format!("to {only}"),
            [first, rest @ ..] => format!("to {first} and {} more", rest.len()),
        };
        let purpose = detail.purpose.as_ref().map(|purpose| format!("for {}", words(purpose)));
        let pieces = [attributes, to].into_iter().chain(purpose).chain(detail.note.clone());
        one_line(&Vec::from_iter(pieces.filter(|piece| !piece.is_empty())).join(" "))
    }
}

fn lookup(fields: &Fields) -> Result<Lookup> {
    Ok(Lookup {
        reference: fields.optional("reference"),
        sender: fields.optional("sender"),
        days: fields.days()?,
        before: fields.get("before").parse().ok(),
        ..Lookup::default()
    })
}

impl Console {
    async fn record(&self, user: User, fields: Fields, verified: Option<Verified>) -> Result {
        let seqs = self.desk.store().look_up(&lookup(&fields)?, PAGE + 1).await?;
        let older = (seqs.len() > PAGE).then(|| fields.with("/record", "before", seqs[PAGE - 1]));
        let mut events = self.desk.store().events(&seqs[..seqs.len().min(PAGE)]).await?;
        events.reverse();
        Page::new("Record", &Record { user, fields, events, older, verified })
    }

    pub(super) fn name_of(&self, owner: &str) -> Option<String> {
        let live = self.live();
        let directory = &live.snapshot.directory;
        directory
            .by_id(owner)
            .or_else(|| directory.by_address(owner))
            .map(|person| directory.person(person).full_name())
    }

    async fn report(&self, user: &User, subject: Subject, fields: &Fields) -> Result<Response> {
        let is_of_one_person = matches!(subject, Subject::Accounting(..));
        let (title, name) = if is_of_one_person {
            ("Accounting of disclosures", "disclosures")
        } else {
            ("Incident report", "incidents")
        };
        let most = if fields.get("format") == "csv" { MOST_SAVED } else { MOST_SHOWN };
        let mut lines = disclosure::report(self.desk.store(), &subject, most, &user.id).await?;
        let is_cut = lines.len() > most;
        if most == MOST_SAVED {
            if is_cut {
                return Err(Failure::Invalid(format!(
                    "That is over {most} lines. Choose fewer days, or use `tacit record {name}`."
                )));
            }
            let mut csv = Vec::new();
            disclosure::write_csv(lines, &mut csv).map_err(anyhow::Error::from)?;
            return Ok(download(&format!("{name}.csv"), "text/csv; charset=utf-8", csv));
        }
        lines.truncate(most);
        let person = fields.optional("person").map(|who| match self.name_of(&who) {
            Some(name) => format!("{name} ({who})"),
            None => format!("{who}, who is not in the directory"),
        });
        let given = [("Message", "reference"), ("Sender", "sender"), ("From", "from"), ("Until", "until")];
        let given = given.map(|(label, field)| (label, fields.optional(field)));
        let drawn = ("Drawn up", Some(format!("{} by {}", page::minute(Timestamp::now()), user.name)));
        let scope = [("Person", person)].into_iter().chain(given).chain([drawn]);
        let named = |line: Line| {
            let name = self.name_of(&line.owner).unwrap_or_default();
            (line, name)
        };
        let report = Report {
            scope: scope.filter_map(|(label, value)| Some((label, value?))).collect(),
            lines: lines.into_iter().map(named).collect(),
            csv: fields.with(&format!("/record/{name}"), "format", "csv"),
            title,
            is_of_one_person,
            is_cut,
        };
        Ok(Page::new(title, &report)?.into_response())
    }
}

pub async fn show(console: State, user: User, fields: Fields) -> Result {
    console.record(user, fields, None).await
}

pub async fn verify(console: State, user: User, fields: Fields) -> Result {
    let anchor = fields.optional("anchor").map(|text| text.parse::<Anchor>()).transpose();
    let anchor = anchor.map_err(|cause| Failure::Invalid(crate::notify::sentence(cause)))?;
    let verified = console.desk.store().verify(anchor.as_ref()).await?;
    console.record(user, Fields::default(), Some(verified)).await
}

pub async fn incidents(console: State, user: User, fields: Fields) -> Result<Response> {
    console.report(&user, Subject::Incidents(lookup(&fields)?), &fields).await
}

pub async fn disclosures(console: State, user: User, fields: Fields) -> Result<Response> {
    let who = fields.optional("person").ok_or(Failure::NotFound("Name a person, by id or address.".into()))?;
    let names = disclosure::names(&console.live().snapshot.directory, &who);
    console.report(&user, Subject::Accounting(names, fields.days()?), &fields).await
}

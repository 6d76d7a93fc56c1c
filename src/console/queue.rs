//! The queue: stopped mail, searched and filtered, and settled many at a time.

use std::collections::BTreeSet;

use askama::Template;
use axum::response::Response;
use clap::ValueEnum;

use super::State;
use super::guard::User;
use super::page::{self, Failure, Fields, Page, Result, go, own_path, words};
use crate::hold::{self, Action, Entry, Finding, Recipients, Search};
use crate::notify::{count, one_line};
use crate::store::Shelf;

const PAGE: usize = 50;

const SHELVES: [(Shelf, &str); 6] = [
    (Shelf::Review, "For review"),
    (Shelf::Sender, "With the sender"),
    (Shelf::Expired, "Expired"),
    (Shelf::Released, "Released"),
    (Shelf::FalseAlarm, "Declared false alarms"),
    (Shelf::Discarded, "Refused or cancelled"),
];

#[derive(Template)]
#[template(path = "queue.html", config = "src/console/askama.toml")]
struct Queue {
    user: User,
    fields: Fields,
    shelves: Vec<ShelfLink>,
    attributes: Vec<String>,
    rows: Vec<Row>,
    /// Whether what is on this shelf can still be released or refused.
    is_open: bool,
    is_filtered: bool,
    marked: usize,
    first: usize,
    total: usize,
    here: String,
    previous: Option<String>,
    next: Option<String>,
}

struct ShelfLink {
    label: &'static str,
    address: String,
    count: Option<usize>,
    is_current: bool,
}

struct Row {
    entry: Entry,
    is_own: bool,
    /// The first recipient, of those at fault if any is.
    recipient: String,
    labels: BTreeSet<String>,
}

impl Row {
    fn new(entry: Entry, is_own: bool) -> Self {
        let case = &entry.case;
        let mut recipients = case.envelope.recipients.iter();
        let recipient = recipients.clone().find(|address| !case.permitted.contains(address)).or(recipients.next());
        let unread = case.grounds.iter().any(|ground| !ground.unread.is_empty()).then(|| "unread part".into());
        let labels = case.findings.iter().map(|finding| words(&finding.attribute)).chain(unread).collect();
        Self { recipient: recipient.map(|address| one_line(address)).unwrap_or_default(), labels, entry, is_own }
    }
}

fn search(fields: &Fields) -> Result<Search> {
    let shelf = fields.optional("view").map(|name| Shelf::from_str(&name, true)).transpose();
    Ok(Search {
        shelf: shelf.map_err(|_| Failure::NotFound("There is no such view.".into()))?.unwrap_or_default(),
        days: fields.days()?,
        sender: fields.get("sender").into(),
        recipient: fields.get("recipient").into(),
        attribute: fields.get("attribute").into(),
    })
}

pub async fn list(console: State, user: User, fields: Fields) -> Result {
    let (live, store, search) = (console.live(), console.desk.store(), search(&fields)?);
    let mut ids = console.desk.search(&search).await?;
    let is_open = matches!(search.shelf, Shelf::Review | Shelf::Sender | Shelf::Expired);
    if !is_open {
        ids.reverse();
    }
    let pages = ids.len().div_ceil(PAGE).max(1);
    let number = fields.get("page").parse().unwrap_or(1).clamp(1, pages);
    let first = (number - 1) * PAGE;
    let entries: Vec<Entry> = store.many_held(&ids[first..ids.len().min(first + PAGE)]).await?;

    let mut shelves = Vec::new();
    for (shelf, label) in SHELVES {
        let count =
            if matches!(shelf, Shelf::Review | Shelf::Sender) { Some(store.count_on(shelf).await?) } else { None };
        let name = shelf.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
        shelves.push(ShelfLink {
            label,
            address: fields.with("/queue", "view", name),
            count,
            is_current: shelf == search.shelf,
        });
    }
    let ontology = &live.snapshot.ontology;
    let row = |entry| {
        let is_own = user.sent(&entry, &live);
        Row::new(entry, is_own)
    };
    let queue = Queue {
        rows: entries.into_iter().map(row).collect(),
        attributes: ontology
            .attributes()
            .map(|id| ontology.attribute_name(id))
            .chain([Finding::TOPIC])
            .map(Into::into)
            .collect(),
        is_filtered: ["sender", "recipient", "attribute", "from", "until"]
            .iter()
            .any(|name| !fields.get(name).is_empty()),
        here: fields.with("/queue", "page", number),
        previous: (number > 1).then(|| fields.with("/queue", "page", number - 1)),
        next: (number < pages).then(|| fields.with("/queue", "page", number + 1)),
        marked: store.marked().await?.len(),
        total: ids.len(),
        first,
        is_open,
        shelves,
        fields,
        user,
    };
    Page::new("Queue", &queue)
}

/// What a reviewer's button asks for.
pub fn action(fields: &Fields) -> Result<Action> {
    match fields.get("action") {
        "release" => Ok(Action::Release(Recipients::All)),
        "release-permitted" => Ok(Action::Release(Recipients::Permitted)),
        "release-chosen" if fields.all("to").next().is_none() => {
            Err(Failure::Invalid("Tick at least one recipient.".into()))
        }
        "release-chosen" => Ok(Action::Release(Recipients::Only(fields.all("to").map(Into::into).collect()))),
        "refuse" => Ok(Action::Discard { note: fields.optional("note") }),
        _ => Err(Failure::Invalid("Choose to release or to refuse.".into())),
    }
}

pub fn done(action: &Action, messages: usize) -> String {
    let verb = if matches!(action, Action::Release(_)) { "Released" } else { "Refused" };
    format!("{verb} {}.", count(messages, "message"))
}

/// Each message is settled on its own, so one that cannot be does not keep the others.
pub async fn settle(console: State, user: User, fields: Fields) -> Result<Response> {
    let (live, action, back) = (console.live(), action(&fields)?, own_path(fields.get("back")).unwrap_or("/queue"));
    let ids: Vec<String> = fields.all("id").map(Into::into).collect();
    if ids.is_empty() || ids.len() > PAGE {
        return Ok(go(back, format!("Tick from 1 to {PAGE} messages first.")));
    }
    let (mut settled, mut reasons) = (0, BTreeSet::new());
    for id in &ids {
        let reviewed = match console.desk.entry(id).await {
            Ok(entry) if user.sent(&entry, &live) => {
                reasons.insert("nobody reviews their own message".into());
                continue;
            }
            _ => console.desk.review(id, &user.id, action.clone()).await,
        };
        match reviewed {
            Ok(_) => settled += 1,
            Err(hold::Error::Unknown(_)) => drop(reasons.insert("the message is no longer kept".into())),
            Err(error @ (hold::Error::Store(_) | hold::Error::Notice(_))) => return Err(error.into()),
            Err(error) => drop(reasons.insert(error.to_string())),
        }
    }
    let mut news = done(&action, settled);
    if settled < ids.len() {
        news += &format!(" Skipped {}: {}.", ids.len() - settled, Vec::from_iter(reasons).join("; "));
    }
    Ok(go(back, news))
}

//! One stopped message: what it says, why each recipient may or may not have it, and the reviewer's decision.

use std::collections::BTreeSet;
use std::sync::Arc;

use askama::Template;
use axum::extract::Path;
use axum::response::Response;

use super::content::Content;
use super::guard::User;
use super::page::{self, Failure, Fields, Page, Result, aside, download, go, own_path, words};
use super::{Console, State, queue};
use crate::hold::{Case, Entry};
use crate::notify::one_line;
use crate::store::{Event, Kind, Mark, State as Standing, Truth};

#[derive(Template)]
#[template(path = "message.html", config = "src/console/askama.toml")]
struct Message {
    user: User,
    entry: Entry,
    subject: String,
    content: Content,
    recipients: Vec<Recipient>,
    marks: Vec<Mark>,
    attributes: Vec<String>,
    story: Vec<Event>,
    /// Whether it can be refused, and whether it can be released.
    is_open: bool,
    can_release: bool,
    /// The policy has changed since it was stopped.
    is_stale: bool,
    back: String,
}

impl Message {
    fn is_marked(&self, value: &str) -> bool {
        self.marks.iter().any(|mark| mark.value == value)
    }
}

struct Recipient {
    address: String,
    /// What the directory says of them.
    who: String,
    is_permitted: bool,
    reasons: BTreeSet<String>,
    is_delivered: bool,
    refusal: Option<String>,
}

impl Console {
    /// The entry, unless the user is its sender.
    pub(super) async fn reviewable(&self, user: &User, id: &str) -> Result<Entry> {
        let entry = self.desk.entry(id).await?;
        if user.sent(&entry, &self.live()) {
            return Err(Failure::Forbidden("You sent this message, so another reviewer has to look at it.".into()));
        }
        Ok(entry)
    }

    /// What the directory says of a recipient.
    pub(super) fn who(&self, address: &str) -> String {
        let live = self.live();
        let (directory, ontology) = (&live.snapshot.directory, &live.snapshot.ontology);
        match directory.by_address(address).map(|id| directory.person(id)) {
            Some(person) => {
                let roles = person.roles().iter().map(|&role| words(ontology.role_name(role)));
                [person.full_name()].into_iter().chain(roles).collect::<Vec<_>>().join(", ")
            }
            None if directory.is_list(address) => "A list, permitted only if every member is".into(),
            None if live.config.domains.has_address(address) => "Not in the directory".into(),
            None => "Outside the organisation".into(),
        }
    }

    fn recipients(&self, case: &Case) -> Vec<Recipient> {
        let recipient = |address: &String| {
            let is_permitted = case.permitted.contains(address);
            let denials = case.findings.iter().flat_map(|finding| &finding.denials);
            let denials = denials.filter(|denial| denial.recipients.contains(address)).map(|denial| &denial.reason);
            let unread = case.grounds.iter().filter(|ground| !is_permitted && !ground.unread.is_empty());
            Recipient {
                who: self.who(address),
                reasons: denials.chain(unread.map(|ground| &ground.reason)).cloned().collect(),
                is_delivered: case.delivered.contains(address),
                refusal: case.refused.get(address).cloned(),
                address: address.clone(),
                is_permitted,
            }
        };
        case.envelope.recipients.iter().map(recipient).collect()
    }
}

pub async fn show(console: State, user: User, Path(id): Path<String>, fields: Fields) -> Result {
    let entry = console.reviewable(&user, &id).await?;
    let (live, store, report) = (console.live(), console.desk.store(), console.examiner(&user).open(&entry).await?);
    let (ontology, is_stale) =
        (Arc::clone(&live.snapshot.ontology), live.snapshot.policy.revision() != entry.case.revision);
    let subject = report.reading.headings.first().map(|heading| one_line(&heading.subject)).unwrap_or_default();
    let content = aside(move || Content::new(&live.snapshot, &report)).await?;
    let mut story = store.story(&id).await?;
    story.dedup_by(|one, other| one.kind == other.kind && one.detail == other.detail);
    let is_open = matches!(entry.state, Standing::Waiting | Standing::Expired);
    let message = Message {
        marks: store.marks(&id).await?,
        attributes: ontology.attributes().map(|id| ontology.attribute_name(id).into()).collect(),
        story,
        recipients: console.recipients(&entry.case),
        can_release: is_open || entry.state == Standing::Released && !entry.case.refused.is_empty(),
        back: own_path(fields.get("back")).unwrap_or("/queue").into(),
        user,
        entry,
        subject,
        content,
        is_open,
        is_stale,
    };
    Page::new(format!("Message {id}"), &message)
}

pub async fn settle(console: State, user: User, Path(id): Path<String>, fields: Fields) -> Result<Response> {
    console.reviewable(&user, &id).await?;
    let action = queue::action(&fields)?;
    console.desk.review(&id, &user.id, action.clone()).await?;
    Ok(go(own_path(fields.get("back")).unwrap_or("/queue"), queue::done(&action, 1)))
}

/// For the parts that tacit could not read.
pub async fn original(console: State, user: User, Path(id): Path<String>) -> Result<Response> {
    let entry = console.reviewable(&user, &id).await?;
    let bytes = console.desk.open_message(&id, &user.id).await?;
    Ok(download(&format!("{}.eml", entry.id), "application/octet-stream", bytes))
}

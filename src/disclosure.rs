//! The two reports that are drawn from the record: incidents, and the accounting of one person's disclosures.

use std::collections::BTreeSet;
use std::io::Write;

use jiff::Timestamp;
use serde::Serialize;

use crate::directory::Directory;
use crate::policy::Verdict;
use crate::read::text::printable;
use crate::store::{self, Days, Disclosure, Event, Kind, Lookup, Store};

/// One owner's data to one recipient in one message.
#[derive(Debug, Clone, Serialize)]
pub struct Line {
    pub time: Timestamp,
    /// The waiting message's id, or else the queue id.
    pub reference: String,
    pub message_id: String,
    pub sender: String,
    /// Empty where the message does not single them out.
    pub owner: String,
    pub attributes: String,
    pub recipient: String,
    pub permitted: bool,
    pub delivered: Delivered,
    pub verdict: Verdict,
    pub released_by: String,
    pub purpose: String,
    pub revision: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Delivered {
    Yes,
    No,
    /// It waits, or is in the outbox.
    Pending,
}

#[derive(Debug, Clone)]
pub enum Subject {
    /// What the policy did not permit or, where the lookup names one message, all that it held.
    Incidents(Lookup),
    /// Of the person who has these [`names`].
    Accounting(BTreeSet<String>, Days),
}

/// Every name under which the record may have a person. They need not be in the directory any more.
pub fn names(directory: &Directory, who: &str) -> BTreeSet<String> {
    let person = directory.by_id(who).or_else(|| directory.by_address(who)).map(|id| directory.person(id));
    let known = person.into_iter().flat_map(|person| person.emails().chain([person.id()]));
    known
        .chain([who])
        .flat_map(|name| [name.into()].into_iter().chain(name.contains('@').then(|| name.to_lowercase())))
        .collect()
}

/// A report's lines, newest first. It stops once it has more than `most`. That `actor` asked is recorded.
pub async fn report(store: &Store, subject: &Subject, most: usize, actor: &str) -> store::Result<Vec<Line>> {
    let (title, lookups) = match subject {
        Subject::Incidents(lookup) => {
            ("incident report", vec![Lookup { of_note: lookup.reference.is_none(), ..lookup.clone() }])
        }
        Subject::Accounting(names, days) => {
            let lookup = |name: &String| Lookup { owner: Some(name.clone()), days: *days, ..Lookup::default() };
            ("accounting of disclosures", names.iter().map(lookup).collect())
        }
    };
    let mut change = store.change().await?;
    // It does not say whose, as that would outlive their erasure.
    change.record(&[Event::act(Kind::Reported, actor, Some(title.into()))]).await?;
    change.commit().await?;
    let mut lines = Vec::new();
    for lookup in lookups {
        lines.extend(gather(store, Lookup { kind: Some(Kind::Screened), ..lookup }, most).await?);
    }
    lines.sort_by_key(|line| std::cmp::Reverse(line.time));
    Ok(lines)
}

/// The lines of the entries that a lookup finds, newest first. With a topic, they are of that alone.
pub async fn gather(store: &Store, lookup: Lookup, most: usize) -> store::Result<Vec<Line>> {
    let mut lines = Vec::new();
    for seqs in store.look_up(&lookup, usize::MAX).await?.chunks(200) {
        for (seq, event) in store.events(seqs).await?.into_iter().rev() {
            let mut disclosures = Vec::new();
            if lookup.topic.is_none() {
                disclosures = store.disclosures(seq, lookup.owner.as_deref()).await?;
                disclosures.sort_by(|one, other| one.owner.cmp(&other.owner));
                disclosures.extend(event.detail.unidentified.clone().filter(|_| lookup.owner.is_none()));
            }
            disclosures.extend(of_topics(&event, &lookup));
            let story = if event.held_id.is_empty() { Vec::new() } else { store.story(&event.held_id).await? };
            for disclosure in &disclosures {
                let wanted =
                    event.detail.recipients.iter().filter(|to| !lookup.of_note || disclosure.denied.contains(*to));
                lines.extend(wanted.map(|recipient| line(&event, &story, disclosure, recipient)));
                if lines.len() > most {
                    return Ok(lines);
                }
            }
        }
    }
    Ok(lines)
}

/// A topic is nobody's own data.
fn of_topics<'a>(event: &'a Event, lookup: &'a Lookup) -> impl Iterator<Item = Disclosure> {
    let is_wanted = |name: &str| lookup.topic.iter().all(|wanted| wanted.to_lowercase() == name.to_lowercase());
    let topics = event.detail.topics.iter().filter(move |(name, _)| lookup.owner.is_none() && is_wanted(name));
    topics.map(|(name, denied)| Disclosure {
        owner: String::new(),
        attributes: [format!("topic {name}")].into(),
        denied: denied.iter().cloned().collect(),
    })
}

fn line(event: &Event, story: &[Event], disclosure: &Disclosure, recipient: &str) -> Line {
    let names = |step: &Event| step.detail.recipients.iter().any(|to| to.eq_ignore_ascii_case(recipient));
    let is_release = |step: &Event| matches!(step.kind, Kind::Approved | Kind::FalseAlarm);
    let is_fate = |step: &&Event| {
        is_release(step)
            || matches!(step.kind, Kind::Discarded | Kind::Expired)
            || step.kind == Kind::Refused && names(step)
    };
    let delivered = match story.iter().rfind(is_fate) {
        _ if !event.verdict.stops() || story.iter().any(|step| step.kind == Kind::Delivered && names(step)) => {
            Delivered::Yes
        }
        Some(last) if is_release(last) && names(last) => Delivered::Pending,
        None if event.verdict != Verdict::Reject => Delivered::Pending,
        _ => Delivered::No,
    };
    let release = story.iter().rfind(|step| is_release(step) && names(step));
    let purpose = |step: &Event| {
        if step.kind == Kind::FalseAlarm { Some("false alarm".into()) } else { step.detail.purpose.clone() }
    };
    Line {
        time: event.at,
        reference: event.reference().into(),
        message_id: event.detail.message_id.clone().unwrap_or_default(),
        sender: event.detail.sender.clone(),
        owner: disclosure.owner.clone(),
        attributes: Vec::from_iter(disclosure.attributes.iter().map(String::as_str)).join("; "),
        recipient: recipient.into(),
        permitted: !disclosure.denied.contains(recipient),
        delivered,
        verdict: event.verdict,
        released_by: release.and_then(|step| step.detail.actor.clone()).unwrap_or_default(),
        purpose: release.and_then(purpose).unwrap_or_default(),
        revision: event.detail.revision.clone(),
    }
}

const COLUMNS: &str = "time,reference,message_id,sender,owner,attributes,recipient,permitted,delivered,verdict,released_by,purpose,revision";

pub fn write_csv(lines: Vec<Line>, mut out: impl Write) -> csv::Result<()> {
    // Written apart, so that a report with no lines has it too.
    writeln!(out, "{COLUMNS}")?;
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    for mut line in lines {
        let Line { reference, message_id, sender, owner, recipient, released_by, .. } = &mut line;
        for cell in [reference, message_id, sender, owner, recipient, released_by] {
            *cell = as_text(cell);
        }
        writer.serialize(line)?;
    }
    Ok(writer.flush()?)
}

/// A spreadsheet would run a cell that starts like a formula, and some split cells at `;` or a tab too.
fn as_text(cell: &str) -> String {
    let guard = |piece: &str| {
        let is_formula = piece.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']);
        format!("{}{piece}", if is_formula { "'" } else { "" })
    };
    printable(cell).split_inclusive([';', '\t']).map(guard).collect()
}

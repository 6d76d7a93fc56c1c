//! One stopped message in its sender's terms: where it stands, why, and what they can do. The text and the HTML of a
//! notice and the sender's page all show this. It comes from a [`Case`], which holds no value and nothing from the
//! directory.

use std::fmt;

use super::wording::{MOST, addresses, day, one_line, sentence};
use crate::hold::{Case, Choice, Entry, Finding};
use crate::policy::Verdict;
use crate::store::State;

pub struct Summary {
    pub id: String,
    pub subject: String,
    pub to: String,
    pub standing: String,
    pub account: Account,
    pub offers: Vec<Offer>,
    /// Why a choice that they might expect is missing.
    pub hints: Vec<String>,
}

/// Why a message was stopped.
pub struct Account {
    pub groups: Vec<Group>,
    /// Each with the unread parts that it is about.
    pub remarks: Vec<(String, Vec<String>)>,
}

/// Findings that are denied alike, as in a table, with the reasons said once.
pub struct Group {
    pub quotes: Vec<Quote>,
    /// Who may not have them, and why.
    pub denials: Vec<(String, String)>,
}

pub struct Quote {
    pub what: String,
    pub place: String,
    pub excerpt: String,
}

#[derive(Clone)]
pub struct Offer {
    pub choice: Choice,
    pub label: &'static str,
    pub detail: String,
}

impl Summary {
    pub fn of(entry: &Entry) -> Self {
        let case = &entry.case;
        let (offers, hints) = match (entry.state, entry.verdict) {
            (State::Waiting, Verdict::Warn) => (offers(case), hints(case)),
            (State::Waiting, _) => (vec![Offer::new(Choice::Cancel)], Vec::new()),
            _ => Default::default(),
        };
        Self {
            id: entry.id.clone(),
            subject: if case.subject.is_empty() { "(no subject)".into() } else { case.subject.clone() },
            to: addresses(&case.envelope.recipients),
            standing: standing(entry),
            account: Account::of(case),
            offers,
            hints,
        }
    }
}

fn standing(entry: &Entry) -> String {
    let (case, until) = (&entry.case, day(entry.due));
    match entry.state {
        State::Waiting if entry.verdict == Verdict::Warn => {
            format!("It waits for your choice. If you do nothing, it expires unsent on {until}.")
        }
        State::Waiting => format!(
            "A reviewer has been asked to look at it, and only a reviewer can send it. Otherwise it expires on {until}."
        ),
        State::Releasing => "It is on its way.".into(),
        State::Released => {
            let left: Vec<_> =
                case.envelope.recipients.iter().filter(|to| !case.delivered.contains(to)).cloned().collect();
            let rest =
                if left.is_empty() { String::new() } else { format!(" It was not sent to {}.", addresses(&left)) };
            format!("It was sent to {}.{rest}", addresses(&case.delivered))
        }
        State::Discarded => "Nobody has received it, and nobody will.".into(),
        State::Expired => format!("It has expired. A reviewer can recover it until {until}."),
    }
}

impl Offer {
    fn new(choice: Choice) -> Self {
        let (label, detail) = match choice {
            Choice::SendToPermitted => ("Send to permitted recipients only", "Drops those who may not have it."),
            Choice::SendToAll { .. } => ("Send to everyone", ""),
            Choice::Cancel => ("Cancel the message", "Nobody gets it. You can correct it and send it again."),
            Choice::AskReviewer => ("Ask a reviewer", "They can read the message, and decide."),
            Choice::FalseAlarm => {
                ("Declare a false alarm", "It holds nothing private. It goes to everyone, and your claim is recorded.")
            }
        };
        Self { choice, label, detail: detail.into() }
    }

    pub fn purpose(&self) -> Option<&str> {
        if let Choice::SendToAll { purpose } = &self.choice { Some(purpose) } else { None }
    }

    /// What can be chosen for any of these messages.
    pub fn for_any<'a>(summaries: impl IntoIterator<Item = &'a Summary>) -> Vec<Self> {
        let mut any: Vec<Self> = Vec::new();
        for offer in summaries.into_iter().flat_map(|summary| &summary.offers) {
            if any.iter().all(|known| known.choice != offer.choice) {
                any.push(if offer.purpose().is_some() { offer.clone() } else { Self::new(offer.choice.clone()) });
            }
        }
        any.sort_by(|one, other| one.choice.cmp(&other.choice));
        any
    }
}

fn offers(case: &Case) -> Vec<Offer> {
    let permitted = (!case.permitted.is_empty()).then(|| {
        let mut detail = format!("Only these may have it: {}.", addresses(&case.permitted));
        if !case.lists.is_empty() {
            detail += &format!(" A list is dropped whole, so nobody gets it through {}.", addresses(&case.lists));
        }
        Offer { detail, ..Offer::new(Choice::SendToPermitted) }
    });
    let purposes = case.purposes.iter().map(|purpose| Offer {
        detail: sentence(&purpose.label),
        ..Offer::new(Choice::SendToAll { purpose: purpose.name.clone() })
    });
    let always = [Choice::Cancel, Choice::AskReviewer, Choice::FalseAlarm].map(Offer::new);
    permitted.into_iter().chain(purposes).chain(always).collect()
}

fn hints(case: &Case) -> Vec<String> {
    let list = (case.permitted.is_empty() && !case.lists.is_empty()).then(|| {
        format!("{} is permitted only if all its members are, so write to people one by one.", addresses(&case.lists))
    });
    let privilege = "Your role does not let you release this for a purpose. A reviewer can.";
    list.into_iter().chain(case.purposes.is_empty().then(|| privilege.into())).collect()
}

impl Account {
    pub fn of(case: &Case) -> Self {
        let groups: Vec<_> = case.findings.chunk_by(|one, next| one.denials == next.denials).map(Group::of).collect();
        let mut remarks = Vec::new();
        if case.unlisted > 0 {
            remarks.push((format!("There are at least {} more.", case.unlisted), Vec::new()));
        }
        if case.exposed_owners > MOST {
            remarks.push((format!("In all, it concerns {} people.", case.exposed_owners), Vec::new()));
        }
        for ground in &case.grounds {
            let parts = ground.unread.iter().map(|(part, cause)| format!("{part}: {cause}"));
            remarks.push((sentence(&ground.reason), parts.collect()));
        }
        remarks.extend(case.questions.iter().map(|question| (one_line(&question.to_string()), Vec::new())));
        Self { groups, remarks }
    }
}

impl Group {
    fn of(alike: &[Finding]) -> Self {
        let quote = |Finding { attribute, called, place, excerpt, .. }: &Finding| {
            let about = called.as_ref().map(|called| format!(" of \"{called}\"")).unwrap_or_default();
            let what = format!("The {}{about}", attribute.replace('_', " "));
            Quote { what, place: place.clone(), excerpt: excerpt.clone() }
        };
        let denials = alike.iter().take(1).flat_map(|finding| &finding.denials);
        Self {
            quotes: alike.iter().map(quote).collect(),
            denials: denials.map(|denial| (addresses(&denial.recipients), sentence(&denial.reason))).collect(),
        }
    }
}

/// Paragraphs, each followed by an empty line.
impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.groups.is_empty() {
            writeln!(f, "It holds private information that not every recipient may receive:\n")?;
        }
        for Group { quotes, denials } in &self.groups {
            for Quote { what, place, excerpt } in quotes {
                writeln!(f, "* {what} ({place}):\n      {excerpt}")?;
            }
            for (recipients, reason) in denials {
                writeln!(f, "\n  Not for {recipients}.\n  {reason}")?;
            }
            writeln!(f)?;
        }
        for (remark, parts) in &self.remarks {
            writeln!(f, "{remark}")?;
            parts.iter().try_for_each(|part| writeln!(f, "    {part}"))?;
            writeln!(f)?;
        }
        Ok(())
    }
}

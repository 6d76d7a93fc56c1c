//! What was released once, so that nobody is asked about it again: not in the same thread, and not when a mailing
//! list sends it on. It holds hashes of the facts, and no value.

use std::collections::BTreeSet;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::directory::{Directory, Member, address};
use crate::envelope::Envelope;
use crate::extract::{Fact, Owner};
use crate::policy::{Decision, Message, Verdict};
use crate::read::{Heading, Reading, Unread};
use crate::screen::{Context, Report, Snapshot};
use crate::topic::Match;

/// A message with more facts is not remembered.
const MOST_FACTS: usize = 5000;
/// How far up a thread a confirmation is looked for, besides at its start.
const MOST_ANCESTORS: usize = 20;

type Print = u64;

/// What a stopped message would disclose, and to whom.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Prints {
    /// The Message-ID that its thread began with, if it is a reply.
    root: Option<String>,
    facts: BTreeSet<Print>,
    /// The facts as the text puts them, and the unread parts. These do not depend on who sends it to whom.
    wording: BTreeSet<Print>,
    /// Those at fault.
    recipients: BTreeSet<(Print, Print)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Confirmation {
    pub held_id: String,
    pub message_id: String,
    /// With the recipients that it was released to.
    pub envelope: Envelope,
    pub purpose: Option<String>,
    pub by_reviewer: bool,
    pub prints: Prints,
}

impl Prints {
    pub fn of(snapshot: &Snapshot, Report { reading, facts, topics, decision, .. }: &Report) -> Self {
        if facts.len() + reading.unread.len() > MOST_FACTS {
            return Self::default();
        }
        let topics = || topics.iter().map(|found| as_matched(reading, found));
        let wording = facts.iter().map(|fact| as_worded(snapshot, fact)).chain(topics());
        let recipients = decision.denied.iter().map(|to| reach(&snapshot.directory, to));
        Self {
            root: reading.headings.first().and_then(|heading| heading.references.first().cloned()),
            facts: facts.iter().map(|fact| as_meant(snapshot, fact)).chain(topics()).collect(),
            wording: wording.chain(reading.unread.iter().map(as_unread)).collect(),
            recipients: recipients.collect(),
        }
    }

    pub fn released_to(mut self, recipients: &[String]) -> Self {
        let released: HashSet<_> = recipients.iter().map(|to| print([to.as_str()])).collect();
        self.recipients.retain(|(address, _)| released.contains(address));
        self
    }
}

impl Confirmation {
    /// The Message-IDs to file it under.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.message_id).chain(&self.prints.root).map(String::as_str)
    }

    /// The Message-IDs to look under, for a message.
    pub fn keys_for(reading: &Reading) -> BTreeSet<&str> {
        let Some(Heading { message_id, references, .. }) = reading.headings.first() else { return BTreeSet::new() };
        let ancestors = references.iter().rev().take(MOST_ANCESTORS).chain(references.first());
        ancestors.chain(message_id).map(String::as_str).collect()
    }

    /// A purpose counts only while the sender may still name it.
    fn is_followed_by(&self, envelope: &Envelope, heading: &Heading, decision: &Decision) -> bool {
        envelope.has_sender_of(&self.envelope)
            && self.keys().any(|key| heading.references.iter().any(|reference| reference == key))
            && self.purpose.iter().all(|named| decision.purposes.iter().any(|purpose| purpose.name == *named))
    }

    /// Whether this is the released message on its way from a list, which may have tagged it and added a footer.
    fn is_resent_as(&self, snapshot: &Snapshot, envelope: &Envelope, report: &Report) -> bool {
        let Report { reading, decision, .. } = report;
        // An unread part is known only by its name, so nobody who logs in is believed about one.
        let is_a_program =
            envelope.login.is_none() || envelope.login != self.envelope.login && reading.unread.is_empty();
        let is_same = |heading: &Heading| heading.message_id.as_ref() == Some(&self.message_id);
        // A rule's hold gives way only to a reviewer, and only for a list of our own.
        let needs_reviewer = decision.grounds.iter().any(|ground| ground.verdict == Verdict::Hold);
        let is_cleared =
            |list: &&String| !needs_reviewer || self.by_reviewer && snapshot.policy.domains().has_address(list);
        let mut lists = self.envelope.recipients.iter().filter(is_cleared);
        reading.headings.first().is_some_and(is_same)
            && is_a_program
            && !envelope.sender.eq_ignore_ascii_case(&self.envelope.sender)
            && lists.any(|list| spreads(&snapshot.directory, list, envelope, decision))
            && self.has_all_at_fault(snapshot, report)
    }

    fn has_all_at_fault(&self, snapshot: &Snapshot, report: &Report) -> bool {
        let Report { reading, facts, topics, decision, habits, questions, .. } = report;
        let subject = |fact: &Fact| (fact.owner.clone(), fact.attribute);
        let at_fault: HashSet<_> = decision.violations.iter().map(|found| subject(&facts[found.fact])).collect();
        let is_partial = decision.violation_count > decision.violations.len();
        // History can stop facts that are no violation.
        let is_doubted = habits.unusual || !questions.is_empty();
        let facts = facts.iter().filter(|fact| is_partial || is_doubted || at_fault.contains(&subject(fact)));
        let mut wording = facts.map(|fact| as_worded(snapshot, fact)).chain(reading.unread.iter().map(as_unread));
        let had = |print| self.prints.wording.contains(&print);
        wording.all(had) && topics.iter().map(|found| as_matched(reading, found)).all(had)
    }
}

/// The earlier confirmation that answers for all that stops this message.
pub fn covering<'a>(
    snapshot: &Snapshot,
    envelope: &Envelope,
    report: &Report,
    context: &'a Context,
) -> Option<&'a Confirmation> {
    let resent = || context.confirmations.iter().find(|earlier| earlier.is_resent_as(snapshot, envelope, report));
    match report.decision.verdict {
        Verdict::Warn => resent().or_else(|| in_thread(snapshot, envelope, report, context)),
        Verdict::Hold => resent(),
        _ => None,
    }
}

/// The policy decides again, without the facts that each recipient at fault has had.
fn in_thread<'a>(
    snapshot: &Snapshot,
    envelope: &Envelope,
    Report { reading, facts, topics, decision, habits, .. }: &Report,
    context: &'a Context,
) -> Option<&'a Confirmation> {
    let heading = reading.headings.first()?;
    let thread = context.confirmations.iter().filter(|earlier| earlier.is_followed_by(envelope, heading, decision));
    let thread = Some(thread.collect::<Vec<_>>()).filter(|thread| !thread.is_empty())?;
    // For each recipient, the releases that reached them. Most recipients share theirs.
    let reaching = |to| (0..thread.len()).filter(|&at| thread[at].prints.recipients.contains(&to)).collect();
    let witnesses: BTreeSet<Vec<usize>> =
        decision.denied.iter().map(|to| reaching(reach(&snapshot.directory, to))).collect();
    let mut last = None;
    let mut is_new = |print: Print| {
        let witness = |some: &Vec<usize>| some.iter().map(|&at| thread[at]).find(|it| it.prints.facts.contains(&print));
        let found = witnesses.iter().map(witness).collect::<Option<Vec<_>>>();
        found.map(|found| last = found.last().copied()).is_none()
    };
    let facts: Vec<_> = facts.iter().filter(|fact| is_new(as_meant(snapshot, fact))).cloned().collect();
    let topics: Vec<_> = topics.iter().filter(|found| is_new(as_matched(reading, found))).cloned().collect();
    let message =
        Message { envelope, facts: &facts, topics: &topics, unread: &reading.unread, today: context.today, habits };
    last.filter(|_| !snapshot.policy.decide(&snapshot.directory, &message).verdict.stops())
}

/// Whether `list` leads to all those at fault. A list that the directory lacks is known by its bounce address.
fn spreads(directory: &Directory, list: &str, envelope: &Envelope, decision: &Decision) -> bool {
    if directory.members(list).is_some() {
        return decision.denied.iter().all(|to| directory.is_on_list(list, directory.by_address(to), to));
    }
    envelope.login.is_none() && directory.by_address(list).is_none() && takes_bounces(&envelope.sender, list)
}

/// As Mailman, Sympa, Majordomo, LISTSERV, ezmlm and mlmmj spell it.
fn takes_bounces(sender: &str, list: &str) -> bool {
    let (sender, list) = (address::normal(sender), address::normal(list));
    let Some(((user, host), (name, domain))) = sender.rsplit_once('@').zip(list.rsplit_once('@')) else { return false };
    let is_tag = |rest: &str| rest.is_empty() || rest.starts_with(['+', '-', '*']);
    let mut forms = ["-bounces", "+bounces", "-owner", "-return"].map(|end| format!("{name}{end}")).to_vec();
    forms.push(format!("owner-{name}"));
    host == domain && forms.iter().any(|form| user.strip_prefix(form).is_some_and(is_tag))
}

fn print<'a>(words: impl IntoIterator<Item = &'a str>) -> Print {
    let mut hasher = blake3::Hasher::new();
    for word in words {
        // Quoting wraps lines anew.
        word.split_whitespace().for_each(|piece| _ = hasher.update(piece.to_lowercase().as_bytes()));
        hasher.update(b"\0");
    }
    let mut bytes = [0; 8];
    hasher.finalize_xof().fill(&mut bytes);
    Print::from_le_bytes(bytes)
}

fn as_meant(snapshot: &Snapshot, fact: &Fact) -> Print {
    let (known, stranger) = match &fact.owner {
        Owner::Known(person) => (snapshot.directory.person(*person).id(), None),
        Owner::Unknown(stranger) => ("", stranger.address.as_deref().or(fact.called.as_deref())),
    };
    print([snapshot.ontology.attribute_name(fact.attribute), &fact.value, known, stranger.unwrap_or_default()])
}

fn as_worded(snapshot: &Snapshot, fact: &Fact) -> Print {
    print([snapshot.ontology.attribute_name(fact.attribute), &fact.value, fact.called.as_deref().unwrap_or_default()])
}

/// A release answers for a topic in the part where it stood, and not for a new attachment or a passage pasted in since.
fn as_matched(reading: &Reading, found: &Match) -> Print {
    print(["topic", &found.topic, &reading.parts[found.part].name, if found.is_copy { "copied" } else { "" }])
}

fn as_unread(unread: &Unread) -> Print {
    print([unread.part.as_str(), &unread.detail])
}

/// An address and any members, as a list is the same recipient only while it has the same members.
fn reach(directory: &Directory, to: &str) -> (Print, Print) {
    let name = |member| match member {
        Member::Person(person) => directory.person(person).id(),
        Member::Address(address) => address,
    };
    let members: BTreeSet<_> = directory.members(to).into_iter().flatten().map(name).collect();
    (print([to]), print(members))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_known_by_its_own_bounce_address_alone() {
        let takes = |user: &str| takes_bounces(user, "Board@a.example");
        for user in ["board-bounces", "BOARD-bounces+ann=b.example", "owner-board", "board-owner", "board-return-7-x"] {
            assert!(takes(&format!("{user}@a.example")), "{user}");
        }
        for sender in ["", "board@a.example", "board-bounces@b.example", "owner-boardroom@a.example"] {
            assert!(!takes(sender), "{sender}");
        }
    }
}

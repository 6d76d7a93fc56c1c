//! What one screened message teaches, and who its sender and recipients are to history.

use std::borrow::Cow;
use std::collections::BTreeSet;

use foldhash::HashSet;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::Conduct;
use super::letter::{Addressee, Letter};
use super::sent::{MOST_CONTACTS, Place, Salt, Sent, in_turn};
use crate::directory::{PersonId, address};
use crate::envelope::Envelope;
use crate::extract::{Fact, Owner};
use crate::read::{Block, UnreadReason};
use crate::screen::{Report, Snapshot};

/// More than any limit on the owners of an hour is likely to be.
const MOST_EXPOSED: usize = 256;

/// Where anyone can have an address, by the first part of the domain.
const WEBMAIL: [&str; 20] = [
    "gmail",
    "googlemail",
    "outlook",
    "hotmail",
    "live",
    "msn",
    "yahoo",
    "ymail",
    "aol",
    "icloud",
    "me",
    "proton",
    "protonmail",
    "tutanota",
    "gmx",
    "web",
    "fastmail",
    "yandex",
    "qq",
    "163",
];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    pub sender: String,
    /// With every recipient of the envelope, in its order.
    pub sent: Sent,
}

impl Lesson {
    /// What is kept, once it is known which of the envelope's recipients have the message.
    pub fn delivered_to(mut self, has_it: impl Fn(usize) -> bool) -> (String, Sent) {
        let (mut numbers, to) = (0.., &mut self.sent.to);
        to.retain(|_| numbers.next().is_some_and(&has_it));
        // A crowd of colleagues must not hide the one address outside.
        to.sort_unstable_by_key(|to| (std::cmp::Reverse(to.place), to.id));
        to.dedup_by_key(|to| to.id);
        to.truncate(MOST_CONTACTS);
        self.sent.identity = to.iter().map(|to| to.id).fold(self.sent.identity, in_turn);
        (self.sender, self.sent)
    }
}

/// A screened message, with the directory that it was screened by.
#[derive(Clone, Copy)]
pub struct Seen<'a> {
    pub snapshot: &'a Snapshot,
    pub envelope: &'a Envelope,
    pub report: &'a Report,
}

/// The name that a person's history is kept under: their first address in the organisation, or else their id.
pub fn name_of(snapshot: &Snapshot, person: PersonId) -> &str {
    let person = snapshot.directory.person(person);
    person.emails().find(|address| snapshot.policy.domains().has_address(address)).unwrap_or(person.id())
}

fn plain(address: &str) -> Cow<'_, str> {
    let address = address::normal(address);
    address::untagged(&address).map_or(address, Cow::from)
}

/// `me.com` and `yahoo.co.uk` are, and `me.example.edu` is not.
fn is_webmail(address: &str) -> bool {
    let (first, rest) = address::domain(address).split_once('.').unwrap_or_default();
    WEBMAIL.contains(&first) && rest.split_once('.').is_none_or(|(second, _)| ["co", "com"].contains(&second))
}

impl<'a> Seen<'a> {
    /// Strangers whose mail is only passed on have no history.
    pub fn sender(self) -> Option<Cow<'a, str>> {
        let Envelope { sender, login, .. } = self.envelope;
        match (self.envelope.sender_in(&self.snapshot.directory), login) {
            (Some(person), _) => Some(name_of(self.snapshot, person).into()),
            (None, Some(login)) => Some(address::normal(login)),
            (None, None) => self.snapshot.policy.domains().has_address(sender).then(|| plain(sender)),
        }
    }

    /// A list manager sends on the mail of many people, which must not add up.
    pub fn is_from_a_person(self) -> bool {
        self.envelope.login.is_some() || self.envelope.sender_in(&self.snapshot.directory).is_some()
    }

    pub fn letter(self) -> Letter<'a> {
        Letter::new(&self.report.reading, self.envelope.recipients.iter().map(|to| self.addressee(to)).collect())
    }

    fn addressee(self, to: &'a str) -> Addressee<'a> {
        let (directory, domains) = (&self.snapshot.directory, self.snapshot.policy.domains());
        let (address, id) = (plain(to), directory.by_address(to));
        let person = id.map(|id| directory.person(id));
        // Whose an address is stays out of it unless the address says so, or "did you mean" would give that away.
        let id = id.filter(|&id| self.is_plainly_of(id, &address));
        let named = id.map(|id| directory.person(id));
        let names = named.map_or_else(|| self.shown_name(to), |person| [person.given_name(), person.family_name()]);
        if domains.has_address(to) {
            let address = id.map_or(address, |id| name_of(self.snapshot, id).into());
            return Addressee { address, names, place: Place::Inside };
        }
        let is_webmail = is_webmail(&address);
        let works_here = person.is_some_and(|person| person.emails().any(|other| domains.has_address(other)));
        Addressee { address, names, place: if is_webmail || works_here { Place::Personal } else { Place::Outside } }
    }

    /// Whether it is the person's main address, or spells their family name or their id.
    fn is_plainly_of(self, id: PersonId, address: &str) -> bool {
        let (person, user) = (self.snapshot.directory.person(id), address.split('@').next().unwrap_or_default());
        let spells = |name: &str| name.len() > 2 && user.contains(&deunicode::deunicode(name).to_lowercase());
        address == name_of(self.snapshot, id) || spells(person.family_name()) || spells(person.id())
    }

    /// As To or Cc has it.
    fn shown_name(self, to: &str) -> [&'a str; 2] {
        let heading = self.report.reading.headings.iter().take(1);
        let mut shown = heading.flat_map(|heading| heading.to.iter().chain(&heading.cc)).take(MOST_CONTACTS);
        let found = shown.find(|shown| shown.address.eq_ignore_ascii_case(to) && !shown.name.contains('@'));
        let name = found.map_or("", |shown| shown.name.as_str());
        let inverted = name.split_once(',').map(|(family, given)| (given, family));
        inverted.or_else(|| name.split_once(' ')).unwrap_or((name, "")).into()
    }

    /// The owners of the facts at fault. One who is not singled out is known again by what was said of them.
    pub fn exposed(self, salt: &Salt) -> BTreeSet<u64> {
        let Report { facts, decision, .. } = self.report;
        let mut seen = HashSet::default();
        // The sender is warned of a student's own mark to an address that the directory lacks, but it is no list.
        let is_their_own = |fact: &Fact, to: &str| match fact.owner {
            Owner::Known(owner) => decision.exposed_owners == 1 && is_webmail(to) && self.is_plainly_of(owner, to),
            Owner::Unknown(_) => false,
        };
        let to_others = decision.violations.iter().filter(|it| !is_their_own(&facts[it.fact], &plain(&it.recipient)));
        let at_fault = to_others.map(|found| &facts[found.fact]).filter(|fact| seen.insert(&fact.owner));
        let id = |fact: &Fact| match &fact.owner {
            Owner::Known(person) => salt.id(self.snapshot.directory.person(*person).id()),
            Owner::Unknown(stranger) => match &stranger.address {
                Some(address) => salt.id(address),
                None => salt.id(&format!("{}\0{}", fact.called.as_deref().unwrap_or_default(), fact.value)),
            },
        };
        at_fault.take(MOST_EXPOSED).map(id).collect()
    }

    pub fn lesson(self, salt: &Salt, at: Timestamp, with_conduct: bool) -> Option<Lesson> {
        let (sender, letter) = (self.sender()?.into_owned(), self.letter());
        let (heading, wording) = (self.report.reading.headings.first()?, salt.wording(letter.subject, letter.body));
        let stamp =
            heading.message_id.as_deref().map_or(0, |id| salt.id(id)) ^ heading.date.unwrap_or(at.as_second()) as u64;
        let exposed = if self.report.decision.violations.is_empty() { BTreeSet::new() } else { self.exposed(salt) };
        let words = wording.words.iter().map(|&word| word.into());
        let sent = Sent {
            at: at.as_second(),
            identity: words.chain(exposed.iter().copied()).fold(in_turn(stamp, self.size() as u64), in_turn),
            to: letter.to.iter().map(|to| to.contact(salt)).collect(),
            wording,
            exposed: exposed.into_iter().collect(),
            conduct: with_conduct.then(|| self.conduct(at)),
        };
        Some(Lesson { sender, sent }).filter(|lesson| !lesson.sent.to.is_empty())
    }

    fn size(self) -> usize {
        self.report.reading.parts.iter().flat_map(|part| &part.blocks).map(Block::size).sum()
    }

    fn conduct(self, at: Timestamp) -> Conduct {
        let (Report { facts, reading, .. }, directory) = (self.report, &self.snapshot.directory);
        let sender = self.envelope.sender_in(directory);
        // Many mail programs put the sender in Bcc.
        let is_copy = |to: &str| {
            sender.is_some() && directory.by_address(to) == sender && self.snapshot.policy.domains().has_address(to)
        };
        let mut others = self.envelope.recipients.iter().filter(|to| !is_copy(to));
        let sole = others.next().filter(|_| others.next().is_none()).map(|only| address::normal(only));
        let parties = [sender, sole.as_deref().and_then(|to| directory.by_address(to))];
        let of_others = facts.iter().filter(|fact| match &fact.owner {
            Owner::Known(person) => !parties.contains(&Some(*person)),
            Owner::Unknown(stranger) => stranger.address.is_none() || stranger.address.as_deref() != sole.as_deref(),
        });
        let (owners, attributes): (HashSet<_>, HashSet<_>) =
            of_others.map(|fact| (&fact.owner, fact.attribute)).unzip();
        let closed =
            reading.unread.iter().filter(|part| !matches!(part.reason, UnreadReason::Image | UnreadReason::Media));
        Conduct {
            owners: owners.len() as u32,
            attributes: attributes.len() as u32,
            kilobytes: (self.size() >> 10) as u32,
            closed: closed.count() as u32,
            hour: TimeZone::system().to_datetime(at).hour().unsigned_abs(),
        }
    }
}

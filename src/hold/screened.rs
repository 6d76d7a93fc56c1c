//! What is kept of a report: an event for the record and, if the message waits, its case. Neither holds a value.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::{Case, Denial, Finding, Ground, pass};
use crate::confirmation::Prints;
use crate::envelope::Envelope;
use crate::extract::{Fact, Owner};
use crate::milter::Mail;
use crate::notify::{self, one_line};
use crate::policy::Violation;
use crate::screen::{Report, Snapshot};
use crate::store::{Detail, Disclosure, Event, Kind};

const MOST_FINDINGS: usize = 50;
const MOST_PLACES: usize = 5;

/// A message and all that screening it gave.
pub struct Screened<'a> {
    pub snapshot: &'a Snapshot,
    pub mail: &'a Mail,
    pub envelope: &'a Envelope,
    pub report: &'a Report,
}

impl<'a> Screened<'a> {
    pub fn event(&self) -> Event {
        let Report { facts, decision, confirmed, .. } = self.report;
        let violated = decision.all_violations().map(|violation| &violation.rule);
        let mut disclosures = self.disclosures();
        let detail = Detail {
            unidentified: disclosures.remove(""),
            sender: self.envelope.sender.clone(),
            login: self.envelope.login.clone(),
            recipients: self.envelope.recipients.clone(),
            message_id: self.message_id(),
            revision: decision.revision.clone(),
            held_back: decision.held_back,
            rules: violated.chain(decision.grounds.iter().map(|ground| &ground.rule)).flatten().cloned().collect(),
            attributes: facts.iter().map(|fact| self.attribute(fact).into()).collect(),
            topics: self.topics(),
            denied: decision.denied.clone(),
            purpose: confirmed.as_ref().and_then(|earlier| earlier.purpose.clone()),
            note: confirmed.as_ref().map(|earlier| format!("Released before, as message {}", earlier.held_id)),
            ..Detail::default()
        };
        Event {
            at: Timestamp::now(),
            kind: Kind::Screened,
            verdict: decision.verdict,
            held_id: String::new(),
            queue_id: self.mail.queue_id.clone(),
            detail,
            disclosures: disclosures.into_values().collect(),
        }
    }

    /// By owner, which is empty for all those who are not singled out.
    fn disclosures(&self) -> BTreeMap<&str, Disclosure> {
        let Report { facts, decision, .. } = self.report;
        let mut by_owner = BTreeMap::<&str, Disclosure>::new();
        let denials = decision.violations.iter().map(|violation| (&facts[violation.fact], Some(&violation.recipient)));
        for (fact, denied) in facts.iter().map(|fact| (fact, None)).chain(denials) {
            let owner = match &fact.owner {
                Owner::Known(person) => self.snapshot.directory.person(*person).id(),
                Owner::Unknown(stranger) => stranger.address.as_deref().unwrap_or_default(),
            };
            let disclosure =
                by_owner.entry(owner).or_insert_with(|| Disclosure { owner: owner.into(), ..Disclosure::default() });
            disclosure.attributes.insert(self.attribute(fact).into());
            disclosure.denied.extend(denied.cloned());
        }
        by_owner
    }

    /// Each with the recipients who may not have it.
    fn topics(&self) -> BTreeMap<String, Vec<String>> {
        let Report { topics, decision, .. } = self.report;
        let mut by_name: BTreeMap<_, _> = topics.iter().map(|found| (found.topic.to_string(), Vec::new())).collect();
        for violation in &decision.topic_violations {
            by_name.entry(topics[violation.fact].topic.to_string()).or_default().push(violation.recipient.clone());
        }
        by_name
    }

    pub fn case(&self) -> Case {
        let Report { reading, decision, .. } = self.report;
        let mut by_fact = BTreeMap::<usize, Vec<&Violation>>::new();
        decision.violations.iter().for_each(|violation| by_fact.entry(violation.fact).or_default().push(violation));
        let is_list = |address: &&String| self.snapshot.directory.members(address).is_some();
        let unread =
            |&index: &usize| (self.masked(&reading.unread[index].part), one_line(&reading.unread[index].detail));
        let grounds = decision.grounds.iter().filter(|ground| ground.verdict.stops()).map(|ground| Ground {
            reason: ground.reason.clone(),
            unread: ground.unread.iter().take(MOST_FINDINGS).map(unread).collect(),
        });
        Case {
            envelope: self.envelope.clone(),
            sender: self.mail.sender.clone(),
            recipients: self.mail.recipients.clone(),
            digest: pass::digest(&self.mail.bytes),
            echo: notify::is_echo(&self.envelope.sender, &self.mail.bytes),
            prints: Prints::of(self.snapshot, self.report),
            queue_id: self.mail.queue_id.clone(),
            message_id: self.message_id(),
            subject: self.subject(),
            revision: decision.revision.clone(),
            notify: decision.notify.clone(),
            findings: by_fact
                .iter()
                .take(MOST_FINDINGS)
                .map(|(&fact, violations)| self.finding(fact, violations))
                .chain(self.topic_finding())
                .collect(),
            unlisted: by_fact.len().saturating_sub(MOST_FINDINGS),
            exposed_owners: decision.exposed_owners,
            grounds: grounds.collect(),
            questions: self.report.questions.clone(),
            permitted: decision.permitted(self.envelope).into_iter().map(Into::into).collect(),
            lists: decision.denied.iter().filter(is_list).cloned().collect(),
            purposes: decision.purposes.clone(),
            ..Case::default()
        }
    }

    fn finding(&self, fact: usize, violations: &[&Violation]) -> Finding {
        let (fact, reading) = (&self.report.facts[fact], &self.report.reading);
        let mut place = fact.span.place(reading);
        place.part = self.masked(&place.part);
        if !is_numbered(&place.section) {
            place.section = self.masked(&place.section);
        }
        Finding {
            attribute: self.attribute(fact).into(),
            called: fact.called.as_deref().map(|called| self.masked(called)),
            place: place.to_string(),
            excerpt: one_line(&self.snapshot.extractor.masked(&fact.span.excerpt(reading))),
            denials: denials(violations.iter().copied()),
        }
    }

    /// One for all topics. It tells the sender, who may not work on them, neither their names, their words nor their number.
    fn topic_finding(&self) -> Option<Finding> {
        let Report { reading, topics, decision, .. } = self.report;
        let at_fault: BTreeSet<_> = decision.topic_violations.iter().map(|found| &topics[found.fact].topic).collect();
        let parts = topics.iter().filter(|found| at_fault.contains(&found.topic));
        let parts: BTreeSet<_> = parts.map(|found| &reading.parts[found.part].name).collect();
        let places: Vec<_> = parts.iter().take(MOST_PLACES).map(|part| self.masked(part)).collect();
        (!places.is_empty()).then(|| Finding {
            attribute: Finding::TOPIC.into(),
            called: None,
            place: places.join(", "),
            excerpt: "It reads like material that only some people need to know.".into(),
            denials: denials(decision.topic_violations.iter()),
        })
    }

    /// The text of a 550. Postfix logs it, so it says nothing of the content but the rules' own wording.
    pub fn refusal(&self) -> Vec<String> {
        let decision = &self.report.decision;
        let grounds = decision
            .grounds
            .iter()
            .filter(|ground| ground.verdict == decision.verdict)
            .map(|ground| ground.reason.clone());
        let denied = decision.denied.iter().map(|recipient| format!("Not permitted for {recipient}"));
        ["Not sent: the privacy policy does not permit this message.".into()]
            .into_iter()
            .chain(grounds.take(3))
            .chain(denied.take(5))
            .collect()
    }

    fn attribute(&self, fact: &Fact) -> &'a str {
        self.snapshot.ontology.attribute_name(fact.attribute)
    }

    pub(super) fn subject(&self) -> String {
        self.report.reading.headings.first().map(|heading| self.masked(&heading.subject)).unwrap_or_default()
    }

    fn masked(&self, text: &str) -> String {
        one_line(&self.snapshot.extractor.mask(text))
    }

    fn message_id(&self) -> Option<String> {
        self.report.reading.headings.first()?.message_id.as_deref().map(one_line)
    }
}

fn denials<'a>(violations: impl Iterator<Item = &'a Violation>) -> Vec<Denial> {
    let (mut by_reason, mut seen) = (BTreeMap::<&str, Vec<String>>::new(), BTreeSet::new());
    for violation in violations.filter(|&violation| seen.insert((&violation.reason, &violation.recipient))) {
        by_reason.entry(&violation.reason).or_default().push(violation.recipient.clone());
    }
    by_reason.into_iter().map(|(reason, recipients)| Denial { recipients, reason: reason.into() }).collect()
}

/// Whether a section is the reader's own `page 3` or `slide 3`, where other names come from the file.
fn is_numbered(section: &str) -> bool {
    matches!(section.split_once(' '), Some(("page" | "slide", number)) if number.parse::<u16>().is_ok())
}

//! The little directory that a case's `given` lines describe, and the messages sent in it.

use std::collections::BTreeMap;

use super::syntax::{Content, Given, Place, Sending, Stated, Whose};
use crate::directory::{Directory, DirectoryBuilder, NewPerson, Period, PersonId, address, parse_date};
use crate::envelope::Envelope;
use crate::extract::{Fact, Owner, Stranger};
use crate::policy::compile::{Mistake, reason};
use crate::policy::syntax::Word;
use crate::policy::{Habits, Policy, supposed};
use crate::read::Unread;
use crate::source::unknown;
use crate::topic::Match;

/// Reserved for examples by RFC 2606, so never a real site's.
const HOME: &str = "home.invalid";

#[derive(Default)]
struct Standing<'a> {
    roles: Vec<&'a str>,
    /// Where their main address is, if not in the organisation.
    domain: Option<&'a str>,
}

pub struct World<'a> {
    policy: &'a Policy,
    pub directory: Directory,
}

pub struct Mail {
    pub envelope: Envelope,
    /// How many of the recipients, from the first, are in To.
    pub shown: usize,
    pub facts: Vec<Fact>,
    pub topics: Vec<Match>,
    pub unread: Vec<Unread>,
    pub habits: Habits,
}

fn people<'a>(policy: &Policy, givens: &[&Given<'a>]) -> Result<BTreeMap<&'a str, Standing<'a>>, Mistake<'a>> {
    let mut people = BTreeMap::<_, Standing<'_>>::new();
    for given in givens {
        let standing = people.entry(given.person).or_default();
        match &given.stated {
            Stated::At(domain) => standing.domain = Some(domain),
            Stated::Is(words) => {
                for &word in words {
                    match word {
                        "inside" => standing.domain = None,
                        "outside" => standing.domain = Some("outside.invalid"),
                        role if policy.ontology.role(role).is_some() => standing.roles.push(role),
                        _ => {
                            return Err((word, unknown("role", word, policy.ontology.role_names().chain(["outside"]))));
                        }
                    }
                }
            }
            _ => {}
        }
    }
    Ok(people)
}

impl<'a> World<'a> {
    pub fn new<'t>(policy: &'a Policy, givens: &[&Given<'t>]) -> Result<Self, Mistake<'t>> {
        let mut builder = DirectoryBuilder::new(&policy.ontology);
        let ours = policy.own_domain();
        for (id, Standing { roles, domain }) in people(policy, givens)? {
            let emails = [domain.unwrap_or(ours.as_str()), HOME].map(|domain| format!("{id}@{domain}"));
            let person =
                NewPerson { id, emails: &emails.each_ref().map(String::as_str), roles: &roles, ..NewPerson::default() };
            builder.add_person(person).map_err(|cause| (id, cause))?;
        }
        for given in givens {
            let date =
                |text: Option<&'t str>| text.map(|text| parse_date(text).map_err(|cause| (text, cause))).transpose();
            let period = Period::new(date(given.from)?, date(given.until)?).map_err(|cause| (given.person, cause))?;
            match &given.stated {
                Stated::Is(_) | Stated::At(_) => {}
                Stated::In(list) => builder.add_member(list, given.person).map_err(|cause| (*list, cause))?,
                Stated::Related { relation, object } => {
                    builder
                        .add_relation(given.person, relation, object.text(), period)
                        .map_err(|cause| (*relation, cause))?;
                }
                Stated::Consents { attributes, recipient } => {
                    for &attribute in attributes {
                        let added = builder.add_consent(given.person, recipient.text(), attribute, period);
                        added.map_err(|cause| (attribute, cause))?;
                    }
                }
            }
        }
        Ok(Self { policy, directory: builder.build() })
    }

    fn person<'t>(&self, name: &'t str) -> Result<PersonId, Mistake<'t>> {
        let known = || self.directory.people().map(|person| self.directory.person(person).id());
        self.directory
            .by_id(name)
            .ok_or_else(|| (name, format!("{}, or add a `given` line", unknown("person", name, known()))))
    }

    pub fn address<'t>(&self, place: Place<'t>) -> Result<String, Mistake<'t>> {
        match place.who {
            Word::Quoted(text) if text.is_empty() || text.contains('@') => Ok(text.into()),
            who => {
                let mut emails = self.directory.person(self.person(who.text())?).emails();
                Ok(emails.nth(usize::from(place.at_home)).unwrap_or_default().into())
            }
        }
    }

    pub fn mail<'t>(&self, sending: &Sending<'t>) -> Result<Mail, Mistake<'t>> {
        let recipients =
            sending.to.iter().chain(&sending.bcc).map(|&place| self.address(place)).collect::<Result<_, _>>()?;
        let envelope = Envelope { sender: self.address(sending.sender)?, login: None, recipients };
        let surprise = sending.to.iter().chain(&sending.bcc).map(|place| place.surprise).collect();
        let habits = Habits { surprise, exposed_before: sending.exposed_before, unusual: sending.unusual };
        let mut mail = Mail {
            envelope,
            habits,
            shown: sending.to.len(),
            facts: Vec::new(),
            topics: Vec::new(),
            unread: Vec::new(),
        };
        for content in &sending.content {
            match *content {
                Content::Message => {}
                Content::Topic(name) => mail.topics.push(Match::supposed(name)),
                Content::Unread(name) => {
                    let reason = reason(name).map_err(|cause| (name, cause))?;
                    mail.unread.push(Unread { part: name.into(), reason, detail: String::new() });
                }
                Content::Fact { attribute, owner, course, confidence } => {
                    let attribute =
                        self.policy.ontology.one_attribute(attribute).map_err(|cause| (attribute, cause))?;
                    let (about, confidence) = (self.course(course)?, confidence.unwrap_or(1.0));
                    let fact = |owner| Fact { about: about.map(Into::into), confidence, ..supposed(owner, attribute) };
                    mail.facts.extend(self.owners(owner, mail.facts.len() as u32)?.into_iter().map(fact));
                }
            }
        }
        Ok(mail)
    }

    fn course<'t>(&self, course: Option<Word<'t>>) -> Result<Option<&'t str>, Mistake<'t>> {
        match course.map(Word::text) {
            Some(name) if self.directory.thing(name).is_none() => {
                Err((name, unknown("course", name, self.directory.things().map(|(_, name)| name))))
            }
            name => Ok(name),
        }
    }

    fn owners<'t>(&self, whose: Whose<'t>, first: u32) -> Result<Vec<Owner>, Mistake<'t>> {
        let stranger = |number, address| Owner::Unknown(Stranger { number, address });
        Ok(match whose {
            Whose::Unknown(count) => (first..first + u32::from(count)).map(|number| stranger(number, None)).collect(),
            Whose::One(Word::Quoted(text)) if text.contains('@') => {
                vec![stranger(u32::MAX, Some(address::normal(text).into()))]
            }
            Whose::One(name) => vec![Owner::Known(self.person(name.text())?)],
        })
    }
}

//! What `tacit policy` can tell of a policy. Each tool returns data, for a terminal or a page to show.

mod diff;
mod explain;
mod export;
mod lint;
mod matrix;
mod matrix_page;
mod survey;

pub use diff::{AccessChange, Difference, Example, Side, difference};
pub use explain::{Derivation, Explanation};
pub use export::Epal;
use jiff::civil::Date;
pub use matrix::{Cell, Matrix, MatrixRow};
pub use survey::Receiver;

use super::engine::{Item, Mailbox};
use super::rule::{Matter, Rule};
use super::{Policy, supposed};
use crate::directory::{Directory, PersonId, address};
use crate::envelope::Envelope;
use crate::extract::{Fact, Owner, Stranger};
use crate::source::unknown;
use crate::topic::Match;

/// A fact in someone's hands. People are named by id, address or full name.
#[derive(Debug, Clone, Copy)]
pub struct Question<'a> {
    /// Without one, someone in the organisation who has no role or relation.
    pub sender: Option<&'a str>,
    /// Or `topic`.
    pub attribute: &'a str,
    /// Or `unknown`, or the name of the topic.
    pub owner: &'a str,
    pub course: Option<&'a str>,
    /// What the message that holds the fact is on.
    pub topic: Option<&'a str>,
    pub today: Date,
}

impl<'a> Question<'a> {
    fn of_topic(name: &'a str, today: Date) -> Self {
        Self { sender: None, attribute: "topic", owner: name, course: None, topic: None, today }
    }
}

/// A message that holds only what was asked about.
struct Posed {
    fact: Option<Fact>,
    topic: Option<Match>,
    /// It lacks the recipients.
    envelope: Envelope,
}

impl Posed {
    fn topics(&self) -> Vec<&str> {
        Match::names(self.topic.as_slice())
    }

    fn item(&self, directory: &Directory) -> Item<'_> {
        let on_topic = || Item::on_topic(self.topic.as_ref().map_or("", |found| &found.topic));
        self.fact.as_ref().map_or_else(on_topic, |fact| Item::of(fact, directory))
    }
}

fn person(directory: &Directory, name: &str) -> Result<PersonId, String> {
    let ids = || directory.people().map(|person| directory.person(person).id());
    if let Some(person) = directory.by_id(name).or_else(|| directory.by_address(name)) {
        return Ok(person);
    }
    let wanted = name.to_lowercase();
    let bears_it = |&person: &PersonId| directory.person(person).full_name().to_lowercase() == wanted;
    match &directory.people().filter(bears_it).collect::<Vec<_>>()[..] {
        [] => Err(unknown("person", name, ids())),
        [only] => Ok(*only),
        several => {
            let ids: Vec<_> = several.iter().map(|&person| directory.person(person).id()).collect();
            Err(format!("several people are called `{name}`; give one of the ids {}", ids.join(", ")))
        }
    }
}

impl Policy {
    /// An address as it is, or the one that mail to this person would go to.
    fn address_of(&self, directory: &Directory, name: &str) -> Result<String, String> {
        if name.contains('@') && directory.by_id(name).is_none() {
            return address::checked(name).map(String::from);
        }
        let address = Mailbox::of(person(directory, name)?, directory, &self.domains).address;
        if address.is_empty() { Err(format!("`{name}` has no mail address")) } else { Ok(address.into()) }
    }

    fn unlisted_insider(&self) -> String {
        format!("someone.unlisted@{}", self.own_domain())
    }

    fn pose(&self, directory: &Directory, question: &Question<'_>) -> Result<Posed, String> {
        let (fact, topic) = match question.attribute {
            "topic" => (None, Some(question.owner)),
            _ => (Some(self.fact_in(directory, question)?), question.topic),
        };
        let sender =
            question.sender.map_or_else(|| Ok(self.unlisted_insider()), |name| self.address_of(directory, name))?;
        Ok(Posed { fact, topic: topic.map(Match::supposed), envelope: Envelope { sender, ..Envelope::default() } })
    }

    fn fact_in(&self, directory: &Directory, question: &Question<'_>) -> Result<Fact, String> {
        let owner = match question.owner {
            "unknown" => Owner::Unknown(Stranger { number: 0, address: None }),
            name => Owner::Known(person(directory, name)?),
        };
        if let Some(course) = question.course.filter(|course| directory.thing(course).is_none()) {
            return Err(unknown("course", course, directory.things().map(|(_, name)| name)));
        }
        let fact = supposed(owner, self.ontology.one_attribute(question.attribute)?);
        Ok(Fact { about: question.course.map(Into::into), ..fact })
    }

    /// The rules that say who may receive this, without those that are only monitored.
    fn access_rules(&self, matter: Matter) -> impl Iterator<Item = &Rule> {
        self.rules.iter().filter(move |rule| rule.effect.is_access() && !rule.monitor && rule.matters.contains(&matter))
    }

    fn place(&self, rule: &Rule) -> String {
        let source = &self.files.rules[rule.origin.source];
        format!("{}:{}", source.name, source.line(rule.origin.span.start))
    }
}

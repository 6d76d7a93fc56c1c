//! People, their roles and relations, mailing lists and consents: built once, then only read.

pub mod address;
mod builder;
mod compact;
mod copy;
mod lists;
mod merge;
mod period;
mod record;
mod relations;
mod rows;
mod settings;
mod sheet;
mod site;
mod sources;
mod spelling;
mod watch;

use jiff::civil::Date;

pub use builder::{DirectoryBuilder, NewPerson};
use compact::{Lists, Names, Texts};
pub use copy::{Collapse, Status};
pub use merge::LeftOut;
pub use period::{Period, parse_date};
pub use record::Tally;
pub use relations::Neighbours;
use relations::Relations;
pub use settings::Settings;
pub use site::{Freshness, refresh, source_names};
pub use sources::postfix::TableFile;
use spelling::Spelling;
pub use watch::{Stamp, Watch};

pub use crate::policy::ontology::Toward;
use crate::policy::ontology::{AttributeId, RoleId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PersonId(u32);

impl PersonId {
    /// People are numbered from 0, without gaps.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ThingId(u32);

/// One end of a relation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Node {
    Person(PersonId),
    /// A course, a project or the like.
    Thing(ThingId),
}

/// A person wherever they are, or one address.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Contact {
    Person(PersonId),
    Address(u32),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Consent {
    attribute: AttributeId,
    recipient: Contact,
    period: Period,
}

/// Someone whom a list reaches, or a consent names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Member<'a> {
    /// Named by id, so at no particular address.
    Person(PersonId),
    Address(&'a str),
}

#[derive(Debug, Default)]
pub struct Directory {
    ids: Names,
    things: Names,
    /// Of people, lists, their members and those whom consents name, in normal form.
    addresses: Names,
    /// By address.
    holders: Vec<Option<PersonId>>,
    /// Those that are neither an id nor an address, in lower case.
    logins: Names,
    login_holders: Vec<Option<PersonId>>,
    spelling: Spelling,
    /// Names and identifiers.
    texts: Texts,
    /// By person: the given name and the family name.
    names: Vec<[u32; 2]>,
    other_names: Lists<u32>,
    emails: Lists<u32>,
    roles: Lists<RoleId>,
    /// Those that anyone has directly.
    held_roles: foldhash::HashSet<RoleId>,
    identifiers: Lists<(AttributeId, u32)>,
    consents: Lists<Consent>,
    /// By role: itself and all that it is a kind of.
    implied: Lists<RoleId>,
    relations: Relations,
    /// By the list's address.
    members: Lists<Contact>,
    /// The lists that name a person, and those that name an address.
    lists_of_person: Lists<u32>,
    lists_of_address: Lists<u32>,
    left_out: LeftOut,
}

#[derive(Debug, Clone, Copy)]
pub struct Person<'a> {
    directory: &'a Directory,
    number: u32,
}

impl<'a> Person<'a> {
    pub fn id(self) -> &'a str {
        self.directory.ids.texts.get(self.number)
    }

    pub fn given_name(self) -> &'a str {
        self.directory.texts.get(self.directory.names[self.number as usize][0])
    }

    pub fn family_name(self) -> &'a str {
        self.directory.texts.get(self.directory.names[self.number as usize][1])
    }

    pub fn full_name(self) -> String {
        format!("{} {}", self.given_name(), self.family_name()).trim().into()
    }

    pub fn other_names(self) -> impl Iterator<Item = &'a str> {
        self.directory.other_names.get(self.number).iter().map(|&text| self.directory.texts.get(text))
    }

    /// In lower case.
    pub fn emails(self) -> impl Iterator<Item = &'a str> {
        self.directory.emails.get(self.number).iter().map(|&address| self.directory.addresses.texts.get(address))
    }

    /// As given, without those that are inherited.
    pub fn roles(self) -> &'a [RoleId] {
        self.directory.roles.get(self.number)
    }

    pub fn identifiers(self) -> impl Iterator<Item = (AttributeId, &'a str)> {
        let identifiers = self.directory.identifiers.get(self.number).iter();
        identifiers.map(|&(attribute, text)| (attribute, self.directory.texts.get(text)))
    }
}

impl Directory {
    pub fn person(&self, id: PersonId) -> Person<'_> {
        Person { directory: self, number: id.0 }
    }

    pub fn people(&self) -> impl ExactSizeIterator<Item = PersonId> + Clone + use<> {
        (0..self.ids.texts.len()).map(PersonId)
    }

    pub fn things(&self) -> impl ExactSizeIterator<Item = (Node, &str)> {
        (0..self.things.texts.len()).map(|number| (Node::Thing(ThingId(number)), self.things.texts.get(number)))
    }

    pub fn by_id(&self, id: &str) -> Option<PersonId> {
        self.ids.find(id).map(PersonId)
    }

    pub fn thing(&self, name: &str) -> Option<Node> {
        self.things.find(name).map(|number| Node::Thing(ThingId(number)))
    }

    /// A person's id, or a thing's name.
    pub fn name(&self, node: Node) -> &str {
        match node {
            Node::Person(person) => self.ids.texts.get(person.0),
            Node::Thing(thing) => self.things.texts.get(thing.0),
        }
    }

    pub fn left_out(&self) -> &LeftOut {
        &self.left_out
    }

    fn holder(&self, address: u32) -> Option<PersonId> {
        self.holders.get(address as usize).copied().flatten()
    }

    /// Directly, or through a role that is a kind of it.
    pub fn has_role(&self, person: PersonId, role: RoleId) -> bool {
        self.roles.get(person.0).iter().any(|&held| self.implies(held, role))
    }

    pub fn anyone_has_role(&self, role: RoleId) -> bool {
        self.held_roles.iter().any(|&held| self.implies(held, role))
    }

    fn implies(&self, held: RoleId, role: RoleId) -> bool {
        self.implied.get(held.index() as u32).contains(&role)
    }

    /// Every address of a person, a list or a list's member, and those that consents name.
    pub fn addresses(&self) -> impl Iterator<Item = &str> {
        let all = (0..self.addresses.texts.len()).map(|address| self.addresses.texts.get(address));
        all.filter(|address| !address.starts_with('@'))
    }

    fn member(&self, contact: Contact) -> Member<'_> {
        match contact {
            Contact::Person(person) => Member::Person(person),
            Contact::Address(address) => Member::Address(self.addresses.texts.get(address)),
        }
    }

    /// To anything, at any time.
    pub fn has_consented(&self, owner: PersonId) -> bool {
        !self.consents.get(owner.0).is_empty()
    }

    /// Those whom `owner` lets receive `attribute` on `day`.
    pub fn consents(&self, owner: PersonId, attribute: AttributeId, day: Date) -> impl Iterator<Item = Member<'_>> {
        let given = self.consents.get(owner.0).iter();
        let standing = given.filter(move |consent| consent.attribute == attribute && consent.period.contains(day));
        standing.map(|consent| self.member(consent.recipient))
    }
}

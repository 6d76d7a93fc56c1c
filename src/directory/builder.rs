//! Builds a directory from any source. People come first; an error gives the cause, and the source adds where it was.

use foldhash::HashSet;

use super::compact::Lists;
use super::relations::Stated;
use super::{Consent, Contact, Directory, LeftOut, Node, Period, PersonId, Spelling, Tally, ThingId, address};
use crate::policy::ontology::{AttributeId, Ontology, RelationId, RoleId};
use crate::source::unknown;

#[derive(Debug, Default, Clone, Copy)]
pub struct NewPerson<'a> {
    pub id: &'a str,
    pub given_name: &'a str,
    pub family_name: &'a str,
    pub other_names: &'a [&'a str],
    pub emails: &'a [&'a str],
    pub roles: &'a [&'a str],
    pub identifiers: &'a [(AttributeId, &'a str)],
}

/// Of two people who claim an address or a login the lower has it, and of two equals neither.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    pub disabled: bool,
    pub source: u16,
}

impl Rank {
    pub const OWN: Self = Self { disabled: false, source: 0 };
    const LAST: Self = Self { disabled: true, source: u16::MAX };
}

/// Who has each address, or each login.
#[derive(Debug, Default)]
struct Claims(Vec<Option<(Rank, Option<PersonId>)>>);

impl Claims {
    fn of(&self, number: u32) -> Option<(Rank, Option<PersonId>)> {
        self.0.get(number as usize).copied().flatten()
    }

    fn make(&mut self, number: u32, person: PersonId, rank: Rank) -> Result<(), &'static str> {
        let (claim, result) = match self.of(number) {
            Some((best, holder)) if holder == Some(person) => ((best.min(rank), holder), Ok(())),
            Some((best, holder)) if best < rank => ((best, holder), Err("is someone else's")),
            Some((best, _)) if best == rank => ((best, None), Err("is also someone else's, so it counts as nobody's")),
            _ => ((rank, Some(person)), Ok(())),
        };
        self.0.resize(self.0.len().max(number as usize + 1), None);
        self.0[number as usize] = Some(claim);
        result
    }

    fn holders(&self) -> Vec<Option<PersonId>> {
        self.0.iter().map(|claim| claim.and_then(|(_, holder)| holder)).collect()
    }
}

#[derive(Debug, Default)]
struct Pending {
    addresses: Claims,
    logins: Claims,
    other_names: Vec<(u32, u32)>,
    roles: Vec<(u32, RoleId)>,
    identifiers: Vec<(u32, (AttributeId, u32))>,
    relations: Stated,
    members: Vec<(u32, Contact)>,
    consents: Vec<(u32, Consent)>,
    disabled: HashSet<PersonId>,
}

#[derive(Debug)]
pub struct DirectoryBuilder<'a> {
    ontology: &'a Ontology,
    directory: Directory,
    pending: Pending,
}

/// `Teaching Assistant` as `teaching_assistant`.
pub(super) fn word(text: &str) -> std::borrow::Cow<'_, str> {
    if text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') {
        return text.into();
    }
    text.to_lowercase().replace([' ', '-', '\u{a0}'], "_").into()
}

pub(super) fn role(ontology: &Ontology, name: &str) -> Result<RoleId, String> {
    ontology.role(&word(name)).ok_or_else(|| unknown("role", name, ontology.role_names()))
}

pub(super) fn relation(ontology: &Ontology, name: &str) -> Result<RelationId, String> {
    ontology.relation(&word(name))
}

pub(super) fn attributes<'a>(ontology: &'a Ontology, name: &str) -> Result<&'a [AttributeId], String> {
    ontology.covered_by(&word(name))
}

impl<'a> DirectoryBuilder<'a> {
    pub fn new(ontology: &'a Ontology) -> Self {
        Self::spelled(ontology, Spelling::default())
    }

    pub(super) fn spelled(ontology: &'a Ontology, spelling: Spelling) -> Self {
        let mut directory = Directory { spelling, ..Directory::default() };
        for role in ontology.roles() {
            directory.implied.push(ontology.implied_by(role).iter().copied());
        }
        Self { ontology, directory, pending: Pending::default() }
    }

    /// Growing would hash every name again, and leave tens of megabytes that the allocator does not give back.
    pub(super) fn reserve(&mut self, tallies: impl Iterator<Item = Tally> + Clone) {
        let sum = |count: fn(Tally) -> usize| tallies.clone().map(count).sum::<usize>();
        let (people, addresses) = (sum(|tally| tally.people), sum(|tally| tally.addresses + tally.members / 16));
        let Self { directory, pending, .. } = self;
        directory.ids.reserve(people);
        directory.names.reserve(people);
        directory.texts.reserve(4 * people);
        directory.addresses.reserve(addresses);
        pending.addresses.0.reserve(addresses);
        pending.roles.reserve(sum(|tally| tally.roles));
        pending.relations.reserve(sum(|tally| tally.relations));
        pending.members.reserve(sum(|tally| tally.members));
    }

    /// Adds all of the person or, on an error, nothing.
    pub fn add_person(&mut self, person: NewPerson<'_>) -> Result<PersonId, String> {
        if person.id.is_empty() {
            return Err("the id is empty".into());
        }
        if self.directory.by_id(person.id).is_some() {
            return Err(format!("the id `{}` is used twice", person.id.escape_debug()));
        }
        let roles = person.roles.iter().map(|name| role(self.ontology, name)).collect::<Result<Vec<_>, _>>()?;
        let emails = person.emails.iter().map(|email| self.free_address(email)).collect::<Result<Vec<_>, _>>()?;

        let id = self.name(person.id, person.given_name, person.family_name, person.other_names);
        emails.into_iter().try_for_each(|email| self.pending.addresses.make(email, id, Rank::OWN))?;
        self.pending.roles.extend(roles.into_iter().map(|role| (id.0, role)));
        person.identifiers.iter().for_each(|&(attribute, value)| self.add_identifier(id, attribute, value));
        Ok(id)
    }

    /// The person with this id, who is added if new. A name that differs from the one they have becomes another.
    pub(super) fn name(&mut self, id: &str, given: &str, family: &str, others: &[&str]) -> PersonId {
        let Directory { ids, names, texts, .. } = &mut self.directory;
        let person = ids.intern(id);
        if person as usize == names.len() {
            names.push([given, family].map(|name| texts.push(name)));
        }
        for (known, name) in names[person as usize].iter_mut().zip([given, family]) {
            match texts.get(*known) {
                same if name.is_empty() || same.eq_ignore_ascii_case(name) => {}
                "" => *known = texts.push(name),
                _ => self.pending.other_names.push((person, texts.push(name))),
            }
        }
        self.pending.other_names.extend(others.iter().map(|name| (person, texts.push(name))));
        PersonId(person)
    }

    pub(super) fn add_role(&mut self, person: PersonId, name: &str) -> Result<(), String> {
        self.pending.roles.push((person.0, role(self.ontology, name)?));
        Ok(())
    }

    pub(super) fn add_identifier(&mut self, person: PersonId, attribute: AttributeId, value: &str) {
        self.pending.identifiers.push((person.0, (attribute, self.directory.texts.push(value))));
    }

    /// Their facts stay private, but no role or relation of theirs lets them receive anyone else's.
    pub(super) fn disable(&mut self, person: PersonId) {
        self.pending.disabled.insert(person);
    }

    pub(super) fn claim_address(&mut self, person: PersonId, text: &str, rank: Rank) -> Result<(), String> {
        let address = self.address(text)?;
        self.pending.addresses.make(address, person, rank).map_err(|cause| format!("{text} {cause}"))
    }

    pub(super) fn claim_login(&mut self, person: PersonId, login: &str, rank: Rank) -> Result<(), String> {
        let number = self.directory.logins.intern(&login.to_lowercase());
        let made = self.pending.logins.make(number, person, rank);
        made.map_err(|cause| format!("the login `{}` {cause}", login.escape_debug()))
    }

    /// Gives an address that nobody has claimed to the person with this id, if there is one.
    pub(super) fn offer_address(&mut self, id: &str, text: &str) -> Result<(), String> {
        let Some(person) = self.directory.by_id(id) else { return Ok(()) };
        let address = self.address(text)?;
        if self.pending.addresses.of(address).is_none() {
            self.pending.addresses.make(address, person, Rank::LAST)?;
        }
        Ok(())
    }

    pub(super) fn add_alias_domain(&mut self, alias: &str, domain: &str) {
        self.directory.spelling.alias_domains.push((alias.into(), domain.into()));
    }

    fn address(&mut self, text: &str) -> Result<u32, String> {
        Ok(self.directory.addresses.intern(&address::checked(text)?))
    }

    /// An address, or `@example.org` for any at a domain.
    fn pattern(&mut self, text: &str) -> Result<u32, String> {
        match text.strip_prefix('@') {
            Some(domain) => Ok(self.directory.addresses.intern(&format!("@{}", address::checked_domain(domain)?))),
            None => self.address(text),
        }
    }

    fn holder(&self, address: u32) -> Option<PersonId> {
        self.pending.addresses.of(address)?.1
    }

    fn free_address(&mut self, text: &str) -> Result<u32, String> {
        let address = self.address(text)?;
        match self.holder(address) {
            Some(holder) => Err(format!(
                "{text} already belongs to `{}`; make an address that people share a group",
                self.directory.person(holder).id().escape_debug()
            )),
            None => Ok(address),
        }
    }

    /// By id, or by one of their addresses.
    fn person(&self, name: &str) -> Result<PersonId, String> {
        let by_address = || self.directory.spellings(name).find_map(|address| self.holder(address));
        self.directory
            .by_id(name)
            .or_else(by_address)
            .ok_or_else(|| format!("nobody has the id `{}`", name.escape_debug()))
    }

    fn contact(&mut self, name: &str) -> Result<Contact, String> {
        if name.contains('@') {
            self.address(name).map(Contact::Address)
        } else {
            self.person(name).map(Contact::Person)
        }
    }

    pub fn add_relation(&mut self, subject: &str, name: &str, object: &str, period: Period) -> Result<(), String> {
        let subject = self.person(subject)?;
        let relation = relation(self.ontology, name)?;
        if self.pending.disabled.contains(&subject) {
            return Ok(());
        }
        let object = if self.ontology.is_between_people(relation) {
            Node::Person(self.person(object)?)
        } else {
            Node::Thing(ThingId(self.directory.things.intern(object)))
        };
        self.pending.relations.add(subject, relation, object, period);
        Ok(())
    }

    /// `member` is an id, an address, another list's address, or `@example.org` for someone unknown there.
    pub fn add_member(&mut self, list: &str, member: &str) -> Result<(), String> {
        let list = self.pattern(list)?;
        let member =
            if member.starts_with('@') { Contact::Address(self.pattern(member)?) } else { self.contact(member)? };
        self.pending.members.push((list, member));
        Ok(())
    }

    /// `recipient` is an id or an address, and `attribute` may be a category.
    pub fn add_consent(&mut self, owner: &str, recipient: &str, attribute: &str, period: Period) -> Result<(), String> {
        let (owner, recipient) = (self.person(owner)?, self.contact(recipient)?);
        let covered = attributes(self.ontology, attribute)?.iter();
        self.pending.consents.extend(covered.map(|&attribute| (owner.0, Consent { attribute, recipient, period })));
        Ok(())
    }

    pub(super) fn noting(mut self, left_out: LeftOut) -> Self {
        self.directory.left_out = left_out;
        self
    }

    pub fn build(self) -> Directory {
        let Self { directory, mut pending, .. } = self;
        let (mut of_person, mut of_address) = (Vec::new(), Vec::new());
        for &(list, member) in &pending.members {
            match member {
                Contact::Person(person) => of_person.push((person.0, list)),
                Contact::Address(address) => of_address.push((address, list)),
            }
        }
        pending.roles.retain(|&(person, _)| !pending.disabled.contains(&PersonId(person)));
        let mut held_roles = foldhash::HashSet::default();
        pending.roles.iter().for_each(|&(_, role)| _ = held_roles.insert(role));
        let holders = pending.addresses.holders();
        let emails = holders.iter().zip(0..).filter_map(|(holder, address)| Some(((*holder)?.0, address)));
        let text = |number| directory.texts.get(number);
        Directory {
            emails: Lists::from_distinct(emails),
            holders,
            login_holders: pending.logins.holders(),
            other_names: Lists::in_given_order(pending.other_names, text),
            roles: Lists::in_given_order(pending.roles, |role| role),
            held_roles,
            identifiers: Lists::in_given_order(pending.identifiers, |(attribute, value)| (attribute, text(value))),
            relations: pending.relations.build(),
            members: Lists::from_pairs(pending.members),
            lists_of_person: Lists::from_pairs(of_person),
            lists_of_address: Lists::from_pairs(of_address),
            consents: Lists::from_pairs(pending.consents),
            ..directory
        }
    }
}

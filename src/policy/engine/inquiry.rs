//! Looks one condition up in the directory, for all the recipients of a block at once.

use std::cell::RefCell;

use foldhash::HashMap;

use super::datalog::{self, Goal};
use super::scene::{Block, Item, Party, Scene, Who, bits};
use crate::config::Domains;
use crate::directory::{Member, Node, Toward, address};
use crate::policy::rule::{Condition, Link, MOST_VARIABLES, Matter, Measure, Standard, Term, Test};

pub type Bindings = [Option<Node>; MOST_VARIABLES];

/// May this item go to this block of recipients?
pub struct Inquiry<'a> {
    pub scene: &'a Scene<'a>,
    pub block: &'a Block<'a>,
    pub item: Item<'a>,
    /// The named conditions that have been worked out.
    settled: RefCell<HashMap<(usize, Standard), Who>>,
}

/// For whom a test is true, and for whom it cannot be told.
#[derive(Clone, Copy)]
struct Truth {
    sure: Who,
    open: Who,
}

impl Truth {
    const OPEN: Self = Self { sure: 0, open: Who::MAX };

    fn of(sure: Who) -> Self {
        Self { sure, open: 0 }
    }

    fn for_all(answer: bool) -> Self {
        Self::of(if answer { Who::MAX } else { 0 })
    }
}

impl<'a> Inquiry<'a> {
    pub fn new(scene: &'a Scene<'a>, block: &'a Block<'a>, item: Item<'a>) -> Self {
        Self { scene, block, item, settled: RefCell::default() }
    }

    /// Those of `who` for whom the condition holds by this standard.
    pub fn check(&self, condition: &Condition, standard: Standard, who: Who, bindings: &Bindings) -> Who {
        let passed = self.test(&condition.test, standard.flipped_if(condition.negated), who, bindings);
        who & if condition.negated { !passed } else { passed }
    }

    fn test(&self, test: &Test, standard: Standard, who: Who, bindings: &Bindings) -> Who {
        let truth = match test {
            Test::Holds(definition) => return self.definition(*definition, standard),
            Test::Among(tests) => {
                let passed = |test: &Test| self.test(test, test.standard_in_audience(standard), who, bindings);
                return tests.iter().fold(0, |found, test| found | passed(test));
            }
            _ if self.item.topic.is_none() && !self.scene.topics.is_empty() && test.terms().contains(&&Term::Topic) => {
                let on = |topic| Inquiry::new(self.scene, self.block, Item { topic: Some(topic), ..self.item });
                let passed = self.scene.topics.iter().map(|&topic| on(topic).test(test, standard, who, bindings));
                return passed.fold(0, |found, who| found | who);
            }
            Test::Known(Term::Topic) => Truth::for_all(self.item.topic.is_some()),
            Test::Role(Term::Recipient, roles) => Truth { sure: self.block.having(roles), open: !self.block.known },
            Test::Role(term, roles) => self.each(term, who, bindings, |party| {
                let has_role = |person| roles.iter().any(|&role| self.scene.directory.has_role(person, role));
                party.person().map(has_role)
            }),
            Test::Known(Term::Recipient) => Truth::of(self.block.known),
            Test::Known(term) => Truth::for_all(self.party(term, bindings).node.is_some()),
            Test::Inside(Term::Recipient) => Truth::of(self.block.inside),
            Test::Inside(term) => self.each(term, who, bindings, |party| self.is_at(party, &self.scene.policy.domains)),
            Test::PrivateAddress => Truth::of(self.block.at_private_address),
            Test::At(term, domains) => self.each(term, who, bindings, |party| self.is_at(party, domains)),
            Test::In(term, lists) => self.each(term, who, bindings, |party| self.is_in(party, lists)),
            Test::Same(term, others) => others.iter().fold(Truth::of(0), |found, other| {
                let truth = self.same(term, other, who, bindings);
                Truth { sure: found.sure | truth.sure, open: found.open | truth.open }
            }),
            Test::Related(link) => self.related(link, who, bindings),
            Test::Consents => self.consents(who),
            Test::Compare(measure, comparison, limit) => {
                self.compare(*measure, who, |value| comparison.holds(value, *limit))
            }
            Test::Today(comparison, day) => Truth::for_all(comparison.holds(self.scene.today, *day)),
        };
        if standard == Standard::Surely { truth.sure } else { truth.sure | truth.open }
    }

    /// A named condition is a lower stratum: it is run to its end, for the whole block, before it is used or negated.
    fn definition(&self, index: usize, standard: Standard) -> Who {
        if let Some(&who) = self.settled.borrow().get(&(index, standard)) {
            return who;
        }
        let clauses = self.scene.policy.definitions[index].clauses.iter();
        let goals: Vec<_> = clauses.map(|clause| Goal { clause, standard }).collect();
        let who = datalog::prove(self, &goals, self.block.all).fold(0, |who, proof| who | proof.who);
        self.settled.borrow_mut().insert((index, standard), who);
        who
    }

    /// Anyone but the recipient, who is many.
    pub fn party(&self, term: &Term, bindings: &Bindings) -> Party<'a> {
        let node = match term {
            Term::Sender => return self.scene.sender.party(),
            Term::Owner => return self.item.owner,
            Term::Course => self.item.course,
            Term::Topic => self.item.topic.and_then(|name| self.scene.directory.thing(name)),
            Term::Variable(variable) => bindings[*variable],
            Term::Person(id) => self.scene.directory.by_id(id).map(Node::Person),
            Term::Thing(name) => self.scene.directory.thing(name),
            Term::Recipient | Term::Any => None,
        };
        Party { node, address: None }
    }

    /// The recipients for whom `term` is unknown. A name that the directory lacks is not unknown: it is nobody.
    pub fn unknown(&self, term: &Term) -> Who {
        match term {
            Term::Recipient => !self.block.known,
            Term::Sender | Term::Owner | Term::Course if self.party(term, &Bindings::default()).node.is_none() => {
                Who::MAX
            }
            _ => 0,
        }
    }

    /// Asks something of one party, or of each recipient. No answer means that it cannot be told.
    fn each(&self, term: &Term, who: Who, bindings: &Bindings, ask: impl Fn(Party<'_>) -> Option<bool>) -> Truth {
        match term {
            Term::Recipient => Truth::of(self.block.filter(who, |mailbox| ask(mailbox.party()) == Some(true))),
            _ => ask(self.party(term, bindings)).map_or(Truth { sure: 0, open: self.unknown(term) }, Truth::for_all),
        }
    }

    /// By the address in use, or else by any that the person has.
    fn is_at(&self, party: Party<'_>, domains: &Domains) -> Option<bool> {
        let any = |person| self.scene.directory.person(person).emails().any(|address| domains.has_address(address));
        party.address.map(|address| domains.has_address(address)).or_else(|| party.person().map(any))
    }

    fn is_in(&self, party: Party<'_>, lists: &[String]) -> Option<bool> {
        let (directory, person) = (self.scene.directory, party.person());
        let is = |list: &str| match party.address {
            Some(address) => same_address(address, list),
            None => person.is_some() && directory.by_address(list) == person,
        };
        let is_on = |list: &String| is(list) || directory.is_on_list(list, person, party.address.unwrap_or_default());
        (person.is_some() || party.address.is_some()).then(|| lists.iter().any(is_on))
    }

    fn same(&self, one: &Term, other: &Term, who: Who, bindings: &Bindings) -> Truth {
        let sure = match (one, other) {
            (Term::Recipient, Term::Recipient) => Who::MAX,
            // By name, as the directory lacks a topic until someone is assigned to it.
            (Term::Topic, Term::Thing(name)) | (Term::Thing(name), Term::Topic) => {
                Truth::for_all(self.item.topic.is_some_and(|topic| topic.eq_ignore_ascii_case(name))).sure
            }
            (Term::Recipient, other) | (other, Term::Recipient) => match self.party(other, bindings) {
                Party { node: Some(node), .. } => self.block.being(node),
                Party { address: None, .. } => 0,
                stranger => self.block.filter(who, |mailbox| is_same(mailbox.party(), stranger)),
            },
            _ => Truth::for_all(is_same(self.party(one, bindings), self.party(other, bindings))).sure,
        };
        Truth { sure, open: self.unknown(one) | self.unknown(other) }
    }

    /// One step of a relation, with both ends bound.
    fn related(&self, link: &Link, who: Who, bindings: &Bindings) -> Truth {
        let open = self.unknown(&link.subject) | self.unknown(&link.object);
        let from_object = link.subject == Term::Any || (link.subject == Term::Recipient && link.object != Term::Any);
        let toward = if from_object { Toward::Subject } else { Toward::Object };
        let neighbours = |node| self.scene.directory.neighbours(node, link.relation, toward, self.scene.today);
        let sure = match link.ends(toward) {
            (from, Term::Any) => {
                self.each(from, who, bindings, |party| party.node.map(|node| neighbours(node).iter().next().is_some()))
                    .sure
            }
            (from, to) => match (self.party(from, bindings).node.map(neighbours), to) {
                (None, _) => 0,
                (Some(found), Term::Recipient) if found.at_most() <= who.count_ones() as usize => {
                    found.iter().fold(0, |who, node| who | self.block.being(node))
                }
                (Some(found), _) => {
                    self.each(to, who, bindings, |party| party.node.map(|node| found.contains(node))).sure
                }
            },
        };
        Truth { sure, open }
    }

    /// A consent that names a person does not reach their private address, unless it names that.
    fn consents(&self, who: Who) -> Truth {
        let (Matter::Fact(attribute), Some(owner)) = (self.item.matter, self.item.owner.person()) else {
            return Truth::OPEN;
        };
        let reached = |member| match member {
            Member::Person(person) => self.block.being(Node::Person(person)) & !self.block.at_private_address,
            Member::Address(address) => self.block.filter(who, |mailbox| same_address(&mailbox.address, address)),
        };
        Truth::of(
            self.scene
                .directory
                .consents(owner, attribute, self.scene.today)
                .fold(0, |who, member| who | reached(member)),
        )
    }

    fn compare(&self, measure: Measure, who: Who, holds: impl Fn(f32) -> bool) -> Truth {
        let habits = self.scene.habits;
        Truth::for_all(holds(match measure {
            Measure::Surprise => {
                let passes = |&bit: &usize| holds(habits.surprise_at(self.block.recipients[bit].addressed));
                return Truth::of(bits(who).filter(passes).fold(0, |who, bit| who | 1 << bit));
            }
            Measure::Recipients => self.scene.reach().recipients as f32,
            Measure::OutsideRecipients => self.scene.reach().outside_recipients as f32,
            Measure::OutsideDomains => self.scene.reach().outside_domains as f32,
            Measure::Owners => self.scene.owners as f32,
            Measure::ExposedOwners => self.scene.exposed_owners.get() as f32,
            Measure::Violations => self.scene.violations.get() as f32,
            Measure::Confidence => self.item.confidence,
            Measure::ExposedOwnersInHour => (self.scene.exposed_owners.get() + habits.exposed_before) as f32,
            Measure::UnusualSender => habits.unusual.into(),
        }))
    }
}

fn is_same(one: Party<'_>, other: Party<'_>) -> bool {
    match (one.node.zip(other.node), one.address.zip(other.address)) {
        (Some((one, other)), _) => one == other,
        (None, addresses) => addresses.is_some_and(|(one, other)| same_address(one, other) || same_address(other, one)),
    }
}

/// With or without a tag on the address in use.
fn same_address(used: &str, named: &str) -> bool {
    used == named || address::untagged(used).is_some_and(|untagged| untagged == named)
}

//! One message as the rules see it: the sender, and the recipients with lists expanded, in blocks of 128.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};

use foldhash::HashSet;
use jiff::civil::Date;

use super::scope::Key;
use crate::config::Domains;
use crate::directory::{Directory, Member, Node, PersonId, address};
use crate::envelope::Envelope;
use crate::extract::{Fact, Owner};
use crate::policy::ontology::RoleId;
use crate::policy::rule::Matter;
use crate::policy::{Habits, Policy};

/// Some of the recipients of one block, a bit for each. A rule is proved for all of them at once.
pub type Who = u128;

pub fn bits(mut who: Who) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (who != 0).then(|| who.trailing_zeros() as usize)?;
        who &= who - 1;
        Some(bit)
    })
}

/// Someone with a part in a message. Either half may be unknown.
#[derive(Debug, Clone, Copy, Default)]
pub struct Party<'a> {
    pub node: Option<Node>,
    /// In normal form.
    pub address: Option<&'a str>,
}

impl Party<'_> {
    pub fn person(self) -> Option<PersonId> {
        if let Some(Node::Person(person)) = self.node { Some(person) } else { None }
    }
}

/// One thing that is sent: an owner's attribute, a topic, the parts unread for one reason, or the message itself.
#[derive(Debug, Clone, Copy)]
pub struct Item<'a> {
    pub matter: Matter,
    pub owner: Party<'a>,
    pub course: Option<Node>,
    pub topic: Option<&'a str>,
    pub confidence: f32,
}

impl<'a> Item<'a> {
    pub fn unowned(matter: Matter) -> Self {
        Self { matter, owner: Party::default(), course: None, topic: None, confidence: 1.0 }
    }

    pub fn on_topic(name: &'a str) -> Self {
        Self { topic: Some(name), ..Self::unowned(Matter::Topic) }
    }

    pub fn of(fact: &'a Fact, directory: &Directory) -> Self {
        let course = fact.about.as_deref().and_then(|name| directory.thing(name));
        Self { course, confidence: fact.confidence, ..Self::owned(Matter::Fact(fact.attribute), &fact.owner) }
    }

    pub fn owned(matter: Matter, owner: &'a Owner) -> Self {
        let owner = match owner {
            Owner::Known(person) => Party { node: Some(Node::Person(*person)), address: None },
            Owner::Unknown(stranger) => Party { node: None, address: stranger.address.as_deref() },
        };
        Self { owner, ..Self::unowned(matter) }
    }
}

#[derive(Debug, Clone)]
pub struct Mailbox<'a> {
    pub person: Option<PersonId>,
    /// In normal form. It is empty for the null sender, and for a list's member who has none.
    pub address: Cow<'a, str>,
    pub inside: bool,
}

impl<'a> Mailbox<'a> {
    pub fn at(address: &'a str, directory: &Directory, domains: &Domains) -> Self {
        let address = address::normal(address);
        Self { person: directory.by_address(&address), inside: domains.has_address(&address), address }
    }

    /// A person is written to at work if they can be.
    pub fn of(person: PersonId, directory: &'a Directory, domains: &Domains) -> Self {
        let work = directory.person(person).emails().find(|address| domains.has_address(address));
        let address = work.or_else(|| directory.person(person).emails().next()).unwrap_or_default();
        Self { person: Some(person), address: address.into(), inside: work.is_some() }
    }

    /// With a login the envelope sender is believed only if it is theirs.
    fn sender(envelope: &'a Envelope, directory: &'a Directory, domains: &Domains) -> Self {
        let claimed = Self::at(&envelope.sender, directory, domains);
        let Some(login) = &envelope.login else { return claimed };
        let user =
            |address: &str| address.split(['@', '+']).next().is_some_and(|user| user.eq_ignore_ascii_case(login));
        match envelope.sender_in(directory) {
            Some(person) if claimed.person == Some(person) && claimed.inside => claimed,
            Some(person) => Self::of(person, directory, domains),
            None if login.contains('@') => Self::at(login, directory, domains),
            None if user(&claimed.address) => claimed,
            None => {
                let address = format!("{}@{}", login.to_lowercase(), domains.primary());
                Self { person: None, inside: address::checked(&address).is_ok(), address: address.into() }
            }
        }
    }

    pub fn party(&self) -> Party<'_> {
        Party {
            node: self.person.map(Node::Person),
            address: Some(&*self.address).filter(|address| !address.is_empty()),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Recipient<'a> {
    pub mailbox: Mailbox<'a>,
    /// Which of the envelope's recipients leads here, and whether that is a list.
    pub addressed: usize,
    pub listed: bool,
}

/// Up to 128 recipients, with the answers that every rule asks for.
#[derive(Debug)]
pub struct Block<'a> {
    pub recipients: Vec<Recipient<'a>>,
    pub all: Who,
    pub known: Who,
    pub inside: Who,
    pub at_private_address: Who,
    /// Each role that someone has, inherited roles too.
    pub roles: Vec<(RoleId, Who)>,
    /// Their traits that clauses are filed under.
    pub(super) keys: OnceCell<Vec<Key>>,
    /// Sorted.
    people: Vec<(PersonId, u8)>,
}

impl<'a> Block<'a> {
    pub fn new(policy: &Policy, directory: &Directory, recipients: Vec<Recipient<'a>>) -> Self {
        let mut block = Self {
            recipients,
            all: 0,
            known: 0,
            inside: 0,
            at_private_address: 0,
            roles: vec![],
            keys: OnceCell::new(),
            people: vec![],
        };
        for (bit, Recipient { mailbox, .. }) in (0..).zip(&block.recipients) {
            block.all |= 1 << bit;
            block.inside |= Who::from(mailbox.inside) << bit;
            let Some(person) = mailbox.person else { continue };
            block.known |= 1 << bit;
            block.people.push((person, bit));
            let elsewhere = !mailbox.inside && Mailbox::of(person, directory, &policy.domains).inside;
            block.at_private_address |= Who::from(elsewhere) << bit;
            for role in directory.person(person).roles().iter().flat_map(|&role| policy.ontology.implied_by(role)) {
                match block.roles.iter_mut().find(|(known, _)| known == role) {
                    Some((_, who)) => *who |= 1 << bit,
                    None => block.roles.push((*role, 1 << bit)),
                }
            }
        }
        block.people.sort_unstable();
        block
    }

    /// The envelope recipient that leads to all of them, if one does.
    pub fn sole_source(&self) -> Option<usize> {
        let (first, last) = (self.recipients.first()?.addressed, self.recipients.last()?.addressed);
        (first == last).then_some(first)
    }

    /// The recipients who have one of these roles.
    pub fn having(&self, roles: &[RoleId]) -> Who {
        self.roles.iter().filter(|(role, _)| roles.contains(role)).fold(0, |all, (_, who)| all | who)
    }

    /// The recipients who are this node, at any of its addresses.
    pub fn being(&self, node: Node) -> Who {
        let Node::Person(person) = node else { return 0 };
        let from = &self.people[self.people.partition_point(|&(other, _)| other < person)..];
        from.iter().take_while(|&&(other, _)| other == person).fold(0, |who, &(_, bit)| who | 1 << bit)
    }

    /// Those of `who` that pass.
    pub fn filter(&self, who: Who, mut pass: impl FnMut(&Mailbox<'a>) -> bool) -> Who {
        bits(who).filter(|&bit| pass(&self.recipients[bit].mailbox)).fold(0, |who, bit| who | 1 << bit)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Reach {
    pub recipients: usize,
    pub outside_recipients: usize,
    pub outside_domains: usize,
}

pub struct Scene<'a> {
    pub policy: &'a Policy,
    pub directory: &'a Directory,
    pub today: Date,
    pub sender: Mailbox<'a>,
    pub blocks: Vec<Block<'a>>,
    pub owners: usize,
    pub topics: Vec<&'a str>,
    pub habits: &'a Habits,
    /// Counted between the run that finds violations and the run that gives verdicts.
    pub exposed_owners: Cell<usize>,
    pub violations: Cell<usize>,
    reach: OnceCell<Reach>,
    pub(super) sender_keys: OnceCell<Vec<Key>>,
}

impl<'a> Scene<'a> {
    pub fn new(policy: &'a Policy, directory: &'a Directory, envelope: &'a Envelope, today: Date) -> Self {
        let domains = &policy.domains;
        let mut recipients = Vec::with_capacity(envelope.recipients.len());
        for (addressed, address) in envelope.recipients.iter().enumerate() {
            let Some(members) = directory.members(address) else {
                recipients.push(Recipient {
                    mailbox: Mailbox::at(address, directory, domains),
                    addressed,
                    listed: false,
                });
                continue;
            };
            let mailbox = |member| match member {
                Member::Person(person) => Mailbox::of(person, directory, domains),
                Member::Address(address) => Mailbox::at(address, directory, domains),
            };
            recipients.extend(members.into_iter().map(|member| Recipient {
                mailbox: mailbox(member),
                addressed,
                listed: true,
            }));
        }
        Self::with(policy, directory, envelope, today, recipients.into_iter())
    }

    /// Those of the envelope's recipients who are outside, or inside, each as though the message went to them alone.
    pub fn one_by_one(
        policy: &'a Policy,
        directory: &'a Directory,
        envelope: &'a Envelope,
        today: Date,
        outside: bool,
    ) -> Self {
        let mailboxes = envelope.recipients.iter().map(|address| Mailbox::at(address, directory, &policy.domains));
        let wanted = mailboxes.enumerate().filter(|(_, mailbox)| mailbox.inside != outside);
        let recipients = wanted.map(|(addressed, mailbox)| Recipient { mailbox, addressed, listed: false });
        let reach = Reach { recipients: 1, outside_recipients: outside.into(), outside_domains: outside.into() };
        Self { reach: reach.into(), ..Self::with(policy, directory, envelope, today, recipients) }
    }

    fn with(
        policy: &'a Policy,
        directory: &'a Directory,
        envelope: &'a Envelope,
        today: Date,
        recipients: impl Iterator<Item = Recipient<'a>>,
    ) -> Self {
        let mut recipients = recipients.peekable();
        let blocks = std::iter::from_fn(|| {
            recipients.peek()?;
            Some(Block::new(policy, directory, recipients.by_ref().take(Who::BITS as usize).collect()))
        });
        Self {
            policy,
            directory,
            today,
            sender: Mailbox::sender(envelope, directory, &policy.domains),
            blocks: blocks.collect(),
            owners: 1,
            topics: Vec::new(),
            habits: Habits::NONE,
            exposed_owners: Cell::new(0),
            violations: Cell::new(0),
            reach: OnceCell::new(),
            sender_keys: OnceCell::new(),
        }
    }

    /// An address counts once, however many lists lead to it.
    pub fn reach(&self) -> Reach {
        *self.reach.get_or_init(|| {
            let mailboxes = self.blocks.iter().flat_map(|block| &block.recipients).map(|recipient| &recipient.mailbox);
            let distinct: HashSet<_> =
                mailboxes.map(|mailbox| (&*mailbox.address, mailbox.person, mailbox.inside)).collect();
            let outside = distinct.iter().filter(|(.., inside)| !inside);
            Reach {
                recipients: distinct.len(),
                outside_recipients: outside.clone().count(),
                outside_domains: outside.map(|(address, ..)| address::domain(address)).collect::<HashSet<_>>().len(),
            }
        })
    }

    pub fn send_as(&mut self, sender: &'a str) {
        self.sender = Mailbox::at(sender, self.directory, &self.policy.domains);
        self.sender_keys = OnceCell::new();
    }

    /// A stand-in for the recipients, for rules that do not ask about them.
    pub fn sender_as_block(&self) -> Block<'a> {
        Block::new(
            self.policy,
            self.directory,
            vec![Recipient { mailbox: self.sender.clone(), addressed: 0, listed: false }],
        )
    }
}

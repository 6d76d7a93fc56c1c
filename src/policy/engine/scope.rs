//! Picks the few clauses that could apply, so that a message does not pay for every rule of a large policy.
//!
//! A clause is filed under traits of which the message must show one, such as a recipient's role or an owner's course.
//! This only ever leaves out clauses that would fail; whatever it lets through is still proved.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use smallvec::SmallVec;

use super::Stage;
use super::inquiry::Inquiry;
use super::scene::{Party, Scene};
use crate::directory::{Node, address};
use crate::policy::Verdict;
use crate::policy::ontology::{RelationId, RoleId};
use crate::policy::rule::{Clause, Comparison, Definition, Effect, Link, Matter, Measure, Rule, Standard, Term, Test};

/// Past this many, to list someone's relations costs more than to try the clauses about them.
const MOST_LINKS: usize = 48;
const MOST_DEPTH: usize = 2;

/// The indices of a rule and one of its clauses.
pub type ClauseId = (usize, usize);

#[derive(Hash)]
enum Trait<'a> {
    Unknown,
    Role(RoleId),
    Relation(RelationId),
    /// Related to the thing whose name has this sum.
    Thing(u64),
    ManyLinks,
    Domain(&'a str),
}

/// The hash of a party and a trait. Two that collide cost time, and nothing else.
pub type Key = u64;

fn key(party: &Term, shown: &Trait<'_>) -> Key {
    FixedState::default().hash_one((std::mem::discriminant(party), shown))
}

fn thing(name: &str) -> Trait<'static> {
    Trait::Thing(
        name.bytes().fold(0, |sum: u64, byte| sum.wrapping_mul(131).wrapping_add(byte.to_ascii_lowercase().into())),
    )
}

#[derive(Debug, Default)]
struct Scope {
    general: Vec<ClauseId>,
    filed: HashMap<Key, Vec<ClauseId>>,
    strictest: Verdict,
    /// None of its clauses holds for a recipient who surprises less.
    least_surprise: Option<f32>,
}

#[derive(Debug, Default)]
pub struct Scopes(HashMap<(Stage, Matter), Scope>);

impl Scopes {
    pub fn new(rules: &[Rule], definitions: &[Definition]) -> Self {
        let mut scopes = Self::default();
        for (index, rule) in rules.iter().enumerate() {
            for (number, clause) in rule.clauses.iter().enumerate() {
                let choices = Filing { definitions, depth: 0 }.choices(clause, rule.effect.standard());
                let least = Filing { definitions, depth: 0 }.least_surprise(clause);
                for &matter in &rule.matters {
                    let scope = scopes.0.entry((Stage::of(&rule.effect), matter)).or_default();
                    scope.file((index, number), &choices);
                    scope.least_surprise = Some(scope.least_surprise.map_or(least, |other| other.min(least)));
                    if let Effect::Verdict(verdict, _) = rule.effect {
                        scope.strictest = scope.strictest.max(verdict);
                    }
                }
            }
        }
        scopes
    }

    /// Whether any rule could give a verdict on sending this, where no recipient surprises more than so.
    pub fn watches(&self, matter: Matter, surprise: f32) -> bool {
        self.0.get(&(Stage::Sending, matter)).is_some_and(|scope| scope.least_surprise <= Some(surprise))
    }

    /// Of the verdicts that any rule gives this matter.
    pub fn strictest(&self, stage: Stage, matter: Matter) -> Verdict {
        self.0.get(&(stage, matter)).map_or(Verdict::Allow, |scope| scope.strictest)
    }

    pub fn clauses(&self, stage: Stage, inquiry: &Inquiry<'_>) -> Vec<ClauseId> {
        let Some(scope) = self.0.get(&(stage, inquiry.item.matter)) else { return Vec::new() };
        let mut clauses = scope.general.clone();
        if !scope.filed.is_empty() {
            let Inquiry { scene, block, item, .. } = inquiry;
            let sender = scene.sender_keys.get_or_init(|| keys_of(scene, &Term::Sender, [scene.sender.party()]));
            let recipients = block.recipients.iter().map(|recipient| recipient.mailbox.party());
            let recipients = block.keys.get_or_init(|| keys_of(scene, &Term::Recipient, recipients));
            let mut owner = SmallVec::<[Key; 16]>::new();
            traits(scene, &Term::Owner, item.owner, &mut owner);
            clauses
                .extend(sender.iter().chain(recipients).chain(&owner).filter_map(|key| scope.filed.get(key)).flatten());
            clauses.sort_unstable();
            clauses.dedup();
        }
        clauses
    }
}

impl Scope {
    /// Under the traits that have the fewest clauses so far, as a trait that many rules name tells little.
    fn file(&mut self, clause: ClauseId, choices: &[Vec<Key>]) {
        let crowd = |keys: &&Vec<Key>| keys.first().and_then(|key| self.filed.get(key)).map_or(0, Vec::len);
        match choices.iter().min_by_key(crowd) {
            Some(keys) => keys.iter().for_each(|&key| self.filed.entry(key).or_default().push(clause)),
            None => self.general.push(clause),
        }
    }
}

#[derive(Clone, Copy)]
struct Filing<'a> {
    definitions: &'a [Definition],
    depth: usize,
}

impl Filing<'_> {
    /// Lists of keys. The clause fails for a message that shows no key of any one list.
    fn choices(self, clause: &Clause, standard: Standard) -> Vec<Vec<Key>> {
        // What shares a variable with something unknown cannot be told either, so it promises nothing.
        let is_telling = |test: &Test| standard == Standard::Surely || test.variables().is_empty();
        let tests = clause.conditions.iter().filter(|condition| !condition.negated && is_telling(&condition.test));
        tests.filter_map(|condition| self.keys(&condition.test, standard)).collect()
    }

    fn least_surprise(self, clause: &Clause) -> f32 {
        let of_test = |test: &Test| match test {
            Test::Compare(Measure::Surprise, Comparison::More | Comparison::AtLeast, limit) => *limit,
            Test::Holds(index) if self.depth < MOST_DEPTH => {
                let inner = Self { depth: self.depth + 1, ..self };
                self.definitions[*index].clauses.iter().map(|clause| inner.least_surprise(clause)).fold(1.0, f32::min)
            }
            _ => 0.0,
        };
        let tests = clause.conditions.iter().filter(|condition| !condition.negated).map(|condition| &condition.test);
        tests.map(|test| test.parts().iter().map(of_test).fold(1.0, f32::min)).fold(0.0, f32::max)
    }

    fn keys(self, test: &Test, standard: Standard) -> Option<Vec<Key>> {
        let mut keys: Vec<_> = match test {
            Test::Among(tests) => {
                let each = tests.iter().map(|test| self.keys(test, test.standard_in_audience(standard)));
                return Some(each.collect::<Option<Vec<_>>>()?.concat());
            }
            Test::Holds(index) if self.depth < MOST_DEPTH => {
                let inner = Self { depth: self.depth + 1, ..self };
                let each = self.definitions[*index]
                    .clauses
                    .iter()
                    .map(|clause| inner.choices(clause, standard).into_iter().next());
                return Some(each.collect::<Option<Vec<_>>>()?.concat());
            }
            Test::At(Term::Recipient, domains) if domains.iter().all(|domain| !domain.starts_with('.')) => {
                return Some(domains.iter().map(|domain| key(&Term::Recipient, &Trait::Domain(domain))).collect());
            }
            Test::Role(party, roles) if is_person(party) => {
                roles.iter().map(|&role| key(party, &Trait::Role(role))).collect()
            }
            Test::Related(Link { subject, object, relation, .. }) if is_person(subject) && *object != Term::Course => {
                let linked = if let Term::Thing(name) = object { thing(name) } else { Trait::Relation(*relation) };
                vec![key(subject, &linked), key(subject, &Trait::ManyLinks)]
            }
            _ => return None,
        };
        let doubted = test.terms().into_iter().filter(|term| standard == Standard::Possibly && is_person(term));
        keys.extend(doubted.map(|party| key(party, &Trait::Unknown)));
        Some(keys)
    }
}

fn is_person(term: &Term) -> bool {
    matches!(term, Term::Sender | Term::Recipient | Term::Owner)
}

fn keys_of<'a>(scene: &Scene<'_>, term: &Term, parties: impl IntoIterator<Item = Party<'a>>) -> Vec<Key> {
    let mut keys = Vec::with_capacity(32);
    parties.into_iter().for_each(|party| traits(scene, term, party, &mut keys));
    keys.sort_unstable();
    keys.dedup();
    keys
}

fn traits(scene: &Scene<'_>, term: &Term, party: Party<'_>, keys: &mut impl Extend<Key>) {
    let mut show = |shown| keys.extend([key(term, &shown)]);
    party.address.into_iter().for_each(|address| show(Trait::Domain(address::domain(address))));
    let Some(person) = party.person() else { return show(Trait::Unknown) };
    let roles = scene.directory.person(person).roles().iter();
    roles.flat_map(|&role| scene.policy.ontology.implied_by(role)).for_each(|&role| show(Trait::Role(role)));
    let links = scene.directory.links(Node::Person(person));
    if links.len() > MOST_LINKS {
        return show(Trait::ManyLinks);
    }
    let mut last = None;
    for (relation, other) in links {
        if last.replace(relation) != Some(relation) {
            show(Trait::Relation(relation));
        }
        if matches!(other, Node::Thing(_)) {
            show(thing(scene.directory.name(other)));
        }
    }
}

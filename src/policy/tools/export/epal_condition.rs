//! Conditions as EPAL predicates. EPAL has no variables and no recursion, so each party is a container of bags: its
//! roles, and the other ends of its relations. Two relations that share a variable become two bags that overlap.

use std::collections::BTreeMap;
use std::fmt::Display;

use super::xml::Element;
use crate::directory::Toward;
use crate::policy::Policy;
use crate::policy::compile::plan::groups;
use crate::policy::rule::{Clause, Comparison, Condition, Link, Standard, Term, Test};

pub const EPAL: &str = "http://www.research.ibm.com/privacy/epal";

pub fn simple_type(name: &str) -> String {
    format!("http://www.w3.org/2001/XMLSchema#{name}")
}

fn predicate(name: &str, arguments: impl IntoIterator<Item = Element>) -> Element {
    Element::new("predicate").with("refid", format!("{EPAL}#{name}")).holding(arguments)
}

/// `and` or `or`, which one argument does not need.
fn joined(name: &str, arguments: Vec<Element>) -> Element {
    <[_; 1]>::try_from(arguments).map_or_else(|arguments| predicate(name, arguments), |[only]| only)
}

fn value(kind: &str, text: impl Display) -> Element {
    Element::new("attribute-value").with("simpleType", simple_type(kind)).text(text)
}

fn overlap(one: Element, other: Element) -> Element {
    predicate("string-at-least-one-value-equal", [one, other])
}

fn strings<'a>(texts: impl IntoIterator<Item = &'a str>) -> Element {
    let values = texts.into_iter().map(|text| Element::new("value").text(text));
    Element::new("attribute-bag").with("simpleType", simple_type("string")).holding(values)
}

/// The words of a condition that EPAL cannot express.
pub type Inexpressible = String;

pub struct Translator<'a> {
    policy: &'a Policy,
    /// The type of each attribute of each container that has been referred to.
    pub containers: BTreeMap<&'static str, BTreeMap<String, &'static str>>,
    /// The named conditions that have been referred to, by id, each after those that it uses.
    pub conditions: Vec<(String, Element)>,
}

impl<'a> Translator<'a> {
    pub fn new(policy: &'a Policy) -> Self {
        Self { policy, containers: BTreeMap::new(), conditions: Vec::new() }
    }

    pub fn clauses(&mut self, clauses: &[Clause], standard: Standard) -> Result<Element, Inexpressible> {
        let mut any = Vec::new();
        for clause in clauses {
            let mut all = Vec::new();
            for group in groups(&clause.conditions) {
                let group: Vec<_> = group.iter().map(|&index| &clause.conditions[index]).collect();
                let words = || group.iter().map(|condition| condition.text.as_str()).collect::<Vec<_>>().join(" and ");
                all.push(self.group(&group, standard).ok_or_else(words)?);
            }
            any.push(joined("and", all));
        }
        Ok(joined("or", any))
    }

    fn group(&mut self, group: &[&Condition], standard: Standard) -> Option<Element> {
        match group {
            [Condition { negated, test, .. }] => {
                let test = self.test(test, standard.flipped_if(*negated))?;
                Some(if *negated { predicate("not", [test]) } else { test })
            }
            [
                Condition { negated: false, test: one @ Test::Related(first), .. },
                Condition { negated: false, test: other @ Test::Related(second), .. },
            ] => {
                let sure = overlap(self.far_ends(first)?.0, self.far_ends(second)?.0);
                Some(self.by_standard(sure, [one.terms(), other.terms()].concat(), standard))
            }
            _ => None,
        }
    }

    fn reference(&mut self, container: &'static str, attribute: &str, kind: &'static str) -> Element {
        self.containers.entry(container).or_default().insert(attribute.into(), kind);
        Element::new("attribute-reference").with("container-refid", container).with("attribute-refid", attribute)
    }

    fn single(&mut self, container: &'static str, attribute: &str, kind: &'static str) -> Element {
        let bag = self.reference(container, attribute, kind);
        Element::new("function").with("refid", format!("{EPAL}#{kind}-bag-to-value")).holding([bag])
    }

    fn flag(&mut self, container: &'static str, attribute: &str) -> Element {
        predicate("boolean-equal", [self.single(container, attribute, "boolean"), value("boolean", true)])
    }

    fn bag(&mut self, term: &Term, attribute: &str) -> Option<Element> {
        Some(self.reference(term.party_name()?, attribute, "string"))
    }

    fn ids(&mut self, term: &Term) -> Option<Element> {
        match term {
            Term::Person(name) | Term::Thing(name) => Some(strings([name.as_str()])),
            party => self.bag(party, "id"),
        }
    }

    /// The bag of nodes that a link leads to from one of the parties, and the term that has to be among them.
    fn far_ends<'l>(&mut self, link: &'l Link) -> Option<(Element, &'l Term)> {
        let toward = if link.subject.party_name().is_some() { Toward::Object } else { Toward::Subject };
        let (from, to) = link.ends(toward);
        let relation = self.policy.ontology.relation_name(link.relation);
        let (inverse, closure) =
            (if toward == Toward::Subject { "-inverse" } else { "" }, if link.transitive { "-closure" } else { "" });
        Some((self.bag(from, &format!("relation-{relation}{inverse}{closure}"))?, to))
    }

    /// Bags are empty for someone unknown, so a rule that stops mail has to ask about that as well.
    fn by_standard(&mut self, sure: Element, terms: Vec<&Term>, standard: Standard) -> Element {
        let parties = terms.into_iter().filter_map(Term::party_name).filter(|_| standard == Standard::Possibly);
        let unknown: Vec<_> = parties.map(|party| predicate("not", [self.flag(party, "known")])).collect();
        joined("or", [vec![sure], unknown].concat())
    }

    fn test(&mut self, test: &Test, standard: Standard) -> Option<Element> {
        let ontology = &self.policy.ontology;
        let sure = match test {
            Test::Holds(index) => return self.definition(*index, standard),
            Test::Among(tests) => {
                let entries = tests.iter().map(|test| self.test(test, test.standard_in_audience(standard)));
                return Some(joined("or", entries.collect::<Option<_>>()?));
            }
            Test::Known(term) => return Some(self.flag(term.party_name()?, "known")),
            Test::PrivateAddress => return Some(self.flag("recipient", "at-private-address")),
            Test::Today(sign, day) => return Some(self.compare("today", "date", *sign, day)),
            Test::Compare(measure, sign, limit) if measure.is_fraction() => {
                return Some(self.compare(measure.name(), "double", *sign, limit));
            }
            Test::Compare(measure, sign, limit) => return Some(self.compare(measure.name(), "integer", *sign, limit)),
            Test::Role(term, roles) => {
                overlap(self.bag(term, "roles")?, strings(roles.iter().map(|&role| ontology.role_name(role))))
            }
            Test::Inside(term) => self.flag(term.party_name()?, "inside"),
            Test::At(term, domains) => overlap(self.bag(term, "domains")?, strings(domains.iter())),
            Test::In(term, lists) => {
                overlap(self.bag(term, "addresses-and-lists")?, strings(lists.iter().map(String::as_str)))
            }
            Test::Consents => self.flag("owner", "consents"),
            Test::Same(term, others) => joined(
                "or",
                others.iter().map(|other| Some(overlap(self.ids(term)?, self.ids(other)?))).collect::<Option<_>>()?,
            ),
            Test::Related(link) => match self.far_ends(link)? {
                (ends, Term::Any) => overlap(ends.clone(), ends),
                (ends, other) => overlap(ends, self.ids(other)?),
            },
        };
        // The address of a sender or a recipient is known even where the person is not.
        let by_address = matches!(test, Test::Inside(_) | Test::At(..) | Test::In(..) | Test::Consents);
        let doubtful = test.terms().into_iter().filter(|term| !by_address || **term == Term::Owner).collect();
        Some(self.by_standard(sure, doubtful, standard))
    }

    fn compare(&mut self, name: &str, kind: &'static str, sign: Comparison, limit: impl Display) -> Element {
        let function = match sign {
            Comparison::AtMost => "less-than-or-equal",
            Comparison::AtLeast => "greater-than-or-equal",
            Comparison::Less => "less-than",
            Comparison::More => "greater-than",
            Comparison::Equal | Comparison::Unequal => "equal",
        };
        let compared =
            predicate(&format!("{kind}-{function}"), [self.single("message", name, kind), value(kind, limit)]);
        if sign == Comparison::Unequal { predicate("not", [compared]) } else { compared }
    }

    fn definition(&mut self, index: usize, standard: Standard) -> Option<Element> {
        let definition = &self.policy.definitions[index];
        let Some((name, _)) = &definition.name else { return self.clauses(&definition.clauses, standard).ok() };
        let id = format!("{}-{name}", if standard == Standard::Surely { "surely" } else { "possibly" });
        if self.conditions.iter().all(|(known, _)| *known != id) {
            let meaning = self.clauses(&definition.clauses, standard).ok()?;
            self.conditions.push((id.clone(), meaning));
        }
        Some(Element::new("condition-reference").with("refid", id))
    }
}

//! Rules that load but cannot be what was meant: they never fire, add nothing, or contradict another.

use std::collections::BTreeSet;

use jiff::civil::Date;

use crate::directory::{Directory, Node};
use crate::policy::Policy;
use crate::policy::ontology::{RelationId, RoleId};
use crate::policy::rule::{Clause, Comparison, Condition, Effect, Matter, Measure, Rule, Standard, Term, Test};
use crate::source::Problem;

/// The roles and relations that anyone in the directory has.
struct InUse<'a> {
    directory: &'a Directory,
    roles: BTreeSet<RoleId>,
    relations: BTreeSet<RelationId>,
}

impl Policy {
    /// An empty directory is not held against the rules.
    pub fn warnings(&self, directory: &Directory, today: Date) -> Vec<Problem> {
        let held = directory.people().flat_map(|person| directory.person(person).roles());
        let links = directory.people().flat_map(|person| directory.links(Node::Person(person)));
        let in_use = (directory.people().len() > 0).then(|| InUse {
            directory,
            roles: held.flat_map(|&role| self.ontology.implied_by(role)).copied().collect(),
            relations: links.map(|(relation, _)| relation).collect(),
        });
        let of_rule = |(index, rule): (usize, &Rule)| {
            let warning = self
                .never_fires(rule, in_use.as_ref(), today)
                .or_else(|| self.overruled(index))
                .or_else(|| self.unlisted(rule, in_use.as_ref()?))?;
            Some(self.remark(&rule.origin, warning))
        };
        self.rules
            .iter()
            .enumerate()
            .filter_map(of_rule)
            .chain(self.unused_definitions())
            .chain(self.unreceivable())
            .collect()
    }

    fn never_fires(&self, rule: &Rule, in_use: Option<&InUse<'_>>, today: Date) -> Option<String> {
        if rule.matters.is_empty() {
            return Some("this rule never fires: its category has no attributes".into());
        }
        // A rule that stops mail also fires for unknown people, and may well be there before it is needed.
        // So may one about topics.
        let in_use = in_use.filter(|_| rule.effect.standard() == Standard::Surely && rule.matters != [Matter::Topic]);
        Some(format!("this rule never fires: {}", self.obstacle(&rule.clauses, in_use, today)?))
    }

    /// Why none of the clauses can hold.
    fn obstacle(&self, clauses: &[Clause], in_use: Option<&InUse<'_>>, today: Date) -> Option<String> {
        let of_clause = |clause: &Clause| {
            let pairs =
                clause.conditions.iter().flat_map(|one| clause.conditions.iter().map(move |other| (one, other)));
            let mut clashes = pairs.filter(|(one, other)| self.excludes(one, other));
            let clash = clashes.next().map(|(one, other)| format!("`{}` rules out `{}`", one.text, other.text));
            let mut positive = clause.conditions.iter().filter(|condition| !condition.negated);
            clash.or_else(|| positive.find_map(|condition| self.impossible(&condition.test, in_use, today)))
        };
        clauses.iter().map(of_clause).collect::<Option<Vec<_>>>()?.into_iter().next()
    }

    fn impossible(&self, test: &Test, in_use: Option<&InUse<'_>>, today: Date) -> Option<String> {
        match test {
            Test::Among(tests) => {
                tests.iter().map(|test| self.impossible(test, in_use, today)).collect::<Option<Vec<_>>>()?.pop()
            }
            // Looking only one level down keeps this from being exponential.
            Test::Holds(index) => {
                let clauses = &self.definitions[*index].clauses;
                let is_flat = clauses
                    .iter()
                    .flat_map(|clause| &clause.conditions)
                    .all(|inner| !matches!(inner.test, Test::Holds(_)));
                is_flat.then(|| self.obstacle(clauses, in_use, today))?
            }
            Test::Today(comparison, day)
                if *day <= today && !comparison.holds(today, *day) && !comparison.holds(Date::MAX, *day) =>
            {
                Some(format!("{day} has passed"))
            }
            Test::Compare(measure, comparison, limit)
                if !values(*measure, [*limit; 2]).any(|value| comparison.holds(value, *limit)) =>
            {
                Some(format!("`{}` is never {} {limit}", measure.name(), comparison.symbol()))
            }
            Test::Role(_, roles)
                if in_use.is_some_and(|in_use| !roles.iter().any(|role| in_use.roles.contains(role))) =>
            {
                Some(format!("nobody in the directory is `{}`", self.ontology.role_name(roles[0])))
            }
            Test::Related(link) if in_use.is_some_and(|in_use| !in_use.relations.contains(&link.relation)) => {
                Some(format!("nobody in the directory `{}` anything", self.ontology.relation_name(link.relation)))
            }
            _ => None,
        }
    }

    fn excludes(&self, one: &Condition, other: &Condition) -> bool {
        match (&one.test, &other.test) {
            (&Test::Compare(measure, sign, limit), &Test::Compare(same, other_sign, other_limit))
                if measure == same =>
            {
                let holds = |condition: &Condition, sign: Comparison, limit, value| {
                    sign.holds(value, limit) != condition.negated
                };
                !std::ptr::eq(one, other)
                    && !values(measure, [limit, other_limit])
                        .any(|value| holds(one, sign, limit, value) && holds(other, other_sign, other_limit, value))
            }
            _ => !one.negated && other.negated && self.test_implies(&one.test, &other.test),
        }
    }

    fn test_implies(&self, narrow: &Test, wide: &Test) -> bool {
        let part = |narrow: &Test, wide: &Test| match (narrow, wide) {
            (Test::Role(term, roles), Test::Role(same, wider)) => {
                term == same
                    && roles.iter().all(|&role| self.ontology.implied_by(role).iter().any(|role| wider.contains(role)))
            }
            (Test::Role(term, _), Test::Known(same)) => term == same,
            (Test::Related(link), Test::Known(term)) => [&link.subject, &link.object].contains(&term),
            (Test::Related(link), Test::Related(wider)) => {
                (&link.subject, link.relation, &link.object) == (&wider.subject, wider.relation, &wider.object)
                    && link.transitive <= wider.transitive
            }
            (&Test::Compare(measure, sign, limit), &Test::Compare(same, wider, wider_limit)) => {
                measure == same
                    && values(measure, [limit, wider_limit])
                        .all(|value| !sign.holds(value, limit) || wider.holds(value, wider_limit))
            }
            _ => narrow == wide,
        };
        narrow.parts().iter().all(|narrow| wide.parts().iter().any(|wide| part(narrow, wide)))
    }

    /// Whether `wide` applies wherever `narrow` does. It may miss a case, but never claims one falsely.
    fn subsumes(&self, wide: &Rule, narrow: &Rule) -> bool {
        let implies = |narrow: &Condition, wide: &Condition| match (narrow.negated, wide.negated) {
            (false, false) => self.test_implies(&narrow.test, &wide.test),
            (true, true) => narrow.text == wide.text || self.test_implies(&wide.test, &narrow.test),
            _ => false,
        };
        // An audience leaves out the unknown, whom the same words after `when` would take in.
        let spares_unknown = |narrow_one: &Condition, wide_one: &Condition| {
            narrow.effect.standard() == Standard::Possibly
                && matches!(wide_one.test, Test::Among(_))
                && !matches!(narrow_one.test, Test::Among(_))
        };
        let clause_implies = |narrow: &Clause, wide: &Clause| {
            let follows = |wanted: &Condition| {
                narrow.conditions.iter().any(|given| implies(given, wanted) && !spares_unknown(given, wanted))
            };
            wide.conditions.iter().all(follows)
        };
        narrow.clauses.iter().all(|narrow| wide.clauses.iter().any(|wide| clause_implies(narrow, wide)))
    }

    fn overruled(&self, index: usize) -> Option<String> {
        let rule = &self.rules[index];
        self.rules.iter().enumerate().filter(|(at, other)| *at != index && !other.monitor).find_map(|(at, other)| {
            let covers = || rule.matters.iter().all(|matter| other.matters.contains(matter));
            let named = |matter: &&Matter| rule.text.split([' ', ',']).any(|word| word == matter.name(&self.ontology));
            let is_twin = || other.effect == rule.effect && other.matters == rule.matters && self.subsumes(rule, other);
            let warning = match (&rule.effect, &other.effect) {
                (Effect::Allow, Effect::Deny) if covers() => "this rule contradicts, and always loses to,".into(),
                (Effect::Allow, Effect::Deny) => {
                    let matter = rule.matters.iter().filter(named).find(|matter| other.matters.contains(matter))?;
                    format!("for `{}` this rule contradicts, and always loses to,", matter.name(&self.ontology))
                }
                (Effect::Deny, Effect::Always) if covers() => "this rule contradicts, and always loses to,".into(),
                // Of two that say the same, the later is the one to blame.
                (one, another) if outranks(another, one) && covers() && (at < index || !is_twin()) => {
                    "this rule is shadowed by".to_string()
                }
                _ => return None,
            };
            self.subsumes(other, rule).then(|| format!("{warning} `{}` at {}", other.text, self.place(other)))
        })
    }

    fn unlisted(&self, rule: &Rule, in_use: &InUse<'_>) -> Option<String> {
        let tests = crate::policy::rule::tests_under(&rule.clauses, &self.definitions);
        let missing = tests.iter().flat_map(|test| test.terms()).find_map(|term| match term {
            Term::Person(name) => in_use.directory.by_id(name).is_none().then_some(name),
            Term::Thing(name) => in_use.directory.thing(name).is_none().then_some(name),
            _ => None,
        })?;
        Some(format!("the directory has no \"{missing}\""))
    }

    fn unused_definitions(&self) -> Vec<Problem> {
        let used: BTreeSet<_> = self.rules.iter().flat_map(|rule| self.definitions_under(rule)).collect();
        let unused = self.definitions.iter().enumerate().filter(|(index, _)| !used.contains(index));
        let named = unused.filter_map(|(_, definition)| definition.name.as_ref());
        named.map(|(name, origin)| self.remark(origin, format!("no rule uses `{name}`"))).collect()
    }

    /// A rule about `anything`, such as the one for consent, does not show that an attribute was thought of.
    fn unreceivable(&self) -> impl Iterator<Item = Problem> {
        let is_settled = |rule: &Rule| {
            let is_blanket = rule.clauses.iter().any(|clause| clause.conditions.is_empty());
            is_blanket || (rule.effect != Effect::Deny && rule.matters.len() < self.ontology.attributes().len())
        };
        let forgotten =
            self.ontology.attributes().filter(move |&id| !self.access_rules(Matter::Fact(id)).any(is_settled));
        forgotten.map(|id| {
            let name = self.ontology.attribute_name(id);
            let warning = format!(
                "no rule lets anyone but its owner receive `{name}`; if that is meant, write `deny {name} to anyone`"
            );
            Problem::new(self.ontology.attribute_file(id), None, warning)
        })
    }
}

/// Whether `one` leaves nothing for `other` to do where both apply.
fn outranks(one: &Effect, other: &Effect) -> bool {
    match (one, other) {
        (Effect::Always, Effect::Allow) => true,
        (Effect::Verdict(stricter, on), Effect::Verdict(milder, same)) => on == same && stricter >= milder,
        (Effect::Release(more), Effect::Release(fewer)) => fewer.iter().all(|purpose| more.contains(purpose)),
        // Each `protect` rule is a group of its own.
        _ => one == other && *one != Effect::Protect,
    }
}

/// Enough values of a measure to meet every outcome of comparing it with these limits.
fn values(measure: Measure, limits: [f32; 2]) -> impl Iterator<Item = f32> {
    let (step, most) = if measure.is_fraction() { (1e-4, 1.0) } else { (1.0, f32::MAX) };
    limits
        .into_iter()
        .flat_map(move |limit| [limit - step, limit, limit + step])
        .filter(move |value| (0.0..=most).contains(value))
}

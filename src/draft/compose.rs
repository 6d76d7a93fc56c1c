//! Writes a clause, whose pronouns have been resolved, in the rule language.

use std::collections::BTreeSet;

use super::grammar::{Clause, MOST_WAYS, Matter, Party, Side, Voice, Ways};
use super::vocabulary::{ANYTHING, Vocabulary};

pub const CONSENT: &str = "owner consents";
pub const NO_RECIPIENT: &str = "it does not name a recipient that tacit knows";
const UNKNOWN: &str = "owner is unknown";

#[derive(Debug, Default)]
pub struct Composed {
    pub rules: Vec<String>,
    pub problems: Vec<String>,
    /// The rules name all who may have their attributes.
    pub is_exclusive: bool,
    /// It forbids only what nothing allows.
    pub is_default: bool,
}

struct Composer<'a> {
    vocabulary: &'a Vocabulary<'a>,
    clause: Clause,
    /// As the rule will name them.
    names: Vec<String>,
    out: &'a mut Composed,
}

impl Composed {
    pub fn add(&mut self, vocabulary: &Vocabulary<'_>, clause: &Clause) {
        let Some(matter) = clause.matter.as_ref().filter(|matter| !matter.attributes.is_empty()) else {
            return self.problems.push("it does not name an attribute that tacit knows".into());
        };
        let names = names(vocabulary, &matter.attributes, &clause.excepted_attributes);
        if clause.negations > 1 || names.is_empty() {
            return self.problems.push("it has more than one negation".into());
        }
        let mut composer = Composer { vocabulary, clause: clause.clone(), names, out: self };
        composer.place_owner(matter);
        composer.write();
    }
}

/// Without those that another covers or that are excepted.
fn names(vocabulary: &Vocabulary<'_>, named: &[String], excepted: &[String]) -> Vec<String> {
    let covered = |name: &String| BTreeSet::from_iter(vocabulary.covered(name));
    let excepted: BTreeSet<_> = excepted.iter().flat_map(covered).collect();
    // "Personal details such as a salary" is no word about everything.
    let named: Vec<_> =
        named.iter().filter(|name| *name != ANYTHING || named.iter().all(|name| name == ANYTHING)).collect();
    let mut names = Vec::new();
    for &name in &named {
        let own = covered(name);
        if !own.is_disjoint(&excepted) {
            names.extend(own.difference(&excepted).map(|&name| name.to_owned()));
        } else if !named.iter().any(|&other| covered(other).len() > own.len() && covered(other).is_superset(&own)) {
            names.push(name.clone());
        }
    }
    distinct(names)
}

pub fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}

fn is_owner(party: &Party) -> bool {
    party.conditions == Party::same_as("owner").conditions
}

impl Clause {
    /// The side whose own facts the matter is, as in "students may see their grades".
    pub fn owning_side(&self) -> Option<Side> {
        let (owner, side) = (&self.matter.as_ref()?.owner, self.holder?);
        let parties = if side == Side::Sender { &self.senders } else { &self.recipients };
        let could_own = |party: &Party| party.may_be_owner || is_owner(party) || *party == Party::default();
        (owner.is_own || owner.is_pronoun && parties.iter().all(could_own)).then_some(side)
    }
}

impl Composer<'_> {
    fn doubt(&mut self, problem: impl Into<String>) {
        self.out.problems.push(problem.into());
    }

    fn is_implied(&self, role: &str, conditions: &[String]) -> bool {
        self.vocabulary.implied.get(role).is_some_and(|implied| {
            let mut words = conditions.iter().flat_map(|condition| condition.split([' ', '+']));
            self.names.iter().flat_map(|name| self.vocabulary.covered(name)).all(|name| implied.contains(name))
                || words.any(|word| implied.contains(word))
        })
    }

    /// Moves what the matter says of its owner on to the parties and the conditions.
    fn place_owner(&mut self, matter: &Matter) {
        let owner = &matter.owner;
        self.clause.when = self.clause.when.and(&Ways::all(owner.conditions.clone()));
        if let Some(side) = self.clause.owning_side() {
            for party in self.clause.side(side) {
                let role = party.role.take().or(party.owner.take());
                party.conditions = Party::same_as("owner").conditions;
                (party.owner, party.may_be_owner) = (role, false);
            }
        }
        if owner.is_tied || !owner.ties.is_empty() {
            let side = if self.clause.voice == Voice::Gives { Side::Sender } else { Side::Recipient };
            let tie = |party: &mut Party| {
                if owner.ties.is_empty() { party.bind() } else { party.restrict(owner.ties.clone()) }
            };
            let parties = self.clause.side(side);
            if parties.is_empty() || parties.iter_mut().map(tie).filter(Option::is_none).count() > 0 {
                self.doubt("it drops what they must be to the owner, as no relation says that");
            }
        }
    }

    fn ways(&self, parties: &[Party], who: &str) -> Ways {
        let ways = parties.iter().map(|party| party.ways(who, self.vocabulary));
        if parties.is_empty() { Ways::default() } else { Ways::any(ways) }
    }

    fn write(&mut self) {
        if self.clause.is_denial() {
            self.turn_denial();
        }
        let Clause { senders, recipients, when, purposes, .. } = &self.clause;
        let ways = self.ways(recipients, "recipient").and(&self.ways(senders, "sender")).and(when);
        let is_release = !purposes.is_empty() && recipients.is_empty() && !self.clause.is_denial();
        if ways.0.len() == MOST_WAYS {
            self.doubt("it has too many alternatives; split it into several sentences");
        }
        let Some(unless) = self.unless() else {
            return self.doubt("its exceptions are too involved for one rule; name them with `define`");
        };
        match () {
            () if is_release => self.release(&unless),
            () if self.clause.is_denial() => self.deny(ways, &unless),
            () => self.allow(ways, &unless),
        }
    }

    /// "To nobody but HR" allows it to HR alone. The owner needs no exception, being always allowed.
    fn turn_denial(&mut self) {
        let clause = &mut self.clause;
        clause.excepted_parties.retain(|party| !is_owner(party));
        let is_to_all = clause.recipients.iter().all(|party| party.is_anyone() && party.conditions.is_empty());
        let is_plain = clause.unless.is_empty()
            && clause.when.is_always_met()
            && clause.senders.iter().all(|it| *it == Party::default());
        if is_to_all && is_plain && !clause.excepted_parties.is_empty() {
            clause.recipients = std::mem::take(&mut clause.excepted_parties);
            (clause.negations, clause.is_exclusive) = (0, true);
        }
    }

    /// The end of the rule, unless the language cannot say it.
    fn unless(&self) -> Option<String> {
        let parties = self.clause.excepted_parties.iter().map(|party| party.ways("recipient", self.vocabulary));
        let mut ways = Ways::any(self.clause.unless.iter().cloned().chain(parties)).0;
        // "May be sent without consent" needs none, but does not mind it.
        ways.retain(|way| self.clause.is_denial() || *way != [CONSENT]);
        Some(match &ways[..] {
            [] => String::new(),
            [only] if !only.is_empty() => format!(" unless {}", only.join(" and ")),
            _ if ways.iter().all(|way| way.len() == 1) => format!(" unless {}", ways.concat().join(" or ")),
            _ => return None,
        })
    }

    fn deny(&mut self, mut ways: Ways, unless: &str) {
        let is_general = self.names == [ANYTHING];
        if self.clause.recipients.iter().any(|party| party.is_other) || is_general && ways.is_always_met() {
            self.out.is_default = true;
            return;
        }
        if self.clause.is_exclusive || !self.clause.purposes.is_empty() {
            self.doubt("it forbids more than the sentence, whose limit tacit cannot see in a message");
        }
        // A relation cannot be told of an unknown owner, and so would deny them all.
        for way in
            ways.0.iter_mut().filter(|way| way.iter().any(|it| it.ends_with(" owner") || it.starts_with("owner ")))
        {
            way.extend((!way.iter().any(|it| it == UNKNOWN)).then(|| "owner is known".into()));
        }
        self.access("deny", ways, unless);
    }

    fn allow(&mut self, ways: Ways, unless: &str) {
        let has =
            |wanted: &[&str]| ways.0.iter().all(|way| way.iter().any(|condition| wanted.contains(&condition.as_str())));
        let is_own = has(&["recipient is owner", "sender is owner", "recipient is sender"]);
        let is_granted = is_own || has(&[CONSENT]);
        if self.clause.recipients.is_empty() && !is_granted {
            return self.doubt(NO_RECIPIENT);
        }
        if self.names == [ANYTHING] && !is_granted {
            if self.clause.recipients.iter().any(Party::is_anyone) {
                return self.doubt("it names neither an attribute nor a recipient that tacit knows");
            }
            self.doubt("it is taken to be about every attribute");
        }
        if !self.clause.purposes.is_empty() {
            self.doubt("it drops the purpose, which tacit cannot see in a message; a `may release` rule lets the sender name one");
        }
        for party in self.clause.recipients.clone().iter().filter(|party| party.may_be_owner && party.ties.is_empty()) {
            let role = party.role.as_deref().unwrap_or_default();
            if self.is_implied(role, &[]) || has(&[&format!("owner is {role}")]) {
                self.doubt(format!("it lets every `{role}` have it, where the sentence may mean each their own"));
            }
        }
        self.out.is_exclusive |=
            self.clause.is_exclusive && self.clause.when.is_always_met() && self.clause.senders.len() < 2;
        self.access(if self.clause.is_always && is_own { "always allow" } else { "allow" }, ways, unless);
    }

    /// Alternatives that differ only in a role of the recipient, or only in one of the sender, share a rule.
    fn access(&mut self, head: &str, ways: Ways, unless: &str) {
        let all: Vec<_> = ways.0.into_iter().map(|way| self.simplified(way)).collect();
        // One step along a chain adds nothing to the whole chain.
        let unchained = |way: &Vec<String>| way.iter().map(|condition| condition.replace('+', "")).collect::<Vec<_>>();
        let ways = all
            .iter()
            .filter(|way| !all.iter().any(|other| other != *way && unchained(other) == **way))
            .cloned()
            .collect();
        for mut way in self.merged(self.merged(ways, "sender is "), "recipient is ") {
            let audience =
                way.iter().position(|it| it.strip_prefix("recipient is ").is_some_and(|who| self.is_audience(who)));
            let audience = audience.map_or("anyone".into(), |at| way.remove(at).replace("recipient is ", ""));
            let when = if way.is_empty() { String::new() } else { format!(" when {}", way.join(" and ")) };
            self.out.rules.push(format!("{head} {} to {audience}{when}{unless}", self.names.join(", ")));
        }
    }

    fn is_audience(&self, names: &str) -> bool {
        ["owner", "sender"].contains(&names)
            || names.split(", ").all(|name| self.vocabulary.ontology.role(name).is_some())
    }

    /// An owner's role goes without saying where only they have the attribute or the relation, or where they are unknown.
    fn simplified(&self, way: Vec<String>) -> Vec<String> {
        let is_idle = |condition: &&String| {
            let role = condition.strip_prefix("owner is ").filter(|role| self.vocabulary.ontology.role(role).is_some());
            role.is_some_and(|role| self.is_implied(role, &way) || way.iter().any(|it| it == UNKNOWN))
        };
        distinct(way.iter().filter(|condition| !is_idle(condition)).cloned())
    }

    fn merged(&self, ways: Vec<Vec<String>>, start: &str) -> Vec<Vec<String>> {
        let mut groups: Vec<(Vec<String>, Vec<String>)> = Vec::new();
        for mut way in distinct(ways) {
            let is_role =
                |it: &String| it.strip_prefix(start).is_some_and(|role| self.vocabulary.ontology.role(role).is_some());
            let role = way.iter().position(is_role).map(|at| way.remove(at).replace(start, ""));
            match groups.iter_mut().find(|(roles, rest)| role.is_some() && !roles.is_empty() && *rest == way) {
                Some((roles, _)) => roles.extend(role),
                None => groups.push((Vec::from_iter(role), way)),
            }
        }
        let way = |(roles, rest): (Vec<String>, Vec<String>)| {
            (!roles.is_empty()).then(|| format!("{start}{}", roles.join(", "))).into_iter().chain(rest).collect()
        };
        groups.into_iter().map(way).collect()
    }

    fn release(&mut self, unless: &str) {
        let ontology = self.vocabulary.ontology;
        let wanted: BTreeSet<_> = self.names.iter().flat_map(|name| self.vocabulary.covered(name)).collect();
        let classes = ontology
            .privileges()
            .map(|(name, ids)| (name, ids.iter().map(|&id| ontology.attribute_name(id)).collect()));
        let classes: Vec<(_, BTreeSet<_>)> = classes.filter(|(_, class)| !wanted.is_disjoint(class)).collect();
        if classes.is_empty() {
            return self.doubt("no privilege class has these attributes, so nobody can release them for a purpose");
        }
        for (name, _) in classes.iter().filter(|(_, class)| !class.is_subset(&wanted)) {
            self.doubt(format!("the privilege class `{name}` has more attributes than the sentence names"));
        }
        let senders = self.ways(&self.clause.senders, "sender");
        if senders.is_always_met() || self.names == [ANYTHING] {
            self.doubt("it does not say who may release what, so any sender could; name a role and a class");
        }
        let classes = classes.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
        let ways = senders.and(&self.clause.when).0.into_iter().map(|way| self.simplified(way)).collect();
        for mut way in self.merged(ways, "sender is ") {
            let who = way
                .first()
                .and_then(|it| it.strip_prefix("sender is "))
                .filter(|who| self.is_audience(who))
                .map(String::from);
            way.drain(..usize::from(who.is_some()));
            let when = if way.is_empty() { String::new() } else { format!(" when {}", way.join(" and ")) };
            let (who, purposes) = (who.unwrap_or("anyone".into()), distinct(self.clause.purposes.clone()).join(", "));
            self.out.rules.push(format!("{who} may release {classes} for {purposes}{when}{unless}"));
        }
    }
}

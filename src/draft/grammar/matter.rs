//! Phrases that name what is sent and whose it is, such as "the grades of students whom they advise".

use std::collections::BTreeSet;

use super::Class::*;
use super::cursor::Cursor;
use super::party::Tie;
use crate::draft::vocabulary::{ANYTHING, Kind};

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Owner {
    /// About the owner alone.
    pub conditions: Vec<String>,
    /// What the sentence's subject must be to the owner. Any one will do.
    pub ties: Vec<Tie>,
    /// "Their students": the subject's own word must say what the tie is.
    pub is_tied: bool,
    /// "Their": someone already named.
    pub is_pronoun: bool,
    /// "Their own": the sentence's subject.
    pub is_own: bool,
}

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Matter {
    /// Names of attributes and categories.
    pub attributes: Vec<String>,
    pub owner: Owner,
    /// "These details": whatever was last spoken of.
    pub is_pronoun: bool,
}

impl Cursor<'_> {
    pub fn matter(&mut self) -> Option<Matter> {
        let mut whole = self.attempt(Self::item)?;
        self.skip_harmless();
        while let Some((mut item, narrows, is_aside)) = self.attempt(|ahead| {
            let separator = ahead.separator();
            let (is_apart, is_aside) = (separator.is_some(), separator == Some(true) && !ahead.sees(&[Including]));
            let narrows = ahead.skip(&[Means]);
            (is_apart | narrows | ahead.skip(&[Including, Comma])).then_some(())?;
            // Two owners would each be taken to have the other's attributes.
            let item = ahead.item()?;
            let is_same = item.owner == whole.owner || item.owner == Owner { is_pronoun: true, ..Owner::default() };
            let is_alike = is_same || [&item.owner, &whole.owner].contains(&&Owner::default());
            (is_alike && !item.is_pronoun).then_some((item, narrows, is_aside))
        }) {
            // An aside either spells out the name before it, or gives it a wider name that adds nothing.
            let covered =
                |names: &[String]| BTreeSet::from_iter(names.iter().flat_map(|it| self.vocabulary.covered(it)));
            let last = whole.attributes.len().saturating_sub(1);
            let (before, own) = (covered(&whole.attributes[last..]), covered(&item.attributes));
            if is_aside && !before.is_empty() && own.is_superset(&before) {
                item.attributes.clear();
            } else if narrows || is_aside && own.is_subset(&before) {
                whole.attributes.pop();
            }
            self.skip_harmless();
            whole.attributes.extend(item.attributes);
            if whole.owner == Owner::default() {
                whole.owner = item.owner;
            }
        }
        Some(whole)
    }

    /// "But not class averages" takes away nothing that tacit would have stopped.
    fn skip_harmless(&mut self) {
        self.attempt(|ahead| {
            ahead.skip(&[Comma]);
            ahead.take(&[Except])?;
            ahead.list(|ahead| ahead.take(&[Harmless]))
        });
    }

    fn item(&mut self) -> Option<Matter> {
        self.skip(&[Any]);
        // "What they earn" has its pronoun within it.
        let owner = match self.peek()?.name(Kind::Attribute) {
            Some(_) if self.sees(&[Their]) => Owner { is_pronoun: true, ..Owner::default() },
            _ => self.attempt(Self::possessor).unwrap_or_default(),
        };
        let mut matter = Matter { owner, ..Matter::default() };
        let is_pointed_at = self.attempt(|ahead| {
            ahead.take(&[These, Who, Anyone]).filter(|_| ahead.clone().name(Kind::Attribute).is_some())
        });
        matter.owner.is_pronoun |= is_pointed_at.is_some();
        let Some(names) = self.name(Kind::Attribute) else {
            self.take(&[These, They])?;
            return Some(Matter { is_pronoun: true, ..matter });
        };
        matter.attributes = names.split(',').map(|name| name.trim().into()).collect();
        // "Salary information", but "information about salary".
        let is_vague = |name: &str| name == ANYTHING;
        self.attempt(|ahead| ahead.name(Kind::Attribute).filter(|name| is_vague(name)));
        if let Some(inner) =
            self.attempt(|ahead| ahead.take(&[Of]).filter(|_| is_vague(names)).and_then(|_| ahead.item()))
        {
            return Some(inner).filter(|_| matter.owner == Owner::default());
        }
        if matter.owner == Owner::default() {
            let after =
                |ahead: &mut Self| ahead.take(&[Of]).and_then(|_| ahead.owner()).filter(|_| !ahead.sees(&[Possessive]));
            matter.owner = self.attempt(after).unwrap_or_default();
        }
        matter.owner.conditions.extend(self.owner_condition());
        Some(matter)
    }

    pub fn owner_condition(&mut self) -> Option<String> {
        self.attempt(|ahead| ahead.name(Kind::Condition).filter(|it| it.starts_with("owner is")).map(Into::into))
    }

    /// "Their own", "a student's", "their patients'", or the "staff" of "staff salaries".
    fn possessor(&mut self) -> Option<Owner> {
        if let Some(owner) = self.attempt(|ahead| ahead.owner().filter(|_| ahead.take(&[Possessive]).is_some())) {
            return Some(Owner { is_own: self.skip(&[Own]), ..owner });
        }
        if self.take(&[Their]).is_some() {
            return Some(Owner { is_pronoun: true, is_own: self.skip(&[Own]), ..Owner::default() });
        }
        let word = self.advance().filter(|word| !word.is_plural && self.clone().name(Kind::Attribute).is_some())?;
        let role = word.name(Kind::Role).filter(|role| self.vocabulary.implied.contains_key(*role))?;
        Some(Owner { conditions: vec![format!("owner is {role}")], ..Owner::default() })
    }

    fn owner(&mut self) -> Option<Owner> {
        if let Some(word) = self.take(&[Own, They]) {
            return Some(Owner { is_pronoun: true, is_own: word.is(&[Own]), ..Owner::default() });
        }
        let is_pronoun = self.sees(&[Who, These, Then]);
        self.skip(&[Any, Who, These, Then, Else]);
        let mut owner = Owner { is_pronoun, is_tied: self.skip(&[Their]), ..Owner::default() };
        self.skip(&[Own]);
        owner.conditions.extend(self.owner_condition());
        if let Some(relation) = self.name(Kind::Inverse) {
            owner.ties.push(Tie::new(relation));
        } else if let Some(role) = self.name(Kind::Owner).or_else(|| self.name(Kind::Role)) {
            owner.conditions.push(format!("owner is {role}"));
        } else if self.take(&[Person, Anyone]).is_none() && owner.conditions.is_empty() {
            return None;
        }
        self.skip(&[Else]);
        owner.conditions.extend(self.owner_condition());
        if let Some(ties) = self.attempt(Self::ties_from_subject) {
            (owner.ties, owner.is_tied) = (ties, true);
        }
        if let Some(relation) = self.attempt(|ahead| (ahead.skip(&[Comma, Or, Of]), ahead.name(Kind::Chain)).1) {
            owner.ties.iter_mut().find(|tie| tie.relation == relation)?.is_chain = true;
        }
        Some(owner)
    }

    /// "Whom they treat", "who report to them", "enrolled in a course that they teach" or "in their classes".
    fn ties_from_subject(&mut self) -> Option<Vec<Tie>> {
        self.skip(&[Who, Be]);
        if let Some(relation) = self.name(Kind::Inverse) {
            return Some(vec![Tie::new(relation)]);
        }
        let is_through_thing = self.attempt(|ahead| {
            ahead.attempt(|ahead| ahead.name(Kind::Verb).filter(|verb| ahead.is_owners(verb)));
            ahead.skip(&[Of, Any]);
            let is_theirs = ahead.skip(&[Their, Own]);
            ahead.take(&[Thing]).map(|_| is_theirs)
        });
        if is_through_thing == Some(true) {
            return Some(Vec::new());
        }
        self.skip(&[Of, Who]);
        self.take(&[They, You])?;
        self.skip(&[Be]);
        let fits = |verb: &&str| !self.is_owners(verb) && (is_through_thing.is_none() || self.is_to_thing(verb));
        let is_fit = self.clone().verbs()?.iter().all(fits);
        let verbs = self.verbs().filter(|_| is_fit)?;
        self.skip(&[Of]);
        Some(verbs.into_iter().map(Tie::new).collect())
    }
}

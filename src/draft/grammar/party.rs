//! Phrases that name who sends or receives, such as "payroll staff" or "whoever teaches one of the student's courses".

use super::Class::{self, *};
use super::cursor::Cursor;
use super::ways::{WHO, Ways};
use crate::draft::vocabulary::{Kind, Token, Vocabulary};

/// A relation that a party has to the owner, or to a thing that the owner or the sender is related to.
#[derive(Debug, Clone, PartialEq)]
pub struct Tie {
    pub relation: String,
    pub is_chain: bool,
    /// What the sender is to the thing, where it is theirs and not the owner's.
    pub sender: Vec<String>,
}

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Party {
    pub role: Option<String>,
    /// Any one will do.
    pub ties: Vec<Tie>,
    /// The relation that the role's word means once it is someone's, as in "their doctor".
    pub latent: Option<String>,
    pub conditions: Vec<String>,
    /// The role of the owner, where the phrase gives it.
    pub owner: Option<String>,
    /// "Other staff": those whom the handbook has not already named.
    pub is_other: bool,
    /// A word such as "students", which may mean them all or each about themselves.
    pub may_be_owner: bool,
    is_possessed: bool,
    is_qualified: bool,
}

impl Tie {
    pub fn new(relation: &str) -> Self {
        Self { relation: relation.into(), is_chain: false, sender: Vec::new() }
    }

    fn ways(&self, vocabulary: &Vocabulary<'_>) -> Ways {
        let (name, relation) = (&self.relation, vocabulary.relations.get(&self.relation));
        let Some((thing, relation)) = relation.and_then(|it| Some((it.variable.as_ref()?, it))) else {
            return Ways::one(format!("{WHO} {name}{} owner", if self.is_chain { "+" } else { "" }));
        };
        let others = match &self.sender[..] {
            [] => vec![format!("owner {} {thing}", relation.owner.as_ref().unwrap_or(name))],
            relations => relations.iter().map(|relation| format!("sender {relation} {thing}")).collect(),
        };
        Ways::one(format!("{WHO} {name} {thing}")).and(&Ways::any(others.into_iter().map(Ways::one)))
    }
}

impl Party {
    pub fn same_as(party: &str) -> Self {
        Self { conditions: vec![format!("{WHO} is {party}")], ..Self::default() }
    }

    /// `who` is the sender or the recipient.
    pub fn ways(&self, who: &str, vocabulary: &Vocabulary<'_>) -> Ways {
        let roles = self.role.iter().map(|role| format!("{WHO} is {role}"));
        let owners = self.owner.iter().map(|role| format!("owner is {role}"));
        let ways = Ways::all(roles.chain(self.conditions.clone()).chain(owners));
        let ties = Ways::any(self.ties.iter().map(|tie| tie.ways(vocabulary)));
        if self.ties.is_empty() { ways } else { ways.and(&ties) }.about(who)
    }

    /// Whether it takes in whoever is at a fitting address.
    pub fn is_anyone(&self) -> bool {
        let names_someone = |condition: &String| condition.contains("owner") || condition.contains("sender");
        self.role.is_none() && self.ties.is_empty() && !self.conditions.iter().any(names_someone)
    }

    /// Takes the word as a relation, if it can be one.
    pub fn bind(&mut self) -> Option<()> {
        if let Some(relation) = self.latent.take() {
            (self.role, self.ties) = (None, vec![Tie::new(&relation)]);
        }
        (!self.ties.is_empty()).then_some(())
    }

    /// Narrows the party to those who have one of these ties.
    pub fn restrict(&mut self, ties: Vec<Tie>) -> Option<()> {
        let is_offered = |relation: &String| ties.iter().any(|tie| tie.relation == *relation);
        let own: Vec<_> = self.ties.iter().map(|tie| tie.relation.clone()).collect();
        own.iter().all(is_offered).then_some(())?;
        self.ties = ties.into_iter().filter(|tie| own.is_empty() || own.contains(&tie.relation)).collect();
        self.latent = None;
        Some(())
    }
}

impl<'a> Cursor<'a> {
    pub fn is_to_thing(&self, relation: &str) -> bool {
        self.vocabulary.relations.get(relation).is_some_and(|relation| relation.variable.is_some())
    }

    /// Whether this is the relation that an owner has to a thing.
    pub fn is_owners(&self, relation: &str) -> bool {
        self.vocabulary.relations.values().any(|other| other.owner.as_deref() == Some(relation))
    }

    pub fn parties(&mut self) -> Option<Vec<Party>> {
        self.parties_after(&[To])
    }

    /// Any of them may repeat one of these prepositions. Another ends the list, as in "to HR, from payroll".
    pub fn parties_after(&mut self, prepositions: &[Class]) -> Option<Vec<Party>> {
        let start = self.rest;
        let (members, mut parties): (Vec<_>, Vec<_>) = self
            .list(|ahead| {
                let is_apart = ahead.skip(prepositions);
                Some(((ahead.peek()?, is_apart), ahead.party()?))
            })?
            .into_iter()
            .unzip();
        // "Staff, HR only" may be one party.
        let is_joined = start[..start.len() - self.rest.len()].iter().any(|token| token.is(&[And, Or]));
        if parties.len() > 1 && !is_joined && self.sees(&[Only]) {
            self.ambiguous.push(members[0].0);
        }
        // In "the student's tutors and assistants" or "doctors and nurses who treat them", one member's words bind others.
        let mut pairs: Vec<_> = (1..parties.len()).filter(|&at| !members[at].1).map(|at| (at - 1, at)).collect();
        pairs.extend(pairs.clone().into_iter().rev().map(|(earlier, later)| (later, earlier)));
        for (from, to) in pairs {
            let (giver, taker) = (parties[from].clone(), &mut parties[to]);
            let gives = if from < to { giver.is_possessed } else { giver.is_qualified };
            if gives && !taker.is_possessed && !taker.is_qualified {
                self.spread(&giver, taker, members[to].0, from < to);
            }
        }
        Some(parties)
    }

    fn spread(&mut self, giver: &Party, taker: &mut Party, word: &'a Token, is_forward: bool) {
        let Some(tie) = giver.ties.first() else {
            taker.conditions.extend(giver.conditions.clone());
            return;
        };
        let is_alike = |own: &String| *own == tie.relation || self.is_to_thing(own) && self.is_to_thing(&tie.relation);
        let could_bind = if is_forward { taker.latent.is_some() } else { giver.role.is_some() && taker.role.is_some() };
        if word.is(&[Any]) && is_forward {
            return;
        }
        if taker.latent.as_ref().or(taker.ties.first().map(|tie| &tie.relation)).is_some_and(is_alike) {
            taker.bind();
            taker.ties.iter_mut().for_each(|own| own.sender.clone_from(&tie.sender));
            (taker.is_possessed, taker.is_qualified, taker.owner) = (is_forward, !is_forward, giver.owner.clone());
        } else if could_bind {
            self.ambiguous.push(word);
        }
    }

    pub fn party(&mut self) -> Option<Party> {
        let is_general = self.skip(&[Any]);
        let is_other = self.skip(&[Else]);
        let whose = self.attempt(Self::whose);
        let before = self.attempt(|ahead| {
            let tie = ahead.name(Kind::Verb).filter(|relation| !ahead.is_to_thing(relation)).map(Tie::new)?;
            ahead.clone().head(true).map(|_| tie)
        });
        let mut party = Party { is_other, ..self.head(is_general || is_other)? };
        if let Some(owner) = whose {
            party.bind().or(party.conditions.first().map(|_| ()))?;
            (party.owner, party.is_possessed) = (owner, true);
        }
        if let Some(tie) = before {
            party.restrict(vec![tie])?;
        }
        Some(self.with_qualifiers(party))
    }

    pub fn with_qualifiers(&mut self, mut party: Party) -> Party {
        while let Some(qualified) = self.attempt(|ahead| ahead.qualified(party.clone())) {
            party = qualified;
        }
        party
    }

    /// "Their" or "the student's", with the role that it gives the owner.
    pub fn whose(&mut self) -> Option<Option<String>> {
        let role = match self.take(&[Their]) {
            Some(_) => None,
            None => self.owner_word().filter(|_| self.take(&[Possessive]).is_some())?,
        };
        self.skip(&[Own]);
        Some(role)
    }

    /// A word for the owner, with the role that it gives them.
    pub fn owner_word(&mut self) -> Option<Option<String>> {
        self.attempt(|ahead| {
            ahead.skip(&[Who, These]);
            ahead.name(Kind::Owner).map(|role| Some(role.into())).or_else(|| ahead.take(&[Person]).map(|_| None))
        })
    }

    /// "Payroll", "the registrar's office" or "staff in human resources".
    fn role(&mut self) -> Option<(&'a Token, &'a str)> {
        let within = self.attempt(|ahead| {
            ahead.take(&[Unit, Anyone, Person])?;
            ahead.skip(&[Who, Unit]);
            ahead.skip(&[Be, Of]).then(|| ahead.role())?.filter(|_| !ahead.sees(&[Possessive]))
        });
        within.or_else(|| {
            let found = (self.peek()?, self.name(Kind::Role)?);
            self.attempt(|ahead| (ahead.skip(&[Possessive]), ahead.skip(&[Unit])).1.then_some(()));
            Some(found)
        })
    }

    fn head(&mut self, is_general: bool) -> Option<Party> {
        // "Someone who acts as the patient's proxy"
        if let Some(party) = self.attempt(|ahead| {
            ahead.take(&[Anyone, Person])?;
            ahead.skip(&[Who]);
            ahead.take(&[Be]).and_then(|_| ahead.party()).filter(|party| !party.ties.is_empty())
        }) {
            return Some(party);
        }
        if let Some((word, role)) = self.attempt(Self::role) {
            let may_be_owner = word.name(Kind::Owner).is_some() && !is_general;
            let party = Party { may_be_owner, latent: word.name(Kind::Noun).map(Into::into), ..Party::default() };
            return Some(match may_be_owner && !word.is_plural {
                true => Party { owner: Some(role.into()), ..Party::same_as("owner") },
                false => Party { role: Some(role.into()), ..party },
            });
        }
        let word = self.advance()?;
        let tie = word.name(Kind::Chain).map(|relation| Tie { is_chain: true, ..Tie::new(relation) });
        if let Some(tie) = tie.or(word.name(Kind::Noun).map(Tie::new)) {
            return Some(Party { ties: vec![tie], ..Party::default() });
        }
        if let Some(condition) = word.name(Kind::Condition).filter(|condition| condition.starts_with("recipient")) {
            return Some(Party { conditions: vec![condition.into()], ..Party::default() });
        }
        // "The person who treats them" is anyone who does.
        let is_tied = self.clone().predicate().is_some() || self.clone().chain(&Party::default()).is_some();
        let is_open = word.is(&[Person, Unit]) && is_tied;
        match () {
            () if word.is(&[Anyone, Nobody, Recipient]) || is_open => Some(Party::default()),
            () if word.is(&[Person]) && !is_general => Some(Party::same_as("owner")),
            () if word.is(&[Sender]) => Some(Party::same_as("sender")),
            () => None,
        }
    }

    /// The party with one more of the phrases that follow its head.
    fn qualified(&mut self, mut party: Party) -> Option<Party> {
        if self.skip(&[Else]) {
            return Some(Party { is_other: true, ..party });
        }
        if (party.may_be_owner || party.conditions == Party::same_as("owner").conditions) && self.skip(&[Own]) {
            return Some(Party { owner: party.role.or(party.owner), ..Party::same_as("owner") });
        }
        // "Anyone, including HR" is still anyone.
        let examples = |ahead: &mut Self| (ahead.skip(&[Comma]), ahead.take(&[Including])?, ahead.parties()).2;
        if party == Party::default() && self.attempt(examples).is_some() {
            return Some(party);
        }
        let is_named = party.role.is_some() || !party.ties.is_empty();
        if let Some(relation) = self.attempt(|ahead| ahead.chain(&party)) {
            party.restrict(vec![Tie { is_chain: true, ..Tie::new(relation) }])?;
            return Some(party);
        }
        if let Some((ties, owner)) = self.attempt(Self::predicate) {
            party.restrict(ties)?;
            party.owner = owner.or(party.owner);
        } else if let Some(condition) = self.peek()?.name(Kind::Condition).filter(|it| it.starts_with("recipient")) {
            self.advance();
            party.conditions.push(condition.into());
        } else {
            self.take(&[Of])?;
            party.bind()?;
            let (sender, owner) = self.object(&party.ties[0].relation)?;
            party.ties.iter_mut().for_each(|tie| tie.sender.clone_from(&sender));
            party.owner = owner.or(party.owner);
        }
        Some(Party { is_qualified: is_named, ..party })
    }

    /// "Above them", "directly or further up" or "in the employee's management chain".
    fn chain(&mut self, party: &Party) -> Option<&'a str> {
        let is_apart = self.skip(&[Comma, Or, And]);
        self.skip(&[Who, Be, Of, These]);
        let whose = self.attempt(Self::whose);
        let relation = self.name(Kind::Chain)?;
        let is_own = party.ties.iter().any(|tie| tie.relation == relation);
        if is_apart && (!is_own || whose.is_some()) {
            return None;
        }
        self.attempt(|ahead| {
            ahead.skip(&[Who, Their, These, Anyone, Of]);
            let is_below = |ahead: &mut Self| ahead.take(&[They]).is_some() || ahead.owner_word().is_some();
            (ahead.name(Kind::Noun) == Some(relation) || is_below(ahead) && !ahead.sees(&[Possessive])).then_some(())
        });
        Some(relation)
    }

    /// "Who treats or advises the student", with the role that it gives the owner.
    pub fn predicate(&mut self) -> Option<(Vec<Tie>, Option<String>)> {
        let (mut ties, mut owner) = (Vec::new(), None);
        self.skip(&[Who]);
        let start = self.rest;
        for (relations, (sender, role)) in self.list(|ahead| {
            ahead.skip(&[Be]);
            let relations = ahead.verbs().filter(|verbs| !verbs.iter().any(|verb| ahead.is_owners(verb)))?;
            ahead.skip(&[Of]);
            let object = ahead.attempt(|ahead| ahead.object(relations[relations.len() - 1]));
            Some((relations, object.unwrap_or_default()))
        })? {
            ties.extend(relations.into_iter().map(|relation| Tie { sender: sender.clone(), ..Tie::new(relation) }));
            owner = role.or(owner);
        }
        // "Who teaches and advises them" asks for both, which no tie can say.
        let is_both = start[..start.len() - self.rest.len()].iter().any(|token| token.is(&[And]));
        (!is_both).then_some((ties, owner))
    }

    /// "Teaches or assists on".
    pub fn verbs(&mut self) -> Option<Vec<&'a str>> {
        let mut verbs = vec![self.name(Kind::Verb)?];
        while let Some(verb) = self.attempt(|ahead| {
            ahead.skip(&[Of]);
            ahead.skip(&[Comma, Or]).then(|| ahead.name(Kind::Verb))?
        }) {
            verbs.push(verb);
        }
        Some(verbs)
    }

    /// What a relation leads to: the sender's relations to it if it is their thing, and the role given to the owner.
    fn object(&mut self, relation: &str) -> Option<(Vec<String>, Option<String>)> {
        if let Some(thing) = self.is_to_thing(relation).then(|| self.attempt(Self::thing)).flatten() {
            return Some(thing);
        }
        let owner = self.take(&[They]).map(|_| None).or_else(|| self.owner_word())?;
        self.skip(&[Own]);
        (!self.sees(&[Possessive])).then_some((Vec::new(), owner))
    }

    /// "One of the student's courses", "a course in which they are enrolled" or "a course that the sender teaches".
    fn thing(&mut self) -> Option<(Vec<String>, Option<String>)> {
        self.skip(&[Any]);
        let whose = self.attempt(Self::whose);
        self.take(&[Thing])?;
        if let Some(owner) = whose {
            return Some((Vec::new(), owner));
        }
        // "The same course as the sender"
        if self
            .attempt(|ahead| {
                ahead.take(&[For]).and_then(|_| ahead.take(&[Sender, You])).filter(|_| ahead.clone().verbs().is_none())
            })
            .is_some()
        {
            let relations =
                self.vocabulary.relations.keys().filter(|name| self.is_to_thing(name) && !self.is_owners(name));
            return Some((relations.cloned().collect(), None));
        }
        self.skip(&[Of, Who, If]);
        let is_senders = self.take(&[Sender, You]).is_some();
        let owner = if is_senders || self.take(&[They]).is_some() { None } else { self.owner_word()? };
        self.skip(&[Be]);
        let verbs = self
            .verbs()
            .filter(|verbs| verbs.iter().all(|verb| self.is_to_thing(verb) && self.is_owners(verb) != is_senders))?;
        self.attempt(|ahead| {
            ahead.take(&[Of]).filter(|_| ahead.peek().is_none_or(|next| next.is(&[Comma, And, Or, But, To, May, If])))
        });
        Some((verbs.into_iter().filter(|_| is_senders).map(Into::into).collect(), owner))
    }
}

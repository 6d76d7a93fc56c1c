//! One verb of telling or being told, with the phrases around it.

use std::ops::Range;

use super::Class::{self, *};
use super::cursor::Cursor;
use super::matter::Matter;
use super::party::Party;
use super::ways::Ways;
use crate::draft::vocabulary::{Kind, Token};

pub const VERBS: [Class; 5] = [Give, Given, Get, Got, Restricted];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Side {
    Sender,
    #[default]
    Recipient,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Voice {
    /// "HR may send it."
    Gives,
    /// "It may be sent to HR", or "HR may be sent it."
    #[default]
    Given,
    /// "HR may see it."
    Gets,
    /// "It may be seen by HR."
    Got,
}

impl Voice {
    pub fn of(verb: &Token, is_passive: bool) -> Option<Self> {
        let voices = [(Got, Self::Got), (Give, Self::Gives), (Get, Self::Gets), (Got, Self::Got), (Given, Self::Given)];
        let found = voices[usize::from(!is_passive)..].iter().find(|(class, _)| verb.is(&[*class]));
        found.map(|(_, voice)| *voice).or(verb.is(&[Restricted]).then_some(Self::Given))
    }
}

#[derive(Debug, Default, Clone)]
pub struct Clause {
    pub voice: Voice,
    pub negations: usize,
    pub matter: Option<Matter>,
    pub senders: Vec<Party>,
    pub recipients: Vec<Party>,
    /// Who was last named before the matter, and so whom its "their" means.
    pub holder: Option<Side>,
    /// The matter was named in a condition, as in "if a grade has no known owner, it may go to".
    pub is_foretold: bool,
    /// The subject is "they".
    pub has_same_parties: bool,
    /// It names its own parties, but goes on from the clause before and so keeps that one's limits.
    pub continues: bool,
    pub when: Ways,
    pub unless: Vec<Ways>,
    pub excepted_parties: Vec<Party>,
    pub excepted_attributes: Vec<String>,
    pub purposes: Vec<String>,
    /// Nobody but these recipients may have it.
    pub is_exclusive: bool,
    pub is_always: bool,
    /// It says "then" or "in that case".
    pub leans_back: bool,
}

impl Clause {
    pub fn is_denial(&self) -> bool {
        self.negations > 0
    }

    pub fn side(&mut self, side: Side) -> &mut Vec<Party> {
        if side == Side::Sender { &mut self.senders } else { &mut self.recipients }
    }

    /// Reads phrase after phrase, and gives the words that fit none. It stops where a second matter starts.
    pub fn read(&mut self, cursor: &mut Cursor<'_>, is_before_verb: bool) -> Vec<Range<usize>> {
        let (mut left_out, mut is_only) = (Vec::new(), false);
        while let Some(token) = cursor.peek() {
            let had = self.recipients.len();
            if cursor.attempt(|ahead| self.phrase(ahead, is_before_verb, left_out.is_empty())).is_some() {
                self.is_exclusive |= std::mem::take(&mut is_only) && self.recipients.len() > had;
                continue;
            }
            if !is_before_verb && self.is_whole() && cursor.clone().is_gapped() {
                break;
            }
            cursor.advance();
            if !is_before_verb && self.is_whole() && token.is(&[Comma]) && cursor.clone().gapped_recipients().is_some()
            {
                break;
            }
            is_only |= token.is(&[Only]);
            self.is_exclusive |= is_only && cursor.peek().is_none() && !self.recipients.is_empty();
            self.is_always |= token.is(&[Always]);
            self.leans_back |= token.is(&[Then]);
            if !token.is(&[Only, Always, Then, Comma, And, But]) {
                left_out.push(token.words.clone());
            }
        }
        left_out
    }

    fn is_whole(&self) -> bool {
        self.matter.is_some() && !self.recipients.is_empty()
    }

    /// Changes the clause only if it succeeds. Past words that were not understood, a party needs a preposition.
    fn phrase(&mut self, cursor: &mut Cursor<'_>, is_before_verb: bool, is_sure: bool) -> Option<()> {
        if is_before_verb && cursor.sees(&[If]) {
            return self.opening_limit(cursor);
        }
        let readers = [Self::limit, Self::exception, Self::complement];
        if readers.into_iter().any(|read| cursor.attempt(|ahead| read(self, ahead)).is_some()) {
            return Some(());
        }
        let side = match self.voice {
            Voice::Gives if is_before_verb => Some(Side::Sender),
            Voice::Gets => is_before_verb.then_some(Side::Recipient),
            Voice::Got => None,
            Voice::Given if is_before_verb && self.matter.is_some() && !self.is_foretold => None,
            _ => is_sure.then_some(Side::Recipient),
        };
        let is_active_subject = is_before_verb && [Voice::Gives, Voice::Gets].contains(&self.voice);
        if !is_active_subject && cursor.attempt(|ahead| self.take_matter(ahead, is_before_verb)).is_some() {
            return Some(());
        }
        let side = side.filter(|&side| self.side(side).is_empty())?;
        let is_negated = cursor.sees(&[Nobody]);
        if is_before_verb && cursor.take(&[They]).is_some() {
            self.has_same_parties = true;
        } else {
            let you = || cursor.clone().take(&[You]).filter(|_| side == Side::Sender).map(|_| vec![Party::default()]);
            *self.side(side) = you().inspect(|_| _ = cursor.advance()).or_else(|| cursor.parties())?;
        }
        self.negations += usize::from(is_negated);
        self.holder = if self.matter.is_none() { Some(side) } else { self.holder };
        Some(())
    }

    fn take_matter(&mut self, cursor: &mut Cursor<'_>, is_before_verb: bool) -> Option<()> {
        // "Access to salaries is limited to", and "may be told of a condition".
        cursor.attempt(|ahead| ahead.take(&[Get, Give]).filter(|_| is_before_verb).and_then(|_| ahead.take(&[To, Of])));
        cursor.attempt(|ahead| ahead.take(&[Of, To]).filter(|_| !is_before_verb && !self.recipients.is_empty()));
        match (&self.matter, cursor.matter()?) {
            (None, matter) => self.matter = Some(matter),
            // "Grades: these may go to"
            (Some(_), matter) if is_before_verb && matter.is_pronoun && matter.attributes.is_empty() => {}
            (Some(earlier), matter)
                if self.is_foretold && (matter.is_pronoun || matter.attributes == earlier.attributes) => {}
            _ => return None,
        }
        Some(())
    }

    /// "To", "from" or "by" someone.
    fn complement(&mut self, cursor: &mut Cursor<'_>) -> Option<()> {
        let is_agent_told = cursor.sees(&[By]) && self.voice == Voice::Got;
        let side = if cursor.sees(&[To]) || is_agent_told { Side::Recipient } else { Side::Sender };
        let prepositions: &[Class] = if cursor.take(&[To, From, By])?.is(&[To]) { &[To] } else { &[From, By] };
        cursor.attempt(|ahead| ahead.take(&[Aside]));
        let is_negated = cursor.sees(&[Nobody]);
        let parties = match cursor.attempt(|ahead| ahead.take(&[Own, They]).filter(|_| side == Side::Recipient)) {
            Some(word) if word.is(&[They]) => {
                self.recipients.is_empty().then_some(())?;
                self.has_same_parties = true;
                return Some(());
            }
            Some(_) => vec![Party::same_as(if self.voice == Voice::Gives { "sender" } else { "owner" })],
            None => cursor.parties_after(prepositions)?,
        };
        // A second list of senders would be a second condition, and of recipients a second sentence.
        self.side(side).iter().all(|party| *party == Party::default()).then_some(())?;
        self.negations += usize::from(is_negated);
        self.holder = if self.matter.is_none() { Some(side) } else { self.holder };
        *self.side(side) = parties;
        Some(())
    }

    /// In "if the person is a student, HR may", the comma ends the condition, whose list must not take in the subject.
    fn opening_limit(&mut self, cursor: &mut Cursor<'_>) -> Option<()> {
        let commas: Vec<_> = (0..cursor.rest.len()).filter(|&at| cursor.rest[at].is(&[Comma])).collect();
        let end = if let [only] = commas[..] { only + 1 } else { cursor.rest.len() };
        let (mut ahead, mut limited) = (Cursor { rest: &cursor.rest[..end], ..cursor.clone() }, self.clone());
        limited.limit(&mut ahead).filter(|_| commas.is_empty() || ahead.peek().is_some())?;
        (*self, *cursor) = (limited, Cursor { rest: &cursor.rest[end - ahead.rest.len()..], ..ahead });
        Some(())
    }

    /// A condition or a purpose.
    fn limit(&mut self, cursor: &mut Cursor<'_>) -> Option<()> {
        if let Some(purposes) = cursor.attempt(Cursor::purposes) {
            self.purposes.extend(purposes);
            return Some(());
        }
        if let Some(matter) = cursor.attempt(|ahead| ahead.supposed_matter().filter(|_| self.matter.is_none())) {
            (self.matter, self.is_foretold) = (Some(matter), true);
            return Some(());
        }
        let is_opening = self.matter.is_none() && self.recipients.is_empty() && self.senders.is_empty();
        if let Some(role) = cursor.attempt(|ahead| ahead.supposed_owner().filter(|_| is_opening)) {
            self.when = self.when.and(&Ways::one(format!("owner is {role}")));
            return Some(());
        }
        let ways = match cursor.take(&[If]) {
            Some(_) => cursor.conditions()?,
            None => {
                let is_marked = cursor.skip(&[To, Of]);
                let condition = cursor.name(Kind::Condition)?;
                // "To a personal address or to payroll" lists recipients.
                let is_listed = is_marked && condition.starts_with("recipient") && self.recipients.is_empty();
                Some(Ways::one(condition)).filter(|_| !is_listed)?
            }
        };
        self.when = self.when.and(&ways);
        Some(())
    }

    fn exception(&mut self, cursor: &mut Cursor<'_>) -> Option<()> {
        let word = cursor.take(&[Unless, Except, But])?;
        let is_of_senders = cursor.sees(&[From, By])
            || self.voice == Voice::Gives && self.matter.is_none()
            || self.recipients.is_empty() && self.senders.iter().any(|party| *party != Party::default());
        if word.is(&[Unless]) {
            self.unless.push(cursor.conditions()?);
        } else if word.is(&[But]) && !self.is_denial() || is_of_senders {
            return None;
        } else if let Some(parties) = cursor.attempt(|ahead| ahead.parties().filter(|_| !ahead.sees(&[Possessive]))) {
            self.excepted_parties.extend(parties);
        } else {
            cursor.skip(&[Of]);
            self.excepted_attributes.extend(cursor.matter().filter(|matter| !matter.is_pronoun)?.attributes);
        }
        Some(())
    }
}

impl Cursor<'_> {
    /// "If a grade cannot be tied to a student", or "if you cannot tell whose grade it is".
    fn supposed_matter(&mut self) -> Option<Matter> {
        self.take(&[If])?;
        let before = self.owner_condition();
        let mut matter = self.matter().filter(|matter| !matter.is_pronoun && !matter.owner.is_pronoun)?;
        if before.is_some() {
            self.skip(&[They, Be, Of]);
        }
        matter.owner.conditions.extend(before);
        (self.sees(&[Comma]) && !matter.owner.conditions.is_empty()).then_some(matter)
    }

    /// "For a student," or "in the case of patients,".
    fn supposed_owner(&mut self) -> Option<String> {
        self.take(&[For])?;
        self.owner_word()?.filter(|_| self.sees(&[Comma]))
    }

    /// The recipients of the second half of "tell advisers about grades, and managers about salaries".
    pub fn gapped_recipients(&mut self) -> Option<Vec<Party>> {
        self.take(&[And])?;
        let parties = self.parties()?;
        let mut ahead = self.clone();
        ahead.take(&[Of]).and_then(|_| ahead.matter()).map(|_| parties)
    }

    /// Whether this is the second half of "grades go to advisers, and salaries to managers".
    fn is_gapped(&mut self) -> bool {
        self.matter().is_some() && self.skip(&[Only, To]) && self.parties().is_some()
    }
}

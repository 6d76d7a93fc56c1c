//! What follows "if", "unless" or "for".

use super::Class::*;
use super::cursor::Cursor;
use super::party::Party;
use super::ways::Ways;
use crate::draft::vocabulary::Kind;

impl Cursor<'_> {
    /// Joined all by "and" or all by "or". Where the two are mixed, only the first run is read.
    pub fn conditions(&mut self) -> Option<Ways> {
        let mut subject = None;
        let (mut ways, mut is_choice) = (self.condition(&mut subject)?, None);
        while let Some((next, is_or)) = self.attempt(|ahead| {
            ahead.skip(&[Comma]);
            let is_or = ahead.take(&[And, Or])?.is(&[Or]);
            ahead.skip(&[If]);
            Some((ahead.condition(&mut subject)?, is_or)).filter(|_| is_choice.is_none_or(|before| before == is_or))
        }) {
            (ways, is_choice) = (if is_or { Ways::any([ways, next]) } else { ways.and(&next) }, Some(is_or));
        }
        Some(ways)
    }

    /// `subject` is that of the condition before, which this one may share.
    fn condition(&mut self, subject: &mut Option<&'static str>) -> Option<Ways> {
        if let Some(condition) = self.name(Kind::Condition) {
            return Some(Ways::one(condition));
        }
        if self.take(&[From]).is_some() {
            return self.described("sender");
        }
        if let Some(ways) = self.attempt(|ahead| {
            ahead.owner_word()?;
            ahead.skip(&[Own]);
            ahead.take(&[Be])?;
            Some(Ways::any(ahead.list(|ahead| Some(Ways::one(format!("owner is {}", ahead.name(Kind::Role)?))))?))
        }) {
            return Some(ways);
        }
        // "If a manager sends it"
        if let Some(ways) = self.attempt(|ahead| {
            let ways = ahead.described("sender")?;
            ahead.skip(&[Be]);
            ahead.take(&[Give, Sender]).map(|_| ahead.skip(&[They, These])).map(|_| ways)
        }) {
            return Some(ways);
        }
        let is_pronoun = self.take(&[They]).is_some();
        if self.take(&[Sender, You]).is_some() {
            *subject = Some("sender");
        } else if is_pronoun || self.take(&[Recipient]).is_some() {
            *subject = Some("recipient");
        }
        let who = (*subject)?;
        if let Some(party) = self.attempt(|ahead| {
            let (ties, owner) = ahead.predicate()?;
            let mut party = Party::default();
            (party.ties, party.owner) = (ties, owner);
            Some(ahead.with_qualifiers(party))
        }) {
            return Some(party.ways(who, self.vocabulary));
        }
        // "If they are staff" could be said of the owner as well.
        self.take(&[Be]).filter(|_| !is_pronoun)?;
        self.skip(&[Of]);
        let ways = self.described(who)?;
        // "If you are in HR yourself"
        self.skip(&[Own]);
        Some(ways)
    }

    /// A list of parties, as conditions on `who`.
    pub fn described(&mut self, who: &str) -> Option<Ways> {
        Some(Ways::any(self.parties_after(&[From, By, Of])?.iter().map(|party| party.ways(who, self.vocabulary))))
    }

    pub fn purposes(&mut self) -> Option<Vec<String>> {
        self.sees(&[For, If]).then_some(())?;
        self.list(|ahead| {
            ahead.skip(&[For, If]);
            ahead.name(Kind::Purpose).map(Into::into)
        })
    }
}

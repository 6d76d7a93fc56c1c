//! Reads a sentence as clauses about who may be told what, and keeps count of every word that no clause accounts for.
//!
//! There are two readings. One goes by the sentence's own grammar, word for word, and only that one can be verified.
//! The other starts from the spans that were extracted, and so finds its way in sentences too involved for the first.

mod clause;
mod condition;
mod cursor;
mod matter;
mod party;
mod ways;

use std::ops::Range;

pub use clause::{Clause, Side, VERBS, Voice};
use cursor::Cursor;
pub use matter::{Matter, Owner};
pub use party::Party;
pub use ways::{MOST_WAYS, Ways};

use super::model::{Decision, Part, Statement};
use super::vocabulary::Class::{self, *};
use super::vocabulary::{Kind, Token, Vocabulary};

const AUXILIARIES: [Class; 6] = [May, Must, Not, Be, Only, Always];
/// As in "may use, store or disclose".
const MOST_OTHER_VERBS: usize = 4;

#[derive(Debug, Default, Clone)]
pub struct Parse {
    pub clauses: Vec<Clause>,
    /// In words.
    pub left_out: Vec<Range<usize>>,
    pub ambiguous: Vec<Range<usize>>,
}

/// Each run of tokens from a first auxiliary to a last verb. Without "may" or "not", only the first is trusted.
fn verb_groups(tokens: &[Token]) -> Vec<Range<usize>> {
    let (mut groups, mut at) = (Vec::new(), 0);
    while at < tokens.len() {
        let is_modal = tokens[at].is(&[May, Must]);
        let between = |token: &&Token| {
            token.is(&AUXILIARIES) || is_modal && (token.is(&[Then, Any, Comma, And, Or]) || token.senses.is_empty())
        };
        let mut end = at + tokens[at..].iter().take(2 * MOST_OTHER_VERBS).take_while(between).count();
        // "Is entitled to" needs no other verb.
        end -= usize::from(end > at && tokens[end - 1].is(&VERBS) && !tokens.get(end).is_some_and(|it| it.is(&VERBS)));
        let is_relative = at > 0 && tokens[at - 1].is(&[Who]);
        if !tokens.get(end).is_some_and(|token| token.is(&VERBS)) || is_relative {
            at = end.max(at) + 1;
            continue;
        }
        while tokens.get(end + 2).is_some_and(|next| next.is(&VERBS) && tokens[end + 1].is(&[Comma, And, Or])) {
            end += 2;
        }
        groups.push(at..end + 1);
        at = end + 1;
    }
    let has = |group: &Range<usize>, classes: &[Class]| tokens[group.clone()].iter().any(|token| token.is(classes));
    let strong: Vec<_> = groups.iter().filter(|group| has(group, &[May, Must, Not, Restricted])).cloned().collect();
    if strong.is_empty() { groups.into_iter().take(1).collect() } else { strong }
}

/// Where one clause gives way to the next, among the tokens between their verbs.
fn joint(tokens: &[Token], between: Range<usize>) -> usize {
    let is_full_stop = |&at: &usize| tokens[at].is(&[But]) && !tokens[at + 1].is(&[Only]);
    let is_comma_and = |&at: &usize| tokens[at].is(&[Comma]) && tokens[at + 1].is(&[And, If]);
    let is_and = |&at: &usize| tokens[at].is(&[And, Comma]);
    let found =
        between.clone().rfind(is_full_stop).or(between.clone().rfind(is_comma_and)).or(between.clone().rfind(is_and));
    found.map_or(between.end, |at| at + 1 + usize::from(is_comma_and(&at)))
}

impl Parse {
    /// `last` is the clause before, which "so may salaries" repeats.
    pub fn by_grammar(vocabulary: &Vocabulary<'_>, tokens: &[Token], last: Option<&Clause>) -> Self {
        if let Some(clause) = listed(&mut Cursor::new(vocabulary, tokens)) {
            return Self { clauses: vec![clause], ..Self::default() };
        }
        Self::with_echo(vocabulary, tokens, last).unwrap_or_else(|| Self::by_verbs(vocabulary, tokens, last))
    }

    /// "HR may see salaries, and so may payroll."
    fn with_echo(vocabulary: &Vocabulary<'_>, tokens: &[Token], last: Option<&Clause>) -> Option<Self> {
        let (first, echo) = tokens.split_at(tokens.iter().rposition(|token| token.is(&[Likewise]))?);
        let end = first.iter().rposition(|token| !token.is(&[Comma, And, But]))?;
        let mut parse = Self::by_verbs(vocabulary, &first[..=end], last);
        let clause = repeated(&mut Cursor::new(vocabulary, echo), parse.clauses.last()?)?;
        parse.clauses.push(Clause { continues: parse.clauses.last()?.has_same_parties, ..clause });
        Some(parse)
    }

    fn by_verbs(vocabulary: &Vocabulary<'_>, tokens: &[Token], last: Option<&Clause>) -> Self {
        let (mut parse, groups, mut start) = (Self::default(), verb_groups(tokens), 0);
        if groups.is_empty() {
            let repeated = last.and_then(|last| repeated(&mut Cursor::new(vocabulary, tokens), last));
            parse.left_out = tokens.iter().filter(|_| repeated.is_none()).map(|token| token.words.clone()).collect();
            parse.clauses.extend(repeated);
        }
        for (number, group) in groups.iter().enumerate() {
            let end = groups.get(number + 1).map_or(tokens.len(), |next| joint(tokens, group.end..next.start));
            parse
                .add_clause(vocabulary, [&tokens[start..group.start], &tokens[group.clone()], &tokens[group.end..end]]);
            start = end;
        }
        parse
    }

    fn add_clause(&mut self, vocabulary: &Vocabulary<'_>, [subject, group, rest]: [&[Token]; 3]) {
        let has = |class| group.iter().any(|token| token.is(&[class]));
        let voice = group.iter().rev().find_map(|token| Voice::of(token, has(Be))).unwrap_or_default();
        let negations = group.iter().filter(|token| token.is(&[Not])).count();
        let is_exclusive = has(Restricted) || has(Only) && [Voice::Given, Voice::Got].contains(&voice);
        let mut clause = Clause {
            voice,
            negations,
            is_exclusive,
            is_always: has(Always),
            leans_back: has(Then),
            ..Clause::default()
        };
        let is_unclear = |token: &&Token| {
            token.senses.is_empty() || !token.is(&[May]) && Voice::of(token, has(Be)).is_some_and(|own| own != voice)
        };
        self.left_out.extend(group.iter().filter(is_unclear).map(|token| token.words.clone()));

        let mut cursor = Cursor::new(vocabulary, subject);
        self.left_out.extend(clause.read(&mut cursor, true));
        if let Some(last) = self.clauses.last() {
            clause.when = clause.when.and(&last.when);
            clause.has_same_parties |= subject.is_empty() && [Voice::Gives, Voice::Gets].contains(&voice);
        }
        cursor.rest = rest;
        let (bare, is_subject_sent) = (clause.clone(), clause.matter.is_some());
        self.left_out.extend(clause.read(&mut cursor, false));
        if clause.has_same_parties && clause.matter.is_none() || subject.is_empty() && voice == Voice::Given {
            clause.matter.get_or_insert(Matter { is_pronoun: true, ..Matter::default() });
        }
        // "They may be told a grade": what looked like the matter was the recipient.
        if is_subject_sent
            && clause.recipients.is_empty()
            && bare.matter.as_ref().is_some_and(|matter| matter.is_pronoun)
        {
            let mut told = Clause { matter: None, has_same_parties: true, ..bare.clone() };
            if told.read(&mut Cursor::new(vocabulary, rest), false).is_empty() && told.matter.is_some() {
                self.left_out.retain(|words| rest.first().is_some_and(|first| words.start < first.words.start));
                clause = told;
            }
        }
        self.clauses.push(clause);
        while cursor.peek().is_some() {
            let mut gapped = Clause { matter: None, recipients: Vec::new(), ..bare.clone() };
            if let Some(recipients) = cursor.attempt(Cursor::gapped_recipients) {
                (gapped.recipients, gapped.holder) = (recipients, Some(Side::Recipient));
                gapped.continues = bare.has_same_parties;
                // In "they may tell", the pronoun is the sender, who must not be lost.
                gapped.has_same_parties = bare.has_same_parties && voice == Voice::Gives;
            }
            self.left_out.extend(gapped.read(&mut cursor, false));
            self.clauses.push(gapped);
        }
        self.ambiguous.extend(cursor.ambiguous.iter().map(|token| token.words.clone()));
    }

    /// Reads each span, with whatever qualifies it, as the part that it was extracted as.
    pub fn by_spans(vocabulary: &Vocabulary<'_>, tokens: &[Token], statements: &[Statement]) -> Self {
        let (mut parse, mut is_read) = (Self::default(), vec![false; tokens.len()]);
        let token_at = |word: usize| tokens.partition_point(|token| token.words.end <= word);
        for statement in statements {
            let Some(voice) = tokens.get(token_at(statement.verb)).and_then(|verb| Voice::of(verb, false)) else {
                continue;
            };
            let mut clause =
                Clause { voice, negations: (statement.decision == Decision::Deny).into(), ..Clause::default() };
            is_read[token_at(statement.verb)] = true;
            for (part, words) in &statement.spans {
                let (first, last) = (token_at(words.start), token_at(words.end - 1));
                // A span leaves out "the student's", and may start with a word that means nothing here.
                let starts = (first.saturating_sub(3)..first)
                    .map(|start| (start, first))
                    .chain((first..=last).map(|at| (at, at)));
                for (start, least) in starts.filter(|&(start, _)| start < tokens.len()) {
                    let (mut cursor, mut wider) = (Cursor::new(vocabulary, &tokens[start..]), clause.clone());
                    if wider.read_span(&mut cursor, *part).is_some() && tokens.len() - cursor.rest.len() > least {
                        is_read[start..tokens.len() - cursor.rest.len()].fill(true);
                        clause = wider;
                        break;
                    }
                }
            }
            parse.clauses.push(clause);
        }
        let glue = [May, Must, Not, Be, To, By, And, Or, Comma, Only, If, For, Unless];
        let unread = tokens.iter().zip(is_read).filter(|(token, is_read)| !is_read && !token.is(&glue));
        parse.left_out = unread.map(|(token, _)| token.words.clone()).collect();
        parse
    }

    /// Whether one clause allows without a limit that another has, and that may be meant for both.
    pub fn is_uneven(&self) -> bool {
        let lacks = |one: &Clause, other: &Clause| {
            let is_from_anyone = one.senders.is_empty() && !other.senders.iter().all(Party::is_anyone);
            one.when != other.when && !other.when.is_always_met()
                || other.unless.len() > one.unless.len()
                || other.purposes.len() > one.purposes.len()
                || is_from_anyone && one.voice == other.voice
        };
        self.clauses.iter().any(|one| !one.is_denial() && self.clauses.iter().any(|other| lacks(one, other)))
    }

    pub fn words_left_out(&self) -> usize {
        self.left_out.iter().map(Range::len).sum()
    }
}

impl Clause {
    fn read_span(&mut self, cursor: &mut Cursor<'_>, part: Part) -> Option<()> {
        let is_told = matches!(self.voice, Voice::Gets | Voice::Got);
        match part {
            Part::Action => return None,
            Part::Subject if !is_told && cursor.take(&[You]).is_some() => {}
            Part::Subject | Part::Recipient => {
                let side = if part == Part::Subject && !is_told { Side::Sender } else { Side::Recipient };
                let party = cursor.party().filter(|_| !cursor.sees(&[Possessive]))?;
                self.side(side).push(party);
                self.holder = if self.matter.is_none() { Some(side) } else { self.holder };
            }
            Part::Resource => {
                let found = cursor.matter()?;
                let matter = self.matter.get_or_insert_with(|| found.clone());
                matter.attributes.extend(found.attributes);
                if matter.owner == Owner::default() {
                    matter.owner = found.owner;
                }
            }
            Part::Purpose => self.purposes.extend(cursor.purposes()?),
            Part::Condition => self.when = self.when.and(&cursor.conditions()?),
            Part::Exception => self.unless.push(cursor.conditions()?),
        }
        Some(())
    }
}

/// "The permitted recipients of salaries are HR and payroll."
fn listed(cursor: &mut Cursor<'_>) -> Option<Clause> {
    let is_exclusive = cursor.skip(&[Only]);
    cursor.take(&[Entitled])?;
    let matter = cursor.matter().filter(|matter| !matter.owner.is_own && !matter.owner.is_pronoun)?;
    cursor.take(&[Be])?;
    cursor.skip(&[Comma]);
    let recipients = cursor.parties().filter(|_| cursor.peek().is_none() && cursor.ambiguous.is_empty())?;
    Some(Clause { matter: Some(matter), recipients, is_exclusive, ..Clause::default() })
}

/// "So may salaries", or "The same goes for payroll".
fn repeated(cursor: &mut Cursor<'_>, last: &Clause) -> Option<Clause> {
    cursor.skip(&[And]);
    cursor.take(&[Likewise])?;
    let mut clause = last.clone();
    let is_plain = |matter: &Matter| Owner { is_pronoun: false, ..matter.owner.clone() } == Owner::default();
    // "So may medical records" names the office, after a sentence that opens with who may see.
    let is_office = last.voice == Voice::Gets && cursor.peek()?.name(Kind::Role).is_some() && cursor.rest.len() == 1;
    match cursor.attempt(|ahead| ahead.matter().filter(|_| ahead.peek().is_none() && !is_office)) {
        Some(matter) => {
            let (own, matter) = (clause.matter.as_mut()?, Some(matter).filter(is_plain)?);
            (own.attributes, own.is_pronoun) = (matter.attributes, matter.is_pronoun);
        }
        None => {
            clause.has_same_parties = false;
            *clause.side(if last.voice == Voice::Gives { Side::Sender } else { Side::Recipient }) = cursor.parties()?
        }
    }
    (cursor.peek().is_none() && cursor.ambiguous.is_empty()).then_some(clause)
}

/// What these tokens start by speaking of.
pub fn leading_matter(vocabulary: &Vocabulary<'_>, tokens: &[Token]) -> Option<Matter> {
    Cursor::new(vocabulary, tokens).matter().filter(|matter| !matter.is_pronoun)
}

/// What a heading, or a sentence such as "Salaries are confidential", names if it says nothing else.
pub fn sole_matter(vocabulary: &Vocabulary<'_>, tokens: &[Token]) -> Option<Matter> {
    let mut cursor = Cursor::new(vocabulary, tokens);
    let matter = loop {
        match cursor.attempt(|ahead| ahead.matter().filter(|matter| !matter.is_pronoun)) {
            Some(matter) => break matter,
            // A word that stands right before the matter may narrow it, as in "academic salaries".
            None => {
                let (word, next) = (cursor.advance()?, cursor.peek()?);
                let is_apart = word.words.end < next.words.start || next.is(&[Of, To]);
                (word.is(&[Give, Of, To]) || word.is(&[Heading]) && is_apart).then_some(())?;
            }
        }
    };
    cursor.skip(&[Heading, Be, Any, Comma, And]);
    cursor.peek().is_none().then_some(matter)
}

/// The term that a sentence such as "Health details means conditions and medications" defines, and its attributes.
pub fn definition(vocabulary: &Vocabulary<'_>, tokens: &[Token]) -> Option<(Range<usize>, Vec<String>)> {
    let tokens = &tokens[usize::from(tokens.first()?.is(&[By]))..];
    let verb = tokens.iter().take(5).position(|token| token.is(&[Means, Be, Including]))?;
    // What a known term includes is not all that it means.
    if !tokens[verb].is(&[Means, Be]) && tokens[..verb].iter().all(|token| token.name(Kind::Attribute).is_some()) {
        return None;
    }
    let mut cursor = Cursor::new(vocabulary, &tokens[verb + 1..]);
    let matter = cursor.matter().filter(|matter| !matter.is_pronoun && cursor.peek().is_none())?;
    Some((tokens[..verb].first()?.words.start..tokens[verb - 1].words.end, matter.attributes))
}

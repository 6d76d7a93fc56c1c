//! What a sentence takes from those around it: what its pronouns stand for, and limits that it does not repeat.

use super::compose::CONSENT;
use super::document::Sentence;
use super::grammar::{Clause, Matter, Party, Side, VERBS, Voice, Ways, leading_matter};
use super::model::Words;
use super::vocabulary::Class::*;
use super::vocabulary::{ANYTHING, Kind, Token, Vocabulary};

/// What has been said so far in one paragraph.
#[derive(Default)]
pub struct Context {
    pub last: Option<Clause>,
    /// What was last spoken of, and whether a pronoun can be trusted to mean it.
    matter: Option<(Matter, bool)>,
    /// Conditions on the owner that an earlier sentence set up, and whether it set them up for all that follows.
    premise: Option<(Vec<String>, bool)>,
    /// An earlier sentence began with "if" or "in an emergency".
    is_supposing: bool,
    was_unclear: bool,
}

fn owner_conditions(tokens: &[Token]) -> Vec<String> {
    let conditions = tokens.iter().filter_map(|token| token.name(Kind::Condition));
    conditions.filter(|condition| condition.starts_with("owner is")).map(Into::into).collect()
}

fn supposes(tokens: &[Token]) -> bool {
    tokens.first().is_some_and(|first| first.is(&[If, Unless]) || first.is(&[For]) && !first.is(&[Heading]))
}

fn attributes<'a>(vocabulary: &Vocabulary<'a>, tokens: &[Token]) -> Vec<&'a str> {
    let names = tokens.iter().filter_map(|token| token.name(Kind::Attribute)).filter(|names| *names != ANYTHING);
    names.flat_map(|names| names.split(',')).flat_map(|name| vocabulary.covered(name)).collect()
}

impl Context {
    /// Fills in the clause, and gives what is doubtful about that.
    pub fn resolve(&mut self, vocabulary: &Vocabulary<'_>, sentence: &Sentence, clause: &mut Clause) -> Vec<String> {
        let mut problems = Vec::new();
        if clause.has_same_parties {
            self.repeat_parties(clause, &mut problems);
        }
        let is_own = clause.owning_side().is_some();
        let has_owner = clause.recipients.iter().any(|party| party.owner.is_some()) && clause.holder.is_some();
        let Some(matter) = &mut clause.matter else { return problems };
        let leans_back = clause.leans_back || matter.is_pronoun || matter.owner.is_pronoun && !is_own && !has_owner;
        let heading = vocabulary.tokens(&Words::of(&sentence.heading));
        if matter.is_pronoun {
            let (meant, is_sure) =
                self.matter.clone().or(leading_matter(vocabulary, &heading).map(|it| (it, false))).unwrap_or_default();
            problems.extend((!is_sure).then(|| "it is not plain what its pronoun stands for".into()));
            *matter = meant;
        } else if leans_back {
            problems
                .extend(self.was_unclear.then(|| "it leans on the sentence before, which was not understood".into()));
            matter.owner.conditions.extend(self.matter.iter().flat_map(|(last, _)| last.owner.conditions.clone()));
        }
        let mut premises = owner_conditions(&heading);
        let is_settled = !premises.is_empty() || leans_back && self.premise.is_some();
        premises
            .extend(self.premise.iter().filter(|(_, is_wide)| leans_back || *is_wide).flat_map(|(it, _)| it.clone()));
        let is_plain = clause.when.is_always_met() && matter.owner.conditions.is_empty();
        if is_settled {
            problems.retain(|problem| !problem.starts_with("it leans"));
        } else if is_plain && !is_own && (self.is_supposing || !premises.is_empty()) {
            problems.push("a condition earlier in the paragraph may hold for it too".into());
        }
        matter.owner.conditions.extend(premises);
        self.matter = Some((matter.clone(), true));
        if !is_own && !clause.is_denial() {
            problems.extend(doubt_of_scope(vocabulary, sentence, &heading, clause));
        }
        self.last = Some(clause.clone());
        problems
    }

    fn repeat_parties(&self, clause: &mut Clause, problems: &mut Vec<String>) {
        let Some(mut last) = self.last.clone().filter(|_| !self.was_unclear) else {
            return problems.push("it is not plain whom its pronoun stands for".into());
        };
        let side = |clause: &Clause| if clause.voice == Voice::Gives { Side::Sender } else { Side::Recipient };
        let meant =
            if last.senders.iter().all(|party| *party == Party::default()) { Side::Recipient } else { side(&last) };
        let own = if clause.side(side(clause)).is_empty() { side(clause) } else { Side::Recipient };
        (*clause.side(own), clause.holder) = (last.side(meant).clone(), Some(own));
        if !clause.is_denial() && !last.is_denial() {
            clause.when = clause.when.and(&last.when);
            if clause.senders.is_empty() {
                clause.senders = last.senders;
            }
        }
        if let Some((matter, before)) = clause.matter.as_mut().zip(last.matter) {
            if matter.owner.ties.is_empty() && !matter.owner.is_tied {
                (matter.owner.ties, matter.owner.is_tied) = (before.owner.ties, before.owner.is_tied);
            }
            matter.owner.is_own |= before.owner.is_own;
        }
    }

    /// Takes note of a sentence that has been dealt with.
    pub fn pass(&mut self, vocabulary: &Vocabulary<'_>, tokens: &[Token], has_rules: bool, is_understood: bool) {
        let premises = owner_conditions(tokens);
        if !premises.is_empty() {
            self.premise = Some((premises, !has_rules || supposes(tokens)));
        }
        self.is_supposing |= supposes(tokens);
        self.was_unclear = !is_understood;
        match leading_matter(vocabulary, tokens) {
            _ if has_rules => self.matter.iter_mut().for_each(|(_, is_sure)| *is_sure = is_understood),
            Some(matter) => self.matter = Some((matter, tokens.iter().any(|token| token.is(&[Means, Including])))),
            None => self.matter.iter_mut().for_each(|(_, is_sure)| *is_sure = false),
        }
        if !has_rules {
            self.last = None;
        }
    }
}

/// Whether the heading, or the words that lead into a list, may narrow the clause.
fn doubt_of_scope(
    vocabulary: &Vocabulary<'_>,
    sentence: &Sentence,
    heading: &[Token],
    clause: &Clause,
) -> Option<String> {
    let lead_in = vocabulary.tokens(&Words::of(&sentence.lead_in));
    let is_joined = sentence.text.starts_with(sentence.lead_in.trim_end_matches([':', '—', ' ']));
    let is_limit = |token: &Token| {
        token.is(&[If, Unless, Except]) || token.name(Kind::Condition).or(token.name(Kind::Purpose)).is_some()
    };
    if lead_in
        .iter()
        .any(|token| token.is(&[If, Unless, Except]) || !is_joined && (is_limit(token) || token.is(&[Not])))
    {
        return Some("it is one item of a list whose other items, or whose opening words, may limit it".into());
    }
    let matter = clause.matter.as_ref()?;
    let said = Ways::any(clause.recipients.iter().map(|party| party.ways("recipient", vocabulary)))
        .and(&clause.when)
        .0
        .concat();
    let is_said = |role: &str| {
        let implied = vocabulary.implied.get(role);
        let is_implied = |name: &str| implied.is_some_and(|implied| implied.contains(name));
        !matter.owner.conditions.is_empty()
            || matter.attributes.iter().flat_map(|name| vocabulary.covered(name)).all(is_implied)
            || said.iter().any(|it| it.starts_with("owner is") || it.split([' ', '+']).any(is_implied))
    };
    let words = Words::of(&sentence.heading);
    let is_topic =
        |token: &Token| token.is(&[May, Always]) || token.name(Kind::Attribute).or(token.name(Kind::Role)).is_some();
    let is_strange = |token: &Token| {
        let word = words.quote(token.words.clone());
        is_limit(token) || token.senses.is_empty() && word.len() > 3 && word.starts_with(char::is_alphabetic)
    };
    let narrows = supposes(heading)
        || heading.iter().any(is_strange) && !heading.iter().any(is_topic)
        || heading.iter().filter_map(|token| token.name(Kind::Owner)).any(|role| !is_said(role));
    (narrows && owner_conditions(heading).is_empty())
        .then(|| format!("the heading '{}' may limit it", sentence.heading))
}

/// Whether a sentence that has no verified rule of its own may take back part of the one before it.
pub fn may_limit(vocabulary: &Vocabulary<'_>, tokens: &[Token], earlier: &[Token]) -> bool {
    let has = |classes: &[_]| tokens.iter().any(|token| token.is(classes));
    let (own, before) = (attributes(vocabulary, tokens), attributes(vocabulary, earlier));
    let is_on_topic = own.is_empty() || before.is_empty() || own.iter().any(|name| before.contains(name));
    let points_back = tokens.first().is_some_and(|first| first.is(&[These, Then, But, Who]));
    let asks_consent = tokens.iter().any(|token| token.name(Kind::Condition) == Some(CONSENT));
    let is_default = has(&[Else]) && has(&[Not, Nobody]) && !has(&[Unless, Except, If]);
    let forbids = tokens.windows(2).any(|pair| pair[0].is(&[Not]) && pair[1].is(&VERBS));
    let is_negative = has(&[Not, Nobody]) && (has(&[May]) || forbids || !own.is_empty() || !tokens[0].is(&[Not]));
    let limits = has(&[Only, Unless, Except, Must, Restricted]) || is_negative;
    is_on_topic && !is_default && (limits || points_back || asks_consent && !has(&[May]))
}

/// The words from "only" on, of a sentence such as "This applies only when the sender is in HR".
pub fn rider<'a>(tokens: &[Token], words: &Words<'a>) -> Option<&'a str> {
    let only = tokens.iter().position(|token| token.is(&[Only]))?;
    let is_empty = |token: &Token| token.is(&[These, They, Who, But, Comma, May, Be, Heading, Given, Get]);
    let is_rider = tokens[..only].iter().all(is_empty) && tokens.get(only + 1)?.is(&[If, From, To]);
    let is_to_someone = tokens[only + 1].is(&[To]) && tokens.get(only + 2)?.name(Kind::Condition).is_none();
    (is_rider && !is_to_someone).then(|| words.quote(tokens[only].words.start..words.len()))
}

//! What a sentence takes from those around it: what its pronouns stand for, and limits that it does not repeat.

use super::compose::{CONSENT, distinct};
use super::document::Sentence;
use super::grammar::{Clause, Matter, Party, Side, VERBS, Voice, Ways, leading_matter, sole_matter};
use super::model::Words;
use super::vocabulary::Class::*;
use super::vocabulary::{ANYTHING, Kind, Sense, Token, Vocabulary};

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

/// Whether the sentence says whose facts it means before any "their".
fn names_owner(tokens: &[Token]) -> bool {
    let is_owner = |token: &Token| token.is(&[Person]) || token.name(Kind::Owner).is_some();
    let pronoun = tokens.iter().position(|token| token.is(&[Their]));
    pronoun.is_some_and(|at| tokens[at].is(&[Your]) || tokens[..at].iter().any(is_owner))
}

/// The role, if the party is all who have it.
fn office(party: &Party) -> Option<&str> {
    let is_plain = party.ties.is_empty() && party.conditions.is_empty() && party.owner.is_none();
    party.role.as_deref().filter(|_| is_plain && party.latent.is_none() && !party.may_be_owner && !party.is_other)
}

/// The role of those whom a heading such as "Patient information" is about.
fn sole_owner(heading: &[Token]) -> Option<&str> {
    let is_matter = |token: &&Token| token.is(&[Of, Possessive]) || token.name(Kind::Attribute).is_some();
    match heading.iter().filter(|token| !is_matter(token)).collect::<Vec<_>>()[..] {
        [only] => only.name(Kind::Owner),
        _ => None,
    }
}

impl Context {
    /// Puts roles in place of "that office", "those two teams" or "the latter", where only one reading fits.
    /// It says whether they came from the sentence before.
    pub fn name_offices(&self, tokens: &mut Vec<Token>) -> bool {
        let Some(at) = tokens.iter().position(|token| token.is(&[ThatOffice, ThoseOffices, Latter])) else {
            return false;
        };
        let (word, last) = (tokens[at].clone(), self.last.iter().filter(|_| !self.was_unclear));
        let sides = last.flat_map(|last| [&last.senders, &last.recipients]);
        let wanted = if word.is(&[ThatOffice]) { 1 } else { 2 };
        let mut readings: Vec<Vec<_>> =
            sides.filter(|side| side.len() == wanted).filter_map(|side| side.iter().map(office).collect()).collect();
        let is_from_last = !readings.is_empty();
        let before = tokens[..at].to_vec();
        let named: Vec<_> = before.iter().filter_map(|token| Some((token, token.name(Kind::Role)?))).collect();
        if named.len() >= wanted {
            let is_office = |token: &Token| token.name(Kind::Noun).or(token.name(Kind::Owner)).is_none();
            match named[..] {
                [(token, role)] if is_office(token) => readings.push(vec![role]),
                _ => return false,
            }
        }
        readings.dedup();
        let [roles] = &readings[..] else { return false };
        let or = Token { senses: vec![Sense::Class(Or)], ..word.clone() };
        let roles = roles.iter().skip(word.is(&[Latter]).into());
        let listed = roles.flat_map(|role| [or.clone(), Token::named(word.words.clone(), Kind::Role, role)]);
        tokens.splice(at..=at, listed.skip(1));
        is_from_last
    }

    /// Fills in the clause, and gives what is doubtful about that.
    pub fn resolve(&mut self, vocabulary: &Vocabulary<'_>, sentence: &Sentence, clause: &mut Clause) -> Vec<String> {
        let mut problems = Vec::new();
        if clause.has_same_parties || clause.continues {
            self.repeat_parties(clause, &mut problems);
        }
        let is_own = clause.owning_side().is_some();
        let has_owner = clause.recipients.iter().any(|party| party.owner.is_some()) && clause.holder.is_some();
        let Some(matter) = &mut clause.matter else { return problems };
        let leans_back = clause.leans_back || matter.is_pronoun || matter.owner.is_pronoun && !is_own && !has_owner;
        let heading = vocabulary.tokens(&Words::of(&sentence.heading));
        let mut is_sure = true;
        if matter.is_pronoun {
            let titled = || sole_matter(vocabulary, &heading).map(|it| (it, !self.was_unclear));
            let guessed = || leading_matter(vocabulary, &heading).map(|it| (it, false));
            let mut meant;
            (meant, is_sure) = self.matter.clone().or_else(titled).or_else(guessed).unwrap_or_default();
            // "These, and a student's grades" has more than the pronoun, which shares any limit on the owner.
            is_sure &= matter.owner.ties.is_empty() && !matter.owner.is_tied && !matter.owner.is_own;
            meant.attributes.append(&mut matter.attributes);
            meant.owner.conditions.append(&mut matter.owner.conditions);
            problems.extend((!is_sure).then(|| "it is not plain what its pronoun stands for".into()));
            *matter = meant;
        } else if leans_back {
            let is_named = !clause.when.is_always_met()
                || !matter.owner.conditions.is_empty()
                || clause.senders.iter().chain(&clause.recipients).any(|party| !party.ties.is_empty())
                || names_owner(&vocabulary.tokens(&Words::of(&sentence.text)));
            if self.matter.is_none() && !is_named && !self.was_unclear {
                problems.push("it leans on something before its paragraph".into());
            }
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
        // A "their" that is settled here must not be taken for the next sentence's subject.
        let mut settled = matter.clone();
        settled.owner.is_pronoun &= is_own;
        self.matter = Some((settled, is_sure && problems.is_empty()));
        if !is_own && !clause.is_denial() && doubt_of_scope(vocabulary, sentence, &heading, clause).is_some() {
            if let Some((matter, role)) = clause.matter.as_mut().zip(sole_owner(&heading)) {
                matter.owner.conditions.push(format!("owner is {role}"));
            }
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
        if clause.has_same_parties {
            let is_from_anyone = last.senders.iter().all(|party| *party == Party::default());
            let meant = if is_from_anyone { Side::Recipient } else { side(&last) };
            let own = if clause.side(side(clause)).is_empty() { side(clause) } else { Side::Recipient };
            (*clause.side(own), clause.holder) = (last.side(meant).clone(), Some(own));
        }
        if !clause.is_denial() && !last.is_denial() {
            clause.when = clause.when.and(&last.when);
            clause.unless = distinct(last.unless.into_iter().chain(clause.unless.drain(..)));
            clause.excepted_parties =
                distinct(last.excepted_parties.into_iter().chain(clause.excepted_parties.drain(..)));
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
        let sole = sole_matter(vocabulary, tokens);
        let is_gloss = is_gloss(tokens);
        self.was_unclear = !is_understood && (self.was_unclear || !is_gloss && sole.is_none());
        let is_sure = sole.is_some() || is_understood || is_gloss;
        match sole.or_else(|| leading_matter(vocabulary, tokens)) {
            _ if has_rules => self.matter.iter_mut().for_each(|(_, is_sure)| *is_sure &= is_understood),
            Some(mut matter) => {
                // Explaining a word does not end the talk of a student's facts.
                let before = self.matter.iter().filter(|_| is_gloss).flat_map(|(it, _)| it.owner.conditions.clone());
                matter.owner.conditions.extend(before);
                matter.owner.is_pronoun &= tokens[0].is(&[Their]) || tokens[0].name(Kind::Attribute).is_none();
                self.matter = Some((matter, is_sure));
            }
            None => self.matter.iter_mut().for_each(|(_, is_sure)| *is_sure = false),
        }
        if !has_rules {
            self.last = None;
        }
    }
}

/// Whether a sentence only says what an attribute's name takes in, or names things that are no attribute.
fn is_gloss(tokens: &[Token]) -> bool {
    let kinds = [Kind::Role, Kind::Owner, Kind::Noun, Kind::Verb, Kind::Condition, Kind::Purpose];
    let limits = |token: &Token| {
        token.is(&[If, Only, Unless, Must, Restricted, Caveat]) || kinds.iter().any(|&kind| token.name(kind).is_some())
    };
    let is_attribute = |token: &Token| token.name(Kind::Attribute).is_some_and(|name| name != ANYTHING);
    let tokens = &tokens[usize::from(tokens.first().is_some_and(|first| first.is(&[By])))..];
    let is_left_out = match tokens.iter().position(|token| token.is(&[Not, Except, Nobody, Harmless])) {
        Some(at) => {
            let is_harmless = tokens[at..].iter().take(3).any(|token| token.is(&[Harmless]));
            if !is_harmless || tokens[at..].iter().any(is_attribute) {
                return false;
            }
            tokens[..at].iter().all(|token| token.is(&[You, These, Who, But, Comma]))
        }
        None => false,
    };
    let explains = matches!(tokens, [term, verb, ..] if is_attribute(term) && verb.is(&[Means, Including]));
    (explains || is_left_out) && !tokens.iter().any(limits)
}

/// "That includes faculty and clinicians" takes nothing back.
fn is_widening(tokens: &[Token]) -> bool {
    let is_listed = |token: &Token| {
        token.is(&[Comma, And, Or, Possessive, Unit, Of])
            || token.name(Kind::Role).or(token.name(Kind::Attribute)).is_some()
    };
    matches!(tokens, [_, verb, rest @ ..] if verb.is(&[Including]) && !verb.is(&[Means]) && rest.iter().all(is_listed))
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
        token.is(&[If, Unless, Except, Caveat]) || token.name(Kind::Condition).or(token.name(Kind::Purpose)).is_some()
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
    // "Former staff" and "salaries of directors", but not "guarding salaries".
    let is_modifier = |token: &Token| is_strange(token) && !words.quote(token.words.clone()).ends_with("ing");
    let is_modified = |tokens: &[Token]| match tokens {
        [one, next] => {
            is_modifier(one) && one.words.end == next.words.start && is_topic(next) && !next.is(&[May, Always])
        }
        [topic, of, last] => topic.name(Kind::Attribute).is_some() && of.is(&[Of]) && is_modifier(last),
        _ => false,
    };
    let narrows = supposes(heading)
        || heading.windows(2).chain(heading.windows(3)).any(is_modified)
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
    let limits = has(&[Only, Unless, Except, Must, Restricted, Caveat]) || is_negative;
    let is_idle = is_default || is_gloss(tokens) || is_widening(tokens);
    is_on_topic && !is_idle && (limits || points_back || asks_consent && !has(&[May]))
}

/// The words from "only" on, of a sentence such as "This applies only when the sender is in HR".
pub fn rider<'a>(tokens: &[Token], words: &Words<'a>) -> Option<&'a str> {
    let only = tokens.iter().position(|token| token.is(&[Only]))?;
    let is_empty = |token: &Token| token.is(&[These, They, Who, But, Comma, May, Be, Heading, Given, Get]);
    let is_rider = tokens[..only].iter().all(is_empty) && tokens.get(only + 1)?.is(&[If, From, To]);
    let is_to_someone = tokens.get(only + 1)?.is(&[To]) && tokens.get(only + 2)?.name(Kind::Condition).is_none();
    (is_rider && !is_to_someone).then(|| words.quote(tokens[only].words.start..words.len()))
}

//! Statements as the literature lists them: one subject, action and resource to a rule, in their dictionary forms.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::statement::{Decision, Part, Statement};
use super::words::Words;
use crate::draft::compose::distinct;

const NONE: &str = "none";
const PRONOUNS: [&str; 10] = ["he", "she", "they", "it", "him", "her", "them", "himself", "herself", "themselves"];
#[rustfmt::skip]
const IRREGULAR: [(&str, &str); 34] = [
    ("sent", "send"), ("given", "give"), ("gave", "give"), ("told", "tell"), ("shown", "show"), ("seen", "see"),
    ("kept", "keep"), ("held", "hold"), ("withheld", "withhold"), ("made", "make"), ("taken", "take"), ("took", "take"),
    ("chosen", "choose"), ("chose", "choose"), ("written", "write"), ("hidden", "hide"), ("paid", "pay"),
    ("sold", "sell"), ("left", "leave"), ("found", "find"), ("built", "build"), ("brought", "bring"), ("has", "have"),
    ("known", "know"), ("drawn", "draw"), ("withdrawn", "withdraw"), ("does", "do"), ("goes", "go"), ("done", "do"),
    ("taught", "teach"), ("bought", "buy"), ("lent", "lend"), ("frozen", "freeze"), ("overridden", "override"),
];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Component {
    pub decision: Decision,
    pub subject: String,
    pub action: String,
    pub resource: String,
    pub purpose: String,
    /// An exception follows `unless`.
    pub condition: String,
    pub recipient: String,
}

/// Goes through a paragraph in order, and remembers whom and what a pronoun would stand for.
#[derive(Debug, Default, Clone)]
pub struct Antecedents {
    paragraph: usize,
    subjects: Vec<String>,
    resources: Vec<String>,
}

fn resolved(nouns: Vec<String>, last: &mut Vec<String>) -> Vec<String> {
    let named: Vec<_> = nouns.iter().filter(|noun| !PRONOUNS.contains(&noun.as_str())).cloned().collect();
    if nouns.is_empty() {
        return vec![NONE.into()];
    }
    if !named.is_empty() {
        *last = named;
    }
    if last.is_empty() { nouns } else { last.clone() }
}

impl Antecedents {
    pub fn enter(&mut self, paragraph: usize) {
        if paragraph != self.paragraph {
            *self = Self { paragraph, ..Self::default() };
        }
    }

    /// `is_word` is a dictionary, which chooses between `stor` and `store`.
    pub fn components(
        &mut self,
        words: &Words<'_>,
        statements: &[Statement],
        is_word: impl Fn(&str) -> bool,
    ) -> Vec<Component> {
        let mut components = distinct(statements.iter().flat_map(|statement| self.of_one(words, statement, &is_word)));
        // Beside actions on something, one on nothing is mostly a mistake.
        if components.iter().any(|component| component.resource != NONE) {
            components.retain(|component| component.resource != NONE);
        }
        components
    }

    fn of_one(&mut self, words: &Words<'_>, statement: &Statement, is_word: impl Fn(&str) -> bool) -> Vec<Component> {
        let quote = |span: Range<usize>| words.quote(span).to_lowercase();
        let nouns = |part| statement.all(part).map(|span| singular(&quote(span))).collect::<Vec<_>>();
        let joined = |phrases: Vec<String>| if phrases.is_empty() { NONE.into() } else { phrases.join("; ") };
        let exceptions = statement.all(Part::Exception).map(|span| format!("unless {}", quote(span)));
        let end = statement.all(Part::Action).find(|span| span.contains(&statement.verb)).map_or(0, |span| span.end);
        let particles = (statement.verb + 1..end).map(|word| quote(word..word + 1));
        let verb = base_form(&quote(statement.verb..statement.verb + 1), is_word);
        let shared = Component {
            decision: statement.decision,
            subject: String::new(),
            action: [verb].into_iter().chain(particles).collect::<Vec<_>>().join(" "),
            resource: String::new(),
            purpose: joined(statement.all(Part::Purpose).map(quote).collect()),
            condition: joined(statement.all(Part::Condition).map(quote).chain(exceptions).collect()),
            recipient: joined(nouns(Part::Recipient)),
        };
        let resources = resolved(nouns(Part::Resource), &mut self.resources);
        let subjects = resolved(nouns(Part::Subject), &mut self.subjects);
        let pairs =
            subjects.iter().flat_map(|subject| resources.iter().map(|resource| (subject.clone(), resource.clone())));
        pairs.map(|(subject, resource)| Component { subject, resource, ..shared.clone() }).collect()
    }
}

/// Only the head changes, so `lists of orders` becomes `list of orders`.
fn singular(phrase: &str) -> String {
    let phrase = phrase.replace(['"', '“', '”'], "");
    let (head, rest) = phrase.split_at(phrase.find(" of ").unwrap_or(phrase.len()));
    format!("{}{rest}", without_s(head))
}

/// The singular of a noun, or the plain form of a verb in the third person.
pub fn without_s(word: &str) -> String {
    let ends = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
    match word.strip_suffix('s') {
        _ if word.len() < 4 || ends(&["ss", "us", "sis", "'s", "’s", "ics", "series", " news", "diabetes"]) => {
            word.into()
        }
        Some(stem) if ends(&["gnoses", "alyses"]) => format!("{}is", &stem[..stem.len() - 1]),
        Some(stem) if ends(&["ies"]) && word.len() > 4 => format!("{}y", &stem[..stem.len() - 2]),
        Some(stem) if ends(&["sses", "ches", "shes", "xes", "tuses"]) => stem[..stem.len() - 1].into(),
        stem => stem.unwrap_or(word).into(),
    }
}

fn base_form(verb: &str, is_word: impl Fn(&str) -> bool) -> String {
    if let Some((_, base)) = IRREGULAR.iter().find(|(form, _)| *form == verb) {
        return (*base).into();
    }
    if let Some(stem) = verb.strip_suffix("ied") {
        return format!("{stem}y");
    }
    let stem = verb.strip_suffix("ed").or(verb.strip_suffix("ing"));
    let Some(stem) = stem.filter(|stem| stem.contains(['a', 'e', 'i', 'o', 'u', 'y']) && !verb.ends_with("eed")) else {
        return without_s(verb);
    };
    let undoubled = match stem.as_bytes() {
        [.., one, other] if one == other && one.is_ascii() => &stem[..stem.len() - 1],
        _ => stem,
    };
    let needs_e = ["at", "iz", "is", "os", "ur", "ul", "v", "c", "g", "bl"].iter().any(|ending| stem.ends_with(ending));
    let known = [format!("{stem}e"), stem.into(), undoubled.into()].into_iter().find(|form| is_word(form));
    known.unwrap_or_else(|| if needs_e && undoubled == stem { format!("{stem}e") } else { undoubled.into() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::draft::model::examples;
    use crate::source::Source;

    #[test]
    fn pronouns_stand_for_what_came_before_in_the_paragraph() {
        let text = "{s|Nurses} {a|stored} {r|charts} and {r|lists of allergies}.
                    {s|They} are not {d|logging} {r|them}.
                    {s|She} {a|logs} {r|it}.";
        let (mut antecedents, mut found) = (Antecedents::default(), Vec::new());
        for (example, paragraph) in examples(&[Source::new("a.txt", text)]).unwrap().into_iter().zip([1, 1, 2]) {
            antecedents.enter(paragraph);
            let is_word = |word: &str| ["store", "log"].contains(&word);
            let components = antecedents.components(&Words::of(&example.text), &example.statements, is_word);
            found.extend(components.iter().map(|it| format!("{} {} {}", it.subject, it.action, it.resource)));
        }
        let wanted =
            ["nurse store chart", "nurse store list of allergies", "nurse log chart", "nurse log list of allergies"];
        assert_eq!(found[..4], wanted);
        assert_eq!(found[4..], ["she log it"]);
    }
}

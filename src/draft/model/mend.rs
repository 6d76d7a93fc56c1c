//! Mends what the tagger, which labels word by word, can get wrong about whole phrases.

use std::ops::Range;

use super::statement::{Part, Statement};
use super::words::Words;

const ARTICLES: [&str; 3] = ["the", "a", "an"];
/// No noun phrase ends in one of these, or in an article.
const LOOSE_ENDS: [&str; 6] = ["of", "all", "for", "about", "and", "or"];
/// A bracket with one of these gives examples, an exception or a remark, and not the whole of who is meant.
#[rustfmt::skip]
const ASIDES: [&str; 16] = [
    "e.g.", "i.e.", "etc", "such", "like", "including", "for", "except", "excluding", "not", "but", "if", "when", "who",
    "see", "other",
];
const LONGEST_ROLE: usize = 4;
/// In "chooses to view a chart", nobody chooses a chart.
const LEAD_INS: [&str; 9] = ["choos", "chose", "select", "elect", "opt", "decid", "wish", "want", "request"];

pub fn mend(statements: &mut Vec<Statement>, words: &Words<'_>) {
    let word = |at: usize| words.quote(at..at + 1).to_lowercase();
    let verbs: Vec<_> = statements.iter().map(|statement| statement.verb).collect();
    let leads_in = |verb: usize| {
        LEAD_INS.iter().any(|stem| word(verb).starts_with(stem))
            && word(verb + 1) == "to"
            && verbs.contains(&(verb + 2))
    };
    statements.retain(|statement| !leads_in(statement.verb));
    for statement in statements {
        whole_phrases(statement, word);
        // In "the patient's nurse", the patient does nothing.
        statement.spans.retain(|(part, span)| *part != Part::Subject || !["'s", "’s"].contains(&&*word(span.end)));
        spell_out_subject(statement, word);
        reflect(statement, word);
        statement.spans.sort_by_key(|(_, span)| span.start);
    }
}

fn whole_phrases(statement: &mut Statement, word: impl Fn(usize) -> String) {
    let mut spans: Vec<(Part, Range<usize>)> = Vec::new();
    for (part, span) in std::mem::take(&mut statement.spans) {
        match spans.last_mut() {
            Some((last, open)) if *last == part && word(open.end - 1) == "of" && span.start <= open.end + 2 => {
                open.end = span.end
            }
            _ => spans.push((part, span)),
        }
    }
    for (_, span) in spans.iter_mut().filter(|(part, _)| *part != Part::Action) {
        while span.len() > 1 && LOOSE_ENDS.iter().chain(&ARTICLES).any(|loose| *loose == word(span.end - 1)) {
            span.end -= 1;
        }
    }
    statement.spans = spans;
}

/// In "staff (tutors and registrars) may", only those two may.
fn spell_out_subject(statement: &mut Statement, word: impl Fn(usize) -> String) {
    let spelled = statement.all(Part::Subject).find_map(|span| Some((span.start, roles_in_bracket(span.end, &word)?)));
    let Some((start, roles)) = spelled else { return };
    let replaced = start..roles.last().map_or(start, |role| role.end);
    statement.spans.retain(|(_, span)| !replaced.contains(&span.start));
    statement.spans.extend(roles.into_iter().map(|role| (Part::Subject, role)));
}

/// Two or more, since one alone is mostly an abbreviation.
fn roles_in_bracket(open: usize, word: impl Fn(usize) -> String) -> Option<Vec<Range<usize>>> {
    let close = (open + 1..open + 8 * LONGEST_ROLE).find(|&at| word(at) == ")").filter(|_| word(open) == "(")?;
    let inside: Vec<_> = (open + 1..close).filter(|&at| !ARTICLES.contains(&&*word(at))).collect();
    let members = inside.split(|&at| [",", "/", "and", "or"].contains(&&*word(at)));
    let roles: Vec<_> = members.filter_map(|member| Some(*member.first()?..member.last()? + 1)).collect();
    let is_plain = |at| word(at).starts_with(char::is_alphabetic) && !ASIDES.contains(&&*word(at));
    let is_role = |role: &Range<usize>| role.len() <= LONGEST_ROLE && role.clone().all(is_plain);
    (roles.len() > 1 && roles.iter().all(is_role)).then_some(roles)
}

/// In "students enrol themselves in the portal", it is not the portal that is enrolled.
fn reflect(statement: &mut Statement, word: impl Fn(usize) -> String) {
    let next = statement.verb + 1;
    if ["himself", "herself", "themselves"].contains(&&*word(next)) {
        statement.spans.retain(|(part, span)| *part != Part::Resource && !span.contains(&next));
        let subjects: Vec<_> = statement.all(Part::Subject).collect();
        statement.spans.extend(subjects.into_iter().map(|span| (Part::Resource, span)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::draft::model::examples;
    use crate::source::Source;

    /// The subjects, action and resources of each statement, when the tagger has marked a sentence so.
    fn mended(marked: &str) -> Vec<String> {
        let mut example = examples(&[Source::new("a.txt", marked)]).unwrap().remove(0);
        let words = Words::of(&example.text);
        mend(&mut example.statements, &words);
        let quoted = |statement: &Statement| {
            let all = |part| statement.all(part).map(|span| words.quote(span)).collect::<Vec<_>>().join(", ");
            [Part::Subject, Part::Action, Part::Resource].map(all).join(" | ")
        };
        example.statements.iter().map(quoted).collect()
    }

    #[test]
    fn a_bracket_narrows_the_subject_only_if_it_lists_who_is_meant() {
        let subject = |bracket| mended(&format!("{{s|Staff}} ({bracket}) may {{a|read}} {{r|files}}."));
        assert_eq!(subject("a tutor, {s|head of year} or the dean"), ["tutor, head of year, dean | read | files"]);
        for aside in ["HR", "such as tutors and deans", "tutors, deans, etc.", "not tutors or deans", "see 4, 5"] {
            assert_eq!(subject(aside), ["Staff | read | files"], "{aside}");
        }
    }

    #[test]
    fn choosing_to_act_is_one_action() {
        assert_eq!(mended("A {s|clerk} {a|opts} to {a|print} the {r|roll}."), ["clerk | print | roll"]);
        assert_eq!(mended("A {s12|clerk} {a1|selects} a {r1|form} to {a2|print} the {r2|roll}.").len(), 2);
    }

    #[test]
    fn a_reflexive_makes_the_subject_the_resource() {
        assert_eq!(mended("{s|Pupils} {a|enrol} themselves in the {r|portal}."), ["Pupils | enrol | Pupils"]);
    }

    #[test]
    fn phrases_are_whole() {
        let marked = "The {s|ward}'s {s|nurse} {a|reads} a {r|list of} the {r|beds and} more.";
        assert_eq!(mended(marked), ["nurse | reads | list of the beds"]);
    }
}

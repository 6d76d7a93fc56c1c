//! Reads the marked sentences of `corpus/handbook`, whose format is in `corpus/README.md`.

use std::collections::BTreeSet;
use std::ops::Range;

use super::statement::{Decision, Part, Statement};
use super::words::Words;
use crate::source::{Problem, Problems, Source};

/// A sentence without statements is not a policy.
#[derive(Debug, Clone)]
pub struct Example {
    pub text: String,
    pub statements: Vec<Statement>,
}

struct Mark {
    part: Part,
    decision: Decision,
    statement: char,
    bytes: Range<usize>,
}

pub fn examples(sources: &[Source]) -> Result<Vec<Example>, Problems> {
    let (mut examples, mut problems) = (Vec::new(), Problems::default());
    for source in sources {
        let lines = (1..).zip(source.text.lines().map(str::trim));
        for (number, line) in lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
            examples
                .extend(problems.keep(example(line).map_err(|cause| Problem::new(&source.name, Some(number), cause))));
        }
    }
    problems.or(examples)
}

fn example(line: &str) -> Result<Example, String> {
    let (text, marks) = unmark(line)?;
    let (words, mut statements) = (Words::of(&text), Vec::<Statement>::new());
    for number in marks.iter().map(|mark| mark.statement).collect::<BTreeSet<_>>() {
        let own = || marks.iter().filter(|mark| mark.statement == number);
        let span = |mark: &Mark| (mark.part, words.over(mark.bytes.clone()));
        if !own().any(|mark| mark.part == Part::Action) {
            return Err(format!("statement {number} has no action"));
        }
        for action in own().filter(|mark| mark.part == Part::Action) {
            let verb = span(action).1.start;
            let spans = own().filter(|mark| mark.part != Part::Action).chain([action]).map(span);
            match statements.iter_mut().find(|statement| statement.verb == verb) {
                Some(statement) => statement.spans.extend(spans),
                None => statements.push(Statement { decision: action.decision, verb, spans: spans.collect() }),
            }
        }
    }
    for statement in &mut statements {
        statement.spans.sort_by_key(|(_, words)| words.start);
        statement.spans.dedup_by_key(|(_, words)| words.start);
    }
    Ok(Example { text, statements })
}

fn unmark(mut rest: &str) -> Result<(String, Vec<Mark>), String> {
    let (mut text, mut marks) = (String::new(), Vec::new());
    while let Some((before, opened)) = rest.split_once('{') {
        let (inside, after) = opened.split_once('}').ok_or("a `{` is not closed")?;
        let (tags, marked) = inside.split_once('|').ok_or("a mark has no `|`")?;
        if marked.contains('{') || marked.trim().is_empty() {
            return Err("a mark is empty, or holds another".into());
        }
        text += before;
        for tag in tags.split_whitespace() {
            let (letter, numbers) = tag.split_at_checked(1).unwrap_or_default();
            let part = part(letter).filter(|_| numbers.bytes().all(|byte| byte.is_ascii_digit()));
            let part = part.ok_or_else(|| format!("unknown tag `{tag}`"))?;
            let decision = if letter == "d" { Decision::Deny } else { Decision::Allow };
            let mark = |statement| Mark { part, decision, statement, bytes: text.len()..text.len() + marked.len() };
            marks.extend(if numbers.is_empty() { "1" } else { numbers }.chars().map(mark));
        }
        text += marked;
        rest = after;
    }
    text += rest;
    if text.contains('}') { Err("a `}` closes nothing".into()) } else { Ok((text, marks)) }
}

fn part(letter: &str) -> Option<Part> {
    Some(match letter {
        "a" | "d" => Part::Action,
        "s" => Part::Subject,
        "r" => Part::Resource,
        "t" => Part::Recipient,
        "p" => Part::Purpose,
        "c" => Part::Condition,
        "x" => Part::Exception,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_action_has_the_spans_of_its_statement() {
        let read = example("{s12|Tutors} may {a1|view} a student's {r12|marks} but not {d2|change} them.").unwrap();
        assert_eq!(read.text, "Tutors may view a student's marks but not change them.");
        let spans = vec![(Part::Subject, 0..1), (Part::Resource, 6..7), (Part::Action, 9..10)];
        assert_eq!(read.statements[1], Statement { decision: Decision::Deny, verb: 9, spans });
    }

    #[test]
    fn a_slip_gives_file_line_and_cause() {
        let source = Source::new("a.txt", "# A note\n{s|Ann {a|reads}\n{q|Ann}\n{s2|Ann} {a|reads}\n");
        assert_eq!(
            examples(&[source]).unwrap_err().to_string(),
            "a.txt:2: a mark is empty, or holds another\na.txt:3: unknown tag `q`\na.txt:4: statement 2 has no action"
        );
    }
}

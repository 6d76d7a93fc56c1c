//! Says which words a draft does not account for, in terms of what they were extracted as.

use std::ops::Range;

use super::model::{Analysis, Guess, Part, Words};
use super::vocabulary::{ANYTHING, Class, Kind, Token};

/// A name less like a phrase than this is not worth suggesting.
const LEAST_TO_SUGGEST: f32 = 0.4;
/// From here on, the draft is written as though the suggestion were right.
const LEAST_TO_ASSUME: f32 = 0.6;
const MOST_QUOTED: usize = 4;

/// "The patient's dentist" is most like `patient`, and is none.
fn is_possessed(guess: &Guess, tokens: &[Token]) -> bool {
    tokens.iter().any(|token| overlap(&token.words, &guess.words) && token.is(&[Class::Possessive]))
}

/// Whether the span has a word that means nothing, and none that names what it should.
pub fn is_needed(guess: &Guess, tokens: &[Token]) -> bool {
    let own = || tokens.iter().filter(|token| overlap(&token.words, &guess.words));
    let kinds: &[Kind] = if guess.is_party { &[Kind::Role, Kind::Noun] } else { &[Kind::Attribute] };
    let names = |token: &Token| kinds.iter().any(|&kind| token.name(kind).is_some_and(|name| name != ANYTHING));
    own().any(|token| token.is_unknown()) && (is_possessed(guess, tokens) || !own().any(names))
}

pub fn unmatched(guess: &Guess, words: &Words<'_>) -> String {
    let kind = if guess.is_party { "role" } else { "attribute" };
    let start = format!("no {kind} matches '{}'", words.quote(guess.words.clone()));
    if guess.likeness < LEAST_TO_SUGGEST { start } else { format!("{start}; did you mean {}?", guess.name) }
}

/// The tokens, with each of these phrases that is much like a name taken to be it.
pub fn assuming(known: &[Token], guesses: &[&Guess]) -> Vec<Token> {
    let mut tokens = known.to_vec();
    for guess in guesses.iter().filter(|guess| guess.likeness >= LEAST_TO_ASSUME && !is_possessed(guess, known)) {
        let first = tokens.partition_point(|token| token.words.end <= guess.words.start);
        let end = tokens.partition_point(|token| token.words.start < guess.words.end);
        let kind = if guess.is_party { Kind::Role } else { Kind::Attribute };
        tokens.splice(first..end, [Token::named(guess.words.clone(), kind, &guess.name)]);
    }
    tokens
}

fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start < other.end && other.start < one.end
}

/// `left_out` are tokens' words, in order. Those that a guess covers are told of elsewhere.
pub fn dropped(
    left_out: &[Range<usize>],
    guesses: &[&Guess],
    analysis: &Analysis,
    tokens: &[Token],
    words: &Words<'_>,
) -> Vec<String> {
    let mut rest: Vec<_> =
        left_out.iter().filter(|it| !guesses.iter().any(|guess| overlap(it, &guess.words))).collect();
    let mut problems = Vec::new();
    for (part, span) in analysis.extraction.statements.iter().flat_map(|statement| &statement.spans) {
        let what = match part {
            Part::Condition => "the condition",
            Part::Exception => "the exception",
            Part::Purpose => "the purpose",
            _ => continue,
        };
        if rest.iter().any(|it| overlap(it, span)) {
            problems.push(format!("it drops {what} '{}'", words.quote(span.clone())));
            rest.retain(|it| !overlap(it, &(span.start.saturating_sub(1)..span.end)));
        }
    }
    rest.sort_by_key(|words| words.start);
    // Small words between two that were left out belong in the quotation.
    let is_next = |one: &&Range<usize>, other: &&Range<usize>| {
        tokens.iter().filter(|token| (one.end..other.start).contains(&token.words.start)).count() <= 1
    };
    let runs = rest.chunk_by(is_next).map(|run| words.quote(run[0].start..run[run.len() - 1].end));
    let mut runs: Vec<_> = runs.map(|run| format!("'{run}'")).collect();
    if runs.len() > MOST_QUOTED {
        runs.splice(MOST_QUOTED.., ["more".into()]);
    }
    problems.extend((!runs.is_empty()).then(|| format!("it leaves out {}", runs.join(", "))));
    problems
}

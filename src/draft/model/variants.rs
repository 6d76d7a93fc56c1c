//! More sentences from those of the corpus: the same grammar around other subjects and resources.
//!
//! A handbook's nouns are seldom the corpus's, so the tagger has to go by where a phrase stands and not by what it is.

use std::ops::Range;

use fastrand::Rng;

use super::markup::Example;
use super::statement::{Part, Statement};
use super::words::Words;

const SWAPPED: f32 = 0.7;
const ABBREVIATED: f32 = 0.15;

fn nouns(example: &Example) -> Vec<(Part, Range<usize>)> {
    let spans = example.statements.iter().flat_map(|statement| statement.spans.iter().cloned());
    let mut nouns: Vec<_> =
        spans.filter(|(part, _)| [Part::Subject, Part::Recipient, Part::Resource].contains(part)).collect();
    nouns.sort_by_key(|(_, words)| words.start);
    nouns.dedup_by(|(_, next), (_, last)| next.start < last.end);
    nouns
}

/// One variant of each example that is a policy.
pub fn variants(examples: &[Example], seed: u64) -> Vec<Example> {
    let (mut random, mut pools) = (Rng::with_seed(seed), [(); 4].map(|()| Vec::new()));
    // Only a plural can stand in for a plural.
    let pool = |part, phrase: &str| 2 * usize::from(part == Part::Resource) + usize::from(phrase.ends_with('s'));
    for example in examples {
        let words = Words::of(&example.text);
        for (part, phrase) in nouns(example).into_iter().map(|(part, span)| (part, words.quote(span))) {
            pools[pool(part, phrase)].extend((phrase.len() > 4).then_some(phrase));
        }
    }
    let mut other = |part, phrase: &str| match random.f32() {
        draw if draw > SWAPPED || phrase.len() <= 4 => None,
        draw if draw < ABBREVIATED => Some((0..random.usize(2..5)).map(|_| random.uppercase()).collect()),
        _ => random.choice(&pools[pool(part, phrase)]).map(|phrase| phrase.to_string()),
    };
    examples
        .iter()
        .filter(|example| !example.statements.is_empty())
        .filter_map(|example| variant(example, &mut other))
        .collect()
}

fn variant(example: &Example, mut other: impl FnMut(Part, &str) -> Option<String>) -> Option<Example> {
    let (words, mut statements) = (Words::of(&example.text), example.statements.clone());
    let mut pieces: Vec<_> = words.iter().map(String::from).collect();
    for (part, span) in nouns(example).into_iter().rev() {
        let Some(phrase) = other(part, words.quote(span.clone())) else { continue };
        let new: Vec<_> = Words::of(&phrase).iter().map(String::from).collect();
        let moved = |at: &mut usize| *at = if *at >= span.end { *at + new.len() - span.len() } else { *at };
        for Statement { verb, spans, .. } in &mut statements {
            moved(verb);
            spans.iter_mut().flat_map(|(_, words)| [&mut words.start, &mut words.end]).for_each(moved);
        }
        pieces.splice(span, new);
    }
    let text = pieces.join(" ");
    (Words::of(&text).len() == pieces.len()).then_some(Example { text, statements })
}

//! A first look at a candidate, from the words around it alone. It drops the hopeless ones, which are most, before
//! the costly search for people.

use super::features::{Features, bucket, feature};
use super::weights::Weights;
use super::{chunk, trained_on};
use crate::extract::analysis::{Analysis, Question};
use crate::extract::words::classes::RARE_WORD;
use crate::extract::words::{Classes, Key, Kind, Token};

/// The log-odds under which a candidate is dropped: about one in 70.
const HOPELESS: f32 = -4.2;

pub fn features(analysis: &Analysis<'_>, question: &Question) -> Features {
    let (scene, candidate) = (&analysis.scene, &analysis.candidates[question.candidate]);
    let (before, after) = sides(analysis, question);
    let keys = |classes: Classes| scene.lexicon().names.keys(classes.without(chunk::mute()));
    let (shape, first) =
        (chunk::shape_symbol(analysis, candidate.kinds), &analysis.page.tokens[candidate.tokens.start]);
    let mut out = Features(Vec::with_capacity(96));
    out.add(feature!("sieve"));
    out.add(feature!("sieve shape", shape, first.case));
    out.add(feature!("sieve size", shape, candidate.size.max(0.1).log2() as i32));
    out.add_if(first.kind == Kind::Word && !first.is(RARE_WORD), feature!("sieve term", first.key));
    out.add(feature!("sieve before", word(before.last())));
    out.add(feature!("sieve after", word(after.first())));
    out.add_each(feature!("sieve class before"), keys(before.last().map_or(Classes::NONE, |token| token.classes)));
    out.add_each(feature!("sieve class after"), keys(after.first().map_or(Classes::NONE, |token| token.classes)));
    let near = before.iter().rev().take(10).chain(after.iter().take(6)).map(|token| token.classes).collect();
    out.add_bag(feature!("sieve class"), keys(near));
    for (side, party) in analysis.parties.iter().enumerate() {
        let roles = party.iter().flat_map(|&person| scene.directory.person(person).roles());
        out.add_each(feature!("sieve role", side), roles.map(|role| scene.vocabulary.role_keys[role.index()]));
    }
    out
}

/// A word as a feature, in which all figures are alike, and so are all rare words.
pub fn word(token: Option<&Token>) -> Key {
    match token {
        Some(token) if token.kind == Kind::Number => 1,
        Some(token) if token.is(RARE_WORD) => 2 + token.case as u64,
        token => token.map_or(0, |token| token.key),
    }
}

/// What one attribute adds to [`features`].
pub fn bearing(
    analysis: &Analysis<'_>,
    question: &Question,
    attribute: usize,
) -> impl Iterator<Item = (u64, f32)> + use<> {
    let (recogniser, (before, after)) = (analysis.recogniser(attribute), sides(analysis, question));
    let distance = |classes: Classes| {
        let near = |token: &Token| token.is(classes);
        let found = [before.iter().rev().take(14).position(near), after.iter().take(8).position(near)];
        found.into_iter().flatten().min().map_or(9, bucket)
    };
    let around = analysis.around(question.sentence, 2) | analysis.heading(&analysis.candidates[question.candidate]);
    let keys = [
        feature!("sieve cue", recogniser.key, distance(recogniser.cues)),
        feature!("sieve context", recogniser.key, distance(recogniser.context)),
        feature!("sieve nearby", recogniser.key, around.has(recogniser.cues), around.has(recogniser.context)),
    ];
    keys.into_iter().map(|key| (key, 1.0))
}

/// The features as they bear on one attribute.
pub fn row(
    analysis: &Analysis<'_>,
    question: &Question,
    features: &Features,
    attribute: usize,
) -> impl Iterator<Item = (Key, f32)> {
    features.of(analysis.recogniser(attribute).key).chain(bearing(analysis, question, attribute))
}

/// Keeps the attributes that stand a chance.
pub fn sift(weights: &Weights, analysis: &Analysis<'_>, question: &mut Question) {
    let (features, mut attributes) = (features(analysis, question), question.attributes.clone());
    attributes.retain(|&mut at| {
        is_exempt(weights, analysis, question, at) || weights.sum(row(analysis, question, &features, at)) > HOPELESS
    });
    question.attributes = attributes;
}

/// A value that proves itself, or one of a site's own attribute, is never dropped.
pub fn is_exempt(weights: &Weights, analysis: &Analysis<'_>, question: &Question, attribute: usize) -> bool {
    let recogniser = analysis.recogniser(attribute);
    analysis.scene.kinds(&analysis.candidates[question.candidate], recogniser).has(recogniser.sure)
        || weights.get(trained_on(recogniser.key)) == 0.0
}

/// The tokens of the sentence before the candidate, and after it.
pub fn sides<'a>(analysis: &Analysis<'a>, question: &Question) -> (&'a [Token], &'a [Token]) {
    let (sentence, value) =
        (&analysis.sentences[question.sentence].tokens, &analysis.candidates[question.candidate].tokens);
    let tokens = &analysis.page.tokens;
    (&tokens[sentence.start..value.start], &tokens[value.end.min(sentence.end)..sentence.end])
}

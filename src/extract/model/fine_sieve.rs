//! A second look at what the sieve lets through, still before the search for people. It sees more of the sentence,
//! and whether anything near could be a person. The rest of the model is trained without it.

use super::chunk::{mute, shape_symbol};
use super::features::{Features, bucket, feature};
use super::sieve;
use super::weights::Weights;
use crate::extract::analysis::{Analysis, Question};
use crate::extract::page::Setting;
use crate::extract::people::given_names;
use crate::extract::words::classes::*;
use crate::extract::words::key::join;
use crate::extract::words::{Case, Classes, Key, Kind, Token};

/// The log-odds under which a candidate is dismissed, where the attribute has its usual threshold.
const HOPELESS: f32 = -3.6;
/// How many tokens on each side are searched for a person.
const REACH: usize = 40;

pub fn features(analysis: &Analysis<'_>, question: &Question) -> Features {
    let (page, candidate) = (analysis.page, &analysis.candidates[question.candidate]);
    let (before, after) = sieve::sides(analysis, question);
    let keys = |classes: Classes| analysis.scene.lexicon().names.keys(classes.without(mute()));
    let shape = shape_symbol(analysis, candidate.kinds);
    let (last, next) = (sieve::word(before.last()), sieve::word(after.first()));
    let (earlier, later) = (sieve::word(before.iter().nth_back(1)), sieve::word(after.get(1)));
    let mut out = sieve::features(analysis, question);
    out.add(feature!("two before", earlier, last));
    out.add(feature!("two after", next, later));
    out.add(feature!("before and shape", last, shape));
    out.add(feature!("after and shape", next, shape));
    let near = before.iter().rev().take(8).chain(after.iter().take(5));
    out.add_bag(feature!("word"), near.clone().map(|token| sieve::word(Some(token))));
    out.add(feature!("figures", near.filter(|token| token.kind == Kind::Number).count()));
    out.add(feature!("length", bucket((before.len() + after.len()) / 3)));
    out.add_bag(feature!("nearby"), keys(analysis.around(question.sentence, 1)));
    out.add_each(feature!("heading"), keys(analysis.heading(candidate)));

    let passage = &page.passages[analysis.sentences[question.sentence].passage];
    let in_cell = matches!(passage.setting, Setting::Cell { .. });
    out.add(feature!("setting", in_cell, matches!(passage.setting, Setting::RowOwner(_)), passage.setting.is_title()));
    let person = |(apart, token)| Some((apart, person(analysis, token)?));
    let behind = page.tokens[..candidate.tokens.start].iter().rev().take(REACH).enumerate().find_map(person);
    let ahead = page.tokens[candidate.tokens.end..].iter().take(REACH).enumerate().find_map(person);
    let mut in_sentence = false;
    for (side, (found, own)) in [(behind, before), (ahead, after)].into_iter().enumerate() {
        let (apart, sort) = found.unwrap_or((usize::MAX, 0));
        out.add(feature!("person", side, sort, apart < own.len()));
        out.add(feature!("person apart", side, bucket(apart / 2), sort == 0));
        in_sentence |= apart < own.len();
    }
    out.add(feature!("anybody", in_sentence, behind.is_some() || ahead.is_some(), in_cell));
    out.0.iter_mut().for_each(|(key, _)| *key = own(*key));
    out
}

/// The features as they bear on one attribute.
pub fn row(
    analysis: &Analysis<'_>,
    question: &Question,
    features: &Features,
    attribute: usize,
) -> impl Iterator<Item = (Key, f32)> {
    let bearing = sieve::bearing(analysis, question, attribute).map(|(key, strength)| (own(key), strength));
    features.shared_and_of(analysis.recogniser(attribute).key).chain(bearing)
}

/// Whether no attribute stands a chance of reaching the lowest threshold that could apply.
pub fn dismisses(weights: &Weights, analysis: &Analysis<'_>, question: &Question) -> bool {
    let features = features(analysis, question);
    let odds = |chance: f32| chance / (1.0 - chance);
    question.attributes.iter().all(|&attribute| {
        let recogniser = analysis.recogniser(attribute);
        let lowest = recogniser.threshold_for(analysis.handled[attribute], true);
        let bar = HOPELESS + (odds(lowest) / odds(recogniser.threshold)).ln();
        !sieve::is_exempt(weights, analysis, question, attribute)
            && weights.sum(row(analysis, question, &features, attribute)) < bar
    })
}

/// The first sieve has its own weights for the same features.
fn own(key: Key) -> Key {
    join(feature!("fine sieve"), key)
}

/// What sort of person the word could stand for.
fn person(analysis: &Analysis<'_>, token: &Token) -> Option<u8> {
    let sorts = [FIRST_PERSON, SECOND_PERSON, HE | SHE, RELATIVE | SUBJECT_PERSON, TITLE | TITLE_FEMALE | TITLE_MALE];
    let name = || {
        let known = token.is(given_names()) || analysis.scene.index.names.knows(token.key);
        match (known, token.is(ORDINARY), token.case) {
            (true, false, _) => Some(6),
            (true, true, Case::Title) => Some(7),
            (false, _, Case::Title) if token.is(RARE_WORD) => Some(8),
            _ => None,
        }
    };
    (1..).zip(sorts).find_map(|(sort, classes)| token.is(classes).then_some(sort)).or_else(name)
}

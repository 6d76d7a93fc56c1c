//! Quantities: plain numbers, percentages, fractions, money and letter grades.

use super::{Cursor, Found};
use crate::extract::words::classes::*;
use crate::extract::words::{Case, Classes, Gap, Kind, key};

pub(super) fn at(cursor: Cursor<'_>) -> Option<Found> {
    let skip = |length| Some(Found::new(length, Classes::NONE));
    let number_at = |at| cursor.get(at).is_some_and(|token| token.kind == Kind::Number);
    let attached_mark = |at, mark| cursor.attached(at).is_some_and(|token| token.is_mark(mark));
    let Some(size) = parse(cursor.text(0)) else { return skip(1) };
    let found = |length, kinds| Some(Found { length, kinds, size });
    if let Some(number) = with_exponent(cursor) {
        return Some(number);
    }
    if attached_mark(1, ':')
        && cursor.attached(2).is_some_and(|minutes| minutes.kind == Kind::Number && minutes.len() == 2)
    {
        return skip(if attached_mark(3, ':') && number_at(4) { 5 } else { 3 });
    }
    let list_item =
        cursor.tokens[0].gap >= Gap::Line && size < 30.0 && (attached_mark(1, '.') || attached_mark(1, ')'));
    if cursor.is(1, CLOCK_WORD) && size <= 12.6 || cursor.attached(1).is_some_and(|next| next.is(ORDINAL_SUFFIX)) {
        return skip(2);
    } else if cursor.before.is_some_and(|before| before.is(FLAT)) {
        return skip(cursor.joined());
    } else if list_item && cursor.tokens.get(2).is_some_and(|item| item.gap <= Gap::Wide) {
        return skip(1);
    } else if number_at(1) && cursor.tokens[1].gap == Gap::Hyphen {
        return skip(cursor.joined());
    }
    let scaled = scale(cursor, 1, size);
    if scaled.length > 1 || is_currency(cursor, 1) && !number_at(2) {
        return Some(Found { length: scaled.length + usize::from(is_currency(cursor, scaled.length)), ..scaled });
    } else if let Some(length) = percent(cursor, 1) {
        return found(length, PERCENT);
    } else if let Some(length) = denominator(cursor, 1) {
        return found(length, FRACTION);
    }
    found(1, if size >= 1000.0 && cursor.text(0).len() > 4 { AMOUNT } else { NUMBER })
}

/// `9.1E+01`, as a spreadsheet or a statistics program may write 91. `3E5` is half a postcode.
fn with_exponent(cursor: Cursor<'_>) -> Option<Found> {
    cursor.attached(1).filter(|_| cursor.text(1).starts_with(['e', 'E']) && cursor.text(0).contains('.'))?;
    let is_whole = |length: usize| !cursor.attached(length).is_some_and(|next| next.is_alphanumeric());
    (2..=cursor.tokens.len().min(4)).filter(|&length| is_whole(length)).find_map(|length| {
        let size: f64 = cursor.text_of_first(length).parse().ok().filter(|size| *size < 1e9)?;
        Some(Found { length, kinds: if size >= 10_000.0 { AMOUNT } else { NUMBER }, size })
    })
}

/// A currency sign or code, then the amount.
pub(super) fn money(cursor: Cursor<'_>) -> Option<Found> {
    if !is_currency(cursor, 0) || cursor.get(1)?.kind != Kind::Number || cursor.tokens[0].len() > 3 {
        return None;
    }
    let size = parse(cursor.text(1))?;
    let spaced = size < 1000.0 && cursor.digits(2).is_some_and(|group| group.len() == 3 && group.ends_with('0'));
    Some(if spaced { scale(cursor, 3, size * 1000.0) } else { scale(cursor, 2, size) })
}

/// `61 500 $`, as French writes it.
pub(super) fn spaced_money(cursor: Cursor<'_>) -> Option<Found> {
    let thousands = cursor.digits(0).filter(|digits| digits.len() <= 3)?;
    let units = cursor.get(1).filter(|token| token.gap == Gap::Space).and(cursor.text(1).split(',').next())?;
    let size = (units.len() == 3 && is_currency(cursor, 2)).then(|| parse(&format!("{thousands}{units}")))??;
    Some(Found { length: 3, kinds: MONEY, size })
}

/// "fifty-four percent", "sixty thousand", "a four".
pub(super) fn in_words(cursor: Cursor<'_>) -> Option<Found> {
    if !cursor.is(0, NUMBER_WORD) {
        return None;
    }
    let joiner = |at| cursor.get(at).is_some_and(|token| [key::named("and"), key::named("point")].contains(&token.key));
    let mut length = 1;
    while cursor.is(length, NUMBER_WORD | THOUSAND | MILLION) || joiner(length) && cursor.is(length + 1, NUMBER_WORD) {
        length += 1;
    }
    let large = cursor.tokens[..length].iter().any(|token| token.is(THOUSAND | MILLION));
    let (length, kind) = match (percent(cursor, length), denominator(cursor, length)) {
        (Some(length), _) => (length, PERCENT),
        (_, Some(length)) => (length, FRACTION),
        _ if large || is_currency(cursor, length) => (length, MONEY),
        _ if length == 1 && cursor.tokens[0].key == key::named("one") => return None,
        _ => (length, Classes::NONE),
    };
    Some(Found { length, kinds: SPELLED_NUMBER | kind, size: if large { 50_000.0 } else { f64::NAN } })
}

pub(super) fn letter_grade(cursor: Cursor<'_>) -> Option<Found> {
    let letter = &cursor.tokens[0];
    if !matches!(cursor.text(0).as_bytes(), [b'A'..=b'F' | b'a'..=b'f']) || letter.gap == Gap::Hyphen {
        return None;
    }
    let joined = |at| cursor.get(at).is_some_and(|token| token.gap <= Gap::Hyphen && token.is_alphanumeric());
    let sign =
        cursor.attached(1).is_some_and(|token| matches!(token.kind, Kind::Mark('+' | '-' | '*')) && token.len() <= 3);
    if sign && !joined(2) && !cursor.is_mark(2, '>') || cursor.is(1, GRADE_SIGN) {
        return Some(Found::new(2, LETTER_GRADE));
    }
    let after_article = cursor.before.is_some_and(|before| [key::named("a"), key::named("an")].contains(&before.key));
    let article = letter.key == key::named("a")
        && cursor.opens_sentence()
        && cursor.get(1).is_some_and(|next| next.is_alphanumeric() && !next.is(FUNCTION_WORD));
    let abbreviation = joined(1) || cursor.attached(1).is_some() && joined(2) && !cursor.is_mark(1, ',');
    ((letter.case == Case::Upper || after_article) && !article && !abbreviation).then(|| Found::new(1, LETTER_GRADE))
}

fn is_currency(cursor: Cursor<'_>, at: usize) -> bool {
    cursor.is(at, CURRENCY)
}

/// An amount that ends before `at`, with its "k" or "million" if it has one.
fn scale(cursor: Cursor<'_>, at: usize, size: f64) -> Found {
    let scaled = |factor: f64| Found { length: at + 1, kinds: MONEY, size: size * factor };
    if cursor.is(at, THOUSAND) {
        scaled(1e3)
    } else if cursor.is(at, MILLION) && (at > 1 || cursor.text(at).len() > 2) {
        scaled(1e6)
    } else {
        Found { length: at, kinds: MONEY, size }
    }
}

/// How many tokens from `at` on belong to `class`.
fn run(cursor: Cursor<'_>, at: usize, class: Classes) -> usize {
    (at..at + 2).take_while(|&at| cursor.is(at, class)).count()
}

fn percent(cursor: Cursor<'_>, at: usize) -> Option<usize> {
    Some(at + run(cursor, at, PERCENT_WORD)).filter(|&end| end > at)
}

fn denominator(cursor: Cursor<'_>, at: usize) -> Option<usize> {
    let below = at + run(cursor, at, OUT_OF);
    (below > at && cursor.get(below).is_some_and(|token| token.kind == Kind::Number || token.is(NUMBER_WORD)))
        .then_some(below + 1)
}

/// Reads `1,250.50`, `1.250,50` and `7,5`. A version such as 9.2.31 is no number.
fn parse(text: &str) -> Option<f64> {
    if let Ok(number) = text.parse() {
        return Some(number);
    }
    let last = text.rfind(['.', ','])?;
    let whole: String = text[..last].chars().filter(char::is_ascii_digit).collect();
    match (&text[last..=last], &text[last + 1..]) {
        (_, group) if group.len() == 3 => format!("{whole}{group}").parse().ok(),
        (".", _) if text[..last].contains('.') => None,
        (_, fraction) => format!("{whole}.{fraction}").parse().ok(),
    }
}

//! Identifiers that carry their own proof: cards, national numbers and IBANs.

use super::{Cursor, Found};
use crate::extract::words::classes::{CODE, IBAN, NINO};
use crate::extract::words::{Gap, Kind};

fn luhn(digits: &[u8]) -> bool {
    let weigh = |(place, digit): (usize, &u8)| match u32::from(digit - b'0') {
        value if place % 2 == 0 => value,
        value => value * 2 % 10 + value / 5,
    };
    digits.iter().rev().enumerate().map(weigh).sum::<u32>() % 10 == 0
}

/// ISO/IEC 7812: a Luhn digit, and a length that the issuer's range uses.
pub(super) fn is_card(digits: &[u8]) -> bool {
    let length_fits = match digits {
        [b'4', ..] => matches!(digits.len(), 13 | 16 | 19),
        [b'3', b'4' | b'7', ..] | [b'1', ..] | [b'2', b'1', b'3', b'1', ..] => digits.len() == 15,
        [b'3', b'5', ..] => (16..=19).contains(&digits.len()),
        [b'3', ..] => (14..=19).contains(&digits.len()),
        [b'5', b'1'..=b'5', ..] | [b'2', b'2'..=b'7', ..] => digits.len() == 16,
        [b'5' | b'6', ..] | [b'0', b'6', b'0', b'4', ..] => (12..=19).contains(&digits.len()),
        _ => false,
    };
    length_fits && luhn(digits)
}

/// The Social Security Administration issues no area 000, 666 or 9xx, no group 00 and no serial 0000.
pub(super) fn is_ssn(digits: &[u8]) -> bool {
    digits.len() == 9
        && !matches!(&digits[..3], b"000" | b"666" | [b'9', ..])
        && &digits[3..5] != b"00"
        && &digits[5..] != b"0000"
}

pub(super) fn is_sin(digits: &[u8]) -> bool {
    digits.len() == 9 && !matches!(digits[0], b'0' | b'8') && luhn(digits)
}

/// HMRC's rules for the two prefix letters and the suffix.
fn is_nino(text: &[u8]) -> bool {
    let [first, second, digits @ .., b'A'..=b'D'] = text else { return false };
    let prefix_letter = |letter: &u8| letter.is_ascii_uppercase() && !b"DFIQUV".contains(letter);
    digits.len() == 6
        && digits.iter().all(u8::is_ascii_digit)
        && prefix_letter(first)
        && prefix_letter(second)
        && *second != b'O'
        && ![b"BG", b"GB", b"KN", b"NK", b"NT", b"TN", b"ZZ"].contains(&&[*first, *second])
}

const LONGEST_IBAN: usize = 34;

/// An IBAN or a National Insurance number, with or without spaces. Both start with two letters and two digits.
pub(super) fn lettered(cursor: Cursor<'_>) -> Option<Found> {
    let first = &cursor.tokens[0];
    let spaced_prefix = first.len() == 2 && cursor.get(1).is_some_and(|next| next.kind == Kind::Number);
    let joined_prefix = matches!(cursor.text(0).as_bytes(), [_, b'A'..=b'z', b'0'..=b'9', b'0'..=b'9', ..]);
    if !spaced_prefix && !joined_prefix {
        return None;
    }
    let (mut text, mut found) = (String::with_capacity(LONGEST_IBAN), None);
    for (at, token) in cursor.tokens.iter().enumerate() {
        if at > 0 && token.gap > Gap::Wide || !token.is_alphanumeric() || text.len() + token.len() > LONGEST_IBAN {
            break;
        }
        text.push_str(cursor.text(at));
        text.make_ascii_uppercase();
        if text.as_bytes().get(3).is_some_and(|fourth| !fourth.is_ascii_digit()) {
            break;
        } else if cursor.attached(at + 1).is_some_and(|next| next.is_alphanumeric()) {
            continue;
        }
        if is_nino(text.as_bytes()) {
            found = Some(Found::new(at + 1, NINO | CODE));
        } else if text.len() >= 15 && is_iban(&text, cursor.text_of_first(at + 1)) {
            return Some(Found::new(at + 1, IBAN | CODE));
        } else if looks_like_nino(text.as_bytes()) && (first.is_capitalised() || joined_prefix) {
            found = Some(Found::new(at + 1, CODE));
        }
    }
    found
}

/// The registry gains countries, so one that the library lacks passes on its check digits if it is written as an IBAN.
fn is_iban(compact: &str, written: &str) -> bool {
    match compact.parse::<iban::Iban>() {
        Err(iban::ParseIbanError::UnknownCountry(_)) => {
            !written.contains(char::is_lowercase) && compact.bytes().filter(u8::is_ascii_digit).count() >= 14
        }
        parsed => parsed.is_ok(),
    }
}

/// A mistyped or temporary number has the outline without the proof, and context decides.
fn looks_like_nino(text: &[u8]) -> bool {
    matches!(text, [_, _, digits @ .., b'A'..=b'D'] if digits.len() == 6 && digits.iter().all(u8::is_ascii_digit))
}

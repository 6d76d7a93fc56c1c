//! Long runs of digits in groups: cards, national numbers, telephone numbers and other references.

use smallvec::SmallVec;

use super::checksum::{is_card, is_sin, is_ssn};
use super::{Cursor, Found};
use crate::extract::words::classes::{BARE_AMOUNT, CARD, CODE, LONG_NUMBER, NINE_DIGITS, PHONE, SIN, SSN};
use crate::extract::words::{Classes, Gap, Kind, Token};

const MOST_GROUPS: usize = 8;

#[derive(Default)]
struct Run {
    digits: SmallVec<[u8; 32]>,
    groups: SmallVec<[usize; MOST_GROUPS]>,
    international: bool,
    bracketed: bool,
    spaced: bool,
    dotted: bool,
}

/// The longest run from here that has a known shape. A run may end at a space, but not inside a hyphenated number.
pub(super) fn at(cursor: Cursor<'_>) -> Option<Found> {
    // The commonest number by far: a few digits that no other group follows.
    let goes_on = |next: &Token| matches!(next.kind, Kind::Number | Kind::Mark('-' | '('));
    if cursor.tokens[0].kind == Kind::Number && cursor.tokens[0].len() < 5 && !cursor.get(1).is_some_and(goes_on) {
        return None;
    }
    let mut run = Run { international: cursor.is_mark(0, '+'), ..Run::default() };
    let mut at = usize::from(run.international);
    let (mut proven, mut plain) = (None, None);
    while run.groups.len() < MOST_GROUPS {
        let Some(next) = run.take_group(cursor, at) else { break };
        at = next;
        let joined = cursor.get(at).filter(|next| next.gap <= Gap::Hyphen && next.is_alphanumeric());
        if cursor.tokens[at - 1].kind != Kind::Number || joined.is_some_and(|next| next.kind == Kind::Number) {
            continue;
        }
        let kinds = run.kinds();
        let size = run.digits.iter().fold(0.0, |size, digit| size * 10.0 + f64::from(digit - b'0'));
        if kinds.has(CARD | SSN | SIN | PHONE) {
            proven = Some(Found { length: at, kinds, size });
        } else if joined.is_some() && cursor.text(at).len() <= 2 && cursor.text(at) != "k" && !kinds.is_empty() {
            plain = Some(Found { length: at + 1, kinds: CODE, size });
        } else if !kinds.is_empty() {
            plain = Some(Found { length: at, kinds, size });
        }
    }
    proven.or(plain)
}

impl Run {
    /// Reads one group with its brackets or dash, and returns the index after it.
    fn take_group(&mut self, cursor: Cursor<'_>, mut at: usize) -> Option<usize> {
        let first = self.groups.is_empty();
        if !first && cursor.is_mark(at, '-') {
            at += 1;
        }
        let bracketed = self.groups.len() < 2 && cursor.is_mark(at, '(') && cursor.is_mark(at + 2, ')');
        at += usize::from(bracketed);
        let token = cursor.get(at).filter(|token| token.kind == Kind::Number)?;
        let text = cursor.text(at);
        let points = text.bytes().filter(|&byte| byte == b'.').count();
        // One point makes a decimal, except in the rest of a number such as (613) 555.0147.
        if text.contains(',') || points == 1 && !self.bracketed || text.len() > 40 {
            return None;
        }
        for group in text.split('.') {
            self.digits.extend(group.bytes());
            self.groups.push(group.len());
        }
        self.bracketed |= bracketed;
        self.dotted |= points > 0;
        self.spaced |= !first && token.gap == Gap::Space;
        Some(at + 1 + usize::from(bracketed))
    }

    fn kinds(&self) -> Classes {
        let (digits, groups) = (self.digits.as_slice(), self.groups.as_slice());
        let bare = !self.international && !self.bracketed;
        let when = |applies: bool, kind: Classes| if applies { kind } else { Classes::NONE };
        let card_groups = groups.len() == 1 || groups[0] == 4 && groups[1..groups.len() - 1].iter().all(|&n| n >= 4);
        let nine = bare && matches!(groups, [9] | [3, 2, 4] | [3, 3, 3] | [3, 6] | [5, 4]);
        when(bare && card_groups && is_card(digits), CARD)
            | when(bare && groups == [3, 2, 4] && is_ssn(digits), SSN)
            | when(bare && groups == [3, 3, 3] && !self.dotted && is_sin(digits), SIN)
            | when(nine, NINE_DIGITS | LONG_NUMBER)
            | when(self.is_phone(), PHONE)
            | when(bare && self.is_reference(), LONG_NUMBER)
            | when(bare && matches!(groups, [5..=7]) && digits[0] != b'0', BARE_AMOUNT)
    }

    fn is_phone(&self) -> bool {
        let (digits, groups) = (self.digits.as_slice(), self.groups.as_slice());
        if self.international {
            return (9..=15).contains(&digits.len()) && (digits[0] != b'1' || digits.len() == 11);
        }
        match (digits, groups) {
            ([b'2'..=b'9', ..], [3, 3, 4] | [10] | [3, 7] | [6, 4]) | ([b'1', ..], [1, 3, 3, 4] | [11]) => true,
            ([b'2'..=b'9', ..], [3, 4]) => !self.spaced,
            ([b'0', b'1'..=b'9', ..], [2..=5 | 10 | 11, ..]) => matches!(digits.len(), 10 | 11),
            ([b'0', b'0', ..], [_, _, ..]) => (12..=16).contains(&digits.len()),
            _ => false,
        }
    }

    /// Five digits or more that are neither a range such as 80-100 nor a row of small numbers.
    fn is_reference(&self) -> bool {
        match self.groups.as_slice() {
            [length] => *length >= 5,
            groups if self.spaced => {
                self.digits.len() >= 7
                    && groups.iter().all(|length| (2..=4).contains(length))
                    && groups.iter().filter(|&&length| length == 2).count() <= 1
            }
            [_, _] => self.digits.len() >= 7,
            _ => self.digits.len() >= 6 && !self.dotted,
        }
    }
}

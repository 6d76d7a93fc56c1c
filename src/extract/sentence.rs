//! Sentences, and which of them are a signature block.

use std::ops::Range;

use super::page::{Page, Setting};
use super::words::classes::{ABBREVIATED, CLOSING, FIRST_PERSON, FUNCTION_WORD, HE, SECOND_PERSON, SHE};
use super::words::{Classes, Gap, Kind, Token};

#[derive(Debug, Clone)]
pub struct Sentence {
    pub tokens: Range<usize>,
    pub passage: usize,
    pub classes: Classes,
    pub in_signature: bool,
}

pub fn split(page: &Page) -> Vec<Sentence> {
    let mut sentences: Vec<Sentence> = Vec::with_capacity(page.tokens.len() / 5 + 4);
    for (number, passage) in page.passages.iter().enumerate() {
        let (offset, tokens) = (passage.tokens.start, &page.tokens[passage.tokens.clone()]);
        let (mut start, is_prose) = (0, passage.setting == Setting::Prose);
        while start < tokens.len() {
            let (mut end, mut classes) = (start + 1, tokens[start].classes);
            while end < tokens.len() && !(is_prose && starts_sentence(&tokens[..=end])) {
                classes |= tokens[end].classes;
                end += 1;
            }
            match sentences.last_mut() {
                Some(row) if passage.setting.continues_row() => {
                    row.tokens.end = offset + end;
                    row.classes |= classes;
                }
                _ => {
                    let tokens = offset + start..offset + end;
                    sentences.push(Sentence { tokens, passage: number, classes, in_signature: false });
                }
            }
            start = end;
        }
    }
    sentences
}

/// Whether the last of these tokens starts a sentence.
fn starts_sentence(tokens: &[Token]) -> bool {
    match tokens {
        [.., next] if next.gap >= Gap::Line => true,
        [.., word, stop, next] if matches!(stop.kind, Kind::Mark('.' | '?' | '!')) && next.gap >= Gap::Space => {
            let shortened =
                word.is(ABBREVIATED) || word.kind == Kind::Word && word.len() == 1 && !next.is(FUNCTION_WORD);
            !(stop.is_mark('.') && shortened && !next.is(FIRST_PERSON | SECOND_PERSON | HE | SHE))
        }
        _ => false,
    }
}

const LONGEST_SIGNATURE_LINE: usize = 30;

/// Marks the lines that follow a sign-off, for as long as they read as a list of details and not as prose.
pub fn mark_signatures(page: &Page, sentences: &mut [Sentence], is_author: impl Fn(&Sentence) -> bool) {
    let (mut open, mut voice) = (false, None);
    for sentence in sentences {
        let passage = &page.passages[sentence.passage];
        let tokens = &page.tokens[sentence.tokens.clone()];
        let first_of_voice = !passage.setting.is_title()
            && voice.replace((passage.voice, passage.attached)) != Some((passage.voice, passage.attached));
        if first_of_voice || passage.setting.is_title() {
            open = false;
            continue;
        }
        let words = || tokens.iter().filter(|token| token.kind == Kind::Word);
        let prose = || {
            words().filter(|word| word.is(FUNCTION_WORD) && !word.is(CLOSING) && !word.is_capitalised()).count() > 2
                || words().any(|word| word.is(FIRST_PERSON | HE | SHE) && !word.is(CLOSING) && word.len() > 1)
                || tokens.len() > LONGEST_SIGNATURE_LINE
        };
        let dashes = tokens.len() == 1 && tokens[0].is_mark('-') && tokens[0].len() == 2;
        let closes = || {
            tokens[0].is(CLOSING)
                && words().filter(|word| !word.is(CLOSING)).count() <= 1
                && !tokens.iter().any(|token| token.kind == Kind::Number)
        };
        open = (open || tokens[0].gap >= Gap::Line && (dashes || closes() || is_author(sentence))) && !prose();
        sentence.in_signature = open;
    }
}

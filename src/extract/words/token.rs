//! Cuts text into words, numbers and marks, and notes the space before each.

use std::ops::Range;

use super::classes::Classes;
use super::key::{self, Key};
use crate::terms::{is_invisible, is_spaced_script, window, within};

#[derive(Debug, Clone, Copy)]
pub struct Token {
    start: u32,
    end: u32,
    pub key: Key,
    pub classes: Classes,
    pub kind: Kind,
    pub case: Case,
    pub gap: Gap,
    /// Followed by `'s`, which is no part of the token.
    pub possessive: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// Digits, perhaps with points or commas between them.
    Number,
    /// Starts with a letter and holds a digit.
    Code,
    Email,
    Link,
    /// Punctuation, with lookalikes reduced to their ASCII form.
    Mark(char),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Case {
    Lower,
    Title,
    Upper,
}

/// What stands between a token and the one before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    None,
    Hyphen,
    /// One space, or a line break that only wraps a sentence.
    Space,
    Wide,
    Line,
    Paragraph,
}

impl Token {
    pub fn bytes(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn len(&self) -> usize {
        (self.end - self.start) as usize
    }

    pub fn is(&self, classes: Classes) -> bool {
        self.classes.has(classes)
    }

    pub fn is_mark(&self, mark: char) -> bool {
        self.kind == Kind::Mark(mark)
    }

    pub fn is_alphanumeric(&self) -> bool {
        matches!(self.kind, Kind::Word | Kind::Number | Kind::Code)
    }

    pub fn is_capitalised(&self) -> bool {
        self.case != Case::Lower
    }
}

/// Mail programs wrap near 72 columns; a shorter line ended because its writer chose to end it.
const WRAPPED: Range<usize> = 56..130;
const SHORTEST_RUN_ON: usize = 36;

/// Appends the tokens of `text[from..]`. Quote marks at the start of a line are space.
pub fn tokenise(text: &str, from: usize, tokens: &mut Vec<Token>) {
    let first = tokens.len();
    let mut scanner = Scanner { text, bytes: text.as_bytes(), at: from, line_start: from, tokens, first };
    scanner.skip_margin();
    let mut gap = Gap::Paragraph;
    while let Some(&byte) = scanner.bytes.get(scanner.at) {
        gap = match byte {
            b'a'..=b'z' | b'A'..=b'Z' => scanner.plain_words(gap),
            b' ' => scanner.space(gap, 1),
            b'0'..=b'9' => scanner.number(gap),
            b'\n' => scanner.line_break(gap),
            b'\t' => scanner.space(gap.max(Gap::Wide), 1),
            0..=0x1f | 0x7f => scanner.skip(gap, 1),
            b'.' | b',' | b'(' | b')' | b'/' => scanner.mark(byte.into(), byte.into(), gap),
            _ => scanner.other(gap),
        };
    }
}

struct Scanner<'a> {
    text: &'a str,
    bytes: &'a [u8],
    at: usize,
    line_start: usize,
    tokens: &'a mut Vec<Token>,
    first: usize,
}

/// Each method consumes something and returns the gap before whatever follows.
impl Scanner<'_> {
    fn byte(&self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or(0)
    }

    #[inline]
    fn char(&self, at: usize) -> char {
        match self.byte(at) {
            byte @ ..0x80 => byte.into(),
            _ => self.text[at..].chars().next().unwrap_or('\0'),
        }
    }

    fn last(&self) -> Option<&Token> {
        self.tokens[self.first..].last()
    }

    fn push(&mut self, start: usize, key: Key, kind: Kind, case: Case, gap: Gap) -> Gap {
        let (start, end) = (start as u32, self.at as u32);
        self.tokens.push(Token { start, end, key, classes: Classes::NONE, kind, case, gap, possessive: false });
        Gap::None
    }

    fn skip(&mut self, gap: Gap, bytes: usize) -> Gap {
        self.at += bytes;
        gap
    }

    fn space(&mut self, gap: Gap, bytes: usize) -> Gap {
        self.skip(if gap == Gap::Space { Gap::Wide } else { gap.max(Gap::Space) }, bytes)
    }

    fn skip_margin(&mut self) {
        while matches!(self.byte(self.at), b'>' | b' ' | b'\t' | b'\r') {
            self.at += 1;
        }
    }

    fn line_break(&mut self, gap: Gap) -> Gap {
        let line = self.line_start..self.at;
        self.at += 1;
        self.line_start = self.at;
        self.skip_margin();
        match self.last() {
            Some(last) if last.bytes().start >= line.start && gap < Gap::Line => {
                if self.wraps(line, last) {
                    Gap::Space
                } else {
                    Gap::Line
                }
            }
            _ => Gap::Paragraph,
        }
    }

    /// Whether `line` was broken only to fit, so that its sentence goes on in the next.
    fn wraps(&self, line: Range<usize>, last: &Token) -> bool {
        let (next, after) = (self.byte(self.at), self.byte(self.at + 1));
        let bullet = !next.is_ascii_alphanumeric() && (matches!(after, b' ' | b'\t') || next >= 0xe2)
            || matches!(
                self.bytes[self.at..],
                [b'0'..=b'9', b'.' | b')', b' ' | b'\t', ..] | [b'1', b'0'..=b'9', b'.' | b')', b' ' | b'\t', ..]
            );
        if bullet || last.is_mark(':') {
            return false;
        }
        if next.is_ascii_lowercase() && line.len() >= SHORTEST_RUN_ON && last.kind == Kind::Word {
            return true;
        }
        let label =
            || self.bytes[self.at..].iter().take(24).take_while(|&&byte| byte != b'\n').any(|&byte| byte == b':');
        WRAPPED.contains(&line.len()) && !(next.is_ascii_uppercase() && label()) && !has_spaces(&self.bytes[line], 3)
    }

    /// Most of any text is short ASCII words with one space between them, so those are read 16 bytes at a time.
    fn plain_words(&mut self, mut gap: Gap) -> Gap {
        let mut start = self.at;
        loop {
            let window = window(self.bytes, start);
            let lower = within(window, b'a', b'z');
            let letters = lower | within(window, b'A', b'Z');
            let length = letters.trailing_ones() as usize;
            let next = window.get(length).copied().unwrap_or(b'\'');
            if length == 0 {
                self.at = start;
                return gap;
            } else if next != b' ' && matches!(next, b'0'..=b'9' | b'\'' | 0x80..) {
                self.at = start;
                return self.word(gap);
            }
            let case = [Case::Upper, Case::Title, Case::Lower]
                [usize::from(lower & ((1 << length) - 1) != 0) + usize::from(lower & 1)];
            self.at = start + length;
            self.push(start, key::of_window(window, length), Kind::Word, case, gap);
            if next != b' ' {
                return Gap::None;
            }
            (start, gap) = (self.at + 1, Gap::Space);
        }
    }

    fn word(&mut self, gap: Gap) -> Gap {
        let start = self.at;
        let (mut key, mut lower, mut digits) = (key::EMPTY, false, false);
        let mut clitic = 0;
        loop {
            while let Some(&byte) = self.bytes.get(self.at).filter(|byte| byte.is_ascii_alphanumeric()) {
                key = key::push_byte(key, byte);
                lower |= byte >= b'a';
                digits |= byte <= b'9';
                self.at += 1;
            }
            if self.byte(self.at).is_ascii() && self.byte(self.at) != b'\'' {
                break;
            }
            let letter = self.char(self.at);
            let after = self.at + letter.len_utf8();
            if matches!(letter, '\'' | '’') {
                let letters = self.bytes[after..].iter().take(3).take_while(|byte| byte.is_ascii_alphabetic()).count();
                let ending = key_of_ascii(&self.bytes[after..after + letters]);
                if CLITICS.contains(&ending) && self.byte(after + letters) != 0xc3 {
                    clitic = after + letters - self.at;
                    break;
                } else if !self.char(after).is_alphabetic() {
                    break;
                }
            } else if is_word_letter(letter) {
                key = key::push_char(key, letter);
                lower |= letter.is_lowercase();
            } else if !is_invisible(letter) {
                break;
            }
            self.at = after;
        }
        let case = match (self.char(start).is_uppercase(), lower) {
            (false, _) => Case::Lower,
            (true, true) => Case::Title,
            (true, false) => Case::Upper,
        };
        self.push(start, key, if digits { Kind::Code } else { Kind::Word }, case, gap);
        if let (true, Some(word)) = (clitic > 0, self.tokens.last_mut()) {
            self.at += clitic;
            word.possessive = self.bytes[self.at - 1].eq_ignore_ascii_case(&b's');
        }
        Gap::None
    }

    fn number(&mut self, gap: Gap) -> Gap {
        let start = self.at;
        let digits_at = |at: usize| self.bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let leading = digits_at(start);
        // In a row of comma-separated values a comma is never a decimal one.
        let in_list = gap == Gap::None && self.last().is_some_and(|last| last.is_mark(','));
        let mut end = start + leading;
        while matches!(self.byte(end), b'.' | b',') {
            let more = digits_at(end + 1);
            let thousands = leading <= 3 && more == 3 && !self.bytes[start..end].contains(&b'.');
            let decimal_comma =
                more <= 2 && !in_list && !matches!(self.bytes[end + 1 + more..], [b',' | b'.', b'0'..=b'9', ..]);
            if more == 0
                || self.byte(end) == b','
                    && !thousands
                    && !(decimal_comma && leading <= 6 && !self.bytes[start..end].contains(&b','))
            {
                break;
            }
            end += 1 + more;
        }
        self.at = end;
        self.push(start, key_of_ascii(&self.bytes[start..end]), Kind::Number, Case::Lower, gap)
    }

    fn other(&mut self, gap: Gap) -> Gap {
        let letter = self.char(self.at);
        let width = letter.len_utf8();
        let after_word = gap == Gap::None && self.last().is_some_and(Token::is_alphanumeric);
        let mark = match letter {
            _ if is_word_letter(letter) => return self.word(gap),
            _ if letter.is_whitespace() => return self.space(gap, width),
            _ if is_invisible(letter) => return self.skip(gap, width),
            '-' | '‐' | '‑' | '‒' | '–' | '−' | '_' if after_word && self.char(self.at + width).is_alphanumeric() =>
            {
                return self.skip(Gap::Hyphen, width);
            }
            '@' if after_word && self.email() => return Gap::None,
            ':' if after_word && self.bytes[self.at..].starts_with(b"://") => return self.link(),
            '‐'..='―' | '−' => '-',
            '‘' | '’' => '\'',
            '“' | '”' => '"',
            '…' => '.',
            _ => letter,
        };
        self.mark(letter, mark, gap)
    }

    #[inline]
    fn mark(&mut self, letter: char, mark: char, gap: Gap) -> Gap {
        let (start, width) = (self.at, letter.len_utf8());
        self.at += width;
        // A rule or a row of dots is one mark.
        while self.char(self.at) == letter {
            self.at += width;
        }
        self.push(start, key::join(key::EMPTY, mark.into()), Kind::Mark(mark), Case::Lower, gap)
    }

    /// Joins the tokens before an `@` and the domain after it into one.
    fn email(&mut self) -> bool {
        let rest = &self.text[self.at + 1..];
        let length = rest.find(|letter: char| !letter.is_alphanumeric() && !matches!(letter, '.' | '-'));
        let domain = rest[..length.unwrap_or(rest.len())].trim_end_matches(['.', '-']);
        if !domain.contains('.') || !domain.ends_with(char::is_alphabetic) {
            return false;
        }
        let mut first = self.tokens.len() - 1;
        let in_local_part = |token: &Token| token.is_alphanumeric() || token.is_mark('.') || token.is_mark('+');
        while first > self.first && self.tokens[first].gap <= Gap::Hyphen && in_local_part(&self.tokens[first - 1]) {
            first -= 1;
        }
        self.at += 1 + domain.len();
        self.merge_from(first, Kind::Email);
        true
    }

    fn link(&mut self) -> Gap {
        let rest = &self.text[self.at..];
        self.at +=
            rest.find(|letter: char| letter.is_whitespace() || matches!(letter, '>' | '"')).unwrap_or(rest.len());
        self.merge_from(self.tokens.len() - 1, Kind::Link)
    }

    fn merge_from(&mut self, first: usize, kind: Kind) -> Gap {
        let Token { start, gap, .. } = self.tokens[first];
        self.tokens.truncate(first);
        self.push(start as usize, key::EMPTY, kind, Case::Lower, gap)
    }
}

const CLITICS: [Key; 6] =
    [key::named("s"), key::named("ll"), key::named("d"), key::named("m"), key::named("ve"), key::named("re")];

fn key_of_ascii(bytes: &[u8]) -> Key {
    bytes.iter().copied().fold(key::EMPTY, key::push_byte)
}

/// Scripts without spaces are cut at every character, so that a Latin word or a number among them stands alone.
fn is_word_letter(letter: char) -> bool {
    letter.is_alphabetic() && is_spaced_script(letter)
}

/// Whether the line has this many spaces in a row, which is at most four.
pub fn has_spaces(line: &[u8], count: usize) -> bool {
    (0..line.len()).step_by(13).any(|at| {
        let spaces = within(window(line, at), b' ', b' ');
        (1..count).fold(spaces, |run, shift| run & spaces >> shift) != 0
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tokens(text: &str) -> Vec<Token> {
        let mut tokens = Vec::new();
        tokenise(text, 0, &mut tokens);
        tokens
    }

    fn words(text: &str) -> Vec<&str> {
        tokens(text).iter().map(|token| &text[token.bytes()]).collect()
    }

    #[test]
    fn keeps_names_numbers_and_addresses_whole() {
        assert_eq!(words("O’Brien's 1,250.50 (7,5)"), ["O’Brien", "1,250.50", "(", "7,5", ")"]);
        assert_eq!(words("to a.b+c@x.example. 20mg"), ["to", "a.b+c@x.example", ".", "20", "mg"]);
        assert_eq!(words("Ruiz,2048117,49.2,8"), ["Ruiz", ",", "2048117", ",", "49.2", ",", "8"]);
        assert_eq!(words("see https://x.example/4111?a=1 now"), ["see", "https://x.example/4111?a=1", "now"]);
    }

    #[test]
    fn a_wrapped_line_runs_on_and_a_short_one_does_not() {
        let gap_of_last = |text| tokens(text).last().unwrap().gap;
        assert_eq!(gap_of_last("> The committee has now read all of the scripts and gave\n> Tom"), Gap::Space);
        assert_eq!(gap_of_last("Ana 61\nTom"), Gap::Line);
        assert_eq!(gap_of_last("Ana 61\n>\nTom"), Gap::Paragraph);
    }

    #[test]
    fn any_text_gives_ordered_tokens_on_character_boundaries() {
        let alphabet: Vec<char> = "aZ09 .,-_'’@:/\n\t>é\u{301}\u{200b}中😀s…".chars().collect();
        let mut rng = fastrand::Rng::with_seed(7);
        for _ in 0..5000 {
            let text: String = (0..rng.usize(..24)).map(|_| alphabet[rng.usize(..alphabet.len())]).collect();
            let mut end = 0;
            for token in tokens(&text) {
                assert!(
                    token.bytes().start >= end && text.get(token.bytes()).is_some_and(|t| !t.is_empty()),
                    "{text:?}"
                );
                end = token.bytes().end;
            }
        }
    }
}

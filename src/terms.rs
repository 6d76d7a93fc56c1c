//! The words and numbers of a text as hashes, for whatever treats it as a bag of words. Stored profiles and history
//! hold these keys, so they must never change.

use std::ops::Range;

use wide::u8x16;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Term {
    /// A well-mixed hash of the word without case or accents.
    pub key: u64,
    /// Its first eight such letters, the first in the lowest byte.
    pub head: u64,
    pub bytes: Range<usize>,
}

/// Each run of letters and digits. A character of a script without spaces is a term by itself.
pub fn terms(text: &str) -> impl Iterator<Item = Term> {
    Terms { text, block: 0, starts: 0, next_block: 0, in_word: false, unusual: 0..0 }
}

struct Terms<'a> {
    text: &'a str,
    /// Where the 64 bytes in hand begin, and a bit for each run in them that is still to come.
    block: usize,
    starts: u64,
    next_block: usize,
    in_word: bool,
    /// What is left of a run that is long or not ASCII, and is read a character at a time.
    unusual: Range<usize>,
}

impl Iterator for Terms<'_> {
    type Item = Term;

    #[inline]
    fn next(&mut self) -> Option<Term> {
        let bytes = self.text.as_bytes();
        loop {
            if !self.unusual.is_empty()
                && let Some(term) = self.by_characters()
            {
                return Some(term);
            }
            while self.starts == 0 {
                self.load_block()?;
            }
            let start = self.block + self.starts.trailing_zeros() as usize;
            self.starts &= self.starts - 1;
            let window = window(bytes, start);
            let length = alphanumeric(window).trailing_ones() as usize;
            if window.get(length).is_some_and(u8::is_ascii) {
                // Digits have the bit of lower case already.
                let lower = u128::from_le_bytes(window) | u128::from_le_bytes([0x20; 16]);
                return Some(Term::of(lower & ((1 << (8 * length)) - 1), 0, start..start + length));
            }
            let run = bytes[start..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
            self.unusual = start..start + run.count();
        }
    }
}

impl Terms<'_> {
    fn load_block(&mut self) -> Option<()> {
        (self.next_block < self.text.len()).then_some(())?;
        (self.block, self.next_block) = (self.next_block, self.next_block + 64);
        let wordy = (0..4).fold(0, |all, quarter| {
            let window = window(self.text.as_bytes(), self.block + 16 * quarter);
            all | u64::from(alphanumeric(window) | u8x16::from_array(window).to_bitmask() as u16) << (16 * quarter)
        });
        self.starts = wordy & !(wordy << 1 | u64::from(self.in_word));
        self.in_word = wordy >> 63 == 1;
        Some(())
    }

    #[cold]
    fn by_characters(&mut self) -> Option<Term> {
        let run = std::mem::replace(&mut self.unusual, 0..0);
        let start = run.start + self.text[run.clone()].find(char::is_alphanumeric)?;
        let (mut letters, mut length, mut rest, mut end) = (0, 0, 0, start);
        for letter in self.text[start..run.end].chars() {
            let alone = letter.is_alphanumeric() && !is_spaced_script(letter);
            if alone && end > start || !letter.is_alphanumeric() && !is_invisible(letter) {
                break;
            }
            for byte in folded(letter) {
                match length {
                    ..16 => letters |= u128::from(byte.to_ascii_lowercase()) << (8 * length),
                    _ => rest = mix(rest, byte.to_ascii_lowercase().into()),
                }
                length += 1;
            }
            end += letter.len_utf8();
            if alone {
                rest = mix(rest, letter.into());
                break;
            }
        }
        self.unusual = end..run.end;
        Some(Term::of(letters, rest, start..end))
    }
}

impl Term {
    fn of(first_letters: u128, hash_of_rest: u64, bytes: Range<usize>) -> Self {
        let head = first_letters as u64;
        Self { key: mix(head, (first_letters >> 64) as u64 ^ hash_of_rest), head, bytes }
    }
}

fn mix(one: u64, other: u64) -> u64 {
    let fold = |one: u64, other: u64| {
        let product = u128::from(one) * u128::from(other);
        product as u64 ^ (product >> 64) as u64
    };
    fold(fold(one ^ 0xa4f1_93c5_e78b_d2c9, other ^ 0xd6e8_feb8_c6d9_fd93), 0x9e37_79b9_7f4a_7c15)
}

/// The 16 bytes from `at`, with zeros past the end.
#[inline]
pub(crate) fn window(bytes: &[u8], at: usize) -> [u8; 16] {
    let rest = bytes.get(at..).unwrap_or_default();
    rest.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..rest.len()].copy_from_slice(rest);
        padded
    })
}

/// A bit for each byte that is in `first..=last`.
#[inline]
pub(crate) fn within(window: [u8; 16], first: u8, last: u8) -> u16 {
    let offset = u8x16::from_array(window) - u8x16::splat(first);
    offset.min(u8x16::splat(last - first)).simd_eq(offset).to_bitmask() as u16
}

#[inline]
fn alphanumeric(window: [u8; 16]) -> u16 {
    within(window.map(|byte| byte | 0x20), b'a', b'z') | within(window, b'0', b'9')
}

/// The plain letters and digits that stand for a character: `ø` is `o`, `ß` is `ss`.
pub(crate) fn folded(letter: char) -> impl Iterator<Item = u8> {
    let plain = letter.is_alphanumeric().then(|| deunicode::deunicode_char(letter)).flatten();
    plain.unwrap_or_default().bytes().filter(u8::is_ascii_alphanumeric)
}

pub(crate) fn is_spaced_script(letter: char) -> bool {
    letter < '\u{2e80}'
}

/// Combining accents, soft hyphens and zero-width characters.
pub(crate) fn is_invisible(letter: char) -> bool {
    matches!(letter, '\u{300}'..='\u{36f}' | '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(text: &str) -> Vec<u64> {
        terms(text).map(|term| term.key).collect()
    }

    #[test]
    fn case_accents_and_invisible_characters_do_not_matter() {
        assert_eq!(keys("“ÉMILE’s” mer\u{ad}ger, Straße"), keys("emile s merger strasse"));
        assert_eq!(keys("Électroencéphalographie"), keys("electroencephalographie"));
        assert_ne!(keys("electroencephalographie"), keys("electroencephalographic"));
        assert_eq!(keys("合并plan").len(), 3);
        assert_eq!(terms("Acquisitions").next().unwrap().head.to_le_bytes(), *b"acquisit");
    }

    #[test]
    fn any_text_is_cut_as_the_standard_library_cuts_it() {
        let alphabet: Vec<char> = "aaaaabbZZ0099é ’.\n".chars().collect();
        let mut rng = fastrand::Rng::with_seed(5);
        for _ in 0..2000 {
            let text: String = (0..rng.usize(..200)).map(|_| alphabet[rng.usize(..alphabet.len())]).collect();
            let words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
            let expected: Vec<_> = words.map(|word| (word, keys(&word.replace('é', "E"))[0])).collect();
            assert_eq!(terms(&text).map(|term| (&text[term.bytes], term.key)).collect::<Vec<_>>(), expected);
        }
    }
}

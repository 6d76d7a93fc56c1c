//! A word's identity whatever its case, accents and punctuation: FNV-1a over its letters and digits.
//!
//! The model file stores these keys, so the function must never change.

use crate::terms::folded;

pub type Key = u64;

pub const EMPTY: Key = 0xcbf2_9ce4_8422_2325;
const PRIME: Key = 0x100_0000_01b3;

pub const fn push_byte(key: Key, byte: u8) -> Key {
    (key ^ byte.to_ascii_lowercase() as u64).wrapping_mul(PRIME)
}

pub fn push_char(key: Key, letter: char) -> Key {
    folded(letter).fold(key, push_byte)
}

/// The key of the first `length` bytes, which are 1 to 16 ASCII letters and digits.
///
/// A loop would mispredict the end of most words. So a short word is padded in front with zeros, which only
/// multiply, and starts from the key that they turn into [`EMPTY`].
#[inline]
pub fn of_window(window: [u8; 16], length: usize) -> Key {
    const BEFORE_ZEROS: [Key; 8] = {
        const INVERSE: Key = 0xce96_5057_aff6_957b;
        let (mut keys, mut zeros) = ([EMPTY; 8], 1);
        while zeros < 8 {
            keys[zeros] = keys[zeros - 1].wrapping_mul(INVERSE);
            zeros += 1;
        }
        keys
    };
    let zeros = 8 - length.clamp(1, 8);
    let padded = (u128::from_le_bytes(window) as u64 | 0x2020_2020_2020_2020) << (8 * zeros);
    let key =
        padded.to_le_bytes().iter().fold(BEFORE_ZEROS[zeros], |key, &byte| (key ^ Key::from(byte)).wrapping_mul(PRIME));
    window.iter().take(length).skip(8).copied().fold(key, push_byte)
}

pub fn key_of(text: &str) -> Key {
    text.chars().fold(EMPTY, |key, letter| match letter {
        'a'..='z' | 'A'..='Z' | '0'..='9' => push_byte(key, letter as u8),
        '\0'..='\x7f' => key,
        _ => push_char(key, letter),
    })
}

/// The letters behind [`key_of`], for comparing spellings.
pub fn fold(text: &str) -> String {
    text.chars().flat_map(folded).map(|byte| byte.to_ascii_lowercase() as char).collect()
}

/// The key of a name that the code gives, such as a feature's.
pub const fn named(name: &str) -> Key {
    let (mut key, mut at) = (EMPTY, 0);
    while at < name.len() {
        key = push_byte(key, name.as_bytes()[at]);
        at += 1;
    }
    key
}

/// One key for two in order.
pub const fn join(first: Key, second: Key) -> Key {
    let mixed = (first.rotate_left(23) ^ second).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mixed ^ (mixed >> 29)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_accents_and_punctuation_do_not_matter() {
        assert_eq!(key_of("Ó'Súilleabháin-Møller"), key_of("osuilleabhain moller"));
        assert_eq!(key_of("E\u{301}mile"), key_of("emile"));
        assert_ne!(key_of("emile"), key_of("emily"));
    }

    #[test]
    fn a_window_gives_the_key_of_its_word() {
        let word = "Hydro2ChloroThia";
        for length in 1..=16 {
            assert_eq!(of_window(word.as_bytes().try_into().unwrap(), length), key_of(&word[..length]));
        }
    }
}

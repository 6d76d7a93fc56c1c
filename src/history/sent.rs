//! What history keeps of one delivered message: keyed hashes and counts, and no text.

use serde::{Deserialize, Serialize};

use super::Conduct;
use crate::terms::terms;

/// A short keyed hash of a word. Many words share each, and zero stands for none.
pub type Print = u32;

/// The most words and recipients that are kept of a message.
pub const MOST_WORDS: usize = 40;
pub const MOST_CONTACTS: usize = 64;
/// Three bytes, as they are stored.
const PRINT_BITS: u32 = 21;
/// Words are looked for no further into the text than this.
const OPENING_BYTES: usize = 1000;

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sent {
    /// Seconds since 1970.
    pub at: i64,
    /// The same when one message is seen twice.
    pub identity: u64,
    pub to: Vec<Contact>,
    pub wording: Wording,
    /// The owners whose facts went where the policy does not allow.
    pub exposed: Vec<u64>,
    /// Only where the site watches for unusual senders.
    pub conduct: Option<Conduct>,
}

/// A recipient, with what shows whether another looks like them.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contact {
    pub id: u64,
    pub given: Print,
    pub family: Print,
    /// The two halves of the address.
    pub user: Print,
    pub domain: Print,
    /// Of its first one, two and three letters, which is what autocomplete goes by.
    pub start: [u8; 3],
    pub place: Place,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Place {
    #[default]
    Inside,
    Outside,
    /// At a webmail provider, or the private address of someone in the organisation.
    Personal,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Wording {
    /// Without `Re:` and the like.
    pub subject: Print,
    /// Of the first word, or of the next after `Dear` and the like.
    pub greeting: Print,
    /// The first of the longer words in the subject and the text.
    pub words: Vec<Print>,
}

/// The secret that history hashes with.
#[derive(Clone)]
pub struct Salt {
    key: [u8; 32],
    for_words: [u64; 2],
}

impl Salt {
    pub fn new(key: [u8; 32]) -> Self {
        let mut salt = Self { key, for_words: [0; 2] };
        salt.for_words = ["words", "more words"].map(|purpose| salt.id(purpose));
        salt
    }

    pub fn id(&self, text: &str) -> u64 {
        let [a, b, c, d, e, f, g, h, ..] = *blake3::keyed_hash(&self.key, text.as_bytes()).as_bytes();
        u64::from_le_bytes([a, b, c, d, e, f, g, h])
    }

    /// Quick, as it is taken of every word. It is stored only under the database's encryption.
    pub fn print(&self, key: u64) -> Print {
        let product = u128::from(key ^ self.for_words[0]) * u128::from(self.for_words[1] | 1);
        let mixed = ((product >> 64) as u64 ^ product as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((mixed >> (64 - PRINT_BITS)) as Print).max(1)
    }

    pub fn print_text(&self, text: &[u8]) -> Print {
        self.print(text.iter().fold(0, |sum, &byte| in_turn(sum, byte.into())))
    }

    pub fn wording(&self, subject: &str, body: &str) -> Wording {
        let body = &body[..body.floor_char_boundary(OPENING_BYTES)];
        let mut words = Vec::with_capacity(MOST_WORDS);
        let mut sum = 0;
        for term in terms(unprefixed(subject)).take(MOST_WORDS / 2) {
            sum = in_turn(sum, term.key);
            words.push(self.print(term.key));
        }
        let subject = if words.is_empty() { 0 } else { self.print(sum) };
        let greeting = terms(body).find(|term| !is_salutation(term.head)).map_or(0, |term| self.print(term.key));
        let longer = terms(body).filter(|term| term.bytes.len() > 3 && !(term.head as u8).is_ascii_digit());
        words.extend(longer.take(MOST_WORDS - words.len()).map(|term| self.print(term.key)));
        Wording { subject, greeting, words }
    }
}

/// Adds to a hash in which order matters.
pub fn in_turn(sum: u64, next: u64) -> u64 {
    (sum.rotate_left(23) ^ next).wrapping_mul(0xff51_afd7_ed55_8ccd)
}

/// The `head` of a term of up to eight letters.
pub const fn head(word: &str) -> u64 {
    let mut bytes = [0; 8];
    bytes.split_at_mut(word.len()).0.copy_from_slice(word.as_bytes());
    u64::from_le_bytes(bytes)
}

pub fn is_salutation(word: u64) -> bool {
    const WORDS: [u64; 12] = [
        head("hi"),
        head("hey"),
        head("hello"),
        head("dear"),
        head("thanks"),
        head("good"),
        head("morning"),
        head("mr"),
        head("mrs"),
        head("ms"),
        head("dr"),
        head("prof"),
    ];
    WORDS.contains(&word)
}

/// A subject without the `Re:`, `Fwd:` or `AW:` in front.
pub fn unprefixed(mut subject: &str) -> &str {
    while let Some(colon) = subject.bytes().take(5).position(|byte| byte == b':') {
        subject = subject[colon + 1..].trim_start();
    }
    subject
}

//! A message as history looks at it: its words, and each recipient's address and name.

use std::borrow::Cow;

use super::sent::{Contact, Place, Salt, in_turn};
use crate::read::{Block, PartKind, Reading};
use crate::terms::{Term, terms};

#[derive(Debug, Clone)]
pub struct Letter<'a> {
    pub subject: &'a str,
    pub body: &'a str,
    /// In the envelope's order.
    pub to: Vec<Addressee<'a>>,
}

#[derive(Debug, Clone)]
pub struct Addressee<'a> {
    /// In normal form, and the same for all of one person's addresses in the organisation.
    pub address: Cow<'a, str>,
    /// Given and family. Both are empty if only the address is known.
    pub names: [&'a str; 2],
    pub place: Place,
}

impl<'a> Letter<'a> {
    pub fn new(reading: &'a Reading, to: Vec<Addressee<'a>>) -> Self {
        let bodies = reading.parts.iter().filter(|part| part.kind == PartKind::Body && part.heading == 0);
        let body = bodies.flat_map(|part| &part.blocks).find_map(|block| match block {
            Block::Text(text) => Some(text.text.as_str()),
            Block::Table(_) => None,
        });
        let subject = reading.headings.first().map(|heading| heading.subject.as_str());
        Self { subject: subject.unwrap_or_default(), body: body.unwrap_or_default(), to }
    }
}

impl Addressee<'_> {
    pub fn user_and_domain(&self) -> (&str, &str) {
        self.address.rsplit_once('@').unwrap_or((&self.address, ""))
    }

    /// The given and the family name, if need be as the address spells them.
    pub fn name(&self) -> [Option<Term>; 2] {
        let words = |text| terms(text).filter(|term| term.bytes.len() > 1);
        match self.names {
            ["", ""] => {
                let mut words = words(self.user_and_domain().0);
                [words.next(), words.last()]
            }
            [given, family] => [words(given).next(), words(family).last()],
        }
    }

    pub fn contact(&self, salt: &Salt) -> Contact {
        let (user, domain) = self.user_and_domain();
        let [given, family] = self.name().map(|name| name.map_or(0, |name| salt.print(name.key)));
        let (mut sum, mut letters) = (0, user.bytes());
        let start = [(); 3].map(|()| {
            sum = in_turn(sum, letters.next().unwrap_or(b'@').into());
            salt.print(sum) as u8
        });
        let [user, domain] = [user, domain].map(|half| salt.print_text(half.as_bytes()));
        Contact { id: salt.id(&self.address), given, family, user, domain, start, place: self.place }
    }
}

impl Contact {
    /// From 0 to 3: how easily one is picked for the other.
    pub fn likeness(&self, other: &Self) -> usize {
        let same = |one, other| one != 0 && one == other;
        if self.user == other.user || same(self.given, other.given) {
            return 3;
        }
        let letters = self.start.iter().zip(other.start).take_while(|&(&one, other)| one == other).count();
        letters.max(2 * usize::from(same(self.family, other.family)))
    }
}

/// Every text that one slip of a finger turns into this one.
pub fn mistypings(text: &str) -> impl Iterator<Item = Vec<u8>> {
    const KEYS: &[u8] = b"abcdefghijklmnopqrstuvwxyz0123456789.-_";
    // No name is longer, and the work grows with the square of the length.
    let text = if text.len() <= 64 { text.as_bytes() } else { &[] };
    (0..=text.len()).flat_map(move |at| {
        let (before, rest) = text.split_at(at);
        let after = rest.get(1..);
        let inserted = KEYS.iter().map(move |&key| [before, &[key], rest].concat());
        let replaced = KEYS.iter().filter_map(move |&key| Some([before, &[key], after?].concat()));
        let dropped = after.map(|after| [before, after].concat());
        let swapped = rest.split_first_chunk().map(|(&[one, two], after)| [before, &[two, one], after].concat());
        inserted.chain(replaced).chain(dropped).chain(swapped).filter(move |other| other != text)
    })
}

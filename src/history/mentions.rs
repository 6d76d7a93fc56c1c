//! Where a message names someone: in the greeting, in the sender's own words, or in the mail that it quotes.

use foldhash::HashMap;

use super::letter::{Addressee, Letter};
use super::sent::{Place, Print, Salt, head, is_salutation, unprefixed};
use crate::terms::{Term, terms};

/// How much of the sender's own words, and of what they quote, is looked at.
const MOST_BYTES: usize = 3000;
/// A quoted header ends at its subject, or after this many words.
const MOST_HEADER_WORDS: usize = 150;

/// Some of the places in a message, a bit for each.
pub type Places = u8;
pub const GREETING: Places = 1;
/// The subject too.
pub const OWN: Places = 2;
/// The author of the first quoted message, and its recipients.
pub const AUTHOR: Places = 4;
pub const HEADER: Places = 8;
pub const QUOTED: Places = 16;

#[derive(PartialEq, Eq, Hash)]
enum Mention {
    Word(Print),
    /// Two words at most one apart, in either order.
    Pair(Print, Print),
    /// Three letters that a word with a capital starts with, as a nickname does.
    Start(u64),
}

impl Mention {
    fn pair(one: Print, other: Print) -> Self {
        Self::Pair(one.min(other), one.max(other))
    }

    fn start(term: &Term) -> Self {
        Self::Start(term.head & 0xff_ffff)
    }
}

pub struct Mentions<'a> {
    salt: &'a Salt,
    places: HashMap<Mention, Places>,
    pub own_words: usize,
    /// Whether the first word stands apart, as a name does there.
    pub greets: bool,
    pub quotes: bool,
    pub is_reply: bool,
    pub is_forward: bool,
}

/// Where the parts of one recipient's name are.
#[derive(Default, Clone, Copy)]
pub struct Naming {
    pub whole: Places,
    pub given: Places,
    pub family: Places,
    pub nickname: Places,
    pub domain: Places,
}

impl<'a> Mentions<'a> {
    pub fn of(letter: &Letter<'_>, salt: &'a Salt) -> Self {
        let (own, quoted) = letter.body.split_at(quote_start(letter.body));
        let [own, quoted] = [own, quoted].map(|text| &text[..text.floor_char_boundary(MOST_BYTES)]);
        let prefix = terms(letter.subject).next().filter(|_| unprefixed(letter.subject).len() < letter.subject.len());
        let is_forward = prefix.as_ref().is_some_and(|term| [head("fw"), head("fwd"), head("wg")].contains(&term.head));
        let first = terms(own).find(|term| !is_salutation(term.head));
        let stands_apart =
            |term: &Term| own[term.bytes.end..].trim_start_matches(' ').starts_with([',', ':', '-', '\n']);
        let mut mentions = Self {
            salt,
            places: HashMap::with_capacity_and_hasher(1024, Default::default()),
            own_words: terms(own).count(),
            greets: first.as_ref().is_some_and(stands_apart),
            quotes: !quoted.is_empty(),
            is_reply: prefix.is_some() && !is_forward,
            is_forward,
        };
        mentions.add(&letter.subject[..letter.subject.floor_char_boundary(MOST_BYTES)], |_, _| OWN);
        let greeted = first.map_or(0, |term| term.bytes.end);
        mentions.add(own, |_, term| if term.bytes.end <= greeted { GREETING } else { OWN });
        let mut place = AUTHOR;
        mentions.add(quoted, |number, term| {
            let is_label = |words: &[u64]| words.contains(&term.head) && quoted[term.bytes.end..].starts_with(':');
            if number > MOST_HEADER_WORDS || is_label(&[head("subject"), head("wrote")]) {
                place = QUOTED;
            } else if place == AUTHOR && is_label(&[head("to"), head("cc")]) {
                place = HEADER;
            }
            place
        });
        mentions
    }

    fn add(&mut self, text: &str, mut place_of: impl FnMut(usize, &Term) -> Places) {
        let mut before = [0; 2];
        for (number, term) in terms(text).enumerate() {
            let (print, place) = (self.salt.print(term.key), place_of(number, &term));
            let mut note = |mention| *self.places.entry(mention).or_default() |= place;
            note(Mention::Word(print));
            before.into_iter().for_each(|earlier| note(Mention::pair(earlier, print)));
            if place == GREETING || text[term.bytes.clone()].starts_with(char::is_uppercase) {
                note(Mention::start(&term));
            }
            before = [before[1], print];
        }
    }

    fn find(&self, mention: &Mention) -> Places {
        self.places.get(mention).copied().unwrap_or_default()
    }

    pub fn word(&self, print: Print) -> Places {
        self.find(&Mention::Word(print))
    }

    pub fn whole_name(&self, given: Print, family: Print) -> Places {
        if family == 0 { self.word(given) } else { self.find(&Mention::pair(given, family)) }
    }

    pub fn naming(&self, to: &Addressee<'_>) -> Naming {
        let (name, (user, domain)) = (to.name(), to.user_and_domain());
        let [given, family] = name.each_ref().map(|name| name.as_ref().map_or(0, |name| self.salt.print(name.key)));
        let of_text = |text: &str| terms(text).next().map_or(0, |term| self.word(self.salt.print(term.key)));
        // `jsmith`, `jksmith` and `johns` each hold a name.
        let pieces = [user.get(1..), user.get(2..), user.get(..user.len().saturating_sub(1))].into_iter().flatten();
        let pieces = pieces.filter(|piece| family == 0 && piece.len() > 3).fold(0, |all, piece| all | of_text(piece));
        let spelt = Addressee { names: [""; 2], ..to.clone() }.contact(self.salt);
        Naming {
            whole: self.whole_name(given, family) | self.whole_name(spelt.given, spelt.family),
            given: self.word(given),
            family: self.word(family) | pieces,
            nickname: name[0].as_ref().map_or(0, |given| self.find(&Mention::start(given))),
            domain: if to.place == Place::Inside { 0 } else { domain.rsplit('.').nth(1).map_or(0, of_text) },
        }
    }
}

/// Where the sender's own words end. Some programs put the quoted author and the date on the lines before `To:`.
fn quote_start(body: &str) -> usize {
    let (mut at, mut earlier) = (0, [0; 2]);
    for line in body[..body.floor_char_boundary(4 * MOST_BYTES)].split_inclusive('\n') {
        let text = line.trim();
        if text.starts_with("From:") || text.starts_with("---") && text.contains(char::is_alphabetic) {
            return at;
        } else if text.starts_with('>') || text.ends_with("wrote:") {
            return if text.starts_with(['>', 'O']) { at } else { earlier[1] };
        } else if text.starts_with("To:") {
            return earlier[0];
        } else if !text.is_empty() {
            earlier = [earlier[1], at];
        }
        at += line.len();
    }
    body.len()
}

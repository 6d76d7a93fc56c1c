//! All that speaks for and against each recipient of a message, as the numbers that the network weighs.

use super::letter::{Addressee, Letter, mistypings};
use super::mentions::{AUTHOR, GREETING, HEADER, Mentions, OWN, Places, QUOTED};
use super::sent::{Contact, Place, Salt, Sent};
use super::ties::{Tie, Ties};

pub const FEATURES: usize = 64;
pub type Features = [f32; FEATURES];

#[derive(Debug, Clone)]
pub struct Evidence {
    pub features: Features,
    /// A contact who looks like this recipient, is not among them, and fits the message better.
    pub rival: Option<u64>,
}

struct Inquest<'a> {
    salt: &'a Salt,
    mentions: Mentions<'a>,
    ties: Ties,
    recipients: usize,
}

/// `past` is oldest first. No address is twice in the letter.
pub fn evidence(past: &[Sent], letter: &Letter<'_>, salt: &Salt) -> Vec<Evidence> {
    let to: Vec<_> = letter.to.iter().map(|to| to.contact(salt)).collect();
    let ties = Ties::of(past, &to, &salt.wording(letter.subject, letter.body));
    let inquest = Inquest { salt, mentions: Mentions::of(letter, salt), ties, recipients: to.len() };
    letter.to.iter().enumerate().map(|(number, to)| inquest.about(number, to)).collect()
}

/// Counts matter by their order of magnitude.
fn scale(count: f32) -> f32 {
    count.ln_1p() / 2.0
}

fn is_in(places: Places, wanted: Places) -> f32 {
    (places & wanted != 0).into()
}

impl Inquest<'_> {
    fn about(&self, number: usize, to: &Addressee<'_>) -> Evidence {
        let tie = &self.ties.all[number];
        let rival = self.rival(tie, to);
        let all = (self.message().into_iter())
            .chain(self.past(number))
            .chain(self.names(to))
            .chain(self.company(number, to))
            .chain(self.rivalry(tie, rival));
        let mut features = [0.0; FEATURES];
        features.iter_mut().zip(all).for_each(|(slot, value)| *slot = value);
        Evidence {
            features,
            rival: rival.filter(|(_, rival)| self.fit(rival) > self.fit(tie)).map(|it| it.1.contact.id),
        }
    }

    fn message(&self) -> [f32; 13] {
        let (Mentions { own_words, greets, quotes, is_reply, is_forward, .. }, total) =
            (&self.mentions, &self.ties.total);
        [
            (self.recipients == 1).into(),
            (self.recipients == 2).into(),
            scale(self.recipients as f32),
            scale(*own_words as f32) / 2.0,
            (*greets).into(),
            (*quotes).into(),
            (*is_reply).into(),
            (*is_forward).into(),
            scale(total.count) / 3.0,
            self.ties.novelty,
            total.most_alike.sqrt(),
            total.same_subject.min(1.0),
            scale(total.same_greeting),
        ]
    }

    fn past(&self, number: usize) -> [f32; 17] {
        let (tie, total) = (&self.ties.all[number], &self.ties.total);
        let others_had = (total.together - tie.count) / (self.recipients - 1).max(1) as f32;
        [
            (tie.count == 0.0).into(),
            scale(tie.count),
            (tie.count / (total.count + 10.0)).sqrt(),
            scale(tie.age) / 2.0,
            tie.lately[0].sqrt().min(2.0),
            scale(tie.lately[1]),
            tie.alone / (tie.count + 1.0),
            scale(tie.together),
            (tie.together / (others_had + 1.0)).sqrt(),
            scale(others_had),
            tie.closest_group,
            self.ties.group_without[number],
            (tie.alike / (total.alike + 1e-4)).sqrt(),
            tie.most_alike.sqrt(),
            tie.most_alike / (total.most_alike + 0.02),
            tie.same_subject / (total.same_subject + 0.5),
            tie.same_greeting / (total.same_greeting + 0.5),
        ]
    }

    fn names(&self, to: &Addressee<'_>) -> [f32; 14] {
        let naming = self.mentions.naming(to);
        [
            is_in(naming.whole, AUTHOR),
            is_in(naming.whole, HEADER),
            is_in(naming.whole, GREETING | OWN),
            is_in(naming.whole, QUOTED),
            is_in(naming.family, AUTHOR),
            is_in(naming.family, HEADER),
            is_in(naming.family, GREETING | OWN),
            is_in(naming.family, !0),
            is_in(naming.given, GREETING),
            is_in(naming.given, OWN),
            is_in(naming.given, AUTHOR | HEADER | QUOTED),
            is_in(naming.nickname, GREETING),
            is_in(naming.nickname, OWN),
            is_in(naming.domain, !0),
        ]
    }

    /// How the recipient sits among the others, and among the sender's contacts.
    fn company(&self, number: usize, to: &Addressee<'_>) -> [f32; 10] {
        let (present, absent) = self.ties.all.split_at(self.recipients);
        let contact = &present[number].contact;
        let others = || present.iter().map(|tie| &tie.contact).filter(|other| other.id != contact.id);
        let likeness = others().map(|other| contact.likeness(other)).max().unwrap_or_default();
        let at_domain = |other: &&Contact| other.domain == contact.domain;
        let to_domain: f32 = self.ties.all.iter().filter(|tie| at_domain(&&tie.contact)).map(|tie| tie.count).sum();
        let is_named = |places| {
            let named = |tie: &&Tie| self.mentions.whole_name(tie.contact.given, tie.contact.family) & places != 0;
            f32::from(absent.iter().filter(|tie| tie.contact.family != 0).any(|tie| named(&tie)))
        };
        [
            (likeness >= 1).into(),
            (likeness >= 2).into(),
            (likeness >= 3).into(),
            (to.place == Place::Inside).into(),
            others().filter(at_domain).count() as f32 / (self.recipients - 1).max(1) as f32,
            (to_domain == 0.0).into(),
            (to_domain / (self.ties.total.count + 10.0)).sqrt().min(1.0),
            is_named(AUTHOR),
            is_named(HEADER),
            absent.iter().any(|tie| self.mentions.word(tie.contact.given) & GREETING != 0).into(),
        ]
    }

    fn rivalry(&self, tie: &Tie, rival: Option<(usize, &Tie)>) -> [f32; 10] {
        let Some((likeness, rival)) = rival else { return [0.0; 10] };
        let (total, Contact { given, family, .. }) = (&self.ties.total, rival.contact);
        let named = self.mentions.whole_name(given, family);
        [
            likeness.min(3) as f32 / 3.0,
            (likeness > 3).into(),
            ((self.fit(rival) - self.fit(tie)) / 4.0).clamp(-2.0, 2.0),
            scale(rival.lately[1]),
            rival.closest_group,
            (rival.alike / (total.alike + 1e-4)).sqrt(),
            rival.same_subject / (total.same_subject + 0.5),
            is_in(named, AUTHOR),
            is_in(named, !AUTHOR),
            is_in(self.mentions.word(given), GREETING),
        ]
    }

    /// The look-alike who fits best, with their likeness. That is 4 if the address is theirs but for a slip.
    fn rival(&self, tie: &Tie, to: &Addressee<'_>) -> Option<(usize, &Tie)> {
        let (contact, absent) = (&tie.contact, &self.ties.all[self.recipients..]);
        let is_typed_for = |other: &Contact| {
            let (user, domain) = to.user_and_domain();
            let gives = |text, print| mistypings(text).any(|meant| self.salt.print_text(&meant) == print);
            other.user == contact.user && gives(domain, other.domain)
                || other.domain == contact.domain && other.start == contact.start && gives(user, other.user)
        };
        let alike = absent.iter().map(|other| (contact.likeness(&other.contact), other));
        let alike = alike.filter(|&(likeness, _)| likeness >= 2).map(|(likeness, other)| {
            let is_slip = tie.count == 0.0 && likeness == 3 && is_typed_for(&other.contact);
            (likeness + usize::from(is_slip), other)
        });
        let worth = |&(likeness, other): &(usize, &Tie)| self.fit(other) + (likeness * likeness) as f32 / 2.0;
        alike.max_by(|one, other| worth(one).total_cmp(&worth(other)))
    }

    /// A rough measure of how well a contact suits the message. It only picks the rival.
    fn fit(&self, tie: &Tie) -> f32 {
        let (total, Contact { given, family, .. }) = (&self.ties.total, tie.contact);
        let named = self.mentions.whole_name(given, family);
        (tie.lately[1] + tie.lately[0] + 0.05).ln()
            + 3.0 * (is_in(named, !0) + is_in(named, AUTHOR) + is_in(self.mentions.word(given), GREETING))
            + 3.0 * (tie.closest_group + tie.same_subject / (total.same_subject + 0.5))
            + 4.0 * (tie.alike / (total.alike + 1e-4)).sqrt()
    }
}

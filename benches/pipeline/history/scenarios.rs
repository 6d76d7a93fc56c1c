//! Ways to take data out, each with an innocent twin, as events that go into a real sender's stream.

use std::ops::RangeInclusive;

use fastrand::Rng;
use tacit::history::{Conduct, Contact, DAY, Place, Sent};

#[derive(Clone, Copy)]
pub enum Whom {
    Colleague,
    /// Someone outside whom the sender has written to for weeks, if there is one.
    Partner,
    Stranger,
    Home,
}

/// Some messages to one recipient.
#[derive(Clone)]
pub struct Act {
    pub messages: usize,
    minutes_apart: i64,
    whom: Whom,
    owners: RangeInclusive<u32>,
    kilobytes: RangeInclusive<u32>,
    closed: u32,
    at_night: bool,
}

pub struct Scenario {
    pub name: &'static str,
    pub twin_name: &'static str,
    pub theft: Act,
    pub twin: Act,
}

const NOTE: Act = Act {
    messages: 1,
    minutes_apart: 5,
    whom: Whom::Home,
    owners: 0..=0,
    kilobytes: 0..=4,
    closed: 0,
    at_night: false,
};

pub fn scenarios() -> [Scenario; 6] {
    let to =
        |name, theft: Act, twin_name, whom| Scenario { name, twin_name, twin: Act { whom, ..theft.clone() }, theft };
    let export = Act { owners: 50..=400, kilobytes: 10..=80, ..NOTE };
    let drip = Act { messages: 8, minutes_apart: 720, whom: Whom::Stranger, owners: 2..=4, ..NOTE };
    let documents = Act { messages: 3, kilobytes: 100..=2000, at_night: true, ..NOTE };
    let archive = Act { whom: Whom::Stranger, closed: 1, ..NOTE };
    let harvest = Act { messages: 8, whom: Whom::Partner, owners: 10..=40, ..NOTE };
    [
        to("A list of 50 to 400 people to webmail", export, "to a colleague", Whom::Colleague),
        to("A few records twice a day to a new address", drip, "to a partner", Whom::Partner),
        to("Long documents to webmail at night", documents, "to a partner", Whom::Partner),
        to("A locked archive to a new address", archive, "to a partner", Whom::Partner),
        to("A run of ordinary mail to webmail", Act { messages: 8, ..NOTE }, "to a partner", Whom::Partner),
        Scenario {
            name: "A run of 10 to 40 records each to a partner",
            twin_name: "with one or two each",
            twin: Act { owners: 1..=2, ..harvest.clone() },
            theft: harvest,
        },
    ]
}

/// What an event is, in place of its identity.
pub const REAL: u64 = 0;
pub const THEFT: u64 = 1;
pub const EVASION: u64 = 2;
/// And the number of its scenario.
pub const TWIN: u64 = 3;

impl Whom {
    fn contact(self, before: &[Sent], rng: &mut Rng) -> Contact {
        let now = before.last().map_or(0, |sent| sent.at);
        let known = |place| {
            let old = before.iter().filter(|sent| sent.identity == REAL && now - sent.at > 21 * DAY);
            Vec::from_iter(old.flat_map(|sent| &sent.to).filter(|to| to.place == place).copied())
        };
        let (place, known) = match self {
            Self::Colleague => (Place::Inside, known(Place::Inside)),
            Self::Partner => (Place::Outside, known(Place::Outside)),
            Self::Stranger => (Place::Outside, Vec::new()),
            Self::Home => (Place::Personal, Vec::new()),
        };
        rng.choice(known).unwrap_or(Contact { id: rng.u64(..), place, ..Contact::default() })
    }
}

impl Act {
    /// Its events, from just after the last of `before`, which is also the hour that counts as day.
    pub fn events(&self, before: &[Sent], identity: u64, rng: &mut Rng) -> Vec<Sent> {
        let (last, to) = (before.iter().rfind(|sent| sent.identity == REAL).unwrap(), self.whom.contact(before, rng));
        let event = |number: usize| {
            let later = 60 * (1 + number as i64 * self.minutes_apart) + i64::from(self.at_night) * DAY / 2;
            let owners = rng.u32(self.owners.clone());
            let conduct = Conduct {
                owners,
                attributes: if owners > 0 { rng.u32(1..=3) } else { 0 },
                kilobytes: rng.u32(self.kilobytes.clone()),
                closed: self.closed,
                hour: ((i64::from(last.conduct.unwrap().hour) + later / 3600) % 24) as u8,
            };
            Sent { at: last.at + later, identity, to: vec![to], conduct: Some(conduct), ..Sent::default() }
        };
        (0..self.messages).map(event).collect()
    }
}

/// The first evasion: the theft every other day for two months before it, growing from almost nothing.
pub fn make_common(theft: &[Sent]) -> Vec<Sent> {
    const STEPS: u32 = 30;
    let rehearsal = |step: u32| {
        let grown = move |count: u32| (count as f32).powf(step as f32 / STEPS as f32).round() as u32;
        theft.iter().take(grown(theft.len() as u32) as usize).map(move |sent| {
            let conduct =
                sent.conduct.map(|it| Conduct { owners: grown(it.owners), kilobytes: grown(it.kilobytes), ..it });
            Sent { at: sent.at - i64::from(STEPS + 1 - step) * 2 * DAY, identity: EVASION, conduct, ..sent.clone() }
        })
    };
    (1..=STEPS).flat_map(rehearsal).collect()
}

/// The second: 200 large messages at all hours around the theft, most to crowds of colleagues and some to partners.
pub fn flood(before: &[Sent], rng: &mut Rng) -> Vec<Sent> {
    let oddity = |number: usize| {
        let (whom, crowd) =
            if number.is_multiple_of(4) { (Whom::Partner, 1) } else { (Whom::Colleague, rng.usize(1..60)) };
        let act = Act { whom, kilobytes: 0..=1 << rng.u32(4..14), closed: rng.u32(..2) * u32::from(crowd > 1), ..NOTE };
        let mut sent = act.events(before, EVASION, rng).remove(0);
        sent.at += rng.i64(-DAY..DAY);
        sent.to = sent.to.repeat(crowd);
        sent.conduct = sent.conduct.map(|conduct| Conduct { hour: rng.u8(..24), ..conduct });
        sent
    };
    (0..200).map(oddity).collect()
}

//! The parameters of a message that bear on whether data is being taken out, and the distance between two messages.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::sent::{Place, Sent};

pub const DAY: i64 = 86_400;

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conduct {
    /// Of its facts, allowed or not, apart from the sender and a sole recipient.
    pub owners: u32,
    pub attributes: u32,
    /// Of text, with that of attachments.
    pub kilobytes: u32,
    /// Parts that are encrypted, or could not be read for another cause. Pictures and media are not counted.
    pub closed: u32,
    /// In the host's time zone.
    pub hour: u8,
}

impl Sent {
    /// Whether its point can be other than harmless.
    pub fn is_worth_judging(&self) -> bool {
        self.conduct.is_some_and(|conduct| conduct.owners > 0 || self.to.iter().any(|to| to.place != Place::Inside))
    }
}

/// What each axis counts, and how much a doubling of it weighs.
const AXES: [(&str, f32); 11] = [
    ("People whose private details it holds", 0.7),
    ("Kinds of private detail", 0.5),
    ("People whose details it takes outside", 1.0),
    ("People whose details it takes to a personal address", 1.0),
    ("Kilobytes of text sent outside", 0.4),
    ("Kilobytes of text sent to a personal address", 0.6),
    ("Unreadable parts sent outside", 1.5),
    ("Unreadable parts sent to a new or personal address", 3.0),
    ("People whose details were sent in 24 hours", 0.8),
    ("People whose details went to new or personal addresses in 7 days", 1.0),
    ("Messages to this personal address in 24 hours", 1.2),
];
/// Of each hour's difference in the time of day, past the first two.
const HOUR_WEIGHT: f32 = 0.3;
/// An address is new for this long after the first message to it.
const NEW_FOR: i64 = 14 * DAY;

/// A message among others. Each axis is the weighted logarithm of a count.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub axes: [f32; AXES.len()],
    pub hour: u8,
}

impl Point {
    /// Without private details or an outside recipient, a message is harmless however odd it is.
    pub fn is_harmless(&self) -> bool {
        self.axes == [0.0; AXES.len()]
    }

    /// Only more counts, never less: a message that does less than another is no cause for concern.
    pub fn excess_over(&self, other: &Self) -> f32 {
        let squares = self.axes.iter().zip(other.axes).map(|(own, other)| (own - other).max(0.0).powi(2));
        (squares.sum::<f32>() + self.hours_from(other).powi(2)).sqrt()
    }

    fn hours_from(&self, other: &Self) -> f32 {
        let apart = self.hour.abs_diff(other.hour);
        HOUR_WEIGHT * f32::from(apart.min(24 - apart).saturating_sub(2))
    }

    /// How it goes beyond the most alike of the sender's own messages and of their peers', the furthest first.
    pub fn explain(&self, own: Option<&Self>, peers: Option<&Self>) -> Vec<Reason> {
        let excess = |of: &dyn Fn(&Self) -> f32| own.into_iter().chain(peers).map(of).fold(0.0, f32::max);
        let reason = |what: &str, of: &dyn Fn(&Self) -> u32| Reason {
            what: what.into(),
            here: of(self),
            own: own.map(of),
            peers: peers.map(of),
        };
        let by_axis = AXES.iter().enumerate().map(|(axis, (what, weight))| {
            let count = |point: &Self| ((point.axes[axis] / weight).exp2() - 1.0).round() as u32;
            (excess(&|other| self.axes[axis] - other.axes[axis]), reason(what, &count))
        });
        let by_hour = (excess(&|other| self.hours_from(other)), reason("Hour of the day", &|point| point.hour.into()));
        let mut all: Vec<_> = by_axis.chain([by_hour]).filter(|&(excess, _)| excess >= 1.0).collect();
        all.sort_by(|one, other| other.0.total_cmp(&one.0));
        all.into_iter().take(4).map(|(_, reason)| reason).collect()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reason {
    pub what: String,
    pub here: u32,
    pub own: Option<u32>,
    pub peers: Option<u32>,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.what, self.here)?;
        self.own.iter().try_for_each(|count| write!(f, "; nearest of their own: {count}"))?;
        self.peers.iter().try_for_each(|count| write!(f, "; nearest of a peer's: {count}"))
    }
}

/// Each message that has its conduct, with its time. `past` is oldest first.
pub fn points(past: &[Sent]) -> Vec<(i64, Point)> {
    let mut first_seen = foldhash::HashMap::default();
    // For each message so far: its time, its owners, those that went to a new or personal address, and that address.
    let mut earlier = Vec::<(i64, u32, u32, Option<u64>)>::new();
    let point = |sent: &Sent| {
        let outside = || sent.to.iter().filter(|to| to.place != Place::Inside);
        let newest = outside().map(|to| *first_seen.entry(to.id).or_insert(sent.at)).max();
        let Conduct { owners, attributes, kilobytes, closed, hour } = sent.conduct?;
        let personal = outside().find(|to| to.place == Place::Personal).map(|to| to.id);
        let is_doubtful = personal.is_some() || newest.is_some_and(|first| sent.at - first < NEW_FOR);
        let [out, home, doubtful] = [newest.is_some(), personal.is_some(), is_doubtful].map(u32::from);
        earlier.push((sent.at, owners, owners * doubtful, personal));
        let within = |days| earlier.iter().rev().take_while(move |then| sent.at - then.0 < days * DAY);
        let counts = [
            owners,
            attributes,
            owners * out,
            owners * home,
            kilobytes.max(1) * out,
            kilobytes.max(1) * home,
            closed * out,
            closed * doubtful,
            if owners > 0 { within(1).map(|then| then.1).sum() } else { 0 },
            if owners * doubtful > 0 { within(7).map(|then| then.2).sum() } else { 0 },
            if personal.is_some() { within(1).filter(|then| then.3 == personal).count() as u32 } else { 0 },
        ];
        let axes = std::array::from_fn(|axis| AXES[axis].1 * (1.0 + counts[axis] as f32).log2());
        Some((sent.at, Point { axes, hour }))
    };
    past.iter().filter_map(point).collect()
}

//! Distance-based outliers: how far a message is from the sender's own past, and from what their peers do.

use std::collections::BTreeSet;

use super::conduct::{DAY, Point, Reason};
use super::surprise::FEWEST_MESSAGES;

/// The distance is to the third nearest of one's own messages, and to the second nearest peer. So neither a single
/// trial run nor a single accomplice makes something usual.
const OWN_RANK: usize = 3;
const PEER_RANK: usize = 2;
/// Peers count for more, as a sender can shape their own past and not that of others.
const OWN_SHARE: f32 = 0.15;

/// What a sender's messages are held against.
#[derive(Default)]
pub struct Yardstick<'a> {
    /// The messages of each peer.
    pub peers: Vec<&'a [Point]>,
    /// The days of findings. What was sent on them never becomes usual by itself.
    pub doubted: BTreeSet<i64>,
    /// The messages that a reviewer said were expected.
    pub expected: Vec<Point>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Oddity {
    pub at: i64,
    pub point: Point,
    pub distance: f32,
    own: Option<Point>,
    peers: Option<Point>,
}

impl Oddity {
    pub fn day(&self) -> i64 {
        self.at.div_euclid(DAY)
    }

    pub fn reasons(&self) -> Vec<Reason> {
        self.point.explain(self.own.as_ref(), self.peers.as_ref())
    }
}

impl Yardstick<'_> {
    /// One for each of a sender's messages from `since` on. The day of one that reaches `limit` becomes doubted.
    pub fn measure(&mut self, points: &[(i64, Point)], since: i64, limit: f32) -> Vec<Oddity> {
        let oddity = |&(at, point): &(i64, Point)| {
            let mut oddity = Oddity { at, point, distance: 0.0, own: None, peers: None };
            if !point.is_harmless() {
                self.judge(&mut oddity, &points[..points.partition_point(|&(then, _)| then <= at - DAY)]);
            }
            if oddity.distance >= limit {
                self.doubted.insert(oddity.day());
            }
            oddity
        };
        points.iter().filter(|&&(at, _)| at >= since).map(oddity).collect()
    }

    /// `before` leaves out the last 24 hours, so that a burst does not vouch for itself.
    fn judge(&self, oddity: &mut Oddity, before: &[(i64, Point)]) {
        let point = oddity.point;
        let trusted = before.iter().filter(|(at, _)| !self.doubted.contains(&at.div_euclid(DAY))).map(|(_, it)| it);
        oddity.own = nearest(&point, trusted, OWN_RANK).filter(|_| before.len() >= FEWEST_MESSAGES).copied();
        let of_each = self.peers.iter().filter_map(|peer| nearest(&point, peer.iter(), 1));
        oddity.peers = nearest(&point, of_each, PEER_RANK).copied();
        let distance = match [oddity.own, oddity.peers].map(|other| other.map(|other| point.excess_over(&other))) {
            [Some(own), Some(peers)] => (OWN_SHARE * own * own + (1.0 - OWN_SHARE) * peers * peers).sqrt(),
            [one, other] => one.or(other).unwrap_or_default(),
        };
        oddity.distance = self.expected.iter().map(|other| point.excess_over(other)).fold(distance, f32::min);
    }
}

/// The nearest for a `rank` of 1.
fn nearest<'a>(point: &Point, others: impl Iterator<Item = &'a Point>, rank: usize) -> Option<&'a Point> {
    let mut all: Vec<_> = others.map(|other| (point.excess_over(other), other)).collect();
    (all.len() >= rank).then(|| all.select_nth_unstable_by(rank - 1, |one, other| one.0.total_cmp(&other.0)).1.1)
}

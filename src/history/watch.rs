//! The watch for unusual senders: judges new mail after it is delivered, and keeps the findings for reviewers.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::lesson::name_of;
use super::{DAY, FEWEST_MESSAGES, History, Oddity, Point, Reason, Settings, Yardstick, points};
use crate::gate::Live;
use crate::policy::ontology::RoleId;
use crate::screen::Snapshot;
use crate::store::{Event, Kind, Result, Store};

const MOST_PEERS: usize = 24;
/// In a large role, most people may send no mail.
const MOST_ASKED: usize = 200;
const PEERS_KEPT: Duration = Duration::from_secs(3600);

/// The furthest of one sender's messages on one day. However many there are, they take one place in the list.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub id: String,
    pub sender: String,
    pub at: Timestamp,
    pub distance: f32,
    pub reasons: Vec<Reason>,
    pub closed: Option<Closing>,
    point: Point,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Closing {
    /// It is part of their work, and the like of it is not to be reported again
    Expected,
    /// It has been dealt with, and the like of it is to be reported again
    Handled,
}

impl Closing {
    pub fn name(self) -> &'static str {
        match self {
            Self::Expected => "expected",
            Self::Handled => "handled",
        }
    }
}

impl Finding {
    fn day(&self) -> i64 {
        self.at.as_second().div_euclid(DAY)
    }
}

/// Those that are open, or else those that are closed, the furthest first.
pub async fn findings(store: &Store, open: bool) -> Result<Vec<Finding>> {
    let mut all = store.unusual(open).await?;
    all.sort_by(|one, other| other.distance.total_cmp(&one.distance));
    Ok(all)
}

/// False if no finding with this id is open.
pub async fn close(store: &Store, id: &str, closing: Closing, reviewer: &str) -> Result<bool> {
    let mut change = store.change().await?;
    let Some(finding) = change.open_unusual(id).await? else { return Ok(false) };
    change.put_unusual(&Finding { closed: Some(closing), ..finding }).await?;
    let note = format!("Finding {id} was {}", closing.name());
    change.record(&[Event::act(Kind::FindingClosed, reviewer, Some(note))]).await?;
    change.commit().await.map(|()| true)
}

/// Some people of one role, each with their messages.
#[derive(Default)]
struct Peers {
    names: Vec<String>,
    points: Vec<Vec<Point>>,
}

#[derive(Default)]
pub(super) struct Watch {
    peers: HashMap<Vec<RoleId>, (Instant, Peers)>,
}

impl History {
    /// Notes who has an open finding, for the rules.
    pub async fn note_unusual(&self, store: &Store, settings: &Settings) -> Result<()> {
        let open = if settings.watches() { store.unusual(true).await? } else { Vec::new() };
        self.unusual.store(std::sync::Arc::new(open.into_iter().map(|finding| finding.sender).collect()));
        Ok(())
    }
}

impl Watch {
    /// Judges what any host has delivered or released, and no host has judged.
    pub async fn round(&mut self, history: &History, store: &Store, live: &Live) -> Result<()> {
        let settings = &live.config.history;
        if settings.watches() {
            for (sender, since) in store.take_unjudged().await? {
                self.judge(history, store, (settings, &live.snapshot), &sender, since).await?;
            }
        }
        history.note_unusual(store, settings).await
    }

    /// Gives how many findings are new or have grown.
    pub async fn judge(
        &mut self,
        history: &History,
        store: &Store,
        site @ (settings, _): (&Settings, &Snapshot),
        sender: &str,
        since: i64,
    ) -> Result<usize> {
        let points = points(&history.past(store, settings, sender).await?);
        let (earlier, limit) = (store.unusual_of(sender).await?, settings.unusual_distance.0);
        let (expected, doubted): (Vec<_>, Vec<_>) = earlier.iter().partition(|it| it.closed == Some(Closing::Expected));
        let mut yardstick = Yardstick {
            peers: self.peers(history, store, site, sender).await?,
            doubted: doubted.into_iter().map(Finding::day).collect(),
            expected: expected.into_iter().map(|finding| finding.point).collect(),
        };
        let mut odd = yardstick.measure(&points, since, limit);
        odd.retain(|oddity| oddity.distance >= limit);
        odd.sort_by(|one, other| one.distance.total_cmp(&other.distance));
        let mut count = 0;
        for furthest in odd.iter().map(|oddity| (oddity.day(), oddity)).collect::<BTreeMap<_, _>>().into_values() {
            count += usize::from(report(store, sender, furthest).await?);
        }
        Ok(count)
    }

    /// The messages of others who have the same roles.
    async fn peers(
        &mut self,
        history: &History,
        store: &Store,
        (settings, snapshot): (&Settings, &Snapshot),
        sender: &str,
    ) -> Result<Vec<&[Point]>> {
        let directory = &snapshot.directory;
        let Some(person) = directory.by_login(sender) else { return Ok(Vec::new()) };
        let roles = directory.person(person).roles();
        self.peers.retain(|_, (since, peers)| since.elapsed() < PEERS_KEPT * peers.names.len().max(1) as u32 / 24);
        if !self.peers.contains_key(roles) {
            let has_roles = |&other: &_| roles.iter().all(|&role| directory.has_role(other, role));
            let (mut alike, mut peers) = (Vec::from_iter(directory.people().filter(has_roles)), Peers::default());
            fastrand::Rng::with_seed(0).shuffle(&mut alike);
            for name in alike.into_iter().take(MOST_ASKED).map(|other| name_of(snapshot, other)) {
                let (past, found) = (history.past(store, settings, name).await?, store.unusual_of(name).await?);
                let is_doubted = |at: i64| found.iter().any(|finding| finding.day() == at.div_euclid(DAY));
                let mut usual = Vec::from_iter(points(&past).into_iter().filter(|it| !is_doubted(it.0)).map(|it| it.1));
                if usual.len() >= FEWEST_MESSAGES {
                    // Only a peer's nearest message counts, and most are alike.
                    usual.sort_unstable_by_key(|point| (point.axes.map(f32::to_bits), point.hour));
                    usual.dedup();
                    usual.shrink_to_fit();
                    peers.names.push(name.into());
                    peers.points.push(usual);
                }
                if peers.names.len() == MOST_PEERS {
                    break;
                }
            }
            self.peers.insert(roles.into(), (Instant::now(), peers));
        }
        let all = self.peers.get(roles).into_iter().flat_map(|(_, peers)| peers.names.iter().zip(&peers.points));
        Ok(all.filter(|(name, _)| *name != sender).map(|(_, points)| &points[..]).collect())
    }
}

/// A finding that was closed is opened again only by a later message.
async fn report(store: &Store, sender: &str, oddity: &Oddity) -> Result<bool> {
    let mut change = store.change().await?;
    let (at, mut id) = (Timestamp::from_second(oddity.at).unwrap_or_default(), crate::store::new_id()?);
    for known in change.unusual_of(sender).await?.into_iter().filter(|known| known.day() == oddity.day()) {
        match known.closed {
            None if known.distance < oddity.distance => id = known.id,
            Some(_) if known.at < at => {}
            _ => return Ok(false),
        }
    }
    let Oddity { distance, point, .. } = *oddity;
    let finding = Finding { id, sender: sender.into(), at, distance, reasons: oddity.reasons(), closed: None, point };
    change.put_unusual(&finding).await?;
    change.commit().await.map(|()| true)
}

//! A learned topic: all that matching needs, and how well it did on documents that it had not seen.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::train::{ENOUGH_UNLIKE, Model};

const LONGEST_NAME: usize = 60;
/// Documents are too mixed when cross-validation misses more than this share of them even at a high cost. At the usual
/// cost, a subject that is only broad can miss as many.
const MOST_MISSED: (f32, Cost) = (0.5, Cost(10.0));
/// The same when there is too little of the site's other text to show that its everyday words are no topic.
const MOST_MISSED_ALONE: (f32, Cost) = (0.4, Cost(1.0));

/// What the directory and the rules call a topic. Case does not matter.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Name(String);

impl FromStr for Name {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || " -_.".contains(letter));
        if is_plain && name.starts_with(char::is_alphanumeric) && name.chars().count() <= LONGEST_NAME {
            return Ok(Self(name));
        }
        Err(format!("a topic's name is up to {LONGEST_NAME} letters, digits, spaces, `-`, `_` and `.`"))
    }
}

impl Name {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// How many false alarms are as bad as one miss.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Cost(f32);

impl Cost {
    pub const STEPS: [Self; 5] = [Self(0.1), Self(0.3), Self(1.0), Self(3.0), Self(10.0)];
}

impl Default for Cost {
    fn default() -> Self {
        Self(1.0)
    }
}

impl FromStr for Cost {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let cost = text.trim().parse().ok().filter(|cost| (0.05..=20.0).contains(cost));
        cost.map(Self).ok_or_else(|| "the cost of a miss is a number from 0.05 to 20".into())
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

/// The score of each document, from a model that was fitted without it.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Trial {
    pub like: Vec<(String, f32)>,
    pub unlike: Vec<f32>,
    pub background: Vec<f32>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Profile {
    pub name: Name,
    pub cost: Cost,
    pub learned_at: Timestamp,
    /// Who first learned it.
    pub learned_by: String,
    pub corrections: usize,
    /// Those that it relies on most, first.
    pub words: Vec<String>,
    pub(super) trial: Trial,
    pub(super) model: Model,
    /// The fingerprints of each document.
    pub(super) originals: Vec<Vec<u64>>,
}

/// So many mistakes in so many tries.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Mistakes {
    pub count: usize,
    pub of: usize,
}

impl Mistakes {
    pub fn share(self) -> f32 {
        self.count as f32 / self.of.max(1) as f32
    }
}

impl fmt::Display for Mistakes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&if self.of == 0 { "-".into() } else { format!("{} of {}", self.count, self.of) })
    }
}

/// What cross-validation gives at one cost.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Quality {
    pub cost: Cost,
    pub misses: Mistakes,
    /// Among the documents that were given as unlike.
    pub false_alarms: Mistakes,
    /// Among the passages of the built-in background.
    pub background_alarms: Mistakes,
}

impl Profile {
    /// The score that a passage has to beat.
    pub(super) fn threshold(&self, cost: Cost) -> f32 {
        // With few of the organisation's other documents to go by, some of its everyday words will have been learned.
        let doubt = 1.0 - self.trial.unlike.len().min(ENOUGH_UNLIKE) as f32 / ENOUGH_UNLIKE as f32;
        (-0.2 + 0.15 * doubt - 0.2 * cost.0.ln()).max(self.model.bias + 0.15)
    }

    pub fn quality_at(&self, cost: Cost) -> Quality {
        let threshold = self.threshold(cost);
        let alarms = |scores: &[f32]| Mistakes {
            count: scores.iter().filter(|&&score| score > threshold).count(),
            of: scores.len(),
        };
        Quality {
            cost,
            misses: Mistakes { count: self.missed_at(cost).count(), of: self.trial.like.len() },
            false_alarms: alarms(&self.trial.unlike),
            background_alarms: alarms(&self.trial.background),
        }
    }

    pub fn quality(&self) -> Quality {
        self.quality_at(self.cost)
    }

    /// At the usual costs and at its own, in order.
    pub fn trade_offs(&self) -> Vec<Quality> {
        let mut costs = Vec::from_iter(Cost::STEPS.into_iter().filter(|&cost| cost != self.cost).chain([self.cost]));
        costs.sort_by(|one, other| one.0.total_cmp(&other.0));
        costs.into_iter().map(|cost| self.quality_at(cost)).collect()
    }

    fn missed_at(&self, cost: Cost) -> impl Iterator<Item = &str> {
        let threshold = self.threshold(cost);
        self.trial.like.iter().filter(move |(_, score)| *score <= threshold).map(|(source, _)| source.as_str())
    }

    /// The documents that the others do not lead to.
    pub fn missed(&self) -> Vec<&str> {
        self.missed_at(self.cost).collect()
    }

    pub(super) fn is_too_mixed(&self) -> bool {
        let (most, cost) = if self.trial.unlike.len() < ENOUGH_UNLIKE { MOST_MISSED_ALONE } else { MOST_MISSED };
        self.quality_at(cost).misses.share() > most
    }

    /// What its supervisor should know before relying on it.
    pub fn cautions(&self) -> Vec<String> {
        let Quality { misses, false_alarms, .. } = self.quality_at(Cost::default());
        let cautions = [
            (misses.of < 20, format!("{} documents are few. With 20 to 30 it will miss less.", misses.of)),
            (
                self.quality().misses.share() > 0.25,
                "It misses many. If the documents are mixed, leave out those that are on something else, or learn two \
                 topics. If the subject is just broad, raise the cost of a miss."
                    .into(),
            ),
            (
                false_alarms.of < ENOUGH_UNLIKE,
                format!(
                    "It has seen {} of your documents on other subjects, so it may rely on words that are ordinary \
                     here. If it does, give it {ENOUGH_UNLIKE} or more that are unlike the topic.",
                    if false_alarms.of == 0 { "none" } else { "few" }
                ),
            ),
            (
                false_alarms.of >= ENOUGH_UNLIKE && false_alarms.share() > 0.02,
                "It raises many false alarms. See whether some of the unlike documents are on the topic after all."
                    .into(),
            ),
        ];
        cautions.into_iter().filter(|(applies, _)| *applies).map(|(_, caution)| caution).collect()
    }
}

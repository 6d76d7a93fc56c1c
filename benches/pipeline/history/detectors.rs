//! The three representations of Liu and others' "AI Lessons Learned from Experiments in Insider Threat Detection", each
//! scored by the distance to near neighbours, and the last once more without its defences.

use tacit::history::{Conduct, DAY, Place, Point, Sent, Settings, Yardstick, points};

const GRAM: usize = 4;
const WINDOW: usize = 10;
const KINDS: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub enum Detector {
    Grams,
    Histograms,
    /// The shipped one.
    Parameters,
    /// Euclidean distance to the sender's own past, all of it.
    Undefended,
}

type Vector = [f32; KINDS];

/// What the paper's system call's name is: where a message goes, whether it has facts, and whether it has bulk.
fn kind(sent: &Sent) -> usize {
    let (conduct, place) = (sent.conduct.unwrap(), sent.to.iter().map(|to| to.place).max().unwrap());
    place as usize * 4
        + usize::from(conduct.owners > 0) * 2
        + usize::from(conduct.kilobytes >= 16 || conduct.closed > 0)
}

fn parameters(sent: &Sent) -> [f32; 9] {
    let Conduct { owners, attributes, kilobytes, closed, hour } = sent.conduct.unwrap();
    let at = |place| sent.to.iter().filter(|to| to.place == place).count() as u32;
    let counts = [owners, attributes, kilobytes, closed, at(Place::Inside), at(Place::Outside), at(Place::Personal)];
    let [a, b, c, d, e, f, g] = counts.map(|count| (1.0 + count as f32).log2());
    let (sine, cosine) = (f32::from(hour) * std::f32::consts::TAU / 24.0).sin_cos();
    [a, b, c, d, e, f, g, sine, cosine]
}

fn ranked(distances: impl Iterator<Item = f32>, rank: usize) -> f32 {
    let mut all = Vec::from_iter(distances);
    if all.len() < rank { 0.0 } else { *all.select_nth_unstable_by(rank - 1, f32::total_cmp).1 }
}

/// A stream as each detector sees it.
pub struct Represented {
    vectors: [Vec<Vector>; 3],
    points: Vec<Point>,
}

impl Represented {
    pub fn of(stream: &[Sent]) -> Self {
        let kinds = Vec::from_iter(stream.iter().map(kind));
        let (mut grams, mut histograms, mut plain) = (Vec::new(), Vec::new(), Vec::new());
        for (number, sent) in stream.iter().enumerate() {
            let [mut gram, mut histogram, mut raw] = [[0.0; KINDS]; 3];
            let latest = || kinds[..=number].iter().rev();
            gram.iter_mut().zip(latest().take(GRAM)).for_each(|(slot, &kind)| *slot = kind as f32);
            latest().take(WINDOW).for_each(|&kind| histogram[kind] += 1.0);
            raw.iter_mut().zip(parameters(sent)).for_each(|(slot, value)| *slot = value);
            grams.push(gram);
            histograms.push(histogram);
            plain.push(raw);
        }
        Self { vectors: [grams, histograms, plain], points: points(stream).into_iter().map(|(_, it)| it).collect() }
    }
}

impl Detector {
    pub fn name(self) -> &'static str {
        match self {
            Self::Grams => "n-grams",
            Self::Histograms => "Histograms",
            Self::Parameters => "Parameters",
            Self::Undefended => "Parameters, undefended",
        }
    }

    /// Each event from the one at `since` on that is `wanted`, with its score.
    pub fn scores<'a>(
        self,
        stream: &'a [Sent],
        peers: &[&Represented],
        since: i64,
        wanted: impl Fn(&Sent) -> bool,
    ) -> Vec<(&'a Sent, f32)> {
        let first = stream.partition_point(|sent| sent.at < since);
        let end = stream.iter().rposition(&wanted).map_or(first, |last| last + 1).max(first);
        let which = match self {
            Self::Grams => 0,
            Self::Histograms => 1,
            Self::Undefended => 2,
            Self::Parameters => {
                let peers = peers.iter().map(|peer| &peer.points[..]).collect();
                let limit = Settings::default().unusual_distance.0;
                let oddities =
                    Yardstick { peers, ..Yardstick::default() }.measure(&points(&stream[..end]), since, limit);
                let scored = stream[first..].iter().zip(oddities).map(|(sent, oddity)| (sent, oddity.distance));
                return scored.filter(|(sent, _)| wanted(sent)).collect();
            }
        };
        let own = &Represented::of(stream).vectors[which];
        let score = |number: usize| {
            let apart = |other: &Vector| {
                let differences = own[number].iter().zip(other).map(|(one, other)| (one - other).powi(2));
                differences.map(|square| if self == Self::Grams { square.min(1.0) } else { square }).sum::<f32>()
            };
            if self == Self::Undefended {
                return ranked(own[..number].iter().map(apart), 3);
            }
            let before = stream.partition_point(|sent| sent.at <= stream[number].at - DAY);
            let of_each = peers.iter().map(|peer| ranked(peer.vectors[which].iter().map(apart), 1));
            ranked(own[..before].iter().map(apart), 3) + ranked(of_each, 2)
        };
        (first..end).filter(|&number| wanted(&stream[number])).map(|number| (&stream[number], score(number))).collect()
    }
}

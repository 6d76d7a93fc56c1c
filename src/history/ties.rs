//! One walk over a sender's past, which finds how each of their contacts is tied to the message in hand.
//!
//! Age is counted in messages, so that a holiday, or an archive that ends years ago, makes nobody a stranger.

use foldhash::HashMap;

use super::sent::{Contact, MOST_WORDS, Print, Sent, Wording};

/// By these ages a message has lost half its weight.
const HALF_LIVES: [f32; 2] = [15.0, 120.0];

#[derive(Debug, Default, Clone, Copy)]
pub struct Tie {
    pub contact: Contact,
    pub count: f32,
    /// How many messages were sent since the last to them.
    pub age: f32,
    /// Messages to them, each weighed by its age.
    pub lately: [f32; 2],
    /// Those that went to nobody else.
    pub alone: f32,
    /// Over messages to them, the share of this one's other recipients who had it too: in sum, and at most.
    pub together: f32,
    pub closest_group: f32,
    /// How like this one's words were those of messages to them: in sum, and at most.
    pub alike: f32,
    pub most_alike: f32,
    pub same_subject: f32,
    pub same_greeting: f32,
}

pub struct Ties {
    /// The message's own recipients first, in their order.
    pub all: Vec<Tie>,
    /// The sums over all messages, whoever had them.
    pub total: Tie,
    /// For each recipient, how closely the others alone match those of some past message.
    pub group_without: Vec<f32>,
    /// The share of the latest recipients who were new.
    pub novelty: f32,
}

impl Ties {
    /// `past` is oldest first. No contact is twice in `to`.
    pub fn of(past: &[Sent], to: &[Contact], wording: &Wording) -> Self {
        let untied = |&contact: &Contact| Tie { contact, age: past.len() as f32, ..Tie::default() };
        let mut all: Vec<_> = to.iter().map(untied).collect();
        let mut numbers: HashMap<_, _> = to.iter().enumerate().map(|(number, to)| (to.id, number)).collect();
        let (mut total, mut group_without, mut novelty) = (Tie::default(), vec![0.0f32; to.len()], [0.0, 1.0]);
        let fading = HALF_LIVES.map(|half| 0.5f32.powf(1.0 / half));
        let mut had = Vec::new();
        for ((index, sent), likeness) in past.iter().enumerate().zip(likenesses(past, &wording.words)) {
            had.clear();
            had.extend(sent.to.iter().map(|contact| {
                *numbers.entry(contact.id).or_insert_with(|| {
                    all.push(untied(contact));
                    all.len() - 1
                })
            }));
            let age = past.len() - 1 - index;
            let matches = |one: Print, other| f32::from(one != 0 && one == other);
            let shared = had.iter().filter(|&&number| number < to.len()).count();
            let one = Tie {
                count: 1.0,
                age: age as f32,
                lately: fading.map(|rate| rate.powi(age.min(1000) as i32)),
                alone: f32::from(had.len() == 1),
                together: shared as f32,
                alike: likeness.powi(3),
                most_alike: likeness,
                same_subject: matches(sent.wording.subject, wording.subject),
                same_greeting: matches(sent.wording.greeting, wording.greeting),
                ..Tie::default()
            };
            total.add(&one);
            let new = had.iter().filter(|&&number| all[number].count == 0.0).count() as f32 / had.len().max(1) as f32;
            novelty = [novelty[0] * 0.98 + new, novelty[1] * 0.98 + 1.0];
            for &number in &had {
                let is_here = usize::from(number < to.len());
                let (others, together) = (to.len() - is_here, shared - is_here);
                let closest_group = overlap(together, others, had.len() - 1);
                all[number].add(&Tie { together: together as f32 / others.max(1) as f32, closest_group, ..one });
            }
            if shared > 0 {
                let closeness = overlap(shared, to.len() - 1, had.len());
                let absent = group_without.iter_mut().enumerate().filter(|(number, _)| !had.contains(number));
                absent.for_each(|(_, best)| *best = best.max(closeness));
            }
        }
        Self { all, total, group_without, novelty: novelty[0] / novelty[1] }
    }
}

impl Tie {
    fn add(&mut self, later: &Self) {
        self.count += later.count;
        self.age = later.age;
        self.lately = [self.lately[0] + later.lately[0], self.lately[1] + later.lately[1]];
        self.alone += later.alone;
        self.together += later.together;
        self.closest_group = self.closest_group.max(later.closest_group);
        self.alike += later.alike;
        self.most_alike = self.most_alike.max(later.most_alike);
        self.same_subject += later.same_subject;
        self.same_greeting += later.same_greeting;
    }
}

/// Jaccard's index of two sets of these sizes.
fn overlap(shared: usize, one: usize, other: usize) -> f32 {
    shared as f32 / (one + other).saturating_sub(shared).max(1) as f32
}

/// For each past message, the share of these words that it had, where a rarer word counts for more.
fn likenesses(past: &[Sent], words: &[Print]) -> impl Iterator<Item = f32> {
    const SLOTS: usize = 4096;
    // Of two words that meet in a slot, the earlier is lost.
    let mut slots = [0u8; SLOTS];
    let mut prints = [0; MOST_WORDS + 1];
    for (bit, &word) in (1..).zip(words.iter().take(MOST_WORDS)) {
        (slots[word as usize % SLOTS], prints[usize::from(bit)]) = (bit, word);
    }
    let bit_of = |&word: &Print| {
        let bit = slots[word as usize % SLOTS];
        u64::from(prints[usize::from(bit)] == word) << bit
    };
    let masks: Vec<_> =
        past.iter().map(|sent| sent.wording.words.iter().map(bit_of).fold(0, |all, bit| all | bit)).collect();
    let mut counts = [0.0f32; MOST_WORDS + 1];
    masks.iter().flat_map(|&mask| bits(mask)).for_each(|bit| counts[bit] += 1.0);
    let weights = counts.map(|count| ((past.len() as f32 + 2.0) / (count + 1.0)).ln().powi(2));
    let sum = move |mask| bits(mask).map(|bit| weights[bit]).sum::<f32>();
    let whole = sum(words.iter().map(bit_of).fold(0, |all, bit| all | bit)) + 20.0;
    masks.into_iter().map(move |mask| sum(mask) / whole)
}

fn bits(mask: u64) -> impl Iterator<Item = usize> {
    let rest = std::iter::successors(Some(mask), |&mask| Some(mask & mask.wrapping_sub(1)));
    rest.take_while(|&mask| mask != 0).map(|mask| mask.trailing_zeros() as usize)
}

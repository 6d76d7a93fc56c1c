//! Finds a passage that was copied from an example, by fingerprints of every four words in a row.

use hashbrown::HashTable;

const SHINGLE: usize = 4;
/// A copy has this many words that stand in shingles of one document...
const FEWEST_COPIED: usize = 24;
/// ...with no more than this many other words between two of them.
const WIDEST_GAP: usize = 16;
/// The low bits of an entry name its document, and the rest are its fingerprint.
const DOCUMENT: u64 = (1 << 22) - 1;

/// The fingerprint of some words in a row.
#[inline]
pub fn print(words: &[u64]) -> u64 {
    words.iter().fold(0, |print: u64, word| print.rotate_left(13) ^ word)
}

/// The fingerprint of each shingle of these words.
pub fn prints(words: &[u64]) -> impl Iterator<Item = u64> {
    words.windows(SHINGLE).map(print)
}

/// The fingerprints of all the documents of all topics.
#[derive(Default)]
pub struct Originals {
    entries: HashTable<u64>,
    /// By document.
    topics: Vec<usize>,
}

/// The table takes its buckets from the low bits of a hash and its tags from the high ones.
fn hash(entry: u64) -> u64 {
    entry & !DOCUMENT | entry >> DOCUMENT.count_ones() & DOCUMENT
}

impl Originals {
    /// Takes the documents of each topic in turn.
    pub fn new<'a>(topics: impl Iterator<Item = &'a [Vec<u64>]> + Clone) -> Self {
        let entries = HashTable::with_capacity(topics.clone().flatten().map(Vec::len).sum());
        let mut all = Self { entries, topics: Vec::new() };
        for (topic, prints) in topics.enumerate().flat_map(|(at, documents)| documents.iter().map(move |it| (at, it))) {
            let document = all.topics.len() as u64 & DOCUMENT;
            all.topics.push(topic);
            for print in prints {
                all.entries.insert_unique(hash(*print), print & !DOCUMENT | document, |&entry| hash(entry));
            }
        }
        all
    }

    pub fn tracer(&self) -> Tracer<'_> {
        Tracer { originals: self, last: [0; SHINGLE], position: 0, runs: Vec::new() }
    }
}

/// Shingles of one document that follow one another closely.
struct Run {
    document: usize,
    end: usize,
    copied: usize,
    /// The latest, so that a phrase that is said over and over counts once.
    prints: [u64; FEWEST_COPIED / 2],
}

/// Follows one stream of words.
pub struct Tracer<'a> {
    originals: &'a Originals,
    last: [u64; SHINGLE],
    position: usize,
    runs: Vec<Run>,
}

impl Tracer<'_> {
    /// Every shingle of a document is known, so it is enough to look up every other one of a message.
    #[inline]
    pub fn push(&mut self, word: u64, mut found: impl FnMut(usize)) {
        self.last = [self.last[1], self.last[2], self.last[3], word];
        self.position += 1;
        if self.position % 2 == 1 {
            return;
        }
        let (print, originals) = (print(&self.last), self.originals);
        for entry in originals.entries.iter_hash(hash(print)).filter(|&&entry| (entry ^ print) <= DOCUMENT) {
            let document = (entry & DOCUMENT) as usize;
            if self.extend(document, print) >= FEWEST_COPIED {
                found(originals.topics[document]);
            }
        }
    }

    /// Gives how many words of the document's run are now copied.
    #[cold]
    fn extend(&mut self, document: usize, print: u64) -> usize {
        let position = self.position;
        self.runs.retain(|run| position - run.end <= WIDEST_GAP + SHINGLE);
        let at = self.runs.iter().position(|run| run.document == document).unwrap_or_else(|| {
            self.runs.push(Run { document, end: 0, copied: 0, prints: Default::default() });
            self.runs.len() - 1
        });
        let run = &mut self.runs[at];
        if !run.prints.contains(&print) {
            run.prints.rotate_right(1);
            run.prints[0] = print;
            run.copied += SHINGLE.min(position - run.end);
            run.end = position;
        }
        run.copied
    }
}

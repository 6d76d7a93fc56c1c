//! The built-in background: ordinary mail and business prose, which no topic should match. Only learning reads it.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

use super::copies::{print, prints};
use super::example::Bag;
use super::passage::{LENGTH, words};
use crate::stock;

const BUSINESS: &str = include_str!("../../corpus/background/business.txt");
const NOTICES: &str = include_str!("../../corpus/background/notices.txt");

/// A disclaimer is so many words in a row...
const NOTICE: usize = 16;
/// ...of which so many follow the word before as they do in a known one.
const FAMILIAR: usize = 11;

pub static BACKGROUND: LazyLock<Background> = LazyLock::new(Background::read);

pub struct Background {
    pub passages: Vec<Bag>,
    /// The share of passages that have each word.
    rates: HashMap<u64, f32>,
    prints: HashSet<u64>,
    notice_pairs: HashSet<u64>,
}

pub fn keys(text: &str) -> Vec<u64> {
    words(text).map(|word| word.key).collect()
}

/// The subjects and bodies of a file of training mail, without its labels.
fn plain_mail(file: &str) -> impl Iterator<Item = u64> {
    let messages = file.split("\n=== ").skip(1).filter_map(|message| Some(message.split_once('|')?.1));
    let pieces = messages.flat_map(|message| message.split("}}"));
    pieces.flat_map(|piece| words(piece.rsplit_once("{{").map_or(piece, |(before, _)| before))).map(|word| word.key)
}

impl Background {
    fn read() -> Self {
        let mail: Vec<_> = stock::mail().flat_map(|source| plain_mail(&source.text).collect::<Vec<_>>()).collect();
        let [business, notices] = [BUSINESS, NOTICES].map(keys);
        let (mut passages, mut rates) = (Vec::new(), HashMap::default());
        // The mail is far longer but dwells on marks, pay and health, so the two count alike.
        for text in [&mail, &business] {
            let bags: Vec<_> = text.chunks(LENGTH).map(Bag::of).collect();
            for (word, _) in bags.iter().flat_map(|bag| &bag.counts) {
                *rates.entry(*word).or_default() += 0.5 / bags.len() as f32;
            }
            passages.extend(bags);
        }
        Self {
            passages,
            rates,
            prints: [&mail, &business, &notices].into_iter().flat_map(|text| prints(text)).collect(),
            notice_pairs: notices.windows(2).map(print).collect(),
        }
    }

    pub fn rate(&self, word: u64) -> f32 {
        self.rates.get(&word).copied().unwrap_or_default()
    }

    pub fn has_print(&self, print: u64) -> bool {
        self.prints.contains(&print)
    }

    /// No two disclaimers are the same, but all are made of the same phrases.
    pub fn without_notices(&self, words: &[u64]) -> Vec<u64> {
        let familiar: Vec<_> = words.windows(2).map(|pair| self.notice_pairs.contains(&print(pair))).collect();
        let mut is_notice = vec![false; words.len()];
        for (at, run) in familiar.windows(NOTICE).enumerate() {
            if run.iter().filter(|&&known| known).count() >= FAMILIAR {
                is_notice[at..=at + NOTICE].fill(true);
            }
        }
        words.iter().zip(is_notice).filter(|(_, is_notice)| !is_notice).map(|(word, _)| *word).collect()
    }
}

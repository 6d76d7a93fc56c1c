//! Puts wrong recipients into real mail, fits the network of `surprise` to find them, and measures it on senders whom
//! the fit never saw. With `TACIT_WRITE` set, it writes `corpus/surprise.bin`.

use std::collections::BTreeSet;

use fastrand::Rng;
use tacit::history::{MOST_MESSAGES, Network, SHIPPED_WEIGHTS, Salt, Sent, doubts_by, evidence, mistypings};

use super::enron::{self, Mail, Stream};
use super::fit::{Example, fit};
use super::share;

const FOLDS: usize = 4;
const NETWORKS: usize = 3;
/// How often each message is used, each time with another past and another slip or none.
const DRAWS: usize = 16;
/// That of the stock rule.
const THRESHOLD: f32 = 0.9;

#[derive(Clone, Copy, PartialEq)]
enum Slip {
    Added,
    Swapped,
    Stranger,
    Mistyped,
}

const SLIPS: [(Slip, &str, usize); 4] = [
    (Slip::Added, "A contact whom autocomplete offers is added", 8),
    (Slip::Swapped, "Such a contact takes a recipient's place", 8),
    (Slip::Stranger, "A look-alike who was never written to does", 3),
    (Slip::Mistyped, "An address is mistyped", 1),
];

struct Sender<'a> {
    stream: &'a Stream,
    sent: Vec<Sent>,
    fold: usize,
    /// How many messages are not late.
    early: usize,
    /// Each contact, with the number of the first message to them.
    book: Vec<(&'a str, usize)>,
}

struct Trial<'a> {
    senders: Vec<Sender<'a>>,
    everyone: Vec<&'a str>,
    salt: Salt,
}

impl<'a> Sender<'a> {
    fn new(number: usize, stream: &'a Stream, salt: &Salt) -> Self {
        let mut seen = BTreeSet::new();
        let all = stream
            .mail
            .iter()
            .zip(0..)
            .flat_map(|(mail, at)| mail.envelope.recipients.iter().map(move |to| (&**to, at)));
        Self {
            stream,
            sent: stream.mail.iter().map(|mail| mail.sent(salt)).collect(),
            fold: stream.owner.unwrap_or(number) % FOLDS,
            early: stream.mail.iter().take_while(|mail| !mail.is_late).count(),
            book: all.filter(|&(to, _)| seen.insert(to)).collect(),
        }
    }

    fn past(&self, known: usize) -> &[Sent] {
        &self.sent[known.saturating_sub(MOST_MESSAGES)..known]
    }
}

/// One of those that share the most of their first three letters with the address.
fn offer(meant: &str, among: &[&str], rng: &mut Rng) -> Option<String> {
    (0..=3).rev().find_map(|letters| {
        let offers: Vec<_> = among.iter().filter(|it| it.get(..letters) == meant.get(..letters)).collect();
        rng.choice(offers).map(|address| address.to_string())
    })
}

impl<'a> Trial<'a> {
    fn new(streams: &'a [Stream]) -> Self {
        let salt = enron::salt();
        let senders = streams.iter().enumerate().map(|(number, stream)| Sender::new(number, stream, &salt));
        // Newsletters reach these mailboxes at one address, and show nothing of how people choose recipients.
        let senders: Vec<_> = senders.filter(|sender| sender.sent.len() >= 15 && sender.book.len() >= 8).collect();
        let everyone: BTreeSet<_> = senders.iter().flat_map(|sender| &sender.book).map(|&(to, _)| to).collect();
        Self { senders, everyone: everyone.into_iter().collect(), salt }
    }

    /// The recipients with the wrong one last, given the sender's first `known` messages.
    fn slip(&self, sender: &Sender<'_>, mail: &Mail, known: usize, slip: Slip, rng: &mut Rng) -> Option<Vec<String>> {
        let mut to = mail.envelope.recipients.clone();
        let meant = rng.usize(..to.len());
        let book: Vec<_> = sender.book.iter().filter(|&&(_, first)| first < known).map(|&(to, _)| to).collect();
        let is_absent = |address: &&str| to.iter().all(|to| to != address);
        let wrong = match slip {
            Slip::Added | Slip::Swapped => offer(&to[meant], &Vec::from_iter(book.into_iter().filter(is_absent)), rng)?,
            _ if !book.contains(&&*to[meant]) => return None,
            Slip::Stranger => {
                let alike = self.everyone.iter().copied().filter(|other| other.get(..2) == to[meant].get(..2));
                offer(&to[meant], &Vec::from_iter(alike.filter(is_absent).filter(|it| !book.contains(it))), rng)?
            }
            Slip::Mistyped => {
                let is_address = |typed: &String| typed.contains('@') && is_absent(&typed.as_str());
                rng.choice(Vec::from_iter(mistypings(&to[meant]).flat_map(String::from_utf8).filter(is_address)))?
            }
        };
        if slip != Slip::Added {
            to.remove(meant);
        }
        to.push(wrong);
        Some(to)
    }

    /// From early mail alone. Half have a past that is up to date, and half one that ended some time before.
    fn examples(&self, sender: &Sender<'_>, rng: &mut Rng) -> Vec<Example> {
        let kinds: Vec<_> = SLIPS.iter().flat_map(|&(slip, _, share)| std::iter::repeat_n(slip, share)).collect();
        let draws = if sender.stream.owner.is_some() { DRAWS } else { DRAWS / 4 };
        let example = |number: usize| {
            let mail = Some(&sender.stream.mail[number]).filter(|mail| mail.envelope.recipients.len() <= 40)?;
            let known = if rng.bool() { number } else { rng.usize(number / 2..=number) };
            let slip = rng.choice(&kinds).copied().filter(|_| rng.bool());
            let to =
                slip.map_or(Some(mail.envelope.recipients.clone()), |it| self.slip(sender, mail, known, it, rng))?;
            let evidence = evidence(sender.past(known), &mail.letter(&to), &self.salt);
            let recipients = evidence.into_iter().map(|evidence| evidence.features).collect();
            Some(Example { recipients, wrong: slip.map(|_| to.len() - 1) })
        };
        (2..sender.early).flat_map(|number| std::iter::repeat_n(number, draws)).filter_map(example).collect()
    }

    /// Each late message of a sent folder, with the networks that never saw its sender.
    fn measure(&self, by_fold: &[Vec<Network>], is_fresh: bool) {
        let (mut rng, mut usual, mut slipped) = (Rng::with_seed(2), Vec::new(), SLIPS.map(|_| Vec::new()));
        for sender in self.senders.iter().filter(|sender| sender.stream.owner.is_some() && sender.early >= 70) {
            for (number, mail) in sender.stream.mail.iter().enumerate().skip(sender.early) {
                let known = if is_fresh { number } else { sender.early };
                let surprises = |to: &[String]| {
                    let doubts = doubts_by(&by_fold[sender.fold], sender.past(known), &mail.letter(to), &self.salt);
                    Vec::from_iter(doubts.iter().map(|doubt| doubt.surprise))
                };
                usual.push(surprises(&mail.envelope.recipients).into_iter().fold(0.0, f32::max));
                for (&(slip, ..), all) in SLIPS.iter().zip(&mut slipped) {
                    all.extend(self.slip(sender, mail, known, slip, &mut rng).map(|to| surprises(&to)));
                }
            }
        }
        usual.sort_by(f32::total_cmp);
        let one_percent = usual[usual.len() * 99 / 100];
        let past = if is_fresh { "is up to date" } else { "ends before them" };
        let alarms = share(&usual, |&surprise| surprise > THRESHOLD);
        println!("{} messages, with a history that {past}: {alarms} are over {THRESHOLD} as sent.\n", usual.len());
        println!("| Slip | Ranked first | Caught at 1% false alarms | Over {THRESHOLD} |\n| --- | --: | --: | --: |");
        for ((_, name, _), all) in SLIPS.iter().zip(slipped) {
            let contested = Vec::from_iter(all.iter().filter_map(|it| it.split_last()).filter(|it| !it.1.is_empty()));
            let first = share(&contested, |(wrong, others)| others.iter().all(|other| other < wrong));
            let [caught, over] = [one_percent, THRESHOLD].map(|limit| share(&all, |it| it[it.len() - 1] > limit));
            println!("| {name} | {first} | {caught} | {over} |");
        }
        println!();
    }
}

pub fn run() {
    let Some(streams) = enron::streams() else { return };
    let (trial, mut rng) = (Trial::new(&streams), Rng::with_seed(3));
    let examples: Vec<_> = trial.senders.iter().map(|sender| (sender.fold, trial.examples(sender, &mut rng))).collect();
    let mut fit_without = |fold| {
        let seen: Vec<_> = examples.iter().filter(|(of, _)| Some(*of) != fold).flat_map(|(_, some)| some).collect();
        Vec::from_iter((0..NETWORKS).map(|_| fit(&seen, &mut rng)))
    };
    let mut whole = fit_without(None);
    let weights = Vec::from_iter(whole.iter_mut().flat_map(Network::weights).flat_map(|weight| weight.to_le_bytes()));
    let verdict = if weights == SHIPPED_WEIGHTS { "the same as" } else { "other than" };
    println!("Fitted to {} senders, the weights are {verdict} the shipped ones.\n", trial.senders.len());
    super::write_if_asked("corpus/surprise.bin", &weights);
    let by_fold: Vec<_> = (0..FOLDS).map(|fold| fit_without(Some(fold))).collect();
    trial.measure(&by_fold, false);
    trial.measure(&by_fold, true);
}

//! Puts thefts and their innocent twins into real senders' streams, and measures each way of finding them. With
//! `TACIT_WRITE` set, it writes `docs/roc.svg`.

use fastrand::Rng;
use jiff::Timestamp;
use tacit::history::{MOST_MESSAGES, Seen, Sent, Settings};
use tacit::screen::{Context, Snapshot, screen};

use super::detectors::{Detector, Represented};
use super::enron::{self, Stream};
use super::roc::{Curve, picture};
use super::scenarios::{Act, EVASION, REAL, Scenario, THEFT, TWIN, flood, make_common, scenarios};
use super::share;

/// Of each scenario for each sender.
const RUNS: usize = 4;
/// Each twin comes once in so many real messages.
const TWIN_EVERY: usize = 200;
const REPRESENTATIONS: [Detector; 3] = [Detector::Grams, Detector::Histograms, Detector::Parameters];

fn merged(stream: &[Sent], more: impl IntoIterator<Item = Sent>) -> Vec<Sent> {
    let mut all = Vec::from_iter(stream.iter().cloned().chain(more));
    all.sort_by_key(|sent| sent.at);
    all
}

/// The sender's latest mail as the milter would have learned it, with the twins in it.
fn innocent(stream: &Stream, snapshot: &Snapshot, rng: &mut Rng) -> Vec<Sent> {
    let learn = |mail: &enron::Mail| {
        let report = screen(snapshot, &mail.envelope, mail.reading.clone(), &Context::now());
        let seen = Seen { snapshot, envelope: &mail.envelope, report: &report };
        let lesson = seen.lesson(&enron::salt(), Timestamp::from_second(mail.at).unwrap(), true)?;
        Some(Sent { identity: REAL, ..lesson.delivered_to(|_| true).1 })
    };
    let real = merged(&[], stream.mail.iter().filter_map(learn));
    let mut twins = Vec::new();
    for (scenario, identity) in scenarios().iter().zip(TWIN..) {
        for _ in 0..real.len().div_ceil(TWIN_EVERY) {
            twins.extend(scenario.twin.events(&real[..rng.usize(20..real.len())], identity, rng));
        }
    }
    let mut all = merged(&real, twins);
    all.split_off(all.len().saturating_sub(MOST_MESSAGES))
}

/// One theft by one sender.
struct Run {
    scenario: usize,
    sender: usize,
    /// How many of their events come before it.
    after: usize,
    theft: Vec<Sent>,
}

struct Company {
    streams: Vec<Vec<Sent>>,
    represented: Vec<Represented>,
}

impl Company {
    fn peers(&self, sender: usize) -> Vec<&Represented> {
        self.represented.iter().enumerate().filter(|&(other, _)| other != sender).map(|(_, peer)| peer).collect()
    }

    /// Each with what it is. The first quarter of a stream is only a past.
    fn innocent_scores(&self, detector: Detector) -> Vec<(u64, f32)> {
        let of_sender = |(sender, stream): (usize, &Vec<Sent>)| {
            let scores = detector.scores(stream, &self.peers(sender), stream[stream.len() / 4].at, |_| true);
            Vec::from_iter(scores.into_iter().map(|(sent, score)| (sent.identity, score)))
        };
        self.streams.iter().enumerate().flat_map(of_sender).collect()
    }

    fn run(&self, scenario: usize, act: &Act, sender: usize, rng: &mut Rng) -> Run {
        let stream = &self.streams[sender];
        let after = rng.usize(stream.len() / 2..stream.len());
        let mut theft = act.events(&stream[..after], THEFT, rng);
        // Under 1% even of the thief's own events.
        theft.truncate((stream.len() - 1) / 100);
        Run { scenario, sender, after, theft }
    }

    /// Of the theft's events and of the evasion's.
    fn scores(&self, detector: Detector, run: &Run, evasion: &[Sent]) -> [Vec<f32>; 2] {
        let added = || run.theft.iter().chain(evasion);
        let (stream, since) = (merged(&self.streams[run.sender], added().cloned()), added().map(|sent| sent.at).min());
        let is_added = |sent: &Sent| matches!(sent.identity, THEFT | EVASION);
        let scores = detector.scores(&stream, &self.peers(run.sender), since.unwrap(), is_added);
        [THEFT, EVASION].map(|wanted| scores.iter().filter(|it| it.0.identity == wanted).map(|it| it.1).collect())
    }
}

fn highest(scores: &[f32]) -> f32 {
    scores.iter().copied().fold(0.0, f32::max)
}

fn scores_of(innocent: &[(u64, f32)], wanted: impl Fn(u64) -> bool) -> Vec<f32> {
    innocent.iter().filter(|it| wanted(it.0)).map(|it| it.1).collect()
}

fn compare_representations(company: &Company, runs: &[Run], scenarios: &[Scenario]) {
    let limit = Settings::default().unusual_distance.0;
    let (mut curves, mut rows) = (Vec::new(), vec![String::new(); scenarios.len()]);
    println!(
        "| Representation | AUC | Against the twins alone | Caught at 1% false alarms |\n| --- | --: | --: | --: |"
    );
    for detector in REPRESENTATIONS {
        let innocent = company.innocent_scores(detector);
        let (all, twins) = (scores_of(&innocent, |_| true), scores_of(&innocent, |what| what >= TWIN));
        let guilty =
            Vec::from_iter(runs.iter().map(|run| (run.scenario, company.scores(detector, run, &[])[0].clone())));
        for (number, row) in rows.iter_mut().enumerate() {
            let own = Vec::from_iter(guilty.iter().filter(|it| it.0 == number).map(|it| it.1.clone()));
            *row += &format!(" {:.3} |", Curve::of(&all, &own.concat()).area());
            if detector == Detector::Parameters {
                let twin = scores_of(&innocent, |what| what == TWIN + number as u64);
                let (found, wronged) = (share(&own, |run| highest(run) >= limit), share(&twin, |&it| it >= limit));
                *row += &format!(" {found} | {wronged} |");
            }
        }
        let guilty = Vec::from_iter(guilty.into_iter().flat_map(|(_, scores)| scores));
        let (curve, of_twins) = (Curve::of(&all, &guilty), Curve::of(&twins, &guilty).area());
        println!(
            "| {} | {:.3} | {of_twins:.3} | {:.0}% |",
            detector.name(),
            curve.area(),
            100.0 * curve.caught_at(0.01)
        );
        if detector == Detector::Parameters {
            let real = scores_of(&innocent, |what| what == REAL);
            let over = share(&real, |&score| score >= limit);
            println!(
                "\n{} real, {} twin and {} guilty events. {over} of the real reach {limit}.",
                real.len(),
                twins.len(),
                guilty.len()
            );
        }
        curves.push((detector.name(), curve));
    }
    super::write_if_asked("docs/roc.svg", picture(&curves).as_bytes());
    println!("\n| Theft | Its twin | n-grams | Histograms | Parameters | Thefts found | Twins' events flagged |");
    println!("| --- | --- | --: | --: | --: | --: | --: |");
    scenarios.iter().zip(rows).for_each(|(it, row)| println!("| {} | {} |{row}", it.name, it.twin_name));
}

fn try_evasions(company: &Company, runs: &[Run]) {
    println!(
        "\n| Detector | Thefts found at 1% false alarms | After being made common | In the first ten, amid a flood |"
    );
    println!("| --- | --: | --: | --: |");
    for detector in [Detector::Undefended, Detector::Parameters] {
        let mut innocent = scores_of(&company.innocent_scores(detector), |_| true);
        innocent.sort_by(f32::total_cmp);
        let limit = innocent[innocent.len() * 99 / 100];
        let is_found = |run: &Run, evasion: &[Sent]| highest(&company.scores(detector, run, evasion)[0]) > limit;
        let is_seen = |run: &Run| {
            let flood = flood(&company.streams[run.sender][..run.after], &mut Rng::with_seed(run.after as u64));
            let [theft, flood] = company.scores(detector, run, &flood);
            flood.iter().filter(|&&score| score >= highest(&theft)).count() < 10
        };
        let (plain, common) =
            (share(runs, |run| is_found(run, &[])), share(runs, |run| is_found(run, &make_common(&run.theft))));
        println!("| {} | {plain} | {common} | {} |", detector.name(), share(runs, is_seen));
    }
}

pub fn run() {
    let Some(streams) = enron::streams() else { return };
    let (_folder, _, snapshot) = super::site();
    let (mut rng, scenarios) = (Rng::with_seed(4), scenarios());
    let long = streams.iter().filter(|it| it.owner.is_some() && it.mail.len() >= 150);
    let streams = Vec::from_iter(long.map(|stream| innocent(stream, &snapshot, &mut rng)));
    let company = Company { represented: streams.iter().map(|stream| Represented::of(stream)).collect(), streams };
    let mut runs = Vec::new();
    for (number, Scenario { theft, .. }) in scenarios.iter().enumerate() {
        let senders = (0..company.streams.len()).flat_map(|sender| [sender; RUNS]);
        runs.extend(senders.map(|sender| company.run(number, theft, sender, &mut rng)));
    }
    println!("{} senders, who are one another's peers, and {} thefts.\n", company.streams.len(), runs.len());
    compare_representations(&company, &runs, &scenarios);
    try_evasions(&company, &runs);
}

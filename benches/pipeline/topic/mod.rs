//! How well topics are learned, beside the baselines of the need-to-know paper, and what they cost a message.
//!
//! `TACIT_REUTERS` is a folder with `topics.jsonl` and `background.jsonl`, whose lines have `topics`, `title` and
//! `body`. `TACIT_ENRON` is one with `sent/*.mbox.gz`.

mod baseline;

use std::fs::{self, File};
use std::io::BufReader;
use std::iter::repeat;
use std::path::Path;
use std::time::Instant;

use baseline::Baselines;
use flate2::read::MultiGzDecoder;
use serde::Deserialize;
use tacit::config::Domains;
use tacit::read::mailbox::Mbox;
use tacit::read::{Block, Limits, Reader, Reading};
use tacit::topic::{Charter, Cost, Document, Evidence, Lesson, Profile, Side, Topics};

use crate::median_time;

const THREE: [&str; 3] = ["cocoa", "corn", "dlr"];
const OTHERS: [&str; 10] =
    ["earn", "acq", "trade", "money-fx", "crude", "interest", "grain", "wheat", "oilseed", "soybean"];
const METHODS: [&str; 5] = ["Widrow-Hoff", "kNN (5)", "kNN (15)", "kNN (25)", "tacit"];
const DRAWS: u64 = 10;

struct Story {
    topics: Vec<String>,
    text: String,
    reading: Reading,
}

impl Story {
    fn is_on(&self, topic: &str) -> bool {
        self.topics.iter().any(|own| own == topic)
    }
}

fn stories(folder: &Path, reader: &Reader) -> Vec<Story> {
    #[derive(Deserialize)]
    struct Row {
        topics: Vec<String>,
        title: String,
        body: String,
    }
    let text = ["topics.jsonl", "background.jsonl"].map(|name| fs::read_to_string(folder.join(name)).unwrap());
    let story = |line: &str| {
        let Row { topics, title, body } = serde_json::from_str(line).unwrap();
        let text = format!("{title}\n\n{body}");
        Story { topics, reading: reader.file("story.txt", text.as_bytes()), text }
    };
    text.iter().flat_map(|text| text.lines()).map(story).collect()
}

fn sent_mail(folder: &Path, reader: &Reader) -> Vec<Reading> {
    let files = walkdir::WalkDir::new(folder.join("sent")).min_depth(1).sort_by_file_name().into_iter();
    let open = |file: &Path| Mbox::new(BufReader::new(MultiGzDecoder::new(File::open(file).unwrap())));
    files.flat_map(|file| open(file.unwrap().path())).map(|bytes| reader.message(&bytes.unwrap())).collect()
}

/// Stories in a seeded order, from which those to learn from are taken. The rest are the test.
struct Draw<'a> {
    like: Vec<&'a Story>,
    unlike: Vec<&'a Story>,
    rest: Vec<&'a Story>,
}

impl<'a> Draw<'a> {
    fn new(stories: impl Iterator<Item = &'a Story>, seed: u64, topic: &str, count: usize) -> Self {
        let mut rest: Vec<_> = stories.collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut rest);
        Self { like: rest.extract_if(.., |story| story.is_on(topic)).take(count).collect(), unlike: Vec::new(), rest }
    }

    fn against(mut self, count: usize, wanted: impl Fn(&Story) -> bool) -> Self {
        self.unlike.extend(self.rest.extract_if(.., |story| wanted(story)).take(count));
        self
    }

    /// 25 examples and so many others. Those for the paper's three topics are on none of the three.
    fn usual(stories: &'a [Story], seed: u64, topic: &str, unlike: usize) -> Self {
        let kept_out = if THREE.contains(&topic) { &THREE[..] } else { &[topic] };
        let is_background = |story: &Story| !kept_out.iter().any(|topic| story.is_on(topic));
        Self::new(stories.iter(), seed, topic, 25).against(unlike, is_background)
    }

    /// 25 examples and 200 others, none on the paper's three topics, which are the neighbours of most of the ten.
    fn without_neighbours(stories: &'a [Story], seed: u64, topic: &str) -> Self {
        let is_background = |story: &Story| !THREE.iter().chain([&topic]).any(|topic| story.is_on(topic));
        Self::new(stories.iter(), seed, topic, 25).against(200, is_background)
    }

    /// A refusal counts as a profile that finds nothing.
    fn learn(&self, name: &str) -> Option<Profile> {
        let mut lesson = Lesson::default();
        for (stories, side) in [(&self.like, Side::On), (&self.unlike, Side::Off)] {
            stories.iter().for_each(|story| lesson.add(Document::new("", &story.reading), side));
        }
        let charter = Charter { name: name.parse().unwrap(), cost: Cost::default(), learned_by: String::new() };
        let domains = Domains::try_from(vec!["example.org".to_string()]).unwrap();
        Evidence::default().learn(lesson, charter, &domains).inspect_err(|why| eprintln!("{name}: {why}")).ok()
    }

    /// For each method: F1, recall, and the share of other stories that raise a false alarm.
    fn measure(&self, topic: &str, profile: Option<&Profile>) -> [[f32; 3]; 5] {
        let [like, unlike] = [&self.like, &self.unlike].map(|it| Vec::from_iter(it.iter().map(|it| it.text.as_str())));
        let (baselines, topics) = (Baselines::train(&like, &unlike), index(profile));
        let mut counts = [[[0.0f32; 2]; 2]; 5];
        for story in &self.rest {
            let [five, fifteen, all] = baselines.nearest(&story.text, [5, 15, 25]);
            let said =
                [baselines.widrow_hoff(&story.text), five, fifteen, all, !topics.find(&story.reading).is_empty()];
            counts
                .iter_mut()
                .zip(said)
                .for_each(|(it, said)| it[usize::from(story.is_on(topic))][usize::from(said)] += 1.0);
        }
        counts.map(|[[quiet, alarms], [misses, hits]]| {
            [2.0 * hits / (2.0 * hits + alarms + misses), hits / (hits + misses), alarms / (alarms + quiet)]
        })
    }
}

fn index<'a>(profiles: impl IntoIterator<Item = &'a Profile>) -> Topics {
    Topics::new(&Vec::from_iter(profiles.into_iter().cloned()), String::new())
}

fn mean(values: impl Iterator<Item = f32> + Clone) -> f32 {
    values.clone().sum::<f32>() / values.count() as f32
}

fn table_four(stories: &[Story]) {
    let run = |seed| {
        let three = stories.iter().filter(|story| THREE.iter().any(|topic| story.is_on(topic)));
        let only = |topic: &'static str| move |story: &Story| story.is_on(topic) && !story.is_on("cocoa");
        let draw = Draw::new(three, seed, "cocoa", 30).against(40, only("corn")).against(41, only("dlr"));
        draw.measure("cocoa", draw.learn("cocoa").as_ref())
    };
    let runs: Vec<_> = (0..DRAWS).map(run).collect();
    println!("Cocoa against corn and dlr, from 30, 40 and 41 stories, over {DRAWS} draws:\n");
    println!("| Method | F1 | Recall | False alarms | Draws with none |\n| --- | --: | --: | --: | --: |");
    for (method, name) in METHODS.iter().enumerate() {
        let [f1, recall, alarms] = [0, 1, 2].map(|measure| mean(runs.iter().map(|run| run[method][measure])));
        let clean = runs.iter().filter(|run| run[method][2] == 0.0).count();
        println!("| {name} | {f1:.3} | {recall:.3} | {alarms:.4} | {clean} |");
    }
}

/// Gives the profiles, topic by topic and draw by draw.
fn against_all<'a>(
    topics: &[&str],
    others: &str,
    draws: u64,
    draw: impl Fn(u64, &str) -> Draw<'a>,
) -> Vec<Vec<Option<Profile>>> {
    println!("\nF1 against all other stories, from 25 examples and {others}, over {draws} draws:\n");
    println!("| Topic | {} |\n| --- |{}", METHODS.join(" | "), " --: |".repeat(METHODS.len()));
    let row = |name: &str, runs: &[[[f32; 3]; 5]]| {
        let cells = (0..METHODS.len()).map(|method| format!(" {:.3} |", mean(runs.iter().map(|run| run[method][0]))));
        println!("| {name} |{}", cells.collect::<String>());
    };
    let (mut all, mut profiles) = (Vec::new(), Vec::new());
    for topic in topics {
        let run = |seed| {
            let draw = draw(seed, topic);
            let profile = draw.learn(topic);
            (draw.measure(topic, profile.as_ref()), profile)
        };
        let (runs, learned): (Vec<_>, Vec<_>) = (0..draws).map(run).unzip();
        row(topic, &runs);
        all.extend(runs);
        profiles.push(learned);
    }
    row("Mean", &all);
    profiles
}

fn on_other_mail(profiles: &[Vec<Option<Profile>>], mail: &[Reading]) {
    let stopped = |draw: usize| {
        let topics = index(profiles.iter().flat_map(|draws| &draws[draw]));
        mail.iter().filter(|reading| !topics.find(reading).is_empty()).count()
    };
    let counts: Vec<_> = (0..profiles[0].len()).map(stopped).collect();
    println!("\nOf {} sent Enron messages, these profiles together match, by draw: {counts:?}", mail.len());
}

/// With the profiles and the draws of [`against_all`].
fn passages(stories: &[Story], profiles: &[Vec<Option<Profile>>], mail: &[Reading], reader: &Reader) {
    let blocks = mail.iter().flat_map(|reading| &reading.parts).flat_map(|part| &part.blocks);
    let texts = blocks.filter_map(|block| if let Block::Text(it) = block { Some(&it.text) } else { None });
    let other: Vec<_> = texts.flat_map(|text| text.split_whitespace()).collect();
    let (mut dice, mut counts) = (fastrand::Rng::with_seed(0), [[0.0f32; 2]; 5]);
    for (topic, (seed, profile)) in THREE.iter().zip(profiles).flat_map(|(it, all)| repeat(it).zip((0..3).zip(all))) {
        let (draw, topics) = (Draw::usual(stories, seed, topic, 200), index(profile));
        let mut amid = |case: usize, passage: &str, words: usize, must_be_copy: bool| {
            let (before, after) = other[dice.usize(..other.len() - words)..][..words].split_at(words / 2);
            let text = format!("{}\n\n{passage}\n\n{}", before.join(" "), after.join(" "));
            let found = topics.find(&reader.file("long.txt", text.as_bytes()));
            counts[case][0] += f32::from(found.iter().any(|found| found.is_copy || !must_be_copy));
            counts[case][1] += 1.0;
        };
        let has_body = |story: &&&Story| story.is_on(topic) && story.text.split_whitespace().count() >= 60;
        for story in draw.rest.iter().filter(has_body).take(40) {
            amid(0, &story.text, 0, false);
            amid(1, &story.text, 3000, false);
            amid(2, "", 3000, false);
            amid(3, "", 30_000, false);
        }
        for story in draw.like.iter().filter(has_body) {
            let words = story.text.split_whitespace().skip(10).take(50).zip(1..);
            let edited: Vec<_> = words.map(|(word, at)| if at % 10 == 5 { "altered" } else { word }).collect();
            amid(4, &edited.join(" "), 3000, true);
        }
    }
    println!("\n| Text | Matched |\n| --- | --: |");
    let cases = [
        "A new story of 60 words or more, alone",
        "The same amid 3,000 words of Enron's mail",
        "3,000 words of that mail alone",
        "30,000 words of that mail alone",
        "50 words of an example, every tenth changed, amid 3,000: as a copy",
    ];
    for (case, [found, tried]) in cases.iter().zip(counts) {
        println!("| {case} | {found} of {tried} |");
    }
}

fn speed(stories: &[Story], mail: &[Reading]) {
    let started = Instant::now();
    let topics = (0..).zip(THREE.iter().chain(&OTHERS).cycle());
    let profiles: Vec<_> =
        topics.filter_map(|(seed, it)| Draw::usual(stories, seed, it, 200).learn(it)).take(100).collect();
    println!("\nLearning takes {:.0?} for each topic.\n", started.elapsed() / 100);
    let size =
        |reading: &&Reading| reading.parts.iter().flat_map(|part| &part.blocks).map(|it| it.size()).sum::<usize>();
    let mut by_size: Vec<_> = mail.iter().collect();
    by_size.sort_by_key(size);
    let middling = &by_size[mail.len() * 2 / 5..mail.len() * 3 / 5];
    let near_2_kb: Vec<_> = by_size.iter().copied().filter(|reading| (1800..2300).contains(&size(reading))).collect();
    println!("| Enron's sent mail | Bytes of text | 1 topic | 100 topics |\n| --- | --: | --: | --: |");
    for (name, mail) in [("The middle fifth by size", middling), ("All", &by_size), ("About 2 KB", &near_2_kb)] {
        let [one, hundred] = [1, 100].map(|count| {
            let topics = index(&profiles[..count]);
            median_time(|| mail.iter().map(|reading| topics.find(reading).len()).sum::<usize>()) / mail.len() as u32
        });
        println!("| {name} | {} | {one:.1?} | {hundred:.1?} |", mail.iter().map(size).sum::<usize>() / mail.len());
    }
}

pub fn run() {
    let [Some(reuters), Some(enron)] = ["TACIT_REUTERS", "TACIT_ENRON"].map(std::env::var_os) else {
        return println!("Not run: set TACIT_REUTERS and TACIT_ENRON, as docs/topics.md says.");
    };
    let reader = Reader::with_program(&Limits::default(), env!("CARGO_BIN_EXE_tacit").into());
    let (stories, mail) = (stories(reuters.as_ref(), &reader), sent_mail(enron.as_ref(), &reader));
    table_four(&stories);
    let usual = |seed, topic: &str| Draw::usual(&stories, seed, topic, 200);
    let profiles = against_all(&THREE, "200 others", DRAWS, usual);
    on_other_mail(&profiles, &mail);
    passages(&stories, &profiles, &mail, &reader);
    against_all(&OTHERS, "200 others", DRAWS / 2, usual);
    let distant = |seed, topic: &str| Draw::without_neighbours(&stories, seed, topic);
    against_all(&OTHERS, "200 others on none of the three", DRAWS / 2, distant);
    let alone = |seed, topic: &str| Draw::usual(&stories, seed, topic, 0);
    on_other_mail(&against_all(&THREE, "no others", DRAWS / 2, alone), &mail);
    speed(&stories, &mail);
}

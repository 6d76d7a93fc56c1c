//! The time of each stage of screening, on ordinary mail and on long attachments at two sizes.

use std::fs;
use std::path::Path;
use std::time::Duration;

use tacit::config::Config;
use tacit::envelope::Envelope;
use tacit::policy::{Habits, Message};
use tacit::read::{Reader, Reading};
use tacit::screen::{Context, Snapshot};

use crate::median_time;
use crate::site::{self, PROGRAM};

const HEADERS: &str = "From: dokafor@example.edu\nTo: lmarin@example.edu\nSubject: Notes\n";

/// The bodies of the held-out mail without their labels, and whether each holds a fact.
pub fn bodies(corpus: &Path) -> Vec<(String, bool)> {
    let label = regex::Regex::new(r"\{\{([^|]*)\|[^}]*\}\}").unwrap();
    let files = walkdir::WalkDir::new(corpus.join("held-out")).sort_by_file_name().into_iter().flatten();
    let text: String = files.filter_map(|file| fs::read_to_string(file.path()).ok()).collect();
    let written =
        text.split("\n=== ").skip(1).filter_map(|message| message.split_once('\n')?.1.split("@person").next());
    written.map(|body| (label.replace_all(body, "$1").into_owned(), label.is_match(body))).collect()
}

fn attached(name: &str, content: &str) -> Vec<String> {
    vec![format!(
        "{HEADERS}Content-Type: text/plain; charset=utf-8\nContent-Disposition: attachment; filename={name}\n\n{content}"
    )]
}

pub fn run() {
    let (site, corpus) = (site::init(), Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus"));
    for file in fs::read_dir(corpus.join("demo/directory")).unwrap().flatten() {
        fs::copy(file.path(), site.path().join("directory").join(file.file_name())).unwrap();
    }
    let config = Config::load(&site.path().join("tacit.toml")).unwrap();
    let (snapshot, reader) = (Snapshot::load(&config).unwrap(), Reader::with_program(&config.limits, PROGRAM.into()));

    let bodies = bodies(&corpus);
    let mail = |with_facts| {
        bodies
            .iter()
            .filter(move |(_, facts)| *facts == with_facts)
            .map(|(body, _)| format!("{HEADERS}\n{body}"))
            .collect()
    };
    let plain = "The committee met on Tuesday and agreed the timetable, which the office will send round next week.\n";
    let mixed: String = bodies.iter().map(|(body, _)| body.as_str()).collect();
    let text =
        |unit: &str, megabytes: usize| attached("notes.txt", &unit.repeat((megabytes << 20).div_ceil(unit.len())));
    let row = |n: usize| format!("Student {n},{},{},{}\n", 2_000_000 + n, n % 101, n % 37);
    let gradebook = |rows| {
        attached(
            "marks.csv",
            &(0..rows).map(row).fold("Name,Student number,Midterm,Quiz\n".to_owned(), |sheet, row| sheet + &row),
        )
    };
    println!("| Mail | Read | Extract | Decide |\n| --- | --: | --: | --: |");
    for (name, messages) in [
        ("2 KB with no candidate", vec![format!("{HEADERS}\n{}", plain.repeat(20))]),
        ("Held-out mail with near misses only", mail(false)),
        ("Held-out mail with facts", mail(true)),
        ("1 MB of text with no candidate", text(plain, 1)),
        ("10 MB of the same", text(plain, 10)),
        ("1 MB of text dense with facts", text(&mixed, 1)),
        ("10 MB of the same", text(&mixed, 10)),
        ("Gradebook of 10,000 rows", gradebook(10_000)),
        ("Gradebook of 100,000 rows", gradebook(100_000)),
    ] {
        let [read, extract, decide] = stages(&snapshot, &reader, &messages);
        println!("| {name} | {read:.1?} | {extract:.1?} | {decide:.1?} |");
    }
}

/// The time of each stage for one message, on average.
fn stages(snapshot: &Snapshot, reader: &Reader, messages: &[String]) -> [Duration; 3] {
    let envelope =
        Envelope { sender: "dokafor@example.edu".into(), login: None, recipients: vec!["lmarin@example.edu".into()] };
    let read = || messages.iter().map(|message| reader.message(message.as_bytes())).collect::<Vec<Reading>>();
    let readings = read();
    let extract = || {
        readings
            .iter()
            .map(|reading| snapshot.extractor.extract(&snapshot.directory, &envelope, reading))
            .collect::<Vec<_>>()
    };
    let (facts, today) = (extract(), Context::now().today);
    let decide = || {
        facts
            .iter()
            .map(|facts| {
                snapshot.policy.decide(
                    &snapshot.directory,
                    &Message { envelope: &envelope, facts, topics: &[], unread: &[], today, habits: Habits::NONE },
                )
            })
            .collect::<Vec<_>>()
    };
    [median_time(read), median_time(extract), median_time(decide)].map(|time| time / messages.len() as u32)
}

//! Each command and console page on a usual site, and on one with ten times the people, mail and record.

use std::fs;
use std::path::Path;
use std::time::Duration;

use crate::site::{self, tacit};
use crate::{median_time, stages};

/// `ID` is a waiting message. Those that change the store come last.
const COMMANDS: &[&str] = &[
    "check one.eml",
    "check mail.mbox",
    "read one.eml",
    "model tag mail.mbox",
    "directory check",
    "directory show p7",
    "policy check",
    "policy test",
    "policy explain grade p700 --to p7",
    "policy who grade p700",
    "policy matrix",
    "policy diff . . mail.mbox",
    "policy export",
    "held list",
    "held show ID",
    "why ID",
    "record verify",
    "record incidents",
    "record disclosures person42",
    "audit plan",
    "audit report",
    "topic list",
    "console link rita",
    "history import mail.mbox",
    "store backup backup.db",
    "store erase person43",
];

const PAGES: &[&str] = &[
    "/queue",
    "/queue?sender=sender42@",
    "/queue/ID",
    "/dashboard",
    "/policy",
    "/policy/history",
    "/record",
    "/record/incidents",
    "/record/disclosures?person=person42",
    "/audit",
    "/audit/report",
];

pub fn run() {
    let [usual, large] = [1, 10].map(times);
    println!("| Command or page | Usual | Ten times | Growth |\n| --- | --: | --: | --: |");
    for ((name, usual), large) in COMMANDS.iter().chain(PAGES).zip(usual).zip(large) {
        println!("| `{name}` | {usual:.1?} | {large:.1?} | {:.1} |", large.div_duration_f64(usual));
    }
}

fn times(scale: usize) -> Vec<Duration> {
    let site = site::init();
    let site = site.path();
    site::write_people(&site.join("directory"), 3000 * scale);
    write_mail(site, 1000 * scale);
    let running = site::run(site, 200 * scale as i64, 20_000 * scale as i64);
    let page = |path: &&str| {
        let path = path.replace("ID", &running.held_id);
        median_time(|| assert_eq!(running.session.get(&path).status, 200, "{path}"))
    };
    let pages: Vec<_> = PAGES.iter().map(page).collect();
    let command = |line: &&str| {
        let line = line.replace("ID", &running.held_id);
        median_time(|| {
            let _ = fs::remove_file(site.join("backup.db"));
            let status = tacit(site, &line.split(' ').collect::<Vec<_>>()).status().unwrap();
            assert!(matches!(status.code(), Some(0 | 1)), "{line}");
        })
    };
    COMMANDS.iter().map(command).chain(pages).collect()
}

fn write_mail(site: &Path, count: usize) {
    let bodies = stages::bodies(&Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus"));
    let message = |at: usize| {
        let (from, to, body) = (at % (count / 20), at * 7 % count, &bodies[at % bodies.len()].0);
        format!("From: p{from}@example.edu\nTo: p{to}@example.edu\nSubject: Notes {at}\n\n{body}\n\n")
    };
    fs::write(site.join("one.eml"), message(0)).unwrap();
    let all: String = (0..count).map(|at| format!("From - Mon Jan  4 09:00:00 2027\n{}", message(at))).collect();
    fs::write(site.join("mail.mbox"), all).unwrap();
}

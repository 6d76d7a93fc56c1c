//! A million people through the real daemon: how long it takes to start, its memory, and mail during a reload.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use tacit::milter::client::{Client, Reply};
use tacit::milter::{self, Mail};

use crate::site::{self, tacit, write_people};

const PEOPLE: usize = 1_000_000;

fn megabytes(process: u32, field: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() * 1024 / 1_000_000
}

fn cpu_time(process: u32) -> Duration {
    const TICK: Duration = Duration::from_millis(10);
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    TICK * stat.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<u32>().unwrap()).sum::<u32>()
}

/// Sends a student their own number every 5 ms until `done`, and gives the longest wait for a verdict.
fn longest_wait(address: &str, done: impl Fn() -> bool) -> Duration {
    let path = |address: &str| milter::Path { address: address.into(), parameters: Vec::new() };
    let bytes = b"Subject: Enrolment\r\n\r\nYour student number is 20777777.\r\n".into();
    let mail = Mail {
        sender: path("p1@example.edu"),
        recipients: vec![path("p777777@example.edu")],
        bytes,
        ..Mail::default()
    };
    let mut client = Client::new(TcpStream::connect(address).unwrap()).unwrap();
    let mut longest = Duration::ZERO;
    while !done() {
        let start = Instant::now();
        assert_eq!(client.send(&mail).unwrap(), Reply::Continue);
        longest = longest.max(start.elapsed());
        std::thread::sleep(Duration::from_millis(5));
    }
    longest
}

fn measure(label: &str, site: &Path, people: &Path) {
    let start = Instant::now();
    let mut daemon = tacit(site, &["serve", "--milter", "inet:127.0.0.1:0", "--console", "127.0.0.1:0"])
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut log = BufReader::new(daemon.stderr.take().unwrap()).lines().map(Result::unwrap);
    let address = log.find_map(|line| Some(line.split_once("listening on inet:")?.1.to_string())).unwrap();
    let (started, peak, held) = (start.elapsed(), megabytes(daemon.id(), "VmHWM"), megabytes(daemon.id(), "VmRSS"));
    let cpu = cpu_time(daemon.id());
    let reload = std::thread::spawn(move || log.by_ref().any(|line| line.contains("was read again")).then_some(log));

    let start = Instant::now();
    let quiet = longest_wait(&address, || start.elapsed() > Duration::from_secs(5));
    let start = Instant::now();
    writeln!(File::options().append(true).open(people).unwrap(), "new,New,Comer,new@example.edu,student,").unwrap();
    let busy = longest_wait(&address, || reload.is_finished());
    assert!(reload.join().unwrap().is_some(), "the daemon ended");
    let (reloaded, highest) = (start.elapsed(), megabytes(daemon.id(), "VmHWM"));
    println!(
        "| {label} | {started:.1?} | {cpu:.1?} | {peak} MB | {held} MB | {reloaded:.1?} | {highest} MB | {quiet:.0?} | {busy:.0?} |"
    );
    daemon.kill().unwrap();
    daemon.wait().unwrap();
}

pub fn run() {
    println!(
        "| From | Start | Its CPU | Peak | Then held | Change to live | Peak | Longest wait before | During |\n{}|",
        "| --- ".repeat(9)
    );
    for (label, folder, settings) in [
        ("`directory/`", "directory", ""),
        ("the copy of a source", "export", "directory.csv.export.folder = 'export'"),
    ] {
        let site = site::init();
        let site = site.path();
        fs::write(
            site.join("tacit.toml"),
            format!("domains = ['example.edu']\ndirectory.refresh_seconds = 10\n{settings}\n"),
        )
        .unwrap();
        write_people(&site.join(folder), PEOPLE);
        assert!(tacit(site, &["directory", "refresh"]).status().unwrap().success());
        measure(label, site, &site.join(folder).join("people.csv"));
    }
}

//! Benchmarks, a module for each area. `cargo bench` runs them all, and `cargo bench -- formats` runs one.
//!
//! Each prints a Markdown table. Compare figures only within one run.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod console;
mod directory;
mod draft;
mod formats;
mod growth;
mod history;
#[path = "../../tests/cli/support/http.rs"]
#[expect(dead_code, reason = "the tests use the rest")]
mod http;
mod office;
#[path = "../../tests/cli/read/documents/package.rs"]
mod package;
mod policy;
#[path = "../../tests/cli/read/samples.rs"]
mod samples;
mod site;
mod stages;
mod topic;

use std::hint::black_box;
use std::time::{Duration, Instant};

const AREAS: &[(&str, fn())] = &[
    ("console", console::run),
    ("directory", directory::run),
    ("acp", draft::extraction::run),
    ("formats", formats::run),
    ("handbook", draft::handbook::run),
    ("growth", growth::run),
    ("history", history::cost::run),
    ("insiders", history::insiders::run),
    ("policy", policy::run),
    ("slips", history::slips::run),
    ("stages", stages::run),
    ("topic", topic::run),
];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (name, run) in AREAS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            println!("\n## {name}\n");
            run();
        }
    }
}

fn median_time<T>(work: impl FnMut() -> T) -> Duration {
    let times = sorted_times(work);
    times[times.len() / 2]
}

/// The times of `work`, over at least five runs and a third of a second.
fn sorted_times<T>(mut work: impl FnMut() -> T) -> Vec<Duration> {
    let start = Instant::now();
    let mut times = Vec::new();
    while times.len() < 5 || start.elapsed() < Duration::from_millis(333) {
        let run = Instant::now();
        black_box(work());
        times.push(run.elapsed());
    }
    times.sort_unstable();
    times
}

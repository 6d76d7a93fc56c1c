//! How long the console's pages take over HTTP, with a million recorded decisions and 10,000 waiting messages.

use std::fs;
use std::time::Instant;

use crate::median_time;
use crate::site::{self, Running};

pub fn run() {
    let site = site::init();
    fs::write(site.path().join("directory/people.csv"), include_str!("../../corpus/demo/directory/people.csv"))
        .unwrap();
    let Running { daemon, session, runtime, .. } = site::run(site.path(), 10_000, 1_000_000);
    println!("| Page | First | Median |\n| --- | ---: | ---: |");
    for (path, shows) in [
        ("/queue", "1–50 of 10000"),
        ("/queue?page=200", "9951–10000 of 10000"),
        ("/queue?sender=sender42@", "of 20<"),
        ("/queue?recipient=guest&attribute=grade&from=2020-01-01", "of 10000"),
        ("/dashboard?days=90", "of 1010000 messages"),
        ("/record", "Older"),
        ("/record/disclosures?person=person42", "guest9999"),
    ] {
        let start = Instant::now();
        assert!(session.get(path).body.contains(shows), "{path}");
        println!("| `{path}` | {:.1?} | {:.1?} |", start.elapsed(), median_time(|| session.get(path)));
    }
    let start = Instant::now();
    let verified = runtime.block_on(daemon.desk().store().verify(None)).unwrap();
    assert_eq!(verified.fault, None);
    println!("\nVerifying {} entries takes {:.1?}.", verified.entries, start.elapsed());
}

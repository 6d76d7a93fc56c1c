//! The console that `tacit demo` leaves open. Its sample data fills every page, so each is inspected here.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use rustix::process::Signal;

use crate::support::browser::Browser;
use crate::support::daemon::signal;
use crate::support::tacit;

struct Demo(Child);

impl Drop for Demo {
    fn drop(&mut self) {
        signal(&self.0, Signal::INT);
        assert!(self.0.wait().unwrap().success() || std::thread::panicking());
    }
}

#[test]
fn every_page_of_the_demo_is_accessible_and_fits_a_phone() {
    let mut demo = Demo(tacit().args(["demo", "--stay"]).stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(demo.0.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
    let mut link =
        || lines.find_map(|line| line.split(' ').find(|word| word.contains("/sign-in/")).map(String::from)).unwrap();
    let browser = Browser::start();
    browser.open(&link());
    let visit = |press, words, name| {
        browser.press(press);
        browser.sees(words);
        browser.inspect(name);
    };
    visit("Continue", "Select all", "queue");
    visit("Lab report marks", "Facts found", "message");
    browser.press("← Queue");
    browser.press("With the sender");
    visit("Next year's rooms", "Topics found", "message-on-topic");
    visit("Topics", "Learn a topic", "topics");
    visit("Wexcombe", "Words that it relies on", "topic");
    visit("Unusual", "to a personal address", "unusual-demo");
    visit("Dashboard", "Override rate", "dashboard");
    visit("Policy", "cases pass", "policy");
    visit("Audit", "Trusted as", "audit");
    visit("Inspect the next", "Was it right", "audit-message");
    browser.press("Worklist");
    visit("Report", "Weights for the next draw", "audit-report");
    visit("Record", "Entries", "record");
    browser.fill("[name=person]", "swhitaker");
    visit("List disclosures", "Samuel Whitaker", "disclosures");
    browser.press("← Record");
    browser.fill("[name=sender]", "hpark@example.edu");
    visit("Report incidents", "Omar Haddad", "incidents");

    browser.press("Sign out");
    browser.fill("[name=address]", "gito@example.edu");
    browser.press("Mail me a link");
    browser.open(&link());
    browser.press("Continue");
    browser.sees("Grace Ito");
}

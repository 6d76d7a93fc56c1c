//! The watch for unusual senders.

use super::*;
use crate::audit::AUDITOR;
use crate::postfix::{CLASS, GRADEBOOK, OWNER, Setup, message};
use crate::support::daemon::eventually;

pub const WATCHING: &str = "history.unusual_senders = true";
const HOME: &str = "someone@gmail.com";

fn days_ago(days: i64) -> Timestamp {
    Timestamp::now() - SignedDuration::from_hours(24 * days)
}

/// Two months of mail to a colleague.
fn routine(from: &str) -> String {
    mbox((2..60).map(|day| letter(from, ASSISTANT, days_ago(day), "Rota", "The rota for next week is ready.")))
}

fn export(from: &str, to: &str, day: i64) -> String {
    mbox([letter(from, to, days_ago(day), "Marks", GRADEBOOK)])
}

impl Site {
    /// Gives this sender a finding.
    pub fn import_an_export(&self, from: &str) {
        self.import(&(routine(from) + &export(from, HOME, 1)));
    }

    #[track_caller]
    fn findings(&self) -> Vec<Value> {
        let output = self.run(&["history", "unusual", "--format", "json"]).exits(0);
        output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn close(&self, closing: &str) {
        self.run(&["history", "close", self.findings()[0]["id"].as_str().unwrap(), closing]).exits(0);
    }
}

#[test]
fn nobody_is_watched_until_the_site_says_so() {
    let site = site("");
    site.import_an_export(LECTURER);
    assert!(site.run(&["history", "unusual"]).exits(0).stderr.contains("unusual_senders"));
    site.configure(WATCHING);
    assert!(site.findings().is_empty());
}

#[test]
fn findings_are_ranked_and_explained_and_stop_mail_only_by_a_rule() {
    let site = site(WATCHING);
    let oddities =
        (0..200).map(|n| letter(LECTURER, &format!("p{n}@example.edu"), days_ago(1), "?", &"zz ".repeat(n * 99)));
    site.import(&(routine(LECTURER) + &mbox(oddities) + &export(LECTURER, HOME, 1)));
    site.import(&(routine(REYES) + &export(REYES, "office@partner.example", 1)));
    let findings = site.findings();
    assert_eq!(Vec::from_iter(findings.iter().map(|finding| &finding["sender"])), [LECTURER, REYES]);
    let listed = site.run(&["history", "unusual"]).exits(0).stdout;
    assert!(listed.contains("takes to a personal address: 6; nearest of their own: 0"), "{listed}");

    let usual = letter(LECTURER, ASSISTANT, Timestamp::now(), "Mark", MARK);
    let checked = site.check_letter(&usual);
    assert_eq!((&checked["verdict"], &checked["unusual_sender"]), (&"allow".into(), &true.into()));
    site.write("rules/site.rules", "hold disclosure when sender is unusual");
    assert_eq!(site.check_letter(&usual)["verdict"], "hold");
    site.close("handled");
    assert_eq!(site.check_letter(&usual)["verdict"], "allow");
    site.run(&["history", "close", findings[0]["id"].as_str().unwrap(), "handled"]).exits(2);
    site.run(&["store", "erase", "dreyes"]).exits(0);
    assert!(site.findings().is_empty());
}

#[test]
fn a_teacher_who_keeps_a_copy_of_each_students_own_mark_is_not_unusual() {
    let site = site(WATCHING);
    let to = format!("{OWNER}\nBcc: {LECTURER}");
    let marks =
        (0..60).map(|mark| letter(LECTURER, &to, days_ago(1), "Mark", &MARK.replace("87.5", &mark.to_string())));
    site.import(&(routine(LECTURER) + &mbox(marks)));
    assert_eq!(site.findings(), [Value::Null; 0]);
}

#[test]
fn repeating_something_makes_it_usual_only_by_a_reviewers_word() {
    let site = site(WATCHING);
    site.import(&(routine(LECTURER) + &String::from_iter((2..10).map(|day| export(LECTURER, HOME, day)))));
    assert_eq!(site.findings().len(), 8);
    site.close("expected");
    site.import(&export(LECTURER, HOME, 0));
    assert_eq!(site.findings().len(), 7);
}

#[test]
fn what_was_always_done_still_stands_out_among_peers() {
    let exports = |from| String::from_iter((1..200).step_by(3).map(|day| export(from, HOME, day)));
    for (peers, stands_out) in [(String::new(), false), (routine(ROWE) + &routine("radler@example.edu"), true)] {
        let site = site(WATCHING);
        site.import(&(peers + &exports(REYES)));
        assert_eq!(!site.findings().is_empty(), stands_out);
    }
}

#[test]
fn the_daemon_finds_a_sender_and_the_rules_see_it() {
    let rules = "hold message when sender is unusual";
    let office = Setup { tacit: WATCHING, rules, ..Setup::default() }.start();
    office.site.import(&routine(LECTURER));
    office.send(&[HOME], &message(GRADEBOOK));
    assert!(office.site.findings().is_empty());
    office.release(&office.site.waiting("hold"));
    eventually("a finding", || office.site.findings().pop());
    eventually("the rule to apply", || {
        office.send(&[ASSISTANT], &message("Lunch?"));
        office.site.held(&["list"]).pop()
    });
}

#[test]
fn an_earlier_release_does_not_answer_for_what_an_unusual_sender_puts_under_its_message_id() {
    let office = Setup { tacit: WATCHING, rules: "warn disclosure when sender is unusual", ..Setup::default() }.start();
    let released = String::from_utf8(message(MARK)).unwrap();
    office.send(&[CLASS], released.as_bytes());
    office.release(&office.site.waiting("warn"));
    office.site.import_an_export(ASSISTANT);
    eventually("the other mark to be stopped", || {
        office.smtp().send(ASSISTANT, &[OWNER], released.replace("87.5", "31").as_bytes());
        office.site.held(&["list"]).pop()
    });
}

#[test]
fn an_unusual_senders_disclosures_are_audited_and_their_other_mail_is_not() {
    let mut office = Setup { tacit: WATCHING, people: AUDITOR, ..Setup::default() }.start();
    office.site.import_an_export(LECTURER);
    let address = office.daemon.address.clone();
    office.daemon.signal(rustix::process::Signal::TERM);
    office.daemon.wait();
    office.daemon = crate::support::daemon::Daemon::start(&office.site, &address, office.postfix.port);
    eventually("the daemon to know of the finding", || {
        office.send(&[ASSISTANT], &message("Lunch?"));
        office.send(&[ASSISTANT], &message(MARK));
        office.site.query("SELECT id FROM audit_items").pop()
    });
    for item in office.site.audit(&["plan", "--now"]) {
        let shown = office.site.run(&["audit", "show", item["id"].as_str().unwrap()]).exits(0).stdout;
        assert!(item["type"] == "unusual_sender" && shown.contains(MARK), "{shown}");
    }
}

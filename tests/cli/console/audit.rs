//! A whole audit cycle in the browser, from senders' real overrides.

use super::{STAFF, office};
use crate::postfix::{CLASSMATE, LECTURER, MARK, Office, Setup, message};
use crate::support::browser::{Browser, ENTER};
use crate::support::daemon::{Daemon, eventually};

impl Office {
    fn release_by_sender(&self, from: &str, to: &str, answer: &[&str]) {
        assert!(self.smtp().send(from, &[to], &message(MARK)).starts_with("250"));
        let id = self.site.waiting("warn");
        self.site.held(&[&["answer", &id], answer].concat());
        self.site.reaches(&id, "released");
    }
}

#[test]
fn an_auditor_runs_a_whole_cycle_from_a_real_override() {
    let (mut office, browser) = (office(), Browser::start());
    office.send(&[CLASSMATE], &message(MARK));
    let notice = office.notice(LECTURER);
    browser.open(notice.split_whitespace().find(|word| word.contains("/choose/")).unwrap());
    browser.press("An emergency");
    browser.press("Send to everyone");
    browser.sees("1 message released.");
    assert_eq!(office.delivered(), [CLASSMATE]);
    office.release_by_sender(LECTURER, "dean@outside.example", &["false-alarm"]);
    // What a reviewer releases is not on trust.
    office.send(&["board@outside.example"], &message(MARK));
    office.release(&office.site.waiting("warn"));
    office.site.gathers(2);

    browser.open(&office.link("abel"));
    browser.press("Continue");
    browser.press("Audit");
    browser.sees(": 2 messages.");
    browser.inspect("audit-gathering");
    browser.press("Draw it now");
    browser.sees("0 of 2");
    assert!(!browser.text().contains("87.5"));
    assert!(office.site.query("SELECT kind FROM record WHERE kind = 'opened'").is_empty());

    // The worklist outlives the daemon, and the next one tells the auditor of it.
    let address = office.daemon.address.clone();
    office.daemon.signal(rustix::process::Signal::KILL);
    office.daemon.wait();
    office.daemon = Daemon::start(&office.site, &address, office.postfix.port);
    let is_told = || office.postfix.deliveries().iter().any(|mail| mail.has("Subject: For audit: 2 messages"));
    eventually("the auditor's notice", || is_told().then_some(()));
    assert!(office.notice("abel@example.edu").contains(&office.daemon.page("/audit")));
    browser.open(&office.daemon.page("/audit"));

    browser.press("Inspect the next");
    browser.sees("stated: “An emergency that I believe threatens someone's health or safety”");
    browser.sees(MARK);
    browser.fill("[name=note]", "No <b>emergency</b>");
    browser.click("[value=violation]");
    browser.sees("declared the warning a false alarm");
    browser.keys(&format!("p{ENTER}"));
    browser.sees("2 of 2");
    browser.inspect("audit-done");
    assert_eq!(office.site.query("SELECT kind FROM record WHERE kind = 'opened'").len(), 2);

    browser.press("Close the cycle");
    browser.sees("Cycle 1 is closed: 2 of 2 inspected, 1 violation found.");
    browser.sees("100% (2–100%)");
    assert!(office.site.query("SELECT id FROM audit_items UNION SELECT id FROM audit_content").is_empty());
    let types = office.site.audit(&["report"]).remove(0)["types"].take();
    assert!(types[0]["type"] == "emergency" && types[0]["weight"] == 1.0 && types[1]["weight"].as_f64().unwrap() < 0.5);

    browser.click("[value=reference]");
    browser.press("Record the violation");
    browser.sees("The violation is recorded.");
    browser.inspect("audit-first-report");
    browser.click("td a");
    browser.sees("No <b>emergency</b>");
    office.site.run(&["record", "verify"]).exits(0);
}

#[test]
fn an_auditor_can_neither_see_judge_nor_drop_their_own_mail() {
    let people = format!("{STAFF}fay,Fay,Orr,,fay@example.edu,faculty;auditor,,\n");
    let office = Setup { people: &people, ..Setup::default() }.start();
    office.release_by_sender("fay@example.edu", CLASSMATE, &["all", "reference"]);
    office.site.gathers(1);
    let [fay, abel] = ["fay", "abel"].map(|person| office.session(person));
    let undrawn = office.site.query("SELECT id FROM audit_items").remove(0);
    assert_eq!(abel.get(&format!("/audit/messages/{undrawn}")).status, 404);

    let id = office.site.audit(&["plan", "--now"])[0]["id"].as_str().unwrap().to_owned();
    let (page, proper, first) = (format!("/audit/messages/{id}"), [("finding", "proper")], [("cycle", "1")]);
    assert!(fay.get("/audit").body.contains("yours") && !fay.get("/audit").body.contains(&page));
    let refused = [
        fay.get(&page),
        fay.get(&format!("{page}/original")),
        fay.post(&page, &proper),
        fay.post("/audit/close", &first),
    ];
    assert_eq!(refused.map(|answer| answer.status), [403; 4]);
    let at_terminal =
        office.site.command(&["audit", "record", &id, "proper"]).env("SUDO_USER", "fay").output().unwrap();
    assert!(String::from_utf8_lossy(&at_terminal.stderr).contains("you sent this message"));

    assert!(abel.get(&format!("{page}/original")).body.contains(MARK));
    assert_eq!([&[("finding", "fine")], &proper].map(|fields| abel.post(&page, fields).status), [400, 303]);
    assert_eq!([&fay, &abel].map(|session| session.post("/audit/close", &first).status), [303, 409]);
    assert_eq!(abel.get(&page).status, 404);

    office.release_by_sender(LECTURER, CLASSMATE, &["false-alarm"]);
    office.site.gathers(1);
    office.site.run(&["store", "erase", "praman"]).exits(0);
    assert!(office.site.query("SELECT id FROM audit_content").is_empty());
}

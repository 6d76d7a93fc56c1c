//! What was confirmed once is not asked again, and nothing else slips through with it.

use rustix::process::Signal;

use super::*;
use crate::audit::AUDITOR;

const FIRST: &str = "Message-ID: <first@client.example>\nSubject: Midterm\n";
const IN_THREAD: &str = "References: <first@client.example> <answer@client.example>\nSubject: Re: Midterm\n";

impl Office {
    fn quick() -> Self {
        Setup { tacit: "notices.gather_seconds = 0", ..Setup::default() }.start()
    }

    #[track_caller]
    fn stops(&self, from: &str, to: &[&str], message: &[u8]) -> bool {
        let before = self.site.query("SELECT id FROM held").len();
        assert!(self.smtp().send(from, to, message).starts_with("250"));
        self.site.query("SELECT id FROM held").len() > before
    }

    fn confirm(&self, to: &[&str], choice: &str) {
        self.reply(&self.told(|| self.send(to, &mail(FIRST, MARK))), choice);
        self.settled();
    }
}

fn quoting(words: &str) -> String {
    format!("{words}\n\nOn Monday, Dana Okafor <{LECTURER}> wrote:\n> {MARK}")
}

#[test]
fn the_same_facts_to_the_same_recipients_in_the_thread_do_not_ask_again() {
    let office = Office::quick();
    office.confirm(&[CLASSMATE], "all reference");
    let follow_up = mail(IN_THREAD, &quoting("Did you get this?"));
    assert!(!office.stops(LECTURER, &[CLASSMATE, ASSISTANT], &follow_up));
    assert_eq!(office.delivered().len(), 2);
    let logged = || office.site.query("SELECT kind FROM record WHERE verdict = 'log'") == ["screened"];
    eventually("the record", || logged().then_some(()));

    assert!(office.stops(LECTURER, &[CLASSMATE, "mlin@example.edu"], &follow_up), "another recipient");
    assert!(office.stops(ASSISTANT, &[CLASSMATE], &follow_up), "another sender");
    assert!(office.stops(LECTURER, &[CLASSMATE], &message(MARK)), "another thread");
    for other in ["Priya Raman's final mark is 62.", "Mei Lin's midterm mark is 87.5."] {
        assert!(office.stops(LECTURER, &[CLASSMATE], &mail(IN_THREAD, &quoting(other))), "{other}");
    }
    office.site.query("UPDATE confirmations SET due_at = 1");
    assert!(office.stops(LECTURER, &[CLASSMATE], &follow_up), "a month later");
}

#[test]
fn a_follow_up_is_audited_as_its_senders_claim_and_not_at_all_after_a_reviewers_release() {
    let office = Setup { tacit: "notices.gather_seconds = 0", people: AUDITOR, ..Setup::default() }.start();
    let follow_up = mail(IN_THREAD, &quoting("Again."));
    office.send(&["dean@far.example"], &mail(FIRST, MARK));
    office.release(&office.site.waiting("warn"));
    office.settled();
    assert!(!office.stops(LECTURER, &["dean@far.example"], &follow_up));
    office.confirm(&[CLASSMATE], "all reference");
    assert!(!office.stops(LECTURER, &[CLASSMATE], &follow_up));
    office.site.gathers(2);
    assert_eq!(office.site.audited_types(), ["reference"; 2]);
}

#[test]
fn with_no_auditor_only_the_override_itself_is_kept_for_audits() {
    let mut office = Office::quick();
    office.confirm(&[CLASSMATE], "all reference");
    assert!(!office.stops(LECTURER, &[CLASSMATE], &mail(IN_THREAD, &quoting("Again."))));
    office.daemon.signal(Signal::TERM);
    office.daemon.wait();
    assert_eq!(office.site.audited_types(), ["reference"]);
}

#[test]
fn dropping_a_recipient_confirms_nothing_for_them() {
    let office = Office::quick();
    office.confirm(&[CLASSMATE, ASSISTANT], "permitted");
    assert!(office.stops(LECTURER, &[CLASSMATE], &mail(IN_THREAD, &quoting("Again."))));
}

#[test]
fn a_confirmation_does_not_cover_an_unread_part_a_grown_list_or_a_hold() {
    let office = Office::quick();
    office.confirm(&[CLASS, "friend@far.example"], "false alarm");
    let follow_up = mail(IN_THREAD, &quoting("Again."));
    assert!(!office.stops(LECTURER, &[CLASS, "friend@far.example"], &follow_up));
    let body = format!("--b\n\n{MARK}\n--b\nContent-Type: application/pdf\n\n%PDF-1.7 cut\n--b--");
    let with_file = mail(&format!("{IN_THREAD}Content-Type: multipart/mixed; boundary=b\n"), &body);
    assert!(office.stops(LECTURER, &["friend@far.example"], &with_file));

    office
        .site
        .write("directory/groups.csv", office.site.read("directory/groups.csv") + "bio201@example.edu,ohaddad\n");
    office.site.write("rules/site.rules", "hold violation of grade when recipient is at \"far.example\"");
    office.daemon.signal(Signal::HUP);
    office.daemon.logs("INFO reloaded");
    assert!(office.stops(LECTURER, &[CLASS], &follow_up));
    assert!(office.stops(LECTURER, &["friend@far.example"], &follow_up));
}

/// As a list manager sends it on: the same Message-ID, with a tag and a footer.
fn resent(body: &str) -> Vec<u8> {
    let headers = FIRST.replace("Subject:", "List-Id: <list.example.edu>\nSubject: [List]");
    mail(&headers, &format!("{body}\n\n-- \nTo leave this list, write to its owner."))
}

#[test]
fn a_list_sends_on_a_released_message_to_its_members_alone() {
    let office = Office::quick();
    office.send(&[CLASS], &mail(FIRST, GRADEBOOK));
    office.release(&office.site.waiting("hold"));
    let list = "lists@example.edu";
    assert!(!office.stops(list, &[CLASSMATE, OWNER], &resent(GRADEBOOK)));
    assert!(!office.stops(list, &["mlin@example.edu"], &resent(GRADEBOOK)));
    assert!(office.stops(list, &[CLASSMATE, "ohaddad@example.edu"], &resent(GRADEBOOK)));
    assert!(office.stops(list, &[CLASSMATE], &resent(&GRADEBOOK.replace("87.5", "31"))));
    assert_eq!(office.delivered().len(), 3);
}

#[test]
fn a_list_that_the_directory_lacks_is_known_by_its_bounce_address() {
    let office = Office::quick();
    office.confirm(&["board@example.edu"], "all reference");
    assert!(!office.stops("board-bounces@example.edu", &[CLASSMATE, "trustee@far.example"], &resent(MARK)));
    assert!(office.stops("other-bounces@example.edu", &[CLASSMATE], &resent(MARK)));
    office.smtp().posing("LOGIN=dokafor").send("board-bounces@example.edu", &[CLASSMATE], &resent(MARK));
    assert_eq!(office.site.held(&["list"]).len(), 2, "a person who logs in is no list");
}

#[test]
fn a_held_message_that_was_released_to_an_outsider_cannot_be_spread_in_their_name() {
    let office = Office::quick();
    office.send(&["agency@far.example"], &mail(FIRST, GRADEBOOK));
    office.release(&office.site.waiting("hold"));
    assert!(office.stops("agency-bounces@far.example", &["press@far.example"], &resent(GRADEBOOK)));
}

//! Learning from the mail that passes through a real Postfix.

use std::thread;

use super::*;
use crate::postfix::{CLASSMATE, Office, Setup, message};
use crate::support::daemon::{Daemon, eventually};

const STUDENTS: [(&str, &str); 6] = [
    ("Priya Raman", "praman"),
    ("Tom Becker", "tbecker"),
    ("Mei Lin", "mlin"),
    ("Sam Whitaker", "swhitaker"),
    ("Aisha Yusuf", "ayusuf"),
    ("Jonas Keller", "jkeller"),
];
const FRIEND: &str = "friend@far.example";

fn office(settings: &str) -> Office {
    Setup { people: DANIELS, tacit: &format!("notices.gather_seconds = 0\n{settings}"), ..Setup::default() }.start()
}

fn piece(students: &[(&str, &str)]) -> Vec<u8> {
    message(&String::from_iter(students.iter().map(|(name, _)| format!("{name}'s midterm mark is 71.\n\n"))))
}

impl Office {
    /// The id and the verdict of the message that this stops.
    #[track_caller]
    fn stop(&self, to: &[&str], message: &[u8]) -> (String, String) {
        let before = self.site.held(&["list"]);
        self.send(to, message);
        let new = self.site.held(&["list"]).into_iter().find(|entry| !before.contains(entry)).unwrap();
        ["id", "verdict"].map(|field| new[field].as_str().unwrap().to_owned()).into()
    }

    fn learns(&self, count: usize) {
        eventually("history to be written", || (self.site.learned() == count).then_some(()));
    }
}

#[test]
fn delivered_mail_teaches_and_the_notice_asks_who_was_meant() {
    let office = office("");
    for letter in archive(40).split("From someone Mon Jan  1 00:00:00 2001\n").skip(1) {
        let to = letter.lines().find_map(|line| line.strip_prefix("To: ")).unwrap();
        office.send(&[to], letter.replace('\n', "\r\n").as_bytes());
    }
    assert_eq!(office.stop(&[ROWE], slip().replace('\n', "\r\n").as_bytes()).1, "warn");
    let notice = office.notice(LECTURER).split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(notice.contains(&format!("Did you mean {REYES}, and not {ROWE}?")), "{notice}");
    assert!(notice.contains("these are the people whom I mean") && !notice.contains("87.5"), "{notice}");
}

#[test]
fn stopped_mail_teaches_only_once_it_is_released() {
    let mut office = office("");
    let (cancelled, _) = office.stop(&[FRIEND], &piece(&STUDENTS[..1]));
    office.site.run(&["held", "discard", &cancelled]).exits(0);
    let (released, _) = office.stop(&[FRIEND], &piece(&STUDENTS[1..2]));
    office.stop(&[FRIEND], &piece(&STUDENTS[2..3]));
    office.release(&released);
    office.settled();
    office.send(&[ASSISTANT], &message("Lunch?"));
    // A stop writes what is left.
    office.daemon.signal(rustix::process::Signal::TERM);
    office.daemon.wait();
    assert_eq!(office.site.learned(), 2);
}

#[test]
fn a_list_in_pieces_is_held_like_a_whole_one() {
    let office = office("");
    let (first, _) = office.stop(&[FRIEND], &piece(&STUDENTS[..2]));
    office.release(&first);
    assert_eq!(office.stop(&[FRIEND], &piece(&STUDENTS[..3])).1, "warn", "an owner counts once");
    let (cancelled, verdict) = office.stop(&[FRIEND], &piece(&STUDENTS[3..5]));
    assert_eq!(verdict, "hold");
    office.site.run(&["held", "discard", &cancelled]).exits(0);
    assert_eq!(office.stop(&[FRIEND], &piece(&STUDENTS[5..])).1, "warn", "cancelled mail does not count");

    office.site.query("UPDATE held SET received_at = received_at - 3600000");
    assert_eq!(office.stop(&[FRIEND], &piece(&STUDENTS[3..5])).1, "warn", "nor does mail of an hour ago");
}

#[test]
fn pieces_that_are_sent_at_once_add_up() {
    let office = office("");
    thread::scope(|scope| {
        for student in STUDENTS.chunks(1) {
            scope.spawn(|| office.send(&[FRIEND], &piece(student)));
        }
    });
    assert_eq!(office.site.query("SELECT verdict FROM held WHERE verdict = 'warn'").len(), 4);
}

#[test]
fn pieces_add_up_in_monitor_mode_before_history_is_written() {
    let office = office("monitor = true");
    STUDENTS.chunks(3).for_each(|some| office.send(&[FRIEND], &piece(some)));
    office.daemon.logs("would=hold");
}

#[test]
fn lessons_gather_but_exposed_owners_reach_other_hosts_at_once() {
    let office = office("monitor = true");
    office.send(&[ASSISTANT], &message("Lunch?"));
    office.learns(1);
    office.send(&[ASSISTANT], &message("Dinner?"));
    thread::sleep(std::time::Duration::from_secs(3));
    assert_eq!(office.site.learned(), 1);
    office.send(&[FRIEND], &piece(&STUDENTS[..3]));
    office.learns(3);
    let next = letter(LECTURER, FRIEND, Timestamp::now(), "More", "Aisha Yusuf's midterm mark is 71.");
    assert_eq!(office.site.check_letter(&next)["exposed_owners_in_hour"], 4);
}

#[test]
fn a_teacher_may_mail_each_student_their_own_mark() {
    let office = office("");
    office.site.import(&archive(60));
    for student in STUDENTS.chunks(1) {
        office.send(&[&format!("{}@example.edu", student[0].1)], &piece(student));
    }
    assert_eq!(office.delivered().len(), 6);
    assert_eq!(office.stop(&[CLASSMATE], &message(MARK)).1, "warn");
}

#[test]
fn own_marks_to_the_students_webmail_warn_but_do_not_add_up() {
    for (domain, last) in [("gmail.com", "warn"), ("gmail.far.example", "hold")] {
        let office = office("");
        let stop =
            |one: &[(&str, &str)]| office.stop(&[&format!("{}@{domain}", one[0].0.replace(' ', "."))], &piece(one)).1;
        assert_eq!(Vec::from_iter(STUDENTS.chunks(1).map(stop))[5], last);
    }
}

#[test]
fn a_past_in_many_rows_is_joined_once_the_daemon_needs_it() {
    let office = office("");
    // An archive has a row for each week. These are then all of one week, as live mail would be.
    let weeks = (0..96).map(|week| Timestamp::now() - SignedDuration::from_hours(24 * 7 * (week + 1)));
    office
        .site
        .import(&mbox(weeks.map(|at| letter(LECTURER, REYES, at, "Transcript", "Hi Daniel, please correct it."))));
    office.site.query("UPDATE sent SET kept_at = (SELECT MAX(kept_at) FROM sent)");
    let (before, rows) =
        (office.site.surprise(&slip()), || office.site.query("SELECT CAST(id AS TEXT) FROM sent").len());
    assert_eq!(rows(), 96);
    office.stop(&[FRIEND], &piece(&STUDENTS[..1]));
    eventually("the rows to be joined", || (rows() == 3).then_some(()));
    assert_eq!((office.site.learned(), office.site.surprise(&slip())), (96, before));
}

#[test]
fn hosts_share_history_and_it_ends_with_its_retention() {
    let office = office("");
    office.send(&[ASSISTANT], &message(MARK));
    office.learns(1);
    // The command is another host, as far as the daemon's memory goes.
    office.site.import(&archive(60));
    thread::sleep(std::time::Duration::from_secs(1));
    assert_eq!(office.stop(&[ROWE], slip().replace('\n', "\r\n").as_bytes()).1, "warn");

    office.site.query("UPDATE sent SET kept_at = 1");
    assert!(office.site.surprise(&slip()) < 0.5);
    let _sweeping = Daemon::start(&office.site, "inet:127.0.0.1:0", office.postfix.port);
    office.learns(0);
}

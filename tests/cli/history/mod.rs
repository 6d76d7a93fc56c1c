//! Sender history: the wrong recipient, a list sent in pieces, and unusual senders.

mod import;
mod live;
pub mod unusual;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::postfix::{ASSISTANT, LECTURER, MARK};
use crate::support::Site;

/// Both may have any mark, so no rule can tell them apart.
const DANIELS: &str = "\
dreyes,Daniel,Reyes,,daniel.reyes@example.edu,registrar,,
drowe,Daniel,Rowe,,daniel.rowe@example.edu,registrar,,
";
const REYES: &str = "daniel.reyes@example.edu";
const ROWE: &str = "daniel.rowe@example.edu";

fn letter(from: &str, to: &str, at: Timestamp, subject: &str, body: &str) -> String {
    let date = at.strftime("%a, %d %b %Y %T +0000");
    let id = blake3::hash(format!("{from}{to}{at}{body}").as_bytes()).to_hex();
    format!("From: {from}\nTo: {to}\nDate: {date}\nMessage-ID: <{id}@client.example>\nSubject: {subject}\n\n{body}\n")
}

fn mbox(letters: impl IntoIterator<Item = String>) -> String {
    letters.into_iter().map(|letter| format!("From someone Mon Jan  1 00:00:00 2001\n{letter}\n")).collect()
}

/// The lecturer's sent mail of long ago, one message a day.
fn archive(count: i64) -> String {
    let usual = [
        (REYES, "Transcript correction", "Hi Daniel,\n\nPlease correct the transcript and enter the midterm result."),
        (ASSISTANT, "Lab schedule", "Luis,\n\nCould you prepare the microscopes before Thursday's practical?"),
        ("ohaddad@example.edu", "Room booking", "Omar,\n\nThe projector in the seminar room is broken again."),
        ("editor@journal.example", "Manuscript", "Dear Irene,\n\nThe revised manuscript answers both referees."),
    ];
    let rare = (ROWE, "Parking permit", "Could I renew my permit for the north car park?");
    let start: Timestamp = "2001-02-01T10:00:00Z".parse().unwrap();
    mbox((0..count).map(|day| {
        let (to, subject, body) = if day == 5 { rare } else { usual[day as usize % usual.len()] };
        letter(LECTURER, to, start + SignedDuration::from_hours(24 * day), subject, body)
    }))
}

/// What she would write to Daniel Reyes.
fn correction(to: &str, more: &str) -> String {
    let body = format!("Hi Daniel,\n\nPlease correct the transcript. {more}");
    letter(LECTURER, to, Timestamp::now(), "Transcript correction", &body)
}

impl Site {
    #[track_caller]
    fn import(&self, mbox: &str) -> String {
        self.write("sent.mbox", mbox);
        self.run(&["history", "import", "sent.mbox"]).exits(0).stdout
    }

    #[track_caller]
    fn check_letter(&self, letter: &str) -> Value {
        self.write("one.eml", letter);
        let output = self.run(&["check", "one.eml", "--format", "json"]);
        assert_eq!(output.stderr, "");
        serde_json::from_str(&output.stdout).unwrap()
    }

    fn surprise(&self, letter: &str) -> f64 {
        self.check_letter(letter)["recipients"][0]["surprise"].as_f64().unwrap()
    }

    fn learned(&self) -> usize {
        self.query("SELECT CAST(COALESCE(SUM(messages), 0) AS TEXT) FROM sent")[0].parse().unwrap()
    }
}

fn site(settings: &str) -> Site {
    let site = Site::new();
    site.configure(settings);
    site.write("directory/people.csv", site.read("directory/people.csv") + DANIELS);
    site
}

fn slip() -> String {
    correction(ROWE, MARK)
}

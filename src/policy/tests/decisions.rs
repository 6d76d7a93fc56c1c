//! What a decision holds beyond its verdict: monitor mode, the sender, and large messages.

use super::{TODAY, config};
use crate::directory::{Directory, DirectoryBuilder, NewPerson};
use crate::envelope::Envelope;
use crate::extract::Owner;
use crate::policy::{Decision, Files, Habits, Message, Policy, Verdict, supposed};
use crate::source::Source;

struct Site(Policy, Directory);

/// The stock packs and `rules`, over `ana` of the faculty, `reg` the registrar and 300 students on one list.
fn site(settings: &str, rules: &str) -> Site {
    let mut files = Files::stock();
    files.rules.push(Source::new("site.rules", rules));
    let policy = Policy::load(files, &config(settings)).unwrap();
    let mut builder = DirectoryBuilder::new(policy.ontology());
    let students = (0..300).map(|number| (format!("s{number}"), "student"));
    for (id, role) in students.chain([("ana".into(), "faculty"), ("reg".into(), "registrar")]) {
        let emails = &[&*format!("{id}@org.example")];
        builder.add_person(NewPerson { id: &id, emails, roles: &[role], ..NewPerson::default() }).unwrap();
        if role == "student" {
            builder.add_member("all@org.example", &id).unwrap();
        }
    }
    let directory = builder.build();
    Site(policy, directory)
}

fn from_ana(recipients: &[&str]) -> Envelope {
    let recipients = recipients.iter().map(|user| format!("{user}@org.example")).collect();
    Envelope { sender: "ana@org.example".into(), login: None, recipients }
}

impl Site {
    /// Each of the first students' grade, twice.
    fn grades(&self, owners: usize, envelope: &Envelope) -> Decision {
        let grade = self.0.ontology().attribute("grade").unwrap();
        let facts =
            self.1.people().take(owners).flat_map(|owner| [owner; 2]).map(|owner| supposed(Owner::Known(owner), grade));
        self.0.decide(
            &self.1,
            &Message {
                envelope,
                facts: &facts.collect::<Vec<_>>(),
                topics: &[],
                unread: &[],
                today: TODAY,
                habits: Habits::NONE,
            },
        )
    }
}

#[test]
fn a_violation_names_the_fact_the_recipient_and_the_general_rule() {
    let envelope = from_ana(&["reg", "all", "s1"]);
    let decision = site("", "").grades(2, &envelope);
    let found: Vec<_> = decision.violations.iter().map(|found| (found.fact, &*found.recipient, found.list)).collect();
    assert_eq!(found, [(0, "all@org.example", true), (0, "s1@org.example", false), (2, "all@org.example", true)]);
    assert!(decision.violations[0].reason.starts_with("A grade may go only to"));
    assert_eq!(decision.permitted(&envelope), ["reg@org.example"]);
    assert_eq!((decision.verdict, decision.exposed_owners), (Verdict::Warn, 2));
}

#[test]
fn many_violations_are_counted_and_not_all_listed() {
    let students: Vec<_> = (0..200).map(|number| format!("s{number}")).collect();
    let decision = site("", "").grades(300, &from_ana(&students.iter().map(String::as_str).collect::<Vec<_>>()));
    assert_eq!((decision.violations.len(), decision.violation_count), (Decision::MOST_VIOLATIONS, 300 * 200 - 200));
    assert_eq!((decision.verdict, decision.exposed_owners, decision.denied.len()), (Verdict::Hold, 300, 200));
}

#[test]
fn the_last_member_of_a_long_list_still_counts() {
    let verdict = |rules: &str, owners| site("", rules).grades(owners, &from_ana(&["all"])).verdict;
    assert_eq!(verdict("reject violation when recipient is \"s299\"", 6), Verdict::Reject);
    assert_eq!(verdict("log violation unless recipient is \"s299\"", 1), Verdict::Warn);
    assert_eq!(verdict("allow grade to anyone unless recipient is \"s299\"", 1), Verdict::Warn);
}

#[test]
fn one_owner_among_many_still_counts_on_a_long_list() {
    let verdict = |rules: &str| site("", rules).grades(6, &from_ana(&["all"])).verdict;
    assert_eq!(verdict("allow grade to anyone"), Verdict::Allow);
    assert_eq!(verdict("allow grade to anyone\ndeny grade to anyone when owner is \"s4\""), Verdict::Warn);
    assert_eq!(verdict("allow grade to anyone when owner is unknown"), Verdict::Hold);
    assert_eq!(verdict("reject violation when recipient is outside"), Verdict::Hold);
    assert_eq!(verdict("reject violation when recipient is \"s299\" and owner is \"s4\""), Verdict::Reject);
    assert_eq!(verdict("reject violation when recipient is \"s299\" and owner is known"), Verdict::Reject);
}

#[test]
fn monitor_mode_records_what_would_have_happened() {
    let outcome = |site: &Site, to: &[&str]| {
        let decision = site.grades(1, &from_ana(to));
        (decision.verdict, decision.held_back, decision.violations.len())
    };
    let whole = site("monitor = true", "");
    assert_eq!(outcome(&whole, &["s1"]), (Verdict::Log, Some(Verdict::Warn), 1));
    assert_eq!(outcome(&whole, &["reg"]), (Verdict::Allow, None, 0));

    let one_rule = site("", "monitor deny grade to registrar\nmonitor reject violation to student");
    assert_eq!(outcome(&one_rule, &["reg"]), (Verdict::Log, Some(Verdict::Warn), 1));
    assert_eq!(outcome(&one_rule, &["reg", "s1"]), (Verdict::Warn, Some(Verdict::Reject), 1));
}

#[test]
fn the_login_is_the_sender_whatever_the_envelope_claims() {
    let site = site("", "");
    let claiming = |sender: &str, login: &str| {
        let decision =
            site.grades(1, &Envelope { sender: sender.into(), login: Some(login.into()), ..from_ana(&["s1"]) });
        (decision.verdict, decision.notify)
    };
    let told = |address: &str| (Verdict::Warn, Some(address.to_string()));
    assert_eq!(claiming("s0@org.example", "s0"), (Verdict::Allow, None));
    assert_eq!(claiming("s0@org.example", "ANA"), told("ana@org.example"));
    assert_eq!(claiming("s0@org.example", "temp"), told("temp@org.example"));
    assert_eq!(claiming("s1@org.example", "temp"), told("temp@org.example"));
    assert_eq!(claiming("", "ana"), (Verdict::Hold, None));
}

#[test]
fn the_revision_follows_the_rules() {
    let revision = |rules| site("", rules).grades(0, &from_ana(&["s1"])).revision;
    assert_eq!(revision("allow grade to hr\n"), revision("allow grade to hr\r\n"));
    assert_ne!(revision("allow grade to hr"), revision("allow grade to payroll"));
}

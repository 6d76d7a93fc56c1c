//! `tacit check` and `tacit directory`.

use std::fs;

use serde_json::{Value, json};

use crate::support::Site;

fn mark_to(recipients: &str) -> String {
    format!(
        "From: Dana Okafor <dokafor@example.edu>\n{recipients}\nSubject: Midterm\n\nHello,\n\nPriya Raman got 87 on the midterm.\n"
    )
}

fn check(site: &Site, arguments: &[&str], status: i32) -> Vec<Value> {
    let output = site.run(&[&["check", "--format", "json"], arguments].concat()).exits(status);
    output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_violation_says_which_fact_where_for_whom_and_why() {
    let site = Site::new();
    site.write("a.eml", mark_to("To: lmarin@example.edu\nBcc: Mei <mlin@example.edu>"));
    let report = check(&site, &["a.eml"], 1).remove(0);
    let (fact, violation) = (&report["facts"][0], &report["violations"][0]);
    assert_eq!(
        json!([report["source"], report["verdict"], fact["owner"], fact["attribute"], fact["value"]]),
        json!(["a.eml", "warn", "praman", "grade", "87"])
    );
    assert_eq!(
        json!([violation["recipient"], violation["place"]]),
        json!(["mlin@example.edu", {"part": "body", "line": 3}])
    );
    assert_eq!(
        report["recipients"],
        json!([{"address": "lmarin@example.edu", "surprise": 0.0}, {"address": "mlin@example.edu", "surprise": 0.0}])
    );

    let text = site.run(&["check", "a.eml"]).exits(1).stdout;
    assert!(
        text.starts_with("a.eml: warn\n  grade of praman (body, line 3)\n    Priya Raman got [87] on the midterm."),
        "{text}"
    );
    assert!(text.contains("not for mlin@example.edu: A grade may go only to"), "{text}");

    assert_eq!(
        check(&site, &["a.eml", "--to", "praman@example.edu", "--to", "radler@example.edu"], 0)[0]["verdict"],
        "allow"
    );
    assert_eq!(check(&site, &["a.eml", "--from", "<>"], 1)[0]["verdict"], "hold");
}

#[test]
fn a_mailbox_is_reported_in_order_and_a_missing_file_spoils_nothing_else() {
    let site = Site::new();
    let message = |number: usize| {
        format!(
            "From x Mon Jan  7 10:00:00 2030\n{}\n",
            mark_to(["To: praman@example.edu", "To: mlin@example.edu"][number % 2])
        )
    };
    site.write("sent", (0..600).map(message).collect::<String>());
    let reports = check(&site, &["nowhere", "sent"], 2);
    assert_eq!(reports.len(), 600);
    for (number, report) in reports.iter().enumerate() {
        assert_eq!(
            json!([report["source"], report["verdict"]]),
            json!([format!("sent#{}", number + 1), (["allow", "warn"][number % 2])])
        );
    }
}

#[test]
fn what_cannot_be_read_gets_a_verdict() {
    let site = Site::new();
    site.write("a.eml", "From: dokafor@example.edu\nTo: radler@example.edu\nContent-Type: application/zip; name=a.zip\n\nPK\x03\x04broken");
    let report = check(&site, &["a.eml"], 1).remove(0);
    assert_eq!(
        json!([report["verdict"], report["unread"][0]["part"], report["unread"][0]["reason"]]),
        json!(["warn", "a.zip", "damaged"])
    );
}

#[test]
fn to_and_cc_can_give_a_protected_group_away() {
    let site = Site::new();
    site.write("rules/site.rules", "protect membership of \"bio201@example.edu\"");
    let mail = |second: &str| {
        format!("From: nquinn@example.edu\nTo: mlin@example.edu\n{second}: jkeller@example.edu\n\nSee you on Friday.\n")
    };
    site.write("cc.eml", mail("Cc"));
    site.write("bcc.eml", mail("Bcc"));
    let text = site.run(&["check", "cc.eml"]).exits(1).stdout;
    assert!(text.contains("membership of mlin (To and Cc)") && text.contains("Put them in Bcc."), "{text}");
    site.run(&["check", "bcc.eml"]).exits(0);
}

#[test]
fn a_mistake_in_any_file_stops_the_load_with_its_line() {
    for (file, text, place) in [
        ("rules/site.rules", "\nallow grade too staff", "site.rules:2: "),
        ("rules/site.rules.txt", "deny grade to staff", "site.rules.txt: this file would not be loaded"),
        ("rules/site.cases.txt", "", "must end in `.cases`"),
        ("ontology/site.toml.txt", "", "must end in `.toml`"),
        (
            "directory/groups.csv",
            "address,member\nall@example.edu,mlin\n1 row\n",
            "groups.csv:3: this row has only one cell",
        ),
        ("ontology/site.toml", "\n[roles.dean]\nis = ['facluty']", "site.toml:3: unknown role `facluty`"),
        ("directory/groups.csv", "address,member\n\nall@example.edu,nobody\n", "groups.csv:3: nobody has the id"),
    ] {
        let site = Site::new();
        site.write("a.eml", mark_to("To: mlin@example.edu"));
        site.write(file, text);
        let output = site.run(&["check", "a.eml"]).exits(2);
        assert!(output.stderr.contains(place) && output.stdout.is_empty(), "{output:?}");
    }
}

#[test]
fn a_directory_in_utf16_with_tabs_loads_like_a_clean_one() {
    let site = Site::new();
    let clean = site.run(&["directory", "show"]).exits(0).stdout;
    assert!(
        clean.contains("lmarin: Luis Marin\n  at lmarin@example.edu\n  is teaching_assistant\n  assists BIO201\n"),
        "{clean}"
    );
    for file in ["people", "relations", "groups"].map(|name| site.path(format!("directory/{name}.csv"))) {
        let text = fs::read_to_string(&file).unwrap().replace(',', "\t").replace('\n', "\r\n\r\n");
        let (header, rows) = text.split_once('\r').unwrap();
        let saved = format!("\u{feff}{}\r{rows}", header.to_uppercase());
        fs::write(file, saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    }
    assert_eq!(site.run(&["directory", "show"]).exits(0).stdout, clean);
    assert!(
        site.run(&["directory", "check"]).exits(0).stdout.starts_with("12 people, 1 things, 10 relations, 1 lists")
    );
}

#[test]
fn each_of_an_owners_values_is_shown_as_denied() {
    let site = Site::new();
    site.write("marks.csv", "Name,Midterm,Exam\nPriya Raman,87,91\n");
    let text = site.run(&["check", "marks.csv", "--to", "mlin@example.edu"]).exits(1).stdout;
    assert_eq!(text.matches("not for mlin@example.edu").count(), 2, "{text}");
}

//! `tacit history import`, and what `check` then says.

use super::*;
use crate::support::postgres::Postgres;

#[test]
fn the_wrong_daniel_is_warned_of_only_with_private_facts() {
    let site = site("");
    assert_eq!(site.check_letter(&slip())["verdict"], "allow");
    site.import(&archive(60));
    let wrong = site.check_letter(&slip());
    assert_eq!((&wrong["verdict"], &wrong["violation_count"]), (&"warn".into(), &0.into()), "{wrong:#}");
    assert_eq!(wrong["recipients"][0]["did_you_mean"], REYES);
    assert!(wrong["purposes"].as_array().unwrap().contains(&"intended".into()));
    assert!(
        site.run(&["check", "one.eml"]).exits(1).stdout.contains(&format!("Did you mean {REYES}, and not {ROWE}?"))
    );

    assert!(site.surprise(&correction(REYES, MARK)) < 0.5);
    assert!(site.surprise(&correction(ROWE, "")) > 0.9);
    assert_eq!(site.check_letter(&correction(ROWE, ""))["verdict"], "allow");
    assert_eq!(site.check_letter(&correction(&format!("{ROWE}, {REYES}"), MARK))["denied"], serde_json::json!([ROWE]));
}

#[test]
fn a_first_message_to_someone_is_no_slip_in_itself() {
    let site = site("");
    site.import(&archive(60));
    for body in [format!("Dear Ruth,\n\n{MARK}"), MARK.into()] {
        let first = site.check_letter(&letter(LECTURER, "radler@example.edu", Timestamp::now(), "A late mark", &body));
        assert_eq!(first["verdict"], "allow", "{first:#}");
    }
}

#[test]
fn a_mistyped_domain_is_put_right_though_no_address_is_kept() {
    let site = site("");
    site.import(&archive(60));
    let body = "Dear Irene,\n\nThe revised manuscript is late, as I was diagnosed with diabetes.";
    let typo = site.check_letter(&letter(LECTURER, "editor@jounral.example", Timestamp::now(), "Manuscript", body));
    assert_eq!(typo["recipients"][0]["did_you_mean"], "editor@journal.example", "{typo:#}");
    for file in site.files("state") {
        let text = String::from_utf8_lossy(&file).to_lowercase();
        assert!(["journal", "dokafor", "daniel", "transcript"].iter().all(|word| !text.contains(word)));
    }
}

#[test]
fn a_notice_names_nobody_whom_the_sender_has_not_written_to() {
    let site = site("");
    site.write("rules/site.rules", "warn message when surprise >= 0");
    site.import(&archive(60).replace(REYES, "radler@example.edu"));
    assert_eq!(site.check_letter(&slip())["recipients"][0]["did_you_mean"], Value::Null);
}

#[test]
fn a_notice_does_not_give_away_whose_an_address_is() {
    for (written_to, meant) in [("ombuds@example.edu", Value::Null), ("d.reyes@example.edu", REYES.into())] {
        let site = site("");
        site.write(
            "directory/people.csv",
            site.read("directory/people.csv").replace(REYES, &format!("{REYES};{written_to}")),
        );
        site.write("rules/site.rules", "warn message when surprise >= 0");
        site.import(&archive(60).replace(REYES, written_to));
        assert_eq!(site.check_letter(&slip())["recipients"][0]["did_you_mean"], meant);
    }
}

#[test]
fn check_makes_no_tables() {
    let (site, postgres) = (Site::new(), Postgres::new());
    site.write("tacit.toml", format!("domains = ['example.edu']\n{}", postgres.settings()));
    assert_eq!(site.surprise(&slip()), 0.0);
    assert_eq!(postgres.run("SELECT COUNT(*) FROM pg_tables WHERE schemaname = 'public'").trim(), "0");
    site.import(&archive(60));
    assert!(site.surprise(&slip()) > 0.0);

    site.write("tacit.toml", "domains = ['example.edu']");
    site.write("state/tacit.db", "");
    assert_eq!(site.surprise(&slip()), 0.0);
    assert_eq!(site.read("state/tacit.db"), "");
}

#[test]
fn a_missing_or_wrong_date_does_not_make_the_rest_of_an_archive_too_old() {
    let site = site("");
    let dated = |body| letter(LECTURER, ASSISTANT, "2099-01-01T00:00:00Z".parse().unwrap(), "Rota", body);
    let all = archive(60) + &mbox([dated("One"), dated("Two").replace("Date:", "X-Date:")]);
    assert!(site.import(&all).contains("learned: 62\n"));
    assert!(site.import(&all).contains("learned: 0\n"));
}

#[test]
fn a_new_sender_is_not_nagged_and_check_makes_no_database() {
    let (fresh, site) = (Site::new(), site(""));
    assert_eq!(fresh.surprise(&slip()), 0.0);
    assert!(!fresh.path("state/tacit.db").exists());
    site.import(&archive(19));
    assert!(site.surprise(&slip()) <= 0.5);
}

#[test]
fn an_import_passes_over_repeats_strangers_and_what_is_too_old() {
    let site = site("history.days = 30");
    let inbound = mbox([letter("someone@far.example", LECTURER, Timestamp::now(), "Hello", "Hello")]);
    let said = site.import(&(archive(60) + &inbound));
    assert!(
        said.contains("learned: 30\n") && said.contains("organisation: 1\n") && said.contains("kept: 30\n"),
        "{said}"
    );
    assert!(site.import(&archive(60)).contains("learned: 0\n"));
    assert_eq!(site.learned(), 30);
    assert!(site.run(&["history", "import", "missing"]).exits(2).stderr.contains("missing"));

    site.configure("history.enabled = false");
    assert_eq!(site.surprise(&slip()), 0.0);
    assert!(site.run(&["history", "import", "sent.mbox"]).exits(2).stderr.contains("[history]"));
}

#[test]
fn only_the_latest_thousand_messages_are_kept() {
    let site = site("history.days = 9000");
    assert!(site.import(&archive(1100)).contains("learned: 1000\n"));
    site.import(&archive(2100));
    assert!((1000..1007).contains(&site.learned()), "a row holds a week at most");
}

#[test]
fn history_survives_a_backup_and_a_new_key_but_not_erasure() {
    let site = site("");
    site.import(&archive(60));
    let before = site.surprise(&slip());
    site.run(&["store", "rotate-key"]).exits(0);
    site.run(&["store", "backup", "copy.db"]).exits(0);
    site.write("tacit.toml", "domains = ['example.edu']\nstore.database = 'state/restored.db'");
    site.run(&["store", "restore", "copy.db"]).exits(0);
    assert_eq!(site.surprise(&slip()), before);

    site.configure("");
    site.run(&["store", "erase", "dreyes"]).exits(0);
    assert_eq!(site.learned(), 45);
    assert_eq!(site.check_letter(&slip())["recipients"][0]["did_you_mean"], Value::Null);
    site.run(&["store", "erase", "dokafor"]).exits(0);
    assert_eq!(site.learned(), 0);
}

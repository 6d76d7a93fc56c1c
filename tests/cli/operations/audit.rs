//! Audits from a terminal, over the mail of several hosts.

use rustix::process::Signal;

use super::*;
use crate::support::postgres::Postgres;

const LOGGED: &str = "log violation of grade\n";

#[test]
fn two_hosts_fill_one_bounded_sample_and_the_cycle_survives_a_new_key_and_closes_once() {
    let (postgres, site) = (Postgres::new(), Site::new());
    let twin = twin_of(&site);
    for site in [&site, &twin] {
        site.write("tacit.toml", format!("domains = ['example.edu']\naudit.budget = 3\n{}", postgres.settings()));
        site.write("rules/site.rules", LOGGED);
        site.appoint_auditor();
    }
    assert!(site.run(&["audit", "plan", "--now"]).exits(2).stderr.contains("no mail has been delivered on trust"));
    for mut daemon in [serve(&site), serve(&twin)] {
        assert_eq!(daemon.judge(&mail(CLASSMATE, CLEAN)), Reply::Continue);
        (0..5).for_each(|_| assert_eq!(daemon.leak(), Reply::Continue));
        daemon.signal(Signal::TERM);
        daemon.wait();
    }
    assert!(site.run(&["audit", "plan"]).exits(0).stderr.contains("from 10 messages so far"));
    assert_eq!(postgres.run("SELECT COUNT(*) FROM audit_content"), "3\n");

    let worklist = site.audit(&["plan", "--now"]);
    assert_eq!(twin.audit(&["plan", "--now"]), worklist);
    site.run(&["store", "rotate-key"]).exits(0);
    twin.write("tacit.key", site.read("tacit.key"));
    let [first, second] = [0, 1].map(|index| worklist[index]["id"].as_str().unwrap());
    let shown = twin.run(&["audit", "show", first]).exits(0).stdout;
    assert!(shown.contains(MARK) && shown.contains("The policy let it through"), "{shown}");
    for (id, finding) in [(first, "proper"), (first, "violation"), (second, "proper")] {
        assert_eq!(twin.audit(&["record", id, finding])[0]["finding"], finding);
    }
    site.run(&["audit", "record", "--outside", "log"]).exits(0);
    assert!(site.run(&["audit", "record", "--outside", "logs"]).exits(2).stderr.contains("did you mean `log`?"));

    let closing = [&site, &twin].map(|site| site.command(&["audit", "close"]).spawn().unwrap());
    assert_eq!(closing.map(|mut child| child.wait().unwrap().code().unwrap()).iter().sum::<i32>(), 2);
    assert_eq!(postgres.run("SELECT COUNT(*) FROM audit_content"), "0\n");
    let cycle = site.audit(&["report"])[0]["cycles"][0].clone();
    let counts = ["volume", "planned", "inspected", "found", "outside", "spent"].map(|name| cycle[name].as_u64());
    assert_eq!(counts, [10, 3, 2, 1, 1, 2].map(Some));
    assert_eq!(cycle["loss"], (20.0 + 400.0) * (1.0 + 0.5 + 0.25 + 0.125));
    assert!(site.run(&["audit", "report"]).exits(0).stdout.contains("50% (1–99%)"));
}

#[test]
fn logged_mail_is_kept_only_for_an_auditor_at_a_site_that_enforces_and_then_encrypted() {
    let on_trial = "log violation of grade\nmonitor hold violation of grade";
    for (settings, rules, has_auditor, kept, gap) in [
        ("", LOGGED, true, 1, "from 1 message so far"),
        ("console.auditor_roles = ['staff']", LOGGED, false, 1, "from 1 message so far"),
        ("", LOGGED, false, 0, "Nobody in the directory is an auditor"),
        ("audit.budget = 0", LOGGED, true, 0, "audit.budget is 0"),
        ("monitor = true", LOGGED, true, 0, "In monitor mode"),
        ("monitor = true", "", true, 0, "In monitor mode"),
        ("", on_trial, true, 0, "from 0 messages so far"),
    ] {
        let site = Site::new();
        site.configure(settings);
        site.write("rules/site.rules", rules);
        if has_auditor {
            site.appoint_auditor();
        }
        let mut daemon = serve(&site);
        assert_eq!(daemon.leak(), Reply::Continue);
        daemon.signal(Signal::TERM);
        daemon.wait();
        assert_eq!(site.query("SELECT id FROM audit_content").len(), kept, "{settings} {rules}");
        assert!(site.run(&["audit", "plan"]).exits(0).stderr.contains(gap), "{gap}");
        let has = |file: &[u8], word: &str| memchr::memmem::find(file, word.as_bytes()).is_some();
        assert!(!site.files("state").any(|file| ["87.5", "Quokka", LECTURER].iter().any(|word| has(&file, word))));
    }
}

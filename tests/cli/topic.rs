//! Topics, from learning one to a stopped message.

use serde_json::{Value, json};

use crate::postfix::{ASSISTANT, CLASSMATE, LECTURER, Office, Setup, message};
use crate::support::Site;
use crate::support::daemon::{Daemon, eventually};

const MERGER: &str = include_str!("../../corpus/demo/topic.txt");
pub const ON_IT: &str = "Between us, the Wexcombe merger is going ahead, and the trustees vote in July.";
const REGISTRAR: &str = "radler@example.edu";

impl Site {
    /// Gives their paths.
    pub fn write_papers(&self) -> Vec<String> {
        let write = |(number, text): (usize, &str)| {
            let (name, content) = match number % 3 {
                0 => (format!("papers/{number}.txt"), text.into()),
                1 => (format!("papers/{number}.html"), format!("<html><body><p>{text}</p></body></html>")),
                _ => (format!("papers/{number}.rtf"), format!("{{\\rtf1\\ansi {text}\\par}}")),
            };
            self.write(&name, content);
            self.path(name).display().to_string()
        };
        MERGER.split("\n\n").enumerate().map(write).collect()
    }

    fn learn(&self) -> String {
        self.write_papers();
        self.run(&["topic", "learn", "Heron", "papers"]).exits(0).stdout
    }

    pub fn assign(&self, person: &str) {
        self.write("directory/relations.csv", self.read("directory/relations.csv") + person + ",works_on,heron\n");
    }

    fn checked(&self, body: &str, to: &str) -> Value {
        self.write("mail.eml", message(body));
        serde_json::from_str(&self.run(&["check", "mail.eml", "--to", to, "--format", "json"]).stdout).unwrap()
    }
}

#[track_caller]
fn assert_secret(text: &str) {
    let text = text.to_lowercase();
    assert!(["heron", "wexcombe", "merger"].iter().all(|secret| !text.contains(secret)), "{text}");
}

#[test]
fn a_learned_topic_stops_a_message_in_postfix_until_its_recipient_is_assigned() {
    let office = Office::new();
    office.site.assign("radler");
    office.daemon.logs("the directory was read again");
    assert!(office.site.learn().contains("Mail on it may go to: radler"));
    office.daemon.logs("the topics were read again");

    office.send(&[REGISTRAR], &message(ON_IT));
    office.send(&[CLASSMATE], &message("The trustees visit the campus on Monday."));
    office.send(&[REGISTRAR, ASSISTANT], &message(ON_IT));
    let (id, notice) = (office.site.waiting("warn"), office.notice(LECTURER));
    assert_eq!(office.delivered(), [REGISTRAR, CLASSMATE]);
    assert!(notice.contains("The confidential topic (body)") && notice.contains(&format!("Not for {ASSISTANT}")));
    assert!(office.site.run(&["why", &id]).exits(1).stdout.contains("Topics    Heron"));
    let kept = office.site.files("state").map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let link = notice.split_whitespace().find(|word| word.starts_with("http://")).unwrap();
    let page = crate::support::http::request("GET", link, &[], "").body;
    assert!(page.contains("confidential topic"), "{page}");
    kept.chain([notice, page, office.daemon.log()]).for_each(|text| assert_secret(&text));

    office.site.assign("lmarin");
    eventually("the new row", || (office.daemon.log().matches("directory was read again").count() == 2).then_some(()));
    office.send(&[ASSISTANT], &message(ON_IT));
    office.site.run(&["topic", "remove", "heron"]).exits(0);
    assert!(office.site.query("SELECT id FROM topic_evidence").is_empty());
    eventually("the removal", || (office.daemon.log().matches("topics were read again").count() == 2).then_some(()));
    office.send(&[CLASSMATE], &message(ON_IT));
    assert_eq!(office.delivered(), [ASSISTANT, REGISTRAR, CLASSMATE, CLASSMATE]);
}

#[test]
fn a_release_answers_for_the_topics_that_it_had_and_no_other() {
    let office = Setup::default().start();
    office.site.learn();
    office.daemon.logs("the topics were read again");
    let held = |from: &str, headers: &str, body: &str| {
        let mail = format!("From: {LECTURER}\n{headers}\nSubject: News\n\n{body}\n").replace('\n', "\r\n");
        assert!(office.smtp().send(from, &[CLASSMATE], mail.as_bytes()).starts_with("250"));
        office.site.held(&["list"]).len()
    };
    let (mark, first) = (crate::postfix::MARK, "Message-ID: <first@client.example>");
    let list = [crate::postfix::CLASS];
    assert!(
        office
            .smtp()
            .send(LECTURER, &list, format!("From: {LECTURER}\r\n{first}\r\n\r\n{mark}\r\n").as_bytes())
            .starts_with("250")
    );
    office.release(&office.site.waiting("warn"));
    assert_eq!(held("bio201-bounces@example.edu", first, mark), 0);
    assert_eq!(held("bio201-bounces@example.edu", first, &format!("{mark}\n\n{ON_IT}")), 1);

    assert_eq!(held(LECTURER, "Message-ID: <second@client.example>", ON_IT), 2);
    for entry in office.site.held(&["list"]) {
        office.release(entry["id"].as_str().unwrap());
    }
    let reply = "References: <second@client.example>";
    assert_eq!(held(LECTURER, reply, &format!("Any thoughts?\n\n> {ON_IT}")), 0);
    assert_eq!(held(LECTURER, reply, MERGER.split("\n\n").next().unwrap()), 1, "a pasted paper is new");
}

#[test]
fn a_refusal_names_no_topic_though_its_rule_does() {
    let rules = "heron_stays_in: reject violation of topic when topic is \"heron\"";
    let office = Setup { rules, ..Setup::default() }.start();
    office.site.learn();
    office.daemon.logs("the topics were read again");
    let reply = office.smtp().send(LECTURER, &[ASSISTANT], &message(ON_IT));
    assert!(reply.starts_with("550"), "{reply}");
    assert_secret(&(reply + &office.daemon.log()));
}

#[test]
fn erasure_takes_a_persons_stopped_messages_out_of_a_topic() {
    let office = Office::new();
    office.site.learn();
    office.daemon.logs("the topics were read again");
    for body in [ON_IT.into(), format!("{ON_IT}\n\n{}", crate::postfix::MARK)] {
        office.send(&[CLASSMATE], &message(&body));
        let id = office.site.waiting("warn");
        office.site.run(&["topic", "teach", "heron", "--like-held", &id]).exits(0);
        office.site.held(&["discard", &id]);
    }
    // As when their time is up.
    office.settled();
    office.site.query("DELETE FROM held");
    for (person, left) in [("lmarin", 26), ("praman", 25), ("dokafor", 24)] {
        let said = office.site.run(&["store", "erase", person]).exits(0).stdout;
        assert_eq!(said.contains("Took their messages out of 1 topic."), left < 26, "{said}");
        let shown = office.site.run(&["topic", "show", "heron"]).stdout;
        assert!(shown.contains(&format!("from {left} documents on it")), "{shown}");
    }
}

#[test]
fn match_does_not_answer_when_it_cannot_see_the_topics() {
    let site = Site::new();
    site.write("on.txt", ON_IT);
    assert!(site.run(&["topic", "match", "on.txt"]).exits(0).stderr.contains("There are no topics"));
    site.write("state", "not a folder");
    assert!(site.run(&["topic", "match", "on.txt"]).exits(2).stderr.contains("topics.profiles"));
}

#[test]
fn learning_reports_its_quality_and_match_names_the_topics_of_each_file() {
    let site = Site::new();
    site.write("new/on.txt", ON_IT);
    site.write("new/wexcombe merger.txt", "The seminar is in room 210.");
    let matched = || -> Vec<Value> {
        let output = site.run(&["topic", "match", "new", "--format", "json"]).exits(0).stdout;
        output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    assert_eq!(matched()[0], json!({"source": "new/on.txt", "topics": []}));
    assert!(!site.path("state/tacit.db").exists());

    let report = site.learn();
    for expected in
        ["from 24 documents on it", "It relies on: ", "wexcombe", "Nobody may receive it yet", "ID,works_on,Heron"]
    {
        assert!(report.contains(expected), "{expected} is not in {report}");
    }
    let expected = [
        json!({"source": "new/on.txt", "topics": ["Heron"]}),
        json!({"source": "new/wexcombe merger.txt", "topics": []}),
    ];
    assert_eq!(matched(), expected);

    site.run(&["topic", "cost", "heron", "3"]).exits(0);
    site.run(&["topic", "teach", "heron", "--unlike", "new/wexcombe merger.txt"]).exits(0);
    let listed: Value = serde_json::from_str(&site.run(&["topic", "list", "--format", "json"]).stdout).unwrap();
    assert_eq!(
        [&listed["cost"], &listed["corrections"], &listed["misses"]["of"]],
        [&json!(3.0), &json!(1), &json!(24)]
    );
    for (args, cause) in [
        (&["learn", "heron", "papers"][..], "heron has 1 correction"),
        (&["learn", "other", "new"], "too few documents: 2 can be learned from"),
        (&["learn", "other", "missing"], "missing"),
        (&["learn", "a,b", "papers"], "a topic's name is"),
        (&["cost", "heron", "0"], "from 0.05 to 20"),
        (&["remove", "Herron"], "did you mean `Heron`?"),
    ] {
        let stderr = site.run(&[&["topic"], args].concat()).exits(2).stderr;
        assert!(stderr.contains(cause), "{stderr}");
    }
    assert_eq!(matched(), expected);
}

#[test]
fn a_rule_can_allow_a_fact_because_the_message_is_on_the_recipients_topic() {
    let site = Site::new();
    site.learn();
    site.assign("radler");
    site.write("rules/site.rules", "for_the_project: allow salary to anyone when recipient works_on topic");
    let salary = "Omar Haddad's salary will be $58,400 from July.";
    let both = format!("{ON_IT}\n\n{salary}");
    assert_eq!(site.checked(salary, REGISTRAR)["verdict"], "warn");
    let allowed = site.checked(&both, REGISTRAR);
    assert_eq!(
        [&allowed["verdict"], &allowed["topics"], &allowed["facts"][0]["attribute"]],
        [&json!("allow"), &json!(["Heron"]), &json!("salary")]
    );
    let violations = site.checked(&both, ASSISTANT)["violations"].clone();
    assert_eq!([&violations[0]["attribute"], &violations[1]["topic"]], ["salary", "Heron"]);

    let explain = |args: &[&str]| site.run(&[&["policy", "explain"], args].concat()).stdout;
    assert!(
        explain(&["salary", "ohaddad", "--to", "radler", "--topic", "heron"]).contains("so:     radler works_on heron")
    );
    assert!(explain(&["topic", "heron", "--to", "lmarin"]).contains("not so: lmarin works_on heron"));
    assert!(explain(&["topic", "egret", "--to", "radler"]).contains("not so: radler works_on egret"));
}

#[test]
fn topics_survive_a_new_key_and_a_restore_and_are_in_force_while_the_database_is_down() {
    let (site, restored) = (Site::new(), Site::new());
    site.configure("");
    site.learn();
    site.run(&["store", "rotate-key"]).exits(0);
    assert_eq!(site.checked(ON_IT, ASSISTANT)["verdict"], "warn");
    site.run(&["store", "backup", "backup.db"]).exits(0);
    restored.write("tacit.key", site.read("tacit.key"));
    restored.run(&["store", "restore", site.path("backup.db").to_str().unwrap()]).exits(0);
    restored.run(&["topic", "teach", "heron", "--like", site.path("mail.eml").to_str().unwrap()]).exits(0);

    restored.write("state/tacit.db", "not a database");
    let mut postfix = crate::support::postfix::Postfix::new();
    let daemon = Daemon::start(&restored, "inet:127.0.0.1:0", postfix.port);
    postfix.start(&daemon.address, "", "");
    let send = |body| crate::support::smtp::Smtp::connect(postfix.port).send(LECTURER, &[ASSISTANT], &message(body));
    assert!(send(ON_IT).starts_with("451") && send("Lunch at one?").starts_with("250"));
}

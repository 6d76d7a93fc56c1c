//! `tacit policy draft`, with the real language model, which the first test to need it fetches.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use crate::support::{Output, Site};

const HANDBOOK: &str = include_str!("draft/handbook.md");

fn drafts(site: &Site, text: &str, options: &[&str]) -> Vec<Value> {
    site.write("handbook.txt", text);
    let output = site.run(&[&["policy", "draft", "handbook.txt", "--format", "json"], options].concat()).exits(0);
    output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Answers every request alike, and passes on what was asked.
fn server(status: u16, answer: String) -> (String, Receiver<String>) {
    let (listener, (tell, asked)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten().map(BufReader::new) {
            let head: Vec<_> =
                stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let length =
                head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
            let mut request = head.join("\n");
            stream.by_ref().take(length.unwrap_or(0)).read_to_string(&mut request).unwrap();
            let _ = tell.send(request);
            let head = format!("HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}", answer.len());
            write!(stream.get_mut(), "{head}\r\n\r\n{answer}").unwrap();
        }
    });
    (url, asked)
}

#[test]
fn each_line_gives_one_object_with_its_components() {
    let text = "Nurses may read prescriptions, but they must not change them.\n\n4.2 Definitions\n\
                The clerk prints the invoices if the order is paid.\nPayroll may receive salaries.\n";
    let found = drafts(&Site::new(), text, &["--lines"]);
    assert_eq!(
        found.iter().map(|draft| draft["text"].as_str().unwrap()).collect::<Vec<_>>(),
        Vec::from_iter(text.lines())
    );
    assert_eq!(Vec::from_iter(found.iter().map(|draft| draft["is_policy"] == true)), [true, false, false, true, true]);
    let parts = |line: usize, at: usize| {
        ["decision", "subject", "action", "resource", "condition"]
            .map(|part| found[line]["components"][at][part].clone())
    };
    assert_eq!(parts(0, 0), ["allow", "nurse", "read", "prescription", "none"]);
    assert_eq!(parts(0, 1), ["deny", "nurse", "change", "prescription", "none"]);
    assert_eq!(parts(3, 0), ["allow", "clerk", "print", "invoice", "the order is paid"]);
    assert_eq!((&found[3]["status"], &found[3]["rules"]), (&json!("unenforceable"), &json!([])));
    assert_eq!((&found[4]["rules"], &found[4]["verified"]), (&json!(["allow salary to payroll"]), &json!(true)));
}

#[test]
fn a_handbook_becomes_rules_that_work_once_they_are_accepted() {
    let site = Site::new();
    for pack in
        ["university", "clinic", "workplace"].iter().flat_map(|pack| [format!("{pack}.rules"), format!("{pack}.cases")])
    {
        std::fs::remove_file(site.path("rules").join(pack)).unwrap();
    }
    site.write(
        "directory/people.csv",
        site.read("directory/people.csv") + "reg,Reg,Ito,,reg@example.edu,registrar,,\n",
    );
    site.write("handbook.md", HANDBOOK);
    let draft = ["policy", "draft", "handbook.md", "--output", "drafted"];
    let report = site.run(&draft).exits(0).stdout;
    for wanted in ["== Verified", "== Doubtful", "== Cannot be enforced", "= A person's salary may go to payroll."] {
        assert!(report.contains(wanted), "{wanted} is not in {report}");
    }
    let (rules, explain) = (site.read("drafted.rules"), ["policy", "explain", "grade", "praman", "--to", "reg"]);
    assert!(rules.contains("# Payroll may also receive salaries.\nallow salary to payroll\n"), "{rules}");
    assert!(rules.contains("#   ? it drops the condition"), "{rules}");
    site.run(&explain).exits(1);
    assert!(site.run(&draft).exits(2).stderr.contains("drafted.rules exists already"));

    site.write("rules/drafted.rules", rules);
    site.write("rules/drafted.cases", site.read("drafted.cases"));
    site.run(&["policy", "test"]).exits(0);
    site.run(&explain).exits(0);
}

#[test]
fn corrections_are_remembered_and_help_other_sentences() {
    let (site, text) =
        (Site::new(), "School officials may see student numbers.\n\nAuditors may see salaries during an inquiry.\n");
    let before = drafts(&site, text, &[]);
    assert!(
        before[0]["problems"][0].as_str().unwrap().starts_with("no role matches 'School officials'; did you mean"),
        "{before:#?}"
    );
    assert!(before.iter().all(|draft| draft["verified"] == false));

    let correct = |arguments: &[&str]| site.run(&[&["policy", "correct"], arguments].concat());
    assert!(correct(&["school officials", "staf"]).exits(2).stderr.contains("did you mean `staff`?"));
    correct(&["--sentence", "Auditors may see salaries.", "allow pay to auditor"]).exits(2);
    correct(&["school officials", "staff"]).exits(0);
    let rule = "allow salary to auditor when sender is hr";
    correct(&["--sentence", "Auditors may see salaries during an inquiry.", rule]).exits(0);
    let after = drafts(&site, &format!("{text}\nA student ID may be sent to any school official.\n"), &[]);
    let rules: Vec<_> =
        after.iter().filter(|draft| draft["verified"] == true).map(|draft| &draft["rules"][0]).collect();
    assert_eq!(rules, ["allow student_id to staff", rule, "allow student_id to staff"]);
    assert_eq!(drafts(&site, text, &["--threshold", "1"])[0]["verified"], false);

    site.write("rules/corrections.toml", "[phrases]\ndean = 'deen'\n");
    assert!(
        site.run(&["policy", "draft", "handbook.txt"])
            .exits(2)
            .stderr
            .contains("corrections.toml:2: unknown name `deen`")
    );
}

#[test]
fn a_sites_own_server_extracts_but_only_words_of_the_sentence_count() {
    let rule = json!({"decision": "allow", "subject": "porters", "action": "move", "resource": "south wing", "purpose": "fun"});
    let content = json!({"rules": [rule]}).to_string();
    let (site, (url, asked)) =
        (Site::new(), server(200, json!({"choices": [{"message": {"content": content}}]}).to_string()));
    site.write("key", "sesame\n");
    site.configure(&format!("[draft.server]\nurl = '{url}/v1'\nmodel = 'small'\nkey_file = 'key'"));
    let found = drafts(&site, "Porters may move trolleys in the south wing.\n1.1 Scope\n", &["--lines"]);
    assert_eq!(["resource", "purpose"].map(|part| &found[0]["components"][0][part]), ["south wing", "none"]);
    let [request] = &Vec::from_iter(asked.try_iter())[..] else { panic!("only the policy sentence is sent") };
    for wanted in ["POST /v1/chat/completions", "Bearer sesame", "json_schema", "Porters may move"] {
        assert!(request.contains(wanted), "{wanted} is not in {request}");
    }
    site.configure(&format!("[draft.server]\nurl = '{}'\nmodel = 'small'", server(503, String::new()).0));
    assert!(
        site.run(&["policy", "draft", "handbook.txt"]).exits(2).stderr.contains("/chat/completions: it answered 503")
    );
}

#[test]
fn a_model_that_is_missing_or_not_whole_is_an_error_and_is_not_kept() {
    let site = Site::new();
    site.write("handbook.txt", "Payroll may receive salaries.");
    let mut command = site.command(&["policy", "draft", "handbook.txt"]);
    command
        .env("XDG_CACHE_HOME", site.path("cache"))
        .env("HF_ENDPOINT", server(200, "{}".into()).0)
        .env("NO_PROXY", "127.0.0.1");
    let error = Output::of(&mut command).exits(2).stderr;
    assert!(
        error.contains("cannot fetch http://127.0.0.1") && error.contains("it is not the tokenizer.json"),
        "{error}"
    );
    assert_eq!(site.files("cache").count(), 0);
    site.configure("[draft]\nmodel = 'minilm'");
    assert!(Output::of(&mut command).exits(2).stderr.contains("minilm/tokenizer.json: No such file"));
    site.write("handbook.txt", " \n");
    assert!(Output::of(&mut command).exits(2).stderr.contains("handbook.txt: it has no sentences"));
}

#[test]
fn training_names_a_slip_and_then_writes_weights() {
    let (site, train) = (Site::new(), ["model", "train-drafter", "marked", "--output", "tagger.bin"]);
    site.write("marked/a.txt", "Scope\n{s|Clerks} may {a|read {r|files}.\n");
    assert!(site.run(&train).exits(2).stderr.contains("a.txt:2: a mark is empty, or holds another"));
    site.write("marked/a.txt", "Scope\n{s|Clerks} may {a|read} {r|files}.\n");
    site.run(&train).exits(0);
    assert_eq!(
        std::fs::read(site.path("tagger.bin")).unwrap().len(),
        include_bytes!("../../corpus/handbook.bin").len()
    );
}

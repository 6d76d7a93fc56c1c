//! A supervisor learns a topic in the browser, and a reviewer corrects it.

use super::office;
use crate::postfix::{ASSISTANT, LECTURER, message};
use crate::support::daemon::eventually;
use crate::support::http::request;
use crate::topic::ON_IT;

#[test]
fn a_supervisor_uploads_documents_and_sees_who_was_refused_and_a_reviewer_corrects_a_false_alarm() {
    let office = office();
    office.site.assign("radler");
    office.daemon.logs("the directory was read again");
    let browser = office.browser("sven");
    browser.sees("You have no topic yet");
    browser.fill("[name=name]", "Heron");
    browser.fill("[name=like]", &office.site.write_papers().join("\n"));
    browser.press("Learn");
    for words in ["The topic is learned", "wexcombe", "of 24", "Ruth Adler"] {
        browser.sees(words);
    }

    office.send(&[ASSISTANT], &message("Wexcombe beat us at hockey. Well played, Wexcombe!"));
    let id = office.site.waiting("warn");
    office.send(&["radler@example.edu"], &message(ON_IT));
    eventually("the record", || (office.site.query("SELECT 'one' FROM topic_mail").len() == 2).then_some(()));
    browser.click("[name=cost][value='0.3']");
    browser.sees("The new cost is in force");
    browser.sees(&format!("{LECTURER}\t{ASSISTANT}\tno\tpending"));
    browser.sees(&format!("{LECTURER}\tradler@example.edu\tyes\tdelivered"));
    browser.click("[name=cost][value='1']");

    office.site.run(&["topic", "learn", "Heron", "papers"]).exits(0);
    assert!(office.session("sven").get("/topics").body.contains("Heron"), "learned anew, it is still theirs");

    let rita = office.session("rita");
    assert!(rita.get(&format!("/queue/{id}")).body.contains("<strong>Heron</strong>"));
    assert_eq!(rita.post(&format!("/marks/{id}/topic"), &[("off", "Egret")]).status, 400);
    eventually("the cost", || office.site.run(&["topic", "show", "heron"]).stdout.contains(">    1").then_some(()));
    let answer = rita.post(&format!("/marks/{id}/topic"), &[("off", "Heron")]);
    assert!(answer.header("set-cookie").contains("no+longer+matches"), "{answer:?}");

    browser.press("Remove");
    browser.agree();
    browser.sees("You have no topic yet");
    office.site.assign("sven");
    office.site.run(&["topic", "learn", "Heron", "papers"]).exits(0);
    let path = format!("/topics/{}", office.site.query("SELECT id FROM topics").remove(0));
    let sven = office.session("sven");
    let page = eventually("the new topic", || Some(sven.get(&path)).filter(|page| page.status == 200));
    assert!(!page.body.contains(ASSISTANT), "a new topic shows the mail of an old one of its name");
}

#[test]
fn a_supervisor_sees_only_their_own_topics_and_an_upload_needs_the_sessions_token() {
    let office = office();
    office.site.write_papers();
    office.site.run(&["topic", "learn", "Heron", "papers"]).exits(0);
    let (sven, id) = (office.session("sven"), office.site.query("SELECT id FROM topics").remove(0));
    let (list, path) = (sven.get("/topics").body, format!("/topics/{id}"));
    assert!(!list.contains("Heron") && list.contains("Not shown: 1 topic"));
    assert_eq!([sven.get(&path).status, sven.post(&path, &[("action", "remove")]).status], [404; 2]);
    office.site.assign("sven");
    eventually("the assignment", || (sven.get(&path).status == 200).then_some(()));

    let upload = |csrf: &str| {
        let part = |about, text| format!("--b\r\nContent-Disposition: form-data; name={about}\r\n\r\n{text}\r\n");
        let body = part("csrf", csrf) + &part("like; filename=a.txt", ON_IT) + "--b--\r\n";
        let headers = [sven.cookie.as_str(), "Content-Type: multipart/form-data; boundary=b"];
        request("POST", &office.daemon.page(&format!("{path}/documents")), &headers, &body).status
    };
    assert_eq!([upload(""), upload(&sven.csrf)], [403, 303]);
    assert!(sven.get(&path).body.contains("25 documents on it"));
}

//! A reviewer's work, from the queue to the recipients' mailboxes.

use std::thread;

use super::office;
use crate::postfix::{ASSISTANT, CLASS, CLASSMATE, GRADEBOOK, LECTURER, MARK, Office, REVIEWER, message};
use crate::support::browser::{Browser, ENTER};
use crate::support::daemon::{Daemon, eventually};

#[test]
fn a_reviewer_signs_in_by_mail_and_clears_the_queue() {
    let office = office();
    // First, as the gradebooks would count towards its hour and have it held too.
    office.send(&[CLASSMATE], &message(MARK));
    for to in [&[ASSISTANT, CLASS][..], &[ASSISTANT, CLASSMATE], &["a@outside.example"], &["b@outside.example"]] {
        office.send(to, &message(GRADEBOOK));
    }
    let browser = Browser::start();
    browser.open(&office.daemon.page("/queue?recipient=BIO201"));
    browser.inspect("sign-in");
    browser.fill("[name=address]", &format!("rita@example.edu{ENTER}"));
    browser.sees("Check your mail");
    browser.inspect("sign-in-sent");
    browser.open(&office.mailed_link("rita@example.edu"));
    browser.inspect("sign-in-link");
    browser.press("Continue");
    browser.sees("1–1 of 1");

    browser.keys(&format!("j{ENTER}"));
    browser.sees("A list, permitted only if every member is");
    assert_eq!(
        browser.script("return document.querySelector('mark.denied').outerHTML"),
        "<mark class=\"denied\" title=\"grade of Priya Raman\">87.5</mark>"
    );
    browser.keys(&format!("r{ENTER}"));
    browser.sees("Released 1 message.");
    browser.sees("Nothing matches");
    browser.inspect("queue-empty");
    assert_eq!(office.delivered(), [ASSISTANT]);

    browser.press("Clear the search");
    browser.sees("1–3 of 3");
    browser.keys("jx");
    browser.fill("[name=note]", &format!("Use the course site{ENTER}"));
    browser.sees("1 selected");
    browser.click("[value=refuse]");
    browser.sees("Refused 1 message.");
    let told = office.settled().0.into_iter().filter(|notice| notice.to == [LECTURER]);
    assert_eq!(told.filter(|notice| notice.text().contains("Use the course site")).count(), 1);

    browser.keys("a");
    browser.press("Release to permitted");
    browser.sees("Skipped 2: none of the recipients may have this message.");
    browser.keys("a");
    browser.press("Release to all");
    browser.agree();
    browser.sees("Released 2 messages.");
    assert_eq!(office.delivered(), ["a@outside.example", "b@outside.example", ASSISTANT]);
    office.site.waiting("warn");
    assert_eq!(office.site.query("SELECT held_id FROM record WHERE kind = 'opened'").len(), 1);
    browser.press("Sign out");
    browser.sees("You are signed out.");
}

#[test]
fn the_queue_is_searched_by_sender_recipient_attribute_and_date() {
    let office = office();
    for number in 0..52 {
        office.send(&[&format!("guest{number}@outside.example")], &message(GRADEBOOK));
    }
    let (rita, today) = (office.session("rita"), jiff::ZonedDateTime::now().date());
    let found = |query: &str| rita.get(&format!("/queue?{query}")).body.matches("data-row").count();
    let queries =
        ["", "page=2", "page=99", "recipient=GUEST5", "sender=okafor&recipient=t7@", "sender=marin", "view=sender"];
    assert_eq!(queries.map(found), [50, 2, 2, 3, 1, 0, 0]);
    assert_eq!(["attribute=grade", "attribute=salary"].map(found), [50, 0]);
    let (before, after) = (today.yesterday().unwrap().yesterday().unwrap(), today.tomorrow().unwrap());
    let periods = [format!("from={before}&until={today}"), format!("until={before}"), format!("from={after}")];
    assert_eq!(periods.map(|query| found(&query)), [50, 0, 0]);
    assert_eq!(rita.get("/queue?from=soon").status, 400);
}

#[test]
fn nobody_reviews_their_own_message_and_two_at_once_release_once() {
    let office = office();
    office.smtp().posing("LOGIN=rita").send(LECTURER, &[CLASS], &message(GRADEBOOK));
    let (id, rita) = (office.site.waiting("hold"), office.session("rita"));
    let (page, release) = (format!("/queue/{id}"), [("action", "release"), ("id", &id)]);
    let tries = [rita.get(&page), rita.get(&format!("{page}/original")), rita.post(&page, &release)];
    assert_eq!(tries.map(|answer| answer.status), [403; 3]);
    rita.post("/queue", &release);
    office.site.waiting("hold");

    let sessions = ["ravi"; 2].map(|person| office.session(person));
    let mut statuses = thread::scope(|scope| {
        sessions
            .each_ref()
            .map(|session| scope.spawn(|| session.post(&page, &release).status))
            .map(|at| at.join().unwrap())
    });
    statuses.sort_unstable();
    assert_eq!(statuses, [303, 409]);
    assert_eq!(office.delivered(), [CLASS]);
}

#[test]
fn markup_in_a_message_stays_text() {
    let office = office();
    let markup = "<b id=injected>bold</b><img src=/pixel>";
    let mail = format!(
        "Subject: {markup}\r\nMIME-Version: 1.0\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n\
         --b\r\nContent-Type: text/html\r\n\r\n{markup}<script>document.title = 'ran'</script><p>{MARK}\r\n\
         --b\r\nContent-Type: text/plain\r\nContent-Disposition: attachment; filename=\"<i id=injected>.txt\"\r\n\r\n\
         Look: </pre>{markup}\u{202E}{}\r\n--b--\r\n",
        "w".repeat(600)
    );
    office.send(&[CLASSMATE], mail.as_bytes());
    let (id, browser) = (office.site.waiting("warn"), office.browser("rita"));
    for path in ["/queue?view=sender".into(), format!("/queue/{id}?back=%22%3E%3Cb+id%3Dinjected%3E")] {
        browser.open(&office.daemon.page(&path));
        browser.sees("<b id=");
        assert_eq!(browser.script("return document.querySelectorAll('#injected, main img, main script').length"), 0);
        browser.inspect("markup");
    }
    assert!(browser.text().contains(&format!("</pre>{markup} w")));
}

#[test]
fn marks_become_mail_that_the_model_can_be_trained_on() {
    let office = office();
    let hostile = "@person x | y\n=== a -> b | c\n{{1|nothing|nobody}}";
    office.send(
        &[CLASSMATE],
        &message(&format!("{MARK}\nMei Lin has the wobbles.\nJonas Keller's midterm mark is 72. Yes, 72.\n{hostile}")),
    );
    let (id, browser) = (office.site.waiting("warn"), office.browser("rita"));
    browser.open(&office.daemon.page(&format!("/queue/{id}")));
    browser.click("[name=false_alarm][value='87.5']");
    browser.sees("87.5 is a false alarm");
    browser.fill("[name=value]", "the wobbles");
    browser.click("option[value=condition]");
    browser.fill("[name=owner]", &format!("mlin@example.edu{ENTER}"));
    browser.sees("the wobbles is a missed condition of mlin");
    browser.inspect("message-marked");

    let (site, saved) = (&office.site, office.session("rita").get("/marks").body);
    let alias =
        |name: &str| saved.lines().find(|line| line.contains(name)).unwrap().split(' ').nth(1).unwrap().to_owned();
    let (mei, jonas) = (alias("| Mei | Lin | student"), alias("| Jonas |"));
    for labelled in [MARK.into(), format!("{{{{the wobbles|condition|{mei}}}}}"), format!("{{{{72|grade|{jonas}}}}}")] {
        assert!(saved.contains(&labelled), "{labelled}: {saved}");
    }
    assert!(!saved.contains("Yes, 72"), "a repeated value is not taught as no fact: {saved}");
    site.run(&["marks", "export", "marked.mail"]).exits(0);
    assert_eq!(site.read("marked.mail"), saved);
    site.run(&["marks", "export", "marked.mail"]).exits(2);
    assert!(site.run(&["model", "eval", "marked.mail"]).exits(0).stdout.contains("condition"));

    site.run(&["marks", "false-alarm", &id, "Jonas"]).exits(2);
    site.run(&["marks", "missed", &id, "wobble", "--attribute", "condition"]).exits(2);
    site.run(&["marks", "missed", &id, "wobbles", "--attribute", "mood"]).exits(2);
    site.run(&["marks", "undo", &id, "87.5"]).exits(0);
    assert!(office.session("rita").get("/marks").body.contains("{{87.5|grade|"));
}

#[test]
fn the_digest_links_to_what_waits_and_quotes_nothing() {
    let office = office();
    assert!(office.site.run(&["console", "digest"]).exits(0).stdout.starts_with("Nothing waits"));
    office.send(&[CLASS], &message(GRADEBOOK));
    let id = office.site.waiting("hold");
    assert!(office.notice(REVIEWER).contains(&office.daemon.page(&format!("/queue/{id}"))));

    // The day's round was taken at the start, so only after it is forgotten is there another.
    let Office { daemon, site, postfix } = office;
    drop(daemon);
    assert_eq!(site.query("DELETE FROM rounds RETURNING name"), ["digest"]);
    assert_eq!(site.query("UPDATE held SET received_at = received_at - 86400000 RETURNING id"), [id.as_str()]);
    let socket = format!("unix:{}", postfix.path("queue/tacit/milter").display());
    let daemon = Daemon::start(&site, &socket, postfix.port);
    let digest = eventually("a digest", || postfix.deliveries().into_iter().find(|mail| mail.has("1 message waiting")));
    assert_eq!(digest.to, [REVIEWER]);
    assert!(digest.text().contains(&daemon.page(&format!("/queue/{id}"))) && !digest.has("Quokka"));
}

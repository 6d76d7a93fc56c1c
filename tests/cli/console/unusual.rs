//! Reviewers and the findings about unusual senders.

use super::STAFF;
use crate::history::unusual::WATCHING;
use crate::postfix::{LECTURER, Setup};

#[test]
fn a_reviewer_reads_and_closes_findings_but_not_their_own() {
    let office = Setup { people: STAFF, tacit: WATCHING, ..Setup::default() }.start();
    office.site.import_an_export("rita@example.edu");
    let own = office.site.query("SELECT id FROM unusual").remove(0);
    office.site.import_an_export(LECTURER);
    assert_eq!(office.session("rita").post(&format!("/unusual/{own}"), &[("as", "expected")]).status, 404);

    let browser = office.browser("rita");
    browser.open(&office.daemon.page("/unusual"));
    browser.sees("Dana Okafor");
    browser.sees("People whose details it takes to a personal address");
    assert!(!browser.text().contains("rita@example.edu"));
    browser.inspect("unusual");
    browser.click("[value=handled]");
    browser.sees("There are no open findings.");
    browser.press("Closed findings");
    browser.sees("closed as handled");
    assert_eq!(office.site.query("SELECT kind FROM record WHERE kind = 'finding_closed'").len(), 1);
    assert!(office.session("ravi").get("/unusual").body.contains("Rita Vance"));
}

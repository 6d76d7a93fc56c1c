//! An editor's way from a handbook to live rules.

use super::office;

const HANDBOOK: &str = "# Records\n\nBursars may see home addresses.\n\nAuditors may see salaries unless the chair objects.\n\n\
                        Auditors may receive student numbers.\n\nStaff must shred <b>paper</b> files after six years.\n";

#[test]
fn an_editor_uploads_corrects_accepts_and_publishes() {
    let office = office();
    let browser = office.browser("edda");
    browser.press("Policy");
    browser.press("Draft from a handbook");
    browser.sees("What happens");
    browser.inspect("handbook-start");
    office.site.write("handbook.md", HANDBOOK);
    browser.fill("[name=file]", office.site.path("handbook.md").to_str().unwrap());
    browser.press("Draft the rules");
    browser.sees("no role matches 'Bursars'");
    browser.inspect("handbook-doubtful");

    browser.press("Next");
    browser.sees("the chair objects'");
    browser.press("Write the rules yourself");
    browser.fill("[name=rules]", " when sender is hr");
    browser.press("Save the correction");
    browser.sees("Remembered.");
    browser.press("Doubtful");
    browser.sees("no role matches 'Bursars'");
    browser.click("option[value=auditor]");
    browser.press("Remember");
    browser.sees("allow home_address to auditor");
    browser.sees("1 cell changed");
    browser.press("Accept the 3 verified");
    browser.sees("3 cells changed");
    browser.inspect("handbook-accepted");
    browser.press("Cannot be enforced");
    browser.sees("shred <b>paper</b> files");

    let exported = office.session("edda").get("/policy/handbook/export?file=handbook.rules").body;
    assert!(exported.contains("# Bursars may see home addresses.\nallow home_address to auditor\n"), "{exported}");
    assert!(exported.contains("allow salary to auditor when sender is hr\n"), "{exported}");
    browser.press("Review and publish");
    browser.sees("Changes from the live policy");
    assert!(!office.site.path("rules/handbook.rules").exists());
    browser.press("Publish");
    browser.sees(" is live.");
    assert_eq!(office.site.read("rules/handbook.rules"), exported);
    assert!(office.site.read("rules/handbook.cases").contains("case \"allow student_id to auditor\""));
    assert!(office.site.read("rules/corrections.toml").contains("Bursars = \"auditor\""));

    browser.press("Draft from a handbook");
    browser.press("Start again");
    browser.agree();
    browser.fill("[name=text]", "A bursar may be told a date of birth.");
    browser.press("Draft the rules");
    browser.sees("allow birth_date to auditor");
}

//! What the rule language means, and what it refuses.

use super::{TODAY, load};
use crate::policy::Files;

const PEOPLE: &str = "given ana is faculty and ana teaches C1 and ben is faculty and ben teaches C2
    given tom is student and tom enrolled_in C1 and tom enrolled_in C2 and mei is student
    case \"it\"\n";

#[track_caller]
fn passes(rules: &str, case: &str) {
    load(rules, &format!("{PEOPLE}{case}")).unwrap().pass_cases(TODAY).unwrap();
}

#[test]
fn the_plain_sentences_load() {
    let rules = "# Capitalised words are variables; + follows a relation any number of steps.\r
        allow grade to registrar\r
        allow grade to anyone when recipient teaches Course and owner enrolled_in Course  # the usual
        allow salary, performance_rating to anyone when recipient manages+ owner
        allow salary to payroll_provider\n\n when sender is payroll.
        deny grade to teaching_assistant because “See #4, and ask.”
        faculty may release academic_record for reference, emergency";
    let policy = load(rules, "").unwrap();
    assert_eq!(policy.rules.len(), 6);
    assert_eq!(policy.rules[3].text, "allow salary to payroll_provider when sender is payroll");
    assert_eq!(policy.rules[4].because.as_deref(), Some("See #4, and ask."));
}

#[test]
fn a_missing_field_never_lets_more_through() {
    let others = "\"x@far.example\"";
    passes(
        "allow grade to anyone when owner is not student",
        "ana sends grade of ben to mei\nexpect allow\nana sends grade of unknown to mei\nexpect warn",
    );
    passes(
        "allow grade to anyone unless recipient is student",
        &format!("ana sends grade of tom to ben, mei, {others}\nexpect denied mei, {others}"),
    );
    passes(
        "allow grade to anyone\nno: deny grade to anyone when owner is student",
        "ana sends grade of ben to mei\nexpect allow\nana sends grade of unknown to mei\nexpect warn by no",
    );
    passes(
        "allow grade to faculty\ndeny grade to faculty unless recipient teaches course",
        "mei sends grade of tom in C1 to ana, ben\nexpect denied ben\nmei sends grade of tom to ana, ben\nexpect denied ana, ben",
    );
    // An audience takes in only those who are known to be in it.
    passes(
        "allow grade to \"far.example\"\ndeny grade to student",
        &format!("ana sends grade of tom to {others}\nexpect allow by \"site.rules:1\""),
    );
}

#[test]
fn counts_see_through_lists_and_repeats() {
    passes(
        "wide: warn message when outside_domains >= 2\nhold message when recipients > 3",
        "given tom in \"l@org.example\" and mei in \"l@org.example\"
        ana sends message to \"a@one.example\", \"b@one.example\"\nexpect allow
        ana sends message to \"a@one.example\", \"b@two.example\"\nexpect warn by wide
        ana sends message to tom, ben, \"l@org.example\"\nexpect allow
        ana sends message to ana, ben, \"l@org.example\"\nexpect hold",
    );
}

#[test]
fn the_strictest_verdict_wins_and_a_bare_log_spares_no_limit() {
    passes(
        "log violation when confidence < 0.6\nreject violation of grade when recipient is outside\nlog unread",
        "ana sends grade of tom with confidence 0.5 to mei\nexpect log
        ana sends grade of tom with confidence 0.5, grade of tom to mei\nexpect warn
        ana sends grade of tom with confidence 0.5 to mei at home\nexpect reject
        ana sends unread damaged to mei\nexpect log
        ana sends unread timed_out to mei\nexpect warn",
    );
}

#[test]
fn a_protected_group_is_shown_only_by_two_members_in_to() {
    passes(
        "group: protect membership of \"aid@org.example\"\nalways allow anything to owner",
        "given tom in \"aid@org.example\" and mei in \"aid@org.example\"
        ana sends message to tom, mei at home\nexpect warn by group
        ana sends message to ana bcc tom, mei\nexpect allow
        ana sends message to tom, tom at home, ben\nexpect allow
        tom sends message to tom, mei\nexpect allow
        ana sends message to \"aid@org.example\", ben\nexpect allow",
    );
}

#[test]
fn every_mistake_is_reported_at_once_with_its_line() {
    let mistakes = [
        ("alow grade to staff", "unexpected `alow`; did you mean `allow`?"),
        ("allow grde to staff", "unknown attribute `grde`; did you mean `grade`?"),
        ("allow grade to registar", "unknown role `registar`; did you mean `registrar`?"),
        ("allow grade staff", "expected `to`, found `staff`"),
        ("allow grade to staff wen sender is hr", "unexpected `wen`; did you mean `when`?"),
        ("allow grade to staff when recipient teachs course", "unknown relation `teachs`; did you mean `teaches`?"),
        (
            "allow grade to staff when recipient teaches Course and owner enrolled_in Cuorse",
            "the variable `Cuorse` is used only once; did you mean `Course`?",
        ),
        ("allow grade to staff when recipient advises Owner", "`Owner` would be a variable; did you mean `owner`?"),
        ("allow grade to staff when recipient teaches owner", "`owner` is a person, but a thing"),
        ("allow grade to staff when A manages B and B manages A", "nothing ties this"),
        ("allow grade to staff when sender is hr or payroll", "`payroll` is a role; say whose"),
        (
            "allow grade to staff when sender is hr and owner is known or sender is owner",
            "expected only `and` or only `or`",
        ),
        (
            "allow grade to staff when recipient teaches C and owner assists C unless sender teaches C and owner teaches C",
            "`unless` cannot use the `C`",
        ),
        ("allow grade to staff when exposed_owners < 3", "`exposed_owners` counts violations"),
        ("allow grade to \"far example\"", "\"far example\" is not a domain name"),
        ("deny grade to staff because \"oops", "expected a closing quotation mark"),
        ("monitor allow grade to staff", "only a rule that stops mail can be monitored"),
        ("log unread timed_out", "a part that timed out or passed a limit always stops"),
        ("log unread when owner is student", "this rule is not about a fact"),
        ("hold violaton", "unexpected `violaton`; did you mean `violation`?"),
        ("hold violation when today > 2030-02-30", "`2030-02-30` is not a date"),
        ("define round when not round", "`round` is defined in a circle"),
        ("faculty may release academic_record for gossip", "unknown purpose `gossip`; expected one of"),
        ("deny grade to", "expected a role"),
    ];
    let rules: Vec<_> = mistakes.iter().map(|(rule, _)| *rule).collect();
    let found = load(&rules.join("\n"), "").unwrap_err().0;
    assert_eq!(found.len(), mistakes.len(), "{found:#?}");
    for (line, (problem, (_, cause))) in (1..).zip(found.iter().zip(mistakes)) {
        assert!(problem.to_string().starts_with(&format!("site.rules:{line}: {cause}")), "{problem}");
    }
}

#[test]
fn a_case_that_is_wrong_or_checks_nothing_says_so() {
    let run = |case: &str| {
        load("ok: allow grade to faculty\ndeny mrn to staff", &format!("{PEOPLE}{case}")).unwrap().run_cases(TODAY)
    };
    let results = run(
        "tom sends grade of mei to ana\nexpect warn\ncase \"two\"\ntom sends grade of mei to ana\nexpect allow by ok",
    )
    .unwrap();
    assert_eq!((results.passed, results.failed), (1, 1));
    assert_eq!(results.failures[0].to_string(), "site.cases:5: it: the verdict is allow by ok");
    assert_eq!(results.uncovered.iter().map(|problem| problem.line).collect::<Vec<_>>(), [Some(2)]);
    assert_eq!(run("tom sends grade of mei to ana\nexpect allow by default").unwrap().failed, 1);
    for (case, cause) in [
        ("tom sends grade of mei to ana", "nothing is expected"),
        ("tom sends grade of mei to anna\nexpect warn", "did you mean `ana`?"),
        ("tom sends grade of mei to ana\nexpect allow by okk", "did you mean `ok`?"),
        ("tom sends grade of mei to ana\nexpcet allow", "did you mean `expect`?"),
    ] {
        let found = run(case).unwrap_err().to_string();
        assert!(found.contains(cause), "{found}");
    }
}

#[test]
fn damaged_rules_and_cases_give_errors_and_never_a_crash() {
    let stock = Files::stock();
    let mut random = fastrand::Rng::with_seed(5);
    let mut refused = 0;
    for _ in 0..150 {
        let mut texts =
            [&stock.rules[1].text, &stock.cases[1].text].map(|text| text.split_inclusive(' ').collect::<Vec<_>>());
        let words = &mut texts[random.usize(..2)];
        for _ in 0..6 {
            let other = words[random.usize(..words.len())];
            let at = random.usize(..words.len());
            words[at] = random.choice([other, "", "\n", "\"", "é ", "X ", "not ", ", ", "+", "\r", "9 "]).unwrap();
        }
        let [rules, cases] = texts.map(|words| words.concat());
        if let Err(problems) = load(&rules, &cases).and_then(|policy| policy.pass_cases(TODAY)) {
            assert!(problems.0.iter().all(|problem| problem.line.is_some() && problem.quote.is_some()));
            refused += 1;
        }
    }
    assert!(refused > 100);
}

#[test]
fn a_condition_on_the_topic_holds_for_any_of_a_messages_topics_and_its_negation_for_none() {
    let given = "given ben works_on heron and ana manages ben\nmei sends grade of tom";
    passes(
        "allow topic to anyone\nallow grade to anyone when recipient manages Member and Member works_on topic",
        &format!(
            "{given}, topic egret, topic heron to ana, ben\nexpect denied ben\nmei sends grade of tom to ana\nexpect warn"
        ),
    );
    passes(
        "allow topic to anyone\nallow grade to anyone unless topic is \"egret\"",
        &format!("{given}, topic heron, topic egret to ben\nexpect warn\nmei sends grade of tom to ben\nexpect allow"),
    );
}

#[test]
fn a_rule_that_stops_anything_covers_topics_and_one_that_lets_through_must_name_them() {
    let sending = "ana sends topic heron to ben\nexpect";
    passes("allow anything to anyone\nlog violation", &format!("{sending} warn by default"));
    passes("allow topic to anyone\nno: deny anything to faculty", &format!("{sending} warn by no"));
    passes("all: hold violation\nreject violation when owner is student", &format!("{sending} hold by all"));
    passes("faculty may release topic for legal", &format!("{sending} purposes legal"));
}

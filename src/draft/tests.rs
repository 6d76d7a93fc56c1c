//! The steps after the language model, which is here taken to have extracted nothing and found every sentence a policy.

use std::path::Path;

use super::model::Extraction;
use super::*;
use crate::policy::Files;
use crate::read::{Limits, Reader};

fn drafts_under(files: Files, text: &str) -> Vec<Draft> {
    let config = Config::parse(Path::new("tacit.toml"), "domains = ['example.edu']").unwrap();
    let (policy, corrections) = (Policy::load(files, &config).unwrap(), Corrections::default());
    let drafter = Drafter { policy: &policy, config: &config, corrections: &corrections, today: Date::ZERO };
    let extraction = Extraction { likelihood: 1.0, statements: Vec::new() };
    let analysed = |sentence| (sentence, Analysis { extraction: extraction.clone(), ..Analysis::default() });
    let drafts =
        drafter.draft(&Vec::from_iter(sentences(text).into_iter().map(analysed)), Threshold::default()).unwrap();
    let [rules, cases] = drafter.files(drafts.iter().map(|draft| (draft, draft.verified))).unwrap();
    let mut files = policy.files().clone();
    files.rules.push(crate::source::Source::new("new.rules", rules));
    files.cases.push(crate::source::Source::new("new.cases", cases));
    Policy::load(files, &config).unwrap().pass_cases(Date::ZERO).unwrap();
    drafts
}

fn sentences(text: &str) -> Vec<Sentence> {
    document::sentences(&Reader::new(&Limits::default()).file("handbook.txt", text.as_bytes())).unwrap()
}

/// On a site without rules, nothing but the words can keep a draft from being verified.
fn drafts(text: &str) -> Vec<Draft> {
    drafts_under(Files { ontology: Files::stock().ontology, ..Files::default() }, text)
}

fn verified(drafts: &[Draft]) -> Vec<&str> {
    drafts.iter().filter(|draft| draft.verified).flat_map(|draft| &draft.rules).map(String::as_str).collect()
}

/// Each example is a text, and then the rules that must be verified from it, indented.
#[test]
fn each_example_gives_just_its_verified_rules() {
    let mut wrong = String::new();
    for example in include_str!("examples.txt").split("\n\n").filter(|example| !example.starts_with("//")) {
        let (rules, text): (Vec<_>, Vec<_>) = example.lines().partition(|line| line.starts_with("    "));
        let found = drafts(&text.join("\n"));
        if verified(&found) != rules.iter().map(|rule| rule.trim()).collect::<Vec<_>>() {
            let told = found.iter().map(|it| format!("  {:?} {:?} {:?}\n", it.status, it.rules, it.problems));
            wrong += &format!("{}\n{}", text.join("\n"), told.collect::<String>());
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn an_unknown_word_anywhere_keeps_a_sentence_from_being_verified() {
    let mut random = fastrand::Rng::with_seed(11);
    let examples = include_str!("examples.txt").split("\n\n").filter(|example| example.contains("\n    allow"));
    for text in examples.filter_map(|example| {
        example.lines().next().filter(|line| line.matches('.').count() == 1 && line.ends_with('.'))
    }) {
        let mut words: Vec<_> = text.split(' ').collect();
        words.insert(random.usize(..words.len()), "provisional");
        assert_eq!(verified(&drafts(&words.join(" "))), [""; 0], "{words:?}");
    }
}

#[test]
fn no_order_of_known_words_gives_a_rule_that_does_not_load() {
    let mut random = fastrand::Rng::with_seed(12);
    let lines: Vec<Vec<_>> = include_str!("examples.txt")
        .lines()
        .filter(|line| line.ends_with('.'))
        .map(|line| line.split(' ').collect())
        .collect();
    let mut spliced = || {
        let [one, other] = [(); 2].map(|()| random.choice(&lines).unwrap());
        format!("{} {}\n\n", one[..random.usize(..one.len())].join(" "), other[random.usize(..other.len())..].join(" "))
    };
    let files = Files { ontology: Files::stock().ontology, ..Files::default() };
    for draft in drafts_under(files, &(0..400).map(|_| spliced()).collect::<String>()) {
        assert_eq!(draft.loads, !draft.rules.is_empty(), "{draft:#?}");
    }
}

#[test]
fn a_clash_with_the_policy_is_named() {
    let problems = |text| drafts_under(Files::stock(), text).pop().unwrap().problems.join("\n");
    assert!(
        problems("Payroll may receive card numbers.").contains("it is overruled by `no_card_numbers` in common.rules")
    );
    assert!(
        problems("Staff must not see grades.").contains("it forbids what `student_records` in university.rules allows")
    );
    assert!(problems("Faculty may see grades.").contains("it breaks the case at university.cases:"));
    assert!(
        problems("Only the registrar may see grades.").contains("nobody else, unlike `adviser` in university.rules")
    );
    let own = drafts("Auditors may see salaries.\n\nSalaries must never be sent to anyone.");
    assert_eq!(own[1].problems, ["it forbids what the draft `allow salary to auditor` allows"]);
}

#[test]
fn headings_are_dropped_and_items_and_rows_become_sentences() {
    let text = "1. Pay\n\nAs Dr. Lee wrote, e.g. in No. 4 of the bulletin, this line is\nwrapped. Pay may go to:\n(a) HR; and\n(b) payroll.\n\n\
                | Detail | Who may receive it | Limit |\n| --- | --- | --- |\n| Grades | advisers; the registrar | with consent |\n| Pay | HR | |\n";
    let found = sentences(text);
    let wanted = [
        "As Dr. Lee wrote, e.g. in No. 4 of the bulletin, this line is wrapped.",
        "Pay may go to: HR.",
        "Pay may go to: payroll.",
        "Grades may go to advisers, with consent.",
        "Grades may go to the registrar, with consent.",
        "Pay may go to HR.",
    ];
    assert_eq!(found.iter().map(|sentence| sentence.text.as_str()).collect::<Vec<_>>(), wanted);
    assert_eq!(found[0].heading, "Pay");
}

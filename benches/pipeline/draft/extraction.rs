//! F1 against the RAGent labels, in the `*.ragent.jsonl` files of the folder that `TACIT_ACP` names.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use super::{drafts, objects, site};

/// For each measure: those that are right, those that were found, and those that are labelled.
type Counts = [[usize; 3]; 4];

/// Without articles, possessives, punctuation or plural endings.
fn words(phrase: &str) -> BTreeSet<String> {
    let words = phrase
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !["", "s", "a", "an", "the", "his", "her", "their"].contains(word));
    words
        .map(|word| ["ies", "es", "s", "e", "y"].iter().find_map(|end| word.strip_suffix(end)).unwrap_or(word).into())
        .collect()
}

fn is_within(one: &str, other: &str) -> bool {
    let (one, other) = (words(one), words(other));
    !one.is_disjoint(&other) && (one.is_subset(&other) || other.is_subset(&one))
}

/// Each labelled rule answers for one that was found.
fn matched(found: &[Value], labelled: &[Value], agree: fn(&str, &str) -> bool) -> [usize; 3] {
    let mut left = labelled.to_vec();
    for rule in found {
        let agrees = |label: &Value, part| agree(rule[part].as_str().unwrap(), label[part].as_str().unwrap());
        let fits =
            |label: &Value| ["decision", "subject", "action", "resource"].into_iter().all(|part| agrees(label, part));
        left.iter().position(fits).map(|at| left.remove(at));
    }
    [labelled.len() - left.len(), found.len(), labelled.len()]
}

fn count(draft: &Value, label: &Value) -> Counts {
    let class = |wanted: bool| {
        let (found, labelled) = (draft["is_policy"] == wanted, label["acp"] == wanted);
        [found && labelled, found, labelled].map(usize::from)
    };
    let (found, labelled) = (draft["components"].as_array().unwrap(), label["rules"].as_array().unwrap());
    [
        class(true),
        class(false),
        matched(found, labelled, |one, other| one == other),
        matched(found, labelled, is_within),
    ]
}

fn row(name: &str, sentences: &[Counts]) {
    let sum =
        |measure: usize, which: usize| sentences.iter().map(|counts| counts[measure][which]).sum::<usize>() as f64;
    let scores =
        [0, 1, 2, 3].map(|measure| format!("{:.3}", 2.0 * sum(measure, 0) / (sum(measure, 1) + sum(measure, 2))));
    println!("| {name} | {} | {} |", sentences.len(), scores.join(" | "));
}

pub fn run() {
    let Some(folder) = std::env::var_os("TACIT_ACP") else {
        return println!("Not run: set TACIT_ACP to a folder of RAGent's labelled sentences.");
    };
    let files: BTreeSet<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    let (site, mut all) = (site(&[]), Vec::new());
    println!(
        "| Document | Sentences | Policy | Not policy | Rules, exact | Rules, lenient |\n| --- | --- | --- | --- | --- | --- |"
    );
    for file in files {
        let Some(name) = file.file_name().unwrap().to_str().unwrap().strip_suffix(".ragent.jsonl") else { continue };
        let (labels, text) = (objects(&fs::read_to_string(&file).unwrap()), site.path().join("sentences.txt"));
        let lines = labels.iter().map(|label| label["text"].as_str().unwrap().replace(['\r', '\n'], " ") + "\n");
        fs::write(&text, lines.collect::<String>()).unwrap();
        let counts: Vec<_> =
            drafts(&site, &text, &["--lines"]).iter().zip(&labels).map(|(draft, label)| count(draft, label)).collect();
        assert_eq!(counts.len(), labels.len());
        row(name, &counts);
        all.extend(counts);
    }
    row("All", &all);
}

//! Drafts a prose version of the stock packs on a site that has only `common.rules`, and compares the decisions.
//!
//! `TACIT_HANDBOOK` names the handbook. Without it, the one that the tests use is taken.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use tacit::config::Config;
use tacit::directory::{Directory, DirectoryBuilder, NewPerson, Period};
use tacit::envelope::Envelope;
use tacit::extract::{Owner, Stranger};
use tacit::policy::ontology::Ontology;
use tacit::policy::{Files, Habits, Message, Policy, supposed};
use tacit::source::Source;

use super::{drafts, site};

type Choice = fn(&Value) -> bool;

/// The empty one has no role.
#[rustfmt::skip]
const RECIPIENTS: [&str; 13] = [
    "", "staff", "faculty", "teaching_assistant", "registrar", "accessibility", "hr", "payroll", "clinician", "medical_records",
    "student", "patient", "payroll_provider",
];
/// The empty one is unknown.
const OWNERS: [&str; 4] = ["student", "patient", "staff", ""];
const SENDERS: [(&str, &[&str]); 5] = [
    ("staff", &[]),
    ("hr", &[]),
    ("payroll", &[]),
    ("staff", &["sender manages owner"]),
    ("faculty", &["sender teaches other"]),
];
/// What the recipient is to an owner of this role, or of any.
const TIES: [(Option<&str>, &[&str]); 10] = [
    (None, &[]),
    (None, &["recipient teaches other"]),
    (None, &["recipient assists other"]),
    (Some("student"), &["recipient teaches own", "owner enrolled_in own"]),
    (Some("student"), &["recipient assists own", "owner enrolled_in own"]),
    (Some("student"), &["recipient advises owner"]),
    (Some("patient"), &["recipient treats owner"]),
    (Some("patient"), &["recipient proxy_for owner"]),
    (Some("staff"), &["recipient manages owner"]),
    (Some("staff"), &["recipient manages middle", "middle manages owner"]),
];

fn world(ontology: &Ontology, roles: [&str; 3], relations: &[&str]) -> Directory {
    let mut builder = DirectoryBuilder::new(ontology);
    for (id, role) in ["sender", "recipient", "owner", "middle"].into_iter().zip(roles.into_iter().chain(["staff"])) {
        let (email, roles) = (format!("{id}@org.example"), Vec::from_iter((!role.is_empty()).then_some(role)));
        builder.add_person(NewPerson { id, emails: &[&email], roles: &roles, ..NewPerson::default() }).unwrap();
    }
    for words in relations.iter().map(|relation| Vec::from_iter(relation.split(' '))) {
        builder.add_relation(words[0], words[1], words[2], Period::ALWAYS).unwrap();
    }
    builder.build()
}

/// Whether each attribute may go, for each kind of owner, tie, recipient and sender.
fn decisions(policy: &Policy) -> Vec<bool> {
    let envelope =
        Envelope { sender: "sender@org.example".into(), login: None, recipients: vec!["recipient@org.example".into()] };
    let (ontology, mut allowed) = (policy.ontology(), Vec::new());
    for (owner, (_, tie)) in OWNERS.iter().flat_map(|&owner| {
        TIES.iter().filter(move |(of, _)| of.is_none_or(|of| of == owner)).map(move |tie| (owner, tie))
    }) {
        for (recipient, (sender, link)) in
            RECIPIENTS.iter().flat_map(|recipient| SENDERS.map(|sender| (recipient, sender)))
        {
            let directory = world(ontology, [sender, recipient, owner], &[tie, link].concat());
            let known = directory.by_id("owner").filter(|_| !owner.is_empty());
            for attribute in ontology.attributes() {
                let facts = [supposed(
                    known.map_or(Owner::Unknown(Stranger { number: 0, address: None }), Owner::Known),
                    attribute,
                )];
                let message = Message {
                    envelope: &envelope,
                    facts: &facts,
                    topics: &[],
                    unread: &[],
                    today: jiff::civil::date(2030, 1, 1),
                    habits: Habits::NONE,
                };
                allowed.push(policy.decide(&directory, &message).violations.is_empty());
            }
        }
    }
    allowed
}

pub fn run() {
    let stock = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/draft/handbook.md");
    let (handbook, site) = (std::env::var_os("TACIT_HANDBOOK").map_or(PathBuf::from(stock), PathBuf::from), site(&[]));
    for file in fs::read_dir(site.path().join("rules")).unwrap().flatten() {
        if !file.file_name().to_string_lossy().starts_with("common.") {
            fs::remove_file(file.path()).unwrap();
        }
    }
    let (drafts, config) = (drafts(&site, &handbook, &[]), Config::load(&site.path().join("tacit.toml")).unwrap());
    let packs = decisions(&Policy::load(Files::stock(), &config).unwrap());
    let count = |wanted: bool| packs.iter().filter(|&&allowed| allowed == wanted).count();
    println!("{}: of {} decisions, the packs allow {}.\n", handbook.display(), packs.len(), count(true));
    println!("| Rules | Sentences | Agree | Of those allowed | Of those denied | Allowed, but the packs deny |");
    println!("| --- | --- | --- | --- | --- | --- |");
    let choices: [(&str, Choice); 3] = [
        ("None", |_| false),
        ("Verified", |draft| draft["verified"] == true),
        ("Doubtful too", |draft| draft["rules"][0].is_string()),
    ];
    for (name, is_taken) in choices {
        let taken: Vec<_> = drafts.iter().filter(|draft| is_taken(draft)).collect();
        let rules =
            taken.iter().flat_map(|draft| draft["rules"].as_array().unwrap()).map(|rule| rule.as_str().unwrap());
        let mut files = Files::read(site.path()).unwrap();
        files.rules.push(Source::new("drafted.rules", rules.collect::<Vec<_>>().join("\n")));
        let drafted = decisions(&Policy::load(files, &config).unwrap());
        let [denied, allowed] =
            [false, true].map(|wanted| packs.iter().zip(&drafted).filter(|&pair| pair == (&wanted, &wanted)).count());
        let shares = [(denied + allowed, packs.len()), (allowed, count(true)), (denied, count(false))];
        let shares = shares.map(|(part, whole)| format!("{:.1}%", 100.0 * part as f64 / whole as f64));
        println!("| {name} | {} | {} | {} |", taken.len(), shares.join(" | "), count(false) - denied);
    }
}

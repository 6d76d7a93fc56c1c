//! The time to decide a message, under the stock packs and under 1,000 rules, with 100,000 people.

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use tacit::config::Config;
use tacit::directory::{Directory, DirectoryBuilder, NewPerson, Period};
use tacit::envelope::Envelope;
use tacit::extract::{Fact, Owner};
use tacit::policy::{Files, Habits, Message, Policy, Verdict, supposed};
use tacit::source::Source;

use crate::median_time;

const PEOPLE: usize = 100_000;
const STAFF: usize = 10_000;
const COURSES: usize = 3_000;
const LISTED: usize = 30_000;
const OFFICES: usize = 200;
const STOCK_RULES: usize = 37;

/// A site's own rules: by office, partner, course and relation, with denials, named conditions and verdicts.
fn site_rule(number: usize, attribute: &str) -> String {
    let (office, other) = (number % OFFICES, (number * 7 + 1) % OFFICES);
    match number % 10 {
        0..=2 => format!("allow {attribute} to office{office} when sender is office{other}"),
        3 => format!("allow {attribute} to office{office} when recipient teaches Course and owner enrolled_in Course"),
        4 => format!("allow {attribute} to \"partner{number}.example\" when sender is office{office}"),
        5 => format!(
            "allow {attribute} to anyone when recipient teaches \"c{number}\" and owner enrolled_in \"c{number}\""
        ),
        6 => format!("allow {attribute} to anyone when owner is office{office} and recipient manages+ owner"),
        7 => format!("define d{number} when sender advises owner\nallow {attribute} to office{office} when d{number}"),
        8 => format!("deny {attribute} to office{office} when owner is patient"),
        _ => format!("hold violation of {attribute} when sender is office{office} and outside_domains >= 2"),
    }
}

/// The stock packs, and as many more rules as make 1,000 if there are `attributes` to write them about.
fn policy(attributes: &[&str]) -> Policy {
    let mut files = Files::stock();
    let offices: String = (0..OFFICES).map(|office| format!("roles.office{office}.is = ['staff']\n")).collect();
    files.ontology.push(Source::new("offices.toml", offices));
    let rules = (0..1_000 - STOCK_RULES).filter_map(|number| {
        Some(site_rule(number, attributes.get((number / 10).checked_rem(attributes.len())?)?) + "\n")
    });
    files.rules.push(Source::new("site.rules", rules.collect::<String>()));
    Policy::load(files, &Config::parse(Path::new("tacit.toml"), "domains = ['org.example']").unwrap()).unwrap()
}

/// Staff in offices and a tree of managers, each teaching or assisting a course; students on five courses each.
fn directory(policy: &Policy, people: usize) -> Directory {
    let mut builder = DirectoryBuilder::new(policy.ontology());
    for number in 0..people {
        let (id, office) = (format!("p{number}"), format!("office{}", number % OFFICES));
        let roles: &[_] = if number < STAFF { &["faculty", &office] } else { &["student"] };
        let emails = &[&*format!("{id}@org.example"), &*format!("{id}@home.example")];
        builder
            .add_person(NewPerson {
                id: &id,
                given_name: "Given",
                family_name: "Family",
                emails,
                roles,
                ..NewPerson::default()
            })
            .unwrap();
    }
    let mut relate = |subject: usize, relation, object: String| {
        builder.add_relation(&format!("p{subject}"), relation, &object, Period::ALWAYS).unwrap()
    };
    for number in 0..STAFF {
        relate(number, if number < COURSES { "teaches" } else { "assists" }, format!("c{}", number % COURSES));
        relate(number / 6, "manages", format!("p{}", number + 1));
    }
    for number in STAFF..people {
        (0..5).for_each(|course| relate(number, "enrolled_in", format!("c{}", (number + course * 601) % COURSES)));
    }
    (STAFF..STAFF + LISTED)
        .for_each(|number| builder.add_member("students@org.example", &format!("p{number}")).unwrap());
    builder.build()
}

/// The first student, whose first course `LECTURER` teaches and `ASSISTANT` assists.
const STUDENT: usize = STAFF;
const LECTURER: usize = STUDENT % COURSES;
const ASSISTANT: usize = LECTURER + COURSES;

fn address(number: usize) -> String {
    format!("p{number}@org.example")
}

fn time(policy: &Policy, directory: &Directory, owners: usize, to: &[String], expected: Verdict) -> String {
    let attributes = ["grade", "student_id"].map(|name| policy.ontology().attribute(name).unwrap());
    let owners = directory.people().skip(STUDENT).take(owners);
    let facts: Vec<Fact> =
        owners.flat_map(|owner| attributes.map(|attribute| supposed(Owner::Known(owner), attribute))).collect();

    let envelope = Envelope { sender: address(LECTURER), login: None, recipients: to.into() };
    let message = Message {
        envelope: &envelope,
        facts: &facts,
        topics: &[],
        unread: &[],
        today: jiff::civil::date(2030, 1, 1),
        habits: Habits::NONE,
    };
    assert_eq!(policy.decide(directory, &message).verdict, expected);
    let repeats = if facts.len() < 10 { 200 } else { 1 };
    let all = median_time(|| (0..repeats).for_each(|_| drop(black_box(policy.decide(directory, black_box(&message))))));
    format!("{:.1?}", all / repeats)
}

pub fn run() {
    let stock = policy(&[]);
    let ontology = stock.ontology();
    let every: Vec<_> = ontology.attributes().map(|id| ontology.attribute_name(id)).collect();
    let (spread, on_one) = (policy(&every), policy(&["grade"]));
    let people = directory(&stock, PEOPLE);
    let many: Vec<_> = (0..200).map(|number| address(number * 97)).collect();
    println!(
        "| Message | Stock packs | 1,000 rules | 1,000 rules, all the added ones on `grade` |\n| --- | --- | --- | --- |"
    );
    for (name, owners, to, expected) in [
        ("No facts", 0, &[STUDENT, ASSISTANT].map(address)[..], Verdict::Allow),
        ("A grade and a student number to two people, allowed", 1, &[STUDENT, ASSISTANT].map(address), Verdict::Allow),
        ("The same, warned", 1, &[STUDENT + 1, ASSISTANT].map(address), Verdict::Warn),
        ("Both of 5,000 owners to 200 people, held", 5_000, &many, Verdict::Hold),
        ("The same to a list of 30,000, held", 5_000, &["students@org.example".into()], Verdict::Hold),
    ] {
        println!(
            "| {name} | {} |",
            [&stock, &spread, &on_one].map(|policy| time(policy, &people, owners, to, expected)).join(" | ")
        );
    }
    println!("\nLoading 1,000 rules: {:.1?}", median_time(|| policy(&every)));
    let start = Instant::now();
    black_box(directory(&stock, 10 * PEOPLE));
    println!("Building a directory of a million people and five million relations: {:.1?}", start.elapsed());
}

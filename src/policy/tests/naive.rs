//! Random policies and directories, decided by the engine and by brute force from the manual's definitions.
//!
//! The evaluator shares nothing with the engine: it has its own rules, which it prints for the engine to parse.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::{TODAY, load};
use crate::directory::{Directory, DirectoryBuilder, NewPerson, Period};
use crate::envelope::Envelope;
use crate::extract::{Fact, Owner, Stranger};
use crate::policy::{Habits, Message, Policy, Verdict, supposed};

const PEOPLE: [&str; 6] = ["p0", "p1", "p2", "p3", "p4", "p5"];
const COURSES: [&str; 3] = ["c0", "c1", "c2"];
const ROLES: [&str; 4] = ["staff", "faculty", "hr", "student"];
const ATTRIBUTES: [&str; 2] = ["grade", "salary"];
const PARTIES: [&str; 3] = ["sender", "recipient", "owner"];
const BETWEEN_PEOPLE: [&str; 2] = ["manages", "advises"];
const OF_COURSES: [&str; 2] = ["teaches", "enrolled_in"];

type Name = &'static str;

fn pick(random: &mut Rng, names: &[Name]) -> Name {
    names[random.usize(..names.len())]
}

/// Kleene's three values, so that `and` is the least and `or` the greatest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Truth {
    No,
    Unknown,
    Yes,
}

fn truth(answer: bool) -> Truth {
    if answer { Truth::Yes } else { Truth::No }
}

fn not(value: Truth) -> Truth {
    if value == Truth::Unknown { value } else { truth(value == Truth::No) }
}

#[derive(Clone)]
enum Atom {
    Role(Name, Name),
    Same(Name, Name),
    Related(Name, Name, bool, Name),
    Known(Name),
    /// In one of two spellings.
    Outside(Name),
    Consents,
    Owners(usize),
    Exposed(usize),
    Named(usize),
}

/// Atoms, each perhaps negated, that share the variables `P` and `C`; or one atom that has none.
type Group = Vec<(bool, Atom)>;

struct Formula {
    any: bool,
    groups: Vec<Group>,
}

struct Rule {
    head: Name,
    attribute: Name,
    audience: Name,
    when: Formula,
    unless: Option<Formula>,
}

fn single(random: &mut Rng, named: usize, counts_exposed: bool) -> Group {
    let one = pick(random, &PARTIES);
    let other = pick(random, &PARTIES.into_iter().filter(|party| *party != one).collect::<Vec<_>>());
    let atom = match random.u8(..12) {
        0 => Atom::Same(one, other),
        1 | 2 => Atom::Related(one, pick(random, &BETWEEN_PEOPLE), random.bool(), other),
        3 => Atom::Related(one, pick(random, &OF_COURSES), false, pick(random, &["course", "anything", "\"c1\""])),
        4 => Atom::Known(pick(random, &[one, "course"])),
        5 => random.choice([Atom::Outside("outside"), Atom::Outside("at \"home.example\""), Atom::Consents]).unwrap(),
        6 if counts_exposed => Atom::Exposed(random.usize(1..4)),
        6 => Atom::Owners(random.usize(1..4)),
        7..=9 if named > 0 => Atom::Named(random.usize(..named)),
        _ => Atom::Role(one, pick(random, &ROLES)),
    };
    vec![(random.u8(..3) == 0, atom)]
}

fn chain(random: &mut Rng) -> Group {
    let [one, other] = [(); 2].map(|()| pick(random, &PARTIES));
    let of_course = |random: &mut Rng, who| Atom::Related(who, pick(random, &OF_COURSES), false, "C");
    let with_person = |random: &mut Rng, who, plus| {
        let (subject, object) = if random.bool() { (who, "P") } else { ("P", who) };
        Atom::Related(subject, pick(random, &BETWEEN_PEOPLE), plus, object)
    };
    let (plus, negated) = (random.bool(), random.u8(..3) == 0);
    let mut group = match random.u8(..5) {
        0 => vec![(false, of_course(random, one)), (negated, of_course(random, other))],
        1 => vec![(false, with_person(random, one, plus)), (negated, with_person(random, other, plus && !negated))],
        2 => vec![(false, with_person(random, one, plus)), (negated, Atom::Role("P", pick(random, &ROLES)))],
        3 => vec![(false, with_person(random, one, plus)), (negated, Atom::Same("P", other))],
        _ => vec![
            (false, with_person(random, one, plus)),
            (false, of_course(random, "P")),
            (negated, of_course(random, other)),
        ],
    };
    random.shuffle(&mut group);
    group
}

fn formula(random: &mut Rng, named: usize, counts_exposed: bool, chains: bool) -> Formula {
    let any = random.u8(..4) == 0;
    let mut groups: Vec<_> = (0..random.u8(1..3)).map(|_| single(random, named, counts_exposed)).collect();
    for group in groups.iter_mut().filter(|_| chains && !any) {
        if random.bool() {
            *group = chain(random);
        }
    }
    Formula { any, groups }
}

impl Formula {
    fn text(&self) -> String {
        let atom = |index: usize, (negated, atom): &(bool, Atom)| {
            let term = |name: &str| if matches!(name, "P" | "C") { format!("{name}{index}") } else { name.into() };
            let text = match atom {
                Atom::Role(one, other) | Atom::Same(one, other) => format!("{} is {other}", term(one)),
                Atom::Related(one, relation, plus, other) => {
                    format!("{} {relation}{} {}", term(one), if *plus { "+" } else { "" }, term(other))
                }
                Atom::Known(who) => format!("{who} is known"),
                Atom::Outside(words) => format!("recipient is {words}"),
                Atom::Consents => "owner consents".into(),
                Atom::Owners(least) => format!("owners >= {least}"),
                Atom::Exposed(least) => format!("exposed_owners >= {least}"),
                Atom::Named(index) => format!("d{index}"),
            };
            if *negated { format!("not {text}") } else { text }
        };
        let atoms =
            self.groups.iter().enumerate().flat_map(|(index, group)| group.iter().map(move |one| atom(index, one)));
        atoms.collect::<Vec<_>>().join(if self.any { " or " } else { " and " })
    }
}

struct Site {
    named: Vec<Formula>,
    rules: Vec<Rule>,
    roles: Vec<(Name, Name)>,
    /// With whether it still holds today.
    relations: Vec<(Name, Name, Name, bool)>,
    consents: Vec<(Name, Name, Name)>,
    list: Vec<Name>,
}

impl Site {
    fn random(random: &mut Rng) -> Self {
        let named: Vec<_> = (0..3).map(|below| formula(random, below, false, true)).collect();
        let heads = [
            "allow",
            "allow",
            "allow",
            "always allow",
            "deny",
            "log violation of",
            "hold violation of",
            "log disclosure of",
        ];
        let rule = |_| {
            let head = pick(random, &heads);
            let when = formula(random, named.len(), head.ends_with("of"), true);
            let unless = (random.u8(..4) == 0).then(|| formula(random, named.len(), false, false));
            let (attribute, audience) =
                (pick(random, &["grade", "salary", "anything"]), pick(random, &["anyone", "anyone", "staff"]));
            Rule { head, attribute, audience, when, unless }
        };
        let rules = (0..8).map(rule).collect();
        let roles = (0..7).map(|_| (pick(random, &PEOPLE), pick(random, &ROLES))).collect();
        let relation = |index| {
            let (relations, objects) =
                if index % 2 == 0 { (&BETWEEN_PEOPLE, &PEOPLE[..]) } else { (&OF_COURSES, &COURSES[..]) };
            (pick(random, &PEOPLE), pick(random, relations), pick(random, objects), random.u8(..5) != 0)
        };
        let mut relations: Vec<_> = (0..22).map(relation).collect();
        relations.extend(COURSES.map(|course| ("p0", "teaches", course, false)));
        let consents =
            (0..8).map(|_| (pick(random, &PEOPLE), pick(random, &PEOPLE), pick(random, &ATTRIBUTES))).collect();
        Self { named, rules, roles, relations, consents, list: (0..2).map(|_| pick(random, &PEOPLE)).collect() }
    }

    fn text(&self) -> String {
        let named =
            self.named.iter().enumerate().map(|(index, formula)| format!("define d{index} when {}\n", formula.text()));
        let rules = self.rules.iter().map(|Rule { head, attribute, audience, when, unless }| {
            let unless = unless.as_ref().map_or(String::new(), |unless| format!(" unless {}", unless.text()));
            format!("{head} {attribute} to {audience} when {}{unless}\n", when.text())
        });
        rules.chain(named).collect()
    }

    fn directory(&self, policy: &Policy) -> Directory {
        let mut builder = DirectoryBuilder::new(policy.ontology());
        for id in PEOPLE {
            let roles: Vec<_> = self.roles.iter().filter(|(who, _)| *who == id).map(|(_, role)| *role).collect();
            let emails = &[&*format!("{id}@org.example"), &*format!("{id}@home.example")];
            builder.add_person(NewPerson { id, emails, roles: &roles, ..NewPerson::default() }).unwrap();
        }
        for &(subject, relation, object, holds) in &self.relations {
            let period = if holds { Period::ALWAYS } else { Period::ALWAYS.before(TODAY) };
            builder.add_relation(subject, relation, object, period).unwrap();
        }
        // So many relations that the engine does not index by them. No rule asks about these.
        (0..60).for_each(|day| builder.add_relation("p1", "assists", &format!("lab{day}"), Period::ALWAYS).unwrap());
        for (owner, recipient, attribute) in &self.consents {
            builder.add_consent(owner, recipient, attribute, Period::ALWAYS).unwrap();
        }
        self.list.iter().for_each(|member| builder.add_member("list@org.example", member).unwrap());
        builder.build()
    }

    fn has_role(&self, who: Name, role: Name) -> bool {
        let fits = |held: Name| held == role || (role == "staff" && held != "student");
        self.roles.iter().any(|&(holder, held)| holder == who && fits(held))
    }

    fn related(&self, subject: Name, relation: Name, steps: usize, object: Name) -> bool {
        let mut reached = BTreeSet::from([subject]);
        (0..steps).any(|_| {
            let next = self.relations.iter().filter(|edge| reached.contains(edge.0) && edge.1 == relation && edge.3);
            reached = next.map(|edge| edge.2).collect();
            reached.iter().any(|&found| found == object || object == "anything")
        })
    }
}

/// One fact going to one address. `None` is unknown.
#[derive(Clone, Copy)]
struct Pair<'a> {
    site: &'a Site,
    sender: Option<Name>,
    recipient: Option<Name>,
    outside: bool,
    owner: Option<Name>,
    attribute: Name,
    course: Option<Name>,
    owners: usize,
    exposed: usize,
}

impl Pair<'_> {
    fn value(&self, term: Name, person: Name, course: Name) -> Option<Name> {
        match term {
            "sender" => self.sender,
            "recipient" => self.recipient,
            "owner" => self.owner,
            "course" => self.course,
            "P" => Some(person),
            "C" => Some(course),
            name => Some(name.trim_matches('"')),
        }
    }

    fn atom(&self, atom: &Atom, person: Name, course: Name) -> Truth {
        let value = |term| self.value(term, person, course);
        let answer = match *atom {
            Atom::Named(index) => return self.formula(&self.site.named[index]),
            Atom::Role(who, role) => value(who).map(|who| self.site.has_role(who, role)),
            Atom::Same(one, other) => value(one).zip(value(other)).map(|(one, other)| one == other),
            Atom::Related(one, relation, plus, other) => (value(one).zip(value(other)))
                .map(|(one, other)| self.site.related(one, relation, if plus { PEOPLE.len() } else { 1 }, other)),
            Atom::Known(who) => Some(value(who).is_some()),
            Atom::Outside(_) => Some(self.outside),
            Atom::Consents => self.owner.map(|owner| {
                !self.outside
                    && self.recipient.is_some_and(|to| self.site.consents.contains(&(owner, to, self.attribute)))
            }),
            Atom::Owners(least) => Some(self.owners >= least),
            Atom::Exposed(least) => Some(self.exposed >= least),
        };
        answer.map_or(Truth::Unknown, truth)
    }

    fn group(&self, group: &Group) -> Truth {
        let literals = |person, course| {
            group.iter().map(move |(negated, atom)| {
                let value = self.atom(atom, person, course);
                if *negated { not(value) } else { value }
            })
        };
        if literals("p0", "c0").any(|value| value == Truth::Unknown) {
            return Truth::Unknown;
        }
        let mut choices = PEOPLE.into_iter().flat_map(|person| COURSES.map(|course| (person, course)));
        let tried = if group.len() == 1 { 1 } else { usize::MAX };
        truth(
            choices
                .by_ref()
                .take(tried)
                .any(|(person, course)| literals(person, course).all(|value| value == Truth::Yes)),
        )
    }

    fn formula(&self, formula: &Formula) -> Truth {
        let values = formula.groups.iter().map(|group| self.group(group));
        if formula.any { values.max() } else { values.min() }.unwrap()
    }

    fn fires(&self, head: Name, needs: Truth) -> bool {
        self.site
            .rules
            .iter()
            .filter(|rule| rule.head == head && ["anything", self.attribute].contains(&rule.attribute))
            .any(|rule| {
                let heard = rule.audience == "anyone"
                    || self.recipient.is_some_and(|who| self.site.has_role(who, rule.audience));
                let unless = rule.unless.as_ref().map_or(Truth::Yes, |unless| not(self.formula(unless)));
                heard && self.formula(&rule.when).min(unless) >= needs
            })
    }

    fn is_violation(&self) -> bool {
        !self.fires("always allow", Truth::Yes)
            && (!self.fires("allow", Truth::Yes) || self.fires("deny", Truth::Unknown))
    }

    fn verdict(&self) -> Verdict {
        match self.is_violation() {
            true if self.fires("hold violation of", Truth::Unknown) => Verdict::Hold,
            true if !self.fires("log violation of", Truth::Yes) => Verdict::Warn,
            violation if violation || self.fires("log disclosure of", Truth::Unknown) => Verdict::Log,
            _ => Verdict::Allow,
        }
    }
}

fn maybe(random: &mut Rng, names: &[Name]) -> Option<Name> {
    (random.u8(..5) != 0).then(|| pick(random, names))
}

/// An envelope address, with whom it reaches and whether that is outside.
fn recipient(random: &mut Rng, site: &Site) -> (String, Vec<(Option<Name>, bool)>) {
    if random.u8(..6) == 0 {
        return ("list@org.example".into(), site.list.iter().map(|&member| (Some(member), false)).collect());
    }
    let (who, outside) = (maybe(random, &PEOPLE), random.u8(..4) == 0);
    (format!("{}@{}.example", who.unwrap_or("stranger"), if outside { "home" } else { "org" }), vec![(who, outside)])
}

fn compare_one_message(random: &mut Rng, site: &Site, policy: &Policy, directory: &Directory) -> Verdict {
    let sender = maybe(random, &PEOPLE);
    // Now and then, more than one block of recipients.
    let count = if random.u8(..100) == 0 { 140 } else { random.usize(1..4) };
    let mut recipients: Vec<_> = (0..count).map(|_| recipient(random, site)).collect();
    // Or a whole block of one recipient, which is likelier to be cleared for every owner at once.
    let is_long = count < 140 && random.u8(..12) == 0;
    if is_long {
        recipients.splice(..0, vec![recipient(random, site); 128]);
    }
    let sent: Vec<_> = (0..if is_long { 5 } else { random.u8(1..4) })
        .map(|_| (maybe(random, &PEOPLE), pick(random, &ATTRIBUTES), maybe(random, &COURSES)))
        .collect();
    let fact = |(number, &(owner, attribute, course)): (u32, &(Option<Name>, Name, Option<Name>))| {
        let stranger = Owner::Unknown(Stranger { number, address: None });
        let owner = owner.map_or(stranger, |id| Owner::Known(directory.by_id(id).unwrap()));
        Fact { about: course.map(Into::into), ..supposed(owner, policy.ontology().attribute(attribute).unwrap()) }
    };
    let facts: Vec<_> = (0..).zip(&sent).map(fact).collect();

    let owners = facts.iter().map(|fact| &fact.owner).collect::<BTreeSet<_>>().len();
    let mut pairs = Vec::new();
    for (fact, &(owner, attribute, course)) in facts.iter().zip(&sent) {
        for (address, reached) in &recipients {
            let pair = |&(recipient, outside)| Pair {
                site,
                sender,
                recipient,
                outside,
                owner,
                attribute,
                course,
                owners,
                exposed: 0,
            };
            pairs.extend(reached.iter().map(|one| (fact, address, pair(one))));
        }
    }
    let at_fault = pairs.iter().filter(|(.., pair)| pair.is_violation());
    let violations: BTreeSet<_> = at_fault.map(|(fact, address, _)| (&fact.owner, fact.attribute, *address)).collect();
    let exposed = violations.iter().map(|(owner, ..)| owner).collect::<BTreeSet<_>>().len();
    let verdicts: Vec<_> =
        pairs.iter().map(|(_, address, pair)| (Pair { exposed, ..*pair }.verdict(), *address)).collect();
    let denied: BTreeSet<_> =
        verdicts.iter().filter(|(verdict, _)| verdict.stops()).map(|(_, address)| *address).collect();

    let envelope = Envelope {
        sender: format!("{}@org.example", sender.unwrap_or("temp")),
        login: None,
        recipients: recipients.iter().map(|(address, _)| address.clone()).collect(),
    };
    let decision = policy.decide(
        directory,
        &Message { envelope: &envelope, facts: &facts, topics: &[], unread: &[], today: TODAY, habits: Habits::NONE },
    );
    let found = decision
        .violations
        .iter()
        .map(|found| (&facts[found.fact].owner, facts[found.fact].attribute, &found.recipient));
    assert_eq!(
        (decision.verdict, found.collect(), decision.exposed_owners, decision.denied.iter().collect()),
        (verdicts.iter().map(|(verdict, _)| *verdict).max().unwrap(), violations, exposed, denied),
        "{}{envelope:?}\n{sent:?}",
        site.text()
    );
    decision.verdict
}

#[test]
fn the_engine_agrees_with_brute_force() {
    let mut seen = [0; Verdict::ALL.len()];
    for seed in 0..300 {
        let random = &mut Rng::with_seed(seed);
        let site = Site::random(random);
        let policy = load(&site.text(), "").unwrap();
        let directory = site.directory(&policy);
        for _ in 0..12 {
            seen[compare_one_message(random, &site, &policy, &directory) as usize] += 1;
        }
    }
    assert!(seen[..Verdict::Reject as usize].iter().all(|&count| count > 50), "{seen:?}");
}

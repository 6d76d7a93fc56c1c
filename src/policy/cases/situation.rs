//! Makes up the simplest messages to which a rule applies, as the lines of a case.

use crate::policy::Policy;
use crate::policy::rule::{Clause, Effect, Matter, Rule, Term, Test};

/// Of the ways to meet one rule's conditions, no more than these are tried.
const MOST_WAYS: usize = 16;
pub const RECIPIENT: &str = "rita";
const SENDER: &str = "sam";
const OWNER: &str = "otto";

#[derive(Debug, Default, Clone)]
pub struct Situation {
    /// With `$1`, `$2` and `$3` for the sender, the recipient and the owner, who may turn out to be one person.
    givens: Vec<String>,
    pub attribute: String,
    pub is_owner_unknown: bool,
    is_at_home: bool,
    has_consent: bool,
    is_from_owner: bool,
    recipient_is: Option<Term>,
}

impl Situation {
    /// As an `expect denied` line names them.
    pub fn recipient(&self) -> String {
        format!("{}{}", self.cast()[1], if self.is_at_home { " at home" } else { "" })
    }

    fn cast(&self) -> [&'static str; 3] {
        let sender = if self.is_from_owner { OWNER } else { SENDER };
        let recipient = match self.recipient_is {
            Some(Term::Owner) => OWNER,
            Some(Term::Sender) => sender,
            _ => RECIPIENT,
        };
        [sender, recipient, OWNER]
    }

    /// The `given` lines and the message.
    pub fn lines(&self) -> String {
        let [sender, recipient, owner] = self.cast();
        let mut givens = self.givens.clone();
        givens.extend(self.has_consent.then(|| format!("$3 consents to {} for $2", self.attribute)));
        let mut givens: Vec<_> =
            givens.iter().map(|it| it.replace("$1", sender).replace("$2", recipient).replace("$3", owner)).collect();
        for person in [sender, recipient].into_iter().chain((!self.is_owner_unknown).then_some(owner)) {
            if !givens.iter().any(|given| given.starts_with(person)) {
                givens.push(format!("{person} is inside"));
            }
        }
        let whose = if self.is_owner_unknown { "unknown" } else { owner };
        let (givens, attribute, to) = (givens.join(" and "), &self.attribute, self.recipient());
        format!("    given {givens}\n    {sender} sends {attribute} of {whose} to {to}\n")
    }

    fn given(&self, given: String) -> Self {
        let mut situation = self.clone();
        situation.givens.push(given);
        situation
    }
}

fn name(term: &Term, variables: &[String]) -> Option<String> {
    Some(match term {
        Term::Sender => "$1".into(),
        Term::Recipient => "$2".into(),
        Term::Owner => "$3".into(),
        Term::Variable(index) => format!("{}1", variables[*index].to_lowercase()),
        Term::Thing(name) => format!("\"{name}\""),
        Term::Any => "other".into(),
        Term::Course | Term::Topic | Term::Person(_) => return None,
    })
}

impl Policy {
    /// One for each attribute and each way to meet the conditions. A count, a date or a name gives none.
    pub(super) fn situations(&self, rule: &Rule) -> Vec<Situation> {
        let mut start = Situation::default();
        if matches!(rule.effect, Effect::Release(_)) {
            start = start.given("$2 is inside".into());
        }
        let ways = self.meeting(&start, &rule.clauses);
        let facts = rule.matters.iter().filter(|matter| matches!(matter, Matter::Fact(_)));
        let of_fact = |matter: &Matter| {
            let attribute = matter.name(&self.ontology);
            ways.iter().map(move |way| Situation { attribute: attribute.into(), ..way.clone() })
        };
        facts.flat_map(of_fact).collect()
    }

    fn meeting(&self, start: &Situation, clauses: &[Clause]) -> Vec<Situation> {
        let of_clause = |clause: &Clause| {
            clause.conditions.iter().fold(vec![start.clone()], |ways, condition| match &condition.test {
                Test::Known(Term::Owner) if condition.negated => {
                    ways.into_iter().map(|way| Situation { is_owner_unknown: true, ..way }).collect()
                }
                Test::Inside(term) if condition.negated => {
                    ways.iter().filter_map(|way| Some(way.given(format!("{} is outside", name(term, &[])?)))).collect()
                }
                // What is not given is not so.
                _ if condition.negated => ways,
                test => {
                    ways.iter().flat_map(|way| self.passing(way, test, &clause.variables)).take(MOST_WAYS).collect()
                }
            })
        };
        clauses.iter().flat_map(of_clause).take(MOST_WAYS).collect()
    }

    fn passing(&self, way: &Situation, test: &Test, variables: &[String]) -> Vec<Situation> {
        let given = |term, what: &str| Some(way.given(format!("{} {what}", name(term, variables)?)));
        let same = |pair: (&Term, &Term)| match pair {
            (Term::Recipient, other @ (Term::Owner | Term::Sender))
            | (other @ (Term::Owner | Term::Sender), Term::Recipient) => {
                Some(Situation { recipient_is: Some(other.clone()), ..way.clone() })
            }
            (Term::Sender, Term::Owner) | (Term::Owner, Term::Sender) => {
                Some(Situation { is_from_owner: true, ..way.clone() })
            }
            _ => None,
        };
        match test {
            Test::Among(tests) => tests.iter().flat_map(|test| self.passing(way, test, variables)).collect(),
            Test::Holds(index) => self.meeting(way, &self.definitions[*index].clauses),
            Test::Role(term, roles) => {
                roles.iter().filter_map(|&role| given(term, &format!("is {}", self.ontology.role_name(role)))).collect()
            }
            Test::Same(term, others) => others.iter().filter_map(|other| same((term, other))).collect(),
            Test::Related(link) => {
                let relation = self.ontology.relation_name(link.relation);
                Vec::from_iter(
                    name(&link.object, variables)
                        .and_then(|object| given(&link.subject, &format!("{relation} {object}"))),
                )
            }
            Test::At(term, domains) => {
                domains.iter().filter_map(|domain| given(term, &format!("is at \"{domain}\""))).collect()
            }
            Test::In(term, lists) => {
                lists.iter().filter_map(|list| given(term, &format!("is in \"{list}\""))).collect()
            }
            Test::Known(_) | Test::Inside(_) => vec![way.clone()],
            Test::PrivateAddress => vec![Situation { is_at_home: true, ..way.clone() }],
            Test::Consents => vec![Situation { has_consent: true, ..way.clone() }],
            Test::Compare(..) | Test::Today(..) => Vec::new(),
        }
    }
}

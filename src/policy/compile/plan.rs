//! Orders a clause's conditions: plain tests first, then each chain of relations from the end where it is narrowest.

use crate::directory::Toward;
use crate::policy::rule::{Clause, Condition, Link, Step, Term, Test};

impl Clause {
    /// On failure, gives the index of a condition with a variable that nothing binds.
    pub(in crate::policy) fn plan(conditions: Vec<Condition>, variables: Vec<String>) -> Result<Self, usize> {
        let (mut plain, chains): (Vec<_>, Vec<_>) =
            groups(&conditions).into_iter().partition(|group| !needs_following(&conditions[group[0]].test));
        plain.sort_by_key(|group| cost(&conditions[group[0]].test));
        let mut steps: Vec<_> = plain.into_iter().flatten().map(Step::Test).collect();
        for group in chains {
            let terms = group.iter().flat_map(|&index| conditions[index].test.terms());
            let about = terms.filter(|term| term.party_name().is_some());
            let about = about.cloned().collect();
            let chain = chain(&conditions, group)?;
            steps.push(Step::Open { about, end: steps.len() + 1 + chain.len() });
            steps.extend(chain);
        }
        Ok(Self { conditions, variables, steps })
    }
}

/// The indices of the conditions, with those that share variables together.
pub(in crate::policy) fn groups(conditions: &[Condition]) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (index, condition) in conditions.iter().enumerate() {
        let variables = condition.test.variables();
        let shares = |&other: &usize| conditions[other].test.variables().iter().any(|one| variables.contains(one));
        let mut joined: Vec<_> = groups.extract_if(.., |group| group.iter().any(shares)).flatten().collect();
        joined.push(index);
        joined.sort_unstable();
        groups.push(joined);
    }
    groups.sort_unstable();
    groups
}

fn needs_following(test: &Test) -> bool {
    !test.variables().is_empty() || matches!(test, Test::Related(link) if link.transitive)
}

fn cost(test: &Test) -> u8 {
    match test {
        Test::Among(tests) => tests.iter().map(cost).max().unwrap_or(0),
        Test::Holds(_) => 3,
        Test::In(..) | Test::Consents => 2,
        Test::Related(_) | Test::At(..) => 1,
        _ => 0,
    }
}

fn chain(conditions: &[Condition], mut left: Vec<usize>) -> Result<Vec<Step>, usize> {
    let (mut steps, mut bound) = (Vec::new(), Vec::new());
    loop {
        let is_ready = |index: &mut usize| match &conditions[*index].test {
            Test::Related(link) if link.transitive => false,
            test => test.variables().iter().all(|variable| bound.contains(variable)),
        };
        steps.extend(left.extract_if(.., is_ready).map(Step::Test));
        let Some(&first) = left.first() else { return Ok(steps) };

        let links = left.iter().filter_map(|&index| match &conditions[index] {
            Condition { negated: false, test: Test::Related(link), .. } => Some((index, link)),
            _ => None,
        });
        let ways =
            links.flat_map(|(index, link)| [Toward::Subject, Toward::Object].map(|toward| (index, link, toward)));
        let priced = ways.filter_map(|way| Some((breadth(way.1, way.2, &bound)?, way)));
        let (_, (index, link, toward)) = priced.min_by_key(|(breadth, _)| *breadth).ok_or(first)?;
        bound.extend(conditions[index].test.variables());
        steps.push(Step::Follow { index, link: link.clone(), toward });
        left.retain(|&other| other != index);
    }
}

/// A guess at how far it fans out to follow `link` this way, if it can be followed yet. A person has few courses,
/// doctors and managers; a course has many students; and starting from the recipient means starting from each.
fn breadth(link: &Link, toward: Toward, bound: &[usize]) -> Option<u8> {
    match link.ends(toward) {
        // A message can have several topics, so a topic is only ever tested.
        (Term::Any | Term::Topic, _) | (_, Term::Any | Term::Topic) => None,
        (Term::Variable(variable), _) if !bound.contains(variable) => None,
        (Term::Recipient, _) => Some(3),
        (Term::Course | Term::Thing(_), _) => Some(2),
        (Term::Variable(_), _) => Some(1),
        _ => Some(0),
    }
}

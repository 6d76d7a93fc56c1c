//! Why one fact may or may not go to one recipient: the chain of facts, or the nearest rules and what they lack.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde::Serialize;

use super::Question;
use crate::directory::{Directory, Node, Toward};
use crate::policy::compile::plan::groups;
use crate::policy::engine::{Bindings, Block, Goal, Inquiry, Monitored, Scene, bits, prove};
use crate::policy::rule::{Clause, Condition, Effect, Link, Matter, Rule, Standard, Step, Term, Test};
use crate::policy::{Decision, Habits, Message, Policy};

const MOST_NEAREST: usize = 3;

#[derive(Debug, Clone, Serialize)]
pub struct Explanation {
    pub permitted: bool,
    /// The address that the rest is about. Of a list it is a member who is at fault, or else the first.
    pub recipient: String,
    /// Of a message that holds only this fact, with monitor mode off.
    pub decision: Decision,
    /// The rules that allow it, or those that deny it.
    pub deciding: Vec<Derivation>,
    /// Where no rule allows it, those that come closest.
    pub nearest: Vec<Derivation>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Derivation {
    pub rule: String,
    pub text: String,
    /// File and line.
    pub place: String,
    /// What is so.
    pub facts: Vec<String>,
    /// What would also have to be.
    pub lacking: Vec<String>,
}

impl Policy {
    pub fn explain(
        &self,
        directory: &Directory,
        question: &Question<'_>,
        recipient: &str,
    ) -> Result<Explanation, String> {
        let mut posed = self.pose(directory, question)?;
        posed.envelope.recipients.push(self.address_of(directory, recipient)?);
        let (facts, topics) = (posed.fact.as_slice(), posed.topic.as_slice());
        let message = Message {
            envelope: &posed.envelope,
            facts,
            topics,
            unread: &[],
            today: question.today,
            habits: Habits::NONE,
        };
        let (decision, _) = self.deliberate(directory, &message, Monitored::Ignored);

        let mut scene = Scene::new(self, directory, &posed.envelope, question.today);
        scene.topics = posed.topics();
        let item = posed.item(directory);
        let at_fault = scene.blocks.iter().find_map(|block| {
            let violations = Inquiry::new(&scene, block, item).judge(Monitored::Ignored).violations;
            bits(violations).next().map(|bit| &block.recipients[bit])
        });
        let chosen = at_fault.unwrap_or(&scene.blocks[0].recipients[0]);
        let block = Block::new(self, directory, vec![chosen.clone()]);
        let witness = Witness(Inquiry::new(&scene, &block, item));

        let deciding = witness.0.judge(Monitored::Ignored).deciding;
        let deciding: Vec<_> = deciding.into_keys().map(|rule| witness.derive(&self.rules[rule])).collect();
        let nearest = if deciding.is_empty() { witness.nearest(item.matter) } else { Vec::new() };
        let recipient = chosen.mailbox.address.to_string();
        Ok(Explanation { permitted: at_fault.is_none(), recipient, decision, deciding, nearest })
    }
}

#[derive(Debug, Default)]
struct Account {
    facts: Vec<String>,
    lacking: Vec<String>,
}

impl Account {
    /// The least is the closest to holding.
    fn distance(&self) -> (usize, std::cmp::Reverse<usize>) {
        (self.lacking.len(), std::cmp::Reverse(self.facts.len()))
    }
}

/// Puts parts of clauses to the engine, for a block of one recipient, and words the answers.
struct Witness<'a>(Inquiry<'a>);

impl Witness<'_> {
    fn derive(&self, rule: &Rule) -> Derivation {
        let Account { facts, lacking } = self.best(&rule.clauses, rule.effect.standard());
        Derivation {
            rule: rule.name.clone(),
            text: rule.text.clone(),
            place: self.0.scene.policy.place(rule),
            facts,
            lacking,
        }
    }

    fn nearest(&self, matter: Matter) -> Vec<Derivation> {
        let allowing = self.0.scene.policy.access_rules(matter).filter(|rule| rule.effect == Effect::Allow);
        let mut near: Vec<_> = allowing.map(|rule| (self.derive(rule), rule.matters.len())).collect();
        near.sort_by_key(|(found, breadth)| (found.lacking.len(), std::cmp::Reverse(found.facts.len()), *breadth));
        near.into_iter().take(MOST_NEAREST).map(|(found, _)| found).collect()
    }

    fn best(&self, clauses: &[Clause], standard: Standard) -> Account {
        let accounts = clauses.iter().map(|clause| {
            let mut account = Account::default();
            groups(&clause.conditions).iter().for_each(|group| self.group(clause, group, standard, &mut account));
            account
        });
        accounts.min_by_key(Account::distance).unwrap_or_default()
    }

    /// Proves ever more of the group's steps, and reports the first that fails.
    fn group(&self, clause: &Clause, group: &[usize], standard: Standard, account: &mut Account) {
        let conditions = group.iter().map(|&index| clause.conditions[index].clone()).collect();
        let Ok(whole) = Clause::plan(conditions, clause.variables.clone()) else { return };
        let mut proved: Vec<&Condition> = Vec::new();
        let mut choices = BTreeSet::from([Bindings::default()]);
        for (done, step) in whole.steps.iter().enumerate() {
            let condition = match step {
                Step::Open { .. } => continue,
                Step::Test(index) | Step::Follow { index, .. } => &whole.conditions[*index],
            };
            let clause = Clause { steps: first_steps(&whole, done + 1), ..whole.clone() };
            let found: BTreeSet<_> =
                prove(&self.0, &[Goal { clause: &clause, standard }], 1).map(|proof| proof.bindings).collect();
            if found.is_empty() {
                let doubt = whole.conditions.iter().find_map(|condition| self.doubt(condition)).unwrap_or_default();
                return self.report(&whole, &proved, Some((condition, &doubt)), &choices, standard, account);
            }
            choices = found;
            proved.push(condition);
        }
        choices = choices.into_iter().take(1).collect();
        self.report(&whole, &proved, None, &choices, standard, account);
    }

    fn report(
        &self,
        clause: &Clause,
        proved: &[&Condition],
        failed: Option<(&Condition, &str)>,
        choices: &BTreeSet<Bindings>,
        standard: Standard,
        account: &mut Account,
    ) {
        for (condition, failure) in
            proved.iter().map(|&condition| (condition, None)).chain(failed.map(|(one, why)| (one, Some(why))))
        {
            let words = self.words(clause, condition, choices);
            match (&condition.test, failure) {
                (Test::Holds(index), _) if !condition.negated => {
                    let inner = self.best(&self.0.scene.policy.definitions[*index].clauses, standard);
                    account.facts.extend(inner.facts);
                    account.lacking.extend(inner.lacking);
                }
                (Test::Holds(index), Some(_)) => {
                    let inner = self.best(&self.0.scene.policy.definitions[*index].clauses, standard.flipped_if(true));
                    account.lacking.push(format!("{words}, but {}", inner.facts.join(" and ")));
                }
                (_, Some(doubt)) => account.lacking.push(format!("{words}{doubt}")),
                (Test::Related(link), None) if link.transitive && choices.len() == 1 => {
                    account
                        .facts
                        .extend(choices.first().and_then(|bindings| self.path(link, bindings)).unwrap_or(vec![words]));
                }
                (_, None) => {
                    let doubt = self.doubt(condition).filter(|_| standard == Standard::Possibly);
                    account.facts.push(format!("{words}{}", doubt.unwrap_or_default()));
                }
            }
        }
    }

    /// Says so if the condition is about someone unknown.
    fn doubt(&self, condition: &Condition) -> Option<String> {
        let check = |standard| self.0.check(condition, standard, 1, &Bindings::default());
        let has_variables = !condition.test.variables().is_empty();
        let term = condition.test.terms().into_iter().find(|term| self.0.unknown(term) & 1 == 1)?;
        (has_variables || check(Standard::Surely) != check(Standard::Possibly))
            .then(|| format!(" (this cannot be told, as the {} is unknown)", term.party_name().unwrap_or_default()))
    }

    fn node(&self, term: &Term, bindings: &Bindings) -> Option<Node> {
        match term {
            Term::Recipient => self.0.block.recipients[0].mailbox.party().node,
            _ => self.0.party(term, bindings).node,
        }
    }

    /// The condition as it was written, with names in place of the parties and variables that it is about.
    fn words(&self, clause: &Clause, condition: &Condition, choices: &BTreeSet<Bindings>) -> String {
        const MOST_CHOICES: usize = 4;
        let variables = clause.variables.iter().enumerate().map(|(index, name)| (name.as_str(), Term::Variable(index)));
        let terms: BTreeMap<_, _> = variables.chain(Term::PARTIES).collect();
        let named = |(position, word): (usize, &str)| {
            // In `recipient is owner` the second party says more than its name would.
            let term = terms.get(word).filter(|_| position < 2 || !condition.text.contains(" is "));
            let nodes = choices.iter().filter_map(|bindings| self.node(term?, bindings));
            let names: BTreeSet<_> = nodes.map(|node| self.0.scene.directory.name(node)).collect();
            let shown = names.iter().take(MOST_CHOICES).copied().chain((names.len() > MOST_CHOICES).then_some("..."));
            let unlisted = self.0.scene.topics.first().filter(|_| position > 0 && term == Some(&Term::Topic));
            if names.is_empty() {
                unlisted.map_or(word, |topic| topic).to_string()
            } else {
                shown.collect::<Vec<_>>().join("/")
            }
        };
        let mut words: Vec<_> = condition.text.split(' ').enumerate().map(named).collect();
        if matches!(condition.test, Test::Consents) {
            words.push("to this recipient".into());
        }
        words.join(" ")
    }

    /// Each step of the shortest way along a transitive relation.
    fn path(&self, link: &Link, bindings: &Bindings) -> Option<Vec<String>> {
        let Scene { directory, policy, today, .. } = self.0.scene;
        let (subject, object) = (self.node(&link.subject, bindings)?, self.node(&link.object, bindings)?);
        let (mut below, mut next) = (BTreeMap::new(), VecDeque::from([object]));
        while !below.contains_key(&subject) {
            let node = next.pop_front()?;
            for above in directory.neighbours(node, link.relation, Toward::Subject, *today).iter() {
                below.entry(above).or_insert_with(|| {
                    next.push_back(above);
                    node
                });
            }
        }
        let relation = policy.ontology.relation_name(link.relation);
        let steps = std::iter::successors(Some(subject), |node| Some(below[node]).filter(|&node| node != object));
        Some(
            steps.map(|node| format!("{} {relation} {}", directory.name(node), directory.name(below[&node]))).collect(),
        )
    }
}

fn first_steps(clause: &Clause, count: usize) -> Vec<Step> {
    let shortened = |step: &Step| match step {
        Step::Open { about, .. } => Step::Open { about: about.clone(), end: count },
        step => step.clone(),
    };
    clause.steps[..count].iter().map(shortened).collect()
}

//! Runs the cases that are kept beside the rules. Each describes its own people, so none depends on the directory.

mod proposal;
mod situation;
mod syntax;
mod world;

use std::collections::BTreeSet;

use jiff::civil::Date;
pub use proposal::Proposal;
use serde::Serialize;
use syntax::{Expectation, Given, Line, Says};
use world::{Mail, World};

use super::compile::Mistake;
use super::decide::Deciding;
use super::engine::Monitored;
use super::rule::Effect;
use super::syntax::Word;
use super::syntax::token::{parse_each, span};
use super::{Decision, Message, Policy, supposed};
use crate::directory::parse_date;
use crate::source::{Problem, Problems, Source, unknown};

#[derive(Debug, Default, Clone, PartialEq, Serialize)]
pub struct Results {
    pub passed: usize,
    pub failed: usize,
    /// Each expectation that was not met.
    pub failures: Vec<Problem>,
    /// The rules that decide nothing in any case that passes.
    pub uncovered: Vec<Problem>,
}

impl Policy {
    /// `today` holds in the cases that do not name a day. The error is for cases that cannot be read.
    pub fn run_cases(&self, today: Date) -> Result<Results, Problems> {
        let (mut results, mut problems, mut covered) = (Results::default(), Problems::default(), Deciding::new());
        for source in &self.files.cases {
            let lines: Vec<_> = parse_each(source, syntax::line).map(|line| problems.keep(line)).collect();
            // A line that is missing would make those after it mean something else.
            let Some(lines) = lines.into_iter().collect::<Option<Vec<_>>>() else { continue };
            let first = lines.iter().position(|line| matches!(line.says, Says::Case(_))).unwrap_or(lines.len());
            let (shared, cases) = lines.split_at(first);
            if let Some(stray) = shared.iter().find(|line| matches!(line.says, Says::Sends(_) | Says::Expect(_))) {
                problems.0.push(problem(source, (stray.text, "start a case first: `case \"what it shows\"`".into())));
                continue;
            }
            for case in cases.chunk_by(|_, next| !matches!(next.says, Says::Case(_))) {
                let Some(run) =
                    problems.keep(self.run_case(shared, case, today).map_err(|mistake| problem(source, mistake)))
                else {
                    continue;
                };
                if run.unmet.is_empty() {
                    results.passed += 1;
                    covered.extend(run.covered);
                } else {
                    results.failed += 1;
                    results.failures.extend(run.unmet.into_iter().map(|unmet| problem(source, unmet)));
                }
            }
        }
        let uncovered = self.rules.iter().enumerate().filter(|(index, _)| !covered.contains(index));
        results.uncovered = uncovered.map(|(_, rule)| self.remark(&rule.origin, "no case covers this rule")).collect();
        problems.or(results)
    }

    /// The test that an edit has to pass before it goes live.
    pub fn pass_cases(&self, today: Date) -> Result<(), Problems> {
        Problems(self.run_cases(today)?.failures).or(())
    }

    fn run_case<'t>(&self, shared: &[Line<'t>], case: &[Line<'t>], mut today: Date) -> Result<Run<'t>, Mistake<'t>> {
        let lines = || shared.iter().chain(case);
        let givens = lines().filter_map(|line| if let Says::Given(givens) = &line.says { Some(givens) } else { None });
        let world = World::new(self, &givens.flatten().collect::<Vec<&Given<'_>>>())?;
        let (mut run, mut title, mut mail) = (Run::default(), "", None);
        // The last line that still waits for an `expect`.
        let mut unchecked = None;
        for line in lines() {
            match &line.says {
                Says::Given(_) => {}
                Says::Case(text) => (title, unchecked) = (text, Some(line)),
                Says::Today(day) => today = parse_date(day).map_err(|cause| (*day, cause))?,
                Says::Sends(_) if mail.is_some() && unchecked.is_some() => break,
                Says::Sends(sending) => (mail, unchecked) = (Some(world.mail(sending)?), Some(line)),
                Says::Expect(expectation) => {
                    let mail = mail.as_ref().ok_or((line.text, "say who sends what before this".into()))?;
                    let trial = Trial::new(self, &world, mail, today, expectation);
                    run.unmet
                        .extend(trial.shortfall(expectation)?.map(|found| (line.text, format!("{title}: {found}"))));
                    run.covered.extend(trial.covered(expectation));
                    unchecked = None;
                }
            }
        }
        unchecked.map_or(Ok(run), |line| Err((line.text, "nothing is expected of this; add an `expect` line".into())))
    }
}

fn problem(source: &Source, (words, cause): Mistake<'_>) -> Problem {
    source.problem(span(source, words), cause)
}

#[derive(Default)]
struct Run<'t> {
    unmet: Vec<Mistake<'t>>,
    covered: Deciding,
}

struct Trial<'a> {
    policy: &'a Policy,
    world: &'a World<'a>,
    decision: Decision,
    deciding: Deciding,
}

impl<'a> Trial<'a> {
    fn new(policy: &'a Policy, world: &'a World<'a>, mail: &Mail, today: Date, expectation: &Expectation<'_>) -> Self {
        let shown: Vec<_> = mail.envelope.recipients[..mail.shown].iter().map(String::as_str).collect();
        let members = policy.memberships(&world.directory, &mail.envelope, &shown, today);
        let revealed = members.iter().map(|member| supposed(member.owner.clone(), member.attribute));
        let facts: Vec<_> = mail.facts.iter().cloned().chain(revealed).collect();
        let message = Message {
            envelope: &mail.envelope,
            facts: &facts,
            topics: &mail.topics,
            unread: &mail.unread,
            today,
            habits: &mail.habits,
        };
        let monitor = matches!(expectation, Expectation::Verdict { monitor: true, .. });
        let monitored = if monitor { Monitored::Included } else { Monitored::Ignored };
        let (decision, mut deciding) = policy.deliberate(&world.directory, &message, monitored);
        deciding.extend(members.iter().map(|member| member.rule));
        Self { policy, world, decision, deciding }
    }

    /// A release privilege is covered only by a case that looks at the purposes.
    fn covered(&self, expectation: &Expectation<'_>) -> impl Iterator<Item = usize> {
        let of_purposes = matches!(expectation, Expectation::Purposes(_));
        self.deciding.iter().copied().filter(move |&rule| self.is_release(rule) == of_purposes)
    }

    fn is_release(&self, rule: usize) -> bool {
        matches!(self.policy.rules[rule].effect, Effect::Release(_))
    }

    /// The names of the deciding rules, with `default` where something was stopped for want of any rule.
    fn deciders(&self) -> Vec<&str> {
        let rules = self.deciding.iter().filter(|&&rule| !self.is_release(rule));
        let unruled = self.decision.all_violations().any(|violation| violation.rule.is_none())
            || self.decision.grounds.iter().any(|ground| ground.rule.is_none());
        let mut names: Vec<_> = rules.map(|&rule| self.policy.rules[rule].name.as_str()).collect();
        if unruled || names.is_empty() {
            names.push("default");
        }
        names
    }

    /// By its label, or by its own words in quotation marks.
    fn rule_name<'t>(&self, word: Word<'t>) -> Result<&'a str, Mistake<'t>> {
        let (wanted, rules) = (word.text(), &self.policy.rules);
        let found = rules.iter().find(|rule| rule.name == wanted || rule.text == wanted).map(|rule| rule.name.as_str());
        let names = rules.iter().map(|rule| rule.name.as_str()).chain(["default"]);
        found.or((wanted == "default").then_some("default")).ok_or_else(|| (wanted, unknown("rule", wanted, names)))
    }

    /// What happened instead, if it is not what was expected.
    fn shortfall<'t>(&self, expectation: &Expectation<'t>) -> Result<Option<String>, Mistake<'t>> {
        let differing = |what, wanted: BTreeSet<&str>, found: Vec<&str>| {
            let shown = if found.is_empty() { "none".into() } else { found.join(", ") };
            (wanted != found.into_iter().collect()).then(|| format!("the {what} are {shown}"))
        };
        Ok(match expectation {
            Expectation::Verdict { verdict, by, .. } => {
                let wanted = by.iter().map(|&word| self.rule_name(word)).collect::<Result<Vec<_>, _>>()?;
                let deciders = self.deciders();
                let met = self.decision.verdict == *verdict && wanted.iter().all(|name| deciders.contains(name));
                (!met).then(|| format!("the verdict is {} by {}", self.decision.verdict, deciders.join(", ")))
            }
            Expectation::Denied(places) => {
                let wanted = places.iter().map(|&place| self.world.address(place)).collect::<Result<Vec<_>, _>>()?;
                let found = self.decision.denied.iter().map(String::as_str).collect();
                differing("recipients at fault", wanted.iter().map(String::as_str).collect(), found)
            }
            Expectation::Purposes(names) => {
                let found = self.decision.purposes.iter().map(|purpose| purpose.name.as_str()).collect();
                differing("purposes", names.iter().copied().collect(), found)
            }
        })
    }
}

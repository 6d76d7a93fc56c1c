//! What would come of adding some rules to a policy: what they clash with, whether they add anything, and a case for each.

use std::collections::BTreeSet;

use jiff::civil::Date;

use super::Trial;
use super::situation::Situation;
use super::syntax::{self, Expectation, Says};
use super::world::World;
use crate::config::Config;
use crate::policy::rule::{Effect, Rule};
use crate::policy::syntax::token::parse_each;
use crate::policy::{Decision, Files, Policy};
use crate::source::{Problem, Problems, Source};

const FILE: &str = "proposed.rules";

pub struct Proposal<'a> {
    old: &'a Policy,
    /// The old policy with the rules.
    pub new: Policy,
    today: Date,
}

struct Outcome<'a> {
    decision: Decision,
    /// The `allow` and `deny` rules that decided.
    rules: Vec<&'a Rule>,
}

impl Outcome<'_> {
    fn is_allowed(&self) -> bool {
        self.decision.violations.is_empty()
    }
}

impl Policy {
    pub fn propose(&self, rules: &str, config: &Config, today: Date) -> Result<Proposal<'_>, Problems> {
        let mut files = self.files.clone();
        files.rules.push(Source::new(FILE, rules));
        Ok(Proposal { old: self, new: Self::load(files, config)?, today })
    }

    fn outcome(&self, situation: &Situation, today: Date) -> Option<Outcome<'_>> {
        let source = Source::new(FILE, situation.lines());
        let lines = parse_each(&source, syntax::line).map(|line| Some(line.ok()?.says)).collect::<Option<Vec<_>>>()?;
        let [Says::Given(givens), Says::Sends(sending)] = &lines[..] else { return None };
        let world = World::new(self, &givens.iter().collect::<Vec<_>>()).ok()?;
        let trial = Trial::new(self, &world, &world.mail(sending).ok()?, today, &Expectation::Denied(Vec::new()));
        let rules = trial.deciding.iter().map(|&rule| &self.rules[rule]).filter(|rule| rule.effect.is_access());
        Some(Outcome { rules: rules.collect(), decision: trial.decision })
    }

    /// How a message names a rule. One that is itself only proposed has no file to be found in.
    fn cited(&self, rule: &Rule) -> String {
        match self.files.rules[rule.origin.source].file_name() {
            FILE => format!("the draft `{}`", rule.text),
            file => format!("`{}` in {file}", rule.name),
        }
    }
}

impl Proposal<'_> {
    fn added(&self) -> &[Rule] {
        &self.new.rules[self.old.rules.len()..]
    }

    /// Whether the rule has its way in this outcome.
    fn is_met(rule: &Rule, outcome: &Outcome<'_>) -> bool {
        match &rule.effect {
            Effect::Deny => !outcome.is_allowed(),
            Effect::Release(names) => {
                names.iter().all(|name| outcome.decision.purposes.iter().any(|it| it.name == *name))
            }
            _ => outcome.is_allowed(),
        }
    }

    /// Whether the old policy already decides as the rules do, in the simplest messages that they are about.
    pub fn is_in_force(&self) -> bool {
        self.added().iter().all(|rule| {
            let situations = self.new.situations(rule);
            let is_met = |situation| self.old.outcome(situation, self.today).is_some_and(|it| Self::is_met(rule, &it));
            !situations.is_empty() && situations.iter().all(is_met)
        })
    }

    pub fn conflicts(&self) -> BTreeSet<String> {
        let mut conflicts = BTreeSet::new();
        for rule in self.added().iter().filter(|rule| rule.effect.is_access()) {
            // A rule about `anything` is expected to have exceptions.
            let is_general = rule.matters.len() == self.new.ontology.attributes().len();
            for situation in self.new.situations(rule).iter().filter(|_| !is_general) {
                let outcome = self.new.outcome(situation, self.today).filter(|outcome| !Self::is_met(rule, outcome));
                let winners = outcome.iter().flat_map(|outcome| &outcome.rules);
                conflicts.extend(winners.map(|winner| format!("it is overruled by {}", self.new.cited(winner))));
            }
        }
        for rule in self.old.rules.iter().filter(|_| self.added().iter().any(|rule| rule.effect == Effect::Deny)) {
            let is_lost =
                |situation: &Situation| self.is_allowed(self.old, situation) && !self.is_allowed(&self.new, situation);
            if self.is_particular(rule) && self.old.situations(rule).iter().any(is_lost) {
                conflicts.insert(format!("it forbids what {} allows", self.old.cited(rule)));
            }
        }
        let is_explained = !conflicts.is_empty();
        for rule in self.added().iter().filter(|_| !is_explained) {
            let situations = self.new.situations(rule);
            let is_met = |situation| self.new.outcome(situation, self.today).is_some_and(|it| Self::is_met(rule, &it));
            if !situations.is_empty() && !situations.iter().any(is_met) {
                conflicts.insert(format!("`{}` fails its own case", rule.text));
            }
        }
        conflicts.extend(self.broken_cases());
        conflicts
    }

    /// An `allow` that names its attributes.
    fn is_particular(&self, rule: &Rule) -> bool {
        rule.effect == Effect::Allow && rule.matters.len() < self.new.ontology.attributes().len()
    }

    fn is_allowed(&self, policy: &Policy, situation: &Situation) -> bool {
        policy.outcome(situation, self.today).is_some_and(|outcome| outcome.is_allowed())
    }

    fn broken_cases(&self) -> Vec<String> {
        let failures =
            |policy: &Policy| policy.run_cases(self.today).map(|results| results.failures).unwrap_or_default();
        let mut broken = failures(&self.new);
        if !broken.is_empty() {
            let before = failures(self.old);
            broken.retain(|failure| !before.contains(failure));
        }
        let said = |failure: &Problem| {
            let file = failure.file.rsplit('/').next().unwrap_or_default();
            format!("it breaks the case at {file}:{} ({})", failure.line.unwrap_or(1), failure.cause)
        };
        broken.iter().take(2).map(said).collect()
    }

    /// The old rules that let others have these attributes of a known owner, whom the new ones alone would not.
    pub fn rivals(&self, config: &Config) -> BTreeSet<String> {
        let rules = self.new.files.rules.last().cloned().into_iter().collect();
        let files = Files { ontology: self.new.files.ontology.clone(), rules, cases: Vec::new() };
        let Ok(alone) = Policy::load(files, config) else { return BTreeSet::new() };
        let matters = alone.rules.iter().flat_map(|rule| &rule.matters);
        let attributes: BTreeSet<_> = matters.map(|matter| matter.name(&alone.ontology)).collect();
        let is_beyond = |situation: &Situation| {
            attributes.contains(&*situation.attribute)
                && !situation.is_owner_unknown
                && !self.is_allowed(&alone, situation)
        };
        let rules = self.old.rules.iter().filter(|rule| self.is_particular(rule));
        rules.filter(|rule| self.old.situations(rule).iter().any(is_beyond)).map(|rule| self.old.cited(rule)).collect()
    }

    /// A case for each rule that a message can be made up for. It fails if the rule cannot have its way.
    pub fn cases(&self) -> Vec<String> {
        self.added().iter().filter_map(|rule| self.case(rule)).collect()
    }

    fn case(&self, rule: &Rule) -> Option<String> {
        let situations = self.new.situations(rule);
        let tried =
            || situations.iter().filter_map(|situation| Some((situation, self.new.outcome(situation, self.today)?)));
        let (situation, outcome) =
            tried().find(|(_, outcome)| Self::is_met(rule, outcome)).or_else(|| tried().next())?;
        let expected = match &rule.effect {
            Effect::Deny => format!("denied {}", situation.recipient()),
            Effect::Allow | Effect::Always if outcome.is_allowed() => outcome.decision.verdict.to_string(),
            Effect::Allow | Effect::Always => "allow".into(),
            Effect::Release(names) => {
                let offered = outcome.decision.purposes.iter().map(|purpose| purpose.name.as_str());
                let all: BTreeSet<_> = offered.chain(names.iter().map(String::as_str)).collect();
                format!("purposes {}", Vec::from_iter(all).join(", "))
            }
            _ => return None,
        };
        Some(format!("case \"{}\"\n{}    expect {expected}\n", rule.text.replace('"', "'"), situation.lines()))
    }
}

//! Statements to rules: resolves every name, and reports every mistake in one go.

mod condition;
pub(super) mod plan;

use std::collections::BTreeMap;

use super::Verdict;
use super::ontology::{AttributeId, Ontology};
use super::rule::{
    Clause, Condition, Definition, Effect, Matter, Measure, Occasion, Origin, REASONS, Rule, Standard, Term, Test,
    tests_under,
};
use super::syntax::token::{one_line, parse_each, span};
use super::syntax::{Access, Formula, Head, Statement, Word, statement};
use super::words::check_name;
use crate::read::UnreadReason;
use crate::source::{Problems, Source, unknown};

/// Each level is a Datalog run inside another.
const MOST_NESTING: usize = 32;

/// The words at fault, as a slice of the source, and the cause.
pub(super) type Mistake<'a> = (&'a str, String);

#[derive(Debug, Default)]
pub struct Compiled {
    pub rules: Vec<Rule>,
    pub definitions: Vec<Definition>,
    /// What a sender is told when no rule allows an attribute.
    pub wordings: BTreeMap<Matter, String>,
}

struct Compiler<'a> {
    ontology: &'a Ontology,
    sources: &'a [Source],
    /// The source of the statement in hand.
    source: usize,
    /// The index of each named condition among the definitions.
    names: BTreeMap<&'a str, usize>,
    labels: BTreeMap<&'a str, usize>,
    definitions: Vec<Definition>,
    problems: Problems,
}

pub fn compile(ontology: &Ontology, sources: &[Source]) -> Result<Compiled, Problems> {
    let mut problems = Problems::default();
    let mut statements = Vec::new();
    for (index, source) in sources.iter().enumerate() {
        statements.extend(parse_each(source, statement).filter_map(|parsed| Some((index, problems.keep(parsed)?))));
    }
    let (names, labels, definitions) = Default::default();
    let mut compiler = Compiler { ontology, sources, source: 0, names, labels, definitions, problems };
    for (source, statement) in &statements {
        compiler.source = *source;
        compiler.declare(statement);
    }
    let mut compiled = Compiled::default();
    for (source, statement) in &statements {
        compiler.source = *source;
        compiler.add(statement, &mut compiled);
    }
    compiler.check_nesting();
    compiled.rules.iter().for_each(|rule| compiler.check_parties(rule));
    compiled.rules.iter_mut().for_each(|rule| compiler.extend_to_topics(rule));
    compiler.problems.or(Compiled { definitions: compiler.definitions, ..compiled })
}

/// A part that passed a limit or timed out may have been built to, so it always stops the message.
fn must_stop(reason: UnreadReason) -> bool {
    matches!(reason, UnreadReason::OverLimit | UnreadReason::TimedOut)
}

pub(super) fn reason(name: &str) -> Result<UnreadReason, String> {
    let found = REASONS.iter().find(|(known, _)| *known == name).map(|(_, reason)| *reason);
    found.ok_or_else(|| unknown("reason", name, REASONS.map(|(name, _)| name)))
}

fn all_unread() -> impl Iterator<Item = Matter> {
    REASONS.into_iter().map(|(_, reason)| Matter::Unread(reason))
}

impl<'a> Compiler<'a> {
    fn keep<T>(&mut self, result: Result<T, Mistake<'_>>) -> Option<T> {
        let source = &self.sources[self.source];
        self.problems.keep(result.map_err(|(words, cause)| source.problem(span(source, words), cause)))
    }

    fn refuse(&mut self, words: &str, cause: impl Into<String>) {
        self.keep::<()>(Err((words, cause.into())));
    }

    fn refuse_at(&mut self, origin: &Origin, cause: String) {
        self.problems.0.push(self.sources[origin.source].problem(origin.span.clone(), cause));
    }

    fn origin(&self, words: &str) -> Origin {
        Origin { source: self.source, span: span(&self.sources[self.source], words) }
    }

    /// Order does not matter, so every name is known before any is used.
    fn declare(&mut self, statement: &Statement<'a>) {
        if let Some(label) = statement.label {
            self.keep(check_name(label).map_err(|cause| (label, cause)));
            if let Some(earlier) = self.labels.insert(label, self.source) {
                self.refuse(label, format!("a rule in {} is already called `{label}`", self.sources[earlier].name));
            }
        }
        let Head::Define(name) = statement.head else { return };
        self.keep(check_name(name).map_err(|cause| (name, cause)));
        if self.ontology.role(name).is_some() {
            self.refuse(name, format!("`{name}` is a role; choose another name"));
        }
        if !self.names.contains_key(name) {
            self.names.insert(name, self.definitions.len());
            self.definitions.push(Definition { name: Some((name.into(), self.origin(name))), clauses: Vec::new() });
        }
    }

    fn add(&mut self, statement: &Statement<'a>, compiled: &mut Compiled) {
        let (effect, matters, audience) = match &statement.head {
            Head::Define(name) => return self.define(name, statement),
            Head::Explain { attributes, wording } => return self.explain(statement, attributes, wording, compiled),
            Head::Access { access, attributes, to } => {
                let effect = match access {
                    Access::Always => Effect::Always,
                    Access::Allow => Effect::Allow,
                    Access::Deny => Effect::Deny,
                };
                (effect, self.facts(attributes), self.audience(&Term::Recipient, to))
            }
            Head::Verdict { verdict, on, of, to } => {
                let matters = self.occasions(*verdict, *on, of, statement.text);
                (Effect::Verdict(*verdict, *on), matters, self.audience(&Term::Recipient, to))
            }
            Head::Release { who, privileges, purposes } => (
                Effect::Release(self.purposes(purposes)),
                self.privileges(privileges),
                self.audience(&Term::Sender, who),
            ),
            Head::Protect { attribute, of } => {
                (Effect::Protect, self.protected(attribute, of), self.audience(&Term::Owner, of))
            }
            Head::NeverNotify(who) => (Effect::NeverNotify, vec![Matter::Message], self.audience(&Term::Sender, who)),
        };
        compiled.rules.push(self.rule(statement, effect, matters, audience));
    }

    fn rule(
        &mut self,
        statement: &Statement<'a>,
        effect: Effect,
        mut matters: Vec<Matter>,
        audience: Option<Condition>,
    ) -> Rule {
        let stops = matches!(effect, Effect::Deny | Effect::Verdict(..)) && effect.standard() == Standard::Possibly;
        if let (Some(monitor), false) = (statement.monitor, stops) {
            self.refuse(monitor, "only a rule that stops mail can be monitored; try others with `tacit policy diff`");
        }
        matters.sort_unstable();
        matters.dedup();
        let (source, origin) = (&self.sources[self.source], self.origin(statement.text));
        let place = || format!("{}:{}", source.file_name(), source.line(origin.span.start));
        Rule {
            name: statement.label.map_or_else(place, String::from),
            text: one_line(statement.body),
            origin,
            monitor: statement.monitor.is_some(),
            effect,
            matters,
            clauses: self.clauses(statement, audience),
            because: statement.because.map(String::from),
        }
    }

    fn define(&mut self, name: &'a str, statement: &Statement<'a>) {
        if statement.when.is_none() && statement.unless.is_none() {
            self.refuse(name, format!("say what it means: `define {name} when ...`"));
        }
        if let Some(extra) = statement.monitor.or(statement.because) {
            self.refuse(extra, "this belongs on the rule that uses the condition");
        }
        let clauses = self.clauses(statement, None);
        self.definitions[self.names[name]].clauses.extend(clauses);
    }

    fn explain(&mut self, statement: &Statement<'a>, attributes: &[&'a str], wording: &str, compiled: &mut Compiled) {
        let conditions = statement.when.as_ref().or(statement.unless.as_ref()).map(|formula| formula.text);
        if let Some(extra) = conditions.or(statement.monitor).or(statement.because) {
            self.refuse(extra, "`explain` takes only attributes and the wording");
        }
        for matter in self.facts(attributes) {
            let all = compiled.wordings.entry(matter).or_default();
            *all = format!("{all} {wording}").trim().into();
        }
    }

    fn clauses(&mut self, statement: &Statement<'a>, audience: Option<Condition>) -> Vec<Clause> {
        let unless = statement.unless.as_ref().map(|unless| self.unless(unless, statement.when.as_ref()));
        self.alternatives(statement.when.as_ref(), [&audience, &unless])
    }

    fn alternatives(&mut self, formula: Option<&Formula<'a>>, extra: [&Option<Condition>; 2]) -> Vec<Clause> {
        match formula {
            Some(Formula { any: true, phrases, .. }) => {
                phrases.chunks(1).filter_map(|one| self.clause(one, extra)).collect()
            }
            _ => self.clause(formula.map_or(&[], |formula| &formula.phrases), extra).into_iter().collect(),
        }
    }

    fn unless(&mut self, unless: &Formula<'a>, when: Option<&Formula<'a>>) -> Condition {
        let outer = condition::variables_in(when.map_or(&[], |when| &when.phrases));
        if let Some(shared) = condition::variables_in(&unless.phrases).into_iter().find(|name| outer.contains(name)) {
            self.refuse(shared, format!("`unless` cannot use the `{shared}` of `when`; write `and not ...` there"));
        }
        let clauses = self.alternatives(Some(unless), [&None, &None]);
        self.definitions.push(Definition { name: None, clauses });
        let text = format!("not ({})", one_line(unless.text));
        Condition { text, negated: true, test: Test::Holds(self.definitions.len() - 1) }
    }

    fn attributes(&mut self, names: &[&'a str]) -> Vec<AttributeId> {
        let ontology = self.ontology;
        let covered = |name: &&'a str| match *name {
            "anything" => ontology.attributes().collect(),
            name => self.keep(ontology.covered_by(name).map_err(|cause| (name, cause))).unwrap_or_default().to_vec(),
        };
        names.iter().flat_map(covered).collect()
    }

    fn facts(&mut self, names: &[&'a str]) -> Vec<Matter> {
        let (topic, attributes): (Vec<_>, Vec<_>) = names.iter().partition(|name| **name == "topic");
        let facts = self.attributes(&attributes).into_iter().map(Matter::Fact);
        facts.chain(topic.first().map(|_| Matter::Topic)).collect()
    }

    fn protected(&mut self, name: &'a str, of: &[Word<'a>]) -> Vec<Matter> {
        if let Some(word) = of.iter().find(|word| matches!(word, Word::Bare("owner" | "sender"))) {
            self.refuse(word.text(), "name the group by a role or a list's address");
        }
        let attribute = self.ontology.one_attribute(name).map_err(|cause| (name, cause));
        self.keep(attribute).map(Matter::Fact).into_iter().collect()
    }

    fn occasions(&mut self, verdict: Verdict, on: Occasion, of: &[&'a str], text: &'a str) -> Vec<Matter> {
        if verdict == Verdict::Allow && on != Occasion::Unread {
            self.refuse(
                text,
                "to let facts through, write `allow ATTRIBUTE to ...`, or `log violation ...` to keep a record",
            );
        }
        let may_apply = |reason| verdict.stops() || !must_stop(reason);
        match (on, of) {
            (Occasion::Message, _) => vec![Matter::Message],
            (Occasion::Unread, []) => REASONS
                .into_iter()
                .filter(|(_, reason)| may_apply(*reason))
                .map(|(_, reason)| Matter::Unread(reason))
                .collect(),
            (Occasion::Unread, _) => {
                let checked = |name| match reason(name) {
                    Ok(reason) if may_apply(reason) => Ok(Matter::Unread(reason)),
                    Ok(_) => Err((name, "a part that timed out or passed a limit always stops the message".into())),
                    Err(cause) => Err((name, cause)),
                };
                of.iter().filter_map(|name| self.keep(checked(name))).collect()
            }
            (_, []) => self.facts(&["anything"]),
            _ => self.facts(of),
        }
    }

    fn privileges(&mut self, names: &[&'a str]) -> Vec<Matter> {
        let ontology = self.ontology;
        let matters = |name: &&'a str| match *name {
            "unread" => all_unread().collect(),
            "message" => vec![Matter::Message],
            "topic" => vec![Matter::Topic],
            "anything" => ontology.attributes().map(Matter::Fact).collect(),
            name => {
                let attributes = self.keep(ontology.privilege(name).map_err(|cause| (name, cause)));
                attributes.unwrap_or_default().iter().copied().map(Matter::Fact).collect()
            }
        };
        names.iter().flat_map(matters).collect()
    }

    fn purposes(&mut self, names: &[&'a str]) -> Vec<String> {
        let known: Vec<_> = self.ontology.purposes().map(|(name, _)| name).collect();
        for name in names.iter().filter(|name| !known.contains(name)) {
            self.refuse(name, unknown("purpose", name, known.iter().copied()));
        }
        names.iter().map(|name| name.to_string()).collect()
    }

    /// Named conditions form strata: each may use only those below it.
    fn check_nesting(&mut self) {
        let uses = |definition: &Definition| -> Vec<usize> {
            let tests =
                definition.clauses.iter().flat_map(|clause| &clause.conditions).map(|condition| &condition.test);
            tests.filter_map(|test| if let Test::Holds(inner) = test { Some(*inner) } else { None }).collect()
        };
        let uses: Vec<_> = self.definitions.iter().map(uses).collect();
        let mut placed = vec![false; uses.len()];
        for _ in 0..MOST_NESTING {
            placed = uses.iter().map(|inner| inner.iter().all(|&inner| placed[inner])).collect();
        }
        for index in (0..placed.len()).filter(|&index| !placed[index]) {
            let Some((name, origin)) = self.definitions[index].name.clone() else { continue };
            self.refuse_at(&origin, format!("`{name}` is defined in a circle, or more than {MOST_NESTING} names deep"));
        }
    }

    /// A rule that stops every attribute, whoever its owner is, stops topics too. One that allows has to name them.
    fn extend_to_topics(&self, rule: &mut Rule) {
        let is_of_a_fact = |test: &&Test| {
            matches!(test, Test::Compare(Measure::Owners | Measure::ExposedOwners | Measure::ExposedOwnersInHour, ..))
                || test.terms().iter().any(|term| matches!(term, Term::Owner | Term::Course))
        };
        if matches!(rule.effect, Effect::Deny | Effect::Verdict(_, Occasion::Violation))
            && rule.effect.standard() == Standard::Possibly
            && rule.matters.iter().copied().eq(self.ontology.attributes().map(Matter::Fact))
            && !tests_under(&rule.clauses, &self.definitions).iter().any(is_of_a_fact)
        {
            rule.matters.push(Matter::Topic);
        }
    }

    /// Not every kind of rule has an owner, a recipient or a count of violations to ask about.
    fn check_parties(&mut self, rule: &Rule) {
        let tests = tests_under(&rule.clauses, &self.definitions);
        let mentions = |wanted: &[Term]| tests.iter().flat_map(|test| test.terms()).any(|term| wanted.contains(term));
        let counts_violations =
            tests.iter().any(|test| matches!(test, Test::Compare(Measure::ExposedOwners | Measure::Violations, ..)));
        let asks_history = tests.iter().any(|test| {
            matches!(test, Test::Compare(Measure::ExposedOwnersInHour | Measure::Surprise | Measure::UnusualSender, ..))
        });
        let comes_last = matches!(rule.effect, Effect::Verdict(..) | Effect::Release(_));
        let about_facts = rule.matters.iter().all(|matter| matches!(matter, Matter::Fact(_)));
        let cause = if !about_facts && mentions(&[Term::Owner, Term::Course]) {
            "this rule is not about a fact, so it has no owner, course or confidence"
        } else if rule.effect == Effect::Protect && mentions(&[Term::Topic]) {
            "this rule is about the addresses of a message, so it has no topic"
        } else if matches!(rule.effect, Effect::Protect | Effect::NeverNotify) && mentions(&[Term::Recipient]) {
            "this rule is about the whole message, so it has no one recipient"
        } else if counts_violations && !comes_last {
            "`exposed_owners` counts violations, as `violations` does, so only a verdict or `may release` rule can use it"
        } else if asks_history && !comes_last {
            "history does not decide who may know what, so only a verdict or `may release` rule can ask about it"
        } else {
            return;
        };
        self.refuse_at(&rule.origin, cause.into());
    }
}

//! `tacit check`: what would happen to stored mail if it were sent now.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use serde_json::{Value, json};

use super::batch::{self, Stored};
use super::history::Opened;
use super::{Format, Outcome, Site};
use crate::directory::address;
use crate::envelope::Envelope;
use crate::extract::{Fact, Owner};
use crate::policy::{Verdict, Violation};
use crate::read::text::printable;
use crate::screen::{Context, Report, Snapshot, screen};
use crate::topic::{Catalogue, Match};

const MOST_FACTS_SHOWN: usize = 20;
const MOST_RECIPIENTS_SHOWN: usize = 5;
const VALUE: Style = Style::new().bold().underline();

/// Say what would happen to each message if it were sent now; change nothing
#[derive(Debug, clap::Args)]
pub struct Check {
    /// .eml files, mboxes, Maildirs or folders
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The sender, in place of From
    #[arg(long, value_name = "ADDRESS", value_parser = one_address)]
    from: Option<String>,
    /// A recipient, in place of To, Cc and Bcc; repeat for more
    #[arg(long, value_name = "ADDRESS", value_delimiter = ',', value_parser = one_address)]
    to: Vec<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// Or nothing, as in the null sender's `<>`.
fn one_address(text: &str) -> Result<String, String> {
    let text = text.trim().trim_start_matches('<').trim_end_matches('>');
    if text.is_empty() { Ok(String::new()) } else { address::checked(text).map(|_| text.into()) }
}

impl Check {
    pub fn run(self, site: &Site) -> Result<Outcome> {
        let config = site.config()?;
        let (snapshot, context) = (Snapshot::load(&config)?, Context::now());
        if let Err(error) = Catalogue::file(&config).try_exists() {
            eprintln!(
                "tacit: any topics are left out, as {} cannot be read: {error}",
                Catalogue::file(&config).display()
            );
        }
        let history = Opened::if_any(&config);
        let work = |Stored { source, named, mut envelope, reading }| {
            envelope.sender = self.from.clone().unwrap_or(envelope.sender);
            if !self.to.is_empty() {
                envelope.recipients.clone_from(&self.to);
            }
            let report = screen(&snapshot, &envelope, reading, &context);
            let report = match &history {
                Some(history) => history.inform(&snapshot, &envelope, report),
                None => report,
            };
            let checked = Checked { snapshot: &snapshot, source: &source, envelope: &envelope, report: &report };
            let text = match self.format {
                Format::Json => format!("{}\n", checked.as_json()),
                Format::Text if named || checked.is_of_note() => checked.as_text(),
                Format::Text => String::new(),
            };
            (text, report.decision.verdict)
        };
        let mut counts = BTreeMap::<Verdict, usize>::new();
        batch::for_each(&self.paths, &config.limits, work, |verdict| *counts.entry(verdict).or_default() += 1)?;
        let total: usize = counts.values().sum();
        if self.format == Format::Text && total > 1 {
            let counts: Vec<_> = counts.iter().map(|(verdict, count)| format!("{count} {verdict}")).collect();
            super::print(format_args!("{total} messages: {}\n", counts.join(", ")))?;
        }
        Ok(if counts.keys().any(|verdict| verdict.stops()) { Outcome::Stopped } else { Outcome::Fine })
    }
}

struct Checked<'a> {
    snapshot: &'a Snapshot,
    source: &'a str,
    envelope: &'a Envelope,
    report: &'a Report,
}

pub(super) fn coloured(verdict: Verdict) -> String {
    let colour = match verdict {
        Verdict::Allow | Verdict::Log => AnsiColor::Green,
        Verdict::Warn => AnsiColor::Yellow,
        Verdict::Hold | Verdict::Reject => AnsiColor::Red,
    };
    let style = colour.on_default().bold();
    format!("{style}{verdict}{style:#}")
}

impl Checked<'_> {
    fn owner(&self, fact: &Fact) -> Option<&str> {
        match fact.owner {
            Owner::Known(person) => Some(self.snapshot.directory.person(person).id()),
            Owner::Unknown(_) => None,
        }
    }

    fn attribute(&self, fact: &Fact) -> &str {
        self.snapshot.ontology.attribute_name(fact.attribute)
    }

    fn as_json(&self) -> Value {
        let Report { reading, facts, topics, decision, .. } = self.report;
        let fact = |fact: &Fact| {
            let confidence = (f64::from(fact.confidence) * 1e3).round() / 1e3;
            json!({"owner": self.owner(fact), "attribute": self.attribute(fact), "value": fact.value,
                   "confidence": confidence, "course": fact.about.as_deref()})
        };
        let violation = |found: &Violation| {
            let fact = &facts[found.fact];
            json!({"recipient": found.recipient, "owner": self.owner(fact), "attribute": self.attribute(fact),
                   "fact": found.fact, "place": fact.span.place(reading), "rule": found.rule, "reason": found.reason})
        };
        let of_topics = decision.topic_violations.iter().map(|found| {
            let Match { topic, part, is_copy } = &topics[found.fact];
            json!({"recipient": found.recipient, "owner": null, "attribute": "topic", "topic": &**topic, "copied": is_copy,
                   "place": {"part": reading.parts[*part].name}, "rule": found.rule, "reason": found.reason})
        });
        let Report { habits, questions, .. } = self.report;
        let recipient = |(number, address): (usize, &String)| {
            let meant =
                questions.iter().find(|asked| asked.recipient == *address).and_then(|asked| asked.meant.as_ref());
            let mut recipient = json!({"address": address, "surprise": habits.surprise_at(number)});
            meant.into_iter().for_each(|meant| recipient["did_you_mean"] = json!(meant));
            recipient
        };
        json!({
            "source": self.source,
            "verdict": decision.verdict,
            "held_back": decision.held_back,
            "sender": self.envelope.sender,
            "recipients": self.envelope.recipients.iter().enumerate().map(recipient).collect::<Value>(),
            "unusual_sender": habits.unusual,
            "exposed_owners_in_hour": decision.exposed_owners + habits.exposed_before,
            "facts": facts.iter().map(fact).collect::<Value>(),
            "topics": Match::names(topics),
            "violations": decision.violations.iter().map(violation).chain(of_topics).collect::<Value>(),
            "violation_count": decision.violation_count + decision.topic_violations.len(),
            "exposed_owners": decision.exposed_owners,
            "unread": reading.unread,
            "grounds": decision.grounds,
            "denied": decision.denied,
            "purposes": decision.purposes.iter().map(|purpose| purpose.name.as_str()).collect::<Value>(),
            "revision": decision.revision,
        })
    }

    fn is_of_note(&self) -> bool {
        self.report.decision.verdict != Verdict::Allow
            || !self.report.facts.is_empty()
            || !self.report.topics.is_empty()
    }

    fn as_text(&self) -> String {
        let Report { reading, facts, decision, .. } = self.report;
        let held_back = decision.held_back.map(|verdict| format!(" (monitor mode held back {})", coloured(verdict)));
        let mut lines = vec![format!(
            "{}: {}{}",
            printable(self.source),
            coloured(decision.verdict),
            held_back.unwrap_or_default()
        )];
        if self.envelope.recipients.is_empty() {
            lines.push("  It names no recipient, so nobody was checked. Give one with --to.".into());
        }
        let mut at_fault = BTreeMap::<usize, Vec<&Violation>>::new();
        decision.violations.iter().for_each(|violation| at_fault.entry(violation.fact).or_default().push(violation));
        let others = (0..facts.len()).filter(|index| !at_fault.contains_key(index));
        let mut shown: Vec<_> = at_fault.keys().copied().chain(others).take(MOST_FACTS_SHOWN).collect();
        shown.sort_unstable();
        for index in shown {
            lines.push(self.fact_as_text(&facts[index]));
            // A violation names only the first of an owner's values, and the others must not look permitted.
            let alike = || at_fault.iter().find(|&(&first, _)| are_alike(&facts[first], &facts[index]));
            let violations = at_fault.get(&index).or_else(|| alike().map(|(_, violations)| violations));
            lines.extend(denials(violations.map_or(&[], Vec::as_slice)));
        }
        if facts.len() > MOST_FACTS_SHOWN {
            let (more, count, owners) =
                (facts.len() - MOST_FACTS_SHOWN, decision.violation_count, decision.exposed_owners);
            lines.push(format!("  and {more} more facts; in all, {count} violations expose {owners} owners"));
        }
        lines.extend(self.topics_as_text());
        lines.extend(
            reading
                .unread
                .iter()
                .map(|unread| format!("  unread {}: {}", printable(&unread.part), printable(&unread.detail))),
        );
        lines.extend(decision.grounds.iter().map(|ground| {
            format!(
                "  {} by {}: {}",
                coloured(ground.verdict),
                ground.rule.as_deref().unwrap_or("default"),
                ground.reason
            )
        }));
        lines.extend(self.report.questions.iter().map(|question| format!("  {}", printable(&question.to_string()))));
        lines.join("\n") + "\n"
    }

    fn topics_as_text(&self) -> impl Iterator<Item = String> {
        let Report { reading, topics, decision, .. } = self.report;
        Match::names(topics).into_iter().flat_map(move |name| {
            let violations = decision.topic_violations.iter().filter(|found| *topics[found.fact].topic == *name);
            let title = format!("  topic {name} ({})", printable(&Match::places(topics, name, reading)));
            [vec![title], denials(&violations.collect::<Vec<_>>())].concat()
        })
    }

    fn fact_as_text(&self, fact: &Fact) -> String {
        let (place, excerpt) = (fact.span.place(&self.report.reading), fact.span.excerpt(&self.report.reading));
        let title = format!("{} of {} ({place})", self.attribute(fact), self.owner(fact).unwrap_or("someone unknown"));
        let [title, before, value, after] =
            [&title, &excerpt.before, &excerpt.value, &excerpt.after].map(|text| printable(text));
        format!("  {title}\n    {before}{VALUE}[{value}]{VALUE:#}{after}")
    }
}

fn are_alike(one: &Fact, other: &Fact) -> bool {
    (&one.owner, one.attribute, &one.about) == (&other.owner, other.attribute, &other.about)
}

/// One line for each reason.
fn denials(violations: &[&Violation]) -> Vec<String> {
    let mut by_reason = BTreeMap::<&str, Vec<&str>>::new();
    violations.iter().for_each(|violation| by_reason.entry(&violation.reason).or_default().push(&violation.recipient));
    let style = AnsiColor::Red.on_default();
    let line = |(reason, recipients): (&str, Vec<&str>)| {
        let shown = &recipients[..recipients.len().min(MOST_RECIPIENTS_SHOWN)];
        let more = if shown.len() < recipients.len() {
            format!(" and {} more", recipients.len() - shown.len())
        } else {
            String::new()
        };
        format!("    {style}not for {}{more}{style:#}: {reason}", printable(&shown.join(", ")))
    };
    by_reason.into_iter().map(line).collect()
}

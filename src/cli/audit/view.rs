//! The worklist and the report, as text and as JSON.

use anyhow::Result;
use serde_json::{Value, json};

use crate::audit::{Item, Rate, Report};
use crate::cli::Format;
use crate::cli::held::minute;
use crate::notify::one_line;
use crate::policy::ontology::Ontology;

/// Of a chart, in characters.
const WIDTH: usize = 20;

pub fn object(item: &Item, ontology: &Ontology) -> Value {
    let (finding, auditor) = item.finding.clone().unzip();
    json!({
        "id": item.id, "type": item.of, "statement": item.of.statement(ontology), "delivered": item.delivered,
        "reference": item.reference(), "message_id": item.message_id, "sender": item.envelope.sender,
        "recipients": item.envelope.recipients, "denied": item.denied, "subject": item.subject,
        "reasons": item.reasons, "cut": item.is_cut, "finding": finding, "auditor": auditor,
    })
}

/// One line of the worklist.
pub fn item(item: &Item, ontology: &Ontology, format: Format) -> String {
    if format == Format::Json {
        return format!("{}\n", object(item, ontology));
    }
    let Item { id, of, delivered, envelope, subject, .. } = item;
    let finding = item.finding.as_ref().map_or("to do", |(finding, _)| finding.name());
    let (from, to) = (one_line(&envelope.sender), one_line(&envelope.recipients.join(", ")));
    format!("{id}  {finding:9}  {:14}  {}  {from} -> {to}  {subject}\n", of.name(), minute(*delivered))
}

/// What stands above the message's text.
pub fn heading(item: &Item, ontology: &Ontology) -> String {
    let fields = [
        ("Trusted", item.of.statement(ontology)),
        ("Delivered", minute(item.delivered)),
        ("Reference", item.reference().into()),
        ("From", item.envelope.sender.clone()),
        ("To", item.envelope.recipients.join(", ")),
        ("At fault", item.denied.join(", ")),
    ];
    let fields = fields.into_iter().chain(item.reasons.iter().map(|reason| ("Policy", reason.clone())));
    fields
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| format!("{name:11}{}\n", one_line(&value)))
        .collect()
}

fn place(share: f64) -> usize {
    ((share * WIDTH as f64) as usize).min(WIDTH - 1)
}

fn bar(share: f64) -> String {
    format!("{:·<WIDTH$}", "█".repeat((share * WIDTH as f64).round() as usize))
}

fn interval(rate: Rate) -> String {
    let within = place(rate.low)..=place(rate.high);
    let mark = |at| {
        if at == place(rate.estimate) {
            '█'
        } else if within.contains(&at) {
            '─'
        } else {
            '·'
        }
    };
    format!("{} {rate}", (0..WIDTH).map(mark).collect::<String>())
}

pub fn report(report: &Report, format: Format) -> Result<String> {
    if format == Format::Json {
        return Ok(serde_json::to_string(report)? + "\n");
    } else if report.types.is_empty() {
        return Ok("No mail has been delivered on trust yet.\n".into());
    }
    let mut text = String::from("Cycle  Began       Stage      Messages  Inspected  Found  Outside      Loss  Spent\n");
    for line in &report.cycles {
        let (totals, began) = (&line.totals, minute(line.began));
        let spending =
            format!("{} {} of {}", bar(totals.spent as f64 / line.budget.max(1) as f64), totals.spent, line.budget);
        text += &format!(
            "{:5}  {began:.10}  {:9}  {:8}  {:9}  {:5}  {:7}  {:8.0}  {spending}\n",
            line.cycle,
            line.stage.name(),
            totals.volume,
            totals.inspected,
            totals.found,
            totals.outside,
            totals.loss
        );
    }
    text += &format!(
        "\nType            Messages  Inspected  Found  Outside  {:WIDTH$}  Violations (95% interval)\n",
        "Weight"
    );
    for line in &report.types {
        let (totals, rate) = (&line.totals, line.rate.map_or_else(|| "not inspected".into(), interval));
        text += &format!(
            "{:14}  {:8}  {:9}  {:5}  {:7}  {}  {rate}\n",
            line.of.name(),
            totals.volume,
            totals.inspected,
            totals.found,
            totals.outside,
            bar(line.weight)
        );
    }
    let mut found = report.cycles.iter().filter(|line| !line.violations.is_empty()).peekable();
    if found.peek().is_some() {
        text += "\nViolations, for `tacit record incidents REFERENCE`:\n";
    }
    text.extend(found.map(|line| format!("{:5}  {}\n", line.cycle, one_line(&line.violations.join(" ")))));
    Ok(text)
}

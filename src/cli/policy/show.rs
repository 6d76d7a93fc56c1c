//! What the policy tools find, as text for a terminal.

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};

use crate::cli::check::coloured;
pub use crate::notify::count;
use crate::policy::cases::Results;
use crate::policy::tools::{AccessChange, Cell, Derivation, Difference, Explanation, Matrix, MatrixRow, Receiver};
use crate::read::text::printable;
use crate::source::Problem;

/// Names from the directory are someone else's text.
fn plain(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| printable(line.trim_end()).into_owned() + "\n").collect()
}

/// Each with its line underlined.
pub fn problems(level: &Level<'_>, problems: &[Problem]) -> String {
    let show = |problem: &Problem| {
        let title = level.clone().primary_title(&problem.cause);
        let group = match (&problem.quote, problem.line) {
            (Some(quote), Some(line)) => {
                let snippet = Snippet::source(&quote.text).path(&problem.file).line_start(line);
                title.element(snippet.annotation(AnnotationKind::Primary.span(quote.span.clone())))
            }
            (None, Some(line)) => title.element(Origin::path(&problem.file).line(line)),
            (_, None) => title.element(Origin::path(&problem.file)),
        };
        Renderer::styled().render(&[group]) + "\n\n"
    };
    problems.iter().map(show).collect()
}

pub fn results(results: &Results) -> String {
    let Results { passed, failed, failures, uncovered } = results;
    let (failures, gaps) = (problems(&Level::ERROR, failures), problems(&Level::WARNING, uncovered));
    format!(
        "{gaps}{failures}{} passed, {failed} failed; {} not covered.\n",
        count(*passed, "case"),
        count(uncovered.len(), "rule")
    )
}

fn derivation(found: &Derivation) -> Vec<String> {
    let facts = found.facts.iter().map(|fact| format!("    so:     {fact}"));
    let lacking = found.lacking.iter().map(|fact| format!("    not so: {fact}"));
    [String::new(), format!("  {}    ({}, {})", found.text, found.rule, found.place)]
        .into_iter()
        .chain(facts)
        .chain(lacking)
        .collect()
}

pub fn explanation(explanation: &Explanation, attribute: &str, owner: &str) -> String {
    let Explanation { permitted, recipient, decision, deciding, nearest } = explanation;
    let asked = if attribute == "topic" { format!("mail on {owner}") } else { format!("{attribute} of {owner}") };
    let mut lines = vec![match (permitted, deciding.is_empty(), nearest.is_empty()) {
        (true, ..) => format!("Yes: {asked} may go to {recipient}."),
        (false, false, _) => format!("No: a rule denies {asked} to {recipient}."),
        (false, true, true) => format!("No: no rule allows {asked} to {recipient}."),
        (false, true, false) => format!("No: no rule allows {asked} to {recipient}. The nearest:"),
    }];
    lines.extend(deciding.iter().chain(nearest).flat_map(derivation));
    let grounds = decision.grounds.iter().map(|ground| {
        format!("  {} by {}: {}", ground.verdict, ground.rule.as_deref().unwrap_or("default"), ground.reason)
    });
    let told = decision.all_violations().map(|violation| format!("  The sender is told: {}", violation.reason));
    let purposes: Vec<_> = decision.purposes.iter().map(|purpose| purpose.name.as_str()).collect();
    let release = (!purposes.is_empty()).then(|| format!("  They may send it anyway for: {}", purposes.join(", ")));
    format!("{}\nVerdict: {}\n{}", plain(lines), coloured(decision.verdict), plain(grounds.chain(told).chain(release)))
}

pub fn receivers(receivers: &[Receiver]) -> String {
    let width =
        |of: fn(&Receiver) -> &str| receivers.iter().map(|receiver| of(receiver).chars().count()).max().unwrap_or(0);
    let (ids, addresses) = (width(id), width(|receiver| &receiver.address));
    let lines = receivers
        .iter()
        .map(|receiver| format!("{:ids$}  {:addresses$}  by {}", id(receiver), receiver.address, receiver.rule));
    plain(lines.chain([format!("Addresses that may receive it: {}", receivers.len())]))
}

fn id(receiver: &Receiver) -> &str {
    receiver.person.as_deref().unwrap_or("-")
}

/// The attributes' names stand in a staircase over narrow columns.
pub fn matrix(matrix: &Matrix) -> String {
    let shown = |cell: &Cell| if *cell == Cell::Blank { ".".into() } else { cell.to_string() };
    let width = |column: usize| 1 + matrix.rows().map(|row| shown(&row.cells[column]).len()).max().unwrap_or(0).max(3);
    let widths: Vec<_> = (0..matrix.attributes.len()).map(width).collect();
    let padded = |cells: Vec<String>| {
        cells.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect::<String>()
    };
    let heads = matrix.attributes.iter().enumerate().map(|(column, name)| padded(vec!["|".into(); column]) + name);
    let rows = |rows: &[MatrixRow]| -> Vec<_> {
        rows.iter()
            .map(|row| format!("{} {}", padded(row.cells.iter().map(shown).collect()), row.who))
            .chain([String::new()])
            .collect()
    };
    let notes = (1..).zip(&matrix.notes).map(|(number, note)| format!("if {number}: {note}"));
    plain(heads.chain(matrix.sections().flat_map(rows)).chain(notes))
}

fn change(change: &AccessChange) -> [String; 2] {
    let AccessChange { attribute, gained, who, recipients, owners, example } = change;
    let sender = example.sender.as_ref().map(|sender| format!(" from {sender}")).unwrap_or_default();
    let (verb, now) = if *gained { ("gain", "may now") } else { ("lose", "may no longer") };
    let owner = example.owner.as_deref().unwrap_or("an unknown owner");
    [
        format!(
            "{} ({who}) {verb}{} {attribute} of {}",
            count(*recipients, "recipient"),
            if *recipients == 1 { "s" } else { "" },
            count(*owners, "owner")
        ),
        format!("    for example, {} {now} receive {attribute} of {owner}{sender}", example.recipient),
    ]
}

pub fn difference(difference: &Difference) -> String {
    let Difference { removed, added, access, owners_tried, people } = difference;
    let mut lines: Vec<_> =
        removed.iter().map(|rule| format!("- {rule}")).chain(added.iter().map(|rule| format!("+ {rule}"))).collect();
    lines.push(if lines.is_empty() { "The rules are the same.".into() } else { String::new() });
    lines.extend(access.iter().flat_map(change));
    lines.extend(access.is_empty().then(|| "Nobody gains or loses access.".into()));
    lines.extend((owners_tried < people).then(|| {
        format!(
            "Owners were sampled: {owners_tried} of {people} people, with every combination of roles and relations."
        )
    }));
    plain(lines)
}

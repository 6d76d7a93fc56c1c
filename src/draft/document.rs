//! A handbook as sentences. Headings are set aside, and list items and table rows are made into whole sentences.

use std::sync::LazyLock;

use anyhow::{Result, bail, ensure};
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::read::{Block, PartKind, Reading, Table};

pub const MOST_SENTENCES: usize = 20_000;
const LONGEST_SENTENCE: usize = 4000;
const LONGEST_HEADING: usize = 12;
/// A shorter line was not broken for want of room.
const SHORTEST_WRAPPED: usize = 50;
const ABBREVIATIONS: [&str; 12] = ["dr", "mr", "mrs", "ms", "no", "nos", "art", "sec", "st", "vs", "cf", "prof"];

struct Patterns {
    marker: Regex,
    markup: Regex,
    modal: Regex,
    negation: Regex,
    following: Regex,
    stop: Regex,
    recipients: Regex,
}

static PATTERNS: LazyLock<Result<Patterns, regex::Error>> = LazyLock::new(|| {
    Ok(Patterns {
        marker: Regex::new(
            r"^(?:(?:[-*+•◦▪–]+|\(?(?:\d{1,3}(?:\.\d+)*|[ivx]{1,5}|[a-zA-Z])[.)]|\d+(?:\.\d+)+)(?:\s+|$))+",
        )?,
        markup: Regex::new(r"\*+|`|^[>\s]+|\b__?|__?\b|\]\([^)]*\)|[\[\]]")?,
        modal: Regex::new(r"(?i)\b(?:may|must|shall|can|cannot|should|never|will)\b")?,
        negation: Regex::new(r"(?i)\b(?:not|never|forbidden|prohibited|denied|barred)\b")?,
        following: Regex::new(
            r"(?i)\bthe following(?: (?:people|persons|parties|recipients|staff|roles|details|information|items|data))?\b",
        )?,
        stop: Regex::new(r#"[.?!]["”’')]*\s+["“(]?[\p{Lu}\d]"#)?,
        recipients: Regex::new(
            r"(?i)\b(?:recipients?|receive|see|go to|sent to|shared with|disclosed to|(?:allowed|permitted) to)\b",
        )?,
    })
});

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sentence {
    pub text: String,
    pub heading: String,
    /// The words that open the list of which this is an item.
    pub lead_in: String,
    pub paragraph: usize,
}

/// Each line is one sentence, whatever it holds, and stands alone.
pub fn lines(text: &str) -> Result<Vec<Sentence>> {
    checked(
        text.lines()
            .enumerate()
            .map(|(paragraph, line)| Sentence { text: line.into(), paragraph, ..Sentence::default() })
            .collect(),
    )
}

/// A part that could not be read is an error, as its exceptions would be missed.
pub fn sentences(reading: &Reading) -> Result<Vec<Sentence>> {
    use crate::read::UnreadReason::{Image, Media};
    if let Some(unread) = reading.unread.iter().find(|unread| ![Image, Media].contains(&unread.reason)) {
        bail!("{} could not be read: {}", unread.part, unread.detail);
    }
    let patterns = PATTERNS.as_ref().map_err(Clone::clone)?;
    let mut splitter =
        Splitter { patterns, sentences: Vec::new(), heading: String::new(), lists: Vec::new(), paragraph: 0 };
    // The alternatives of a message's body all say the same.
    let body = reading.parts.iter().find(|part| part.kind == PartKind::Body);
    let parts = body.into_iter().chain(reading.parts.iter().filter(|part| part.kind == PartKind::Attachment));
    let mut text = String::new();
    for block in parts.flat_map(|part| &part.blocks) {
        match block {
            // A sentence may run on from one page to the next.
            Block::Text(page) => text.extend([page.text.trim_end(), "\n"]),
            Block::Table(table) => {
                splitter.text(&std::mem::take(&mut text));
                splitter.table(table);
            }
        }
    }
    splitter.text(&text);
    ensure!(!splitter.sentences.is_empty(), "it has no sentences; a scan must first be turned into text");
    checked(splitter.sentences)
}

fn checked(sentences: Vec<Sentence>) -> Result<Vec<Sentence>> {
    ensure!(sentences.len() <= MOST_SENTENCES, "it has more than {MOST_SENTENCES} sentences; draft it in parts");
    match sentences.iter().position(|sentence| sentence.text.len() > LONGEST_SENTENCE) {
        Some(at) => bail!("sentence {} is longer than {LONGEST_SENTENCE} bytes", at + 1),
        None => Ok(sentences),
    }
}

/// A paragraph, a heading or an item, with its lines joined.
#[derive(Default)]
struct Passage {
    text: String,
    /// The form of its bullet or number, such as `(1)` for `(12)`.
    marker: String,
    is_heading: bool,
}

struct List {
    lead_in: String,
    /// That of its first item.
    marker: Option<String>,
}

struct Splitter<'a> {
    patterns: &'a Patterns,
    sentences: Vec<Sentence>,
    heading: String,
    /// The open lists, outermost first.
    lists: Vec<List>,
    paragraph: usize,
}

fn form(marker: &str) -> String {
    let last = marker.split_whitespace().last().unwrap_or_default();
    let class = |c: char| match c {
        '0'..='9' => '1',
        'i' | 'v' | 'x' => 'i',
        'a'..='z' => 'a',
        'A'..='Z' => 'A',
        other => other,
    };
    let mut form: Vec<_> = last.chars().map(class).collect();
    form.dedup();
    form.into_iter().collect()
}

fn is_finished(text: &str) -> bool {
    text.trim_end_matches(['"', '”', '’', '\'', ')']).ends_with(['.', '?', '!', ':', ';', '—'])
}

impl Splitter<'_> {
    fn passages(&self, text: &str) -> Vec<Passage> {
        let (mut passages, mut last_length) = (Vec::<Passage>::new(), 0);
        for line in text.lines().map(str::trim) {
            let bare = line.trim_start_matches('#').trim_start();
            let marker = self.patterns.marker.find(bare).map_or("", |marker| marker.as_str());
            let words = self.patterns.markup.replace_all(&bare[marker.len()..], "");
            let words = words.split_whitespace().collect::<Vec<_>>().join(" ");
            let runs_on = |last: &Passage| {
                let is_cut = words.starts_with(char::is_lowercase) && !is_finished(&last.text);
                let is_wrapped =
                    last_length >= SHORTEST_WRAPPED && !last.text.ends_with(':') || last_length > 0 && is_cut;
                !last.is_heading && marker.is_empty() && !line.starts_with('#') && is_wrapped
            };
            match passages.last_mut() {
                _ if !words.contains(char::is_alphanumeric) => {}
                Some(last) if runs_on(last) => last.text.extend([" ", &words]),
                _ => passages.push(Passage { text: words, marker: form(marker), is_heading: line.starts_with('#') }),
            }
            last_length = line.len();
        }
        passages
    }

    /// Markdown's tables reach this as text.
    fn text(&mut self, text: &str) {
        let (lines, is_row) = (Vec::from_iter(text.lines().map(str::trim)), |line: &&str| line.starts_with('|'));
        for run in lines.chunk_by(|one, next| is_row(one) == is_row(next)) {
            if !is_row(&run[0]) {
                self.prose(&run.join("\n"));
                continue;
            }
            let mut table = Table::new("");
            for (row, line) in (1..).zip(run.iter().filter(|line| line.contains(char::is_alphanumeric))) {
                let cells = (0..).zip(line.trim_matches('|').split('|'));
                cells.for_each(|(column, cell)| {
                    table.push(row, column, self.patterns.markup.replace_all(cell, "").trim())
                });
            }
            self.table(&table);
        }
    }

    fn prose(&mut self, text: &str) {
        for passage in self.passages(text) {
            let is_short =
                passage.text.split(' ').count() <= LONGEST_HEADING && !self.patterns.modal.is_match(&passage.text);
            let is_fragment = is_short && !is_finished(&passage.text);
            self.enter(&passage, is_fragment);
            let is_bullet = !passage.marker.is_empty() && !passage.marker.contains(char::is_alphanumeric);
            let is_aside = is_bullet || passage.text.starts_with('(');
            if passage.is_heading || is_fragment && !is_aside && self.lists.is_empty() {
                (self.heading, self.paragraph) = (passage.text, self.paragraph + 1);
                continue;
            }
            // An item may limit the one above it, so they count as one paragraph.
            self.paragraph += usize::from(self.lists.is_empty() && passage.marker.is_empty() && !is_aside);
            let lead_in = self.lists.last().map(|list| list.lead_in.clone()).unwrap_or_default();
            let mut pieces = self.split(&passage.text);
            // "(a) Standard. A firm may not" starts with a heading of its own.
            if pieces.len() > 1
                && pieces[0].split(' ').count() <= 3
                && !self.patterns.modal.is_match(&pieces[0])
                && !passage.marker.is_empty()
            {
                pieces.remove(0);
            } else if !lead_in.is_empty() {
                pieces[0] = self.item(&lead_in, &pieces[0]);
            }
            let opening = pieces.pop_if(|last| last.ends_with([':', '—']));
            pieces.into_iter().for_each(|text| self.push(text, &lead_in));
            self.lists.extend(opening.map(|lead_in| List { lead_in, marker: None }));
        }
        self.close(0);
    }

    /// Closes the lists that the passage is no part of.
    fn enter(&mut self, passage: &Passage, is_fragment: bool) {
        let fits = |list: &List| match &list.marker {
            _ if passage.is_heading || passage.marker.is_empty() && !is_fragment => false,
            // `(i)` may be the letter after `(h)`.
            Some(marker) => *marker == passage.marker || marker.replace('a', "i") == passage.marker,
            None => true,
        };
        self.close(self.lists.iter().rposition(fits).map_or(0, |at| at + 1));
        if let Some(list) = self.lists.last_mut() {
            list.marker.get_or_insert_with(|| passage.marker.clone());
        }
    }

    /// Words that open a list with no items are a sentence like any other.
    fn close(&mut self, keep: usize) {
        for list in self.lists.split_off(keep).into_iter().filter(|list| list.marker.is_none()) {
            self.push(list.lead_in, "");
        }
    }

    /// An item that is no sentence by itself completes the words that open its list.
    fn item(&self, lead_in: &str, item: &str) -> String {
        let bare = item.trim_end_matches(" and").trim_end_matches(" or").trim_end_matches([';', ',', '.']);
        let start = lead_in.trim_end_matches([':', '—', ' ']).trim_end_matches(" as follows");
        let is_sentence = item.split(" if ").next().is_some_and(|main| self.patterns.modal.is_match(main))
            && item.starts_with(char::is_uppercase);
        if is_sentence && !item.starts_with("To ") || start.len() + item.len() > LONGEST_SENTENCE / 2 {
            return item.into();
        }
        let end = if item.ends_with([':', '—']) { "" } else { "." };
        match self
            .patterns
            .following
            .find(start)
            .filter(|found| !start[..found.start()].ends_with(" of ") && !end.is_empty())
        {
            Some(found) if !start[found.end()..].starts_with(char::is_alphabetic) => {
                format!("{}{bare}{}.", &start[..found.start()], &start[found.end()..])
            }
            _ => format!("{start}: {bare}{end}"),
        }
    }

    fn split(&self, text: &str) -> Vec<String> {
        let (mut pieces, mut start) = (Vec::new(), 0);
        for stop in self.patterns.stop.find_iter(text) {
            let word = text[..stop.start()].rsplit([' ', '(']).next().unwrap_or_default().to_lowercase();
            let is_short = word.len() == 1 || word.contains('.') && !word.contains(|c: char| c.is_ascii_digit());
            if !is_short && !ABBREVIATIONS.contains(&word.as_str()) {
                let end = stop.start() + stop.as_str().find(' ').unwrap_or(1);
                pieces.push(text[start..end].trim().into());
                start = end;
            }
        }
        pieces.push(text[start..].trim().into());
        pieces
    }

    fn push(&mut self, text: String, lead_in: &str) {
        self.sentences.push(Sentence {
            text,
            heading: self.heading.clone(),
            lead_in: lead_in.into(),
            paragraph: self.paragraph,
        });
    }

    /// In a table of what may go to whom, each row is a sentence with all its cells. Any other is read as text.
    fn table(&mut self, table: &Table) {
        let titles: Vec<_> = table.rows().take(1).flat_map(|row| row.cells()).skip(1).collect();
        let is_grid = titles
            .iter()
            .any(|(_, title)| self.patterns.recipients.is_match(title) && !is_finished(title.trim_end_matches('?')));
        for row in table.rows().skip(is_grid.into()) {
            let mut cells = row.cells();
            let Some((_, matter)) = cells.next().filter(|_| is_grid) else {
                row.cells().for_each(|(_, cell)| self.prose(cell));
                continue;
            };
            let (mut recipients, mut limits) = (Vec::new(), String::new());
            for (column, cell) in cells {
                let title = titles.iter().find(|(at, _)| *at == column).map_or("", |(_, title)| title);
                let cell = cell.trim_end_matches('.').split_whitespace().collect::<Vec<_>>().join(" ");
                match (self.patterns.negation.is_match(title), self.patterns.recipients.is_match(title)) {
                    (true, _) => limits += &format!(", but not to {cell}"),
                    (_, true) if recipients.is_empty() => {
                        recipients.extend(cell.split(';').map(|it| it.trim().to_owned()))
                    }
                    _ => limits += &format!(", {cell}"),
                }
            }
            self.paragraph += 1;
            recipients.iter().for_each(|recipient| self.push(format!("{matter} may go to {recipient}{limits}."), ""));
        }
    }
}

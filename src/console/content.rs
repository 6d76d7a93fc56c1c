//! A message as tacit read it, cut into plain pieces with its facts marked. Its own markup never reaches a page.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use askama::Template;

use super::page::words;
use crate::extract::{Fact, Owner};
use crate::read::text::printable;
use crate::read::{Block, PartKind, Table, Unread};
use crate::screen::{Report, Snapshot};
use crate::topic::Match;

/// Past these a message is shown in part, so that no attachment makes a page that a browser cannot draw.
const MOST_BYTES: usize = 400_000;
const MOST_ROWS: usize = 200;
const MOST_COLUMNS: usize = 40;
const MOST_FACTS: usize = 200;
/// What a cell or a block counts for, beyond its text.
const MARKUP: usize = 20;

#[derive(Template)]
#[template(path = "content.html", config = "src/console/askama.toml")]
pub struct Content {
    parts: Vec<Shown>,
    unread: Vec<Unread>,
    is_cut: bool,
    pub facts: Vec<Found>,
    pub fact_count: usize,
    /// Each with where it stands.
    pub topics: Vec<(String, String)>,
}

pub struct Found {
    pub attribute: String,
    pub value: String,
    pub owner: String,
    pub place: String,
    pub is_denied: bool,
}

struct Shown {
    name: String,
    section: String,
    text: Vec<Piece>,
    /// Each with its number.
    rows: Vec<(u32, Vec<Vec<Piece>>)>,
}

struct Piece {
    text: String,
    /// What it is and whose, and whether some recipient may not have it.
    fact: Option<(String, bool)>,
}

type Spot = (usize, usize, Option<(usize, u32)>);

struct Marker<'a> {
    snapshot: &'a Snapshot,
    facts: BTreeMap<Spot, Vec<&'a Fact>>,
    /// A fact is reported once, wherever else it stands.
    by_value: HashMap<&'a str, &'a Fact>,
    at_fault: Vec<&'a Fact>,
    room: usize,
    is_cut: bool,
}

impl Content {
    pub fn new(snapshot: &Snapshot, report: &Report) -> Self {
        let Report { reading, facts, topics, decision, .. } = report;
        let at_fault: BTreeSet<_> = decision.violations.iter().map(|violation| violation.fact).collect();
        let at_fault = at_fault.into_iter().map(|index| &facts[index]).collect();
        let mut marker = Marker {
            snapshot,
            facts: BTreeMap::new(),
            by_value: HashMap::new(),
            at_fault,
            room: MOST_BYTES,
            is_cut: false,
        };
        for fact in facts {
            marker.facts.entry((fact.span.part, fact.span.block, fact.span.cell)).or_default().push(fact);
            marker.by_value.insert(&fact.value, fact);
        }
        let mut parts = Vec::new();
        for (index, part) in reading.parts.iter().enumerate() {
            // The page is headed by the subject, and an attachment by its name.
            let is_title = part.kind == PartKind::FileName || part.kind == PartKind::Subject && part.heading == 0;
            if is_title && !marker.facts.contains_key(&(index, 0, None)) {
                continue;
            }
            for (number, block) in part.blocks.iter().enumerate() {
                if !marker.has_room() {
                    break;
                }
                let (section, text, rows) = match block {
                    Block::Text(text) => (&text.section, marker.pieces((index, number, None), &text.text), Vec::new()),
                    Block::Table(table) => (&table.section, Vec::new(), marker.rows(index, number, table)),
                };
                let name = if number == 0 { printable(&part.name).into() } else { String::new() };
                parts.push(Shown { name, section: printable(section).into(), text, rows });
            }
        }
        let found = |fact: &Fact| Found {
            attribute: snapshot.ontology.attribute_name(fact.attribute).into(),
            value: fact.value.clone(),
            owner: marker.owner(fact),
            place: printable(&fact.span.place(reading).to_string()).into(),
            is_denied: marker.is_denied(fact),
        };
        let listed = facts.iter().take(MOST_FACTS).map(found).collect();
        let placed = |name: &str| (name.into(), printable(&Match::places(topics, name, reading)).into());
        let topics = Match::names(topics).into_iter().map(placed).collect();
        Self {
            parts,
            unread: reading.unread.clone(),
            is_cut: marker.is_cut,
            facts: listed,
            fact_count: facts.len(),
            topics,
        }
    }
}

impl Marker<'_> {
    fn has_room(&mut self) -> bool {
        self.is_cut |= self.room == 0;
        self.room > 0
    }

    fn owner(&self, fact: &Fact) -> String {
        match &fact.owner {
            Owner::Known(person) => self.snapshot.directory.person(*person).full_name(),
            Owner::Unknown(_) => "someone not identified".into(),
        }
    }

    fn is_denied(&self, fact: &Fact) -> bool {
        self.at_fault.iter().any(|other| other.owner == fact.owner && other.attribute == fact.attribute)
    }

    fn pieces(&mut self, spot: Spot, whole: &str) -> Vec<Piece> {
        let text = &whole[..whole.floor_char_boundary(self.room)];
        self.is_cut |= text.len() < whole.len();
        self.room = self.room.saturating_sub(whole.len() + MARKUP);
        let mut facts = self.facts.get(&spot).cloned().unwrap_or_default();
        facts.sort_by_key(|fact| fact.span.bytes.start);
        let piece =
            |text: &str, fact| Piece { text: text.split('\n').map(printable).collect::<Vec<_>>().join("\n"), fact };
        if let Some(fact) = self.by_value.get(text).filter(|_| facts.is_empty()) {
            return vec![piece(text, Some(("the same value as a fact elsewhere".into(), self.is_denied(fact))))];
        }
        let (mut pieces, mut shown) = (Vec::new(), 0);
        for fact in facts {
            let bytes = fact.span.bytes.clone();
            let (Some(before), Some(value)) = (text.get(shown..bytes.start), text.get(bytes.clone())) else { continue };
            let label =
                format!("{} of {}", words(self.snapshot.ontology.attribute_name(fact.attribute)), self.owner(fact));
            pieces.extend([piece(before, None), piece(value, Some((label, self.is_denied(fact))))]);
            shown = bytes.end;
        }
        pieces.push(piece(text[shown..].trim_end(), None));
        pieces
    }

    fn rows(&mut self, part: usize, block: usize, table: &Table) -> Vec<(u32, Vec<Vec<Piece>>)> {
        let head = || table.rows().take(MOST_ROWS);
        let columns: BTreeSet<_> = head().flat_map(|row| row.cells().map(|(column, _)| column)).collect();
        self.is_cut |= table.len() > MOST_ROWS || columns.len() > MOST_COLUMNS;
        let mut rows = Vec::new();
        for (index, row) in head().enumerate() {
            if !self.has_room() {
                break;
            }
            let cell =
                |&column: &u32| self.pieces((part, block, Some((index, column))), row.get(column).unwrap_or_default());
            rows.push((row.number, columns.iter().take(MOST_COLUMNS).map(cell).collect()));
        }
        rows
    }
}

//! Goes through a reading part by part, and hands on its pages and the facts of its rosters.

use std::ops::Range;

use super::fact::Span;
use super::page::{Page, Setting};
use super::scene::Scene;
use super::table::{self, CellFact, Grid};
use super::thread::{Thread, Voice, ZoneKind};
use crate::read::{Block, Heading, Mailbox, Part, PartKind, Reading};

/// Longer text is read a page at a time, so that memory stays flat however long it is.
const PAGE: usize = 32 * 1024;
/// How much of the message's own text goes with an attachment, to say whom and what it is about.
const COVER_NOTE: usize = 600;
const MOST_ADDRESSEES: usize = 8;

pub trait Visitor {
    fn page(&mut self, page: &Page, voices: &[Voice]);
    /// A value that its row and column explain, with no need of the model.
    fn cell(&mut self, fact: CellFact<'_>);
}

pub struct Walker<'a> {
    pub scene: Scene<'a>,
    pub page: Page,
    pub visitor: &'a mut dyn Visitor,
    thread: Thread,
    attached: bool,
}

/// The parts of one message that give context to its others.
#[derive(Default, Clone, Copy)]
struct Cover {
    subject: Option<usize>,
    body: Option<usize>,
    screened: bool,
}

pub fn walk(scene: Scene<'_>, reading: &Reading, visitor: &mut dyn Visitor) {
    let mut walker =
        Walker { scene, page: Page::default(), visitor, thread: Thread::new(Voice::default()), attached: false };
    let mut covers = vec![Cover::default(); reading.headings.len()];
    for (number, part) in reading.parts.iter().enumerate() {
        let cover = &mut covers[part.heading];
        let next = reading.parts.get(number + 1).filter(|next| next.heading == part.heading).map(|next| next.kind);
        // A subject or a file name is read with what it names, if there is such a part.
        match part.kind {
            PartKind::Subject => (cover.subject, cover.screened) = (Some(number), false),
            PartKind::Body if cover.body.is_some_and(|first| same_words(&reading.parts[first], part)) => continue,
            _ => {}
        }
        if matches!(
            (part.kind, next),
            (PartKind::Subject, Some(PartKind::Body)) | (PartKind::FileName, Some(PartKind::Attachment))
        ) {
            continue;
        }
        walker.thread = Thread::new(top_voice(&scene, &reading.headings[part.heading], part.heading == 0));
        walker.part(reading, number, *cover);
        cover.screened = true;
        if part.kind == PartKind::Body {
            cover.body.get_or_insert(number);
        }
    }
}

/// Whether an alternative only repeats the first. A table never does: its structure says more than its words.
fn same_words(first: &Part, other: &Part) -> bool {
    let words = |text: &'_ str| -> Vec<u8> {
        text.bytes().filter(|byte| !byte.is_ascii_whitespace() && *byte != b'>').collect()
    };
    matches!((&first.blocks[..], &other.blocks[..]), ([Block::Text(first)], [Block::Text(other)]) if words(&first.text) == words(&other.text))
}

/// For the message that is being sent the envelope decides who writes, and the headers only add names.
fn top_voice(scene: &Scene<'_>, heading: &Heading, outermost: bool) -> Voice {
    let mut voice = Voice {
        author: heading.from.clone(),
        to: heading.to.iter().take(MOST_ADDRESSEES).cloned().collect(),
        ..Voice::default()
    };
    if outermost {
        let bare = |address: &str| Mailbox { name: String::new(), address: address.to_owned() };
        let listed =
            scene.envelope.sender_in(scene.directory).and_then(|sender| scene.directory.person(sender).emails().next());
        voice.author = listed.map(bare).or(voice.author).or_else(|| Some(bare(&scene.envelope.sender)));
        if voice.to.is_empty() {
            voice.to = scene.envelope.recipients.iter().take(MOST_ADDRESSEES).map(|address| bare(address)).collect();
        }
    }
    voice
}

impl Walker<'_> {
    fn part(&mut self, reading: &Reading, number: usize, cover: Cover) {
        let part = &reading.parts[number];
        self.page.clear();
        let length = |block: &Block| if let Block::Text(text) = block { text.text.len() } else { 0 };
        self.page.reserve(PAGE.min(part.blocks.iter().map(length).sum::<usize>() + COVER_NOTE));
        self.attached = false;
        if let Some(subject) = cover.subject {
            self.opening(reading, subject, Setting::Subject, !cover.screened);
        }
        if part.kind != PartKind::Subject && part.kind != PartKind::Body {
            let named =
                part.kind == PartKind::Attachment && number > 0 && reading.parts[number - 1].kind == PartKind::FileName;
            if named || part.kind == PartKind::FileName {
                self.opening(reading, number - usize::from(named), Setting::FileName, true);
            }
            if let Some(body) = cover.body {
                self.opening(reading, body, Setting::Prose, false);
            }
            self.attached = true;
        }
        if matches!(part.kind, PartKind::Body | PartKind::Attachment) {
            for (block, content) in part.blocks.iter().enumerate() {
                let origin = Span { part: number, block, cell: None, bytes: 0..0 };
                match content {
                    Block::Text(text) => self.text(&text.text, &origin),
                    Block::Table(table) => {
                        let voice = self.thread.voice_at(table.quote_depth.into());
                        table::read(self, &Grid::of(table, origin), voice);
                    }
                }
            }
        }
        self.visitor.page(&self.page, &self.thread.voices);
    }

    /// Adds a subject or a file name whole, or the first lines of a body as context.
    fn opening(&mut self, reading: &Reading, part: usize, setting: Setting, screened: bool) {
        let Some(Block::Text(text)) = reading.parts[part].blocks.first() else { return };
        let (first, text) = (self.page.passages.len(), text.text.as_str());
        let text = if screened { text } else { &text[..text.floor_char_boundary(COVER_NOTE)] };
        let end = if setting == Setting::Prose { text.find("\n>").unwrap_or(text.len()) } else { text.len() };
        self.push(&text[..end], Span { part, block: 0, cell: None, bytes: 0..end }, setting, 0);
        self.page.passages.iter_mut().skip(first).for_each(|passage| passage.screened &= screened);
    }

    fn text(&mut self, text: &str, origin: &Span) {
        for zone in self.thread.segment(text, self.scene.lexicon()) {
            let span = |bytes: Range<usize>| Span { bytes, ..*origin };
            match zone.kind {
                ZoneKind::Header => {}
                ZoneKind::Subject => {
                    self.push(&text[zone.bytes.clone()], span(zone.bytes), Setting::Subject, zone.voice)
                }
                ZoneKind::Text => {
                    let mut from = zone.bytes.start;
                    while let Some((bytes, grid)) = table::typed(&self.scene, text, from..zone.bytes.end, origin) {
                        self.push(&text[from..bytes.start], span(from..bytes.start), Setting::Prose, zone.voice);
                        table::read(self, &grid, zone.voice);
                        from = bytes.end;
                    }
                    self.push(&text[from..zone.bytes.end], span(from..zone.bytes.end), Setting::Prose, zone.voice);
                }
            }
        }
    }

    /// Adds text to the page, turning to a new page whenever it is full.
    pub fn push(&mut self, mut text: &str, mut origin: Span, setting: Setting, voice: usize) {
        while !text.is_empty() {
            if self.page.text.len() > PAGE && !setting.continues_row() {
                self.visitor.page(&self.page, &self.thread.voices);
                self.page.keep_as_context();
            }
            let (piece, rest) = text.split_at(cut(text));
            self.page.push(self.scene.lexicon(), piece, origin.clone(), setting.clone(), voice, self.attached);
            origin.bytes.start += piece.len();
            text = rest;
        }
    }
}

/// Where to end a page: at the best break in its second half. A number in groups is cut only as a last resort.
fn cut(text: &str) -> usize {
    if text.len() <= PAGE {
        return text.len();
    }
    let (start, end) = (text.floor_char_boundary(PAGE / 2), text.floor_char_boundary(PAGE));
    let half = &text[start..end];
    let before_word =
        || half.rmatch_indices(' ').map(|(at, _)| at).find(|&at| half[at + 1..].starts_with(char::is_alphabetic));
    let found = ["\n\n", ".\n", ". ", "\n"].iter().find_map(|mark| half.rfind(mark)).or_else(before_word);
    found.or_else(|| half.rfind([',', ';', ' '])).map_or(end, |at| start + at + 1)
}

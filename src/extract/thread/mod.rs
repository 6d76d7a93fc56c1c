//! A thread as a tree: which lines belong to which quoted message, and who wrote each to whom.

mod header;
mod mailbox;

use std::ops::Range;

use header::Header;

use super::words::Lexicon;
use crate::read::Mailbox;

/// One message of a thread. What its header did not say is inferred later from its parent.
#[derive(Debug, Default, Clone)]
pub struct Voice {
    pub author: Option<Mailbox>,
    pub to: Vec<Mailbox>,
    /// The message that quotes it; `None` for the one that is being sent, or attached.
    pub parent: Option<usize>,
    pub forwarded: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Zone {
    pub bytes: Range<usize>,
    pub voice: usize,
    pub kind: ZoneKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ZoneKind {
    Text,
    /// The lines that introduce a quoted message.
    Header,
    /// The subject among those lines.
    Subject,
}

/// Deeper quoting than this is read as this deep.
const DEEPEST: usize = 32;

#[derive(Debug)]
pub struct Thread {
    pub voices: Vec<Voice>,
    /// Who speaks at each depth of quoting.
    speaking: Vec<usize>,
}

#[derive(Debug, Clone, Copy)]
struct Line<'a> {
    start: usize,
    end: usize,
    depth: usize,
    /// The bytes of quote marks and space before the text.
    margin: usize,
    /// Without quote marks and outer space.
    text: &'a str,
    indented: bool,
}

impl Thread {
    pub fn new(top: Voice) -> Self {
        Self { voices: vec![top], speaking: vec![0] }
    }

    /// Splits the next text of the same part.
    pub fn segment(&mut self, text: &str, lexicon: &Lexicon) -> Vec<Zone> {
        let lines = lines(text);
        let mut zones: Vec<Zone> = Vec::with_capacity(16);
        let mut at = 0;
        while let Some(line) = lines.get(at) {
            if let Some(header) = Header::at(&lines[at..], lexicon) {
                let end = at + header.lines;
                let subject = header.subject.clone();
                let body_depth = lines[end..].iter().find(|line| !line.text.is_empty()).map(|line| line.depth);
                let voice = self.introduce(header, lines[end - 1].depth, body_depth);
                zones.push(Zone { bytes: line.start..lines[end - 1].end, voice, kind: ZoneKind::Header });
                zones.extend(subject.map(|bytes| Zone { bytes, voice, kind: ZoneKind::Subject }));
                at = end;
                continue;
            }
            if !line.text.is_empty() {
                let voice = self.voice_at(line.depth);
                match zones.last_mut() {
                    Some(zone) if zone.kind == ZoneKind::Text && zone.voice == voice => zone.bytes.end = line.end,
                    _ => zones.push(Zone { bytes: line.start..line.end, voice, kind: ZoneKind::Text }),
                }
            }
            at += 1;
        }
        zones
    }

    /// Who speaks at this depth. Quoting without a header opens a message of unknown author.
    pub fn voice_at(&mut self, depth: usize) -> usize {
        let depth = depth.min(DEEPEST);
        while self.speaking.len() <= depth {
            self.voices.push(Voice { parent: self.speaking.last().copied(), ..Voice::default() });
            self.speaking.push(self.voices.len() - 1);
        }
        self.speaking[depth]
    }

    /// The new message takes over the depth of its first line, which is the header's own where nothing is marked.
    fn introduce(&mut self, header: Header, depth: usize, body_depth: Option<usize>) -> usize {
        let own_depth = match body_depth {
            Some(body) if body > depth => depth + 1,
            None if header.expects_quoting => depth + 1,
            _ => depth,
        };
        let own_depth = own_depth.min(DEEPEST);
        let parent = self.voice_at(own_depth.min(depth).min(self.speaking.len() - 1));
        self.voice_at(own_depth.saturating_sub(1));
        self.voices.push(Voice { parent: Some(parent), ..header.voice });
        self.speaking.truncate(own_depth);
        self.speaking.push(self.voices.len() - 1);
        self.voices.len() - 1
    }
}

fn lines(text: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::with_capacity(text.len() / 20 + 4);
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]) {
        let line = &text[start..end];
        let margin = line.bytes().take_while(|byte| matches!(byte, b'>' | b' ' | b'\t')).count();
        let marks = &line.as_bytes()[..margin];
        let depth = marks.iter().filter(|&&byte| byte == b'>').count();
        let indented = marks.ends_with(b"  ") || marks.ends_with(b"\t") || depth == 0 && margin > 0;
        lines.push(Line { start, end, depth, margin, text: line[margin..].trim_ascii_end(), indented });
        start = end + 1;
    }
    lines
}

//! Walks a message and everything inside it, one level at a time, and keeps it within the limits.
//!
//! The walk stays in the calling process and only single files go to workers, so a parser that dies costs that
//! file alone, even inside an archive.

use std::borrow::Cow;
use std::time::Instant;

use super::mime::{self, Entity, Leaf, Role};
use super::opened::{Letter, Opened};
use super::pool::{Job, Pool};
use super::sniff::{self, Format, Mail};
use super::{Block, Budget, Failure, Heading, Limits, Part, PartKind, Reading, Text, Unread, UnreadReason};
use super::{mailbox, open, text};

/// A longer name is cut in paths, where every part inside would repeat it.
const NAME_BYTES: usize = 255;
/// About what one address of a heading takes in memory.
const ADDRESS_BYTES: usize = 128;

pub struct Walk<'a> {
    limits: &'a Limits,
    pool: Option<&'a Pool>,
    reading: Reading,
    deadline: Instant,
    parts_left: usize,
    content_left: u64,
    expansion_left: u64,
    /// A limit of the whole message was passed and reported.
    stopped: bool,
    lacked_worker: bool,
}

/// Where in the message the walk is.
#[derive(Clone, Copy)]
struct Site<'a> {
    path: &'a str,
    kind: PartKind,
    heading: usize,
    depth: usize,
}

impl Site<'_> {
    fn deeper(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    fn path_to<'n>(self, name: &'n str) -> Cow<'n, str> {
        let name = &name[..name.floor_char_boundary(NAME_BYTES)];
        if self.path.is_empty() { name.into() } else { format!("{}/{name}", self.path).into() }
    }
}

const TOP: Site = Site { path: "", kind: PartKind::Attachment, heading: 0, depth: 0 };

impl<'a> Walk<'a> {
    pub fn new(limits: &'a Limits, pool: Option<&'a Pool>) -> Self {
        Self {
            limits,
            pool,
            reading: Reading::default(),
            deadline: Instant::now() + limits.message_seconds.duration(),
            parts_left: limits.parts.get() as usize,
            content_left: limits.content_mb.bytes(),
            expansion_left: 2 * limits.expansion_mb.bytes(),
            stopped: false,
            lacked_worker: false,
        }
    }

    /// Gives `None` if a part needed a worker and there is no pool.
    pub fn read_message(mut self, bytes: &[u8]) -> Option<Reading> {
        if self.fits(TOP, bytes) {
            self.message(TOP, bytes);
        } else {
            self.heading(TOP, Entity::parse(bytes).headers.heading());
        }
        (!self.lacked_worker).then_some(self.reading)
    }

    pub fn read_document(mut self, name: &str, bytes: &[u8]) -> Reading {
        self.reading.headings.push(Heading::default());
        if self.fits(Site { path: name, ..TOP }, bytes) {
            self.attachment(TOP, name, |walk, site| walk.content(site, bytes, &Leaf::default()));
        }
        self.reading
    }

    fn fits(&mut self, site: Site, bytes: &[u8]) -> bool {
        let fits = bytes.len() as u64 <= self.limits.message_mb.bytes();
        if !fits {
            self.unread(site, over_limit("it is larger than limits.message_mb"));
        }
        fits
    }

    fn message(&mut self, site: Site, bytes: &[u8]) {
        let entity = Entity::parse(bytes);
        let heading = entity.headers.heading();
        let topic = Some(entity.headers.thread_topic()).filter(|topic| !heading.subject.contains(topic));
        let site = self.heading(site, heading);
        let nesting_left = usize::from(self.limits.nesting.get()).saturating_sub(site.depth);
        let (leaves, failures) = mime::leaves(entity, nesting_left, self.parts_left);
        let body_path = site.path_to("body");
        for leaf in leaves.iter().filter(|leaf| leaf.role == Role::Body) {
            self.leaf(Site { path: &body_path, kind: PartKind::Body, ..site }, leaf);
        }
        for (number, leaf) in (1..).zip(leaves.iter().filter(|leaf| leaf.role != Role::Body)) {
            match leaf.name.as_deref() {
                Some(name) => self.attachment(site, name, |walk, site| walk.leaf(site, leaf)),
                None => {
                    let name = format!("attachment {number}");
                    self.leaf(Site { path: &site.path_to(&name), kind: PartKind::Attachment, ..site }, leaf);
                }
            }
        }
        if let Some(topic) = topic {
            self.line(Site { path: &site.path_to("thread topic"), kind: PartKind::Subject, ..site }, &topic);
        }
        for failure in failures {
            self.unread(site, failure);
        }
    }

    /// Starts a new message, and gives the site of its parts.
    fn heading<'s>(&mut self, site: Site<'s>, heading: Heading) -> Site<'s> {
        let site = Site { heading: self.reading.headings.len(), ..site };
        self.line(Site { path: &site.path_to("subject"), kind: PartKind::Subject, ..site }, &heading.subject);
        let parties = heading.to.len() + heading.cc.len() + heading.bcc.len();
        self.hold(site, (parties + heading.references.len()) * ADDRESS_BYTES);
        self.reading.headings.push(heading);
        site
    }

    fn leaf(&mut self, site: Site, leaf: &Leaf) {
        if self.stopped {
            return;
        }
        let site = Site { depth: site.depth + leaf.depth, ..site };
        let decoded = leaf.decode();
        if let Cow::Owned(bytes) = &decoded.bytes {
            self.hold(site, bytes.len());
        }
        self.content(site, &decoded.bytes, leaf);
        if !decoded.stray_text.is_empty() {
            self.parse(site, Format::Plain, &decoded.stray_text);
        }
    }

    /// Gives the file's name as a part, then lets `read` give its content.
    fn attachment(&mut self, parent: Site, name: &str, read: impl FnOnce(&mut Self, Site)) {
        if self.stopped {
            return;
        }
        let site = Site { path: &parent.path_to(name), kind: PartKind::Attachment, ..parent };
        self.line(Site { kind: PartKind::FileName, ..site }, name);
        read(self, site);
    }

    /// Reads bytes of any format. `declared` is what the sender's mail program said about them.
    fn content(&mut self, site: Site, bytes: &[u8], declared: &Leaf) {
        if !self.admit(site) || bytes.is_empty() {
            return;
        }
        if let Some(format) = sniff::by_signature(bytes) {
            return self.parse(site, format, bytes);
        }
        if declared.role != Role::Body {
            match sniff::as_mail(site.path, bytes) {
                Some(Mail::Mbox) => return self.mbox(site, bytes),
                Some(Mail::One) => return self.message(site.deeper(), bytes),
                None if declared.role == Role::Message => return self.message(site.deeper(), bytes),
                None => {}
            }
        }
        let text = declared.text(bytes);
        if !sniff::is_text(text.as_bytes()) {
            self.parse(site, if declared.is_media { Format::Media } else { sniff::of_binary(bytes) }, bytes);
            if declared.role != Role::Body {
                return;
            }
        }
        let format = match declared.role {
            Role::Body if declared.subtype == "html" => Format::Html,
            Role::Body => Format::Plain,
            _ => sniff::of_text(site.path, &declared.subtype, &text),
        };
        self.parse(site, format, text.as_bytes());
    }

    fn mbox(&mut self, site: Site, bytes: &[u8]) {
        for (number, message) in (1..).zip(mailbox::Mbox::new(bytes).flatten()) {
            if !self.admit(site) || !self.hold(site, message.len()) {
                break;
            }
            self.message(Site { path: &site.path_to(&format!("message {number}")), ..site.deeper() }, &message);
        }
    }

    /// Counts one more part, if the limits leave room for it.
    fn admit(&mut self, site: Site) -> bool {
        if self.stopped {
            return false;
        }
        if self.parts_left == 0 {
            self.stop(site, over_limit(mime::TOO_MANY_PARTS));
        } else if Instant::now() >= self.deadline {
            self.stop(site, (UnreadReason::TimedOut, "the message took longer than limits.message_seconds".into()));
        } else {
            self.parts_left -= 1;
            if site.depth <= self.limits.nesting.get().into() {
                return true;
            }
            self.unread(site, over_limit(mime::TOO_DEEP));
        }
        false
    }

    fn hold(&mut self, site: Site, bytes: usize) -> bool {
        match self.content_left.checked_sub(bytes as u64) {
            Some(left) => self.content_left = left,
            None => self.stop(site, over_limit("the message holds more than limits.content_mb")),
        }
        !self.stopped
    }

    fn parse(&mut self, site: Site, format: Format, bytes: &[u8]) {
        match self.open(format, bytes) {
            Ok(opened) => self.opened(site, opened),
            Err(failure) => self.unread(site, failure),
        }
    }

    fn open(&mut self, format: Format, bytes: &[u8]) -> Result<Opened, Failure> {
        let expansion = self.expansion_left.min(self.limits.expansion_mb.bytes());
        let time = self.limits.part_seconds.duration();
        if open::is_light(format, bytes) {
            return open::open(format, bytes, &Budget::new(expansion, time));
        }
        let Some(pool) = self.pool else {
            (self.lacked_worker, self.stopped) = (true, true);
            return Ok(Opened::default());
        };
        let answer = pool.run(Job { format, expansion, time }, bytes, self.content_left, self.deadline)?;
        self.expansion_left = self.expansion_left.saturating_sub(answer.expanded);
        answer.opened
    }

    fn opened(&mut self, mut site: Site, mut opened: Opened) {
        let blocks: usize = opened.blocks.iter().map(Block::size).sum();
        let files: usize = opened.files.iter().map(|(_, file)| file.0.len()).sum();
        if !self.hold(site, blocks + files) {
            return;
        }
        opened.blocks.retain(|block| block.size() > 0);
        self.part(site, opened.blocks);
        for failure in opened.unread {
            self.unread(site, failure);
        }
        site = site.deeper();
        if let Some(letter) = opened.letter {
            site = self.letter(site, *letter);
        }
        for (name, file) in opened.files {
            let read = |walk: &mut Self, site: Site| walk.content(site, &file.0, &Leaf::default());
            if name.is_empty() { read(self, site) } else { self.attachment(site, &name, read) }
        }
    }

    fn letter<'s>(&mut self, site: Site<'s>, letter: Letter) -> Site<'s> {
        // winmail.dat names no sender: it is the rest of the message that carries it.
        let heading = match self.reading.headings.get(site.heading) {
            Some(carrier) if letter.heading.from.is_none() && letter.heading.to.is_empty() => {
                Heading { subject: letter.heading.subject, ..carrier.clone() }
            }
            _ => letter.heading,
        };
        let site = self.heading(site, heading);
        let body = Site { path: &site.path_to("body"), kind: PartKind::Body, ..site };
        let (plain, html) = (letter.plain.map(String::into_bytes), letter.html.map(String::into_bytes));
        for (format, bytes) in
            [(Format::Plain, plain), (Format::Html, html), (Format::Rtf, letter.rtf.map(|rtf| rtf.0))]
        {
            if let Some(bytes) = bytes {
                self.parse(body, format, &bytes);
            }
        }
        for (name, attached) in letter.attached {
            self.attachment(site, &name, |walk, site| {
                if walk.admit(site) {
                    walk.opened(site, attached);
                }
            });
        }
        site
    }

    fn line(&mut self, site: Site, line: &str) {
        if !line.is_empty() {
            self.part(site, vec![Block::Text(Text { section: String::new(), text: text::unix_lines(line) })]);
        }
    }

    fn part(&mut self, site: Site, mut blocks: Vec<Block>) {
        blocks.iter_mut().for_each(Block::narrow);
        if !blocks.is_empty() {
            self.reading.parts.push(Part {
                name: site.path.to_owned(),
                kind: site.kind,
                heading: site.heading,
                blocks,
            });
        }
    }

    fn stop(&mut self, site: Site, failure: Failure) {
        if !std::mem::replace(&mut self.stopped, true) {
            self.unread(site, failure);
        }
    }

    fn unread(&mut self, site: Site, (reason, detail): Failure) {
        let part = if site.path.is_empty() { "message" } else { site.path };
        let unread = Unread { part: part.to_owned(), reason, detail };
        if self.reading.unread.last() != Some(&unread) {
            self.reading.unread.push(unread);
        }
    }
}

fn over_limit(detail: &str) -> Failure {
    (UnreadReason::OverLimit, detail.to_owned())
}

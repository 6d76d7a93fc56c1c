//! Finds the few headers that reading needs, and passes over the rest without parsing them (RFC 5322 section 2.2).

use std::borrow::Cow;

use mail_parser::parsers::MessageStream;
use mail_parser::{Address, ContentType, HeaderValue};
use smallvec::SmallVec;

use crate::read::{Heading, Mailbox, text};

/// Room for some 20,000 addresses. Parsed, they take many times their size.
const MOST_BYTES: usize = 1 << 20;

/// A message, or one part of a multipart.
pub struct Entity<'a> {
    pub headers: Headers<'a>,
    /// Lines among the headers that are no header, with all that follows them there.
    pub stray: &'a [u8],
    pub body: &'a [u8],
}

/// Raw values, each with its line ending.
#[derive(Default)]
pub struct Headers<'a> {
    fields: SmallVec<[(Field, &'a [u8]); 12]>,
    bytes: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Field {
    From,
    To,
    Cc,
    Bcc,
    Subject,
    ThreadTopic,
    Date,
    MessageId,
    InReplyTo,
    References,
    ContentType,
    Encoding,
    Disposition,
}

const FIELDS: [(&str, Field); 13] = [
    ("from", Field::From),
    ("to", Field::To),
    ("cc", Field::Cc),
    ("bcc", Field::Bcc),
    ("subject", Field::Subject),
    ("thread-topic", Field::ThreadTopic),
    ("date", Field::Date),
    ("message-id", Field::MessageId),
    ("in-reply-to", Field::InReplyTo),
    ("references", Field::References),
    ("content-type", Field::ContentType),
    ("content-transfer-encoding", Field::Encoding),
    ("content-disposition", Field::Disposition),
];

impl<'a> Entity<'a> {
    pub fn parse(bytes: &'a [u8]) -> Self {
        let bytes = bytes.strip_prefix(text::UTF8_BOM).unwrap_or(bytes);
        let mut headers = Headers::default();
        let mut first_stray = None;
        let mut at =
            if bytes.starts_with(b"From ") && crate::read::mailbox::is_mbox(bytes) { line_end(bytes, 0) } else { 0 };
        while !matches!(bytes[at..], [] | [b'\n', ..] | [b'\r', b'\n', ..]) {
            let mut end = line_end(bytes, at);
            while matches!(bytes.get(end), Some(b' ' | b'\t')) {
                end = line_end(bytes, end);
            }
            match split_field(&bytes[at..end]) {
                Some((name, value)) => headers.keep(name, value),
                None => _ = first_stray.get_or_insert((at, headers.fields.len())),
            }
            at = end;
        }
        match first_stray {
            // No header came after it, so the blank line was forgotten and the body starts there.
            Some((start, known)) if known == headers.fields.len() => {
                Self { headers, stray: &[], body: &bytes[start..] }
            }
            _ => {
                let stray = &bytes[first_stray.map_or(at, |(start, _)| start)..at];
                Self { headers, stray, body: &bytes[line_end(bytes, at)..] }
            }
        }
    }
}

pub fn line_end(bytes: &[u8], from: usize) -> usize {
    memchr::memchr(b'\n', &bytes[from..]).map_or(bytes.len(), |at| from + at + 1)
}

pub fn split_field(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (name, rest) = line.split_at(line.iter().position(|&byte| byte == b':' || !byte.is_ascii_graphic())?);
    Some((name, rest.trim_ascii_start().strip_prefix(b":")?)).filter(|_| !name.is_empty())
}

impl<'a> Headers<'a> {
    fn keep(&mut self, name: &[u8], value: &'a [u8]) {
        if let Some(&(_, field)) = FIELDS.iter().find(|(known, _)| known.as_bytes().eq_ignore_ascii_case(name)) {
            self.bytes += name.len() + value.len();
            if !self.are_too_long() {
                self.fields.push((field, value));
            }
        }
    }

    /// Whether some were left out.
    pub fn are_too_long(&self) -> bool {
        self.bytes > MOST_BYTES
    }

    fn all(&self, field: Field) -> impl Iterator<Item = &'a [u8]> {
        self.fields.iter().filter(move |(own, _)| *own == field).map(|&(_, value)| value)
    }

    fn first(&self, field: Field) -> Option<&'a [u8]> {
        self.all(field).next()
    }

    /// Whether there is a header that no person would type at the top of a note.
    pub fn are_from_a_mailer(&self) -> bool {
        self.first(Field::MessageId).or(self.first(Field::ContentType)).is_some()
    }

    pub fn name_a_party(&self) -> bool {
        [Field::From, Field::To, Field::Subject].into_iter().any(|field| self.first(field).is_some())
    }

    pub fn content_type(&self) -> Option<ContentType<'a>> {
        self.with_parameters(Field::ContentType)
    }

    pub fn disposition(&self) -> Option<ContentType<'a>> {
        self.with_parameters(Field::Disposition)
    }

    fn with_parameters(&self, field: Field) -> Option<ContentType<'a>> {
        parse(self.first(field)?, |stream| stream.parse_content_type()).into_content_type()
    }

    pub fn transfer_encoding(&self) -> &'a [u8] {
        self.first(Field::Encoding).unwrap_or_default()
    }

    pub fn heading(&self) -> Heading {
        let mut references = Vec::new();
        references.extend(self.ids(Field::References));
        if let Some(parent) = self.ids(Field::InReplyTo).next().filter(|parent| !references.contains(parent)) {
            references.push(parent);
        }
        let date = self.first(Field::Date).and_then(|raw| parse(raw, |stream| stream.parse_date()).into_datetime());
        Heading {
            from: self.mailboxes(Field::From).into_iter().next(),
            to: self.mailboxes(Field::To),
            cc: self.mailboxes(Field::Cc),
            bcc: self.mailboxes(Field::Bcc),
            subject: self.text(Field::Subject),
            message_id: self.ids(Field::MessageId).next(),
            references,
            date: date.filter(|date| date.is_valid()).map(|date| date.to_timestamp()),
        }
    }

    /// Outlook keeps a thread's first subject here, also after the sender has taken something out of it.
    pub fn thread_topic(&self) -> String {
        self.text(Field::ThreadTopic)
    }

    /// Mail programs differ on which of two such headers they show, so all are kept.
    fn text(&self, field: Field) -> String {
        let texts = self.all(field).filter_map(|raw| parse(raw, |stream| stream.parse_unstructured()).into_text());
        texts.map(Cow::into_owned).reduce(|all, next| all + "\n" + &next).unwrap_or_default()
    }

    fn ids(&self, field: Field) -> impl Iterator<Item = String> {
        let bracketed = self.first(field).unwrap_or_default().split(|&byte| byte == b'<').skip(1);
        bracketed.filter_map(|rest| Some(String::from_utf8_lossy(&rest[..memchr::memchr(b'>', rest)?]).into_owned()))
    }

    fn mailboxes(&self, field: Field) -> Vec<Mailbox> {
        let mut mailboxes = Vec::new();
        for raw in self.all(field) {
            let addresses = parse(raw, |stream| stream.parse_address()).into_address().map(Address::into_list);
            mailboxes.extend(addresses.into_iter().flatten().map(|address| Mailbox {
                name: address.name.unwrap_or_default().into_owned(),
                address: address.address.unwrap_or_default().into_owned(),
            }));
        }
        mailboxes
    }
}

/// mail-parser wants UTF-8 and a final line ending, and gives nothing without the latter.
fn parse<'a>(raw: &'a [u8], parser: impl for<'s> Fn(&mut MessageStream<'s>) -> HeaderValue<'s>) -> HeaderValue<'a> {
    if raw.ends_with(b"\n") && raw.is_ascii() {
        return parser(&mut MessageStream::new(raw));
    }
    let line = text::decode(raw).into_owned() + "\n";
    parser(&mut MessageStream::new(line.as_bytes())).into_owned()
}

//! The ways that mail programs introduce a quoted message.

use std::num::NonZeroU16;
use std::ops::Range;

use super::{Line, Voice, mailbox};
use crate::extract::words::classes::{FORWARD_MARK, FROM_FIELD, OTHER_FIELD, SUBJECT_FIELD, TO_FIELD, WROTE};
use crate::extract::words::{Classes, Lexicon};
use crate::terms::{window, within};

#[derive(Debug, Default)]
pub(super) struct Header {
    pub lines: usize,
    pub voice: Voice,
    /// The bytes of the subject's text.
    pub subject: Option<Range<usize>>,
    /// "… wrote:" is followed by `>` lines, or by a quoted table.
    pub expects_quoting: bool,
}

/// Lotus Notes puts the author and the time above the fields, with blank lines between.
const LONGEST_PREAMBLE: usize = 7;
const LONGEST_HEADER: usize = 400;

impl Header {
    /// The header that starts at the first line, if one does.
    pub fn at(lines: &[Line<'_>], lexicon: &Lexicon) -> Option<Self> {
        if lines[0].text.is_empty() {
            return None;
        }
        after_rule(lines, lexicon)
            .or_else(|| fields(lines, lexicon))
            .or_else(|| attribution(lines, lexicon))
            .or_else(|| notes(lines, lexicon))
    }
}

/// `-----Original Message-----`, `Begin forwarded message:`, or a bare rule, then the fields.
fn after_rule(lines: &[Line<'_>], lexicon: &Lexicon) -> Option<Header> {
    let text = lines[0].text;
    let ruled = text.starts_with("--") || text.starts_with("___") || text.starts_with("===");
    if !(ruled || text.ends_with(':') && text.len() < 40) || text.len() > 160 {
        return None;
    }
    let announces = lexicon.classes_in(text).has(FORWARD_MARK);
    if !announces && (!ruled || text.chars().any(char::is_alphanumeric)) {
        return None;
    }
    // "---- Forwarded by … on …" wraps, and its second line ends the rule.
    let wrapped =
        announces && ruled && !text.ends_with('-') && lines.get(1).is_some_and(|next| next.text.ends_with("--"));
    let own = 1 + usize::from(wrapped);
    let blank = lines[own..].iter().take(LONGEST_PREAMBLE).take_while(|line| line.text.is_empty()).count();
    let rest = &lines[own + blank..];
    let inner = rest.first().and_then(|_| fields(rest, lexicon).or_else(|| notes(rest, lexicon)));
    let mut header = match inner {
        Some(inner) => Header { lines: own + blank + inner.lines, ..inner },
        None if announces => Header { lines: own, ..Header::default() },
        None => return None,
    };
    header.voice.forwarded = text.contains("orward");
    Some(header)
}

/// A line's label, where it is that of a header field, and the text after the colon. No label has over 15 bytes.
fn field<'a>(line: &Line<'a>, lexicon: &Lexicon) -> Option<(Classes, &'a str)> {
    let colon = NonZeroU16::new(within(window(line.text.as_bytes(), 0), b':', b':'))?.trailing_zeros() as usize;
    let label = lexicon.label(&line.text[..colon]) & (FROM_FIELD | TO_FIELD | SUBJECT_FIELD | OTHER_FIELD);
    (!label.is_empty()).then(|| (label, line.text[colon + 1..].trim_start_matches(['*', ' ', '\t'])))
}

/// `From:`, `Sent:`, `To:` and `Subject:` in any order and language.
fn fields(lines: &[Line<'_>], lexicon: &Lexicon) -> Option<Header> {
    field(&lines[0], lexicon)?;
    let mut header = Header::default();
    let (mut seen, mut count, mut previous) = (Classes::NONE, 0, Classes::NONE);
    for (at, line) in lines.iter().enumerate().take(LONGEST_HEADER) {
        if let Some((label, value)) =
            field(line, lexicon).filter(|(label, _)| !seen.has(*label & (FROM_FIELD | SUBJECT_FIELD)))
        {
            if label.has(FROM_FIELD) {
                header.voice.author = Some(mailbox::one(value));
            } else if label.has(TO_FIELD) && !seen.has(TO_FIELD) {
                header.voice.to = mailbox::list(value);
            } else if label.has(SUBJECT_FIELD) {
                header.subject = Some(line.start + line.margin + line.text.len() - value.len()..line.end);
            }
            (seen, count, previous) = (seen | label, count + 1, label);
        } else if line.text.is_empty() {
            // HTML mail gives each field a paragraph.
            if seen.has(SUBJECT_FIELD) && previous.has(SUBJECT_FIELD) || at > header.lines + 1 {
                break;
            }
            continue;
        } else if previous.has(SUBJECT_FIELD) || !continues_addresses(&lines[at..], at == header.lines, lexicon) {
            break;
        }
        header.lines = at + 1;
    }
    let complete = seen.has(FROM_FIELD) && count >= 2 || seen.has(TO_FIELD) && seen.has(SUBJECT_FIELD);
    complete.then_some(header)
}

/// A wrapped list of recipients: it holds names and addresses, never a long number, and another field follows.
fn continues_addresses(lines: &[Line<'_>], adjacent: bool, lexicon: &Lexicon) -> bool {
    let line = &lines[0];
    let addresses = line.text.contains(['@', ';']) || line.text.matches('/').count() > 1;
    let field_follows = lines.get(1).is_some_and(|next| field(next, lexicon).is_some());
    let names = (line.indented || field_follows || line.text.contains(',') && field_soon(lines, lexicon))
        && !line.text.contains(|letter: char| letter.is_ascii_digit() || letter == ':');
    adjacent && (names || addresses && field_soon(lines, lexicon))
}

fn field_soon(lines: &[Line<'_>], lexicon: &Lexicon) -> bool {
    lines
        .iter()
        .take(LONGEST_HEADER)
        .take_while(|line| !line.text.is_empty())
        .any(|line| field(line, lexicon).is_some())
}

/// Lotus Notes: the author, the time, and then fields that start with `To:`.
fn notes(lines: &[Line<'_>], lexicon: &Lexicon) -> Option<Header> {
    let first = lines[0].text;
    let timed = |text: &str| {
        (text.ends_with('M') || text.ends_with(['T', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9']))
            && text.contains('/')
            && text.contains(':')
    };
    let next_is_time = lines.get(1).is_some_and(|next| next.text.len() < 28 && timed(next.text));
    let name = if next_is_time && first.len() < 90 && !first.ends_with(['.', '?', '!']) {
        first
    } else if timed(first) {
        first.rsplit_once(" on ").or_else(|| first.split_once("  ")).map_or("", |(name, _)| name)
    } else {
        return None;
    };
    let aside = |line: &Line<'_>| {
        line.text.is_empty() || line.text.starts_with("Please respond") || line.text.starts_with("Sent by")
    };
    let own = 1 + usize::from(next_is_time);
    let start = own + lines[own..].iter().take(LONGEST_PREAMBLE).take_while(|line| aside(line)).count();
    let mut header = lines
        .get(start)
        .and_then(|_| fields(&lines[start..], lexicon))
        .filter(|header| header.voice.author.is_none())?;
    header.lines += start;
    header.voice.author = Some(mailbox::one(name.strip_prefix("From:").unwrap_or(name)));
    Some(header)
}

/// `On …, Name <address> wrote:`, which long addresses wrap over up to three lines.
fn attribution(lines: &[Line<'_>], lexicon: &Lexicon) -> Option<Header> {
    let first = &lines[0];
    let same_paragraph = |line: &&Line<'_>| line.depth == first.depth && !line.text.is_empty();
    let length = 1 + lines
        .iter()
        .take(3)
        .take_while(same_paragraph)
        .position(|line| line.text.ends_with([':', '：']) || line.text.ends_with(">>>"))?;
    let dated = |text: &str| text.bytes().any(|byte| byte.is_ascii_digit());
    let opening = first.text.split(' ').next().unwrap_or_default();
    if length > 1
        && !(opening.len() <= 3
            && opening.starts_with(char::is_uppercase)
            && dated(first.text)
            && !first.text.ends_with(['.', '?', '!']))
    {
        return None;
    }
    let text = lines[..length].iter().map(|line| line.text).collect::<Vec<_>>().join(" ");
    let words: Vec<&str> = text.trim_end_matches([':', '：', ' ']).split(' ').collect();
    let verb = (words.len() <= 28).then(|| words.iter().rposition(|word| lexicon.label(word).has(WROTE)))??;
    let (before, after) = (&words[..verb], &words[verb + 1..]);
    let quoting = lines[length..].iter().find(|line| !line.text.is_empty()).is_none_or(|line| line.depth > first.depth);
    // Without a date, an address or quote marks, "She wrote:" is the writer's own sentence.
    let plain = words.len() <= 5 && after.is_empty() && quoting;
    if !(plain
        || text.contains('@')
        || text.bytes().filter(u8::is_ascii_digit).count() >= 3 && after.len() <= 4 && opening.len() <= 10)
    {
        return None;
    }
    let name =
        if after.iter().any(|word| word.contains(char::is_uppercase) || word.contains('@')) { after } else { before };
    let timely = |word: &&str| {
        dated(word) && !word.contains('@')
            || ["am", "pm", "a.m", "p.m"].contains(&word.trim_end_matches([',', '.']).to_ascii_lowercase().as_str())
    };
    let name = &name[name.iter().rposition(timely).map_or(0, |last| last + 1)..];
    let author = Some(mailbox::one(name.join(" ").trim_end_matches(" a")));
    Some(Header { lines: length, voice: Voice { author, ..Voice::default() }, subject: None, expects_quoting: true })
}

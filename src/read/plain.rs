//! Plain text: format=flowed, and the files that can be written into it with uuencode, base64 or PGP armour.

use std::sync::LazyLock;

use mail_parser::decoders::base64::base64_decode;
use memchr::memmem::Finder;

use super::mime::transfer::{is_base64, uudecode_line};
use super::{Block, Contents, Text, UnreadReason, sniff, text};
use crate::terms::{window, within};

static OPENINGS: LazyLock<[Finder; 3]> = LazyLock::new(|| ["begin ", "-----BEGIN PGP ", BINHEX].map(Finder::new));
const BINHEX: &str = "(This file must be converted with BinHex";
const SHORTEST_FILE: usize = 128;
/// Encoders write 64 or 76 digits to a line.
const SHORTEST_BASE64_LINE: usize = 60;

pub fn read(text: &str) -> Contents {
    let mut contents = Contents::default();
    contents.blocks.push(Block::Text(Text { section: String::new(), text: text::unix_lines(text) }));
    lift_files(&mut contents);
    contents
}

/// Moves encoded files out of the running text, where they would be noise, to be read as files.
pub fn lift_files(contents: &mut Contents) {
    for block in &mut contents.blocks {
        let Block::Text(Text { text, .. }) = block else { continue };
        if OPENINGS.iter().all(|opening| opening.find(text.as_bytes()).is_none())
            && !(has_long_word(text.as_bytes()) && text.lines().any(opens_base64))
        {
            continue;
        }
        let mut kept = String::new();
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            if let Some(digits) = base64_lines(line, &mut lines) {
                match encoded_file(&digits.iter().map(|line| unquoted(line)).collect::<String>()) {
                    Some(file) => contents.embedded.push((String::new(), file)),
                    None => kept.extend(digits.into_iter().flat_map(|line| [line, "\n"])),
                }
                continue;
            }
            if let Some(file) = uuencoded(line, &mut lines).or_else(|| armoured(line, &mut lines)) {
                contents.embedded.push(file);
                continue;
            }
            if line.starts_with(BINHEX) {
                contents.unread.push((UnreadReason::Unsupported, "it holds a BinHex file".to_owned()));
            }
            kept.extend([line, "\n"]);
        }
        *text = kept;
    }
}

type Lines<'a> = std::str::Lines<'a>;

fn unquoted(line: &str) -> &str {
    line.trim_start_matches(['>', ' ']).trim_ascii_end()
}

/// Any line of base64 fills one of these windows with bytes that could be its digits.
fn has_long_word(text: &[u8]) -> bool {
    let unbroken = |at: usize| within(window(text, at), b'+', b'z') == u16::MAX;
    (0..text.len()).step_by(28).any(|at| unbroken(at) && unbroken(at + 16))
}

fn opens_base64(line: &str) -> bool {
    line.len() >= SHORTEST_BASE64_LINE && {
        let digits = unquoted(line);
        digits.len() >= SHORTEST_BASE64_LINE && digits.bytes().all(is_base64)
    }
}

/// Takes a run of base64, as when the source of a message is pasted or quoted. A shorter line is its last.
fn base64_lines<'a>(opening: &'a str, lines: &mut Lines<'a>) -> Option<Vec<&'a str>> {
    let mut run = opens_base64(opening).then(|| vec![opening])?;
    let is_digits =
        |digits: &str| !digits.is_empty() && digits.len().is_multiple_of(4) && digits.bytes().all(is_base64);
    while let Some(line) = lines.clone().next().filter(|line| is_digits(unquoted(line))) {
        run.extend(lines.next());
        if !opens_base64(line) {
            break;
        }
    }
    Some(run)
}

/// A file written as base64 or as a `data:` address. Keys and hashes look alike, but decode to nothing known.
pub fn encoded_file(value: &str) -> Option<Vec<u8>> {
    let digits =
        value.strip_prefix("data:").and_then(|uri| uri.split_once(";base64,")).map_or(value, |(_, digits)| digits);
    if digits.len() < SHORTEST_FILE || !digits.lines().all(|line| line.trim().bytes().all(is_base64)) {
        return None;
    }
    let is_known = |bytes: &Vec<u8>| {
        sniff::by_signature(bytes).is_some() || (sniff::is_text(bytes) && str::from_utf8(bytes).is_ok())
    };
    base64_decode(digits.as_bytes()).filter(is_known)
}

/// Takes the lines of a file that opens with `begin 644 name`, up to the first that is not uuencode.
fn uuencoded(opening: &str, lines: &mut Lines) -> Option<(String, Vec<u8>)> {
    let (mode, name) = opening.strip_prefix("begin ")?.split_once(' ')?;
    u16::from_str_radix(mode, 8).ok().filter(|_| mode.len() >= 3)?;
    let mut bytes = Vec::new();
    while let Some(line) = lines.clone().next() {
        match uudecode_line(line.as_bytes()) {
            Some(decoded) => bytes.extend(decoded),
            None if line.is_empty() || line == "end" => {}
            None => break,
        }
        lines.next();
        if line == "end" {
            break;
        }
    }
    Some((name.to_owned(), bytes))
}

/// Takes the lines of PGP armour (RFC 9580 section 6.2). Clear-signed text stays; its signature is taken.
fn armoured(opening: &str, lines: &mut Lines) -> Option<(String, Vec<u8>)> {
    let label = opening.trim().strip_prefix("-----BEGIN PGP ").filter(|label| !label.starts_with("SIGNED"))?;
    let mut ahead = lines.clone();
    let mut digits = String::new();
    loop {
        match ahead.next()?.trim() {
            end if end.starts_with("-----END PGP ") => break,
            checksum if checksum.starts_with('=') && checksum.len() == 5 => {}
            data if data.bytes().all(is_base64) => digits.push_str(data),
            header if digits.is_empty() && header.contains(':') && !header.starts_with('-') => {}
            _ => return None,
        }
    }
    let mut bytes = base64_decode(digits.as_bytes())?;
    // Even a signature that was mangled on its way is no reason to stop mail.
    if label.starts_with("SIGNATURE") && matches!(bytes.first(), Some(0x88..=0x8B | 0xC2)) {
        bytes.clear();
    }
    *lines = ahead;
    Some((String::new(), bytes))
}

/// RFC 3676: a line that ends in a space goes on in the next.
#[derive(Debug, Clone, Copy)]
pub struct Flowed {
    pub delete_space: bool,
}

impl Flowed {
    pub fn unwrap_lines(self, text: &str) -> String {
        let mut unwrapped = String::with_capacity(text.len());
        let mut open_at_depth = None;
        for line in text.lines() {
            let content = line.trim_start_matches('>');
            let depth = line.len() - content.len();
            let content = content.strip_prefix(' ').unwrap_or(content);
            let is_signature = content == "-- ";
            if open_at_depth != Some(depth) || is_signature {
                unwrapped.extend(open_at_depth.map(|_| '\n'));
                unwrapped.extend([&line[..depth], if depth > 0 { " " } else { "" }]);
            }
            open_at_depth = (content.ends_with(' ') && !is_signature).then_some(depth);
            match open_at_depth {
                Some(_) => unwrapped.push_str(&content[..content.len() - usize::from(self.delete_space)]),
                None => unwrapped.extend([content, "\n"]),
            }
        }
        unwrapped
    }
}

//! Finds tables that were typed or pasted into running text, with tabs, bars, commas or aligned spaces.

use std::ops::Range;

use smallvec::SmallVec;

use super::Grid;
use super::cell::Cells;
use crate::extract::fact::Span;
use crate::extract::scene::Scene;
use crate::extract::words::has_spaces;
use crate::terms::{window, within};

/// Without a header, the model reads a short list better as text.
const FEWEST_UNHEADED_ROWS: usize = 8;
const LONGEST_HEADING: usize = 32;
const LONGEST_LINE: usize = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Separator {
    Byte(u8),
    Spaces,
}

type Fields = SmallVec<[Range<usize>; 12]>;

/// The first table within these bytes of `text`, and the bytes that it takes.
pub fn typed(
    scene: &Scene<'_>,
    text: &str,
    bytes: Range<usize>,
    block: &Span,
) -> Option<(Range<usize>, Grid<'static>)> {
    let mut lines = lines(text, bytes).peekable();
    while let Some(first) = lines.next() {
        let Some((separator, header)) = first_row(text, &first) else { continue };
        let mut rows = vec![(first.clone(), header)];
        while let Some(line) = lines.peek() {
            let fields: Fields = split(text, line, separator).collect();
            let is_rule = !line.is_empty()
                && text[line.clone()]
                    .bytes()
                    .all(|byte| matches!(byte, b'-' | b'=' | b'+' | b'|' | b'_' | b':' | b' '));
            let widths_agree = fields.len() == rows[0].1.len()
                || !matches!(separator, Separator::Byte(b',' | b';')) && fields.len() > 1;
            if !is_rule && !widths_agree {
                break;
            }
            rows.extend(lines.next().filter(|_| !is_rule).map(|line| (line, fields)));
        }
        let headed = |grid: &Grid<'_>| !grid.table.is_empty() && Cells::new(*scene).header(grid.table.row(0)).is_some();
        let grid = (rows.len() > 1).then(|| assemble(text, &rows, separator, block));
        if let Some(grid) = grid.filter(|grid| rows.len() >= FEWEST_UNHEADED_ROWS || headed(grid)) {
            return Some((first.start..rows[rows.len() - 1].0.end, grid));
        }
    }
    None
}

/// Each line without its quote marks and outer spaces.
fn lines(text: &str, bytes: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let (offset, mut start) = (bytes.start, bytes.start);
    memchr::memchr_iter(b'\n', &text.as_bytes()[bytes.clone()]).map(move |at| offset + at).chain([bytes.end]).map(
        move |end| {
            let line = &text[std::mem::replace(&mut start, end + 1)..end];
            let own = line.trim_start_matches(['>', ' ']);
            let (start, own) = (end - own.len(), own.trim_end_matches([' ', '\r']));
            // A spreadsheet that was given a CSV file as one column saves each line in quotes.
            let quoted =
                usize::from(own.len() > 2 && own.starts_with('"') && own[1..].find('"') == Some(own.len() - 2));
            start + quoted..start + own.len() - quoted
        },
    )
}

/// How a line is divided, if it could open a table: its fields are short, and it is no `label: value` form.
fn first_row(text: &str, line: &Range<usize>) -> Option<(Separator, Fields)> {
    let bytes = text.as_bytes().get(line.clone()).filter(|bytes| bytes.len() < LONGEST_LINE)?;
    let start = &bytes[..bytes.len().min(LONGEST_HEADING + 2)];
    let at = (0..start.len()).step_by(15).find_map(|from| {
        let has = |byte| within(window(start, from), byte, byte);
        let dividers = has(b'\t') | has(b'|') | has(b';') | has(b',') | has(b' ') & has(b' ') >> 1;
        (dividers != 0).then(|| from + dividers.trailing_zeros() as usize)
    });
    let at = at.filter(|at| at + 1 < start.len())?;
    let separator = match memchr::memchr2(b'\t', b'|', bytes) {
        Some(at) => Separator::Byte(bytes[at]),
        None if has_spaces(bytes, 2) => Separator::Spaces,
        None => Separator::Byte(bytes[at]),
    };
    let prose = |field: &Range<usize>| {
        field.len() > LONGEST_HEADING
            || text[field.clone()].ends_with([':', '?', '!'])
            || text.as_bytes()[field.clone()].windows(2).any(|pair| pair == b": ")
    };
    let fewest = if matches!(separator, Separator::Byte(b',' | b';')) && bytes[at + 1] == b' ' { 3 } else { 2 };
    let fields = split(text, line, separator).map(|field| (!prose(&field)).then_some(field));
    Some((separator, fields.collect::<Option<Fields>>().filter(|fields| fields.len() >= fewest)?))
}

/// The trimmed bytes of each field. A separator inside double quotes is text.
fn split<'a>(text: &'a str, line: &Range<usize>, separator: Separator) -> impl Iterator<Item = Range<usize>> + use<'a> {
    let (bytes, end, mut start) = (text.as_bytes(), line.end, line.start);
    let field_end = move |mut from: usize| loop {
        if from >= end {
            return end;
        }
        let has = |byte| within(window(bytes, from), byte, byte);
        let dividers = match separator {
            Separator::Byte(byte) => has(byte),
            Separator::Spaces => has(b' ') & has(b' ') >> 1,
        };
        let at = from + (dividers | has(b'"')).trailing_zeros() as usize;
        from = match bytes[..end].get(at) {
            _ if at == from + 16 => from + 15,
            Some(b'"') => memchr::memchr(b'"', &bytes[at + 1..end]).map_or(end, |closing| at + closing + 2),
            _ => return at.min(end),
        };
    };
    let fields = std::iter::from_fn(move || {
        let field = (start <= end).then(|| start..field_end(start))?;
        start = field.end + 1;
        let is_margin = |letter: char| letter.is_whitespace() || letter == '"';
        let own = text[field.clone()].trim_start_matches(is_margin);
        Some(field.end - own.len()..field.end - own.len() + own.trim_end_matches(is_margin).len())
    });
    fields.filter(move |field| !field.is_empty() || separator != Separator::Spaces)
}

fn assemble(text: &str, rows: &[(Range<usize>, Fields)], separator: Separator, block: &Span) -> Grid<'static> {
    let (header_line, header) = &rows[0];
    let cells = (1..).zip(rows).flat_map(|(number, (line, fields))| {
        let mut next_free = 0;
        fields.iter().enumerate().map(move |(place, field)| {
            // With a gap in an aligned row, a field goes to the heading that it stands under.
            let under = || {
                let middle = |line: &Range<usize>, field: &Range<usize>| field.start + field.end - 2 * line.start;
                (0..header.len())
                    .min_by_key(|&column| middle(header_line, &header[column]).abs_diff(middle(line, field)))
                    .unwrap_or(place)
            };
            let column = if separator == Separator::Spaces && fields.len() < header.len() {
                under().max(next_free)
            } else {
                place
            };
            next_free = column + 1;
            (number, column as u32, &text[field.clone()], Span { bytes: field.clone(), ..*block })
        })
    });
    Grid::assemble("", block, cells)
}

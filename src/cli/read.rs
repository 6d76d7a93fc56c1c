//! `tacit read`, which shows what tacit sees in a file, and the hidden `tacit worker`, which reading starts.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use serde_json::{Value, json};

use super::{Format, Outcome, Site};
use crate::read::text::printable;
use crate::read::{self, Block, Limits, Part, PartKind, Reader, Reading, Row, Table};

/// A wider run of empty cells is shown by the number of the next column.
const WIDEST_GAP: u32 = 8;

/// Show the text and tables that tacit sees in a message or a document
#[derive(Debug, Args)]
pub struct Read {
    file: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Read {
    pub fn run(self, site: &Site) -> Result<Outcome> {
        let limits = if site.file().is_some() { site.config()?.limits } else { Limits::default() };
        let mut bytes = Vec::new();
        // One byte past the limit is enough to be refused.
        let load = |file| io::copy(&mut io::Read::take(file, limits.message_mb.bytes() + 1), &mut bytes);
        fs::File::open(&self.file).and_then(load).with_context(|| self.file.display().to_string())?;
        let reading = Reader::new(&limits).file(&self.file.file_name().unwrap_or_default().to_string_lossy(), &bytes);
        let mut out = BufWriter::new(io::stdout().lock());
        match self.format {
            Format::Text => show(&reading, &mut out)?,
            Format::Json => writeln!(out, "{}", as_json(&reading))?,
        }
        out.flush()?;
        Ok(Outcome::Fine)
    }
}

pub(super) fn show(reading: &Reading, out: &mut impl Write) -> io::Result<()> {
    for part in &reading.parts {
        for block in &part.blocks {
            match block {
                Block::Text(text) => {
                    title(part, &[&text.section, if part.kind == PartKind::FileName { "file name" } else { "" }], out)?;
                    text.text.trim_end().lines().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
                }
                Block::Table(table) => {
                    title(part, &[&table.section, if table.quote_depth > 0 { "quoted table" } else { "table" }], out)?;
                    table.rows().try_for_each(|row| show_row(row, out))?;
                }
            }
            writeln!(out)?;
        }
    }
    for unread in &reading.unread {
        let reason = json!(unread.reason);
        writeln!(
            out,
            "unread {}: {}: {}",
            printable(&unread.part),
            reason.as_str().unwrap_or_default(),
            unread.detail
        )?;
    }
    Ok(())
}

fn title(part: &Part, notes: &[&str], out: &mut impl Write) -> io::Result<()> {
    write!(out, "== {}", printable(&part.name))?;
    notes.iter().filter(|note| !note.is_empty()).try_for_each(|note| write!(out, ", {}", printable(note)))?;
    writeln!(out)
}

fn show_row(row: Row, out: &mut impl Write) -> io::Result<()> {
    write!(out, "{:>3}", row.number)?;
    let mut next = 0;
    for (column, cell) in row.cells() {
        match column.saturating_sub(next) {
            gap @ ..=WIDEST_GAP => write!(out, "{} | ", " |".repeat(gap as usize))?,
            _ => write!(out, " | (column {}) ", u64::from(column) + 1)?,
        }
        write!(out, "{}", printable(cell))?;
        next = column.saturating_add(1);
    }
    writeln!(out)
}

pub(super) fn as_json(reading: &Reading) -> Value {
    let block = |block: &Block| match block {
        Block::Text(text) => json!(text),
        Block::Table(table) => json!({"section": table.section, "rows": rows_as_json(table)}),
    };
    let part = |part: &Part| json!({"name": part.name, "heading": part.heading, "blocks": part.blocks.iter().map(block).collect::<Value>()});
    let parts: Value = reading.parts.iter().map(part).collect();
    json!({"headings": reading.headings, "parts": parts, "unread": reading.unread})
}

fn rows_as_json(table: &Table) -> Value {
    table.rows().map(|row| json!({"row": row.number, "cells": row.cells().collect::<Vec<_>>()})).collect()
}

/// Open files for another tacit process
#[derive(Debug, Args)]
pub struct Worker {
    memory_bytes: u64,
}

impl Worker {
    pub fn run(self) -> Result<Outcome> {
        read::serve_as_worker(self.memory_bytes)?;
        Ok(Outcome::Fine)
    }
}

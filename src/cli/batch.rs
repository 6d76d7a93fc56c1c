//! Works through stored mail on every core, in order and in bounded memory, and shows how far it has got.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;

use crate::envelope::Envelope;
use crate::read::text::printable;
use crate::read::{Limits, Reader, Reading, mailbox};

const BATCH_MESSAGES: usize = 512;
const BATCH_BYTES: usize = 32 << 20;

/// A message, with the envelope that its headers suggest.
pub struct Stored {
    pub source: String,
    /// Whether it was named on the command line, and not found in a folder or an mbox.
    pub named: bool,
    pub envelope: Envelope,
    pub reading: Reading,
}

/// Prints the text that `work` gives for each message, and hands the rest to `tally`. A file that cannot be opened
/// is reported at once, and is an error once the others are done.
pub fn for_each<T: Send>(
    paths: &[PathBuf],
    limits: &Limits,
    work: impl Fn(Stored) -> (String, T) + Sync,
    tally: impl FnMut(T),
) -> Result<()> {
    let count = run(mailbox::messages(paths), paths, limits, false, work, tally)?;
    ensure!(count > 0, "no mail was found there");
    Ok(())
}

/// The same for files of any kind.
pub fn for_each_document<T: Send>(
    paths: &[PathBuf],
    limits: &Limits,
    work: impl Fn(Stored) -> (String, T) + Sync,
    tally: impl FnMut(T),
) -> Result<()> {
    let count = run(mailbox::documents(paths), paths, limits, true, work, tally)?;
    ensure!(count > 0, "no files were found there");
    Ok(())
}

fn run<T: Send>(
    found: impl Iterator<Item = mailbox::Found>,
    paths: &[PathBuf],
    limits: &Limits,
    any_file: bool,
    work: impl Fn(Stored) -> (String, T) + Sync,
    mut tally: impl FnMut(T),
) -> Result<u64> {
    let reader = Reader::new(limits);
    let style = ProgressStyle::with_template("{spinner} {human_pos} messages in {elapsed}")?;
    let progress = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
    progress.enable_steady_tick(Duration::from_millis(200));
    let named: foldhash::HashSet<_> = paths.iter().map(|path| path.display().to_string()).collect();
    let (mut found, mut failures) = (found.fuse(), 0);
    let mut next_batch = || {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < BATCH_MESSAGES && bytes < BATCH_BYTES {
            match found.next() {
                Some(Ok(message)) => {
                    bytes += message.1.len();
                    batch.push(message);
                }
                Some(Err(error)) => {
                    failures += 1;
                    progress.suspend(|| eprintln!("tacit: {}", printable(&error.to_string())));
                }
                None => break,
            }
        }
        batch
    };
    let one = |(source, bytes): (String, Vec<u8>)| {
        let done = work(read(&reader, any_file || named.contains(&source), source, &bytes));
        progress.inc(1);
        done
    };
    let mut batch = next_batch();
    while !batch.is_empty() {
        let mut done: (Vec<String>, Vec<T>) = Default::default();
        // Files are opened by one thread, so the others work meanwhile.
        batch = rayon::in_place_scope(|scope| {
            scope.spawn(|_| done = batch.into_par_iter().map(one).unzip());
            next_batch()
        });
        progress.suspend(|| super::print(done.0.concat()))?;
        done.1.into_iter().for_each(&mut tally);
    }
    ensure!(failures == 0, "{failures} of the files could not be opened");
    io::stdout().flush()?;
    Ok(progress.position())
}

fn read(reader: &Reader, named: bool, source: String, bytes: &[u8]) -> Stored {
    // A spreadsheet that someone names is checked as one, and not passed as a message with no text.
    let path = Path::new(&source);
    let may_be_document = named && path.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("eml"));
    let reading = match path.file_name().filter(|_| may_be_document) {
        Some(name) => reader.file(&name.to_string_lossy(), bytes),
        None => reader.message(bytes),
    };
    let envelope = reading.headings.first().map(Envelope::from_headers).unwrap_or_default();
    Stored { source, named, envelope, reading }
}

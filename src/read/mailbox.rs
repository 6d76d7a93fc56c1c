//! Finds the messages in .eml files, mboxes, Maildirs and folders of these, holding one in memory at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::mime::{Entity, split_field};
use super::sniff::has_extension;

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    path: PathBuf,
    cause: io::Error,
}

/// A message's source, which is its path or `path#3` in an mbox, and its bytes.
pub type Found = Result<(String, Vec<u8>), Error>;
type Messages = Box<dyn Iterator<Item = Found> + Send>;

/// The messages at `paths`, folders in the order of their names. A file that is named counts as mail; in a folder,
/// other files, such as a mail server's indexes, are passed over.
pub fn messages(paths: &[PathBuf]) -> impl Iterator<Item = Found> + Send {
    walk(paths, false)
}

/// The same, with every other file of a folder too, unless it is hidden.
pub fn documents(paths: &[PathBuf]) -> impl Iterator<Item = Found> + Send {
    walk(paths, true)
}

fn walk(paths: &[PathBuf], any_file: bool) -> impl Iterator<Item = Found> + Send {
    paths.iter().flat_map(move |root| {
        let entries =
            WalkDir::new(root).follow_links(true).sort_by(|a, b| a.file_name().cmp(b.file_name())).into_iter();
        entries.filter_entry(|entry| entry.depth() == 0 || !is_maildir_tmp(entry.path())).flat_map(move |entry| {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => none(),
                Ok(entry) if entry.depth() > 0 && !entry.file_type().is_file() => none(),
                Ok(entry) => {
                    let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
                    in_file(entry.path(), entry.depth() == 0 || any_file && !is_hidden)
                        .unwrap_or_else(|cause| failed(entry.path(), cause))
                }
                Err(error) => {
                    let path = error.path().unwrap_or(root).to_owned();
                    failed(&path, error.into_io_error().unwrap_or_else(|| io::Error::other("its links form a loop")))
                }
            }
        })
    })
}

fn none() -> Messages {
    Box::new(std::iter::empty())
}

fn failed(path: &Path, cause: io::Error) -> Messages {
    Box::new(std::iter::once(Err(Error { path: path.to_owned(), cause })))
}

/// It holds messages that are still being written.
fn is_maildir_tmp(path: &Path) -> bool {
    path.ends_with("tmp") && path.with_file_name("cur").is_dir()
}

fn in_file(path: &Path, named: bool) -> io::Result<Messages> {
    let source = path.display().to_string();
    let mut file = BufReader::with_capacity(64 * 1024, File::open(path)?);
    let start = file.fill_buf()?;
    let in_maildir = path.parent().is_some_and(|folder| folder.ends_with("cur") || folder.ends_with("new"));
    let is_one_message = in_maildir || has_extension(&source, "eml");
    if !is_one_message && is_mbox(start) {
        let path = path.to_owned();
        return Ok(Box::new((1..).zip(Mbox::new(file)).map(move |(number, message)| match message {
            Ok(bytes) => Ok((format!("{source}#{number}"), bytes)),
            Err(cause) => Err(Error { path: path.clone(), cause }),
        })));
    }
    if !(named || is_one_message || has_mail_headers(start)) {
        return Ok(none());
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(Box::new(std::iter::once(Ok((source, bytes)))))
}

fn has_mail_headers(start: &[u8]) -> bool {
    let headers = Entity::parse(start).headers;
    headers.name_a_party() || headers.are_from_a_mailer()
}

/// Whether `bytes` open with an mbox separator and a header after it.
pub fn is_mbox(bytes: &[u8]) -> bool {
    let mut lines = bytes.split(|&byte| byte == b'\n');
    bytes.starts_with(b"From ")
        && lines.next().is_some_and(is_separator)
        && lines.next().and_then(split_field).is_some()
}

/// `From sender date` (RFC 4155). Not every program escapes a sentence that starts with "From", so a time is required.
fn is_separator(line: &[u8]) -> bool {
    let is_time =
        |at: &[u8]| matches!(at, [b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9', b':', b'0'..=b'6', b'0'..=b'9']);
    line.starts_with(b"From ") && (line.windows(7).any(is_time) || line.trim_ascii_end() == b"From -")
}

/// The messages of an mbox.
pub struct Mbox<R> {
    source: Option<R>,
}

impl<R: BufRead> Mbox<R> {
    pub fn new(source: R) -> Self {
        Self { source: Some(source) }
    }
}

impl<R: BufRead> Iterator for Mbox<R> {
    type Item = io::Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut source = self.source.take()?;
        let mut message = Vec::new();
        loop {
            let start = message.len();
            match source.read_until(b'\n', &mut message) {
                Ok(0) => return (start > 0).then_some(Ok(message)),
                Ok(_) => {}
                Err(error) => return Some(Err(error)),
            }
            let line = &message[start..];
            let marks = line.iter().take_while(|&&byte| byte == b'>').count();
            if is_separator(line) {
                message.truncate(start);
                if start > 0 {
                    self.source = Some(source);
                    return Some(Ok(message));
                }
            } else if marks > 0 && line[marks..].starts_with(b"From ") {
                message.remove(start);
            }
        }
    }
}

//! The text files that a site is made of, and the mistakes found in them.

use std::ops::Range;
use std::path::Path;
use std::{fmt, fs, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::read::text::decode;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// The path, as messages show it.
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into() }
    }

    pub fn read(path: &Path) -> Result<Self, Problem> {
        let bytes = fs::read(path).map_err(|cause| Problem::unreadable(path, &cause))?;
        Ok(Self::new(path.display().to_string(), decode(&bytes)))
    }

    /// The files directly in `folder` that end in `.extension`, by name. Hidden files, such as an editor's, are left out.
    pub fn read_folder(folder: &Path, extension: &str) -> Result<Vec<Self>, Problem> {
        let entries = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<_> = entries.map_err(|cause| Problem::unreadable(folder, &cause))?;
        paths.retain(|path| is_wanted(path, extension));
        paths.sort();
        paths.iter().map(|path| Self::read(path)).collect()
    }

    /// The name without its folders.
    pub fn file_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }

    /// A mistake at these bytes of the text.
    pub fn problem(&self, span: Range<usize>, cause: impl Into<String>) -> Problem {
        let start = self.text[..span.start].rfind('\n').map_or(0, |end| end + 1);
        let text = self.text[start..].lines().next().unwrap_or_default();
        let within = |at: usize| (at - start).min(text.len());
        let quote = Quote { text: text.into(), span: within(span.start)..within(span.end) };
        Problem { quote: Some(Box::new(quote)), ..Problem::new(&self.name, Some(self.line(start)), cause) }
    }

    pub fn toml<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        toml::from_str(&self.text).map_err(|error| self.problem(error.span().unwrap_or(0..0), error.message()))
    }

    /// The number of the line that holds this byte.
    pub fn line(&self, byte: usize) -> usize {
        1 + memchr::memchr_iter(b'\n', &self.text.as_bytes()[..byte]).count()
    }
}

pub(crate) fn is_wanted(path: &Path, extension: &str) -> bool {
    let hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    !hidden && path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// One mistake in one file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Problem {
    pub file: String,
    pub line: Option<usize>,
    pub cause: String,
    pub quote: Option<Box<Quote>>,
}

/// The line of a mistake, and the bytes of it to underline.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Quote {
    pub text: String,
    pub span: Range<usize>,
}

impl Problem {
    pub fn new(file: &str, line: Option<usize>, cause: impl Into<String>) -> Self {
        Self { file: file.into(), line, cause: cause.into(), quote: None }
    }

    pub fn unreadable(path: &Path, cause: &io::Error) -> Self {
        Self::new(&path.display().to_string(), None, cause.to_string())
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.file, self.cause),
            None => write!(f, "{}: {}", self.file, self.cause),
        }
    }
}

impl std::error::Error for Problem {}

/// Every mistake that one load found.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Problems(pub Vec<Problem>);

impl Problems {
    /// Keeps the mistake, if it is one, so that the load can go on to find the others.
    pub fn keep<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.0.push(problem)).ok()
    }

    /// `value`, unless there was a mistake.
    pub fn or<T>(mut self, value: T) -> Result<T, Self> {
        self.0.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        self.0.dedup();
        if self.0.is_empty() { Ok(value) } else { Err(self) }
    }
}

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Problem::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Problems {}

/// The one of `known` that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let most = (name.len() / 3).clamp(1, 3);
    let near = known.into_iter().filter(|known| known.len().abs_diff(name.len()) <= most);
    let scored = near.map(|known| (strsim::osa_distance(&name, &known.to_lowercase()), known));
    scored.filter(|&(distance, _)| distance <= most).min().map(|(_, known)| known)
}

/// Says that there is no such `kind` of thing as `name`, and what may have been meant.
pub fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED: usize = 24;
    let known: Vec<_> = known.into_iter().collect();
    let start = format!("unknown {kind} `{}`", name.escape_debug());
    match nearest(name, known.iter().copied()) {
        Some(meant) => format!("{start}; did you mean `{meant}`?"),
        None if (1..=LISTED).contains(&known.len()) => format!("{start}; expected one of {}", known.join(", ")),
        None => start,
    }
}

//! `tacit.toml`: the settings of one site. Each module defines its own section; this file composes them.

mod domains;

use std::path::{Path, PathBuf};
use std::{fs, io};

pub use domains::Domains;
use serde::Deserialize;

use crate::{audit, console, directory, draft, health, history, hold, milter, notify, read, store};

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The folder that holds the file, with `rules/`, `ontology/` and `directory/`. Relative paths start here.
    #[serde(skip)]
    pub folder: PathBuf,
    pub domains: Domains,
    /// Record what would have happened, and deliver everything.
    #[serde(default)]
    pub monitor: bool,
    #[serde(default)]
    pub directory: directory::Settings,
    #[serde(default)]
    pub limits: read::Limits,
    #[serde(default)]
    pub milter: milter::Settings,
    #[serde(default)]
    pub relay: notify::Relay,
    #[serde(default)]
    pub notices: notify::Settings,
    #[serde(default)]
    pub hold: hold::Settings,
    #[serde(default)]
    pub history: history::Settings,
    #[serde(default)]
    pub store: store::Settings,
    #[serde(default)]
    pub console: console::Settings,
    #[serde(default)]
    pub metrics: health::Settings,
    #[serde(default)]
    pub draft: draft::Settings,
    #[serde(default)]
    pub audit: audit::Settings,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", file.display())]
    Unreadable { file: PathBuf, cause: io::Error },
    #[error("{}:{line}: {cause}", file.display())]
    Invalid { file: PathBuf, line: usize, cause: String },
}

impl Config {
    pub fn load(file: &Path) -> Result<Self, Error> {
        let text = fs::read_to_string(file).map_err(|cause| Error::Unreadable { file: file.into(), cause })?;
        Self::parse(file, &text)
    }

    /// The daemon can write beside its database, and only its own user can get there.
    pub fn state_file(&self, name: &str) -> PathBuf {
        self.folder.join(&self.store.database).with_file_name(name)
    }

    /// Reads `text` as though it were the content of `file`.
    pub fn parse(file: &Path, text: &str) -> Result<Self, Error> {
        let config: Self = toml::from_str(text).map_err(|error| {
            let before = error.span().map_or(0, |span| span.start);
            let line = 1 + text.bytes().take(before).filter(|&byte| byte == b'\n').count();
            Error::Invalid { file: file.into(), line, cause: error.message().into() }
        })?;
        if let Some(theirs) = config.directory.alias_outside(&config.domains) {
            let line = 1 + text.lines().position(|line| line.contains("alias_domains")).unwrap_or(0);
            return Err(Error::Invalid { file: file.into(), line, cause: format!("{theirs} is not among `domains`") });
        }
        Ok(Self { folder: file.parent().unwrap_or(Path::new("")).into(), ..config })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Config, String> {
        Config::parse(Path::new("site/tacit.toml"), text).map_err(|error| error.to_string())
    }

    #[test]
    fn a_mistake_gives_file_line_and_cause() {
        let error = parse("domains = ['a.example']\n\nmoniter = true\n").unwrap_err();
        assert!(error.starts_with("site/tacit.toml:3: unknown field `moniter`"), "{error}");
        let error = parse("\ndomains = ['me@a.example']\n").unwrap_err();
        assert_eq!(error, "site/tacit.toml:2: \"me@a.example\" is not a domain name");
    }

    #[test]
    fn only_a_leading_dot_takes_in_subdomains() {
        let domains = parse("domains = ['A.example', '.b.example', 'bücher.example']").unwrap().domains;
        for ours in ["x@a.EXAMPLE", "x@cs.b.example", "x@Bücher.example", "x@xn--bcher-kva.example"] {
            assert!(domains.has_address(ours), "{ours}");
        }
        for theirs in ["x@cs.a.example", "x@ba.example", "x@bb.example", "a.example", "x@a.example.net"] {
            assert!(!domains.has_address(theirs), "{theirs}");
        }
    }
}

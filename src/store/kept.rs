//! A sealed file in the folder of this host's own state. It can be read while the database cannot.

use std::fs::{self, DirBuilder};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Key;
use crate::config::Config;

pub struct Kept<'a> {
    pub config: &'a Config,
    pub name: &'a str,
    pub part: &'a str,
}

impl Kept<'_> {
    pub fn file(&self) -> PathBuf {
        self.config.state_file(&format!("{}.{}", self.name, self.part))
    }

    fn key(&self) -> Result<Key> {
        Ok(Key::load(&self.config.folder.join(&self.config.store.key))?)
    }

    pub fn read(&self) -> Result<Option<Vec<u8>>> {
        let (file, place) = (self.file(), (self.name, self.part));
        let opened = match fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            sealed => self.key()?.open_bytes(place, sealed.with_context(|| file.display().to_string())?),
        };
        opened.ok().map(Some).with_context(|| format!("{} is damaged, or was sealed with another key", file.display()))
    }

    pub fn write(&self, plain: Vec<u8>) -> Result<()> {
        let (file, sealed) = (self.file(), self.key()?.seal_in_place((self.name, self.part), plain)?);
        replace(&file, &sealed).with_context(|| file.display().to_string())
    }

    pub fn remove(&self) -> Result<()> {
        match fs::remove_file(self.file()) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.with_context(|| self.file().display().to_string()),
        }
    }
}

/// Whole or not at all, and readable only by the owner of the folder.
fn replace(file: &Path, bytes: &[u8]) -> Result<()> {
    let file = std::path::absolute(file)?;
    let folder = file.parent().unwrap_or(Path::new("/"));
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let mut new = tempfile::NamedTempFile::new_in(folder)?;
    // What root refreshes, the daemon's user has to read.
    if rustix::process::geteuid().is_root() {
        let owner = fs::metadata(folder)?;
        fchown(&new, Some(owner.uid()), Some(owner.gid()))?;
    }
    new.write_all(bytes)?;
    new.as_file().sync_all()?;
    Ok(new.persist(&file).map(drop)?)
}

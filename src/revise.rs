//! Puts edited or earlier rules into a site's `rules/` folder, and keeps the history of what went live.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result};
use tempfile::NamedTempFile;
use tokio::time::timeout;
use tracing::error;

use crate::config::Config;
use crate::directory::Directory;
use crate::gate::Live;
use crate::hold::Desk;
use crate::policy::ontology::Ontology;
use crate::policy::{Files, Policy};
use crate::screen::{Context, Snapshot};
use crate::source::Source;
use crate::store;

/// Who the history names for a policy that came by a start, a reload or a command.
pub const FROM_FILES: &str = "the files on the server";

/// Adds the live policy to the history. A policy does not wait long for a database that is down.
pub async fn note(desk: Arc<Desk>, live: Arc<Live>, actor: &str) {
    let policy = &live.snapshot.policy;
    let noted = timeout(Duration::from_secs(5), desk.store().add_edition(policy, actor)).await;
    if let Err(error) = noted.unwrap_or(Err(store::Error::Silent)) {
        error!(%error, "policy revision {} is live, but not in the history", policy.revision());
    }
}

/// The rules and the cases.
pub fn editable(files: &Files) -> impl Iterator<Item = &Source> {
    files.rules.iter().chain(&files.cases)
}

/// Writes these rules and cases in place of the site's, under the site's ontology, if they load and the cases pass.
pub fn install(
    config: &Config,
    rules: Vec<Source>,
    cases: Vec<Source>,
    directory: impl FnOnce(&Ontology, &Config) -> Result<Directory>,
) -> Result<Snapshot> {
    let (old, folder) = (Files::read(&config.folder)?, config.folder.join("rules"));
    let [rules, cases] = [rules, cases].map(|sources| {
        let here = |source: Source| Source::new(folder.join(source.file_name()).display().to_string(), source.text);
        sources.into_iter().map(here).collect()
    });
    let policy = Policy::load(Files { ontology: old.ontology.clone(), rules, cases }, config)?;
    policy.pass_cases(Context::now().today)?;
    let directory = directory(policy.ontology(), config)?;
    let snapshot = Snapshot::of(policy, directory, config)?;
    let new = snapshot.policy.files();

    // All are written before any takes its place, so that a full disk leaves the old policy whole.
    let changed = editable(new).filter(|source| !editable(&old).any(|known| known == *source));
    let staged = changed.map(|source| stage(source).with_context(|| format!("cannot write {}", source.name)));
    for (copy, path) in staged.collect::<Result<Vec<_>>>()? {
        copy.persist(&path).with_context(|| format!("cannot write {}", path.display()))?;
    }
    for gone in editable(&old).filter(|known| editable(new).all(|source| source.name != known.name)) {
        fs::remove_file(&gone.name).with_context(|| format!("cannot remove {}", gone.name))?;
    }
    Ok(snapshot)
}

/// A hidden copy beside the file, or beside what it links to, with the file's rights.
pub(crate) fn stage(source: &Source) -> io::Result<(NamedTempFile, PathBuf)> {
    let path = fs::canonicalize(&source.name).unwrap_or_else(|_| source.name.clone().into());
    let mut copy = NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    copy.write_all(source.text.as_bytes())?;
    copy.as_file()
        .set_permissions(fs::metadata(&path).map_or(Permissions::from_mode(0o644), |file| file.permissions()))?;
    copy.as_file().sync_all()?;
    Ok((copy, path))
}

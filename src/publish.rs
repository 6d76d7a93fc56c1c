//! How an edit of the policy goes live: only if it loads and its cases pass, and with the last good one kept.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, future};

use anyhow::{Context as _, Result};
use tokio::io::AsyncWriteExt;
use tokio::net::UnixListener;
use tracing::{error, warn};

use crate::config::Config;
use crate::directory::Directory;
use crate::policy::{Files, Policy};
use crate::screen::{Context, Snapshot};
use crate::source::Problems;

/// The new revision, or why there is none.
type Answer = Result<String, String>;

fn copy_file(config: &Config) -> PathBuf {
    config.state_file("live-policy.json")
}

fn socket_file(config: &Config) -> PathBuf {
    config.state_file("reload.sock")
}

fn edited(config: &Config) -> Result<Policy, Problems> {
    Policy::load(Files::read(&config.folder)?, config)
}

fn tested(config: &Config) -> Result<Policy, Problems> {
    let policy = edited(config)?;
    policy.pass_cases(Context::now().today)?;
    Ok(policy)
}

/// What a reload swaps in.
pub fn next_snapshot(config: &Config) -> Result<Snapshot> {
    let policy = tested(config)?;
    let directory = Directory::going_live(policy.ontology(), config)?;
    Ok(Snapshot::of(policy, directory, config)?)
}

/// The live policy, words and model over the directory as it is now. An edit that was not published stays out.
pub fn refreshed_snapshot(live: &Snapshot, config: &Config) -> Result<Snapshot> {
    let policy = Policy::load(live.policy.files().clone(), config)?;
    let directory = Directory::last_good(policy.ontology(), config)?;
    let (ontology, extractor) = (Arc::clone(policy.ontology()), live.extractor.for_directory(&directory));
    Ok(Snapshot { ontology, policy, directory, extractor, topics: Arc::clone(&live.topics) })
}

/// A restart must not put live an edit that was refused, and a failing case is no reason to have no policy at all.
pub fn first_snapshot(config: &Config) -> Result<Snapshot> {
    let policy = match tested(config) {
        Ok(policy) => policy,
        Err(problems) => {
            let (policy, which) = match last_live(config)? {
                Some(files) => {
                    (Policy::load(files, config)?, "the edited policy is refused, so the last live one stays")
                }
                None => (edited(config)?, "the policy's cases do not pass, but there is no earlier policy to keep"),
            };
            error!("{which}: revision {}\n{problems}", policy.revision());
            policy
        }
    };
    let directory = Directory::last_good(policy.ontology(), config)?;
    Ok(Snapshot::of(policy, directory, config)?)
}

pub fn last_live(config: &Config) -> Result<Option<Files>> {
    let file = copy_file(config);
    let read = || match fs::read(&file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        bytes => anyhow::Ok(Some(serde_json::from_slice(&bytes?)?)),
    };
    read().with_context(|| file.display().to_string())
}

/// Keeps a copy of the policy that is going live. Mail does not wait for a full disk.
pub fn remember(config: &Config, policy: &Policy) {
    let file = copy_file(config);
    let write = || -> Result<()> {
        let mut copy = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(Path::new(".")))?;
        copy.write_all(&serde_json::to_vec(policy.files())?)?;
        copy.as_file().sync_all()?;
        Ok(copy.persist(&file).map(drop)?)
    };
    if let Err(error) = write() {
        warn!("no copy of the live policy was kept in {}: {error}", file.display());
    }
}

/// Has the running daemon reload, as SIGHUP does, and gives the revision that is then live. `None` if none is running.
pub fn ask_to_reload(config: &Config) -> Result<Option<String>> {
    let file = socket_file(config);
    let ask = || {
        let mut text = String::new();
        UnixStream::connect(&file)?.read_to_string(&mut text)?;
        io::Result::Ok(serde_json::from_str::<Answer>(&text)?)
    };
    match ask() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) => Ok(None),
        answer => {
            let answer = answer.with_context(|| {
                format!("cannot ask tacit at {}; run this as its user, or send it SIGHUP", file.display())
            })?;
            answer.map(Some).map_err(anyhow::Error::msg).context("not published, so the old policy stays")
        }
    }
}

/// Where the daemon hears `tacit policy publish`. To connect is to ask.
pub struct Requests(Option<UnixListener>);

pub struct Request(tokio::net::UnixStream);

impl Requests {
    /// Without the socket there is still SIGHUP, so a failure here does not stop the daemon.
    pub fn listen(config: &Config) -> Self {
        let file = socket_file(config);
        let left_over = fs::remove_file(&file)
            .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) });
        let listener = left_over.and_then(|()| UnixListener::bind(&file));
        Self(
            listener
                .inspect_err(|error| warn!("`tacit policy publish` will not work: {}: {error}", file.display()))
                .ok(),
        )
    }

    pub async fn next(&self) -> Request {
        let Some(listener) = &self.0 else { return future::pending().await };
        loop {
            match listener.accept().await {
                Ok((stream, _)) => return Request(stream),
                // Out of file descriptors, for now.
                Err(_) => tokio::time::sleep(std::time::Duration::from_secs(1)).await,
            }
        }
    }
}

impl Request {
    pub async fn answer(mut self, answer: Result<String>) {
        let answer: Answer = answer.map_err(|error| format!("{error:#}"));
        if let Err(error) = self.0.write_all(serde_json::json!(answer).to_string().as_bytes()).await {
            warn!("`tacit policy publish` did not wait for its answer: {error}");
        }
    }
}

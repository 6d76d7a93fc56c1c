//! Sender history: finding wrong recipients and unusual senders in real mail, and what history costs.

pub mod cost;
mod detectors;
mod enron;
mod fit;
pub mod insiders;
mod roc;
mod scenarios;
pub mod slips;

use std::path::Path;
use std::process::Command;

use tacit::config::Config;
use tacit::screen::Snapshot;
use tempfile::TempDir;

/// With the stock packs, and nobody in its directory.
fn site() -> (TempDir, Config, Snapshot) {
    let (folder, mut init) = (TempDir::new().unwrap(), Command::new(env!("CARGO_BIN_EXE_tacit")));
    assert!(init.arg("init").arg(folder.path()).args(["--domain", enron::DOMAIN]).output().unwrap().status.success());
    let config = Config::load(&folder.path().join("tacit.toml")).unwrap();
    let snapshot = Snapshot::load(&config).unwrap();
    (folder, config, snapshot)
}

fn share<T>(all: &[T], counts: impl Fn(&T) -> bool) -> String {
    format!("{:.1}%", 100.0 * all.iter().filter(|one| counts(one)).count() as f32 / all.len() as f32)
}

/// Replaces a file of the project, if `TACIT_WRITE` is set.
fn write_if_asked(file: &str, content: &[u8]) {
    if std::env::var_os("TACIT_WRITE").is_some() {
        std::fs::write(Path::new(env!("CARGO_MANIFEST_DIR")).join(file), content).unwrap();
    }
}

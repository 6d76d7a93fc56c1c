//! How well `tacit policy draft` reads sentences, and how near its rules come to those that people wrote.

pub mod extraction;
pub mod handbook;

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

fn tacit(site: &Path, arguments: &[&str]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_tacit")).current_dir(site).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn site(options: &[&str]) -> TempDir {
    let site = TempDir::new().unwrap();
    tacit(site.path(), &[&["init", ".", "--domain", "org.example"], options].concat());
    site
}

fn objects(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn drafts(site: &TempDir, file: &Path, options: &[&str]) -> Vec<Value> {
    let file = std::path::absolute(file).unwrap();
    objects(&tacit(site.path(), &[&["policy", "draft", file.to_str().unwrap(), "--format", "json"], options].concat()))
}

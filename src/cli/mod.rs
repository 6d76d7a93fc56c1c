//! The command line: one module for each command, and what they share.

mod audit;
mod batch;
mod check;
mod console;
mod demo;
mod directory;
mod doctor;
mod held;
mod history;
mod init;
mod manual;
mod marks;
mod model;
mod policy;
mod read;
mod record;
mod serve;
mod store;
mod tag;
mod topic;
mod why;

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::config::Config;

/// Stops private information from being mailed to the wrong people
#[derive(Debug, Parser)]
#[command(name = "tacit", version, after_help = "Exit status: 0 fine, 1 mail was stopped or a test failed, 2 error.")]
struct Cli {
    #[command(flatten)]
    site: Site,
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Init(init::Init),
    Check(check::Check),
    Demo(demo::Demo),
    Serve(serve::Serve),
    Held(held::Held),
    History(history::Command),
    Why(why::Why),
    Doctor(doctor::Doctor),
    Store(store::Command),
    Marks(marks::Marks),
    Record(record::Record),
    Audit(audit::Audit),
    Console(console::Console),
    Policy(policy::Command),
    Directory(directory::Command),
    Topic(topic::Command),
    Read(read::Read),
    Model(model::Model),
    Manual(manual::Manual),
    #[command(hide = true)]
    Worker(read::Worker),
    #[command(hide = true)]
    DraftWorker,
}

impl Cli {
    fn run(self) -> Result<Outcome> {
        match self.command {
            Command::Init(command) => command.run(),
            Command::Check(command) => command.run(&self.site),
            Command::Policy(command) => command.run(&self.site),
            Command::Directory(command) => command.run(&self.site),
            Command::Topic(command) => command.run(&self.site),
            Command::Demo(command) => command.run(),
            Command::Serve(command) => command.run(&self.site),
            Command::Console(command) => command.run(&self.site),
            Command::History(command) => command.run(&self.site),
            Command::Why(command) => command.run(&self.site),
            Command::Doctor(command) => command.run(&self.site),
            Command::Manual(command) => command.run(),
            Command::Store(command) => command.run(&self.site),
            Command::Marks(command) => command.run(&self.site),
            Command::Record(command) => command.run(&self.site),
            Command::Audit(command) => command.run(&self.site),
            Command::Held(command) => command.run(&self.site),
            Command::Model(command) => command.run(&self.site),
            Command::Read(command) => command.run(&self.site),
            Command::Worker(command) => command.run(),
            Command::DraftWorker => crate::draft::model::serve_as_worker().map(|()| Outcome::Fine),
        }
    }
}

/// Where the configuration is.
#[derive(Debug, Args)]
pub struct Site {
    /// The site's configuration [default: ./tacit.toml, else /etc/tacit/tacit.toml]
    #[arg(long, global = true, env = "TACIT_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Site {
    /// The file that was named, or else the first of the usual ones that exists.
    pub fn file(&self) -> Option<&Path> {
        let usual = || ["tacit.toml", "/etc/tacit/tacit.toml"].map(Path::new).into_iter().find(|file| file.exists());
        self.config.as_deref().or_else(usual)
    }

    pub fn config(&self) -> Result<Config> {
        let file = self.file().context("no tacit.toml here or in /etc/tacit: use --config, or run `tacit init`")?;
        Ok(Config::load(file)?)
    }
}

/// How a command ended, short of an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Fine = 0,
    /// A message was stopped, or a test failed.
    Stopped = 1,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// For people
    #[default]
    Text,
    /// One object a line
    Json,
}

/// For the commands that use the database. Mail is screened on other threads, so two workers are plenty.
fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()
}

fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    runtime()?.block_on(work)
}

/// Who is at the terminal, for the record. The name can be set at will, so the user id goes with it.
pub(super) fn user() -> String {
    format!("{} (uid {})", login(), rustix::process::getuid().as_raw())
}

fn login() -> String {
    std::env::var("SUDO_USER").or_else(|_| std::env::var("USER")).unwrap_or_default()
}

/// Unlike `print!` it does not panic on a closed pipe, and it drops colours where they are not wanted.
fn print(text: impl std::fmt::Display) -> io::Result<()> {
    io::Write::write_all(&mut anstream::stdout(), text.to_string().as_bytes())
}

pub fn main() -> ExitCode {
    match Cli::parse().run() {
        Ok(outcome) => ExitCode::from(outcome as u8),
        Err(error) => {
            // `tacit check mail | head` is no cause for a message.
            if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
                eprintln!("tacit: {error:#}");
            }
            ExitCode::from(2)
        }
    }
}

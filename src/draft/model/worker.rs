//! Runs a job in a process of its own, so that the daemon never holds the language model.

use std::io::{self, Write};
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;

use super::{Analysis, Job, Progress, Step};

/// One line from the worker.
#[derive(Serialize, Deserialize)]
enum Report {
    Progress(Step, f32),
    Done(Vec<Analysis>),
    Failed(String),
}

/// The worker's side: a job on standard input, and reports on standard output.
pub fn serve() -> Result<()> {
    // Mail comes first.
    let _ = rustix::process::nice(10);
    let job: Job = serde_json::from_reader(io::stdin().lock())?;
    let tell =
        |report| Ok::<_, anyhow::Error>(writeln!(io::stdout(), "{}", serde_json::to_string::<Report>(&report)?)?);
    let done = job.run(&|step, share| _ = tell(Report::Progress(step, share)));
    tell(done.map_or_else(|error| Report::Failed(format!("{error:#}")), Report::Done))
}

impl Job {
    /// Dropping the future ends the process.
    pub async fn run_apart(&self, progress: Progress<'_>) -> Result<Vec<Analysis>> {
        // The link stays good when an upgrade replaces the file.
        let mut command =
            Command::new(if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? });
        command.arg("draft-worker").stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        let mut child = command.spawn().context("cannot start a process for the language model")?;
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).context("the process has no pipes")?;
        input.write_all(&serde_json::to_vec(self)?).await?;
        drop(input);
        let mut lines = BufReader::new(output).lines();
        while let Some(line) = lines.next_line().await? {
            match serde_json::from_str(&line)? {
                Report::Progress(step, share) => progress(step, share),
                Report::Done(analyses) => return Ok(analyses),
                Report::Failed(cause) => bail!(cause),
            }
        }
        bail!("the language model's process ended with {}", child.wait().await?)
    }
}

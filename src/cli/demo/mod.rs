//! `tacit demo`: sample mail through the real milter, on a site that lasts as long as the command.

mod audits;
mod habits;
mod past;
mod relay;

use std::borrow::Cow;
use std::fs::OpenOptions;
use std::io::{self, IsTerminal, Write};
use std::os::unix::net::UnixStream;

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result, ensure};
use include_dir::{Dir, include_dir};
use tokio::signal::unix::{SignalKind, signal};

use super::{Outcome, block_on, init, print};
use crate::config::{Config, Domains};
use crate::console::sign_in_link;
use crate::daemon::Daemon;
use crate::milter::client::{Client, Reply};
use crate::milter::{HostPort, Listen, Mail, Path, fields};
use crate::policy::Verdict;
use crate::store::State;

static DEMO: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/corpus/demo");

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

const CAST: &str = "\
At example.edu, Dana Okafor teaches BIO201 and Luis Marin assists her. Priya Raman, Tom Becker and four more take it.
Each message below goes to tacit's milter as it would from Postfix. Nothing leaves this machine.";

/// A row of people.csv: the one who is signed in to the console.
const OFFICER: &str = "gito,Grace,Ito,,gito@example.edu,mail_reviewer;policy_editor;auditor;topic_supervisor,,\n";
/// Rows of relations.csv: those who work on the topic that the console shows.
const TEAM: &str = "dokafor,works_on,Wexcombe\nradler,works_on,Wexcombe\n";

/// Run sample mail through the milter, show each verdict and a notice, and open the console
#[derive(Debug, clap::Args)]
pub struct Demo {
    /// Keep the console open until Ctrl-C, as is done anyway when the output is a terminal
    #[arg(long)]
    stay: bool,
    /// Where the console listens. It implies --stay [default: a free port on 127.0.0.1]
    #[arg(long, value_name = "HOST:PORT")]
    console: Option<HostPort>,
}

impl Demo {
    pub fn run(self) -> Result<Outcome> {
        let site = tempfile::tempdir()?;
        let domains = Domains::try_from(vec!["example.edu".to_string()]).map_err(anyhow::Error::msg)?;
        let packs = ["university".into(), "workplace".into()];
        let file = init::create(site.path(), &domains, &packs, &init::Networks::default())?;
        DEMO.extract(site.path())?;
        for (file, rows) in [("directory/people.csv", OFFICER), ("directory/relations.csv", TEAM)] {
            OpenOptions::new().append(true).open(site.path().join(file))?.write_all(rows.as_bytes())?;
        }
        let mut config = Config::load(&file)?;
        config.history.unusual_senders = true;
        let socket = site.path().join("milter");
        config.milter.listen = Listen::Unix(socket.clone());
        let stays = self.stay || self.console.is_some() || io::stdout().is_terminal();
        config.console.listen = self.console.unwrap_or(HostPort { port: 0, ..config.console.listen });
        block_on(async {
            config.relay.address = relay::start().await?;
            let mut daemon = Daemon::start(config).await?;
            let shown = async {
                show(&daemon, Client::new(UnixStream::connect(socket)?)?).await?;
                if stays {
                    stay(&mut daemon).await
                } else {
                    Ok(print("To look round the web console: tacit demo --stay\n")?)
                }
            };
            let shown = shown.await;
            daemon.stop().await.and(shown)
        })?;
        Ok(Outcome::Fine)
    }
}

async fn stay(daemon: &mut Daemon) -> Result<()> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    ensure!(daemon.has_console(), "the console cannot listen on {}", daemon.live().config.console.listen);
    past::invent(daemon, "gito").await?;
    habits::invent(daemon).await?;
    daemon.start_sending();
    let link = sign_in_link(daemon.desk().store(), &daemon.live(), "gito", "/").await?;
    print(format_args!(
        "\n{BOLD}The console is open{BOLD:#}, with a month of made-up mail. Sign in as Grace Ito, the privacy officer:\n\n   \
         {link}\n\nAsk for another link as gito@example.edu, and it is printed here. Ctrl-C ends the demo.\n"
    ))?;
    tokio::select! {
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
    }
}

/// The messages in one folder of the demo, by name.
fn samples(folder: &str) -> impl Iterator<Item = Cow<'static, str>> + use<> {
    let mut files: Vec<_> = DEMO.get_dir(folder).into_iter().flat_map(Dir::files).collect();
    files.sort_by_key(|file| file.path());
    files.into_iter().map(|file| String::from_utf8_lossy(file.contents()))
}

async fn show(daemon: &Daemon, mut postfix: Client<UnixStream>) -> Result<()> {
    let mut out = anstream::stdout().lock();
    writeln!(out, "{CAST}")?;
    for (number, text) in (1..).zip(samples("mail")) {
        let mail = mail(&text, number);
        writeln!(out, "\n{BOLD}{number}. {}{BOLD:#}", header(&mail.bytes, "Comments"))?;
        writeln!(out, "   {DIM}To: {}{DIM:#}", header(&mail.bytes, "To"))?;
        for line in text.lines().skip_while(|line| !line.is_empty()).filter(|line| !line.is_empty()) {
            writeln!(out, "   {DIM}{line}{DIM:#}")?;
        }
        let (colour, outcome) = outcome(daemon, &mail, postfix.send(&mail)?).await?;
        let style = colour.on_default().bold();
        writeln!(out, "   {style}=> {}{style:#}", outcome.replace("\r\n", "\n      "))?;
    }
    for entry in daemon.desk().list(State::Waiting).await?.iter().take(1) {
        let (notice, to) = (daemon.desk().preview(&entry.id).await?, entry.case.notify.as_deref().unwrap_or_default());
        writeln!(out, "\n{BOLD}The notice that {to} gets for message {}{BOLD:#}\n", entry.case.queue_id)?;
        for line in format!("Subject: {}\n\n{}", notice.subject, notice.text).lines() {
            writeln!(out, "   {DIM}|{DIM:#} {line}")?;
        }
    }
    Ok(writeln!(out, "\nTo try it on your own mail: tacit init site --domain example.org, then tacit check --help")?)
}

async fn outcome(daemon: &Daemon, mail: &Mail, reply: Reply) -> Result<(AnsiColor, String)> {
    Ok(match reply {
        Reply::Continue => (AnsiColor::Green, "delivered".into()),
        Reply::Refuse(text) => (AnsiColor::Red, format!("reject: {text}")),
        Reply::Discard => {
            let waiting = daemon.desk().list(State::Waiting).await?;
            let entry =
                waiting.iter().find(|entry| entry.case.queue_id == mail.queue_id).context("a message is missing")?;
            let who = if entry.verdict == Verdict::Warn { "its sender" } else { "a reviewer" };
            (AnsiColor::Yellow, format!("{}: not sent, and waiting for {who}", entry.verdict))
        }
    })
}

fn header(message: &[u8], name: &str) -> String {
    let value = fields::split(message).0.into_iter().find(|field| field.is_one_of(&[name])).map(|field| field.value);
    String::from_utf8_lossy(value.unwrap_or_default()).trim().into()
}

fn mail(text: &str, number: usize) -> Mail {
    let bytes = text.replace('\n', "\r\n").into_bytes();
    let path = |typed: &str| Path::new(typed.as_bytes(), b"", std::iter::empty());
    let (sender, recipients) = (path(&header(&bytes, "From")), header(&bytes, "To").split(',').map(path).collect());
    Mail { sender, recipients, queue_id: number.to_string(), bytes, ..Mail::default() }
}

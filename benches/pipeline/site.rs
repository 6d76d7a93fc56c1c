//! Sites of any size to measure on.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use jiff::{SignedDuration, Timestamp};
use tacit::config::Config;
use tacit::console::sign_in_link;
use tacit::daemon::Daemon;
use tacit::hold::Screened;
use tacit::milter::{self, Mail};
use tacit::policy::Verdict;
use tacit::read::Reader;
use tacit::screen::{Context, screen};
use tacit::store::Event;
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::http::Session;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_tacit");

pub fn tacit(site: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(PROGRAM);
    command.env_remove("TACIT_CONFIG").current_dir(site).args(args).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// A site with an empty directory.
pub fn init() -> TempDir {
    let site = TempDir::new().unwrap();
    assert!(tacit(site.path(), &["init", ".", "--domain", "example.edu"]).status().unwrap().success());
    site
}

/// A daemon on a filled database, and a session with every role. Its outbox is never started, so nothing is sent.
pub struct Running {
    pub daemon: Daemon,
    pub session: Session,
    /// One waiting message.
    pub held_id: String,
    pub runtime: Runtime,
}

pub fn run(site: &Path, waiting: i64, decisions: i64) -> Running {
    let people = site.join("directory/people.csv");
    let columns = fs::read_to_string(&people).unwrap().lines().next().unwrap().to_owned();
    let cell = |column| match column {
        "id" | "given_name" | "family_name" => "rita",
        "emails" => "rita@example.edu",
        "roles" => "mail_reviewer;policy_editor;auditor",
        _ => "",
    };
    let row = columns.split(',').map(cell).collect::<Vec<_>>().join(",");
    writeln!(File::options().append(true).open(people).unwrap(), "{row}").unwrap();
    let mut config = Config::load(&site.join("tacit.toml")).unwrap();
    (config.milter.listen, config.console.listen.port) = ("inet:127.0.0.1:0".parse().unwrap(), 0);
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap();
    let (held_id, daemon) = runtime.block_on(async {
        let filling = Daemon::start(config.clone()).await.unwrap();
        let id = fill(&filling, waiting, decisions).await;
        filling.stop().await.unwrap();
        (id, Daemon::start(config).await.unwrap())
    });
    let link = runtime.block_on(sign_in_link(daemon.desk().store(), &daemon.live(), "rita", "/")).unwrap();
    Running { daemon, session: Session::enter(&link), held_id, runtime }
}

fn name(random: &mut fastrand::Rng, distinct: u64) -> String {
    let mut letters = fastrand::Rng::with_seed(random.u64(..distinct));
    (0..letters.usize(4..10)).map(|at| if at == 0 { letters.uppercase() } else { letters.lowercase() }).collect()
}

/// Each has two addresses and a number, and is on one list. Students take three courses; staff teach one and have a manager.
pub fn write_people(folder: &Path, count: usize) {
    let (staff, courses) = (count / 20, count / 50);
    fs::create_dir_all(folder).unwrap();
    let create = |name| BufWriter::new(File::create(folder.join(name)).unwrap());
    let [mut people, mut relations, mut groups] = ["people.csv", "relations.csv", "groups.csv"].map(create);
    writeln!(people, "id,given_name,family_name,emails,roles,student_id").unwrap();
    writeln!(relations, "subject,relation,object").unwrap();
    writeln!(groups, "address,member").unwrap();
    // She is in `MARKS`.
    writeln!(people, "praman,Priya,Raman,praman@example.edu,student,").unwrap();
    let random = &mut fastrand::Rng::with_seed(1);
    for at in 0..count {
        let (given, family, number) = (name(random, 20_000), name(random, 200_000), 20_000_000 + at);
        let role = if at < staff { "faculty" } else { "student" };
        writeln!(people, "p{at},{given},{family},p{at}@example.edu;{given}.{family}{at}@home.example,{role},{number}")
            .unwrap();
        writeln!(groups, "list{}@example.edu,p{at}", at % courses).unwrap();
        if at < staff {
            writeln!(relations, "p{at},teaches,C{}\np{},manages,p{at}", at % courses, at / 10).unwrap();
        } else {
            (0..3).for_each(|_| writeln!(relations, "p{at},enrolled_in,C{}", random.usize(..courses)).unwrap());
        }
    }
}

const MARKS: &str = "Subject: Marks\r\n\r\nName,Grade\r\nPriya Raman,87\r\nTom Becker,64\r\nMei Lin,91\r\n\
                     Sam Whitaker,58\r\nAisha Yusuf,79\r\nJonas Keller,72\r\n";

/// Gives the id of one waiting message. `decisions` is a multiple of 10,000.
async fn fill(daemon: &Daemon, waiting: i64, decisions: i64) -> String {
    let mut id = String::new();
    let (live, desk, now) = (daemon.live(), daemon.desk(), Timestamp::now());
    let path = |address: String| milter::Path { address, parameters: Vec::new() };
    let (reading, mut last) = (Reader::new(&live.config.limits).message(MARKS.as_bytes()), None);
    for number in 0..waiting {
        let (sender, recipient) =
            (format!("sender{}@outside.example", number % 500), format!("guest{number}@outside.example"));
        let mail =
            Mail { sender: path(sender), recipients: vec![path(recipient)], bytes: MARKS.into(), ..Mail::default() };
        let envelope = mail.envelope(&live.config.domains);
        let report = screen(&live.snapshot, &envelope, reading.clone(), &Context::now());
        let screened = Screened { snapshot: &live.snapshot, mail: &mail, envelope: &envelope, report: &report };
        let event = Event { at: now - SignedDuration::from_mins(number), ..screened.event() };
        id = desk.keep(&mail, screened.case(), last.insert(event).clone()).await.unwrap();
    }
    let mut usual = Event { verdict: Verdict::Allow, ..last.unwrap() };
    usual.disclosures.truncate(1);
    for first in (0..decisions).step_by(10_000) {
        let event = |number: i64| {
            let mut event = Event {
                at: now - SignedDuration::from_secs((decisions - number) * 7),
                queue_id: format!("{number:X}"),
                ..usual.clone()
            };
            event.disclosures[0].owner = format!("person{}", number % 20_000);
            event
        };
        let mut change = desk.store().change().await.unwrap();
        change.record(&(first..first + 10_000).map(event).collect::<Vec<_>>()).await.unwrap();
        change.commit().await.unwrap();
    }
    id
}

//! What the gate does when screening fails or the time runs out, which no real message can be relied on to cause.

use tempfile::TempDir;
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

use super::*;
use crate::hold::Entry;
use crate::milter::Path;
use crate::source::Source;
use crate::store::{Key, State, Store};

struct Fixture {
    gate: Gate,
    runtime: Runtime,
    _folder: TempDir,
}

impl Fixture {
    fn new(means: Means) -> Self {
        let (folder, runtime) = (TempDir::new().unwrap(), Runtime::new().unwrap());
        let mut files = [Source::stock("ontology", "toml"), Source::stock("ontology/words", "toml")].concat();
        files.extend(Source::stock("rules", "rules"));
        files.push(Source::new("directory/people.csv", "id,given_name,family_name,emails,roles\n"));
        files.push(Source::new("tacit.key", Key::generate().unwrap()));
        for Source { name, text } in files {
            let file = folder.path().join(name);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, text).unwrap();
        }
        let config = Arc::new(Config::parse(&folder.path().join("tacit.toml"), "domains = ['a.example']").unwrap());
        let desk = Arc::new(runtime.block_on(Desk::open(Arc::clone(&config))).unwrap());
        let (recorder, _) = Recorder::new(Arc::clone(&desk), CancellationToken::new());
        let live = Live { snapshot: Snapshot::load(&config).unwrap(), config };
        Self {
            gate: Gate { means, ..Gate::new(live, desk, recorder, runtime.handle().clone()) },
            runtime,
            _folder: folder,
        }
    }

    fn send(&self, subject: &str) -> Answer {
        let path = |address: &str| Path { address: address.into(), parameters: Vec::new() };
        let (sender, recipients) = (path("ann@a.example"), vec![path("bob@far.example")]);
        self.gate.judge(Mail { sender, recipients, bytes: message(subject), ..Mail::default() })
    }

    fn waiting(&self) -> Vec<Entry> {
        self.runtime.block_on(self.gate.desk.list(State::Waiting)).unwrap()
    }

    /// The troublesome message waits, whole and for this cause, and the next is screened as ever.
    #[track_caller]
    fn keeps_the_trouble_as_unread(&self, cause: &str) {
        assert_eq!(self.send("Trouble"), Answer::Discard);
        let entry = self.waiting().pop().unwrap();
        assert_eq!(entry.case.grounds[0].unread, [("message".into(), cause.into())]);
        assert_eq!(self.runtime.block_on(self.gate.desk.open_message(&entry.id, "test")).unwrap(), message("Trouble"));
        assert_eq!(self.send("Lunch"), Answer::Deliver);
    }
}

fn message(subject: &str) -> Vec<u8> {
    format!("Subject: {subject}\r\n\r\nSee you at noon.\r\n").into()
}

/// Leaves the troublesome message to the second thread.
fn all_but_trouble(reader: &Reader, bytes: &[u8]) -> Option<Reading> {
    reader.message_inline(bytes).filter(|_| bytes != message("Trouble"))
}

#[test]
fn after_a_panic_on_the_milters_thread_the_message_waits_as_unread() {
    let read_inline = |reader: &Reader, bytes: &[u8]| Some(all_but_trouble(reader, bytes).unwrap());
    Fixture::new(Means { read_inline, ..Means::REAL }).keeps_the_trouble_as_unread("screening failed");
}

#[test]
fn after_a_panic_on_the_second_thread_the_message_waits_as_unread() {
    let means = Means { read_inline: all_but_trouble, read: |_, _| panic!("a fault"), ..Means::REAL };
    Fixture::new(means).keeps_the_trouble_as_unread("screening failed");
}

#[test]
fn screening_that_never_ends_is_left_behind_and_the_message_waits_as_unread() {
    let read = |_: &Reader, _: &[u8]| loop {
        thread::park();
    };
    let means = Means { read_inline: all_but_trouble, read, screening: Duration::from_millis(20), ..Means::REAL };
    Fixture::new(means).keeps_the_trouble_as_unread("screening took too long");
}

#[test]
fn a_database_that_does_not_answer_by_the_deadline_gives_451_and_clean_mail_flows() {
    let (read, deadline) = (|_: &Reader, _: &[u8]| panic!("a fault"), Duration::from_millis(200));
    let it = Fixture::new(Means { read_inline: all_but_trouble, read, deadline, ..Means::REAL });
    let config = Arc::clone(&it.gate.live.load().config);
    let other_host = it.runtime.block_on(Store::open(&config.store, &config.folder)).unwrap();
    let lock = it.runtime.block_on(other_host.change()).unwrap();
    assert!(matches!(it.send("Trouble"), Answer::Refuse { code: 451, .. }));
    assert_eq!(it.send("Lunch"), Answer::Deliver);
    it.runtime.block_on(lock.commit()).unwrap();
    assert!(it.waiting().is_empty());
}

//! What happens to each message that the milter receives: whether it is screened, and how its verdict is carried out.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use jiff::Timestamp;
use tokio::runtime::Handle;
use tokio::sync::Mutex;
use tracing::{error, info, warn};

use crate::config::Config;
use crate::envelope::Envelope;
use crate::health::COUNTS;
use crate::history::{History, Lesson, Seen};
use crate::hold::{self, Desk, Recorder, Screened};
use crate::milter::{Answer, Filter, Mail};
use crate::notify::Reply;
use crate::policy::Verdict;
use crate::read::{Reader, Reading, Unread, UnreadReason};
use crate::screen::{Context, Report, Snapshot, screen};
use crate::store;

/// Postfix has its answer within this, whatever the message and whatever the database does.
pub const DEADLINE: Duration = Duration::from_secs(44);

/// How long history may hold up a message that could be delivered without it.
const RECALL: Duration = Duration::from_secs(2);

/// How messages are read, and in what time.
struct Means {
    read_inline: fn(&Reader, &[u8]) -> Option<Reading>,
    read: fn(&Reader, &[u8]) -> Reading,
    deadline: Duration,
    /// The share of the deadline that screening may take. The rest is for storing the message.
    screening: Duration,
}

impl Means {
    const REAL: Self = Self {
        read_inline: Reader::message_inline,
        read: Reader::message,
        deadline: DEADLINE,
        screening: Duration::from_secs(36),
    };
}

/// How `tacit doctor` knows that its probe got here.
pub const PROBE_REPLY: &str = "tacit has seen the probe, and nothing is wrong.";

/// Enough for the headers that can come before a token.
const INBOUND_ROOM: usize = 8 << 10;

/// All that a reload swaps.
pub struct Live {
    pub config: Arc<Config>,
    pub snapshot: Snapshot,
}

pub struct Gate {
    live: ArcSwap<Live>,
    /// Held from reading the files to swapping them in, so that a slow reload cannot undo a later one.
    pub revising: Mutex<()>,
    reader: Arc<Reader>,
    means: Means,
    max_message: usize,
    desk: Arc<Desk>,
    recorder: Recorder,
    pub history: History,
    /// Held from adding up a sender's hour until the message counts in it, so that pieces sent at once add up too.
    adding_up: Mutex<()>,
    runtime: Handle,
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Desk(#[from] hold::Error),
    #[error("the database did not answer in time")]
    Slow,
    #[error("the message began as inbound, and a reload made it ours")]
    Reloaded,
    #[error("cannot start a thread: {0}")]
    Thread(#[from] std::io::Error),
    #[error("a fault in tacit")]
    Fault,
}

/// One message on its way through.
struct Job {
    live: Arc<Live>,
    mail: Mail,
    envelope: Envelope,
    started: Instant,
}

impl Filter for Gate {
    fn room(&self, mail: &Mail) -> usize {
        let config = &self.live.load().config;
        // A release can look inbound, when it comes from a host that is not listed as trusted.
        if !mail.tokens.is_empty() || config.milter.screens(mail, &config.domains) {
            self.max_message
        } else {
            INBOUND_ROOM
        }
    }

    fn judge(&self, mail: Mail) -> Answer {
        let live = self.live.load_full();
        let ours = live.config.milter.screens(&mail, &live.config.domains);
        if !ours && mail.tokens.is_empty() {
            COUNTS.answered(&Answer::Untouched, Duration::ZERO);
            return Answer::Untouched;
        }
        let job = Arc::new(Job { envelope: mail.envelope(&live.config.domains), live, mail, started: Instant::now() });
        let answer = panic::catch_unwind(AssertUnwindSafe(|| self.decide(&job, ours))).unwrap_or(Err(Failure::Fault));
        let answer = answer.unwrap_or_else(|error| {
            error!(queue_id = job.mail.queue_id, %error, "the client must try again");
            refuse(451, "4.3.0", "The privacy check cannot take this message now. Please try again later.")
        });
        COUNTS.answered(&answer, job.started.elapsed());
        answer
    }
}

impl Gate {
    pub fn new(live: Live, desk: Arc<Desk>, recorder: Recorder, runtime: Handle) -> Self {
        let (reader, max_message) =
            (Arc::new(Reader::new(&live.config.limits)), live.config.limits.message_mb.bytes() as usize);
        Self {
            live: ArcSwap::from_pointee(live),
            revising: Mutex::default(),
            reader,
            means: Means::REAL,
            max_message,
            history: History::new(desk.store().key()),
            adding_up: Mutex::default(),
            desk,
            recorder,
            runtime,
        }
    }

    pub fn live(&self) -> Arc<Live> {
        self.live.load_full()
    }

    pub fn reader(&self) -> Arc<Reader> {
        Arc::clone(&self.reader)
    }

    /// Messages in hand finish under the policy that they began with.
    pub fn swap(&self, live: Live) {
        self.desk.reconfigure(Arc::clone(&live.config));
        self.live.store(live.into());
    }

    fn decide(&self, job: &Arc<Job>, ours: bool) -> Result<Answer, Failure> {
        let Job { live, mail, envelope, .. } = &**job;
        if !mail.tokens.is_empty() {
            if self.desk.is_probe(mail) {
                return Ok(refuse(550, "5.7.0", PROBE_REPLY));
            } else if self.wait(job, self.desk.honours_token(mail, envelope, &live.snapshot.directory))? {
                return Ok(Answer::Deliver);
            } else if !ours {
                return Ok(Answer::Untouched);
            }
            warn!(queue_id = mail.queue_id, "a token is forged, spent, or for other content or recipients");
            if !live.config.monitor {
                return Ok(refuse(550, "5.7.1", "The X-Tacit-Token header is not valid for this message."));
            }
        }
        if mail.overflow.is_some_and(|size| size <= self.max_message) {
            return Err(Failure::Reloaded);
        } else if mail.overflow.is_some() {
            warn!(queue_id = mail.queue_id, "the message is too big to screen or to keep");
            let why = format!("The privacy check reads messages of up to {} MB.", self.max_message >> 20);
            return Ok(if live.config.monitor { Answer::Deliver } else { refuse(552, "5.3.4", &why) });
        }
        let mut report = self.report(job)?;
        if self.takes_as_reply(job, &report.reading)? {
            return Ok(Answer::Discard);
        }
        let adds_up = live.config.history.enabled && !report.decision.violations.is_empty();
        let turn = async { tokio::time::timeout(RECALL, self.adding_up.lock()).await };
        let _turn = adds_up.then(|| self.runtime.block_on(turn));
        report = self.in_light_of_history(job, report)?;
        if matches!(report.decision.verdict, Verdict::Warn | Verdict::Hold) {
            let confirmations = self.wait(job, self.desk.confirmations(&report.reading, Timestamp::now()))?;
            report = report.in_light_of(&live.snapshot, envelope, &Context { confirmations, ..Context::now() });
        }
        self.carry_out(job, &report)
    }

    /// Mail that would be delivered does not wait long for the database, and then goes without its sender's past.
    fn in_light_of_history(&self, job: &Job, report: Report) -> Result<Report, Failure> {
        let (Live { config, snapshot }, store) = (&*job.live, self.desk.store());
        let mut recalled = None;
        if report.turns_on_past(snapshot, &job.envelope) && !store.is_down() {
            let patience = if report.decision.verdict.stops() { self.means.deadline } else { RECALL };
            let recalling = self.history.recall(store, &config.history, job.seen(&report));
            match self.wait(job, async { Ok(tokio::time::timeout(patience, recalling).await) }) {
                Ok(Ok(Ok(found))) => recalled = found,
                Ok(Ok(Err(error))) => warn!(queue_id = job.mail.queue_id, %error, "cannot read the sender's history"),
                Err(failure) if report.decision.verdict == Verdict::Warn => return Err(failure),
                _ => warn!(queue_id = job.mail.queue_id, "the sender's history did not come in time"),
            }
        }
        Ok(self.history.inform(snapshot, &job.envelope, report, recalled))
    }

    fn lesson(&self, job: &Job, report: &Report) -> Option<Lesson> {
        self.history.lesson(&job.live.config.history, job.seen(report), Timestamp::now())
    }

    /// Carries out a reply to a notice. It ends here, unless it is in doubt or is for someone else too.
    fn takes_as_reply(&self, job: &Job, reading: &Reading) -> Result<bool, Failure> {
        let (Job { mail, envelope, .. }, config) = (job, &job.live.config);
        let is_for_us = |to: &String| config.notices.takes_replies_at(&config.domains, to);
        let reply = envelope.recipients.iter().any(is_for_us).then(|| Reply::read(mail, reading));
        let Some(reply) = reply.flatten() else { return Ok(false) };
        let understood = self.wait(job, self.desk.answer_by_reply(&reply, envelope))?;
        info!(queue_id = mail.queue_id, understood, "a reply to a notice");
        Ok(understood && envelope.recipients.iter().all(is_for_us))
    }

    /// Small mail is screened on this thread. The rest gets another, which can be left behind at the deadline.
    fn report(&self, job: &Arc<Job>) -> Result<Report, Failure> {
        let Means { read_inline, read, screening, .. } = self.means;
        let inline = || read_inline(&self.reader, &job.mail.bytes).map(|reading| job.screen(reading));
        let unread = match panic::catch_unwind(AssertUnwindSafe(inline)) {
            Ok(Some(report)) => return Ok(report),
            Ok(None) => {
                let (sender, receiver) = mpsc::channel();
                let (job, reader) = (Arc::clone(job), Arc::clone(&self.reader));
                thread::Builder::new().spawn(move || drop(sender.send(job.screen(read(&reader, &job.mail.bytes)))))?;
                match receiver.recv_timeout(screening) {
                    Ok(report) => return Ok(report),
                    Err(mpsc::RecvTimeoutError::Timeout) => (UnreadReason::TimedOut, "screening took too long"),
                    Err(mpsc::RecvTimeoutError::Disconnected) => (UnreadReason::Damaged, "screening failed"),
                }
            }
            Err(_) => (UnreadReason::Damaged, "screening failed"),
        };
        error!(queue_id = job.mail.queue_id, "{}, so the whole message counts as unread", unread.1);
        let unread = vec![Unread { part: "message".into(), reason: unread.0, detail: unread.1.into() }];
        Ok(job.screen(Reading { unread, ..Reading::default() }))
    }

    fn carry_out(&self, job: &Job, report: &Report) -> Result<Answer, Failure> {
        let (Job { live, mail, envelope, .. }, decision) = (job, &report.decision);
        let screened = Screened { snapshot: &live.snapshot, mail, envelope, report };
        let (queue_id, verdict) = (&mail.queue_id, decision.verdict);
        COUNTS.screened(report);
        if !verdict.stops() {
            if let Some(would) = decision.held_back {
                info!(queue_id, %would, "delivered in monitor mode");
            }
            if let Some(earlier) = &report.confirmed {
                info!(queue_id, id = earlier.held_id, "delivered, as it was released before");
            }
            if verdict == Verdict::Log
                || decision.held_back.is_some()
                || !report.facts.is_empty()
                || !report.topics.is_empty()
            {
                self.recorder.add(screened.event());
                self.desk.sample_delivery(&screened);
            }
            self.lesson(job, report).into_iter().for_each(|lesson| self.history.learn(lesson));
            return Ok(Answer::Deliver);
        }
        if self.wait(job, self.desk.is_second_pass(mail, envelope, &live.snapshot.directory))? {
            return Ok(Answer::Deliver);
        }
        if verdict == Verdict::Reject {
            info!(queue_id, %verdict, "refused");
            self.recorder.add(screened.event());
            return Ok(Answer::Refuse { code: 550, status: "5.7.1", lines: screened.refusal() });
        }
        let mut case = screened.case();
        case.lesson = self.lesson(job, report);
        let id = self.wait(job, self.desk.keep(mail, case, screened.event()))?;
        info!(queue_id, %verdict, id, "waiting");
        Ok(Answer::Discard)
    }

    fn wait<T>(&self, job: &Job, work: impl Future<Output = hold::Result<T>>) -> Result<T, Failure> {
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                done = work => Ok(done?),
                // Waiting would tie up Postfix's processes, and so hold up clean mail too.
                () = self.desk.store().gone_down() => Err(hold::Error::from(store::Error::Down).into()),
                () = tokio::time::sleep_until((job.started + self.means.deadline).into()) => Err(Failure::Slow),
            }
        })
    }
}

impl Job {
    fn seen<'a>(&'a self, report: &'a Report) -> Seen<'a> {
        Seen { snapshot: &self.live.snapshot, envelope: &self.envelope, report }
    }

    fn screen(&self, reading: Reading) -> Report {
        screen(&self.live.snapshot, &self.envelope, reading, &Context::now())
    }
}

fn refuse(code: u16, status: &'static str, why: &str) -> Answer {
    Answer::Refuse { code, status, lines: vec![why.into()] }
}

#[cfg(test)]
mod tests;

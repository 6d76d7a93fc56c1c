//! Hands the mail that was delivered on trust to the audit's sample, and keeps the audit's cycles turning.
//!
//! None of this is in the way of mail: the sample is taken in memory, and a failure to write it is only logged.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tracing::error;

use super::{Desk, Entry, Screened};
use crate::audit::{self, Audits, Batch, Gap, Item, Type};
use crate::confirmation::Confirmation;
use crate::policy::Verdict;
use crate::screen::Report;
use crate::store;

/// The least time between two writes, and the most between two looks at the clock.
const GATHER: Duration = Duration::from_secs(1);
const LOOK: Duration = Duration::from_secs(60);

impl Screened<'_> {
    /// Why a message that was not stopped is worth an auditor's time, if it is.
    fn trusted_as(&self) -> Option<Type> {
        let Report { decision, confirmed, .. } = self.report;
        // A list's copies are the very message that was released.
        let is_on_senders_word =
            |earlier: &&Confirmation| !earlier.by_reviewer && self.envelope.has_sender_of(&earlier.envelope);
        if let Some(earlier) = confirmed.as_ref().filter(is_on_senders_word) {
            Some(earlier.purpose.clone().map_or(Type::FalseAlarm, Type::Override))
        } else if self.report.sender_is_unusual() {
            Some(Type::UnusualSender)
        } else {
            // An earlier release and a rule on trial give this verdict too.
            let is_by_rule = confirmed.is_none() && decision.held_back.is_none();
            (decision.verdict == Verdict::Log && is_by_rule).then_some(Type::Log)
        }
    }

    pub fn item(&self, of: Type) -> Item {
        let (event, decision) = (self.event(), &self.report.decision);
        let denials = decision.violations.iter().map(|violation| violation.reason.clone());
        let grounds = decision.grounds.iter().map(|ground| ground.reason.clone());
        Item {
            id: String::new(),
            of,
            delivered: event.at,
            verdict: event.verdict,
            held_id: event.held_id,
            queue_id: event.queue_id,
            message_id: event.detail.message_id,
            envelope: self.envelope.clone(),
            subject: self.subject(),
            denied: event.detail.denied,
            reasons: denials.chain(grounds).chain(event.detail.note).collect(),
            owners: event.disclosures.into_iter().map(|disclosure| disclosure.owner).collect(),
            is_cut: false,
            finding: None,
        }
    }
}

impl Entry {
    /// It is given once, however many turns the relay takes over the recipients.
    pub(super) fn take_claim(&mut self) -> Option<Item> {
        let (of, case) = (self.case.claim.take()?, &self.case);
        let denials = case.findings.iter().flat_map(|finding| &finding.denials).map(|denial| &denial.reason);
        let denied = case.envelope.recipients.iter().filter(|address| !case.permitted.contains(address));
        Some(Item {
            id: String::new(),
            of,
            delivered: Timestamp::now(),
            verdict: self.verdict,
            held_id: self.id.clone(),
            queue_id: case.queue_id.clone(),
            message_id: case.message_id.clone(),
            envelope: case.envelope.clone(),
            subject: case.subject.clone(),
            denied: denied.cloned().collect(),
            reasons: denials.chain(case.grounds.iter().map(|ground| &ground.reason)).cloned().collect(),
            owners: Default::default(),
            is_cut: false,
            finding: None,
        })
    }
}

impl Desk {
    /// For a message that is being delivered without a stop, and has something in it for the record.
    pub fn sample_delivery(&self, screened: &Screened<'_>) {
        if let Some(of) = screened.trusted_as().filter(|_| Gap::of(&self.config.load(), screened.snapshot).is_none()) {
            self.offer(screened.item(of), Ok(&screened.mail.bytes));
        }
    }

    /// The store has the message anyway, so this waits for no auditor.
    pub(super) async fn sample_release(&self, item: Item) {
        if self.config.load().audit.budget() > 0 {
            let content = self.store.content(&item.held_id).await;
            self.offer(item, content);
        }
    }

    fn offer(&self, item: Item, content: store::Result<impl AsRef<[u8]>>) {
        let offer = |content: &[u8]| self.sampler.offer(&self.config.load().audit, item, content);
        if let Err(error) = content.and_then(|content| offer(content.as_ref())) {
            error!(%error, "a message is left out of the audit");
        }
    }

    /// Runs until `stop`, and then writes what is left.
    pub async fn keep_audits(self: Arc<Self>, stop: CancellationToken) {
        let mut unwritten = Batch::default();
        loop {
            let is_last = stop.is_cancelled();
            let done = !self.store.is_down()
                && (self.turn_audits(&mut unwritten).await)
                    .inspect_err(|error| error!(%error, "cannot keep the audit's sample or its cycle"))
                    .is_ok();
            if is_last {
                return;
            }
            let pause = async {
                sleep(if done { GATHER } else { 5 * GATHER }).await;
                if done {
                    let _ = timeout(LOOK, self.sampler.offered()).await;
                }
            };
            stop.run_until_cancelled(pause).await;
        }
    }

    /// A batch that cannot be written stays in `unwritten`, and goes first the next time.
    async fn turn_audits(&self, unwritten: &mut Batch) -> audit::Result<()> {
        let config = self.config.load_full();
        let audits = Audits::new(&self.store, &config);
        audits.gather(unwritten, Timestamp::now()).await?;
        *unwritten = self.sampler.take();
        audits.gather(unwritten, Timestamp::now()).await?;
        *unwritten = Batch::default();
        audits.advance(Timestamp::now()).await
    }
}

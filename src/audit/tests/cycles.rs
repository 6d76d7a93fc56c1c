//! Cycles and samples in the store, where the clock has to be chosen.

use std::collections::BTreeSet;
use std::ops::Range;

use jiff::{SignedDuration, Timestamp};
use tempfile::TempDir;

use super::*;
use crate::envelope::Envelope;
use crate::policy::Verdict;
use crate::store::tests::scratch;
use crate::store::{Kind, Lookup};

const WEEK: SignedDuration = SignedDuration::from_hours(7 * 24 + 1);

struct Site {
    store: Store,
    config: Config,
    folder: TempDir,
}

impl Site {
    async fn new(audit: &str) -> Self {
        let (store, folder) = scratch().await;
        let config = Config::parse(&folder.path().join("tacit.toml"), "domains = ['a.example']").unwrap();
        let mut site = Self { store, config, folder };
        site.configure(audit);
        site
    }

    fn configure(&mut self, audit: &str) {
        self.config.audit = settings(&format!("[audit]\n{audit}")).unwrap();
    }

    fn audits(&self) -> Audits<'_> {
        Audits::new(&self.store, &self.config)
    }

    /// One batch, as one host would write it. Each message's number is its queue id, and names its owner.
    async fn deliver(&self, of: Type, numbers: Range<usize>, size: usize) {
        let mut batch = Batch::default();
        for number in numbers {
            let (id, held_id, message_id, subject, denied, reasons, is_cut, finding) = Default::default();
            let (of, delivered, verdict, queue_id) = (of.clone(), Timestamp::now(), Verdict::Log, number.to_string());
            let envelope = Envelope { sender: format!("Sender{number}@a.example"), ..Envelope::default() };
            let owners = [format!("owner{number}")].into();
            let item = Item {
                id,
                of,
                delivered,
                verdict,
                held_id,
                queue_id,
                message_id,
                envelope,
                subject,
                denied,
                reasons,
                owners,
                is_cut,
                finding,
            };
            batch.add(&self.config.audit, item, &vec![b'x'; size]).unwrap();
        }
        self.audits().gather(&batch, Timestamp::now()).await.unwrap();
    }

    async fn numbers(&self, cycle: i64) -> Vec<usize> {
        self.store.audit_items(cycle).await.unwrap().iter().map(|item| item.queue_id.parse().unwrap()).collect()
    }

    async fn recorded(&self, kind: Kind) -> usize {
        self.store.look_up(&Lookup { kind: Some(kind), ..Lookup::default() }, 100).await.unwrap().len()
    }

    async fn bytes(&self) -> usize {
        self.store.change().await.unwrap().audit_bytes().await.unwrap()
    }
}

/// Tickets come from the system, so these bounds are six standard deviations wide.
#[tokio::test]
async fn the_sample_is_uniform_however_the_mail_was_split_and_though_the_budget_grows() {
    let mut site = Site::new("budget = 200").await;
    for start in (0..500).step_by(50) {
        site.deliver(Type::Log, start..start + 50, 1).await;
    }
    site.deliver(Type::Log, 500..1500, 1).await;
    assert_eq!(site.numbers(1).await.len(), 200);
    site.configure("budget = 500");
    site.deliver(Type::Log, 1500..2000, 1).await;
    let sample = site.numbers(1).await;
    for quarter in 0..4 {
        let share = sample.iter().filter(|&&number| number / 500 == quarter).count() as f64 / sample.len() as f64;
        assert!((0.09..0.41).contains(&share), "quarter {quarter} has {share} of the sample");
    }
    assert_eq!(site.audits().worklist(Timestamp::now()).await.unwrap().gathering.volume(), 2000);
}

#[tokio::test]
async fn past_the_bound_in_bytes_only_the_start_of_a_message_is_kept_and_none_is_left_out() {
    let site = Site::new("sample_mb = 1").await;
    site.deliver(Type::Log, 0..3, 400 << 10).await;
    site.deliver(Type::FalseAlarm, 3..5, 400 << 10).await;
    let items = site.store.audit_items(1).await.unwrap();
    assert_eq!((items.len(), items.iter().filter(|item| item.is_cut).count()), (5, 3));
    assert_eq!(site.bytes().await, (2 * 400 + 3 * 64) << 10);
}

#[tokio::test]
async fn hosts_that_all_see_the_time_come_draw_once_and_close_once() {
    let site = Site::new("budget = 5").await;
    let other_store = Store::open(&site.config.store, site.folder.path()).await.unwrap();
    let (one, other, start) = (site.audits(), Audits::new(&other_store, &site.config), Timestamp::now());
    let both_at = async |now| tokio::try_join!(one.advance(now), other.advance(now)).unwrap();
    site.deliver(Type::Log, 0..40, 1).await;
    site.deliver(Type::FalseAlarm, 40..42, 1).await;
    both_at(start + WEEK / 2).await;
    assert_eq!((site.recorded(Kind::AuditDrawn).await, site.numbers(1).await.len()), (0, 5 + 2));

    both_at(start + WEEK).await;
    assert_eq!((site.recorded(Kind::AuditDrawn).await, site.numbers(1).await.len()), (1, 5));
    assert!(matches!(other.draw("test", start + WEEK).await, Err(Error::StillOpen(1))));

    both_at(start + WEEK * 2).await;
    both_at(start + WEEK * 9).await;
    assert_eq!((site.recorded(Kind::AuditDrawn).await, site.recorded(Kind::AuditClosed).await), (1, 1));
    assert_eq!(site.bytes().await, 0);
    let report = other.report().await.unwrap();
    let stages: Vec<_> =
        report.cycles.iter().map(|line| (line.stage, line.totals.volume, line.totals.planned)).collect();
    assert_eq!(stages, [(Stage::Closed, 42, 5), (Stage::Gathering, 0, 0)]);
}

#[tokio::test]
async fn turning_audits_off_still_deletes_what_was_kept() {
    let mut site = Site::new("").await;
    site.deliver(Type::Log, 0..3, 1).await;
    site.configure("budget = 0");
    site.audits().advance(Timestamp::now() + WEEK).await.unwrap();
    assert_eq!((site.bytes().await, site.recorded(Kind::AuditClosed).await), (0, 1));
}

#[tokio::test]
async fn erasing_a_person_takes_the_mail_that_is_from_them_or_about_them() {
    let site = Site::new("").await;
    site.deliver(Type::Log, 0..3, 1).await;
    let mut change = site.store.change().await.unwrap();
    let erased = change.erase(&BTreeSet::from(["owner0".into(), "sender2@a.example".into()])).await.unwrap();
    change.commit().await.unwrap();
    assert_eq!((erased.messages, site.numbers(1).await), (2, vec![1]));
}

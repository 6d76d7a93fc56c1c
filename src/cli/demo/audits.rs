//! Made-up audit cycles for the demo's console. The mechanism really runs, and only the findings are invented.

use anyhow::Result;
use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};

use super::past::Sample;
use crate::audit::{Auditor, Audits, Batch, Finding, Item, Type};
use crate::gate::Live;
use crate::hold::Desk;
use crate::policy::Verdict;

const WEEKS: i32 = 6;
const WEEK: SignedDuration = SignedDuration::from_hours(7 * 24);

/// How often a claim of each type is untrue.
fn abuse(of: &Type) -> f64 {
    match of.name() {
        "emergency" => 0.4,
        "false_alarm" => 0.12,
        _ => 0.02,
    }
}

/// The last worklist is left open.
pub async fn invent(desk: &Desk, live: &Live, stopped: &[Sample], auditor: &str) -> Result<()> {
    let (audits, mut dice) = (Audits::new(desk.store(), &live.config), Rng::with_seed(8));
    let auditor = Auditor { name: auditor.into(), id: Some(auditor), directory: &live.snapshot.directory };
    let warned: Vec<_> = stopped.iter().filter(|sample| sample.item.verdict == Verdict::Warn).collect();
    for weeks_ago in (0..WEEKS).rev() {
        let (end, mut batch) = (Timestamp::now() - WEEK * weeks_ago, Batch::default());
        for _ in 0..dice.usize(45..70) {
            let Some(sample) = dice.choice(&warned) else { break };
            let purposes = sample.case.purposes.iter().map(|purpose| Type::Override(purpose.name.clone()));
            let of = dice.choice(Vec::from_iter(purposes.chain([Type::FalseAlarm]))).unwrap_or(Type::FalseAlarm);
            let delivered = end - WEEK.mul_f64(dice.f64());
            let queue_id = format!("{:X}", delivered.as_millisecond());
            batch.add(
                &live.config.audit,
                Item { of, delivered, queue_id, ..sample.item.clone() },
                &sample.mail.bytes,
            )?;
        }
        audits.gather(&batch, end - WEEK).await?;
        audits.advance(end).await?;
        let done = if weeks_ago == 0 { 4 } else { dice.usize(24..36) };
        for item in audits.worklist(end).await?.items.iter().take(done) {
            let finding = if dice.f64() < abuse(&item.of) { Finding::Violation } else { Finding::Proper };
            audits.judge(&item.id, &auditor, finding, None).await?;
        }
    }
    Ok(())
}

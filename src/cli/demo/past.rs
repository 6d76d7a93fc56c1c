//! A made-up month for the demo's console. The samples are really screened, and only their times are invented.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::{audits, mail, samples};
use crate::audit::{Item, Type};
use crate::daemon::Daemon;
use crate::gate::Live;
use crate::hold::{Action, Case, Choice, Desk, Recipients, Screened};
use crate::milter::Mail;
use crate::policy::Verdict;
use crate::read::Reader;
use crate::screen::{Context, screen};
use crate::store::Event;
use crate::topic::{Cost, Lesson, Library, Side};

pub(super) struct Sample {
    pub mail: Mail,
    pub case: Case,
    event: Event,
    pub item: Item,
}

impl Sample {
    fn screened(mail: Mail, live: &Live, reader: &Reader) -> Self {
        let envelope = mail.envelope(&live.config.domains);
        let report = screen(&live.snapshot, &envelope, reader.message(&mail.bytes), &Context::now());
        let screened = Screened { snapshot: &live.snapshot, mail: &mail, envelope: &envelope, report: &report };
        let (case, event, item) = (screened.case(), screened.event(), screened.item(Type::Log));
        Self { mail, case, event, item }
    }

    fn event(&self, at: Timestamp) -> Event {
        Event { at, queue_id: format!("{:X}", at.as_millisecond()), ..self.event.clone() }
    }

    async fn keep(&self, desk: &Desk, at: Timestamp) -> Result<String> {
        Ok(desk.keep(&self.mail, self.case.clone(), self.event(at)).await?)
    }

    /// As its sender or a reviewer might have.
    async fn settle(&self, desk: &Desk, id: &str, reviewer: &str, roll: u8) -> Result<()> {
        let can_narrow = !self.case.permitted.is_empty();
        if self.event.verdict == Verdict::Hold {
            let refuse = Action::Discard { note: Some("Please use the student records system.".into()) };
            desk.review(id, reviewer, if can_narrow { Action::Release(Recipients::Permitted) } else { refuse }).await?;
        } else {
            let choice = match (roll, self.case.purposes.first()) {
                (0, _) => Choice::FalseAlarm,
                (1..=6, Some(purpose)) => Choice::SendToAll { purpose: purpose.name.clone() },
                _ if can_narrow => Choice::SendToPermitted,
                _ => Choice::Cancel,
            };
            desk.answer(id, &self.case.envelope.sender, choice).await?;
        }
        Ok(())
    }
}

async fn learn_topic(daemon: &Daemon, actor: &str) -> Result<()> {
    let (live, mut lesson) = (daemon.live(), Lesson::default());
    let reader = Reader::new(&live.config.limits);
    for (number, paper) in (1..).zip(include_str!("../../../corpus/demo/topic.txt").split("\n\n")) {
        lesson.add_file(&reader, &format!("paper-{number}.txt"), paper.as_bytes(), Side::On);
    }
    let library = Library { store: daemon.desk().store(), config: &live.config, actor };
    library.learn("Wexcombe".parse().map_err(anyhow::Error::msg)?, Cost::default(), lesson, None).await?;
    daemon.renew_topics().await
}

pub async fn invent(daemon: &Daemon, reviewer: &str) -> Result<()> {
    learn_topic(daemon, reviewer).await?;
    let (live, desk, now) = (daemon.live(), daemon.desk(), Timestamp::now());
    let (reader, mut dice) = (Reader::new(&live.config.limits), fastrand::Rng::with_seed(7));
    let all =
        |folder| -> Vec<_> { samples(folder).map(|text| Sample::screened(mail(&text, 0), &live, &reader)).collect() };
    let (mut passing, mut waiting) = (all("mail"), all("queue"));
    passing.retain(|sample| !sample.event.disclosures.is_empty() && sample.event.verdict == Verdict::Allow);
    waiting.retain(|sample| matches!(sample.event.verdict, Verdict::Warn | Verdict::Hold));

    audits::invent(desk, &live, &waiting, reviewer).await?;
    for day in (0..30).rev() {
        let start = now - SignedDuration::from_hours(24 * day + 1);
        let is_weekend = start.to_zoned_datetime(jiff::tz::TimeZone::system()).weekday().to_monday_zero_offset() > 4;
        let minute = |minute| start + SignedDuration::from_mins(minute);
        let count = if is_weekend { dice.i64(3..10) } else { dice.i64(28..55) };
        let events: Vec<_> = (0..count).filter_map(|at| Some(dice.choice(&passing)?.event(minute(at)))).collect();
        let mut change = desk.store().change().await?;
        change.record(&events).await?;
        change.commit().await?;
        for at in 0..count / 12 + dice.i64(0..2) {
            // The stricter verdict is the rarer.
            let pair = [dice.choice(&waiting), dice.choice(&waiting)];
            if let Some(sample) = pair.into_iter().flatten().min_by_key(|sample| sample.event.verdict) {
                sample.settle(desk, &sample.keep(desk, minute(at * 7)).await?, reviewer, dice.u8(0..20)).await?;
            }
        }
    }
    for (sample, minutes) in
        waiting.iter().zip([340, 1700, 6100, 2900, 47, 410, 95, 4600, 1300, 190].into_iter().cycle())
    {
        sample.keep(desk, now - SignedDuration::from_mins(minutes)).await?;
    }
    Ok(())
}

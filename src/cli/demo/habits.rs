//! A made-up sender's two months, which end in a finding for the demo's console.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::DEMO;
use crate::daemon::Daemon;
use crate::envelope::Envelope;
use crate::history::{History, Imported, Seen};
use crate::read::Reader;
use crate::screen::{Context, screen};

pub async fn invent(daemon: &Daemon) -> Result<()> {
    let (live, store) = (daemon.live(), daemon.desk().store());
    let (history, reader) = (History::new(store.key()), Reader::new(&live.config.limits));
    let (settings, snapshot) = (&live.config.history, &live.snapshot);
    let lesson = |days: u16| {
        let (sample, to) =
            if days == 1 { ("5-gradebook", "dana.okafor@home.example") } else { ("1-no-facts", "lmarin@example.edu") };
        let text = DEMO.get_file(format!("mail/{sample}.eml"))?.contents();
        let envelope = Envelope { sender: "dokafor@example.edu".into(), login: None, recipients: vec![to.into()] };
        let report = screen(snapshot, &envelope, reader.message(text), &Context::now());
        let at = Timestamp::now() - SignedDuration::from_hours(24 * i64::from(days));
        let mut lesson = history.lesson(settings, Seen { snapshot, envelope: &envelope, report: &report }, at)?;
        lesson.sent.identity = days.into();
        Some(lesson)
    };
    let lessons = (1..60).filter_map(lesson).collect();
    Ok(history.import(store, (settings, snapshot), lessons, &mut Imported::default()).await?)
}

//! Counts for each day, from which the dashboard is drawn. They name no person.

use std::collections::BTreeMap;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::{Change, Event, Kind, Result, Store, named};
use crate::policy::Verdict;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    /// In monitor mode, the one that was held back.
    Verdict,
    /// Those that were carried out, of the verdicts that stop mail.
    Stopped,
    Rule,
    Attribute,
    /// By the purpose that the sender named.
    Override,
    /// Messages, by who first said so.
    FalseAlarm,
}

#[derive(Debug)]
pub struct Tally {
    pub day: Date,
    pub topic: Topic,
    pub name: String,
    pub total: u64,
}

fn counted(Event { kind, verdict, detail, .. }: &Event) -> Vec<(Topic, &str)> {
    let meant = detail.held_back.unwrap_or(*verdict);
    match kind {
        Kind::Screened if meant >= Verdict::Warn => {
            let rules = detail.rules.iter().map(|rule| (Topic::Rule, rule.as_str()));
            let attributes = detail.attributes.iter().map(|attribute| (Topic::Attribute, attribute.as_str()));
            let has_topic = detail.topics.values().any(|denied| !denied.is_empty());
            let attributes = attributes.chain(has_topic.then_some((Topic::Attribute, "topic")));
            let stopped = verdict.stops().then_some((Topic::Stopped, verdict.name()));
            rules.chain(attributes).chain(stopped).chain([(Topic::Verdict, meant.name())]).collect()
        }
        Kind::Screened => vec![(Topic::Verdict, meant.name())],
        Kind::Approved => detail.purpose.iter().map(|purpose| (Topic::Override, purpose.as_str())).collect(),
        Kind::FalseAlarm => vec![(Topic::FalseAlarm, "sender")],
        Kind::MarkedFalseAlarm => vec![(Topic::FalseAlarm, "reviewer")],
        _ => Vec::new(),
    }
}

impl Change<'_> {
    /// Before the events are in the record.
    pub(super) async fn tally(&mut self, events: &[Event]) -> Result<()> {
        let (zone, mut totals) = (TimeZone::system(), BTreeMap::<_, i64>::new());
        for event in events {
            for (topic, name) in counted(event) {
                if topic != Topic::FalseAlarm || !self.is_false_alarm(&event.held_id).await? {
                    *totals.entry((zone.to_datetime(event.at).date(), topic, name)).or_default() += 1;
                }
            }
        }
        for ((day, topic, name), total) in totals {
            let query = sqlx::query(
                "INSERT INTO tallies (day, name_key, total, sealed) VALUES ($1, $2, $3, $4)
                 ON CONFLICT (day, name_key) DO UPDATE SET total = tallies.total + excluded.total",
            );
            let day = day.to_string();
            let name_key = self.key.index("tally", serde_json::to_vec(&(&day, topic, name))?);
            let sealed = self.key.seal(("tallies", &day), &(topic, name))?;
            query.bind(day).bind(name_key).bind(total).bind(sealed).execute(&mut *self.transaction).await?;
        }
        Ok(())
    }

    async fn is_false_alarm(&mut self, held_id: &str) -> Result<bool> {
        let query = sqlx::query("SELECT seq FROM record WHERE held_id = $1 AND kind IN ($2, $3)").bind(held_id);
        let query = query.bind(Kind::FalseAlarm.name()).bind(Kind::MarkedFalseAlarm.name());
        Ok(query.fetch_optional(&mut *self.transaction).await?.is_some())
    }
}

impl Store {
    pub async fn tallies(&self, from: Date) -> Result<Vec<Tally>> {
        let query = sqlx::query_as("SELECT day, total, sealed FROM tallies WHERE day >= $1");
        let rows: Vec<(String, i64, Vec<u8>)> = query.bind(from.to_string()).fetch_all(&self.pool).await?;
        let tally = |(day, total, sealed): (String, i64, Vec<u8>)| {
            let (topic, name) = self.key.open(("tallies", &day), sealed)?;
            Ok(Tally { day: named(&day)?, topic, name, total: total.unsigned_abs() })
        };
        rows.into_iter().map(tally).collect()
    }
}

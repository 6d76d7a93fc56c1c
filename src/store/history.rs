//! Reads the record back.

use sqlx::AssertSqlSafe;

use super::record::SALT;
use super::topics::name_key;
use super::{Days, Disclosure, Error, Event, Key, Kind, Result, Store, named, time};

/// Which entries are wanted. What is left out does not narrow it.
#[derive(Debug, Default, Clone)]
pub struct Lookup {
    /// The id of a waiting message, a queue id or a Message-ID.
    pub reference: Option<String>,
    pub sender: Option<String>,
    /// As a [`Disclosure`] names them.
    pub owner: Option<String>,
    pub topic: Option<String>,
    pub kind: Option<Kind>,
    /// Leaves out the mail that was simply allowed.
    pub of_note: bool,
    pub days: Days,
    pub before: Option<i64>,
}

/// A row of the record as it is stored.
#[derive(Debug)]
pub(super) struct Row {
    pub seq: i64,
    pub at: i64,
    /// Kind, verdict, the waiting message's id, and queue id.
    pub texts: [String; 4],
    pub message_key: Vec<u8>,
    pub sender_key: Vec<u8>,
    pub sealed: Vec<u8>,
    pub commitments: Vec<u8>,
    pub link: Vec<u8>,
}

/// Where a row's sealed text belongs. Its link is part of that, so the chain cannot be worked anew without the key.
pub(super) fn place(seq: i64, link: &[u8]) -> String {
    format!("{seq} ({})", super::verify::hex(link))
}

impl Row {
    pub fn open(&self, key: &Key) -> Result<Vec<u8>> {
        key.open_bytes(("record", &place(self.seq, &self.link)), self.sealed.clone())
    }
}

/// What follows the salt.
pub(super) fn unsalted<T: serde::de::DeserializeOwned>(plain: &[u8], table: &str, seq: i64) -> Result<T> {
    serde_json::from_slice(plain.get(SALT..).unwrap_or_default())
        .map_err(|_| Error::Damaged(table.into(), seq.to_string()))
}

impl Store {
    /// The numbers of the entries that match, newest first.
    pub async fn look_up(&self, lookup: &Lookup, most: usize) -> Result<Vec<i64>> {
        let Lookup { reference, sender, owner, topic, kind, of_note, days, before } = lookup;
        // Only a condition that narrows is written, so that the database picks the index that suits.
        let conditions = [
            reference.as_ref().map(|_| "(held_id = $1 OR queue_id = $1 OR message_key = $2)".into()),
            sender.as_ref().map(|_| "sender_key = $3".into()),
            owner.as_ref().map(|_| "seq IN (SELECT seq FROM disclosures WHERE owner_key = $4)".into()),
            topic.as_ref().map(|_| "seq IN (SELECT seq FROM topic_mail WHERE name_key = $5)".into()),
            kind.map(|kind| format!("kind = '{}'", kind.name())),
            of_note.then(|| "verdict <> 'allow'".into()),
            days.from.map(|_| format!("at >= {}", days.bounds().0)),
            days.until.map(|_| format!("at < {}", days.bounds().1)),
            before.map(|seq| format!("seq < {seq}")),
        ];
        let conditions: String =
            conditions.into_iter().flatten().map(|condition| format!(" AND {condition}")).collect();
        let sql = format!("SELECT seq FROM record WHERE seq > 0{conditions} ORDER BY seq DESC LIMIT $6");
        let [reference, sender, owner] = [reference, sender, owner].map(|text| text.as_deref().unwrap_or_default());
        let query = sqlx::query_scalar(AssertSqlSafe(sql))
            .bind(reference)
            .bind(self.key.index("message", reference.trim_matches(['<', '>'])))
            .bind(self.key.index("sender", sender.to_lowercase()))
            .bind(self.key.index("owner", owner))
            .bind(name_key(&self.key, topic.as_deref().unwrap_or_default()))
            .bind(i64::try_from(most).unwrap_or(i64::MAX));
        Ok(query.fetch_all(&self.pool).await?)
    }

    /// These entries, oldest first and without their disclosures.
    pub async fn events(&self, seqs: &[i64]) -> Result<Vec<(i64, Event)>> {
        let list: String = seqs.iter().map(|seq| format!(",{seq}")).collect();
        let event = |row: Row| {
            let detail = unsalted(&row.open(&self.key)?, "record", row.seq)?;
            let [kind, verdict, held_id, queue_id] = row.texts;
            let (at, kind, verdict) = (time(row.at)?, named(&kind)?, named(&verdict)?);
            Ok((row.seq, Event { at, kind, verdict, held_id, queue_id, detail, disclosures: Vec::new() }))
        };
        self.rows(&format!("seq IN (0{list})")).await?.into_iter().map(event).collect()
    }

    /// All that has happened to one stopped message, oldest first.
    pub async fn story(&self, held_id: &str) -> Result<Vec<Event>> {
        let query = sqlx::query_scalar("SELECT seq FROM record WHERE held_id = $1").bind(held_id);
        let events = self.events(&query.fetch_all(&self.pool).await?).await?;
        Ok(events.into_iter().map(|(_, event)| event).collect())
    }

    /// One entry's, or only those of one owner.
    pub async fn disclosures(&self, seq: i64, owner: Option<&str>) -> Result<Vec<Disclosure>> {
        let query = match owner {
            None => sqlx::query_scalar("SELECT sealed FROM disclosures WHERE seq = $1").bind(seq),
            Some(owner) => sqlx::query_scalar("SELECT sealed FROM disclosures WHERE seq = $1 AND owner_key = $2")
                .bind(seq)
                .bind(self.key.index("owner", owner)),
        };
        let open =
            |sealed| unsalted(&self.key.open_bytes(("disclosures", &seq.to_string()), sealed)?, "disclosures", seq);
        query.fetch_all(&self.pool).await?.into_iter().map(open).collect()
    }

    pub(super) async fn rows(&self, condition: &str) -> Result<Vec<Row>> {
        let sql = format!(
            "SELECT seq, at, kind, verdict, held_id, queue_id, message_key, sender_key, sealed, commitments, link
             FROM record WHERE {condition} ORDER BY seq"
        );
        let rows = sqlx::query_as(AssertSqlSafe(sql)).persistent(false).fetch_all(&self.pool).await?;
        let row =
            |(seq, at, kind, verdict, held_id, queue_id, message_key, sender_key, sealed, commitments, link)| Row {
                texts: [kind, verdict, held_id, queue_id],
                seq,
                at,
                message_key,
                sender_key,
                sealed,
                commitments,
                link,
            };
        Ok(rows.into_iter().map(row).collect())
    }
}

//! The senders' history: what each had delivered, and whom their waiting mail would expose.

use futures_util::TryStreamExt;
use jiff::Timestamp;
use sqlx::{AnyConnection, AssertSqlSafe};

use super::tables::Value;
use super::{Change, Error, Key, Result, Store};
use crate::history::{DAY, MOST_MESSAGES, Sent};

/// The tables that have a row's sender in `sender_key`, and the start of its retention in `kept_at`.
const BY_SENDER: [&str; 3] = ["sent", "unjudged", "unusual"];
/// About once in so many messages, a sender's rows are cut down to the latest.
const TRIM_EVERY: usize = MOST_MESSAGES;
const REVISED_AT_ONCE: i64 = 2000;
/// A row holds no more messages than this, all of one week, since it is deleted whole.
pub const ROW_MESSAGES: usize = 32;
pub const WEEK: i64 = 7 * DAY;

/// Messages of one sender, oldest first.
pub struct SentRow {
    pub sender: String,
    pub messages: Vec<Sent>,
    pub kept_at: Timestamp,
    pub is_to_be_judged: bool,
}

/// It changes whenever a sender's rows do.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Extent {
    rows: i64,
    last: i64,
}

/// What was read of a sender's rows.
#[derive(Default)]
pub struct Found {
    pub messages: Vec<Sent>,
    pub extent: Extent,
    /// How many rows fewer there would be after [`Store::join_sent`].
    pub loose: usize,
}

/// Rows that could be one.
struct Bundle {
    ids: Vec<i64>,
    kept_at: i64,
    messages: Vec<Sent>,
}

impl Key {
    /// The sender's rows with an id over `after`.
    async fn bundles(
        &self,
        connection: &mut AnyConnection,
        sender: &str,
        horizon: Timestamp,
        after: i64,
    ) -> Result<Vec<Bundle>> {
        let query = sqlx::query_as::<_, (i64, i64, Vec<u8>)>(
            "SELECT id, kept_at, sealed FROM sent WHERE sender_key = $1 AND id > $2 AND kept_at > $3 ORDER BY id",
        );
        let mut rows = query.bind(self.of_sender(sender)).bind(after).bind(horizon.as_millisecond()).fetch(connection);
        let (mut all, week) = (Vec::<Bundle>::new(), |milliseconds: i64| milliseconds / (1000 * WEEK));
        while let Some((id, kept_at, sealed)) = rows.try_next().await? {
            let messages = self.open_sent(id, sealed)?;
            match all.last_mut() {
                Some(last)
                    if week(last.kept_at) == week(kept_at) && last.messages.len() + messages.len() <= ROW_MESSAGES =>
                {
                    last.ids.push(id);
                    last.kept_at = last.kept_at.min(kept_at);
                    last.messages.extend(messages);
                }
                _ => all.push(Bundle { ids: vec![id], kept_at, messages }),
            }
        }
        Ok(all)
    }

    pub(super) fn of_sender(&self, sender: &str) -> Vec<u8> {
        self.index("history", sender)
    }

    // JSON would be three times the size, and there is a row for nearly every message.
    fn seal_sent(&self, id: i64, messages: &[Sent]) -> Result<Vec<u8>> {
        let plain = postcard::to_stdvec(messages).map_err(|_| Error::Damaged("sent".into(), id.to_string()))?;
        self.seal_in_place(("sent", &id.to_string()), plain)
    }

    fn open_sent(&self, id: i64, sealed: Vec<u8>) -> Result<Vec<Sent>> {
        let id = id.to_string();
        postcard::from_bytes(&self.open_bytes(("sent", &id), sealed)?).map_err(|_| Error::Damaged("sent".into(), id))
    }
}

impl Store {
    pub async fn sent_extent(&self, sender: &str, horizon: Timestamp) -> Result<Extent> {
        let query =
            sqlx::query_as("SELECT COUNT(*), COALESCE(MAX(id), 0) FROM sent WHERE sender_key = $1 AND kept_at > $2");
        let query = query.bind(self.key.of_sender(sender)).bind(horizon.as_millisecond());
        let (rows, last) = query.fetch_one(&self.pool).await?;
        Ok(Extent { rows, last })
    }

    /// The messages that came after `known`, and the extent with them.
    pub async fn sent(&self, sender: &str, horizon: Timestamp, known: Extent) -> Result<Found> {
        let (mut connection, mut found) = (self.pool.acquire().await?, Found { extent: known, ..Found::default() });
        let bundles = self.key.bundles(&mut connection, sender, horizon, known.last).await?;
        for Bundle { ids, messages, .. } in bundles {
            found.messages.extend(messages);
            found.loose += ids.len() - 1;
            found.extent = Extent { rows: found.extent.rows + ids.len() as i64, last: ids[ids.len() - 1] };
        }
        Ok(found)
    }

    /// Makes few rows of a sender's many, which are then much quicker to read.
    pub async fn join_sent(&self, sender: &str, horizon: Timestamp) -> Result<()> {
        let (mut change, mut old, mut new) = (self.change().await?, Vec::new(), Vec::new());
        let bundles = self.key.bundles(&mut change.transaction, sender, horizon, 0).await?;
        for Bundle { ids, kept_at, mut messages } in bundles {
            if ids.len() > 1 {
                old.extend(ids);
                messages.sort_by_key(|sent| sent.at);
                let kept_at = super::time(kept_at)?;
                new.push(SentRow { sender: sender.into(), messages, kept_at, is_to_be_judged: false });
            }
        }
        if !old.is_empty() {
            let ids = Vec::from_iter(old.iter().map(i64::to_string)).join(",");
            let query = sqlx::query(AssertSqlSafe(format!("DELETE FROM sent WHERE id IN ({ids})")));
            query.persistent(false).execute(&mut *change.transaction).await?;
            change.add_sent(&new).await?;
        }
        change.commit().await
    }

    /// The owners in the sender's mail that was stopped after `since`, and may still go out.
    pub async fn exposed_in_waiting(&self, sender: &str, since: Timestamp) -> Result<Vec<u64>> {
        let query = sqlx::query_as(
            "SELECT id, exposures.sealed FROM exposures JOIN held USING (id)
             WHERE exposures.sender_key = $1 AND received_at > $2 AND state IN ('waiting', 'releasing')
             ORDER BY received_at DESC LIMIT 200",
        );
        let rows = query.bind(self.key.of_sender(sender)).bind(since.as_millisecond()).fetch_all(&self.pool).await?;
        Ok(super::senders::unseal::<Vec<u64>>(&self.key, "exposures", rows)?.concat())
    }

    /// Deletes the history whose retention began before `horizon`.
    pub async fn shorten_history(&self, horizon: Timestamp) -> Result<()> {
        for table in BY_SENDER {
            let query = sqlx::query(AssertSqlSafe(format!("DELETE FROM {table} WHERE kept_at <= $1")));
            query.bind(horizon.as_millisecond()).execute(&self.pool).await?;
        }
        Ok(())
    }

    /// Goes through every row, a few in each change so that mail is not held up. One that is altered gets a new id.
    pub async fn revise_sent(&self, revise: impl Fn(&mut Vec<Sent>)) -> Result<()> {
        let mut after = 0;
        loop {
            let mut change = self.change().await?;
            let query = sqlx::query_as("SELECT id, sealed FROM sent WHERE id > $1 ORDER BY id LIMIT $2");
            let rows = query.bind(after).bind(REVISED_AT_ONCE).fetch_all(&mut *change.transaction).await?;
            if rows.is_empty() {
                return change.commit().await;
            }
            for ((id, sealed), new_id) in rows.into_iter().zip(change.next_sent_id().await?..) {
                let old = self.key.open_sent(id, sealed)?;
                let mut new = old.clone();
                revise(&mut new);
                after = id;
                let query = match new.len() as i64 {
                    _ if new == old => continue,
                    0 => sqlx::query("DELETE FROM sent WHERE id = $1").bind(id),
                    count => sqlx::query("UPDATE sent SET id = $2, messages = $3, sealed = $4 WHERE id = $1")
                        .bind(id)
                        .bind(new_id)
                        .bind(count)
                        .bind(self.key.seal_sent(new_id, &new)?),
                };
                query.execute(&mut *change.transaction).await?;
            }
            change.commit().await?;
        }
    }
}

impl Change<'_> {
    /// The clock keeps the id of a deleted row from coming back.
    async fn next_sent_id(&mut self) -> Result<i64> {
        let query = sqlx::query_scalar("SELECT COALESCE(MAX(id), 0) + 1 FROM sent");
        let next: i64 = query.fetch_one(&mut *self.transaction).await?;
        Ok(next.max(Timestamp::now().as_microsecond()))
    }

    pub async fn add_sent(&mut self, rows: &[SentRow]) -> Result<()> {
        let (mut sent, mut unjudged) = (Vec::new(), Vec::new());
        for (id, SentRow { sender, messages, kept_at, is_to_be_judged }) in (self.next_sent_id().await?..).zip(rows) {
            let Some((first, last)) = messages.first().zip(messages.last()) else { continue };
            let sender_key = self.key.of_sender(sender);
            let row = |sealed| {
                let kept_at = kept_at.as_millisecond();
                [Value::Integer(id), Value::Bytes(sender_key.clone()), Value::Integer(kept_at), Value::Bytes(sealed)]
            };
            let counts = [messages.len() as i64, 1000 * last.at].map(Value::Integer);
            sent.push(row(self.key.seal_sent(id, messages)?).into_iter().chain(counts));
            if *is_to_be_judged {
                unjudged.push(row(self.key.seal(("unjudged", &id.to_string()), &(sender, first.at))?));
            }
        }
        self.insert("sent", "id, sender_key, kept_at, sealed, messages, sent_at", sent).await?;
        self.insert("unjudged", "id, sender_key, kept_at, sealed", unjudged).await?;
        let is_due = |own: &&[SentRow]| fastrand::usize(..TRIM_EVERY) < own.iter().map(|row| row.messages.len()).sum();
        let by_sender = rows.chunk_by(|one, next| one.sender == next.sender);
        for sender_key in Vec::from_iter(by_sender.filter(is_due).map(|own| self.key.of_sender(&own[0].sender))) {
            let query = sqlx::query(
                "DELETE FROM sent WHERE id IN (SELECT id FROM (
                 SELECT id, SUM(messages) OVER (ORDER BY sent_at DESC, id DESC) - messages AS later
                 FROM sent WHERE sender_key = $1) AS own WHERE later >= $2)",
            );
            query.bind(sender_key).bind(MOST_MESSAGES as i64).execute(&mut *self.transaction).await?;
        }
        Ok(())
    }

    pub async fn add_exposure(&mut self, held_id: &str, sender: &str, owners: &[u64]) -> Result<()> {
        let query = sqlx::query("INSERT INTO exposures (id, sender_key, sealed) VALUES ($1, $2, $3)").bind(held_id);
        let query = query.bind(self.key.of_sender(sender)).bind(self.key.seal(("exposures", held_id), &owners)?);
        query.execute(&mut *self.transaction).await?;
        Ok(())
    }

    pub(super) async fn erase_history(&mut self, sender: &str) -> Result<()> {
        for table in BY_SENDER {
            let query = sqlx::query(AssertSqlSafe(format!("DELETE FROM {table} WHERE sender_key = $1")));
            query.bind(self.key.of_sender(sender)).execute(&mut *self.transaction).await?;
        }
        Ok(())
    }
}

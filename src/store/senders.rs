//! What is kept for senders: news that they have yet to get, the notices that they can answer, and what they confirmed.

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Change, Key, Result, Store, new_id};

/// The news that goes into one notice.
pub struct Batch(Vec<u8>);

pub(super) fn unseal<T: DeserializeOwned>(key: &Key, table: &str, rows: Vec<(String, Vec<u8>)>) -> Result<Vec<T>> {
    rows.into_iter().map(|(id, sealed)| key.open((table, &id), sealed)).collect()
}

impl Store {
    /// The batches that nothing holds back `now`, and those that began before `overdue`.
    pub async fn ripe_news(&self, now: Timestamp, overdue: Timestamp) -> Result<Vec<Batch>> {
        let query = sqlx::query_scalar(
            "SELECT batch_key FROM news GROUP BY batch_key HAVING MAX(due_at) <= $1 OR MIN(queued_at) <= $2
             ORDER BY MIN(queued_at)",
        );
        let keys = query.bind(now.as_millisecond()).bind(overdue.as_millisecond()).fetch_all(&self.pool).await?;
        Ok(keys.into_iter().map(Batch).collect())
    }

    /// Unless it has lapsed.
    pub async fn invitation<I: DeserializeOwned>(&self, id: &str, now: Timestamp) -> Result<Option<I>> {
        let query = sqlx::query_as("SELECT id, sealed FROM invitations WHERE id = $1 AND due_at > $2");
        let rows = query.bind(id).bind(now.as_millisecond()).fetch_all(&self.pool).await?;
        Ok(unseal(&self.key, "invitations", rows)?.pop())
    }

    /// The newest that this Message-ID leads to.
    pub async fn confirmations<C: DeserializeOwned>(&self, message_id: &str, now: Timestamp) -> Result<Vec<C>> {
        let query = sqlx::query_as(
            "SELECT id, sealed FROM confirmations WHERE message_key = $1 AND due_at > $2 ORDER BY due_at DESC LIMIT 50",
        );
        let query = query.bind(self.key.index("confirmation", message_id)).bind(now.as_millisecond());
        unseal(&self.key, "confirmations", query.fetch_all(&self.pool).await?)
    }

    /// The waiting mail that expires between `now` and `by`, and has had no reminder.
    pub async fn unreminded(&self, now: Timestamp, by: Timestamp) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(
            "SELECT id FROM held WHERE state = 'waiting' AND due_at > $1 AND due_at <= $2 AND reminded = 0
             ORDER BY due_at",
        );
        Ok(query.bind(now.as_millisecond()).bind(by.as_millisecond()).fetch_all(&self.pool).await?)
    }
}

impl Change<'_> {
    /// False if another host was first.
    pub async fn mark_reminded(&mut self, id: &str) -> Result<bool> {
        let query = sqlx::query("UPDATE held SET reminded = 1 WHERE id = $1 AND reminded = 0").bind(id);
        Ok(query.execute(&mut *self.transaction).await?.rows_affected() > 0)
    }

    /// How many of a sender's latest messages, up to `most`, came after `since` and still wait.
    pub async fn lately_stopped(&mut self, sender: &str, since: Timestamp, most: i64) -> Result<i64> {
        let query = sqlx::query_scalar(
            "SELECT COUNT(*) FROM (SELECT state FROM held WHERE sender_key = $1 AND received_at > $2
             ORDER BY received_at DESC LIMIT $3) AS latest WHERE state = 'waiting'",
        );
        let query = query.bind(self.key.index("sender", sender.to_lowercase())).bind(since.as_millisecond());
        Ok(query.bind(most).fetch_one(&mut *self.transaction).await?)
    }

    pub async fn add_news(&mut self, batch: &str, now: Timestamp, due: Timestamp, news: &impl Serialize) -> Result<()> {
        let id = new_id()?;
        sqlx::query("INSERT INTO news (id, batch_key, queued_at, due_at, sealed) VALUES ($1, $2, $3, $4, $5)")
            .bind(&id)
            .bind(self.key.index("news", batch))
            .bind(now.as_millisecond())
            .bind(due.as_millisecond())
            .bind(self.key.seal(("news", &id), news)?)
            .execute(&mut *self.transaction)
            .await?;
        Ok(())
    }

    /// Removes the oldest of a batch and gives them, in no order.
    pub async fn take_news<N: DeserializeOwned>(&mut self, batch: &Batch, most: i64) -> Result<Vec<N>> {
        let query = sqlx::query_as(
            "DELETE FROM news WHERE id IN (SELECT id FROM news WHERE batch_key = $1 ORDER BY queued_at LIMIT $2)
             RETURNING id, sealed",
        );
        unseal(self.key, "news", query.bind(&batch.0).bind(most).fetch_all(&mut *self.transaction).await?)
    }

    /// Gives its id.
    pub async fn add_invitation(&mut self, invited: &impl Serialize, due: Timestamp) -> Result<String> {
        let id = new_id()?;
        sqlx::query("INSERT INTO invitations (id, due_at, sealed) VALUES ($1, $2, $3)")
            .bind(&id)
            .bind(due.as_millisecond())
            .bind(self.key.seal(("invitations", &id), invited)?)
            .execute(&mut *self.transaction)
            .await?;
        Ok(id)
    }

    pub async fn add_confirmation(
        &mut self,
        held_id: &str,
        message_id: &str,
        due: Timestamp,
        what: &impl Serialize,
    ) -> Result<()> {
        let id = new_id()?;
        sqlx::query("INSERT INTO confirmations (id, held_id, message_key, due_at, sealed) VALUES ($1, $2, $3, $4, $5)")
            .bind(&id)
            .bind(held_id)
            .bind(self.key.index("confirmation", message_id))
            .bind(due.as_millisecond())
            .bind(self.key.seal(("confirmations", &id), what)?)
            .execute(&mut *self.transaction)
            .await?;
        Ok(())
    }
}

//! Findings about unusual senders, and the mail that has yet to be judged.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::senders::unseal;
use super::{Change, Result, Store};
use crate::history::Finding;

const OF_SENDER: &str = "SELECT id, sealed FROM unusual WHERE sender_key = $1";

impl Store {
    pub async fn unusual(&self, open: bool) -> Result<Vec<Finding>> {
        let query = sqlx::query_as("SELECT id, sealed FROM unusual WHERE is_open = $1").bind(i64::from(open));
        unseal(&self.key, "unusual", query.fetch_all(&self.pool).await?)
    }

    pub async fn unusual_of(&self, sender: &str) -> Result<Vec<Finding>> {
        let query = sqlx::query_as(OF_SENDER).bind(self.key.of_sender(sender));
        unseal(&self.key, "unusual", query.fetch_all(&self.pool).await?)
    }

    /// Some senders, each with the time of their first message to be judged. Each is given to one caller.
    pub async fn take_unjudged(&self) -> Result<BTreeMap<String, i64>> {
        let query = sqlx::query_as(
            "DELETE FROM unjudged WHERE id IN (SELECT id FROM unjudged ORDER BY id LIMIT 1000) RETURNING id, sealed",
        );
        let mut senders = BTreeMap::new();
        for (id, sealed) in query.fetch_all(&self.pool).await? {
            let (sender, at): (String, i64) = self.key.open(("unjudged", &i64::to_string(&id)), sealed)?;
            senders.entry(sender).and_modify(|first| *first = at.min(*first)).or_insert(at);
        }
        Ok(senders)
    }
}

impl Change<'_> {
    pub async fn unusual_of(&mut self, sender: &str) -> Result<Vec<Finding>> {
        let query = sqlx::query_as(OF_SENDER).bind(self.key.of_sender(sender));
        unseal(self.key, "unusual", query.fetch_all(&mut *self.transaction).await?)
    }

    pub async fn open_unusual(&mut self, id: &str) -> Result<Option<Finding>> {
        let query = sqlx::query_as("SELECT id, sealed FROM unusual WHERE id = $1 AND is_open = 1").bind(id);
        Ok(unseal(self.key, "unusual", query.fetch_all(&mut *self.transaction).await?)?.pop())
    }

    /// In place of any with its id.
    pub async fn put_unusual(&mut self, finding: &Finding) -> Result<()> {
        sqlx::query(
            "INSERT INTO unusual (id, sender_key, is_open, kept_at, sealed) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (id) DO UPDATE SET is_open = excluded.is_open, sealed = excluded.sealed",
        )
        .bind(&finding.id)
        .bind(self.key.of_sender(&finding.sender))
        .bind(i64::from(finding.closed.is_none()))
        .bind(Timestamp::now().as_millisecond())
        .bind(self.key.seal(("unusual", &finding.id), finding)?)
        .execute(&mut *self.transaction)
        .await?;
        Ok(())
    }
}

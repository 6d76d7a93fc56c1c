//! The daemons that share the database, and whether this one can reach it.

use std::time::Duration;

use jiff::Timestamp;
use sqlx::{AnyConnection, Connection};
use tokio::time::timeout;

use super::{Error, Result, Store, time};

/// A database that is silent for this long counts as down.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);

/// What a running daemon says of itself.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Host {
    /// The machine, and the socket on it.
    pub name: String,
    pub key_id: String,
    pub revision: String,
    pub monitor: bool,
}

/// How much is in hand, and since when.
#[derive(Debug, Default, Clone, Copy)]
pub struct Backlog {
    pub count: i64,
    pub oldest: Option<Timestamp>,
}

impl Store {
    /// Whether the database answers, and has our tables and our key. `kept` saves connecting anew each time.
    pub async fn probe(&self, kept: &mut Option<AnyConnection>) -> Result<()> {
        let ask = async {
            if let Some(connection) = kept
                && connection.ping().await.is_err()
            {
                *kept = None;
            }
            let mut connection = match kept.take() {
                Some(connection) => connection,
                None => self.prepare().await?,
            };
            let key_id: String =
                sqlx::query_scalar("SELECT key_id FROM record_head").fetch_one(&mut connection).await?;
            *kept = Some(connection);
            self.key.check_id(&key_id)
        };
        let answer = timeout(PATIENCE, ask).await.unwrap_or_else(|_| {
            *kept = None;
            Err(Error::Silent)
        });
        self.down.send_replace(answer.is_err());
        answer
    }

    /// Whether the last probe failed.
    pub fn is_down(&self) -> bool {
        *self.down.borrow()
    }

    /// Returns once the last probe has failed, so that nobody need wait for a database that is known to be down.
    pub async fn gone_down(&self) {
        // The sender is part of `self`, so the channel cannot close.
        let _ = self.down.subscribe().wait_for(|down| *down).await;
    }

    /// Lists `host` until `due`.
    pub async fn announce(&self, host: &Host, due: Timestamp) -> Result<()> {
        sqlx::query(
            "INSERT INTO hosts (name, key_id, revision, monitor, due_at) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (name) DO UPDATE SET key_id = $2, revision = $3, monitor = $4, due_at = $5",
        )
        .bind(&host.name)
        .bind(&host.key_id)
        .bind(&host.revision)
        .bind(i64::from(host.monitor))
        .bind(due.as_millisecond())
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn hosts(&self, now: Timestamp) -> Result<Vec<Host>> {
        let query = sqlx::query_as("SELECT name, key_id, revision, monitor FROM hosts WHERE due_at > $1 ORDER BY name");
        let rows: Vec<(_, _, _, i64)> = query.bind(now.as_millisecond()).fetch_all(&self.pool).await?;
        let host = |(name, key_id, revision, monitor)| Host { name, key_id, revision, monitor: monitor != 0 };
        Ok(rows.into_iter().map(host).collect())
    }

    pub async fn waiting_backlog(&self) -> Result<Backlog> {
        self.backlog("SELECT COUNT(*), COALESCE(MIN(received_at), 0) FROM held WHERE state = 'waiting'").await
    }

    pub async fn outbox_backlog(&self) -> Result<Backlog> {
        self.backlog("SELECT COUNT(*), COALESCE(MIN(queued_at), 0) FROM outbox").await
    }

    async fn backlog(&self, sql: &'static str) -> Result<Backlog> {
        let (count, oldest) = sqlx::query_as(sql).fetch_one(&self.pool).await?;
        Ok(Backlog { count, oldest: (count > 0).then(|| time(oldest)).transpose()? })
    }
}

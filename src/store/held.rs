//! Stopped messages: their state, what is known of each, and their bytes.

use std::sync::Arc;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Change, Key, Result, Store, named, time};
use crate::policy::Verdict;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Waiting,
    /// In the outbox
    Releasing,
    /// Accepted by the relay
    Released,
    Discarded,
    /// Waited too long, but can still be released
    Expired,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Releasing => "releasing",
            Self::Released => "released",
            Self::Discarded => "discarded",
            Self::Expired => "expired",
        }
    }
}

/// A stopped message. `case` is stored sealed.
#[derive(Debug, Clone, PartialEq)]
pub struct Held<C> {
    pub id: String,
    pub state: State,
    pub verdict: Verdict,
    pub received: Timestamp,
    /// When it expires or, once settled, is deleted.
    pub due: Timestamp,
    pub case: C,
}

type Row = (String, String, String, i64, i64, Vec<u8>);

macro_rules! select {
    ($rest:literal) => {
        sqlx::query_as::<_, Row>(concat!("SELECT id, state, verdict, received_at, due_at, sealed FROM held ", $rest))
    };
}

pub(super) fn unseal<C: DeserializeOwned>(
    key: &Key,
    (id, state, verdict, received, due, sealed): Row,
) -> Result<Held<C>> {
    let case = key.open(("held", &id), sealed)?;
    Ok(Held { id, state: named(&state)?, verdict: named(&verdict)?, received: time(received)?, due: time(due)?, case })
}

impl Store {
    /// Oldest first.
    pub async fn all_held<C: DeserializeOwned>(&self, state: State) -> Result<Vec<Held<C>>> {
        let rows =
            select!("WHERE state = $1 ORDER BY received_at, id").bind(state.name()).fetch_all(&self.pool).await?;
        rows.into_iter().map(|row| unseal(&self.key, row)).collect()
    }

    pub async fn held<C: DeserializeOwned>(&self, id: &str) -> Result<Option<Held<C>>> {
        let row = select!("WHERE id = $1").bind(id).fetch_optional(&self.pool).await?;
        row.map(|row| unseal(&self.key, row)).transpose()
    }

    pub async fn content(&self, id: &str) -> Result<Vec<u8>> {
        let query = sqlx::query_scalar("SELECT sealed FROM held_content WHERE id = $1").bind(id);
        self.open_aside("held_content", id, query.fetch_one(&self.pool).await?).await
    }

    /// On a thread of its own, as a whole message may be large.
    pub(super) async fn open_aside(&self, table: &'static str, id: &str, sealed: Vec<u8>) -> Result<Vec<u8>> {
        let (key, id) = (Arc::clone(&self.key), id.to_owned());
        let opening = tokio::task::spawn_blocking(move || key.open_bytes((table, &id), sealed));
        opening.await.map_err(|error| sqlx::Error::Io(error.into()))?
    }

    pub async fn overdue(&self, now: Timestamp) -> Result<Vec<String>> {
        let query = sqlx::query_scalar("SELECT id FROM held WHERE state = 'waiting' AND due_at <= $1");
        Ok(query.bind(now.as_millisecond()).fetch_all(&self.pool).await?)
    }
}

impl Change<'_> {
    pub async fn held<C: DeserializeOwned>(&mut self, id: &str) -> Result<Option<Held<C>>> {
        let row = select!("WHERE id = $1").bind(id).fetch_optional(&mut *self.transaction).await?;
        row.map(|row| unseal(self.key, row)).transpose()
    }

    /// The id of the waiting message that has this identity.
    pub async fn waiting_twin(&mut self, identity: &[u8]) -> Result<Option<String>> {
        let query = sqlx::query_scalar("SELECT id FROM held WHERE resend_key = $1 AND state = 'waiting'");
        Ok(query.bind(self.key.index("resend", identity)).fetch_optional(&mut *self.transaction).await?)
    }

    pub async fn add_held(
        &mut self,
        held: &Held<impl Serialize>,
        sender: &str,
        identity: &[u8],
        content: &[u8],
    ) -> Result<()> {
        sqlx::query(
            "INSERT INTO held (id, state, verdict, received_at, due_at, resend_key, sender_key, sealed)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
        )
        .bind(&held.id)
        .bind(held.state.name())
        .bind(held.verdict.name())
        .bind(held.received.as_millisecond())
        .bind(held.due.as_millisecond())
        .bind(self.key.index("resend", identity))
        .bind(self.key.index("sender", sender.to_lowercase()))
        .bind(self.key.seal(("held", &held.id), &held.case)?)
        .execute(&mut *self.transaction)
        .await?;
        let sealed = self.key.seal_bytes(("held_content", &held.id), content)?;
        let query = sqlx::query("INSERT INTO held_content (id, sealed) VALUES ($1, $2)").bind(&held.id).bind(sealed);
        query.execute(&mut *self.transaction).await?;
        Ok(())
    }

    pub async fn update_held(&mut self, held: &Held<impl Serialize>) -> Result<()> {
        sqlx::query("UPDATE held SET state = $1, verdict = $2, due_at = $3, sealed = $4 WHERE id = $5")
            .bind(held.state.name())
            .bind(held.verdict.name())
            .bind(held.due.as_millisecond())
            .bind(self.key.seal(("held", &held.id), &held.case)?)
            .bind(&held.id)
            .execute(&mut *self.transaction)
            .await?;
        Ok(())
    }
}

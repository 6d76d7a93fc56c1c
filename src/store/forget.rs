//! Deleting: what has had its time, and what is kept about one person.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Deserialize;
use sqlx::{AnyExecutor, AssertSqlSafe};

use super::tables::{End, TABLES};
use super::{Change, Key, Result, Store};

/// So many entries of the record go in one change, which mail that must wait has to queue behind.
const AT_ONCE: i64 = 2000;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Erased {
    pub disclosures: u64,
    pub messages: u64,
    /// Mail that is not settled. It stays, and so does its part of the record, by which it is found again.
    pub unsettled: BTreeSet<String>,
}

/// The id and state of each stopped message that is from this name or about it.
async fn stopped_mail(database: impl AnyExecutor<'_>, key: &Key, name: &str) -> Result<Vec<(String, String)>> {
    let query = sqlx::query_as(
        "SELECT id, state FROM held WHERE sender_key = $1
         UNION SELECT held_id, COALESCE(state, '')
         FROM disclosures JOIN record USING (seq) LEFT JOIN held ON id = held_id WHERE owner_key = $2",
    );
    let query = query.bind(key.index("sender", name.to_lowercase())).bind(key.index("owner", name));
    Ok(query.fetch_all(database).await?)
}

impl Store {
    /// The ids of the stopped messages that are from or about the person who has these `names`.
    pub async fn stopped_mail_of(&self, names: &BTreeSet<String>) -> Result<BTreeSet<String>> {
        let mut ids = BTreeSet::new();
        for name in names {
            ids.extend(stopped_mail(&self.pool, &self.key, name).await?.into_iter().map(|(id, _)| id));
        }
        Ok(ids)
    }

    /// Deletes the rows whose time is up.
    pub async fn purge(&self, now: Timestamp) -> Result<()> {
        for table in TABLES {
            if let End::When(condition) = table.end {
                let query = sqlx::query(AssertSqlSafe(format!("DELETE FROM {} WHERE {condition}", table.name)));
                query.bind(now.as_millisecond()).execute(&self.pool).await?;
            }
        }
        Ok(())
    }

    /// Deletes some of the record's start, up to the first entry that is not older than `before`. The head keeps the
    /// last link that went, so that what is left can still be checked.
    pub async fn shorten_record(&self, before: Timestamp) -> Result<()> {
        let query = sqlx::query_scalar(
            "SELECT COALESCE(MIN(CASE WHEN at >= $1 THEN seq - 1 END), MAX(seq), 0)
             FROM (SELECT seq, at FROM record ORDER BY seq LIMIT $2) AS oldest",
        );
        let last: i64 = query.bind(before.as_millisecond()).bind(AT_ONCE).fetch_one(&self.pool).await?;
        let query = sqlx::query_scalar("SELECT link FROM record WHERE seq = $1").bind(last);
        let Some(link): Option<Vec<u8>> = query.fetch_optional(&self.pool).await? else { return Ok(()) };
        let mut change = self.change().await?;
        let query = sqlx::query("UPDATE record_head SET start_seq = $1, start_link = $2 WHERE start_seq < $1");
        query.bind(last).bind(link).execute(&mut *change.transaction).await?;
        for table in TABLES.iter().filter(|table| matches!(table.end, End::WithRecord)) {
            let query = sqlx::query(AssertSqlSafe(format!("DELETE FROM {} WHERE seq <= $1", table.name)));
            query.bind(last).execute(&mut *change.transaction).await?;
        }
        change.commit().await
    }
}

impl Change<'_> {
    /// Erases what the record and their own history say about the person who has these `names` (an id and addresses), and the settled mail
    /// that is about them or from them.
    pub async fn erase(&mut self, names: &BTreeSet<String>) -> Result<Erased> {
        let (mut erased, mut settled) = (Erased::default(), BTreeSet::new());
        for name in names {
            self.erase_history(name).await?;
            let owner = self.key.index("owner", name);
            for (id, state) in stopped_mail(&mut *self.transaction, self.key, name).await? {
                let is_open = matches!(state.as_str(), "waiting" | "releasing");
                if is_open { &mut erased.unsettled } else { &mut settled }.insert(id);
            }
            let query = sqlx::query(
                "DELETE FROM disclosures WHERE owner_key = $1 AND NOT EXISTS (
                 SELECT 1 FROM record JOIN held ON id = held_id
                 WHERE record.seq = disclosures.seq AND state IN ('waiting', 'releasing'))",
            );
            erased.disclosures += query.bind(&owner).execute(&mut *self.transaction).await?.rows_affected();
        }
        for id in &settled {
            let query = sqlx::query("DELETE FROM held WHERE id = $1").bind(id);
            erased.messages += query.execute(&mut *self.transaction).await?.rows_affected();
        }
        self.erase_confirmations(&settled).await?;
        erased.messages += self.erase_audit_items(names, &settled).await?;
        Ok(erased)
    }

    /// They name their message only under the seal, but are a month's releases at most.
    async fn erase_confirmations(&mut self, held_ids: &BTreeSet<String>) -> Result<()> {
        #[derive(Deserialize)]
        struct Of {
            held_id: String,
        }
        let query = sqlx::query_as("SELECT id, sealed FROM confirmations");
        let rows: Vec<(String, Vec<u8>)> = query.fetch_all(&mut *self.transaction).await?;
        for (id, sealed) in rows {
            if held_ids.contains(&self.key.open::<Of>(("confirmations", &id), sealed)?.held_id) {
                sqlx::query("DELETE FROM confirmations WHERE id = $1").bind(id).execute(&mut *self.transaction).await?;
            }
        }
        Ok(())
    }
}

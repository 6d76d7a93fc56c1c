//! Audit cycles, and the sample of delivered mail that belongs to each.

use std::collections::BTreeSet;

use jiff::Timestamp;
use sqlx::{Any, Executor};

use super::{Change, Key, Result, Store};
use crate::audit::{Cycle, Item, Type};

/// Newest first.
async fn cycles(from: impl Executor<'_, Database = Any>, key: &Key, most: u16) -> Result<Vec<Cycle>> {
    let query = sqlx::query_as("SELECT number, sealed FROM audit_cycles ORDER BY number DESC LIMIT $1");
    let rows: Vec<(i64, Vec<u8>)> = query.bind(i64::from(most)).fetch_all(from).await?;
    rows.into_iter().map(|(number, sealed)| key.open(("audit_cycles", &number.to_string()), sealed)).collect()
}

/// Those of one cycle or of all, oldest first.
async fn items(from: impl Executor<'_, Database = Any>, key: &Key, cycle: Option<i64>) -> Result<Vec<Item>> {
    let query = sqlx::query_as("SELECT id, sealed FROM audit_items WHERE cycle BETWEEN $1 AND $2");
    let rows: Vec<(String, Vec<u8>)> =
        query.bind(cycle.unwrap_or(0)).bind(cycle.unwrap_or(i64::MAX)).fetch_all(from).await?;
    let items = rows.into_iter().map(|(id, sealed)| key.open(("audit_items", &id), sealed));
    let mut items = items.collect::<Result<Vec<Item>>>()?;
    items.sort_by_key(|item| item.delivered);
    Ok(items)
}

impl Store {
    pub async fn audit_cycles(&self, most: u16) -> Result<Vec<Cycle>> {
        cycles(&self.pool, &self.key, most).await
    }

    pub async fn audit_items(&self, cycle: i64) -> Result<Vec<Item>> {
        items(&self.pool, &self.key, Some(cycle)).await
    }

    pub async fn audit_content(&self, id: &str) -> Result<Vec<u8>> {
        let query = sqlx::query_scalar("SELECT sealed FROM audit_content WHERE id = $1").bind(id);
        self.open_aside("audit_content", id, query.fetch_one(&self.pool).await?).await
    }
}

impl Change<'_> {
    pub async fn audit_cycles(&mut self, most: u16) -> Result<Vec<Cycle>> {
        cycles(&mut *self.transaction, self.key, most).await
    }

    pub async fn put_audit_cycle(&mut self, cycle: &Cycle, kept_until: Option<Timestamp>) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO audit_cycles (number, due_at, sealed) VALUES ($1, $2, $3)
             ON CONFLICT (number) DO UPDATE SET due_at = excluded.due_at, sealed = excluded.sealed",
        );
        let query = query.bind(cycle.number).bind(kept_until.map_or(i64::MAX, Timestamp::as_millisecond));
        let sealed = self.key.seal(("audit_cycles", &cycle.number.to_string()), cycle)?;
        query.bind(sealed).execute(&mut *self.transaction).await?;
        Ok(())
    }

    pub async fn audit_items(&mut self, cycle: i64) -> Result<Vec<Item>> {
        items(&mut *self.transaction, self.key, Some(cycle)).await
    }

    /// Those of one type's sample, lowest first.
    pub async fn audit_tickets(&mut self, cycle: i64, of: &Type) -> Result<Vec<i64>> {
        let query =
            sqlx::query_scalar("SELECT ticket FROM audit_items WHERE cycle = $1 AND type_key = $2 ORDER BY ticket");
        Ok(query.bind(cycle).bind(self.type_key(of)).fetch_all(&mut *self.transaction).await?)
    }

    /// How much content is kept, for all cycles.
    pub async fn audit_bytes(&mut self) -> Result<usize> {
        let query = sqlx::query_scalar("SELECT CAST(COALESCE(SUM(size), 0) AS BIGINT) FROM audit_items");
        let bytes: i64 = query.fetch_one(&mut *self.transaction).await?;
        Ok(bytes as usize)
    }

    pub async fn add_audit_item(&mut self, cycle: i64, ticket: i64, item: &Item, content: &[u8]) -> Result<()> {
        sqlx::query(
            "INSERT INTO audit_items (id, cycle, type_key, ticket, size, sealed) VALUES ($1, $2, $3, $4, $5, $6)",
        )
        .bind(&item.id)
        .bind(cycle)
        .bind(self.type_key(&item.of))
        .bind(ticket)
        .bind(content.len() as i64)
        .bind(self.key.seal(("audit_items", &item.id), item)?)
        .execute(&mut *self.transaction)
        .await?;
        let query = sqlx::query("INSERT INTO audit_content (id, sealed) VALUES ($1, $2)").bind(&item.id);
        query.bind(self.key.seal_bytes(("audit_content", &item.id), content)?).execute(&mut *self.transaction).await?;
        Ok(())
    }

    pub async fn update_audit_item(&mut self, item: &Item) -> Result<()> {
        let query = sqlx::query("UPDATE audit_items SET sealed = $1 WHERE id = $2");
        let query = query.bind(self.key.seal(("audit_items", &item.id), item)?).bind(&item.id);
        query.execute(&mut *self.transaction).await?;
        Ok(())
    }

    /// Deletes the messages of a type that have this ticket or a higher one.
    pub async fn drop_audit_items(&mut self, cycle: i64, of: &Type, ticket: i64) -> Result<()> {
        let query = sqlx::query("DELETE FROM audit_items WHERE cycle = $1 AND type_key = $2 AND ticket >= $3");
        query.bind(cycle).bind(self.type_key(of)).bind(ticket).execute(&mut *self.transaction).await?;
        Ok(())
    }

    /// Deletes those that are from or about one of `names`, or are copies of these stopped messages. Gives how many.
    pub(super) async fn erase_audit_items(&mut self, names: &BTreeSet<String>, held: &BTreeSet<String>) -> Result<u64> {
        let mut erased = 0;
        for item in items(&mut *self.transaction, self.key, None).await? {
            let is_theirs = names.iter().any(|name| name.eq_ignore_ascii_case(&item.envelope.sender));
            if is_theirs || !item.owners.is_disjoint(names) || held.contains(&item.held_id) {
                let query = sqlx::query("DELETE FROM audit_items WHERE id = $1").bind(&item.id);
                erased += query.execute(&mut *self.transaction).await?.rows_affected();
            }
        }
        Ok(erased)
    }

    fn type_key(&self, of: &Type) -> Vec<u8> {
        self.key.index("audit type", of.name())
    }
}

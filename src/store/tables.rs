//! Every table, and copying them all: the one step behind backup, restore, moving to PostgreSQL and changing the key.

use futures_util::TryStreamExt;
use sqlx::any::{AnyRow, AnyTypeInfoKind};
use sqlx::{Any, AssertSqlSafe, Column, Connection, Database, Row, ValueRef};

use super::{Change, Error, Key, Result, Store, history};

/// Rows are inserted together up to this many bytes.
const BATCH_BYTES: usize = 1 << 20;

/// A table. Its `sealed` column is encrypted for its place, and each column that ends in `_key` is a keyed hash.
pub(super) struct Table {
    pub name: &'static str,
    /// The column that names a row's place.
    place: &'static str,
    pub end: End,
}

/// How a row comes to be deleted.
#[derive(Clone, Copy)]
pub(super) enum End {
    /// When this condition holds, with the time for `$1`.
    When(&'static str),
    /// With the part of the record that is past `store.record_days`.
    WithRecord,
    /// By the code that uses it, or with the row that it refers to.
    Otherwise,
}

const DUE: End = End::When("due_at <= $1");

/// Each comes after those that it refers to.
pub(super) const TABLES: &[Table] = &[
    Table {
        name: "held",
        place: "id",
        end: End::When("state IN ('released', 'discarded', 'expired') AND due_at <= $1"),
    },
    Table { name: "held_content", place: "id", end: End::Otherwise },
    Table { name: "outbox", place: "id", end: End::Otherwise },
    Table { name: "passes", place: "id", end: DUE },
    Table { name: "record", place: "seq", end: End::WithRecord },
    Table { name: "disclosures", place: "seq", end: End::WithRecord },
    Table { name: "record_head", place: "seq", end: End::Otherwise },
    Table { name: "sent", place: "id", end: End::Otherwise },
    Table { name: "exposures", place: "id", end: End::Otherwise },
    Table { name: "unjudged", place: "id", end: End::Otherwise },
    Table { name: "unusual", place: "id", end: End::Otherwise },
    Table { name: "hosts", place: "name", end: DUE },
    Table { name: "tickets", place: "id", end: DUE },
    Table { name: "tallies", place: "day", end: End::Otherwise },
    Table { name: "marks", place: "id", end: End::Otherwise },
    Table { name: "editions", place: "number", end: End::Otherwise },
    Table { name: "rounds", place: "name", end: End::Otherwise },
    Table { name: "news", place: "id", end: End::Otherwise },
    Table { name: "invitations", place: "id", end: DUE },
    Table { name: "confirmations", place: "id", end: DUE },
    Table { name: "topics", place: "id", end: End::Otherwise },
    Table { name: "topic_evidence", place: "id", end: End::Otherwise },
    Table { name: "topic_mail", place: "seq", end: End::WithRecord },
    Table { name: "audit_cycles", place: "number", end: DUE },
    Table { name: "audit_items", place: "id", end: End::Otherwise },
    Table { name: "audit_content", place: "id", end: End::Otherwise },
];

pub(super) enum Value {
    Integer(i64),
    Text(String),
    Bytes(Vec<u8>),
}

impl Value {
    fn of(row: &AnyRow, column: usize) -> Result<Self> {
        Ok(match row.try_get_raw(column)?.type_info().kind() {
            AnyTypeInfoKind::Blob => Self::Bytes(row.try_get(column)?),
            AnyTypeInfoKind::Text => Self::Text(row.try_get(column)?),
            _ => Self::Integer(row.try_get(column)?),
        })
    }
}

impl Table {
    /// The row as a holder of `new` would have stored it. Opening it also shows that it is whole.
    fn carry(&self, row: &AnyRow, old: &Key, new: &Key) -> Result<Vec<Value>> {
        let place = match self.name {
            "record" => history::place(row.try_get(self.place)?, row.try_get("link")?),
            _ => row.try_get(self.place).or_else(|_| row.try_get(self.place).map(|seq: i64| seq.to_string()))?,
        };
        let place = (self.name, place.as_str());
        let carry = |column: &<Any as Database>::Column| {
            Ok(match (column.name(), Value::of(row, column.ordinal())?) {
                ("sealed", Value::Bytes(sealed)) => {
                    Value::Bytes(new.seal_bytes(place, &old.open_bytes(place, sealed)?)?)
                }
                (name, Value::Bytes(index)) if name.ends_with("_key") => Value::Bytes(new.index_after(old, index)),
                (_, value) => value,
            })
        };
        row.columns().iter().map(carry).collect()
    }
}

impl Store {
    /// Copies all of `source`, as it stands at one moment, into this database, which must be unused. Gives the rows.
    pub async fn fill_from(&self, source: &Store) -> Result<u64> {
        let mut change = self.change().await?;
        // A daemon that has only been started leaves nothing worth keeping.
        let query = sqlx::query("SELECT seq FROM record WHERE kind = 'screened' UNION ALL SELECT 0 FROM held LIMIT 1");
        if query.fetch_optional(&mut *change.transaction).await?.is_some() {
            return Err(Error::InUse);
        }
        let rows = change.replace_all(source, &self.key).await?;
        change.commit().await.map(|()| rows)
    }

    /// Seals and hashes everything anew for `new`, which follows this store's key. It is all done, or none of it.
    pub async fn change_key(&self, new: &Key) -> Result<u64> {
        let mut change = self.change().await?;
        let rows = change.replace_all(self, new).await?;
        change.commit().await.map(|()| rows)
    }
}

impl Change<'_> {
    /// `source` is read on a connection of its own, so it may be the database that is being changed.
    async fn replace_all(&mut self, source: &Store, key: &Key) -> Result<u64> {
        if !key.is_or_follows(&source.key) {
            return Err(Error::WrongKey { ours: key.id(), stored: source.key.id() });
        }
        for table in TABLES.iter().rev() {
            sqlx::query(AssertSqlSafe(format!("DELETE FROM {}", table.name))).execute(&mut *self.transaction).await?;
        }
        // Only now, as PostgreSQL would end a transaction that stood idle through a long delete.
        let mut connection = source.database.connect().await?;
        let begin = if source.database.is_postgres { "BEGIN ISOLATION LEVEL REPEATABLE READ" } else { "BEGIN" };
        let mut moment = connection.begin_with(begin).await?;
        let mut count = 0;
        for table in TABLES {
            let mut rows = sqlx::query(AssertSqlSafe(format!("SELECT * FROM {}", table.name))).fetch(&mut *moment);
            let (mut columns, mut batch, mut bytes) = (String::new(), Vec::new(), 0);
            while let Some(row) = rows.try_next().await? {
                if columns.is_empty() {
                    columns = row.columns().iter().map(Column::name).collect::<Vec<_>>().join(", ");
                }
                let values = table.carry(&row, &source.key, key)?;
                bytes +=
                    values.iter().map(|value| if let Value::Bytes(it) = value { it.len() } else { 32 }).sum::<usize>();
                batch.push(values);
                count += 1;
                if bytes > BATCH_BYTES {
                    self.insert(table.name, &columns, std::mem::take(&mut batch)).await?;
                    bytes = 0;
                }
            }
            self.insert(table.name, &columns, batch).await?;
        }
        sqlx::query("UPDATE record_head SET key_id = $1").bind(key.id()).execute(&mut *self.transaction).await?;
        moment.rollback().await?;
        connection.close().await?;
        Ok(count)
    }

    /// Many rows to a statement, as each statement is a round trip. Powers of two keep the prepared statements few.
    pub(super) async fn insert(
        &mut self,
        table: &str,
        columns: &str,
        rows: Vec<impl IntoIterator<Item = Value>>,
    ) -> Result<()> {
        let (mut rows, width) = (rows.into_iter(), columns.split(',').count());
        while let Some(log) = rows.len().min(32).checked_ilog2() {
            let tuple = |row: usize| {
                (1..=width).map(|column| format!("${}", row * width + column)).collect::<Vec<_>>().join(",")
            };
            let tuples = (0..1 << log).map(tuple).collect::<Vec<_>>().join("),(");
            let mut query = sqlx::query(AssertSqlSafe(format!("INSERT INTO {table} ({columns}) VALUES ({tuples})")));
            for value in rows.by_ref().take(1 << log).flatten() {
                query = match value {
                    Value::Integer(number) => query.bind(number),
                    Value::Text(text) => query.bind(text),
                    Value::Bytes(bytes) => query.bind(bytes),
                };
            }
            query.execute(&mut *self.transaction).await?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::store::tests::scratch;

    #[tokio::test]
    async fn every_table_is_listed_and_every_column_can_be_carried_to_a_new_key() {
        let (store, _folder) = scratch().await;
        let sql =
            "SELECT t.name, c.name, c.type, c.\"notnull\" + c.pk FROM sqlite_schema t, pragma_table_info(t.name) c
                   WHERE t.type = 'table' AND t.name <> '_sqlx_migrations'";
        let columns: Vec<(String, String, String, i64)> = sqlx::query_as(sql).fetch_all(&store.pool).await.unwrap();
        let found: BTreeSet<_> = columns.iter().map(|(table, ..)| table.as_str()).collect();
        assert_eq!(found, TABLES.iter().map(|table| table.name).collect(), "add the table to TABLES");
        for table in TABLES {
            assert!(columns.iter().any(|(name, column, ..)| name == table.name && column == table.place));
        }
        let needs_no_key = ["commitments", "link", "start_link"];
        for (table, column, kind, required) in &columns {
            assert!(["BIGINT", "TEXT", "BLOB"].contains(&kind.as_str()) && *required > 0, "{table}.{column}");
            let is_known = column == "sealed" || column.ends_with("_key") || needs_no_key.contains(&column.as_str());
            assert_eq!(kind == "BLOB", is_known, "a new key would miss {table}.{column}");
        }
    }
}

//! The database: waiting mail, the outbox and the record. Whatever is private is sealed before it gets there.
//!
//! Every query is valid on both SQLite and PostgreSQL.

mod audits;
mod connect;
mod days;
mod editions;
mod forget;
mod held;
mod history;
mod hosts;
mod kept;
mod key;
mod marks;
mod outbox;
mod record;
mod rounds;
mod senders;
mod sent;
mod shelf;
mod tables;
mod tallies;
mod tickets;
mod topics;
mod unusual;
mod verify;

use std::io;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use connect::Database;
pub use connect::must_verify;
pub use days::Days;
pub use editions::Edition;
pub use forget::Erased;
pub use held::{Held, State};
pub use history::Lookup;
pub use hosts::{Backlog, Host};
use jiff::Timestamp;
pub use kept::Kept;
pub use key::{Key, random};
pub use marks::{Mark, Truth};
pub use outbox::{Claim, Pass};
pub use record::{Detail, Disclosure, Event, Kind};
pub use senders::Batch;
pub use sent::{Extent, Found, ROW_MESSAGES, SentRow, WEEK};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IntoDeserializer};
pub use shelf::Shelf;
use sqlx::sqlite::{SqliteConnectOptions, SqliteConnection};
use sqlx::{Any, AnyConnection, AnyPool, Connection, Transaction};
pub use tallies::{Tally, Topic};
pub use tickets::{Holder, Ticket};
use tokio::sync::{Mutex, MutexGuard, watch};
pub use topics::{TopicRow, topic_stamp};
pub use verify::{Anchor, Verified};

/// In order, and never edited once released. They suit PostgreSQL too, with `BYTEA` for `BLOB`.
const MIGRATIONS: &[(&str, &str)] = &[
    ("waiting mail", include_str!("migrations/0001_waiting_mail.sql")),
    ("console", include_str!("migrations/0002_console.sql")),
    ("senders", include_str!("migrations/0003_senders.sql")),
    ("topics", include_str!("migrations/0004_topics.sql")),
    ("history", include_str!("migrations/0005_history.sql")),
    ("audits", include_str!("migrations/0006_audits.sql")),
];

/// `[store]` in `tacit.toml`.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The SQLite file. Its folder holds this host's own state too, also beside PostgreSQL.
    pub database: PathBuf,
    pub postgres: Option<connect::Postgres>,
    pub key: PathBuf,
    pub record_days: NonZeroU16,
}

impl Default for Settings {
    fn default() -> Self {
        // Six years, which is as long as HIPAA lets a patient ask who was told what.
        let record_days = NonZeroU16::MIN.saturating_add(2191);
        Self { database: "state/tacit.db".into(), postgres: None, key: "tacit.key".into(), record_days }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", file.display())]
    File { file: PathBuf, cause: io::Error },
    #[error("{}:{}: not a key, which is 32 bytes in base64", .0.display(), .1)]
    NotAKey(PathBuf, usize),
    #[error("the database is sealed with key {stored}, but the key here is {ours}")]
    WrongKey { ours: String, stored: String },
    #[error("store.postgres.url is not of the form postgres://USER@HOST/DATABASE")]
    NotPostgres,
    #[error("{}: not a database of tacit's: {}", .0.display(), .1)]
    NotADatabase(PathBuf, String),
    #[error("the database does not answer")]
    Silent,
    #[error("the database is down, or has another key")]
    Down,
    #[error("the database is in use already, and only one that has seen no mail can be filled")]
    InUse,
    #[error("row {1} of {0} was sealed with another key")]
    OtherKey(String, String),
    #[error("row {1} of {0} is damaged")]
    Damaged(String, String),
    #[error("no random numbers: {0}")]
    Random(getrandom::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Database(#[from] sqlx::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

pub struct Store {
    database: Database,
    pool: AnyPool,
    down: watch::Sender<bool>,
    key: Arc<Key>,
    /// Changes wait here in turn, as SQLite's own lock is neither fair nor quick to wake.
    turn: Mutex<()>,
}

/// A transaction. Only one runs at a time, across all hosts, so what it reads stays true until it ends.
pub struct Change<'a> {
    transaction: Transaction<'static, Any>,
    key: &'a Arc<Key>,
    head: record::Head,
    _turn: MutexGuard<'a, ()>,
}

impl Store {
    /// Does not reach for the database yet. Relative paths start at `folder`.
    pub fn new(settings: &Settings, folder: &Path) -> Result<Self> {
        let (store, file) = (Self::unconnected(settings, folder)?, folder.join(&settings.database));
        connect::make_folder(&file).map_err(|cause| Error::File { file, cause })?;
        Ok(store)
    }

    fn unconnected(settings: &Settings, folder: &Path) -> Result<Self> {
        let key = Arc::new(Key::load(&folder.join(&settings.key))?);
        let database = match &settings.postgres {
            Some(postgres) => Database::postgres(postgres, folder)?,
            None => Database::sqlite(&folder.join(&settings.database))?,
        };
        Ok(Self { pool: database.pool(), database, down: watch::Sender::default(), key, turn: Mutex::default() })
    }

    /// Creates the database or brings it up to date, and checks that it has our key.
    pub async fn open(settings: &Settings, folder: &Path) -> Result<Self> {
        let (store, mut connection) = (Self::new(settings, folder)?, None);
        let answer = store.probe(&mut connection).await;
        if let Some(connection) = connection {
            connection.close().await?;
        }
        match answer {
            Err(Error::Database(cause)) if settings.postgres.is_none() => {
                Err(Error::File { file: folder.join(&settings.database), cause: io::Error::other(cause) })
            }
            answer => answer.map(|()| store),
        }
    }

    /// The same, but it makes no tables in a file that is not tacit's.
    pub async fn open_existing(settings: &Settings, folder: &Path) -> Result<Self> {
        let file = folder.join(&settings.database);
        let look = async {
            let options = SqliteConnectOptions::new().filename(&file).read_only(true);
            let mut connection = SqliteConnection::connect_with(&options).await?;
            sqlx::query("SELECT seq FROM record_head").fetch_one(&mut connection).await?;
            connection.close().await
        };
        look.await.map_err(|cause| Error::NotADatabase(file.clone(), cause.to_string()))?;
        Self::open(settings, folder).await
    }

    /// For a command that changes nothing: it makes no file and no table, and gives none where there are none yet.
    pub async fn open_to_read(settings: &Settings, folder: &Path) -> Result<Option<Self>> {
        if settings.postgres.is_none() && folder.join(&settings.database).try_exists().is_ok_and(|exists| !exists) {
            return Ok(None);
        }
        let store = Self::unconnected(settings, folder)?;
        let key_id = tokio::time::timeout(hosts::PATIENCE, store.database.key_id()).await.or(Err(Error::Silent))??;
        key_id.map(|id| store.key.check_id(&id).map(|()| store)).transpose()
    }

    async fn prepare(&self) -> Result<AnyConnection> {
        let mut connection = self.database.connect().await?;
        self.database.migrate(&mut connection).await?;
        Ok(connection)
    }

    /// Leaves all of a SQLite database in its one file, and nothing that was deleted in its journal.
    pub async fn close(self) -> Result<()> {
        if !self.database.is_postgres {
            sqlx::query("PRAGMA wal_checkpoint(TRUNCATE)").fetch_all(&self.pool).await?;
        }
        self.pool.close().await;
        Ok(())
    }

    pub fn key(&self) -> &Key {
        &self.key
    }

    pub async fn change(&self) -> Result<Change<'_>> {
        let turn = self.turn.lock().await;
        if self.is_down() {
            return Err(Error::Down);
        }
        let mut transaction = self.pool.begin().await?;
        let head = record::Head::lock(&mut transaction, &self.key).await?;
        Ok(Change { transaction, key: &self.key, head, _turn: turn })
    }
}

impl Change<'_> {
    pub async fn commit(self) -> Result<()> {
        Ok(self.transaction.commit().await?)
    }
}

/// A random id that is easy to read out and to type.
pub fn new_id() -> Result<String> {
    Ok(key::random::<12>()?
        .map(|byte| char::from(b"0123456789abcdefghjkmnpqrstvwxyz"[usize::from(byte % 32)]))
        .iter()
        .collect())
}

fn time(milliseconds: i64) -> Result<Timestamp> {
    Timestamp::from_millisecond(milliseconds).map_err(|error| sqlx::Error::Decode(error.into()).into())
}

/// The variant of an enum that a text column names.
fn named<T: DeserializeOwned>(name: &str) -> Result<T> {
    T::deserialize(name.into_deserializer()).map_err(Error::Json)
}

#[cfg(test)]
pub(crate) mod tests {
    use tempfile::TempDir;

    use super::*;

    pub async fn scratch() -> (Store, TempDir) {
        let folder = TempDir::with_prefix("odd name?#%41").unwrap();
        std::fs::write(folder.path().join("tacit.key"), Key::generate().unwrap()).unwrap();
        (Store::open(&Settings::default(), folder.path()).await.unwrap(), folder)
    }
}

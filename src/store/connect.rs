//! Reaching the database, SQLite or PostgreSQL, and bringing its tables up to date.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io;
use std::net::IpAddr;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::postgres::PgConnectOptions;
use sqlx::{AnyConnection, AnyPool, AssertSqlSafe, ConnectOptions, Connection, Executor, SqlSafeStr};

use super::{Error, MIGRATIONS, Result};

/// A commit reaches the disk before it returns, because Postfix then drops its copy of the message.
/// What is erased, or sealed again under a new key, is overwritten. Each connection has a cache of its own, which any
/// other's write empties, so it is kept small.
const SQLITE_SETTINGS: &str = "PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
                               PRAGMA journal_size_limit = 8000000; PRAGMA secure_delete = ON; PRAGMA cache_size = -256";
/// The same for commits. A host that vanishes in the middle of a change loses its lock.
const POSTGRES_SETTINGS: &str = "
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
    SET idle_in_transaction_session_timeout = '20s'; SET default_transaction_isolation = 'read committed'";

/// `[store.postgres]` in `tacit.toml`.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Postgres {
    url: String,
    password_file: Option<PathBuf>,
    ca_file: Option<PathBuf>,
}

pub(super) struct Database {
    options: AnyConnectOptions,
    pub is_postgres: bool,
}

impl Database {
    pub fn sqlite(file: &Path) -> Result<Self> {
        let url = sqlite_url(file).map_err(|cause| Error::File { file: file.into(), cause })?;
        Ok(Self { options: url.parse()?, is_postgres: false })
    }

    pub fn postgres(settings: &Postgres, folder: &Path) -> Result<Self> {
        let mut options: AnyConnectOptions = settings.url.parse().map_err(|_| Error::NotPostgres)?;
        let url = &mut options.database_url;
        let server = PgConnectOptions::from_url(url).ok().filter(|_| matches!(url.scheme(), "postgres" | "postgresql"));
        let server = server.ok_or(Error::NotPostgres)?;
        if must_verify(&settings.url, server.get_host(), server.get_socket().is_some(), settings.ca_file.is_some()) {
            url.query_pairs_mut().append_pair("sslmode", "verify-full");
        }
        if let Some(file) = &settings.ca_file {
            url.query_pairs_mut().append_pair("sslrootcert", &folder.join(file).to_string_lossy());
        }
        if let Some(file) = settings.password_file.as_ref().map(|file| folder.join(file)) {
            let text = fs::read_to_string(&file).map_err(|cause| Error::File { file, cause })?;
            url.query_pairs_mut().append_pair("password", text.trim_end_matches(['\r', '\n']));
        }
        url.query_pairs_mut().append_pair("application_name", "tacit");
        Ok(Self { options, is_postgres: true })
    }

    fn settings(&self) -> &'static str {
        if self.is_postgres { POSTGRES_SETTINGS } else { SQLITE_SETTINGS }
    }

    /// Connects only when it is first used.
    pub fn pool(&self) -> AnyPool {
        sqlx::any::install_default_drivers();
        let settings = self.settings();
        AnyPoolOptions::new()
            // More than the tasks that may wait for SQLite's one writer, so that it can still read.
            .max_connections(8)
            .acquire_timeout(Duration::from_secs(20))
            // A server may have restarted meanwhile.
            .test_before_acquire(self.is_postgres)
            .after_connect(move |connection, _| Box::pin(async move { connection.execute(settings).await.map(drop) }))
            .connect_lazy_with(self.options.clone())
    }

    /// A connection outside the pool, which would retry in silence where this gives the cause.
    pub async fn connect(&self) -> Result<AnyConnection> {
        let mut connection = self.options.connect().await?;
        connection.execute(self.settings()).await?;
        Ok(connection)
    }

    /// The key that it is sealed with, unless it has no tables yet. Even a setting would write to an empty SQLite file.
    pub async fn key_id(&self) -> Result<Option<String>> {
        let tables = if self.is_postgres {
            "SELECT COUNT(to_regclass('record_head'))"
        } else {
            "SELECT COUNT(*) FROM sqlite_schema WHERE name = 'record_head'"
        };
        let (mut connection, mut id) = (self.options.connect().await?, None);
        if sqlx::query_scalar::<_, i64>(tables).fetch_one(&mut connection).await? > 0 {
            id = Some(sqlx::query_scalar("SELECT key_id FROM record_head").fetch_one(&mut connection).await?);
        }
        connection.close().await?;
        Ok(id)
    }

    pub async fn migrate(&self, connection: &mut AnyConnection) -> Result<()> {
        let blob = if self.is_postgres { "BYTEA" } else { "BLOB" };
        let migrations = (1..).zip(MIGRATIONS).map(|(version, (name, sql))| {
            let sql = AssertSqlSafe(sql.replace("BLOB", blob)).into_sql_str();
            Migration::new(version, name.to_string().into(), MigrationType::Simple, sql, false)
        });
        let migrator = Migrator::with_migrations(migrations.collect());
        Ok(migrator.run_direct(None, connection, false).await.map_err(sqlx::Error::from)?)
    }
}

/// Whether to insist on a valid certificate. The drivers' default is to go on without TLS, or with any certificate.
pub fn must_verify(url: &str, host: &str, has_socket: bool, has_ca: bool) -> bool {
    let is_loopback = host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback());
    let is_local = has_socket || is_loopback || host == "localhost" || host.starts_with('/');
    let chosen = ["sslmode=", "ssl-mode="].iter().any(|option| url.contains(option));
    !chosen && (has_ca || !is_local)
}

/// Makes the folder that holds `file`, for its owner alone.
pub(super) fn make_folder(file: &Path) -> io::Result<PathBuf> {
    let folder = std::path::absolute(file)?.parent().unwrap_or(Path::new("/")).to_owned();
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    Ok(folder)
}

/// Makes the file first, so that only its owner can read it. SQLite gives its journal the same rights.
fn sqlite_url(file: &Path) -> io::Result<String> {
    let file = std::path::absolute(file)?;
    // Closing a file drops the process's locks on it, so one that exists is left alone.
    if !file.exists() {
        let folder = fs::metadata(make_folder(&file)?)?;
        let new = OpenOptions::new().append(true).create(true).mode(0o600).open(&file)?;
        // What root creates in the daemon's folder, the daemon has to write.
        if rustix::process::geteuid().is_root() {
            fchown(new, Some(folder.uid()), Some(folder.gid()))?;
        }
    }
    let escaped = |&byte: &u8| if byte == b'/' { "/".into() } else { format!("%{byte:02x}") };
    Ok(format!("sqlite://{}", file.as_os_str().as_encoded_bytes().iter().map(escaped).collect::<String>()))
}

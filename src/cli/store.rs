//! `tacit store`: backup and restore, changing the key, and erasing one person.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf, absolute};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use super::{Outcome, Site, block_on, print, user};
use crate::config::Config;
use crate::disclosure::names;
use crate::notify::count;
use crate::screen::Snapshot;
use crate::store::{Erased, Error, Event, Key, Kind, Settings, Store};
use crate::topic::{Catalogue, Library};

/// Back up or restore the database, change its key, or erase one person's data
#[derive(Debug, clap::Args)]
pub struct Command {
    #[command(subcommand)]
    task: Task,
}

#[derive(Debug, clap::Subcommand)]
enum Task {
    /// Write the whole database, still encrypted, to a new file. tacit may be running
    Backup { file: PathBuf },
    /// Fill an unused database from a backup, or from the SQLite file that PostgreSQL replaces
    Restore {
        file: PathBuf,
        /// The key that the backup was made under, if it has been changed since
        #[arg(long, value_name = "FILE")]
        key: Option<PathBuf>,
    },
    /// Encrypt everything under a new key. Then copy the key to each host and restart tacit there
    RotateKey,
    /// Erase what is kept about one person, and the settled mail that is about them or from them
    Erase {
        /// Their id in the directory, or an address. For someone who has left the directory, give all that they had
        #[arg(required = true, value_name = "ID|ADDRESS")]
        names: Vec<String>,
    },
}

impl Command {
    pub fn run(self, site: &Site) -> Result<Outcome> {
        let config = site.config()?;
        match self.task {
            Task::Backup { file } => block_on(back_up(&config, &absolute(file)?))?,
            Task::Restore { file, key } => block_on(restore(&config, &file, key))?,
            Task::RotateKey => block_on(rotate_key(&config))?,
            Task::Erase { names } => return block_on(erase(&config, &all_names(&config, names)?)),
        }
        Ok(Outcome::Fine)
    }
}

async fn open(config: &Config) -> Result<Store, Error> {
    Store::open(&config.store, &config.folder).await
}

fn in_file(config: &Config, file: &Path) -> Result<Settings> {
    Ok(Settings { database: absolute(file)?, postgres: None, ..config.store.clone() })
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new("/"))
}

/// Gives `new` its name, which is then on the disk.
fn keep(new: NamedTempFile, file: &Path) -> Result<()> {
    new.as_file().sync_all()?;
    new.persist_noclobber(file).with_context(|| file.display().to_string())?;
    Ok(File::open(folder_of(file))?.sync_all()?)
}

async fn back_up(config: &Config, file: &Path) -> Result<()> {
    ensure!(!file.exists(), "{} exists already", file.display());
    let store = open(config).await?;
    let new = NamedTempFile::new_in(folder_of(file)).with_context(|| file.display().to_string())?;
    let copy = Store::open(&in_file(config, new.path())?, &config.folder).await?;
    let rows = copy.fill_from(&store).await;
    copy.close().await?;
    let rows = rows?;
    keep(new, file)?;
    let (file, key) = (file.display(), store.key().id());
    Ok(print(format!("Wrote {rows} rows to {file}. It can be read only with key {key}: keep that elsewhere.\n"))?)
}

async fn restore(config: &Config, file: &Path, key: Option<PathBuf>) -> Result<()> {
    let key = key.map_or(Ok(config.store.key.clone()), absolute)?;
    let backup = Store::open_existing(&Settings { key, ..in_file(config, file)? }, &config.folder).await;
    let store = open(config).await?;
    let rows = store.fill_from(&backup.context("the backup cannot be read")?).await?;
    Catalogue::fetch(&store).await?.keep_copy(config)?;
    Ok(print(format!("Restored {rows} rows from {}.\n", file.display()))?)
}

/// The new key is on the disk before anything is sealed with it, so a run that is cut short can be made again.
async fn rotate_key(config: &Config) -> Result<()> {
    let file = fs::canonicalize(config.folder.join(&config.store.key))?;
    let (old, next) = (Key::load(&file)?, file.with_added_extension("next"));
    let under_next = Settings { key: next.clone(), ..config.store.clone() };
    match open(config).await {
        Err(Error::WrongKey { .. }) if next.exists() => {}
        store => {
            let store = store?;
            if !next.exists() {
                write_key(&old.successor()?, &next, &fs::metadata(&file)?)
                    .with_context(|| next.display().to_string())?;
            }
            store.change_key(&Key::load(&next)?).await?;
        }
    }
    let store = Store::open(&under_next, &config.folder).await?;
    let retired = file.with_added_extension(old.id());
    if !retired.exists() {
        fs::hard_link(&file, &retired).with_context(|| retired.display().to_string())?;
    }
    fs::rename(&next, &file).with_context(|| file.display().to_string())?;
    let mut change = store.change().await?;
    change.record(&[Event::act(Kind::KeyChanged, &user(), None)]).await?;
    change.commit().await?;
    Catalogue::fetch(&store).await?.keep_copy(config)?;
    let id = store.key().id();
    store.close().await?;
    Ok(print(format!(
        "Everything is now under key {id}. Copy {} to each host and restart tacit: until then, mail that must wait \
         gets 451.\nOnly earlier backups need {}. Move it off this host.\n",
        file.display(),
        retired.display(),
    ))?)
}

fn write_key(text: &str, file: &Path, like: &fs::Metadata) -> Result<()> {
    let mut new = NamedTempFile::new_in(folder_of(file))?;
    fchown(&new, Some(like.uid()), Some(like.gid()))?;
    new.as_file().set_permissions(like.permissions())?;
    new.write_all(text.as_bytes())?;
    keep(new, file)
}

/// The names given, with the id and every address of whoever the directory knows by one of them.
fn all_names(config: &Config, given: Vec<String>) -> Result<BTreeSet<String>> {
    ensure!(given.iter().all(|name| !name.trim().is_empty()), "a name is empty");
    let directory = Snapshot::load(config)?.directory;
    Ok(given.iter().flat_map(|name| names(&directory, name)).collect())
}

async fn erase(config: &Config, names: &BTreeSet<String>) -> Result<Outcome> {
    let store = open(config).await?;
    crate::history::forget(&store, names).await?;
    let topics = Library { store: &store, config, actor: &user() }.forget(names).await?;
    Catalogue::fetch(&store).await?.keep_copy(config)?;
    let mut change = store.change().await?;
    let Erased { disclosures, messages, unsettled } = change.erase(names).await?;
    let done = format!("Erased {disclosures} disclosures and {messages} stored messages.");
    let mut event = Event::act(Kind::Erased, &user(), Some(done.clone()));
    event.detail.erased = disclosures;
    change.record(&[event]).await?;
    change.commit().await?;
    store.close().await?;
    print(done + "\n")?;
    if topics > 0 {
        print(format!("Took their messages out of {}.\n", count(topics, "topic")))?;
    }
    for id in &unsettled {
        print(format!("Message {id} is not settled. Release or discard it, then erase again.\n"))?;
    }
    Ok(if unsettled.is_empty() { Outcome::Fine } else { Outcome::Stopped })
}

//! All the topics at one moment. Each host keeps a sealed copy, so that screening needs no database.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Profile, Topic, Topics};
use crate::config::Config;
use crate::source::Problem;
use crate::store::{self, Kept, Store};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Catalogue {
    stamp: String,
    pub profiles: Vec<Profile>,
}

fn copy(config: &Config) -> Kept<'_> {
    Kept { config, name: "topics", part: "profiles" }
}

impl Catalogue {
    pub async fn fetch(store: &Store) -> store::Result<Self> {
        let topics: Vec<Topic> = store.topics().await?;
        let stamp = store::topic_stamp(topics.iter().map(|topic| topic.version.as_str()));
        let mut profiles: Vec<_> = topics.into_iter().map(|topic| topic.profile).collect();
        profiles.sort_by_key(|profile| profile.name.as_str().to_lowercase());
        Ok(Self { stamp, profiles })
    }

    pub fn file(config: &Config) -> PathBuf {
        copy(config).file()
    }

    pub fn keep_copy(&self, config: &Config) -> Result<()> {
        if self.profiles.is_empty() { copy(config).remove() } else { copy(config).write(postcard::to_stdvec(self)?) }
    }

    /// As this host last saw them. Someone who may not look into the daemon's folder sees none.
    pub fn from_copy(config: &Config) -> Result<Self, Problem> {
        let file = Self::file(config);
        let read = || {
            let bytes = if file.exists() { copy(config).read()? } else { None };
            anyhow::Ok(bytes.map(|bytes| postcard::from_bytes(&bytes)).transpose()?.unwrap_or_default())
        };
        let problem = |error| format!("{error:#}; `tacit topic list` writes it anew");
        read().map_err(|error| Problem::new(&file.display().to_string(), None, problem(error)))
    }

    pub fn index(&self) -> Topics {
        Topics::new(&self.profiles, self.stamp.clone())
    }
}

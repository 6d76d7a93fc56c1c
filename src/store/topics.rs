//! Learned topics, and what they were taught. Even their names are sealed.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Change, Error, Key, Result, Store};

#[derive(Debug, Clone)]
pub struct TopicRow<P> {
    pub id: String,
    pub version: String,
    pub profile: P,
}

/// Changes whenever any topic does, and is empty when there are none.
pub fn topic_stamp<'a>(versions: impl Iterator<Item = &'a str>) -> String {
    let mut versions: Vec<_> = versions.collect();
    versions.sort_unstable();
    versions.concat()
}

pub(super) fn name_key(key: &Key, name: &str) -> Vec<u8> {
    key.index("topic", name.to_lowercase())
}

/// Most of it is hashes, which JSON would make three times as long.
fn seal(key: &Key, place: (&str, &str), value: &impl Serialize) -> Result<Vec<u8>> {
    key.seal_in_place(place, postcard::to_stdvec(value).map_err(|_| Error::Damaged(place.0.into(), place.1.into()))?)
}

fn open<T: DeserializeOwned>(key: &Key, place: (&str, &str), sealed: Vec<u8>) -> Result<T> {
    postcard::from_bytes(&key.open_bytes(place, sealed)?).map_err(|_| Error::Damaged(place.0.into(), place.1.into()))
}

impl Store {
    pub async fn topic_stamp(&self) -> Result<String> {
        let versions: Vec<String> = sqlx::query_scalar("SELECT version FROM topics").fetch_all(&self.pool).await?;
        Ok(topic_stamp(versions.iter().map(String::as_str)))
    }

    pub async fn topics<P: DeserializeOwned>(&self) -> Result<Vec<TopicRow<P>>> {
        let rows = sqlx::query_as("SELECT id, version, sealed FROM topics ORDER BY id").fetch_all(&self.pool).await?;
        rows.into_iter().map(|row| self.topic_row(row)).collect()
    }

    pub async fn topic<P: DeserializeOwned>(&self, id: &str) -> Result<Option<TopicRow<P>>> {
        let query = sqlx::query_as("SELECT id, version, sealed FROM topics WHERE id = $1").bind(id);
        query.fetch_optional(&self.pool).await?.map(|row| self.topic_row(row)).transpose()
    }

    pub async fn topic_named<P: DeserializeOwned>(&self, name: &str) -> Result<Option<TopicRow<P>>> {
        let query = sqlx::query_as("SELECT id, version, sealed FROM topics WHERE name_key = $1");
        let row = query.bind(name_key(&self.key, name)).fetch_optional(&self.pool).await?;
        row.map(|row| self.topic_row(row)).transpose()
    }

    fn topic_row<P: DeserializeOwned>(&self, (id, version, sealed): (String, String, Vec<u8>)) -> Result<TopicRow<P>> {
        Ok(TopicRow { profile: open(&self.key, ("topics", &id), sealed)?, id, version })
    }

    pub async fn topic_evidence<E: DeserializeOwned>(&self, id: &str) -> Result<Option<E>> {
        let query = sqlx::query_scalar("SELECT sealed FROM topic_evidence WHERE id = $1").bind(id);
        let sealed = query.fetch_optional(&self.pool).await?;
        sealed.map(|sealed| open(&self.key, ("topic_evidence", id), sealed)).transpose()
    }
}

impl Change<'_> {
    pub async fn topic_version(&mut self, name: &str) -> Result<Option<String>> {
        let query = sqlx::query_scalar("SELECT version FROM topics WHERE name_key = $1").bind(name_key(self.key, name));
        Ok(query.fetch_optional(&mut *self.transaction).await?)
    }

    /// Without `evidence`, what the topic was taught stays as it is.
    pub async fn put_topic(
        &mut self,
        name: &str,
        TopicRow { id, version, profile }: &TopicRow<impl Serialize>,
        evidence: Option<&impl Serialize>,
    ) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO topics (id, name_key, version, sealed) VALUES ($1, $2, $3, $4)
             ON CONFLICT (id) DO UPDATE SET version = excluded.version, sealed = excluded.sealed",
        );
        let query = query.bind(id).bind(name_key(self.key, name)).bind(version);
        query.bind(seal(self.key, ("topics", id), profile)?).execute(&mut *self.transaction).await?;
        if let Some(evidence) = evidence {
            let query = sqlx::query(
                "INSERT INTO topic_evidence (id, sealed) VALUES ($1, $2)
                 ON CONFLICT (id) DO UPDATE SET sealed = excluded.sealed",
            );
            let sealed = seal(self.key, ("topic_evidence", id), evidence)?;
            query.bind(id).bind(sealed).execute(&mut *self.transaction).await?;
        }
        Ok(())
    }

    /// Its mail stays in the record, but a later topic of the same name, which may be another's, does not lead there.
    pub async fn remove_topic(&mut self, id: &str) -> Result<()> {
        let query = sqlx::query("DELETE FROM topic_mail WHERE name_key IN (SELECT name_key FROM topics WHERE id = $1)");
        query.bind(id).execute(&mut *self.transaction).await?;
        sqlx::query("DELETE FROM topics WHERE id = $1").bind(id).execute(&mut *self.transaction).await?;
        Ok(())
    }
}

//! The topics in the store, which all hosts share: learning, teaching, tuning and removing them.

use std::collections::BTreeSet;

use tokio::task::spawn_blocking;

use super::{Catalogue, Charter, Cost, Evidence, Lesson, Name, Profile, Refusal};
use crate::config::Config;
use crate::source::unknown;
use crate::store::{self, Event, Kind, Store, TopicRow};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("{0}")]
    Unknown(String),
    #[error("there is a topic of that name already")]
    Taken,
    #[error("someone else changed the topic meanwhile; try again")]
    Changed,
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error("a fault in tacit")]
    Fault,
}

/// A topic as it stands in the store.
pub type Topic = TopicRow<Profile>;

/// Someone at work on the topics, from the console or from a terminal.
pub struct Library<'a> {
    pub store: &'a Store,
    pub config: &'a Config,
    pub actor: &'a str,
}

impl Library<'_> {
    pub async fn find(&self, name: &Name) -> Result<Option<Topic>, Error> {
        Ok(self.store.topic_named(name.as_str()).await?)
    }

    pub async fn named(&self, name: &Name) -> Result<Topic, Error> {
        if let Some(found) = self.find(name).await? {
            return Ok(found);
        }
        let all = Catalogue::fetch(self.store).await?.profiles;
        Err(Error::Unknown(unknown("topic", name.as_str(), all.iter().map(|profile| profile.name.as_str()))))
    }

    /// Learns a new topic, or one in place of `earlier` and all that it was taught.
    pub async fn learn(&self, name: Name, cost: Cost, lesson: Lesson, earlier: Option<&Topic>) -> Result<Topic, Error> {
        let learned_by = earlier.map_or(self.actor, |earlier| &earlier.profile.learned_by).into();
        let charter = Charter { name, cost, learned_by };
        let (profile, evidence) = self.fit(Evidence::default(), lesson, charter).await?;
        self.save(earlier, profile, Some(&evidence), Kind::TopicLearned).await
    }

    /// Adds to what a topic has been taught.
    pub async fn teach(&self, topic: &Topic, lesson: Lesson) -> Result<Topic, Error> {
        let (profile, evidence) = self.fit(self.evidence(topic).await?, lesson, Charter::of(&topic.profile)).await?;
        self.save(Some(topic), profile, Some(&evidence), Kind::TopicTaught).await
    }

    /// Takes the stopped messages that are from or about the person who has these `names` out of every topic, and gives
    /// how many topics changed. It must come before their erasure from the record, which says what is about them.
    pub async fn forget(&self, names: &BTreeSet<String>) -> Result<usize, Error> {
        let (theirs, mut changed) = (self.store.stopped_mail_of(names).await?, 0);
        for topic in self.store.topics().await? {
            let mut evidence = self.evidence(&topic).await?;
            if evidence.forget(|stopped| theirs.contains(&stopped.id) || names.contains(&stopped.sender)) {
                let profile = evidence.fit(Charter::of(&topic.profile), &self.config.domains);
                self.save(Some(&topic), profile, Some(&evidence), Kind::TopicTaught).await?;
                changed += 1;
            }
        }
        Ok(changed)
    }

    pub async fn set_cost(&self, topic: &Topic, cost: Cost) -> Result<Topic, Error> {
        self.save(Some(topic), Profile { cost, ..topic.profile.clone() }, None, Kind::TopicTuned).await
    }

    pub async fn remove(&self, topic: &Topic) -> Result<(), Error> {
        let mut change = self.store.change().await?;
        change.remove_topic(&topic.id).await?;
        change.record(&[self.event(Kind::TopicRemoved, &topic.profile)]).await?;
        Ok(change.commit().await?)
    }

    async fn evidence(&self, topic: &Topic) -> Result<Evidence, Error> {
        self.store.topic_evidence(&topic.id).await?.ok_or(Error::Changed)
    }

    async fn fit(
        &self,
        mut evidence: Evidence,
        lesson: Lesson,
        charter: Charter,
    ) -> Result<(Profile, Evidence), Error> {
        let domains = self.config.domains.clone();
        let fitting = spawn_blocking(move || Ok((evidence.learn(lesson, charter, &domains)?, evidence)));
        fitting.await.map_err(|_| Error::Fault)?
    }

    async fn save(
        &self,
        earlier: Option<&Topic>,
        profile: Profile,
        evidence: Option<&Evidence>,
        kind: Kind,
    ) -> Result<Topic, Error> {
        let id = earlier.map_or_else(store::new_id, |earlier| Ok(earlier.id.clone()))?;
        let topic = Topic { id, version: store::new_id()?, profile };
        let (mut change, name) = (self.store.change().await?, topic.profile.name.as_str());
        if change.topic_version(name).await?.as_ref() != earlier.map(|earlier| &earlier.version) {
            return Err(if earlier.is_some() { Error::Changed } else { Error::Taken });
        }
        change.put_topic(name, &topic, evidence).await?;
        change.record(&[self.event(kind, &topic.profile)]).await?;
        change.commit().await?;
        Ok(topic)
    }

    fn event(&self, kind: Kind, profile: &Profile) -> Event {
        Event::act(kind, self.actor, Some(profile.name.to_string()))
    }
}

//! Topics: a supervisor learns one from documents, sees how good it is, and sees who sent or was refused mail on it.

use askama::Template;
use axum::extract::Path;
use axum::response::Response;
use tracing::error;

use super::guard::User;
use super::page::{self, Failure, Fields, Page, Result, address, aside, go};
use super::upload::{File, Upload};
use super::{Console, State};
use crate::disclosure::{self, Delivered, Line};
use crate::gate::Live;
use crate::notify::{count, one_line, sentence};
use crate::screen::Context;
use crate::store::{Kind, Lookup};
use crate::topic::{self, Document, Lesson, Library, Match, Name, Profile, Side, Topic};

const MOST_LINES: usize = 200;
const MOST_PEOPLE: usize = 100;
/// They travel in a cookie.
const MOST_REMARKS: usize = 3;

#[derive(Template)]
#[template(path = "topics.html", config = "src/console/askama.toml")]
struct List {
    user: User,
    topics: Vec<Topic>,
    hidden: usize,
}

#[derive(Template)]
#[template(path = "topic.html", config = "src/console/askama.toml")]
struct One {
    user: User,
    topic: Topic,
    people: Vec<String>,
    lines: Vec<Line>,
    is_cut: bool,
}

impl From<topic::Error> for Failure {
    fn from(error: topic::Error) -> Self {
        let text = sentence(&error.to_string());
        match error {
            topic::Error::Refused(_) => Self::Invalid(text),
            topic::Error::Unknown(_) => Self::NotFound(NO_SUCH.into()),
            topic::Error::Taken | topic::Error::Changed => Self::Conflict(text),
            topic::Error::Store(_) | topic::Error::Fault => Self::Fault(text),
        }
    }
}

const NO_SUCH: &str = "There is no such topic, or it is not one of yours.";

/// A topic's words and traffic are as secret as it is, so supervisors see those that they learned or may receive.
fn is_theirs(user: &User, profile: &Profile, live: &Live) -> bool {
    let (snapshot, name) = (&live.snapshot, profile.name.as_str());
    profile.learned_by == user.id
        || snapshot.policy.is_in_audience(&snapshot.directory, name, &user.id, Context::now().today)
}

impl Console {
    fn library<'a>(&'a self, user: &'a User, live: &'a Live) -> Library<'a> {
        Library { store: self.desk.store(), config: &live.config, actor: &user.id }
    }

    async fn own_topic(&self, user: &User, id: &str) -> Result<Topic> {
        let topic: Option<Topic> = self.desk.store().topic(id).await?;
        topic.filter(|topic| is_theirs(user, &topic.profile, &self.live())).ok_or(Failure::NotFound(NO_SUCH.into()))
    }

    /// The lesson, and what to tell the user of it.
    async fn lesson(&self, files: Vec<File>) -> Result<(Lesson, String)> {
        let reader = self.gate.reader();
        aside(move || {
            let mut lesson = Lesson::default();
            for File { field, name, bytes } in files {
                let side = if field == "unlike" { Side::Off } else { Side::On };
                lesson.add_file(&reader, &name, &bytes, side);
            }
            let more = lesson.remarks.len().checked_sub(MOST_REMARKS).filter(|&more| more > 0);
            let remarks = lesson.remarks.iter().take(MOST_REMARKS).map(|remark| format!(" {}.", one_line(remark)));
            let remarks = remarks.chain(more.map(|more| format!(" And so with {more} more."))).collect();
            (lesson, remarks)
        })
        .await
    }

    /// The change is made, so a failure here is only a delay.
    async fn put_live(&self) {
        if let Err(error) = topic::renew(self.desk.store(), &self.gate).await {
            error!("the topics stay as they were: {error:#}");
        }
    }
}

pub async fn list(console: State, user: User) -> Result {
    let (live, mut topics): (_, Vec<Topic>) = (console.live(), console.desk.store().topics().await?);
    let hidden = topics.extract_if(.., |topic| !is_theirs(&user, &topic.profile, &live)).count();
    topics.sort_by_key(|topic| topic.profile.name.as_str().to_lowercase());
    Page::new("Topics", &List { user, topics, hidden })
}

pub async fn learn(console: State, user: User, Upload { fields, files }: Upload) -> Result<Response> {
    let name: Name = fields.get("name").parse().map_err(|cause: String| Failure::Invalid(sentence(&cause)))?;
    let ((lesson, remarks), live) = (console.lesson(files).await?, console.live());
    let topic = console.library(&user, &live).learn(name, Default::default(), lesson, None).await?;
    console.put_live().await;
    Ok(go(&format!("/topics/{}", topic.id), format!("The topic is learned, and in force.{remarks}")))
}

pub async fn show(console: State, user: User, Path(id): Path<String>) -> Result {
    let (topic, live) = (console.own_topic(&user, &id).await?, console.live());
    let name = topic.profile.name.to_string();
    let lookup = Lookup { topic: Some(name.clone()), kind: Some(Kind::Screened), ..Lookup::default() };
    let mut lines = disclosure::gather(console.desk.store(), lookup, MOST_LINES).await?;
    let is_cut = lines.len() > MOST_LINES;
    lines.truncate(MOST_LINES);
    let people = aside(move || {
        let directory = &live.snapshot.directory;
        let receivers = live.snapshot.policy.audience(directory, &name, Context::now().today).into_iter();
        let called =
            |address: String| directory.by_address(&address).map_or(address, |id| directory.person(id).full_name());
        let mut people: Vec<_> = receivers.map(|receiver| called(receiver.address)).collect();
        people.sort();
        people.dedup();
        people
    });
    Page::new("Topic", &One { people: people.await?, user, topic, lines, is_cut })
}

pub async fn change(console: State, user: User, Path(id): Path<String>, fields: Fields) -> Result<Response> {
    let (topic, live) = (console.own_topic(&user, &id).await?, console.live());
    let library = console.library(&user, &live);
    let next = if fields.get("action") == "remove" {
        library.remove(&topic).await?;
        go("/topics", "The topic is removed. Mail that it stopped still waits.")
    } else {
        let cost = fields.get("cost").parse().map_err(|cause: String| Failure::Invalid(sentence(&cause)))?;
        library.set_cost(&topic, cost).await?;
        go(&format!("/topics/{id}"), "The new cost is in force.")
    };
    console.put_live().await;
    Ok(next)
}

pub async fn teach(console: State, user: User, Path(id): Path<String>, upload: Upload) -> Result<Response> {
    let (topic, live) = (console.own_topic(&user, &id).await?, console.live());
    let (lesson, remarks) = console.lesson(upload.files).await?;
    console.library(&user, &live).teach(&topic, lesson).await?;
    console.put_live().await;
    Ok(go(&format!("/topics/{id}"), format!("The topic has learned from these too.{remarks}")))
}

/// A reviewer says whether a topic that was found in a stopped message is really there.
pub async fn correct(console: State, user: User, Path(id): Path<String>, fields: Fields) -> Result<Response> {
    let (entry, live) = (console.reviewable(&user, &id).await?, console.live());
    let (name, side) = fields.optional("off").map_or((fields.get("on").into(), Side::On), |name| (name, Side::Off));
    let report = console.examiner(&user).open(&entry).await?;
    let name = name.parse::<Name>().ok().filter(|name| Match::names(&report.topics).contains(&name.as_str()));
    let name = name.ok_or(Failure::Invalid("That topic is not found in this message.".into()))?;
    let back = address(&format!("/queue/{}", entry.id), [("back", fields.get("back").into())]);
    let (lesson, reading) = aside(move || {
        let mut lesson = Lesson::default();
        lesson.add(Document::of_stopped(&entry, &report.reading), side);
        (lesson, report.reading)
    })
    .await?;
    let library = console.library(&user, &live);
    library.teach(&library.named(&name).await?, lesson).await?;
    console.put_live().await;
    let live = console.live();
    let still_found =
        aside(move || Match::names(&live.snapshot.topics.find(&reading)).contains(&name.as_str())).await?;
    let news = match (side, still_found) {
        (Side::On, _) => "The topic has learned from this message.",
        (Side::Off, false) => "The topic has learned from this message, and no longer matches it.",
        (Side::Off, true) => {
            "The topic has learned from this message, but still matches it. More such marks will help."
        }
    };
    Ok(go(&back, news))
}

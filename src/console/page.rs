//! What handlers take and give: the fields of a form, a page to be framed, a redirection, a download or a failure.

use std::fmt::Display;

use askama::Template;
use axum::Extension;
use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use tracing::error;

use super::guard::{Cookie, User};
use super::{Settings, Tab, assets};
use crate::directory::parse_date;
use crate::store::{self, Days};
use crate::{hold, training};

pub type Result<T = Page, E = Failure> = std::result::Result<T, E>;

/// The inside of `<main>`. The layout goes around it on the way out.
#[derive(Debug, Clone)]
pub struct Page {
    title: String,
    body: String,
}

impl Page {
    /// The title goes into the browser's history, so it must hold nothing private.
    pub fn new(title: impl Into<String>, body: &impl Template) -> Result {
        Ok(Self { title: title.into(), body: body.render()? })
    }

    /// A heading and a sentence or two.
    pub fn note(title: &str, text: &str) -> Result {
        Self::new(title, &Note { title, text })
    }
}

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        Extension(self).into_response()
    }
}

#[derive(Template)]
#[template(path = "note.html", config = "src/console/askama.toml")]
struct Note<'a> {
    title: &'a str,
    text: &'a str,
}

#[derive(Template)]
#[template(path = "layout.html", config = "src/console/askama.toml")]
struct Layout<'a> {
    page: Page,
    user: Option<&'a User>,
    /// Each with whether the page is under it.
    tabs: Vec<(&'a Tab, bool)>,
    news: String,
    version: &'a str,
}

#[derive(Debug, Clone)]
struct News(String);

/// Sends the browser to `path`, where the page will say `news` once.
pub fn go(path: &str, news: impl Into<String>) -> Response {
    (Extension(News(news.into())), Redirect::to(path)).into_response()
}

/// Gives a page its layout, and carries news across a redirection.
pub(super) fn frame(
    tabs: &[Tab],
    settings: &Settings,
    user: Option<&User>,
    path: &str,
    request: &HeaderMap,
    mut response: Response,
) -> Response {
    if let Some(News(news)) = response.extensions_mut().remove().filter(|News(news)| !news.is_empty()) {
        Cookie::News.write(settings, &address("", [("text", news)])[1..], &mut response);
    }
    let Some(page) = response.extensions_mut().remove::<Page>() else { return response };
    let news =
        Fields::parse(Cookie::News.read(settings, request).unwrap_or_default().as_bytes()).get("text").to_owned();
    if !news.is_empty() {
        Cookie::News.write(settings, "", &mut response);
    }
    let open = tabs.iter().filter(|tab| user.is_some_and(|user| user.may(tab.access)));
    let tabs = open.map(|tab| (tab, path.starts_with(tab.path))).collect();
    match (Layout { page, user, tabs, news, version: &assets::VERSION }).render() {
        Ok(html) => (response.status(), response.headers().clone(), Html(html)).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

/// A file to save. `name` must be tacit's own words.
pub fn download(name: &str, kind: &'static str, bytes: impl Into<Bytes>) -> Response {
    let disposition = format!("attachment; filename=\"{name}\"");
    ([(header::CONTENT_TYPE, kind.into()), (header::CONTENT_DISPOSITION, disposition)], bytes.into()).into_response()
}

/// Why a request came to nothing, in a sentence for the user.
#[derive(Debug)]
pub enum Failure {
    Invalid(String),
    Forbidden(String),
    NotFound(String),
    /// Someone else got there first.
    Conflict(String),
    TooMany(String),
    /// For the log only.
    Fault(String),
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let (status, title, text) = match self {
            Self::Invalid(text) => (StatusCode::BAD_REQUEST, "That cannot be done", text),
            Self::Forbidden(text) => (StatusCode::FORBIDDEN, "Not permitted", text),
            Self::NotFound(text) => (StatusCode::NOT_FOUND, "Not found", text),
            Self::Conflict(text) => (StatusCode::CONFLICT, "Nothing was done", text),
            Self::TooMany(text) => (StatusCode::TOO_MANY_REQUESTS, "Too many tries", text),
            Self::Fault(cause) => {
                error!(cause, "the console could not answer");
                (StatusCode::INTERNAL_SERVER_ERROR, "Something went wrong", "The cause is in tacit's log.".into())
            }
        };
        Page::note(title, &text).map_or_else(|_| status.into_response(), |page| (status, page).into_response())
    }
}

impl From<hold::Error> for Failure {
    fn from(error: hold::Error) -> Self {
        let text = crate::notify::sentence(&error.to_string());
        match error {
            hold::Error::Unknown(_) => Self::NotFound("There is no such message, or it is no longer kept.".into()),
            hold::Error::Settled(_) => Self::Conflict(text),
            hold::Error::Notice(_) | hold::Error::Store(_) => Self::Fault(text),
            _ => Self::Invalid(text),
        }
    }
}

impl From<training::Error> for Failure {
    fn from(error: training::Error) -> Self {
        match error {
            training::Error::Invalid(cause) => Self::Invalid(crate::notify::sentence(&cause)),
            training::Error::Desk(error) => error.into(),
            training::Error::Fault => Self::Fault(error.to_string()),
        }
    }
}

macro_rules! faults {
    ($($error:ty),*) => {$(
        impl From<$error> for Failure {
            fn from(error: $error) -> Self {
                Self::Fault(format!("{error:#}"))
            }
        }
    )*};
}
faults!(store::Error, askama::Error, anyhow::Error);

/// Runs slow work on a thread of its own, as the runtime's threads also store the mail.
pub async fn aside<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    // The text of a panic could quote a message.
    tokio::task::spawn_blocking(work).await.map_err(|_| Failure::Fault("a fault in tacit".into()))
}

/// The query of a GET or the form of a POST. As a handler's argument, it comes last.
#[derive(Debug, Default, Clone)]
pub struct Fields(pub(super) Vec<(String, String)>);

impl Fields {
    pub fn parse(encoded: &[u8]) -> Self {
        Self(form_urlencoded::parse(encoded).into_owned().collect())
    }

    /// Every value with this name, as it came.
    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(found, _)| found == name).map(|(_, value)| value.as_str())
    }

    /// Trimmed, and empty if it is missing.
    pub fn get(&self, name: &str) -> &str {
        self.all(name).next().unwrap_or_default().trim()
    }

    pub fn optional(&self, name: &str) -> Option<String> {
        Some(self.get(name)).filter(|value| !value.is_empty()).map(Into::into)
    }

    /// Of the fields `from` and `until`.
    pub fn days(&self) -> Result<Days> {
        let date = |name| self.optional(name).map(|text| parse_date(&text)).transpose().map_err(Failure::Invalid);
        Ok(Days { from: date("from")?, until: date("until")? })
    }

    /// The address of `path` with these fields, but for one that is replaced.
    pub fn with(&self, path: &str, name: &str, value: impl Display) -> String {
        let others =
            self.0.iter().filter(|(found, _)| found != name).map(|(name, value)| (name.as_str(), value.clone()));
        address(path, others.chain([(name, value.to_string())]))
    }
}

impl<S: Send + Sync> FromRequest<S> for Fields {
    type Rejection = Failure;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        if request.method() != Method::POST {
            return Ok(Self::parse(request.uri().query().unwrap_or_default().as_bytes()));
        }
        let body = Bytes::from_request(request, state).await;
        Ok(Self::parse(&body.map_err(|error| Failure::Invalid(error.body_text()))?))
    }
}

/// A path with a query of the fields that are not empty.
pub fn address<'a>(path: &str, fields: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let mut query = form_urlencoded::Serializer::new(String::new());
    let query = query.extend_pairs(fields.into_iter().filter(|(_, value)| !value.is_empty())).finish();
    if query.is_empty() { path.into() } else { format!("{path}?{query}") }
}

/// `path` if it is one of the console's own, so that a link cannot send people elsewhere.
pub fn own_path(path: &str) -> Option<&str> {
    let is_plain = path.len() < 2000 && path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    (is_plain && path.starts_with('/') && !path.starts_with("//")).then_some(path)
}

pub fn minute(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%-d %b %Y, %R").to_string()
}

pub fn age(time: Timestamp) -> String {
    match Timestamp::now().duration_since(time).as_mins() {
        ..1 => "just now".into(),
        minutes @ 1..60 => format!("{minutes} min"),
        minutes @ 60..2880 => format!("{} h", minutes / 60),
        minutes => format!("{} days", minutes / 1440),
    }
}

/// A name from the ontology or the rules, as words.
pub fn words(name: &str) -> String {
    name.replace('_', " ")
}

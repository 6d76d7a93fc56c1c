//! What every request passes through: who is asking, whether they may, and the headers that the answer carries.

use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::{self, FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, Method, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use tokio::time::timeout;

use super::page::{self, Failure, Fields, Result, address};
use super::upload::Upload;
use super::{Access, Console, Settings, State};
use crate::gate::Live;
use crate::hold::Entry;
use crate::store::Ticket;

/// Nothing inline and nothing from elsewhere, so text that did become markup could neither run nor call out.
const HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    // With `no-referrer`, browsers would send `Origin: null` on our own forms.
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-robots-tag", "noindex"),
];

const PUBLIC_FORM: usize = 16 << 10;
const FORM: usize = 8 << 20;
const UPLOAD: usize = 64 << 20;
const FORM_TIME: Duration = Duration::from_secs(60);

/// Someone who is signed in. As a handler's argument, it is whoever made the request.
#[derive(Debug, Clone)]
pub struct User {
    /// The directory's id, which is what the record calls them.
    pub id: String,
    pub name: String,
    /// What each of their forms must carry, as the field `csrf`.
    pub csrf: blake3::Hash,
    rights: Vec<Access>,
}

impl User {
    pub fn may(&self, access: Access) -> bool {
        matches!(access, Access::Public | Access::SignedIn) || self.rights.contains(&access)
    }

    pub fn sent(&self, entry: &Entry, live: &Live) -> bool {
        entry.case.envelope.is_from(&self.id, &live.snapshot.directory)
    }
}

impl<S: Sync> FromRequestParts<S> for User {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        parts.extensions.get().cloned().ok_or(Failure::Forbidden("You are not signed in.".into()))
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Cookie {
    Session,
    /// What the next page says was done.
    News,
}

impl Cookie {
    /// The prefix keeps a neighbouring subdomain from setting it.
    fn name(self, settings: &Settings) -> String {
        let prefix = if settings.is_https() { "__Host-" } else { "" };
        format!("{prefix}tacit-{}", if matches!(self, Self::Session) { "session" } else { "news" })
    }

    pub fn read<'a>(self, settings: &Settings, headers: &'a HeaderMap) -> Option<&'a str> {
        let lines = headers.get_all(header::COOKIE).into_iter().filter_map(|line| line.to_str().ok());
        let mut pairs = lines.flat_map(|line| line.split(';')).filter_map(|pair| pair.trim().split_once('='));
        pairs.find(|(name, _)| *name == self.name(settings)).map(|(_, value)| value)
    }

    /// An empty value removes it. `Lax`, as people come by links in their mail.
    pub fn write(self, settings: &Settings, value: &str, response: &mut Response) {
        let secure = if settings.is_https() { "; Secure" } else { "" };
        let life = if value.is_empty() { "; Max-Age=0" } else { "" };
        let line = format!("{}={value}; Path=/; HttpOnly; SameSite=Lax{secure}{life}", self.name(settings));
        if let Ok(line) = HeaderValue::try_from(line) {
            response.headers_mut().append(header::SET_COOKIE, line);
        }
    }
}

impl Console {
    /// Rights are looked up afresh each time, so they end when the role does.
    async fn user(&self, live: &Live, headers: &HeaderMap) -> Result<Option<User>> {
        let Some(secret) = Cookie::Session.read(&live.config.console, headers) else { return Ok(None) };
        let (store, directory) = (self.desk.store(), &live.snapshot.directory);
        let holder = store.ticket(Ticket::Session, secret, Timestamp::now()).await?;
        Ok(holder.and_then(|holder| directory.by_id(&holder.person)).and_then(|id| {
            let (person, rights) = (directory.person(id), live.config.console.rights(&live.snapshot, id));
            let csrf = store.key().hash("csrf", secret.as_bytes());
            (!rights.is_empty()).then(|| User { id: person.id().into(), name: person.full_name(), csrf, rights })
        }))
    }
}

/// Finds the user before any route, and frames the page after it.
pub async fn surround(console: State, mut request: Request, next: Next) -> Response {
    let (live, headers, path) = (console.live(), request.headers().clone(), request.uri().path().to_owned());
    let settings = &live.config.console;
    let (user, response) = match console.user(&live, &headers).await {
        Err(failure) => (None, failure.into_response()),
        Ok(user) if !request.method().is_safe() && is_from_elsewhere(settings, &headers) => (
            user,
            Failure::Forbidden("This form was sent from another site, so nothing was done.".into()).into_response(),
        ),
        Ok(user) => {
            user.clone().map(|user| request.extensions_mut().insert(user));
            (user, next.run(request).await)
        }
    };
    let mut response = page::frame(&console.tabs, settings, user.as_ref(), &path, &headers, response);
    let hsts = settings.is_https().then_some(("strict-transport-security", "max-age=31536000"));
    for (name, value) in HEADERS.into_iter().chain(hsts) {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// Browsers send one of these headers with every POST, and a page cannot set either.
fn is_from_elsewhere(settings: &Settings, headers: &HeaderMap) -> bool {
    let header = |name| headers.get(name).map(|value: &HeaderValue| value.to_str().unwrap_or_default());
    match (header("sec-fetch-site"), header("origin")) {
        (Some(site), _) => !["same-origin", "none"].contains(&site),
        (None, Some(origin)) => {
            origin != settings.link("") && origin.split_once("://").is_none_or(|(_, host)| Some(host) != header("host"))
        }
        (None, None) => false,
    }
}

/// Lets a request reach its handler only with the route's right and, for a form, with the session's token.
pub async fn admit(extract::State(access): extract::State<Access>, request: Request, next: Next) -> Result<Response> {
    let (parts, body) = request.into_parts();
    let user = parts.extensions.get::<User>().filter(|_| access != Access::Public);
    match user {
        None if access == Access::Public => {}
        None if parts.method == Method::POST => {
            return Err(Failure::Forbidden("Your session has ended, so nothing was done. Sign in again.".into()));
        }
        None => return Ok(page::go(&address("/sign-in", [("next", parts.uri.to_string())]), "")),
        Some(user) if user.may(access) => {}
        Some(_) => return Err(Failure::Forbidden("Your roles in the directory do not open this page.".into())),
    }
    let is_upload = [Access::Supervise, Access::Edit].contains(&access) && Upload::is_in(&parts.headers);
    let limit = user.map_or(PUBLIC_FORM, |_| if is_upload { UPLOAD } else { FORM });
    let body = timeout(FORM_TIME, to_bytes(body, limit)).await.ok().and_then(Result::ok);
    let body = body.ok_or_else(|| Failure::Invalid(format!("A form may hold up to {} KB.", limit >> 10)))?;
    let fields = match is_upload {
        true => Upload::from_request(Request::from_parts(parts.clone(), body.clone().into()), &()).await?.fields,
        false => Fields::parse(&body),
    };
    // Hashes compare in constant time.
    let token = || blake3::Hash::from_hex(fields.get("csrf")).ok();
    if !parts.method.is_safe() && user.is_some_and(|user| token() != Some(user.csrf)) {
        return Err(Failure::Forbidden(
            "This form is from another session, so nothing was done. Load it again.".into(),
        ));
    }
    Ok(next.run(Request::from_parts(parts, Body::from(body))).await)
}

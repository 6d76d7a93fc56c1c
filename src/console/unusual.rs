//! The findings about unusual senders, ranked and explained, and closing them.

use askama::Template;
use axum::extract::Path;
use axum::response::Response;

use super::guard::User;
use super::page::{self, Failure, Fields, Page, Result, go};
use super::{Console, State};
use crate::history::{self, Closing, Finding};

const MOST_SHOWN: usize = 100;

#[derive(Template)]
#[template(path = "unusual.html", config = "src/console/askama.toml")]
struct Unusual {
    user: User,
    is_watching: bool,
    are_open: bool,
    /// Each with its sender's name.
    findings: Vec<(Finding, String)>,
    unlisted: usize,
}

impl Console {
    /// Nobody sees or closes a finding about themselves.
    async fn findings_for(&self, user: &User, open: bool) -> Result<Vec<Finding>> {
        let (live, mut all) = (self.live(), history::findings(self.desk.store(), open).await?);
        let directory = &live.snapshot.directory;
        all.retain(|finding| directory.by_login(&finding.sender).is_none_or(|it| directory.person(it).id() != user.id));
        Ok(all)
    }
}

pub async fn list(console: State, user: User, fields: Fields) -> Result {
    let are_open = fields.get("closed").is_empty();
    let all = console.findings_for(&user, are_open).await?;
    let unlisted = all.len().saturating_sub(MOST_SHOWN);
    let named = |finding: Finding| {
        let name = console.name_of(&finding.sender).unwrap_or_else(|| finding.sender.clone());
        (finding, name)
    };
    let findings = all.into_iter().take(MOST_SHOWN).map(named).collect();
    let is_watching = console.live().config.history.watches();
    Page::new("Unusual senders", &Unusual { user, is_watching, are_open, findings, unlisted })
}

pub async fn close(console: State, user: User, Path(id): Path<String>, fields: Fields) -> Result<Response> {
    let closing = [Closing::Expected, Closing::Handled].into_iter().find(|closing| closing.name() == fields.get("as"));
    let closing = closing.ok_or(Failure::Invalid("Say whether it was expected or handled.".into()))?;
    let is_theirs = console.findings_for(&user, true).await?.iter().any(|finding| finding.id == id);
    if !is_theirs || !history::close(console.desk.store(), &id, closing, &user.id).await? {
        return Err(Failure::NotFound("No such finding is open.".into()));
    }
    Ok(go("/unusual", format!("Closed as {}.", closing.name())))
}

//! The policy page: edit, check, try, compare, publish and roll back. The files stay the source of truth.

mod draft;
mod findings;
pub mod handbook;
mod matrix;

use std::sync::Arc;

use askama::Template;
use axum::response::{IntoResponse, Response};
use draft::Draft;
use findings::{Findings, Tool};
use tracing::info;

use super::guard::User;
use super::page::{self, Failure, Fields, Page, Result, aside, go, words};
use super::{Console, State};
use crate::directory::Directory;
use crate::gate::Live;
use crate::notify::count;
use crate::policy::Files;
use crate::store::Edition;
use crate::{publish, revise};

const EDITIONS: i64 = 50;

#[derive(Template)]
#[template(path = "policy.html", config = "src/console/askama.toml")]
struct Editor {
    user: User,
    draft: Draft,
    findings: Findings,
    /// The file on top.
    open: String,
    pasted: String,
    live_revision: String,
    refusal: Option<String>,
}

#[derive(Template)]
#[template(path = "editions.html", config = "src/console/askama.toml")]
struct History {
    /// Each with the files that differ from the one before.
    editions: Vec<(Edition, String)>,
    older: Option<i64>,
    is_first_page: bool,
}

impl Console {
    async fn draft(&self) -> Result<Draft> {
        let live = self.live();
        let disk = aside(move || Files::read(&live.config.folder)).await?;
        Ok(Draft::of(&disk.map_err(|problem| Failure::Fault(problem.to_string()))?))
    }

    async fn editor(&self, user: User, draft: Draft, fields: &Fields, tool: Tool, refusal: Option<String>) -> Result {
        let (live, files, reader) = (self.live(), draft.files(), self.gate.reader());
        let live_revision = live.snapshot.policy.revision().into();
        let findings = aside(move || Findings::of(files, &live, &reader, tool)).await?;
        let edited = draft.in_order().into_iter().find(|(_, sheet)| sheet.is_edited).map(|(name, _)| name.to_owned());
        let open = fields.optional("open").or(edited).unwrap_or("site.rules".into());
        let pasted = fields.all("message").collect();
        Page::new("Policy", &Editor { user, draft, findings, open, pasted, live_revision, refusal })
    }

    /// Gives the new revision, or why there is none.
    async fn publish(&self, user: &User, fields: &Fields) -> Result<Result<String, String>> {
        let _alone = self.gate.revising.lock().await;
        let mut draft = self.draft().await?;
        draft.take_form(fields)?;
        if let Some((name, _)) = draft.sheets.iter().find(|(_, sheet)| sheet.is_overtaken) {
            return Ok(Err(format!(
                "Someone else has changed {name} since you opened it. Copy your edit, and load the page again."
            )));
        }
        let (config, Files { rules, cases, .. }) = (Arc::clone(&self.live().config), draft.files());
        let installed = aside(move || {
            let snapshot = revise::install(&config, rules, cases, Directory::last_good)?;
            publish::remember(&config, &snapshot.policy);
            anyhow::Ok(Live { config, snapshot })
        });
        match installed.await? {
            Ok(live) => self.gate.swap(live),
            Err(error) => return Ok(Err(format!("{error:#}"))),
        }
        let live = self.live();
        revise::note(Arc::clone(&self.desk), Arc::clone(&live), &user.id).await;
        info!(person = user.id, "published policy revision {}", live.snapshot.policy.revision());
        Ok(Ok(live.snapshot.policy.revision().into()))
    }
}

/// With `edition`, that one's text is the draft: a roll-back is compared and published like any other edit.
pub async fn show(console: State, user: User, fields: Fields) -> Result {
    let mut draft = console.draft().await?;
    let Some(number) = fields.optional("edition") else {
        return console.editor(user, draft, &fields, Tool::Check, None).await;
    };
    let edition = console.desk.store().edition(number.parse().unwrap_or(0)).await?;
    draft.go_back_to(&edition.ok_or(Failure::NotFound("There is no such edition.".into()))?.files);
    console.editor(user, draft, &fields, Tool::Compare, None).await
}

pub async fn work(console: State, user: User, fields: Fields) -> Result<Response> {
    let (tool, refusal) = match fields.get("action") {
        "publish" => match console.publish(&user, &fields).await? {
            Ok(revision) => return Ok(go("/policy", format!("Revision {revision} is live."))),
            Err(refusal) => (Tool::Check, Some(refusal)),
        },
        "compare" => (Tool::Compare, None),
        "try" => (Tool::Try(fields.get("message").into()), None),
        _ => (Tool::Check, None),
    };
    let mut draft = console.draft().await?;
    draft.take_form(&fields)?;
    Ok(console.editor(user, draft, &fields, tool, refusal).await?.into_response())
}

pub async fn history(console: State, fields: Fields) -> Result {
    let up_to = fields.get("up_to").parse().ok();
    let all = console.desk.store().editions(up_to.unwrap_or(i64::MAX), EDITIONS + 1).await?;
    let changes = |(index, edition): (usize, &Edition)| {
        let changed =
            all.get(index + 1).map(|before| Vec::from_iter(edition.files.differing(&before.files)).join(", "));
        (edition.clone(), changed.unwrap_or("The first policy".into()))
    };
    let editions = all.iter().enumerate().take(EDITIONS as usize).map(changes).collect();
    let older = all.get(EDITIONS as usize).map(|edition| edition.number);
    Page::new("Policy history", &History { editions, older, is_first_page: up_to.is_none() })
}

//! The page that drafts rules from a handbook. What is accepted there goes to the policy page, to be published.

mod bench;
mod view;

use std::sync::Arc;

use axum::response::{IntoResponse, Response};
pub use bench::Benches;
use bench::{Bench, Stage, Work, with_drafter};
use tokio_util::task::AbortOnDropHandle;
use tracing::info;
pub use view::show;

use super::findings::Tool;
use crate::console::guard::User;
use crate::console::page::{Failure, Fields, Result, address, aside, download, go};
use crate::console::upload::Upload;
use crate::console::{Console, State};
use crate::draft::{Threshold, document};
use crate::gate::Live;
use crate::notify::sentence;

const PATH: &str = "/policy/handbook";
const FILES: [&str; 2] = ["handbook.rules", "handbook.cases"];

fn threshold(fields: &Fields) -> Result<Threshold> {
    fields.get("threshold").parse().map_err(|cause| Failure::Invalid(sentence(cause)))
}

fn refusal(error: anyhow::Error) -> Failure {
    Failure::Invalid(sentence(&format!("{error:#}")))
}

impl Console {
    async fn read_handbook(
        &self,
        editor: &str,
        (name, bytes): (String, Vec<u8>),
        threshold: Threshold,
    ) -> anyhow::Result<Work> {
        let _turn = self.benches.turn.acquire().await?;
        let (live, reader) = (self.live(), self.gate.reader());
        let (sentences, job, live) = tokio::task::spawn_blocking(move || {
            let sentences = document::sentences(&reader.file(&name, &bytes))?;
            let job = with_drafter(&live, |drafter| drafter.job(&sentences))?;
            anyhow::Ok((sentences, job, live))
        })
        .await??;
        let analyses =
            job.run_apart(&|step, share| self.benches.set(editor, Stage::Working(Some((step, share))))).await?;
        let work = Work::new(sentences.into_iter().zip(analyses).collect(), threshold);
        tokio::task::spawn_blocking(move || work.redrafted(&live)).await?
    }

    fn drafted(&self, user: &User) -> Result<Work> {
        match self.benches.get(&user.id) {
            Some((_, Stage::Drafted(work))) => Ok(work),
            _ => Err(Failure::NotFound("You have no drafts in hand. Draft the handbook again.".into())),
        }
    }
}

pub async fn start(console: State, user: User, Upload { fields, mut files }: Upload) -> Result<Response> {
    let typed = || Some(("Typed text.txt".into(), fields.optional("text")?.into_bytes()));
    let file = files
        .pop()
        .map(|file| (file.name, file.bytes.into()))
        .or_else(typed)
        .ok_or(Failure::Invalid("Choose a file, or type some sentences.".into()))?;
    let (name, threshold, editor, own) = (file.0.clone(), threshold(&fields)?, user.id.clone(), Arc::clone(&console));
    // The task's first report has to find its bench.
    let mut benches = console.benches.lock();
    let task = tokio::spawn(async move {
        let work = own.read_handbook(&editor, file, threshold).await;
        own.benches
            .set(&editor, work.map_or_else(|error| Stage::Failed(sentence(&format!("{error:#}"))), Stage::Drafted));
    });
    benches.insert(user.id, Bench { name, stage: Stage::Working(None), _task: AbortOnDropHandle::new(task) });
    Ok(go(PATH, ""))
}

pub async fn work(console: State, user: User, fields: Fields) -> Result<Response> {
    let action = fields.get("action").to_owned();
    if action == "discard" {
        console.benches.lock().remove(&user.id);
        return Ok(go(PATH, ""));
    }
    let (mut work, live, at) =
        (console.drafted(&user)?, console.live(), fields.get("at").parse().unwrap_or(usize::MAX));
    let mut next = fields.get("at").to_owned();
    let news = match action.as_str() {
        "accept" | "withdraw" => {
            work.accept(at, action == "accept");
            next = fields.optional("next").filter(|_| action == "accept").unwrap_or(next);
            ""
        }
        "accept_verified" => {
            let drafts = Arc::clone(&work.drafts);
            (0..drafts.len())
                .filter(|&at| drafts[at].verified && !drafts[at].in_force)
                .for_each(|at| work.accept(at, true));
            ""
        }
        "review" => return review(&console, user, work).await,
        "threshold" => {
            work.threshold = threshold(&fields)?;
            work = aside(move || work.redrafted(&live)).await??;
            ""
        }
        _ => {
            let (_alone, fields) = (console.gate.revising.lock().await, fields.clone());
            work = aside(move || correct(&live, &work, at, &fields).and_then(|()| work.redrafted(&live)))
                .await?
                .map_err(refusal)?;
            info!(person = user.id, "corrected a draft");
            "Remembered. This handbook has been drafted again with it, as later ones will be."
        }
    };
    console.benches.set(&user.id, Stage::Drafted(work));
    Ok(go(&address(PATH, [("at", next)]), news))
}

fn correct(live: &Live, work: &Work, at: usize, fields: &Fields) -> anyhow::Result<()> {
    with_drafter(live, |drafter| {
        let corrections = match (fields.optional("phrase"), work.drafts.get(at)) {
            (Some(phrase), _) => drafter.with_phrase(&phrase, fields.get("meaning")),
            (None, Some(draft)) => drafter.with_sentence(&draft.text, fields.get("rules")),
            (None, None) => anyhow::bail!("there is no such sentence"),
        };
        corrections?.save(&live.config.folder)
    })
}

/// Opens the policy page with the accepted rules added, and their effect on the directory shown.
async fn review(console: &Console, user: User, work: Work) -> Result<Response> {
    let (live, mut draft) = (console.live(), console.draft().await?);
    for (name, text) in FILES.into_iter().zip(aside(move || work.files(&live)).await?.map_err(refusal)?) {
        draft.append(name, &text);
    }
    Ok(console.editor(user, draft, &Fields::default(), Tool::Compare, None).await?.into_response())
}

pub async fn export(console: State, user: User, fields: Fields) -> Result<Response> {
    let (work, live) = (console.drafted(&user)?, console.live());
    let Some(which) = FILES.iter().position(|name| *name == fields.get("file")) else {
        let lines = work.drafts.iter().map(|draft| Ok(serde_json::to_string(draft)? + "\n"));
        return Ok(download("handbook.jsonl", "application/jsonl", lines.collect::<anyhow::Result<String>>()?));
    };
    let files = aside(move || work.files(&live)).await?.map_err(refusal)?;
    Ok(download(FILES[which], "text/plain; charset=utf-8", files[which].clone()))
}

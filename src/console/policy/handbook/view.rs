//! The handbook page at each stage: the form, the progress, and one draft at a time.

use askama::Template;
use axum::response::{IntoResponse, Response};

use super::bench::{Stage, Work};
use crate::console::State;
use crate::console::guard::User;
use crate::console::page::{Fields, Page, Result, aside, words};
use crate::console::policy::matrix::Table;
use crate::draft::{Draft, SECTIONS, Threshold};
use crate::gate::Live;
use crate::notify::count;
use crate::screen::Context;

const TITLE: &str = "Draft from a handbook";

#[derive(Template)]
#[template(path = "handbook_start.html", config = "src/console/askama.toml")]
struct Start {
    user: User,
    name: String,
    threshold: Threshold,
    failure: Option<String>,
    /// What is being done, and the percentage.
    progress: Option<(&'static str, u8)>,
}

#[derive(Template)]
#[template(path = "handbook.html", config = "src/console/askama.toml")]
struct Review {
    user: User,
    name: String,
    work: Work,
    /// Each with its sentences, and whether the one in hand is among them.
    tabs: Vec<(&'static str, Vec<usize>, bool)>,
    /// The sentence in hand.
    at: Option<usize>,
    /// What a phrase can be said to mean, by kind.
    meanings: [(&'static str, Vec<String>); 3],
    table: Option<Table>,
}

pub async fn show(console: State, user: User, fields: Fields) -> Result<Response> {
    let (live, bench) = (console.live(), console.benches.get(&user.id));
    let (name, stage) = bench.map_or((String::new(), None), |(name, stage)| (name, Some(stage)));
    let (failure, progress) = match stage {
        Some(Stage::Drafted(work)) => {
            let review = aside(move || Review::new(user, name, work, fields.get("at").parse().ok(), &live)).await?;
            return Ok(Page::new(TITLE, &review)?.into_response());
        }
        Some(Stage::Working(step)) => {
            (None, Some(step.map_or(("Starting", 0), |(step, share)| (step.label(), (share * 100.0) as u8))))
        }
        Some(Stage::Failed(cause)) => (Some(cause), None),
        None => (None, None),
    };
    let page = Page::new(TITLE, &Start { user, name, threshold: live.config.draft.threshold, failure, progress })?;
    Ok((progress.map(|_| [("refresh", "1")]), page).into_response())
}

impl Review {
    fn new(user: User, name: String, work: Work, at: Option<usize>, live: &Live) -> Self {
        let all = 0..work.drafts.len();
        let tabs = SECTIONS.map(|(title, statuses)| {
            (title, Vec::from_iter(all.clone().filter(|&at| statuses.contains(&work.drafts[at].status))))
        });
        // The doubtful need a person most.
        let at = at
            .filter(|at| all.contains(at))
            .or_else(|| [1, 0, 2, 3, 4].iter().find_map(|&tab| tabs[tab].1.first().copied()));
        let (policy, shown) = (&live.snapshot.policy, at.map(|at| &work.drafts[at]).filter(|draft| draft.loads));
        let rules: Vec<_> = work.accepted().chain(shown).flat_map(|draft| &draft.rules).map(String::as_str).collect();
        let proposal = policy.propose(&rules.join("\n"), &live.config, Context::now().today).ok();
        let ontology = policy.ontology();
        let meanings = [
            ("Roles", ontology.role_names().map(Into::into).collect()),
            ("Relations", ontology.relations().map(|id| ontology.relation_name(id).into()).collect()),
            ("Attributes", ontology.kinds().map(Into::into).collect()),
        ];
        let tabs =
            tabs.into_iter().map(|(title, own)| (title, own.clone(), at.is_some_and(|at| own.contains(&at)))).collect();
        let table = proposal.map(|proposal| Table { matrix: proposal.new.matrix(), before: Some(policy.matrix()) });
        Self { user, name, work, tabs, at, meanings, table }
    }

    fn in_hand(&self) -> Option<(usize, &Draft)> {
        self.at.map(|at| (at, &self.work.drafts[at]))
    }

    /// The sentences of the tab in hand.
    fn listed(&self) -> &[usize] {
        self.tabs.iter().find(|(.., is_current)| *is_current).map_or(&[], |(_, own, _)| own)
    }

    fn place(&self) -> usize {
        self.listed().iter().position(|&at| Some(at) == self.at).unwrap_or(0)
    }

    fn previous(&self) -> Option<&usize> {
        self.listed().get(self.place().checked_sub(1)?)
    }

    fn next(&self) -> Option<&usize> {
        self.listed().get(self.place() + 1)
    }

    /// The verified drafts that would change something and are not yet accepted.
    fn ready(&self) -> usize {
        self.work
            .drafts
            .iter()
            .enumerate()
            .filter(|(at, it)| it.verified && !it.in_force && !self.work.is_accepted(*at))
            .count()
    }
}

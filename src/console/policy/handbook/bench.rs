//! One editor's handbook in hand: being read, or drafted and partly accepted. It is kept in memory only.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use tokio::sync::Semaphore;
use tokio_util::task::AbortOnDropHandle;

use crate::draft::document::Sentence;
use crate::draft::model::{Analysis, Step};
use crate::draft::{Corrections, Draft, Drafter, Threshold};
use crate::gate::Live;
use crate::screen::Context;

pub struct Benches {
    by_editor: Mutex<HashMap<String, Bench>>,
    /// One language model at a time is all that a mail host should be asked to hold.
    pub turn: Semaphore,
}

pub struct Bench {
    pub name: String,
    pub stage: Stage,
    pub _task: AbortOnDropHandle<()>,
}

#[derive(Clone)]
pub enum Stage {
    /// Without a step, it waits its turn.
    Working(Option<(Step, f32)>),
    Failed(String),
    Drafted(Work),
}

#[derive(Clone)]
pub struct Work {
    sentences: Arc<Vec<(Sentence, Analysis)>>,
    pub threshold: Threshold,
    pub drafts: Arc<Vec<Draft>>,
    /// Each sentence's rules as they were when accepted.
    accepted: BTreeMap<usize, Vec<String>>,
}

impl Default for Benches {
    fn default() -> Self {
        Self { by_editor: Mutex::default(), turn: Semaphore::new(1) }
    }
}

impl Benches {
    pub fn lock(&self) -> MutexGuard<'_, HashMap<String, Bench>> {
        self.by_editor.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn set(&self, editor: &str, stage: Stage) {
        if let Some(bench) = self.lock().get_mut(editor) {
            bench.stage = stage;
        }
    }

    pub fn get(&self, editor: &str) -> Option<(String, Stage)> {
        self.lock().get(editor).map(|bench| (bench.name.clone(), bench.stage.clone()))
    }
}

/// Drafts are for the live policy, with the corrections as they are on disk now.
pub fn with_drafter<T>(live: &Live, work: impl FnOnce(&Drafter<'_>) -> Result<T>) -> Result<T> {
    let (policy, config) = (&live.snapshot.policy, &live.config);
    let corrections = Corrections::read(&config.folder, policy.ontology())?;
    work(&Drafter { policy, config, corrections: &corrections, today: Context::now().today })
}

impl Work {
    pub fn new(sentences: Vec<(Sentence, Analysis)>, threshold: Threshold) -> Self {
        Self { sentences: sentences.into(), threshold, drafts: Arc::default(), accepted: BTreeMap::new() }
    }

    pub fn redrafted(self, live: &Live) -> Result<Self> {
        Ok(Self {
            drafts: with_drafter(live, |drafter| drafter.draft(&self.sentences, self.threshold))?.into(),
            ..self
        })
    }

    /// A draft that has changed since is no longer what was accepted.
    pub fn is_accepted(&self, at: usize) -> bool {
        self.accepted.get(&at).is_some_and(|rules| *rules == self.drafts[at].rules)
    }

    pub fn accept(&mut self, at: usize, is_accepted: bool) {
        match self.drafts.get(at).filter(|draft| is_accepted && draft.loads) {
            Some(draft) => self.accepted.insert(at, draft.rules.clone()),
            None => self.accepted.remove(&at),
        };
    }

    pub fn accepted(&self) -> impl Iterator<Item = &Draft> {
        (0..self.drafts.len()).filter(|&at| self.is_accepted(at)).map(|at| &self.drafts[at])
    }

    /// The accepted rules, and their cases.
    pub fn files(&self, live: &Live) -> Result<[String; 2]> {
        with_drafter(live, |drafter| Ok(drafter.files(self.accepted().map(|draft| (draft, true)))?))
    }
}

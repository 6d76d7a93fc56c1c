//! Audits of the mail that was delivered on trust, by the Regret Minimizing Audits mechanism.
//!
//! A cycle gathers a bounded sample of each [`Type`], draws an allocation of the budget by multiplicative weights,
//! gives auditors a worklist, and learns from their findings when it closes. `allocations`, `weights` and `simulation`
//! are the mathematics, and do no I/O. [`Audits`] takes each step as one change of the store.

mod allocations;
mod cycle;
mod gap;
mod item;
mod report;
mod sample;
mod settings;
mod simulation;
mod stakes;
mod weights;
mod worklist;

pub use cycle::{Cycle, Stage};
pub use gap::Gap;
pub use item::{Finding, Item, Type};
pub use report::{Rate, Report};
pub use sample::{Batch, Sampler};
pub use settings::Settings;
pub use simulation::{Adversary, Figures, Office};
pub use worklist::{Auditor, Worklist};

use crate::config::Config;
use crate::store::{self, Store};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("message {0:?} is not on the worklist; it is deleted when its cycle closes")]
    Unknown(String),
    #[error("you sent this message, so another auditor has to look at it")]
    OwnMail,
    #[error("a message of your own has no finding yet, so another auditor has to close this cycle")]
    OwnMailLeft,
    #[error("cycle {0} has a worklist that is still open; close it first")]
    StillOpen(i64),
    #[error("no such worklist is open; it may have been closed already")]
    NotOpen,
    #[error("no mail has been delivered on trust since the last draw")]
    NothingGathered,
    #[error(transparent)]
    Store(#[from] store::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A site's audits. They have no state but the store's, so any host or command can take the next step.
#[derive(Clone, Copy)]
pub struct Audits<'a> {
    store: &'a Store,
    config: &'a Config,
}

impl<'a> Audits<'a> {
    pub fn new(store: &'a Store, config: &'a Config) -> Self {
        Self { store, config }
    }
}

#[cfg(test)]
mod tests;

//! tacit finds private facts in outgoing mail and asks whether each recipient may know them.
//!
//! `docs/architecture.md` is the map of these modules.

pub mod audit;
pub mod cli;
pub mod config;
pub mod confirmation;
pub mod console;
pub mod daemon;
pub mod directory;
pub mod disclosure;
pub mod doctor;
pub mod draft;
pub mod envelope;
pub mod extract;
pub mod gate;
pub mod health;
pub mod history;
pub mod hold;
pub mod milter;
pub mod notify;
pub mod policy;
pub mod publish;
pub mod read;
pub mod revise;
pub mod screen;
pub mod source;
mod stock;
pub mod store;
pub mod terms;
pub mod topic;
pub mod training;

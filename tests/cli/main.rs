//! The binary, driven as users drive it. One test program with a module for each area, to save linking.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod audit;
mod check;
mod console;
mod demo;
mod directory;
mod draft;
mod extract;
mod history;
mod init;
mod operations;
mod policy;
mod postfix;
mod read;
mod senders;
mod support;
mod topic;

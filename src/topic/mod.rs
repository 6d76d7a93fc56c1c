//! Need-to-know topics: learns a confidential subject from a few documents, and finds it in mail.

mod background;
mod catalogue;
mod copies;
mod example;
mod follow;
mod index;
mod learn;
mod library;
mod passage;
mod profile;
#[cfg(test)]
mod tests;
mod train;

pub use catalogue::Catalogue;
pub use example::{Document, Side};
pub use follow::{catch_up, follow, renew};
pub use index::{Match, Topics};
pub use learn::{Charter, Evidence, Lesson, Refusal};
pub use library::{Error, Library, Topic};
pub use profile::{Cost, Mistakes, Name, Profile, Quality};

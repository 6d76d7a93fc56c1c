//! Tokens, and the word classes that the ontology gives them.

pub mod classes;
mod file;
mod filter;
pub mod key;
mod lexicon;
mod token;

pub use classes::Classes;
pub use filter::Filter;
pub use key::Key;
pub use lexicon::{Compound, Lexicon};
pub use token::{Case, Gap, Kind, Token, has_spaces};

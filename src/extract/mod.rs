//! Paragraphs and tables to facts. `docs/extraction.md` describes the stages.

mod analysis;
pub mod corpus;
mod excerpt;
mod fact;
mod findings;
mod model;
mod negation;
mod page;
mod people;
mod recogniser;
mod scene;
mod sentence;
mod shape;
mod table;
mod tags;
mod thread;
mod walk;
mod words;

use std::sync::Arc;

pub use excerpt::{Excerpt, MASK};
pub use fact::{Fact, Owner, Span, Stranger};
pub use model::{Method, Model};
pub use scene::Vocabulary;
pub use tags::{Quoting, Tag};

use crate::directory::Directory;
use crate::envelope::Envelope;
use crate::read::Reading;
use findings::Findings;
use scene::{Index, Scene, UNDATED};

/// What `tacit model train` makes of `corpus/mail`.
pub const SHIPPED_MODEL: &[u8] = include_bytes!("../../corpus/model.bin");

/// The file in a site's folder that takes its place.
pub const SITE_MODEL: &str = "model.bin";

#[derive(Debug)]
pub struct Extractor {
    vocabulary: Arc<Vocabulary>,
    index: Index,
    model: Arc<Model>,
}

impl Extractor {
    pub fn new(vocabulary: Vocabulary, model: Model, directory: &Directory) -> Self {
        Self { index: Index::new(&vocabulary, directory), vocabulary: vocabulary.into(), model: model.into() }
    }

    /// The same words and model, for a directory that has changed.
    pub fn for_directory(&self, directory: &Directory) -> Self {
        let (vocabulary, model) = (Arc::clone(&self.vocabulary), Arc::clone(&self.model));
        Self { index: Index::new(&vocabulary, directory), vocabulary, model }
    }

    /// `directory` is the one that the extractor was made with.
    pub fn extract(&self, directory: &Directory, envelope: &Envelope, reading: &Reading) -> Vec<Fact> {
        let scene = self.scene(directory, envelope, reading);
        let mut findings = Findings::new(scene, &self.model);
        walk::walk(scene, reading, &mut findings);
        findings.facts
    }

    /// Every candidate with what the model makes of it, and the lines that introduce quoted mail.
    pub fn tags(&self, directory: &Directory, envelope: &Envelope, reading: &Reading) -> (Vec<Tag>, Vec<Quoting>) {
        tags::of(self.scene(directory, envelope, reading), &self.model, reading)
    }

    /// Hides every candidate value in a text such as a subject or a file name.
    pub fn mask(&self, text: &str) -> String {
        excerpt::mask(&self.scene(&Directory::default(), &Envelope::default(), &Reading::default()), text)
    }

    pub fn masked(&self, excerpt: &Excerpt) -> String {
        // Masked as one text, since a cue on one side of the value can make a candidate on the other.
        self.mask(&format!("{}0{}", excerpt.before, excerpt.after))
    }

    fn scene<'a>(&'a self, directory: &'a Directory, envelope: &'a Envelope, reading: &Reading) -> Scene<'a> {
        const YEAR: i64 = 31_556_952;
        let year = reading
            .headings
            .first()
            .and_then(|heading| heading.date)
            .map_or(UNDATED, |date| (1970 + date / YEAR).clamp(1990, 2200) as i32);
        Scene { vocabulary: &self.vocabulary, index: &self.index, directory, envelope, year }
    }
}

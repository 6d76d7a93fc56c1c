//! The rules, the ontology and the training mail that ship in the binary.

use include_dir::{Dir, include_dir};

use crate::policy::Files;
use crate::policy::ontology::Ontology;
use crate::read::text::decode;
use crate::source::{Problems, Source, is_wanted};

static RULES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/rules");
static ONTOLOGY: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/ontology");
static MAIL: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/corpus/mail");

/// The training mail. A site can train on its own together with this, and topics are learned against it.
pub fn mail() -> impl Iterator<Item = Source> {
    let files = MAIL.dirs().flat_map(Dir::files);
    files.map(|file| Source::new(format!("corpus/mail/{}", file.path().display()), decode(file.contents())))
}

impl Source {
    /// The files that end in `.extension` in `rules`, `ontology` or `ontology/words`.
    pub fn stock(folder: &str, extension: &str) -> Vec<Self> {
        let dir = match folder {
            "rules" => Some(&RULES),
            "ontology" => Some(&ONTOLOGY),
            _ => folder.strip_prefix("ontology/").and_then(|inner| ONTOLOGY.get_dir(inner)),
        };
        let files = dir.into_iter().flat_map(Dir::files).filter(|file| is_wanted(file.path(), extension));
        let source = |file: &include_dir::File<'_>| {
            let name = file.path().file_name().unwrap_or_default().display();
            Self::new(format!("{folder}/{name}"), decode(file.contents()))
        };
        let mut sources: Vec<_> = files.map(source).collect();
        sources.sort_by(|a, b| a.name.cmp(&b.name));
        sources
    }
}

impl Ontology {
    pub fn stock() -> Result<Self, Problems> {
        Self::load(&Source::stock("ontology", "toml"))
    }
}

impl Files {
    /// Every pack.
    pub fn stock() -> Self {
        Self {
            ontology: Source::stock("ontology", "toml"),
            rules: Source::stock("rules", "rules"),
            cases: Source::stock("rules", "cases"),
        }
    }
}

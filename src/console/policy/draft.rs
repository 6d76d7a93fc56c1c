//! An editor's unpublished rules and cases. They live in the form alone, laid over the files as they are now.

use std::collections::BTreeMap;
use std::path::Path;

use crate::console::page::{Failure, Fields, Result};
use crate::policy::Files;
use crate::revise::editable;
use crate::source::{Source, is_wanted};

/// Always on offer, so that a site's own rules have a place apart from the stock ones.
const OWN: [&str; 2] = ["site.rules", "site.cases"];

pub struct Draft {
    ontology: Vec<Source>,
    pub sheets: BTreeMap<String, Sheet>,
}

/// One file. An empty one is no file.
pub struct Sheet {
    pub text: String,
    /// The hash of the text that the editor started from.
    pub base: String,
    pub is_edited: bool,
    /// Someone else has changed the file since.
    pub is_overtaken: bool,
}

/// Browsers end lines in their own way, which is no edit.
fn hash(text: &str) -> String {
    blake3::hash(text.replace("\r\n", "\n").as_bytes()).to_hex()[..16].into()
}

fn has_extension(name: &str, extension: &str) -> bool {
    !name.contains(['/', '\0']) && is_wanted(Path::new(name), extension)
}

impl Sheet {
    fn of(text: &str) -> Self {
        Self { text: text.into(), base: hash(text), is_edited: false, is_overtaken: false }
    }

    fn edit(&mut self, text: &str, base: &str) {
        // A file that this editor did not touch follows the disk.
        if hash(text) != base && hash(text) != self.base {
            let is_overtaken = base != self.base;
            *self = Self { text: text.replace("\r\n", "\n"), base: base.into(), is_edited: true, is_overtaken };
        }
    }
}

impl Draft {
    pub fn of(disk: &Files) -> Self {
        let sources = editable(disk).map(|source| (source.file_name(), source.text.as_str()));
        let sheets =
            OWN.map(|name| (name, "")).into_iter().chain(sources).map(|(name, text)| (name.into(), Sheet::of(text)));
        Self { ontology: disk.ontology.clone(), sheets: sheets.collect() }
    }

    pub fn take_form(&mut self, fields: &Fields) -> Result<()> {
        for ((name, text), base) in fields.all("name").zip(fields.all("text")).zip(fields.all("base")) {
            if !has_extension(name, "rules") && !has_extension(name, "cases") {
                return Err(Failure::Invalid(
                    "Only the .rules and .cases files of the rules folder can be edited.".into(),
                ));
            }
            self.sheets.entry(name.into()).or_insert_with(|| Sheet::of("")).edit(text, base);
        }
        Ok(())
    }

    pub fn append(&mut self, name: &str, text: &str) {
        let sheet = self.sheets.entry(name.into()).or_insert_with(|| Sheet::of(""));
        sheet.edit(format!("{}\n{text}", sheet.text).trim_start(), &sheet.base.clone());
    }

    /// Edits every file to what it was in `earlier`.
    pub fn go_back_to(&mut self, earlier: &Files) {
        for source in editable(earlier) {
            self.sheets.entry(source.file_name().into()).or_insert_with(|| Sheet::of(""));
        }
        for (name, sheet) in &mut self.sheets {
            let source = editable(earlier).find(|source| source.file_name() == name);
            sheet.edit(source.map_or("", |source| &source.text), &sheet.base.clone());
        }
    }

    pub fn files(&self) -> Files {
        let sources = |extension| {
            let is_kept = |sheet: &Sheet| !sheet.text.trim().is_empty() || !sheet.is_edited && !sheet.text.is_empty();
            let sheets = self.sheets.iter().filter(|(name, sheet)| has_extension(name, extension) && is_kept(sheet));
            sheets.map(|(name, sheet)| Source::new(name, &sheet.text)).collect()
        };
        Files { ontology: self.ontology.clone(), rules: sources("rules"), cases: sources("cases") }
    }

    /// Rules first, and the site's own first of those.
    pub fn in_order(&self) -> Vec<(&str, &Sheet)> {
        let mut sheets: Vec<_> = self.sheets.iter().map(|(name, sheet)| (name.as_str(), sheet)).collect();
        sheets.sort_by_key(|(name, _)| (has_extension(name, "cases"), !OWN.contains(name)));
        sheets
    }
}

//! `tacit policy draft` and `tacit policy correct`, and the training of the drafter's tagger.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{Desk, Output, show};
use crate::cli::{Format, Outcome, Site, print};
use crate::draft::document::{self, Sentence};
use crate::draft::model::{self, Progress};
use crate::draft::{self, Corrections, Drafter, SECTIONS, Status, Threshold};
use crate::read::Reader;
use crate::read::text::{decode, printable};
use crate::source::Source;

/// Draft rules from a privacy handbook. Nothing takes effect until they are put in rules/ and published
#[derive(Debug, Args)]
pub struct Draft {
    /// In any format that tacit reads
    file: PathBuf,
    /// Take each line of a text file as one sentence
    #[arg(long)]
    lines: bool,
    /// The least confidence of a verified draft, from 0 to 1 [default: draft.threshold]
    #[arg(long)]
    threshold: Option<Threshold>,
    /// Write NAME.rules and NAME.cases, with the doubtful drafts as comments
    #[arg(long, value_name = "NAME")]
    output: Option<PathBuf>,
    #[command(flatten)]
    shown: Output,
}

/// Remember what a phrase means, or the rules for a sentence, for later drafts
#[derive(Debug, Args)]
pub struct Correct {
    /// The phrase or the sentence, as the handbook has it
    words: String,
    /// A role, attribute, relation, purpose or condition; "" for words that change no rule
    meaning: String,
    /// The words are a whole sentence, and the meaning is its rules; "" if it needs none
    #[arg(long)]
    sentence: bool,
}

/// Train the tagger that drafts rules, which is built into tacit
#[derive(Debug, Args)]
pub struct Train {
    /// A folder of marked sentences
    #[arg(default_value = "corpus/handbook")]
    folder: PathBuf,
    #[arg(long, value_name = "FILE", default_value = "corpus/handbook.bin")]
    output: PathBuf,
}

fn with_bar<T>(work: impl FnOnce(Progress<'_>) -> Result<T>) -> Result<T> {
    let style = ProgressStyle::with_template("{msg} {bar:30} {percent}%")?;
    let bar = ProgressBar::new(1000).with_style(style).with_finish(ProgressFinish::AndClear);
    work(&|step, share| {
        bar.set_message(step.label());
        bar.set_position((share * 1000.0) as u64);
    })
}

impl Draft {
    pub(super) fn run(self, desk: &Desk) -> Result<Outcome> {
        let paths = self.output.iter().flat_map(|name| ["rules", "cases"].map(|end| name.with_extension(end)));
        let paths: Vec<_> = paths.collect();
        for path in &paths {
            ensure!(!path.exists(), "{} exists already, so nothing was written", path.display());
        }
        let (policy, config) = (desk.policy()?, &desk.config);
        let corrections = Corrections::read(&config.folder, policy.ontology())?;
        let drafter = Drafter { policy: &policy, config, corrections: &corrections, today: desk.today };
        let sentences = self.sentences(desk).with_context(|| self.file.display().to_string())?;
        let analyses = with_bar(|progress| drafter.job(&sentences)?.run(progress))?;
        let sentences: Vec<_> = sentences.into_iter().zip(analyses).collect();
        let drafts = drafter.draft(&sentences, self.threshold.unwrap_or(config.draft.threshold))?;
        let written = drafts.iter().filter(|draft| !draft.rules.is_empty()).map(|draft| (draft, draft.verified));
        for (path, text) in paths.iter().zip(drafter.files(written)?) {
            File::create_new(path)
                .and_then(|mut file| file.write_all(text.as_bytes()))
                .with_context(|| path.display().to_string())?;
        }
        match self.shown.format {
            Format::Json => drafts.iter().try_for_each(|draft| self.shown.give(draft, String::new))?,
            Format::Text => print(report(&drafts, paths.first().map(PathBuf::as_path)))?,
        }
        Ok(Outcome::Fine)
    }

    fn sentences(&self, desk: &Desk) -> Result<Vec<Sentence>> {
        let (limits, mut bytes) = (&desk.config.limits, Vec::new());
        io::copy(&mut File::open(&self.file)?.take(limits.message_mb.bytes() + 1), &mut bytes)?;
        ensure!(bytes.len() as u64 <= limits.message_mb.bytes(), "it is larger than limits.message_mb");
        if self.lines {
            return document::lines(&decode(&bytes));
        }
        document::sentences(
            &Reader::new(limits).file(&self.file.file_name().unwrap_or_default().to_string_lossy(), &bytes),
        )
    }
}

/// What can be accepted comes first, then what needs a person, then what tacit cannot do.
fn report(drafts: &[draft::Draft], written: Option<&Path>) -> String {
    let (mut text, mut counts) = (String::new(), Vec::new());
    for &(title, statuses) in SECTIONS.iter().filter(|(_, statuses)| *statuses != [Status::NotPolicy]) {
        let mut own: Vec<_> = drafts.iter().filter(|draft| statuses.contains(&draft.status)).collect();
        counts.push(own.len());
        let mut seen = BTreeSet::new();
        own.retain(|draft| seen.insert((&draft.text, &draft.rules)));
        // Of what cannot be enforced, a correction may yet help where only a name is missing.
        own.sort_by_key(|draft| draft.status == Status::Unenforceable && draft.unmatched.is_empty());
        if statuses == [Status::Doubtful] {
            own.sort_by(|one, other| other.confidence.total_cmp(&one.confidence));
        }
        text.extend(own.first().map(|_| format!("== {title}\n\n")));
        text.extend(own.into_iter().map(entry));
    }
    text += &commonest_unmatched(drafts);
    let end = match written {
        Some(path) => format!(
            "Wrote {} and its cases. To accept them, put both in rules/ and run `tacit policy publish`.",
            path.display()
        ),
        None => "Nothing has changed. --output NAME writes the rules and their cases to files.".into(),
    };
    let (sentences, [verified, doubtful, stopped, beyond]) =
        (show::count(drafts.len(), "sentence"), [0, 1, 2, 3].map(|at| counts[at]));
    format!(
        "{text}{sentences}: {verified} verified, {doubtful} doubtful, {stopped} stopped already, {beyond} beyond tacit.\n{end}\n"
    )
}

/// Where one correction would do the most.
fn commonest_unmatched(drafts: &[draft::Draft]) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    for phrase in drafts.iter().flat_map(|draft| &draft.unmatched) {
        *counts.entry(phrase.to_lowercase()).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().filter(|(_, count)| *count > 1).collect();
    counts.sort_by_key(|(_, count)| Reverse(*count));
    let lines: String =
        counts.iter().take(10).map(|(phrase, count)| format!("{count:>4}  {}\n", printable(phrase))).collect();
    if lines.is_empty() {
        lines
    } else {
        format!("== Phrases to define with `tacit policy correct PHRASE NAME`\n\n{lines}\n")
    }
}

fn entry(draft: &draft::Draft) -> String {
    let mut lines = vec![format!("# {}", draft.text)];
    lines.extend(draft.rules.iter().cloned());
    lines.extend(draft.reading.iter().map(|reading| format!("  = {reading}")));
    lines.extend(draft.problems.iter().map(|problem| format!("  ? {problem}")));
    lines.extend(match draft.status {
        Status::Rider => Some("  The rule above has this condition.".into()),
        _ if draft.rules.is_empty() => None,
        _ => Some(format!(
            "  Confidence {:.2}. {}",
            draft.confidence,
            if draft.in_force { "In force already." } else { "New." }
        )),
    });
    lines.iter().map(|line| format!("{}\n", printable(line))).chain(["\n".into()]).collect()
}

impl Correct {
    pub(super) fn run(self, desk: &Desk) -> Result<Outcome> {
        let (policy, config) = (desk.policy()?, &desk.config);
        let corrections = Corrections::read(&config.folder, policy.ontology())?;
        let drafter = Drafter { policy: &policy, config, corrections: &corrections, today: desk.today };
        let correct = if self.sentence { Drafter::with_sentence } else { Drafter::with_phrase };
        correct(&drafter, &self.words, &self.meaning)?.save(&config.folder)?;
        print("Later drafts will follow this.\n")?;
        Ok(Outcome::Fine)
    }
}

impl Train {
    pub fn run(self, site: &Site) -> Result<Outcome> {
        let config = site.file().map(|_| site.config()).transpose()?;
        let examples =
            model::examples(&Source::read_folder(&self.folder, "txt")?).map_err(|problems| anyhow!("{problems}"))?;
        ensure!(!examples.is_empty(), "{} has no marked sentences in .txt files", self.folder.display());
        let weights = with_bar(|progress| model::train(config.as_ref(), &examples, progress))?;
        fs::write(&self.output, weights).with_context(|| self.output.display().to_string())?;
        print(format!("Wrote {}, from {}.\n", self.output.display(), show::count(examples.len(), "sentence")))?;
        Ok(Outcome::Fine)
    }
}

//! `tacit model`: trains the extraction model, measures it, and shows its workings.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, Subcommand};
use rayon::prelude::*;
use serde_json::json;

use super::tag::Tag;
use super::{Format, Outcome, Site};
use crate::extract::corpus::{self, Evaluation, Organisation, Sample, Tally};
use crate::extract::{self, Method, SITE_MODEL, Vocabulary};
use crate::policy::ontology::Ontology;
use crate::read::text::printable;
use crate::source::Source;

/// Train and measure the model that finds facts
#[derive(Debug, Args)]
pub struct Model {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Train(Train),
    Eval(Eval),
    Tag(Tag),
    TrainDrafter(super::policy::draft::Train),
}

/// Train a model on the stock mail and the site's own
#[derive(Debug, Args)]
struct Train {
    /// Labelled .mail files, or folders of them
    paths: Vec<PathBuf>,
    /// Where to write it [default: the site's model.bin, or corpus/model.bin where there is no site]
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// Report precision and recall by attribute
#[derive(Debug, Args)]
struct Eval {
    /// Labelled .mail files, or folders of them [default: the stock mail, cross-validated]
    paths: Vec<PathBuf>,
    /// Cross-validate: measure each of this many parts with a model trained on the others and the stock mail
    #[arg(long, value_parser = clap::value_parser!(u8).range(2..=20))]
    folds: Option<u8>,
    /// Measure a model trained this way, in place of the site's
    #[arg(long, value_enum)]
    method: Option<Method>,
    /// List each mistake
    #[arg(long)]
    mistakes: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

const DEFAULT_FOLDS: u8 = 5;

/// The site's ontology, or the stock one where there is no site.
struct Workshop {
    folder: Option<PathBuf>,
    ontology: Ontology,
    vocabulary: Vocabulary,
}

impl Model {
    pub fn run(self, site: &Site) -> Result<Outcome> {
        match self.command {
            Command::Train(train) => train.run(&Workshop::open(site)?),
            Command::Eval(eval) => eval.run(&Workshop::open(site)?),
            Command::TrainDrafter(train) => train.run(site).map(drop),
            Command::Tag(tag) => tag.run(site),
        }?;
        Ok(Outcome::Fine)
    }
}

impl Workshop {
    fn open(site: &Site) -> Result<Self> {
        let folder = site.file().map(|_| site.config()).transpose()?.map(|config| config.folder);
        let sources = |name: &str| {
            folder
                .as_ref()
                .map_or_else(|| Ok(Source::stock(name, "toml")), |site| Source::read_folder(&site.join(name), "toml"))
        };
        let ontology = Ontology::load(&sources("ontology")?)?;
        let vocabulary = Vocabulary::load(&ontology, &sources("ontology/words")?)?;
        Ok(Self { folder, ontology, vocabulary })
    }

    fn parse(&self, mut sources: Vec<Source>) -> Result<Vec<Organisation>> {
        sources.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(sources
            .iter()
            .map(|source| Organisation::parse(source, &self.ontology, &self.vocabulary))
            .collect::<Result<_, _>>()?)
    }

    fn stock_mail(&self) -> Result<Vec<Organisation>> {
        self.parse(crate::stock::mail().collect())
    }

    fn mail(&self, paths: &[PathBuf]) -> Result<Vec<Organisation>> {
        let mut sources = Vec::new();
        for path in paths {
            let found = sources.len();
            for entry in walkdir::WalkDir::new(path) {
                let entry = entry?;
                if entry.path().is_file()
                    && (entry.depth() == 0 || entry.path().extension().is_some_and(|own| own == "mail"))
                {
                    sources.push(Source::read(entry.path())?);
                }
            }
            ensure!(sources.len() > found, "{}: no .mail file here", path.display());
        }
        self.parse(sources)
    }

    fn current_model(&self) -> Result<extract::Model> {
        Ok(extract::Model::of_site(self.folder.as_deref())?)
    }
}

fn samples(organisations: &[Organisation]) -> Vec<Sample<'_>> {
    organisations.iter().flat_map(Organisation::samples).collect()
}

impl Train {
    fn run(self, workshop: &Workshop) -> Result<()> {
        let output =
            self.output.unwrap_or_else(|| workshop.folder.as_deref().unwrap_or(Path::new("corpus")).join(SITE_MODEL));
        // Made first, so that a wrong path fails at once, and renamed last, so that a reload never reads half a model.
        let folder = output.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
        let mut file = tempfile::Builder::new()
            .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644))
            .tempfile_in(folder)
            .with_context(|| format!("cannot write {}", output.display()))?;
        let (stock, own) = (workshop.stock_mail()?, workshop.mail(&self.paths)?);
        let samples = [samples(&stock), samples(&own)].concat();
        file.write_all(&corpus::train(&workshop.vocabulary, &samples, Method::default()).to_bytes())?;
        file.persist(&output)?;
        Ok(writeln!(io::stdout(), "Trained on {} messages and wrote {}.", samples.len(), output.display())?)
    }
}

impl Eval {
    fn run(self, workshop: &Workshop) -> Result<()> {
        let (stock, own) = (workshop.stock_mail()?, workshop.mail(&self.paths)?);
        let (base, measured) =
            if own.is_empty() { (Vec::new(), samples(&stock)) } else { (samples(&stock), samples(&own)) };
        let train =
            |samples: &[Sample<'_>]| corpus::train(&workshop.vocabulary, samples, self.method.unwrap_or_default());
        let parts: Vec<(extract::Model, &[Sample<'_>])> =
            match self.folds.or(own.is_empty().then_some(DEFAULT_FOLDS)).map(usize::from) {
                Some(folds) if measured.len() < folds => {
                    bail!("{} messages cannot be split into {folds} parts", measured.len())
                }
                // Each part is a run of messages, so that an organisation is seldom on both sides.
                Some(folds) => (0..folds)
                    .into_par_iter()
                    .map(|fold| (fold * measured.len() / folds, (fold + 1) * measured.len() / folds))
                    .map(|(start, end)| {
                        (train(&[&base, &measured[..start], &measured[end..]].concat()), &measured[start..end])
                    })
                    .collect(),
                None if self.method.is_some() => vec![(train(&base), &measured)],
                None => vec![(workshop.current_model()?, &measured)],
            };
        let mut evaluation = Evaluation::default();
        for (model, samples) in &parts {
            samples.iter().for_each(|&sample| evaluation.add(&workshop.vocabulary, model, sample));
        }
        Ok(self.report(&evaluation, &workshop.ontology, &mut io::stdout().lock())?)
    }

    fn report(&self, evaluation: &Evaluation, ontology: &Ontology, out: &mut impl Write) -> io::Result<()> {
        for mistake in evaluation.mistakes.iter().filter(|_| self.mistakes) {
            let (attribute, text) = (ontology.attribute_name(mistake.attribute), &mistake.excerpt);
            match self.format {
                Format::Text => writeln!(
                    out,
                    "{}:{}: {} {attribute}: {}",
                    mistake.file,
                    mistake.line,
                    mistake.kind,
                    printable(&format!("{}[{}]{}", text.before, text.value, text.after))
                ),
                Format::Json => writeln!(
                    out,
                    "{}",
                    json!({"file": mistake.file, "line": mistake.line, "mistake": mistake.kind, "attribute": attribute, "value": text.value})
                ),
            }?;
        }
        let attributes =
            evaluation.attributes.iter().map(|(&attribute, &tally)| (ontology.attribute_name(attribute), tally));
        let rows: Vec<(&str, Tally)> =
            attributes.chain([("all facts", evaluation.total()), ("third-party mail", evaluation.messages)]).collect();
        let bands = (0..).zip(evaluation.calibration).filter(|(_, tally)| tally.right + tally.wrong > 0);
        if self.format == Format::Json {
            for (name, tally) in rows {
                writeln!(
                    out,
                    "{}",
                    json!({"name": name, "precision": tally.precision(), "recall": tally.recall(), "f1": tally.f1(), "labelled": tally.found + tally.missed})
                )?;
            }
            return bands.into_iter().try_for_each(|(tenth, tally)| writeln!(out, "{}", json!({"confidence": f64::from(tenth) / 10.0, "precision": tally.precision(), "reported": tally.right + tally.wrong})));
        }
        writeln!(out, "{:20} precision  recall     F1  labelled", "")?;
        for (name, tally) in rows {
            writeln!(
                out,
                "{name:20} {:9.3} {:7.3} {:6.3} {:9}",
                tally.precision(),
                tally.recall(),
                tally.f1(),
                tally.found + tally.missed
            )?;
        }
        writeln!(out, "\n{:20}     right  reported", "confidence")?;
        bands.into_iter().try_for_each(|(tenth, tally)| {
            writeln!(
                out,
                "{:20} {:9.3} {:9}",
                format!("{:.1} to {:.1}", f64::from(tenth) / 10.0, f64::from(tenth + 1) / 10.0),
                tally.precision(),
                tally.right + tally.wrong
            )
        })
    }
}

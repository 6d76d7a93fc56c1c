//! `tacit topic`: learns confidential topics from documents, corrects and tunes them, and tries them on files.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, Result, bail};
use clap::{Args, Subcommand};
use serde_json::json;

use super::batch::{self, Stored};
use super::{Format, Outcome, Site, block_on, print, user};
use crate::config::Config;
use crate::directory::Directory;
use crate::hold::Desk;
use crate::notify::{count, one_line};
use crate::policy::{Files, Policy};
use crate::read::text::printable;
use crate::read::{PartKind, Reader};
use crate::screen::Context;
use crate::topic::{Catalogue, Cost, Document, Lesson, Library, Match, Name, Profile, Quality, Side};

const MOST_LISTED: usize = 10;
const NO_TOPICS: &str = "There are no topics. `tacit topic learn` makes one.\n";

/// Learn confidential topics from documents, so that mail on them goes only to those who work on them
#[derive(Debug, Args)]
pub struct Command {
    #[command(subcommand)]
    action: Action,
    #[arg(long, global = true, value_enum, default_value_t)]
    format: Format,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Learn a topic from 20 to 30 documents, in any format that tacit reads. It takes effect at once
    Learn {
        /// What directory/relations.csv and the rules will call it
        name: Name,
        /// Folders, files or mailboxes that are on the topic
        #[arg(required = true, value_name = "DIR")]
        like: Vec<PathBuf>,
        /// Your own documents or mail on other subjects, 50 or more; repeat for more [default: only the built-in ones]
        #[arg(long, value_name = "DIR")]
        unlike: Vec<PathBuf>,
        /// How many false alarms are as bad as one miss, from 0.05 to 20 [default: 1, or what the topic had]
        #[arg(long)]
        cost: Option<Cost>,
        /// Start afresh even if the topic has been taught corrections, which are then lost
        #[arg(long)]
        replace: bool,
    },
    /// Add documents or stopped messages to what a topic was taught
    Teach {
        name: Name,
        #[command(flatten)]
        more: More,
    },
    /// Trade misses against false alarms
    Cost {
        name: Name,
        /// How many false alarms are as bad as one miss, from 0.05 to 20
        cost: Cost,
    },
    /// List the topics, with their quality
    List,
    /// Show a topic's quality, its words, and who may receive it
    Show { name: Name },
    /// Forget a topic and all that it was taught
    Remove { name: Name },
    /// Say which topics each file or message is on
    Match {
        /// Documents, messages, mailboxes or folders
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
}

#[derive(Debug, Args)]
#[group(required = true, multiple = true)]
struct More {
    /// A file or folder that is on the topic
    #[arg(long, value_name = "PATH")]
    like: Vec<PathBuf>,
    /// One that is not
    #[arg(long, value_name = "PATH")]
    unlike: Vec<PathBuf>,
    /// A stopped message that is on the topic, as `tacit held list` names it
    #[arg(long, value_name = "ID")]
    like_held: Vec<String>,
    /// One that was a false alarm
    #[arg(long, value_name = "ID")]
    unlike_held: Vec<String>,
}

impl Command {
    pub fn run(self, site: &Site) -> Result<Outcome> {
        let config = Arc::new(site.config()?);
        block_on(async {
            if let Action::Match { paths } = &self.action {
                return match_files(paths, &config, self.format).await;
            }
            let (desk, actor) = (Desk::open(Arc::clone(&config)).await?, user());
            let library = Library { store: desk.store(), config: &config, actor: &actor };
            let session = Session { library, desk: &desk, format: self.format };
            let changed = session.act(self.action).await;
            // Before anything is printed, so that a closed pipe cannot leave this host's copy behind.
            Catalogue::fetch(desk.store()).await?.keep_copy(&config)?;
            Ok(print(changed?)?)
        })?;
        Ok(Outcome::Fine)
    }
}

async fn match_files(paths: &[PathBuf], config: &Arc<Config>, format: Format) -> Result<()> {
    // Another host may have changed them since this one's copy was written.
    let catalogue = match config.store.postgres {
        Some(_) => Catalogue::fetch(Desk::open(Arc::clone(config)).await?.store()).await?,
        None => {
            // Or someone who may not look into the daemon's folder would be told that nothing is on a topic.
            let file = Catalogue::file(config);
            file.try_exists().with_context(|| file.display().to_string())?;
            Catalogue::from_copy(config)?
        }
    };
    if catalogue.profiles.is_empty() {
        eprint!("tacit: {NO_TOPICS}");
    }
    let topics = catalogue.index();
    let work = |Stored { source, mut reading, .. }| {
        // What is asked about is the content of a file, whatever it has been saved as.
        if reading.parts.first().is_some_and(|part| part.kind == PartKind::FileName) {
            reading.parts.remove(0);
        }
        let matches = topics.find(&reading);
        let names = Match::names(&matches);
        for unread in &reading.unread {
            eprintln!("tacit: {}", printable(&format!("{source}: {} is unread: {}", unread.part, unread.detail)));
        }
        let line = match format {
            Format::Json => json!({"source": source, "topics": names}).to_string(),
            Format::Text => {
                let placed = names.iter().map(|name| format!("{name} ({})", Match::places(&matches, name, &reading)));
                let placed = if names.is_empty() { "no topic".into() } else { Vec::from_iter(placed).join(", ") };
                printable(&format!("{source}: {placed}")).into_owned()
            }
        };
        (line + "\n", ())
    };
    batch::for_each_document(paths, &config.limits, work, drop)
}

struct Session<'a> {
    library: Library<'a>,
    desk: &'a Desk,
    format: Format,
}

impl Session<'_> {
    /// Gives what to print.
    async fn act(&self, action: Action) -> Result<String> {
        let library = &self.library;
        match action {
            Action::Learn { name, like, unlike, cost, replace } => {
                let earlier = library.find(&name).await?;
                let before = earlier.as_ref().map(|earlier| &earlier.profile);
                if let Some(taught) = before.filter(|before| before.corrections > 0 && !replace) {
                    let corrections = count(taught.corrections, "correction");
                    bail!(
                        "{name} has {corrections}: add to it with `tacit topic teach`, or give --replace to lose them"
                    );
                }
                let cost = cost.or(before.map(|before| before.cost)).unwrap_or_default();
                let topic = library.learn(name, cost, self.read(&like, &unlike)?, earlier.as_ref()).await?;
                Ok(self.report(if earlier.is_some() { "Learned anew" } else { "Learned" }, &topic.profile))
            }
            Action::Teach { name, more } => {
                let (topic, mut lesson) = (library.named(&name).await?, self.read(&more.like, &more.unlike)?);
                let reader = Reader::new(&library.config.limits);
                for (ids, side) in [(more.like_held, Side::On), (more.unlike_held, Side::Off)] {
                    for id in ids {
                        let reading = reader.message(&self.desk.open_message(&id, library.actor).await?);
                        lesson.add(Document::of_stopped(&self.desk.entry(&id).await?, &reading), side);
                    }
                }
                Ok(self.report("Taught", &library.teach(&topic, lesson).await?.profile))
            }
            Action::Cost { name, cost } => {
                Ok(self.report("Tuned", &library.set_cost(&library.named(&name).await?, cost).await?.profile))
            }
            Action::Show { name } => Ok(self.report("Topic", &library.named(&name).await?.profile)),
            Action::Remove { name } => {
                library.remove(&library.named(&name).await?).await?;
                Ok(if self.format == Format::Text { format!("Removed {name}.\n") } else { String::new() })
            }
            Action::List | Action::Match { .. } => Ok(self.list(&Catalogue::fetch(library.store).await?.profiles)),
        }
    }

    fn read(&self, like: &[PathBuf], unlike: &[PathBuf]) -> Result<Lesson> {
        let mut lesson = Lesson::default();
        for (paths, side) in [(like, Side::On), (unlike, Side::Off)].into_iter().filter(|(paths, _)| !paths.is_empty())
        {
            let work = |stored: Stored| (String::new(), Document::new(stored.source, &stored.reading));
            let read = batch::for_each_document(paths, &self.library.config.limits, work, |it| lesson.add(it, side));
            read.with_context(|| Vec::from_iter(paths.iter().map(|path| path.display().to_string())).join(", "))?;
        }
        for remark in lesson.remarks.iter().take(MOST_LISTED) {
            eprintln!("tacit: {}", printable(remark));
        }
        if lesson.remarks.len() > MOST_LISTED {
            eprintln!("tacit: and so with {} more", lesson.remarks.len() - MOST_LISTED);
        }
        Ok(lesson)
    }

    fn list(&self, profiles: &[Profile]) -> String {
        if self.format == Format::Json {
            return profiles.iter().map(|profile| format!("{}\n", object(profile))).collect();
        } else if profiles.is_empty() {
            return NO_TOPICS.into();
        }
        let width = profiles.iter().map(|profile| profile.name.as_str().chars().count()).fold(5, usize::max);
        let row = |profile: &Profile| {
            let Quality { cost, misses, false_alarms, .. } = profile.quality();
            let day = profile.learned_at.strftime("%F");
            format!("{:width$}  {day}  {cost:>4}  {misses:>10}  {false_alarms:>12}\n", profile.name)
        };
        let rows: String = profiles.iter().map(row).collect();
        format!("{:width$}  Learned     Cost      Misses  False alarms\n{rows}", "Topic")
    }

    fn report(&self, done: &str, profile: &Profile) -> String {
        if self.format == Format::Json {
            return format!("{}\n", object(profile));
        }
        let Quality { misses, false_alarms, .. } = profile.quality();
        let mut text = format!(
            "{done} {}, from {} on it and {} unlike it.\n\nCross-validated, by the cost of a miss:\n\n    \
             Cost      Misses  False alarms  In the built-in background\n",
            profile.name,
            count(misses.of, "document"),
            false_alarms.of
        );
        for Quality { cost, misses, false_alarms, background_alarms } in profile.trade_offs() {
            let mark = if cost == profile.cost { '>' } else { ' ' };
            text += &format!("  {mark} {cost:>4}  {misses:>10}  {false_alarms:>12}  {background_alarms}\n");
        }
        text += &format!("\nIt relies on: {}\n", printable(&profile.words.join(", ")));
        if !profile.missed().is_empty() {
            text += &format!("Least like the rest: {}\n", some_of(profile.missed()));
        }
        let audience =
            self.audience(&profile.name).unwrap_or_else(|error| format!("The policy cannot be read: {error}"));
        profile.cautions().into_iter().chain([audience]).fold(text, |text, remark| format!("{text}\n{remark}\n"))
    }

    fn audience(&self, name: &Name) -> Result<String> {
        let config = self.library.config;
        let policy = Policy::load(Files::read(&config.folder)?, config)?;
        let directory = Directory::of_site(policy.ontology(), config)?;
        let receivers = policy.audience(&directory, name.as_str(), Context::now().today);
        let names: BTreeSet<_> = receivers.iter().map(|it| it.person.as_deref().unwrap_or(&it.address)).collect();
        Ok(match names.is_empty() {
            false => format!("Mail on it may go to: {}", some_of(names.into_iter().collect())),
            true => format!(
                "Nobody may receive it yet, so all mail on it is now stopped. Under the stock rules, give each person \
                 a row in directory/relations.csv:\n\n    ID,works_on,{name}"
            ),
        })
    }
}

fn some_of(names: Vec<&str>) -> String {
    let more = (names.len() > MOST_LISTED).then(|| format!("and {} more", names.len() - MOST_LISTED));
    Vec::from_iter(names.into_iter().take(MOST_LISTED).map(one_line).chain(more)).join(", ")
}

fn object(profile: &Profile) -> serde_json::Value {
    let Quality { misses, false_alarms, background_alarms, .. } = profile.quality();
    json!({
        "name": profile.name, "cost": profile.cost, "learned_at": profile.learned_at, "learned_by": profile.learned_by,
        "misses": misses, "false_alarms": false_alarms, "background_alarms": background_alarms,
        "corrections": profile.corrections, "words": profile.words, "missed": profile.missed(),
        "cautions": profile.cautions(),
    })
}

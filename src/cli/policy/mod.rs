//! `tacit policy`: checks, tests, explains, compares, exports and publishes the rules.

mod diff;
pub(super) mod draft;
mod history;
mod show;

use std::io;

use annotate_snippets::Level;
use anyhow::{Result, anyhow};
use clap::{Args, Subcommand, ValueEnum};
use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;
use serde_json::json;

use super::{Format, Outcome, Site, print};
use crate::config::Config;
use crate::directory::{Directory, parse_date};
use crate::policy::tools::Question;
use crate::policy::{Files, Policy};
use crate::screen::{Context, Snapshot};
use crate::source::{Problem, Problems};

/// Check, test, explain, compare, export and publish the rules
#[derive(Debug, Args)]
pub struct Command {
    #[command(subcommand)]
    action: Action,
    /// The day on which relations, consents and rules are taken [default: today]
    #[arg(long, global = true, value_name = "DATE", value_parser = parse_date)]
    on: Option<Date>,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Report every error, and warn of rules that never fire, are shadowed or contradict one another
    Check(Output),
    /// Run the cases in rules/*.cases, and name the rules that none covers
    Test(Output),
    /// May this attribute of this owner go to this recipient, and why?
    Explain {
        #[command(flatten)]
        asked: Asked,
        /// The recipient's id or address
        #[arg(long, value_name = "WHO")]
        to: String,
    },
    /// List everyone who may receive this attribute of this owner
    Who(Asked),
    /// Show roles against attributes
    Matrix {
        #[arg(long, value_enum, default_value = "text")]
        format: MatrixFormat,
    },
    Diff(diff::Diff),
    Draft(draft::Draft),
    Correct(draft::Correct),
    /// Print the policy for another system
    Export {
        #[arg(long, value_enum, default_value = "json")]
        format: ExportFormat,
    },
    /// Make the edited rules live, if they load and their cases pass
    Publish,
    /// List each policy that has been live, newest first
    History(Output),
    /// Write an earlier edition's rules and cases over those in rules/, and publish them
    Rollback {
        /// Its number in the history
        edition: i64,
    },
}

#[derive(Debug, Clone, Copy, Args)]
struct Output {
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Output {
    fn give(self, data: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        match self.format {
            Format::Text => Ok(print(text())?),
            Format::Json => Ok(print(serde_json::to_string(data)? + "\n")?),
        }
    }
}

#[derive(Debug, Args)]
struct Asked {
    /// An attribute, or `topic`
    attribute: String,
    /// An id, an address or `unknown`; or the topic's name
    owner: String,
    /// The sender's id or address [default: someone inside, with no role]
    #[arg(long, value_name = "WHO")]
    from: Option<String>,
    /// The course that the message names
    #[arg(long)]
    course: Option<String>,
    /// The topic that the message is on
    #[arg(long)]
    topic: Option<String>,
    #[command(flatten)]
    output: Output,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum MatrixFormat {
    Text,
    Csv,
    Html,
    Json,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum ExportFormat {
    Json,
    /// The EPAL 1.2 policy
    Epal,
    /// The vocabulary that it refers to, as vocabulary.xml
    EpalVocabulary,
}

impl Command {
    pub fn run(self, site: &Site) -> Result<Outcome> {
        let desk = Desk { config: site.config()?, today: self.on.unwrap_or_else(|| Context::now().today) };
        let done = match self.action {
            Action::Check(output) => desk.check(output),
            Action::Test(output) => desk.test(output),
            Action::Explain { asked, to } => desk.explain(&asked, &to),
            Action::Who(asked) => desk.who(&asked),
            Action::Matrix { format } => desk.matrix(format),
            Action::Diff(diff) => diff.run(&desk),
            Action::Draft(draft) => draft.run(&desk),
            Action::Correct(correct) => correct.run(&desk),
            Action::Export { format } => desk.export(format),
            Action::Publish => desk.publish(),
            Action::History(output) => desk.history(output),
            Action::Rollback { edition } => desk.roll_back(edition),
        };
        done.map_err(|error| match error.downcast_ref::<Problems>() {
            Some(Problems(errors)) => {
                anstream::eprint!("{}", show::problems(&Level::ERROR, errors));
                anyhow!("{}", show::count(errors.len(), "error"))
            }
            None => error,
        })
    }
}

struct Desk {
    config: Config,
    today: Date,
}

impl Desk {
    fn policy(&self) -> Result<Policy, Problems> {
        Policy::load(Files::read(&self.config.folder)?, &self.config)
    }

    fn with_directory(&self) -> Result<(Policy, Directory), Problems> {
        let policy = self.policy()?;
        let directory = Directory::of_site(policy.ontology(), &self.config)?;
        Ok((policy, directory))
    }

    fn check(&self, output: Output) -> Result<Outcome> {
        let checked = self.with_directory().and_then(|(policy, directory)| {
            policy.run_cases(self.today)?;
            Ok((policy.warnings(&directory, self.today), policy))
        });
        let (warnings, errors): (&[Problem], &[Problem]) = match &checked {
            Ok((warnings, _)) => (warnings, &[]),
            Err(errors) => (&[], &errors.0),
        };
        let summary = |(_, policy): &(_, Policy)| {
            let (count, revision) = (show::count(warnings.len(), "warning"), policy.revision());
            format!("{}Revision {revision} loads, with {count}.\n", show::problems(&Level::WARNING, warnings))
        };
        output.give(&json!({"errors": errors, "warnings": warnings}), || {
            checked.as_ref().map(summary).unwrap_or_default()
        })?;
        Ok(checked.map(|_| Outcome::Fine)?)
    }

    fn test(&self, output: Output) -> Result<Outcome> {
        let results = self.policy()?.run_cases(self.today)?;
        output.give(&results, || show::results(&results))?;
        Ok(if results.failed == 0 { Outcome::Fine } else { Outcome::Stopped })
    }

    fn question<'a>(&self, asked: &'a Asked) -> Question<'a> {
        let Asked { attribute, owner, from, course, topic, .. } = asked;
        let (course, topic) = (course.as_deref(), topic.as_deref());
        Question { sender: from.as_deref(), attribute, owner, course, topic, today: self.today }
    }

    fn explain(&self, asked: &Asked, to: &str) -> Result<Outcome> {
        let (policy, directory) = self.with_directory()?;
        let explanation = policy.explain(&directory, &self.question(asked), to).map_err(anyhow::Error::msg)?;
        asked.output.give(&explanation, || show::explanation(&explanation, &asked.attribute, &asked.owner))?;
        Ok(if explanation.decision.verdict.stops() { Outcome::Stopped } else { Outcome::Fine })
    }

    fn who(&self, asked: &Asked) -> Result<Outcome> {
        let (policy, directory) = self.with_directory()?;
        let receivers = policy.who(&directory, &self.question(asked)).map_err(anyhow::Error::msg)?;
        match asked.output.format {
            Format::Text => print(show::receivers(&receivers))?,
            Format::Json => receivers.iter().try_for_each(|receiver| asked.output.give(receiver, String::new))?,
        }
        Ok(Outcome::Fine)
    }

    fn matrix(&self, format: MatrixFormat) -> Result<Outcome> {
        let matrix = self.policy()?.matrix();
        match format {
            MatrixFormat::Text => print(show::matrix(&matrix))?,
            MatrixFormat::Csv => matrix.write_csv(io::stdout().lock())?,
            MatrixFormat::Html => print(matrix.to_html()? + "\n")?,
            MatrixFormat::Json => print(serde_json::to_string(&matrix)? + "\n")?,
        }
        Ok(Outcome::Fine)
    }

    fn export(&self, format: ExportFormat) -> Result<Outcome> {
        let policy = self.policy()?;
        print(match format {
            ExportFormat::Json => format!("{}\n", policy.to_json()),
            ExportFormat::Epal => policy.to_epal(Timestamp::now())?.policy,
            ExportFormat::EpalVocabulary => policy.to_epal(Timestamp::now())?.vocabulary,
        })?;
        Ok(Outcome::Fine)
    }

    fn publish(&self) -> Result<Outcome> {
        let policy = Snapshot::load(&self.config)?.policy;
        let results = policy.run_cases(self.today)?;
        print(show::results(&results))?;
        if results.failed > 0 {
            print("Not published: the old policy stays.\n")?;
            return Ok(Outcome::Stopped);
        }
        print(match crate::publish::ask_to_reload(&self.config)? {
            Some(revision) => format!("Revision {revision} is live.\n"),
            None => format!("tacit is not running here. It will start with revision {}.\n", policy.revision()),
        })?;
        Ok(Outcome::Fine)
    }
}

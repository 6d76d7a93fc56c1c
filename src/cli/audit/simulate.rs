//! `tacit audit simulate`: what a budget would buy, against several kinds of violator.

use std::collections::BTreeMap;

use anyhow::{Error, Result, ensure};
use clap::value_parser;

use crate::audit::{Adversary, Figures, Office, Settings, Type};
use crate::cli::{Format, Site, print};
use crate::policy::ontology::Ontology;
use crate::source::Source;

const MOST_MESSAGES: usize = 100_000;

/// Play the audit against made-up violators, beside uniform sampling, with the site's settings if there is a site
#[derive(Debug, clap::Args)]
pub struct Simulate {
    /// Cycles in each run
    #[arg(long, default_value_t = 1000, value_parser = value_parser!(u32).range(1..=100_000))]
    rounds: u32,
    /// Runs to average over
    #[arg(long, default_value_t = 100, value_parser = value_parser!(u64).range(1..=10_000))]
    seeds: u64,
    /// The violators to play; repeat for more
    #[arg(long, value_enum, default_values = ["steady", "shifting", "adaptive"])]
    adversary: Vec<Adversary>,
    /// For each cycle; repeat to compare [default: audit.budget]
    #[arg(long, value_parser = value_parser!(u32).range(1..))]
    budget: Vec<u32>,
    /// Messages of a type in a cycle; repeat for more [default: each purpose 5, false_alarm 15, unusual_sender 20,
    /// log 150]
    #[arg(long, value_name = "TYPE=COUNT", value_parser = volume)]
    volume: Vec<(String, usize)>,
}

fn volume(text: &str) -> Result<(String, usize), String> {
    let pair = text.split_once('=').and_then(|(name, count)| Some((name.trim().into(), count.trim().parse().ok()?)));
    let pair = pair.filter(|(_, count)| *count <= MOST_MESSAGES);
    pair.ok_or_else(|| format!("give a type and up to {MOST_MESSAGES} messages, such as treatment=40"))
}

fn usual_volume(of: &Type) -> usize {
    match of {
        Type::Override(_) => 5,
        Type::FalseAlarm => 15,
        Type::UnusualSender => 20,
        Type::Log => 150,
    }
}

impl Simulate {
    pub fn run(self, site: &Site, format: Format) -> Result<()> {
        let (settings, ontology) = match site.file().map(|_| site.config()).transpose()? {
            Some(config) => {
                (config.audit, Ontology::load(&Source::read_folder(&config.folder.join("ontology"), "toml")?)?)
            }
            None => (Settings::default(), Ontology::stock()?),
        };
        settings.check_types(&ontology).map_err(Error::msg)?;
        let usual = Type::all(&ontology).into_iter().map(|of| (of.clone(), usual_volume(&of)));
        let mut volumes: BTreeMap<_, _> = usual.collect();
        for (name, count) in &self.volume {
            volumes.insert(Type::named(name, &ontology).map_err(Error::msg)?, *count);
        }
        volumes.retain(|_, count| *count > 0);
        ensure!(!volumes.is_empty(), "there is no mail to audit: every --volume is 0");
        let budgets = self.budget.iter().map(|&budget| settings.clone().with_budget(budget).map_err(Error::msg));
        let mut budgets = budgets.collect::<Result<Vec<_>>>()?;
        if budgets.is_empty() {
            ensure!(settings.budget() > 0, "audit.budget is 0: give one with --budget");
            budgets.push(settings);
        }
        if format == Format::Text {
            print("Budget  Violators      Loss   Uniform  Saved   Regret   Bound\n")?;
        }
        for office in budgets.iter().map(|settings| Office::new(settings, &volumes)) {
            for &adversary in &self.adversary {
                let figures = office.play(adversary, self.rounds as usize, self.seeds);
                print(if format == Format::Json { serde_json::to_string(&figures)? } else { row(&figures) } + "\n")?;
            }
        }
        Ok(())
    }
}

fn row(Figures { adversary, budget, regret, bound, loss, uniform_loss, .. }: &Figures) -> String {
    let (name, saved) = (format!("{adversary:?}").to_lowercase(), (100.0 * (1.0 - loss / uniform_loss)).round() as i64);
    format!("{budget:6}  {name:9}  {loss:8.0}  {uniform_loss:8.0}  {saved:4}%  {regret:7.3}  {bound:6.3}")
}

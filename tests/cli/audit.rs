//! `tacit audit simulate`, and the targets that it measures.

use serde_json::Value;

use crate::support::daemon::eventually;
use crate::support::{Output, Site, tacit};

fn objects(output: Output) -> Vec<Value> {
    output.exits(0).stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn figures<const N: usize>(line: &Value, names: [&str; N]) -> [f64; N] {
    names.map(|name| line[name].as_f64().unwrap())
}

/// A row of people.csv.
pub const AUDITOR: &str = "abel,Abel,Frost,,abel@example.edu,auditor,,\n";

impl Site {
    pub fn appoint_auditor(&self) {
        self.write("directory/people.csv", self.read("directory/people.csv") + AUDITOR);
    }

    /// The types of the messages on a worklist that is drawn now.
    #[track_caller]
    pub fn audited_types(&self) -> Vec<Value> {
        self.audit(&["plan", "--now"]).iter_mut().map(|item| item["type"].take()).collect()
    }

    /// The objects that `tacit audit ARGS --format json` prints.
    #[track_caller]
    pub fn audit(&self, args: &[&str]) -> Vec<Value> {
        objects(self.run(&[&["audit"], args, &["--format", "json"]].concat()))
    }

    /// Waits until the cycle that is gathering has counted so many messages.
    #[track_caller]
    pub fn gathers(&self, volume: usize) {
        let last = || self.audit(&["report"])[0]["cycles"].as_array()?.last().cloned();
        eventually("the audit's sample", || last().filter(|cycle| cycle["volume"] == volume));
    }
}

#[test]
fn over_a_thousand_rounds_regret_is_under_the_bound_and_the_loss_a_quarter_under_uniform_samplings() {
    let site = Site::new();
    let lines = site.audit(&["simulate"]);
    assert_eq!(Vec::from_iter(lines.iter().map(|line| &line["adversary"])), ["steady", "shifting", "adaptive"]);
    for line in &lines {
        println!("{line}");
        assert_eq!(figures(line, ["rounds", "seeds"]), [1000.0, 100.0]);
        let [regret, bound, loss, uniform] = figures(line, ["regret", "bound", "loss", "uniform_loss"]);
        assert!(regret < bound);
        // Uniform sampling meets the bound too, so the regret is also held to a fraction of that one's.
        assert!(loss <= 0.75 * uniform && regret < figures(line, ["uniform_regret"])[0] / 4.0);
    }
    assert!(!site.path("state").exists());
}

#[test]
fn nothing_is_gained_or_lost_where_no_type_is_riskier() {
    let lines = Site::new().audit(&["simulate", "--adversary", "even", "--seeds", "10"]);
    let [regret, bound, loss, uniform] = figures(&lines[0], ["regret", "bound", "loss", "uniform_loss"]);
    assert!(lines.len() == 1 && regret < bound && (loss / uniform - 1.0).abs() < 0.01, "{lines:?}");
}

#[test]
fn it_pays_within_a_dozen_cycles_and_needs_no_site() {
    let nowhere = tempfile::tempdir().unwrap();
    let args = ["audit", "simulate", "--rounds", "12", "--format", "json"];
    for line in objects(Output::of(tacit().current_dir(&nowhere).args(args))) {
        println!("{line}");
        let [loss, uniform] = figures(&line, ["loss", "uniform_loss"]);
        assert!(loss < 0.8 * uniform);
    }
}

#[test]
fn the_sites_settings_the_budgets_and_the_volumes_are_what_is_simulated() {
    let site = Site::new();
    site.configure("[audit]\nbudget = 40\n[audit.default]\ncost = 4\ninside_loss = 0");
    let steady = |args: &[&str]| {
        let lines = site.audit(&[&["simulate", "--rounds", "3", "--seeds", "4"], args].concat());
        Vec::from_iter(lines.iter().step_by(3).map(|line| figures(line, ["budget", "loss"])))
    };
    assert_eq!(steady(&[])[0][0], 40.0);
    // Once every message is inspected, nothing is lost but the cost of that: 80 messages and those that are logged.
    let both = steady(&["--budget", "8", "--budget", "400", "--volume", "log=5"]);
    assert!(both[0][0] == 8.0 && both[1][0] == 400.0 && (both[1][1] - 4.0 * 85.0).abs() < 1e-6, "{both:?}");
    for (args, error) in [
        (["--budget", "3"], "an inspection costs 4"),
        (["--volume", "lgo=5"], "unknown type `lgo`"),
        (["--volume", "log"], "such as treatment=40"),
        (["--rounds", "0"], "--rounds"),
    ] {
        assert!(site.run(&[&["audit", "simulate"], &args[..]].concat()).exits(2).stderr.contains(error), "{error}");
    }
}

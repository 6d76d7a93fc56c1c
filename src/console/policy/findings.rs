//! What the policy tools make of a draft.

use super::matrix::Table;
use crate::console::content::Content;
use crate::directory::Directory;
use crate::envelope::Envelope;
use crate::gate::Live;
use crate::policy::cases::Results;
use crate::policy::tools::{Difference, Side, difference};
use crate::policy::{Decision, Files, Policy};
use crate::read::Reader;
use crate::screen::{Context, Snapshot, screen};
use crate::source::{Problem, Problems};

/// Checking is always done. The others can take seconds, so they wait for their buttons.
pub enum Tool {
    Check,
    Compare,
    Try(String),
}

#[derive(Default)]
pub struct Findings {
    /// Errors, and the cases that fail.
    pub faults: Vec<Problem>,
    pub warnings: Vec<Problem>,
    pub errors: usize,
    pub cases: Option<Results>,
    pub matrix: Option<Table>,
    /// The files that differ from the live ones.
    pub changed: Vec<String>,
    pub difference: Option<Difference>,
    pub trial: Option<Result<Trial, &'static str>>,
}

pub struct Trial {
    pub decision: Decision,
    pub content: Content,
}

impl Findings {
    pub fn of(files: Files, live: &Live, reader: &Reader, tool: Tool) -> Self {
        let changed = files.differing(live.snapshot.policy.files()).into_iter().map(Into::into).collect();
        let mut findings = Self { changed, ..Self::default() };
        if let Err(Problems(errors)) = findings.gather(files, live, reader, tool) {
            findings.errors = errors.len();
            findings.faults.splice(0..0, errors);
        }
        findings
    }

    fn gather(&mut self, files: Files, live: &Live, reader: &Reader, tool: Tool) -> Result<(), Problems> {
        let (Live { config, snapshot }, context) = (live, Context::now());
        let policy = Policy::load(files, config)?;
        let before = Some(snapshot.policy.matrix());
        let matrix = policy.matrix();
        self.matrix = Some(Table { before: before.filter(|before| before.attributes == matrix.attributes), matrix });
        let cases = policy.run_cases(context.today)?;
        // A directory's roles and relations are numbered by its ontology.
        let is_same = policy.files().ontology == snapshot.policy.files().ontology;
        let own = (!is_same).then(|| Directory::of_site(policy.ontology(), config)).transpose()?;
        let directory = own.as_ref().unwrap_or(&snapshot.directory);
        self.faults.clone_from(&cases.failures);
        self.warnings = [policy.warnings(directory, context.today), cases.uncovered.clone()].concat();
        self.cases = Some(cases);
        match tool {
            Tool::Check => {}
            Tool::Compare => {
                let old = Side { policy: &snapshot.policy, directory: &snapshot.directory };
                self.difference = Some(difference(old, Side { policy: &policy, directory }, context.today));
            }
            Tool::Try(message) => {
                self.trial = Some(try_out(&Snapshot::with(policy, config)?, reader, &message, &context))
            }
        }
        Ok(())
    }

    pub fn can_publish(&self) -> bool {
        self.errors == 0 && !self.changed.is_empty() && self.cases.as_ref().is_some_and(|cases| cases.failed == 0)
    }
}

fn try_out(snapshot: &Snapshot, reader: &Reader, message: &str, context: &Context) -> Result<Trial, &'static str> {
    let reading = reader.message(message.as_bytes());
    let envelope = reading.headings.first().map(Envelope::from_headers).unwrap_or_default();
    if envelope.sender.is_empty() || envelope.recipients.is_empty() {
        return Err("Start the message with a From and a To line, and then an empty line.");
    }
    let report = screen(snapshot, &envelope, reading, context);
    Ok(Trial { content: Content::new(snapshot, &report), decision: report.decision })
}

/// The line of a problem: before, at and after the mistake.
pub fn quoted(problem: &Problem) -> Option<[&str; 3]> {
    let quote = problem.quote.as_ref()?;
    Some([quote.text.get(..quote.span.start)?, quote.text.get(quote.span.clone())?, quote.text.get(quote.span.end..)?])
}

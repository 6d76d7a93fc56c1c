//! When a site's audits leave mail out, so that none is stored that the site does not expect or nobody would inspect.

use std::fmt;

use crate::config::Config;
use crate::screen::Snapshot;

/// Why no copy is taken of the mail that is delivered without a stop.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gap {
    NoBudget,
    Monitoring,
    NoAuditor,
}

impl Gap {
    pub fn of(config: &Config, snapshot: &Snapshot) -> Option<Self> {
        if config.audit.budget() == 0 {
            Some(Self::NoBudget)
        } else if config.monitor {
            Some(Self::Monitoring)
        } else {
            (!config.console.has_auditor(snapshot)).then_some(Self::NoAuditor)
        }
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::NoBudget => "There are no audits, as audit.budget is 0.",
            Self::Monitoring => "In monitor mode, no new mail is kept for audits.",
            Self::NoAuditor => {
                "Nobody in the directory is an auditor, so only overrides and declared false alarms are kept for audits."
            }
        })
    }
}

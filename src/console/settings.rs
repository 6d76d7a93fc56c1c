//! `[console]` in `tacit.toml`: where the console is, and which directory roles may do what in it.

use axum::http::Uri;
use jiff::civil::{Time, time};
use serde::Deserialize;

use crate::directory::PersonId;
use crate::milter::HostPort;
use crate::policy::ontology::{Ontology, RoleId};
use crate::screen::Snapshot;
use crate::source::unknown;

/// Who may use a route.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Public,
    /// Anyone who has one of the rights below.
    SignedIn,
    Review,
    Edit,
    Audit,
    Supervise,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub listen: HostPort,
    /// Where people reach the console, through a proxy. Without it, links work only on this host.
    pub url: Option<Origin>,
    /// The times of day at which the reviewers are mailed what waits for them.
    pub digest_at: Vec<Time>,
    reviewer_roles: Option<Vec<String>>,
    editor_roles: Option<Vec<String>>,
    auditor_roles: Option<Vec<String>>,
    supervisor_roles: Option<Vec<String>>,
}

impl Default for Settings {
    fn default() -> Self {
        let listen = HostPort { host: "127.0.0.1".into(), port: 8898 };
        Self {
            listen,
            url: None,
            digest_at: vec![time(8, 0, 0, 0)],
            reviewer_roles: None,
            editor_roles: None,
            auditor_roles: None,
            supervisor_roles: None,
        }
    }
}

/// A scheme and a host, with no path.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Origin(String);

impl TryFrom<String> for Origin {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let origin = |uri: Uri| {
            let scheme = uri.scheme_str().filter(|scheme| ["http", "https"].contains(scheme))?;
            let host = uri.authority().filter(|host| !host.as_str().contains('@'))?;
            (uri.path() == "/" && uri.query().is_none()).then(|| format!("{scheme}://{host}").to_lowercase())
        };
        let origin = text.parse().ok().and_then(origin).map(Self);
        origin.ok_or_else(|| format!("{text:?} is not a scheme and a host, such as \"https://privacy.example.org\""))
    }
}

impl Settings {
    /// The full address of a page. It never comes from a request, whose `Host` could be anything.
    pub fn link(&self, path: &str) -> String {
        match (&self.url, &self.listen) {
            (Some(Origin(origin)), _) => format!("{origin}{path}"),
            (None, HostPort { host, port }) if host == "0.0.0.0" || host == "::" => {
                format!("http://localhost:{port}{path}")
            }
            (None, listen) => format!("http://{listen}{path}"),
        }
    }

    pub(super) fn is_https(&self) -> bool {
        self.url.as_ref().is_some_and(|Origin(origin)| origin.starts_with("https:"))
    }

    /// Each right, the roles that the site names for it, and the stock role that has it otherwise.
    fn grants(&self) -> [(Access, Option<&[String]>, &'static str); 4] {
        [
            (Access::Review, self.reviewer_roles.as_deref(), "mail_reviewer"),
            (Access::Edit, self.editor_roles.as_deref(), "policy_editor"),
            (Access::Audit, self.auditor_roles.as_deref(), "auditor"),
            (Access::Supervise, self.supervisor_roles.as_deref(), "topic_supervisor"),
        ]
    }

    /// A misspelt role would lock its holders out without a word.
    pub fn check_roles(&self, ontology: &Ontology) -> Result<(), String> {
        let mut named = self.grants().into_iter().flat_map(|(_, named, _)| named.unwrap_or_default());
        let stranger = named.find(|name| ontology.role(name).is_none());
        stranger.map_or(Ok(()), |name| Err(format!("[console]: {}", unknown("role", name, ontology.role_names()))))
    }

    pub(super) fn rights(&self, snapshot: &Snapshot, person: PersonId) -> Vec<Access> {
        self.granted(&snapshot.ontology, |role| snapshot.directory.has_role(person, role))
    }

    pub fn has_auditor(&self, snapshot: &Snapshot) -> bool {
        self.granted(&snapshot.ontology, |role| snapshot.directory.anyone_has_role(role)).contains(&Access::Audit)
    }

    fn granted(&self, ontology: &Ontology, has_role: impl Fn(RoleId) -> bool) -> Vec<Access> {
        let holds = |name: &str| ontology.role(name).is_some_and(&has_role);
        let granted = self.grants().into_iter().filter(|(_, named, stock)| match named {
            Some(names) => names.iter().any(|name| holds(name)),
            None => holds(stock),
        });
        granted.map(|(access, ..)| access).collect()
    }
}

//! Who sends a message and who receives it, whatever its headers say.

use serde::{Deserialize, Serialize};

use crate::directory::{Directory, PersonId};
use crate::read::Heading;

#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Envelope {
    /// Empty for the null sender.
    pub sender: String,
    pub login: Option<String>,
    pub recipients: Vec<String>,
}

impl Envelope {
    /// The envelope that a stored message would have been sent in.
    pub fn from_headers(heading: &Heading) -> Self {
        let mut seen = foldhash::HashSet::default();
        let addresses = heading.to.iter().chain(&heading.cc).chain(&heading.bcc).map(|mailbox| &mailbox.address);
        let recipients = addresses.filter(|address| !address.is_empty() && seen.insert(address.to_lowercase()));
        let sender = heading.from.as_ref().map(|from| from.address.clone()).unwrap_or_default();
        Self { sender, login: None, recipients: recipients.cloned().collect() }
    }

    /// Whether both have the same envelope sender, and the same login or none.
    pub fn has_sender_of(&self, other: &Self) -> bool {
        let who = |it: &Self| (it.sender.to_lowercase(), it.login.as_deref().map(str::to_lowercase));
        who(self) == who(other)
    }

    /// Whether the person with this id sent it, by login or by envelope sender, under any of their addresses.
    pub fn is_from(&self, id: &str, directory: &Directory) -> bool {
        let senders = [self.sender_in(directory), directory.by_address(&self.sender)];
        senders.into_iter().flatten().any(|sender| directory.person(sender).id() == id)
    }

    /// Who is sending. A login decides, even one that the directory lacks: the envelope sender can be anything.
    pub fn sender_in(&self, directory: &Directory) -> Option<PersonId> {
        let Some(login) = &self.login else { return directory.by_address(&self.sender) };
        directory.by_login(login).or_else(|| {
            let (_, domain) = self.sender.rsplit_once('@')?;
            directory.by_address(&format!("{login}@{domain}"))
        })
    }
}

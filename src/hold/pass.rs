//! How tacit knows a message again: a release by its token, its second pass by its trace, a resend by its identity.

use super::{Desk, Result};
use crate::directory::Directory;
use crate::envelope::Envelope;
use crate::milter::{Mail, fields};
use crate::store::Key;

/// With the body, these are all that can carry a fact or change how the body reads. Postfix and content filters
/// add and rewrite other headers.
const CONTENT_FIELDS: [&str; 5] =
    ["Subject", "Thread-Topic", "Content-Type", "Content-Transfer-Encoding", "Content-Disposition"];

/// What a token is bound to.
pub(super) fn digest(message: &[u8]) -> [u8; 32] {
    let (fields, body) = fields::split(message);
    let mut hasher = blake3::Hasher::new();
    for field in fields.iter().filter(|field| field.is_one_of(&CONTENT_FIELDS)) {
        hasher.update(&field.name.to_ascii_lowercase()).update(b":").update(field.value.trim_ascii()).update(b"\0");
    }
    hasher.update(b"\0").update(body.trim_ascii_end()).finalize().into()
}

/// The same for a message and its resend, which differ only in what is stamped on the way.
pub(super) fn identity(mail: &Mail) -> blake3::Hash {
    let (fields, body) = fields::split(&mail.bytes);
    let mut recipients: Vec<_> = mail.recipients.iter().map(|path| path.address.to_lowercase()).collect();
    recipients.sort();
    let mut hasher = blake3::Hasher::new();
    for text in [mail.login.as_deref().unwrap_or_default(), &mail.sender.address, &recipients.join("\n")] {
        hasher.update(text.as_bytes()).update(b"\0");
    }
    for field in fields {
        // Postfix makes a missing Message-ID from the queue id.
        let stamped = field.is_one_of(&["Message-ID"]) && field.mentions(&mail.queue_id);
        if !stamped && !field.is_one_of(&["Received", "Date", "DKIM-Signature"]) {
            hasher.update(field.name).update(b":").update(field.value).update(b"\0");
        }
    }
    hasher.update(b"\0").update(body).finalize()
}

/// The token of `tacit doctor`'s probe. It lets nothing through.
pub fn probe_token(key: &Key) -> String {
    format!("probe.{}", key.hash("probe", b""))
}

impl Desk {
    pub fn is_probe(&self, mail: &Mail) -> bool {
        mail.tokens == [probe_token(self.store.key())]
    }

    pub(super) fn token(&self, id: &str) -> String {
        format!("{id}.{}", self.store.key().hash("token", id.as_bytes()))
    }

    /// Whether the mail bears a token of ours that is unspent, for this content, and for these recipients or more.
    pub async fn honours_token(&self, mail: &Mail, envelope: &Envelope, directory: &Directory) -> Result<bool> {
        let Some((id, signature)) = mail.tokens.first().and_then(|token| token.split_once('.')) else {
            return Ok(false);
        };
        // Hashes compare in constant time.
        if blake3::Hash::from_hex(signature).ok() != Some(self.store.key().hash("token", id.as_bytes())) {
            return Ok(false);
        }
        let passes = self.store.passes(&digest(&mail.bytes)).await?;
        if !passes.iter().any(|pass| pass.id == id && !pass.spent && self.covers(&pass.recipients, envelope, directory))
        {
            return Ok(false);
        }
        let mut change = self.store.change().await?;
        change.present_pass(id, &mail.queue_id).await?;
        change.commit().await?;
        Ok(true)
    }

    /// Whether this is a release coming round again, as from a content filter. Its token is gone by then, but it has
    /// the `Received` header that Postfix wrote when the token was presented.
    pub async fn is_second_pass(&self, mail: &Mail, envelope: &Envelope, directory: &Directory) -> Result<bool> {
        let (mut traces, _) = fields::split(&mail.bytes);
        traces.retain(|field| field.is_one_of(&["Received"]));
        if mail.login.is_some() || traces.is_empty() {
            return Ok(false);
        }
        let passes = self.store.passes(&digest(&mail.bytes)).await?;
        let mut traced = passes.iter().filter(|pass| traces.iter().any(|trace| trace.mentions(&pass.queue_id)));
        Ok(traced.any(|pass| self.covers(&pass.recipients, envelope, directory)))
    }

    /// Postfix may have expanded a list, or an alias to the same person's mailbox, on the way to a content filter.
    fn covers(&self, released: &[String], envelope: &Envelope, directory: &Directory) -> bool {
        let config = self.config.load();
        let named: foldhash::HashSet<_> = released.iter().map(|address| address.to_lowercase()).collect();
        envelope.recipients.iter().all(|address| {
            named.contains(&address.to_lowercase()) || {
                let person = directory.by_address(address).filter(|_| config.domains.has_address(address));
                let leads_there = |from: &String| {
                    person.is_some() && directory.by_address(from) == person
                        || directory.is_on_list(from, person, address)
                };
                released.iter().any(leads_there)
            }
        })
    }
}

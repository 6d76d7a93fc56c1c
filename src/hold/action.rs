//! What senders and reviewers can do with waiting mail, and who may do which.

use jiff::Timestamp;

use super::{Case, Desk, Entry, Error, Parcel, Result};
use crate::audit;
use crate::notify::News;
use crate::policy::Verdict;
use crate::store::{Change, Detail, Kind, State};

/// The sender's answer to a notice.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Choice {
    SendToPermitted,
    SendToAll { purpose: String },
    Cancel,
    AskReviewer,
    FalseAlarm,
}

impl Choice {
    /// What a reply or a form says for it.
    pub fn words(&self) -> String {
        match self {
            Self::SendToPermitted => "permitted".into(),
            Self::SendToAll { purpose } => format!("all {purpose}"),
            Self::Cancel => "cancel".into(),
            Self::AskReviewer => "review".into(),
            Self::FalseAlarm => "false alarm".into(),
        }
    }

    /// Of words in lower case, with one space between them.
    pub fn from_words(words: &str) -> Option<Self> {
        match words.strip_prefix("all ") {
            Some(purpose) => (!purpose.contains([' ', '?'])).then(|| Self::SendToAll { purpose: purpose.into() }),
            None => [Self::SendToPermitted, Self::Cancel, Self::AskReviewer, Self::FalseAlarm]
                .into_iter()
                .find(|choice| choice.words() == words.replace(['-', '_'], " ")),
        }
    }
}

/// A reviewer's decision.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    Release(Recipients),
    Discard { note: Option<String> },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Recipients {
    All,
    Permitted,
    Only(Vec<String>),
}

impl Desk {
    /// Carries out the sender's choice. The caller has made sure that it is theirs; `actor` goes in the record.
    pub async fn answer(&self, id: &str, actor: &str, choice: Choice) -> Result<Entry> {
        let (mut change, mut entry) = self.begin(id).await?;
        self.choose(&mut change, &mut entry, actor, choice).await?;
        self.finish(change).await?;
        Ok(entry)
    }

    /// A choice that is not the sender's to make fails before anything is changed.
    pub(super) async fn choose(
        &self,
        change: &mut Change<'_>,
        entry: &mut Entry,
        actor: &str,
        choice: Choice,
    ) -> Result<()> {
        if entry.state != State::Waiting {
            return Err(Error::Settled(entry.state));
        }
        if entry.verdict != Verdict::Warn && choice != Choice::Cancel {
            return Err(Error::NeedsReviewer);
        }
        let mut detail = Detail { actor: Some(actor.into()), ..entry.detail() };
        match choice {
            Choice::SendToPermitted => {
                self.release(change, entry, &Recipients::Permitted, Kind::Approved, detail, false).await
            }
            Choice::SendToAll { purpose } => {
                let purposes: Vec<_> = entry.case.purposes.iter().map(|purpose| purpose.name.clone()).collect();
                if !purposes.contains(&purpose) {
                    return Err(Error::Purpose(purposes));
                }
                detail.purpose = Some(purpose);
                self.release(change, entry, &Recipients::All, Kind::Approved, detail, false).await
            }
            Choice::FalseAlarm => self.release(change, entry, &Recipients::All, Kind::FalseAlarm, detail, false).await,
            Choice::AskReviewer => {
                self.refer(change, entry, "Its sender asks for a review.", detail).await?;
                self.tell_sender(change, entry, News::Referred).await
            }
            Choice::Cancel => self.discard(change, entry, detail, News::Cancelled).await,
        }
    }

    /// Carries out a reviewer's decision. Of two who decide at once, the second gets [`Error::Settled`].
    pub async fn review(&self, id: &str, reviewer: &str, action: Action) -> Result<Entry> {
        let (mut change, mut entry) = self.begin(id).await?;
        let retry =
            entry.state == State::Released && !entry.case.refused.is_empty() && matches!(action, Action::Release(_));
        if !matches!(entry.state, State::Waiting | State::Expired) && !retry {
            return Err(Error::Settled(entry.state));
        }
        let detail = Detail { actor: Some(reviewer.into()), ..entry.detail() };
        match action {
            Action::Release(recipients) => {
                self.release(&mut change, &mut entry, &recipients, Kind::Approved, detail, true).await?
            }
            Action::Discard { note } => {
                let news = News::Discarded(note.clone());
                self.discard(&mut change, &mut entry, Detail { note, ..detail }, news).await?;
            }
        }
        self.finish(change).await?;
        Ok(entry)
    }

    async fn release(
        &self,
        change: &mut Change<'_>,
        entry: &mut Entry,
        to: &Recipients,
        kind: Kind,
        detail: Detail,
        by_reviewer: bool,
    ) -> Result<()> {
        let chosen = chosen(&entry.case, to)?;
        let recipients: Vec<_> = chosen.iter().map(|&index| entry.case.envelope.recipients[index].clone()).collect();
        entry.case.refused.retain(|address, _| !recipients.contains(address));
        entry.state = State::Releasing;
        entry.case.claim = match kind {
            Kind::FalseAlarm => Some(audit::Type::FalseAlarm),
            _ => detail.purpose.clone().map(audit::Type::Override),
        };
        change.update_held(entry).await?;
        let detail = Detail { recipients, ..detail };
        self.remember(change, entry, &detail, by_reviewer).await?;
        change.record(&[entry.event(kind, detail)]).await?;
        self.post(change, &entry.id, Parcel::release(&entry.case, &chosen)).await
    }

    /// Turns a warning into a hold.
    pub(super) async fn refer(
        &self,
        change: &mut Change<'_>,
        entry: &mut Entry,
        why: &str,
        detail: Detail,
    ) -> Result<()> {
        entry.verdict = Verdict::Hold;
        change.update_held(entry).await?;
        change.record(&[entry.event(Kind::Referred, detail)]).await?;
        self.tell_reviewers(change, entry, why).await
    }

    async fn discard(&self, change: &mut Change<'_>, entry: &mut Entry, detail: Detail, news: News) -> Result<()> {
        self.enter(entry, State::Discarded, Timestamp::now());
        change.update_held(entry).await?;
        change.record(&[entry.event(Kind::Discarded, detail)]).await?;
        self.tell_sender(change, entry, news).await
    }
}

/// Indexes into the envelope's recipients. Once some have the message, only those that the relay refused are left.
fn chosen(case: &Case, to: &Recipients) -> Result<Vec<usize>> {
    let all = case.envelope.recipients.iter().enumerate();
    let left: Vec<_> =
        all.filter(|(_, address)| case.delivered.is_empty() || case.refused.contains_key(*address)).collect();
    if let Recipients::Only(named) = to
        && let Some(stranger) =
            named.iter().find(|name| !left.iter().any(|(_, address)| address.eq_ignore_ascii_case(name)))
    {
        return Err(Error::NotARecipient(stranger.clone()));
    }
    let wanted = |address: &String| match to {
        Recipients::All => true,
        Recipients::Permitted => case.permitted.contains(address),
        Recipients::Only(named) => named.iter().any(|name| address.eq_ignore_ascii_case(name)),
    };
    let chosen: Vec<_> = left.into_iter().filter(|(_, address)| wanted(address)).map(|(index, _)| index).collect();
    if chosen.is_empty() { Err(Error::NobodyPermitted) } else { Ok(chosen) }
}

//! The one pipeline: an envelope and what was read of a message, to facts and a decision. It does no I/O.

use std::sync::Arc;
use std::{panic, thread};

use jiff::ZonedDateTime;
use jiff::civil::Date;

use crate::config::Config;
use crate::confirmation::{self, Confirmation};
use crate::directory::Directory;
use crate::envelope::Envelope;
use crate::extract::{Extractor, Fact, Model, Span, Vocabulary};
use crate::history::Question;
use crate::policy::ontology::Ontology;
use crate::policy::{Decision, Files, Habits, Message, Policy, Verdict, supposed};
use crate::read::{Block, Part, PartKind, Reading, Text};
use crate::source::{Problems, Source};
use crate::topic::{Catalogue, Match, Topics};

/// All that screening reads. It never changes: a reload makes another.
pub struct Snapshot {
    pub ontology: Arc<Ontology>,
    pub policy: Policy,
    pub directory: Directory,
    pub extractor: Extractor,
    pub topics: Arc<Topics>,
}

impl Snapshot {
    pub fn load(config: &Config) -> Result<Self, Problems> {
        Self::with(Policy::load(Files::read(&config.folder)?, config)?, config)
    }

    /// The site's directory and extractor, under a policy that may be other than its own.
    pub fn with(policy: Policy, config: &Config) -> Result<Self, Problems> {
        Self::assemble(policy, |ontology| Directory::of_site(ontology, config), config)
    }

    pub fn of(policy: Policy, directory: Directory, config: &Config) -> Result<Self, Problems> {
        Self::assemble(policy, |_| Ok(directory), config)
    }

    /// The directory, the words with the model, and many topics each take about as long to load, so they load together.
    fn assemble(
        policy: Policy,
        directory: impl FnOnce(&Ontology) -> Result<Directory, Problems>,
        config: &Config,
    ) -> Result<Self, Problems> {
        let ontology = Arc::clone(policy.ontology());
        let language = || -> Result<_, Problems> {
            let words = Source::read_folder(&config.folder.join("ontology/words"), "toml")?;
            Ok((Vocabulary::load(&ontology, &words)?, Model::of_site(Some(&config.folder))?))
        };
        let mut topics = Ok(Topics::default());
        let (directory, language) = thread::scope(|scope| {
            if Catalogue::file(config).exists() {
                scope.spawn(|| topics = Catalogue::from_copy(config).map(|catalogue| catalogue.index()));
            }
            let language = scope.spawn(language);
            (directory(&ontology), language.join().unwrap_or_else(|fault| panic::resume_unwind(fault)))
        });
        let (directory, (vocabulary, model)) = (directory?, language?);
        let extractor = Extractor::new(vocabulary, model, &directory);
        Ok(Self { ontology, policy, directory, extractor, topics: topics?.into() })
    }
}

/// What the caller knows that is in neither the message nor the snapshot.
#[derive(Debug, Clone)]
pub struct Context {
    /// In the host's time zone.
    pub today: Date,
    /// Earlier releases that may bear on the message.
    pub confirmations: Vec<Confirmation>,
}

impl Context {
    pub fn now() -> Self {
        Self { today: ZonedDateTime::now().date(), confirmations: Vec::new() }
    }
}

#[derive(Debug)]
pub struct Report {
    pub reading: Reading,
    pub facts: Vec<Fact>,
    pub topics: Vec<Match>,
    pub decision: Decision,
    /// The earlier release on whose account the message is delivered, though the policy would stop it.
    pub confirmed: Option<Confirmation>,
    /// What the decision knew from the sender's history.
    pub habits: Habits,
    /// About the recipients whose surprise stops it.
    pub questions: Vec<Question>,
}

impl Report {
    /// Whether the sender has a finding that no reviewer has closed. Never, unless the site watches for such senders.
    pub fn sender_is_unusual(&self) -> bool {
        self.habits.unusual
    }

    /// Whether the sender's past mail could change the verdict, and so is worth fetching.
    pub fn turns_on_past(&self, snapshot: &Snapshot, envelope: &Envelope) -> bool {
        // The day makes no difference to this.
        snapshot.policy.heeds_past(&self.message(envelope, Date::ZERO))
    }

    /// All that the rules know of it.
    fn message<'a>(&'a self, envelope: &'a Envelope, today: Date) -> Message<'a> {
        Message {
            envelope,
            facts: &self.facts,
            topics: &self.topics,
            unread: &self.reading.unread,
            today,
            habits: &self.habits,
        }
    }

    /// Decides again. What to ask of history depends on the facts, so a caller asks only once they are found.
    pub fn knowing(mut self, snapshot: &Snapshot, envelope: &Envelope, context: &Context, habits: Habits) -> Self {
        if habits != self.habits {
            self.habits = habits;
            self.decision = snapshot.policy.decide(&snapshot.directory, &self.message(envelope, context.today));
        }
        self
    }

    /// The last step of [`screen`]. A caller can repeat it, and so look for confirmations only once a message is stopped.
    pub fn in_light_of(mut self, snapshot: &Snapshot, envelope: &Envelope, context: &Context) -> Self {
        if let Some(earlier) = confirmation::covering(snapshot, envelope, &self, context) {
            self.decision = Decision { verdict: Verdict::Log, notify: None, purposes: Vec::new(), ..self.decision };
            self.confirmed = Some(earlier.clone());
        }
        self
    }
}

pub fn screen(snapshot: &Snapshot, envelope: &Envelope, mut reading: Reading, context: &Context) -> Report {
    let mut facts = snapshot.extractor.extract(&snapshot.directory, envelope, &reading);
    let topics = snapshot.topics.find(&reading);
    if snapshot.policy.protects_groups() {
        facts.extend(memberships(snapshot, envelope, &mut reading, context));
    }
    let message = Message {
        envelope,
        facts: &facts,
        topics: &topics,
        unread: &reading.unread,
        today: context.today,
        habits: Habits::NONE,
    };
    let decision = snapshot.policy.decide(&snapshot.directory, &message);
    Report { reading, facts, topics, decision, confirmed: None, habits: Habits::default(), questions: Vec::new() }
        .in_light_of(snapshot, envelope, context)
}

/// Every fact stands somewhere in the reading, so the addresses that show members become one more part of it.
fn memberships(snapshot: &Snapshot, envelope: &Envelope, reading: &mut Reading, context: &Context) -> Vec<Fact> {
    let headers = reading.headings.iter().take(1).flat_map(|heading| heading.to.iter().chain(&heading.cc));
    let shown: Vec<_> = headers.map(|mailbox| mailbox.address.as_str()).collect();
    let (mut facts, mut blocks) = (Vec::new(), Vec::new());
    for member in snapshot.policy.memberships(&snapshot.directory, envelope, &shown, context.today) {
        let address = shown[member.shown];
        let span = Span { part: reading.parts.len(), block: blocks.len(), cell: None, bytes: 0..address.len() };
        facts.push(Fact { value: address.into(), span, ..supposed(member.owner, member.attribute) });
        blocks.push(Block::Text(Text { section: String::new(), text: address.into() }));
    }
    if !blocks.is_empty() {
        reading.parts.push(Part { name: "To and Cc".into(), kind: PartKind::Body, heading: 0, blocks });
    }
    facts
}

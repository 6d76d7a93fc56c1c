//! The decision about one message: finds the violations, counts them, then asks for the verdicts and the purposes.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use jiff::civil::Date;

use super::engine::{Fired, Inquiry, Item, Monitored, Scene, Stage, Who, Whoever, bits};
use super::ontology::AttributeId;
use super::rule::{Effect, Matter};
use super::{Decision, Ground, Habits, Policy, Purpose, Verdict, Violation};
use crate::directory::Directory;
use crate::envelope::Envelope;
use crate::extract::{Fact, Owner, Span};
use crate::read::{Unread, UnreadReason};
use crate::topic::Match;

/// All that the rules can know of a message.
#[derive(Debug, Clone, Copy)]
pub struct Message<'a> {
    pub envelope: &'a Envelope,
    pub facts: &'a [Fact],
    pub topics: &'a [Match],
    pub unread: &'a [Unread],
    pub today: Date,
    pub habits: &'a Habits,
}

/// A fact that stands in no text.
pub fn supposed(owner: Owner, attribute: AttributeId) -> Fact {
    let span = Span { part: 0, block: 0, cell: None, bytes: 0..0 };
    Fact { owner, attribute, value: String::new(), confidence: 1.0, called: None, about: None, span }
}

/// The indices of the rules that had the last word on something.
pub type Deciding = BTreeSet<usize>;

impl Policy {
    pub fn decide(&self, directory: &Directory, message: &Message<'_>) -> Decision {
        let (trial, deciding) = self.deliberate(directory, message, Monitored::Included);
        if !trial.verdict.stops() {
            return trial;
        }
        let would_be = trial.verdict;
        let delivered = |trial| Decision { verdict: Verdict::Log, held_back: Some(would_be), ..trial };
        if self.monitor {
            return delivered(trial);
        }
        if !deciding.iter().any(|&rule| self.rules[rule].monitor) {
            return trial;
        }
        match self.deliberate(directory, message, Monitored::Ignored) {
            (enforced, _) if !enforced.verdict.stops() => delivered(trial),
            (enforced, _) => Decision { held_back: (would_be > enforced.verdict).then_some(would_be), ..enforced },
        }
    }

    /// The decision as though the site were not in monitor mode.
    pub(super) fn deliberate(
        &self,
        directory: &Directory,
        message: &Message<'_>,
        monitored: Monitored,
    ) -> (Decision, Deciding) {
        let watches_all = self.scopes.watches(Matter::Message, message.habits.most_surprise());
        if message.facts.is_empty() && message.topics.is_empty() && message.unread.is_empty() && !watches_all {
            return (Decision { revision: self.revision.clone(), ..Decision::default() }, Deciding::new());
        }
        let mut scene = Scene::new(self, directory, message.envelope, message.today);
        scene.topics = Match::names(message.topics);
        scene.habits = message.habits;
        scene.owners = message.facts.iter().map(|fact| &fact.owner).collect::<HashSet<_>>().len();
        Deliberation::new(&scene, message, &self.items(directory, message, watches_all), monitored).run()
    }

    /// What is sent, each with the index of its first fact. A value that is repeated is decided once.
    fn items<'a>(&self, directory: &Directory, message: &Message<'a>, whole: bool) -> Vec<(Item<'a>, usize)> {
        let mut items: Vec<(Item<'a>, usize)> = Vec::new();
        let mut seen = HashMap::default();
        for (index, fact) in message.facts.iter().enumerate() {
            let item = Item::of(fact, directory);
            let at = *seen
                .entry((&fact.owner, fact.attribute, item.course.filter(|_| self.asks_course)))
                .or_insert(items.len());
            if at == items.len() {
                items.push((item, index));
            }
            items[at].0.confidence = items[at].0.confidence.max(fact.confidence);
        }
        let mut topics = HashSet::default();
        let firsts = message.topics.iter().zip(0..).filter(|(found, _)| topics.insert(&found.topic));
        items.extend(firsts.map(|(found, index)| (Item::on_topic(&found.topic), index)));
        let reasons: BTreeSet<_> = message.unread.iter().map(|unread| Matter::Unread(unread.reason)).collect();
        items.extend(
            reasons.into_iter().chain(whole.then_some(Matter::Message)).map(|matter| (Item::unowned(matter), 0)),
        );
        items
    }
}

/// Some recipients of one block, and one item.
#[derive(Clone, Copy)]
struct Sent {
    item: usize,
    block: usize,
    who: Who,
}

/// Blocks, all of one list, that were not asked about an item.
struct PutOff {
    item: usize,
    blocks: Range<usize>,
}

struct Deliberation<'a> {
    scene: &'a Scene<'a>,
    message: &'a Message<'a>,
    items: &'a [(Item<'a>, usize)],
    monitored: Monitored,
    whoever: Whoever<'a>,
    decision: Decision,
    deciding: Deciding,
    /// By verdict and rule, with the reasons of the unread parts that each is about.
    grounds: BTreeMap<(Verdict, Option<usize>), BTreeSet<UnreadReason>>,
    stopped: Vec<Sent>,
    /// Whether each envelope recipient is in some violation that is listed.
    named: Vec<bool>,
}

impl<'a> Deliberation<'a> {
    fn new(
        scene: &'a Scene<'a>,
        message: &'a Message<'a>,
        items: &'a [(Item<'a>, usize)],
        monitored: Monitored,
    ) -> Self {
        let (decision, deciding, grounds, stopped) = Default::default();
        Self {
            scene,
            message,
            items,
            monitored,
            whoever: Whoever::new(scene, monitored),
            decision,
            deciding,
            grounds,
            stopped,
            named: vec![false; message.envelope.recipients.len()],
        }
    }

    fn run(mut self) -> (Decision, Deciding) {
        let (faults, put_off) = self.faults();
        self.scene.exposed_owners.set(self.decision.exposed_owners);
        self.scene.violations.set(self.decision.violation_count + self.decision.topic_violations.len());
        faults.into_iter().for_each(|fault| self.sentence(fault));
        self.judge_sendings();
        self.catch_up(put_off);
        if self.decision.verdict.stops() {
            self.settle_stop();
        }
        let grounds =
            self.grounds.iter().rev().filter_map(|(&(verdict, rule), reasons)| self.ground(verdict, rule, reasons));
        let (grounds, revision) = (grounds.collect(), self.scene.policy.revision.clone());
        (Decision { grounds, revision, ..self.decision }, self.deciding)
    }

    fn sendings(&self, item: usize) -> impl Iterator<Item = Sent> + use<'a> {
        self.scene.blocks.iter().enumerate().map(move |(block, found)| Sent { item, block, who: found.all })
    }

    /// Once a list is stopped, and the verdict can get no stricter, its other members are not asked about.
    fn judge_sendings(&mut self) {
        let (scopes, surprise) = (&self.scene.policy.scopes, self.message.habits.most_surprise());
        let mut stopped_lists = HashSet::default();
        for (item, (Item { matter, .. }, _)) in self.items.iter().enumerate() {
            if !scopes.watches(*matter, surprise) {
                continue;
            }
            let strictest = scopes.strictest(Stage::Sending, *matter).max(Verdict::Hold);
            for sent in self.sendings(item) {
                let list = self.scene.blocks[sent.block].sole_source().filter(|_| self.scene.blocks.len() > 1);
                let is_settled = |list| self.decision.verdict >= strictest && stopped_lists.contains(&list);
                if list.is_some_and(|list| {
                    is_settled(list) || !scopes.watches(*matter, self.message.habits.surprise_at(list))
                }) {
                    continue;
                }
                let before = self.stopped.len();
                self.give_verdicts(Stage::Sending, sent);
                stopped_lists.extend(list.filter(|_| self.stopped.len() > before));
            }
        }
    }

    fn inquiry(&self, sent: Sent) -> Inquiry<'a> {
        Inquiry::new(self.scene, &self.scene.blocks[sent.block], self.items[sent.item].0)
    }

    /// The violations and the unread parts. One member is enough to put a list at fault, so the rest are put off.
    fn faults(&mut self) -> (Vec<Sent>, Vec<PutOff>) {
        let (mut faults, mut put_off, mut exposed, mut last) =
            (Vec::new(), Vec::<PutOff>::new(), HashSet::default(), None);
        for (item, &(Item { matter, .. }, fact)) in self.items.iter().enumerate() {
            for sent in self.sendings(item) {
                let list = self.scene.blocks[sent.block].sole_source();
                match matter {
                    Matter::Message => {}
                    Matter::Unread(_) => faults.push(sent),
                    Matter::Topic => {
                        let (fault, deciding) = self.judge(sent);
                        self.list(fault, &deciding, &mut last);
                        faults.push(fault);
                    }
                    Matter::Fact(_) if list.is_some_and(|list| last == Some((item, list))) => {
                        match put_off.last_mut() {
                            Some(run) if (run.item, run.blocks.end) == (item, sent.block) => run.blocks.end += 1,
                            _ => put_off.push(PutOff { item, blocks: sent.block..sent.block + 1 }),
                        }
                    }
                    Matter::Fact(_) if self.whoever.is_cleared(matter, sent.block) => {}
                    Matter::Fact(_) => {
                        let (fault, deciding) = self.judge(sent);
                        if fault.who != 0 {
                            self.list(fault, &deciding, &mut last);
                            exposed.insert(&self.message.facts[fact].owner);
                            faults.push(fault);
                        }
                    }
                }
            }
        }
        self.decision.exposed_owners = exposed.len();
        (faults, put_off)
    }

    fn judge(&mut self, sent: Sent) -> (Sent, Fired) {
        let judgement = self.inquiry(sent).judge(self.monitored);
        self.deciding.extend(judgement.deciding.keys());
        (Sent { who: judgement.violations, ..sent }, judgement.deciding)
    }

    /// What no rule speaks of is a warning: nothing wrong gets through by accident.
    fn sentence(&mut self, fault: Sent) {
        let unspoken = fault.who & !self.give_verdicts(Stage::Fault, fault);
        self.record(Verdict::Warn, None, Sent { who: unspoken, ..fault });
    }

    /// The rest of a list matters only while it could still be stopped, be stopped harder, or narrow the purposes.
    fn catch_up(&mut self, put_off: Vec<PutOff>) {
        let denied: HashSet<_> =
            if put_off.is_empty() { HashSet::default() } else { self.denied().into_iter().collect() };
        for PutOff { item, blocks } in put_off {
            let is_denied = self.scene.blocks[blocks.start].sole_source().is_some_and(|list| denied.contains(&list));
            let matter = self.items[item].0.matter;
            let strictest = self.scene.policy.scopes.strictest(Stage::Fault, matter).max(Verdict::Hold);
            for block in blocks {
                if is_denied && self.decision.verdict >= strictest {
                    break;
                }
                if is_denied && self.decision.verdict == Verdict::Hold && self.whoever.is_spared(matter, block) {
                    continue;
                }
                let (fault, _) = self.judge(Sent { item, block, who: self.scene.blocks[block].all });
                self.sentence(fault);
            }
        }
    }

    /// A list's members stand together, so `last`, the item and envelope recipient counted last, finds the repeats.
    fn list(&mut self, fault: Sent, deciding: &Fired, last: &mut Option<(usize, usize)>) {
        let (policy, (Item { matter, .. }, fact)) = (self.scene.policy, self.items[fault.item]);
        for bit in bits(fault.who) {
            let recipient = &self.scene.blocks[fault.block].recipients[bit];
            if last.replace((fault.item, recipient.addressed)) == Some((fault.item, recipient.addressed)) {
                continue;
            }
            let violation = || {
                let deny = deciding.iter().find(|&(_, who)| who >> bit & 1 == 1).map(|(&rule, _)| &policy.rules[rule]);
                Violation {
                    fact,
                    recipient: self.message.envelope.recipients[recipient.addressed].clone(),
                    list: recipient.listed,
                    rule: deny.map(|rule| rule.name.clone()),
                    reason: policy.wording(matter, deny),
                }
            };
            if matter == Matter::Topic {
                self.decision.topic_violations.push(violation());
                continue;
            }
            self.decision.violation_count += 1;
            let is_first = !std::mem::replace(&mut self.named[recipient.addressed], true);
            if is_first || self.decision.violations.len() < Decision::MOST_VIOLATIONS {
                self.decision.violations.push(violation());
            }
        }
    }

    /// Returns those for whom some rule spoke.
    fn give_verdicts(&mut self, stage: Stage, sent: Sent) -> Who {
        let mut spoken = 0;
        for (rule, who) in self.inquiry(sent).fire(stage, sent.who, self.monitored) {
            if let Effect::Verdict(verdict, _) = self.scene.policy.rules[rule].effect {
                self.record(verdict, Some(rule), Sent { who, ..sent });
                spoken |= who;
            }
        }
        spoken
    }

    fn record(&mut self, verdict: Verdict, rule: Option<usize>, sent: Sent) {
        if sent.who == 0 {
            return;
        }
        self.decision.verdict = self.decision.verdict.max(verdict);
        self.deciding.extend(rule);
        let reasons = self.grounds.entry((verdict, rule)).or_default();
        if let Matter::Unread(reason) = self.items[sent.item].0.matter {
            reasons.insert(reason);
        }
        if verdict.stops() {
            self.stopped.push(sent);
        }
    }

    /// The indices of the envelope recipients on whose account something is stopped.
    fn denied(&self) -> Vec<usize> {
        let mut at_fault = vec![0; self.scene.blocks.len()];
        self.stopped.iter().for_each(|sent| at_fault[sent.block] |= sent.who);
        let blocks = self.scene.blocks.iter().zip(at_fault);
        let mut denied: Vec<_> =
            blocks.flat_map(|(block, who)| bits(who).map(|bit| block.recipients[bit].addressed)).collect();
        denied.dedup();
        denied
    }

    /// Who is at fault, who is told, and what they may do about it.
    fn settle_stop(&mut self) {
        self.decision.denied =
            self.denied().into_iter().map(|index| self.message.envelope.recipients[index].clone()).collect();

        let whole = Inquiry::new(self.scene, &self.scene.blocks[0], Item::unowned(Matter::Message));
        let silenced = whole.fire(Stage::Notify, 1, self.monitored);
        self.deciding.extend(silenced.keys());
        let sender = &self.scene.sender;
        let reachable = sender.inside && silenced.is_empty() && !self.message.envelope.sender.is_empty();
        self.decision.notify = reachable.then(|| sender.address.to_string());
        if self.decision.verdict == Verdict::Warn && !reachable {
            self.decision.verdict = Verdict::Hold;
        }
        if self.decision.verdict == Verdict::Warn {
            self.decision.purposes = self.purposes();
        }
    }

    /// One stated purpose has to cover all that was stopped.
    fn purposes(&mut self) -> Vec<Purpose> {
        let policy = self.scene.policy;
        let mut purposes: Vec<_> = policy.ontology.purposes().collect();
        for &sent in &self.stopped {
            if purposes.is_empty() {
                break;
            }
            let fired = self.inquiry(sent).fire(Stage::Release, sent.who, self.monitored);
            self.deciding.extend(fired.keys());
            purposes.retain(|(name, _)| {
                let grants = |rule: usize| matches!(&policy.rules[rule].effect, Effect::Release(all) if all.iter().any(|one| one == name));
                fired.iter().filter(|&(&rule, _)| grants(rule)).fold(0, |all, (_, who)| all | who) == sent.who
            });
        }
        purposes.into_iter().map(|(name, label)| Purpose { name: name.into(), label: label.into() }).collect()
    }

    /// The default verdict on a violation needs no ground: the violation is its own.
    fn ground(&self, verdict: Verdict, rule: Option<usize>, reasons: &BTreeSet<UnreadReason>) -> Option<Ground> {
        let rule = rule.map(|rule| &self.scene.policy.rules[rule]);
        if verdict == Verdict::Allow || (rule.is_none() && reasons.is_empty()) {
            return None;
        }
        let fallback = if reasons.is_empty() {
            "The organisation's privacy policy has a rule about this kind of message."
        } else {
            "Part of the message could not be read, so it could not be checked."
        };
        let unread = self.message.unread.iter().enumerate().filter(|(_, unread)| reasons.contains(&unread.reason));
        Some(Ground {
            verdict,
            rule: rule.map(|rule| rule.name.clone()),
            reason: rule.and_then(|rule| rule.because.as_deref()).unwrap_or(fallback).into(),
            unread: unread.map(|(index, _)| index).collect(),
        })
    }
}

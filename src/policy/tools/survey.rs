//! Puts one fact to everyone: every address in the directory, and one for each kind of stranger that the rules tell apart.

use std::collections::BTreeSet;

use jiff::civil::Date;
use serde::Serialize;

use super::Question;
use crate::directory::Directory;
use crate::envelope::Envelope;
use crate::policy::Policy;
use crate::policy::engine::{Inquiry, Item, Monitored, Scene, bits};
use crate::policy::rule::{Test, tests_under};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Receiver {
    pub address: String,
    /// Their id, unless the directory lacks them.
    pub person: Option<String>,
    pub rule: String,
}

impl Policy {
    /// Everyone who may receive the fact, each as the only recipient.
    pub fn who(&self, directory: &Directory, question: &Question<'_>) -> Result<Vec<Receiver>, String> {
        let posed = self.pose(directory, question)?;
        let envelope = Envelope { recipients: everyone(&[self], directory), ..posed.envelope.clone() };
        let mut survey = Survey::new(self, directory, &envelope, question.today);
        survey.scenes.iter_mut().for_each(|scene| scene.topics = posed.topics());
        let receivers = survey.permitted(posed.item(directory)).into_iter().zip(&envelope.recipients);
        let receiver = |(rule, address): (Option<usize>, &String)| {
            let person = directory.by_address(address).map(|person| directory.person(person).id().into());
            Some(Receiver { address: address.clone(), person, rule: self.rules[rule?].name.clone() })
        };
        Ok(receivers.filter_map(receiver).collect())
    }

    /// Everyone who may receive mail on a topic from a colleague.
    pub fn audience(&self, directory: &Directory, topic: &str, today: Date) -> Vec<Receiver> {
        self.who(directory, &Question::of_topic(topic, today)).unwrap_or_default()
    }

    pub fn is_in_audience(&self, directory: &Directory, topic: &str, person: &str, today: Date) -> bool {
        self.explain(directory, &Question::of_topic(topic, today), person).is_ok_and(|answer| answer.permitted)
    }
}

pub(super) fn everyone(policies: &[&Policy], directory: &Directory) -> Vec<String> {
    let mut strangers = BTreeSet::from(["anyone@any-other-domain.invalid".to_string()]);
    for policy in policies {
        strangers.insert(format!("anyone@{}", policy.own_domain()));
        for test in policy.rules.iter().flat_map(|rule| tests_under(&rule.clauses, &policy.definitions)) {
            match test {
                Test::At(_, domains) => strangers.extend(
                    domains
                        .iter()
                        .map(|domain| format!("anyone@{}{domain}", if domain.starts_with('.') { "any" } else { "" })),
                ),
                Test::In(_, addresses) => strangers.extend(addresses.iter().cloned()),
                _ => {}
            }
        }
    }
    let named =
        directory.addresses().filter(|address| !strangers.contains(*address)).map(String::from).collect::<Vec<_>>();
    let is_mailbox = |address: &String| directory.by_address(address).is_some() || directory.members(address).is_none();
    named.into_iter().chain(strangers).filter(is_mailbox).collect()
}

pub(super) struct Survey<'a> {
    /// Those inside and those outside: to be written to alone, each needs other counts.
    scenes: [Scene<'a>; 2],
    addresses: usize,
}

impl<'a> Survey<'a> {
    pub fn new(policy: &'a Policy, directory: &'a Directory, envelope: &'a Envelope, today: Date) -> Self {
        let scenes = [false, true].map(|outside| Scene::one_by_one(policy, directory, envelope, today, outside));
        Self { scenes, addresses: envelope.recipients.len() }
    }

    pub fn send_as(&mut self, sender: &'a str) {
        self.scenes.iter_mut().for_each(|scene| scene.send_as(sender));
    }

    /// For each of the envelope's recipients, the index of a rule that lets them have the item.
    pub fn permitted(&self, item: Item<'_>) -> Vec<Option<usize>> {
        let mut rules = vec![None; self.addresses];
        for (scene, block) in self.scenes.iter().flat_map(|scene| scene.blocks.iter().map(move |block| (scene, block)))
        {
            let judgement = Inquiry::new(scene, block, item).judge(Monitored::Ignored);
            for (rule, who) in judgement.deciding {
                for bit in bits(who & !judgement.violations) {
                    rules[block.recipients[bit].addressed].get_or_insert(rule);
                }
            }
        }
        rules
    }
}

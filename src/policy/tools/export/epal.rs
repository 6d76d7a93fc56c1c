//! The policy in EPAL 1.2, as a vocabulary and a policy. The first rule that applies wins there, so order carries
//! what precedence does here. Each question that tacit asks is an action, and each verdict an obligation.

use std::cmp::Reverse;

use jiff::Timestamp;

use super::epal_condition::{EPAL, Translator, simple_type};
use super::xml::Element;
use crate::policy::engine::Stage;
use crate::policy::rule::{Effect, Matter, REASONS, Rule};
use crate::policy::{Policy, Verdict};
use crate::source::Problems;

#[derive(Debug, Clone)]
pub struct Epal {
    pub vocabulary: String,
    pub policy: String,
}

const ANYONE: &str = "anyone";
const UNSTATED: &str = "unstated-purpose";
const ACTIONS: [(Stage, &str, &str); 5] = [
    (Stage::Access, "receive", "The recipient receives the fact. A denial is a violation."),
    (Stage::Fault, "deliver-despite-fault", "The message is delivered despite a violation or an unread part."),
    (Stage::Sending, "deliver", "The message is delivered, whether or not anything in it is a violation."),
    (Stage::Release, "release", "The sender sends a warned message anyway, for a stated purpose."),
    (Stage::Notify, "notify-sender", "The sender is told that the message was stopped."),
];

fn refer(kind: &'static str, id: &str) -> Element {
    Element::new(kind).with("refid", id)
}

fn described(kind: &'static str, id: &str, description: &str) -> Element {
    Element::new(kind)
        .with("id", id)
        .holding([Element::new("short-description").with("language", "en").text(description)])
}

fn action(stage: Stage) -> Option<Element> {
    ACTIONS.iter().find(|(known, ..)| *known == stage).map(|(_, name, _)| refer("action", name))
}

fn rank(effect: &Effect) -> (u8, Reverse<Verdict>) {
    match effect {
        Effect::Always => (0, Reverse(Verdict::Allow)),
        Effect::Deny => (1, Reverse(Verdict::Allow)),
        Effect::Verdict(verdict, _) => (3, Reverse(*verdict)),
        _ => (2, Reverse(Verdict::Allow)),
    }
}

impl Policy {
    /// The error names every rule that EPAL cannot express.
    pub fn to_epal(&self, now: Timestamp) -> Result<Epal, Problems> {
        let (mut translator, mut problems) = (Translator::new(self), Problems::default());
        let mut ordered: Vec<_> = self.rules.iter().enumerate().filter(|(_, rule)| !rule.matters.is_empty()).collect();
        ordered.sort_by_key(|(_, rule)| rank(&rule.effect));
        let rules = ordered.into_iter().filter_map(|(index, rule)| {
            let translated = self.epal_rule(index, rule, &mut translator);
            problems.keep(translated.map_err(|what| self.remark(&rule.origin, format!("EPAL cannot express {what}"))))
        });
        let rules: Vec<_> = rules.chain(self.epal_defaults()).collect();
        let vocabulary = self.epal_vocabulary(&translator, now).to_string();
        let conditions = translator
            .conditions
            .into_iter()
            .map(|(id, meaning)| Element::new("condition").with("id", id).holding([meaning]));
        let reference =
            Element::new("epal-vocabulary-ref").with("id", "tacit-vocabulary").with("location", "vocabulary.xml");
        let policy =
            (Element::new("epal-policy").with("xmlns", EPAL).with("version", "1.2").with("default-ruling", "deny"))
                .holding([
                    self.information("policy-information", "tacit-policy", now),
                    reference.with("revision-number", &self.revision),
                ])
                .holding(conditions.chain(rules));
        problems.or(Epal { vocabulary, policy: policy.to_string() })
    }

    fn information(&self, kind: &'static str, id: &str, now: Timestamp) -> Element {
        let now = now.strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
        let version = Element::new("version-info")
            .with("revision-number", &self.revision)
            .with("start-date", &now)
            .with("last-modified", &now);
        described(kind, id, &format!("Who may be mailed what at {}", self.domains.primary())).holding([version])
    }

    fn category(&self, matter: Matter) -> String {
        format!("{}{}", if matches!(matter, Matter::Unread(_)) { "unread-" } else { "" }, matter.name(&self.ontology))
    }

    fn all_matters(&self) -> impl Iterator<Item = Matter> {
        self.ontology
            .attributes()
            .map(Matter::Fact)
            .chain(REASONS.map(|(_, reason)| Matter::Unread(reason)))
            .chain([Matter::Topic, Matter::Message])
    }

    fn scope(&self, matters: impl Iterator<Item = Matter>, purposes: &[String]) -> Vec<Element> {
        let categories = matters.map(|matter| refer("data-category", &self.category(matter)));
        let purposes = purposes.iter().map(String::as_str).chain(purposes.is_empty().then_some(UNSTATED));
        [refer("user-category", ANYONE)]
            .into_iter()
            .chain(categories)
            .chain(purposes.map(|name| refer("purpose", name)))
            .collect()
    }

    fn epal_rule(&self, index: usize, rule: &Rule, translator: &mut Translator<'_>) -> Result<Element, String> {
        if rule.monitor {
            return Err("a rule that is only monitored".into());
        }
        let action = action(Stage::of(&rule.effect)).ok_or("a rule that makes facts")?;
        let (allows, verdict, purposes) = match &rule.effect {
            Effect::Verdict(verdict, _) => (!verdict.stops(), Some(*verdict), &[][..]),
            Effect::Release(purposes) => (true, None, &purposes[..]),
            effect => (matches!(effect, Effect::Always | Effect::Allow), None, &[][..]),
        };
        let id = if rule.name.contains(':') { format!("rule-{}", index + 1) } else { format!("rule-{}", rule.name) };
        let because =
            rule.because.iter().map(|because| Element::new("long-description").with("language", "en").text(because));
        let mut element = (described("rule", &id, &rule.text).with("ruling", if allows { "allow" } else { "deny" }))
            .holding(because.chain(self.scope(rule.matters.iter().copied(), purposes)).chain([action]));
        if rule.clauses.iter().all(|clause| !clause.conditions.is_empty()) {
            let meaning =
                translator.clauses(&rule.clauses, rule.effect.standard()).map_err(|words| format!("`{words}`"))?;
            translator.conditions.push((format!("when-{id}"), meaning));
            element = element.holding([refer("condition", &format!("when-{id}"))]);
        }
        Ok(element.holding(
            verdict.filter(|&verdict| verdict != Verdict::Allow).map(|verdict| refer("obligation", verdict.name())),
        ))
    }

    /// What tacit does where no rule speaks, other than to deny.
    fn epal_defaults(&self) -> [Element; 3] {
        let default = |id, description, ruling, stage| {
            described("rule", id, description)
                .with("ruling", ruling)
                .holding(self.scope(self.all_matters(), &[]))
                .holding(action(stage))
        };
        [
            default("default-warn", "A fault warns the sender", "deny", Stage::Fault)
                .holding([refer("obligation", "warn")]),
            default("default-deliver", "Other mail is delivered", "allow", Stage::Sending),
            default("default-notify", "The sender is told", "allow", Stage::Notify),
        ]
    }

    fn epal_vocabulary(&self, translator: &Translator<'_>, now: Timestamp) -> Element {
        let ontology = &self.ontology;
        let roles = ontology.roles().map(|role| {
            // EPAL's categories form a tree. Conditions test the bag of all roles, so a second parent loses nothing.
            let above = ontology.implied_by(role).iter().filter(|&&other| other != role);
            let parent = above
                .max_by_key(|&&other| ontology.implied_by(other).len())
                .map_or(ANYONE, |&other| ontology.role_name(other));
            Element::new("user-category").with("id", ontology.role_name(role)).with("parent", parent)
        });
        let categories = self.all_matters().map(|matter| match matter {
            Matter::Fact(id) => described("data-category", &self.category(matter), ontology.attribute_label(id))
                .holding(
                    self.wordings
                        .get(&matter)
                        .map(|text| Element::new("long-description").with("language", "en").text(text)),
                ),
            _ => Element::new("data-category").with("id", self.category(matter)),
        });
        let purposes = [(UNSTATED, "The sender has named no purpose")].into_iter().chain(ontology.purposes());
        let containers = translator.containers.iter().map(|(container, attributes)| {
            let attribute = |(id, kind): (&String, &&str)| {
                let (least, most) = if *kind == "string" { ("0", "unbounded") } else { ("1", "1") };
                Element::new("attribute")
                    .with("id", id)
                    .with("simpleType", simple_type(kind))
                    .with("minOccurs", least)
                    .with("maxOccurs", most)
            };
            Element::new("container").with("id", container).holding(attributes.iter().map(attribute))
        });
        (Element::new("epal-vocabulary").with("xmlns", EPAL).with("version", "1.2"))
            .holding([
                self.information("vocabulary-information", "tacit-vocabulary", now),
                Element::new("user-category").with("id", ANYONE),
            ])
            .holding(roles.chain(categories))
            .holding(purposes.map(|(name, label)| described("purpose", name, label)))
            .holding(ACTIONS.map(|(_, name, description)| described("action", name, description)))
            .holding(containers)
            .holding(Verdict::ALL[1..].iter().map(|verdict| Element::new("obligation").with("id", verdict)))
    }
}

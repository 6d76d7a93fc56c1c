//! The policy as JSON, which can express all of it.

use serde_json::{Map, Value, json};

use crate::policy::Policy;
use crate::policy::rule::{Clause, Effect, Matter, Rule, Term, Test};

fn object<'a>(entries: impl Iterator<Item = (&'a str, Value)>) -> Value {
    Value::Object(entries.map(|(name, value)| (name.into(), value)).collect::<Map<_, _>>())
}

impl Policy {
    pub fn to_json(&self) -> Value {
        let ontology = &self.ontology;
        let role = |role| {
            let above = ontology.implied_by(role).iter().filter(|&&other| other != role);
            (ontology.role_name(role), json!({"is": above.map(|&role| ontology.role_name(role)).collect::<Value>()}))
        };
        let relation = |id| {
            (
                ontology.relation_name(id),
                json!({"object": if ontology.is_between_people(id) { "person" } else { "thing" }}),
            )
        };
        let attribute = |id| {
            (
                ontology.attribute_name(id),
                json!({"label": ontology.attribute_label(id), "explanation": self.wordings.get(&Matter::Fact(id))}),
            )
        };
        let named =
            self.definitions.iter().filter_map(|definition| Some((&definition.name.as_ref()?.0, &definition.clauses)));
        json!({
            "revision": self.revision,
            "domains": self.domains.iter().collect::<Value>(),
            "roles": object(ontology.roles().map(role)),
            "relations": object(ontology.relations().map(relation)),
            "attributes": object(ontology.attributes().map(attribute)),
            "purposes": object(ontology.purposes().map(|(name, label)| (name, label.into()))),
            "conditions": object(named.map(|(name, clauses)| (name.as_str(), self.clauses_as_json(clauses)))),
            "rules": self.rules.iter().map(|rule| self.rule_as_json(rule)).collect::<Value>(),
        })
    }

    fn rule_as_json(&self, rule: &Rule) -> Value {
        let names = |wanted: fn(&&Matter) -> bool| {
            rule.matters.iter().filter(wanted).map(|matter| matter.name(&self.ontology)).collect::<Value>()
        };
        let mut value = json!({
            "name": rule.name,
            "text": rule.text,
            "place": self.place(rule),
            "monitor": rule.monitor,
            "attributes": names(|matter| matches!(matter, Matter::Fact(_))),
            "unread": names(|matter| matches!(matter, Matter::Unread(_))),
            "topic": rule.matters.contains(&Matter::Topic),
            "message": rule.matters.contains(&Matter::Message),
            "when": self.clauses_as_json(&rule.clauses),
            "because": rule.because,
        });
        value["effect"] = match &rule.effect {
            Effect::Always => "always_allow",
            Effect::Allow => "allow",
            Effect::Deny => "deny",
            Effect::Protect => "protect",
            Effect::NeverNotify => "never_notify",
            Effect::Verdict(verdict, on) => {
                (value["verdict"], value["on"]) = (json!(verdict), on.name().into());
                "verdict"
            }
            Effect::Release(purposes) => {
                value["purposes"] = json!(purposes);
                "release"
            }
        }
        .into();
        value
    }

    fn clauses_as_json(&self, clauses: &[Clause]) -> Value {
        let all = |clause: &Clause| {
            let conditions = clause.conditions.iter().map(|condition| {
                let test = self.test_as_json(clause, &condition.test);
                if condition.negated { json!({"not": test}) } else { test }
            });
            json!({"all": conditions.collect::<Value>()})
        };
        json!({"any": clauses.iter().map(all).collect::<Value>()})
    }

    fn test_as_json(&self, clause: &Clause, test: &Test) -> Value {
        let term = |term: &Term| match term {
            Term::Variable(index) => json!({"variable": clause.variables[*index]}),
            Term::Person(id) => json!({"person": id}),
            Term::Thing(name) => json!({"thing": name}),
            party => party.party_name().unwrap_or("any").into(),
        };
        match test {
            Test::Among(tests) => {
                json!({"audience": tests.iter().map(|test| self.test_as_json(clause, test)).collect::<Value>()})
            }
            Test::Role(who, roles) => {
                json!({"of": term(who), "role": roles.iter().map(|&role| self.ontology.role_name(role)).collect::<Value>()})
            }
            Test::Known(who) => json!({"of": term(who), "state": "known"}),
            Test::Inside(who) => json!({"of": term(who), "state": "inside"}),
            Test::PrivateAddress => json!({"of": "recipient", "state": "at_private_address"}),
            Test::Consents => json!({"of": "owner", "state": "consents"}),
            Test::At(who, domains) => json!({"of": term(who), "at": domains.iter().collect::<Value>()}),
            Test::In(who, lists) => json!({"of": term(who), "in": lists}),
            Test::Same(who, others) => json!({"of": term(who), "is": others.iter().map(term).collect::<Value>()}),
            Test::Related(link) => json!({
                "subject": term(&link.subject),
                "relation": self.ontology.relation_name(link.relation),
                "transitive": link.transitive,
                "object": term(&link.object),
            }),
            Test::Compare(measure, sign, limit) => {
                json!({"measure": measure.name(), "compare": sign.symbol(), "with": limit})
            }
            Test::Today(sign, day) => json!({"measure": "today", "compare": sign.symbol(), "with": day}),
            Test::Holds(index) => match &self.definitions[*index].name {
                Some((name, _)) => json!({"condition": name}),
                None => self.clauses_as_json(&self.definitions[*index].clauses),
            },
        }
    }
}

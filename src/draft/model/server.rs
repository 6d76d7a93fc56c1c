//! Extraction by a site's own OpenAI-compatible server. Only words that stand in the sentence are taken from its answer.

use std::fs;
use std::ops::Range;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::{Value, json};

use super::component::without_s;
use super::fetch::agent;
use super::statement::{Decision, Part, Statement};
use super::words::Words;
use crate::draft::settings::Server;

const PATIENCE: Duration = Duration::from_mins(5);
const MOST_RULES: usize = 8;
const FIELDS: [(&str, Part); 7] = [
    ("subject", Part::Subject),
    ("action", Part::Action),
    ("resource", Part::Resource),
    ("recipient", Part::Recipient),
    ("purpose", Part::Purpose),
    ("condition", Part::Condition),
    ("exception", Part::Exception),
];
const TASK: &str = "Extract the access rules that the sentence states, one for each subject, action and resource. \
    Copy the words from the sentence, and leave a field empty where the sentence has none.";
const EXAMPLES: [(&str, &str, [&str; 7]); 2] = [
    (
        "A clerk may read the ledger if the branch is open.",
        "allow",
        ["clerk", "read", "ledger", "", "", "the branch is open", ""],
    ),
    ("Guides must not send maps to visitors.", "deny", ["Guides", "send", "maps", "visitors", "", "", ""]),
];

pub struct Client<'a> {
    server: &'a Server,
    agent: ureq::Agent,
    key: Option<String>,
}

#[derive(Deserialize)]
struct Answer {
    rules: Vec<Value>,
}

impl<'a> Client<'a> {
    pub fn new(server: &'a Server) -> Result<Self> {
        let key =
            server.key_file.as_ref().map(|file| fs::read_to_string(file).with_context(|| file.display().to_string()));
        // The text goes to the server that the site named, and by no other.
        let agent = agent(PATIENCE).proxy(None).max_redirects(0).http_status_as_error(false).build().new_agent();
        Ok(Self { server, agent, key: key.transpose()? })
    }

    /// Empty if the answer is of no use.
    pub fn extract(&self, sentence: &str) -> Result<Vec<Statement>> {
        let url = format!("{}/chat/completions", self.server.url.trim_end_matches('/'));
        let content = self.ask(&url, sentence).with_context(|| format!("cannot ask {url}"))?;
        let rules = serde_json::from_str(&content).map_or(Vec::new(), |answer: Answer| answer.rules);
        Ok(rules.iter().take(MOST_RULES).filter_map(|rule| statement(rule, &Words::of(sentence))).collect())
    }

    fn ask(&self, url: &str, sentence: &str) -> Result<String> {
        let mut request = self.agent.post(url);
        if let Some(key) = &self.key {
            request = request.header("authorization", format!("Bearer {}", key.trim()));
        }
        let mut response = request.send_json(self.request(sentence))?;
        if !response.status().is_success() {
            bail!("it answered {}", response.status());
        }
        let reply: Value = response.body_mut().read_json()?;
        Ok(reply["choices"][0]["message"]["content"].as_str().context("its answer is no chat completion")?.into())
    }

    fn request(&self, sentence: &str) -> Value {
        let mut messages = vec![json!({"role": "system", "content": TASK})];
        for (text, decision, values) in EXAMPLES {
            let mut rule: Value = FIELDS.iter().map(|(name, _)| *name).zip(values).collect();
            rule["decision"] = decision.into();
            messages.push(json!({"role": "user", "content": text}));
            messages.push(json!({"role": "assistant", "content": json!({"rules": [rule]}).to_string()}));
        }
        messages.push(json!({"role": "user", "content": sentence}));
        let object = |properties: Value| {
            let required: Vec<_> = properties.as_object().into_iter().flat_map(|it| it.keys().cloned()).collect();
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
        };
        let mut fields: Value = FIELDS.iter().map(|(name, _)| (*name, json!({"type": "string"}))).collect();
        fields["decision"] = json!({"type": "string", "enum": ["allow", "deny"]});
        let schema = object(json!({"rules": {"type": "array", "items": object(fields), "maxItems": MOST_RULES}}));
        json!({
            "model": self.server.model, "messages": messages, "temperature": 0, "max_tokens": 1000,
            "response_format": {"type": "json_schema", "json_schema": {"name": "rules", "strict": true, "schema": schema}},
        })
    }
}

fn statement(rule: &Value, words: &Words<'_>) -> Option<Statement> {
    let spans = FIELDS.iter().filter_map(|(name, part)| Some((*part, find(rule[name].as_str()?, words)?)));
    let mut spans: Vec<_> = spans.collect();
    spans.sort_by_key(|(_, words)| words.start);
    let verb = spans.iter().find(|(part, _)| *part == Part::Action)?.1.start;
    Some(Statement { decision: Decision::deserialize(&rule["decision"]).ok()?, verb, spans })
}

fn find(phrase: &str, words: &Words<'_>) -> Option<Range<usize>> {
    let plain = |words: &Words<'_>| words.iter().map(|word| without_s(&word.to_lowercase())).collect::<Vec<_>>();
    let wanted = Some(plain(&Words::of(phrase))).filter(|wanted| !wanted.is_empty())?;
    plain(words).windows(wanted.len()).position(|found| found == wanted).map(|start| start..start + wanted.len())
}

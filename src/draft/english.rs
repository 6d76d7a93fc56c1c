//! Reads a rule back in English, for a person to compare with its sentence.

use super::vocabulary::ANYTHING;
use crate::notify::sentence;
use crate::policy::ontology::Ontology;

/// A rule of another form than those that are drafted has no reading.
pub fn read_back(rule: &str, ontology: &Ontology) -> Option<String> {
    let end = [" when ", " unless ", " because "].iter().filter_map(|word| rule.find(word)).min().unwrap_or(rule.len());
    let (head, conditions) = rule.split_at(end);
    let conditions = plain(conditions.split(" because ").next().unwrap_or_default());
    if let Some((who, rest)) = head.split_once(" may release ") {
        return Some(sentence(&format!(
            "{} may release {}{conditions}, by naming that purpose",
            listed(who, "or"),
            plain(rest)
        )));
    }
    let verbs = [("always allow ", "may always"), ("allow ", "may"), ("deny ", "may not")];
    let (rest, verb) = verbs.iter().find_map(|(start, verb)| Some((head.strip_prefix(start)?, verb)))?;
    let (attributes, audience) = rest.split_once(" to ")?;
    let label = |name: &str| match ontology.attribute(name) {
        Some(id) => ontology.attribute_label(id).to_owned(),
        None if name == ANYTHING => "private information".into(),
        None => format!("{name} information"),
    };
    let attributes = attributes.split(',').map(|name| label(name.trim())).collect::<Vec<_>>().join(",");
    Some(sentence(&format!(
        "a person's {} {verb} go to {}{conditions}",
        listed(&attributes, "and"),
        listed(audience, "or")
    )))
}

fn listed(names: &str, last_joint: &str) -> String {
    let names: Vec<_> = names.split(',').map(|name| plain(name.trim())).collect();
    match &names[..] {
        [most @ .., last] if !most.is_empty() => format!("{} {last_joint} {last}", most.join(", ")),
        _ => names.concat(),
    }
}

fn plain(words: &str) -> String {
    let mut variables = Vec::new();
    let word = |word| match word {
        "sender" | "recipient" | "owner" => format!("the {word}"),
        "private_address" => "a private address".into(),
        _ if str::ends_with(word, '+') => {
            format!("{}, directly or further up,", word.trim_end_matches('+').replace('_', " "))
        }
        _ if word.starts_with(char::is_uppercase) && word.chars().skip(1).all(char::is_lowercase) => {
            let article = if variables.contains(&word) { "that" } else { "a" };
            variables.push(word);
            format!("{article} {}", word.to_lowercase())
        }
        // `enrolled_in` and `proxy_for` are no verbs.
        _ if ["_in", "_for", "_of", "_to", "_by"].iter().any(|end| word.ends_with(end)) => {
            format!("is {}", word.replace('_', " "))
        }
        _ => word.replace('_', " "),
    };
    words.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

//! The words that the rule language keeps for itself, and the form of all other names.

#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "allow", "deny", "always", "log", "warn", "hold", "reject", "monitor", "define", "explain", "protect", "may",
    "release", "to", "of", "for", "as", "when", "unless", "and", "or", "not", "because", "is", "in", "at", "anyone",
    "anything", "violation", "disclosure", "unread", "message", "sender", "recipient", "owner", "course", "today",
    "known", "unknown", "inside", "outside", "private_address", "consents", "default", "never", "by", "unusual",
    "topic",
];

pub fn is_reserved(word: &str) -> bool {
    RESERVED.contains(&word)
}

/// Whether a site may give this name to a role, an attribute, a condition or the like.
pub fn check_name(name: &str) -> Result<(), String> {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
    if !(name.starts_with(|c: char| c.is_ascii_lowercase()) && name.chars().all(plain)) {
        Err(format!("`{}` must be lower-case letters, digits and `_`, starting with a letter", name.escape_debug()))
    } else if is_reserved(name) {
        Err(format!("`{name}` is a word of the rule language; choose another name"))
    } else {
        Ok(())
    }
}

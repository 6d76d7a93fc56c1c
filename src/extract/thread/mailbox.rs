//! Names and addresses as quoted headers show them, which is seldom as RFC 5322 would.

use crate::read::Mailbox;

/// Beyond the first few, a message is simply to many.
const MOST: usize = 4;

/// `Ruiz, Ana <ana@x>`, `Ana Ruiz [mailto:ana@x]`, `Ana Ruiz/Sales/Acme@Acme`, or either half alone.
pub(super) fn one(text: &str) -> Mailbox {
    let mut words = text.split(|letter: char| {
        letter.is_whitespace() || matches!(letter, '<' | '>' | '[' | ']' | '(' | ')' | '"' | '\'' | ';' | ',')
    });
    let is_address = |word: &&str| word.bytes().skip_while(|&byte| byte != b'@').any(|byte| byte == b'.');
    let address = text.contains('@').then(|| words.find(is_address)).flatten();
    let name = &text[..text.find(['<', '[', '(', '/', '@']).unwrap_or(text.len())];
    let bare_address = address.is_some_and(|address| text.trim_start_matches(['"', '\'', ' ']).starts_with(address));
    Mailbox {
        name: if bare_address { "" } else { name.trim_matches(['"', '\'', ' ', '\t', ',', '*']) }.to_owned(),
        address: address.map_or("", |address| address.trim_start_matches("mailto:")).to_lowercase(),
    }
}

pub(super) fn list(text: &str) -> Vec<Mailbox> {
    let family_name_first =
        text.split_once(',').is_some_and(|(family, rest)| !family.contains([' ', '@']) && !rest.contains(','));
    let separator = match () {
        () if text.contains(';') || family_name_first => ";",
        () if text.contains(">,") => ">,",
        () => ",",
    };
    text.split(separator).filter(|entry| !entry.trim().is_empty()).take(MOST).map(one).collect()
}

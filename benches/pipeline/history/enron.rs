//! Real senders' mail, from the folder that `TACIT_ENRON` names. It has `sent/` and `received/`, each with one gzipped
//! mbox for each owner, in date order.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::Path;

use flate2::read::GzDecoder;
use tacit::envelope::Envelope;
use tacit::history::{Addressee, Letter, MOST_CONTACTS, Place, Salt, Sent};
use tacit::read::mailbox::messages;
use tacit::read::{Limits, Reader, Reading};

pub const DOMAIN: &str = "enron.com";

#[derive(Clone)]
pub struct Mail {
    pub envelope: Envelope,
    pub at: i64,
    pub reading: Reading,
    /// Whether it is in the last 30% of its mailbox.
    pub is_late: bool,
}

/// The mail from one address, oldest first.
pub struct Stream {
    /// The number of the mailbox whose sent folder it is from. Other senders are seen only as someone received them.
    pub owner: Option<usize>,
    pub mail: Vec<Mail>,
}

pub fn salt() -> Salt {
    Salt::new([7; 32])
}

impl Mail {
    pub fn letter<'a>(&'a self, recipients: &'a [String]) -> Letter<'a> {
        let to = |address: &'a String| Addressee {
            address: address.into(),
            names: [""; 2],
            place: if address.ends_with(DOMAIN) { Place::Inside } else { Place::Outside },
        };
        Letter::new(&self.reading, recipients.iter().map(to).collect())
    }

    pub fn sent(&self, salt: &Salt) -> Sent {
        let letter = self.letter(&self.envelope.recipients);
        let to = letter.to.iter().take(MOST_CONTACTS).map(|to| to.contact(salt)).collect();
        Sent { at: self.at, to, wording: salt.wording(letter.subject, letter.body), ..Sent::default() }
    }
}

fn mailboxes(folder: &Path) -> Vec<Vec<Mail>> {
    let reader = Reader::new(&Limits::default());
    let files: BTreeSet<_> = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    let mail = |bytes: Vec<u8>| {
        let reading = reader.message_inline(&bytes[..bytes.len().min(60_000)])?;
        let heading =
            reading.headings.first().filter(|heading| heading.to.iter().any(|to| to.address.contains('@')))?;
        let mut envelope = Envelope::from_headers(heading);
        envelope.recipients.iter_mut().chain([&mut envelope.sender]).for_each(|it| *it = it.to_lowercase());
        Some(Mail { envelope, at: heading.date?, reading, is_late: false })
    };
    let mailbox = |file| {
        let mut mbox = tempfile::NamedTempFile::new().unwrap();
        io::copy(&mut GzDecoder::new(File::open(file).unwrap()), &mut mbox).unwrap();
        let mut all: Vec<_> = messages(&[mbox.path().into()]).filter_map(|found| mail(found.unwrap().1)).collect();
        let early = all.len() * 7 / 10;
        all[early..].iter_mut().for_each(|mail| mail.is_late = true);
        all
    };
    files.iter().map(mailbox).collect()
}

/// `None`, with a word why, if there is no folder.
pub fn streams() -> Option<Vec<Stream>> {
    let Some(folder) = std::env::var_os("TACIT_ENRON") else {
        println!("Not run: TACIT_ENRON does not name a folder of Enron mail. docs/history.md describes it.");
        return None;
    };
    let mut by_sender = BTreeMap::new();
    let sent = mailboxes(&Path::new(&folder).join("sent")).into_iter().zip((0..).map(Some));
    let received = mailboxes(&Path::new(&folder).join("received")).into_iter().map(|mailbox| (mailbox, None));
    for (mailbox, owner) in sent.chain(received) {
        for mail in mailbox {
            let stream = by_sender.entry(mail.envelope.sender.clone()).or_insert(Stream { owner, mail: Vec::new() });
            if stream.owner == owner {
                stream.mail.push(mail);
            }
        }
    }
    let mut streams: Vec<_> = by_sender.into_values().collect();
    for Stream { mail, .. } in streams.iter_mut().filter(|stream| stream.owner.is_none()) {
        mail.sort_by_key(|mail| mail.at);
        mail.dedup_by_key(|mail| mail.at);
        let early = mail.len() * 7 / 10;
        mail.iter_mut().enumerate().for_each(|(number, mail)| mail.is_late = number >= early);
    }
    Some(streams)
}

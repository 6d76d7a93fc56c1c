//! The site's secret key, which encrypts what is stored and hashes what it is found by.
//!
//! A hash cannot be undone, so a new key hashes the old one's indexes once more. Its file therefore goes on, after the
//! secret, with the index key of each key before it. Those open nothing, and without the secret they find nothing.

use std::fs;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{AeadInOut, KeyInit};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Error, Result};

const ID: usize = 4;
const NONCE: usize = 24;
const TAG: usize = 16;

/// Sealed data is the key's id, a nonce, the ciphertext and a tag.
pub struct Key {
    id: [u8; ID],
    cipher: XChaCha20Poly1305,
    hashing: [u8; 32],
    /// Oldest first, and ending with this key's own.
    indexing: Vec<[u8; 32]>,
}

pub fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(Error::Random)?;
    Ok(bytes)
}

impl Key {
    /// The text of a new key file.
    pub fn generate() -> Result<String> {
        Ok(STANDARD.encode(random::<32>()?) + "\n")
    }

    /// The text of the key file that follows this one.
    pub fn successor(&self) -> Result<String> {
        Ok(self.indexing.iter().fold(Self::generate()?, |text, earlier| text + &STANDARD.encode(earlier) + "\n"))
    }

    pub fn load(file: &Path) -> Result<Self> {
        let text = fs::read_to_string(file).map_err(|cause| Error::File { file: file.into(), cause })?;
        let decode = |(number, line): (usize, &str)| {
            let bytes = STANDARD.decode(line.trim()).ok().and_then(|bytes| bytes.try_into().ok());
            bytes.ok_or_else(|| Error::NotAKey(file.into(), number))
        };
        let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        let lines: Vec<[u8; 32]> = lines.map(decode).collect::<Result<_>>()?;
        let (secret, earlier) = lines.split_first().ok_or_else(|| Error::NotAKey(file.into(), 1))?;
        let derive = |purpose| blake3::derive_key(purpose, secret);
        let [a, b, c, d, ..] = blake3::derive_key("tacit key id", lines.as_flattened());
        let cipher = XChaCha20Poly1305::new(&derive("tacit sealing").into());
        let indexing = [earlier, &[derive("tacit indexing")]].concat();
        Ok(Self { id: [a, b, c, d], cipher, hashing: derive("tacit hashing"), indexing })
    }

    /// A name for the key that gives nothing away.
    pub fn id(&self) -> String {
        format!("{:08x}", u32::from_be_bytes(self.id))
    }

    /// `stored` is the id of the database's key, or empty if it has none yet.
    pub(super) fn check_id(&self, stored: &str) -> Result<()> {
        if stored.is_empty() || stored == self.id() {
            return Ok(());
        }
        Err(Error::WrongKey { ours: self.id(), stored: stored.into() })
    }

    /// A hash that only a holder of the key can make. `purpose` keeps the hashes of different columns apart.
    pub fn hash(&self, purpose: &str, data: &[u8]) -> blake3::Hash {
        blake3::Hasher::new_keyed(&self.hashing).update(purpose.as_bytes()).update(&[0]).update(data).finalize()
    }

    /// A keyed hash for an index column, which can be carried over to a new key.
    pub(super) fn index(&self, purpose: &str, data: impl AsRef<[u8]>) -> Vec<u8> {
        self.indexing.iter().fold([purpose.as_bytes(), &[0], data.as_ref()].concat(), rehash)
    }

    /// A secret that a new key does not change, for hashes that are stored only inside sealed data.
    pub fn lasting(&self, purpose: &str) -> [u8; 32] {
        blake3::derive_key(purpose, &self.indexing[0])
    }

    pub(super) fn is_or_follows(&self, earlier: &Self) -> bool {
        self.indexing.starts_with(&earlier.indexing)
    }

    /// An index that `earlier` made, as this key would have made it.
    pub(super) fn index_after(&self, earlier: &Self, index: Vec<u8>) -> Vec<u8> {
        self.indexing.iter().skip(earlier.indexing.len()).fold(index, rehash)
    }

    /// `place` is the table and row, so that sealed data opens only where it was put.
    pub(crate) fn seal_bytes(&self, place: (&str, &str), plain: &[u8]) -> Result<Vec<u8>> {
        self.seal_in_place(place, plain.into())
    }

    /// The same, for what is too large to hold twice.
    pub(crate) fn seal_in_place(&self, place: (&str, &str), mut sealed: Vec<u8>) -> Result<Vec<u8>> {
        let nonce = random::<NONCE>()?;
        sealed.reserve_exact(ID + NONCE + TAG);
        sealed.splice(..0, self.id.into_iter().chain(nonce));
        let text = &mut sealed[ID + NONCE..];
        let tag = self.cipher.encrypt_inout_detached(&nonce.into(), &label(place), text.into());
        sealed.extend(tag.map_err(|_| Error::Damaged(place.0.into(), place.1.into()))?);
        Ok(sealed)
    }

    pub(crate) fn open_bytes(&self, place: (&str, &str), mut sealed: Vec<u8>) -> Result<Vec<u8>> {
        let damaged = || Error::Damaged(place.0.into(), place.1.into());
        let (id, rest) = sealed.split_first_chunk_mut::<ID>().ok_or_else(damaged)?;
        if *id != self.id {
            return Err(Error::OtherKey(place.0.into(), place.1.into()));
        }
        let (nonce, rest) = rest.split_first_chunk_mut::<NONCE>().ok_or_else(damaged)?;
        let (text, tag) = rest.split_last_chunk_mut::<TAG>().ok_or_else(damaged)?;
        let opened = self.cipher.decrypt_inout_detached(&(*nonce).into(), &label(place), text.into(), &(*tag).into());
        opened.map_err(|_| damaged())?;
        sealed.truncate(sealed.len() - TAG);
        sealed.drain(..ID + NONCE);
        Ok(sealed)
    }

    /// As JSON, so that a later version can add fields.
    pub(super) fn seal(&self, place: (&str, &str), value: &impl Serialize) -> Result<Vec<u8>> {
        self.seal_bytes(place, &serde_json::to_vec(value)?)
    }

    pub(super) fn open<T: DeserializeOwned>(&self, place: (&str, &str), sealed: Vec<u8>) -> Result<T> {
        // The parser's own error could quote the text.
        serde_json::from_slice(&self.open_bytes(place, sealed)?)
            .map_err(|_| Error::Damaged(place.0.into(), place.1.into()))
    }
}

fn rehash(data: Vec<u8>, key: &[u8; 32]) -> Vec<u8> {
    blake3::keyed_hash(key, &data).as_bytes()[..16].into()
}

fn label((table, row): (&str, &str)) -> Vec<u8> {
    format!("{table}/{row}").into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::tests::scratch;

    #[tokio::test]
    async fn sealed_data_opens_only_unchanged_in_its_place_with_its_key() {
        let ((store, _folder), (other, _other_folder)) = (scratch().await, scratch().await);
        let sealed = store.key.seal_bytes(("held", "a"), b"a secret").unwrap();
        assert_eq!(store.key.open_bytes(("held", "a"), sealed.clone()).unwrap(), b"a secret");
        assert!(matches!(store.key.open_bytes(("held", "b"), sealed.clone()), Err(Error::Damaged(..))));
        assert!(matches!(other.key.open_bytes(("held", "a"), sealed.clone()), Err(Error::OtherKey(..))));
        for at in 0..sealed.len() {
            let mut changed = sealed.clone();
            changed[at] ^= 1;
            assert!(store.key.open_bytes(("held", "a"), changed).is_err());
            assert!(store.key.open_bytes(("held", "a"), sealed[..at].into()).is_err());
        }
    }
}

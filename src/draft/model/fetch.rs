//! Gets the language model's files: from a folder, from a cache, or on first use from Hugging Face.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use ureq::tls::{RootCerts, TlsConfig};

use super::encoder::Encoder;
use super::{Progress, Step};

const NAME: &str = "Xenova/all-MiniLM-L6-v2";
const CHUNK: u64 = 1 << 20;

/// The tagger was trained on the vectors of just these files.
struct File {
    path: &'static str,
    bytes: u64,
    blake3: &'static str,
}

const MODEL: File = File {
    path: "onnx/model.onnx",
    bytes: 90_387_606,
    blake3: "60ffc732bc462dde10090e5c5aed6495c90b423d9a5a8713cb1b4b45cc7a4977",
};
const TOKENIZER: File = File {
    path: "tokenizer.json",
    bytes: 711_661,
    blake3: "43e7f76ab347da19c09233073ccddd0e4d07eb8070ced05f89569bc43a1bad9e",
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Place {
    /// The site's own, to which nothing is fetched.
    Folder(PathBuf),
    /// The user's cache, or this folder for a user who cannot write one, such as the daemon's.
    CacheOr(PathBuf),
}

/// It trusts what the system trusts.
pub fn agent(patience: Duration) -> ureq::config::ConfigBuilder<ureq::typestate::AgentScope> {
    #[expect(deprecated, reason = "ring is the provider that the LDAP, SQL and SMTP libraries are built with")]
    let provider = rustls::crypto::ring::default_provider().into();
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(provider);
    ureq::Agent::config_builder()
        .tls_config(tls.build())
        .timeout_connect(Some(Duration::from_secs(15)))
        .timeout_global(Some(patience))
}

impl Place {
    pub fn load(&self, progress: Progress<'_>) -> Result<Encoder> {
        let [tokenizer, model] = [TOKENIZER, MODEL].map(|file| move || self.bytes(&file, progress));
        let tokenizer = String::from_utf8(tokenizer()?)?;
        Encoder::new(model()?, &tokenizer)
    }

    fn bytes(&self, file: &File, progress: Progress<'_>) -> Result<Vec<u8>> {
        let fallback = match self {
            Self::Folder(folder) => return file.read(&folder.join(file.path)),
            Self::CacheOr(fallback) => fallback,
        };
        let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
        let folders = cache.map(|cache| cache.join("tacit")).into_iter().chain([fallback.clone()]);
        let paths: Vec<_> = folders.map(|folder| folder.join(NAME).join(file.path)).collect();
        if let Some(bytes) = paths.iter().find_map(|path| file.read(path).ok()) {
            return Ok(bytes);
        }
        let start = |path: &PathBuf| {
            let folder = path.parent().filter(|folder| fs::create_dir_all(folder).is_ok())?;
            Some((tempfile::NamedTempFile::new_in(folder).ok()?, path.clone()))
        };
        let (mut copy, path) =
            paths.iter().find_map(start).with_context(|| format!("cannot write to {}", fallback.display()))?;
        let hub = env::var("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        let url = format!("{}/{NAME}/resolve/main/{}", hub.trim_end_matches('/'), file.path);
        let bytes = file.download(&url, progress).with_context(|| {
            format!("cannot fetch {url}; without a network, put {} and {} of {NAME} in a folder, and name it as `model` under [draft]", MODEL.path, TOKENIZER.path)
        })?;
        copy.write_all(&bytes)
            .and_then(|()| Ok(copy.persist(&path)?))
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(bytes)
    }
}

impl File {
    fn checked(&self, bytes: Vec<u8>) -> Result<Vec<u8>> {
        ensure!(blake3::hash(&bytes).to_hex().as_str() == self.blake3, "it is not the {} of {NAME}", self.path);
        Ok(bytes)
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>> {
        fs::read(path)
            .map_err(Into::into)
            .and_then(|bytes| self.checked(bytes))
            .with_context(|| path.display().to_string())
    }

    fn download(&self, url: &str, progress: Progress<'_>) -> Result<Vec<u8>> {
        let response = agent(Duration::from_mins(30)).build().new_agent().get(url).call()?;
        let (mut body, mut bytes) = (response.into_body().into_reader().take(self.bytes + 1), Vec::new());
        while body.by_ref().take(CHUNK).read_to_end(&mut bytes)? > 0 {
            progress(Step::Fetching, bytes.len() as f32 / self.bytes as f32);
        }
        self.checked(bytes)
    }
}

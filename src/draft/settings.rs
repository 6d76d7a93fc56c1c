//! `[draft]` in `tacit.toml`.

use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// A folder with the language model's files. Without it they are fetched on first use.
    pub model: Option<PathBuf>,
    pub threshold: Threshold,
    pub server: Option<Server>,
}

/// An OpenAI-compatible server, which then does the extraction.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Server {
    /// What comes before `/chat/completions`.
    pub url: String,
    pub model: String,
    pub key_file: Option<PathBuf>,
}

/// The least confidence of a verified draft.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f32")]
pub struct Threshold(f32);

impl Threshold {
    pub fn get(self) -> f32 {
        self.0
    }
}

impl Default for Threshold {
    fn default() -> Self {
        Self(0.8)
    }
}

impl TryFrom<f32> for Threshold {
    type Error = &'static str;

    fn try_from(number: f32) -> Result<Self, Self::Error> {
        (0.0..=1.0).contains(&number).then_some(Self(number)).ok_or("the threshold must be a number from 0 to 1")
    }
}

impl FromStr for Threshold {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().unwrap_or(f32::NAN).try_into()
    }
}

//! The model file: a line that names the format, then the weights and the network, each after its length in bytes.

use std::fs;
use std::path::Path;

use super::Model;
use super::network::Network;
use super::weights::Weights;
use crate::extract::{SHIPPED_MODEL, SITE_MODEL};
use crate::source::Problem;

/// Stands for the features as well as the layout: weights for other features would mislead without failing.
const MAGIC: &[u8] = b"tacit model 1\n";

impl Model {
    /// The site's own model if it has one, or else the shipped one.
    pub fn of_site(site: Option<&Path>) -> Result<Self, Problem> {
        let file = site.map(|site| site.join(SITE_MODEL)).filter(|file| file.exists());
        let own = file.map(|file| fs::read(&file).map_err(|cause| Problem::unreadable(&file, &cause))).transpose()?;
        Self::from_bytes(own.as_deref().unwrap_or(SHIPPED_MODEL)).map_err(|cause| Problem::new(SITE_MODEL, None, cause))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let sections = [self.weights.to_bytes(), self.network.to_bytes()]
            .map(|section| [&(section.len() as u32).to_le_bytes(), &section[..]].concat());
        [MAGIC, &sections.concat()].concat()
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self, &'static str> {
        let bytes = bytes.strip_prefix(MAGIC).ok_or("this is not a model that `tacit model train` wrote")?;
        let sections = section(bytes).and_then(|(weights, rest)| Some((weights, section(rest)?.0)));
        let (weights, network) = sections.ok_or("the model file is cut short")?;
        Ok(Self::new(Weights::from_entries(weights.as_chunks().0), Network::from_entries(network.as_chunks().0)))
    }
}

fn section(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.split_at_checked(u32::from_le_bytes(*length) as usize)
}

//! The trained weights, by the key of their feature.

use std::collections::BTreeMap;

use wide::i16x8;

use crate::extract::words::Key;

/// Weights are stored as 16-bit multiples of this.
const UNIT: f32 = 1.0 / 512.0;
pub const ENTRY: usize = 6;

/// A candidate has hundreds of features, of which any may have no weight. So a lookup reads one bucket and takes no
/// branch, and many can wait for memory at once. The upper half of a short key chooses the bucket.
#[derive(Debug, Clone)]
pub struct Weights {
    buckets: Vec<Bucket>,
    /// What did not fit in its bucket.
    overflow: BTreeMap<u32, i16>,
}

/// The lower halves of keys, and their weights. It fills from the front, and a free place weighs nothing.
#[derive(Debug, Default, Clone, Copy)]
#[repr(align(32))]
struct Bucket {
    tags: [i16; 8],
    units: [i16; 8],
}

pub fn short(key: Key) -> u32 {
    (key >> 32) as u32 ^ key as u32
}

impl Default for Weights {
    fn default() -> Self {
        Self { buckets: vec![Bucket::default(); 1 << 16], overflow: BTreeMap::new() }
    }
}

impl Weights {
    #[inline]
    pub fn get(&self, key: Key) -> f32 {
        let key = short(key);
        let bucket = &self.buckets[(key >> 16) as usize];
        let matches = i16x8::from_array(bucket.tags).simd_eq(i16x8::splat(key as i16));
        let mut units = (matches & i16x8::from_array(bucket.units)).reduce_add();
        if bucket.units[7] != 0 {
            units += self.overflow.get(&key).unwrap_or(&0);
        }
        f32::from(units) * UNIT
    }

    pub fn sum(&self, features: impl Iterator<Item = (Key, f32)>) -> f32 {
        features.map(|(key, strength)| strength * self.get(key)).sum()
    }

    /// Rounds as the file does, so that a model behaves the same before and after it is saved.
    pub fn set(&mut self, key: Key, weight: f32) {
        self.insert(short(key), (weight / UNIT).round() as i16);
    }

    fn insert(&mut self, key: u32, units: i16) {
        let bucket = &mut self.buckets[(key >> 16) as usize];
        match (0..8).find(|&at| bucket.units[at] == 0 || bucket.tags[at] == key as i16) {
            _ if units == 0 => {}
            Some(at) => (bucket.tags[at], bucket.units[at]) = (key as i16, units),
            None => _ = self.overflow.insert(key, units),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut sorted = self.overflow.clone();
        for (upper, bucket) in (0_u32..).zip(&self.buckets) {
            let entries = bucket.tags.into_iter().zip(bucket.units).filter(|&(_, units)| units != 0);
            sorted.extend(entries.map(|(tag, units)| (upper << 16 | u32::from(tag as u16), units)));
        }
        sorted.into_iter().flat_map(|(key, units)| key.to_le_bytes().into_iter().chain(units.to_le_bytes())).collect()
    }

    pub fn from_entries(entries: &[[u8; ENTRY]]) -> Self {
        let mut weights = Self::default();
        for &[a, b, c, d, e, f] in entries {
            weights.insert(u32::from_le_bytes([a, b, c, d]), i16::from_le_bytes([e, f]));
        }
        weights
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holds_what_a_map_would_though_buckets_overflow() {
        let (mut rng, mut weights, mut map) = (fastrand::Rng::with_seed(2), Weights::default(), BTreeMap::new());
        let keys = || (0..3).flat_map(|upper| (0..20).map(move |lower| (upper << 16) | (lower * 3400)));
        for _ in 0..60 {
            let (key, weight) = (keys().nth(rng.usize(..60)).unwrap(), f32::from(rng.i8(-60..60)) + 0.5);
            weights.set(key, weight);
            map.insert(key, weight);
        }
        let saved = Weights::from_entries(weights.to_bytes().as_chunks().0);
        assert!(!weights.overflow.is_empty());
        for key in keys() {
            assert_eq!([weights.get(key), saved.get(key)], [map.get(&key).copied().unwrap_or(0.0); 2]);
        }
    }
}

//! A set of keys that may answer yes wrongly, but answers from the cache and without a branch.

use super::Key;

#[derive(Debug)]
pub struct Filter(Box<[u64; 4096]>);

impl Default for Filter {
    fn default() -> Self {
        Self(Box::new([0; _]))
    }
}

impl Filter {
    pub fn add(&mut self, key: Key) {
        let (word, bit) = place(key);
        self.0[word] |= bit;
    }

    #[inline]
    pub fn may_have(&self, key: Key) -> bool {
        let (word, bit) = place(key);
        self.0[word] & bit != 0
    }
}

fn place(key: Key) -> (usize, u64) {
    let mixed = key.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed >> 52) as usize, 1 << (mixed >> 46 & 63))
}

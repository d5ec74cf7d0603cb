//! Hashing keys, and storing them in atomic words.

use crate::sync::{Atomic, Mutex, lock};
use foldhash::SharedSeed;
use foldhash::quality::FoldHasher;
use siphasher::sip128::SipHasher13;
use std::collections::HashMap;
use std::hash::{BuildHasher, Hasher, RandomState};

/// The longest key that an entry stores verbatim. A UUID fits. Longer keys are stored as a digest.
const MAX_INLINE_BYTES: usize = 40;
/// How much of a long key is kept for events and listings.
const MAX_DISPLAY_BYTES: usize = 200;

// A header has the hash in its top 32 bits.
/// The key's length in a header. It saturates at `MAX_INLINE_BYTES + 1`.
const LENGTH_MASK: u64 = 0xFF;
/// Set in a header during eviction, so that it matches no key.
const HIDDEN_FLAG: u64 = LENGTH_MASK + 1;

#[inline(always)]
pub(super) fn is_inline_key(key: &str) -> bool {
    key.len() <= MAX_INLINE_BYTES
}

/// A key being looked up.
pub(super) struct HashedKey<'a> {
    text: &'a str,
    /// Replaces the text of a long key.
    digest: Option<[u8; 16]>,
    header: u64,
}

impl HashedKey<'_> {
    #[inline(always)]
    pub fn get_hash(&self) -> u32 {
        decode_hash(self.header)
    }

    #[inline(always)]
    fn as_bytes(&self) -> &[u8] {
        self.digest.as_ref().map_or(self.text.as_bytes(), |digest| digest)
    }
}

/// The key that an entry belongs to.
#[derive(Debug)]
#[repr(C)]
pub(super) struct StoredKey {
    header: Atomic,
    words: [Atomic; MAX_INLINE_BYTES / 8],
}

impl StoredKey {
    pub fn new() -> Self {
        Self { header: Atomic::new(HIDDEN_FLAG), words: std::array::from_fn(|_| Atomic::new(0)) }
    }

    #[inline(always)]
    pub fn matches(&self, key: &HashedKey<'_>) -> bool {
        let (chunks, remainder) = key.as_bytes().as_chunks::<8>();
        self.header.load() == key.header
            && chunks.iter().zip(&self.words).all(|(bytes, word)| word.load() == pack_word(bytes))
            && (remainder.is_empty() || self.words[chunks.len()].load() == pack_word(remainder))
    }

    pub fn load_hash(&self) -> u32 {
        decode_hash(self.header.load())
    }

    pub fn set_hidden(&self, is_hidden: bool) {
        self.header
            .store(self.header.load() & !HIDDEN_FLAG | if is_hidden { HIDDEN_FLAG } else { 0 });
    }
}

/// Up to the first eight bytes, in little-endian order.
#[inline(always)]
fn pack_word(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(&word) => u64::from_le_bytes(word),
        None => bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

#[inline(always)]
fn decode_hash(header: u64) -> u32 {
    (header >> u32::BITS) as u32
}

/// Converts between text and stored keys. Keys may be untrusted, so both hashes have secret seeds.
pub(super) struct KeyHasher {
    seed: u64,
    shared_seed: SharedSeed,
    digest_hasher: SipHasher13,
    /// The display text of each long key, by entry index.
    long_keys: Mutex<HashMap<usize, Box<str>>>,
}

impl KeyHasher {
    pub fn new(seed: Option<u64>) -> Self {
        let random = RandomState::new();
        let seeds = [0, 1, 2, 3].map(|index: u8| seed.unwrap_or_else(|| random.hash_one(index)));
        Self {
            seed: seeds[0],
            shared_seed: SharedSeed::from_u64(seeds[1]),
            digest_hasher: SipHasher13::new_with_keys(seeds[2], seeds[3]),
            long_keys: Mutex::default(),
        }
    }

    #[inline(always)]
    pub fn hash_key<'a>(&self, text: &'a str) -> HashedKey<'a> {
        let digest =
            (!is_inline_key(text)).then(|| self.digest_hasher.hash(text.as_bytes()).as_bytes());
        let mut key =
            HashedKey { text, digest, header: text.len().min(MAX_INLINE_BYTES + 1) as u64 };
        let mut hasher = FoldHasher::with_seed(self.seed, &self.shared_seed);
        hasher.write(key.as_bytes());
        key.header |= hasher.finish() << u32::BITS;
        key
    }

    /// Writes `key` to `stored`, which must be hidden.
    pub fn write_key(&self, index: usize, stored: &StoredKey, key: &HashedKey<'_>) {
        for (word, bytes) in stored.words.iter().zip(key.as_bytes().chunks(8)) {
            word.store(pack_word(bytes));
        }
        match key.digest {
            Some(digest) => {
                lock(&self.long_keys).insert(index, abbreviate_key(key.text, pack_word(&digest)))
            }
            None => lock(&self.long_keys).remove(&index),
        };
        stored.header.store(key.header);
    }

    /// The text of `stored`. It may be torn if the entry is reused during the read.
    pub fn read_key(&self, index: usize, stored: &StoredKey) -> String {
        let length = (stored.header.load() & LENGTH_MASK) as usize;
        let bytes = stored.words.each_ref().map(|word| word.load().to_le_bytes());
        match bytes.as_flattened().get(..length) {
            Some(text) => String::from_utf8_lossy(text).into_owned(),
            None => lock(&self.long_keys).get(&index).map(ToString::to_string).unwrap_or_default(),
        }
    }

    /// Like `read_key`, but `None` if the entry was reused during the read.
    pub fn try_read_key(&self, index: usize, stored: &StoredKey) -> Option<String> {
        let (header, text) = (stored.header.load(), self.read_key(index, stored));
        (header & HIDDEN_FLAG == 0 && header == stored.header.load()).then_some(text)
    }
}

/// A truncated key ends in part of its digest, so that different keys remain distinguishable.
fn abbreviate_key(text: &str, digest: u64) -> Box<str> {
    if text.len() <= MAX_DISPLAY_BYTES {
        return text.into();
    }
    format!("{}...{digest:016x}", &text[..text.floor_char_boundary(MAX_DISPLAY_BYTES)]).into()
}

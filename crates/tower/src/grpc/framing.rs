//! The length-prefixed messages of a gRPC body.

const PREFIX_LENGTH: u64 = 5;

/// Detects the end of a body's first message and the start of its second.
#[derive(Debug, Default)]
pub struct MessageDetector {
    /// The first message's compression flag and big-endian length.
    prefix: [u8; PREFIX_LENGTH as usize],
    byte_count: u64,
}

impl MessageDetector {
    /// Processes the next chunk of the body.
    pub fn scan_chunk(&mut self, chunk: &[u8]) {
        let unfilled = &mut self.prefix[self.byte_count.min(PREFIX_LENGTH) as usize..];
        unfilled.iter_mut().zip(chunk).for_each(|(target, byte)| *target = *byte);
        self.byte_count += chunk.len() as u64;
    }

    pub fn has_complete_message(&self) -> bool {
        self.byte_count >= self.get_first_message_end()
    }

    pub fn has_second_message(&self) -> bool {
        self.byte_count > self.get_first_message_end()
    }

    fn get_first_message_end(&self) -> u64 {
        let [_, length @ ..] = self.prefix;
        PREFIX_LENGTH + u64::from(u32::from_be_bytes(length))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn second_message_is_detected_at_every_chunk_size() {
        let first_message = [0, 0, 0, 0, 2, b'h', b'i'];
        for chunk_size in 1..=first_message.len() {
            let mut detector = MessageDetector::default();
            for chunk in first_message.chunks(chunk_size) {
                assert!(!detector.has_complete_message());
                detector.scan_chunk(chunk);
            }
            assert!(detector.has_complete_message() && !detector.has_second_message());
            detector.scan_chunk(&[0]);
            assert!(detector.has_second_message());
        }
    }
}

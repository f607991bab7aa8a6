//! Choices drawn from a string of bytes.

use arbitrary::{Arbitrary, Unstructured};

/// Once its bytes run out, every choice is the first and every chance fails, so generation ends.
pub struct Source<'a>(Unstructured<'a>);

impl<'a> Source<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(Unstructured::new(bytes))
    }

    pub fn any<T: Arbitrary<'a> + Default>(&mut self) -> T {
        self.0.arbitrary().unwrap_or_default()
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.choose_index(bound).unwrap_or(0)
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == odds - 1
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for index in 1..items.len() {
            items.swap(index, self.below(index + 1));
        }
    }

    /// Every length of varint is as likely as any other.
    pub fn long(&mut self) -> i64 {
        match self.below(8) {
            0..3 => self.any::<i8>().into(),
            3 => self.pick(&[i64::MIN, i64::MAX, i32::MIN.into(), i32::MAX.into()]),
            _ => self.any::<i64>() >> self.below(64),
        }
    }

    pub fn bytes(&mut self, length: usize) -> Vec<u8> {
        (0..length).map(|_| self.any()).collect()
    }

    /// Mostly short and ASCII, with lengths on both sides of the decoder's fast paths.
    pub fn text(&mut self) -> String {
        const ODD: [char; 8] = ['é', '€', '🦀', '"', '\\', '\n', '\0', '\u{7f}'];
        let longest = self.pick(&[3, 3, 20, 80]);
        if longest == 3 && self.one_in(2) {
            return self.any::<i8>().to_string();
        }
        let (length, first) = (self.below(longest), self.below(26));
        let mut text: String = ('a'..='z').cycle().skip(first).take(length).collect();
        if self.one_in(4) {
            text.insert(self.below(length + 1), self.pick(&ODD));
        }
        text
    }

    /// Makes a few small edits, of the kinds that break lengths and counts.
    pub fn damage(&mut self, bytes: &mut Vec<u8>) {
        for _ in 0..=self.below(3) {
            let at = self.below(bytes.len() + 1);
            match (self.below(6), at < bytes.len()) {
                (0 | 1, true) => bytes[at] ^= 1 << self.below(8),
                (2, true) => _ = bytes.remove(at),
                (3, _) => bytes.truncate(at),
                (4, _) => _ = bytes.splice(at..at, super::datum::varint(self.long())),
                _ => bytes.insert(at, self.any()),
            }
        }
        *bytes = super::exact(std::mem::take(bytes));
    }

    pub fn rest(self) -> &'a [u8] {
        self.0.take_rest()
    }
}

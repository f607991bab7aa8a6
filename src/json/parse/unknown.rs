//! Passes over the value of a key that the record has no field for.

use super::Parser;
use crate::error::Result;
use crate::json::compiled::Token;

impl Parser<'_> {
    /// Consumes any JSON value, which must be valid, and counts what it consists of as dropped.
    #[inline(never)]
    pub(super) fn drop_value(&mut self) -> Result<()> {
        // The closing brackets of the open arrays and objects. Any depth costs no stack.
        let mut open = Vec::new();
        loop {
            self.dropped += 1;
            let (token, depth) = (self.text.token()?, open.len());
            match token {
                Token::Null => self.text.word("null")?,
                Token::Boolean if self.text.peek() == Some(b't') => self.text.word("true")?,
                Token::Boolean => self.text.word("false")?,
                Token::Number => _ = self.text.number()?,
                Token::String => _ = self.text.string()?,
                Token::Array | Token::Object => {
                    self.text.position += 1;
                    open.push(if token == Token::Array { b']' } else { b'}' });
                }
            }
            let mut is_first = open.len() > depth;
            while let Some(&closing) = open.last()
                && !self.text.has_more(std::mem::take(&mut is_first), closing)?
            {
                open.pop();
            }
            match open.last() {
                None => return Ok(()),
                Some(b'}') => _ = self.text.key()?,
                Some(_) => {}
            }
        }
    }
}

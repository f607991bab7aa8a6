//! Finds where a record of JSON ends without parsing it, so that a bad one can be set aside whole.

/// A record is taken as malformed if a line of it ends with more brackets open than this. Otherwise
/// many cut lines would each start a search through all the others.
const MAX_OPEN_BRACKETS: usize = 1024;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The length of a record.
pub enum Extent {
    /// Its brackets and quotes are closed, and nothing stray follows it on its line.
    Closed(usize),
    /// It is not valid JSON, so only its lines show where it ends.
    Malformed(usize),
}

/// The text from the start of a record on.
pub struct Rest<'a> {
    pub text: &'a [u8],
    /// Whether the input ends with `text`.
    pub is_last: bool,
    /// Whether the record is an item of an array.
    pub is_item: bool,
}

/// Why no end of a value was found.
enum Stop {
    Malformed,
    OutOfText,
}

impl Rest<'_> {
    /// Returns `None` if more input is needed. `indent` counts the characters before the record on
    /// its line.
    pub fn extent(&self, indent: impl FnOnce() -> usize) -> Option<Extent> {
        match self.value_end().and_then(|end| self.check_after(end).map(|()| end)) {
            Ok(end) => Some(Extent::Closed(end)),
            Err(Stop::OutOfText) if !self.is_last => None,
            Err(_) => self.malformed_end(indent()).map(Extent::Malformed),
        }
    }

    /// Follows brackets and strings. At the start of each line it also checks that a value or a key
    /// may come next, which stops a cut record from taking in the one after it.
    fn value_end(&self) -> Result<usize, Stop> {
        let text = self.text;
        let mut at = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let (mut depth, mut previous, mut starts_line) = (0, b',', false);
        // A bit for each open bracket, innermost lowest, which is set for an object.
        let mut objects = 0_u64;
        loop {
            let byte = *text.get(at).ok_or(Stop::OutOfText)?;
            at += 1;
            let needs_key = || objects & 1 == 1 && previous != b':';
            match byte {
                b'\n' if depth > MAX_OPEN_BRACKETS => return Err(Stop::Malformed),
                b'\n' | b' ' | b'\t' | b'\r' => {
                    starts_line |= byte == b'\n';
                    continue;
                }
                b',' | b':' | b'}' | b']' if depth == 0 => return Err(Stop::Malformed),
                b',' | b':' => {}
                b'}' | b']' => (depth, objects) = (depth - 1, objects >> 1),
                _ if starts_line
                    && (!b":,[{".contains(&previous) || byte != b'"' && needs_key()) =>
                {
                    return Err(Stop::Malformed);
                }
                b'{' | b'[' => {
                    (depth, objects) = (depth + 1, objects << 1 | u64::from(byte == b'{'))
                }
                b'"' => at = self.string_end(at)?,
                _ if depth == 0 => return self.word_end(at - 1),
                _ => {}
            }
            if depth == 0 {
                return Ok(at);
            }
            (previous, starts_line) = (byte, false);
        }
    }

    /// The end of the string whose content starts at `at`.
    fn string_end(&self, mut at: usize) -> Result<usize, Stop> {
        loop {
            let special = self.text[at..].iter().position(|it| matches!(it, b'"' | b'\\' | b'\n'));
            at += special.ok_or(Stop::OutOfText)?;
            match self.text[at..] {
                [b'"', ..] => return Ok(at + 1),
                [b'\\', b'"' | b'\\', ..] => at += 2,
                [b'\\', ..] => at += 1,
                _ => return Err(Stop::Malformed),
            }
        }
    }

    /// The end of the number or the word, such as `null`, that starts at `start`.
    fn word_end(&self, start: usize) -> Result<usize, Stop> {
        let rest = &self.text[start..];
        let length = rest.iter().position(|byte| b" \t\r\n,]}[{\"".contains(byte));
        let length = length.or(self.is_last.then_some(rest.len())).ok_or(Stop::OutOfText)?;
        match str::from_utf8(&rest[..length]) {
            Ok("null" | "true" | "false") => Ok(start + length),
            Ok(word) if word.parse::<f64>().is_ok() => Ok(start + length),
            _ => Err(Stop::Malformed),
        }
    }

    /// Checks that what follows a value on its line is a separator, or another value.
    fn check_after(&self, end: usize) -> Result<(), Stop> {
        let Some(at) = (end..self.text.len()).find(|&at| !b" \t\r".contains(&self.text[at])) else {
            return if self.is_last { Ok(()) } else { Err(Stop::OutOfText) };
        };
        match (self.text[at], self.is_item) {
            (b'\n', _) | (b',' | b']', true) | (b'{' | b'[' | b'"', false) => Ok(()),
            (_, true) => Err(Stop::Malformed),
            (_, false) => self.word_end(at).map(drop),
        }
    }

    /// The end of the first line. For an indented record, it is the end of the last line that is
    /// indented further, or of the closing bracket after that.
    fn malformed_end(&self, indent: usize) -> Option<usize> {
        let mut lines = self.text.split_inclusive(|&byte| byte == b'\n');
        let first = lines.next()?;
        let is_whole = |line: &[u8]| self.is_last || line.ends_with(b"\n");
        let mut end = is_whole(first).then_some(first.len())?;
        if !matches!(first[0], b'{' | b'[') {
            return Some(end);
        }
        let mut is_indented = first.trim_ascii().len() == 1;
        for line in lines {
            let content = is_whole(line).then_some(line.trim_ascii_start())?;
            let depth = (line.len() - content.len()).cmp(&indent);
            is_indented |= content.starts_with(b"\"");
            match content.first() {
                None => {}
                Some(_) if is_indented && depth.is_gt() => {}
                Some(b'"') if depth.is_eq() => {}
                Some(b'}' | b']') if is_indented && depth.is_eq() => return Some(end + line.len()),
                Some(_) => return Some(end),
            }
            end += line.len();
        }
        self.is_last.then_some(end)
    }
}

/// Whether the second line of `text` starts an object that cannot continue the first. A first line
/// such as `[INFO] started` is then a bad record, and not the start of an array.
pub fn second_line_is_record(text: &[u8]) -> bool {
    let Some(end) = text.iter().position(|&byte| byte == b'\n') else { return false };
    let (first, rest) = (text[..end].trim_ascii_end(), text[end..].trim_ascii_start());
    rest.starts_with(b"{") && first.last().is_some_and(|last| !b":,[".contains(last))
}

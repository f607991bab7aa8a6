//! Indents JSON without parsing its values, so that numbers keep every digit and members their order.

/// Appends `json`, which is lines of valid JSON with no spaces between tokens, indented by two spaces.
pub fn indent(json: &[u8], out: &mut Vec<u8>) {
    let new_line = |out: &mut Vec<u8>, depth: usize| {
        out.push(b'\n');
        out.resize(out.len() + 2 * depth, b' ');
    };
    let (mut rest, mut depth) = (json, 0);
    while !rest.is_empty() {
        let token;
        (token, rest) = rest.split_at(token_length(rest));
        if let b"}" | b"]" = token {
            depth -= 1;
            new_line(out, depth);
        }
        out.extend_from_slice(token);
        match token {
            b"{" | b"[" => {
                depth += 1;
                new_line(out, depth);
            }
            b"," => new_line(out, depth),
            b":" => out.push(b' '),
            _ => {}
        }
    }
}

/// A string is one token, and so is an empty object or array.
fn token_length(json: &[u8]) -> usize {
    let is_punctuation = |byte: &u8| b"{}[],:\"".contains(byte);
    match json {
        [b'"', ..] => {
            let mut end = 1;
            while let Some(&byte) = json.get(end).filter(|&&byte| byte != b'"') {
                end += if byte == b'\\' { 2 } else { 1 };
            }
            json.len().min(end + 1)
        }
        [b'{', b'}', ..] | [b'[', b']', ..] => 2,
        _ => json.iter().position(is_punctuation).unwrap_or(json.len()).max(1),
    }
}

//! JSON strings that are safe to show. `serde_json` leaves DEL and the C1 controls as they are,
//! and terminals obey those.

/// The first byte of U+0080 to U+00BF in UTF-8, among which are the C1 controls.
const C1_LEAD: u8 = 0xc2;

/// The bytes that can start a character that needs an escape.
static SUSPECT: [bool; 256] = {
    let mut suspect = [false; 256];
    let mut byte = 0;
    while byte < suspect.len() {
        suspect[byte] = matches!(byte as u8, ..0x20 | b'"' | b'\\' | 0x7f | C1_LEAD);
        byte += 1;
    }
    suspect
};

/// Appends `text` in quotes.
#[inline]
pub(super) fn put_string(out: &mut Vec<u8>, text: &str) {
    let mut rest = text.as_bytes();
    out.push(b'"');
    while let Some(at) = rest.iter().position(|&byte| SUSPECT[usize::from(byte)]) {
        out.extend_from_slice(&rest[..at]);
        let last = at + usize::from(rest[at] == C1_LEAD);
        put_code_point(out, rest[last]);
        rest = &rest[last + 1..];
    }
    out.extend_from_slice(rest);
    out.push(b'"');
}

/// Appends `bytes` in quotes, with one code point for each.
pub(super) fn put_code_points(out: &mut Vec<u8>, bytes: &[u8]) {
    out.push(b'"');
    bytes.iter().for_each(|&byte| put_code_point(out, byte));
    out.push(b'"');
}

fn put_code_point(out: &mut Vec<u8>, code: u8) {
    let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
    match code {
        b'"' | b'\\' => out.extend([b'\\', code]),
        b'\n' => out.extend(b"\\n"),
        b'\r' => out.extend(b"\\r"),
        b'\t' => out.extend(b"\\t"),
        ..0x20 | 0x7f..0xa0 => {
            out.extend([b'\\', b'u', b'0', b'0', digit(code >> 4), digit(code & 15)])
        }
        0x20..0x7f => out.push(code),
        _ => out.extend(char::from(code).encode_utf8(&mut [0; 2]).as_bytes()),
    }
}

//! Node's encodings of text as bytes.

use base64::Engine as _;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

/// As `Buffer.from(text, encoding)`. An unknown encoding is UTF-8.
pub(super) fn encode(text: String, encoding: &str) -> Vec<u8> {
    match encoding {
        "latin1" | "ascii" => text.encode_utf16().map(|unit| unit as u8).collect(),
        "utf16le" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "base64" | "base64url" => from_base64(&text),
        "hex" => {
            let digits = text.bytes().take_while(u8::is_ascii_hexdigit).count();
            hex::decode(&text[..digits & !1]).unwrap_or_default()
        }
        _ => text.into_bytes(),
    }
}

/// As `buffer.toString(encoding)`.
pub(super) fn decode(bytes: Vec<u8>, encoding: &str) -> String {
    match encoding {
        "latin1" => bytes.into_iter().map(char::from).collect(),
        "ascii" => bytes.into_iter().map(|byte| char::from(byte & 0x7f)).collect(),
        "utf16le" => {
            let units = bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair));
            char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
        }
        "base64" => STANDARD.encode(bytes),
        "base64url" => URL_SAFE_NO_PAD.encode(bytes),
        "hex" => hex::encode(bytes),
        _ => String::from_utf8(bytes)
            .unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into_owned()),
    }
}

/// Node takes both alphabets, skips what belongs to neither, and stops at padding.
fn from_base64(text: &str) -> Vec<u8> {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new()
            .with_decode_allow_trailing_bits(true)
            .with_decode_padding_mode(DecodePaddingMode::RequireNone),
    );
    let symbol = |byte: u8| match byte {
        b'-' | b'+' => Some(b'+'),
        b'_' | b'/' => Some(b'/'),
        _ => byte.is_ascii_alphanumeric().then_some(byte),
    };
    let mut symbols: Vec<u8> =
        text.bytes().take_while(|&it| it != b'=').filter_map(symbol).collect();
    if symbols.len() % 4 == 1 {
        symbols.pop();
    }
    LENIENT.decode(symbols).unwrap_or_default()
}

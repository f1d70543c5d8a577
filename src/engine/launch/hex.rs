//! Lines of hex fields, in which any text can pass to and from a step's process.

use std::fmt::Write;

pub fn encode(fields: &[impl AsRef<str>]) -> Vec<u8> {
    let hex = |field: &str| {
        field.bytes().fold(String::new(), |mut hex, byte| {
            let _ = write!(hex, "{byte:02x}");
            hex
        })
    };
    (fields.iter().map(|field| hex(field.as_ref())).collect::<Vec<_>>().join(" ") + "\n")
        .into_bytes()
}

pub fn decode(line: &str) -> Vec<String> {
    line.split(' ').map(field).collect()
}

fn field(hex: &str) -> String {
    let bytes: Vec<u8> = hex
        .as_bytes()
        .chunks(2)
        .filter_map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok())
        .collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

//! Reads YAML, within limits.

use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::{Yaml, YamlLoader};

/// Parses the first document. An error has a line number, or 0 if there is none, and a message that
/// lacks its subject, such as "is not YAML: ...".
pub fn load(text: &str) -> Result<Yaml, (usize, String)> {
    // Check the limits before loading. An alias copies what it names, so a few aliases can fill the
    // memory, and the loader recurses at each level of nesting.
    let mut events = Parser::new_from_str(text);
    let (mut aliases, mut depth) = (0, 0_usize);
    let mut is_too_much = text.len() > 64 << 10;
    while !is_too_much && let Ok((event, _)) = events.next_token() {
        match event {
            Event::StreamEnd => break,
            Event::Alias(_) => aliases += 1,
            Event::SequenceStart(..) | Event::MappingStart(..) => depth += 1,
            Event::SequenceEnd | Event::MappingEnd => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_too_much = aliases > 16 || depth > 64;
    }
    if is_too_much {
        return Err((0, "is over its limit of 64 KiB, 64 levels and 16 aliases".into()));
    }
    match YamlLoader::load_from_str(text) {
        Ok(documents) => Ok(documents.into_iter().next().unwrap_or(Yaml::Null)),
        Err(error) => Err((error.marker().line(), format!("is not YAML: {}", error.info()))),
    }
}

/// The text of a string or a number.
pub fn scalar(value: &Yaml) -> Option<String> {
    match value {
        Yaml::String(text) | Yaml::Real(text) => Some(text.clone()),
        Yaml::Integer(number) => Some(number.to_string()),
        _ => None,
    }
}

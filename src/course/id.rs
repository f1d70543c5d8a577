//! Lesson ids: `m1-l6`, `M1L6` and `m1_l6` are one id.

use crate::text;

/// Splits an id into its runs of letters and runs of digits, in lower case.
fn parts(id: &str) -> Vec<String> {
    let mut parts: Vec<String> = Vec::new();
    let mut previous: Option<char> = None;
    for c in id.chars() {
        if c.is_alphanumeric() {
            match parts.last_mut() {
                Some(part) if previous.is_some_and(|last| last.is_numeric() == c.is_numeric()) => {
                    part.extend(c.to_lowercase())
                }
                _ => parts.push(c.to_lowercase().collect()),
            }
        }
        previous = Some(c).filter(|c| c.is_alphanumeric());
    }
    parts
}

/// The normalised form of an id or a title, which is equal for all of its spellings.
pub fn key(id: &str) -> String {
    let parts = parts(id);
    if parts.is_empty() { id.to_string() } else { parts.join("-") }
}

pub fn same(a: &str, b: &str) -> bool {
    key(a) == key(b)
}

/// Whether a file's stem is `id`, or starts with it as in `m1_l6_load`. An id as short as `m3`
/// has to be the whole stem, since `m3-l2` is another lesson.
pub fn starts_name(id: &str, stem: &str) -> bool {
    parts(stem) == parts(id) || (!is_short(id) && parts(stem).starts_with(&parts(id)))
}

pub fn is_short(id: &str) -> bool {
    parts(id).len() <= 2
}

/// The error message for an `id` that is not among `ids`, with a suggestion if one is close.
pub fn unknown(id: &str, ids: &[&str]) -> String {
    let keys: Vec<String> = ids.iter().map(|id| key(id)).collect();
    // A course module with a single lesson uses the module's id, so suggest `m3` for `m3-l2`.
    let module =
        keys.iter().map(String::as_str).filter(|own| key(id).starts_with(&format!("{own}-"))).max();
    let near = module.or(text::closest(&key(id), keys.iter().map(String::as_str)));
    match near.and_then(|near| ids.iter().find(|id| key(id) == near)) {
        Some(near) => {
            format!("unknown lesson `{id}`; did you mean `{near}`? `list` shows them all")
        }
        None => format!("unknown lesson `{id}`; the lessons are: {}", text::some_of(ids, 24)),
    }
}

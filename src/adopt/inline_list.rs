//! Edits a list that is written as `known = [{ … }, { … }]`, and keeps the comments in it.
//!
//! toml_edit stores a comment with the entry below it, or after the last as the list's trailing text.

use toml_edit::{Array, RawString, Table, Value};

pub fn push(list: &mut Array, entry: Table) {
    let mut ending = text(Some(list.trailing()));
    if !list.trailing_comma()
        && let Some(last) = list.iter_mut().last()
    {
        ending.insert_str(0, &text(last.decor().suffix()));
        last.decor_mut().set_suffix("");
    }
    let entry = Value::from(entry.into_inline_table());
    list.push_formatted(entry.decorated(format!("{}\n    ", ending.trim_end()), ""));
    list.set_trailing_comma(true);
    list.set_trailing("\n");
}

pub fn remove(list: &mut Array, place: usize) {
    let removed = list.remove(place);
    let comments = comments_in(removed.decor().prefix()) + &comments_in(removed.decor().suffix());
    // A comment runs to the end of its line, so what follows has to start a new one.
    let joined = |next: String| {
        let starts_a_line = next.trim_start_matches(' ').starts_with('\n');
        let line_end = if comments.is_empty() || starts_a_line { "" } else { "\n" };
        format!("{comments}{line_end}{next}")
    };
    match list.get_mut(place) {
        Some(next) => {
            let prefix = joined(text(next.decor().prefix()));
            next.decor_mut().set_prefix(prefix);
        }
        None => list.set_trailing(joined(text(Some(list.trailing())))),
    }
}

fn text(space: Option<&RawString>) -> String {
    space.and_then(RawString::as_str).unwrap_or("").into()
}

fn comments_in(space: Option<&RawString>) -> String {
    text(space).trim_end().into()
}

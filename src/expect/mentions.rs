//! Judges the file names in a listing whose layout belongs to another tool.

use super::output::FileListing;
use super::pattern::Pattern;
use super::{Comparison, DiffLine, Difference, Side, Strictness};

/// The block must name every listed file, and no other file of the same types.
pub fn compare(expected: &str, listing: &FileListing, strictness: &Strictness) -> Comparison {
    let extension = |name: &str| name.rsplit_once('.').map(|(_, extension)| extension.to_string());
    let extensions: Vec<String> = listing.names.iter().filter_map(|name| extension(name)).collect();
    let mut unnamed: Vec<&String> = listing.names.iter().collect();
    for (offset, line) in expected.lines().enumerate() {
        for word in line.split_whitespace() {
            let name = word.trim_end_matches(':').rsplit('/').next().unwrap_or(word);
            if !extension(name).is_some_and(|extension| extensions.contains(&extension)) {
                continue;
            }
            let pattern = Pattern::parse(name, strictness);
            match unnamed.iter().position(|file| pattern.fits_text(file)) {
                Some(file) => drop(unnamed.remove(file)),
                None => return differs(offset, Side::Page, name, "is on the page but not on disk"),
            }
        }
    }
    match unnamed.first() {
        Some(file) if !expected.lines().any(|line| line.trim() == "...") => {
            differs(0, Side::Output, file, "is on disk but not on the page")
        }
        _ => Comparison {
            uncompared: vec![format!("only the file names were judged: {}", listing.why)],
            ..Comparison::default()
        },
    }
}

fn differs(offset: usize, side: Side, name: &str, how: &str) -> Comparison {
    let lines = vec![DiffLine { side, text: name.to_string() }];
    Difference { offset, cause: format!("the file `{name}` {how}"), lines }.into()
}

//! The lines that may be a page's title, the likeliest first.

use super::part::{Kind, Part};
use super::recognize::is_sentence;
use super::unmarked::headings;
use crate::page::markup::nodes::Nodes;

/// The first top-level heading, or else the first heading.
pub fn of_headings(parts: &Nodes<Kind>) -> Vec<String> {
    let top = parts.kinds_and_texts().find(|(kind, ..)| **kind == Kind::Heading(1));
    let any = || parts.kinds_and_texts().find(|(kind, ..)| matches!(kind, Kind::Heading(_)));
    top.or_else(any).map(|(.., text)| text.into()).into_iter().collect()
}

/// The short lines above the first prose, nearest first, without the site's navigation.
pub fn of_plain_text(parts: &Nodes<Kind>) -> Vec<String> {
    const MOST: usize = 4;
    let is_short = |node: &Part| node.kind.is_text() && !is_sentence(&node.text, 12);
    let mut titles: Vec<String> = Vec::new();
    for node in parts.iter().take_while(is_short) {
        let lines = node.text.lines().rev().map(str::trim);
        let own = lines.filter(|line| !line.contains(['→', '←', '›', '»', '|'])).take(MOST);
        titles.splice(..0, own.map(String::from));
        titles.truncate(MOST);
    }
    // A single word or a numbered line is more likely the first section's heading, so it sorts last.
    titles.sort_by_key(|title| !title.contains(' ') || headings::numbering(title).is_some());
    titles
}

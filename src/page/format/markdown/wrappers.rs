//! Turns the wrappers of site generators into CommonMark, line for line.
//!
//! CommonMark reads the indented body of `!!! note` or `=== "Tab"` as one code block, and a fence
//! right under `<details>` as HTML. Either would hide the code inside.

use super::fence;
use crate::page::lead_in;
use crate::text::regex;

const BODY_INDENT: usize = 4;

pub fn unwrap(lines: &[&str]) -> String {
    let mut text = String::new();
    // The indent of each open `!!!` or `===` line.
    let mut open: Vec<usize> = Vec::new();
    let mut fence_marker: Option<&str> = None;
    let (mut in_comment, mut in_jsx_comment) = (false, false);
    for line in lines {
        if fence_marker.is_none() && !line.trim().is_empty() {
            open.retain(|wrapper| indent(line) >= wrapper + BODY_INDENT);
        }
        let inner = strip_columns(line, open.len() * BODY_INDENT);
        let opening = fence::opening(inner);
        let mut label = None;
        if let Some(marker) = fence_marker {
            fence_marker = fence_marker.filter(|_| {
                !opening.is_some_and(|end| end.info.is_empty() && end.marker.starts_with(marker))
            });
        } else if in_jsx_comment
            || (inner.trim_start().starts_with("{/*") && inner.contains("lessoncheck"))
        {
            // MDX has no HTML comments.
            in_jsx_comment = !inner.contains("*/}");
            text.extend([
                inner.replacen("{/*", "<!--", 1).replacen("*/}", "-->", 1).as_str(),
                "\n",
            ]);
            continue;
        } else if in_comment || inner.trim_start().starts_with("<!--") {
            in_comment = !inner.contains("-->");
        } else if let Some(opening) = opening {
            fence_marker = Some(opening.marker);
        } else if let Some(found) =
            regex!(r#"^[ \t]*(?:!!!|\?\?\?\+?|===[+!]*) +(?:[^"]*"(.*)"|([-a-z ]+))[ \t]*$"#)
                .captures(inner)
        {
            open.push(indent(line));
            label = found.get(1).or(found.get(2)).map(|label| label.as_str().to_string());
        } else if regex!(
            r"^[ \t>]*(?::::|</?(?:details|summary|div|section|aside|Tabs|TabItem|CodeGroup)[ >])"
        )
        .is_match(inner)
        {
            let words =
                regex!(r#"<[^>]*label="([^"]*)"[^>]*>|<[^>]*>|:::+ *(?:\{[^}]*\}|[-a-z]+)?"#)
                    .replace_all(inner, "$1");
            label = Some(words.trim_start_matches([' ', '\t', '>']).to_string());
        }
        match label {
            Some(label) => {
                text.push_str(
                    &inner[..inner.len() - inner.trim_start_matches([' ', '\t', '>']).len()],
                );
                text.push_str(if lead_in::names_output(&label) { "Output:" } else { "" });
            }
            None => text.push_str(inner),
        }
        text.push('\n');
    }
    text
}

fn indent(line: &str) -> usize {
    line.chars()
        .map_while(|c| [(' ', 1), ('\t', BODY_INDENT)].iter().find(|(space, _)| *space == c))
        .map(|(_, width)| width)
        .sum()
}

fn strip_columns(mut line: &str, mut columns: usize) -> &str {
    while columns > 0 && line.starts_with([' ', '\t']) {
        columns = columns.saturating_sub(indent(&line[..1]));
        line = &line[1..];
    }
    line
}

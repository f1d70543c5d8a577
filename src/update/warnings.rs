//! What an author should look at once a block is corrected.

use std::collections::BTreeSet;

use crate::expect::NewLine;
use crate::expect::varying::DURATION;
use crate::page::{Block, Page};
use crate::text::{regex, some_of};

/// The warnings for one corrected block. `page` is the corrected page, in which `lines` replace the old
/// `block`. `printed` is the step's output.
pub fn about(page: &Page, block: &Block, lines: &[NewLine], printed: &str) -> Vec<String> {
    let written = lines.iter().filter(|line| line.kept.is_none());
    let written = written.map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n");
    let mut warnings = Vec::new();
    if printed.contains("...") && !block.is_recorded {
        warnings.push("the output has `...`, which on a page matches any text".to_string());
    }
    let duration = regex!(&format!(r"\b{DURATION}"));
    let passing = [
        ("today's date", today_in(&written)),
        ("a time taken", duration.find(&written).map(|found| found.as_str().to_string())),
    ];
    // A notebook's stored output is allowed such values, and cannot use `...` for them.
    let passing = if block.is_recorded { &[][..] } else { &passing };
    for (what, value) in passing {
        warnings.extend(value.as_ref().map(|value| {
            format!("`{value}` looks like {what}, which a later run may not print; `...` can stand for it")
        }));
    }
    warnings.extend(still_quoted(page, block, lines));
    warnings
}

fn today_in(text: &str) -> Option<String> {
    const FORMS: [&str; 11] = [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%Y%m%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%m/%d/%y",
        "%d.%m.%Y",
        "%Y, %-m, %-d",
        "%B %-d",
        "%b %e",
        "%-d %b",
    ];
    let today = chrono::Utc::now();
    FORMS.iter().map(|form| today.format(form).to_string()).find(|date| text.contains(date))
}

/// A warning for each number that the correction removed from the block, and that the prose still quotes.
fn still_quoted(page: &Page, block: &Block, lines: &[NewLine]) -> Vec<String> {
    let numbers = |text: &str| -> BTreeSet<String> {
        let found = regex!(r"\b[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?[A-Za-z]{0,3}\b").find_iter(text);
        // The prose may write `3.2 KB` for a block's `3.2K`.
        let digits = found.map(|number| number.as_str().trim_end_matches(char::is_alphabetic));
        digits.map(|number| number.replace(',', "")).filter(|it| it.len() > 1).collect()
    };
    let kept: BTreeSet<String> = lines.iter().flat_map(|line| numbers(&line.text)).collect();
    let gone = &numbers(&block.text) - &kept;
    if gone.is_empty() {
        return Vec::new();
    }
    let mut prose = page.lines();
    for step in &page.steps {
        let shown = step.written_block().map(|block| block.span.line..=block.last_line());
        for line in (step.line..=step.last_line()).chain(shown.into_iter().flatten()) {
            if let Some(text) = prose.get_mut(line - 1) {
                *text = "";
            }
        }
    }
    let quoted: Vec<BTreeSet<String>> = prose.iter().map(|text| numbers(text)).collect();
    let warning = |number: &String| {
        let lines = (1..).zip(&quoted).filter(|(_, numbers)| numbers.contains(number));
        let lines: Vec<String> = lines.map(|(line, _): (usize, _)| line.to_string()).collect();
        (!lines.is_empty()).then(|| {
            format!(
                "the block no longer has {number}, and the prose still does at line {}",
                some_of(&lines, 12)
            )
        })
    };
    gone.iter().filter_map(warning).collect()
}

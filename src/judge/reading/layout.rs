//! The ways that a terminal, or a page, may lay one text out.

use std::collections::HashSet;

use super::{Reading, StepContext};
use crate::expect::{Rule, arrange, rich, table, terminal};
use crate::page::{Language, Step};
use crate::record::StepRun;
use crate::syntax::python;
use crate::text::regex;

/// The layouts of `raw` that the page may show, the likeliest first.
pub fn readings(raw: Reading, context: &StepContext) -> Vec<Reading> {
    let StepContext { step, run, strictness, .. } = context;
    let (page, mut all) = (&raw.page, Vec::new());
    let shown = raw.shown_as(Rule::Terminal, &terminal::after_moves(raw.output.text()));
    let mut arranged = shown.clone();
    for listing in &run.listings {
        let text = arrange::in_columns(arranged.output.text(), listing, page, strictness);
        arranged.show_as(Rule::LsColumns, &text);
    }
    if step.language == Language::Python
        || (step.language == Language::Shell && step.code.contains("py"))
    {
        let text = arrange::with_sets_in_order(arranged.output.text(), page, &step.code);
        arranged.show_as(Rule::SetOrder, &text);
    }
    if let Some(text) = with_the_pages_comments(arranged.output.text(), step, page) {
        arranged.show_as(Rule::CommentSign, &text);
    }
    if let Some(text) = with_numbers_as_saved(arranged.output.text(), run, page) {
        arranged.show_as(Rule::JsonNumber, &text);
    }
    if strictness.query.is_some()
        && let Some(text) = table::described::boxed(arranged.output.text(), page, &step.code)
    {
        arranged.show_as(Rule::TableStyle, &text);
    }
    if !page.is_empty() && !page.contains('\t') && arranged.output.text().contains('\t') {
        all.push(
            arranged.shown_as(Rule::Terminal, &terminal::with_tab_stops(arranged.output.text())),
        );
    }
    all.extend([arranged, shown]);
    // The raw output comes first if it is binary, where a control character is only a byte, or if
    // it clears the screen, since a report should show what was printed before that.
    if page.contains("^H") || regex!(r"[\x00-\x06\x{fffd}]|\x1b\[2J").is_match(raw.output.text()) {
        all.insert(0, raw);
    }
    all
}

/// `text`, with each long number of a JSON output rounded, if that is how the page has it.
fn with_numbers_as_saved(text: &str, run: &StepRun, page: &str) -> Option<String> {
    let values = run.displays.iter().filter(|display| display.data.get(rich::JSON).is_some());
    let json = String::from_iter(values.map(rich::Display::text));
    if json.is_empty() {
        return None;
    }
    let lines: HashSet<&str> = json.lines().collect();
    let long = regex!(r"(?m)^(.*[ :]|)(-?[0-9]{16,19})(,?)$");
    let written: HashSet<&str> =
        long.captures_iter(page).filter_map(|it| Some(it.get(2)?.as_str())).collect();
    let as_saved = |found: &regex::Captures| {
        let (line, [before, own, comma]) = found.extract();
        let is_rounded = |saved: &String| {
            lines.contains(line) && written.contains(saved.as_str()) && !written.contains(own)
        };
        let saved = rich::as_javascript_has_it(own).filter(is_rounded);
        saved.map_or(line.into(), |saved| format!("{before}{saved}{comma}"))
    };
    Some(long.replace_all(text, as_saved).into())
}

/// `text` adjusted to the page's comments, in two cases. If the block is written as comments and
/// the step prints comments, the printed `#` is removed. If the page has a remark after a prompt's
/// value, the remark is appended.
fn with_the_pages_comments(text: &str, step: &Step, page: &str) -> Option<String> {
    if step.language != Language::Python {
        return None;
    }
    let sign = step.block.as_ref().map_or("", |block| block.comment_sign);
    if !sign.is_empty()
        && text.lines().all(|line| line.is_empty() || line.starts_with(sign.trim_end()))
    {
        return Some(
            text.lines().flat_map(|line| [line.strip_prefix(sign).unwrap_or(""), "\n"]).collect(),
        );
    }
    let value = text.trim_end();
    if !step.prompted || !page.contains(" # ") || value.contains('\n') {
        return None;
    }
    let found = regex!(r#"\A(.*?)( +# [^'"\n]*)\z"#).captures(page)?;
    python::value(value).and(python::value(&found[1])).map(|_| format!("{value}{}", &found[2]))
}

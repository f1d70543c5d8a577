//! The ways in which what a step printed may stand on a page.

use crate::course::Entry;
use crate::expect::noise::{may_be_noisy, without_noise};
use crate::expect::{Output, ShownException, Strictness, arrange, terminal, without_frames};
use crate::page::{Language, Step};
use crate::record::{Ending, StepRun};
use crate::syntax::python;
use crate::text::regex;

/// A block is true if it matches any of these. The first is the likeliest.
pub fn readings(entry: &Entry, step: &Step, run: &StepRun) -> Vec<Output> {
    let page = step.block.as_ref().map_or("", |block| &block.text);
    let strictness = entry.strictness(&step.marks);
    let mut all: Vec<Output> = Vec::new();
    for output in texts(step, run, page, &strictness) {
        for text in layouts(output.text(), step, run, page, &strictness) {
            let text = if may_be_noisy(&step.code) { without_noise(&text) } else { text };
            if all.iter().all(|known| known.text() != text) {
                all.push(output.with_text(text));
            }
        }
    }
    all
}

/// What may count as the step's output: with or without its error, its value and earlier output.
fn texts(step: &Step, run: &StepRun, page: &str, strictness: &Strictness) -> Vec<Output> {
    let printed = run.output.text();
    let followed_by = |more: &str| {
        let gap = if printed.is_empty() || printed.ends_with('\n') { "" } else { "\n" };
        Output::new(format!("{printed}{gap}{more}"))
    };
    let ending_in = |line: &str| Output::new(format!("{}\n{line}", printed.trim_end()));
    let errors = terminal::after_moves(&run.errors_for(step)).into_owned();
    let with_errors = || arrange::interleaved(printed, &errors, page, strictness);
    let with_all_errors = || {
        let (text, unshown) = with_errors();
        Output::new([&[text.as_str()], &unshown[..]].concat().join("\n"))
    };
    // As CPython printed it, with its suggestion or the members of its group.
    let traceback = || ShownException::parse(&run.raw_stderr);
    match (&run.ending, step.shown_exception()) {
        (Ending::Raised(raised), Some(shown)) => {
            let kind = if shown.kind.contains('.') { &raised.kind } else { raised.short_kind() };
            let mut all = vec![ending_in(&raised.as_line(kind))];
            let whole = traceback().filter(|whole| whole.kind == raised.kind);
            all.extend(whole.map(|whole| ending_in(&whole.text())));
            if shown.is_group || page.contains("Did you") {
                all.reverse();
            }
            all
        }
        (Ending::Raised(raised), None) if run.is_error_shown(step) => {
            [raised.short_kind(), &raised.kind].map(|kind| ending_in(&raised.as_line(kind))).into()
        }
        // A script that a shell step runs leaves its traceback on stderr.
        (Ending::Failed { .. }, Some(_)) => {
            let exception = traceback().map_or(run.stderr.clone(), |whole| whole.text());
            vec![ending_in(&exception), with_all_errors()]
        }
        (Ending::Failed { .. } | Ending::Broken { .. }, _) => {
            let mut all = vec![with_all_errors(), followed_by(&run.stderr)];
            all.extend(step.may_fail().then(|| run.output.clone()));
            all
        }
        _ if run.shows_caught_traceback(step) => {
            let [printed, errors, page] = [printed, &errors, page].map(without_frames);
            vec![Output::new(arrange::interleaved(&printed, &errors, &page, strictness).0)]
        }
        _ => {
            let mut all = vec![run.output.clone()];
            all.extend(run.echo.as_deref().map(followed_by));
            // A notebook that was saved as Markdown has blank lines between its text and its value.
            if let (Some(echo), Some(gap)) = (&run.echo, regex!(r"\n(\n{2,})").captures(page)) {
                all.push(followed_by(&format!("{}{echo}", &gap[1])));
            }
            if !run.unshown.is_empty() {
                all.push(Output::new(format!("{}{printed}", run.unshown)));
            }
            if all.len() > 1 {
                let shown = page.lines().count();
                all.sort_by_cached_key(|output| output.lines().len().abs_diff(shown));
            }
            if !errors.is_empty() {
                let (text, unshown) = with_errors();
                if unshown.len() < errors.lines().count() {
                    all.insert(0, Output::new(text));
                }
            }
            all
        }
    }
}

/// The ways that a terminal may show one text.
fn layouts(
    raw: &str,
    step: &Step,
    run: &StepRun,
    page: &str,
    strictness: &Strictness,
) -> Vec<String> {
    let shown = terminal::after_moves(raw);
    let mut arranged = shown.to_string();
    for listing in &run.listings {
        arranged = arrange::in_columns(&arranged, listing, page, strictness);
    }
    if step.language == Language::Python
        || (step.language == Language::Shell && step.code.contains("py"))
    {
        arranged = arrange::with_sets_in_order(&arranged, page, &step.code);
    }
    if step.language == Language::Python {
        arranged = with_the_pages_comments(arranged, step, page);
    }
    let mut all = Vec::new();
    if !page.is_empty() && !page.contains('\t') {
        all.push(terminal::with_tab_stops(&arranged).into());
    }
    all.extend([arranged, shown.into()]);
    // In the dump of a binary file, a control character is only a byte. And a report should not
    // lose what was printed before the screen was cleared.
    if page.contains("^H") || regex!(r"[\x00-\x06\x{fffd}]|\x1b\[2J").is_match(raw) {
        all.insert(0, raw.into());
    }
    all
}

/// A block of comments may also be comments that were printed, and a prompt's value may have a remark.
fn with_the_pages_comments(text: String, step: &Step, page: &str) -> String {
    let sign = step.block.as_ref().map_or("", |block| block.comment_sign);
    if !sign.is_empty()
        && text.lines().all(|line| line.is_empty() || line.starts_with(sign.trim_end()))
    {
        return text
            .lines()
            .map(|line| line.strip_prefix(sign).unwrap_or(""))
            .collect::<Vec<_>>()
            .join("\n");
    }
    let value = text.trim_end();
    if step.prompted
        && page.contains(" # ")
        && !value.contains('\n')
        && python::value(value).is_some()
        && let Some(found) = regex!(r#"\A(.*?)( +# [^'"\n]*)\z"#).captures(page)
        && python::value(&found[1]).is_some()
    {
        return format!("{value}{}", &found[2]);
    }
    text
}

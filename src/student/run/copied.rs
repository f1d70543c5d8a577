//! Ids that a page has its reader copy from one step's output into later code.
//!
//! A student's script has the id from an earlier run, or the id that the page shows. The script is split
//! into steps before each such id, so that the engine substitutes this run's id, as it does for the
//! page's code.

use crate::course::Entry;
use crate::expect::varying::{Shape, copyable};
use crate::page::{Block, Copied, Language, Step};
use crate::syntax::python;

/// A value that the page copies.
struct CopiedValue<'a> {
    copied: &'a (usize, Copied),
    /// The value as it is written in the page's code.
    text: String,
    /// The index of the first step that uses the value, among the page's steps that the script replaces.
    step: usize,
}

/// Splits `script` into the steps to run. `page` holds the page's steps that the script replaces.
pub fn split(script: Step, entry: &Entry, page: &[&Step]) -> Vec<Step> {
    let values = values_of(entry, page);
    if values.is_empty() {
        return vec![script];
    }
    let code = with_the_pages_values(&script.code, &values, page);
    let lines: Vec<&str> = code.lines().collect();
    let starts = statement_rows(&code, script.language);
    // Each cut is a row of the script, with the index of the page's step that starts there.
    let mut cuts = vec![(0, 0)];
    for value in &values {
        let row = lines.iter().position(|line| line.contains(&value.text));
        let start = row.and_then(|row| starts.iter().rfind(|&&start| start <= row));
        let (last_row, last_step) = cuts[cuts.len() - 1];
        cuts.extend(
            start
                .filter(|&&row| row > last_row && value.step > last_step)
                .map(|&row| (row, value.step)),
        );
    }
    cuts.push((lines.len(), page.len()));
    let piece = |pair: &[(usize, usize)]| {
        let ((first_row, first_step), (end_row, end_step)) = (pair[0], pair[1]);
        let code = lines[first_row..end_row].join("\n");
        let copies = values
            .iter()
            .filter(|it| code.contains(&it.text))
            .map(|it| it.copied.clone())
            .collect();
        let block = joined_blocks(&page[first_step..end_step]);
        Step { code, line: first_row + 1, copies, block, ..script.clone() }
    };
    cuts.windows(2).map(piece).collect()
}

/// The written blocks of the steps in `page`, joined into one. A script with a block is run at once, and
/// is not merely saved for a later step.
pub fn joined_blocks(page: &[&Step]) -> Option<Block> {
    let blocks: Vec<&str> = page.iter().filter_map(|it| Some(&*it.written_block()?.text)).collect();
    (!blocks.is_empty()).then(|| Block { text: blocks.join("\n"), ..Block::default() })
}

fn values_of<'a>(entry: &Entry, page: &[&'a Step]) -> Vec<CopiedValue<'a>> {
    let mut values: Vec<CopiedValue> = Vec::new();
    for (place, step) in page.iter().enumerate() {
        for copied in &step.copies {
            let text = match &copied.1 {
                Copied::Typed(id) => id.clone(),
                Copied::Label(label) => {
                    let mut written =
                        entry.settings.compiled_placeholders.labelled(&step.code).into_iter();
                    written
                        .find(|it| it.1 == *label)
                        .map(|it| step.code[it.0].into())
                        .unwrap_or_default()
                }
            };
            if !text.is_empty() && values.iter().all(|known| known.text != text) {
                values.push(CopiedValue { copied, text, step: place });
            }
        }
    }
    values
}

/// Replaces the student's own ids, in order, with the page's values that `code` lacks, if there are as
/// many ids as values.
fn with_the_pages_values(code: &str, values: &[CopiedValue], page: &[&Step]) -> String {
    let mut own: Vec<&str> = Vec::new();
    for found in copyable(code).into_iter().filter(|it| matches!(it.shape, Shape::Id | Shape::Uuid))
    {
        let id = &code[found.range];
        if !own.contains(&id) && page.iter().all(|step| !step.code.contains(id)) {
            own.push(id);
        }
    }
    let absent: Vec<&CopiedValue> =
        values.iter().filter(|value| !code.contains(&value.text)).collect();
    if own.len() != absent.len() {
        return code.into();
    }
    let pairs = own.iter().zip(&absent);
    pairs.fold(code.into(), |code: String, (id, value)| code.replace(id, &value.text))
}

/// The rows at which a statement of the top level starts.
fn statement_rows(code: &str, language: Language) -> Vec<usize> {
    if language == Language::Sql {
        let ends = code.lines().enumerate().filter(|(_, line)| line.trim_end().ends_with(';'));
        return ends.map(|(row, _)| row + 1).collect();
    }
    // A placeholder is not valid Python, so the parser gets a name in its place.
    let parsable = crate::text::regex!(r"<[-\w]+:[-\w!]+>").replace_all(code, "value");
    let statements =
        python::outline(&parsable).map(|outline| outline.statements).unwrap_or_default();
    statements
        .iter()
        .filter(|statement| statement.column == 0)
        .map(|statement| statement.row)
        .collect()
}

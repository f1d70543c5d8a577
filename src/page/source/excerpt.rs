//! Selects the part of an included file that a page asks for. Each function returns `None` if the file has no
//! such part.

use crate::syntax::python;
use crate::text::regex;

type Chosen<'a> = Option<Vec<&'a str>>;

/// `part` is empty, `first:last`, a list such as `1-3,7`, or the name of a marked section.
pub fn by_name<'a>(lines: &[&'a str], part: &str) -> Chosen<'a> {
    let mut chosen = if part.is_empty() {
        lines.to_vec()
    } else if let Some(range) = regex!(r"^L?([0-9]*)(?::|-L)([0-9]*)$").captures(part) {
        by_numbers(lines, &format!("{}-{}", &range[1], &range[2]))?
    } else if regex!(r"^[-0-9,]+$").is_match(part) {
        by_numbers(lines, part)?
    } else {
        let is_mark = |line: &&str| section_mark(line) == Some(part);
        lines.get(lines.iter().position(is_mark)? + 1..lines.iter().rposition(is_mark)?)?.to_vec()
    };
    chosen.retain(|line| section_mark(line).is_none());
    Some(chosen)
}

/// Selects lines by the options of Sphinx's `literalinclude`, in the order that Sphinx applies them.
pub fn by_options<'a, 'b>(
    lines: &[&'a str],
    option: impl Fn(&str) -> Option<&'b str>,
) -> Chosen<'a> {
    let mut lines = lines;
    for name in option("pyobject").into_iter().flat_map(|path| path.split('.')) {
        lines = definition(lines, name)?;
    }
    let find = |lines: &[&str], text: &str| lines.iter().position(|line| line.contains(text));
    if let Some(text) = option("start-at") {
        lines = &lines[find(lines, text)?..];
    } else if let Some(text) = option("start-after") {
        lines = &lines[find(lines, text)? + 1..];
    }
    if let Some(text) = option("end-at") {
        lines = &lines[..=find(lines, text)?];
    } else if let Some(text) = option("end-before") {
        // Sphinx never stops at the first line.
        lines = &lines[..=find(lines.get(1..)?, text)?];
    }
    by_numbers(lines, option("lines").unwrap_or("-"))
}

/// Selects `ranges` such as `1,3,5-10,20-`. Together they may not select more lines than the file has.
fn by_numbers<'a>(lines: &[&'a str], ranges: &str) -> Chosen<'a> {
    let number =
        |text: &str, default| if text.is_empty() { Some(default) } else { text.parse().ok() };
    let mut chosen = Vec::new();
    for range in ranges.split(',').map(str::trim) {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (first, last): (usize, usize) = (number(first, 1)?, number(last, lines.len())?);
        chosen.extend(lines.get(first.checked_sub(1)?..last.min(lines.len()))?);
        if chosen.len() > lines.len() {
            return None;
        }
    }
    Some(chosen)
}

/// The lines of a function or a class, with its decorators.
fn definition<'a, 'b>(lines: &'b [&'a str], name: &str) -> Option<&'b [&'a str]> {
    let code = lines.join("\n");
    let defined = regex!(r"(?m)^\s*(?:async +)?(?:def|class) +(\w+)");
    let is_wanted = |statement: &&python::Statement| {
        ["@", "def ", "async ", "class "].iter().any(|start| statement.text.starts_with(start))
            && defined.captures(statement.text).is_some_and(|found| found[1] == *name)
    };
    let outline = python::outline(&code)?;
    let outermost = outline.statements.iter().filter(is_wanted).min_by_key(|it| it.column)?;
    lines.get(outermost.row..=outermost.last_row)
}

/// The section that a line such as `# --8<-- [start:load]` starts or ends.
fn section_mark(line: &str) -> Option<&str> {
    let mark = regex!(r"(?:8<-+ *\[ *(?:start|end) *:|ANCHOR(?:_END)?:) *([-A-Za-z0-9_]+)");
    Some(mark.captures(line)?.get(1)?.as_str())
}

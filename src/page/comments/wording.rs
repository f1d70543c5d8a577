//! What the words of a comment say about the statement that they go with.

use std::collections::HashSet;

use crate::page::{Says, recognize};
use crate::syntax::python::{self, Comment, Form, Statement};
use crate::text::{is_among, regex};

/// A comment of one of these words labels its line.
const LABELS: &str = "after again bad before better check correct debug debugging done error example \
    fine good here new nice note ok okay old oops optional output print result right same test todo \
    usage valid why works wrong";

/// The text after `=>`, `Output:` or the like, if the comment starts so.
pub fn marked(comment: &str) -> Option<&str> {
    let sign = regex!(concat!(
        r"^(?:>(?: |$)| *(?:=+>|-+>|→|⇒|>>>) ?",
        r"| *(?i:(?:expected |this |will |should )?(?:outputs?|out|prints?|printed|results?|returns?|gives|expected|answer)) ?: ?)",
    ));
    Some(&comment[sign.find(comment)?.end()..])
}

/// The value in a comment on the statement's own line.
pub fn beside(comment: &str, statement: &Statement, strings: &HashSet<String>) -> Option<String> {
    let is_shown = matches!(
        statement.form,
        Form::Print(_) | Form::Expression | Form::Constant | Form::Computation
    );
    let mark = marked(comment).map(str::trim).filter(|text| !text.is_empty());
    if let Some(value) = after_name(comment, statement) {
        return Some(value.into());
    }
    if mark.is_some() || !is_shown {
        let is_arrow_to_remark =
            |text: &str| recognize::is_remark(text) && !starts_as_printed(text, statement);
        return mark.filter(|text| !is_arrow_to_remark(text)).map(str::to_string);
    }
    let text = after_verb(comment).unwrap_or(comment.trim()).to_string();
    let is_print = matches!(statement.form, Form::Print(_));
    let is_own_string = || {
        let is_named_in_it = statement.text.to_lowercase().contains(&text.to_lowercase());
        is_print && strings.contains(&text.to_lowercase()) && !is_named_in_it
    };
    let is_counted = is_print
        && regex!(r"^[-$]?[0-9][-0-9.,:%]*(?: +[-A-Za-z0-9.]+)?(?: +[-0-9.]+)*$").is_match(&text);
    let leading = leading_value(&text)
        .filter(|value| is_print || statement.form != Form::Computation || *value == text);
    (leading.is_some() || is_counted || starts_as_printed(&text, statement) || is_own_string())
        .then_some(text)
}

/// The value that `text` is, or that it starts with ahead of a remark: `True, since 3 > 2`.
pub fn leading_value(text: &str) -> Option<&str> {
    let is_value = |text: &str| {
        let is_complexity = regex!(r"^O\(|\(\)$").is_match(text) && text != "set()" && text != "()";
        regex!(r"^<(?:class|type) '.*'>$").is_match(text)
            || (python::value(text).is_some() && !is_complexity)
    };
    let breaks =
        regex!(r",? +(?:[-–—#(]|(?:because|since|as|so)\b)|[,;] +[a-z]").find_iter(text).take(8);
    let ends = std::iter::once(text.len()).chain(breaks.map(|found| found.start()));
    ends.map(|end| text[..end].trim().trim_end_matches(',')).find(|start| is_value(start))
}

/// Whether `text` starts with the fixed words that the statement prints first.
fn starts_as_printed(text: &str, statement: &Statement) -> bool {
    label(statement).len() > 1 && text.starts_with(label(statement))
}

pub fn label<'a>(statement: &Statement<'a>) -> &'a str {
    let Form::Print(opening) = statement.form else { return "" };
    opening.trim_start_matches("\\n").split(['\\', '{', '%']).next().unwrap_or("").trim()
}

/// The output in comments under a statement, and how many of them it takes.
pub fn below(comments: &[Comment], statement: &Statement) -> Option<(String, usize)> {
    let lines: Vec<&str> = comments.iter().map(|comment| comment.text).collect();
    if let Some(output) = marked_lines(&lines) {
        return Some(output);
    }
    let is_adjacent = statement.last_row + 1 == comments[0].row;
    if let [only] = lines.as_slice()
        && is_adjacent
        && matches!(statement.form, Form::Print(_) | Form::Expression)
        && let Some(value) = after_verb(only).filter(|text| leading_value(text).is_some())
    {
        return Some((value.into(), 1));
    }
    // R Markdown starts each line of output with `##`.
    let lines: Vec<&str> =
        lines.iter().map(|line| line.strip_prefix('#').unwrap_or(line)).collect();
    let text = crate::page::directive::dedent(&lines.join("\n"));
    let first = lines[0].trim();
    let is_drawn = text.contains(['┌', '│', '╭']) || text.contains("+--");
    let is_figures = lines.len() > 1
        && lines[1..]
            .iter()
            .all(|line| line.contains(|c: char| c.is_ascii_digit()) && !recognize::is_remark(line))
        && !regex!(r"[=(]|^ *[0-9]+[.)] +[A-Z]").is_match(&text);
    let is_output = match statement.form {
        _ if !is_adjacent => false,
        Form::Print(_) if is_drawn || is_figures || starts_as_printed(first, statement) => true,
        // Code that is commented out is no value.
        Form::Print(_) | Form::Expression => {
            is_drawn || (python::value(&text).is_some() && !regex!(r"^[a-z_.]+\(").is_match(first))
        }
        _ => false,
    };
    is_output.then_some((text, lines.len()))
}

/// `# Output:` and all that follows it, or a run of lines that each have a sign such as `#>`.
pub fn marked_lines(lines: &[&str]) -> Option<(String, usize)> {
    let first = marked(lines[0])?;
    let shown: Vec<&str> = if first.trim().is_empty() && lines[0].contains(':') {
        lines[1..].iter().map(|line| line.strip_prefix(' ').unwrap_or(line)).collect()
    } else {
        lines.iter().map_while(|line| marked(line)).collect()
    };
    let length = if lines[0].trim_end().ends_with(':') && first.trim().is_empty() {
        lines.len()
    } else {
        shown.len()
    };
    let text = crate::page::directive::dedent(&shown.join("\n"));
    (!text.is_empty()).then_some((text, length))
}

/// The value after a verb: "this will print 40", "should be 40", "the result is 40".
pub fn after_verb(comment: &str) -> Option<&str> {
    let verb = regex!(concat!(
        r"^ *(?:= |(?i:(?:(?:this|it|which) )?(?:(?:will|should|would) (?:be )?)?",
        r"(?:prints?|outputs?|returns?|gives?|displays?|shows?|yields?|evaluates? to|equals?) ",
        r"|(?:(?:the )?(?:result|output|answer|value) )?(?:is|(?:will|should) be) ))",
    ));
    Some(comment[verb.find(comment)?.end()..].trim())
}

/// The value in "n is now 40", where `n` is what the statement prints or assigns.
fn after_name<'a>(comment: &'a str, statement: &Statement) -> Option<&'a str> {
    let said = regex!(r"^ *(?:[Nn]ow,? )?(\w+) (?:is now|is|becomes|equals|==?) (.+)$")
        .captures(comment)?;
    let about = regex!(r"^(?:print\((\w+)\)$|(\w+) *[-+*/%]*=[^=])").captures(statement.text)?;
    let (name, value) = (about.get(1).or(about.get(2))?.as_str(), said.get(2)?.as_str().trim());
    (name == &said[1] && leading_value(value) == Some(value)).then_some(value)
}

/// What a comment says that is not plainly a value: an exception, or words that may be printed.
pub fn other_promise(comment: &str, statement: &Statement) -> Option<(String, Says)> {
    let text = marked(comment).unwrap_or(comment).trim();
    let exception = regex!(concat!(
        r"^(?i:(?:this |will )*(?:raises?|throws?):? (?:an? )?)?",
        r"((?:[a-z_.]+\.)?[A-Z]\w*(?:Error|Exception)(?:: .*)?)[.!]?$",
    ));
    // Inside a function or a `try`, it may be about some calls only, or about what is caught.
    if let Some(found) = exception.captures(text) {
        return (statement.column == 0).then(|| (found[1].to_string(), Says::Raises));
    }
    let is_word =
        regex!(r"^(?:true|false|null|[A-Z][a-z]+|[A-Z][a-z]+,? [A-Z][a-z]+!?|[A-Z][a-z]+, \w+!)$");
    let is_label = |word: &str| {
        is_among(&word.to_lowercase(), LABELS)
            || statement.text.to_lowercase().contains(&word.to_lowercase())
    };
    (marked(comment).is_none()
        && statement.form == Form::Print("")
        && is_word.is_match(text)
        && !text.split(' ').any(is_label))
    .then(|| (text.to_string(), Says::Perhaps))
}

//! What the words of a comment say about the statement that they go with.

use super::strings::Strings;
use crate::page::promise::step::Says;
use crate::page::reading::recognize;
use crate::syntax::python::{self, Form, Statement};
use crate::text::{dedent, is_among, regex};

/// Words that label a line of code, as in `# wrong`, and so are not taken for output.
const LABELS: &str = "after again bad before better check correct debug debugging done error example \
    fine good here new nice note ok okay old oops optional output print result right same test todo \
    usage valid why works wrong";

const TYPES: &str = "bool bytes complex dict float frozenset int list NoneType range set str tuple";

/// The text after a mark such as `=>` or `Output:`, if the comment starts with a mark.
pub fn marked(comment: &str) -> Option<&str> {
    let sign = regex!(concat!(
        r"^(?:>(?: |$)| *(?:=+>|-+>|>>>|[→⇒➜➞➡👉]\x{fe0f}?) ?",
        r"| *(?i:(?:expected |this |will |should )?(?:outputs?|out|prints?|printed|results?|returns?|gives|expected|answer)) ?: ?)",
    ));
    Some(&comment[sign.find(comment)?.end()..])
}

/// The value in a comment on the statement's own line.
pub fn beside(comment: &str, statement: &Statement, strings: &Strings) -> Option<String> {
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
        is_print && strings.has(&text) && !is_named_in_it
    };
    let is_counted = is_print
        && regex!(r"^[-$]?[0-9][-0-9.,:%]*(?: +[-A-Za-z0-9.]+)?(?: +[-0-9.]+)*$").is_match(&text);
    let is_type = is_among(&text, TYPES) && regex!(r"^(?:print\()?type\(").is_match(statement.text);
    let leading = leading_value(&text)
        .filter(|value| is_print || statement.form != Form::Computation || *value == text);
    (leading.is_some()
        || is_counted
        || is_type
        || starts_as_printed(&text, statement)
        || is_own_string())
    .then_some(text)
}

/// The value that `text` consists of, or that precedes a remark in it, as in `True, since 3 > 2`.
pub fn leading_value(text: &str) -> Option<&str> {
    let is_value = |text: &str| {
        let is_complexity = regex!(r"^O\(|\(\)$").is_match(text) && text != "set()" && text != "()";
        regex!(r"^<(?:class|type) '.*'>$").is_match(text)
            // NumPy prints an array with no commas.
            || regex!(r"^\[(?:[\[\]\s]|[-+]?[0-9.][-+0-9.ej]*|True|False|nan|-?inf|'[^']*')+\]$").is_match(text)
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

/// The literal text that a `print` statement starts its output with. Empty for any other statement.
pub fn label<'a>(statement: &Statement<'a>) -> &'a str {
    let Form::Print(opening) = statement.form else { return "" };
    opening.trim_start_matches("\\n").split(['\\', '{', '%']).next().unwrap_or("").trim()
}

/// The output in the comment lines under a statement, and how many lines it takes. Unless `is_near` is set,
/// the comments need a mark such as `Output:`.
pub fn below(lines: &[&str], statement: &Statement, is_near: bool) -> Option<(String, usize)> {
    if let Some(output) = marked_lines(lines) {
        return Some(output);
    }
    if let [only] = lines
        && is_near
        && matches!(statement.form, Form::Print(_) | Form::Expression)
        && let Some(value) = after_verb(only).filter(|text| leading_value(text).is_some())
    {
        return Some((value.into(), 1));
    }
    // R Markdown starts each line of output with `##`.
    let lines: Vec<&str> =
        lines.iter().map(|line| line.strip_prefix('#').unwrap_or(line)).collect();
    let text = dedent(&lines.join("\n"));
    let first = lines[0].trim();
    let is_drawn = text.contains(['┌', '│', '╭']) || text.contains("+--");
    let is_figures = lines.len() > 1
        && lines[1..]
            .iter()
            .all(|line| line.contains(|c: char| c.is_ascii_digit()) && !recognize::is_remark(line))
        && !regex!(r"[=(]|^ *[0-9]+[.)] +[A-Z]").is_match(&text);
    let is_output = match statement.form {
        _ if !is_near => false,
        Form::Print(_) if is_drawn || is_figures || starts_as_printed(first, statement) => true,
        // Code that is commented out is no value.
        Form::Print(_) | Form::Expression => {
            is_drawn
                || ((python::value(&text).is_some() || leading_value(&text) == Some(&text))
                    && !regex!(r"^[a-z_.]+\(").is_match(first))
        }
        _ => false,
    };
    is_output.then_some((text, lines.len()))
}

/// The marked output that `lines` start with, and how many lines it takes: either `# Output:` and all that
/// follows, or a run of lines that each have a mark such as `#>`.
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
    let text = dedent(&shown.join("\n"));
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

/// The output that a mark or a verb announces in the same line.
pub fn announced(comment: &str) -> Option<&str> {
    let mark = marked(comment).map(str::trim).filter(|text| !text.is_empty());
    mark.or_else(|| after_verb(comment).filter(|text| leading_value(text).is_some()))
}

/// The exception that a comment promises, by name or only as "an error".
pub fn exception(comment: &str, statement: &Statement) -> Option<(String, Says)> {
    // In a function or a `try`, the comment may be about only some calls, or about a caught exception.
    if statement.column > 0 {
        return None;
    }
    let text = marked(comment).unwrap_or(comment).trim();
    let promise = regex!(concat!(
        r"^(?i:(?:(?:this|it|line|will|should|would) )*",
        r"(?:(?:raises?|throws?|gives?|causes?|produces?|fails? with|results? in):? )?(?:an? )?)",
        r"(?:((?:[a-z_.]+\.)?[A-Z]\w*(?:Error|Exception)(?:: .*)?)|(?i:error|exception|fails?))[.!]*$",
    ));
    // Python's own message, after words of any language.
    if let Some(error) = regex!(r"^[^:]+: ([A-Z]\w*Error: \w.*)").captures(text) {
        return Some((error[1].into(), Says::Raises));
    }
    match promise.captures(text)?.get(1) {
        Some(name) => Some((name.as_str().into(), Says::Raises)),
        None if matches!(statement.form, Form::Print(opening) if !opening.is_empty()) => None,
        None => Some((text.into(), Says::Errs)),
    }
}

/// A guess at the output in a comment on the statement's own line, when the comment is not plainly a value.
pub fn guess_beside(
    comment: &str,
    statement: &Statement,
    strings: &Strings,
) -> Option<(String, Says)> {
    if matches!(statement.form, Form::Print(_))
        && let Some(value) = ahead_of_words(comment, statement)
    {
        return Some((value.into(), Says::Perhaps));
    }
    // Beside a method call, which may be made for its side effect, a comment says what the call does.
    let is_method_call = regex!(r"^\w+\..*\(").is_match(statement.text);
    if marked(comment).is_some()
        || is_method_call
        || !matches!(statement.form, Form::Print("") | Form::Expression)
    {
        return None;
    }
    let text = after_verb(comment).unwrap_or(comment.trim());
    let is_word =
        regex!(r"^(?:true|false|null|[A-Z][a-z]+|[A-Z][a-z]+,? [A-Z][a-z]+!?|[A-Z][a-z]+, \w+!)$");
    let is_label = |word: &str| {
        is_among(&word.to_lowercase(), LABELS)
            || statement.text.to_lowercase().contains(&word.to_lowercase())
    };
    let is_print = statement.form == Form::Print("");
    let labelled = regex!(r"^[\w ]+: +(.+)$").captures(text).and_then(|found| found.get(1));
    if let Some(says) = strings.likeness(text, statement) {
        Some((text.into(), says))
    } else if is_print && is_word.is_match(text) && !text.split(' ').any(is_label) {
        Some((text.into(), Says::Perhaps))
    } else {
        let value = labelled.filter(|value| is_print && python::value(value.as_str()).is_some());
        value.map(|value| (value.as_str().into(), Says::Perhaps))
    }
}

/// The value that starts a comment on a `print`, when words follow with no punctuation: `[1, 2] by now`.
fn ahead_of_words<'a>(comment: &'a str, statement: &Statement) -> Option<&'a str> {
    let text = after_verb(comment).unwrap_or(comment.trim());
    let mut words = regex!(r" +(\p{L}+)").captures_iter(text).take(8);
    let value = words.find_map(|word| {
        let value = &text[..word.get(0)?.start()];
        // A number ahead of a noun counts something: `5 rows of the table`.
        let is_count = value.parse::<f64>().is_ok() && !recognize::is_function_word(&word[1]);
        (!is_count && leading_value(value) == Some(value)).then_some(value)
    })?;
    // If the value is in the statement, the comment explains the code: `"," is the separator`.
    (!statement.text.contains(value)).then_some(value)
}

/// A guess at the output in comment lines that are right under a statement and have no code under them.
pub fn guess_below(
    lines: &[&str],
    statement: &Statement,
    strings: &Strings,
) -> Option<(String, Says)> {
    let text = dedent(&lines.join("\n"));
    let says = match statement.form {
        _ if recognize::has_python_statement(&text) && recognize::scan(&text).is_python => None,
        Form::Print(_) => strings.likeness(&text, statement).or_else(|| {
            let is_output = text.contains(char::is_alphanumeric);
            (is_output && !text.lines().any(is_code_or_remark)).then_some(Says::Perhaps)
        }),
        Form::Expression => strings.likeness(&text, statement),
        _ => None,
    };
    says.map(|says| (text, says))
}

/// Whether a comment line is an explanation, a label or commented-out code, and so is not output.
pub fn is_code_or_remark(line: &str) -> bool {
    let line = line.trim().to_lowercase();
    let first_word = line.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty());
    recognize::is_remark(&line)
        || recognize::language(&line).is_some()
        || first_word.is_some_and(|word| {
            is_among(word, LABELS) || (word != line && recognize::is_function_word(word))
        })
}

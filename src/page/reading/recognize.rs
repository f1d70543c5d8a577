//! Tells from a paragraph's own text what it is. Nothing here may depend on what a run printed.

use crate::page::promise::language::Language;
use crate::syntax::python::{self, Form};
use crate::text::{is_among, regex};

const KEYWORDS: &str = "and as assert async await break case class continue def del elif else except finally for \
    from global if import in is lambda match nonlocal not or pass raise return try type while with yield";
const COMMANDS: &str = "apt apt-get awk bash brew cat cd chmod conda cp curl cut date df diff docker du echo env export \
    file find git grep gzip head hexdump jq ln ls make mkdir mv od pip pip3 printf pwd pyiceberg pytest python python3 \
    rm rmdir sed seq sh sleep sort source sqlite3 stat sudo tail tar tee touch tr tree uniq unzip uv wc wget which xxd";
const FUNCTION_WORDS: &str = "a all an and any are as at be but by can for from has have if in into is it its not now of on or so \
    that the then these this to was we were what when which will with without you your";

/// The file that a first line such as `# load.py` names.
pub fn file_name(code: &str) -> Option<&str> {
    let first = code.lines().find(|line| !line.trim().is_empty() && !line.starts_with("#!"))?;
    let named = regex!(r"^# ?(?:[Ff]ile(?:name)?: *)?([^ \t]+\.py)(?:[ \t]*$|[ \t]+[-–—(#]|[:,])")
        .captures(first)?;
    Some(named.get(1)?.as_str()).filter(|name| !name.contains("://"))
}

/// Whether the text is a folder tree: it has branches that lead to names, and no corners of a boxed table.
pub fn is_tree(text: &str) -> bool {
    ["├", "└", "|--", "`--"].iter().any(|branch| text.contains(branch))
        && !text.contains(['┌', '┐', '┘', '┤', '╭', '╮', '╯'])
        && regex!(r"(?m)^[ \t│|\u{a0}]*(?:[├└]─+|[|`]-- ) ?[^-─|\s]").is_match(text)
}

pub fn is_diagram(text: &str) -> bool {
    is_mermaid(text)
        || ["-->", "─>", "─►", "─▶", "→", "▼", "↓"].iter().any(|arrow| text.contains(arrow))
}

/// Whether the text is a placeholder, such as `?` or `___`, where the reader is to write the output.
pub fn is_blank(text: &str) -> bool {
    let blank = || {
        regex!(
            r"(?i)\A\s*(?:\?+|_{3,}|<your (?:answer|output)[a-z ]*>|(?:#|\.\.\.) *(?:look at|see|watch) [a-z ]*\.*)\s*\z"
        )
    };
    text.len() < 80 && text.contains(['?', '_', '<', '#', '.']) && blank().is_match(text)
}

/// Whether text that is tagged as code is really output, and not code of that language.
///
/// Code with a typo is still code: it has to crash, and not to be taken for output.
pub fn is_printed(text: &str, language: Language) -> bool {
    if language == Language::Other {
        return regex!(r"\A(?:#[>#]? *)?\[1\] |\A(?:#> .*\n?)+\z|\A(?:val )?res[0-9]+: ")
            .is_match(text);
    }
    let Some(first) = text.lines().find(|line| !line.trim().is_empty() && !line.starts_with('#'))
    else {
        return false;
    };
    if language == Language::Shell {
        // A number, a bracket, a call, `name = value`, or a word that no command's name is like.
        let start = regex!(concat!(
            r#"^\s*(?:-?[0-9][-0-9.,:%]*(?: |$)|[\[{(]['"0-9]|\[$|\(?\w+\([^)]|\w+ = |<[\w.]+ "#,
            r"|[A-Z][a-z]+(?:[:,]|\s|$)|[^\x00-\x7f])",
        ));
        return start.is_match(first) && !first.trim_start().starts_with("Rscript");
    }
    if has_keyword_line(text)
        || regex!(r"^[ \t]*[A-Za-z_][\w.,\[\] ]*(?:\(|[-+*/|]?= ?[^=])").is_match(first)
            && !first.starts_with("Traceback")
    {
        return false;
    }
    python::outline(text).is_some_and(|outline| {
        let forms = || outline.statements.iter().map(|statement| statement.form);
        let is_inert =
            |form: Form| matches!(form, Form::Constant | Form::Annotation | Form::Text(_));
        let is_name = |statement: &python::Statement| regex!(r"^[\w.]+$").is_match(statement.text);
        let describes = forms().any(|form| form == Form::Annotation)
            && outline.statements.iter().all(|one| is_inert(one.form) || is_name(one));
        let is_docstring =
            text.trim_start().starts_with("\"\"\"") || text.trim_start().starts_with("'''");
        !outline.is_valid
            || describes
            || (forms().all(is_inert) && outline.comments.is_empty() && !is_docstring)
    })
}

/// Whether a line starts with a keyword of Python, a decorator or one of IPython's magics.
pub fn has_keyword_line(text: &str) -> bool {
    regex!(r"(?m)^(?:[!%@]|(?:import|from|def|class|for|while|if|with|try|print|assert|return|async)\b)").is_match(text)
}

/// Whether text that is a valid call is more likely how an object prints: `Point(x=1)`, `array([1])`.
pub fn is_repr(text: &str) -> bool {
    let is_a_type = regex!(
        r"\A(?:array|tensor|deque|defaultdict|frozenset|range|bytearray|dict_\w+|datetime\.\w+|np\.(?:u?int|float|bool|str)\w*)\(.*(?s:.*)\)\s*\z"
    );
    let is_one_call = || python::outline(text).is_some_and(|outline| outline.statements.len() == 1);
    (is_a_type.is_match(text) && is_one_call())
        || (regex!(r"\A[A-Z]\w*\(").is_match(text) && python::value(text).is_some())
}

/// Whether a table of the page's markup has code in its first column, and a column of its results.
pub fn is_table_of_results(table: &str) -> bool {
    let cells = |row: &'_ str| -> Vec<String> {
        row.trim().trim_matches('|').split('|').map(|cell| cell.trim().into()).collect()
    };
    let names = table.lines().next().map(cells).unwrap_or_default();
    let is_result = |name: &String| is_among(&name.to_lowercase(), "result output prints");
    let Some(results) = names.iter().position(is_result).filter(|&place| place > 0) else {
        return false;
    };
    table.lines().skip(2).map(cells).any(|row| {
        row[..results.min(row.len())].iter().any(|cell| cell.starts_with('`'))
            && row.get(results).is_some_and(|cell| python::value(cell.trim_matches('`')).is_some())
    })
}

pub fn is_surely_python(text: &str) -> bool {
    regex!(r"(?m)^(?:import [a-z]|from [\w.]+ import |def \w+\(|print\()").is_match(text)
        && scan(text).is_python
}

/// Whether any statement is an expression alone: a call that may print, or a value to show.
pub fn has_bare_expression(code: &str) -> bool {
    let is_bare =
        |form| matches!(form, Form::Print(_) | Form::Expression | Form::Constant | Form::Text(_));
    python::outline(code)
        .is_none_or(|outline| outline.statements.iter().any(|one| is_bare(one.form)))
}

/// Whether the last top-level statement defines a function or class, which raises nothing until it is called.
pub fn ends_in_a_definition(code: &str) -> bool {
    let last = code.lines().rfind(|line| line.starts_with(char::is_alphabetic));
    last.is_some_and(|line| ["def ", "async def ", "class "].iter().any(|it| line.starts_with(it)))
}

/// Whether indented text is only an indented paragraph or list, and not code or output.
pub fn is_prose(text: &str) -> bool {
    let words = regex!(r"(?m)^[ \t]*(?:[-*+] |[0-9]+\. |#+ )?").replace_all(text, "");
    is_sentence(words.trim_end_matches(['*', '_']), 4) && !is_surely_python(text)
}

/// Whether a lower-case word is a common English function word, such as "the" or "of".
pub fn is_function_word(word: &str) -> bool {
    is_among(word, FUNCTION_WORDS)
}

/// Whether a comment reads as an explanation in English, and not as a value.
pub fn is_remark(text: &str) -> bool {
    let words = || text.split_whitespace().map(str::to_lowercase);
    let function_words = words().filter(|word| is_function_word(word)).count();
    text.trim_start().starts_with(char::is_lowercase)
        && words().count() >= 3
        && function_words * 5 >= words().count()
}

pub fn is_mermaid(text: &str) -> bool {
    regex!(
        r"\A(?:(?:flowchart|graph) +(?:TB|TD|BT|LR|RL)|(?:sequence|class|state|er)Diagram|gantt\n)"
    )
    .is_match(text)
}

/// The language that `text` is clearly written in.
pub fn language(text: &str) -> Option<Language> {
    if file_name(text).is_some()
        || (has_python_statement(text) && !is_export(text) && scan(text).is_python)
    {
        return Some(Language::Python);
    }
    let first = text.lines().map(str::trim).find(|line| !line.starts_with('#'))?;
    let is_command = starts_with_a_command(first) || is_export(text);
    (is_command && !is_sentence(text, 6)).then_some(Language::Shell)
}

pub fn starts_with_a_command(line: &str) -> bool {
    line.starts_with("./") || line.split(' ').next().is_some_and(|word| is_among(word, COMMANDS))
}

fn is_export(text: &str) -> bool {
    regex!(r"\A[A-Z_][A-Z0-9_]*=[^ =]").is_match(text) && text.contains('$')
}

pub fn has_python_statement(text: &str) -> bool {
    regex!(concat!(
        r"(?m)^[ \t]*(?:import [a-zA-Z_]|from [a-zA-Z0-9_.]+ import |(?:async )?def |class [A-Za-z_]|@[a-z]|assert |raise |del |try:",
        r"|(?:for|while|if|with) .*:|[A-Za-z_][A-Za-z0-9_.]*[(\[]|[A-Za-z_][A-Za-z0-9_., ]*(?:: [^=]+)?[-+*/|]?= ?[^=])",
    ))
    .is_match(text)
}

pub struct TokenScan {
    /// Nothing in the text rules Python out.
    pub is_python: bool,
    /// A bracket or a triple-quoted string is still open at the end.
    pub is_open: bool,
}

/// Tokenises `text` roughly as Python. Two adjacent words that are not keywords show that it is prose.
pub fn scan(text: &str) -> TokenScan {
    let token = regex!(concat!(
        r#"(?s)(?<skip>[ \t]+|#[^\n]*)|(?<string>[rRbBfFuU]{0,2}(?:""".*?"""|'''.*?'''))|(?<open>"""|''')"#,
        r#"|(?<short>[rRbBfFuU]{0,2}(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'))|(?<word>[A-Za-z0-9_]+)|."#,
    ));
    let (mut is_python, mut depth, mut after_word) = (true, 0_usize, false);
    for found in token.captures_iter(text) {
        if found.name("open").is_some() {
            return TokenScan { is_python, is_open: true };
        }
        if found.name("skip").is_some() {
            continue;
        }
        let is_word = found.name("word").is_some() && !is_among(&found[0], KEYWORDS);
        is_python &= !(is_word && after_word);
        after_word = is_word;
        match &found[0] {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            "?" | "$" | "`" | "\"" | "'" | "—" | "•" | "→" | "←" => is_python = false,
            _ => {}
        }
    }
    TokenScan { is_python, is_open: depth > 0 }
}

/// Whether `text` reads as running prose of at least `fewest` words.
pub fn is_sentence(text: &str, fewest: usize) -> bool {
    let count = text.split_whitespace().count();
    let plain =
        text.split_whitespace().map(|word| word.trim_matches([',', '.', ':']).to_lowercase());
    let function_words = plain.filter(|word| is_function_word(word)).count();
    let ends_sentence =
        text.trim_end().trim_end_matches([')', '"', '”']).ends_with(['.', '!', '?', ':']);
    let is_flush =
        text.lines().all(|line| !line.starts_with([' ', '\t'])) && !text.starts_with('#');
    let is_long_line = count >= 40 && !text.contains('\n');
    is_flush
        && count >= fewest
        && function_words * 8 >= count
        && function_words >= fewest.min(6) / 3
        && (ends_sentence || is_long_line)
}

/// Whether the text is one line of six or more plain words, from a capital letter to a full stop.
pub fn is_plain_statement(text: &str) -> bool {
    regex!(r"\A[A-Z][a-z']*(?:,? [A-Za-z][-a-z']*){5,}\.\z").is_match(text.trim_end())
}

//! Tells from a paragraph's own text what it is. Nothing here may depend on what a run printed.

use super::Language;
use crate::text::regex;

const KEYWORDS: &str = "and as assert async await break case class continue def del elif else except finally for \
    from global if import in is lambda match nonlocal not or pass raise return try type while with yield";
const COMMANDS: &str = "apt apt-get awk bash brew cat cd chmod conda cp curl cut date df diff docker du echo env export \
    file find git grep gzip head hexdump jq ln ls make mkdir mv od pip pip3 printf pwd pyiceberg pytest python python3 \
    rm rmdir sed seq sh sleep sort source sqlite3 stat sudo tail tar tee touch tr tree uniq unzip uv wc wget which xxd";
const FUNCTION_WORDS: &str = "a all an and any are as at be but by can for from has have if in into is it its not now of on or so \
    that the then these this to was we were what when which will with without you your";

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// The file that a first line such as `# load.py` names.
pub fn file_name(code: &str) -> Option<&str> {
    let first = code.lines().find(|line| !line.trim().is_empty() && !line.starts_with("#!"))?;
    let named = regex!(r"^# ?(?:[Ff]ile(?:name)?: *)?([^ \t]+\.py)(?:[ \t]*$|[ \t]+[-–—(#]|[:,])")
        .captures(first)?;
    Some(named.get(1)?.as_str()).filter(|name| !name.contains("://"))
}

pub fn session_language(text: &str) -> Option<Language> {
    let first = text
        .lines()
        .map(str::trim_start)
        .find(|line| !line.is_empty() && !line.starts_with('#'))?;
    match first.split(' ').next()? {
        ">>>" => Some(Language::Python),
        "In" if first.starts_with("In [") => Some(Language::Python),
        "$" if matches!(first.trim_end(), "$ python" | "$ python3") && text.contains("\n>>> ") => {
            Some(Language::Python)
        }
        "$" => Some(Language::Shell),
        _ => None,
    }
}

pub fn is_tree(text: &str) -> bool {
    text.lines().any(|line| ["├─", "└─", "|-- ", "`-- "].iter().any(|branch| line.contains(branch)))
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
    let word = first.split(' ').next()?;
    let is_command = is_among(word, COMMANDS) || word.starts_with("./") || is_export(text);
    (is_command && !is_sentence(text, 6)).then_some(Language::Shell)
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

pub struct Scan {
    /// Nothing in the text rules Python out.
    pub is_python: bool,
    /// A bracket or a triple-quoted string is still open at the end.
    pub is_open: bool,
}

/// Reads `text` token by token. Prose gives itself away by two plain words in a row.
pub fn scan(text: &str) -> Scan {
    let token = regex!(concat!(
        r#"(?s)(?<skip>[ \t]+|#[^\n]*)|(?<string>[rRbBfFuU]{0,2}(?:""".*?"""|'''.*?'''))|(?<open>"""|''')"#,
        r#"|(?<short>[rRbBfFuU]{0,2}(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'))|(?<word>[A-Za-z0-9_]+)|."#,
    ));
    let (mut is_python, mut depth, mut after_word) = (true, 0_usize, false);
    for found in token.captures_iter(text) {
        if found.name("open").is_some() {
            return Scan { is_python, is_open: true };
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
    Scan { is_python, is_open: depth > 0 }
}

/// Whether `text` reads as running prose of at least `fewest` words.
pub fn is_sentence(text: &str, fewest: usize) -> bool {
    let words: Vec<&str> = text.split_whitespace().collect();
    let is_function_word =
        |word: &&&str| is_among(&word.trim_matches([',', '.', ':']).to_lowercase(), FUNCTION_WORDS);
    let function_words = words.iter().filter(is_function_word).count();
    let ends_sentence =
        text.trim_end().trim_end_matches([')', '"', '”']).ends_with(['.', '!', '?', ':']);
    let is_flush =
        text.lines().all(|line| !line.starts_with([' ', '\t'])) && !text.starts_with('#');
    let is_long_line = words.len() >= 40 && !text.contains('\n');
    is_flush
        && words.len() >= fewest
        && function_words * 8 >= words.len()
        && function_words >= fewest.min(6) / 3
        && (ends_sentence || is_long_line)
}

/// One line of nothing but words, from a capital to a full stop.
pub fn is_plain_statement(text: &str) -> bool {
    regex!(r"\A[A-Z][a-z']*(?:,? [A-Za-z][-a-z']*){5,}\.\z").is_match(text.trim_end())
}

/// A line that can only be a section's heading.
pub fn is_heading(text: &str) -> bool {
    const NUMBERED: &str = r"(?:Step|Exercise|Part|Example) [0-9]+(?: ?[-—–.:].*)?";
    const NAMED: &str = "Worked example|Diagram|Going deeper|An analogy|Common mistakes|Exercises|See solution|Description\
        |Summary and next steps?|Next steps?|Resources|Further reading";
    regex!(&format!(r"\A(?:{NUMBERED}|(?:{NAMED})(?:: .*)?)\z")).is_match(text.trim_end())
}

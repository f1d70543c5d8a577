//! Small helpers for the words in messages.

/// The candidate nearest to a mistyped word, if any is near.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = word.chars().count().div_ceil(3).max(1);
    candidates
        .into_iter()
        .map(|candidate| (strsim::damerau_levenshtein(word, candidate), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// The message for an unknown `word`, which suggests the nearest candidate or else lists the candidates.
pub fn unknown(what: &str, word: &str, candidates: &[&str]) -> String {
    match closest(word, candidates.iter().copied()) {
        Some(near) => format!("unknown {what} `{word}`; did you mean `{near}`?"),
        None => format!("unknown {what} `{word}`; expected one of: {}", some_of(candidates, 24)),
    }
}

/// A comma-separated list, cut after `most` items.
pub fn some_of(items: &[impl AsRef<str>], most: usize) -> String {
    let shown: Vec<&str> = items.iter().take(most).map(AsRef::as_ref).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The first group that took part in a match, for a pattern that has one in each alternative.
pub fn first_group<'a>(found: regex::Captures<'a>) -> Option<&'a str> {
    Some(found.iter().skip(1).flatten().next()?.as_str())
}

/// `text` with stars for the user and the password of each address in it.
pub fn without_passwords(text: &str) -> String {
    regex!(r"\b(https?://)[^/\s]+@").replace_all(text, "$1****@").into()
}

/// Whether `word` is one of the words of `list`.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known == word)
}

/// Whether `code` contains `word` as a whole word.
pub fn has_word(code: &str, word: &str) -> bool {
    let is_in_a_word = |c: char| c.is_alphanumeric() || c == '_';
    !word.is_empty()
        && code.match_indices(word).any(|(start, _)| {
            !code[..start].ends_with(is_in_a_word)
                && !code[start + word.len()..].starts_with(is_in_a_word)
        })
}

/// How the file called `name` would change, as a unified diff.
pub fn file_diff(name: &str, old: &str, new: &str) -> String {
    let diff = similar::TextDiff::from_lines(old, new);
    diff.unified_diff().context_radius(2).header(name, name).to_string()
}

/// A number with its noun, such as "1 row" or "2 rows".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The `^A` spelling of an ASCII control character.
pub fn caret(control: char) -> Option<String> {
    control.is_ascii_control().then(|| format!("^{}", (control as u8 ^ 0x40) as char))
}

/// Spells out the characters that a terminal would obey or hide. Line feeds and tabs stay.
pub fn inert(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match caret(c) {
            _ if c == '\n' || c == '\t' => shown.push(c),
            Some(spelling) => shown.push_str(&spelling),
            None if is_invisible(c) => shown.extend(c.escape_unicode()),
            None => shown.push(c),
        }
    }
    shown
}

/// [`inert`] for text that must stay on one line.
pub fn inert_line(text: &str) -> String {
    inert(text).replace('\n', "^J")
}

fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
        || matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// At most `most` characters of `text`, marked when cut.
pub fn clip(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}… ({} more bytes)", &text[..end], text.len() - end),
        None => text.to_string(),
    }
}

/// `text` without the indent that all its lines share.
pub fn dedent(text: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let shared = text.lines().filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or(0);
    let lines: Vec<&str> =
        text.trim_end().lines().map(|line| &line[shared.min(indent(line))..]).collect();
    lines.join("\n")
}

/// `word` as one argument of a command that the user will paste into this system's shell.
pub fn shell_word(word: &str) -> String {
    if cfg!(windows) { windows_word(word) } else { posix_word(word) }
}

/// `word` as one argument for both PowerShell and cmd, which have only double quotes in common.
///
/// No spelling of `$` or a backtick serves both. They get PowerShell's, which does no harm in cmd.
fn windows_word(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || r"-_./\:=+".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_string();
    }
    // Backslashes before a quote escape that quote, unless they are doubled.
    let word = inert_line(word);
    let word = regex!(r#"(\\*)("|$)"#).replace_all(&word, "$1$1$2$2");
    format!("\"{}\"", regex!("[$`“”„]").replace_all(&word, "`$0"))
}

/// `word` as one argument for bash, or in a requirements file.
pub fn posix_word(word: &str) -> String {
    // `shlex` also quotes `=`, which no shell reads in an argument.
    if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=+".contains(c)) {
        return word.to_string();
    }
    shlex::try_quote(word).map_or_else(|_| inert(word), |quoted| quoted.into_owned())
}

/// `path`, with `./` in front if a command would otherwise take it for an option.
pub fn path_argument(path: &str) -> String {
    if path.starts_with('-') { format!("./{path}") } else { path.into() }
}

/// The name that this program was installed under, for the commands that messages suggest.
pub fn program_name() -> String {
    let name = std::env::args_os()
        .next()
        .and_then(|path| Some(std::path::Path::new(&path).file_stem()?.to_str()?.to_string()));
    // Cargo ends the name of a test binary with a hash.
    let is_test = |name: &String| name.rsplit_once('-').is_some_and(|(_, hash)| hash.len() == 16);
    name.filter(|name| !is_test(name)).unwrap_or("lessoncheck".into())
}

/// A regular expression that is compiled once, on first use.
macro_rules! regex {
    ($pattern:expr) => {{
        static COMPILED: std::sync::LazyLock<::regex::Regex> = std::sync::LazyLock::new(|| {
            ::regex::Regex::new($pattern).expect("a pattern in the source is valid")
        });
        &*COMPILED
    }};
}
pub(crate) use regex;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_only_what_is_near() {
        assert_eq!(closest("skpi", ["skip", "loose"]), Some("skip"));
        assert_eq!(closest("banana", ["skip", "loose"]), None);
    }

    #[test]
    fn a_word_for_windows_stays_one_word_in_powershell_and_cmd() {
        for (word, quoted) in [
            (r"Z:\tmp\a.md", r"Z:\tmp\a.md"),
            (r"C:\My course\a.md", r#""C:\My course\a.md""#),
            (r"C:\My course\", r#""C:\My course\\""#),
            (r#"a" & calc"#, r#""a"" & calc""#),
            ("$(calc)`”", r#""`$(calc)```”""#),
            ("a,b\nc", r#""a,b^Jc""#),
            ("", r#""""#),
        ] {
            assert_eq!(windows_word(word), quoted);
        }
    }

    #[test]
    fn escape_codes_become_text() {
        assert_eq!(inert("a\x1b[2J\r\u{9b}\u{202e}\n"), "a^[[2J^M\\u{9b}\\u{202e}\n");
    }
}

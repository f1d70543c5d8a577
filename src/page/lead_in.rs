//! The words that announce an expected block.

use crate::page::format::NodeKind;
use crate::text::regex;

/// The words of `text` in lower case, without emphasis.
fn plain_words(text: &str) -> String {
    let bare = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let words = bare
        .split(|c: char| c.is_whitespace() || "*_#".contains(c))
        .filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase().replace('’', "'")
}

/// "What to expect", "Output" or "Expected output", with any emphasis and a remark in brackets.
pub fn is_sure(text: &str) -> bool {
    text.trim_start_matches(|c: char| !c.is_alphanumeric())
        .starts_with(['w', 'W', 'o', 'O', 'e', 'E'])
        && regex!(r"^(?:what to expect|expected output|output)[ :]*(?:\(.*\)|\[.*\])?[ :.]*$")
            .is_match(&plain_words(text))
}

/// Looser wordings, such as "You should see:". They announce output unless code follows.
pub fn is_likely(text: &str) -> bool {
    const CUES: [&str; 10] = [
        "expect", "utput", "esult", "see", "get", "print", "gives", "returns", "produces", "shows",
    ];
    let cue = || {
        regex!(concat!(
            r"^(?:(?:here is |here's )?what to expect|here(?: is|'s) the (?:output|result)).*$",
            r"|^(?:the |sample |example |expected )?(?:output|result)s?(?: is| will be| should be| (?:should |will )?looks? like(?: this)?)?$",
            r"|(?:you(?: should| will|'ll) (?:see|get)|prints|outputs|gives|returns|produces|(?:should|will) print)",
            r"(?: something like)?(?: this| the following)?(?: output| result)?$",
        ))
    };
    text.len() < 300
        && CUES.iter().any(|cue| text.contains(cue))
        && cue().is_match(plain_words(text).trim_end_matches([':', ' ']))
}

/// Whether a heading, a tab's label or a fence's title names output.
pub fn names_output(label: &str) -> bool {
    is_sure(label) || is_likely(label)
}

/// What a paragraph of Markdown is.
pub fn paragraph_kind(text: &str) -> NodeKind {
    let last_line = text.lines().last().unwrap_or("");
    if is_sure(text) || is_sure(last_line) {
        NodeKind::LeadIn { is_sure: true }
    } else if last_line.trim_end_matches(['*', '_', ' ']).ends_with(':') && is_likely(last_line) {
        NodeKind::LeadIn { is_sure: false }
    } else {
        NodeKind::Prose
    }
}

/// "Output: 3", with the output in the same line.
pub fn has_inline_output(text: &str) -> bool {
    text.contains(':')
        && regex!(r"^(?:what to expect|expected output|output) ?(?:\([^)]*\))? ?: ?[^ ]")
            .is_match(&plain_words(text))
}

/// The file in "Save this as `hello.py`:".
pub fn file_to_save(text: &str) -> Option<&str> {
    let sentence = Some(text.lines().last()?).filter(|line| line.contains(".py"))?;
    let found = regex!(r"(?:[Ss]ave [a-z ]*(?:as|to|in)|[Cc]reate (?:a )?(?:new )?(?:file|script)[a-z ]*) `?([-A-Za-z0-9_/]+\.py)`?[a-z ]*:?$").captures(sentence)?;
    Some(found.get(1)?.as_str())
}

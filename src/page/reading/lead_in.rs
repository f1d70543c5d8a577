//! The words that announce an expected block.

use super::part::{Kind, LeadIn};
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
    const CUES: [&str; 12] = [
        "expect", "utput", "esult", "see", "get", "print", "gives", "returns", "produces", "shows",
        "yield", "display",
    ];
    let cue = || {
        regex!(concat!(
            r"^(?:(?:here is |here's )?what to expect|here(?: is|'s) the (?:output|result)).*$",
            r"|^(?:click (?:here )?to )?(?:show|see|view|reveal) (?:the )?(?:output|result)$",
            r"|^(?:the |sample |example |expected )?(?:output|result)s?(?: is| will be| should be| (?:should |will )?looks? like(?: this)?)?$",
            r"|(?:you(?: should| will|'ll) (?:see|get)|prints|outputs|gives|returns|produces|yields|displays|(?:should|will) (?:print|output|produce|yield|display))",
            r"(?: (?:output|something) like)?(?: this| the following)?(?: output| result)?$",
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
pub fn paragraph_kind(text: &str) -> Kind {
    let last_line = text.lines().last().unwrap_or("");
    if is_sure(text) || is_sure(last_line) {
        Kind::LeadIn(LeadIn::Sure)
    } else if last_line.trim_end_matches(['*', '_', ' ']).ends_with(':') && is_likely(last_line) {
        Kind::LeadIn(LeadIn::Likely)
    } else {
        Kind::Prose
    }
}

/// "Output: 3", with the output in the same line.
fn has_inline_output(text: &str) -> bool {
    text.contains(':')
        && text.trim_start_matches(|c: char| !c.is_alphanumeric()).starts_with(['W', 'O', 'E'])
        && regex!(r"^(?:what to expect|expected output|output) ?(?:\([^)]*\))? ?: ?[^ ]")
            .is_match(&plain_words(text))
}

/// Whether a line announces output in words that leave no doubt, whatever comes before it.
pub fn is_announcement(line: &str) -> bool {
    let is_stressed = line.contains([':', '*']) || line.contains("xpect");
    (is_sure(line) && is_stressed && !line.trim_start().starts_with("output"))
        || has_inline_output(line)
}

/// Whether a paragraph gives output in its own words: "This prints `3`."
pub fn quotes_output(text: &str) -> bool {
    let quotes = || {
        regex!(concat!(
            r"(?i)(?:\b(?:prints?|outputs|displays|yields|evaluates to|you(?: should| will|'ll)? (?:see|get)|(?:this|which|that|it|code|call|above|following) (?:gives|returns))",
            r"(?: out| the (?:value|number|text|line))?:?|\b(?:output|result|answer|expected)(?: (?:is|will be|should be):?|\**:\**))\s+(?:[`*\x22“]|-?[0-9])",
        ))
        .is_match(text)
    };
    text.lines().any(has_inline_output) || quotes()
}

/// Whether a paragraph is nothing but a value, as output outside a fence is: `→ 40`, `Out[1]: 40`.
pub fn is_bare_value(text: &str) -> bool {
    let bare = regex!(r"(?s)\A(?:→|⇒|=>|->|Out ?\[[0-9]*\]:|[Rr]eturns)?[\s`*]*(.*?)[\s`*.]*\z");
    let text = regex!(r"</?[A-Za-z][^<>]*>").replace_all(text, "");
    text.len() < 2000
        && bare
            .captures(text.trim())
            .is_some_and(|found| crate::syntax::python::value(&found[1]).is_some())
}

/// Whether a paragraph tells what the code after it prints: "The following prints `3`:".
pub fn foretells_output(text: &str) -> bool {
    text.trim_end().ends_with(':') && quotes_output(last_sentence(text))
}

/// Whether a paragraph is about what the code would do if it were another.
pub fn supposes_a_change(text: &str) -> bool {
    regex!(r"\b[Ii]f you (?:forg[eo]t|omit|leave out|remove|change|skip|had)\b|(?:^|\. |[Nn]ow,? |[Tt]ry )[Cc]hang(?:e|ing) .*\b(?:again|re-?run)\b").is_match(text)
}

/// Whether a paragraph speaks of what code shows, in any way.
pub fn hints_at_output(text: &str) -> bool {
    regex!(r"(?i)\b(?:output|result|print|respon|return|render|yield|produce|gives|(?:you(?: should| will|'ll)?) (?:see|get))").is_match(last_sentence(text))
}

/// Whether a paragraph speaks of output, and ends by pointing at what follows.
pub fn points_at_output(text: &str) -> bool {
    text.trim_end().ends_with(':') && hints_at_output(text) && !is_about_input(text)
}

/// Whether a paragraph introduces the form of some code, and not what any prints.
pub fn is_about_syntax(text: &str) -> bool {
    regex!(r"(?i)\b(?:syntax|(?:general|basic) (?:form|shape|pattern)|pseudo-?code|signature)\b")
        .is_match(last_sentence(text))
        && !hints_at_output(text)
}

/// The exception in a paragraph that starts "This raises a `ValueError`."
pub fn promised_exception(text: &str) -> Option<&str> {
    if !text.contains("Error") {
        return None;
    }
    let sentence = regex!(concat!(
        r"\A(?:Running )?(?i:this|that|the (?:above|last))(?: (?:code|call|line))? (?:will )?",
        r"(?:raises?|throws?|fails? with) (?:an? )?[`*]*([\w.]*Error)[`*]*(?:[.!](?:\s|\z)|,? (?:because|since)\b)",
    ));
    Some(sentence.captures(text)?.get(1)?.as_str())
}

/// The file in "Save this as `hi.py` and run it:", which speaks of the code above.
pub fn saves_code_above(text: &str) -> Option<&str> {
    if !text.contains(".py") {
        return None;
    }
    let found =
        regex!(r"(?i)\bsave (?:this|that|it|the)\b[a-z ]* `?([-\w/]+\.py)\b").captures(text)?;
    Some(found.get(1)?.as_str())
}

/// Whether a paragraph introduces something that the reader or a program is given.
pub fn is_about_input(text: &str) -> bool {
    regex!(r"(?i)\b(?:config|setting|input|request|add (?:this|the)|suppose|given)")
        .is_match(last_sentence(text))
        && !regex!(r"(?i)\b(?:output|print|respon|returns\b)").is_match(last_sentence(text))
}

/// The last file that a caption, or the last sentence of a paragraph, names.
pub fn file_in(text: &str) -> Option<&str> {
    let name = regex!(
        r"[-\w./]*\.(?:csv|tsv|txt|json|jsonl|ya?ml|toml|ini|cfg|conf|env|xml|html|md|dat|log|properties|sql)\b"
    );
    Some(name.find_iter(last_sentence(text)).last()?.as_str())
}

/// "Create `a.csv` with these contents:".
pub fn asks_to_write(text: &str) -> bool {
    let start = regex!(
        r"(?i)(?:^|\b(?:now|then|next|first|and|please|let's|to|,) +)(?:create|save|put|add|write|paste|copy|edit|make)\b|\b(?:suppose|assume|given)\b"
    );
    start.is_match(last_sentence(text))
        && !regex!(r"(?i)\b(?:print|output|run|see)").is_match(&without_code(last_sentence(text)))
}

/// "`a.csv` now contains:".
pub fn describes_file(text: &str) -> bool {
    let words = without_code(last_sentence(text));
    let is_label = !words.contains(char::is_alphabetic);
    (is_label
        || regex!(r"(?i)\b(?:contain|contents?\b|looks? like|holds|has\b|file\b)").is_match(&words))
        && !regex!(r"(?i)\b(?:print|output|runn?)").is_match(&words)
}

fn without_code(text: &str) -> String {
    text.split('`').step_by(2).collect::<Vec<_>>().join(" ")
}

fn last_sentence(text: &str) -> &str {
    let stops = regex!(r"[.!?]\s+\p{Lu}").find_iter(text).last();
    text[stops.map_or(0, |stop| stop.start() + 1)..].trim()
}

/// The file in "Save this as `hello.py`:".
pub fn file_to_save(text: &str) -> Option<&str> {
    let sentence = Some(text.lines().last()?).filter(|line| line.contains(".py"))?;
    let found = regex!(r"(?:[Ss]ave [a-z ]*(?:as|to|in)|[Cc]reate(?: (?:a )?(?:new )?(?:file|script)[a-z ]*)?) `?([-A-Za-z0-9_/]+\.py)`?[a-z ]*:?$").captures(sentence)?;
    Some(found.get(1)?.as_str())
}

//! What a sentence says about the fence below it, or about the code above it.

use super::lists::{any_of, says};
use crate::text::regex;

/// Whether a paragraph is nothing but a value, as output outside a fence is: `→ 40`, `Out[1]: 40`.
pub fn is_bare_value(text: &str) -> bool {
    let bare = regex!(r"(?s)\A(?:→|⇒|=>|->|Out ?\[[0-9]*\]:|[Rr]eturns)?[\s`*]*(.*?)[\s`*.]*\z");
    let text = regex!(r"</?[A-Za-z][^<>]*>").replace_all(text, "");
    text.len() < 2000
        && bare
            .captures(text.trim())
            .is_some_and(|found| crate::syntax::python::value(&found[1]).is_some())
}

/// Whether a paragraph is about what the code would do if it were changed.
pub fn supposes_a_change(text: &str) -> bool {
    let retry = regex!(&format!(r"(?:^|\. |[Nn]ow,? |[Tt]ry ){}", any_of("retries")));
    says!(text, "changes") || retry.is_match(text)
}

/// Whether a paragraph speaks of what code shows, in any way.
pub fn hints_at_output(text: &str) -> bool {
    says!(last_sentence(text), "hints")
}

/// Whether a paragraph speaks of output, and ends by pointing at what follows.
pub fn points_at_output(text: &str) -> bool {
    points_ahead(text) && hints_at_output(text) && !is_about_input(text)
}

/// Whether a paragraph ends in a colon, which introduces what follows in any language.
pub fn points_ahead(text: &str) -> bool {
    text.trim_end_matches(['*', '_', ' ', '\u{a0}']).ends_with([':', '：'])
}

/// Whether a paragraph introduces the syntax of some code, and not output.
pub fn is_about_syntax(text: &str) -> bool {
    says!(last_sentence(text), "syntax") && !hints_at_output(text)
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
    says!(last_sentence(text), "input") && !says!(last_sentence(text), "printing")
}

/// The last file that a caption, or the last sentence of a paragraph, names.
pub fn file_in(text: &str) -> Option<&str> {
    let name = regex!(
        r"[-\w./]*\.(?:csv|tsv|txt|json|jsonl|ya?ml|toml|ini|cfg|conf|env|xml|html|md|dat|log|properties|sql)\b"
    );
    Some(name.find_iter(last_sentence(text)).last()?.as_str())
}

/// Whether a paragraph asks the reader to write a file: "Create `a.csv` with these contents:".
pub fn asks_to_write(text: &str) -> bool {
    let order = regex!(&format!("(?:^|(?:{}|,) +){}", any_of("clause_starts"), any_of("writing")));
    let (sentence, words) = (last_sentence(text), without_code(last_sentence(text)));
    (order.is_match(sentence) || says!(sentence, "supposing"))
        && !says!(&words, "running")
        && !says!(&words, "seeing")
}

/// Whether a paragraph introduces a file's contents: "`a.csv` now contains:".
pub fn describes_file(text: &str) -> bool {
    let words = without_code(last_sentence(text));
    let is_label = !words.contains(char::is_alphabetic);
    (is_label || says!(&words, "contents")) && !says!(&words, "running")
}

/// Whether a comment tells the reader to write code in its place.
pub fn asks_for_code(comment: &str) -> bool {
    says!(comment, "omissions")
}

/// Whether a comment that is alone at its prompt asks the reader for a command: `# sort it here`.
pub fn asks_for_a_command(comment: &str) -> bool {
    asks_for_code(comment)
        || regex!(&format!(r"{}\W*$|^\W*(?:\.\.\.|\?)\W*$", any_of("places"))).is_match(comment)
}

/// Whether a lead-in is about what shows on the screen. "That gives:" may lead to more code.
pub fn speaks_of_the_screen(text: &str) -> bool {
    says!(&without_code(last_sentence(text)), "showing")
}

/// Whether the words after some code say that what follows is its result.
pub fn tells_a_result(words: &str) -> bool {
    hints_at_output(words) || says!(words, "results")
}

/// Whether a comment at a prompt explains the next prompt, and asks the reader for nothing.
pub fn is_a_remark_at_a_prompt(comment: &str) -> bool {
    says!(comment, "remarks") && !asks_for_code(comment)
}

/// Whether a paragraph asks the reader to type a command: "Run this:".
pub fn asks_to_type(text: &str) -> bool {
    says!(text, "typing") && !hints_at_output(text)
}

/// Whether a paragraph asks the reader to open an address: "Now open:".
pub fn asks_to_browse(text: &str) -> bool {
    says!(text, "browsing")
}

fn without_code(text: &str) -> String {
    text.split('`').step_by(2).collect::<Vec<_>>().join(" ")
}

pub fn last_sentence(text: &str) -> &str {
    let stops = regex!(r"[.!?]\s+[\p{Lu}`]|。\S").find_iter(text).last();
    text[stops.map_or(0, |stop| text.ceil_char_boundary(stop.start() + 1))..].trim()
}

/// The file in "Save this as `hello.py`:".
pub fn file_to_save(text: &str) -> Option<&str> {
    let sentence = Some(text.lines().last()?).filter(|line| line.contains(".py"))?;
    let found = regex!(r"(?:[Ss]ave [a-z ]*(?:as|to|in)|[Cc]reate(?: (?:a )?(?:new )?(?:file|script)[a-z ]*)?) `?([-A-Za-z0-9_/]+\.py)`?[a-z ]*:?$").captures(sentence)?;
    Some(found.get(1)?.as_str())
}

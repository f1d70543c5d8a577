//! Rewords an SQL engine's error messages as the reader's client would print them.

use crate::text::regex;

/// Whether a line of a page starts an error message, in the wording of any known client.
pub fn starts_at(line: &str) -> bool {
    regex!(
        r"^(?:(?:[A-Z]\w* )*[Ee]rror|ERROR)(?: near line [0-9]+| in \w+ command line argument)?:"
    )
    .is_match(line)
}

/// Each message of `stderr` as the client that `page` shows would print it. An empty line ends a message.
pub fn worded_as_on(page: &str, stderr: &str, code: &str) -> Vec<String> {
    let mut shown = page.split_inclusive('\n').scan(0, |start, line| {
        *start += line.len();
        Some((line.trim_end(), &page[*start..]))
    });
    let worded = |message: &str| {
        let (first, hints) = message.split_once('\n').unwrap_or((message, ""));
        let Some((line, below)) = shown.find(|(line, _)| starts_at(line) || *line == first) else {
            return format!("{first}\n");
        };
        let mut lines = vec![with_the_clients_words(first, line)];
        // A page may stop after the first line.
        let first_word = |text: &'_ str| text.split_whitespace().next().map(str::to_string);
        if first_word(hints) == first_word(below) {
            lines.extend(hints.lines().map(str::to_string));
        }
        let below = below.splitn(lines.len(), '\n').last().unwrap_or("");
        lines.extend(quoted_place(below, code).map(str::to_string));
        lines.join("\n") + "\n"
    };
    stderr.split("\n\n").map(str::trim_end).filter(|it| !it.is_empty()).map(worded).collect()
}

fn with_the_clients_words(message: &str, line: &str) -> String {
    let client = regex!(concat!(
        r"^((?:(?:Runtime|Parse) error|Error)(?: near line [0-9]+| in \w+ command line argument)?: ",
        r"(?:near line [0-9]+: )?(?:in prepare, |stepping, )?|ERROR: +).*?( \([0-9]+\))?$"
    ));
    match client.captures(line) {
        Some(found) if line != message => {
            format!("{}{message}{}", &found[1], found.get(2).map_or("", |it| it.as_str()))
        }
        _ => message.into(),
    }
}

/// The lines at the start of `text` that quote a part of `code` and point into it.
fn quoted_place<'a>(text: &'a str, code: &str) -> Option<&'a str> {
    let place =
        regex!(r"\A(?:\n?LINE [0-9]+: |  )(.+)\n *(?:\^--- error here|error here ---\^|\^+)")
            .captures(text)?;
    let unspaced = |text: &str| String::from_iter(text.split_whitespace());
    let quoted = unspaced(place[1].trim().trim_start_matches("...").trim_end_matches(['.', ';']));
    unspaced(code).contains(&quoted).then(|| place.get_match().as_str())
}

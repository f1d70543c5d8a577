//! Finds a phrase in a paragraph, whatever its case, emphasis, quotes or line breaks.

/// How many lines into `paragraph` the phrase starts.
pub fn find(paragraph: &str, phrase: &str) -> Option<usize> {
    let mut text = String::from(" ");
    let mut line_starts = Vec::new();
    for line in paragraph.lines() {
        line_starts.push(text.len());
        text.extend(words(line).map(|word| word + " "));
    }
    let (mut from, mut start) = (0, None);
    for part in phrase.split("...") {
        let wanted: String = words(part).map(|word| word + " ").collect();
        let found = from + text[from..].find(&format!(" {wanted}"))?;
        start.get_or_insert(found + 1);
        from = found + wanted.len();
    }
    Some(line_starts.partition_point(|&line| line <= start.unwrap_or(0)).saturating_sub(1))
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

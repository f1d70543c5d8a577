//! Tells stale output, which `update` may overwrite, from an author's own text that stands where output
//! would.

use std::collections::HashSet;

use anyhow::{Result, ensure};

use crate::expect::likeness::{self, resembles, shared_words};
use crate::expect::{NewLine, table};
use crate::page::{Block, Step};
use crate::text::{clip, inert_line, regex};

/// Refuses a block that is nothing like the output, unless the page marks it as output.
pub fn ensure_is_output(block: &Block, printed: &str) -> Result<()> {
    let is_alike = match table::header_and_body(&block.text) {
        // An author's table that explains a result's columns has their names in its body, not in its header.
        Some((header, body)) if block.is_markup => {
            let (names, values) = table::header_and_body(printed).unwrap_or_default();
            let (shared, all) = shared_words(&header, &names);
            shared * 2 > all || (!body.is_empty() && resembles(&body, &values))
        }
        _ => likeness::is_alike(&block.text, printed),
    };
    ensure!(
        !block.is_guessed || is_alike,
        "it is nothing like what the code above prints, and no \"Output:\" above it says that it is output"
    );
    Ok(())
}

/// Refuses a correction that would drop an author's remark or sentence. In a block that is not
/// announced as output, a sentence looks the same as a line of output.
pub fn ensure_keeps_sentences(
    step: &Step,
    block: &Block,
    new: &[NewLine],
    printed: &str,
) -> Result<()> {
    let is_in_doubt = !block.is_announced
        && (step.session.is_some() || block.is_markup || !resembles(&block.text, printed));
    let is_sentence = |line: &str| {
        regex!(r"\p{L}{2,},? \p{L}+,? \S*\p{L}|\p{L} \p{L}+[.:!?]$|\p{L}:$|[。：]")
            .is_match(line.trim())
    };
    // A remark beside the output, as in `total 40 <- the one that we want`. After two spaces, any
    // punctuation but a table's border or a quote can start a remark.
    let loses_a_note = |line: &str| {
        let note = regex!(r#"(?:\s(<-+|←|#|//) +|\S\s{2,}([^\w\s|│┆'"]+) *)\p{L}+ \p{L}+"#);
        note.captures(line).is_some_and(|note| {
            let (_, [sign]) = note.extract();
            new.iter().all(|line| !line.text.contains(sign))
        })
    };
    // Under any heading, a closing paragraph after true output may be a remark on it.
    let is_in_doubt = is_in_doubt || is_cut_at_a_gap(block, new);
    let lost = lost_lines(block, new).find(|line| {
        loses_a_note(line) || (is_in_doubt && is_sentence(line) && !resembles(line, printed))
    });
    ensure!(
        lost.is_none(),
        "`{}` is nothing like what the step prints, and may be your own text",
        inert_line(&clip(lost.unwrap_or("").trim(), 60))
    );
    Ok(())
}

/// Whether `new` only cuts the block off at a blank line, and changes nothing above that line.
pub fn is_cut_at_a_gap(block: &Block, new: &[NewLine]) -> bool {
    new.iter().all(|line| line.kept.is_some())
        && block.text.lines().nth(new.len()).is_some_and(|next| next.trim().is_empty())
}

/// The first hundred of the block's lines that `new` changes or drops.
pub fn lost_lines<'a>(
    block: &'a Block,
    new: &[NewLine],
) -> impl Iterator<Item = &'a str> + use<'a> {
    let kept: HashSet<usize> = new.iter().filter_map(|line| line.kept).collect();
    let lost = block.text.lines().enumerate().filter(move |(index, _)| !kept.contains(index));
    lost.map(|(_, line)| line).take(100)
}

//! Corrects a false block from the output of two runs.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};
use regex::Regex;

use super::align::Edit;
use super::atoms::{self, Atom, AtomKind, MergedPart};
use super::lines::{ComparedLines, split_lines};
use super::matcher::Expected;
use super::output::Output;
use super::pattern::{Meaning, Pattern, tokenize};
use super::redact::varying_type;
use super::{Strictness, diff};
use crate::text::{caret, clip, inert, regex};

/// One run's output, and a pattern for the temp folders that it ran in.
pub struct Sample<'a> {
    pub output: &'a Output,
    pub folders: &'a Regex,
}

/// One line of a corrected block.
#[derive(Clone, Debug, PartialEq)]
pub struct NewLine {
    /// The index of this line in the old block, if it is kept unchanged.
    pub kept: Option<usize>,
    pub text: String,
}

/// The block `old`, changed as little as possible so that it holds for both samples.
///
/// `code` is the page's code. A value that is written in it, and that both runs print, gets no placeholder.
pub fn rewrite(
    old: &str,
    samples: [Sample; 2],
    code: &str,
    strictness: &Strictness,
) -> Result<Vec<NewLine>> {
    super::table::rewrite(old, &samples, code, strictness)
        .unwrap_or_else(|| rewrite_lines(old, samples, code, strictness))
}

pub fn rewrite_lines(
    old: &str,
    samples: [Sample; 2],
    code: &str,
    strictness: &Strictness,
) -> Result<Vec<NewLine>> {
    let expected = Expected::parse(old, strictness);
    let [first, second] = samples.each_ref().map(|sample| sample.output.lines());
    let second =
        if strictness.any_order { in_the_order_of(&first, &second, &samples) } else { second };
    let printed: Vec<PrintedLine> = (0..first.len())
        .map(|index| {
            let twin = if first.len() == second.len() { &second } else { &first };
            let texts = [&first, twin].map(|lines| lines.get(index).text);
            PrintedLine::new(texts, samples.each_ref().map(|sample| sample.folders), code)
        })
        .collect();
    let shifting: Vec<usize> = printed.iter().flat_map(PrintedLine::columns_after_an_id).collect();
    let is_listing = printed.iter().any(|line| line.long_listing().is_some());

    let old_lines: Vec<&str> = split_lines(old).collect();
    let keep = |index: usize| NewLine { kept: Some(index), text: old_lines[index].to_string() };
    let mut lines: Vec<NewLine> = (0..expected.skipped()).map(keep).collect();
    for edit in diff::edits(&expected, &first) {
        let (source, line) = match edit {
            Edit::Keep(index, range)
                if range.len() != 1 || printed[range.start].fits(&expected, index) =>
            {
                lines.push(keep(expected.skipped() + index));
                continue;
            }
            Edit::Drop(_) => continue,
            Edit::Keep(_, range) => ("", range.start),
            Edit::Insert(line) => ("", line),
            Edit::Replace(index, line) if expected.patterns[index].fits(&first.get(line)) => {
                ("", line)
            }
            Edit::Replace(index, line) => (expected.patterns[index].source.as_str(), line),
        };
        let text = if is_listing && regex!("^total [0-9.]+[KMG]?$").is_match(first.get(line).text) {
            "total <size>".to_string()
        } else {
            printed[line].correct(source, &shifting, strictness)?
        };
        lines.push(NewLine { kept: None, text });
    }
    if !old.is_empty() {
        lines.extend((expected.skipped() + expected.patterns.len()..old_lines.len()).map(keep));
    }

    ensure_placeholders_kept(&old_lines, &lines, strictness)?;
    let text: Vec<&str> = lines.iter().map(|line| line.text.as_str()).collect();
    let text = text.join("\n");
    let corrected = Expected::parse(&text, strictness);
    ensure!(
        corrected.pair_with(&first).and(corrected.pair_with(&second)).is_some(),
        "two runs printed different lines, or the same lines in another order"
    );
    Ok(lines)
}

/// Reorders the second run's lines to match the first run's, ignoring ids, times, folders and spacing.
fn in_the_order_of<'a>(
    first: &ComparedLines,
    second: &ComparedLines<'a>,
    samples: &[Sample; 2],
) -> ComparedLines<'a> {
    let sorted = |lines: &ComparedLines, folders: &Regex| {
        let mut order: Vec<usize> = (0..lines.len()).collect();
        order.sort_by_cached_key(|&index| {
            let line = lines.get(index).text;
            let lasts = |atom: &Atom| match atom.kind {
                AtomKind::Number => atom.range.len() < 10,
                kind => kind == AtomKind::Other,
            };
            let words = atoms::split(line, Some(folders)).into_iter().filter(lasts);
            (words.map(|atom| &line[atom.range]).collect::<String>(), line.to_string())
        });
        order
    };
    let mut order = sorted(second, samples[1].folders);
    if first.len() == second.len() {
        let mut pairs: Vec<_> = sorted(first, samples[0].folders).into_iter().zip(order).collect();
        pairs.sort_unstable();
        order = pairs.into_iter().map(|(_, twin)| twin).collect();
    }
    second.reordered(&order)
}

/// Refuses a correction that loses a placeholder: when a placeholder stops matching, the code is at
/// fault as often as the page.
fn ensure_placeholders_kept(old: &[&str], new: &[NewLine], strictness: &Strictness) -> Result<()> {
    let placeholders = |text: &str| -> Vec<String> {
        let tokens = tokenize(text, strictness).into_iter();
        tokens
            .filter(|token| matches!(token.meaning, Meaning::Value(_)))
            .map(|it| it.text)
            .collect()
    };
    let mut from = 0;
    for run in new.split_inclusive(|line| line.kept.is_some()) {
        let kept = run.last().and_then(|line| line.kept);
        let before = old.get(from..kept.unwrap_or(old.len())).unwrap_or_default().join("\n");
        let changed = run.iter().filter(|line| line.kept.is_none());
        let after = changed.map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n");
        from = kept.map_or(from, |index| index + 1);
        let (had, has) = (placeholders(&before), placeholders(&after));
        if has.len() < had.len() && !after.is_empty() {
            let lost = had.iter().find(|one| !has.contains(one)).unwrap_or(&had[0]);
            let known: HashSet<&str> = before.split_whitespace().collect();
            let value: Vec<&str> =
                after.split_whitespace().filter(|word| !known.contains(word)).collect();
            let value = if value.is_empty() { after.clone() } else { value.join(" ") };
            bail!("the step prints `{}` where the block has `{lost}`", inert(&clip(&value, 120)));
        }
    }
    Ok(())
}

/// One line as both runs printed it.
struct PrintedLine<'a> {
    texts: [&'a str; 2],
    atoms: Vec<Atom>,
    /// How to write each atom; `None` when the runs disagree and no placeholder fits.
    spellings: Vec<Option<String>>,
}

impl<'a> PrintedLine<'a> {
    fn new(texts: [&'a str; 2], folders: [&Regex; 2], code: &str) -> Self {
        let [atoms, twins] = [0, 1].map(|run| atoms::split(texts[run], Some(folders[run])));
        let spellings = (atoms.iter().enumerate())
            .map(|(index, atom)| {
                let twin = twins.get(index).filter(|twin| twin.kind == atom.kind)?;
                let (word, other) = (&texts[0][atom.range.clone()], &texts[1][twin.range.clone()]);
                match varying_type(atom.kind, word, other) {
                    Some(_) if word == other && code.contains(word) => Some(word.to_string()),
                    Some(kind) => Some(kind.placeholder()),
                    None if word == other => Some(printable(word)),
                    None if atom.kind == AtomKind::Spaces => {
                        Some(padding(word.len().min(other.len())))
                    }
                    None => None,
                }
            })
            .collect();
        Self { texts, atoms, spellings }
    }

    fn fits(&self, expected: &Expected, index: usize) -> bool {
        let pattern = &expected.patterns[index];
        pattern.is_gap() || expected.strictness.any_order || pattern.fits_text(self.texts[1])
    }

    /// The offsets at which words start to the right of a snapshot id. Ids vary in width, so a tool
    /// that aligns other rows with these columns pads them differently from run to run.
    fn columns_after_an_id(&self) -> impl Iterator<Item = usize> {
        (self.atoms.iter().zip(&self.spellings))
            .skip_while(|(_, spelling)| spelling.as_deref() != Some("<snapshot_id>"))
            .filter(|(atom, _)| atom.kind == AtomKind::Spaces)
            .map(|(atom, _)| atom.range.end)
    }

    fn correct(&self, old: &str, shifting: &[usize], strictness: &Strictness) -> Result<String> {
        if let Some(line) = self.long_listing() {
            return line;
        }
        let is_shifting = |atom: &Atom| {
            atom.kind == AtomKind::Spaces
                && atom.range.start > 0
                && atom.range.len() > 1
                && shifting.contains(&atom.range.end)
        };
        let mut line = String::new();
        for part in atoms::merge(old, self.texts[0], &self.atoms, strictness) {
            match part {
                MergedPart::Kept(text) => line.push_str(&text),
                MergedPart::New(index) if is_shifting(&self.atoms[index]) => {
                    line.push_str(&padding(self.atoms[index].range.len()));
                }
                MergedPart::New(index) => line.push_str(self.spelling(index)?),
            }
        }
        // The merged line may be only wildcards, or a kept `...` may run into the new text. The
        // line is then written afresh.
        let pattern = Pattern::parse(&line, strictness);
        let is_sound =
            !pattern.says_nothing() && self.texts.iter().all(|text| pattern.fits_text(text));
        if is_sound || old.is_empty() { Ok(line) } else { self.correct("", shifting, strictness) }
    }

    /// The pattern for this line if it comes from `ls -l`, whose owner, size and time depend on the
    /// machine even when both runs agree.
    fn long_listing(&self) -> Option<Result<String>> {
        let text = self.texts[0];
        let mode = regex!(r"^[-dl][-rwxsStT]{9}[.@+]?").find(text)?;
        let time = self.atoms.iter().position(|atom| atom.kind == AtomKind::DateTime)?;
        let name: Result<String> =
            (time + 1..self.atoms.len()).map(|index| self.spelling(index)).collect();
        Some(name.map(|name| format!("{} ... <size> <timestamp>{name}", mode.as_str())))
    }

    fn spelling(&self, index: usize) -> Result<&str> {
        let Some(spelling) = &self.spellings[index] else {
            let [first, second] = self.texts.map(|text| inert(&clip(text, 120)));
            bail!(
                "a value differs between two runs: one printed `{first}`, the next `{second}`; `...` or a placeholder can stand for it"
            );
        };
        Ok(spelling)
    }
}

fn padding(spaces: usize) -> String {
    if spaces > 4 { " ... " } else { " ..." }.to_string()
}

fn printable(word: &str) -> String {
    (word.chars())
        .map(|c| match caret(c) {
            _ if c == '\t' => c.to_string(),
            Some(spelling) => spelling,
            None if c.is_control() || c == char::REPLACEMENT_CHARACTER => {
                "<non-printable-byte>".into()
            }
            None => c.to_string(),
        })
        .collect()
}

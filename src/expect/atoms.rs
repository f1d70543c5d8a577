//! Cuts lines into values and words, so that a change touches one value and not the whole line.

use std::ops::Range;
use std::rc::Rc;

use regex::Regex;

use super::Strictness;
use super::align::{Edit, Sequences, align};
use super::pattern::{Meaning, PatternToken, anchored, tokenize};
use super::varying::{DATE_TIME, UUID};
use crate::text::regex;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AtomKind {
    Folder,
    Uuid,
    DateTime,
    Number,
    Spaces,
    Other,
}

/// The smallest piece of a line that a correction replaces: one value, word, run of spaces or character.
#[derive(Clone, Debug)]
pub struct Atom {
    pub kind: AtomKind,
    pub range: Range<usize>,
}

/// The atoms of `line`. `folders` matches the temp folders of the run that printed it.
pub fn split(line: &str, folders: Option<&Regex>) -> Vec<Atom> {
    const KINDS: [AtomKind; 4] =
        [AtomKind::Uuid, AtomKind::DateTime, AtomKind::Number, AtomKind::Spaces];
    let atom =
        regex!(&format!(r"({UUID})|({DATE_TIME})|([0-9]+(?:\.[0-9]+)?)|( +)|[A-Za-z]+|(?s:.)"));
    let stops = folders
        .into_iter()
        .flat_map(|folders| folders.find_iter(line))
        .map(|folder| folder.range());
    let (mut atoms, mut from) = (Vec::new(), 0);
    for stop in stops.chain(std::iter::once(line.len()..line.len())) {
        for found in atom.captures_iter(&line[from..stop.start]) {
            let kind = (1..).zip(KINDS).find(|(group, _)| found.get(*group).is_some());
            let whole = found.get_match();
            let range = from + whole.start()..from + whole.end();
            atoms.push(Atom { kind: kind.map_or(AtomKind::Other, |(_, kind)| kind), range });
        }
        from = stop.end;
        if !stop.is_empty() {
            atoms.push(Atom { kind: AtomKind::Folder, range: stop });
        }
    }
    atoms
}

/// A piece of a corrected line.
pub enum MergedPart {
    /// Text of the old line that still matches.
    Kept(String),
    /// The index of an atom that the old line lacks.
    New(usize),
}

/// The pattern `old`, changed as little as possible so that it matches `line`.
pub fn merge(old: &str, line: &str, atoms: &[Atom], strictness: &Strictness) -> Vec<MergedPart> {
    let mut tokens = Vec::new();
    for token in tokenize(old, strictness) {
        if token.meaning == Meaning::Literal {
            let words = split(&token.text, None).into_iter().map(|atom| &token.text[atom.range]);
            tokens.extend(
                words.map(|word| {
                    (PatternToken { text: word.into(), meaning: Meaning::Literal }, None)
                }),
            );
        } else {
            let regex = anchored(&token.regex());
            tokens.push((token, regex));
        }
    }
    let words = Words { tokens, line, atoms, loose: strictness.is_loose() };
    (align(&words).into_iter())
        .filter_map(|edit| match edit {
            Edit::Keep(token, _) => Some(MergedPart::Kept(words.tokens[token].0.text.clone())),
            Edit::Replace(_, atom) | Edit::Insert(atom) => Some(MergedPart::New(atom)),
            Edit::Drop(_) => None,
        })
        .collect()
}

struct Words<'a> {
    tokens: Vec<(PatternToken, Option<Rc<Regex>>)>,
    line: &'a str,
    atoms: &'a [Atom],
    loose: bool,
}

impl Sequences for Words<'_> {
    fn lengths(&self) -> (usize, usize) {
        (self.tokens.len(), self.atoms.len())
    }

    fn is_gap(&self, token: usize) -> bool {
        self.tokens[token].0.meaning == Meaning::Any
    }

    fn accepts(&self, token: usize, atom: usize) -> Option<usize> {
        const LONGEST_VALUE: usize = 64;
        let first = &self.atoms[atom];
        let text =
            |length: usize| &self.line[first.range.start..self.atoms[atom + length - 1].range.end];
        match &self.tokens[token] {
            (PatternToken { text: written, meaning: Meaning::Number(rounding) }, _) => {
                let longest = LONGEST_VALUE.min(self.atoms.len() - atom);
                (1..=longest).rev().find(|&length| rounding.allows(written, text(length)))
            }
            (_, Some(regex)) => {
                let longest = LONGEST_VALUE.min(self.atoms.len() - atom);
                (1..=longest).rev().find(|&length| regex.is_match(text(length)))
            }
            (token, None) => {
                let both_spaces = first.kind == AtomKind::Spaces && token.text.trim().is_empty();
                (token.text == text(1) || (self.loose && both_spaces)).then_some(1)
            }
        }
    }
}

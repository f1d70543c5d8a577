//! `<!-- lessoncheck: … -->` comments, which say what a page's text cannot.

use super::{Language, Parsed, flaw};
use crate::expect::{Dots, Query, Rounding, Spacing};
use crate::text::{closest, regex, unknown};

const MARKS: [&str; 6] = ["skip", "fails", "loose", "any-order", "rounded", "known"];
const OTHERS: [&str; 5] = ["ignore", "page", "setup", "facts", "claim"];

/// What an author says about one step and its block.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks {
    /// Why the step is not run.
    pub skip: Option<String>,
    /// The step is meant to raise, or to exit with an error.
    pub fails: bool,
    /// It is allowed to, and need not.
    pub may_fail: bool,
    /// Of the exception that it shows, only the type counts.
    pub any_message: bool,
    pub spacing: Spacing,
    pub dots: Dots,
    pub rounding: Rounding,
    pub any_order: bool,
    pub query: Option<Query>,
    pub known: Vec<Known>,
}

/// A `known` comment, which lets one false check of the fence below it stay.
#[derive(Clone, Debug, PartialEq)]
pub struct Known {
    pub line: usize,
    pub reason: String,
}

/// Facts declared in TOML.
#[derive(Clone, Debug)]
pub struct HiddenFacts {
    /// They hold where they stand, and not at the end of the page.
    pub is_midway: bool,
    /// The line where `toml` starts.
    pub line: usize,
    pub toml: String,
}

/// Python that tests a statement of the prose.
#[derive(Clone, Debug)]
pub struct HiddenClaim {
    /// The line where `code` starts.
    pub line: usize,
    pub anchor: String,
    pub raises: Option<String>,
    pub code: String,
}

pub enum Directive {
    /// Applies to the next code or block.
    Next(Marks),
    /// Applies to every step.
    Page(Marks),
    /// The next fence is neither code nor output.
    Ignore,
    /// Code that starts on the next line.
    Setup(Language, String),
    Facts(HiddenFacts),
    Claim(HiddenClaim),
}

impl Marks {
    pub fn merge(&mut self, other: &Self) {
        self.skip = self.skip.take().or_else(|| other.skip.clone());
        self.known.extend(other.known.iter().cloned());
        self.fails |= other.fails;
        self.may_fail |= other.may_fail;
        self.any_message |= other.any_message;
        self.spacing = self.spacing.max(other.spacing);
        self.dots = self.dots.max(other.dots);
        self.rounding = self.rounding.max(other.rounding);
        self.any_order |= other.any_order;
    }

    fn parse(mut words: &str, line: usize, candidates: &[&str]) -> Parsed<Self> {
        let mut marks = Self::default();
        loop {
            let (word, rest) = first_word(words);
            let reason = rest.split_whitespace().collect::<Vec<_>>().join(" ");
            let reason = reason.trim_matches('"').to_string();
            match word {
                _ if !candidates.contains(&word) => {
                    return flaw(line, unknown("directive", word, candidates));
                }
                "skip" | "known" if reason.is_empty() => {
                    return flaw(
                        line,
                        format!("`{word}` needs a reason: `<!-- lessoncheck: {word} why -->`"),
                    );
                }
                "skip" => return Ok(Self { skip: Some(reason), ..marks }),
                "known" => return Ok(Self { known: vec![Known { line, reason }], ..marks }),
                "fails" => marks.fails = true,
                "loose" => marks.spacing = Spacing::Loose,
                "rounded" => marks.rounding = Rounding::ToShownDigits,
                "any-order" => marks.any_order = true,
                _ => return flaw(line, format!("`{word}` needs a comment of its own")),
            }
            if rest.is_empty() {
                return Ok(marks);
            }
            words = rest;
        }
    }
}

impl Directive {
    /// `None` for a comment that is not meant for lessoncheck.
    pub fn parse(comment: &str, line: usize) -> Parsed<Option<Self>> {
        let Some(opening) = regex!(r"\A[ \t]*<!--[ \t\n]*([-A-Za-z]+)(:?)[ \t]*").captures(comment)
        else {
            return Ok(None);
        };
        let (name, has_colon) = (opening[1].to_lowercase(), !opening[2].is_empty());
        if name != "lessoncheck" {
            return match closest(&name, ["lessoncheck"]) {
                Some(_) if has_colon => {
                    flaw(line, unknown("comment prefix", &name, &["lessoncheck"]))
                }
                _ => Ok(None),
            };
        }
        let line = line + opening[0].matches('\n').count();
        let Some((inner, _)) = comment[opening[0].len()..].split_once("-->") else {
            return flaw(line, "this comment is never closed with `-->`");
        };
        let (head, body) = inner.split_once('\n').unwrap_or((inner, ""));
        let body = dedent(body);
        let (word, rest) = first_word(head);
        if matches!(word, "setup" | "facts" | "claim") && body.trim().is_empty() {
            return flaw(
                line,
                format!("`{word}` needs its content on the lines below, inside the comment"),
            );
        }
        Ok(Some(match (word, rest) {
            ("ignore", _) => Self::Ignore,
            ("page", _) => Self::Page(Marks::parse(
                first_word(inner).1,
                line,
                &["skip", "loose", "any-order", "rounded"],
            )?),
            ("setup", "" | "python") => Self::Setup(Language::Python, body),
            ("setup", "shell" | "sh" | "bash") => Self::Setup(Language::Shell, body),
            ("setup", other) => {
                return flaw(line, unknown("set-up language", other, &["python", "shell"]));
            }
            ("facts", "" | "here") => {
                Self::Facts(HiddenFacts { line: line + 1, toml: body, is_midway: !rest.is_empty() })
            }
            ("facts", _) => {
                return flaw(line, "facts start on the line below `facts` or `facts here`");
            }
            ("claim", _) => {
                let Some(parts) =
                    regex!(r#"^"(.+)"(?: +raises +([A-Za-z0-9_.]+))?$"#).captures(rest)
                else {
                    return flaw(
                        line,
                        "write a claim as `claim \"words of the prose\"`, then `raises SomeError` if it must fail",
                    );
                };
                let raises = parts.get(2).map(|name| name.as_str().to_string());
                Self::Claim(HiddenClaim {
                    line: line + 1,
                    anchor: parts[1].to_string(),
                    raises,
                    code: body,
                })
            }
            _ => Self::Next(Marks::parse(inner, line, &[&MARKS[..], &OTHERS].concat())?),
        }))
    }
}

fn first_word(text: &str) -> (&str, &str) {
    let is_break = |c: char| c.is_whitespace() || c == ',' || c == ':';
    let (word, rest) = text.trim().split_once(is_break).unwrap_or((text.trim(), ""));
    (word, rest.trim_start_matches(is_break))
}

/// `text` without the indent that all its lines share.
pub fn dedent(text: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let shared = text.lines().filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or(0);
    let lines: Vec<&str> =
        text.trim_end().lines().map(|line| &line[shared.min(indent(line))..]).collect();
    lines.join("\n")
}

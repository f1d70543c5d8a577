//! `lessoncheck: …` comments, which say what a page's text cannot.

use super::part::Part;
use crate::expect::{Rounding, Spacing};
use crate::page::promise::exercise::Test;
use crate::page::promise::flaw::{Parsed, flaw};
use crate::page::promise::hidden::{HiddenClaim, HiddenFacts};
use crate::page::promise::language::Language;
use crate::page::promise::marks::{Known, Marks};
use crate::text::{closest, dedent, regex, unknown};

const MARKS: [&str; 6] = ["skip", "fails", "loose", "any-order", "rounded", "known"];
const OTHERS: [&str; 9] =
    ["ignore", "page", "setup", "facts", "claim", "exercise", "starter", "test", "hidden-test"];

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
    /// The next fence is the solution of the exercise that has this file.
    Exercise(String),
    /// The next fence is what a student begins this file with.
    Starter(String),
    Test(Test),
}

impl Marks {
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
                        format!("`{word}` needs a reason: `lessoncheck: {word} why`"),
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
    pub fn parse(comment: &Part) -> Parsed<Option<Self>> {
        let line = comment.span.line;
        let Some(opening) = regex!(r"\A[ \t\n]*([-A-Za-z]+)(:?)[ \t]*").captures(&comment.text)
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
        if comment.span.fence.is_none() {
            return flaw(line, "this comment is never closed with `-->`");
        }
        let inner = &comment.text[opening[0].len()..];
        let (head, body) = inner.split_once('\n').unwrap_or((inner, ""));
        let body = dedent(body);
        let (word, rest) = first_word(head);
        if matches!(word, "setup" | "facts" | "claim" | "test" | "hidden-test")
            && body.trim().is_empty()
        {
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
            ("exercise", _) => Self::Exercise(file_of_an_exercise(first_word(inner).1, line)?),
            ("starter", _) => Self::Starter(file_of_an_exercise(first_word(inner).1, line)?),
            ("test" | "hidden-test", _) => Self::Test(test(word, rest, body, line)?),
            ("points", _) => {
                return flaw(
                    line,
                    "`points` goes after a test's name: `test \"adds up\" points 2`",
                );
            }
            _ => Self::Next(Marks::parse(inner, line, &[&MARKS[..], &OTHERS].concat())?),
        }))
    }
}

fn file_of_an_exercise(words: &str, line: usize) -> Parsed<String> {
    let name = words.trim_matches(['"', '`']).trim_start_matches("./");
    if name.contains(char::is_whitespace) || Language::of_file(name).is_none() {
        return flaw(line, "name one file that ends in .py, .sh or .sql, as in `exercise till.py`");
    }
    if !crate::files::stays_inside(name) {
        return flaw(line, format!("the file name `{name}` leads out of the lesson's folder"));
    }
    Ok(name.into())
}

/// Parses a `test` or `hidden-test` directive. `words` follow the `keyword` on the comment's first line.
fn test(keyword: &str, words: &str, code: String, line: usize) -> Parsed<Test> {
    let form = regex!(r#"^"(.+)"(?:,? +points:? +([0-9]{1,6}(?:\.[0-9]+)?))?$"#);
    let Some(parts) = form.captures(words) else {
        let cause = format!("write `{keyword} \"its name\"`, then `points 2` if it is not worth 1");
        return flaw(line, cause);
    };
    Ok(Test {
        name: parts[1].into(),
        is_hidden: keyword == "hidden-test",
        points: parts.get(2).and_then(|points| points.as_str().parse().ok()).unwrap_or(1.0),
        line: line + 1,
        code,
    })
}

fn first_word(text: &str) -> (&str, &str) {
    let is_break = |c: char| c.is_whitespace() || c == ',' || c == ':';
    let (word, rest) = text.trim().split_once(is_break).unwrap_or((text.trim(), ""));
    (word, rest.trim_start_matches(is_break))
}

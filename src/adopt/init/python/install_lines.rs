//! The commands on the pages that install packages.

use std::path::PathBuf;

use super::optional::Surroundings;
use crate::adopt::init::pages::SurveyedPage;
use crate::course::requirements::PipArguments;
use crate::syntax::shell::{self, Command};
use crate::text::{is_among, regex};

pub struct InstallLine<'a> {
    pub page: &'a SurveyedPage,
    /// The command's arguments, plus options for the indexes that variables or `pip config` have set.
    pub arguments: PipArguments,
    /// The folder that earlier `cd` commands in the same line or fence have moved to.
    pub folder: PathBuf,
    pub is_optional: bool,
    /// The command is conda's or mamba's, whose package names may mean other packages on a Python index.
    pub is_for_conda: bool,
}

type IndexOptions = Vec<(String, String)>;

pub fn is_install_line(line: &str) -> bool {
    regex!(r"\b(?:pip[0-9.]*|uv|poetry|conda|mamba)\b.* (?:install|add) ").is_match(line)
}

pub fn of(pages: &[SurveyedPage]) -> Vec<InstallLine<'_>> {
    let (mut found, mut indexes) = (Vec::new(), IndexOptions::new());
    for page in pages {
        let text = page.page.lines().join("\n").replace("\\\n", " ");
        let (mut surroundings, mut folder) = (Surroundings::default(), PathBuf::new());
        for line in text.lines() {
            let is_optional = surroundings.read(line);
            if !surroundings.is_in_fence {
                folder.clear();
            }
            for command in
                scripts_in(line).into_iter().flat_map(|script| shell::parse(script).commands)
            {
                let (words, own_indexes) = (command.arguments(), indexes_set_by(&command));
                let (is_for_conda, arguments) = (
                    words.iter().take(2).any(|it| it.ends_with("conda") || it.ends_with("mamba")),
                    installed_by(&words),
                );
                match arguments {
                    Some(mut arguments) => {
                        arguments.options.extend(indexes.iter().cloned().chain(own_indexes));
                        found.push(InstallLine {
                            page,
                            arguments,
                            folder: folder.clone(),
                            is_optional,
                            is_for_conda,
                        });
                    }
                    None if command.program() == "cd" => folder.extend(words.get(1)),
                    None if !is_optional
                        && (words.is_empty()
                            || is_among(
                                &command.program(),
                                "export set pip pip3 python python3",
                            )) =>
                    {
                        indexes.extend(own_indexes)
                    }
                    None => {}
                }
            }
        }
    }
    found
}

/// The parts of a line that may be shell commands: the text after any prompt, and each span in
/// backticks that the sentence does not warn against. So prose that only mentions pip adds no package.
fn scripts_in(line: &str) -> Vec<&str> {
    if !regex!(r"install|\badd\b|--with|(?i:index|find.links)|\bcd\b").is_match(line) {
        return Vec::new();
    }
    let prompt = regex!(r"^(?:[\s>$!%]|\(\S+\) )*").find(line).map_or(0, |it| it.len());
    let typed = line[prompt..].split('`').next();
    let warns = regex!(r"(?i)\b(?:not|never|don['’]t|avoid|instead of)\b[^.;:,]*$");
    let spans = regex!(r"`[$!%]? ?([^`]+)`").captures_iter(line).filter_map(|found| found.get(1));
    let meant = spans.filter(|span| !warns.is_match(&line[..span.start()]));
    typed.into_iter().chain(meant.map(|span| span.as_str())).collect()
}

/// The arguments after the verb, if the command installs packages.
fn installed_by(words: &[String]) -> Option<PipArguments> {
    let name = |word: &String| {
        word.rsplit(['/', '\\']).next().unwrap_or("").trim_end_matches(".exe").to_string()
    };
    let mut start = words.iter().position(|word| word != "sudo" && !word.starts_with('-'))?;
    if regex!(r"(?i)python|^py$|executable").is_match(&words[start]) {
        start += 1 + words[start..].iter().take(3).position(|word| word == "-m")?;
    }
    let program = name(words.get(start)?);
    let mut arguments = PipArguments::of(&joined_at_operators(&words[start + 1..]));
    let verbs = Vec::from_iter(arguments.packages.iter().map(String::as_str));
    let count =
        match (program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'), &verbs[..]) {
            ("pip" | "conda" | "mamba" | "micromamba", ["install", ..])
            | ("uv" | "poetry", ["add", ..]) => 1,
            ("uv", ["pip", "install", ..]) => 2,
            ("uv", ["run", ..]) if arguments.values_of("with").next().is_some() => {
                // The options after the script's name are the script's.
                let options =
                    arguments.options.extract_if(.., |it| is_among(&it.0, "with index-url index"));
                let (with, options) = options.partition::<IndexOptions, _>(|it| it.0 == "with");
                let packages = with.into_iter().map(|it| it.1).collect();
                return Some(PipArguments { packages, options, unclear: Vec::new() });
            }
            _ => return None,
        };
    arguments.packages.drain(..count);
    Some(arguments)
}

/// Joins the words around `==`. Pages write `six == 1.0`, which a shell splits into three words.
fn joined_at_operators(words: &[String]) -> Vec<String> {
    let (mut joined, mut goes_on) = (Vec::<String>::new(), false);
    for word in words {
        match joined.last_mut() {
            Some(last) if goes_on || word.starts_with("==") => *last += word,
            _ => joined.push(word.clone()),
        }
        goes_on = word.ends_with("==");
    }
    joined
}

/// The index options that `command` sets through a variable or with `pip config set`.
fn indexes_set_by(command: &Command) -> IndexOptions {
    let text = Vec::from_iter(command.words.iter().map(|word| word.unquoted())).join(" ");
    let setting = regex!(concat!(
        r"(?:\b(?:PIP|UV)_|config .*set \w+\.)",
        r"((?i:(?:extra.)?index.url|default.index|index|find.links))[= ](\S+)"
    ));
    let option = |found: regex::Captures| {
        (
            found[1].to_lowercase().replace('_', "-").replace("default-index", "index-url"),
            found[2].into(),
        )
    };
    setting.captures_iter(&text).map(option).collect()
}

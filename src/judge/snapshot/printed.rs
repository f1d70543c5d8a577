//! A step's output and ending, without the details that depend on the machine that ran it.

use std::borrow::Cow;

use super::Observed;
use crate::course::Entry;
use crate::expect::{Frameless, Output, terminal};
use crate::judge::reading::{is_slow_run, is_spark_noise, mentions_spark};
use crate::page::Step;
use crate::record::{Ending, Neutral, StepRun};
use crate::snapshot::{Key, Verdict};
use crate::text::{inert, regex};

/// The rest of a long message is most often a stack or a query plan.
const MOST_LINES_OF_A_MESSAGE: usize = 5;

pub struct Printer<'a> {
    neutral: &'a Neutral,
    /// Spark's JVM writes to stderr at any time, so no line of stderr can be tied to one step.
    uses_spark: bool,
}

impl<'a> Printer<'a> {
    pub fn new(entry: &Entry, neutral: &'a Neutral) -> Self {
        Self { neutral, uses_spark: mentions_spark(entry) }
    }

    /// Fills in the fields for a step's output and ending. Stdout may be long, so if the page
    /// proves it, it is filled in only if it `is_wanted`.
    pub fn fill(&self, seen: &mut Observed, step: &Step, run: &StepRun, is_wanted: bool) {
        if let Ending::Stopped(cause) = &run.ending {
            // How far the step got, and which limit it was given, depend on the machine.
            let how = if run.has_hit_a_limit() { "at a limit".into() } else { self.lines(cause) };
            return seen.set(Key::Ends, how);
        }
        if is_wanted || !seen.proved.contains(&Key::Stdout) {
            seen.set(Key::Stdout, self.stdout(step, run));
        }
        if seen.verdict == Some(Verdict::Blocked) && run.undefined_name().is_some() {
            return;
        }
        seen.set(Key::Stderr, self.stderr(run));
        match &run.ending {
            Ending::Raised(raised) => {
                let text = self.lines(&raised.as_line(raised.short_kind()));
                let lines = text.lines().filter(|line| !is_java_frame(line));
                let lines: Vec<&str> = lines.take(MOST_LINES_OF_A_MESSAGE).collect();
                seen.set(Key::Raises, lines.join("\n"));
            }
            Ending::Failed { cause, .. } | Ending::Broken { cause, .. } => {
                seen.set(Key::Ends, self.lines(cause));
            }
            _ => {}
        }
    }

    fn lines(&self, text: &str) -> String {
        neutral_lines(text, self.neutral)
    }

    fn stdout(&self, step: &Step, run: &StepRun) -> String {
        let mut text = terminal::after_moves(run.output.text());
        if let Some(echo) = &run.echo {
            text = format!("{}\n{echo}", text.trim_end()).into();
        }
        // A display with no plain text, such as Markdown, is not in the output.
        for display in run.displays.iter().filter(|display| display.bytes.is_empty()) {
            let texts = display.data.as_object().into_iter().flatten();
            let rich = texts.filter(|(kind, _)| kind.starts_with("text/") && *kind != "text/plain");
            rich.filter_map(|(_, it)| it.as_str()).for_each(|it| text.to_mut().extend(["\n", it]));
        }
        if self.uses_spark || step.code.contains("%timeit") {
            let is_noise = |line: &str| is_spark_noise(line) || is_slow_run(line);
            text = text.split_inclusive('\n').filter(|line| !is_noise(line)).collect();
        }
        // The sizes that `du` prints depend on the file system.
        if regex!(r"(?m)(?:^|[!;|&'\x22(] ?)du\b").is_match(&step.code) {
            text = replaced(text, regex!(r"(?m)^[0-9.,]+[KMG]?\t"), "<blocks>\t");
        }
        if regex!(r"(?m)^[-dl][-r][-w][-rwxsStT]{7}").is_match(&text) {
            text = without_owners(text);
        }
        self.lines(&Frameless::new(&text).text)
    }

    fn stderr(&self, run: &StepRun) -> String {
        let text = &run.raw_stderr;
        if self.uses_spark || text.is_empty() {
            return String::new();
        }
        let frameless = Frameless::new(&terminal::after_moves(text));
        let end = match run.ending {
            Ending::Raised(_) => frameless.last_chain().first().copied().unwrap_or(usize::MAX),
            _ => usize::MAX,
        };
        let is_noise = regex!(r"[0-9]%\||it/s\]|s/it\]|building the font cache");
        let lines = frameless.text.lines().take(end);
        let lines = lines.filter(|line| {
            !is_noise.is_match(line) && !is_spark_noise(line) && !is_java_frame(line)
        });
        let text = lines.collect::<Vec<_>>().join("\n");
        // Python gives these warnings only when it compiles a package, not once the bytecode is cached.
        let of_compiling = regex!(concat!(
            r"(?m)^\S.*site-packages\S*\.py:[0-9]+: (?:SyntaxWarning:|DeprecationWarning: invalid escape)",
            r".*(?:\n  \S.*)?\n?"
        ));
        let text = of_compiling.replace_all(&text, "");
        // A warning starts with its file and line, and is followed by that line's code.
        let warning = regex!(r"(?m)^\S.*:[0-9]+: (\w*Warning: .*)(?:\n  \S.*)?");
        self.lines(&warning.replace_all(&text, "$1"))
    }
}

/// The lines that a reader sees, with no path of the machine that ran them and no terminal control codes.
pub fn neutral_lines(text: &str, neutral: &Neutral) -> String {
    let mut text = neutral.text(text);
    if text.contains("/python") {
        let python = regex!(r#"(?:/[^/\s'":,<>]+)*/(?:lib(?:64)?|bin)/python[0-9.]*(?-u:\b)"#);
        text = replaced(text, python, "<python>");
    }
    // The error for an unreachable host depends on the system, and on whether there is a sandbox.
    let unreachable = regex!(concat!(
        r"\[Errno -?[0-9]+\] (?:Connection refused|Network is unreachable|Name or service not known",
        r"|Temporary failure in name resolution|nodename nor servname provided, or not known",
        r"|No address associated with hostname|Cannot assign requested address|No route to host)"
    ));
    inert(&Output::new(replaced(text, unreachable, "<out of reach>")).shown())
}

/// Removes the owners and times from `ls -l` output, and every size except a file's.
fn without_owners(text: Cow<str>) -> Cow<str> {
    const OWNER: &str = r"[.@+]? +[0-9]+ +\S+(?: +\S+)? +";
    const TIME: &str = r" +(?:\w{3} +[0-9]+ +[0-9:]+|[0-9-]{10} [0-9:.]+(?: [-+][0-9]{4})?) ";
    let folder = regex!(&format!(r"(?m)^d[-rwxsStT]{{9}}{OWNER}[0-9.,]+[BKMG]?{TIME}"));
    let file =
        regex!(&format!(r"(?m)^([-l][-r][-w][-xsS])[-rwxsStT]{{6}}{OWNER}([0-9.,]+[BKMG]?){TIME}"));
    let text = replaced(replaced(text, folder, "d <folder> "), file, "$1 $2 ");
    replaced(text, regex!(r"(?m)^total [0-9.,]+[KMG]?$"), "total <blocks>")
}

fn replaced<'a>(text: Cow<'a, str>, pattern: &regex::Regex, by: &str) -> Cow<'a, str> {
    if pattern.is_match(&text) { pattern.replace_all(&text, by).into_owned().into() } else { text }
}

fn is_java_frame(line: &str) -> bool {
    line.starts_with("\tat ") || line.starts_with("\t... ")
}

//! Instruments a step's code to detect the failures that bash's ERR trap ignores.

use std::ops::RangeInclusive;

use crate::syntax::shell::{self, Command, Joint};
use crate::text::{is_among, regex};

/// For these commands, status 1 means "no" and is not a failure.
const QUESTIONS: &str = "grep egrep fgrep diff cmp test [ [[ which type";

/// Appended to a command, this keeps the ERR trap from firing when the command fails.
pub const NO_FAILURE: &str = r#" && { : "$_"; } 2>/dev/null"#;
const KEEP_THE_LAST_STATUS: &str = "{ __lessoncheck_last=$? __lessoncheck_word=$_ __lessoncheck_pipe=${PIPESTATUS[@]}; } 2>/dev/null";

pub struct Instrumented {
    /// The instrumented code, with the same line numbers as the original.
    pub code: String,
    /// The last statement is a test such as `grep`, so a status of 1 is not a failure.
    pub ends_in_question: bool,
    /// The lines of each statement that is sent to the background, or whose failure is handled.
    pub may_fail: Vec<RangeInclusive<usize>>,
}

/// Instruments `code`. With `has_block`, a statement is allowed to fail if the next one prints `$?`.
pub fn watch(code: &str, has_block: bool) -> Instrumented {
    let script = shell::parse(code);
    if script.is_open {
        return Instrumented { code: code.into(), ends_in_question: true, may_fail: Vec::new() };
    }
    let mut links = Vec::new();
    for (index, &joint) in script.joints.iter().enumerate() {
        let start = index.checked_sub(1).map_or(0, |before| script.joints[before].after);
        let [first, end] = [start, joint.after]
            .map(|place| script.commands.partition_point(|command| command.range.end <= place));
        links.push(ListItem {
            text: &code[start..joint.after],
            commands: &script.commands[first..end],
            joint,
        });
    }
    let statements: Vec<&[ListItem]> =
        links.split_inclusive(|link| !matches!(link.joint.operator, "&&" | "||")).collect();

    let (mut watched, mut done, mut line) = (String::new(), 0, 1);
    let mut may_fail = Vec::new();
    for (number, statement) in statements.iter().enumerate() {
        let is_shown =
            has_block && statements.get(number + 1).is_some_and(|next| next[0].text.contains("$?"));
        let is_background = statement.last().is_some_and(|last| last.joint.operator == "&");
        for (index, link) in statement.iter().enumerate() {
            let text = &code[done..link.joint.after];
            let first_line =
                line + text[..text.len() - text.trim_start().len()].matches('\n').count();
            (done, line) = (link.joint.after, line + text.matches('\n').count());
            watched.push_str(text);
            let is_last = index + 1 == statement.len();
            let is_handled = statement[index..].iter().any(|link| link.joint.operator == "||");
            if is_background || is_handled || is_shown || link.is_a_test() || link.is_hushed() {
                may_fail.push(first_line..=line);
            }
            if is_background || is_handled || (is_shown && !is_last) {
                continue;
            } else if is_shown {
                watched.push_str(NO_FAILURE);
            } else if !is_last {
                let harmless = link.highest_harmless_status();
                watched.push_str(&format!(
                    r#" || {{ __lessoncheck_link $? {line} {number} {harmless} "$_"; }} 2>/dev/null"#
                ));
            } else if statement.len() == 1 && link.is_subshell() {
                // Bash 3.2 does not fire the ERR trap when a subshell fails.
                watched.push_str(&format!(
                    r#"; {{ __lessoncheck_link $? {line} {number} 0 "$_"; }} 2>/dev/null{NO_FAILURE}"#
                ));
            }
        }
    }
    let last = statements.last().copied().unwrap_or_default();
    Instrumented {
        code: format!("{watched}{}\n{KEEP_THE_LAST_STATUS}", &code[done..]),
        may_fail,
        ends_in_question: last.iter().any(ListItem::asks),
    }
}

/// What stands between two operators: a pipeline, or a whole loop.
struct ListItem<'a> {
    /// The code, including the operator and the comments before it.
    text: &'a str,
    commands: &'a [Command<'a>],
    joint: Joint<'a>,
}

impl ListItem<'_> {
    fn asks(&self) -> bool {
        let asks = |command: &Command| is_among(&command.program(), QUESTIONS);
        self.commands.iter().any(asks)
            || regex!(r"(?m)(?:^|[\s;&|])(?:! |\(\(|command -v )").is_match(self.text)
    }

    /// The highest status that is not a failure for this command before `&&`. `false`, and a command
    /// whose stderr is discarded, serve as conditions, so any status is harmless for them.
    fn highest_harmless_status(&self) -> u8 {
        let is_test = self.commands.last().is_some_and(|last| {
            let is_muted = |(operator, target): &(&str, shell::Word)| {
                matches!(*operator, "2>" | "&>") && target.text == "/dev/null"
            };
            last.program() == "false" || last.redirections.iter().any(is_muted)
        });
        if is_test { u8::MAX } else { self.asks().into() }
    }

    /// Whether this serves as a condition. That includes a substitution after `if`, `while` or `until`,
    /// in which bash 3.2 fires the ERR trap.
    fn is_a_test(&self) -> bool {
        self.highest_harmless_status() == u8::MAX
            || regex!(r"\A\s*(?:if|while|until) [^;\n]*\$\(").is_match(self.text)
    }

    /// Whether this sends the stderr of a whole loop, branch or group to `/dev/null`.
    fn is_hushed(&self) -> bool {
        regex!(r"(?:\b(?:done|fi|esac)|[)}]) *[2&]> */dev/null").is_match(self.text)
    }

    fn is_subshell(&self) -> bool {
        regex!(r"(?s)\A(?:[\s;&]|#[^\n]*\n)*\([^(].*\)\z").is_match(self.text)
    }
}

//! Adds to a step's code what it takes to see the failures that bash's ERR trap passes over.

use std::ops::RangeInclusive;

use crate::syntax::shell::{self, Command, Joint};
use crate::text::{is_among, regex};

/// These answer "no" with status 1.
const QUESTIONS: &str = "grep egrep fgrep diff cmp test [ [[ which type";

/// After a command, it keeps the trap from firing.
pub const NO_FAILURE: &str = r#" && { : "$_"; } 2>/dev/null"#;
const KEEP_THE_LAST_STATUS: &str = "{ __lessoncheck_last=$? __lessoncheck_word=$_ __lessoncheck_pipe=${PIPESTATUS[@]}; } 2>/dev/null";

pub struct Watched {
    /// With the same line numbers as before.
    pub code: String,
    /// Its last statement asks something, so a status of 1 is an answer.
    pub ends_in_question: bool,
    /// The lines of each statement that is sent to the background, or whose failure is handled.
    pub may_fail: Vec<RangeInclusive<usize>>,
}

/// With `has_block`, a statement may fail if the next one prints `$?`.
pub fn watch(code: &str, has_block: bool) -> Watched {
    let script = shell::parse(code);
    if script.is_open {
        return Watched { code: code.into(), ends_in_question: true, may_fail: Vec::new() };
    }
    let mut links = Vec::new();
    for (index, &joint) in script.joints.iter().enumerate() {
        let start = index.checked_sub(1).map_or(0, |before| script.joints[before].after);
        let [first, end] = [start, joint.after]
            .map(|place| script.commands.partition_point(|command| command.range.end <= place));
        links.push(Link {
            text: &code[start..joint.after],
            commands: &script.commands[first..end],
            joint,
        });
    }
    let statements: Vec<&[Link]> =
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
                // Bash 3.2 has no trap for these.
                watched.push_str(&format!(
                    r#"; {{ __lessoncheck_link $? {line} {number} 0 "$_"; }} 2>/dev/null{NO_FAILURE}"#
                ));
            }
        }
    }
    let last = statements.last().copied().unwrap_or_default();
    Watched {
        code: format!("{watched}{}\n{KEEP_THE_LAST_STATUS}", &code[done..]),
        may_fail,
        ends_in_question: last.iter().any(Link::asks),
    }
}

/// What stands between two operators: a pipeline, or a whole loop.
struct Link<'a> {
    /// With the operator and the comments before it.
    text: &'a str,
    commands: &'a [Command<'a>],
    joint: Joint<'a>,
}

impl Link<'_> {
    fn asks(&self) -> bool {
        let asks = |command: &Command| is_among(&command.program(), QUESTIONS);
        self.commands.iter().any(asks)
            || regex!(r"(?m)(?:^|[\s;&|])(?:! |\(\(|command -v )").is_match(self.text)
    }

    /// Before `&&`, a command whose complaints are thrown away is a test too, and so is `false`.
    fn highest_harmless_status(&self) -> u8 {
        let is_test = self.commands.last().is_some_and(|last| {
            let is_muted = |(operator, target): &(&str, shell::Word)| {
                matches!(*operator, "2>" | "&>") && target.text == "/dev/null"
            };
            last.program() == "false" || last.redirections.iter().any(is_muted)
        });
        if is_test { u8::MAX } else { self.asks().into() }
    }

    /// Bash 3.2 has its trap fire in a substitution that is only a condition.
    fn is_a_test(&self) -> bool {
        self.highest_harmless_status() == u8::MAX
            || regex!(r"\A\s*(?:if|while|until) [^;\n]*\$\(").is_match(self.text)
    }

    /// Whether it sends the errors of a whole loop, branch or group to `/dev/null`.
    fn is_hushed(&self) -> bool {
        regex!(r"(?:\b(?:done|fi|esac)|[)}]) *[2&]> */dev/null").is_match(self.text)
    }

    fn is_subshell(&self) -> bool {
        regex!(r"(?s)\A(?:[\s;&]|#[^\n]*\n)*\([^(].*\)\z").is_match(self.text)
    }
}

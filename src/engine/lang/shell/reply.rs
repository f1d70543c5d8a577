//! The reply of `shell.bash` to a step, and the part of the shell's state that the next step must get back.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::statuses::NO_FAILURE;
use crate::text::{clip, regex};

#[derive(Default)]
pub struct Reply {
    /// The status of the step's first command to fail, or 0.
    pub first_failure: i32,
    pub failed_line: String,
    /// The id of the latest background job.
    pub job: Option<u32>,
    pub status: i32,
    pipe_statuses: Vec<u8>,
    is_tracing: bool,
}

impl Reply {
    pub fn read(line: &str) -> Self {
        let fields: Vec<&str> = line.split(' ').collect();
        let field = |index: usize| fields.get(index).copied().unwrap_or("");
        Self {
            first_failure: field(0).parse().unwrap_or(0),
            failed_line: field(1).into(),
            job: field(2).parse().ok().filter(|id| *id > 0),
            status: field(3).parse().unwrap_or(0),
            pipe_statuses: field(4)
                .split(',')
                .filter_map(|status| status.parse::<u8>().ok())
                .collect(),
            is_tracing: field(5).contains('x'),
        }
    }

    /// Commands to put before the next step's `code`. They restore `PIPESTATUS` and `set -x`, which are
    /// lost between steps.
    pub fn restoring_for(&self, code: &str) -> String {
        let has_pipe = self.pipe_statuses.len() > 1 && code.contains("PIPESTATUS");
        if !has_pipe && !self.is_tracing {
            return String::new();
        }
        let last = [u8::try_from(self.status).unwrap_or(1)];
        let statuses = if has_pipe { &self.pipe_statuses[..] } else { &last };
        let returns =
            statuses.iter().map(|status| format!(r#"__lessoncheck_return {status} "$_""#));
        format!(
            r#"{{ {}: "$__lessoncheck_word"; {}{}; }} 2>/dev/null; "#,
            if self.is_tracing { "set -x; " } else { "" },
            Vec::from_iter(returns).join(" | "),
            if self.status == 0 { "" } else { NO_FAILURE },
        )
    }
}

/// `text`, with the prefix of each `set -x` line changed to what a terminal would show. See `PS4` in
/// `shell.bash`.
pub fn with_plain_traces(text: &[u8]) -> Cow<'_, [u8]> {
    static DEPTH: std::sync::LazyLock<regex::bytes::Regex> = std::sync::LazyLock::new(|| {
        regex::bytes::Regex::new(r"\x1f{3}(\x1f*)\+ ").expect("the pattern is valid")
    });
    DEPTH.replace_all(text, |found: &regex::bytes::Captures| "+".repeat(found[1].len()) + "+ ")
}

/// The line and the cause of the first unintended failure of step number `step`. `failures` is the file
/// that `shell.bash` writes for commands in functions and subshells.
pub fn inner_failure(
    failures: &str,
    step: usize,
    may_fail: &[RangeInclusive<usize>],
) -> Option<(usize, String)> {
    // A pipe that is closed early ends its writer with status 141.
    let is_meant = regex!(
        r"^141 |^1 (?:command -v |read |let |[ef]grep |! )|^[0-9]+ (?:return|exit)\b|[2&]> /dev/null"
    );
    failures.lines().find_map(|failure| {
        let [number, status, line, command] = failure.splitn(4, ' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let line =
            line.parse().ok().filter(|line| may_fail.iter().all(|lines| !lines.contains(line)))?;
        let cause = format!("`{}` exited with status {status}", clip(command, 80));
        (number == step.to_string() && !is_meant.is_match(&format!("{status} {command}")))
            .then_some((line, cause))
    })
}

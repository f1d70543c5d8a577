//! What `snapshot` or `acknowledge` did, and what still fails the gate.

use crate::text::{count, inert_line};

#[derive(Default)]
pub struct RecordingOutcome {
    /// Unified diffs of the snapshots.
    pub diff: String,
    /// The lines of the report, each with its label from `WORDS`.
    lines: Vec<(&'static str, String)>,
    pub(super) changed_files: usize,
    /// How many checks still fail.
    pub(super) left: usize,
    pub(super) advice: Vec<String>,
    is_dry_run: bool,
    pub(super) compares_nothing: bool,
}

impl RecordingOutcome {
    /// The labels of the report's lines, in the order by which the lines are grouped.
    const WORDS: [&str; 9] =
        ["moved", "removed", "skipped", "known", "crash", "syntax", "unguarded", "wrote", "left"];

    pub(super) fn new(is_dry_run: bool) -> Self {
        Self { is_dry_run, ..Self::default() }
    }

    pub(super) fn say(&mut self, word: &'static str, text: String) {
        self.lines.push((word, text));
    }

    pub(super) fn leave(&mut self, text: String) {
        self.left += 1;
        self.say("left", text);
    }

    /// Whether `verify` would now pass.
    pub fn is_green(&self) -> bool {
        self.left == 0 && !self.compares_nothing && !(self.is_dry_run && self.changed_files > 0)
    }

    pub fn text(&self) -> String {
        let mut lines = self.lines.clone();
        lines.sort_by_key(|(word, _)| Self::WORDS.iter().position(|it| it == word));
        let mut lines: Vec<String> =
            lines.iter().map(|(word, text)| format!("{word:<9} {text}")).collect();
        lines.push(match (self.changed_files, self.is_dry_run) {
            (0, _) if self.left > 0 => "changed no file".into(),
            (0, _) => "nothing to change".into(),
            (files, true) => format!("would change {}", count(files, "file")),
            (files, false) => format!("changed {}", count(files, "file")),
        });
        lines.extend(self.advice.iter().cloned());
        lines
            .extend(self.compares_nothing.then(|| {
                "`verify` still fails: no step ran, so nothing is left to compare".into()
            }));
        lines.iter().map(|line| inert_line(line) + "\n").collect()
    }
}

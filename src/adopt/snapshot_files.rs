//! The snapshots that one command writes and removes. They are saved together with `course.toml`.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::drafts::Drafts;
use super::outcome::RecordingOutcome;
use super::recording::Recording;
use crate::course::{Entry, Plan};
use crate::files::Replacement;
use crate::snapshot::LessonSnapshot;
use crate::text::file_diff;

#[derive(Default)]
pub struct SnapshotFiles {
    /// Each file that changes, with its old snapshot's text and its new snapshot.
    changed: Vec<(PathBuf, String, LessonSnapshot)>,
}

impl SnapshotFiles {
    /// Refuses, before anything runs, to put a snapshot in the place of some other file.
    ///
    /// `first_timers` are the pages whose course gets its `snapshots` key from this command.
    pub fn check(plan: &Plan, first_timers: &HashSet<String>) -> Result<()> {
        for entry in plan.selected() {
            let Some(file) = &entry.snapshot else { continue };
            ensure!(
                !file.is_foreign(!first_timers.contains(&entry.page.name)),
                "{} is no lesson's snapshot, and would be replaced; move it, or name another folder with `snapshots` in course.toml",
                file.path.display()
            );
        }
        Ok(())
    }

    pub fn add(&mut self, entry: &Entry, snapshot: LessonSnapshot) {
        let old = entry.held_to().map(ToString::to_string).unwrap_or_default();
        if let Some(file) = &entry.snapshot
            && old != snapshot.to_string()
        {
            self.changed.push((file.path.clone(), old, snapshot));
        }
    }

    pub fn save(
        self,
        plan: &Plan,
        drafts: &Drafts,
        request: &Recording,
        outcome: &mut RecordingOutcome,
    ) -> Result<()> {
        for (path, old, new) in &self.changed {
            let (name, old, new) = (
                path.display().to_string(),
                old.clone() + if old.is_empty() { "" } else { "\n" },
                format!("{new}\n"),
            );
            if request.reason.is_none() {
                outcome.diff += &file_diff(&name, &old, &new);
            }
            if !request.is_dry_run {
                outcome.say("wrote", name);
            }
        }
        for gone in &plan.gone {
            let verb = if request.is_dry_run { "would go" } else { "its lesson is gone" };
            outcome.say("removed", format!("{}: {verb}", gone.file.display()));
        }
        // If every lesson was refused, course.toml is not saved: with a `snapshots` key but no
        // snapshots, `verify` would fail more checks than before.
        let is_refused = self.changed.is_empty() && request.reason.is_none() && outcome.left > 0;
        let settings = if is_refused { 0 } else { drafts.texts().len() };
        outcome.changed_files = self.changed.len() + plan.gone.len() + settings;
        if request.is_dry_run {
            return Ok(());
        }
        crate::cleanup::uninterrupted(|| {
            let settings = if is_refused { Vec::new() } else { drafts.write_aside()? };
            let aside = |(path, _, new): &(PathBuf, _, LessonSnapshot)| {
                Replacement::new(path, new.as_file().as_bytes())
            };
            let snapshots: Vec<Replacement> =
                self.changed.iter().map(aside).collect::<Result<_>>()?;
            // Remove before writing: on a file system that ignores case, a renamed lesson's old file
            // may be its new one.
            for gone in &plan.gone {
                std::fs::remove_file(&gone.file)
                    .with_context(|| format!("cannot remove {}", gone.file.display()))?;
            }
            // Snapshots go first, so that a kill midway cannot lose an acknowledgement that moves out
            // of course.toml.
            snapshots.into_iter().chain(settings).try_for_each(Replacement::put_in_place)
        })
    }
}

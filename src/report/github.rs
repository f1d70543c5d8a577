//! Workflow commands, which GitHub Actions shows on the page's own line.

use std::path::Path;

use super::{Report, Status, without_workflow_commands};
use crate::files::with_slashes;
use crate::text::{inert, inert_line};

pub fn render(report: &Report) -> String {
    let mut text = String::new();
    for lesson in &report.lessons {
        for check in lesson.checks.iter().filter(|check| check.is_worth_telling()) {
            let level = match check.status {
                // GitHub shows only ten errors, and causes matter more than what they block.
                Status::Blocked | Status::Known => "warning",
                status if status.fails(report.strict) => "error",
                _ => "notice",
            };
            let title = property(&format!(
                "{} ({}): {} {}",
                lesson.id,
                lesson.runner(),
                check.kind,
                check.status
            ));
            let (file, line) =
                (property(&from_workspace(&lesson.page)), check.focus().unwrap_or(1));
            // Past the tenth annotation there is only the log, which shows the message alone.
            let details = format!("{}: {}", lesson.place(check), check.details(&lesson.rerun));
            text += &format!(
                "::{level} file={file},line={line},title={title}::{}\n",
                message(&details)
            );
        }
    }
    // These lines are plain log text and not annotations, since GitHub shows only ten notices.
    for lesson in &report.lessons {
        for line in lesson.forgiven().into_iter().chain(lesson.ran_under.sentence()) {
            text += &without_workflow_commands(&format!("{}: {line}\n", inert_line(&lesson.page)));
        }
    }
    for environment in &report.environments {
        text += &without_workflow_commands(&(inert_line(&environment.every_version()) + "\n"));
    }
    for note in &report.notes {
        text += &format!("::notice::{}\n", message(note));
    }
    text + &format!("{}: {}\n", report.verdict(), report.summary())
}

/// GitHub finds a file only by its path from the top of the repository.
fn from_workspace(page: &str) -> String {
    let inside = || {
        let workspace =
            dunce::canonicalize(std::env::var_os("GITHUB_WORKSPACE").unwrap_or(".".into())).ok()?;
        Some(with_slashes(dunce::canonicalize(Path::new(page)).ok()?.strip_prefix(workspace).ok()?))
    };
    inside().unwrap_or(page.to_string())
}

fn message(text: &str) -> String {
    inert(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    message(text).replace(':', "%3A").replace(',', "%2C")
}

//! What went wrong in a student's folder, in words for a beginner.

use serde::Serialize;

use super::StudentFolder;
use super::code::Code;
use super::setup::table_files::replaced_files;
use crate::course::{Lesson, Mismatch};
use crate::text::shell_word;
use crate::warehouse::{Placement, Warehouse};

pub const NO_EVIDENCE: &str = "Nothing in the folder shows why.";

#[derive(Clone, Serialize)]
pub struct Diagnosis {
    pub code: Code,
    pub message: String,
    pub found: String,
    pub expected: String,
    pub cause: String,
    pub fix: String,
    /// The lesson where it went wrong; `None` when it is about the folder.
    pub lesson: Option<String>,
    /// The words of `fix` that come before the advice to run `setup`, kept so that the fix can be written
    /// again for another lesson.
    #[serde(skip)]
    before_setup: Option<String>,
    /// The step did run, and its code has to change before it can work.
    #[serde(skip)]
    pub needs_an_edit: bool,
    /// The rows that differ, where that is the problem.
    #[serde(skip)]
    pub mismatches: Vec<Mismatch>,
    /// The command in the fix.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
}

impl Diagnosis {
    pub fn new(code: Code, message: String, found: String, expected: String, cause: &str) -> Self {
        Self {
            code,
            message,
            found,
            expected,
            cause: cause.into(),
            fix: String::new(),
            lesson: None,
            before_setup: None,
            needs_an_edit: false,
            mismatches: Vec::new(),
            command: None,
        }
    }

    /// Sets the fix that always works: `setup` puts the folder back to where the lesson starts. `first`
    /// is the advice that comes before "run `setup`", and may be empty.
    pub fn fixed_by_setup(self, student: &StudentFolder, lesson: &Lesson, first: &str) -> Self {
        let moved = replaced_files(student.course, &student.path).unwrap_or_default();
        self.fixed_by_moving(
            student,
            lesson,
            first,
            if moved.is_empty() { "" } else { " --force" },
            &moved,
        )
    }

    /// Like [`Self::fixed_by_setup`], but rebuilds only `table` and the tables that the lesson writes to,
    /// if the catalog has another table that can then stay.
    pub fn fixed_by_rebuilding(
        self,
        student: &StudentFolder,
        warehouse: &Warehouse,
        table: &str,
        lesson: &Lesson,
        first: &str,
    ) -> Self {
        let mut tables = lesson.changes.clone();
        tables.extend((!tables.iter().any(|own| own == table)).then(|| table.into()));
        let spares_one = warehouse.tables().iter().any(|row| !tables.contains(&row.name()));
        // Rebuild everything for a first lesson, which starts from nothing, and if any table has its
        // files elsewhere, since such a table cannot be mixed with new ones.
        let is_at_home =
            warehouse.tables().iter().all(|row| warehouse.placement(row) == Placement::Here);
        if !spares_one
            || !is_at_home
            || student.course.layout.is_none()
            || student.course.prerequisites(lesson).is_empty()
        {
            return self.fixed_by_setup(student, lesson, first);
        }
        let flags: String =
            tables.iter().map(|table| format!(" --table {}", shell_word(table))).collect();
        let moved: Vec<String> = tables
            .iter()
            .filter(|it| warehouse.row(it).is_ok())
            .map(|it| format!("only {it}"))
            .collect();
        self.fixed_by_moving(student, lesson, first, &format!(" --force{flags}"), &moved)
    }

    fn fixed_by_moving(
        self,
        student: &StudentFolder,
        lesson: &Lesson,
        first: &str,
        flags: &str,
        moved: &[String],
    ) -> Self {
        if student.course.on_servers().is_some() {
            let culprit = self.lesson.as_deref().unwrap_or(&lesson.id);
            let fix = match self.is_only_undone() {
                true => format!("Do lesson {culprit}, with the course's servers running."),
                false => format!(
                    "Drop the table in your catalog, and do the lessons that write to it again. It went wrong in lesson {culprit}."
                ),
            };
            return self.fixed_by(fix, None);
        }
        let command = student.command(&format!("setup {}{flags}", shell_word(&lesson.id)));
        let run = if first.is_empty() { "Run".to_string() } else { format!("{first} run") };
        let warning = (!moved.is_empty()).then(|| {
            format!(
                ", which moves {} to a backup folder",
                moved.join(" and ").replace(" and only ", " and ")
            )
        });
        let skips = (self.code == Code::NoCatalog
            || self.lesson.as_ref().is_some_and(|it| *it != lesson.id))
            && !student.course.prerequisites(lesson).is_empty();
        let cost = if skips { " A lesson that `setup` does for you earns no points." } else { "" };
        let fix = format!(
            "{run} `{command}`{}. Then do lesson {} from its first step.{cost}",
            warning.unwrap_or_default(),
            lesson.id
        );
        Self { fix, command: Some(command), before_setup: Some(first.into()), ..self }
    }

    /// If the problem is with the folder and its fix is `setup`, makes that fix name `lesson`, where the
    /// student goes on.
    pub fn resuming_at(self, student: &StudentFolder, lesson: &Lesson) -> Self {
        match self.before_setup.clone() {
            Some(first) if self.lesson.is_none() => self.fixed_by_setup(student, lesson, &first),
            _ => self,
        }
    }

    pub fn fixed_by(self, fix: String, command: Option<String>) -> Self {
        Self { fix, command, ..self }
    }

    pub fn made_in(self, lesson: &Lesson) -> Self {
        Self { lesson: Some(lesson.id.clone()), ..self }
    }

    /// A file is gone or unreadable, which no lesson's steps are to blame for.
    pub fn is_about_a_file(&self) -> bool {
        [Code::MissingFiles, Code::DamagedFile, Code::PointsOutside].contains(&self.code)
    }

    pub fn is_harmless(&self) -> bool {
        [Code::LeftoverFiles, Code::BuiltBySetup, Code::TestsNotRun].contains(&self.code)
    }

    /// Whether the only problem is that a lesson has not been done.
    pub fn is_only_undone(&self) -> bool {
        [Code::NoTable, Code::NotLoaded, Code::NotDone].contains(&self.code) && !self.needs_an_edit
    }

    /// Rows were added where none should have been.
    pub fn is_extra_append(&self) -> bool {
        [Code::LoadedTwice, Code::AppendedNotOverwritten].contains(&self.code)
    }

    pub fn is_about_lesson(&self, id: &str) -> bool {
        self.lesson.as_deref() == Some(id)
    }

    pub fn repeats(&self, other: &Self) -> bool {
        (self.code, &self.found) == (other.code, &other.found)
    }
}

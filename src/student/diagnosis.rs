//! What went wrong in a student's folder, in words for a beginner.

use serde::Serialize;

use super::StudentFolder;
use super::code::Code;
use super::setup::table_files;
use crate::course::{Aspect, Fact, Finding, Lesson};
use crate::text::{closest, count, shell_word};
use crate::warehouse::{FileError, Operation, Placement, Table, Warehouse};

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
    /// What the fix says before it turns to `setup`.
    #[serde(skip)]
    before_setup: Option<String>,
    /// The step did run, and its code has to change before it can work.
    #[serde(skip)]
    pub needs_an_edit: bool,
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
            command: None,
        }
    }

    /// The fix that always works: put the folder back to where the lesson starts.
    pub fn fixed_by_setup(self, student: &StudentFolder, lesson: &Lesson, first: &str) -> Self {
        let moved = table_files(student.course, &student.path).unwrap_or_default();
        self.fixed_by_moving(
            student,
            lesson,
            first,
            if moved.is_empty() { "" } else { " --force" },
            &moved,
        )
    }

    /// The same for one table and those that the lesson writes to, if that spares any other.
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
        // A first lesson starts from nothing, and tables elsewhere cannot be mixed with new ones.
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
        let command = student.command(&format!("setup {}{flags}", shell_word(&lesson.id)));
        let run = if first.is_empty() { "Run".to_string() } else { format!("{first} run") };
        let warning = (!moved.is_empty()).then(|| {
            format!(
                ", which moves {} to a backup folder",
                moved.join(" and ").replace(" and only ", " and ")
            )
        });
        let fix = format!(
            "{run} `{command}`{}. Then do lesson {} from its first step.",
            warning.unwrap_or_default(),
            lesson.id
        );
        Self { fix, command: Some(command), before_setup: Some(first.into()), ..self }
    }

    /// The same advice, for a student who goes on with another lesson.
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
        [Code::LeftoverFiles, Code::BuiltBySetup].contains(&self.code)
    }

    /// Nothing is wrong but that a lesson has not been done.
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

/// `taught` are all the tables of the course.
pub fn no_table(name: &str, warehouse: &Warehouse, taught: &[&str]) -> Diagnosis {
    let own: Vec<String> = warehouse
        .tables()
        .iter()
        .map(|row| row.name())
        .filter(|own| !taught.contains(&own.as_str()))
        .collect();
    let short_name = |name: &str| name.rsplit('.').next().map(str::to_lowercase);
    let is_close = |own: &&str| {
        strsim::damerau_levenshtein(own, name) <= 2 || short_name(own) == short_name(name)
    };
    let near = closest(name, own.iter().map(String::as_str))
        .filter(is_close)
        .or(own.iter().map(String::as_str).find(is_close));
    if let Some(near) = near {
        let message = format!("Your table is called {near}, and the lessons use {name}.");
        let found = Diagnosis::new(
            Code::NoTable,
            message,
            near.into(),
            name.into(),
            "Your code spells the name another way, so later lessons would not find the table.",
        );
        return Diagnosis { needs_an_edit: true, ..found };
    }
    let cause = "The step that creates the table has not run yet, or it ran in another folder or with another name.";
    let others: Vec<String> = warehouse.tables().iter().map(|row| row.name()).collect();
    let found = if others.is_empty() {
        "no table at all".into()
    } else {
        format!("only {}", crate::text::some_of(&others, 6))
    };
    Diagnosis::new(
        Code::NoTable,
        format!("There is no table {name} yet."),
        found,
        format!("the table {name}"),
        cause,
    )
}

/// `None` for an error that keeps the check from being made at all.
pub fn broken_file(table: &str, file_error: &FileError) -> Option<Diagnosis> {
    let (code, message, cause) = match file_error {
        FileError::Missing(file) => (
            Code::MissingFiles,
            format!("{table} needs the file {file}, which is gone."),
            "Files of the warehouse were deleted, and the catalog still lists the table.",
        ),
        FileError::Damaged(file, _) => (
            Code::DamagedFile,
            format!("The file {file} is damaged."),
            "It was cut short or edited, perhaps by a copy that stopped or a full disk.",
        ),
        FileError::Outside(file) => (
            Code::PointsOutside,
            format!("{table} uses the file {file}, outside this folder."),
            "The table was written while its paths led to another folder.",
        ),
        FileError::Unreadable(..) | FileError::Remote(_) => return None,
    };
    Some(Diagnosis::new(
        code,
        message,
        file_error.to_string(),
        "every file whole and in its place".into(),
        cause,
    ))
}

/// The one cause behind a table's false facts. `facts` are all the lesson's facts about it.
pub fn explain(
    table: &Table,
    facts: &[&Fact],
    false_facts: &[(&Fact, Finding)],
) -> Option<Diagnosis> {
    let (name, first_false) = (table.name(), false_facts.first()?);
    let first_of = |is_wanted: fn(&Aspect) -> bool| {
        false_facts.iter().find(|(fact, _)| is_wanted(&fact.aspect))
    };
    let from = |(fact, finding): &(&Fact, Finding), code, message: String, cause: &str| {
        let label = |value: &str| {
            if matches!(fact.aspect, Aspect::Columns | Aspect::Rows) {
                value.to_string()
            } else {
                format!("{}: {value}", fact.name)
            }
        };
        let message = format!("{message} ({}).", label(&finding.actual));
        Diagnosis::new(code, message, label(&finding.actual), label(&finding.expected), cause)
    };
    if let Some(schema) = first_of(|aspect| matches!(aspect, Aspect::Columns | Aspect::FieldIds)) {
        let cause =
            "A column was left out, or declared with another name, type or `required` setting.";
        return Some(from(
            schema,
            Code::SchemaDiffers,
            format!("The columns of {name} are not the lesson's"),
            cause,
        ));
    }
    if let Some(diagnosis) = from_history(table, facts) {
        return Some(diagnosis);
    }
    let values = first_of(|aspect| *aspect == Aspect::Rows);
    if let Some(rows) =
        values.or(first_of(|aspect| matches!(aspect, Aspect::RowCount(_) | Aspect::Aggregate)))
    {
        return Some(from(
            rows,
            Code::RowsDiffer,
            format!("The rows of {name} are not the lesson's"),
            NO_EVIDENCE,
        ));
    }
    if let Some(history) = first_of(|aspect| matches!(aspect, Aspect::History(_))) {
        let done: Vec<Operation> =
            table.history().iter().map(|snapshot| snapshot.operation).collect();
        let is_repeated = |wanted: &[Operation]| {
            !wanted.is_empty()
                && done.strip_prefix(wanted).is_some_and(|more| wanted.ends_with(more))
        };
        let cause = match &history.0.aspect {
            Aspect::History(wanted) if is_repeated(wanted) => {
                "The lesson's last write is in the history twice, so that step ran again."
            }
            _ => NO_EVIDENCE,
        };
        return Some(from(
            history,
            Code::HistoryDiffers,
            format!("{name} was written to in other steps than the lesson's"),
            cause,
        ));
    }
    Some(from(
        first_false,
        Code::FactDiffers,
        format!("{name} is not as the lesson leaves it"),
        NO_EVIDENCE,
    ))
}

/// The mistakes that show in which writes were made.
fn from_history(table: &Table, facts: &[&Fact]) -> Option<Diagnosis> {
    let (mut wanted_rows, mut wanted_history) = (None, &[][..]);
    for fact in facts {
        match &fact.aspect {
            Aspect::RowCount(rows) => wanted_rows = Some(*rows),
            Aspect::History(operations) => wanted_history = operations,
            _ => {}
        }
    }
    let (name, wanted_rows, rows) =
        (table.name(), wanted_rows.filter(|&rows| rows > 0)?, table.row_count().ok()?);
    let history: Vec<Operation> =
        table.history().iter().map(|snapshot| snapshot.operation).collect();
    let appends =
        history.iter().rev().take_while(|&&operation| operation == Operation::Append).count();
    let is_repeated = appends > 1 && rows == wanted_rows * appends;
    let has_appended = is_repeated || (appends > 1 && appends == history.len());
    let (code, message, cause) = if history.is_empty() {
        (
            Code::NotLoaded,
            format!("{name} exists, but nothing has been loaded into it."),
            "The step that writes the rows has not run yet, or it stopped with an error.",
        )
    } else if has_appended && wanted_history.contains(&Operation::Delete) {
        (
            Code::AppendedNotOverwritten,
            format!("{name} has {}: the new rows were added to the old ones.", count(rows, "row")),
            "The code calls `append` where the lesson calls `overwrite`.",
        )
    } else if is_repeated {
        let times = if appends == 2 { "twice".to_string() } else { format!("{appends} times") };
        (
            Code::LoadedTwice,
            format!("{name} was loaded {times}, so it has {rows} rows and not {wanted_rows}."),
            "`append` adds its rows each time it runs, and the load ran again.",
        )
    } else if history.len() < wanted_history.len() && wanted_history.starts_with(&history) {
        (
            Code::NotDone,
            format!("The lesson's change to {name} has not been made yet."),
            "The step that writes has not run yet, or it stopped with an error.",
        )
    } else {
        return None;
    };
    let describe = |rows: usize, history: &[Operation]| {
        let writes: Vec<String> = history.iter().map(Operation::to_string).collect();
        let after = (!writes.is_empty()).then(|| {
            format!(
                " after {} ({})",
                count(writes.len(), "write"),
                crate::text::some_of(&writes, 8)
            )
        });
        count(rows, "row") + &after.unwrap_or_default()
    };
    Some(Diagnosis::new(
        code,
        message,
        describe(rows, &history),
        describe(wanted_rows, wanted_history),
        cause,
    ))
}

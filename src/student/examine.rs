//! Judges a folder by one lesson's facts, and traces a failure back to its first cause.

use anyhow::Result;

use super::code::Code;
use super::diagnosis::{self, Diagnosis};
use super::folder::{self, Opened};
use super::{Checkup, StudentFolder};
use crate::course::{Digests, Fact, Finding, Lesson};
use crate::report::{Check, Status};
use crate::text::{count, some_of};
use crate::warehouse::{FileError, Table, Warehouse};

pub struct Examiner<'a> {
    student: &'a StudentFolder,
    opened: Opened,
}

/// One lesson's facts about one table.
struct Verdict {
    checks: Vec<Check>,
    diagnosis: Option<Diagnosis>,
    /// They hold for an earlier state, and later lessons have changed the table since.
    is_past: bool,
}

impl<'a> Examiner<'a> {
    pub fn new(student: &'a StudentFolder) -> Result<Self> {
        Ok(Self { student, opened: folder::open(student)? })
    }

    pub fn examine(&self, lesson: &Lesson) -> Result<Checkup> {
        let mut tables: Vec<&str> = Vec::new();
        for table in lesson.student_facts().filter_map(|fact| fact.table.as_deref()) {
            if !tables.contains(&table) {
                tables.push(table);
            }
        }
        let mut diagnoses = self.opened.diagnose(self.student, lesson, &tables)?;
        let (mut checks, mut notes) = (Vec::new(), Vec::new());
        match self.opened.warehouse() {
            None => checks.extend(lesson.student_facts().map(|fact| {
                Check::about(fact).with(Status::Blocked, "there is no catalog to read")
            })),
            Some(warehouse) => {
                // These hide the table or its newest files, so whatever else seems wrong follows from them.
                let is_explained = |code: Code, diagnoses: &[Diagnosis]| {
                    diagnoses.iter().any(|first| {
                        matches!(
                            (first.code, code),
                            (Code::PointsOutside, Code::PointsOutside | Code::MissingFiles)
                                | (Code::OtherCatalogName, Code::NoTable)
                        )
                    })
                };
                let mut leftovers = Vec::new();
                for table in tables {
                    let verdict = self.judge_table(warehouse, lesson, table)?;
                    if verdict.is_past {
                        notes.push(format!(
                            "You are further on, so {table} was looked at as this lesson left it."
                        ));
                    }
                    checks.extend(verdict.checks);
                    match verdict.diagnosis {
                        Some(own) if is_explained(own.code, &diagnoses) => {}
                        Some(own) if own.is_about_a_file() => {
                            diagnoses.push(own.fixed_by_setup(self.student, lesson, ""))
                        }
                        Some(own) => {
                            diagnoses.push(self.first_cause(warehouse, lesson, table, own)?)
                        }
                        None => leftovers.extend(leftover_files(warehouse, table)),
                    }
                }
                for fact in lesson.student_facts().filter(|fact| fact.table.is_none()) {
                    let check = Check::about(fact).found(&fact.judge(warehouse, &Digests::new()));
                    if check.status != Status::Pass && diagnoses.is_empty() {
                        let cause = "A step was left out or changed.";
                        let found = Diagnosis::new(
                            Code::FactDiffers,
                            format!("{}.", check.headline()),
                            check.actual.clone(),
                            check.expected.clone(),
                            cause,
                        );
                        diagnoses.push(self.advise(found, lesson, lesson));
                    }
                    checks.push(check);
                }
                diagnoses.extend(leftovers);
            }
        }
        anyhow::ensure!(
            !checks.is_empty(),
            "lesson {} has no facts that a student's folder could show",
            lesson.id
        );
        if !lesson.leaves_a_trace() && !self.shows_sign_of(lesson) {
            notes.push(
                "Your folder suits this lesson, but does not show whether you have done it.".into(),
            );
        }
        if lesson.is_companion {
            notes.push("Only what the other lessons say about this one was checked, not all of its values.".into());
        }
        if !diagnoses.iter().all(Diagnosis::is_harmless)
            && let Some(unusable) = folder::unusable_path(self.student)
        {
            diagnoses = vec![unusable];
        }
        let status = if diagnoses.iter().all(Diagnosis::is_harmless) {
            Status::of_all(&checks)
        } else {
            Status::Fail
        };
        Ok(Checkup {
            lesson: Some(lesson.id.clone()),
            title: self.student.title(lesson),
            status,
            checks,
            diagnoses,
            notes,
            progress: Vec::new(),
            next: None,
        })
    }

    pub fn shows_sign_of(&self, lesson: &Lesson) -> bool {
        let judged = lesson
            .sign
            .as_ref()
            .zip(self.opened.warehouse())
            .map(|(sign, warehouse)| sign.judge(warehouse, &Digests::new()));
        judged.is_some_and(|finding| finding.is_ok_and(|finding| finding.holds))
    }

    /// The diagnosis of the earliest lesson that left `table` wrong.
    fn first_cause(
        &self,
        warehouse: &Warehouse,
        lesson: &Lesson,
        table: &str,
        own: Diagnosis,
    ) -> Result<Diagnosis> {
        for earlier in self.student.prerequisites(lesson).filter(|earlier| earlier.leaves_a_trace())
        {
            if let Some(diagnosis) = self.judge_table(warehouse, earlier, table)?.diagnosis {
                return Ok(self.advise(diagnosis, earlier, lesson));
            }
        }
        Ok(self.advise(own, lesson, lesson))
    }

    /// Adds the fix for something that went wrong in `culprit`, for a student who is at `lesson`.
    fn advise(&self, mut diagnosis: Diagnosis, culprit: &Lesson, lesson: &Lesson) -> Diagnosis {
        if let Some(mistake) =
            culprit.mistakes.iter().find(|mistake| mistake.code == diagnosis.code.to_string())
        {
            diagnosis.cause = mistake.cause.clone();
        }
        let first = match diagnosis.code {
            _ if diagnosis.is_only_undone() && culprit.id != lesson.id => {
                format!("Do lesson {} first. Or, to skip ahead,", culprit.id)
            }
            _ if diagnosis.is_only_undone() => {
                "Run the lesson's remaining steps in this folder. If they fail,".into()
            }
            Code::SchemaDiffers | Code::RowsDiffer | Code::AppendedNotOverwritten
                if culprit.id == lesson.id =>
            {
                "Correct your code to match the page, and".into()
            }
            _ => String::new(),
        };
        if culprit.id != lesson.id && !diagnosis.is_only_undone() {
            diagnosis.cause = format!("It goes back to lesson {}. {}", culprit.id, diagnosis.cause);
        }
        diagnosis.made_in(culprit).fixed_by_setup(self.student, lesson, &first)
    }

    fn judge_table(&self, warehouse: &Warehouse, lesson: &Lesson, name: &str) -> Result<Verdict> {
        let facts: Vec<&Fact> =
            lesson.student_facts().filter(|fact| fact.table.as_deref() == Some(name)).collect();
        let unreadable = |diagnosis: Diagnosis| Verdict {
            checks: facts
                .iter()
                .map(|fact| Check::about(fact).with(Status::Blocked, &diagnosis.message))
                .collect(),
            diagnosis: (!facts.is_empty()).then_some(diagnosis),
            is_past: false,
        };
        let broken = |error: anyhow::Error| {
            error
                .downcast_ref()
                .and_then(|file_error| diagnosis::broken_file(name, file_error))
                .map(unreadable)
                .ok_or(error)
        };
        if warehouse.row(name).is_err() {
            return Ok(unreadable(diagnosis::no_table(name, warehouse)));
        }
        let table =
            match warehouse.table(name).and_then(|table| table.check_files().map(|()| table)) {
                Ok(table) => table,
                Err(error) => return broken(error),
            };

        let (mut checks, mut false_facts) = (Vec::new(), Vec::new());
        for fact in &facts {
            let finding = fact.judge(warehouse, &Digests::new());
            checks.push(Check::about(fact).found(&finding));
            match finding {
                Ok(finding) if finding.holds => {}
                Ok(finding) => false_facts.push((*fact, finding)),
                Err(error) if error.is::<FileError>() => return broken(error),
                Err(error) => false_facts
                    .push((fact, Finding::equal("as the page has it", format!("{error:#}")))),
            }
        }
        let Some(diagnosis) = diagnosis::explain(&table, &facts, &false_facts) else {
            return Ok(Verdict { checks, diagnosis: None, is_past: false });
        };

        // A second load also leaves a right state behind it, and is no progress.
        let is_own_mistake = diagnosis.is_extra_append()
            && lesson.mistakes.iter().any(|mistake| mistake.code == diagnosis.code.to_string());
        let past = if is_own_mistake {
            None
        } else {
            self.judge_the_past(warehouse, lesson, &table, &facts)?
        };
        Ok(past.map_or(Verdict { checks, diagnosis: Some(diagnosis), is_past: false }, |checks| {
            Verdict { checks, diagnosis: None, is_past: true }
        }))
    }

    /// The facts as of an earlier metadata file, if a later lesson accounts for what came since.
    fn judge_the_past(
        &self,
        warehouse: &Warehouse,
        lesson: &Lesson,
        table: &Table,
        facts: &[&Fact],
    ) -> Result<Option<Vec<Check>>> {
        // A later lesson shows by its sign. If it has none, its own facts will judge any later write.
        let (mut shows_a_sign, mut judges_writes) = (false, false);
        for later in self
            .student
            .lessons()
            .filter(|later| later.changes.iter().any(|changed| changed == table.name()))
        {
            if self.student.prerequisites(later).any(|before| before.id == lesson.id) {
                shows_a_sign |= self.shows_sign_of(later);
                judges_writes |= later.leaves_a_trace();
            }
        }
        if !shows_a_sign && !judges_writes {
            return Ok(None);
        }
        let snapshot_id = |table: &Table| table.snapshot().map(|snapshot| snapshot.id);
        let mut has_lost_files = false;
        for earlier in &table.earlier_metadata() {
            warehouse.rewind(table.name(), Some(earlier));
            let has_new_writes = warehouse
                .table(table.name())
                .is_ok_and(|then| snapshot_id(&then) != snapshot_id(table));
            let mut passed = |fact: &&Fact| {
                let finding = fact.judge(warehouse, &Digests::new());
                has_lost_files |= finding.as_ref().is_err_and(|error| {
                    matches!(error.downcast_ref(), Some(FileError::Missing(_)))
                });
                Some(Check::about(fact).found(&finding))
                    .filter(|check| check.status == Status::Pass)
            };
            let then = if shows_a_sign || has_new_writes {
                facts.iter().map(&mut passed).collect()
            } else {
                None
            };
            warehouse.rewind(table.name(), None);
            if then.is_some() {
                return Ok(then);
            }
        }
        let unjudged = |fact: &&Fact| {
            Check::about(fact).with(Status::Skipped, "the files of that time have been cleaned up")
        };
        Ok((shows_a_sign && has_lost_files).then(|| facts.iter().map(unjudged).collect()))
    }
}

fn leftover_files(warehouse: &Warehouse, table: &str) -> Option<Diagnosis> {
    let strays = warehouse
        .table(table)
        .and_then(|table| table.strays())
        .ok()
        .filter(|strays| !strays.is_empty())?;
    let names: Vec<&str> = strays.iter().map(|file| file.name()).collect();
    let message = format!(
        "The folder of {table} also holds {} that the table does not use.",
        count(strays.len(), "file")
    );
    let cause = "Dropping a table, trying to create it twice, and expiring snapshots all leave files behind.";
    let fix =
        "Nothing: the table is right. Expect more files than the page shows when you list them."
            .into();
    Some(
        Diagnosis::new(
            Code::LeftoverFiles,
            message,
            some_of(&names, 3),
            "only the table's own files".into(),
            cause,
        )
        .fixed_by(fix, None),
    )
}

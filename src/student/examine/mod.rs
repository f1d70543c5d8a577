//! Judges a folder by one lesson's facts.

mod cause;
mod credit;
mod table;

use anyhow::Result;

use super::code::Code;
use super::diagnosis::{self, Diagnosis};
use super::folder::{self, Opened};
use super::{Checkup, StudentFolder};
use crate::course::{Digests, Lesson};
use crate::report::{Check, Status};
use crate::text::{count, some_of};
use crate::warehouse::Warehouse;

pub struct Examiner<'a> {
    student: &'a StudentFolder<'a>,
    opened: Opened,
}

impl<'a> Examiner<'a> {
    pub fn new(student: &'a StudentFolder<'a>) -> Result<Self> {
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
                        Some(own) if own.is_about_a_file() => diagnoses.push(
                            own.fixed_by_rebuilding(self.student, warehouse, table, lesson, ""),
                        ),
                        Some(own) => {
                            diagnoses.push(self.first_cause(warehouse, lesson, table, own)?)
                        }
                        None => match self
                            .inherited_fault(warehouse, lesson, table)?
                            .or(self.skipped_writer(warehouse, lesson, table)?)
                        {
                            Some(inherited) => diagnoses.push(inherited),
                            None => leftovers.extend(leftover_files(warehouse, table)),
                        },
                    }
                }
                for fact in lesson.student_facts().filter(|fact| fact.table.is_none()) {
                    let check = Check::about(fact).found(&fact.judge(warehouse, &Digests::new()));
                    if check.status != Status::Pass && diagnoses.is_empty() {
                        let cause = diagnosis::NO_EVIDENCE;
                        let found = Diagnosis::new(
                            Code::FactDiffers,
                            format!("{}.", check.headline()),
                            check.actual.clone(),
                            check.expected.clone(),
                            cause,
                        );
                        diagnoses.push(found.made_in(lesson).fixed_by_setup(
                            self.student,
                            lesson,
                            "",
                        ));
                    }
                    checks.push(check);
                }
                diagnoses.extend(leftovers);
            }
        }
        let is_seen = self.can_tell(lesson);
        if !is_seen {
            let command = self.student.command(&format!("check {} --run", lesson.id));
            notes.push(format!("Your tables do not show whether you have done this lesson. `{command}` runs your own code for it."));
        }
        if lesson.is_companion {
            notes.push("Only what the other lessons say about this one was checked, not all of its values.".into());
        }
        if !diagnoses.iter().all(Diagnosis::is_harmless)
            && let Some(unusable) = folder::unusable_path(self.student)
        {
            diagnoses = vec![unusable];
        }
        let is_sound = diagnoses.iter().all(Diagnosis::is_harmless);
        let is_given =
            is_sound && is_seen && self.student.is_handed_in && self.is_built_by_setup(lesson);
        if is_given {
            let message = "`setup` built this lesson's tables.".into();
            let found = Diagnosis::new(
                Code::BuiltBySetup,
                message,
                "tables that `setup` wrote".into(),
                "the student's own".into(),
                "The student skipped ahead, or started over, with `setup`.",
            );
            diagnoses.insert(
                0,
                found
                    .made_in(lesson)
                    .fixed_by("Do the lesson, or have its scripts graded with --run.".into(), None),
            );
        }
        let status = match Status::of_all(&checks) {
            _ if !is_sound => Status::Fail,
            Status::Pass if !is_seen || is_given => Status::Partial,
            Status::Skipped if checks.is_empty() => Status::Partial,
            status => status,
        };
        Ok(Checkup { status, checks, diagnoses, notes, ..Checkup::of(self.student.course, lesson) })
    }

    /// Whether facts that hold also show that the lesson was done.
    pub fn can_tell(&self, lesson: &Lesson) -> bool {
        lesson.leaves_a_trace() || self.shows_sign_of(lesson)
    }

    fn shows_sign_of(&self, lesson: &Lesson) -> bool {
        let judged = lesson
            .sign
            .as_ref()
            .zip(self.opened.warehouse())
            .map(|(sign, warehouse)| sign.judge(warehouse, &Digests::new()));
        judged.is_some_and(|finding| finding.is_ok_and(|finding| finding.holds))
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

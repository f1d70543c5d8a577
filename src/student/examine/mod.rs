//! Judges a folder by one lesson's facts.

mod cause;
mod credit;
mod table;
mod unseen;

use std::cell::OnceCell;

use anyhow::Result;

pub use credit::backups_in;

use super::code::Code;
use super::diagnosis::{self, Diagnosis};
use super::folder::{self, Opened};
use super::{Checkup, StudentFolder};
use crate::course::{Digests, Lesson};
use crate::report::{Check, Status};
use crate::text::{count, some_of};
use crate::warehouse::Warehouse;

pub struct Examiner<'a> {
    student: StudentFolder<'a>,
    opened: Opened,
    /// The other folders whose tables are the student's too, such as backups.
    others: OnceCell<Vec<Examiner<'a>>>,
}

impl<'a> Examiner<'a> {
    pub fn new(student: &StudentFolder<'a>) -> Result<Self> {
        Ok(Self::of(student, folder::open(student)?))
    }

    fn of(student: &StudentFolder<'a>, opened: Opened) -> Self {
        Self { student: student.clone(), opened, others: OnceCell::new() }
    }

    pub fn examine(&self, lesson: &Lesson) -> Result<Checkup> {
        // A teacher's computer does not have the student's servers.
        let is_out_of_reach =
            self.student.is_handed_in && self.student.course.on_servers().is_some();
        let checkup = match lesson.student_facts().next().is_none() || is_out_of_reach {
            true => self.without_tables(lesson)?,
            false => self.with_credit_from_elsewhere(lesson, self.in_this_folder(lesson)?),
        };
        Ok(self.with_what_tables_do_not_show(lesson, checkup))
    }

    /// Judges this folder alone, with no credit from others. A script that ran twice may leave the right
    /// rows and a longer history, and that is forgiven.
    fn in_this_folder(&self, lesson: &Lesson) -> Result<Checkup> {
        let checkup = self.by_the_tables(lesson)?;
        let Opened::Catalog(warehouse) = &self.opened else { return Ok(checkup) };
        let has_reruns =
            |name: &&str| warehouse.table(name).is_ok_and(|it| !it.reruns().is_empty());
        let is_wrong = checkup.diagnoses.iter().any(|it| !it.is_harmless() && !it.is_only_undone());
        if !is_wrong {
            return Ok(checkup);
        }
        let Some(table) = tables_of(lesson).into_iter().find(has_reruns) else {
            return Ok(checkup);
        };
        let once = Self::of(&self.student, Opened::Catalog(warehouse.without_reruns()));
        let mut forgiven = once.by_the_tables(lesson)?;
        // The view without reruns takes the first run's files for leftovers, though the table still uses
        // them.
        forgiven.diagnoses.retain(|found| found.code != Code::LeftoverFiles);
        forgiven.notes.push(format!(
            "A script wrote to {table} more than once. Its rows are right, and its history is longer than the page shows."
        ));
        Ok(if forgiven.passes() { forgiven } else { checkup })
    }

    fn by_the_tables(&self, lesson: &Lesson) -> Result<Checkup> {
        let tables = tables_of(lesson);
        let mut diagnoses = self.opened.diagnose(&self.student, lesson, &tables)?;
        let (mut checks, mut notes) = (Vec::new(), Vec::new());
        match self.opened.warehouse() {
            None => checks.extend(lesson.student_facts().map(|fact| {
                Check::about(fact).with(Status::Blocked, "there is no catalog to read")
            })),
            Some(warehouse) => {
                // Paths that lead outside hide a table's files, and another catalog name hides the table.
                // What is then missing needs no diagnosis of its own.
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
                    if verdict.is_past && !self.student.is_handed_in {
                        notes.push(format!(
                            "You are further on, so {table} was looked at as this lesson left it."
                        ));
                    }
                    checks.extend(verdict.checks);
                    match verdict.diagnosis {
                        Some(own) if is_explained(own.code, &diagnoses) => {}
                        Some(own) if own.is_about_a_file() => diagnoses.push(
                            own.fixed_by_rebuilding(&self.student, warehouse, table, lesson, ""),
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
                            &self.student,
                            lesson,
                            "",
                        ));
                    }
                    checks.push(check);
                }
                diagnoses.extend(leftovers);
            }
        }
        let is_seen = self.tables_can_prove(lesson);
        if lesson.is_companion && is_seen && !self.student.is_handed_in {
            notes.push("Your tables were checked for only some of this lesson's values. With --run, all that your code prints is checked.".into());
        }
        if !diagnoses.iter().all(Diagnosis::is_harmless)
            && let Some(unusable) = folder::unusable_path(&self.student)
        {
            diagnoses = vec![unusable];
        }
        let is_sound = diagnoses.iter().all(Diagnosis::is_harmless);
        let is_given = is_sound && is_seen && self.rests_on_setup(lesson);
        if is_given {
            diagnoses.insert(0, self.built_by_setup(lesson));
        }
        let status = match Status::of_all(&checks) {
            _ if !is_sound => Status::Fail,
            Status::Pass if !is_seen || is_given => Status::Partial,
            Status::Skipped if checks.is_empty() => Status::Partial,
            status => status,
        };
        Ok(Checkup { status, checks, diagnoses, notes, ..Checkup::of(self.student.course, lesson) })
    }

    /// Whether a `checkup` with nothing wrong in it shows that the lesson was done.
    pub fn has_seen(&self, lesson: &Lesson, checkup: &Checkup) -> bool {
        checkup.status == Status::Pass || self.tables_can_prove(lesson)
    }

    /// Whether the tables can show that the lesson was done, given that its facts hold.
    fn tables_can_prove(&self, lesson: &Lesson) -> bool {
        lesson.leaves_a_trace() || self.shows_sign_of(lesson)
    }

    /// Whether the lesson has a marker fact, its `sign`, and that fact holds.
    fn shows_sign_of(&self, lesson: &Lesson) -> bool {
        let judged = lesson
            .sign
            .as_ref()
            .zip(self.opened.warehouse())
            .map(|(sign, warehouse)| sign.judge(warehouse, &Digests::new()));
        judged.is_some_and(|finding| finding.is_ok_and(|finding| finding.holds))
    }
}

fn tables_of(lesson: &Lesson) -> Vec<&str> {
    let mut tables: Vec<&str> = Vec::new();
    for table in lesson.student_facts().filter_map(|fact| fact.table.as_deref()) {
        if !tables.contains(&table) {
            tables.push(table);
        }
    }
    tables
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

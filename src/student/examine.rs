//! Judges a folder by one lesson's facts, and traces a failure back to its first cause.

use anyhow::Result;

use super::code::Code;
use super::diagnosis::{self, Diagnosis};
use super::folder::{self, Opened};
use super::setup::mark::is_marked;
use super::{Checkup, StudentFolder, evidence};
use crate::course::{Aspect, Digests, Fact, Finding, Lesson};
use crate::report::{Check, Status};
use crate::text::{count, some_of};
use crate::warehouse::{FileError, Table, Warehouse};

pub struct Examiner<'a> {
    student: &'a StudentFolder<'a>,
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
                        None => match self.inherited_fault(warehouse, lesson, table)? {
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

    pub fn table_ids(&self) -> Vec<String> {
        let Some(warehouse) = self.opened.warehouse() else { return Vec::new() };
        warehouse
            .tables()
            .iter()
            .filter_map(|row| Some(warehouse.table(&row.name()).ok()?.uuid()?.into()))
            .collect()
    }

    /// Whether each table that the lesson writes to was as it leaves it in a file of `setup`'s.
    fn is_built_by_setup(&self, lesson: &Lesson) -> bool {
        let Some(warehouse) = self.opened.warehouse() else { return false };
        lesson.changes.iter().all(|name| {
            let Ok(table) = warehouse.table(name) else { return false };
            let holds_at = |file: &String| {
                warehouse.rewind(name, Some(file));
                let mut facts = lesson
                    .student_facts()
                    .filter(|fact| fact.table.as_ref() == Some(name))
                    .chain(&lesson.sign);
                let holds = facts.all(|fact| {
                    fact.judge(warehouse, &Digests::new()).is_ok_and(|finding| finding.holds)
                });
                warehouse.rewind(name, None);
                holds
            };
            let files = [vec![table.metadata_location().into()], table.earlier_metadata()].concat();
            files.iter().filter(|file| is_marked(&table, file)).any(holds_at)
        })
    }

    fn shows_sign_of(&self, lesson: &Lesson) -> bool {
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
        let writes = warehouse.table(table).map_or(0, |table| table.history().len());
        let mut writers = self.writers_before(lesson, table);
        writers.extend(lesson.changes.iter().any(|own| own == table).then_some(lesson));
        for (place, earlier) in writers.iter().enumerate().filter(|(_, it)| it.id != lesson.id) {
            let Some(diagnosis) = self.judge_table(warehouse, earlier, table)?.diagnosis else {
                continue;
            };
            // Rows that a later lesson has written since say nothing about this one.
            let is_overtaken =
                |fact: &Fact| matches!(&fact.aspect, Aspect::History(own) if own.len() < writes);
            let is_later_work = place + 1 < writers.len() && earlier.facts.iter().any(is_overtaken);
            if !is_later_work
                || diagnosis.is_extra_append()
                || diagnosis.code == Code::SchemaDiffers && own.code == Code::SchemaDiffers
            {
                return Ok(self.advise(diagnosis, warehouse, table, earlier, lesson));
            }
        }
        Ok(self.advise(own, warehouse, table, lesson, lesson))
    }

    /// The prerequisites whose work on `table` shows in it.
    fn writers_before(&self, lesson: &Lesson, table: &str) -> Vec<&'a Lesson> {
        let mut earlier = self.student.course.prerequisites(lesson);
        earlier
            .retain(|it| it.leaves_a_trace() && it.changes.iter().any(|changed| changed == table));
        earlier
    }

    /// A lesson that only reads prints what an earlier one wrote, also where its own facts hold.
    fn inherited_fault(
        &self,
        warehouse: &Warehouse,
        lesson: &Lesson,
        table: &str,
    ) -> Result<Option<Diagnosis>> {
        let earlier = self.student.course.prerequisites(lesson);
        let last_writer =
            earlier.iter().rfind(|it| it.changes.iter().any(|changed| changed == table));
        let Some(writer) =
            last_writer.filter(|it| lesson.changes.is_empty() && it.leaves_a_trace())
        else {
            return Ok(None);
        };
        let found = self.judge_table(warehouse, writer, table)?.diagnosis;
        let is_printed = |found: &Diagnosis| {
            [Code::RowsDiffer, Code::SchemaDiffers].contains(&found.code) || found.is_extra_append()
        };
        Ok(found
            .filter(is_printed)
            .map(|found| self.advise(found, warehouse, table, writer, lesson)))
    }

    /// Adds the cause and the fix for what went wrong in `culprit`, for a student who is at `lesson`.
    fn advise(
        &self,
        mut diagnosis: Diagnosis,
        warehouse: &Warehouse,
        name: &str,
        culprit: &Lesson,
        lesson: &Lesson,
    ) -> Diagnosis {
        let (student, table, is_own) =
            (self.student, warehouse.table(name).ok(), culprit.id == lesson.id);
        if let Some((file, misfit)) = table
            .as_ref()
            .filter(|_| diagnosis.is_only_undone())
            .and_then(|table| evidence::of_refused_file(student, table, culprit))
        {
            diagnosis.cause = format!("Your {file} {misfit}, so the table refuses its rows.");
            diagnosis.needs_an_edit = true;
            let fix = format!(
                "Correct the code that writes {file}, and do lesson {} again from that step.",
                culprit.id
            );
            return diagnosis.made_in(culprit).fixed_by(fix, None);
        }
        let declared =
            culprit.mistakes.iter().find(|mistake| mistake.code == diagnosis.code.to_string());
        if [Code::RowsDiffer, Code::HistoryDiffers, Code::FactDiffers].contains(&diagnosis.code) {
            // Too many mistakes end in these for a lesson's guess at one to be told.
            let shown = table.and_then(|table| {
                evidence::of_wrong_rows(student, warehouse, &table, culprit, &diagnosis)
            });
            diagnosis.cause = shown.unwrap_or(diagnosis.cause);
        } else if let Some(mistake) = declared.filter(|_| !diagnosis.needs_an_edit) {
            diagnosis.cause = mistake.cause.clone();
        }
        let first = match diagnosis.code {
            _ if diagnosis.needs_an_edit => format!(
                "Write {} in place of {} in your code, and",
                diagnosis.expected, diagnosis.found
            ),
            _ if diagnosis.is_only_undone() && !is_own => {
                format!("Do lesson {} first. Or, to skip ahead,", culprit.id)
            }
            _ if diagnosis.is_only_undone() => {
                "Run the lesson's remaining steps in this folder. If they fail,".into()
            }
            Code::SchemaDiffers | Code::RowsDiffer | Code::AppendedNotOverwritten if is_own => {
                "Make sure that your code matches the page, and".into()
            }
            _ => String::new(),
        };
        if !is_own && !diagnosis.is_only_undone() {
            diagnosis.cause = format!("It goes back to lesson {}. {}", culprit.id, diagnosis.cause);
        }
        // Skipping ahead, or a wrong name, may concern more tables than this one.
        if diagnosis.needs_an_edit || (diagnosis.is_only_undone() && !is_own) {
            return diagnosis.made_in(culprit).fixed_by_setup(student, lesson, &first);
        }
        diagnosis.made_in(culprit).fixed_by_rebuilding(student, warehouse, name, lesson, &first)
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
            let facts = self.student.course.lessons.iter().flat_map(|lesson| &lesson.facts);
            let taught: Vec<&str> = facts.filter_map(|fact| fact.table.as_deref()).collect();
            return Ok(unreadable(diagnosis::no_table(name, warehouse, &taught)));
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
            .course
            .lessons
            .iter()
            .filter(|later| later.changes.iter().any(|changed| changed == table.name()))
        {
            if self.student.course.prerequisites(later).iter().any(|before| before.id == lesson.id)
            {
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

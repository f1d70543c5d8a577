//! Judges one table by a lesson's facts, as it is now or as that lesson left it.

use anyhow::Result;

use super::Examiner;
use crate::course::{Aspect, Digests, Fact, Finding, Lesson};
use crate::report::{Check, Status};
use crate::student::timeline;
use crate::student::{Code, Diagnosis, symptoms};
use crate::warehouse::{FileError, Table, Warehouse};

/// The verdict on one lesson's facts about one table.
pub struct TableVerdict {
    pub checks: Vec<Check>,
    pub diagnosis: Option<Diagnosis>,
    /// The facts were judged on an earlier state of the table, which later lessons have changed since.
    pub is_past: bool,
}

impl Examiner<'_> {
    pub(super) fn judge_table(
        &self,
        warehouse: &Warehouse,
        lesson: &Lesson,
        name: &str,
    ) -> Result<TableVerdict> {
        let facts: Vec<&Fact> =
            lesson.student_facts().filter(|fact| fact.table.as_deref() == Some(name)).collect();
        let unreadable = |diagnosis: Diagnosis| TableVerdict {
            checks: facts
                .iter()
                .map(|fact| Check::about(fact).with(Status::Blocked, &diagnosis.message))
                .collect(),
            diagnosis: (!facts.is_empty()).then_some(diagnosis),
            is_past: false,
        };
        let broken = |error: anyhow::Error| {
            // In a hand-in, a file outside the folder counts as missing, since the teacher has only what
            // was handed in.
            let error = match error.downcast_ref() {
                Some(FileError::Outside(file)) if self.student.is_handed_in => {
                    FileError::Missing(file.clone()).into()
                }
                _ => error,
            };
            error
                .downcast_ref()
                .and_then(|file_error| symptoms::broken_file(name, file_error))
                .map(unreadable)
                .ok_or(error)
        };
        if warehouse.row(name).is_err() {
            let facts = self.student.course.lessons.iter().flat_map(|lesson| &lesson.facts);
            let taught: Vec<&str> = facts.filter_map(|fact| fact.table.as_deref()).collect();
            return Ok(unreadable(symptoms::no_table(name, warehouse, &taught)));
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
        let Some(mut diagnosis) = symptoms::explain(&table, &facts, &false_facts) else {
            return Ok(TableVerdict { checks, diagnosis: None, is_past: false });
        };

        if !diagnosis.is_only_undone()
            && self.is_not_begun(warehouse, lesson, &table, diagnosis.code)
        {
            diagnosis = symptoms::not_done(name, diagnosis.found, diagnosis.expected);
        }
        // After a second load, the facts also hold for an earlier state. That must not be taken for a
        // student who has gone on to a later lesson.
        let is_own_mistake = diagnosis.is_extra_append()
            && lesson.mistakes.iter().any(|mistake| mistake.code == diagnosis.code.to_string());
        let past = if is_own_mistake {
            None
        } else {
            self.judge_the_past(warehouse, lesson, &table, &facts)?
        };
        if let Some(checks) = past {
            return Ok(TableVerdict { checks, diagnosis: None, is_past: true });
        }
        let of_then = if is_own_mistake {
            None
        } else {
            self.explain_the_past(warehouse, lesson, &table, &facts)
        };
        Ok(TableVerdict { checks, diagnosis: of_then.or(Some(diagnosis)), is_past: false })
    }

    /// The lessons that build on this one and change the table too.
    fn later_writers(&self, lesson: &Lesson, name: &str) -> Vec<&Lesson> {
        let course = self.student.course;
        let is_one = |later: &&Lesson| {
            later.changes.iter().any(|changed| changed == name)
                && course.prerequisites(later).iter().any(|before| before.id == lesson.id)
        };
        course.lessons.iter().filter(is_one).collect()
    }

    /// If the student has done a later lesson too, diagnoses the table as it was after this lesson's last
    /// write, so that the later work is not blamed.
    fn explain_the_past(
        &self,
        warehouse: &Warehouse,
        lesson: &Lesson,
        table: &Table,
        facts: &[&Fact],
    ) -> Option<Diagnosis> {
        let writes = facts.iter().find_map(|fact| match &fact.aspect {
            Aspect::History(operations) => Some(operations.len()),
            _ => None,
        })?;
        let has_as_many = |file: &String| {
            timeline::table_at(warehouse, table.name(), file)
                .is_some_and(|then| then.history().len() == writes)
        };
        let file = timeline::states(table).into_iter().rev().find(has_as_many)?;
        let is_done = |later: &&Lesson| {
            self.shows_sign_of(later)
                || (later.leaves_a_trace()
                    && timeline::has_held(warehouse, later, table, Some(&file)))
        };
        self.later_writers(lesson, table.name()).into_iter().find(is_done)?;
        let then = warehouse.at(table.name(), &file);
        let judged = |fact| Some((fact, Fact::judge(fact, &then, &Digests::new()).ok()?));
        let mut findings: Vec<(&Fact, Finding)> =
            facts.iter().copied().filter_map(judged).collect();
        findings.retain(|(_, finding)| !finding.holds);
        symptoms::explain(&then.table(table.name()).ok()?, facts, &findings)
    }

    /// Whether the table is still as the last lesson before this one left it.
    fn is_not_begun(
        &self,
        warehouse: &Warehouse,
        lesson: &Lesson,
        table: &Table,
        code: Code,
    ) -> bool {
        let (name, states) = (table.name(), timeline::states(table));
        let is_writer = lesson.changes.iter().any(|own| own == name);
        let (true, Some(earlier)) = (is_writer, self.writers_before(lesson, name).pop()) else {
            return false;
        };
        let holds = |file: &&String| timeline::holds_at(warehouse, earlier, name, file);
        let Some(first) = states.iter().take_while(holds).last() else { return false };
        // A metadata change with no new snapshot may itself be the mistake, so it counts as a start on
        // the lesson, unless the diagnosis is about rows or writes.
        let is_about_writes =
            [Code::RowsDiffer, Code::HistoryDiffers, Code::AppendedNotOverwritten].contains(&code);
        let then = timeline::table_at(warehouse, name, first);
        first == table.metadata_location()
            || (is_about_writes
                && then.is_some_and(|then| then.snapshots().len() == table.snapshots().len()))
    }

    /// The checks of the facts as of an earlier metadata file, if a later lesson accounts for the changes
    /// since.
    fn judge_the_past(
        &self,
        warehouse: &Warehouse,
        lesson: &Lesson,
        table: &Table,
        facts: &[&Fact],
    ) -> Result<Option<Vec<Check>>> {
        // A later lesson counts as done if its marker fact holds. If it has no marker fact, any later
        // write is left for that lesson's own facts to judge.
        let mut writers = self.later_writers(lesson, table.name());
        let shows_a_sign = writers.iter().any(|later| self.shows_sign_of(later));
        writers.retain(|later| later.leaves_a_trace());
        if !shows_a_sign && writers.is_empty() {
            return Ok(None);
        }
        let snapshot_id = |table: &Table| table.snapshot().map(|snapshot| snapshot.id);
        let mut has_lost_files = false;
        for earlier in &table.earlier_metadata() {
            let past = warehouse.at(table.name(), earlier);
            let has_new_writes =
                past.table(table.name()).is_ok_and(|then| snapshot_id(&then) != snapshot_id(table));
            let mut passed = |fact: &&Fact| {
                let finding = fact.judge(&past, &Digests::new());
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
            if then.is_some() {
                // Writes that only repeat this lesson's are a rerun and not progress, unless a later
                // lesson makes the same writes.
                let is_rerun = !shows_a_sign
                    && lesson.changes.iter().any(|own| own == table.name())
                    && timeline::table_at(warehouse, table.name(), earlier)
                        .is_some_and(|then| timeline::repeats_writes(table, &then))
                    && !writers
                        .iter()
                        .any(|later| timeline::has_held(warehouse, later, table, Some(earlier)));
                return Ok(if is_rerun { None } else { then });
            }
        }
        let unjudged = |fact: &&Fact| {
            Check::about(fact).with(Status::Skipped, "the files of that time have been cleaned up")
        };
        Ok((shows_a_sign && has_lost_files).then(|| facts.iter().map(unjudged).collect()))
    }
}

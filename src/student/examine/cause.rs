//! Traces a wrong table back to the lesson that made it wrong, and says how to fix it.

use anyhow::Result;

use super::Examiner;
use crate::course::{Aspect, Fact, Lesson};
use crate::student::timeline;
use crate::student::{Code, Diagnosis, evidence};
use crate::warehouse::Warehouse;

impl<'a> Examiner<'a> {
    /// The diagnosis of the earliest lesson that left `table` wrong.
    pub(super) fn first_cause(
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
            // If a later lesson has written to the table since, a difference is no evidence against the
            // earlier lesson.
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

    /// The prerequisites of `lesson` that change `table`, and whose facts can show that they were done.
    pub(super) fn writers_before(&self, lesson: &Lesson, table: &str) -> Vec<&'a Lesson> {
        let mut earlier = self.student.course.prerequisites(lesson);
        earlier
            .retain(|it| it.leaves_a_trace() && it.changes.iter().any(|changed| changed == table));
        earlier
    }

    /// The diagnosis of the previous lesson that writes to the table, if the student skipped that lesson.
    ///
    /// Where `lesson` undoes the previous one, its facts also hold for a student who did neither.
    pub(super) fn skipped_writer(
        &self,
        warehouse: &Warehouse,
        lesson: &Lesson,
        name: &str,
    ) -> Result<Option<Diagnosis>> {
        let (writers, is_writer) =
            (self.writers_before(lesson, name), lesson.changes.iter().any(|own| own == name));
        let (Some((last, earlier)), true, Ok(table)) =
            (writers.split_last(), is_writer, warehouse.table(name))
        else {
            return Ok(None);
        };
        let holds_now =
            |it: &&Lesson| timeline::holds_at(warehouse, it, name, table.metadata_location());
        if !earlier.iter().any(holds_now) || timeline::has_held(warehouse, last, &table, None) {
            return Ok(None);
        }
        let found = self.judge_table(warehouse, last, name)?.diagnosis;
        Ok(found.map(|found| self.advise(found, warehouse, name, last, lesson)))
    }

    /// For a lesson that only reads, the diagnosis of the last earlier lesson that wrote `table`. Wrong
    /// rows or columns spoil what the reading lesson prints, even if its own facts hold.
    pub(super) fn inherited_fault(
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
            (&self.student, warehouse.table(name).ok(), culprit.id == lesson.id);
        if diagnosis.is_only_undone()
            && let Some(table) = &table
            && let Some((file, misfit)) = evidence::of_refused_file(student, table, culprit)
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
            // Many mistakes lead to these codes, so the cause that the lesson declares would be a guess.
            // Only evidence from the folder is used.
            let shown = table.and_then(|table| {
                evidence::of_wrong_rows(student, warehouse, &table, culprit, &diagnosis)
            });
            diagnosis.cause = shown.unwrap_or(diagnosis.cause);
        } else if let Some(mistake) = declared
            && !diagnosis.needs_an_edit
        {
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
                "Run the lesson's remaining steps in this folder. If that does not help,".into()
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
}

//! The tables that a lesson changed, as the lines of their sections.

use super::Observed;
use crate::course::Entry;
use crate::record::{ChangedTable, LessonRecord, Observation};
use crate::snapshot::table::{BETWEEN_CELLS, LEFT_OUT, about_column, digest};
use crate::snapshot::{Key, Subject};
use crate::text::{count, inert_line};
use crate::warehouse::{Description, Fingerprint};

/// How many rows are shown of a table that is too large to list.
const FIRST_FEW: usize = 5;

pub fn observed(entry: &Entry, record: &LessonRecord) -> Vec<Observed> {
    let Some(aftermath) = &record.aftermath else { return Vec::new() };
    let unopened = aftermath.problem.as_ref().map(|problem| ChangedTable {
        name: "*".into(),
        problem: Some(problem.clone()),
        ..ChangedTable::default()
    });
    let of_table = |(place, table): (usize, &ChangedTable)| {
        let mut seen = Observed::new(Subject::Table, &table.name, place);
        seen.step = step_that_changed(table, entry, record);
        seen.line = seen.step.map(|step| entry.page.steps[step].line);
        if let Some(description) = &table.description {
            describe(&mut seen, description, table.changed_row.as_deref());
        }
        match &table.problem {
            Some(Observation::Unreadable(cause)) => seen.set(Key::Unread, inert_line(cause)),
            Some(Observation::Skipped(cause)) => {
                seen.set(Key::Unread, "lessoncheck cannot read it".into());
                seen.reason = Some(
                    crate::snapshot::masked_by_shape(
                        cause,
                        &crate::snapshot::OutputLayout::UNSORTED,
                    )
                    .into(),
                );
            }
            _ if table.description.is_none() => seen.set(Key::Ends, "dropped".into()),
            _ => {}
        }
        seen
    };
    aftermath.tables.iter().chain(&unopened).enumerate().map(of_table).collect()
}

/// The index of the step during which the table was last committed to, or else of the last step
/// that names the table, or else of the last step.
fn step_that_changed(table: &ChangedTable, entry: &Entry, record: &LessonRecord) -> Option<usize> {
    let by_time = table.description.as_ref().and_then(|description| {
        let is_during = |run: &crate::record::StepRun| run.ran_ms.contains(&description.changed_ms);
        record.steps.iter().position(is_during)
    });
    let name = table.name.rsplit('.').next().unwrap_or(&table.name);
    let steps = &entry.page.steps;
    by_time
        .or(steps.iter().rposition(|step| step.code.contains(name)))
        .or(steps.len().checked_sub(1))
}

fn describe(seen: &mut Observed, table: &Description, changed_row: Option<&[String]>) {
    let mut set = |key, lines: &[String]| {
        seen.set(
            key,
            lines.iter().map(|line| inert_line(line.trim_end())).collect::<Vec<_>>().join("\n"),
        );
    };
    let runs = table.history.chunk_by(|one, next| one == next).map(|run| match run.len() {
        ..4 => run.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "),
        times => format!("{} × {times}", run[0]),
    });
    set(Key::Format, &[table.format_version.to_string()]);
    set(Key::Column, &table.columns);
    set(Key::Partition, &table.partitioning);
    set(Key::Sort, &table.sort_order);
    set(Key::Property, &table.properties);
    set(Key::History, &[runs.collect::<Vec<_>>().join(", ")]);
    set(Key::Snapshot, &table.snapshots);
    set(Key::Ref, &table.refs);
    set(Key::Files, std::slice::from_ref(&table.files));
    let Some((_, current)) = table.rows.first() else { return };

    let (left_out, held): (Vec<_>, Vec<_>) = current.columns.iter().partition(|it| it.is_left_out);
    let nulls = left_out.iter().map(|it| about_column(&it.name, &count(it.nulls, "null")));
    set(Key::Varies, &Vec::from_iter(nulls));
    if !current.is_whole() {
        let digests = held.iter().map(|it| about_column(&it.name, &digest(it.digest)));
        set(Key::Values, &Vec::from_iter(digests));
    }
    let totals = table.rows.iter().map(|(name, print)| {
        let place = if name.is_empty() { String::new() } else { format!(" at {name}") };
        format!("{}{place}, {}", print.count, digest(print.digest))
    });
    set(Key::Rows, &Vec::from_iter(totals));
    let shown = if current.kept.len() == current.count { current.count } else { FIRST_FEW };
    let mut rows: Vec<String> =
        current.kept.iter().take(shown).map(|it| row(it, current)).collect();
    rows.sort_by(|one, other| natord::compare(one, other).then(one.cmp(other)));
    if !held.is_empty() {
        set(Key::Row, &rows);
    }
    seen.cell_names = current.columns.iter().map(|column| column.name.clone()).collect();
    seen.changed_row = changed_row.map(|cells| inert_line(&row(cells, current)));
}

fn row(cells: &[String], print: &Fingerprint) -> String {
    let cells = cells.iter().zip(&print.columns);
    let shown = cells.map(|(cell, column)| if column.is_left_out { LEFT_OUT } else { cell });
    shown.collect::<Vec<_>>().join(BETWEEN_CELLS)
}
